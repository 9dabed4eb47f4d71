"""A cue and an encoder for bonaface. They show how to write one, and have not been measured on attacks."""

from collections.abc import Callable

import numpy as np

from bonaface.cues import Cue, Enrolments, Evidence
from bonaface.faces.geometry import FaceImage
from bonaface.features.specs import Encoder
from bonaface.observations import Observation


class Flicker(Cue):
    """A screen can beat against the camera's shutter, so a face whose brightness changes quickly loses score."""

    kind = "flicker"
    limit: float = 0.5  # the share of its brightness by which a face may change in a second

    def measure(self, image: FaceImage) -> float:
        return float(image.face.cut(0, image.pixels).mean())

    def score(self, observation: Observation, enrolments: Enrolments) -> Evidence:
        if len(observation) < 2:
            return Evidence(np.nan)  # It has nothing to say of a still.
        brightness = observation.features[self.name][:, 0]
        rates = np.abs(np.diff(np.log(brightness))) / np.diff(observation.seconds)
        return Evidence(np.minimum(self.limit - rates.mean(), 0))  # One score, for the whole presentation.


class Histogram(Encoder):
    """How often each level of brightness occurs in the crop."""

    kind: str = "histogram"
    bins: int = 16

    def load(self, device: str) -> Callable[[np.ndarray], np.ndarray]:
        return lambda crops: np.array([np.histogram(crop, self.bins, (0, 256))[0] for crop in crops])
