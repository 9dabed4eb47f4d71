"""Asking a person to turn their head, and judging the frames that answer. It needs no camera and no clock."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bonaface.errors import InputError
from bonaface.faces.detectors import load_detector, search_sides
from bonaface.faces.framing import Framing, confirmed
from bonaface.faces.geometry import Face
from bonaface.faces.tracking import Head, HeadTracker
from bonaface.media.frames import Frame
from bonaface.media.presentations import Channels, Presentation, Still, in_rgb, read_still
from bonaface.results import Reason, Result
from bonaface.visible.enrolling import learning
from bonaface.visible.judging import claims
from bonaface.visible.judging.matching import Claim
from bonaface.visible.judging.site import Site
from bonaface.visible.live.prompts import CENTRE, MOVES, Prompts
from bonaface.visible.live.relief import Turn, is_solid
from bonaface.visible.observing.inspection import Inspection, assess, inspect
from bonaface.visible.observing.observer import LazyObservation, first_measured, observe
from bonaface.visible.observing.segments import LASTING

# In seconds: between the frames that are tracked, and between those that a detector searches.
TRACK_EVERY, SEARCH_EVERY = 0.045, 0.19
TIME_TO_BEGIN, MAX_UNSEEN = 20, 1.0
MAX_YAW = 0.15  # of the face that a challenge starts from


class Challenge:
    """Make it with `Verifier.challenge`, and use it from one thread at a time.

    Show the person `prompt`, or `guidance` while there is any, and `push` each frame until there is a `result`.
    """

    def __init__(
        self,
        site: Site,
        claim: Claim,
        moves: Sequence[str] = MOVES,
        pace: float = 1,
        channels: Channels = "rgb",
    ) -> None:
        site.store.require_if_named()
        scorer = site.any_scorer(name := claims.name_in(claim))
        claims.matcher_for(site, claim, scorer)
        policy = scorer.recipe.policy
        if name is not None or policy.is_research:
            scorer.require_admitting()
        self._site, self._claim, self._scorer, self._device = site, claim, scorer.for_challenge(), site.device
        self._recipe, self._channels = self._scorer.recipe, channels
        self._prompts = Prompts(policy.challenge.count, moves, pace)
        self._tracker: HeadTracker | None = None
        self._samples: list[Inspection] = []  # for the cues: the first frame, each turn, and each return
        self._turns: list[Turn] = []
        self._pushed, self._first_pushed = 0, math.inf
        self._last_pushed = self._last_tracked = self._last_searched = self._last_seen = -math.inf
        self.result: Result | None = None
        self.guidance: Reason | None = Reason.NO_FACE
        """What the person must change before the first move is asked for, or None."""

    @property
    def prompt(self) -> str:
        """`centre`, `left` or `right`. Left is the person's own."""
        return self._prompts.prompt

    @property
    def begun(self) -> bool:
        """Whether a move has been asked for. From then on, a try that is abandoned should count as a failure."""
        return self._prompts.begun

    @property
    def progress(self) -> float:
        """The share of the turns that are done."""
        return self._prompts.done / self._prompts.turns

    def push(self, frame: Still | Frame, seconds: float) -> Result | None:
        """Add a frame that is not mirrored, with its time by any clock. Return the result once there is one."""
        if not (
            isinstance(seconds, float | int | np.number)
            and math.isfinite(seconds)
            and seconds >= self._last_pushed
        ):
            raise InputError(f"a frame's time is a number of seconds that never goes back, not {seconds!r}")
        if self.result is None and seconds - self._last_tracked >= TRACK_EVERY:
            frame = (
                frame if isinstance(frame, Frame) else read_still(in_rgb(frame, self._channels), self._pushed)
            )
            self._last_tracked, self._first_pushed = seconds, min(self._first_pushed, seconds)
            fault = self._advance(replace(frame, seconds=seconds))
            if fault or self._prompts.finished:
                self.result = self._judge(fault or (None if is_solid(self._turns) else Reason.FLAT))
        self._pushed, self._last_pushed = self._pushed + 1, seconds
        return self.result

    def finish(self) -> Result:
        """The result. If there is none yet, the try ends here as a `retry`."""
        if self.result is None:
            self.result = self._judge(
                Reason.MOVED_LATE if self.begun else self.guidance or Reason.TOO_FEW_FRAMES
            )
        return self.result

    def _advance(self, frame: Frame) -> Reason | None:
        """Why the try ends with this frame, if it does."""
        if self._tracker is None:
            self._begin(frame)
        elif (fault := self._follow(self._tracker, frame)) and not self.begun:
            self._tracker = None  # Nothing has been asked yet, so nothing is lost by starting again.
        elif self.begun:
            return fault
        waited = frame.seconds - self._first_pushed > TIME_TO_BEGIN
        return (self.guidance or Reason.NO_FACE) if waited else None

    def _may_search(self, frame: Frame) -> bool:
        if due := frame.seconds - self._last_searched >= SEARCH_EVERY:
            self._last_searched = frame.seconds
        return due

    def _begin(self, frame: Frame) -> None:
        if not self._may_search(frame):
            return
        seen = inspect(self._recipe, frame, ahead=first_measured(self._recipe, self._device))
        self.guidance = seen.fault or (Reason.NO_FACE if abs(seen.image.face.yaw) > MAX_YAW else None)
        if self.guidance is None:
            self._tracker, self._samples = HeadTracker(*seen.image), [seen]
            self._last_seen = frame.seconds
            self._prompts.start(frame.seconds)

    def _follow(self, tracker: HeadTracker, frame: Frame) -> Reason | None:
        prompts, first, before = self._prompts, self._samples[0], tracker.head
        if frame.pixels.shape != first.frame.pixels.shape:
            return Reason.FACE_LOST
        framing = first.framing.for_next(frame.pixels)
        head = tracker.follow(framing.pixels)
        if head is None or (prompts.returning and not head.recognised):
            head = self._find_again(tracker, frame, framing) or head
        if head is None:  # Someone who turns far may be lost until they have come back.
            gone = (
                prompts.out_of_time(frame.seconds)
                if prompts.returning
                else frame.seconds - self._last_seen > MAX_UNSEEN
            )
            return Reason.FACE_LOST if gone or not self.begun else None
        self._last_seen, was_resting, done = frame.seconds, prompts.resting, prompts.done
        if fault := prompts.step(frame.seconds, head.turn, head.recognised):
            never_turned = fault is Reason.MOVED_LATE and prompts.prompt != CENTRE
            return Reason.FLAT if never_turned and self._turns[-1].has_narrowed(head) else fault
        if was_resting and not prompts.resting:
            self._turns.append(Turn(before, head))
        elif not was_resting:
            self._turns[-1].add(head)
        if prompts.done > done or (prompts.resting and not was_resting):
            self._samples.append(self._inspect(frame, framing, head))
        elif self._samples[-1].fault and self._may_search(frame):  # A move may have blurred it.
            self._samples[-1] = self._inspect(frame, framing, head)
        return self._samples[-1].fault if self._samples[-1].fault in LASTING else None

    def _detect(self, framing: Framing) -> list[Face]:
        detect, sides = load_detector(self._recipe.detector), search_sides(self._recipe.features.search_side)
        return confirmed(detect, framing.pixels, detect(framing.pixels, sides))

    def _find_again(self, tracker: HeadTracker, frame: Frame, framing: Framing) -> Head | None:
        faces = self._detect(framing)[:1] if self._may_search(frame) else []
        return (
            tracker.recognise(framing.pixels, faces[0]) if faces and abs(faces[0].yaw) < 2 * MAX_YAW else None
        )

    def _inspect(self, frame: Frame, framing: Framing, head: Head) -> Inspection:
        """The face that is followed, whatever else the detector finds, and even if it does not find that one."""
        found = self._detect(framing)
        own = [face for face in found if head.face.coincides(face)]
        faces = [*(own[:1] or [head.face]), *(face for face in found if face not in own)]
        return assess(self._recipe, frame, framing, faces, first_measured(self._recipe, self._device))

    def _observe(self, samples: Sequence[Inspection], *, digest: bool = False) -> LazyObservation:
        clip = Presentation.of("<challenge>", [one.frame for one in samples])
        return observe(self._recipe, clip, len(samples), self._device, digest=digest, inspected=samples)

    def _judge(self, fault: Reason | None) -> Result:
        if fault:
            seen = self._observe([])
            seen.observation = replace(seen.observation, faults=(fault,))
            face = self._samples[0].portrait if self._samples else None
            return replace(self._scorer.judge(seen).result, refused_image=face)
        seen = self._observe(self._samples)
        seen.observation = replace(
            seen.observation, turned=tuple(one.frame.index for one in self._samples[1::2])
        )
        # The store may have changed.
        scorer = self._site.any_scorer(claims.name_in(self._claim)).for_challenge()
        if scorer.recipe.features != self._recipe.features:
            return self._judge(Reason.TOO_FEW_FRAMES)
        seen.recipe = scorer.recipe
        result = claims.conclude(self._site, self._claim, scorer, seen).result
        if self._site.learns and result and result.subject is not None:
            learning.learn(self._site, result.subject, self._observe(self._samples[::2], digest=True))
        return result
