"""Faults of the picture that lower a genuine face's score, and backgrounds that hide what would give an attack away."""

import cv2
import numpy as np

from bonaface.cues.cue import Cue, Enrolments, Evidence
from bonaface.faces import lighting
from bonaface.faces.geometry import FaceImage, crop, region_transform
from bonaface.faces.quality import sharpness
from bonaface.observations import Observation
from bonaface.results import Reason

# Of 1,792 places beside a head. With fewer in the frame, little can be said of the background.
MIN_BESIDE = 200
GRID = np.array([*np.indices((64, 64))[::-1], np.ones((64, 64))])


class Quality(Cue):
    """A face that is soft, dim, stretched or too near may pass. If it fails, the result names that and not an attack.

    It changes no score, and such a result still counts as a failure.

    Attributes
    ----------
    sharpness, light : below these, a face is soft or dim. A lit room gives 130 to 200.
    shapes : the least and most height of a face over its width, in a picture that is not stretched.
    allowance : how much of a score those faults may explain.
    """

    kind = "quality"
    sharpness: float = 2.9
    light: float = 70
    shapes: tuple[float, float] = (1.05, 1.55)
    allowance: float = 1.0

    def measure(self, image: FaceImage) -> list[float]:
        width, height = image.face.box[2:]
        return [sharpness(*image), lighting.illuminant(image.pixels).mean(), height / width]

    def score(self, observation: Observation, enrolments: Enrolments) -> Evidence:
        sharp, light, shape = np.median(observation.features[self.name], axis=0)
        faults = {
            Reason.TOO_DARK: light < self.light,
            Reason.BLUR: sharp < self.sharpness,
            Reason.UNFAMILIAR: not self.shapes[0] <= shape <= self.shapes[1],
        }
        if fault := next((reason for reason, found in faults.items() if found), None):
            return Evidence(0, self.allowance, explanation=fault)
        # The classifiers make their own allowance for a close-up.
        return Evidence(0, explanation=Reason.TOO_LITTLE_CONTEXT if any(observation.close_ups) else None)


class Background(Cue):
    """Software that paints one colour behind a person paints over a screen's edges too, so such a face is not `live`.

    `limit` is the share of what lies beside the head that may be quite even. A real wall has shading and noise.
    """

    kind = "background"
    limit: float = 0.65

    def measure(self, image: FaceImage) -> float:
        pixels, face = image
        transform = region_transform(face, 0, 6.5, 4, size=64)
        spread = cv2.morphologyEx(crop(pixels, transform, 64), cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8))
        even = cv2.inRange(spread, np.zeros(3), np.ones(3)) > 0
        x, y = np.tensordot(transform, GRID, axes=1)
        beside = (x > 0) & (y > 0) & (x < pixels.shape[1]) & (y < pixels.shape[0])
        beside[:, 14:50] = False
        return float(np.sum(beside & even) / max(beside.sum(), MIN_BESIDE))

    def score(self, observation: Observation, enrolments: Enrolments) -> Evidence:
        evenness = np.median(observation.features[self.name])
        return Evidence(self.limit - float(evenness), objection=Reason.BLANK_BACKGROUND)
