"""A table's cells as text, known words or numbers, with errors that name the row."""

import math
import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bonaface.errors import InputError
from bonaface.manifests.vocabulary import BLANKS, keyword
from bonaface.manifests.writing import unguard
from bonaface.redaction import redact

THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[,.]\d{3}")


def tidy(cell: str) -> str:
    """A cell without its padding, its formula guard and the invisible marks that pasting leaves."""
    return unguard(unicodedata.normalize("NFC", cell.strip().strip("\ufeff\u200b\u200e\u200f").strip()))


@dataclass(frozen=True)
class Table:
    """The raw cells of a file.

    Attributes
    ----------
    columns : cells by the column's lower-case name.
    headings : what the file calls each column, which differs where it used an alias.
    rows : the number of each row, as a spreadsheet shows it.
    """

    path: Path
    columns: dict[str, list[str]]
    headings: dict[str, str]
    rows: list[int]
    delimiter: str

    def fault(self, index: int, cause: str) -> InputError:
        """An error about the row at an index."""
        return InputError(f"{self.path}, row {self.rows[index]}: {cause}")

    def parse[Value](self, column: str, convert: Callable[[str], Value]) -> list[Value]:
        """Convert each distinct cell once. A ValueError says what is wrong; an absent column is blank."""
        if column not in self.columns:
            return [convert("")] * len(self.rows)
        cells = self.columns[column]

        @cache
        def value(cell: str) -> Value:
            try:
                return convert(tidy(cell))
            except ValueError as error:
                cause = f"{self.headings[column]} {redact(tidy(cell))[:80]!r} {error}"
                raise self.fault(cells.index(cell), cause) from None

        return list(map(value, cells))

    def text(self, column: str) -> list[str]:
        """A column as text, so that 0001 stays 0001."""
        return self.parse(column, str)

    def choice[Value](self, column: str, words: Mapping[str, Value], expected: str) -> list[Value]:
        """A column of known words, in any case and spacing."""

        def look_up(cell: str) -> Value:
            if keyword(cell) not in words:
                raise ValueError(f"should be {expected}")
            return words[keyword(cell)]

        return self.parse(column, look_up)

    def numbers(self, column: str) -> NDArray[np.float64]:
        """A column of finite numbers with decimal points or decimal commas. A blank is NaN, as is an absent column."""
        if column not in self.columns:
            return np.full(len(self.rows), np.nan)
        cells = self.columns[column]
        try:
            values = np.fromiter(map(float, cells), np.float64, len(cells))
        except ValueError:
            self._check_marks(column)
            values = np.fromiter(
                map(self._number, [column] * len(cells), range(len(cells)), strict=False), np.float64
            )
        for index in np.flatnonzero(np.isinf(values))[:1].tolist():
            raise self.fault(index, f"{column} {cells[index][:80]!r} is not a finite number")
        return values

    def _number(self, column: str, index: int) -> float:
        cell = self.columns[column][index]
        try:
            return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            if tidy(cell).casefold() in BLANKS:
                return math.nan
            raise self.fault(index, f"{column} {cell[:80]!r} is not a plain number") from None

    def _check_marks(self, column: str) -> None:
        """Commas and points mark decimals, unless one of them may be separating thousands."""
        cells = self.columns[column]
        commas, points = ([cell.strip() for cell in cells if mark in cell] for mark in ",.")
        if commas and points:
            doubtful = any(map(THOUSANDS.fullmatch, commas + points))
        else:
            doubtful = self.delimiter != ";" and all(map(THOUSANDS.fullmatch, commas))
        if commas and doubtful:
            raise self.fault(
                [cell.strip() for cell in cells].index(commas[0]),
                f"{column} {commas[0][:80]!r} has a comma, in a column whose marks may be for decimals or "
                "thousands: write plain numbers with a decimal point",
            )
