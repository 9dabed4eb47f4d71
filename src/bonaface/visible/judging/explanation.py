"""A picture of why a presentation got its verdict."""

import os
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Polygon, Rectangle

from bonaface.faces.geometry import region_outline
from bonaface.features.classifiers import square
from bonaface.outputs import PICTURE_METADATA
from bonaface.recipes.recipe import Recipe
from bonaface.visible.judging.scorer import Judgement
from bonaface.visible.observing.inspection import Inspection

COLOURS = {"live": "#1a7f37", "attack": "#cf222e", "retry": "#9a6700"}


def draw(judgement: Judgement, path: str | os.PathLike[str]) -> None:
    """Save the regions and each cue's contribution for the frame that scored lowest, and every frame's score."""
    result, scores = judgement.result, judgement.scores.total
    scored = scores.size and np.all(judgement.scores.admitted)
    figure = Figure(figsize=(11, 4.6) if scored else (8, 1), layout="constrained")
    title = " ".join([f"{result.verdict.upper()}.", *(reason.advice for reason in result.reasons)])
    figure.suptitle(title, color=COLOURS[result.verdict], weight="bold")
    if scored:
        axes = figure.subplot_mosaic([["frame", "cues"], ["frame", "scores"]], height_ratios=(3, 1))
        lowest = int(scores.argmin())
        _draw_regions(axes["frame"], judgement.seen.recipe, judgement.seen.faces[lowest])
        _draw_contributions(axes["cues"], judgement, lowest)
        _draw_scores(axes["scores"], scores, result.threshold)
    Path(path).touch(mode=0o600)  # It shows a face.
    figure.savefig(path, dpi=110, format="png", metadata=PICTURE_METADATA["png"])


def _draw_regions(axes: Axes, recipe: Recipe, inspection: Inspection) -> None:
    pixels, face = inspection.image
    axes.imshow(pixels)
    for number, region in enumerate(dict.fromkeys(view.region for view in recipe.features.views)):
        outline = region_outline(face, region.centre_y, region.width, region.height)
        axes.add_patch(Polygon(outline, fill=False, color=f"C{number}", linewidth=2))
    for classifier in recipe.features.classifiers:
        left, top, side = square(classifier, pixels, face)
        axes.add_patch(Rectangle((left, top), side, side, fill=False, color="white", linestyle=":"))
    axes.set(title=f"Regions of frame {inspection.frame.index}", xticks=[], yticks=[])
    axes.set(xlim=(0, pixels.shape[1]), ylim=(pixels.shape[0], 0))


def _draw_contributions(axes: Axes, judgement: Judgement, face: int) -> None:
    parts = {name: float(part[face]) for name, part in reversed(judgement.scores.contributions.items())}
    values = np.nan_to_num(list(parts.values()))
    bars = axes.barh(
        range(len(parts)), values, color=[COLOURS["attack" if x < 0 else "live"] for x in values]
    )
    axes.set_yticks(range(len(parts)), parts, parse_math=False)
    axes.bar_label(bars, ["not needed" if np.isnan(x) else f"{x:+.3f}" for x in parts.values()], padding=3)
    axes.axvline(0, color="black", linewidth=1)
    reach = 1.4 * max(np.abs(values).max(), 0.1)
    baseline = judgement.seen.recipe.policy.baseline
    axes.set(title=f"What each cue adds to {baseline:g} in that frame", xlim=(-reach, reach))


def _draw_scores(axes: Axes, scores: np.ndarray, threshold: float) -> None:
    low, high = min(0, threshold, *scores) - 0.05, max(1, threshold, *scores) + 0.05
    axes.axvspan(low, threshold, color=COLOURS["attack"], alpha=0.12)
    axes.axvspan(threshold, high, color=COLOURS["live"], alpha=0.12)
    axes.axvline(threshold, color="black", linewidth=1)
    axes.scatter(scores, np.zeros(len(scores)), color="black")
    axes.set(
        title=f"Each frame's score, against the threshold of {threshold:.3f}", xlim=(low, high), yticks=[]
    )
