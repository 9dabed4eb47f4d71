import numpy as np
import pytest

from bonaface.faces.framing import Framing
from bonaface.media.presentations import read_still
from bonaface.visible.demo import genuine_frame
from tests.captures import encode

FRAME = genuine_frame(1)


def padded(rows, columns, level=0):
    return np.pad(FRAME, [rows, columns, (0, 0)], constant_values=level)


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("level", [0, 16])
@pytest.mark.parametrize(("top", "left"), [(75, 0), (0, 107)], ids=["letterbox", "pillarbox"])
def test_black_bars_are_trimmed(top, left, level, compressed):
    pixels = padded((top, top), (left, left), level)
    framing = Framing.without_bars(read_still(encode(pixels, quality=90)).pixels if compressed else pixels)
    assert framing.origin == pytest.approx((left, top), abs=4)
    assert framing.pixels.shape == pytest.approx(FRAME.shape, abs=8)


def noisy_bezel():
    pixels = padded((60, 60), (0, 0))
    pixels[:60], pixels[-60:] = np.random.default_rng(0).integers(0, 20, (2, 60, 640, 3))
    return pixels


@pytest.mark.parametrize(
    "pixels",
    [
        FRAME,
        padded((60, 60), (80, 80)),
        padded((90, 20), (0, 0)),
        padded((60, 60), (0, 0), 60),
        noisy_bezel(),
        0 * FRAME,
    ],
    ids=["no bars", "four sides", "unequal", "grey", "sensor noise", "all black"],
)
def test_what_software_would_not_have_added_is_kept(pixels):
    framing = Framing.without_bars(pixels)
    assert (framing.origin, framing.pixels.shape) == ((0, 0), pixels.shape)


@pytest.mark.parametrize("turns", range(4))
def test_a_box_maps_back_through_a_turn_and_the_bars(turns):
    pixels = np.zeros((30, 50, 3), np.uint8)
    pixels[4:10, 20:35] = 1
    framing = Framing(pixels, origin=(100, 0)).turned(turns)
    marked = np.argwhere(framing.pixels[..., 0])[:, ::-1]
    assert framing.to_frame(np.array([marked.min(axis=0), marked.max(axis=0) + 1])).tolist() == [
        [120, 4],
        [135, 10],
    ]
