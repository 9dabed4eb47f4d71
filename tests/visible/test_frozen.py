"""Stores that earlier releases wrote, from the demo's portrait. Never make them, or these figures, again."""

import json
import math
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from bonaface import Verifier
from bonaface.errors import StoreError
from bonaface.recipes.overrides import recipe_from
from bonaface.visible.demo import genuine_frame
from bonaface.visible.judging import records
from tests.matchers import MATCHER
from tests.models import under_both_detectors, with_and_without_pair

FROZEN = Path(__file__).with_name("frozen")


@pytest.fixture(params=["opened", "imported"])
def verifier(request, tmp_path):
    old = shutil.copy(FROZEN / "store-1.db", tmp_path)
    with Verifier(old if request.param == "opened" else tmp_path / "new.db") as verifier:
        if request.param == "imported":
            verifier.import_from(old)
        yield verifier


def test_all_that_it_held_is_there(verifier):
    assert [(one.name, one.enrolments[0].frames) for one in verifier.subjects()] == [
        ("Démo 2", 1),
        ("demo", 2),
    ]
    assert verifier.lessons() == {"print": 1}


def test_its_detector_is_no_longer_the_one_that_a_failed_download_left(verifier):
    with verifier.store.reading() as db:
        assert records.parse_recipe(db.read_state().recipe).detector == "auto"


@pytest.mark.parametrize(
    ("probe", "verified", "checked"), [("genuine.jpg", 0.983, 0.978), ("attack.jpg", 0.434, 0.412)]
)
def test_its_model_of_recaptures_scores_as_it_did(verifier, probe, verified, checked):
    """The figures are those of 0.1.0 once its lesson is undone. Eight-bit arithmetic differs between processors."""
    results = verifier.verify("demo", FROZEN / probe), verifier.check(FROZEN / probe)
    assert [0.65 + result.cues["recaptures"] for result in results] == pytest.approx(
        [verified, checked], abs=0.02
    )


def test_its_lesson_still_counts_against_that_attack_alone(verifier):
    """By default, lessons are not consulted for a face that is refused without them, as this attack is."""

    def scores():
        return [verifier.verify("demo", FROZEN / probe).score for probe in ("genuine.jpg", "attack.jpg")]

    always = {"taught attacks": {"between": [-math.inf, math.inf]}}
    assert verifier.apply_recipe({**verifier.recipe.overrides, "cues": always}) == []
    genuine, attack = scores()
    assert verifier.unteach("print") == 1
    genuine_untaught, attack_untaught = scores()
    assert (genuine, attack_untaught) == (genuine_untaught, pytest.approx(0.434, abs=0.02))
    # The loss alone would refuse a face that scored as the genuine one does.
    assert genuine - (attack_untaught - attack) < verifier.threshold


def test_without_the_pair_a_genuine_face_scores_about_as_it_did(verifier):
    assert verifier.verify("demo", FROZEN / "genuine.jpg").score == pytest.approx(0.983, abs=0.08)


def verdicts(verifier):
    return [
        verifier.verify(name, FROZEN / probe).verdict
        for name in ("demo", "Démo 2")
        for probe in ("genuine.jpg", "attack.jpg")
    ]


@with_and_without_pair
def test_its_people_verify_and_gain_the_pair(verifier, pair):
    assert verdicts(verifier) == ["live", "attack"] * 2
    result = verifier.check(FROZEN / "genuine.jpg")
    assert (result.verdict, result.threshold, "classifiers" in result.cues) == ("live", 0.7, pair)
    assert ("classifiers" in verifier.evidence("demo")) == pair


@with_and_without_pair
def test_further_enrolments_lock_nobody_out(verifier):
    verifier.enroll("newcomer", np.fliplr(genuine_frame(1)))
    assert verdicts(verifier) == ["live", "attack"] * 2
    verifier.enroll("demo", genuine_frame(2))
    assert verdicts(verifier) == ["live", "attack"] * 2
    assert verifier.verify("newcomer", np.fliplr(genuine_frame(3)))


def test_an_import_leaves_the_old_file_as_it_was(tmp_path):
    old = Path(shutil.copy(FROZEN / "store-1.db", tmp_path))
    with Verifier(tmp_path / "new.db") as verifier:
        assert verifier.import_from(old) == ["demo", "Démo 2"]
    assert old.read_bytes() == (FROZEN / "store-1.db").read_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["new.db", "store-1.db"]


def test_one_damaged_record_does_not_stop_the_migration(tmp_path):
    old = shutil.copy(FROZEN / "store-1.db", tmp_path)
    with closing(sqlite3.connect(old)) as db, db:
        number, samples = db.execute("SELECT id, samples FROM enrolments WHERE frames = 1").fetchone()
        db.execute(
            "UPDATE enrolments SET samples = ? WHERE id = ?",
            (samples.replace(b"{'descr", b"z'descr"), number),
        )
    with Verifier(old) as verifier:
        assert verifier.verify("demo", FROZEN / "genuine.jpg")
        with pytest.raises(StoreError, match="of 'Démo 2' is damaged"):
            verifier.verify("Démo 2", FROZEN / "genuine.jpg")


@with_and_without_pair
@pytest.mark.parametrize("imported", [False, True])
def test_a_store_of_revision_2_opens_whole(tmp_path, pair, imported):
    old = shutil.copy(FROZEN / "store-2.db", tmp_path)
    with Verifier(tmp_path / "new.db" if imported else old) as verifier:
        if imported:
            verifier.import_from(old)
        people = [(one.name, one.enrolments[0].frames, one.flagged) for one in verifier.subjects()]
        assert people == [("Démo 2", 1, False), ("demo", 2, False), ("forced", 1, True)]
        assert (verifier.lessons(), verifier.threshold) == ({"print": 1}, 0.7)
        genuine, attack = (verifier.verify("demo", FROZEN / name) for name in ("genuine.jpg", "attack.jpg"))
    assert (bool(genuine), bool(attack), "classifiers" in genuine.cues) == (True, False, pair)
    if not pair:
        assert genuine.score == pytest.approx(0.965, abs=0.08)


@pytest.mark.parametrize("imported", [False, True])
@pytest.mark.parametrize(("revision", "edges"), [(1, True), (2, False)])
def test_an_export_opens_whole(tmp_path, revision, edges, imported):
    old = shutil.copy(FROZEN / f"export-{revision}.db", tmp_path)
    with Verifier(tmp_path / "new.db" if imported else old) as verifier:
        if imported:
            verifier.import_from(old)
        assert [one.name for one in verifier.subjects()] == ["demo"]
        assert ("edges" in verifier.evidence("demo")) == edges
        assert [bool(verifier.verify("demo", FROZEN / name)) for name in ("genuine.jpg", "attack.jpg")] == [
            True,
            False,
        ]
        if revision == 2:  # 0.1.0 exported these only with everyone.
            assert (verifier.lessons(), verifier.threshold) == ({"print": 1}, 0.7)


@pytest.mark.parametrize("imported", [False, True])
def test_a_store_of_revision_4_opens_whole(tmp_path, imported):
    old = shutil.copy(FROZEN / "store-4.db", tmp_path)
    with Verifier(tmp_path / "new.db" if imported else old, matcher=MATCHER) as verifier:
        if imported:
            verifier.import_from(old)
        assert [one.learned for one in verifier.subject("demo").enrolments] == [False, True]
        genuine, attack = (verifier.identify(FROZEN / name) for name in ("genuine.jpg", "attack.jpg"))
        assert (bool(genuine), genuine.subject, genuine.threshold, bool(attack)) == (True, "demo", 0.7, False)
        assert verifier.lessons() == {"print": 1}
        verifier.remove("demo")
        assert verifier.lessons() == {}


def store_with(recipe, folder):
    """Of revision 2."""
    path = shutil.copy(FROZEN / "export-2.db", folder)
    with closing(sqlite3.connect(path)) as db, db:
        (stored,) = db.execute("SELECT recipe FROM site").fetchone()
        db.execute("UPDATE site SET recipe = ?", [json.dumps(json.loads(stored) | recipe)])
    return path


@pytest.mark.parametrize(
    "line", (FROZEN / "recipes-2.jsonl").read_text().splitlines(), ids=lambda line: line[11:45]
)
def test_a_recipe_of_revision_2_becomes_what_its_owner_wrote(line, tmp_path):
    case = json.loads(line)
    with Verifier(store_with(case["stored"], tmp_path)) as verifier, verifier.store.reading() as db:
        migrated, written = records.parse_recipe(db.read_state().recipe), recipe_from(case["written"])
    assert (migrated.features, migrated.policy) == (written.features, written.policy)
    if len(case["written"]) == 1:
        assert migrated.overrides.keys() <= {"name", "preset", "needs_pair"}


@under_both_detectors
def test_a_store_that_names_yuface_gets_the_best_detector_and_keeps_its_people(tmp_path, detector):
    with Verifier(store_with({"detector": "yuface"}, tmp_path)) as verifier:
        assert verifier.verify("demo", FROZEN / "genuine.jpg")
        assert verifier.recipe.detector == detector


@pytest.mark.parametrize("revision", [1, 2])
def test_a_migration_keeps_a_private_copy_and_says_where(tmp_path, revision, caplog):
    def dump(path):
        with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as db:
            return list(db.iterdump())

    old = shutil.copy(FROZEN / f"store-{revision}.db", tmp_path)
    for _ in range(2):
        with Verifier(old) as verifier:
            verifier.subjects()
    (copy,) = tmp_path.glob(f"*.revision-{revision}.*.bak")
    assert dump(copy) == dump(FROZEN / f"store-{revision}.db") != dump(old)
    assert (caplog.text.count(str(copy)), copy.stat().st_mode & 0o077) == (1, 0)
