"""Following one face from frame to frame, and measuring how its points move against each other.

When a head turns, each point of it moves sideways in proportion to its depth. So the displacements of a grid of points
are a depth map, which is regressed on the shapes below. It needs no landmarks after the first frame.

Lengths are in eye distances from the eyes' midpoint, y downwards.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from bonaface.faces.geometry import Face, best_similarity, crop, region_transform
from bonaface.faces.photometric import local_contrast

# The face is cut out of each frame as an upright patch: its centre, its side, and its pixels to an eye distance.
CENTRE_Y, SPAN, RESOLUTION = 0.45, 4, 40
SIDE = SPAN * RESOLUTION
WINDOW, MAX_ROUND_TRIP, MAX_STRAY = 11, 0.7, 2.0  # pixels of the patch
# The least shares of the points that must be found again: from the frame before, and from the first frame.
# Another person's face in the same place gives about 0.05, and seldom a third.
MIN_FOLLOWED, MIN_RECOGNISED = 0.33, 0.5
FRONTAL = 0.2  # Beyond this turn, too little of the face looks as it did in the first frame.
MAX_DOWN = 0.8  # Real turns give about 0.4, and a track that has gone astray 1.

_y, _x = np.mgrid[-0.45:1.46:0.13, -0.78:0.79:0.13]
_inside = (_x / 0.85) ** 2 + ((_y - CENTRE_Y) / 1.1) ** 2 <= 1
X, Y = _x[_inside], _y[_inside]
GRID = (np.column_stack([X, Y - CENTRE_Y]) * RESOLUTION + (SIDE - 1) / 2).astype(np.float32)


def _bump(x: float, y: float, width: float, height: float) -> np.ndarray:
    return np.exp(-(((X - x) / width) ** 2 + ((Y - y) / height) ** 2) / 2)


def _coefficient(shape: np.ndarray, *others: np.ndarray) -> np.ndarray:
    """The weights that give a shape's coefficient, in a regression on it and the others."""
    return np.linalg.pinv(np.column_stack([shape, *others]))[0]


PLANE = np.column_stack([np.ones_like(X), X, Y])
SMOOTH = np.column_stack([PLANE, X * X, X * Y, Y * Y, _bump(0, 0.55, 0.22, 0.25)])
# How far the middle of the face has moved against its outline. Moving or tilting a plane gives next to none.
TURN = _coefficient(_bump(0, 0.55, 0.35, 0.4), PLANE)
# How far the nose has moved against the eyes' sockets. Each column of points is free to move as a whole, so a sheet
# gives none however it is bent or folded about an upright line.
NOSE_AND_SOCKETS = _bump(0, 0.5, 0.3, 0.25) - _bump(-0.45, 0, 0.25, 0.2) - _bump(0.45, 0, 0.25, 0.2)
RELIEF = _coefficient(NOSE_AND_SOCKETS, np.equal.outer(X, np.unique(X)), Y, X * Y, Y * Y)
# The coefficients of x², xy and y². A head is curved both ways, and a sheet can be bent only one way at a time.
CURVATURES = np.linalg.pinv(SMOOTH[:, :6])[3:]


@dataclass(frozen=True, eq=False)
class Head:
    """The followed face in one frame.

    Attributes
    ----------
    turn : from the first frame, positive to the person's own left. A turn of 10 degrees gives about 0.1.
    relief, roundness : two parts of that which only a solid face gives, with the same sign: how far the nose stands
        out from the eyes, and the lesser of the face's two curvatures.
    recognised : whether the face was matched with the first frame itself, and not only with the frame before.
    patch, points : the face in grey, and where the grid lies in that.
    """

    face: Face
    turn: float
    relief: float
    roundness: float
    recognised: bool
    patch: np.ndarray
    points: np.ndarray


class HeadTracker:
    """It starts from a frontal face in a uint8 RGB frame. `head` is that face where it was last found."""

    def __init__(self, pixels: np.ndarray, face: Face) -> None:
        self._face = face
        self._first_to_frame = self._to_frame = region_transform(face, CENTRE_Y, SPAN, SPAN, SIDE)
        patch, self._first = _cut(pixels, self._to_frame)
        self._texture = self._first
        self.head = Head(face, 0, 0, 0, True, patch, GRID)

    def follow(self, pixels: np.ndarray) -> Head | None:
        """The face in the next frame, or None if it is lost."""
        patch, texture = _cut(pixels, self._to_frame)
        before = self.head.points
        points, share = _flow(self._texture, texture, before, before + _shift(self.head, patch))
        if share < MIN_FOLLOWED:
            return None
        recognised = False
        if abs(TURN @ (points - GRID)[:, 0]) < FRONTAL * RESOLUTION:
            # Errors add up from frame to frame, and matching with the first undoes them.
            exact, share = _flow(self._first, texture, GRID, points)
            points, recognised = (exact, True) if share >= MIN_RECOGNISED else (points, False)
        return self._moved_to(self._to_frame, patch, texture, points, recognised)

    def recognise(self, pixels: np.ndarray, face: Face) -> Head | None:
        """Take up a face that a detector has found, if it matches the first frame."""
        to_frame = region_transform(face, CENTRE_Y, SPAN, SPAN, SIDE)
        patch, texture = _cut(pixels, to_frame)
        points, share = _flow(self._first, texture, GRID, GRID)
        if share > MIN_RECOGNISED / 4:  # A detector's box is rough, so this is only a better guess.
            points, share = _flow(self._first, texture, GRID, points)
        return self._moved_to(to_frame, patch, texture, points, True) if share >= MIN_RECOGNISED else None

    def _moved_to(
        self,
        to_frame: np.ndarray,
        patch: np.ndarray,
        texture: np.ndarray,
        points: np.ndarray,
        recognised: bool,
    ) -> Head:
        similarity = best_similarity(GRID, points)
        self._to_frame, self._texture = to_frame @ np.vstack([similarity, [0, 0, 1]]), texture
        upright = cv2.transform(points[None], cv2.invertAffineTransform(similarity))[0]
        across = (upright - GRID)[:, 0] / RESOLUTION
        since_first = self._to_frame @ np.vstack([cv2.invertAffineTransform(self._first_to_frame), [0, 0, 1]])
        face = self._face.transformed(since_first)
        turn, (xx, xy, yy) = float(TURN @ across), -CURVATURES @ across
        roundness = (xx + yy - np.sign(turn) * np.hypot(xx - yy, xy)) / 2
        self.head = Head(face, turn, float(RELIEF @ across), float(roundness), recognised, patch, points)
        return self.head


def unexplained_change(before: Head, after: Head) -> float:
    """From 0 to 1: how much of one face no warp of the other gives.

    A head that turns shows new skin and new shadows. A still that is warped to fake a turn has only its noise.
    """
    middle = np.s_[SIDE // 5 : -SIDE // 5, SIDE // 5 : -SIDE // 5]
    first, second = (_levelled(head)[middle].copy() for head in (before, after))
    solver = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    solver.setFinestScale(0)
    places = solver.calc(first, second, None) + np.dstack(np.indices(first.shape)[::-1]).astype(np.float32)  # type: ignore[call-overload]
    warped = cv2.remap(second, places, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    down, across = (np.indices(first.shape) - len(first) / 2) / RESOLUTION
    skin = (across / 0.85) ** 2 + down**2 < 1
    details = [
        (cv2.GaussianBlur(levels, (0, 0), 1.2) - cv2.GaussianBlur(levels, (0, 0), 8))[skin]
        for levels in (first.astype(np.float32), warped.astype(np.float32))
    ]
    likeness = details[0] @ details[1] / (np.prod(np.linalg.norm(details, axis=1)) + 1e-6)
    return float(np.sqrt(max(1 - likeness**2, 0)))


def is_sideways(heads: Sequence[Head]) -> bool:
    """Whether their points have moved against each other mostly sideways, as in a turn. Errors go every way."""
    points = np.array([head.points for head in heads])
    across, down = np.sqrt(np.mean((points - PLANE @ np.linalg.pinv(PLANE) @ points) ** 2, axis=(0, 1)))
    return bool(down < MAX_DOWN * across)


def _levelled(head: Head) -> np.ndarray:
    """Its patch, with the grid as near to where it began as moving and stretching can bring it."""
    affine = np.linalg.lstsq(np.column_stack([GRID, np.ones(len(GRID))]), head.points)[0].T
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(head.patch, affine, (SIDE, SIDE), flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _cut(pixels: np.ndarray, to_frame: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The patch in grey, and its texture."""
    patch = crop(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), to_frame, SIDE)
    return patch, local_contrast(patch, sigma=5)


def _shift(before: Head, patch: np.ndarray) -> np.ndarray:
    """How far the face has moved as a whole. A hand-held camera moves it further than the flow can follow."""
    old, new = (cv2.pyrDown(one) for one in (before.patch, patch))
    side = round(0.9 * RESOLUTION)
    left, top = np.clip(np.round((before.points.mean(axis=0) - side) / 2), 0, len(old) - side).astype(int)
    likeness = cv2.matchTemplate(new, old[top : top + side, left : left + side], cv2.TM_CCOEFF_NORMED)
    return 2 * (np.array(cv2.minMaxLoc(likeness)[3]) - (left, top)).astype(np.float32)


def _flow(
    old: np.ndarray, new: np.ndarray, points: np.ndarray, guess: np.ndarray
) -> tuple[np.ndarray, float]:
    """Where the points have gone, and the share of them that were found. The others move with their neighbours."""

    def track(
        source: np.ndarray, target: np.ndarray, start: np.ndarray, end: np.ndarray
    ) -> tuple[np.ndarray, ...]:
        limits = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 0.03)
        return cv2.calcOpticalFlowPyrLK(
            source,
            target,
            start,
            end.copy(),
            None,
            None,
            (WINDOW, WINDOW),
            2,
            limits,
            cv2.OPTFLOW_USE_INITIAL_FLOW,
        )

    there, forwards, _ = track(old, new, points, guess)
    back, backwards, _ = track(new, old, there, there + points - guess)
    found = (forwards & backwards).ravel().astype(bool) & (
        np.linalg.norm(back - points, axis=1) < MAX_ROUND_TRIP
    )
    weights = found.astype(float)
    for _ in range(3):
        weighted = SMOOTH.T * weights
        normal = weighted @ SMOOTH + 0.01 * np.eye(len(weighted))
        smooth = guess + SMOOTH @ np.linalg.solve(normal, weighted @ (there - guess))
        stray = np.linalg.norm(there - smooth, axis=1)
        weights = found / (1 + (stray / 0.8) ** 2)
    found &= stray < MAX_STRAY
    return np.where(found[:, None], there, smooth).astype(np.float32), float(found.mean())
