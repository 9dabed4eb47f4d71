"""Every statement on the decisions that are kept. Each runs in its caller's transaction."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import sqlalchemy as sa

from bonaface.store.attempts import Applicant, Claimant, owner
from bonaface.store.tables import attempts, decisions
from bonaface.store.transaction import Transaction, id_of


class Row(NamedTuple):
    reference: str
    verdict: str
    expires: float
    sealed: bytes
    sealed_face: bytes | None


@dataclass(frozen=True)
class Selection:
    """Decisions that meet all of these. `before` is the reference of a later one."""

    reference: str | None = None
    owners: Sequence[Claimant] = ()
    refused: bool = False
    before: str | None = None


def add(db: Transaction, row: Row, owners: Sequence[Claimant]) -> None:
    """It will be erased with any of its owners, so it is not added if one of them has just been."""
    for who in owners:
        if isinstance(who, Applicant):
            present = sa.exists().where(attempts.c.applicant == who.digest)
        else:
            present = id_of(who).exists()
        if not db.connection.scalar(present.select()):
            return
    whose = {column: value for who in owners for column, value in owner(who).items()}
    db.connection.execute(decisions.insert().values(**row._asdict(), **whose))


def read(db: Transaction, wanted: Selection, now: float, limit: int, *, faces: bool) -> list[Row]:
    """The latest first."""
    face = decisions.c.sealed_face if faces else sa.null()
    query = sa.select(*(decisions.c[name] for name in Row._fields[:-1]), face).where(
        decisions.c.expires > now
    )
    for who in wanted.owners:
        query = query.where(*(decisions.c[column] == value for column, value in owner(who).items()))
    if wanted.reference is not None:
        query = query.where(decisions.c.reference == wanted.reference)
    if wanted.refused:
        query = query.where(decisions.c.verdict != "live")
    if wanted.before is not None:
        later = decisions.alias()
        place = sa.select(later.c.id).where(later.c.reference == wanted.before)
        query = query.where(decisions.c.id < place.scalar_subquery())
    return [
        Row._make(row) for row in db.connection.execute(query.order_by(decisions.c.id.desc()).limit(limit))
    ]


def remove(db: Transaction, reference: str) -> bool:
    return bool(db.connection.execute(decisions.delete().filter_by(reference=reference)).rowcount)


def remove_applicant(db: Transaction, who: Applicant) -> int:
    """Their attempts go too, since those hold a face. Return how many decisions there were."""
    db.connection.execute(attempts.delete().filter_by(**owner(who)))
    return db.connection.execute(decisions.delete().filter_by(**owner(who))).rowcount
