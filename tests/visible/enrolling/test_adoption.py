"""Changing the recipe of a store that has people in it."""

import json

import pytest
from click.testing import CliRunner

from bonaface import Verifier
from bonaface.cli.main import main
from bonaface.errors import InputError
from bonaface.visible.demo import attack_frame, genuine_frame
from tests.captures import on_a_tablet

FRAME = genuine_frame(50)
HATCH = {"preset": "default", "max_enclosure": 1}
# It has the name of one of the default's views, and shows the network something else.
VIEW = {"name": "class", "region": "R1", "encoder": {"kind": "dinov2", "size": 70}}
OTHER_VIEW = {"preset": "default", "views": [VIEW], "model": {"simulations": 4}}


def stored(verifier):
    with verifier.store.reading() as db:
        return json.loads(db.read_state().recipe)


def test_a_store_keeps_only_what_its_owner_overrode(alice):
    assert stored(alice) == {"preset": "default"}
    alice.apply_recipe(HATCH)
    assert stored(alice) == HATCH


def test_a_new_policy_holds_at_once_in_every_process_and_nobody_enrols_again(alice, alice_store):
    before = alice.verify("alice", FRAME)
    assert "edges" in alice.verify("alice", on_a_tablet(FRAME)).cues
    with Verifier(alice_store) as other:
        assert other.apply_recipe(HATCH) == []
    assert "edges" not in alice.verify("alice", on_a_tablet(FRAME)).cues
    assert alice.verify("alice", FRAME).score == before.score


def test_new_features_name_who_must_enrol_again_and_lose_nobody(alice):
    alice.teach(attack_frame(2), attack_type="print")
    before = [alice.verify("alice", frame) for frame in (FRAME, attack_frame(2))]
    assert alice.apply_recipe(OTHER_VIEW) == ["alice"]
    with pytest.raises(InputError, match="enrol them again"):
        alice.verify("alice", FRAME)
    alice.enroll("bob", genuine_frame(3))
    assert alice.verify("bob", FRAME).score is not None
    assert alice.apply_recipe(preset="default") == ["bob"]
    assert [alice.verify("alice", frame) for frame in (FRAME, attack_frame(2))] == before
    assert alice.apply_recipe(OTHER_VIEW) == ["alice"]


def test_a_store_that_had_yunet_and_the_pair_stays_bound_to_them(alice, give_models, give_pair):
    give_pair()
    give_models("yunet/face_detection_yunet_2023mar.onnx")
    alice.enroll("alice", genuine_frame(3))
    alice.apply_recipe(HATCH)
    assert stored(alice) == HATCH | {"detector": "yunet", "needs_pair": True}


def test_stores_whose_policies_differ_merge_under_the_receivers(alice, alice_store, tmp_path):
    with Verifier(tmp_path / "hatch.db", recipe=HATCH | {"model": {"simulations": 4}}) as hatch:
        hatch.enroll("bob", genuine_frame(3))
        assert hatch.import_from(alice_store) == ["alice"]
        assert "edges" not in hatch.verify("alice", FRAME).cues


def test_enrolling_with_another_policy_points_to_the_command_that_changes_it(alice_store):
    with Verifier(alice_store, recipe=HATCH) as verifier, pytest.raises(InputError, match="recipe apply"):
        verifier.enroll("bob", FRAME)


def test_what_the_command_shows_can_be_edited_and_applied(alice, alice_store, tmp_path):
    def run(*words):
        return CliRunner().invoke(main, ["recipe", *map(str, words), "--store", str(alice_store)])

    shown = run("show").stdout
    assert shown.startswith('preset = "default"\n')
    (tmp_path / "mine.toml").write_text(shown.replace("# [cues.edges]", "[cues.edges]\nenabled = false"))
    assert "nobody need enrol again" in run("apply", tmp_path / "mine.toml").stdout
    assert "edges" not in alice.evidence("alice")
    assert (run("apply").exit_code, run("apply", tmp_path / "missing.toml").exit_code) == (2, 2)
