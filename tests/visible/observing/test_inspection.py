import cv2
import numpy as np
import pytest

from bonaface.media.frames import Frame
from bonaface.recipes.availability import runnable
from bonaface.recipes.presets import DEFAULT
from bonaface.visible.demo import genuine_frame
from bonaface.visible.observing.inspection import inspect
from tests.models import under_both_detectors, with_and_without_pair

pytestmark = under_both_detectors

FRAME = genuine_frame(50)


def inspected(pixels, **frame):
    return inspect(runnable(DEFAULT), Frame(np.ascontiguousarray(pixels), **frame))


def corners(box):
    x, y, width, height = box
    return x, y, x + width, y + height


@pytest.mark.parametrize("bars", [(0, 0), (80, 0), (0, 120)], ids=["plain", "letterbox", "pillarbox"])
@pytest.mark.parametrize("turns", range(4))
def test_a_turned_face_is_set_upright_and_its_box_is_that_in_the_source(turns, bars):
    def as_sent(pixels):
        return np.pad(np.rot90(pixels, turns), [(bars[0],) * 2, (bars[1],) * 2, (0, 0)])

    upright, found = inspected(FRAME), inspected(as_sent(FRAME))
    left, top, right, bottom = corners(upright.box)
    mask = np.zeros_like(FRAME)
    mask[top:bottom, left:right] = 1
    assert (found.fault, found.framing.turns, found.close_up) == (None, -turns % 4, False)
    assert corners(found.box) == pytest.approx(
        corners(cv2.boundingRect(as_sent(mask)[..., 0].copy())), abs=12
    )
    assert cv2.matchTemplate(FRAME, found.portrait, cv2.TM_SQDIFF_NORMED).min() < 1e-5


def test_the_box_of_a_reduced_frame_is_in_the_sources_pixels():
    assert inspected(FRAME, scale=3).box == pytest.approx(3 * np.array(inspected(FRAME).box), abs=3)


@with_and_without_pair
@pytest.mark.parametrize("bars", [0, 100])
def test_a_frame_that_is_cut_at_the_chin_is_a_close_up(pair, bars):
    found = inspected(np.pad(FRAME[:266], [(bars, bars), (0, 0), (0, 0)]))
    assert (found.close_up, found.fault) == (True, None if pair else "too_little_context")


@pytest.mark.parametrize("scale", [0.25, 0.35, 0.5])
@pytest.mark.parametrize("centre", [(380, 262), (322, 280)], ids=["jaw", "chin"])
def test_a_second_face_that_a_matcher_would_be_handed_is_refused(scale, centre):
    other = cv2.resize(
        np.fliplr(FRAME[90:285, 235:405]), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA
    )
    both, (height, width) = FRAME.copy(), other.shape[:2]
    left, top = centre[0] - width // 2, centre[1] - height // 2
    both[top : top + height, left : left + width] = other
    assert inspected(both).fault == "several_faces"
