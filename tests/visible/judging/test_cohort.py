from contextlib import closing

import pytest

from bonaface.recipes.presets import DEFAULT
from bonaface.store.database import Database
from bonaface.visible.judging import cohort, records
from tests.observations import observation


@pytest.fixture
def db(tmp_path):
    with closing(Database(tmp_path / "people.db")) as store, store.writing() as db:
        yield db


def enrol(db, name, camera, take=0, flagged=False):
    """Return whether the cohort got a new version."""
    before = db.read_state().cohort_version
    seen = observation({"a": [[1]]}, camera=camera, digest=f"{name} {take}")
    with cohort.kept_current(db):
        db.add_enrolments(name, [records.record_of(seen, DEFAULT, flagged=flagged)])
    return db.read_state().cohort_version != before


def test_a_second_camera_that_comes_late_joins_a_full_cohort(db):
    renewed = [enrol(db, f"person {number}", "door") for number in range(cohort.MEMBERS + 2)]
    assert renewed == [True] * cohort.MEMBERS + [False] * 2
    assert enrol(db, "latecomer", "kiosk")
    cameras = [one.camera for one in cohort.read_members(db).observations]
    assert cameras == ["door"] * (cohort.MEMBERS - 1) + ["kiosk"]


def test_one_person_does_not_crowd_out_the_others(db, monkeypatch):
    monkeypatch.setattr(cohort, "MEMBERS", 3)
    for name, take in [*(("ann", take) for take in range(4)), ("bo", 0)]:
        enrol(db, name, "door", take)
    assert [one.digest for one in cohort.read_members(db).observations] == ["ann 0", "ann 1", "bo 0"]


def test_a_flagged_enrolment_never_joins(db):
    assert not enrol(db, "mallory", "door", flagged=True)
    assert cohort.members(db) == []
