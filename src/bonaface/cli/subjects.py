"""`bonaface subjects`."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from bonaface.cli.options import matcher_option, store_option
from bonaface.cli.output import json_option, printable

if TYPE_CHECKING:
    from bonaface import Verifier
    from bonaface.store.contents import Subject


def _open(store: str | None, matcher: str | None = None) -> Verifier:
    from bonaface import Verifier

    # The store may be named before the subcommand or after it.
    context = click.get_current_context()
    before = context.parent.params["store"] if context.parent else None
    typed = context.get_parameter_source("store") is click.core.ParameterSource.COMMANDLINE
    return context.with_resource(Verifier(store if typed else before, matcher=matcher))


def _line(subject: Subject, as_json: bool) -> str:
    if as_json:
        return json.dumps(asdict(subject) | {"flagged": subject.flagged})
    learned = sum(one.learned for one in subject.enrolments)
    notes = {
        f"{learned} learned": learned,
        "flagged": subject.flagged,
        "needs a capture": subject.needs_capture,
    }
    about = [
        f"{len(subject.enrolments) - learned} enrolled",
        *(note for note, holds in notes.items() if holds),
    ]
    return f"{printable(subject.name)}\t{', '.join(about)}"


@click.group()
@store_option
def subjects(store: str | None) -> None:
    """List, show, remove, export and import people."""


@subjects.command("list")
@store_option
@matcher_option
@json_option
def list_all(store: str | None, matcher: str | None, as_json: bool) -> None:
    """List everyone who is enrolled."""
    verifier = _open(store, matcher)
    if not verifier.store.exists:
        click.echo(f"There is no store at {printable(verifier.store.name)} yet", err=True)
    for subject in verifier.subjects():
        click.echo(_line(subject, as_json))


@subjects.command()
@click.argument("name")
@store_option
@json_option
def show(name: str, store: str | None, as_json: bool) -> None:
    """Show a person's enrolments."""
    subject = _open(store).subject(name)
    click.echo(_line(subject, as_json))
    for enrolment in () if as_json else subject.enrolments:
        warning = ", flagged: looks like a print or a screen" if enrolment.flagged else ""
        warning += ", learned" if enrolment.learned else ""
        click.echo(f"  {enrolment.id}  {enrolment.created}  {enrolment.frames} frames{warning}")


@subjects.command()
@click.argument("name")
@click.option("--enrolment", metavar="ID", help="Only this one, as `show` names it.")
@store_option
def remove(name: str, enrolment: str | None, store: str | None) -> None:
    """Erase a person from the store and its models."""
    (verifier := _open(store)).remove(name, enrolment)
    click.echo(f"Removed {'one enrolment of ' if enrolment else ''}{printable(name)}")
    with verifier.store.reading() as db:
        untied = list(db.lesson_subjects().values()).count(None)
    if untied and not enrolment:
        advice = "If one shows this person, forget its type with `bonaface teach --undo --attack-type TYPE`."
        click.echo(
            f"Taught attacks that were kept, since nobody said whom they show: {untied}. {advice}", err=True
        )


@subjects.command()
@click.argument("name", required=False)
@store_option
def forget_learned(name: str | None, store: str | None) -> None:
    """Remove the enrolments that were learned of NAME, or of everyone."""
    click.echo(f"Learned enrolments removed: {_open(store).forget_learned(name)}")


@subjects.command()
@store_option
@click.confirmation_option(prompt="Nobody will be recognised, and `verify` will pass any live face. Go on?")
def forget_matcher(store: str | None) -> None:
    """Erase every embedding, and with them the store's matcher."""
    _open(store).forget_matcher()
    click.echo("The store has no matcher now")


@subjects.command()
@click.argument("file")
@click.argument("names", nargs=-1)
@store_option
def export(file: str, names: tuple[str, ...], store: str | None) -> None:
    """Write everyone to a new FILE, or only NAMES and the taught attacks that are known to show them."""
    click.echo(f"Exported {len(_open(store).export_to(file, *names))} to {printable(file)}")


@subjects.command("import")
@click.argument("file")
@click.option("--merge", is_flag=True, help="People of the same name in both stores are the same people.")
@store_option
@matcher_option
def import_all(file: str, merge: bool, store: str | None, matcher: str | None) -> None:
    """Add everyone from an exported FILE."""
    click.echo(f"Imported {len(_open(store, matcher).import_from(file, merge=merge))}")
