"""What a report is made of, whether it becomes a page, a CSV file or LaTeX."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from matplotlib.figure import Figure

from bonaface.evaluation.report.plots import Legend

NOTHING = "\N{EN DASH}"
RATE_NAMES = {"apcer": "APCER", "bpcer": "BPCER", "acer": "ACER", "eer": "EER*", "auc": "AUC*"}
HOW_TO_READ = (
    "Ranges are 95% intervals that resample people, and are wide when people are few. They assume "
    "that nobody tries more often than the busiest person here. A retry counts against a "
    "bona fide trial and is never an accepted attack. Figures marked * do not use the threshold: they place "
    "their own on these same trials, which a deployment cannot do."
)


def percent(rate: float | None) -> str:
    """Never rounds a rate to 0% or 100% unless it is."""
    if rate is None:
        return NOTHING
    if 0 < rate < 0.0005:
        return f"{rate:.{1 - math.floor(math.log10(rate * 100))}%}"
    return ">99.9%" if 0.9995 <= rate < 1 - 1e-12 else f"{rate:.1%}"


def points(difference: float | None) -> str:
    """A difference of rates, in percentage points."""
    if difference is None:
        return NOTHING
    sign = "+" if difference > 0 else "\N{MINUS SIGN}" if difference < 0 else ""
    return sign + percent(abs(difference)).removesuffix("%")


def counted(number: int, one: str, several: str = "") -> str:
    return f"{number:,} {one if number == 1 else several or one + 's'}"


@dataclass(frozen=True)
class Rate:
    """A cell with a rate, or with a `signed` difference of two. It is None where there was nothing to count."""

    value: float | None
    interval: Sequence[float] | None = None
    count: Mapping[str, int] | None = None
    signed: bool = False

    @classmethod
    def of(cls, figures: Mapping[str, Any], name: str, *, signed: bool = False) -> Self:
        return cls(figures[name], (figures.get("intervals") or {}).get(name), signed=signed)

    @classmethod
    def counting(cls, count: Mapping[str, int], interval: Sequence[float] | None = None) -> Self:
        return cls(count["errors"] / count["total"] if count["total"] else None, interval, count)

    @property
    def text(self) -> str:
        return (points if self.signed else percent)(self.value)

    @property
    def range(self) -> str:
        return " to ".join(map(points if self.signed else percent, self.interval or ()))

    @property
    def tally(self) -> str:
        return "{errors:,} of {total:,}".format(**self.count) if self.count and self.count["total"] else ""

    def __str__(self) -> str:
        detail = self.range or self.tally
        return f"{self.text} ({detail})" if detail else self.text


@dataclass(frozen=True)
class Badge:
    """A cell with a verdict."""

    text: str
    wrong: bool
    note: str


@dataclass(frozen=True, eq=False)
class Case:
    """A cell with a presentation's name, and perhaps its face as uint8 RGB."""

    name: str
    note: str = ""
    face: np.ndarray | None = None


type Cell = str | int | float | Rate | Badge | Case | None


@dataclass(frozen=True)
class ReportTable:
    """A table. Plain numbers are shown as they are, so format them first. The note goes above it."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""


@dataclass(frozen=True)
class ReportFigure:
    """A Matplotlib figure. `legend` maps names to colours, and is drawn by the page."""

    title: str
    figure: Figure
    note: str = ""
    legend: Legend = field(default_factory=dict)


@dataclass(frozen=True)
class Section:
    """A part of a page, which its menu links to. `whole` is the file that has what its tables leave out."""

    title: str
    tables: Sequence[ReportTable] = ()
    figures: Sequence[ReportFigure] = ()
    facts: Mapping[str, str] = field(default_factory=dict)
    whole: str = ""


@dataclass(frozen=True, kw_only=True)
class Page:
    """`findings` are sentences, each under a label. `cards` are headline rates, each with a name and a note."""

    title: str
    scope: str
    findings: Mapping[str, str]
    warnings: Sequence[str]
    cards: Sequence[tuple[str, Rate, str]] = ()
    sections: Sequence[Section]
