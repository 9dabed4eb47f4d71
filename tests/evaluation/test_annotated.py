import numpy as np
import pytest

from bonaface.evaluation.annotated import AnnotatedJob, inspect_annotated
from bonaface.evaluation.datasets.annotations import Annotations
from bonaface.evaluation.experiment import run_experiment
from bonaface.media.frames import Frame
from bonaface.recipes.files import read_recipe
from bonaface.results import Reason
from bonaface.visible.demo import attack_frame, empty_frame, genuine_frame
from bonaface.visible.observing.inspection import inspect
from tests.evaluation.synthetic import write_video


@pytest.fixture
def recipe(pristine_synthetic):
    return read_recipe(pristine_synthetic / "one-class.toml")


def test_the_datasets_box_picks_the_face_and_the_detector_gives_its_landmarks(recipe):
    half = genuine_frame(0)[:, 160:480]
    pair = Frame(np.hstack([half, half]), index=7)
    assert inspect(recipe, pair).fault is Reason.SEVERAL_FACES
    for left in (0, 320):
        # Frame 7 has no box of its own, and keeps that of frame 3.
        inspected = inspect_annotated(recipe, Annotations({3: (left + 70, 110, 170, 170)}), False, pair)
        assert inspected.fault is None
        assert left < inspected.box[0] < left + 160
        assert inspected.box != (left + 70, 110, 170, 170)


def test_positions_stand_in_for_the_detector_and_follow_a_reduced_frame(recipe):
    frame = Frame(empty_frame(), scale=2)
    mirrored = Annotations({0: (400, 300, 280, 280)}, mirrored=True)
    assert inspect_annotated(recipe, mirrored, False, frame).box == (600, 300, 280, 280)
    eyes = Annotations(eye_pairs={0: ((500, 400), (600, 400))})
    assert inspect_annotated(recipe, eyes, False, frame).face.landmarks[:2].tolist() == [
        [250, 200],
        [300, 200],
    ]


def test_a_video_that_is_stored_upside_down_is_turned(recipe, tmp_path):
    upright = genuine_frame(0)
    write_video(tmp_path / "clip.mp4", [upright[::-1, ::-1]])
    job = AnnotatedJob(tmp_path / "clip.mp4", annotations=Annotations(upside_down=True))
    for frame in job.observe(recipe).faces[0].frame, *job.upright(job.read_frames()):
        assert np.abs(frame.pixels - upright.astype(float)).mean() < 8


def test_a_public_dataset_is_evaluated_at_its_own_boxes(recipe, tmp_path):
    """Every frame has two faces, so without the boxes nobody could be enrolled or judged."""
    root, client = tmp_path / "replay", "client001_session01"
    videos = {
        f"enroll/test/{client}_webcam_enroll_adverse.mov": genuine_frame,
        f"enroll/test/{client}_webcam_enroll_controlled.mov": genuine_frame,
        f"test/real/{client}_webcam_authenticate_adverse_1.mov": genuine_frame,
        f"test/real/{client}_webcam_authenticate_adverse_2.mov": genuine_frame,
        f"test/attack/hand/attack_print_{client}_highdef_photo_adverse.mov": attack_frame,
    }
    for number, (name, frame) in enumerate(videos.items()):
        pairs = [(frame(2 * number + n)[:, 160:480], genuine_frame(99)[:, 160:480]) for n in range(2)]
        write_video(root / name, [np.hstack(pair) for pair in pairs])
        boxes = (root / "face-locations" / name).with_suffix(".face")
        boxes.parent.mkdir(parents=True, exist_ok=True)
        boxes.write_text("damaged" if "adverse_2" in name else "0 80 120 150 150\n1 0 0 0 0\n")

    summary = run_experiment(
        root, tmp_path / "out", recipe=recipe, cache=tmp_path / "cache", studies=["baselines"]
    )
    assert summary["retry_reasons"] == {"unreadable": {"bona_fide": 1, "attacks": 0}}
    assert "The paper's Table V: Replay-Attack, unseen attacks" in [
        table["title"] for table in summary["tables"]
    ]
