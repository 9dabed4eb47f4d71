"""The cues that judge one claim, and the path from an observation through them to a result."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace

import numpy as np

from bonaface.cues import Cue, Enrolments, Evidence, Turns
from bonaface.cues.cue import ALWAYS
from bonaface.errors import InputError
from bonaface.observations import Observation
from bonaface.recipes.availability import GET_THE_PAIR
from bonaface.recipes.recipe import Policy, Recipe
from bonaface.results import Result
from bonaface.visible.judging.decision import FaceScores, decide, judged_enough
from bonaface.visible.judging.matching import Match
from bonaface.visible.observing.observer import LazyObservation

type Measure = Callable[[Collection[str], np.ndarray], Observation]
"""Gives the observation with further features, for the faces that the mask picks."""


class UnmeasuredError(Exception):
    """A cue needs features that an observation lacks, and its pixels are gone."""


def _cannot_measure(names: Collection[str], faces: np.ndarray) -> Observation:
    raise UnmeasuredError(", ".join(names))


@dataclass(frozen=True, eq=False)
class Judgement:
    """A result, with the faces and the scores behind it."""

    result: Result
    seen: LazyObservation
    scores: FaceScores


class Scorer:
    """Judges presentations for one claim, by the store as it was when the scorer was made, and names its `matcher`."""

    def __init__(
        self,
        recipe: Recipe,
        enrolments: Enrolments,
        threshold: float | None = None,
        matcher: str | None = None,
    ) -> None:
        self.recipe, self.enrolments, self.matcher = recipe, enrolments, matcher
        self.cues = _usable(recipe.policy, enrolments)
        # The policy's is the lowest level that has been measured to be safe.
        self.threshold = max(threshold or recipe.policy.threshold, recipe.policy.threshold)
        self._elsewhere = replace(enrolments, relevant=False)
        self._cues_elsewhere = _usable(recipe.policy, self._elsewhere)

    @property
    def can_admit(self) -> bool:
        return any(cue.admits for cue in self.cues)

    def require_admitting(self) -> None:
        """Raise unless it could ever find a face live."""
        if self.can_admit:
            return
        if self.enrolments.own is not None:
            raise InputError(
                "this person's enrolments lack the features of the store's recipe; enrol them again"
            )
        if self.recipe.policy.is_research:
            raise InputError("the one-class model judges enrolled people alone; use `verify`")
        raise InputError(
            "with nobody enrolled, judging needs the MiniFASNet pair: enrol someone with `bonaface enroll`, "
            f"or use the default preset and {GET_THE_PAIR}"
        )

    def with_cues(self, cues: Iterable[Cue]) -> Scorer:
        policy = replace(self.recipe.policy, cues=tuple(cues))
        return Scorer(replace(self.recipe, policy=policy), self.enrolments, self.threshold, self.matcher)

    def for_challenge(self) -> Scorer:
        return self.with_cues([*self.recipe.policy.cues, self.recipe.policy.challenge])

    def cues_for(self, observation: Observation) -> tuple[list[Cue], Enrolments]:
        """A stranger on a camera that the site does not know is judged as if nobody were enrolled."""
        # A challenge is no reason to do without the only cues that can tell a screen from a face.
        can_do_without = any(cue.admits and not isinstance(cue, Turns) for cue in self._cues_elsewhere)
        if self.enrolments.own is None and can_do_without:
            always = (cue for cue in self.cues if cue.between == ALWAYS)
            if not any(cue.covers(observation, self.enrolments) for cue in always):
                return self._cues_elsewhere, self._elsewhere
        return self.cues, self.enrolments

    def score(self, observation: Observation, measure: Measure = _cannot_measure) -> FaceScores:
        """A light that was learned may excuse as much as the challenge did that was passed in it, and no more."""
        scores, measured = self._consult(observation, measure)
        if (own := self.enrolments.with_learned) is None or observation.turned:
            return scores
        familiar, _ = Scorer(self.recipe, replace(self.enrolments, own=own))._consult(measured, measure)
        gain = familiar.total - scores.total
        return scores.excused("learned light", np.minimum(gain, self.recipe.policy.challenge.excuses))

    def _consult(self, observation: Observation, measure: Measure) -> tuple[FaceScores, Observation]:
        """Consult the cues in their order, each for the faces that those before it leave open.

        The observation is returned with all that had to be measured.
        """

        def having(seen: Observation, names: tuple[str, ...], faces: np.ndarray) -> Observation:
            lacking = [name for name in names if seen.unmeasured([name])[faces].any()]
            return measure(lacking, faces & seen.unmeasured(lacking)) if lacking else seen

        policy, judged = self.recipe.policy, np.full(len(observation), judged_enough(observation))
        observation = having(observation, policy.first_features(len(observation)), judged)
        cues, enrolments = self.cues_for(observation) if judged.any() else (self.cues, self.enrolments)
        scores = FaceScores.before_evidence(policy, observation)
        for cue in cues:
            observation = having(observation, cue.needs, faces := judged & scores.open_to(cue, policy))
            evidence = cue.score(observation, enrolments) if faces.any() else Evidence(np.nan)
            scores = scores.adding(cue, evidence, faces, observation)
        return scores, observation

    def result(self, observation: Observation) -> Result:
        """From features that are already measured. Raises `UnmeasuredError` if a cue needs more."""
        return decide(self.recipe, observation, self.score(observation), self.threshold)

    def judge(self, seen: LazyObservation, match: Match | None = None) -> Judgement:
        """Measuring what the cues need, and no more."""
        scores = self.score(seen.observation, seen.measure)
        result = decide(self.recipe, seen.observation, scores, self.threshold, match)
        if seen.faces:
            face = seen.faces[
                0 if result.frame is None else seen.observation.frames.index(result.frame)
            ].portrait
            result = replace(result, image=face) if result else replace(result, refused_image=face)
        return Judgement(result, seen, scores)


def _usable(policy: Policy, enrolments: Enrolments) -> list[Cue]:
    """Those of the policy's cues that these enrolments allow, in its order."""
    usable = {cue.name: cue for cue in policy.cues if cue.usable(enrolments)}
    return [cue for cue in usable.values() if cue.instead_of not in usable]
