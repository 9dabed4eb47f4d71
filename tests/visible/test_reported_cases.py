"""Lights, lenses and files that users have reported. The changes are simulated, and the faces are NUAA's."""

from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from bonaface import Verifier
from bonaface.errors import StoreError
from bonaface.faces.detectors import load_detector
from bonaface.media.presentations import read_still
from bonaface.visible.demo import genuine_frame
from tests.captures import close_up, genuine_clip, write_video
from tests.models import under_both_detectors, with_pair

pytestmark = [with_pair, under_both_detectors]


def frames(folder):
    return [read_still(path).pixels for path in sorted(folder.iterdir())]


@pytest.fixture(scope="module")
def prints(data):
    return [frames(clip)[2] for clip in sorted(data.glob("nuaa/*/attack-*"))[::6]]


@pytest.fixture(scope="module")
def people(data):
    return [frames(clip)[2] for clip in sorted(data.glob("nuaa/*/bonafide-*"))[::20]]


@pytest.fixture
def check(nobody):
    return nobody.check


def reasons(results):
    return {reason for result in results for reason in result.reasons}


def over(frame, ground, matte):
    share = cv2.GaussianBlur(matte.astype(np.float32), (0, 0), 2)[..., None]
    return (frame * share + ground * (1 - share)).astype(np.uint8)


def head_and_shoulders(frame):
    x, y, width, height = load_detector("haar")(frame)[0].box
    down, across = np.indices(frame.shape[:2])
    across, down = (across - x) / width - 0.5, (down - y) / height
    return (np.hypot(across / 0.62, (down - 0.36) / 0.68) < 1) | (abs(across) < 2.5 * (down - 0.8))


@pytest.mark.parametrize("gains", [(1, 0.85, 0.65), (0.7, 0.85, 1), (1, 0.7, 1), (0.4, 0.4, 0.4)], ids=str)
def test_a_cast_lets_no_print_in_and_keeps_nobody_out(check, prints, people, gains):
    assert not any(check(cv2.multiply(frame, (*gains, 0))) for frame in prints)
    assert all(check(cv2.multiply(frame, (*gains, 0))) for frame in people)


def test_an_opencv_array_without_its_channels_is_a_retry_that_says_so(check, prints, people):
    assert not any(check(frame[..., ::-1]) for frame in prints)
    assert reasons(check(frame[..., ::-1]) for frame in people) == {"swapped_channels"}
    assert all(check(frame[..., ::-1], channels="bgr") for frame in people)


def test_a_painted_background_is_a_retry_whoever_is_before_it(check, prints, people):
    results = [check(over(frame, 245, head_and_shoulders(frame))) for frame in (*prints[:3], *people[:3])]
    assert {result.reasons for result in results} == {("blank_background",)}


def test_a_frozen_camera_is_a_retry_in_every_form_and_a_still_is_not(alice, tmp_path):
    frame, stream = genuine_frame(50), alice.stream("alice", frames=5)
    video = write_video(tmp_path / "frozen.mp4", [frame] * 40)
    results = [alice.verify("alice", [frame] * 5), alice.verify("alice", video), *alice.watch(video)]
    results.append([stream.push(frame) for _ in range(5)][-1])
    assert [(result.reasons, result.suspect) for result in results] == [(("frozen",), False)] * 4
    assert alice.verify("alice", [genuine_frame(51), *[frame] * 20]).reasons == ("frozen",)
    assert alice.verify("alice", frame) and alice.verify("alice", [frame])


def test_a_video_that_ends_in_a_print_or_another_person_is_not_live(check, data, tmp_path):
    first, second, picture = (
        [frame for frame in frames(data / "nuaa" / clip) for _ in range(4)]
        # Behind some people, others come into view, whom a matcher would be handed.
        for clip in ("0007/bonafide-01-1", "0001/bonafide-01-1", "0007/attack-01-1")
    )
    whole, changed, ending = (
        check(write_video(tmp_path / f"{number}.mp4", clip))
        for number, clip in enumerate([first, first + second, first + picture[:3]])
    )
    assert (whole.verdict, changed.reasons, bool(ending)) == ("live", ("face_changed",), False)


def test_the_fingers_that_hold_a_print_are_no_second_face(check, data, detector):
    if detector == "haar":
        pytest.skip("these are the clips whose fingers YuNet finds")
    clips = [
        "0001/attack-02-1",
        "0003/attack-02-1",
        "0004/attack-02-1",
        "0007/attack-02-1",
        "0011/attack-03-3",
    ]
    assert "several_faces" not in reasons(check(data / "nuaa" / clip) for clip in clips)


def test_a_panel_behind_the_head_weighs_but_does_not_veto(alice):
    frame = genuine_frame(50)
    panel = cv2.rectangle(frame.copy(), (150, -40), (490, 600), (200, 200, 205), 14)
    result = alice.verify("alice", over(frame, panel, head_and_shoulders(frame)))
    assert result.verdict != "attack" and (result.score or 0) > result.threshold + result.cues["edges"] - 1e-9


def test_someone_who_is_too_close_is_told_to_move_back(alice):
    near = close_up(genuine_frame(50))
    alice.set_threshold(1.5)
    assert alice.guide(near).advice.startswith("Move back")
    assert alice.verify("alice", near).reasons[0].advice.startswith("Move back")


def dim(frame):
    light = (frame / 255) ** 2.2 / 24
    light += np.random.default_rng(0).normal(0, 0.4, frame.shape) * np.sqrt(6e-4 * light + 2e-6)
    return (255 * light.clip(0, 1) ** (1 / 2.2)).astype(np.uint8)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda frame: cv2.GaussianBlur(frame, (0, 0), 6), "blur"),
        (lambda frame: cv2.blur(frame, (25, 1)), "blur"),
        (dim, "too_dark"),
    ],
    ids=["out of focus", "shaken", "a dim room"],
)
def test_a_poor_picture_is_live_or_a_retry_that_names_its_fault(check, people, change, reason):
    assert reasons(check(change(frame)) for frame in people) <= {reason}


def test_a_round_or_a_stretched_picture_is_never_an_attack(check, people):
    inside = np.hypot(*(np.indices((480, 640)) - np.reshape((240, 320), (2, 1, 1)))) < 264
    changed = [over(frame, 6, inside) for frame in people]
    changed += [cv2.resize(frame, None, fx=ratio, fy=1) for frame in people for ratio in (0.75, 1.33)]
    assert "attack" not in {check(frame).verdict for frame in changed}


def test_a_videos_pixel_aspect_ratio_is_honoured(alice, tmp_path):
    clip = genuine_clip(6, 30)
    with av.open(tmp_path / "wide.mp4", "w") as container:
        stream = container.add_stream("libx264", 15, width=320, height=480)
        stream.codec_context.sample_aspect_ratio = Fraction(2)
        for frame in clip:
            container.mux(
                stream.encode(
                    av.VideoFrame.from_ndarray(cv2.resize(frame, (320, 480), interpolation=cv2.INTER_AREA))
                )
            )
        container.mux(stream.encode())
    result = alice.verify("alice", tmp_path / "wide.mp4")
    assert result and result.box == pytest.approx(alice.verify("alice", clip[result.frame]).box, abs=10)


def test_a_higher_threshold_makes_a_retry_and_never_an_attack(alice):
    alice.set_threshold(1.5)
    assert alice.verify("alice", genuine_frame(50)).verdict == "retry"


def test_a_store_that_was_named_and_is_missing_is_an_error(tmp_path):
    verifier, frame = Verifier(tmp_path / "poeple.db"), genuine_frame(0)
    calls = [verifier.challenge, lambda: verifier.check(frame), lambda: verifier.check_faces(frame)]
    for call in *calls, lambda: verifier.stream(None), lambda: next(verifier.watch("door.mp4")):
        with pytest.raises(StoreError, match=r"no store at .*poeple\.db"):
            call()
