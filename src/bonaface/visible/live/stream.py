"""A decision from frames that arrive one at a time."""

import math
from dataclasses import replace

from bonaface.errors import InputError
from bonaface.media.frames import Frame
from bonaface.media.presentations import Channels, Presentation, Still, in_rgb, read_still
from bonaface.results import Reason, Result
from bonaface.visible.judging import claims
from bonaface.visible.judging.site import Site
from bonaface.visible.observing.inspection import inspect
from bonaface.visible.observing.segments import EMPTY

MIN_FRAMES, MAX_FRAMES = 3, 150
# Searching an empty picture is the costliest case, so once nobody has been there for a while, few frames are searched.
# The stride is odd, since a pulsed camera blacks out every other frame.
IDLE_AFTER, IDLE_STRIDE = 10, 3


class Stream:
    """A presentation at a door or kiosk. Make it with `Verifier.stream`, and use it from one thread.

    It starts with the first frame that has somebody in it, and is judged as a clip of those frames would be. A result
    is given once: a further frame begins another presentation.
    """

    def __init__(self, site: Site, name: str | None, frames: int, channels: Channels) -> None:
        if not 1 <= frames <= MAX_FRAMES:
            raise InputError(f"a stream is judged on 1 to {MAX_FRAMES} frames, not {frames}")
        self._site, self._name, self._wanted, self._channels = site, name, frames, channels
        self._recipe = site.scorer(name).recipe
        self._frames: list[Frame] = []
        self._pushed = self._idle = 0
        self._just_given: Result | None = None
        self.waiting_for: Reason | None = Reason.NO_FACE
        """Why the presentation has not started, to guide the person; None once it has."""

    def push(self, image: Still, seconds: float | None = None) -> Result | None:
        """Add a frame, with its time. Return the result once there is one: keep pushing while this `is None`."""
        self._just_given = None
        frame = replace(
            read_still(in_rgb(image, self._channels), self._pushed),
            seconds=math.nan if seconds is None else float(seconds),
        )
        self._pushed += 1
        if self.waiting_for is not None:
            searched = self._idle % IDLE_STRIDE == 0 or self._idle < IDLE_AFTER
            fault = inspect(self._recipe, frame).fault if searched else self.waiting_for
            self.waiting_for = fault if fault in EMPTY else None
            self._idle = self._idle + 1 if fault in EMPTY else 0
            self._frames.clear()
        self._frames.append(frame)
        if self.waiting_for is None and len(self._frames) == self._wanted:
            self._just_given = self.finish()
        return self._just_given

    def finish(self) -> Result:
        """The result that the last `push` returned or, if it returned none, a decision on what has arrived."""
        if (result := self._just_given) is not None:
            self._just_given = None
            return result
        frames, self._frames, self.waiting_for = self._frames, [], Reason.NO_FACE
        too_few = (Reason.TOO_FEW_FRAMES,) if len(frames) < min(self._wanted, MIN_FRAMES) else ()
        return claims.judge_frames(
            self._site, self._name, Presentation.of("<stream>", frames), objections=too_few
        )
