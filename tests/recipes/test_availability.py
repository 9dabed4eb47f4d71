"""Stores and presets on machines that have, lack and gain the optional model files."""

import shutil

import pytest

from bonaface import Verifier
from bonaface.errors import ModelError
from bonaface.features import minifasnet
from bonaface.recipes import availability
from bonaface.visible.demo import attack_frame, genuine_frame
from bonaface.weights import files
from bonaface.weights.catalogue import PAIR, YUNET
from tests import models
from tests.captures import QUICK, genuine_clip
from tests.models import with_pair

FRAME, SCREEN = genuine_frame(50), attack_frame(1, screen=True)


def test_the_pair_is_missing_until_a_folder_has_both_files(data, tmp_path, monkeypatch):
    monkeypatch.setenv("BONAFACE_MODELS", str(tmp_path))
    found = [availability.has_pair()]
    for name in models.PAIR_FILES:
        models.link(data / "classifiers" / name, tmp_path)
        found.append(availability.has_pair())
    assert found == [False, False, True]


def test_the_pair_is_also_found_under_its_published_names(data, tmp_path, monkeypatch):
    monkeypatch.setenv("BONAFACE_MODELS", str(tmp_path))
    for name, weights in zip(models.PAIR_FILES, PAIR.values(), strict=True):
        shutil.copy(data / "classifiers" / name, tmp_path / weights.name)
    assert availability.has_pair()


@with_pair
def test_a_file_with_the_right_hash_and_the_wrong_outputs_is_refused(monkeypatch):
    monkeypatch.setitem(PAIR, "v2", PAIR["v1se"])
    with pytest.raises(ModelError, match="does not give the outputs of MiniFASNet v2"):
        minifasnet.load("v2", "cpu")


def test_a_store_gains_the_pair_at_once_and_its_level_from_the_same_capture(alice, give_pair):
    assert "classifiers" not in alice.verify("alice", FRAME).cues
    give_pair()
    result = alice.verify("alice", FRAME)
    assert result and result.cues["classifiers"] > 0
    assert "familiarity" not in result.cues
    enrolled = alice.enroll("alice", genuine_clip())
    assert (enrolled.added, len(enrolled.subject.enrolments)) == (1, 1)
    assert alice.verify("alice", FRAME).cues["familiarity"] > 0
    assert alice.check(FRAME).cues["familiarity"] > 0
    assert alice.enroll("alice", genuine_clip()).added == 0


@with_pair
def test_a_store_that_was_made_with_the_pair_never_runs_without_it(alice, alice_store, monkeypatch):
    assert alice.verify("alice", FRAME)
    monkeypatch.delenv("BONAFACE_MODELS")
    for verifier in (alice, Verifier(alice_store), Verifier(alice_store, preset="no-classifiers")):
        with pytest.raises(ModelError, match="needs the MiniFASNet pair"):
            verifier.verify("alice", FRAME)
        with pytest.raises(ModelError, match="needs the MiniFASNet pair"):
            verifier.check(FRAME)
        with pytest.raises(ModelError, match="needs the MiniFASNet pair"):
            verifier.enroll("bob", FRAME)
    alice.remove("alice")
    assert alice.subjects() == []


def test_a_store_gains_yunet_and_then_keeps_it(data, own_cache, tmp_path, monkeypatch):
    for path in own_cache.glob("dinov2*"):
        models.link(path, tmp_path / "cache")
    monkeypatch.setattr(files, "cache_folder", lambda: tmp_path / "cache")
    with Verifier(tmp_path / "people.db", recipe=QUICK) as verifier:
        verifier.enroll("alice", genuine_clip(2))
        assert verifier.recipe.detector == "haar"
        models.link(data / "yunet" / YUNET.name, tmp_path / "models")
        monkeypatch.setenv("BONAFACE_MODELS", str(tmp_path / "models"))
        assert verifier.recipe.detector == "yunet"
        assert verifier.verify("alice", FRAME)
        verifier.enroll("bob", genuine_frame(7))
        monkeypatch.delenv("BONAFACE_MODELS")
        assert verifier.recipe.detector == "yunet"


@with_pair
def test_the_no_classifiers_preset_leaves_the_pair_unused(tmp_path):
    Verifier(tmp_path / "people.db", preset="no-classifiers").enroll("alice", genuine_frame(1))
    verifier = Verifier(tmp_path / "people.db")
    live, attack = verifier.verify("alice", FRAME), verifier.verify("alice", SCREEN)
    assert (live.verdict, attack.verdict, verifier.recipe.features.classifiers) == ("live", "attack", ())
    assert "classifiers" not in live.cues


@with_pair
def test_the_non_commercial_preset_needs_the_users_own_third_classifier(data, nobody, monkeypatch):
    verifier, photo = (
        Verifier(preset="non-commercial"),
        data / "open/stills/bonafide.jpg",
    )
    with pytest.raises(ModelError, match=r"best_model\.onnx is missing"):
        verifier.check(photo)
    monkeypatch.setenv("BONAFACE_MODELS", str(data / "classifiers"))
    result = verifier.check(photo)
    assert result and result.cues["classifiers"] != nobody.check(photo).cues["classifiers"]
    assert verifier.check(data / "open/stills/tablet-attack.jpg").verdict == "attack"


def test_the_non_commercial_preset_does_not_run_without_the_pair(nobody):
    with pytest.raises(ModelError, match="needs the MiniFASNet pair"):
        Verifier(preset="non-commercial").check(FRAME)
