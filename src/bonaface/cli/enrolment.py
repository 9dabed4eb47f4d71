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
@click.option("--force", is_flag=True, help="Enrol a capture although it looks like a print or a screen.")
@store_option
@preset_option
@recipe_option
@device_option
@json_option
def enroll(
    name: str,
    media: tuple[str, ...],
    force: bool,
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
        enrolled = verifier.enroll(
            name, *media, force=force, progress=partial(progress, description="Enrolling")
        )
        used, cues = verifier.recipe, verifier.evidence(name)
    subject = enrolled.subject
    if as_json:
        extras = {
            "added": enrolled.added,
            "flagged": subject.flagged,
            "detector": used.detector,
            "cues": cues,
        }
        click.echo(json.dumps(asdict(subject) | extras))
    else:
        click.echo(
            f"{printable(subject.name)}: {enrolled.added} added, {len(subject.enrolments)} enrolled in all "
            f"({printable(used.name)} recipe, {used.detector} detector)\nEvidence: {printable(', '.join(cues))}"
        )
    if subject.flagged:
        click.echo(
            f"Warning: {printable(subject.name)} is flagged: an enrolment looks like a print or a screen, and lets "
            "such pictures pass for them. If it is one, remove it with `bonaface subjects remove --enrolment`.",
            err=True,
        )
