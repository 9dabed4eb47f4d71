"""Every statement on subjects, enrolments, lessons and the site. Each runs in its caller's transaction."""

import secrets
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from itertools import groupby
from typing import NamedTuple

import sqlalchemy as sa

from bonaface.errors import InputError, UnknownSubjectError
from bonaface.store.tables import cohort, enrolments, lessons, site, subjects

MAX_NAME_LENGTH = 200


@dataclass(frozen=True)
class Capture:
    """What was learned from one presentation. `digest` identifies its pixels."""

    digest: str
    frames: int
    samples: bytes = field(repr=False)
    created: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))


@dataclass(frozen=True)
class Enrolment:
    """One enrolled presentation. It is `flagged` if other people's models take it for an attack."""

    created: str
    frames: int
    flagged: bool


@dataclass(frozen=True)
class Subject:
    name: str
    enrolments: tuple[Enrolment, ...]

    @property
    def flagged(self) -> bool:
        return any(enrolment.flagged for enrolment in self.enrolments)


class Site(NamedTuple):
    """The store's settings, and the versions that tell whether a cached model is current."""

    recipe: str | None
    threshold: float | None
    cohort_version: str | None
    subject_version: str | None


def clean_name(name: str, what: str = "subject's name") -> str:
    """One spelling for names that look the same, whichever keyboard or file system they came from."""
    if not isinstance(name, str):
        raise InputError(f"a {what} must be text, not {type(name).__name__}")
    name = unicodedata.normalize("NFC", name.strip())
    if not 0 < len(name) <= MAX_NAME_LENGTH or any(unicodedata.category(c) in ("Cc", "Cs") for c in name):
        raise InputError(f"a {what} must have 1 to {MAX_NAME_LENGTH} characters, and no control characters")
    return name


def unknown_subject(name: str) -> UnknownSubjectError:
    return UnknownSubjectError(f"nobody called {name!r} is enrolled")


# Built once, because every verification runs it.
_SITE = sa.select(
    site.c.recipe,
    site.c.threshold,
    site.c.cohort_version,
    sa.select(subjects.c.version).where(subjects.c.name == sa.bindparam("name")).scalar_subquery(),
)


def read_site(db: sa.Connection, subject: str | None = None) -> Site:
    return Site(*db.execute(_SITE, {"name": subject}).one())


def set_recipe(db: sa.Connection, recipe: str) -> None:
    db.execute(site.update().values(recipe=recipe))


def set_threshold(db: sa.Connection, threshold: float | None) -> None:
    db.execute(site.update().values(threshold=threshold))


def read_cohort(db: sa.Connection) -> tuple[bytes, bytes]:
    """Its samples and its model."""
    samples, model = db.execute(sa.select(cohort.c.samples, cohort.c.model)).one()
    return samples, model


def set_cohort(db: sa.Connection, samples_and_model: tuple[bytes, bytes] | None) -> None:
    db.execute(cohort.delete())
    if samples_and_model is not None:
        db.execute(cohort.insert().values(id=1, samples=samples_and_model[0], model=samples_and_model[1]))
    db.execute(site.update().values(cohort_version=samples_and_model and secrets.token_hex(16)))


def names(db: sa.Connection, limit: int | None = None) -> list[str]:
    """In order of first enrolment."""
    return list(db.scalars(sa.select(subjects.c.name).order_by(subjects.c.id).limit(limit)))


def list_subjects(db: sa.Connection, name: str | None = None) -> list[Subject]:
    """Everyone, or only the one of this name."""
    query = sa.select(subjects.c.name, enrolments.c.created, enrolments.c.frames, enrolments.c.flagged)
    query = query.join_from(subjects, enrolments).order_by(subjects.c.id, enrolments.c.id)
    rows = db.execute(query if name is None else query.where(subjects.c.name == name))
    found = [
        Subject(who, tuple(Enrolment(*row[1:]) for row in group))
        for who, group in groupby(rows, lambda r: r[0])
    ]
    return sorted(found, key=lambda subject: subject.name)


def id_of(name: str) -> sa.ScalarSelect[int]:
    return sa.select(subjects.c.id).where(subjects.c.name == name).scalar_subquery()


def _captures(table: sa.Table) -> sa.Select[str, int, bytes, str]:
    return sa.select(table.c.digest, table.c.frames, table.c.samples, table.c.created).order_by(table.c.id)


def read_captures(db: sa.Connection, name: str) -> list[Capture]:
    return [
        Capture(*row)
        for row in db.execute(_captures(enrolments).where(enrolments.c.subject_id == id_of(name)))
    ]


def read_model(db: sa.Connection, name: str) -> bytes:
    return db.execute(sa.select(subjects.c.model).where(subjects.c.name == name)).scalar_one()


def enrolled_as(db: sa.Connection, digest: str) -> list[str]:
    """Who was enrolled from the presentation of this digest."""
    query = sa.select(subjects.c.name).join_from(subjects, enrolments).where(enrolments.c.digest == digest)
    return list(db.scalars(query))


def add_enrolments(db: sa.Connection, name: str, captures: Iterable[Capture], model: bytes) -> None:
    """Add to a subject, new or not, with the model fitted on all that they then have."""
    values = {"version": secrets.token_hex(16), "model": model}
    if not db.execute(subjects.update().where(subjects.c.name == name).values(values)).rowcount:
        db.execute(subjects.insert().values(name=name, **values))
    for capture in captures:
        db.execute(enrolments.insert().values(subject_id=id_of(name), flagged=False, **asdict(capture)))


def set_flags(db: sa.Connection, name: str, flagged_digests: Sequence[str]) -> None:
    flagged = enrolments.c.digest.in_(flagged_digests)
    changed = (enrolments.c.subject_id == id_of(name)) & (enrolments.c.flagged != flagged)
    db.execute(enrolments.update().where(changed).values(flagged=flagged))


def remove_subject(db: sa.Connection, name: str) -> None:
    if not db.execute(subjects.delete().where(subjects.c.name == name)).rowcount:
        raise unknown_subject(name)


def is_taught(db: sa.Connection, digest: str) -> bool:
    return db.scalar(sa.select(lessons.c.id).where(lessons.c.digest == digest)) is not None


def add_lesson(db: sa.Connection, attack_type: str, capture: Capture) -> bool:
    """Whether the presentation was new."""
    if is_taught(db, capture.digest):
        return False
    db.execute(lessons.insert().values(attack_type=attack_type, **asdict(capture)))
    return True


def count_lessons(db: sa.Connection) -> dict[str, int]:
    """How many presentations of each attack type have been taught."""
    query = sa.select(lessons.c.attack_type, sa.func.count()).group_by(lessons.c.attack_type)
    # Sorted here, since each database has an alphabet of its own and a model must not depend on it.
    return dict(sorted((attack_type, count) for attack_type, count in db.execute(query)))


def read_lessons(db: sa.Connection, attack_type: str, latest: int | None = None) -> list[Capture]:
    query = _captures(lessons).where(lessons.c.attack_type == attack_type)
    rows = db.execute(query.order_by(None).order_by(lessons.c.id.desc()).limit(latest))
    return [Capture(*row) for row in rows][::-1]


def remove_lessons(db: sa.Connection, attack_type: str) -> int:
    return db.execute(lessons.delete().where(lessons.c.attack_type == attack_type)).rowcount
