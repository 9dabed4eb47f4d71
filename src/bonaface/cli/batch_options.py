"""What `evaluate` and `score` share: the options that say where the work is done, and its progress bar."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import click

from bonaface.cli.output import Item, progress

Command = TypeVar("Command", bound=Callable[..., Any])

OPTIONS = (
    click.option(
        "--engine",
        type=click.Choice(["local", "ray"], case_sensitive=False),
        default="local",
        show_default=True,
        help="This machine's cores, or a Ray cluster.",
    ),
    click.option(
        "--address", metavar="HOST:PORT", help="The Ray cluster to join.  [default: start one here]"
    ),
    click.option(
        "--workers",
        type=click.IntRange(min=1),
        help="Files in hand at once.  [default: one a core, or a GPU on Ray]",
    ),
)


def engine_options(command: Command) -> Command:
    for option in reversed(OPTIONS):
        command = option(command)
    return command


def watch(done: Iterable[Item], total: int) -> Iterable[Item]:
    return progress(done, "Presentations", total)
