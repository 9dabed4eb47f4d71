"""One verdict for a presentation, from the scores of its stretches."""

import math

import numpy as np

from bonaface.recipes.recipe import Contrast, Recipe
from bonaface.results import Reason, Result, Verdict
from bonaface.visible.survey import Survey, commonest_first

# Nobody could be seen, as when a person walks up or an infrared lamp is off. Other faults hide a visible face.
EMPTY = frozenset({Reason.NO_FACE, Reason.TOO_DARK, Reason.TOO_SMALL})
MAX_UNJUDGED, MAX_HIDDEN = 1 / 2, 1 / 5  # shares of a presentation's stretches


def fuse(recipe: Recipe, scores: np.ndarray) -> float:
    """Good stretches cannot make up for a bad one, except under the one-class model, whose rule is the mean."""
    slack = recipe.model.slack if isinstance(recipe.model, Contrast) else math.inf
    return float(min(scores.mean(), scores.min() + slack))


def judged_enough(survey: Survey) -> bool:
    """Whether the stretches that could be judged may speak for those that could not."""
    if Reason.SEVERAL_FACES in survey.faults:
        return False
    stretches = len(survey.usable) + len(survey.faults)
    hidden = sum(fault not in EMPTY for fault in survey.faults)
    return len(survey.faults) <= MAX_UNJUDGED * stretches and hidden <= MAX_HIDDEN * stretches


def decide(recipe: Recipe, survey: Survey, scores: np.ndarray, threshold: float) -> Result:
    """`scores` has one for each usable sighting."""
    score = fuse(recipe, scores) if survey.usable else math.nan
    reasons: tuple[Reason, ...]
    if score < threshold:
        verdict, reasons = (
            Verdict.ATTACK,
            (Reason.LOW_SCORE if scores.max() < threshold else Reason.INCONSISTENT,),
        )
    elif any(sighting.framed for sighting in survey.usable):
        # Most likely a screen, but a counter in a doorway can look the same.
        verdict, reasons = Verdict.RETRY, (Reason.FRAMED,)
    elif score >= threshold and judged_enough(survey):
        verdict, reasons = Verdict.LIVE, ()
    else:
        verdict, reasons = Verdict.RETRY, commonest_first(survey.faults)
    # A retry carries no score and no face, so that neither can be mistaken for a pass.
    best = None if verdict is Verdict.RETRY else survey.usable[int(scores.argmax())]
    return Result(
        media=survey.media,
        verdict=verdict,
        score=None if best is None else score,
        threshold=threshold,
        reasons=reasons,
        frames_used=len(survey.usable),
        frames_skipped=survey.skipped,
        frame=None if best is None else best.frame.index,
        box=None if best is None else best.box,
        image=None if best is None else best.portrait,
    )
