"""The cues that judge one claim, and the path from an observation through them to a result."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

import numpy as np

from bonaface.errors import InputError
from bonaface.features.availability import GET_THE_PAIR
from bonaface.recipes.cues import CueSettings
from bonaface.recipes.recipe import Recipe
from bonaface.results import Result
from bonaface.visible.cues import fit_cues
from bonaface.visible.cues.cue import Cue, Enrolments, Evidence
from bonaface.visible.decision import FaceScores, decide, judged_enough, score_faces
from bonaface.visible.observation import Observation
from bonaface.visible.observer import Observing

type Measure = Callable[[Collection[str], np.ndarray], None]
"""Adds features to the observation, for the faces that the mask picks."""


class UnmeasuredError(Exception):
    """A cue needs features that an observation lacks, and its pixels are gone."""


def _cannot_measure(names: Collection[str], faces: np.ndarray) -> None:
    raise UnmeasuredError(", ".join(names))


@dataclass(frozen=True, eq=False)
class Judgement:
    """A result, with the faces and the scores behind it."""

    result: Result
    observing: Observing
    scores: FaceScores


class Scorer:
    """Judges presentations for one claim, by the store as it was when the scorer was made."""

    def __init__(self, recipe: Recipe, enrolments: Enrolments, threshold: float | None = None) -> None:
        self.recipe, self.cues = recipe, fit_cues(recipe, enrolments)
        # The default is the lowest level that has been measured to be safe.
        self.threshold = recipe.threshold if threshold is None else max(threshold, recipe.threshold)
        self._always = [
            cue for cue in self.cues if cue.settings.admits and cue.settings.between == (None, None)
        ]
        others = [other for cue in self.cues if (other := cue.for_other_sites())]
        self._for_other_sites = others if enrolments.own is None and _can_admit(others) else None

    def require_admitting(self) -> None:
        """Raise unless it could ever find a face live."""
        if _can_admit(self.cues):
            return
        if self.recipe.is_research:
            raise InputError("the one-class model judges enrolled people alone; use `verify`")
        raise InputError(
            "with nobody enrolled, judging needs the MiniFASNet pair: enrol someone with `bonaface enroll`, "
            f"or use the default preset and {GET_THE_PAIR}"
        )

    def cues_for(self, observation: Observation) -> list[Cue]:
        """A stranger on a camera that the site does not know is judged as if nobody were enrolled."""
        if self._for_other_sites is None or any(cue.covers(observation) for cue in self._always):
            return self.cues
        return self._for_other_sites

    def score(self, observation: Observation, measure: Measure = _cannot_measure) -> FaceScores:
        if not judged_enough(observation):
            unjudged = np.full(len(observation), np.nan)
            return FaceScores(unjudged, contributions={cue.settings.name: unjudged for cue in self.cues})

        def require(names: tuple[str, ...], faces: np.ndarray) -> None:
            if (lacking := faces & observation.unmeasured(names)).any():
                measure([name for name in names if observation.unmeasured([name])[lacking].any()], lacking)

        def consult(settings: CueSettings, faces: np.ndarray) -> Evidence:
            require(settings.needs, faces)
            return cues[settings.name].score(observation)

        require(self.recipe.first_features, np.ones(len(observation), bool))
        cues = {cue.settings.name: cue for cue in self.cues_for(observation)}
        return score_faces(
            self.recipe.baseline, [cue.settings for cue in cues.values()], observation, consult
        )

    def result(self, observation: Observation) -> Result:
        """From features that are already measured. Raises `UnmeasuredError` if a cue needs more."""
        return decide(self.recipe, observation, self.score(observation), self.threshold)

    def judge(self, observing: Observing) -> Judgement:
        """Measuring what the cues need, and no more."""
        observation = observing.observation
        scores = self.score(observation, observing.measure)
        result = decide(self.recipe, observation, scores, self.threshold)
        if result.frame is not None:
            result = replace(result, image=observing.faces[observation.frames.index(result.frame)].portrait)
        return Judgement(result, observing, scores)


def _can_admit(cues: list[Cue]) -> bool:
    return any(cue.settings.admits for cue in cues)
