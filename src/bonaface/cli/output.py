"""What commands print, and the exit status that goes with it."""

import json
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import NoReturn

import click

from bonaface.errors import MediaError
from bonaface.redaction import shown
from bonaface.results import Reason, Result, Verdict

COLOURS = {Verdict.LIVE: "green", Verdict.ATTACK: "red", Verdict.RETRY: "yellow"}
# Advice is for a person at a camera, and whoever reads a command's output may have only a file.
FOR_FILES = {Reason.NO_FACE: "No face was found."}
STATUSES = {Verdict.LIVE: 0, Verdict.ATTACK: 1, Verdict.RETRY: 3}

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, one line a result.")


def printable(text: str) -> str:
    """Escape control characters, so that a name cannot steer the terminal or forge a line."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def progress[Item](items: Iterable[Item], description: str, total: int | None = None) -> Iterable[Item]:
    """Show a bar on a terminal's standard error once the work has taken a second."""
    from tqdm import tqdm

    return tqdm(items, desc=description, total=total, delay=1, leave=False, disable=None)


def _parts(result: Result) -> str:
    parts = [
        f"{printable(name)} {part:+.2f}"
        for name, part in result.cues.items()
        if part and len(result.cues) > 1
    ]
    return f"; {', '.join(parts)}" if parts else ""


def describe(result: Result) -> str:
    """One readable line."""
    line = f"{printable(result.media)}: {click.style(result.verdict, fg=COLOURS[result.verdict], bold=True)}"
    if result.subject is not None:
        line += f", {printable(result.subject)}"
    if result.score is not None:
        line += f" (score {result.score:.3f}, threshold {result.threshold:.3f}{_parts(result)})"
    line += "".join(f" [{reason}] {FOR_FILES.get(reason, reason.advice)}" for reason in result.reasons)
    return line + (f" (without {' and '.join(result.missing_models)})" if result.missing_models else "")


def exit_status(statuses: Iterable[int]) -> int:
    """The worst: an error, then an attack, then a retry."""
    return min(statuses, key=(2, 1, 3, 0).index)


def judge_each(judge: Callable[[str], Result], media: Sequence[str], as_json: bool) -> NoReturn:
    """Print a line a presentation and exit: 2 if any is unreadable, else 1 for an attack, else 3 for a retry.

    An unreadable file does not stop the others. With `as_json` it keeps its place as a line with `error`.
    """
    statuses = set()
    for item in media:
        try:
            result = judge(item)
        except MediaError as error:
            click.echo(f"Error: {printable(str(error))}", err=True)
            if as_json and len(media) > 1:
                click.echo(json.dumps({"media": shown(item), "verdict": None, "error": str(error)}))
            statuses.add(2)
        else:
            click.echo(json.dumps(result.to_dict()) if as_json else describe(result))
            statuses.add(STATUSES[result.verdict])
    sys.exit(exit_status(statuses))
