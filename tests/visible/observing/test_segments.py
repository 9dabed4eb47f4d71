from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bonaface.media.frames import Frame
from bonaface.media.presentations import Presentation
from bonaface.results import Reason
from bonaface.visible.observing import segments

FAULTS = st.sampled_from([None, Reason.NO_FACE, Reason.BLUR, Reason.SEVERAL_FACES])


def selected(faults, *video):
    """What `select` finds in a clip whose frames have these faults, and the frames of each of its readings."""
    readings = []

    def read(indices):
        readings.append([])
        for index in indices:
            readings[-1].append(index)
            yield Frame(np.empty((0, 0, 3)), index)

    found = segments.select(
        Presentation("clip", len(faults), read, *video),
        6,
        lambda frame: SimpleNamespace(index=frame.index, fault=faults[frame.index]),
    )
    return ([one.index for one in found.usable], found.faults, found.skipped), readings


@given(st.lists(FAULTS, min_size=1, max_size=40))
def test_reading_ahead_changes_nothing_and_reads_no_frame_twice(faults):
    ahead, readings = selected(faults)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(segments, "MAX_REREAD", 0)
        in_order, (frames,) = selected(faults)
    assert ahead == in_order
    assert sorted(index for reading in readings for index in reading) == frames


def test_a_video_with_one_key_frame_is_decoded_once_whatever_its_faults():
    (usable, _, skipped), readings = selected(
        [Reason.NO_FACE] * 150 + [None] * 150, [0], lambda index: index + 1
    )
    assert usable and skipped
    assert len(readings) == 1
