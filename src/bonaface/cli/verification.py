"""`bonaface verify`, `bonaface check` and `bonaface identify`."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from bonaface.cli.options import device_option, matcher_option, store_option
from bonaface.cli.output import json_option, judge_each

if TYPE_CHECKING:
    from bonaface import Verifier

EXIT_STATUSES = (
    "Exit status: 0 if all are live, 1 if any is an attack, else 3 if any is a retry; 2 for an error."
)

explain_option = click.option(
    "--explain", metavar="FILE.png", help="Draw the regions, and each cue's part in the score."
)


def _judging(command: Callable[..., None]) -> Callable[..., None]:
    """What the three commands share. All but MEDIA and --json go to the verifier."""
    for option in json_option, device_option, matcher_option, store_option:
        command = option(command)
    return click.argument("media", nargs=-1, required=True)(command)


def _open(choices: dict[str, Any]) -> Verifier:
    from bonaface import Verifier

    return click.get_current_context().with_resource(Verifier(**choices))


def _explain(
    verifier: Verifier, name: str | None, media: tuple[str, ...], picture: str, as_json: bool
) -> None:
    if len(media) > 1 or not picture.lower().endswith(".png"):
        raise click.UsageError("--explain draws one presentation, into a file that ends in .png")
    judge_each(partial(verifier.explain, name, picture=picture), media, as_json)


@click.command(epilog=EXIT_STATUSES)
@click.argument("name")
@_judging
@explain_option
def verify(name: str, media: tuple[str, ...], explain: str | None, as_json: bool, **choices: Any) -> None:
    """Judge whether an enrolled person's face is live.

    Each MEDIA is one presentation: an image, a video or a folder of frames. Only a matcher checks whom it shows.
    """
    verifier = _open(choices)
    if explain is not None:
        _explain(verifier, name, media, explain, as_json)
    judge_each(partial(verifier.verify, name), media, as_json)


@click.command(epilog=EXIT_STATUSES)
@_judging
@click.option(
    "--reference", metavar="PHOTO", help="With a matcher, pass only the person in this identity photo."
)
@explain_option
def check(
    media: tuple[str, ...], reference: str | None, explain: str | None, as_json: bool, **choices: Any
) -> None:
    """Judge whether anyone's face is live.

    It needs no store, and gains from one in which people were enrolled on the same camera.
    """
    if explain is not None and reference is not None:
        raise click.UsageError("--explain draws the evidence of liveness alone, so it takes no --reference")
    verifier = _open(choices)
    if explain is not None:
        _explain(verifier, None, media, explain, as_json)
    photo = None if reference is None else verifier.reference(reference)
    judge_each(partial(verifier.check, reference=photo), media, as_json)


@click.command(epilog=EXIT_STATUSES)
@_judging
def identify(media: tuple[str, ...], as_json: bool, **choices: Any) -> None:
    """Say which enrolled person a face shows, and whether it is live.

    It needs a store with a matcher. Someone who is not enrolled gets a retry.
    """
    judge_each(_open(choices).identify, media, as_json)
