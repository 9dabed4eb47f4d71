"""Finding a usable face in each segment of a presentation, decoding no more than that takes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from bonaface.machine import parallel_map
from bonaface.media.frames import Frame
from bonaface.media.presentations import Presentation
from bonaface.results import FAILED_MOVES, Reason
from bonaface.visible.observing.inspection import Inspection

# Nobody could be seen, as when a person walks up or an infrared lamp is off. Other faults hide a visible face.
EMPTY = frozenset({Reason.NO_FACE, Reason.TOO_DARK, Reason.TOO_SMALL})
# These do not pass from one frame to the next, and each is a way to show a picture without having it judged.
LASTING = frozenset({Reason.SEVERAL_FACES, Reason.TOO_LITTLE_CONTEXT}) | FAILED_MOVES
MAX_REREAD = 16  # frames that may have to be decoded again, to go back to a segment

type Inspect = Callable[[Frame], Inspection]


@dataclass(frozen=True, eq=False)
class Selection:
    """The frames that can be judged, the faults of what cannot, and how many frames were passed over."""

    usable: list[Inspection]
    faults: list[Reason]
    skipped: int


def select(presentation: Presentation, segments: int, inspect: Inspect) -> Selection:
    """Inspect a frame of each of up to so many segments of a presentation.

    Where it is unusable, try the next, since a pulsed camera blacks out every other frame, and then one from
    the middle of the segment.
    """
    if not presentation.length:
        return Selection([], [Reason.NO_FACE], 0)
    starts = presentation.spread(segments)
    tried: dict[int, list[Inspection]] = {start: [] for start in starts}
    if len(starts) > 1 and all(presentation.cost(start) <= MAX_REREAD for start in starts):
        # Most frames are usable, so the next segment's is decoded before that is known.
        firsts = parallel_map(inspect, presentation.read(starts))
        tried = {start: [first] for start, first in zip(starts, firsts, strict=True)}
    current = starts[0]

    def wanted() -> Iterator[int]:
        nonlocal current
        for current, stop in zip(starts, [*starts[1:], presentation.length], strict=True):
            places = sorted({current, min(current + 1, stop - 1), (current + stop) // 2})
            inspections = tried[current]  # It gains each frame that is yielded, before the next is asked for.
            while len(inspections) < len(places) and not (
                inspections and inspections[-1].fault in (None, *LASTING)
            ):
                yield places[len(inspections)]

    for frame in presentation.read(wanted()):
        tried[current].append(inspect(frame))
    inspections = [one for segment in tried.values() for one in segment]
    usable = [one for one in inspections if one.fault is None]
    faults = [fault for segment in tried.values() for fault in _faults([one.fault for one in segment])]
    return Selection(usable, faults, len(inspections) - len(usable))


def _faults(faults: list[Reason | None]) -> list[Reason]:
    """Of one segment. Only the very next frame can stand in for a face that was hidden, as by a sudden move."""
    start, middle = faults[:2], faults[2:]
    parts = [part for part in (start, middle) if part and part[-1] is not None]
    hidden = [seen[-1] for part in parts if (seen := [one for one in part if one and one not in EMPTY])]
    if hidden or faults[-1] is None:
        return hidden
    # What was wrong with a face says more than a frame without one.
    return [min(filter(None, faults), key=lambda fault: fault is Reason.NO_FACE)]
