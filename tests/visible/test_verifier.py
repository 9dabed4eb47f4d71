"""Enrolment, teaching and calibration, on simulated captures."""

import io
import threading

import numpy as np
import pytest

from bonaface import Verifier
from bonaface.cues import contrast
from bonaface.errors import (
    EnrolmentError,
    InputError,
    MediaError,
    StoreError,
    UnknownSubjectError,
)
from bonaface.recipes.overrides import recipe_from
from bonaface.visible.demo import attack_frame, empty_frame, genuine_frame
from bonaface.visible.judging import cohort
from bonaface.visible.observing import observer
from tests.captures import QUICK, attack_clip, encode, genuine_clip, on_a_tablet
from tests.models import with_and_without_pair
from tests.store.stores import can_commit, contents

pytestmark = with_and_without_pair

FRAME, SCREEN = genuine_frame(50), attack_frame(1, screen=True)
MISSED = np.fliplr(FRAME)[:, 150:490]  # It stands for an attack that passes.


@pytest.fixture
def quick(tmp_path):
    with Verifier(tmp_path / "quick.db", recipe=QUICK) as verifier:
        yield verifier


def test_the_same_pixels_are_enrolled_once(alice, alice_store):
    before = alice_store.read_bytes()
    assert alice.enroll("alice", [encode(frame, "PNG") for frame in genuine_clip()]).added == 0
    assert alice_store.read_bytes() == before


def test_a_capture_that_is_given_several_times_at_once_is_enrolled_once(quick):
    file = io.BytesIO(encode(FRAME, "PNG"))
    assert quick.enroll("alice", file, [file], FRAME).added == 1


def test_a_further_enrolment_adds_its_condition(quick):
    other_room = FRAME.copy()
    other_room[:, :235], other_room[:, 415:] = empty_frame()[:, :235], empty_frame()[:, 415:]
    quick.enroll("alice", genuine_clip(2))
    before = quick.verify("alice", other_room[:, 4:]).score
    # The seams beside the face may be taken for the edges of a print.
    assert len(quick.enroll("alice", other_room, force=True).subject.enrolments) == 2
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
    with pytest.raises(InputError, match=r"policy of this 'quick' differs.*recipe apply"):
        Verifier(alice_store, recipe=QUICK).enroll("bob", FRAME)
    assert Verifier(alice_store, preset="default").enroll("alice", genuine_clip()).added == 0


def test_check_judges_someone_who_is_not_enrolled(alice):
    assert (alice.check(FRAME).verdict, alice.check(SCREEN).verdict) == ("live", "attack")


def test_removal_leaves_the_scores_as_if_the_person_had_never_enrolled(quick):
    quick.enroll("alice", genuine_frame(1))
    alone = quick.verify("alice", FRAME).score
    quick.enroll("bob", FRAME)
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


@pytest.mark.parametrize("name", ["alice", "mallory"])
@pytest.mark.parametrize(
    "attack", [attack_clip(2), SCREEN, on_a_tablet(FRAME)], ids=["print", "phone", "tablet"]
)
def test_a_capture_that_looks_like_an_attack_is_not_enrolled(alice, name, attack):
    before = contents(alice.store)
    with pytest.raises(EnrolmentError, match=r"looks like a print or a screen.*force"):
        alice.enroll(name, attack)
    assert contents(alice.store) == before


def test_a_screen_is_refused_as_a_stores_first_enrolment(quick):
    with pytest.raises(EnrolmentError, match="looks like a print or a screen"):
        quick.enroll("mallory", on_a_tablet(FRAME))
    assert not quick.store.exists


def test_a_forced_enrolment_stays_flagged_and_is_kept_from_the_others(alice):
    probe = attack_frame(9, screen=True)
    before = alice.verify("alice", probe), alice.check(probe)
    assert alice.enroll("mallory", SCREEN, force=True).subject.flagged
    assert not alice.subject("alice").flagged
    assert (alice.verify("alice", probe), alice.check(probe)) == before
    alice.remove("alice")
    assert alice.subject("mallory").flagged


def test_one_enrolment_is_removed_without_the_person(alice):
    before = alice.verify("alice", SCREEN)
    genuine, forced = alice.enroll("alice", SCREEN, force=True).subject.enrolments
    assert alice.verify("alice", SCREEN).score != before.score
    with pytest.raises(InputError, match="no enrolment with the id"):
        alice.remove("alice", forced.id[:4])
    alice.remove("alice", forced.id)
    assert (alice.subject("alice").enrolments, alice.verify("alice", SCREEN)) == ((genuine,), before)
    with pytest.raises(InputError, match="only enrolment"):
        alice.remove("alice", genuine.id)


def test_teaching_lowers_similar_attacks_and_can_be_undone(alice):
    before, similar = (
        alice.verify("alice", MISSED),
        [np.fliplr(frame)[:, 150:490] for frame in genuine_clip(3, 30)],
    )
    assert [alice.teach(similar, attack_type="print") for _ in range(2)] == [1, 0]
    assert alice.lessons() == {"print": 1}
    assert alice.verify("alice", MISSED).score < before.score - 0.05
    assert alice.verify("alice", FRAME)
    assert alice.unteach("print") == 1
    assert alice.verify("alice", MISSED) == before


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
    recipe = recipe_from({"preset": "default", "model": {"kind": "one-class", "fusion": fusion}})
    verifier = Verifier(tmp_path / "people.db", recipe=recipe)
    with pytest.raises(EnrolmentError, match="needs 4 usable frames"):
        verifier.enroll("alice", FRAME)
    verifier.enroll("alice", genuine_clip(16))
    assert verifier.verify("alice", genuine_clip(seed=30))
    assert verifier.verify("alice", attack_clip()).verdict == "attack"


def test_a_taught_attack_cannot_be_enrolled(alice):
    alice.teach(attack_frame(1), attack_type="print")
    with pytest.raises(EnrolmentError, match="taught as an attack"):
        alice.enroll("alice", attack_frame(1), force=True)


def test_one_usable_frame_in_many_is_not_an_enrolment(quick):
    with pytest.raises(EnrolmentError, match="no_face"):
        quick.enroll("alice", [FRAME] + [empty_frame()] * 7)


def test_an_explanation_does_not_overwrite_its_capture(alice, tmp_path):
    (tmp_path / "probe.png").write_bytes(encode(FRAME, "PNG"))
    with pytest.raises(InputError, match="was not written by"):
        alice.explain("alice", tmp_path / "probe.png", tmp_path / "probe.png")


def test_an_attack_among_the_captures_cannot_drag_the_threshold_down(alice):
    with pytest.raises(InputError, match="would accept attacks"):
        alice.calibrate([("alice", frame) for frame in (FRAME, genuine_frame(51), SCREEN)], bpcer=0.25)
    assert alice.verify("alice", FRAME).threshold == alice.recipe.policy.threshold


def test_one_persons_captures_cannot_set_the_threshold_for_two(alice):
    alice.enroll("bob", genuine_frame(20))
    captures = genuine_clip(4, seed=60)
    with pytest.raises(InputError, match="at least 2 people"):
        alice.calibrate([("alice", frame) for frame in captures], bpcer=0.25)
    assert alice.calibrate(list(zip(["alice", "bob"] * 2, captures, strict=True)), bpcer=0.25).captures == 4


def test_no_network_and_no_fit_holds_a_lock_on_the_store(alice, monkeypatch):
    free = {"extract": set(), "_fit": set()}

    def watch(module, name):
        original, lock = getattr(module, name), threading.Lock()

        def watched(*arguments):
            with lock:  # Simulations are encoded on several threads, whose probes would meet.
                free[name].add(can_commit(alice.store.path))
            return original(*arguments)

        monkeypatch.setattr(module, name, watched)

    watch(observer, "extract")
    watch(contrast, "_fit")
    alice.enroll("bob", genuine_frame(20))
    alice.verify("bob", on_a_tablet(FRAME))
    alice.teach(SCREEN, attack_type="screen")
    assert free == {"extract": {True}, "_fit": {True}}
