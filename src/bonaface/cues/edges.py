"""Straight edges around a face. A screen can show a scene so wide that no network's crop reaches its own."""

from typing import Annotated

from pydantic import Field

from bonaface.cues.cue import Cue, Enrolments, Evidence
from bonaface.faces.enclosure import enclosure
from bonaface.faces.geometry import FaceImage
from bonaface.observations import Observation
from bonaface.results import Reason


class Edges(Cue):
    """A face that straight edges box in more strongly than `limit` is never `live`."""

    kind = "edges"
    limit: Annotated[float, Field(ge=0, le=1)] = 0.7

    def measure(self, image: FaceImage) -> float:
        return enclosure(*image)

    def score(self, observation: Observation, enrolments: Enrolments) -> Evidence:
        return Evidence(self.limit - observation.features[self.name][:, 0], objection=Reason.FRAMED)
