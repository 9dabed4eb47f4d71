"""`bonaface verify` and `bonaface check`."""

from functools import partial

import click

from bonaface.cli.options import device_option, store_option
from bonaface.cli.output import json_option, judge_each

EXIT_STATUSES = (
    "Exit status: 0 if all are live, 1 if any is an attack, else 3 if any is a retry; 2 for an error."
)

explain_option = click.option(
    "--explain", metavar="FILE.png", help="Draw the regions, and each cue's part in the score."
)


def _run(
    name: str | None,
    media: tuple[str, ...],
    store: str | None,
    device: str,
    explain: str | None,
    as_json: bool,
) -> None:
    from bonaface import Verifier

    if explain is not None and (len(media) > 1 or not explain.lower().endswith(".png")):
        raise click.UsageError("--explain draws one presentation, into a file that ends in .png")
    with Verifier(store, device=device) as verifier:
        if explain is not None:
            judge_each(partial(verifier.explain, name, picture=explain), media, as_json)
        judge_each(verifier.check if name is None else partial(verifier.verify, name), media, as_json)


@click.command(epilog=EXIT_STATUSES)
@click.argument("name")
@click.argument("media", nargs=-1, required=True)
@store_option
@device_option
@explain_option
@json_option
def verify(
    name: str, media: tuple[str, ...], store: str | None, device: str, explain: str | None, as_json: bool
) -> None:
    """Judge whether an enrolled person's face is live.

    Each MEDIA is one presentation: an image, a video or a folder of frames. Who it shows is not checked.
    """
    _run(name, media, store, device, explain, as_json)


@click.command(epilog=EXIT_STATUSES)
@click.argument("media", nargs=-1, required=True)
@store_option
@device_option
@explain_option
@json_option
def check(media: tuple[str, ...], store: str | None, device: str, explain: str | None, as_json: bool) -> None:
    """Judge whether anyone's face is live.

    It needs no store, and gains from one in which people were enrolled on the same camera.
    """
    _run(None, media, store, device, explain, as_json)
