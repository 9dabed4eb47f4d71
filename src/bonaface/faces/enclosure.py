"""Whether straight edges box a face in, as those of a screen or a poster do.

The kernel model sees a face's near surroundings only, and a faithful picture within them can outweigh its thin
frame. Geometry needs neither: a line behind a real person stops at their body, and a screen's edge cuts through it.

Lengths are in eye distances from the eyes' midpoint, y downwards.
"""

from functools import cache

import cv2
import numpy as np

from bonaface.faces.geometry import Face, crop, region_transform

RESOLUTION, REACH = 8, 10  # pixels to an eye distance, and how far the search goes to each side
SIZE = 2 * REACH * RESOLUTION
SLOPES = np.linspace(-0.24, 0.24, 17)
CONTRAST = 10.0  # the step in companded grey levels that counts as three quarters of an edge
TWO_SIDES_PENALTY = 0.1  # two edges are weaker evidence than four


def _at(distance: float) -> int:
    return round(SIZE / 2 + distance * RESOLUTION)


@cache
def _paths(start: float, count: int) -> np.ndarray:
    """Where each line crosses each of so many bands, as places in their flattened array."""
    heights = start * RESOLUTION + 2 + 4 * np.arange(count)
    columns = np.round(np.outer(heights, SLOPES)).astype(int)[..., None] + np.arange(SIZE)
    return SIZE * np.arange(count)[:, None, None] + columns.clip(0, SIZE - 1)


def _lines(gradient: np.ndarray, start: float, stop: float) -> np.ndarray:
    """The mean gradient along every near-vertical line between two heights. Shape (slopes, positions)."""
    # Rows are averaged in fours, over which the steepest line moves by one pixel.
    bands = gradient[_at(start) : _at(stop)].reshape(-1, 4, SIZE).mean(axis=1)
    return np.abs(bands.take(_paths(start, len(bands))).mean(axis=0))


def _strongest(lines: np.ndarray, start: float, stop: float) -> np.ndarray:
    return lines[:, _at(start) : _at(stop)].max(axis=1)


def _weakest_side(*sides: np.ndarray) -> float:
    """Of the best box. Perspective lets its sides differ a little in slope."""
    return float(cv2.dilate(np.array(sides), np.ones((1, 5), np.uint8)).min(axis=0).max())


def enclosure(pixels: np.ndarray, face: Face) -> float:
    """From 0 to 1: how clearly edges run on all four sides of the face, or beside it and through both shoulders."""
    # Black stands for what is outside the frame, and its border is masked so as not to count as an edge.
    grey = cv2.max(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), 1)
    grey = crop(grey, region_transform(face, 0, 2 * REACH, 2 * REACH, SIZE), SIZE, cv2.BORDER_CONSTANT)
    inside = cv2.erode((grey > 0).astype(np.uint8), np.ones((5, 5), np.uint8))
    grey = 16 * np.sqrt(grey + np.float32(4))  # A dark bezel against a dark room is an edge too.
    across, down = (
        np.tanh(cv2.Sobel(grey, -1, dx, dy, scale=1 / 4) / CONTRAST) * inside for dx, dy in ((1, 0), (0, 1))
    )
    # Turning a box tilts its upright and its level sides in opposite senses.
    upright, level = _lines(across, -2, 3.5), _lines(down.T, -2.75, 2.75)[::-1]
    four = _weakest_side(
        _strongest(upright, -REACH, -2),
        _strongest(upright, 2, REACH),
        _strongest(level, -REACH, -1.5),
        _strongest(level, 2.5, REACH),
    )
    # Long hair and headscarves cross the shoulders too, but they do not carry on above the head.
    through = np.min([_lines(across, -2.5, -1.5), upright, _lines(across, 2.5, 3.5)], axis=0)
    two = _weakest_side(_strongest(through, -3.4, -1.6), _strongest(through, 1.6, 3.4))
    return max(four, two - TWO_SIDES_PENALTY)
