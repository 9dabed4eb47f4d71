"""Enrolment, teaching and calibration, on simulated captures."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

from bonaface import Verifier
from bonaface.errors import (
    EnrolmentError,
    InputError,
    MediaError,
    ModelError,
    StoreError,
    UnknownSubjectError,
)
from bonaface.recipes.recipe import OneClass
from bonaface.store import queries
from bonaface.visible import cohort
from bonaface.visible.demo import attack_frame, empty_frame, genuine_frame
from tests.captures import QUICK, attack_clip, encode, genuine_clip

FRAME = genuine_frame(50)


@pytest.fixture
def quick(tmp_path):
    with Verifier(tmp_path / "quick.db", recipe=QUICK) as verifier:
        yield verifier


def test_the_same_pixels_are_enrolled_once(alice, alice_store):
    before = alice_store.read_bytes()
    assert alice.enroll("alice", [encode(frame, "PNG") for frame in genuine_clip()]).added == 0
    assert alice_store.read_bytes() == before


def test_a_further_enrolment_adds_its_condition(quick):
    other_room = FRAME.copy()
    other_room[:, :235], other_room[:, 415:] = empty_frame()[:, :235], empty_frame()[:, 415:]
    quick.enroll("alice", genuine_clip(2))
    before = quick.verify("alice", other_room[:, 4:]).score
    assert len(quick.enroll("alice", other_room).subject.enrolments) == 2
    assert quick.verify("alice", other_room[:, 4:]).score > before
    assert quick.verify("alice", FRAME)


@pytest.mark.parametrize(("bad", "error"), [(empty_frame(), EnrolmentError), (b"junk", MediaError)])
def test_a_refused_enrolment_stores_nothing(quick, bad, error):
    with pytest.raises(error, match=r"no_face|not a whole"):
        quick.enroll("alice", FRAME, bad)
    assert not quick.store.exists


def test_mistakes_in_names_and_stores_are_errors(alice, tmp_path):
    with pytest.raises(UnknownSubjectError):
        alice.verify("bob", FRAME)
    with pytest.raises(InputError, match="control"):
        alice.enroll("a\nb", FRAME)
    with pytest.raises(StoreError, match="no store"):
        Verifier(tmp_path / "typo.db").verify("alice", FRAME)
    assert not (tmp_path / "typo.db").exists()


def test_a_store_keeps_its_recipe(alice_store):
    with pytest.raises(InputError, match="one recipe"):
        Verifier(alice_store, recipe=QUICK).enroll("bob", FRAME)
    assert Verifier(alice_store, preset="default").enroll("alice", genuine_clip()).added == 0


def test_check_judges_someone_who_is_not_enrolled(alice):
    assert (alice.check(FRAME).verdict, alice.check(attack_frame(1)).verdict) == ("live", "attack")


def test_removal_leaves_the_scores_as_if_the_person_had_never_enrolled(quick):
    quick.enroll("alice", genuine_frame(1))
    alone = quick.verify("alice", FRAME).score
    quick.enroll("bob", genuine_frame(2))
    assert quick.verify("alice", FRAME).score != alone
    quick.remove("bob")
    assert quick.verify("alice", FRAME).score == alone


def test_the_cohort_is_bounded_and_refilled(quick, monkeypatch):
    monkeypatch.setattr(cohort, "MEMBERS", 1)
    quick.enroll("alice", genuine_frame(1))
    first = quick.check(FRAME).score
    quick.enroll("bob", genuine_frame(2))
    assert quick.check(FRAME).score == first
    quick.remove("alice")
    assert quick.check(FRAME).score not in (first, None)


def test_an_enrolment_from_a_print_is_flagged_and_kept_from_the_others(alice):
    before = alice.verify("alice", attack_frame(9)).score
    assert alice.enroll("mallory", attack_clip(2)).subject.flagged
    assert not alice.subject("alice").flagged
    assert alice.verify("alice", attack_frame(9)).score == before


def test_teaching_lowers_similar_attacks_and_can_be_undone(alice):
    before = alice.verify("alice", attack_frame(9)).score
    assert [alice.teach(attack_clip(3), attack_type="print") for _ in range(2)] == [1, 0]
    assert alice.lessons() == {"print": 1}
    assert alice.verify("alice", attack_frame(9)).score < before - 0.05
    assert alice.verify("alice", FRAME)
    assert alice.unteach("print") == 1
    assert alice.verify("alice", attack_frame(9)).score == before


def test_an_enrolment_cannot_be_taught_as_an_attack(alice):
    with pytest.raises(InputError, match="an enrolment of 'alice'"):
        alice.teach(genuine_clip(), attack_type="print")


def test_calibration_sets_the_stores_threshold_until_it_is_reset(alice, alice_store):
    frames, default = genuine_clip(4, seed=60), alice.verify("alice", FRAME).threshold
    lowest = min(alice.verify("alice", frame).score for frame in frames)
    done = alice.calibrate([("alice", frame) for frame in [*frames, empty_frame()]], bpcer=0.2)
    assert (done.threshold, done.captures, done.retries) == (lowest, 4, 1)
    assert Verifier(alice_store).verify("alice", FRAME).threshold == lowest
    alice.reset_threshold()
    assert alice.verify("alice", FRAME).threshold == default


@pytest.mark.parametrize(
    ("captures", "message"),
    [
        ([FRAME], "needs 3"),
        ([FRAME] * 3, "repeats"),
        ([genuine_clip()] * 3, "an enrolment"),
        ([b"x"] * 3, "whole"),
    ],
)
def test_calibration_refuses_captures_that_cannot_support_it(alice, captures, message):
    with pytest.raises(InputError, match=message):
        alice.calibrate([("alice", capture) for capture in captures], bpcer=0.25)


@pytest.mark.parametrize("fusion", ["raw", "probabilistic"])
def test_the_one_class_model_needs_no_simulation(tmp_path, fusion):
    recipe = QUICK.model_copy(update={"model": OneClass(fusion=fusion)})
    verifier = Verifier(tmp_path / "people.db", recipe=recipe)
    with pytest.raises(EnrolmentError, match="needs 4 usable frames"):
        verifier.enroll("alice", FRAME)
    verifier.enroll("alice", genuine_clip(16))
    assert verifier.verify("alice", genuine_clip(seed=30))
    assert verifier.verify("alice", attack_clip()).verdict == "attack"


def write_expert(path, logits):
    """A classifier that gives these logits for any crop."""
    constant = helper.make_node(
        "Constant", [], ["out"], value=onnx.numpy_helper.from_array(np.float32([logits]))
    )
    crop, out = (helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in ("crop", "out"))
    graph = helper.make_graph([constant], "expert", [crop], [out])
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)


@pytest.mark.parametrize(("logits", "verdict"), [([0, 9, 0], "live"), ([9, 0, 0], "attack")])
def test_an_expert_may_judge_close_ups_and_must_stay_the_same_file(tmp_path, logits, verdict):
    write_expert(tmp_path / "expert.onnx", logits)
    (tmp_path / "recipe.toml").write_text(
        'preset = "default"\n[model]\nsimulations = 4\n'
        '[[experts]]\nname = "mine"\nclose_ups = true\nencoder = { file = "expert.onnx", size = 32 }'
    )
    verifier = Verifier(tmp_path / "people.db", recipe=tmp_path / "recipe.toml")
    verifier.enroll("alice", genuine_frame(1))
    write_expert(tmp_path / "expert.onnx", [1, 2, 3])
    with pytest.raises(ModelError, match="not the file"):
        verifier.verify("alice", FRAME)
    write_expert(tmp_path / "expert.onnx", logits)
    for threshold in (None, 0.41, 0.95):
        with verifier.store.writing() as db:
            queries.set_threshold(db, threshold)
        assert verifier.verify("alice", FRAME[95:285, 228:418]).verdict == verdict


def test_a_taught_attack_cannot_be_enrolled(alice):
    alice.teach(attack_frame(1), attack_type="print")
    with pytest.raises(EnrolmentError, match="taught as an attack"):
        alice.enroll("alice", attack_frame(1))


def test_one_usable_frame_in_many_is_not_an_enrolment(quick):
    with pytest.raises(EnrolmentError, match="no_face"):
        quick.enroll("alice", [FRAME] + [empty_frame()] * 7)


def test_an_explanation_does_not_overwrite_its_capture(alice, tmp_path):
    (tmp_path / "probe.png").write_bytes(encode(FRAME, "PNG"))
    with pytest.raises(InputError, match="was not written by"):
        alice.explain("alice", tmp_path / "probe.png", tmp_path / "probe.png")


def test_an_attack_among_the_captures_cannot_drag_the_threshold_down(alice):
    alice.teach(attack_frame(2), attack_type="print")
    with pytest.raises(InputError, match="as attacks do"):
        alice.calibrate(
            [("alice", frame) for frame in (FRAME, genuine_frame(51), attack_frame(1))], bpcer=0.25
        )
