"""Read a CSV file as spreadsheets save it and people type it, or name the row that cannot be read."""

import csv
import io
import re
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from bonaface.errors import InputError, LimitError
from bonaface.manifests.tables import Table, tidy
from bonaface.manifests.vocabulary import keyword

MAX_ROWS = 3_000_000
MAX_BYTES = 400_000_000
MAX_CELLS = 40_000_000
HEADER_WITHIN = 30
BATCH_ROWS = 2000
DELIMITERS = ",;\t|"


def column_name(cell: str) -> str:
    return re.sub(r"[\s_-]+", "_", tidy(cell).casefold())


def read_table(path: str | Path, required: Collection[str], aliases: Mapping[str, str] = {}) -> Table:
    """Read a file with `parse_table`."""
    return parse_table(Path(path), read_text(Path(path)), required, aliases)


def parse_table(path: Path, text: str, required: Collection[str], aliases: Mapping[str, str]) -> Table:
    """The table whose header has the `required` columns.

    The header fixes the delimiter, and may lie below a title. Blank rows and repeats of the header are passed
    over. A row may stop short once it has reached every required column. `aliases` maps other names to ours,
    and applies where the header lacks ours.
    """
    delimiter, header_row, header = find_header(path, text, required, aliases)
    names = name_columns(header, required, aliases)
    for name in names:
        if name and names.count(name) > 1:
            raise InputError(f"{path}, row {header_row}: there are two columns named {name!r}")
    width = len(names)
    if count_lines(text) * width > MAX_CELLS:
        raise LimitError(f"{path} has more than {MAX_CELLS:,} cells: remove the columns that are not needed")

    columns: list[list[str]] = [[] for _ in names]
    rows: list[int] = []
    body = islice(records(text, delimiter), header_row, None)
    shortest = max(map(names.index, required)) + 1
    for numbers, cells in batches(path, body, header, header_row, shortest):
        rows += numbers
        for index, column in enumerate(columns):
            column += shared(cells[index::width])
    if not rows:
        raise InputError(f"{path} has no rows below its header")
    named = {name: column for name, column in zip(names, columns, strict=True) if name}
    return Table(path, named, dict(zip(names, map(column_name, header), strict=True)), rows, delimiter)


def batches(
    path: Path, body: Iterator[list[str]], header: list[str], header_row: int, shortest: int
) -> Iterator[tuple[list[int], list[str]]]:
    """The numbers of the data rows below the header, and their cells end to end, a batch at a time."""
    number, width, landmark = header_row, len(header), header[shortest - 1]
    numbers: list[int] = []
    cells: list[str] = []
    try:
        for number, row in enumerate(body, header_row + 1):
            if len(row) != width or not row[0].strip():
                if not "".join(row).strip():
                    continue
                if len(row) < shortest or "".join(row[width:]).strip():
                    advice = "quote any cell that holds the separator" if len(row) > width else "complete it"
                    raise InputError(f"{path}, row {number} has {len(row)} cells of {width}: {advice}")
                row = (row + [""] * width)[:width]
            if row[shortest - 1] != landmark or list(map(tidy, row)) != list(map(tidy, header)):
                cells += row
                numbers.append(number)
            if not number % BATCH_ROWS:
                yield numbers, cells
                numbers, cells = [], []
    except csv.Error as error:
        raise InputError(f"{path}, row {number + 1}: check its quotation marks ({error})") from None
    yield numbers, cells


def shared(cells: list[str]) -> Iterable[str]:
    """Keep one copy of each label or name, to save memory. For scores and paths it would only cost time."""
    repetitive = len(set(cells[:256])) < 240
    return map(sys.intern, cells) if repetitive else cells


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            too_large = path.stat().st_size > MAX_BYTES
            content = b"" if too_large else file.read(MAX_BYTES + 1)
        if too_large or len(content) > MAX_BYTES:
            raise LimitError(f"{path} is larger than {MAX_BYTES // 10**6} MB, the limit for a table")
        text = content.decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = count_lines(error.object[: error.start].decode()) + 1
        raise InputError(
            f'{path}, line {line} is not UTF-8 text: save the table as "CSV UTF-8", '
            'rather than as plain "CSV", "Unicode text" or a workbook'
        ) from None
    if count_lines(text) > MAX_ROWS + 1:
        raise LimitError(f"{path} has more than {MAX_ROWS:,} rows, the limit for a table")
    return text


def count_lines(text: str) -> int:
    return text.count("\n") or text.count("\r")


def records(text: str, delimiter: str, strict: bool = True) -> Iterator[list[str]]:
    # Strictness stops an unclosed quotation mark from swallowing the rows below it.
    return csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict
    )


def name_columns(header: Sequence[str], required: Collection[str], aliases: Mapping[str, str]) -> list[str]:
    known = {keyword(name): name for name in (*required, *aliases.values())}
    names = [known.get(keyword(name), name) for name in map(column_name, header)]
    others = {keyword(alias): name for alias, name in aliases.items() if name not in names}
    return [others.get(keyword(name), name) for name in names]


def find_header(
    path: Path, text: str, required: Collection[str], aliases: Mapping[str, str]
) -> tuple[str, int, list[str]]:
    """The delimiter, row number and cells of the first row that names every required column."""
    opening = text[: csv.field_size_limit() - 1]
    candidates = [
        (sorted(set(required) - set(name_columns(row, required, aliases))), number, delimiter, row)
        for delimiter in DELIMITERS
        for number, row in enumerate(islice(records(opening, delimiter, strict=False), HEADER_WITHIN), 1)
        if "".join(row).strip()
    ]
    if not candidates:
        raise InputError(f"{path} is empty")
    missing, number, delimiter, row = min(candidates, key=lambda found: (len(found[0]), found[1]))
    if missing:
        raise InputError(
            f"{path} needs a header with the column{'s' * (len(missing) > 1)} {', '.join(missing)}; "
            f"row {number} has {delimiter.join(row)[:120]!r}"
        )
    return delimiter, number, row
