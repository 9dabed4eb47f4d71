"""What a presentation gets, on simulated captures."""

from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from bonaface import all_of
from bonaface.visible.demo import attack_frame, empty_frame, genuine_frame
from tests.captures import attack_clip, beside, close_up, genuine_clip, on_a_tablet, swaying
from tests.models import under_both_detectors, with_and_without_pair

pytestmark = [with_and_without_pair, under_both_detectors]

FRAME = genuine_frame(50)
BLACK = np.zeros_like(FRAME)
CLOSE_UP = close_up(FRAME)
SCREEN = attack_frame(1, screen=True)


def test_a_live_result_carries_the_face_that_was_judged(alice):
    result = alice.verify("alice", FRAME)
    x, y, width, height = result.box
    assert result and result.score >= result.threshold and result.reasons == ()
    assert x < 322 < x + width and y < 190 < y + height
    assert result.image.shape == pytest.approx((1.5 * height, 1.5 * width, 3), abs=2)
    assert cv2.matchTemplate(FRAME, result.image, cv2.TM_SQDIFF_NORMED).min() < 1e-5


@pytest.mark.parametrize("screen", [False, True])
def test_an_attack_is_a_false_result_with_a_lower_score(alice, screen):
    result = alice.verify("alice", attack_frame(3, screen=screen))
    assert (result.verdict, result.reasons, bool(result)) == ("attack", ("low_score",), False)
    assert result.score < result.threshold


def test_no_simulated_print_comes_near_to_passing(alice):
    results = [alice.verify("alice", attack_frame(seed)) for seed in range(100, 110)]
    assert all(result.suspect and (result.score or 0) < result.threshold - 0.05 for result in results)


def test_a_screen_that_replays_the_whole_scene_is_not_live(alice):
    assert alice.verify("alice", on_a_tablet(FRAME)).reasons == ("framed",)


@pytest.mark.parametrize(
    ("frame", "reason"),
    [
        (empty_frame(), "no_face"),
        (beside(FRAME, 0.9), "several_faces"),
        (cv2.resize(FRAME, (150, 112), interpolation=cv2.INTER_AREA), "too_small"),
        (FRAME // 12, "too_dark"),
        (BLACK, "too_dark"),
        (cv2.add(FRAME, (125, 125, 125)), "glare"),
        (cv2.GaussianBlur(FRAME, (0, 0), 7), "blur"),
        (FRAME[150:, 285:], "too_little_context"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_judged_is_a_retry_with_its_reason(alice, frame, reason):
    result = alice.verify("alice", frame)
    assert (result.verdict, result.reasons, result.score, result.image) == ("retry", (reason,), None, None)


def test_a_close_up_is_judged_only_with_the_pair(alice, pair):
    result = alice.verify("alice", CLOSE_UP)
    assert (result.score is not None) == pair
    assert result.reasons == ("too_little_context",) or (pair and result)


@pytest.mark.parametrize(
    "frame",
    [
        np.pad(FRAME, [(80, 80), (0, 0), (0, 0)]),
        np.pad(FRAME[:, 170:470], [(0, 0), (170, 170), (0, 0)]),
        np.rot90(FRAME),
        np.rot90(FRAME, 2),
    ],
    ids=["letterbox", "pillarbox", "sideways", "upside down"],
)
def test_bars_and_turns_do_not_refuse_a_live_face(alice, frame):
    assert alice.verify("alice", frame)


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_turning_an_attack_does_not_help_it(alice, turns):
    assert alice.verify("alice", np.rot90(SCREEN, turns)).verdict == "attack"


def test_a_small_bystander_is_ignored(alice):
    result = alice.verify("alice", beside(FRAME, 0.4))
    assert result and result.box == pytest.approx(alice.verify("alice", FRAME).box, abs=8)


def test_a_dark_face_in_a_lit_room_is_not_darkness(alice, pair, detector, request):
    face = cv2.GaussianBlur(
        cv2.ellipse(np.zeros((480, 640)), (322, 195), (75, 100), 0, 0, 360, 1, -1), (0, 0), 3
    )
    result = alice.verify("alice", (FRAME * (1 - 0.89 * face)[..., None]).astype(np.uint8))
    assert result.reasons in ((), ("unfamiliar",))
    if detector == "haar" and not pair:
        request.applymarker(
            pytest.mark.xfail(reason="with neither model, this face scores just below the threshold")
        )
    assert result.verdict == "live"


@pytest.mark.parametrize(
    "frame", [FRAME[:, 170:470], FRAME[:330], FRAME[:, 80:560]], ids=["tall", "wide", "square"]
)
def test_any_shape_of_frame_is_judged(alice, frame):
    assert alice.verify("alice", frame)


def test_the_score_holds_when_the_face_moves(alice, pair, detector, request):
    if pair and detector == "yunet":
        request.applymarker(
            pytest.mark.xfail(reason="YuNet's box jitters by 5%, and the pair's log-odds by 2.5 with it")
        )
    # What comes into view is a reflection, since a seam would be a straight edge above the head, as a print has.
    moved = [
        np.pad(FRAME, [(shift, 0), (shift, 0), (0, 0)], "reflect")[:480, :640] for shift in range(0, 15, 3)
    ]
    scores = [alice.verify("alice", frame).score for frame in moved]
    assert np.ptp(scores) < 0.1


@pytest.mark.parametrize("start", [0, 13, 24, 48])
def test_a_clip_with_a_stretch_of_attack_is_not_live(alice, start):
    clip = swaying(FRAME, 60)
    assert alice.verify("alice", clip).frames_used == 6
    clip[start : start + 12] = [SCREEN] * 12
    result = alice.verify("alice", clip)
    assert (result.verdict, result.reasons) == ("attack", ("inconsistent",))


@pytest.mark.parametrize(("start", "stop"), [(22, 68), (0, 34), (67, 100)])
@pytest.mark.parametrize(
    ("hidden", "reason"),
    [
        (FRAME[150:, 285:], "too_little_context"),
        (beside(FRAME, 0.9), "several_faces"),
        (cv2.GaussianBlur(SCREEN, (0, 0), 7), "blur"),
    ],
    ids=["cut", "two faces", "blurred"],
)
def test_a_clip_that_hides_a_face_for_a_stretch_is_not_live(alice, hidden, reason, start, stop):
    clip = [hidden if start <= number < stop else frame for number, frame in enumerate(swaying(FRAME, 100))]
    assert alice.verify("alice", clip).reasons == (reason,)


def test_a_close_up_in_the_middle_of_a_clip_is_judged_or_stops_it(alice, pair):
    result = alice.verify("alice", [FRAME] * 22 + [CLOSE_UP] * 46 + [FRAME] * 32)
    assert (result.frames_used, "too_little_context" in result.reasons) == ((6, False) if pair else (4, True))


def test_one_good_frame_does_not_carry_an_empty_clip(alice):
    assert alice.verify("alice", [FRAME] + [empty_frame()] * 11).reasons == ("no_face",)


@pytest.mark.parametrize("lit_first", [False, True])
@pytest.mark.parametrize("pulses", [3, 15])
def test_a_pulsed_cameras_black_frames_are_passed_over_and_counted(alice, lit_first, pulses):
    clip = [one for frame in swaying(FRAME, pulses) for one in [BLACK, frame][:: -1 if lit_first else 1]]
    result = alice.verify("alice", clip)
    assert result and result.frames_skipped > 0
    assert clip[result.frame] is not BLACK


@pytest.mark.parametrize("clip", [genuine_clip(8, 30), attack_clip(8), genuine_clip(5, 30) + [SCREEN] * 3])
def test_a_stream_decides_as_a_clip_does_and_only_once(alice, clip):
    stream, expected = alice.stream("alice", frames=8), alice.verify("alice", clip)
    assert (stream.push(empty_frame()), stream.waiting_for) == (None, "no_face")
    *pending, result = (stream.push(frame) for frame in clip)
    assert pending == [None] * 7
    assert (result.verdict, result.score, result.frame) == (
        expected.verdict,
        expected.score,
        expected.frame + 1,
    )
    assert stream.finish() is result
    assert stream.finish().reasons == ("no_face",)


@pytest.mark.parametrize("after", [SCREEN, BLACK, FRAME], ids=["attack", "black", "live"])
def test_a_stream_that_has_passed_does_not_pass_the_next_frame(alice, after):
    stream = alice.stream("alice", frames=3)
    assert [bool(stream.push(frame)) for frame in swaying(FRAME, 3)] == [False, False, True]
    assert stream.push(after) is None
    assert not stream.finish()


def test_a_stream_judges_each_presentation_on_its_own_frames(alice):
    stream = alice.stream("alice", frames=3)
    results = [
        stream.push(frame)
        for frame in swaying(FRAME, 3) + swaying(SCREEN, 3) + [BLACK] * 4 + swaying(FRAME, 3)
    ]
    assert [result.verdict for result in results if result is not None] == ["live", "attack", "live"]


def test_a_stream_keeps_frames_from_a_reused_buffer(alice):
    stream, buffer = alice.stream("alice"), SCREEN.copy()
    stream.push(buffer)
    buffer[:] = FRAME
    stream.push(buffer)
    assert stream.finish().verdict == "attack"


def test_a_stream_that_saw_nothing_is_a_retry(alice):
    assert alice.stream("alice").finish().reasons == ("no_face",)


def test_combined_checks_fail_closed(alice):
    live, attack, retry = (alice.verify("alice", frame) for frame in (FRAME, SCREEN, BLACK))
    assert all_of(live, live)
    assert (all_of(live, retry).verdict, all_of(retry, attack, live).verdict) == ("retry", "attack")


def test_threads_get_the_results_that_one_would(alice):
    frames = genuine_clip(4, 30) + attack_clip(4)
    expected = [alice.verify("alice", frame) for frame in frames]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda frame: alice.verify("alice", frame), frames * 3)) == expected * 3


def test_a_second_face_is_not_forgiven_for_a_clean_frame_beside_it(alice):
    clip = swaying(FRAME, 60)
    clip[12] = beside(FRAME, 0.9)
    assert alice.verify("alice", clip).reasons == ("several_faces",)


def test_a_stream_cannot_be_cut_short_to_one_lucky_frame(alice):
    stream = alice.stream("alice")
    stream.push(FRAME)
    assert stream.finish().reasons == ("too_few_frames",)
