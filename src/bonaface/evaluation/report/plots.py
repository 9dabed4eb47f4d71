"""The report's figures. Users' names stay out of them: the page draws the legends, as text."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from scipy.special import ndtri

from bonaface.metrics import Curve, Scores
from bonaface.metrics.scores import Floats

INK, MUTED, GRID, BONA_FIDE = "#1c2430", "#667085", "#e7eaef", "#0f766e"
ATTACK_COLOURS = ("#d1495b", "#e08e0b", "#7c4dbd", "#2f6fd0", "#8c5a3c", "#d162b0")
PERSON_COLOURS = (*ATTACK_COLOURS, BONA_FIDE, "#6b9a1f", "#2aa9c9", "#475467")
DET_TICKS = np.array([0.0001, 0.001, 0.01, 0.05, 0.2, 0.5, 0.8, 0.95])

Legend = dict[str, str]
OperatingPoint = tuple[float, float]


def colours(names: Sequence[str], palette: Sequence[str]) -> Legend:
    return dict(zip(names, cycle(palette)))


def blank(xlabel: str, ylabel: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(5.2, 3.9), layout="constrained")
    axes = figure.subplots()
    axes.set_xlabel(xlabel, color=MUTED)
    axes.set_ylabel(ylabel, color=MUTED)
    axes.tick_params(colors=MUTED, length=0, labelsize=9, pad=5)
    axes.grid(color=GRID)
    axes.set_axisbelow(True)
    axes.spines[:].set_visible(False)
    return figure, axes


def curves_by_type(scores: Scores) -> list[tuple[Curve, str, float]]:
    """Each attack type's curve, colour and width, then the pooled one."""
    legend = colours(list(scores.attack_masks), ATTACK_COLOURS)
    masks = scores.attack_masks if len(legend) > 1 else {}
    types = [
        (Curve.of(scores.select(mask | scores.bona_fide)), legend[name], 1.2) for name, mask in masks.items()
    ]
    return [*types, (Curve.of(scores), INK, 2.0)]


def mark(axes: Axes, x: float | Floats, y: float | Floats) -> None:
    axes.plot(x, y, "o", markersize=8, color=BONA_FIDE, markeredgecolor="white", clip_on=False, zorder=5)


def det_figure(scores: Scores, point: OperatingPoint) -> Figure:
    """On the normal deviate scale, which has no zero: a rate of 0 is drawn at the edge."""
    figure, axes = blank("APCER", "BPCER")
    resolution = 1 / max(len(scores.sorted_attacks), len(scores.sorted_bona_fide))
    lowest = float(np.clip(resolution / 2, DET_TICKS[0] / 2, 0.005))

    def deviate(rate: float | Floats) -> Floats:
        return ndtri(np.clip(rate, lowest, 0.97))

    ticks = DET_TICKS[lowest < DET_TICKS]
    positions, labels = [ndtri(lowest), *ndtri(ticks)], ["0", *(f"{tick * 100:g}%" for tick in ticks)]
    axes.set_xticks(positions, labels)
    axes.set_yticks(positions, labels)
    axes.plot(deviate(np.array([0, 1.0])), deviate(np.array([0, 1.0])), ":", color=MUTED, linewidth=0.8)
    for curve, colour, width in curves_by_type(scores):
        axes.plot(deviate(curve.apcer), deviate(curve.bpcer), color=colour, linewidth=width)
    mark(axes, deviate(point[0]), deviate(point[1]))
    axes.margins(0.02)
    return figure


def roc_figure(curves: Sequence[tuple[Curve, str, float]], point: OperatingPoint | None = None) -> Figure:
    figure, axes = blank("APCER", "Bona fide accepted (1 \N{MINUS SIGN} BPCER)")
    for curve, colour, width in curves:
        axes.plot(
            np.r_[1, curve.apcer, 0], np.r_[1, 1 - curve.bpcer, 0], color=colour, linewidth=width, alpha=0.9
        )
    if point is not None:
        mark(axes, point[0], 1 - point[1])
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return figure


def distribution_figure(scores: Scores, threshold: float, label: str) -> Figure:
    figure, axes = blank(label, "Trials")
    legend = colours(list(scores.attack_masks), ATTACK_COLOURS)
    classes = [
        (scores.bona_fide, BONA_FIDE),
        *((mask, legend[name]) for name, mask in scores.attack_masks.items()),
    ]
    answered = ~np.isnan(scores.score)
    # The threshold is an edge, so that no bar holds both accepted and refused trials.
    offsets = np.append(scores.score[answered] - threshold, 0)
    step = np.ptp(offsets) / 36 or 1.0
    edges = threshold + step * np.arange(
        np.floor(offsets.min() / step) - 1, np.floor(offsets.max() / step) + 2
    )
    for mask, colour in classes:
        counts = np.histogram(scores.score[mask & answered], edges)[0]
        axes.stairs(counts, edges, fill=True, color=colour, alpha=0.25)
        axes.stairs(counts, edges, color=colour, linewidth=1.2)
    axes.axvline(threshold, color=INK, linestyle="--", linewidth=1.2)
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    return figure
