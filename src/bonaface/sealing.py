"""Encrypting what a store keeps of a decision, under a secret that the store never holds."""

import base64
import hmac
import io
import json

import numpy as np
from cryptography.fernet import Fernet

from bonaface.results import Reason, Result, Verdict


def derive(secret: str, purpose: bytes) -> bytes:
    """Bytes that give away neither the secret nor those for another purpose."""
    return hmac.digest(secret.encode(), purpose, "sha256")


def cipher(secret: str, purpose: bytes) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(derive(secret, purpose)))


def seal_result(secret: str, result: Result) -> bytes:
    """With its image, but not the face of a refusal."""
    file = io.BytesIO()
    file.write(json.dumps(result.to_dict()).encode() + b"\n")
    if result.image is not None:
        np.save(file, result.image, allow_pickle=False)
    return cipher(secret, b"result").encrypt(file.getvalue())


def unseal_result(secret: str, sealed: bytes) -> Result:
    line, _, image = cipher(secret, b"result").decrypt(sealed).partition(b"\n")
    fields = json.loads(line)
    fields.update(
        verdict=Verdict(fields["verdict"]),
        reasons=tuple(map(Reason, fields["reasons"])),
        missing_models=tuple(fields.get("missing_models", ())),
        box=fields["box"] and tuple(fields["box"]),
        image=np.load(io.BytesIO(image), allow_pickle=False) if image else None,
    )
    return Result(**fields)
