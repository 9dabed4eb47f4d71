"""The site's cohort: a bounded choice of enrolments that speaks for every camera and light in a store.

It is chosen only ever from what the store holds now. So judging costs the same however many people there are, and a
removed person leaves no trace in it.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import sqlalchemy as sa

from bonaface.errors import StoreError
from bonaface.store import queries
from bonaface.visible import records
from bonaface.visible.cues.cue import Group

MEMBERS = 48
TAUGHT_PRESENTATIONS = 256


def members(db: sa.Connection) -> list[int]:
    """The ids of its enrolments. Conditions take turns, the commonest first, and within each so do people."""
    entries = queries.unflagged_enrolments(db)
    sizes, of_person = Counter(condition for _, _, condition in entries), Counter[tuple[int, str]]()
    by_person = []
    for enrolment, subject, condition in entries:
        of_person[subject, condition] += 1
        by_person.append((of_person[subject, condition], enrolment, condition))
    turns, ranked = Counter[str](), []
    for _, enrolment, condition in sorted(by_person):
        turns[condition] += 1
        ranked.append((turns[condition], -sizes[condition], enrolment))
    return sorted(enrolment for *_, enrolment in sorted(ranked)[:MEMBERS])


@contextmanager
def kept_current(db: sa.Connection) -> Iterator[None]:
    """Around a change to enrolments: give the cohort a new version if its members change."""
    before = queries.describe_enrolments(db, members(db))
    yield
    if queries.describe_enrolments(db, members(db)) != before:
        queries.renew_cohort(db)


def read_site(db: sa.Connection) -> Group:
    observations = []
    for name, record in queries.read_enrolments_by_id(db, members(db)):
        with suppress(StoreError):  # One person's damaged record must not lock everyone else out.
            observations.append(records.enrolled(record, name))
    return Group(observations)


def read_taught(db: sa.Connection) -> Group:
    """The latest taught attacks, with an equal share for each type."""
    attack_types = list(queries.count_lessons(db))
    share = max(TAUGHT_PRESENTATIONS // max(len(attack_types), 1), 1)
    return Group(
        [
            records.taught(record, kind)
            for kind in attack_types
            for record in queries.read_lessons(db, kind, latest=share)
        ]
    )
