"""A challenge that was passed: the head turned when and where it was asked to, and showed relief."""

from typing import Annotated

import numpy as np
from pydantic import Field

from bonaface.cues.cue import Cue, Enrolments, Evidence
from bonaface.observations import Observation


class Turns(Cue):
    """It rules out a picture, but not a recording that is wound on cue. So it adds nothing to a score but what a new
    light or camera may have taken from it, up to `excuses`.

    `count` is the number of turns that a challenge asks for. Each halves the chance of a recording made beforehand.
    """

    kind, admits = "turns", True
    name: str = "turns"
    count: Annotated[int, Field(ge=2, le=12)] = 3
    excuses: Annotated[float, Field(ge=0)] = 0.15

    def score(self, observation: Observation, enrolments: Enrolments) -> Evidence:
        return Evidence(0 if observation.turned else np.nan, excuses=self.excuses)
