"""Every statement on subjects, enrolments, lessons and the site."""

import secrets
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields
from itertools import groupby
from typing import Any

import sqlalchemy as sa

from bonaface.errors import InputError, unknown_subject
from bonaface.store.contents import ID_LENGTH, Enrolment, Record, StoreState, Subject
from bonaface.store.tables import embeddings, enrolments, lessons, site, subjects

# Built once, because every verification runs it.
_SITE = sa.select(
    site.c.recipe,
    site.c.threshold,
    site.c.cohort_version,
    sa.select(subjects.c.version).where(subjects.c.name == sa.bindparam("name")).scalar_subquery(),
    site.c.matcher,
    site.c.gallery_version,
)
# What may serve other people. The rest serves its own subject alone.
_SHARED = (enrolments.c.flagged == sa.false()) & (enrolments.c.learned == sa.false())


def id_of(name: str) -> sa.ScalarSelect[int]:
    return sa.select(subjects.c.id).where(subjects.c.name == name).scalar_subquery()


def _columns(table: sa.Table) -> list[sa.Column[Any]]:
    """Those of a `Record`, in its order."""
    return [table.c[item.name] for item in fields(Record) if item.name in table.c]


def _values(table: sa.Table, record: Record) -> dict[str, Any]:
    return {column.name: getattr(record, column.name) for column in _columns(table)}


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

    def set_matcher(self, name: str | None) -> None:
        """Without one, no embedding is kept."""
        self.connection.execute(site.update().values(matcher=name))
        if name is None:
            self.connection.execute(embeddings.delete())
        self._renew_gallery()

    def _renew_gallery(self) -> None:
        self.connection.execute(site.update().values(gallery_version=secrets.token_hex(16)))

    def read_gallery(self) -> list[tuple[str, bytes]]:
        """Every embedding with its subject's name, person by person."""
        query = sa.select(subjects.c.name, embeddings.c.embedding).join_from(subjects, embeddings)
        return list(map(tuple, self.connection.execute(query.order_by(subjects.c.id))))

    def renew_cohort(self) -> None:
        """Tell every cache that the site's enrolments or taught attacks have changed."""
        self.connection.execute(site.update().values(cohort_version=secrets.token_hex(16)))

    def names(self, limit: int | None = None) -> list[str]:
        """In order of first enrolment."""
        return list(self.connection.scalars(sa.select(subjects.c.name).order_by(subjects.c.id).limit(limit)))

    def list_subjects(self, name: str | None = None, *, matching: bool = False) -> list[Subject]:
        """Everyone, or only the one of this name. The caller may be `matching` before the store has a matcher."""
        short_id = sa.func.substr(enrolments.c.digest, 1, ID_LENGTH)
        needs_capture = (
            sa.true() if matching else sa.exists().where(site.c.matcher.is_not(None))
        ) & ~sa.exists().where(embeddings.c.subject_id == subjects.c.id)
        about = (
            enrolments.c.created,
            enrolments.c.frames,
            enrolments.c.flagged,
            short_id,
            enrolments.c.learned,
        )
        query = sa.select(subjects.c.name, needs_capture, *about)
        query = query.join_from(subjects, enrolments).order_by(subjects.c.id, enrolments.c.id)
        rows = self.connection.execute(query if name is None else query.where(subjects.c.name == name))
        found = [
            Subject(who, tuple(Enrolment(*row[2:]) for row in group), bool(needs))
            for (who, needs), group in groupby(rows, lambda row: row[:2])
        ]
        return sorted(found, key=lambda subject: subject.name)

    def read_subject(self, name: str, *, matching: bool = False) -> Subject:
        if not (found := self.list_subjects(name, matching=matching)):
            raise unknown_subject(name)
        return found[0]

    def enrolment_ids(self, name: str) -> set[str]:
        return {one.id for subject in self.list_subjects(name) for one in subject.enrolments}

    def read_enrolments(self, name: str, digest: str | None = None) -> list[Record]:
        """All of a person's, or only the one of this digest."""
        query = sa.select(*[*_columns(enrolments), embeddings.c.embedding]).outerjoin_from(
            enrolments, embeddings
        )
        query = query.where(enrolments.c.subject_id == id_of(name))
        query = query if digest is None else query.where(enrolments.c.digest == digest)
        return [Record(*row) for row in self.connection.execute(query.order_by(enrolments.c.id))]

    def shared_enrolments(self) -> list[tuple[int, int, str]]:
        """The id, the subject's id and the condition of each, oldest first."""
        query = sa.select(enrolments.c.id, enrolments.c.subject_id, enrolments.c.condition)
        return sorted(map(tuple, self.connection.execute(query.where(_SHARED))))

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
        wanted = _SHARED & (enrolments.c.condition == condition)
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
            row = enrolments.insert().values(subject_id=id_of(name), **_values(enrolments, record))
            number = self.connection.scalar(row.returning(enrolments.c.id))
            if record.embedding is not None:
                values = {"enrolment_id": number, "subject_id": id_of(name), "embedding": record.embedding}
                self.connection.execute(embeddings.insert().values(values))
                self._renew_gallery()

    def remove_enrolment(self, name: str, enrolment_id: str) -> None:
        found = self.read_subject(name).enrolments
        if (wanted := enrolment_id.strip().lower()) not in {one.id for one in found}:
            raise InputError(f"{name!r} has no enrolment with the id {enrolment_id!r}")
        if all(one.learned or one.id == wanted for one in found):
            raise InputError(
                f"that is the only enrolment of {name!r}; enrol another first, or remove the person"
            )
        theirs = enrolments.c.subject_id == id_of(name)
        self.connection.execute(enrolments.delete().where(theirs, enrolments.c.digest.startswith(wanted)))
        self._renew_subject(name)
        self._renew_gallery()

    def remove_learned(self, name: str, keep: int = 0) -> int:
        """All but the latest so many of a person's learned enrolments. Return how many went."""
        learned = sa.select(enrolments.c.id).where(
            enrolments.c.subject_id == id_of(name), enrolments.c.learned
        )
        if old := self.connection.scalars(learned.order_by(enrolments.c.id.desc())).all()[keep:]:
            self.connection.execute(enrolments.delete().where(enrolments.c.id.in_(old)))
            self._renew_subject(name)
        return len(old)

    def remove_subject(self, name: str) -> None:
        """With the taught attacks that are known to show them."""
        if self.connection.execute(lessons.delete().where(lessons.c.subject_id == id_of(name))).rowcount:
            self.renew_cohort()
        if not self.connection.execute(subjects.delete().where(subjects.c.name == name)).rowcount:
            raise unknown_subject(name)
        self._renew_gallery()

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

    def add_lesson(self, attack_type: str, record: Record, shows: str | None = None) -> bool:
        """Whether the presentation was new. One that is not may still learn whom it `shows`."""
        if new := not self.is_taught(record.digest):
            self.connection.execute(
                lessons.insert().values(attack_type=attack_type, **_values(lessons, record))
            )
            self.renew_cohort()
        if shows is not None:
            this = lessons.c.digest == record.digest
            self.connection.execute(lessons.update().where(this).values(subject_id=id_of(shows)))
        return new

    def lesson_subjects(self) -> dict[str, str | None]:
        """Whom each taught attack is known to show, by its digest."""
        query = sa.select(lessons.c.digest, subjects.c.name)
        query = query.outerjoin_from(lessons, subjects, lessons.c.subject_id == subjects.c.id)
        return dict(map(tuple, self.connection.execute(query)))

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
