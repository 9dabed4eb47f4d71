"""Score files in the formats of Idiap's bob.pad."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from bonaface.errors import InputError
from bonaface.manifests.presentations import read_attack_types
from bonaface.manifests.reading import parse_table, read_text
from bonaface.manifests.tables import Table
from bonaface.manifests.vocabulary import BLANKS, IS_BONA_FIDE, LABELS, NEVER_READ, Label, name_key
from bonaface.manifests.writing import write_table
from bonaface.metrics.scores import Floats, Mask, Scores
from bonaface.results import Verdict

REQUIRED = ("is_bonafide", "score")
OPTIONAL = ("claimed_id", "test_label", "attack_type", "match_score")
# What `score` and `evaluate` add about each judgement.
JUDGEMENT = ("verdict", "reasons", "raw_score", "threshold", "fold", "frames_used", "error", "missing_models")
ALIASES = {name: name for name in OPTIONAL} | {
    "label": "is_bonafide",
    "subject": "claimed_id",
    "path": "test_label",
    "file": "test_label",
}
# The start of bob's older format, which has no header: claimed_id, real_id, test_label and score.
FOUR_COLUMNS = re.compile(r"(\s*([^\s,;]+ +){3}[-+.\dena]+ *[\r\n]){2}")


@dataclass(frozen=True, eq=False)
class ScoreFile:
    """A score file's cells, and the `scores` of all its rows, read or not.

    `thresholds` has the one at which each row was judged, or NaN. `raw_scores` are the detector's own, on the scale
    of those. They differ from `scores` where `evaluate` wrote each less its threshold, since its folds' differ.
    """

    table: Table
    scores: Scores
    raw_scores: Floats
    thresholds: Floats

    @classmethod
    def open(cls, path: str | Path) -> Self:
        path = Path(path)
        text = read_text(path)
        headless = FOUR_COLUMNS.match(text[:2000] + "\n")
        table = four_columns(path, text) if headless else parse_table(path, text, REQUIRED, ALIASES)
        scores = scores_in(table)
        raw, thresholds = table.numbers("raw_score"), table.numbers("threshold")
        margins = (np.isclose(scores.score, raw - thresholds) & (scores.score != raw)).any()
        raw = np.where(np.isnan(scores.score), np.nan, raw) if margins else scores.score
        file = cls(table, scores, raw, thresholds)
        return file._obeying_verdicts() if file.has_verdicts else file

    @property
    def has_verdicts(self) -> bool:
        return "verdict" in self.table.columns

    def _obeying_verdicts(self) -> Self:
        """A row that was refused for anything but its score loses that score, so that no threshold lets it in."""
        verdicts = np.array(self.table.parse("verdict", str.casefold))
        live, attack, retry = (verdicts == word for word in (Verdict.LIVE, Verdict.ATTACK, Verdict.RETRY))
        missing, failed = np.isnan(self.raw_scores), self.raw_scores < self.thresholds
        for index in np.flatnonzero(live & (missing | failed))[:1].tolist():
            raise self.table.fault(index, "its verdict is live, but it has no score that meets its threshold")
        overruled = (retry & ~failed) | (attack & (self.raw_scores >= self.thresholds))
        score, raw = np.where(overruled, np.nan, [self.scores.score, self.raw_scores])
        scores = replace(self.scores, score=score, retry=retry | (missing & ~attack))
        return replace(self, scores=scores, raw_scores=raw)

    @cached_property
    def reasons(self) -> list[tuple[str, ...]]:
        return self.table.parse("reasons", lambda cell: tuple(cell.split()))

    @cached_property
    def read(self) -> Mask:
        """The rows that a detector saw."""
        if "reasons" not in self.table.columns:
            return np.ones_like(self.scores.bona_fide)
        return np.fromiter(map(NEVER_READ.isdisjoint, self.reasons), bool)

    def evidence(self) -> Scores:
        return self.scores if self.read.all() else self.scores.select(self.read)

    @property
    def has_margins(self) -> bool:
        return not np.array_equal(self.scores.score, self.raw_scores, equal_nan=True)

    def raw(self) -> Self:
        """With the detector's own scores."""
        return replace(self, scores=replace(self.scores, score=self.raw_scores))

    def has_thresholds(self) -> bool:
        """Whether it records them. It must then have one for every score."""
        if (blank := np.isnan(self.thresholds)).all():
            return False
        for index in np.flatnonzero(blank & ~np.isnan(self.raw_scores))[:1].tolist():
            raise self.table.fault(index, "it has a score but no threshold, though other rows have one")
        return True

    def own_scale(self) -> tuple[Scores, float]:
        """The `evidence`, and a threshold at which it gives the file's verdicts: 0 on margins, if rows differ."""
        distinct = np.unique(self.thresholds[~np.isnan(self.thresholds)])
        if len(distinct) == 1:
            return self.raw().evidence(), float(distinct[0])
        return replace(self.scores, score=self.raw_scores - self.thresholds).select(self.read), 0.0


def read_scores(path: str | Path) -> Scores:
    """Read `is_bonafide` and `score`, and `claimed_id`, `attack_type` and `match_score` where present.

    A row with no score, or whose `verdict` is retry, is a non-response. One whose `reasons` say that it was
    never read is left out. A manifest's `label` and `subject` serve as well.
    """
    return ScoreFile.open(path).evidence()


def four_columns(path: Path, text: str) -> Table:
    """A presentation is bona fide where its real_id is the one claimed. Otherwise that is its attack type."""
    columns: dict[str, list[str]] = {
        name: [] for name in ("claimed_id", "test_label", "is_bonafide", "attack_type", "score")
    }
    rows = []
    for number, line in enumerate(text.splitlines(), 1):
        if not (cells := line.split()):
            continue
        if len(cells) != 4:
            raise InputError(f"{path}, row {number} has {len(cells)} cells, and bob's text format has 4")
        claimed, real, name, score = cells
        bona_fide = name_key(claimed) == name_key(real)
        row = claimed, name, str(bona_fide), "" if bona_fide else real.removeprefix("attack/"), score
        for column, cell in zip(columns.values(), row, strict=True):
            column.append(cell)
        rows.append(number)
    return Table(path, columns, {name: name for name in columns}, rows, " ")


def scores_in(table: Table) -> Scores:
    if table.headings["is_bonafide"] == "label":
        words, expected = LABELS, "bonafide or attack"
    else:
        words, expected = IS_BONA_FIDE, "True or False"
    truth = {word: label is Label.BONA_FIDE for word, label in words.items()}
    bona_fide = table.choice("is_bonafide", truth, expected)
    return Scores.of(
        table.numbers("score"),
        bona_fide,
        attack_type=read_attack_types(table, bona_fide),
        subject=read_subjects(table),
        match_score=table.numbers("match_score") if "match_score" in table.columns else None,
    )


def read_subjects(table: Table) -> list[str]:
    """Each person under their first spelling, since counting one as two would narrow the intervals."""
    spellings: dict[str, str] = {}

    def subject(cell: str) -> str:
        blank = cell.casefold() in BLANKS and cell not in ("Na", "Nan")  # Those are names.
        return "" if blank else spellings.setdefault(name_key(cell), cell)

    return table.parse("claimed_id", subject)


def write_scores(
    path: str | Path, scores: Scores, names: Sequence[str], extra: Mapping[str, Sequence[object]] = {}
) -> None:
    """Write bob's five columns, with `names` as `test_label`, and then any `extra` ones."""
    columns: dict[str, Sequence[object]] = {
        "claimed_id": scores.subject.values() if scores.subject else [""] * len(names),
        "test_label": names,
        "is_bonafide": scores.bona_fide.tolist(),
        "attack_type": scores.attack_type.values(),
        "score": scores.score.tolist(),
    }
    if scores.match_score is not None:
        columns["match_score"] = scores.match_score.tolist()
    for name, values in extra.items():
        columns[f"extra_{name}" if name in columns else name] = values
    write_table(path, list(columns), zip(*columns.values(), strict=True))


def convert_scores(source: str | Path, target: str | Path) -> None:
    """Write any score file that we can read as one that bob can, with its other columns."""
    table = ScoreFile.open(source).table
    others = {name: table.text(name) for name in table.columns if name not in (*REQUIRED, *OPTIONAL)}
    # As numbers, since negative ones would be guarded as text.
    others |= {name: table.numbers(name).tolist() for name in ("raw_score", "threshold") if name in others}
    write_scores(target, scores_in(table), table.text("test_label"), others)
