"""One verdict each time that somebody steps up to a camera."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, fields, replace
from datetime import datetime
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np

from bonaface.errors import InputError
from bonaface.features.extractor import preload
from bonaface.features.matchers import Matcher
from bonaface.media.frames import Frame
from bonaface.media.presentations import Presentation
from bonaface.results import Box, Reason, Result, Verdict
from bonaface.visible.judging import claims
from bonaface.visible.judging.matching import Anyone, Claim
from bonaface.visible.judging.site import Site
from bonaface.visible.live.challenge import Challenge
from bonaface.visible.live.likeness import Likeness
from bonaface.visible.live.prompts import CENTRE
from bonaface.visible.live.stream import MIN_FRAMES
from bonaface.visible.observing.inspection import Inspection, inspect
from bonaface.visible.observing.segments import EMPTY, Inspect

if TYPE_CHECKING:
    from bonaface.media.feeds import Moment, Source

# In seconds: between inspections, of the frames that are judged together, and without a face before a visit is over.
INSPECT_EVERY, WINDOW, GONE_AFTER = 0.09, 1.0, 0.7
# A challenge ends with the head turned. For so many seconds, its turning back is not taken for another visitor.
TURNING_BACK = 2.0

type When = Literal["never", "if-needed", "always"]


@dataclass(frozen=True, kw_only=True)
class Visit(Result):
    """The result for one visit. It was reached at the local `time`, so many `seconds` into the source."""

    time: str
    seconds: float


@dataclass(frozen=True)
class Prompt:
    """What a challenge asks for: `centre`, `left` or `right`, and the same as a sentence. Left is the person's own."""

    prompt: str
    text: str
    progress: float
    time: str
    seconds: float


@dataclass(frozen=True, eq=False)
class Preview:
    """What to show the person: a uint8 RGB frame, their face's box in it, and what to change or else their result.

    During a challenge there is a `prompt`, to be shown unless there is `guidance`.
    """

    pixels: np.ndarray
    seconds: float
    box: Box | None
    guidance: Reason | None
    result: Result | None
    prompt: Prompt | None = None


type Judge = Callable[[Sequence[Inspection]], tuple[Result | None, Challenge | None]]
"""Gives the result of a look, a challenge to take, or both."""


@dataclass(eq=False)
class _Visitor:
    """`result` is that of their latest window of frames. Until it is `final`, another window or a `challenge` follows.

    A visit is `restarted` only once before it has a result, or someone who moves jerkily would never get one.
    """

    last_seen: float
    likeness: Likeness
    restarted: bool = False
    doubted: bool = False
    inspections: list[Inspection] = field(default_factory=list)
    result: Result | None = None
    challenge: Challenge | None = None
    prompt: Prompt | None = None
    challenged_at: float | None = None

    @property
    def final(self) -> bool:
        """What could not be judged may be tried again. After a verdict or a challenge, they must step away."""
        if self.result is None or self.challenge is not None:
            return False
        return (
            self.challenged_at is not None or self.result.verdict is not Verdict.RETRY or self.result.suspect
        )

    @property
    def turning(self) -> bool:
        return self.challenge is not None and self.challenge.begun

    def may_look_different(self, now: float) -> bool:
        """A challenge makes sure for itself that it sees one face."""
        just_ended = self.challenged_at is not None and now - self.challenged_at < TURNING_BACK
        return self.challenge is not None or just_ended


class VisitTracker:
    """Follows whoever is in view, by their likeness from one moment to the next."""

    def __init__(
        self,
        inspect: Inspect,
        judge: Judge,
        on_prompt: Callable[[Prompt], None] | None = None,
        matcher: Matcher | None = None,
    ) -> None:
        self._inspect, self._judge, self._on_prompt, self._matcher = inspect, judge, on_prompt, matcher
        self._visitor: _Visitor | None = None
        self._latest: Inspection | None = None
        self._next_inspection = 0.0

    def watch(self, moments: Iterable[Moment], preview: Callable[[Preview], None] | None) -> Iterator[Visit]:
        now = 0.0
        for moment in moments:
            now = moment.seconds
            if moment.frame is None:
                yield from self._leave(now)
                continue
            visitor = self._visitor
            due = now >= self._next_inspection and not (visitor and visitor.turning)
            frame = moment.frame() if preview or due or (visitor and visitor.challenge) else None
            if frame and due:
                yield from self._notice(now, self._inspect(frame))
            if frame and self._visitor and self._visitor.challenge:
                yield from self._push(self._visitor, self._visitor.challenge, now, frame)
            if frame and preview:
                preview(self._preview(frame.pixels, now))
        yield from self._leave(now)

    def _notice(self, now: float, seen: Inspection) -> Iterator[Visit]:
        # A pulsed camera blacks out every other frame, so the one after a dark frame is tried at once.
        pulsed = seen.fault is Reason.TOO_DARK and not (self._latest and self._latest.fault is seen.fault)
        self._latest, self._next_inspection = seen, now + (0 if pulsed else INSPECT_EVERY)
        if self._visitor and seen.fault in EMPTY and now - self._visitor.last_seen > GONE_AFTER:
            yield from self._leave(now)
        if seen.fault not in EMPTY:
            visitor = self._visitor = self._visitor or _Visitor(now, Likeness(self._matcher))
            comparable = not (seen.fault or visitor.may_look_different(now))
            changed = comparable and visitor.likeness.differs(seen, now, admitted=bool(visitor.result))
            if changed and (visitor.result is not None or not visitor.restarted):
                if not visitor.doubted:  # One odd frame may be a blink of the detector.
                    visitor.doubted = True
                    return
                yield from self._leave(now)
                visitor = self._visitor = _Visitor(
                    now, Likeness(self._matcher), restarted=visitor.result is None
                )
            visitor.last_seen = max(visitor.last_seen, now)
            if not seen.fault:
                visitor.likeness.update(seen)
                visitor.doubted = False
        if self._visitor and not pulsed:
            yield from self._collect(self._visitor, now, seen)

    def _collect(self, visitor: _Visitor, now: float, seen: Inspection) -> Iterator[Visit]:
        if visitor.final or visitor.challenge:
            return
        visitor.inspections.append(seen)
        # Waiting for a face means that nobody is let in after they have gone.
        if (
            now - visitor.inspections[0].frame.seconds >= WINDOW
            and len(visitor.inspections) >= MIN_FRAMES
            and seen.fault not in EMPTY
        ):
            (visitor.result, visitor.challenge), visitor.inspections = self._judge(visitor.inspections), []
            if visitor.result is not None and visitor.final:
                yield _visit(visitor.result, now)

    def _push(self, visitor: _Visitor, challenge: Challenge, now: float, frame: Frame) -> Iterator[Visit]:
        if challenge.push(frame, now) is not None:
            visitor.last_seen = now + TURNING_BACK / 2  # A detector may not find a head that is turned.
            yield _visit(_end_challenge(visitor, challenge, now), now)
        elif visitor.prompt is None or visitor.prompt.prompt != challenge.prompt:
            text = sentence(challenge.prompt)
            visitor.prompt = Prompt(challenge.prompt, text, challenge.progress, _local_time(), round(now, 3))
            if self._on_prompt:
                self._on_prompt(visitor.prompt)

    def _leave(self, now: float) -> Iterator[Visit]:
        """Somebody who stayed but could never be judged gets their retry now. A passer-by gets nothing."""
        visitor, self._visitor = self._visitor, None
        if visitor and visitor.challenge:
            yield _visit(_end_challenge(visitor, visitor.challenge, now), now)
        elif visitor and visitor.result is not None and not visitor.final:
            yield _visit(visitor.result, now)

    def _preview(self, pixels: np.ndarray, now: float) -> Preview:
        seen, visitor = self._latest, self._visitor
        assert seen is not None
        box = None if seen.face is None else tuple(round(part / seen.frame.scale) for part in seen.box)
        result = visitor.result if visitor and visitor.final else None
        guidance = seen.fault if result is None else None
        if visitor and visitor.challenge:
            box, guidance = None, visitor.challenge.guidance  # Nothing finds the box while the head turns.
        return Preview(pixels, now, box, guidance, result, visitor and visitor.prompt)  # type: ignore[arg-type]


def _end_challenge(visitor: _Visitor, challenge: Challenge, now: float) -> Result:
    """If no move was asked for, the result of the look stands."""
    if challenge.begun or visitor.result is None:
        visitor.result = challenge.finish()
    visitor.challenge, visitor.prompt, visitor.challenged_at = None, None, now
    return visitor.result


def sentence(prompt: str) -> str:
    return "Face the camera." if prompt == CENTRE else f"Turn your head to your {prompt}."


def watch(
    site: Site,
    source: Source,
    name: str | None,
    preview: Callable[[Preview], None] | None,
    when: When,
    on_prompt: Callable[[Prompt], None] | None,
    moves: Sequence[str],
    pace: float,
) -> Generator[Visit]:
    from bonaface.media.feeds import moments, source_name  # FFmpeg is slow to import, and stills do without.

    if when not in (choices := get_args(When.__value__)):
        raise InputError(f"challenge is one of {', '.join(choices)}, not {when!r}")

    def claim() -> Claim:
        """The store may gain a matcher at any time."""
        return Anyone() if name is None and site.matcher() else name

    def new_challenge() -> Challenge:
        return Challenge(site, claim(), moves, pace)

    if when != "never":
        new_challenge()  # So that a wrong argument shows now, and not when somebody comes.
    find_scorer = site.scorer if when == "never" else site.any_scorer
    recipe = find_scorer(name).recipe
    preload(recipe.features, site.device)

    def judge(inspections: Sequence[Inspection]) -> tuple[Result | None, Challenge | None]:
        nonlocal recipe
        clip = Presentation.of(source_name(source), [one.frame for one in inspections])
        # The store's recipe may have changed, or a missing model have arrived.
        scorer = find_scorer(name)
        before, recipe = recipe, scorer.recipe
        if when == "always" or not scorer.can_admit:
            return None, new_challenge()
        result = claims.judge_frames(site, claim(), clip, inspections if recipe == before else ())
        return result, new_challenge() if when == "if-needed" and result.needs_challenge else None

    with closing(moments(source)) as feed:
        tracker = VisitTracker(lambda frame: inspect(recipe, frame), judge, on_prompt, site.matcher())
        for visit in tracker.watch(feed, preview):
            yield replace(visit, media=source_name(source))


def _local_time() -> str:
    return datetime.now().astimezone().isoformat(timespec="milliseconds")


def _visit(result: Result, seconds: float) -> Visit:
    parts = {item.name: getattr(result, item.name) for item in fields(result)}
    return Visit(**parts, time=_local_time(), seconds=round(seconds, 3))
