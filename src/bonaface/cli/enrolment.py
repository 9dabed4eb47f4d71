"""`bonaface enroll`."""

import json
from dataclasses import asdict
from functools import partial

import click

from bonaface.cli.options import device_option, preset_option, recipe_option, store_option
from bonaface.cli.output import json_option, printable, progress


@click.command()
@click.argument("name")
@click.argument("media", nargs=-1, required=True)
@store_option
@preset_option
@recipe_option
@device_option
@json_option
def enroll(
    name: str,
    media: tuple[str, ...],
    store: str | None,
    preset: str | None,
    recipe: str | None,
    device: str,
    as_json: bool,
) -> None:
    """Learn a person from genuine captures.

    Each MEDIA is an image, a video or a folder of frames. Enrol again to add a condition, such as another room.
    """
    from bonaface import Verifier

    with Verifier(store, preset=preset, recipe=recipe, device=device) as verifier:
        enrolled = verifier.enroll(name, *media, progress=partial(progress, description="Enrolling"))
        used = verifier.recipe
    subject = enrolled.subject
    if as_json:
        extras = {"added": enrolled.added, "flagged": subject.flagged, "detector": used.detector}
        click.echo(json.dumps(asdict(subject) | extras))
    else:
        click.echo(
            f"{printable(subject.name)}: {enrolled.added} added, {len(subject.enrolments)} enrolled in all "
            f"({printable(used.name)} recipe, {used.detector} detector)"
        )
    if subject.flagged:
        click.echo(
            f"Warning: {printable(subject.name)} is flagged. To other people's models, an enrolment looks like "
            "a print or a screen. If it is one, remove the person and enrol them again.",
            err=True,
        )
