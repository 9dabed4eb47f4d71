"""The site's cohort: a bounded choice of enrolments that speaks for every camera and light in a store.

It is chosen only ever from what the store holds now. So judging costs the same however many people there are, and a
removed person leaves no trace in it.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from bonaface.cues.cue import Group
from bonaface.errors import StoreError
from bonaface.visible.judging import records

if TYPE_CHECKING:
    from bonaface.store.transaction import Transaction

MEMBERS = 48
TAUGHT_PRESENTATIONS = 256


def members(db: Transaction) -> list[int]:
    """The ids of its enrolments. Conditions take turns, the commonest first, and within each so do people."""
    entries = db.shared_enrolments()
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
def kept_current(db: Transaction) -> Iterator[None]:
    """Around a change to enrolments: give the cohort a new version if its members change."""
    before = db.describe_enrolments(members(db))
    yield
    if db.describe_enrolments(members(db)) != before:
        db.renew_cohort()


def read_members(db: Transaction) -> Group:
    observations = []
    for name, record in db.read_enrolments_by_id(members(db)):
        with suppress(StoreError):  # One person's damaged record must not lock everyone else out.
            observations.append(records.enrolled(record, name))
    return Group(observations)


def read_taught(db: Transaction) -> Group:
    """The latest taught attacks, with an equal share for each type."""
    attack_types = list(db.count_lessons())
    share = max(TAUGHT_PRESENTATIONS // max(len(attack_types), 1), 1)
    return Group(
        [
            records.taught(record, kind)
            for kind in attack_types
            for record in db.read_lessons(kind, latest=share)
        ]
    )
