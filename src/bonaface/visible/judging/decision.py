"""One verdict for a presentation: a pure function of its observation and of its cues' evidence."""

import math
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from bonaface.cues import Cue, Evidence
from bonaface.observations import Observation
from bonaface.recipes.recipe import Policy, Recipe
from bonaface.results import Reason, Result, Verdict
from bonaface.visible.judging.matching import Match
from bonaface.visible.observing.segments import LASTING

MAX_UNJUDGED, MAX_HIDDEN = 1 / 2, 1 / 5  # shares of a presentation's segments


@dataclass(frozen=True, eq=False)
class FaceScores:
    """The evidence of some cues, added up. Arrays have an entry for each face.

    Attributes
    ----------
    total : its score.
    allowance : by how much a new light or camera alone could have lowered that.
    admitted : whether any cue that can admit a face had something to say of it.
    contributions : of each cue, NaN where it was not consulted or had nothing to say.
    objections : which faces cannot be `live`, by the reason.
    explanations : what the cues found that could have lowered the scores.
    """

    total: np.ndarray
    allowance: np.ndarray | float = 0.0
    admitted: np.ndarray | bool = True
    contributions: dict[str, np.ndarray] = field(default_factory=dict)
    objections: dict[Reason, np.ndarray] = field(default_factory=dict)
    explanations: tuple[Reason, ...] = ()

    @classmethod
    def before_evidence(cls, policy: Policy, observation: Observation) -> Self:
        return cls(np.full(len(observation), float(policy.baseline)), admitted=False)

    def adding(self, cue: Cue, evidence: Evidence, faces: np.ndarray, observation: Observation) -> Self:
        """With a cue's evidence on the faces that the mask picks."""
        scores, close_ups = np.where(faces, evidence.scores, np.nan), np.array(observation.close_ups, bool)
        if (reason := evidence.objection) is not None:
            objections = self.objections | {reason: (scores < 0) | self.objections.get(reason, False)}
            return replace(
                self, contributions=self.contributions | {cue.name: 0 * abs(scores)}, objections=objections
            )
        part = cue.contribution(scores, close_ups)
        further = cue.contribution(scores + evidence.allowance, close_ups) - part
        part = part + (excused := np.minimum(self.allowance, evidence.excuses))
        spoke = ~np.isnan(scores)
        return replace(
            self,
            total=self.total + np.where(spoke, part, 0),
            allowance=self.allowance + np.where(spoke, further - excused, 0),
            admitted=self.admitted | (spoke & cue.admits),
            contributions=self.contributions | {cue.name: part},
            explanations=(*self.explanations, *filter(None, [evidence.explanation])),
        )

    def excused(self, name: str, most: np.ndarray) -> Self:
        """With up to so much of each face's allowance given back to it."""
        part = np.clip(most, 0, self.allowance)
        contributions = self.contributions | {name: part}
        return replace(
            self, total=self.total + part, allowance=self.allowance - part, contributions=contributions
        )

    def open_to(self, cue: Cue, policy: Policy) -> np.ndarray:
        """Which faces these scores leave for a further cue to judge."""
        low, high = cue.between
        if not cue.admits and high == math.inf:
            # A cue that only finds fault must see every face that could be part of a `live`.
            low = min(low, policy.threshold - _slack(policy) - policy.baseline - 1e-9)
        within = (self.total > policy.baseline + low) & (self.total < policy.baseline + high)
        return within & (len(within) >= cue.min_faces)


def judged_enough(observation: Observation) -> bool:
    """Whether the segments that could be judged may speak for those that could not."""
    faults, segments = observation.faults, len(observation) + len(observation.faults)
    few = len(faults) <= MAX_UNJUDGED * segments and observation.hidden <= MAX_HIDDEN * segments
    return bool(len(observation)) and few and LASTING.isdisjoint(faults)


def _slack(policy: Policy) -> float:
    return math.inf if policy.slack is None else policy.slack


def fuse(policy: Policy, scores: np.ndarray) -> float:
    """Good segments cannot make up for a bad one by more than the policy's slack."""
    return float(min(scores.mean(), scores.min() + _slack(policy)))


def _why_unscored(seen: Observation, scores: FaceScores, match: Match) -> tuple[Reason, ...]:
    """None of these depends on the scores, or a retry would tell an attacker that what was judged had passed."""
    if not judged_enough(seen):
        return seen.commonest_faults
    if match.objection and match.similarity is None:  # Nothing could be compared.
        return (match.objection,)
    if not np.all(scores.admitted):
        return (Reason.TOO_LITTLE_CONTEXT,)
    return tuple(reason for reason, faces in scores.objections.items() if faces.any())


def _verdict(
    policy: Policy, seen: Observation, scores: FaceScores, threshold: float, match: Match
) -> tuple[Verdict, tuple[Reason, ...], float | None]:
    """With its reasons and its score. A retry has no score that could be mistaken for a pass."""
    if reasons := _why_unscored(seen, scores, match):
        return Verdict.RETRY, reasons, None
    score, at_best = fuse(policy, scores.total), scores.total + scores.allowance
    # A store's own threshold asks for more evidence of life. It does not make an attack of what has less.
    if fuse(policy, at_best) < (line := min(threshold, policy.threshold)):
        return Verdict.ATTACK, (Reason.LOW_SCORE if at_best.max() < line else Reason.INCONSISTENT,), score
    if match.objection:
        return Verdict.RETRY, (match.objection,), None
    if score < threshold:
        return Verdict.RETRY, scores.explanations[:1] or (Reason.UNFAMILIAR,), score
    return (Verdict.RETRY, seen.objections, None) if seen.objections else (Verdict.LIVE, (), score)


def decide(
    recipe: Recipe, observation: Observation, scores: FaceScores, threshold: float, match: Match | None = None
) -> Result:
    """The result, but for its images."""
    match = match or Match()
    verdict, reasons, score = _verdict(recipe.policy, observation, scores, threshold, match)
    turned = np.isin(observation.frames, observation.turned)  # A matcher wants a frontal face.
    best = None if verdict is Verdict.RETRY else int(np.where(turned, -np.inf, scores.total).argmax())
    given = {name: part[~np.isnan(part)] for name, part in scores.contributions.items()}
    return Result(
        media=observation.media,
        verdict=verdict,
        score=score,
        threshold=threshold,
        reasons=reasons,
        frames_used=len(observation),
        frames_skipped=observation.skipped,
        frame=None if best is None else observation.frames[best],
        box=None if best is None else observation.boxes[best],
        cues={
            name: float(part.sum() / len(observation)) if part.size else None for name, part in given.items()
        },
        missing_models=recipe.missing_models,
        subject=match.subject,
        similarity=match.similarity,
    )
