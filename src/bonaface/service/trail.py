"""The decisions that an operator has chosen to keep, with their faces, encrypted under a key that no store holds."""

import base64
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime

import cv2
import numpy as np
from cryptography.fernet import InvalidToken

from bonaface.attempts import Case
from bonaface.results import Verdict
from bonaface.sealing import cipher
from bonaface.service.replies import Account, Kept
from bonaface.store import trail as records
from bonaface.store.attempts import Applicant
from bonaface.store.database import Database

DAY = 24 * 60 * 60


class Trail:
    """Each decision lasts for the `days` that were in force when it was made. With none, nothing is added.

    What has expired is swept with the attempts.
    """

    def __init__(
        self, store: Database, secret: str, days: int, clock: Callable[[], float] = time.time
    ) -> None:
        self._store, self._cipher, self._days, self._clock = store, cipher(secret, b"trail"), days, clock

    def keep(self, case: Case, account: Account, face: np.ndarray | None) -> None:
        """It belongs to whoever was claimed and, if that is no subject, to the one who was recognised."""
        if not self._days:
            return
        recognised = account.result.subject if case.subject is None else None
        sealed = self._cipher.encrypt(account.model_dump_json().encode())
        sealed_face = None if face is None else self._cipher.encrypt(_jpeg(face))
        expires = self._clock() + self._days * DAY
        row = records.Row(case.reference, account.result.verdict, expires, sealed, sealed_face)
        with self._store.writing() as db:
            records.add(db, row, [who for who in (case.who, recognised) if who is not None])

    def read(self, wanted: records.Selection, limit: int, *, faces: bool) -> list[Kept]:
        with self._store.reading() as db:
            rows = records.read(db, wanted, self._clock(), limit, faces=faces)
        return list(map(self._unseal, rows))

    def erase(self, reference: str) -> bool:
        with self._store.writing() as db:
            return records.remove(db, reference)

    def erase_applicant(self, who: Applicant) -> int:
        with self._store.writing() as db:
            return records.remove_applicant(db, who)

    def _unseal(self, row: records.Row) -> Kept:
        account = face = None
        # One that was kept under another key is still listed, and can be erased.
        with suppress(InvalidToken):
            account = Account.model_validate_json(self._cipher.decrypt(row.sealed))
            face = (
                base64.b64encode(self._cipher.decrypt(row.sealed_face)).decode() if row.sealed_face else None
            )
        expires = datetime.fromtimestamp(row.expires, UTC)
        return Kept(
            reference=row.reference, verdict=Verdict(row.verdict), expires=expires, account=account, face=face
        )


def _jpeg(face: np.ndarray) -> bytes:
    return cv2.imencode(".jpg", cv2.cvtColor(face, cv2.COLOR_RGB2BGR))[1].tobytes()
