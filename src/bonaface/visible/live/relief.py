"""Whether the face that turned in a challenge was solid, and not a sheet or a warped still."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from bonaface.faces.tracking import Head, is_sideways, unexplained_change

MEASURED = 0.08, 0.35  # The relief of a smaller turn is noise, and a larger one is tracked badly.
STILL = 0.02  # Two frames whose turns differ by less show only the camera's noise.
# Over all the turns: the least relief or roundness for each unit of turn, and the least change that no warp explains.
MIN_RELIEF, MIN_ROUNDNESS = 0.06, 0.12
MIN_CHANGE, MIN_CHANGE_OVER_NOISE = 0.14, 1.2
NARROWED = 0.92  # A face is so much narrower when it is tilted by 23 degrees.


@dataclass(eq=False)
class Turn:
    """The head in the two frames before it was asked to turn, and in those of the turn itself."""

    before_rest: Head
    rest: Head
    heads: list[Head] = field(default_factory=list)

    def add(self, head: Head) -> None:
        if MEASURED[0] < abs(head.turn) < MEASURED[1]:
            self.heads.append(head)

    def has_narrowed(self, head: Head) -> bool:
        """As a picture does that is tilted on cue."""
        width, height = np.ptp(head.points, axis=0) / np.ptp(self.rest.points, axis=0)
        return bool(width < NARROWED * height)


def is_solid(turns: Sequence[Turn]) -> bool:
    heads = [head for turn in turns for head in turn.heads]
    if not (heads and is_sideways(heads)):
        return False
    angles = np.array([head.turn for head in heads])
    relief, roundness = angles @ [(head.relief, head.roundness) for head in heads] / (angles @ angles)
    furthest = [(turn.rest, max(turn.heads, key=lambda head: abs(head.turn))) for turn in turns if turn.heads]
    change = np.median([unexplained_change(*pair) for pair in furthest])
    still = [turn for turn in turns if abs(turn.rest.turn - turn.before_rest.turn) < STILL]
    noise = min((unexplained_change(turn.before_rest, turn.rest) for turn in still), default=0)
    # Some faces show little of the one, and some little of the other, so either will do.
    curved = relief >= MIN_RELIEF or roundness >= MIN_ROUNDNESS
    return bool(curved and change >= max(MIN_CHANGE, MIN_CHANGE_OVER_NOISE * noise))
