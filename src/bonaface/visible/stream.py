"""A decision from frames that arrive one at a time."""

from collections.abc import Callable

import numpy as np

from bonaface.errors import InputError
from bonaface.media.frames import Frame
from bonaface.media.presentations import Presentation, Still, read_still
from bonaface.results import Reason, Result, Verdict
from bonaface.visible.decision import EMPTY
from bonaface.visible.survey import Sighting

MIN_FRAMES, MAX_FRAMES = 3, 150
BLANK = Frame(np.full((1, 1, 3), 128, np.uint8))  # stands in if nothing was pushed, to give `no_face`


class Stream:
    """One presentation at a door or kiosk. Make it with `Verifier.stream`, and use it from one thread.

    The presentation starts with the first frame that has somebody in it, and is judged as a clip of those frames
    would be. It is judged once: further frames change nothing.
    """

    def __init__(
        self, look: Callable[[Frame], Sighting], judge: Callable[[Presentation], Result], frames: int
    ) -> None:
        if not 1 <= frames <= MAX_FRAMES:
            raise InputError(f"a stream is judged on 1 to {MAX_FRAMES} frames, not {frames}")
        self._look, self._judge, self._wanted = look, judge, frames
        self._frames: list[Frame] = []
        self._pushed = 0
        self.result: Result | None = None
        self.waiting_for: Reason | None = Reason.NO_FACE
        """Why the presentation has not started, to guide the person; None once it has."""

    def push(self, image: Still) -> Result | None:
        """Add a frame. Return the result once there is one: keep pushing while this `is None`."""
        if self.result is not None:
            return self.result
        frame = read_still(image, self._pushed)
        self._pushed += 1
        if self.waiting_for is not None:
            fault = self._look(frame).fault
            self.waiting_for = fault if fault in EMPTY else None
            self._frames.clear()
        self._frames.append(frame)
        return self.finish() if self.waiting_for is None and len(self._frames) == self._wanted else None

    def finish(self) -> Result:
        """Decide on what has arrived, as when the camera stops or the person has been waited for long enough."""
        if self.result is None:
            frames, self._frames = self._frames or [BLANK], []
            result = self._judge(Presentation("<stream>", len(frames), lambda at: (frames[i] for i in at)))
            if result and len(frames) < min(self._wanted, MIN_FRAMES):
                result = Result(
                    media=result.media,
                    verdict=Verdict.RETRY,
                    score=None,
                    threshold=result.threshold,
                    reasons=(Reason.TOO_FEW_FRAMES,),
                    frames_used=result.frames_used,
                )
            self.result = result
        return self.result
