"""The bodies of replies, as the OpenAPI document shows them."""

import base64
from dataclasses import asdict
from datetime import datetime
from typing import Annotated, Literal, Self

import cv2
from pydantic import BaseModel, Field

from bonaface.attempts import Status
from bonaface.results import FAILED_MOVES, Box, Reason, Result, Verdict
from bonaface.service.provenance import Provenance
from bonaface.store import contents
from bonaface.visible.live.challenge import Challenge

type SubjectName = Annotated[str | None, Field(description="Null for an applicant.")]
type Reference = Annotated[
    str, Field(description="Names it in the log and among kept decisions. It is no secret.")
]


def advice(reasons: tuple[str, ...]) -> str | None:
    return Reason(reasons[0]).advice if reasons else None


class Problem(BaseModel):
    detail: str = Field(description="The cause, in one line.")
    reasons: tuple[Reason, ...] = Field(default=(), description="Why an enrolment or a lesson was refused.")
    advice: str | None = Field(default=None, description="The first of those reasons, as a sentence.")


class Refusal(BaseModel):
    """A problem on a WebSocket, with the status and the Retry-After that HTTP would give it."""

    status: int
    detail: str
    retry_after: int | None = None


class Decision(BaseModel):
    """The fields of `bonaface verify --json`, with `reference`, `advice` and `image`."""

    reference: Reference
    media: str
    verdict: Verdict = Field(description="Only `live` lets anyone in.")
    score: float | None = Field(description="Rises with liveness.")
    threshold: float
    reasons: tuple[Reason, ...]
    frames_used: int
    frames_skipped: int
    frame: int | None
    box: Box | None = Field(description="x, y, width and height of the face in that frame.")
    cues: dict[str, float | None] = Field(
        description="Each cue's part in the score; null if it was not needed."
    )
    missing_models: tuple[str, ...] = Field(description="Those for which weaker models stood in.")
    subject: str | None = Field(description="Whom the matcher recognised. A print of them is recognised too.")
    similarity: float | None = Field(
        description="The matcher's cosine; null if no matcher compared the face."
    )
    advice: str | None = Field(description="The first reason, as a sentence.")
    image: str | None = Field(
        description="The face of a `live` result as a base64 PNG, for your own matcher."
    )

    @classmethod
    def of(cls, result: Result, reference: str, *, image: bool) -> Self:
        png = None
        if image and result.image is not None:
            _, encoded = cv2.imencode(".png", cv2.cvtColor(result.image, cv2.COLOR_RGB2BGR))
            png = base64.b64encode(encoded.tobytes()).decode()
        return cls(**result.to_dict(), reference=reference, advice=advice(result.reasons), image=png)


class Account(BaseModel):
    """All that is recorded of a decision but its face."""

    time: datetime
    kind: str = Field(description="`verify`, `check`, `identify`, `attempt`, `challenge` or `spectral`.")
    subject: str | None = Field(description="Who was claimed.")
    applicant: str | None
    media_sha256: str = Field(description="Of the files, or of a challenge's frames, one after the other.")
    photo_sha256: str | None = Field(description="Of the identity photo, which is not kept.")
    made_by: Provenance
    result: Decision


class Kept(BaseModel):
    reference: Reference
    verdict: Verdict
    expires: datetime
    account: Account | None = Field(description="Null if it was encrypted under another key.")
    face: str | None = Field(
        description="A base64 JPEG, for a reviewer. It may show an attack, so never match it."
    )


class Capabilities(BaseModel):
    matcher: str | None = Field(description="Its name. Without one, nothing checks whose face it is.")
    keep_days: int = Field(description="For how long new decisions are kept; 0 if they are not.")
    check: bool = Field(
        description="Whether strangers can be judged: it takes the pair, or someone enrolled."
    )


class Guidance(BaseModel):
    ready: bool = Field(
        description="Whether a frame like this one can be judged. It says nothing of liveness."
    )
    reason: Reason | None
    advice: str | None


class Prompt(BaseModel):
    """What to show during a challenge: `advice` while there is any, and otherwise the `prompt`.

    `received` counts the frames that have been dealt with, so that a sender can keep from running ahead.
    """

    prompt: str
    reason: Reason | None
    advice: str | None
    begun: bool
    progress: float
    received: int

    @classmethod
    def of(cls, challenge: Challenge, received: int) -> Self:
        reason = challenge.guidance if received else None
        return cls(
            prompt=challenge.prompt,
            reason=reason,
            advice=None if reason is None else reason.advice,
            begun=challenge.begun,
            progress=challenge.progress,
            received=received,
        )


class Subject(BaseModel):
    name: str
    enrolments: tuple[contents.Enrolment, ...]
    flagged: bool = Field(description="An enrolment was forced although it looks like an attack.")
    needs_capture: bool = Field(
        description="They were enrolled before the matcher, and must enrol once more."
    )

    @classmethod
    def of(cls, subject: contents.Subject, **fields: object) -> Self:
        return cls.model_validate(asdict(subject) | {"flagged": subject.flagged} | fields)


class Enrolled(Subject):
    added: int = Field(description="How many of the presentations were new.")


class Taught(BaseModel):
    attack_type: str
    added: int


class Ticket(BaseModel):
    reference: Reference
    id: str = Field(description="Reads the outcome. Keep it on your server.")
    token: str = Field(description="Takes one challenge, or uploads one capture. Give it to the browser.")
    subject: SubjectName
    challenge: bool
    expires: datetime


class Receipt(BaseModel):
    """All that a browser learns. It is the same for every capture that was judged, whatever came of it."""

    status: Literal["submitted", "retry"]
    reasons: tuple[Reason, ...] = Field(
        default=(), description="For a retry, what kept the capture from being judged."
    )
    advice: str | None = None

    @classmethod
    def of(cls, result: Result) -> Self:
        failed_move = result.score is None and FAILED_MOVES.issuperset(result.reasons)
        if result.verdict is Verdict.RETRY and (failed_move or not result.suspect):
            return cls(status="retry", reasons=result.reasons, advice=advice(result.reasons))
        return cls(status="submitted")


class Outcome(BaseModel):
    reference: Reference
    subject: str | None = Field(description="Null for an applicant, unless they passed and were identified.")
    challenge: bool = Field(description="Whether the attempt is a challenge, and not an upload.")
    status: Status
    expires: datetime
    live: bool = Field(description="True only once the capture has been judged `live`.")
    read_before: bool = Field(description="It was read already after it was over. Do not act on it twice.")
    result: Decision | None


class Lock(BaseModel):
    subject: SubjectName
    failures: int
    until: datetime | None = Field(description="When attempts will be taken again; null if they are now.")
