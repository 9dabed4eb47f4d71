"""`bonaface enroll`."""

import json
import os
import shlex
import sys
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from bonaface.cli.options import device_option, matcher_option, preset_option, recipe_option, store_option
from bonaface.cli.output import json_option, printable, progress

if TYPE_CHECKING:
    from bonaface import Verifier
    from bonaface.store.contents import Enrolment, Subject

with_bar = partial(progress, description="Enrolling")


@click.command()
@click.argument("name", required=False)
@click.argument("media", nargs=-1)
@click.option(
    "--from",
    "source",
    type=click.Path(exists=True),
    metavar="FOLDER|MANIFEST",
    help="Enrol everyone in a folder with a subfolder for each person, or in a manifest.",
)
@click.option(
    "--force", is_flag=True, help="Enrol a capture although it looks like a print, or like another person."
)
@store_option
@matcher_option
@preset_option
@recipe_option
@device_option
@json_option
def enroll(
    name: str | None,
    media: tuple[str, ...],
    source: str | None,
    force: bool,
    store: str | None,
    matcher: str | None,
    preset: str | None,
    recipe: str | None,
    device: str,
    as_json: bool,
) -> None:
    """Learn a person, or everyone, from genuine captures.

    Each MEDIA is an image, a video or a folder of frames. Enrol again to add a condition, such as another room.
    With --from, a capture that is refused stops no others, and the exit status is then 2.
    """
    from bonaface import Verifier

    if source is not None and (name is not None or force):
        raise click.UsageError("--from takes no NAME, MEDIA or --force")
    with Verifier(store, preset=preset, recipe=recipe, device=device, matcher=matcher) as verifier:
        if source is not None:
            _everyone(verifier, source, as_json)
        else:
            _one(verifier, _checked(name, media), media, force, as_json)


def _is_a_path(name: str, media: tuple[str, ...]) -> bool:
    """A shell expands `enroll staff/*` to a list of paths, and the first would be taken for the name."""
    from bonaface.media.presentations import is_media

    if not os.path.exists(name):  # noqa: PTH110 (pathlib's can raise)
        return False
    if Path(name).name != name or is_media(Path(name)) or not media:
        return True
    # A person may well have a folder of their name. But `enroll *` gives everything here, others' folders too.
    everything = {name, *media} == {entry.name for entry in Path().glob("[!.]*")}
    return everything and Path(name).is_dir() and any(Path(item).is_dir() for item in {*media} - {name})


def _checked(name: str | None, media: tuple[str, ...]) -> str:
    if name and _is_a_path(name, media):
        folder = printable(str(Path(name).parent) if media else name)
        raise click.UsageError(
            f"{printable(name)} is a path, not a person's name. With a subfolder for each person, run "
            f"`bonaface enroll --from {folder}`; for one person, `bonaface enroll NAME MEDIA...`"
        )
    if name is None or not media:
        raise click.UsageError("give NAME and MEDIA, or --from")
    return name


def _everyone(verifier: Verifier, source: str, as_json: bool) -> None:
    done = verifier.enroll_from(source, progress=with_bar)
    for message in done.refused:
        click.echo(f"Refused: {printable(message)}", err=True)
    summary = (
        f"People: {len(done.added)}. Captures: {sum(done.added.values())} added, {done.unchanged} enrolled before. "
        f"Refusals: {len(done.refused)}."
    )
    click.echo(json.dumps(asdict(done)) if as_json else summary)
    sys.exit(2 if done.refused else 0)


def _one(verifier: Verifier, name: str, media: tuple[str, ...], force: bool, as_json: bool) -> None:
    enrolled = verifier.enroll(name, *media, force=force, progress=with_bar)
    subject, used, cues = enrolled.subject, verifier.recipe, verifier.evidence(name)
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
    for flagged in (one for one in subject.enrolments if one.flagged):
        click.echo(
            f"Warning: {printable(subject.name)} is flagged: an enrolment looks like a print or a screen, and lets "
            f"such pictures pass for them. If it is one, run: {printable(_removal(verifier, subject, flagged))}",
            err=True,
        )


def _removal(verifier: Verifier, subject: Subject, unwanted: Enrolment) -> str:
    """The command that removes an enrolment, with its person if they have no other. It shows no store's password."""
    store = ["--store", str(verifier.store.path)] if verifier.store.path else []
    others = any(not one.learned for one in subject.enrolments if one != unwanted)
    only = ["--enrolment", unwanted.id] if others else []
    command = shlex.join(["bonaface", "subjects", "remove", *store, *only, "--", subject.name])
    return command if store else f"{command}  # with BONAFACE_STORE set to the store's URL"
