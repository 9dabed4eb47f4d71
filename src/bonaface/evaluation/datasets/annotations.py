"""Where a dataset's authors found the face in each frame."""

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from bonaface.errors import MediaError

type Rectangle = tuple[float, float, float, float]
type Point = tuple[float, float]


@dataclass(frozen=True)
class Annotations:
    """One video's boxes and eyes by frame number, either of which may be empty, and its quirks.

    Attributes
    ----------
    mirrored, inverted : the boxes are flipped left to right, or top to bottom, from the upright frame.
    upside_down : the video is stored upside down, with or without a tag that says so.
    """

    boxes: Mapping[int, Rectangle] = field(default_factory=dict)
    eye_pairs: Mapping[int, tuple[Point, Point]] = field(default_factory=dict)
    mirrored: bool = False
    inverted: bool = False
    upside_down: bool = False

    def box(self, frame: int, width: int, height: int) -> Rectangle | None:
        """x, y, width and height in an upright frame of that size, at the dataset's own resolution."""
        if (box := latest(self.boxes, frame)) is None:
            return None
        x, y, across, down = box
        return (
            width - x - across if self.mirrored else x,
            height - y - down if self.inverted else y,
            across,
            down,
        )

    def eyes(self, frame: int) -> tuple[Point, Point] | None:
        """The eye on the left of the image, then the other."""
        return latest(self.eye_pairs, frame)

    def needs_half_turn(self, tagged_rotation: int) -> bool:
        """Whether frames are still upside down once the video's own rotation tag has been obeyed."""
        return self.upside_down and tagged_rotation % 360 == 0


def latest[Value](by_frame: Mapping[int, Value], frame: int) -> Value | None:
    """A frame with no face keeps the last one found. Frames before the first face have none."""
    return next((by_frame[earlier] for earlier in range(frame, -1, -1) if earlier in by_frame), None)


def read_rows(widths: Collection[int], *candidates: Path) -> list[list[float]]:
    """The rows of numbers in the first of these files that exists."""
    path = next((path for path in candidates if path.is_file()), None)
    if path is None:
        return []
    rows = []
    for number, line in enumerate(path.read_text("utf-8-sig", errors="replace").splitlines(), 1):
        if cells := re.findall(r"[^\s,]+", line):
            try:
                row = [float(cell) for cell in cells]
            except ValueError:
                row = []
            if len(row) not in widths or not all(map(math.isfinite, row)):
                raise MediaError(f"{path}, line {number}: expected {' or '.join(map(str, widths))} numbers")
            rows.append(row)
    return rows


def boxes_in(rows: list[list[float]]) -> dict[int, Rectangle]:
    """From rows of frame, x, y, width and height. A box of no size stands for no face."""
    return {
        int(frame): (x, y, width, height) for frame, x, y, width, height in rows if min(width, height) > 0
    }


def eyes_in(rows: list[list[float]]) -> dict[int, tuple[Point, Point]]:
    """From rows of frame, x1, y1, x2 and y2. Two eyes at one point stand for no face."""
    pairs = {int(frame): ((x1, y1), (x2, y2)) for frame, x1, y1, x2, y2 in rows if (x1, y1) != (x2, y2)}
    return {frame: (min(pair), max(pair)) for frame, pair in pairs.items()}
