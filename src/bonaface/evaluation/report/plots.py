"""The report's figures. They have no legends: the page draws those as text, and `export` adds them to files."""

from collections.abc import Sequence
from itertools import cycle
from statistics import NormalDist

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from bonaface.metrics import Curve, Scores
from bonaface.metrics.scores import Floats

INK, MUTED, GRID, BONA_FIDE = "#1c2430", "#667085", "#e7eaef", "#0f766e"
ATTACK_COLOURS = ("#d1495b", "#e08e0b", "#7c4dbd", "#2f6fd0", "#8c5a3c", "#d162b0")
DET_TICKS = np.array([0.0001, 0.001, 0.01, 0.05, 0.2, 0.5, 0.8, 0.95])
LINE_COLOURS = (BONA_FIDE, *ATTACK_COLOURS, "#6b9a1f", "#2aa9c9", "#475467")
DEVIATES = np.linspace(-4, 2, 1201)
NORMAL_CDF = np.array([NormalDist().cdf(deviate) for deviate in DEVIATES])

type Legend = dict[str, str]
type Line = tuple[Curve, str, float]
"""A curve, its colour and its width."""
type OperatingPoint = tuple[float, float, str]
"""The pooled APCER, the BPCER and a colour."""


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


def curves_by_type(scores: Scores) -> list[Line]:
    """Each attack type's curve, then the pooled one."""
    legend = colours(list(scores.attack_masks), ATTACK_COLOURS)
    masks = scores.attack_masks if len(legend) > 1 else {}
    types = [
        (Curve.of(scores.select(mask | scores.bona_fide)), legend[name], 1.2) for name, mask in masks.items()
    ]
    return [*types, (Curve.of(scores), INK, 2.0)]


def mark(axes: Axes, x: float | Floats, y: float | Floats, colour: str) -> None:
    axes.plot(x, y, "o", markersize=8, color=colour, markeredgecolor="white", clip_on=False, zorder=5)


def det_figure(lines: Sequence[Line], points: Sequence[OperatingPoint]) -> Figure:
    """On the normal deviate scale, which has no zero: a rate of 0 is drawn at the edge."""
    figure, axes = blank("APCER", "BPCER")
    resolution = 1 / max(max(curve.attacks, curve.bona_fide) for curve, _, _ in lines)
    lowest = float(np.clip(resolution / 2, DET_TICKS[0] / 2, 0.005))

    def deviate(rate: float | Floats) -> Floats:
        return np.interp(np.clip(rate, lowest, 0.97), NORMAL_CDF, DEVIATES)

    ticks = DET_TICKS[3 * lowest < DET_TICKS]
    positions, labels = deviate(np.r_[0, ticks]), ["0", *(f"{tick * 100:g}%" for tick in ticks)]
    axes.set_xticks(positions, labels)
    axes.set_yticks(positions, labels)
    axes.plot(deviate(np.array([0, 1.0])), deviate(np.array([0, 1.0])), ":", color=MUTED, linewidth=0.8)
    for curve, colour, width in lines:
        axes.plot(deviate(curve.apcer), deviate(curve.bpcer), color=colour, linewidth=width)
    for apcer, bpcer, colour in points:
        mark(axes, deviate(apcer), deviate(bpcer), colour)
    axes.margins(0.02)
    return figure


def roc_figure(lines: Sequence[Line], points: Sequence[OperatingPoint] = ()) -> Figure:
    figure, axes = blank("APCER", "Bona fide accepted (1 \N{MINUS SIGN} BPCER)")
    for curve, colour, width in lines:
        axes.plot(
            np.r_[1, curve.apcer, 0], np.r_[1, 1 - curve.bpcer, 0], color=colour, linewidth=width, alpha=0.9
        )
    for apcer, bpcer, colour in points:
        mark(axes, apcer, 1 - bpcer, colour)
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
