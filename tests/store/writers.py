"""What the processes of test_durability.py do."""

import os
import signal
import sys

import sqlalchemy as sa

from bonaface import Verifier
from bonaface.errors import StoreError

CHANGES = {
    "enrolment": lambda verifier, cast: cast.enrol(verifier.store, "carol"),
    "teaching": lambda verifier, cast: cast.teach(verifier.store),
    "removal": lambda verifier, cast: verifier.remove("alice"),
}
REFUSED = 2


def enrol_together(location, cast, name, barrier):
    with Verifier(location) as verifier:
        barrier.wait(60)
        cast.enrol(verifier.store, name)


def die_during(location, cast, change, writes):
    """Make a change, but be killed after so many of its writes."""
    written = []

    @sa.event.listens_for(sa.Engine, "after_cursor_execute")
    def count(connection, cursor, statement, *rest):
        if statement == "BEGIN IMMEDIATE":
            cursor.execute("PRAGMA cache_size = 1")  # So that half-done work reaches the file.
        if statement.startswith(("INSERT", "UPDATE", "DELETE")):
            written.append(statement)
            if len(written) == writes:
                os.kill(os.getpid(), signal.SIGKILL)

    CHANGES[change](Verifier(location), cast)


def enrol_without_room(location, cast):
    import resource

    verifier = Verifier(location)
    room = verifier.store.path.stat().st_size + 8192
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    try:
        cast.enrol(verifier.store, "carol")
    except StoreError:
        sys.exit(REFUSED)
