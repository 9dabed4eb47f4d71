"""A picture of why a presentation got its verdict."""

import os
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Polygon, Rectangle

from bonaface.faces.geometry import region_outline
from bonaface.features.extractor import expert_box
from bonaface.outputs import PICTURE_METADATA
from bonaface.recipes.recipe import Recipe
from bonaface.visible.judge import Judgement
from bonaface.visible.survey import Sighting

COLOURS = {"live": "#1a7f37", "attack": "#cf222e", "retry": "#9a6700"}


def draw(recipe: Recipe, judgement: Judgement, path: str | os.PathLike[str]) -> None:
    """Save the regions and the views' shares for the frame that scored lowest, and every frame's score."""
    result = judgement.result
    figure = Figure(figsize=(10, 4.2) if judgement.survey.usable else (6, 1), layout="constrained")
    title = " ".join([f"{result.verdict.upper()}.", *(reason.advice for reason in result.reasons)])
    figure.suptitle(title, color=COLOURS[result.verdict], weight="bold")
    if judgement.survey.usable:
        axes = figure.subplot_mosaic([["frame", "shares"], ["frame", "scores"]])
        lowest = int(judgement.scores.argmin())
        _draw_regions(axes["frame"], recipe, judgement.survey.usable[lowest])
        bars = axes["shares"].barh(recipe.names[::-1], judgement.shares[lowest][::-1], color="#57606a")
        axes["shares"].bar_label(bars, fmt="%.3f", padding=3)
        axes["shares"].set(title="Each view's share of that frame's score", xmargin=0.15)
        _draw_scores(axes["scores"], judgement)
    Path(path).touch(mode=0o600)  # It shows a face.
    figure.savefig(path, dpi=110, format="png", metadata=PICTURE_METADATA["png"])


def _draw_regions(axes: Axes, recipe: Recipe, sighting: Sighting) -> None:
    pixels, face = sighting.shot
    axes.imshow(pixels)
    for number, region in enumerate(dict.fromkeys(view.region for view in recipe.views)):
        outline = region_outline(face, region.centre_y, region.width, region.height)
        axes.add_patch(Polygon(outline, fill=False, color=f"C{number}", linewidth=2))
    for expert in recipe.experts:
        left, top, side = expert_box(expert, pixels, face)
        axes.add_patch(Rectangle((left, top), side, side, fill=False, color="white", linestyle=":"))
    axes.set(title=f"Regions of frame {sighting.frame.index}", xticks=[], yticks=[])
    axes.set(xlim=(0, pixels.shape[1]), ylim=(pixels.shape[0], 0))


def _draw_scores(axes: Axes, judgement: Judgement) -> None:
    scores, threshold = judgement.scores, judgement.result.threshold
    low, high = min(0, threshold, *scores) - 0.05, max(1, threshold, *scores) + 0.05
    axes.axvspan(low, threshold, color=COLOURS["attack"], alpha=0.12)
    axes.axvspan(threshold, high, color=COLOURS["live"], alpha=0.12)
    axes.axvline(threshold, color="black", linewidth=1)
    axes.scatter(scores, np.zeros(len(scores)), color="black")
    axes.set(
        title=f"Each frame's score, against the threshold of {threshold:.3f}", xlim=(low, high), yticks=[]
    )
