import av
import numpy as np
import pytest

from bonaface.evaluation.annotated import look_annotated
from bonaface.evaluation.datasets.annotations import Annotations
from bonaface.evaluation.observations import Job, survey_of
from bonaface.media.frames import Frame
from bonaface.recipes.files import read_recipe
from bonaface.results import Reason
from bonaface.visible.demo import empty_frame, genuine_frame
from bonaface.visible.survey import look


@pytest.fixture
def recipe(pristine_studio):
    return read_recipe(pristine_studio / "one-class.toml")


def test_the_datasets_box_picks_the_face_and_the_detector_gives_its_landmarks(recipe):
    half = genuine_frame(0)[:, 160:480]
    pair = Frame(np.hstack([half, half]), index=7)
    assert look(recipe, pair).fault is Reason.SEVERAL_FACES
    for left in (0, 320):
        # Frame 7 has no box of its own, and keeps that of frame 3.
        sighting = look_annotated(recipe, Annotations({3: (left + 70, 110, 170, 170)}), False, pair)
        assert sighting.fault is None
        assert left < sighting.box[0] < left + 160
        assert sighting.box != (left + 70, 110, 170, 170)


def test_positions_stand_in_for_the_detector_and_follow_a_reduced_frame(recipe):
    frame = Frame(empty_frame(), scale=2)
    mirrored = Annotations({0: (400, 300, 280, 280)}, mirrored=True)
    assert look_annotated(recipe, mirrored, False, frame).box == (600, 300, 280, 280)
    eyes = Annotations(eye_pairs={0: ((500, 400), (600, 400))})
    assert look_annotated(recipe, eyes, False, frame).face.landmarks[:2].tolist() == [[250, 200], [300, 200]]


def test_a_video_that_is_stored_upside_down_is_turned(recipe, tmp_path):
    upright = genuine_frame(0)
    with av.open(tmp_path / "clip.mp4", "w") as container:
        stream = container.add_stream("mpeg4", rate=10, width=640, height=480, bit_rate=8_000_000)
        container.mux(stream.encode(av.VideoFrame.from_ndarray(upright[::-1, ::-1].copy(), "rgb24")))
        container.mux(stream.encode())
    found = survey_of(recipe, Job(tmp_path / "clip.mp4", 1, annotations=Annotations(upside_down=True)))
    assert np.abs(found.usable[0].frame.pixels - upright.astype(float)).mean() < 8
