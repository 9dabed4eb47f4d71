"""One verdict for a presentation: a pure function of its observation and of its cues' evidence."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from bonaface.recipes.cues import CueSettings
from bonaface.recipes.recipe import Recipe
from bonaface.results import Reason, Result, Verdict
from bonaface.visible.cues.cue import Evidence
from bonaface.visible.observation import Observation
from bonaface.visible.segments import LASTING

MAX_UNJUDGED, MAX_HIDDEN = 1 / 2, 1 / 5  # shares of a presentation's segments

type Consult = Callable[[CueSettings, np.ndarray], Evidence]
"""A cue's evidence, which need hold only for the faces that the mask picks."""


@dataclass(frozen=True, eq=False)
class FaceScores:
    """Arrays with an entry for each face.

    Attributes
    ----------
    total : its score, or NaN if no cue that can admit a face had anything to say.
    doubt : by how much a new light or camera alone could have lowered that.
    contributions : of each cue in use, NaN where it was not consulted or had nothing to say.
    objections : which faces cannot be `live`, by the reason.
    """

    total: np.ndarray
    doubt: np.ndarray | float = 0.0
    contributions: dict[str, np.ndarray] = field(default_factory=dict)
    objections: dict[Reason, np.ndarray] = field(default_factory=dict)


def judged_enough(observation: Observation) -> bool:
    """Whether the segments that could be judged may speak for those that could not."""
    faults, segments = observation.faults, len(observation) + len(observation.faults)
    few = len(faults) <= MAX_UNJUDGED * segments and observation.hidden <= MAX_HIDDEN * segments
    return bool(len(observation)) and few and LASTING.isdisjoint(faults)


def score_faces(
    baseline: float, cues: Sequence[CueSettings], observation: Observation, consult: Consult
) -> FaceScores:
    """Add up the cues in their order, consulting each for the faces that those before it leave open."""
    close_ups = np.array(observation.close_ups, bool)
    total, doubt = np.zeros((2, len(observation)))
    admitted, contributions, objections = np.zeros(len(observation), bool), {}, {}
    for cue in cues:
        low, high = cue.between
        faces = (total > (-math.inf if low is None else low)) & (total < (math.inf if high is None else high))
        contributions[cue.name] = np.full(len(total), np.nan)
        if not faces.any():
            continue
        evidence = consult(cue, faces)
        faces &= ~np.isnan(evidence.scores)
        if evidence.objection is not None:
            objections[evidence.objection] = faces & (evidence.scores < 0)
            contributions[cue.name][faces] = 0
            continue
        part = cue.contribution(evidence.scores, close_ups)
        contributions[cue.name][faces] = part[faces]
        total[faces] += part[faces]
        doubt[faces] += (cue.contribution(evidence.scores + evidence.doubt, close_ups) - part)[faces]
        admitted |= faces & cue.admits
    return FaceScores(np.where(admitted, baseline + total, np.nan), doubt, contributions, objections)


def fuse(recipe: Recipe, scores: np.ndarray) -> float:
    """Good segments cannot make up for a bad one by more than the recipe's slack."""
    return float(min(scores.mean(), scores.min() + (math.inf if recipe.slack is None else recipe.slack)))


def _verdict(
    recipe: Recipe, seen: Observation, scores: FaceScores, threshold: float
) -> tuple[Verdict, tuple[Reason, ...]]:
    # This comes before the scores, or a retry would tell an attacker that the part that was judged had passed.
    if not judged_enough(seen):
        return Verdict.RETRY, seen.commonest_faults
    if np.isnan(scores.total).any():
        return Verdict.RETRY, (Reason.TOO_LITTLE_CONTEXT,)
    if fuse(recipe, hopeful := scores.total + scores.doubt) < threshold:
        return Verdict.ATTACK, (Reason.LOW_SCORE if hopeful.max() < threshold else Reason.INCONSISTENT,)
    if objections := tuple(reason for reason, faces in scores.objections.items() if faces.any()):
        return Verdict.RETRY, objections
    if fuse(recipe, scores.total) < threshold:
        return Verdict.RETRY, (Reason.UNFAMILIAR,)
    return Verdict.LIVE, ()


def decide(recipe: Recipe, observation: Observation, scores: FaceScores, threshold: float) -> Result:
    """The result, but for its image."""
    verdict, reasons = _verdict(recipe, observation, scores, threshold)
    # A retry carries no face, and no score that could be mistaken for a pass.
    best = None if verdict is Verdict.RETRY else int(scores.total.argmax())
    scored = best is not None or Reason.UNFAMILIAR in reasons
    given = {name: part[~np.isnan(part)] for name, part in scores.contributions.items()}
    return Result(
        media=observation.media,
        verdict=verdict,
        score=fuse(recipe, scores.total) if scored else None,
        threshold=threshold,
        reasons=reasons,
        frames_used=len(observation),
        frames_skipped=observation.skipped,
        frame=None if best is None else observation.frames[best],
        box=None if best is None else observation.boxes[best],
        cues={
            name: float(part.sum() / len(observation)) if part.size else None for name, part in given.items()
        },
    )
