"""Every statement on subjects, enrolments, lessons and the site."""

import secrets
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, fields
from itertools import groupby
from typing import Any

import sqlalchemy as sa

from bonaface.errors import InputError, unknown_subject
from bonaface.store.contents import ID_LENGTH, Enrolment, Record, StoreState, Subject
from bonaface.store.tables import enrolments, lessons, site, subjects

# Built once, because every verification runs it.
_SITE = sa.select(
    site.c.recipe,
    site.c.threshold,
    site.c.cohort_version,
    sa.select(subjects.c.version).where(subjects.c.name == sa.bindparam("name")).scalar_subquery(),
)


def id_of(name: str) -> sa.ScalarSelect[int]:
    return sa.select(subjects.c.id).where(subjects.c.name == name).scalar_subquery()


def _columns(table: sa.Table) -> list[sa.Column[Any]]:
    """Those of a `Record`, in its order."""
    return [table.c[item.name] for item in fields(Record) if item.name in table.c]


class Transaction:
    """What `Database.reading` and `Database.writing` give. Nothing outside this package writes SQL."""

    def __init__(self, connection: sa.Connection) -> None:
        self.connection = connection

    def read_state(self, subject: str | None = None) -> StoreState:
        return StoreState(*self.connection.execute(_SITE, {"name": subject}).one())

    def set_recipe(self, recipe: str) -> None:
        self.connection.execute(site.update().values(recipe=recipe))

    def set_threshold(self, threshold: float | None) -> None:
        self.connection.execute(site.update().values(threshold=threshold))

    def renew_cohort(self) -> None:
        """Tell every cache that the site's enrolments or taught attacks have changed."""
        self.connection.execute(site.update().values(cohort_version=secrets.token_hex(16)))

    def names(self, limit: int | None = None) -> list[str]:
        """In order of first enrolment."""
        return list(self.connection.scalars(sa.select(subjects.c.name).order_by(subjects.c.id).limit(limit)))

    def list_subjects(self, name: str | None = None) -> list[Subject]:
        """Everyone, or only the one of this name."""
        short_id = sa.func.substr(enrolments.c.digest, 1, ID_LENGTH)
        query = sa.select(
            subjects.c.name, enrolments.c.created, enrolments.c.frames, enrolments.c.flagged, short_id
        )
        query = query.join_from(subjects, enrolments).order_by(subjects.c.id, enrolments.c.id)
        rows = self.connection.execute(query if name is None else query.where(subjects.c.name == name))
        found = [
            Subject(who, tuple(Enrolment(*row[1:]) for row in group))
            for who, group in groupby(rows, lambda r: r[0])
        ]
        return sorted(found, key=lambda subject: subject.name)

    def read_subject(self, name: str) -> Subject:
        if not (found := self.list_subjects(name)):
            raise unknown_subject(name)
        return found[0]

    def enrolment_ids(self, name: str) -> set[str]:
        return {one.id for subject in self.list_subjects(name) for one in subject.enrolments}

    def read_enrolments(self, name: str, digest: str | None = None) -> list[Record]:
        """All of a person's, or only the one of this digest."""
        query = sa.select(*_columns(enrolments)).where(enrolments.c.subject_id == id_of(name))
        query = query if digest is None else query.where(enrolments.c.digest == digest)
        return [Record(*row) for row in self.connection.execute(query.order_by(enrolments.c.id))]

    def unflagged_enrolments(self) -> list[tuple[int, int, str]]:
        """The id, the subject's id and the condition of each, oldest first."""
        query = sa.select(enrolments.c.id, enrolments.c.subject_id, enrolments.c.condition)
        return sorted(map(tuple, self.connection.execute(query.where(enrolments.c.flagged == sa.false()))))

    def describe_enrolments(self, ids: Sequence[int]) -> list[tuple[Any, ...]]:
        """Enough to tell whether these are still the same, although SQLite gives a deleted row's id to the next."""
        query = sa.select(enrolments.c.id, enrolments.c.digest, sa.func.length(enrolments.c.samples))
        return sorted(map(tuple, self.connection.execute(query.where(enrolments.c.id.in_(ids)))))

    def read_enrolments_by_id(self, ids: Sequence[int]) -> list[tuple[str, Record]]:
        """Each with its subject's name."""
        query = sa.select(subjects.c.name, *_columns(enrolments)).join_from(subjects, enrolments)
        rows = self.connection.execute(query.where(enrolments.c.id.in_(ids)).order_by(enrolments.c.id))
        return [(name, Record(*row)) for name, *row in rows]

    def count_simulations(self, condition: str) -> int:
        wanted = (enrolments.c.flagged == sa.false()) & (enrolments.c.condition == condition)
        return self.connection.scalar(sa.select(sa.func.sum(enrolments.c.simulations)).where(wanted)) or 0

    def enrolled_as(self, digest: str) -> list[str]:
        """Who was enrolled from the presentation of this digest."""
        query = (
            sa.select(subjects.c.name).join_from(subjects, enrolments).where(enrolments.c.digest == digest)
        )
        return list(self.connection.scalars(query))

    def _renew_subject(self, name: str) -> None:
        version = secrets.token_hex(16)
        if not self.connection.execute(
            subjects.update().where(subjects.c.name == name).values(version=version)
        ).rowcount:
            self.connection.execute(subjects.insert().values(name=name, version=version))

    def add_enrolments(self, name: str, records: Iterable[Record]) -> None:
        """Add to a subject, new or not. Each replaces any enrolment of theirs with its digest."""
        self._renew_subject(name)
        theirs = enrolments.c.subject_id == id_of(name)
        for record in records:
            self.connection.execute(enrolments.delete().where(theirs, enrolments.c.digest == record.digest))
            self.connection.execute(enrolments.insert().values(subject_id=id_of(name), **asdict(record)))

    def remove_enrolment(self, name: str, enrolment_id: str) -> None:
        ids = self.enrolment_ids(name)
        if (wanted := enrolment_id.strip().lower()) not in ids:
            raise InputError(f"{name!r} has no enrolment with the id {enrolment_id!r}")
        if len(ids) == 1:
            raise InputError(
                f"that is the only enrolment of {name!r}; enrol another first, or remove the person"
            )
        theirs = enrolments.c.subject_id == id_of(name)
        self.connection.execute(enrolments.delete().where(theirs, enrolments.c.digest.startswith(wanted)))
        self._renew_subject(name)

    def remove_subject(self, name: str) -> None:
        if not self.connection.execute(subjects.delete().where(subjects.c.name == name)).rowcount:
            raise unknown_subject(name)

    def rewrite_samples(self, convert: Callable[[str | None, bytes], bytes]) -> None:
        """Of every enrolment and lesson, one at a time. `convert` is told whose each is, or None for a lesson."""
        people = sa.select(enrolments.c.id, subjects.c.name).join_from(enrolments, subjects)
        for table, owners in (enrolments, people), (lessons, sa.select(lessons.c.id, sa.null())):
            for number, name in self.connection.execute(owners).all():
                samples = self.connection.execute(
                    sa.select(table.c.samples).where(table.c.id == number)
                ).scalar_one()
                self.connection.execute(
                    table.update().where(table.c.id == number).values(samples=convert(name, samples))
                )
        self.renew_cohort()

    def is_taught(self, digest: str) -> bool:
        return self.connection.scalar(sa.select(lessons.c.id).where(lessons.c.digest == digest)) is not None

    def add_lesson(self, attack_type: str, record: Record) -> bool:
        """Whether the presentation was new."""
        if self.is_taught(record.digest):
            return False
        values = {column.name: getattr(record, column.name) for column in _columns(lessons)}
        self.connection.execute(lessons.insert().values(attack_type=attack_type, **values))
        self.renew_cohort()
        return True

    def count_lessons(self) -> dict[str, int]:
        """How many presentations of each attack type have been taught."""
        query = sa.select(lessons.c.attack_type, sa.func.count()).group_by(lessons.c.attack_type)
        # Sorted here, since each database has an alphabet of its own and a model must not depend on it.
        return dict(sorted((attack_type, count) for attack_type, count in self.connection.execute(query)))

    def read_lessons(self, attack_type: str, latest: int | None = None) -> list[Record]:
        query = sa.select(*_columns(lessons)).where(lessons.c.attack_type == attack_type)
        return [
            Record(*row) for row in self.connection.execute(query.order_by(lessons.c.id.desc()).limit(latest))
        ][::-1]

    def remove_lessons(self, attack_type: str) -> int:
        self.renew_cohort()
        return self.connection.execute(lessons.delete().where(lessons.c.attack_type == attack_type)).rowcount
