from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from bonaface.media.presentations import Presentation


def chosen(length, keys, count=6):
    return Presentation("clip", length, iter, keys).spread(count)


@given(st.integers(24, 2000), st.sets(st.integers(0, 2000)))
def test_no_quarter_of_a_video_goes_unseen_wherever_its_key_frames_are(length, keys):
    frames = chosen(length, sorted({0, *(key for key in keys if key < length)}))
    unseen = [stop - start - 1 for start, stop in pairwise([*frames, length])]
    assert (frames[0], frames[-1]) == (0, length - 1) and 4 <= len(frames) <= 6
    assert min(unseen) >= 0 and max(unseen) < length / 4


def test_frames_between_the_first_and_the_last_are_key_frames_where_the_gaps_allow():
    assert chosen(90, [0, 30, 60]) == [0, 16, 38, 60, 71, 89]
    assert chosen(90, range(90)) == [0, 17, 35, 53, 71, 89]
    assert chosen(90, [0]) == [0, 17, 35, 53, 71, 89]
