"""What a clip shows over time: a camera that has frozen, or a cut from one person to another."""

import cv2
import numpy as np

from bonaface.cues.cue import Cue, Enrolments, Evidence
from bonaface.faces.geometry import FaceImage, crop, region_transform
from bonaface.observations import Observation
from bonaface.results import Reason

THUMBNAIL = 24
# A codec redraws one picture a little differently at each key frame. These are in grey levels of the thumbnails.
ROUNDING, REDRAWING_A_SECOND, MAX_REDRAWING = 1, 2, 5

# Regions, as for `region_transform`.
HEAD, FACE, CLOTHES = (0.3, 4.5, 5, 12), (0.45, 2.2, 2.6, 16), (2.9, 5, 1.6, 4)
CUT = 2.0  # It costs more than any face scores. The allowance is as large, so that it makes no attack.
LONE_FRAME = 1.4  # A first or last frame must differ so many times more, since people settle in and move off.
MIN_CLIP = 9  # Fewer frames that have no times are a handful of photos, which may be of different moments.


class Frozen(Cue):
    """Frames that are all one picture are never `live`. It has nothing to say of a single still."""

    kind, min_faces = "frozen", 2

    def measure(self, image: FaceImage) -> np.ndarray:
        grey = cv2.cvtColor(image.pixels, cv2.COLOR_RGB2GRAY)
        return cv2.resize(grey[::2, ::2], (THUMBNAIL, THUMBNAIL), interpolation=cv2.INTER_AREA)

    def score(self, observation: Observation, enrolments: Enrolments) -> Evidence:
        redrawing = min(
            ROUNDING + REDRAWING_A_SECOND * np.nan_to_num(np.ptp(observation.seconds)), MAX_REDRAWING
        )
        # A camera that is opened afresh may give one new frame, and then freeze.
        frames = observation.features[self.name][1 if len(observation) > 4 else 0 :]
        moved = np.ptp(frames, axis=0).max() > redrawing
        return Evidence(0 if moved else -1, objection=Reason.FROZEN)


class Continuity(Cue):
    """A clip is not `live` if it falls into two parts that each look steady, and look unlike each other.

    They must differ by `limit`, on a scale from 0 to about 1, and by `ratio` times as much as frames within them do.
    It compares thumbnails and recognises nobody, so it misses a cut between two people who both move a lot.
    """

    kind, min_faces = "continuity", 4
    limit: float = 0.2
    ratio: float = 2.0

    def measure(self, image: FaceImage) -> np.ndarray:
        """The patterns of the head and of the face, and the clothes' colour."""
        head, face, clothes = (
            crop(image.pixels, region_transform(image.face, *region), region[-1])
            for region in (HEAD, FACE, CLOTHES)
        )
        return np.concatenate([pattern(head), pattern(face), np.log(clothes + 15.0).mean(axis=(0, 1))])

    def score(self, observation: Observation, enrolments: Enrolments) -> Evidence:
        is_clip = np.ptp(observation.frames) + 1 >= MIN_CLIP or not np.isnan(observation.seconds).any()
        if not is_clip or observation.turned:  # A challenge has followed the face itself.
            return Evidence(np.nan)
        rows = observation.features[self.name]
        patterns, colours = rows[:, :-3], rows[:, -3:]
        unlike = (2 - patterns @ patterns.T + np.abs(colours[:, None] - colours).mean(axis=2)) / 3
        cut = any(self._is_cut(unlike, place) for place in range(1, len(rows)))
        return Evidence(-CUT, CUT, explanation=Reason.FACE_CHANGED) if cut else Evidence(0)

    def _is_cut(self, unlike: np.ndarray, place: int) -> bool:
        before = np.arange(len(unlike)) < place
        across, within = unlike[:place, place:], unlike[np.triu(before[:, None] == before, 1)]
        margin = LONE_FRAME if place in (1, len(unlike) - 1) else 1
        return bool(
            across.min() > margin * self.limit and across.mean() > margin * self.ratio * within.mean()
        )


def pattern(thumbnail: np.ndarray) -> np.ndarray:
    """Of unit length, so that the product of two is their correlation."""
    levels = thumbnail.ravel() - thumbnail.mean()
    return levels / (np.linalg.norm(levels) + 1e-6)
