import itertools
import multiprocessing
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from bonaface import Verifier
from bonaface.errors import StoreError
from bonaface.visible.demo import genuine_frame
from tests.store import writers
from tests.store.stores import contents

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs fork and kill -9")

NAMES = [f"person {number}" for number in range(8)]
FULL_DISK = """
CREATE FUNCTION full_disk() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$;
CREATE TRIGGER full_disk BEFORE INSERT ON enrolments EXECUTE FUNCTION full_disk()
"""


@pytest.fixture(scope="module")
def processes():
    """They are forked from one that has done the slow imports."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(
        [
            "bonaface.visible.verifier",
            "bonaface.visible.enrolling.enrolment",
            "alembic.command",
            "psycopg",
            "pytest",
        ]
    )
    return context


def exit_codes(processes, target, *calls):
    started = [processes.Process(target=target, args=arguments, daemon=True) for arguments in calls]
    for process in started:
        process.start()
    for process in started:
        process.join(120)
    return [process.exitcode for process in started]


def test_eight_processes_make_and_fill_one_store(verifier, cast, location, processes):
    barrier = processes.Barrier(len(NAMES))
    calls = [(location, cast, name, barrier) for name in NAMES]
    assert exit_codes(processes, writers.enrol_together, *calls) == [0] * len(NAMES)
    assert [subject.name for subject in verifier.subjects()] == NAMES
    assert verifier.verify(NAMES[-1], genuine_frame(0))


def test_threads_enrol_and_verify_together(verifier, cast):
    cast.enrol(verifier.store, "alice")
    probe = genuine_frame(0)
    with ThreadPoolExecutor(16) as pool:
        added = [pool.submit(cast.enrol, verifier.store, name) for name in NAMES[:4] * 2]
        verdicts = [pool.submit(verifier.verify, "alice", probe) for _ in range(8)]
    assert sum(future.result() for future in added) == 4
    assert all(future.result() for future in verdicts)
    assert [len(subject.enrolments) for subject in verifier.subjects()] == [1] * 5


@pytest.mark.parametrize("change", writers.CHANGES)
def test_a_kill_after_any_write_changes_nothing(peopled, cast, location, processes, change):
    before = contents(peopled.store)
    for writes in itertools.count(1):
        [code] = exit_codes(processes, writers.die_during, (location, cast, change, writes))
        if code != -signal.SIGKILL:
            break
        assert contents(peopled.store) == before
    assert (code, writes > 2) == (0, True)  # Each change has two writes or more.
    assert contents(peopled.store) != before
    assert peopled.verify("bob", genuine_frame(0)).score is not None


@pytest.mark.parametrize("location", ["sqlite"], indirect=True)
def test_a_file_that_cannot_grow_loses_nothing(peopled, cast, location, processes):
    before = contents(peopled.store)
    assert exit_codes(processes, writers.enrol_without_room, (location, cast)) == [writers.REFUSED]
    with Verifier(location) as reopened:
        assert contents(reopened.store) == before
        assert cast.enrol(reopened.store, "carol") == 1


def test_a_full_disk_is_named_and_loses_nothing(peopled, cast, location):
    """Simulated: each database is made to give the error that a full disk would."""
    before = contents(peopled.store)
    with peopled.store.writing() as db:
        full = FULL_DISK if peopled.store.path is None else "PRAGMA max_page_count = 1"
        db.connection.exec_driver_sql(full)
    with pytest.raises(StoreError, match=r"disk.(is )?full"):
        cast.enrol(peopled.store, "carol")
    assert contents(peopled.store) == before
    assert not Path(f"{location}-journal").exists()
