"""Every statement on attempts and strikes. Each runs in its caller's transaction."""

from typing import NamedTuple

import sqlalchemy as sa

from bonaface.store.queries import id_of
from bonaface.store.tables import attempts, strikes, subjects


class Record(NamedTuple):
    subject: str
    status: str
    expires: float
    sealed: bytes | None


def add(db: sa.Connection, digest: str, name: str, status: str, expires: float) -> None:
    db.execute(
        attempts.insert().values(digest=digest, subject_id=id_of(name), status=status, expires=expires)
    )


def read(db: sa.Connection, digest: str, now: float) -> Record | None:
    """The attempt, unless it has expired."""
    query = sa.select(subjects.c.name, attempts.c.status, attempts.c.expires, attempts.c.sealed)
    query = query.join_from(subjects, attempts).where(attempts.c.digest == digest, attempts.c.expires > now)
    row = db.execute(query).one_or_none()
    return None if row is None else Record(*row)


def update(db: sa.Connection, digest: str, status: str, expires: float, sealed: bytes | None = None) -> None:
    values = {"status": status, "expires": expires, "sealed": sealed}
    db.execute(attempts.update().where(attempts.c.digest == digest).values(values))


def _standing(name: str, now: float) -> sa.ColumnElement[bool]:
    return (strikes.c.subject_id == id_of(name)) & (strikes.c.expires > now)


def read_strikes(db: sa.Connection, name: str, now: float) -> list[float]:
    """When each of a subject's strikes expires, the latest first."""
    query = sa.select(strikes.c.expires).where(_standing(name, now))
    return list(db.scalars(query.order_by(strikes.c.expires.desc())))


def add_strike(db: sa.Connection, digest: str, name: str, expires: float) -> None:
    db.execute(strikes.insert().values(digest=digest, subject_id=id_of(name), expires=expires))


def prolong_strikes(db: sa.Connection, name: str, now: float, expires: float) -> None:
    db.execute(strikes.update().where(_standing(name, now)).values(expires=expires))


def remove_strike(db: sa.Connection, digest: str) -> None:
    db.execute(strikes.delete().where(strikes.c.digest == digest))


def remove_strikes(db: sa.Connection, name: str) -> None:
    db.execute(strikes.delete().where(strikes.c.subject_id == id_of(name)))


def any_expired(db: sa.Connection, now: float) -> bool:
    return any(db.scalar(sa.exists().where(table.c.expires <= now).select()) for table in (attempts, strikes))


def remove_expired(db: sa.Connection, now: float) -> None:
    for table in (attempts, strikes):
        db.execute(table.delete().where(table.c.expires <= now))
