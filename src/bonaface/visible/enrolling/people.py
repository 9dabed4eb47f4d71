"""Enrolling everyone in a manifest, or in a folder that has a subfolder for each person."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from bonaface.errors import InputError
from bonaface.machine import Progress, parallel_map
from bonaface.manifests import read_manifest
from bonaface.media.presentations import is_media, natural_order
from bonaface.names import clean_name
from bonaface.store.contents import Record
from bonaface.visible.enrolling.enrolment import Enroller
from bonaface.visible.judging.site import Site

LITTER = frozenset({"__MACOSX", "@eaDir", "$RECYCLE.BIN"})  # what archivers and file servers leave about


@dataclass
class BulkEnrolled:
    """How many presentations were `added` for each person, how many were there already, and why any were refused."""

    added: dict[str, int] = field(default_factory=dict)
    unchanged: int = 0
    refused: list[str] = field(default_factory=list)


def enrol_everyone(site: Site, source: str | os.PathLike[str], progress: Progress) -> BulkEnrolled:
    people, refused = list_people(source)
    done = BulkEnrolled(refused=refused)
    for name, paths in progress(list(people.items())):
        enroller = Enroller(site, name, len(paths))
        outcomes = list(parallel_map(partial(_read_or_refuse, enroller), paths))
        refused += [outcome for outcome in outcomes if isinstance(outcome, str)]
        try:
            if not (taken := [outcome for outcome in outcomes if not isinstance(outcome, str)]):
                raise InputError(f"{name!r} has no capture that could be enrolled")
            done.added[name] = enroller.commit(taken)
            done.unchanged += len(taken) - done.added[name]
        except InputError as error:
            refused.append(str(error))
    return done


def _read_or_refuse(enroller: Enroller, path: Path) -> Record | str | None:
    try:
        return enroller.read(path)
    except InputError as error:
        return str(error)


def list_people(source: str | os.PathLike[str]) -> tuple[dict[str, list[Path]], list[str]]:
    """Each person's presentations, and a message for each capture or folder that is nobody's."""
    people, refused = dict[str, list[Path]](), []
    for place, name, paths in _in_folder(Path(source)) if Path(source).is_dir() else _in_manifest(source):
        try:
            if name is None:
                raise InputError("it is in nobody's folder")
            people.setdefault(clean_name(name), []).extend(paths)
        except InputError as error:
            refused.append(f"{place}: {error}")
    return people, refused


def _in_folder(source: Path) -> Sequence[tuple[Path, str | None, list[Path]]]:
    if not any(map(Path.is_dir, entries := _entries(source))):
        raise InputError(f"{source} has no subfolders; put each person's captures in a folder of their name")
    return [(path, path.name, _entries(path)) if path.is_dir() else (path, None, []) for path in entries]


def _in_manifest(source: str | os.PathLike[str]) -> Sequence[tuple[Path, str | None, list[Path]]]:
    rows = read_manifest(Path(source), require=["subject"])
    if not (rows := [row for row in rows if row.label != "attack" and row.split in (None, "enrol")]):
        raise InputError(f"{source} has no row to enrol: each is an attack, or of a split other than enrol")
    return [(row.path, row.subject, [row.path]) for row in rows]


def _entries(folder: Path) -> list[Path]:
    visible = [path for path in folder.iterdir() if not path.name.startswith(".") and path.name not in LITTER]
    return sorted(
        (path for path in visible if path.is_dir() or is_media(path)),
        key=lambda path: natural_order(path.name),
    )
