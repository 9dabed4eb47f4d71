"""What `evaluate` and `score` share: the options that say where the work is done, and its progress bar."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import click

from bonaface.cli.output import progress

if TYPE_CHECKING:
    from bonaface.batch.engines import Engine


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
        help="Threads, or Ray workers.  [default: one a core, or a GPU on Ray]",
    ),
)


def engine_options[Command: Callable[..., Any]](command: Command) -> Command:
    for option in reversed(OPTIONS):
        command = option(command)
    return command


def choose_engine(name: str, address: str | None, workers: int | None) -> Engine:
    if name == "ray":
        from bonaface.batch.cluster import Ray

        return Ray(address, workers)
    from bonaface.batch.engines import Threads

    if address is not None:
        raise click.UsageError("an address is that of a Ray cluster, and goes with --engine ray")
    return Threads(workers)


def watch[Item](done: Iterable[Item], total: int) -> Iterable[Item]:
    return progress(done, "Presentations", total)
