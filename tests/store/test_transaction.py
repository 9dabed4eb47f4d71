from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from bonaface import Verifier
from bonaface.attempts import Attempts
from bonaface.errors import InputError, UnknownSubjectError
from bonaface.names import clean_name
from bonaface.observations import Observation
from bonaface.visible.demo import genuine_frame
from tests.store.stores import contents

NAMES = [
    "O'Brien\"; DROP TABLE subjects; --",
    "a/b\\c",
    "100%_",
    "%s :name ?",
    "Zoë",
    "zoë",
    "李雷 🙂",
    "007",
]


def test_names_stay_as_they_were_typed(verifier, cast):
    with verifier.store.writing() as db:
        for name in NAMES:
            db.add_enrolments(name, cast.captures["alice"])
    assert [subject.name for subject in verifier.subjects()] == sorted(NAMES)
    assert verifier.subject(" Zoe\N{COMBINING DIAERESIS} ").name == "Zoë"
    with pytest.raises(UnknownSubjectError):
        verifier.subject("100%")


@pytest.mark.parametrize("name", ["", "  ", "a\0b", "a\nb", "\ud800", "x" * 201, 7])
def test_unusable_names_are_refused(name):
    with pytest.raises(InputError):
        clean_name(name)


def test_lessons_come_in_one_order_from_every_database(verifier, cast):
    with verifier.store.writing() as db:
        for number, attack_type in enumerate(["print", "Screen", "écran", "print"]):
            assert db.add_lesson(attack_type, replace(cast.lessons[0], digest=str(number)))
        assert not db.add_lesson("mask", replace(cast.lessons[0], digest="0"))
    assert list(verifier.lessons().items()) == [("Screen", 1), ("print", 2), ("écran", 1)]


def test_removing_the_last_person_leaves_no_rows(verifier, cast):
    cast.enrol(verifier.store, "alice")
    attempts = Attempts(verifier.store)
    attempts.claim(attempts.create("alice").token)
    assert contents(verifier.store)["strikes"]
    verifier.remove("alice")
    assert [table for table, rows in contents(verifier.store).items() if rows] == ["site"]


@pytest.mark.parametrize("location", ["sqlite"], indirect=True)
def test_a_removed_person_leaves_no_bytes(peopled, cast, location):
    seen = Observation.from_bytes(cast.captures["alice"][0].samples)
    rows = [row for part in (seen.features, seen.simulated) for row in np.hstack([*part.values()])]
    traces = [b"alice", *(row[start : start + 16].tobytes() for row in rows for start in (0, 500))]

    def on_disk():
        content = b"".join(path.read_bytes() for path in Path(location).parent.iterdir())
        return sum(trace in content for trace in traces)

    assert on_disk() > 0.9 * len(traces)  # A few straddle two pages.
    peopled.remove("alice")
    assert on_disk() == 0


def test_another_verifier_sees_each_change_at_once(verifier, cast, location):
    probe = np.fliplr(genuine_frame(50))[:, 150:490]
    cast.enrol(verifier.store, "alice")
    with Verifier(location) as other:
        scores = [other.verify("alice", probe).score]
        cast.enrol(verifier.store, "alice", like="bob")
        scores.append(other.verify("alice", probe).score)
        verifier.teach(probe, attack_type="print")
        scores.append(other.verify("alice", probe).score)
        assert len(set(scores)) == 3
        assert scores[-1] == verifier.verify("alice", probe).score
        verifier.remove("alice")
        with pytest.raises(UnknownSubjectError):
            other.verify("alice", probe)
        cast.enrol(verifier.store, "alice", like="bob")  # SQLite gives the new person the old one's id.
        assert other.verify("alice", probe).score == verifier.verify("alice", probe).score != scores[-1]
