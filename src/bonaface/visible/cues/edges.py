"""Straight edges around a face. A screen can show a scene so wide that no network's crop reaches its own."""

from bonaface.recipes.cues import Edges
from bonaface.results import Reason
from bonaface.visible.cues.cue import Cue, Evidence
from bonaface.visible.observation import Observation


class EdgesCue(Cue):
    """It objects and does not score, since a counter in a doorway can look the same as a screen."""

    settings: Edges

    def score(self, observation: Observation) -> Evidence:
        enclosure = observation.rows(self.settings.features)[:, 0]
        return Evidence(self.settings.limit - enclosure, objection=Reason.FRAMED)
