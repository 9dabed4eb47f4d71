"""The one-class model over inner layers: nearly perfect where the conditions were enrolled, and blind elsewhere."""

import numpy as np

from bonaface.recipes.cues import Familiarity
from bonaface.visible.cues.cue import Cue, Evidence
from bonaface.visible.cues.resemblance import resemblance
from bonaface.visible.observation import Observation

# Below this, a capture is from another camera, on which the cues that were fitted here go astray by so much more.
FOREIGN, FOREIGN_DOUBT = 0.2, 1.5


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
        doubt = np.maximum(self.settings.neutral - scores, 0)
        return Evidence(
            scores, doubt if self.settings.lenient else doubt + FOREIGN_DOUBT * (scores < FOREIGN)
        )

    def for_other_sites(self) -> None:
        return None
