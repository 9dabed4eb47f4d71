"""Verdicts, the reasons for them, and how several checks combine."""

from dataclasses import dataclass, field, fields, replace
from enum import StrEnum
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy as np

type Box = tuple[int, int, int, int]
"""x, y, width and height, in pixels of the upright frame."""


class Verdict(StrEnum):
    """Only `LIVE` lets anyone in."""

    LIVE = "live"
    ATTACK = "attack"
    RETRY = "retry"


class Reason(StrEnum):
    """Why a presentation is not `live`. `advice` is a sentence for the person at the camera."""

    advice: str

    def __new__(cls, value: str, advice: str = "") -> Reason:
        reason = str.__new__(cls, value)
        reason._value_ = value
        reason.advice = advice
        return reason

    NO_FACE = "no_face", "Face the camera."
    SEVERAL_FACES = "several_faces", "Only one person should be in view."
    TOO_SMALL = "too_small", "Move closer to the camera."
    TOO_DARK = "too_dark", "Add more light."
    GLARE = "glare", "Move out of the direct light."
    BLUR = "blur", "Hold still, and check that the lens is clean."
    TOO_LITTLE_CONTEXT = "too_little_context", "Move back, so that your head and shoulders are in view."
    TOO_FEW_FRAMES = "too_few_frames", "Stay in view a little longer."
    SWAPPED_CHANNELS = (
        "swapped_channels",
        'Red and blue seem swapped. For OpenCV\'s arrays, give channels="bgr".',
    )
    FROZEN = "frozen", "The camera's picture has frozen."
    FACE_CHANGED = "face_changed", "One person should stay in view from start to end."
    BLANK_BACKGROUND = "blank_background", "Turn off any virtual background, or step away from the blank one."
    FRAMED = "framed", "Straight edges box your face in, as a screen's would. Step away from them."
    UNFAMILIAR = "unfamiliar", "This may be a new light or camera. Try again in even light, or enrol here."
    MOVED_EARLY = "moved_early", "Keep facing the camera until you are asked to turn."
    MOVED_LATE = "moved_late", "Follow each prompt as soon as it appears, and turn your whole head."
    WRONG_WAY = "wrong_way", "Turn your head the way that the arrow points."
    FLAT = "flat", "Turn your head a little further, in good light, and keep the camera still."
    FACE_LOST = "face_lost", "Turn more slowly, and keep your whole face in view."
    NOT_MATCHED = "not_matched", "This face was not recognised."
    SEVERAL_MATCHES = "several_matches", "This face is like that of two people. Try again, or give your name."
    NEEDS_CAPTURE = "needs_capture", "This person must enrol a new capture before they can be recognised."
    LOW_SCORE = "low_score", "This does not look like a live face."
    INCONSISTENT = "inconsistent", "Part of the clip does not look like a live face."
    PARTLY_NOT_SKIN = "partly_not_skin", "Part of the face does not reflect light as skin does."


FAILED_MOVES = frozenset(
    {Reason.MOVED_EARLY, Reason.MOVED_LATE, Reason.WRONG_WAY, Reason.FLAT, Reason.FACE_LOST}
)
"""What ends a challenge before any face is scored. So the person may be told, and learns nothing of the cues."""
_SUSPECT = FAILED_MOVES | {Reason.FRAMED, Reason.UNFAMILIAR, Reason.NOT_MATCHED, Reason.SEVERAL_MATCHES}


@dataclass(frozen=True, kw_only=True)
class Result:
    """The decision on one presentation. It is true only when the verdict is `live`.

    Attributes
    ----------
    media : the path or name of what was judged.
    score : rises with liveness. A retry has none, unless it was scored and is below the threshold.
    threshold : the lowest score that is `live`.
    frames_used, frames_skipped : how many frames were scored, and how many were passed over as unusable.
    frame, box : the number of the frame with the best face judged, and where that face is in it.
    cues : each cue in use, with its mean contribution to the frames' scores, or None if it was not needed.
    missing_models : those that could not be had, so that weaker ones stood in for them.
    subject : with a matcher, the enrolled person whom the face shows. A print of them shows them too.
    similarity : with a matcher, the cosine of the face with the claimed person, the nearest one or the reference.
    image : the face of a `live` result, as uint8 RGB. Give your own face matcher this image and no other.
    refused_image : the face of any other result, if there was one. It is for a reviewer, and never for a matcher.
    """

    media: str
    verdict: Verdict
    score: float | None
    threshold: float
    reasons: tuple[Reason, ...] = ()
    frames_used: int = 0
    frames_skipped: int = 0
    frame: int | None = None
    box: Box | None = None
    cues: dict[str, float | None] = field(default_factory=dict, hash=False)
    missing_models: tuple[str, ...] = ()
    subject: str | None = None
    similarity: float | None = None
    image: np.ndarray | None = field(default=None, repr=False, compare=False)
    refused_image: np.ndarray | None = field(default=None, repr=False, compare=False)

    def __bool__(self) -> bool:
        return self.verdict is Verdict.LIVE

    @property
    def suspect(self) -> bool:
        """Whether it was judged and did not pass, so that it should count towards a limit on tries.

        Unless it is for a failed move, whoever presented it should not be told why.
        """
        scored = self.score is not None or self.verdict is Verdict.ATTACK
        return not self and (scored or not _SUSPECT.isdisjoint(self.reasons))

    @property
    def needs_challenge(self) -> bool:
        """Whether it fell short by no more than a new or dim light explains, so that a challenge could settle it."""
        return self.score is not None and not {Reason.UNFAMILIAR, Reason.TOO_DARK}.isdisjoint(self.reasons)

    def to_dict(self) -> dict[str, Any]:
        """Every field but the images, ready for JSON."""
        return {item.name: getattr(self, item.name) for item in fields(self) if item.compare}


def all_of(first: Result, *others: Result) -> Result:
    """Require several checks of one presentation: `live` only if every one is.

    An attack outranks a retry. The result is that of the first check with the worst verdict, with the
    reasons of all.
    """
    results = (first, *others)
    worst = min(
        results, key=lambda result: (Verdict.ATTACK, Verdict.RETRY, Verdict.LIVE).index(result.verdict)
    )
    return replace(
        worst, reasons=tuple(dict.fromkeys(reason for result in results for reason in result.reasons))
    )
