"""Whole challenges, on the demo's simulated head."""

from functools import cache

import cv2
import numpy as np
import pytest

from bonaface.errors import InputError, UnknownSubjectError
from bonaface.visible.demo import answer, empty_frame, genuine_frame, turned_frame
from tests.captures import beside, grey, on_a_tablet
from tests.models import under_both_detectors, with_pair, with_yunet


@cache
def _head(tenths, solid):
    return turned_frame(abs(tenths), tenths / 10, solid=solid)


def head(turn, solid=True):
    return _head(round(10 * turn), solid)


def tilted(turn):
    """The portrait on a card that is turned about its upright axis."""
    corners = np.float32([[0, 0], [640, 0], [640, 480], [0, 480]])
    across = (corners[:, :1] - 320) * np.cos(0.7 * turn)
    moved = np.hstack([across, corners[:, 1:] - 240]) / (1 + across * np.sin(0.7 * turn) / 1500) + (320, 240)
    view = cv2.getPerspectiveTransform(corners, np.float32(moved))
    return cv2.warpPerspective(genuine_frame(0), view, (640, 480), borderMode=cv2.BORDER_REFLECT)


def tried(challenge, frame, rate=15):
    list(answer(challenge, frame, rate))
    return challenge.result


@under_both_detectors
@pytest.mark.parametrize("rate", [8, 60])
def test_a_head_that_obeys_is_live_and_hands_on_a_frontal_face(alice, rate):
    challenge, turns = alice.challenge("alice"), []
    result = tried(challenge, lambda turn: turns.append(turn) or head(turn), rate)
    assert (result.verdict, result.frames_used, challenge.progress) == ("live", 6, 1)
    assert abs(turns[result.frame]) < 0.5 and result.image is not None
    assert challenge.push(empty_frame(), 99) is result


def test_without_the_pair_a_stranger_gets_a_verdict_that_says_what_it_rests_on(nobody):
    result = tried(nobody.challenge(), head)
    assert (result.verdict, result.missing_models) == ("live", ("YuNet", "MiniFASNet"))
    assert "turns" in result.cues and "classifiers" not in result.cues


@with_yunet
@pytest.mark.parametrize(
    ("frame", "reason"),
    [
        (lambda turn: head(-turn), "wrong_way"),
        (lambda turn: head(0), "moved_late"),
        (tilted, "flat"),
        (lambda turn: head(turn, solid=False), "flat"),
        (lambda turn: empty_frame() if turn else head(0), "face_lost"),
    ],
    ids=["mirrored", "a still", "a tilted card", "a warped still", "gone"],
)
def test_a_failed_move_is_a_retry_that_counts_and_shows_no_score(nobody, frame, reason):
    result = tried(nobody.challenge(), frame)
    assert (result.verdict, result.reasons, result.suspect) == ("retry", (reason,), True)
    assert (result.score, result.image) == (None, None)


@with_yunet
def test_no_helper_can_do_the_turns_for_a_photo(nobody, data):
    photo = cv2.imread(str(min((data / "nuaa/0005/bonafide-01-1").iterdir())))[..., ::-1]
    assert tried(nobody.challenge(), lambda turn: head(turn) if turn else photo).reasons == ("face_lost",)
    beside_them = tried(nobody.challenge(), lambda turn: beside(head(turn), 0.8) if turn else head(0))
    assert beside_them.reasons == ("several_faces",)


@with_yunet
def test_a_head_that_is_lost_at_the_far_end_of_a_turn_is_taken_up_again(nobody):
    assert tried(nobody.challenge(), lambda turn: empty_frame() if abs(turn) > 0.95 else head(turn))


@with_yunet
def test_a_sideways_camera_is_followed(nobody):
    assert tried(nobody.challenge(), lambda turn: np.rot90(head(turn)))


@with_pair
@with_yunet
def test_a_recording_on_a_screen_that_obeys_is_left_to_the_cues(alice):
    result = tried(alice.challenge("alice"), lambda turn: on_a_tablet(head(turn)))
    assert not result and result.score is not None


@with_pair
@with_yunet
def test_it_gives_back_only_what_a_new_camera_may_have_cost(alice):
    def judged(excuses):
        alice.apply_recipe({"preset": "default", "challenge": {"excuses": excuses}})
        return tried(alice.challenge("alice"), lambda turn: grey(head(turn)))

    assert (judged(0).reasons, judged(9).verdict) == (("unfamiliar",), "live")


def test_it_guides_the_person_until_it_begins_and_gives_up_on_nobody(nobody):
    challenge = nobody.challenge()
    challenge.push(head(0) // 20, 0)
    assert (challenge.guidance, challenge.prompt, challenge.begun) == ("too_dark", "centre", False)
    result = challenge.push(head(0) // 20, 21)
    assert (result.reasons, result.suspect) == (("too_dark",), False)


def test_a_try_that_is_abandoned_once_it_has_begun_counts(nobody):
    challenge = nobody.challenge()
    for tick in range(15):
        challenge.push(head(0), tick / 10)
    assert challenge.begun and challenge.finish().suspect


def test_misuse_is_an_error(alice):
    with pytest.raises(UnknownSubjectError):
        alice.challenge("bob")
    (challenge := alice.challenge("alice")).push(head(0), 5)
    for seconds in 4, float("nan"):
        with pytest.raises(InputError, match="never goes back"):
            challenge.push(head(0), seconds)
