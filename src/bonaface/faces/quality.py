"""Whether a frame can be judged, and if not, what the person should change."""

from collections.abc import Sequence

import cv2
import numpy as np

from bonaface.faces import lighting
from bonaface.faces.geometry import Face, FaceImage, crop, region_outline, region_transform
from bonaface.results import Reason

RIVAL_SIZE = 0.6  # of the largest face; a smaller one is a bystander
MIN_EYE_DISTANCE = 16  # pixels
# Dark skin in a lit room is not darkness. A face is too dark when it is dim and so is the whole frame, or
# when it is a silhouette. Both are levels, out of 255, that the brightest 2% of pixels reach.
DIM, SILHOUETTE = 30, 14
MAX_BURNT = 0.55  # share of the face with every channel clipped
MIN_SHARPNESS = 1.7  # a webcam in focus gives 2.5 to 5
SKIN, SURROUNDINGS = (0.45, 2.0, 2.0), (0.5, 6.5, 6.5)  # regions, as for `region_transform`
MIN_SKIN_IN_VIEW = 0.75
MIN_NECK = 0.4  # eye distances of the frame below the chin
MIN_FRAME = 1.9  # faces, along its longer side. The image that a matcher is handed has 1.7.


def _highlights(pixels: np.ndarray) -> float:
    step = max(max(pixels.shape) // 64, 1)
    values = pixels[::step, ::step].max(axis=2).ravel()
    return float(np.sort(values)[int(0.98 * len(values))])


def _burnt(pixels: np.ndarray) -> float:
    return float(cv2.inRange(pixels, np.full(3, 250), np.full(3, 255)).mean() / 255)


def sharpness(pixels: np.ndarray, face: Face) -> float:
    return _sharpness(_skin(pixels, face))


def _skin(pixels: np.ndarray, face: Face) -> np.ndarray:
    return crop(pixels, region_transform(face, *SKIN, size=48), 48)


def seems_swapped(pixels: np.ndarray, face: Face) -> bool:
    """Whether the skin is bluer than it is red, by more than the light's own colour explains."""
    reddest = max(redness := lighting.redness(FaceImage(pixels, face), lighting.illuminant(pixels)))
    return reddest < -0.03 and sum(redness) < -0.15


def _sharpness(skin: np.ndarray) -> float:
    """Fine curvature over coarse, so that exposure and skin tone cancel out, along the more blurred axis."""
    grey = cv2.cvtColor(skin, cv2.COLOR_RGB2GRAY).astype(np.float32)
    fine, coarse = (
        np.array([np.abs(cv2.Sobel(blurred, -1, *order)[6:-6, 6:-6]).mean() for order in ((2, 0), (0, 2))])
        for blurred in (cv2.GaussianBlur(grey, (0, 0), sigma) for sigma in (0.7, 2.5))
    )
    return float((fine / np.maximum(coarse, 1e-3)).min())


def _share_in_view(pixels: np.ndarray, face: Face, extent: tuple[float, float, float]) -> float:
    """The share of a region that is inside the frame."""
    height, width = pixels.shape[:2]
    region = region_outline(face, *extent).astype(np.float32)
    frame = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
    return cv2.intersectConvexConvex(region, frame)[0] / cv2.contourArea(region)


def is_close_up(pixels: np.ndarray, face: Face, min_context: float) -> bool:
    """Whether the frame hides where a picture's edges would be. The lower one gives it away, by cutting the neck."""
    neck = float(len(pixels) - face.box[1] - face.box[3]) / face.eye_distance
    cropped = neck < MIN_NECK or max(pixels.shape) < MIN_FRAME * face.size
    return min_context > 0 and (cropped or _share_in_view(pixels, face, SURROUNDINGS) < min_context)


def find_fault(pixels: np.ndarray, faces: Sequence[Face]) -> Reason | None:
    """Why the first and largest of `faces` cannot be judged, or None if it can."""
    if not faces:
        if _highlights(pixels) < DIM:
            return Reason.TOO_DARK
        return Reason.GLARE if _burnt(pixels) > 0.8 else Reason.NO_FACE
    face = faces[0]
    if any(other.size >= RIVAL_SIZE * face.size for other in faces[1:]):
        return Reason.SEVERAL_FACES
    if face.eye_distance < MIN_EYE_DISTANCE:
        return Reason.TOO_SMALL
    skin = _skin(pixels, face)
    highlights = _highlights(skin)
    if highlights < SILHOUETTE or (highlights < DIM and _highlights(pixels) < 2 * DIM):
        return Reason.TOO_DARK
    if _burnt(skin) > MAX_BURNT:
        return Reason.GLARE
    if _share_in_view(pixels, face, SKIN) < MIN_SKIN_IN_VIEW:
        return Reason.TOO_LITTLE_CONTEXT
    return Reason.BLUR if _sharpness(skin) < MIN_SHARPNESS else None
