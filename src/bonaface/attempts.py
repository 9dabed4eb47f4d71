"""Single-use, short-lived attempts, and the lock that repeated failures bring.

An attempt has two secrets. Its `id` stays on the integrator's server and reads the outcome. Its `token`, which
is derived from the id, goes to the browser and takes one challenge or uploads one capture. The store holds neither:
only the token's digest, and what is encrypted under the token. So a copy of the store, or a backup, shows no face.
The start of that digest is the attempt's `reference`, which is no secret.

Attempts are those of an enrolled subject or of an applicant. For an applicant's, `subject` is None throughout.
"""

import json
import math
import secrets
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from typing import TYPE_CHECKING

from bonaface.errors import BonafaceError, unknown_subject
from bonaface.names import clean_name
from bonaface.results import Result
from bonaface.sealing import cipher, derive, seal_result, unseal_result
from bonaface.store import attempts as records
from bonaface.store.attempts import Applicant, Claimant
from bonaface.store.attempts import ChallengeOptions as ChallengeOptions
from bonaface.store.database import Database

if TYPE_CHECKING:
    from bonaface.store.transaction import Transaction

# Starts both secrets of a challenge, so that a page knows what to do with a token. The store has the last word.
CHALLENGE_PREFIX = "ch_"
REFERENCE_BYTES = 12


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
class Photo:
    """All that is kept of an identity photo."""

    sha256: str
    embedding: list[float] = field(repr=False)


@dataclass(frozen=True)
class Case:
    """What one decision is about.

    With a matcher, the face must be that of the subject or of the `photo`. To `identify`, it may be any subject's.
    """

    who: Claimant | None = None
    photo: Photo | None = None
    identify: bool = False
    reference: str = field(default_factory=lambda: secrets.token_hex(REFERENCE_BYTES))

    @property
    def subject(self) -> str | None:
        return subject_of(self.who)


@dataclass(frozen=True)
class Ticket:
    reference: str
    id: str = field(repr=False)
    token: str = field(repr=False)
    subject: str | None
    expires: float
    challenge: bool


@dataclass(frozen=True)
class Attempt:
    reference: str
    subject: str | None
    status: Status
    expires: float
    result: Result | None
    challenge: bool
    read_before: bool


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

    def create(
        self,
        who: Claimant,
        challenge: ChallengeOptions | None = None,
        *,
        photo: Photo | None = None,
        identify: bool = False,
    ) -> Ticket:
        """An attempt that is a challenge or, without its options, an upload."""
        attempt_id = (CHALLENGE_PREFIX if challenge else "") + secrets.token_hex(24)
        token = _token(attempt_id)
        case = _seal_case(token, Case(who, photo, identify))
        with self._store.writing() as db:
            who = self._require_unlocked(db, who)
            expires = self._clock() + self._rules.lifetime
            records.add(db, digest(token), who, Status.PENDING, expires, challenge, case)
        return Ticket(_reference(token), attempt_id, token, subject_of(who), expires, challenge is not None)

    def require_pending(self, token: str, *, challenge: bool | None = None) -> None:
        """Check a token, and its kind if one is given, without spending it or making writers wait."""
        with self._store.reading() as db:
            self._pending(db, token, challenge)

    def claim(self, token: str) -> Case:
        """Spend an upload's token. Follow it with `settle`.

        The attempt counts as a failure from now until it proves to be none. Otherwise many could be judged
        side by side before the first had failed.
        """
        with self._store.writing() as db:
            record = self._pending(db, token, False)
            who, now = self._require_unlocked(db, record.claimant), self._clock()
            records.update(db, digest(token), Status.JUDGING, now + self._rules.lifetime)
            records.add_strike(db, digest(token), who, now + self._rules.lock_seconds)
        return _unseal_case(token, record)

    def settle(self, token: str, result: Result | None) -> Lock | None:
        """Record the result of a claimed attempt, or None if its capture could not be judged at all.

        Return the lock that it brought, if any. A pass does not forgive earlier failures, since an attacker can pass
        with their own face.
        """
        return self._settle(token, result, failed=result is not None and result.suspect)

    def claim_challenge(self, token: str, seconds: float) -> tuple[Case, ChallengeOptions]:
        """Spend a challenge's token. Follow it with `settle_challenge`.

        The attempt is kept for as long as the challenge may last, which is so many `seconds` at the usual pace.
        """
        with self._store.writing() as db:
            record = self._pending(db, token, True)
            self._require_unlocked(db, record.claimant)
            options = record.challenge
            assert options is not None
            expires = self._clock() + seconds / options.pace + self._rules.lifetime
            records.update(db, digest(token), Status.JUDGING, expires)
        return _unseal_case(token, record), options

    def begin_challenge(self, token: str) -> None:
        """Call this before the first move is revealed. The attempt is a failure from now until it proves live.

        Otherwise someone with a recording could abandon tries until one asked for the moves that it holds.
        """
        with self._store.writing() as db:
            who = self._require_unlocked(db, self._current(db, token).claimant)
            records.add_strike(db, digest(token), who, self._clock() + self._rules.lock_seconds)

    def settle_challenge(self, token: str, result: Result | None, *, begun: bool) -> Lock | None:
        """As `settle`, for a claimed challenge. It has no result if it was stopped."""
        return self._settle(token, result, failed=begun and not result)

    def _settle(self, token: str, result: Result | None, *, failed: bool) -> Lock | None:
        status, sealed = (
            (Status.UNUSABLE, None) if result is None else (Status.JUDGED, seal_result(token, result))
        )
        with self._store.writing() as db:
            now = self._clock()
            record = records.read(db, digest(token), now)
            if not failed:
                records.remove_strike(db, digest(token))
            elif record is not None:
                records.prolong_strikes(db, record.claimant, now, now + self._rules.lock_seconds)
            if record is None:
                return None
            records.update(db, digest(token), status, now + self._rules.lifetime, sealed)
            if result is not None and result.subject is not None:
                records.tie_to(db, digest(token), result.subject)
            return lock if failed and (lock := self._lock(db, record.claimant)).until else None

    def read(self, attempt_id: str) -> Attempt:
        """Once it is over, only one reader is told that it was not `read_before`, however many race."""
        token = _token(attempt_id)
        with self._store.reading() as db:
            record = self._current(db, token)
        result = None if record.sealed is None else unseal_result(token, record.sealed)
        read_before = False
        if record.status in (Status.JUDGED, Status.UNUSABLE):
            with self._store.writing() as db:
                read_before = not records.mark_read(db, digest(token))
        return Attempt(
            _reference(token),
            subject_of(record.claimant),
            Status(record.status),
            record.expires,
            result,
            record.challenge is not None,
            read_before,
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


def subject_of(who: Claimant | None) -> str | None:
    return None if isinstance(who, Applicant) else who


def _known(db: Transaction, who: Claimant) -> Claimant:
    """Any applicant, or the name of a subject as the store spells it."""
    if isinstance(who, Applicant):
        return who
    if db.read_state(name := clean_name(who)).subject_version is None:
        raise unknown_subject(name)
    return name


def _token(attempt_id: str) -> str:
    prefix = CHALLENGE_PREFIX if attempt_id.startswith(CHALLENGE_PREFIX) else ""
    return prefix + derive(attempt_id, b"token").hex()


def digest(token: str) -> str:
    """What names an attempt in the store. It gives neither secret away."""
    return derive(token, b"digest").hex()


def _reference(token: str) -> str:
    return digest(token)[: 2 * REFERENCE_BYTES]


def _seal_case(token: str, case: Case) -> bytes:
    applicant = case.who.id if isinstance(case.who, Applicant) else None
    fields = {"applicant": applicant, "photo": case.photo and asdict(case.photo), "identify": case.identify}
    return cipher(token, b"case").encrypt(json.dumps(fields).encode())


def _unseal_case(token: str, record: records.Row) -> Case:
    who = record.claimant
    if record.case is None:  # It was created before the store was migrated.
        return Case(who, reference=_reference(token))
    fields = json.loads(cipher(token, b"case").decrypt(record.case))
    who = replace(who, id=fields["applicant"]) if isinstance(who, Applicant) else who
    return Case(who, fields["photo"] and Photo(**fields["photo"]), fields["identify"], _reference(token))
