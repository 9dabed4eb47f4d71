"""Finding the face in one frame, and whether it can be judged."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import partial

import cv2
import numpy as np

from bonaface.faces.detectors import Detector, load_detector, reduced
from bonaface.faces.framing import Framing, find_upright
from bonaface.faces.geometry import Face, FaceImage
from bonaface.faces.quality import find_fault, is_close_up, seems_swapped
from bonaface.features.extractor import Measures, extract
from bonaface.media.frames import Frame
from bonaface.observations import Measurements
from bonaface.recipes.recipe import Recipe
from bonaface.results import Box, Reason

PORTRAIT_MARGIN = 0.25  # of the box, on each side of the image that goes to a face matcher
# A face of a quarter of the judged one's size then has over 40 pixels. With 30, it is missed one time in seven.
PORTRAIT_SEARCH_SIDE = 320
SECOND_FACE = "<second face>"


@dataclass(frozen=True, eq=False)
class Inspection:
    """A frame with its main face, and the `fault` that keeps it from being judged, if any."""

    frame: Frame
    framing: Framing
    face: Face | None
    fault: Reason | None = None
    close_up: bool = False
    features: Measurements = field(default_factory=dict)

    @property
    def image(self) -> FaceImage:
        assert self.face is not None
        return FaceImage(self.framing.pixels, self.face)

    @property
    def box(self) -> Box:
        """In pixels of the source, however the frame was reduced, trimmed or turned."""
        pixels, face = self.image
        corners = self.framing.to_frame(face.corners(0, pixels)) * self.frame.scale
        (left, top), (right, bottom) = np.round(corners).astype(int).tolist()
        return left, top, right - left, bottom - top

    @property
    def portrait(self) -> np.ndarray:
        """The face alone, so that a matcher cannot pick a bystander or a photo out of the background."""
        pixels, face = self.image
        return face.cut(PORTRAIT_MARGIN, pixels).copy()


def inspect(
    recipe: Recipe, frame: Frame, faces: Sequence[Face] | None = None, *, ahead: Collection[str] = ()
) -> Inspection:
    """Detect the faces in a frame, unless they are given, and check that the largest can be judged.

    The features named in `ahead` are measured meanwhile, on a core that would otherwise be idle.
    """
    if faces is None:
        detect = load_detector(recipe.detector)
        framing, faces = find_upright(detect, Framing.without_bars(frame.pixels), recipe.features.search_side)
    else:
        framing = Framing(frame.pixels)
    return assess(recipe, frame, framing, faces, ahead)


def assess(
    recipe: Recipe, frame: Frame, framing: Framing, faces: Sequence[Face], ahead: Collection[str] = ()
) -> Inspection:
    """Check that the first of these faces can be judged."""
    if not faces:
        return Inspection(frame, framing, None, find_fault(framing.pixels, faces))
    image, policy = FaceImage(framing.pixels, faces[0]), recipe.policy
    if fault := find_fault(image.pixels, faces):
        return Inspection(frame, framing, image.face, fault)
    if frame.from_array and seems_swapped(*image):
        return Inspection(frame, framing, image.face, Reason.SWAPPED_CHANNELS)
    if (close_up := is_close_up(*image, policy.min_context)) and not policy.takes_close_ups:
        return Inspection(frame, framing, image.face, Reason.TOO_LITTLE_CONTEXT, close_up)
    # The search for a second face runs beside the networks.
    measures: Measures = {
        SECOND_FACE: partial(_shares_portrait, load_detector(recipe.detector), faces[1:]),
        **policy.measures,
    }
    features = extract(recipe.features, measures, [image], {SECOND_FACE, *ahead})
    fault = Reason.SEVERAL_FACES if features.pop(SECOND_FACE).any() else None
    return Inspection(frame, framing, image.face, fault, close_up, features)


def _shares_portrait(detect: Detector, others: Sequence[Face], image: FaceImage) -> bool:
    """Whether a matcher would be handed a second face, which may be too small for a search of the whole frame."""
    pixels, face = image
    origin, end = face.corners(PORTRAIT_MARGIN, pixels)
    centres = [other.landmarks.mean(axis=0) for other in others if other.confidence >= detect.limits.sure]
    if any(((origin < centre) & (centre < end)).all() for centre in centres):
        return True
    portrait = face.cut(PORTRAIT_MARGIN, pixels)
    scale = PORTRAIT_SEARCH_SIDE / max(portrait.shape)
    portrait = reduced(portrait, scale) if scale < 1 else cv2.resize(portrait, None, fx=scale, fy=scale)
    found = detect.search(portrait)
    own = [one for one in found if face.coincides(one.scaled(1 / scale).moved(origin))][:1]
    limits = detect.limits
    return any(
        one.confidence >= limits.enlarged or (one.confidence < limits.sure and detect.confirms(portrait, one))
        for one in found
        if one not in own
    )
