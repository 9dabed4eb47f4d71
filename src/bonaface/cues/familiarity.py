"""The one-class model over inner layers: nearly perfect where the conditions were enrolled, and blind elsewhere."""

from typing import Self

import numpy as np
from pydantic import PositiveFloat, model_validator

from bonaface.cues.cue import Cue, Enrolments, Evidence
from bonaface.cues.resemblance import corroborated, resemblance
from bonaface.observations import Observation


class Familiarity(Cue):
    """How much a face resembles the nearest enrolment, by its dense Fisher null-space model with these `thetas`.

    With `lenient`, being unfamiliar counts against a close-up alone, which has no surroundings to be judged by.
    """

    kind = "familiarity"
    thetas: tuple[PositiveFloat, ...]
    lenient: bool = False

    @model_validator(mode="after")
    def _require_thetas(self) -> Self:
        if not self.features or len(self.thetas) != len(self.features):
            raise ValueError("give one of thetas for each of features")
        return self

    def usable(self, enrolments: Enrolments) -> bool:
        return bool(enrolments.groups_having(self.features))

    def score(self, observation: Observation, enrolments: Enrolments) -> Evidence:
        kernels = tuple(zip(self.features, self.thetas, strict=True))
        near = resemblance(enrolments.groups_having(self.features), kernels, self.features, observation)
        scores = corroborated(near, enrolments, self.features).max(axis=1)
        # Being unfamiliar is just what a new light would be, so it never makes an attack.
        return Evidence(scores, np.maximum(self.neutral - scores, 0))

    def contribution(self, scores: np.ndarray, close_ups: np.ndarray) -> np.ndarray:
        linear = super().contribution(scores, close_ups)
        return np.where(self.lenient & ~close_ups, np.maximum(linear, 0), linear)
