"""The one-class model over inner layers: nearly perfect where the conditions were enrolled, and blind elsewhere."""

import numpy as np

from bonaface.recipes.cues import Familiarity
from bonaface.visible.cues.cue import Cue, Evidence
from bonaface.visible.cues.resemblance import resemblance
from bonaface.visible.observation import Observation


class FamiliarityCue(Cue):
    """How much a face resembles the nearest enrolment."""

    settings: Familiarity

    @property
    def usable(self) -> bool:
        return bool(self.enrolments.groups_having(self.settings.features))

    def score(self, observation: Observation) -> Evidence:
        names = self.settings.features
        kernels = tuple(zip(names, self.settings.thetas, strict=True))
        scores = resemblance(self.enrolments.groups_having(names), kernels, names, observation).max(axis=1)
        # Being unfamiliar is just what a new light would be, so it never makes an attack.
        return Evidence(scores, np.maximum(self.settings.neutral - scores, 0))

    def for_other_sites(self) -> None:
        return None
