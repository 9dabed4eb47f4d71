"""Copying people from one store to another, which is all that exporting and importing are."""

import os
import tempfile
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from bonaface.errors import InputError, unknown_subject
from bonaface.recipes.availability import pin_hashes
from bonaface.store.contents import Record
from bonaface.store.database import Database, Location
from bonaface.visible.enrolling import enrolment, identity
from bonaface.visible.enrolling.adoption import adopt
from bonaface.visible.judging import cohort, records
from bonaface.visible.judging.site import Site

if TYPE_CHECKING:
    from bonaface.store.transaction import Transaction


def transfer(source: Site, target: Site, names: Sequence[str] = (), *, merge: bool = False) -> list[str]:
    """Copy some people or everyone, with the threshold and the matcher. Return who was copied.

    Taught attacks may show anybody, so some people take along only those that are known to show them.
    The source is read a person at a time, so that its logins never wait for the whole copy.
    """
    recipe = pin_hashes(source.stored_recipe())
    with source.store.reading() as old:
        state, everyone = old.read_state(), old.names()
        lessons, shown = {kind: old.read_lessons(kind) for kind in old.count_lessons()}, old.lesson_subjects()
    if unknown := sorted(set(names) - set(everyone)):
        raise unknown_subject(unknown[0])
    copied = []
    with target.store.writing() as new, cohort.kept_current(new):
        adopt(target, new, recipe)
        _adopt_matcher(target, new, state.matcher)
        # The stricter threshold holds, so that nothing that either store refused passes after the move.
        thresholds = [one for one in (state.threshold, new.read_state().threshold) if one is not None]
        new.set_threshold(max(thresholds, default=None))
        for name in (name for name in everyone if not names or name in names):
            with source.store.reading() as old:
                theirs = old.read_enrolments(name)
            if theirs:  # Otherwise they were removed meanwhile.
                ours = new.read_enrolments(name)
                added = _new_to(name, ours, theirs, merge)
                _require_same_face(target, new, name, ours, added)
                enrolment.add(new, recipe, name, added)
                copied.append(name)
        for attack_type, some in lessons.items():
            for lesson in some:
                if not names or shown[lesson.digest] in names:
                    records.taught(lesson, attack_type)
                    new.add_lesson(attack_type, lesson, shown[lesson.digest])
        records.gallery(new.read_gallery())  # Embeddings that do not go together are named now.
    return copied


def _adopt_matcher(target: Site, db: Transaction, theirs: str | None) -> None:
    """An import never gives a store a matcher unasked, which would lock out those who are enrolled there."""
    ours = db.read_state().matcher or (target.named_matcher and target.named_matcher.name)
    if theirs and theirs != ours and (ours or db.names(1)):
        raise InputError(
            f"these people are recognised with the matcher {theirs!r}, and the store has {ours or 'none'}; import "
            "with that matcher, or run `bonaface subjects forget-matcher` on the file first"
        )
    if name := theirs or ours:
        db.set_matcher(name)


def _new_to(name: str, held: Sequence[Record], theirs: Sequence[Record], merge: bool) -> list[Record]:
    ours = {record.id: record for record in held}
    new = [one for one in theirs if one.id not in ours or (one.embedding and not ours[one.id].embedding)]
    if ours and ours.keys().isdisjoint(record.id for record in theirs) and not merge:
        raise InputError(
            f"both stores have someone called {name!r}, with no enrolment in common, so nothing was imported; "
            "if they are one person, import with `merge`"
        )
    for record in new:
        records.enrolled(record, name)  # Damage is named now, and not carried into another store.
    return new


def _require_same_face(
    site: Site, db: Transaction, name: str, held: Sequence[Record], added: Sequence[Record]
) -> None:
    ours, theirs = ([(name, one.embedding) for one in some if one.embedding] for some in (held, added))
    if ours and theirs and (matcher := site.matcher_for(db.read_state().matcher)):
        faces = [("the import", np.frombuffer(embedding, records.EMBEDDING)) for _, embedding in theirs]
        identity.require_theirs(matcher, records.gallery(ours), name, faces, force=True)


def export(source: Site, file: str | os.PathLike[str], names: Sequence[str]) -> list[str]:
    """An export is an SQLite store of its own, so it is versioned, private and migrated as stores are."""
    path = Path(file)
    if path.exists():
        raise InputError(f"{path} exists already; export to a new file")
    if not path.parent.is_dir():
        raise InputError(f"there is no folder {path.parent}")
    with tempfile.TemporaryDirectory(prefix=".export-", dir=path.parent) as scratch:
        unfinished = Path(scratch) / "people.db"
        with closing(Database(unfinished)) as target:
            copied = transfer(source, Site(target, extensions=source.extensions), names)
        unfinished.replace(path)
    return copied


def import_into(target: Site, location: Location, *, merge: bool) -> list[str]:
    with closing(Database(location)) as source:
        if source.name == target.store.name:
            raise InputError(f"{source.name} cannot be copied into itself")
        with source.unchanged() as readable:
            return transfer(Site(readable, extensions=target.extensions), target, merge=merge)
