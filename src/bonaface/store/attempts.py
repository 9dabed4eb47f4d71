"""Every statement on attempts and strikes. Each runs in its caller's transaction."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple, Self

import sqlalchemy as sa

from bonaface.names import clean_name
from bonaface.store.tables import attempts, decisions, strikes, subjects
from bonaface.store.transaction import Transaction, id_of

EXPIRING = attempts, strikes, decisions


@dataclass(frozen=True)
class Applicant:
    """Someone who is not enrolled. The caller chooses their `id`, of which only the digest is kept in the clear."""

    digest: str
    id: str | None = field(default=None, compare=False, repr=False)

    @classmethod
    def of(cls, chosen_id: str) -> Self:
        chosen_id = clean_name(chosen_id, "stranger's id")
        return cls(hashlib.sha256(chosen_id.encode()).hexdigest(), chosen_id)


type Claimant = str | Applicant
"""Whose attempts and lock these are: a subject, by name, or an applicant."""


@dataclass(frozen=True)
class ChallengeOptions:
    """The arguments of `Verifier.challenge` that the creator of an attempt chose."""

    moves: tuple[str, ...]
    pace: float = 1


class Row(NamedTuple):
    claimant: Claimant
    status: str
    expires: float
    sealed: bytes | None
    challenge: ChallengeOptions | None
    case: bytes | None


def owner(who: Claimant) -> dict[str, Any]:
    """The column that says whose a row is, in any table, and its value."""
    return {"applicant": who.digest} if isinstance(who, Applicant) else {"subject_id": id_of(who)}


def add(
    db: Transaction,
    digest: str,
    who: Claimant,
    status: str,
    expires: float,
    challenge: ChallengeOptions | None,
    case: bytes,
) -> None:
    options = challenge and json.dumps(asdict(challenge))
    db.connection.execute(
        attempts.insert().values(
            digest=digest, status=status, expires=expires, challenge=options, sealed_case=case, **owner(who)
        )
    )


def read(db: Transaction, digest: str, now: float) -> Row | None:
    """The attempt, unless it has expired."""
    query = sa.select(subjects.c.name, attempts).outerjoin_from(attempts, subjects)
    row = db.connection.execute(
        query.where(attempts.c.digest == digest, attempts.c.expires > now)
    ).one_or_none()
    if row is None:
        return None
    options = row.challenge and json.loads(row.challenge)
    challenge = ChallengeOptions(tuple(options["moves"]), options["pace"]) if options else None
    return Row(
        Applicant(row.applicant) if row.applicant else row.name,
        row.status,
        row.expires,
        row.sealed,
        challenge,
        row.sealed_case,
    )


def update(db: Transaction, digest: str, status: str, expires: float, sealed: bytes | None = None) -> None:
    values = {"status": status, "expires": expires, "sealed": sealed}
    db.connection.execute(attempts.update().where(attempts.c.digest == digest).values(values))


def tie_to(db: Transaction, digest: str, name: str) -> None:
    """An applicant's attempt in which a subject was recognised is erased with that subject, even one who is gone."""
    this = attempts.c.digest == digest
    db.connection.execute(attempts.update().where(this).values(subject_id=id_of(name)))
    db.connection.execute(attempts.delete().where(this, attempts.c.subject_id.is_(None)))


def mark_read(db: Transaction, digest: str) -> bool:
    """Whether this is the first time."""
    unread = attempts.update().where(attempts.c.digest == digest, ~attempts.c.was_read)
    return bool(db.connection.execute(unread.values(was_read=True)).rowcount)


def read_strikes(db: Transaction, who: Claimant, now: float) -> list[float]:
    """When each of their strikes expires, the latest first."""
    query = sa.select(strikes.c.expires).filter_by(**owner(who)).where(strikes.c.expires > now)
    return list(db.connection.scalars(query.order_by(strikes.c.expires.desc())))


def add_strike(db: Transaction, digest: str, who: Claimant, expires: float) -> None:
    db.connection.execute(strikes.insert().values(digest=digest, expires=expires, **owner(who)))


def prolong_strikes(db: Transaction, who: Claimant, now: float, expires: float) -> None:
    db.connection.execute(
        strikes.update().filter_by(**owner(who)).where(strikes.c.expires > now).values(expires=expires)
    )


def remove_strike(db: Transaction, digest: str) -> None:
    db.connection.execute(strikes.delete().where(strikes.c.digest == digest))


def remove_strikes(db: Transaction, who: Claimant) -> None:
    db.connection.execute(strikes.delete().filter_by(**owner(who)))


def any_expired(db: Transaction, now: float) -> bool:
    return any(db.connection.scalar(sa.exists().where(table.c.expires <= now).select()) for table in EXPIRING)


def remove_expired(db: Transaction, now: float) -> None:
    for table in EXPIRING:
        db.connection.execute(table.delete().where(table.c.expires <= now))
