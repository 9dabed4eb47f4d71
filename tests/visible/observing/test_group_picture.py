import cv2
import numpy as np
import pytest

from bonaface import Reason
from bonaface.errors import InputError, MediaError
from bonaface.visible.demo import attack_frame, empty_frame, genuine_frame
from tests.captures import beside, encode, genuine_clip, write_video
from tests.models import under_both_detectors, with_pair

pytestmark = under_both_detectors

FACE = 255, 115, 130, 160  # roughly, as another detector might give it


@pytest.fixture(scope="module")
def two():
    return np.hstack([genuine_frame(50), attack_frame(50)])


def test_each_face_gets_its_own_verdict_where_check_wants_one(alice, two):
    assert alice.check(two).reasons == (Reason.SEVERAL_FACES,)
    person, picture = alice.check_faces(two)
    assert (person.verdict, bool(picture)) == ("live", False)
    assert person.box[0] < 640 < picture.box[0]
    assert alice.check_faces(empty_frame()) == []


def test_a_box_chooses_the_face(alice, two):
    person, picture = alice.check_faces(two)
    assert alice.verify("alice", two, box=FACE).box == pytest.approx(person.box, abs=10)
    assert alice.verify("alice", two, box=FACE)
    assert not alice.verify("alice", two, box=picture.box)


def test_a_box_with_no_face_in_it_is_a_retry(alice):
    assert alice.check(genuine_frame(50), box=(0, 300, 120, 150)).reasons == (Reason.NO_FACE,)


def test_a_second_face_in_the_matchers_image_is_refused_with_a_box_too(alice):
    crowded = genuine_frame(50)
    crowded[215:303, 335:405] = beside(crowded, 0.35)[20:108, :70]
    assert alice.check(crowded).reasons == alice.check(crowded, box=FACE).reasons == (Reason.SEVERAL_FACES,)


@with_pair
def test_the_small_faces_of_a_large_photo_are_judged(nobody):
    hall = np.full((3000, 4000, 3), 128, np.uint8)
    for place in range(3):
        hall[1200:1680, 300 + 1200 * place :][:, :640] = genuine_frame(place)
    hall[2500:2620, :160] = cv2.resize(genuine_frame(4), (160, 120), interpolation=cv2.INTER_AREA)
    results = nobody.check_faces(encode(hall, quality=95))
    judged = [result for result in results if result.frames_used]
    assert [result.box[0] for result in judged] == pytest.approx([555, 1755, 2955], abs=30)
    assert all(result.box for result in results)


@pytest.mark.parametrize(
    "box", [(1, 2, 3), "face", 5, (0.3, 0.2, 0.3, 0.4), (900, 0, 99, 99), (9, 9, -5, 50), (0, 0, np.nan, 50)]
)
def test_a_box_that_is_not_pixels_of_the_picture_is_an_error(alice, box):
    with pytest.raises(InputError, match="x, y, width and height"):
        alice.check(genuine_frame(0), box=box)


def test_a_box_needs_one_picture(alice, tmp_path):
    for clip in genuine_clip(2), write_video(tmp_path / "clip.mp4", genuine_clip(2)):
        with pytest.raises(MediaError, match="one picture"):
            alice.check(clip, box=FACE)
