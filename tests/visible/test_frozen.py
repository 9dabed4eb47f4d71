"""Stores that earlier releases wrote, from the demo's portrait. Never make them, or these figures, again."""

import shutil
from pathlib import Path

import pytest

from bonaface import Verifier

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
    assert (verifier.lessons(), verifier.recipe.detector) == ({"print": 1}, "haar")


# Eight-bit arithmetic differs a little between processors, and a taught attack's penalty triples that.
@pytest.mark.parametrize(
    ("probe", "verdict", "verified", "checked", "tolerance"),
    [("genuine.jpg", "live", 0.983, 0.978, 0.02), ("attack.jpg", "attack", -0.568, -0.590, 0.08)],
)
def test_it_scores_as_it_did(verifier, probe, verdict, verified, checked, tolerance):
    result = verifier.verify("demo", FROZEN / probe)
    assert (result.verdict, result.threshold) == (verdict, 0.7)
    assert [result.score, verifier.check(FROZEN / probe).score] == pytest.approx(
        [verified, checked], abs=tolerance
    )
