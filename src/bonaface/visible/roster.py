"""Changes to who and what a store knows. Each is one transaction, which also brings the cohort up to date."""

import os
import tempfile
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import sqlalchemy as sa

from bonaface.errors import EnrolmentError, InputError, LimitError
from bonaface.recipes.recipe import Recipe
from bonaface.store import queries
from bonaface.store.database import Database
from bonaface.store.queries import Capture
from bonaface.visible import cohort
from bonaface.visible.records import join_samples, parse_recipe, recipe_of, require_same_recipe
from bonaface.visible.training import fit_subject

MAX_ENROLMENTS = 500  # for one subject


def _adopt(db: sa.Connection, recipe: Recipe) -> None:
    if (stored := queries.read_site(db).recipe) is None:
        queries.set_recipe(db, recipe.model_dump_json())
    else:
        require_same_recipe(parse_recipe(stored), recipe)


def _add(
    db: sa.Connection, recipe: Recipe, name: str, captures: Sequence[Capture], model: bytes | None
) -> int:
    """Add those captures that are new. `model`, if given, was fitted on `captures` alone."""
    known = queries.read_captures(db, name)
    digests = {capture.digest for capture in known}
    new = [capture for capture in captures if capture.digest not in digests]
    if any(queries.is_taught(db, capture.digest) for capture in new):
        raise EnrolmentError(
            f"a presentation of {name!r} has been taught as an attack, so it cannot be enrolled"
        )
    if len(known) + len(new) > MAX_ENROLMENTS:
        raise LimitError(f"{name!r} would be over the limit of {MAX_ENROLMENTS} enrolments")
    if new:
        if known or model is None:
            model = fit_subject(recipe, join_samples(known + new)).to_bytes()
        queries.add_enrolments(db, name, new, model)
    return len(new)


def enrol(store: Database, recipe: Recipe, name: str, captures: Sequence[Capture]) -> int:
    """Return how many of the captures were new."""
    # Fitted first if it can be, so that a refusal does not leave a new, empty store behind.
    model = None if store.exists else fit_subject(recipe, join_samples(captures)).to_bytes()
    with store.writing() as db:
        _adopt(db, recipe)
        if added := _add(db, recipe, name, captures, model):
            cohort.update(db, recipe, [name])
        return added


def remove(store: Database, recipe: Recipe, name: str) -> None:
    with store.writing() as db:
        was_member = name in cohort.members(db)
        queries.remove_subject(db, name)
        if was_member:
            cohort.update(db, recipe, refit=True)


def teach(store: Database, recipe: Recipe, attack_type: str, captures: Sequence[Capture]) -> int:
    """Return how many of the captures were new."""
    with store.writing() as db:
        if added := sum(queries.add_lesson(db, attack_type, capture) for capture in captures):
            cohort.update(db, recipe, refit=True)
        return added


def unteach(store: Database, recipe: Recipe, attack_type: str) -> int:
    """Return how many lessons were dropped."""
    with store.writing() as db:
        if not (dropped := queries.remove_lessons(db, attack_type)):
            raise InputError(f"no attack of the type {attack_type!r} has been taught")
        cohort.update(db, recipe, refit=True)
        return dropped


def transfer(source: Database, target: Database, names: Sequence[str] = ()) -> list[str]:
    """Copy some people or, by default, everyone with the lessons and the threshold. Return who was copied."""
    if source.name == target.name:
        raise InputError(f"{source.name} cannot be copied into itself")
    with source.reading() as old:
        site, everyone = queries.read_site(old), queries.names(old)
        recipe = recipe_of(site, source.name)
        if unknown := sorted(set(names) - set(everyone)):
            raise queries.unknown_subject(unknown[0])
        chosen = [name for name in everyone if not names or name in names]
        with target.writing() as new:
            # A threshold belongs to the people it was calibrated on, so it moves only into an empty store.
            if not names and not queries.names(new, 1):
                queries.set_threshold(new, site.threshold)
            _adopt(new, recipe)
            for name in chosen:
                _add(new, recipe, name, queries.read_captures(old, name), queries.read_model(old, name))
            for attack_type in [] if names else queries.count_lessons(old):
                for lesson in queries.read_lessons(old, attack_type):
                    queries.add_lesson(new, attack_type, lesson)
            cohort.update(new, recipe, chosen, refit=True)
    return chosen


def export(source: Database, file: str | os.PathLike[str], names: Sequence[str]) -> list[str]:
    """An export is an SQLite store of its own, so it is versioned, private and migrated as stores are."""
    path = Path(file)
    if path.exists():
        raise InputError(f"{path} exists already; export to a new file")
    if not path.parent.is_dir():
        raise InputError(f"there is no folder {path.parent}")
    with tempfile.TemporaryDirectory(prefix=".export-", dir=path.parent) as scratch:
        unfinished = Path(scratch) / "people.db"
        with closing(Database(unfinished)) as target:
            copied = transfer(source, target, names)
        unfinished.replace(path)
    return copied
