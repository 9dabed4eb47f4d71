"""Single-use, short-lived attempts, and the lock that repeated failures bring.

An attempt has two secrets. Its `id` stays on the integrator's server and reads the outcome. Its `token`, which
is derived from the id, goes to the browser and takes one challenge or uploads one capture. The store holds neither:
only the token's digest, and the result encrypted under the token. So a copy of the store, or a backup, shows no face.

Attempts are those of an enrolled subject or of an applicant. For an applicant's, `subject` is None throughout.
"""

import base64
import hmac
import io
import json
import math
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING

import numpy as np
from cryptography.fernet import Fernet

from bonaface.errors import BonafaceError, unknown_subject
from bonaface.names import clean_name
from bonaface.results import Reason, Result, Verdict
from bonaface.store import attempts as records
from bonaface.store.attempts import Applicant, Claimant
from bonaface.store.attempts import ChallengeOptions as ChallengeOptions
from bonaface.store.database import Database

if TYPE_CHECKING:
    from bonaface.store.transaction import Transaction

# Starts both secrets of a challenge, so that a page knows what to do with a token. The store has the last word.
CHALLENGE_PREFIX = "ch_"


class UnknownAttemptError(BonafaceError, LookupError):
    """An attempt that never was, has expired, or went with its subject."""


class UsedAttemptError(BonafaceError):
    """A second submission."""


class WrongKindError(BonafaceError):
    """A challenge's token that is used for an upload, or the reverse."""


class LockedError(BonafaceError):
    """Someone whose attempts are refused for `seconds` more."""

    def __init__(self, seconds: int) -> None:
        super().__init__(f"too many failed attempts; try again in {math.ceil(seconds / 60)} min")
        self.seconds = seconds


class Status(StrEnum):
    """`UNUSABLE` is a submission that could not be read, and so has no verdict."""

    PENDING = "pending"
    JUDGING = "judging"
    JUDGED = "judged"
    UNUSABLE = "unusable"


@dataclass(frozen=True)
class Rules:
    """An attempt waits `lifetime` seconds for its capture, and its outcome as long again for its reader.

    `max_failures` failures, each within `lock_seconds` of the one before, lock someone out for `lock_seconds`.
    """

    lifetime: float = 180
    max_failures: int = 5
    lock_seconds: float = 900


@dataclass(frozen=True)
class Ticket:
    id: str = field(repr=False)
    token: str = field(repr=False)
    subject: str | None
    expires: float
    challenge: bool


@dataclass(frozen=True)
class Attempt:
    subject: str | None
    status: Status
    expires: float
    result: Result | None
    challenge: bool


@dataclass(frozen=True)
class Lock:
    """`until` is when attempts will be taken again, or None if they are taken now."""

    subject: str | None
    failures: int
    until: float | None


class Attempts:
    """The attempts of one store. All their state is in it, so threads and replicas keep the same rules."""

    def __init__(
        self, store: Database, rules: Rules | None = None, clock: Callable[[], float] = time.time
    ) -> None:
        self._store, self._rules, self._clock = store, rules or Rules(), clock

    def create(self, who: Claimant, challenge: ChallengeOptions | None = None) -> Ticket:
        """An attempt that is a challenge or, without its options, an upload."""
        attempt_id = (CHALLENGE_PREFIX if challenge else "") + secrets.token_hex(24)
        token = _token(attempt_id)
        with self._store.writing() as db:
            who = self._require_unlocked(db, who)
            expires = self._clock() + self._rules.lifetime
            records.add(db, digest(token), who, Status.PENDING, expires, challenge)
        return Ticket(attempt_id, token, subject_of(who), expires, challenge is not None)

    def require_pending(self, token: str, *, challenge: bool | None = None) -> None:
        """Check a token, and its kind if one is given, without spending it or making writers wait."""
        with self._store.reading() as db:
            self._pending(db, token, challenge)

    def claim(self, token: str) -> str | None:
        """Spend an upload's token, and return its subject. Follow it with `settle`.

        The attempt counts as a failure from now until it proves to be none. Otherwise many could be judged
        side by side before the first had failed.
        """
        with self._store.writing() as db:
            who, now = self._require_unlocked(db, self._pending(db, token, False).claimant), self._clock()
            records.update(db, digest(token), Status.JUDGING, now + self._rules.lifetime)
            records.add_strike(db, digest(token), who, now + self._rules.lock_seconds)
        return subject_of(who)

    def settle(self, token: str, result: Result | None) -> None:
        """Record the result of a claimed attempt, or None if its capture could not be judged at all.

        A pass does not forgive earlier failures, since an attacker can pass with their own face.
        """
        self._settle(token, result, failed=result is not None and result.suspect)

    def claim_challenge(self, token: str, seconds: float) -> tuple[str | None, ChallengeOptions]:
        """Spend a challenge's token, and return its subject and options. Follow it with `settle_challenge`.

        The attempt is kept for as long as the challenge may last, which is so many `seconds` at the usual pace.
        """
        with self._store.writing() as db:
            record = self._pending(db, token, True)
            who, options = self._require_unlocked(db, record.claimant), record.challenge
            assert options is not None
            expires = self._clock() + seconds / options.pace + self._rules.lifetime
            records.update(db, digest(token), Status.JUDGING, expires)
        return subject_of(who), options

    def begin_challenge(self, token: str) -> None:
        """Call this before the first move is revealed. The attempt is a failure from now until it proves live.

        Otherwise someone with a recording could abandon tries until one asked for the moves that it holds.
        """
        with self._store.writing() as db:
            who = self._require_unlocked(db, self._current(db, token).claimant)
            records.add_strike(db, digest(token), who, self._clock() + self._rules.lock_seconds)

    def settle_challenge(self, token: str, result: Result | None, *, begun: bool) -> None:
        """Record the result of a claimed challenge, or None if it was stopped without one."""
        self._settle(token, result, failed=begun and not result)

    def _settle(self, token: str, result: Result | None, *, failed: bool) -> None:
        status, sealed = (Status.UNUSABLE, None) if result is None else (Status.JUDGED, _seal(token, result))
        with self._store.writing() as db:
            now = self._clock()
            record = records.read(db, digest(token), now)
            if not failed:
                records.remove_strike(db, digest(token))
            elif record is not None:
                records.prolong_strikes(db, record.claimant, now, now + self._rules.lock_seconds)
            if record is not None:
                records.update(db, digest(token), status, now + self._rules.lifetime, sealed)

    def read(self, attempt_id: str) -> Attempt:
        token = _token(attempt_id)
        with self._store.reading() as db:
            record = self._current(db, token)
        result = None if record.sealed is None else _unseal(token, record.sealed)
        return Attempt(
            subject_of(record.claimant),
            Status(record.status),
            record.expires,
            result,
            record.challenge is not None,
        )

    def lock(self, who: Claimant) -> Lock:
        with self._store.reading() as db:
            return self._lock(db, _known(db, who))

    def unlock(self, who: Claimant) -> None:
        """Forget their failures."""
        with self._store.writing() as db:
            records.remove_strikes(db, _known(db, who))

    def sweep(self) -> None:
        """Erase what has expired. It is unreadable from the moment that it expires, swept or not."""
        with self._store.reading() as db:
            if not records.any_expired(db, self._clock()):
                return
        with self._store.writing() as db:
            records.remove_expired(db, self._clock())

    def _current(self, db: Transaction, token: str) -> records.Row:
        if (record := records.read(db, digest(token), self._clock())) is None:
            raise UnknownAttemptError("the attempt has expired, or never existed")
        return record

    def _pending(self, db: Transaction, token: str, challenge: bool | None) -> records.Row:
        if (record := self._current(db, token)).status != Status.PENDING:
            raise UsedAttemptError("the attempt has been used; create another")
        if challenge is False and record.challenge is not None:
            raise WrongKindError(
                "the attempt is a challenge: stream to /v1/challenges, or create one with ?challenge=false to upload"
            )
        if challenge and record.challenge is None:
            raise WrongKindError("the attempt is not a challenge: upload its capture to /v1/submissions")
        return record

    def _lock(self, db: Transaction, who: Claimant) -> Lock:
        strikes, allowed = records.read_strikes(db, who, self._clock()), self._rules.max_failures
        return Lock(subject_of(who), len(strikes), strikes[allowed - 1] if len(strikes) >= allowed else None)

    def _require_unlocked(self, db: Transaction, who: Claimant) -> Claimant:
        who = _known(db, who)
        if (until := self._lock(db, who).until) is not None:
            raise LockedError(max(math.ceil(until - self._clock()), 1))
        return who


def subject_of(who: Claimant) -> str | None:
    return None if isinstance(who, Applicant) else who


def _known(db: Transaction, who: Claimant) -> Claimant:
    """Any applicant, or the name of a subject as the store spells it."""
    if isinstance(who, Applicant):
        return who
    if db.read_state(name := clean_name(who)).subject_version is None:
        raise unknown_subject(name)
    return name


def _derive(secret: str, purpose: bytes) -> bytes:
    return hmac.digest(secret.encode(), purpose, "sha256")


def _token(attempt_id: str) -> str:
    prefix = CHALLENGE_PREFIX if attempt_id.startswith(CHALLENGE_PREFIX) else ""
    return prefix + _derive(attempt_id, b"token").hex()


def digest(token: str) -> str:
    """What names an attempt in the store and in logs. It gives neither secret away."""
    return _derive(token, b"digest").hex()


def _cipher(token: str) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(_derive(token, b"result")))


def _seal(token: str, result: Result) -> bytes:
    file = io.BytesIO()
    file.write(json.dumps(result.to_dict()).encode() + b"\n")
    if result.image is not None:
        np.save(file, result.image, allow_pickle=False)
    return _cipher(token).encrypt(file.getvalue())


def _unseal(token: str, sealed: bytes) -> Result:
    line, _, image = _cipher(token).decrypt(sealed).partition(b"\n")
    fields = json.loads(line)
    fields.update(
        verdict=Verdict(fields["verdict"]),
        reasons=tuple(map(Reason, fields["reasons"])),
        missing_models=tuple(fields.get("missing_models", ())),
        box=fields["box"] and tuple(fields["box"]),
        image=np.load(io.BytesIO(image), allow_pickle=False) if image else None,
    )
    return Result(**fields)
