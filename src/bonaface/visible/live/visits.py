"""One verdict each time that somebody steps up to a camera."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import TYPE_CHECKING

import cv2
import numpy as np

from bonaface.faces.geometry import crop, region_transform
from bonaface.features.extractor import preload
from bonaface.media.presentations import Presentation
from bonaface.results import Box, Reason, Result, Verdict
from bonaface.visible.judging.site import Site
from bonaface.visible.live.stream import MIN_FRAMES
from bonaface.visible.observing.inspection import Inspection, inspect
from bonaface.visible.observing.segments import EMPTY, Inspect

if TYPE_CHECKING:
    from bonaface.media.feeds import Moment, Source

# In seconds: between inspections, of the frames that are judged together, and without a face before a visit is over.
INSPECT_EVERY, WINDOW, GONE_AFTER = 0.09, 1.0, 0.7
# A head with its surroundings, as a thumbnail. It correlates this well with itself a moment later, and seldom with
# another head or with a picture of itself.
HEAD, THUMBNAIL, SAME_HEAD = (0.5, 6.5, 6.5), 32, 0.82


@dataclass(frozen=True, kw_only=True)
class Visit(Result):
    """The result for one visit. It was reached at the local `time`, so many `seconds` into the source."""

    time: str
    seconds: float


@dataclass(frozen=True, eq=False)
class Preview:
    """What to show the person: a uint8 RGB frame, their face's box in it, and what to change or else their result."""

    pixels: np.ndarray
    seconds: float
    box: Box | None
    guidance: Reason | None
    result: Result | None


type Judge = Callable[[Sequence[Inspection]], Result]


@dataclass(eq=False)
class _Visitor:
    """`result` is that of their latest window of frames. Until it is `final`, another window follows.

    A visit is `restarted` only once before it has a result, or someone who moves jerkily would never get one.
    """

    last_seen: float
    restarted: bool = False
    head: np.ndarray | None = None
    doubted: bool = False
    inspections: list[Inspection] = field(default_factory=list)
    result: Result | None = None

    @property
    def final(self) -> bool:
        """What could not be judged may be tried again. What was judged may not, without stepping away."""
        return self.result is not None and (self.result.verdict is not Verdict.RETRY or self.result.suspect)


class VisitTracker:
    """Follows whoever is in view, by the appearance of their head from one moment to the next. It recognises nobody."""

    def __init__(self, inspect: Inspect, judge: Judge) -> None:
        self._inspect, self._judge = inspect, judge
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
            frame = moment.frame() if preview or now >= self._next_inspection else None
            if frame and now >= self._next_inspection:
                yield from self._notice(now, self._inspect(frame))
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
            head = None if seen.fault else _head(seen)
            visitor = self._visitor = self._visitor or _Visitor(now)
            changed = head is not None and visitor.head is not None and head @ visitor.head < SAME_HEAD
            if changed and (visitor.result is not None or not visitor.restarted):
                if not visitor.doubted:  # One odd frame may be a blink of the detector.
                    visitor.doubted = True
                    return
                yield from self._leave(now)
                visitor = self._visitor = _Visitor(now, restarted=visitor.result is None)
            visitor.last_seen = now
            if head is not None:
                visitor.head, visitor.doubted = head, False
        if self._visitor and not pulsed:
            yield from self._collect(self._visitor, now, seen)

    def _collect(self, visitor: _Visitor, now: float, seen: Inspection) -> Iterator[Visit]:
        if visitor.final:
            return
        visitor.inspections.append(seen)
        # Waiting for a face means that nobody is let in after they have gone.
        if (
            now - visitor.inspections[0].frame.seconds >= WINDOW
            and len(visitor.inspections) >= MIN_FRAMES
            and seen.fault not in EMPTY
        ):
            visitor.result, visitor.inspections = self._judge(visitor.inspections), []
            if visitor.final:
                yield _visit(visitor.result, now)

    def _leave(self, now: float) -> Iterator[Visit]:
        """Somebody who stayed but could never be judged gets their retry now. A passer-by gets nothing."""
        visitor, self._visitor = self._visitor, None
        if visitor and visitor.result is not None and not visitor.final:
            yield _visit(visitor.result, now)

    def _preview(self, pixels: np.ndarray, now: float) -> Preview:
        seen, visitor = self._latest, self._visitor
        assert seen is not None
        box = None if seen.face is None else tuple(round(part / seen.frame.scale) for part in seen.box)
        result = visitor.result if visitor and visitor.final else None
        return Preview(pixels, now, box, seen.fault if result is None else None, result)  # type: ignore[arg-type]


def watch(
    site: Site, source: Source, name: str | None, preview: Callable[[Preview], None] | None
) -> Generator[Visit]:
    from bonaface.media.feeds import moments, source_name  # FFmpeg is slow to import, and stills do without.

    recipe = site.scorer(name).recipe
    preload(recipe.features, site.device)

    def judge(inspections: Sequence[Inspection]) -> Result:
        nonlocal recipe
        clip = Presentation.of(source_name(source), [one.frame for one in inspections])
        # The store's recipe may have changed, or a missing model have arrived.
        before, recipe = recipe, site.scorer(name).recipe
        return site.judge_frames(name, clip, inspections if recipe == before else ())

    with closing(moments(source)) as feed:
        yield from VisitTracker(lambda frame: inspect(recipe, frame), judge).watch(feed, preview)


def _head(seen: Inspection) -> np.ndarray:
    """Of unit length, so that the product of two is their correlation."""
    pixels, face = seen.image
    thumbnail = crop(pixels, region_transform(face, *HEAD, THUMBNAIL), THUMBNAIL).astype(np.float32)
    levels = cv2.GaussianBlur(thumbnail, (0, 0), 1).ravel()
    levels = levels - levels.mean()
    return levels / (np.linalg.norm(levels) + 1e-6)


def _visit(result: Result, seconds: float) -> Visit:
    time = datetime.now().astimezone().isoformat(timespec="milliseconds")
    parts = {item.name: getattr(result, item.name) for item in fields(result)}
    return Visit(**parts, time=time, seconds=round(seconds, 3))
