"""Straight edges around a face. A screen can show a scene so wide that no network's crop reaches its own."""

from typing import Annotated

import numpy as np
from pydantic import Field, PositiveFloat

from bonaface.cues.cue import Cue, Enrolments, Evidence
from bonaface.faces.enclosure import enclosure
from bonaface.faces.geometry import FaceImage
from bonaface.observations import Observation
from bonaface.results import Reason


class Edges(Cue):
    """A penalty for straight edges that box a face in more strongly than `limit`.

    A doorway or a fridge can look the same as a screen. So other cues can outweigh it, and it never makes an attack.
    """

    kind = "edges"
    weight: PositiveFloat = 2.0
    limit: Annotated[float, Field(ge=0, le=1)] = 0.65

    def measure(self, image: FaceImage) -> float:
        return enclosure(*image)

    def score(self, observation: Observation, enrolments: Enrolments) -> Evidence:
        excess = np.maximum(observation.features[self.name][:, 0] - self.limit, 0)
        return Evidence(0 - excess, excess, explanation=Reason.FRAMED if excess.any() else None)
