"""The HTML report: one file, with no script, that loads nothing from anywhere."""

import base64
import io
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib import rc_context
from matplotlib.figure import Figure
from PIL import Image

from bonaface.evaluation.report import plots
from bonaface.evaluation.trials import Trial, as_scores, curves_by_fold, grouped

Thumbnail = Callable[[Trial], np.ndarray | None]

WORST_CASES = 8
THUMBNAIL_SIZE = 112


@dataclass(frozen=True)
class ExtraTable:
    """A caller's table. Cells are shown as they are, so format numbers first. The note goes above it."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str | int | float | None]]
    note: str = ""


@dataclass(frozen=True)
class ExtraFigure:
    """A Matplotlib figure. `legend` maps names to colours, and is drawn by the page."""

    title: str
    figure: Figure
    note: str = ""
    legend: plots.Legend = field(default_factory=dict)


def render_page(
    summary: dict[str, Any],
    trials: Sequence[Trial],
    figures: Sequence[ExtraFigure],
    thumbnail: Thumbnail | None,
) -> str:
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": percent, "svg": svg_uri}
    worst = {
        heading: [(trial, thumbnail and jpeg_uri(thumbnail(trial))) for trial in cases]
        for heading, cases in worst_cases(trials).items()
    }
    return environment.get_template("report.html.jinja").render(
        summary=summary,
        figures=standard_figures(summary, trials),
        extra_figures=figures,
        worst=worst,
        shows_faces=any(image for cases in worst.values() for _, image in cases),
    )


def standard_figures(summary: dict[str, Any], trials: Sequence[Trial]) -> list[ExtraFigure]:
    margins = summary["score_kind"] == "margin"
    scores = as_scores(trials, None if margins else summary["threshold"])
    types = plots.colours(list(scores.attack_masks), plots.ATTACK_COLOURS)
    distributions = ExtraFigure(
        "Score distributions",
        plots.distribution_figure(
            scores, summary["threshold"], "Score less its threshold" if margins else "Score"
        ),
        "The dashed line is the threshold. Retries have no score, and are not drawn.",
        {"bona fide trials": plots.BONA_FIDE} | types,
    )
    if not scores.has_both_classes:
        return [distributions]

    point = summary["apcer_pooled"], summary["bpcer"]
    legend = {"all attacks": plots.INK} | (types if len(types) > 1 else {})
    people = grouped(trials, lambda trial: trial.subject)
    curves = {name: found for name, own in people.items() if (found := curves_by_fold(own))}
    colour = plots.colours(list(curves), plots.PERSON_COLOURS)
    return [
        ExtraFigure("DET", plots.det_figure(scores, point), "The dot is the threshold in use.", legend),
        ExtraFigure(
            "ROC",
            plots.roc_figure(plots.curves_by_type(scores), point),
            "The dot is the threshold in use. A retry is refused at every threshold.",
            legend,
        ),
        distributions,
        ExtraFigure(
            "ROC per person",
            plots.roc_figure([(curve, colour[name], 1.3) for name in curves for curve in curves[name]]),
            "A line for each person in each fold. Those without errors coincide along the top.",
            colour if len(colour) <= len(plots.PERSON_COLOURS) else {},
        ),
    ]


def worst_cases(trials: Sequence[Trial]) -> dict[str, list[Trial]]:
    """Errors first, then the nearest misses. A presentation judged in several folds appears once."""

    def worst(cases: list[Trial], sign: int) -> list[Trial]:
        once: dict[str, Trial] = {}
        for trial in sorted(
            cases, key=lambda t: (not t.wrong, 0 if math.isnan(t.margin) else sign * t.margin)
        ):
            once.setdefault(trial.name, trial)
        return list(once.values())[:WORST_CASES]

    attacks = [trial for trial in trials if not trial.bona_fide and trial.scored]
    return {
        "Attacks that did best": worst(attacks, -1),
        "Bona fide presentations that did worst": worst([trial for trial in trials if trial.bona_fide], 1),
    }


def percent(rate: float | None) -> str:
    """Never rounds a rate to 0% or 100% unless it is."""
    if rate is None:
        return "\N{EN DASH}"
    if 0 < rate < 0.0005:
        return f"{rate:.{1 - math.floor(math.log10(rate * 100))}%}"
    return ">99.9%" if 0.9995 <= rate < 1 - 1e-12 else f"{rate:.1%}"


def svg_uri(figure: Figure) -> str:
    buffer = io.BytesIO()
    # Without a date and with fixed ids, the same trials give the same file.
    with rc_context({"svg.hashsalt": "bonaface"}):
        figure.savefig(buffer, format="svg", metadata={"Date": None})
    return data_uri("image/svg+xml", buffer)


def jpeg_uri(pixels: np.ndarray | None) -> str | None:
    if pixels is None:
        return None
    image, buffer = Image.fromarray(pixels).convert("RGB"), io.BytesIO()
    image.thumbnail((THUMBNAIL_SIZE, THUMBNAIL_SIZE))
    image.save(buffer, "JPEG", quality=85)
    return data_uri("image/jpeg", buffer)


def data_uri(media_type: str, buffer: io.BytesIO) -> str:
    return f"data:{media_type};base64,{base64.b64encode(buffer.getvalue()).decode()}"
