import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from bonaface.batch.jobs import FEATURE_VERSION, Extraction, Job
from bonaface.errors import MediaError
from bonaface.features.classifiers import crop_for
from bonaface.features.specs import Encoder
from bonaface.observations import Observation
from bonaface.recipes.availability import runnable
from bonaface.recipes.overrides import overridden
from bonaface.recipes.presets import CLOSE_PAIR, LAST_BLOCK, PAIR
from bonaface.spectral import CaptureReader
from bonaface.spectral.methods import Method
from tests.captures import QUICK
from tests.models import with_pair

TESTS = Path(__file__).parents[1]
MEASURED = Path(__file__).with_name("measured.json")


def observed(job, recipe=QUICK, only=None):
    (output,) = Extraction(runnable(recipe), only=only)([job])
    return Observation.from_bytes(output)


def test_a_job_gives_every_feature_and_its_simulations(pristine_synthetic):
    seen = observed(Job(pristine_synthetic / "0001/day1-1", 2, simulations=1))
    assert (seen.frames, seen.simulations, seen.camera, len(seen.digest)) == ((0, 1), 1, "320x240", 64)
    assert set(seen.features) == set(QUICK.without_pair().measurements)


@with_pair
def test_a_first_pass_leaves_out_the_costly_features(pristine_synthetic):
    seen = observed(Job(pristine_synthetic / "0001/day1-1", 2), only=QUICK.policy.first_features())
    assert seen.has(QUICK.policy.first_features())
    assert seen.features.keys().isdisjoint(view.name for view in QUICK.features.views)


def test_an_unreadable_file_is_an_output_and_leaves_its_group_as_it_would_be(pristine_synthetic):
    task, jobs = (
        Extraction(runnable(QUICK)),
        [Job(pristine_synthetic / "0001" / name) for name in ("print", "lost", "screen")],
    )
    first, lost, last = task(jobs)
    assert isinstance(lost, MediaError)
    for output, job in (first, jobs[0]), (last, jobs[2]):
        together, alone = (
            seen.rows(task.recipe.measurements) for seen in (Observation.from_bytes(output), observed(job))
        )
        assert together == pytest.approx(alone, abs=1e-4)


class Own(Encoder):
    kind: str = "own"
    weights: str


def test_features_are_not_taken_over_once_the_weights_of_an_extension_have_changed(tmp_path):
    encoder = Own(size=32, weights=str(weights := tmp_path / "own.bin"))
    view = QUICK.features.views[0].model_copy(update={"encoder": encoder})
    task = Extraction(
        replace(QUICK, features=replace(QUICK.features, views=(view, *QUICK.features.views[1:])))
    )
    settings = [weights.write_bytes(content) and task.settings for content in (b"first", b"second", b"first")]
    assert settings[0] == settings[2] != settings[1]


def sketch(values):
    """Four random projections, which move by about as much as the values do."""
    return (np.random.RandomState(0).normal(size=(4, np.size(values))) @ np.ravel(values)).round(3).tolist()


def test_the_feature_version_is_raised_when_features_change(tmp_path):
    """The pair's own outputs are checked whenever it is loaded, so only what it is shown is recorded here."""
    recipe = overridden(QUICK, detector="haar")
    seen = observed(Job(TESTS / "visible/frozen/genuine.jpg", simulations=1), recipe)
    now = {name: sketch(rows) for name, rows in seen.features.items()}
    now["simulations"] = sketch(seen.simulated["patches 4"])
    (face,) = Job(TESTS / "visible/frozen/genuine.jpg").observe(runnable(recipe)).faces
    now |= {one.name: sketch(crop_for(one, *face.image) / 5000) for one in PAIR + CLOSE_PAIR}
    face = CaptureReader(cropped=True).face(TESTS / "spectral/frozen/live.npz")
    for name in ("one-class", "svm-normalised"):
        features = Method.named(name).features(face.bands, face.wavelengths)
        now[name] = sketch(features / np.linalg.norm(features))
    (new := tmp_path / MEASURED.name).write_text(json.dumps({FEATURE_VERSION: now}) + "\n")

    advice = f"if this is meant, raise FEATURE_VERSION, run this test again, and copy {new} to {MEASURED}"
    before = json.loads(MEASURED.read_text()).get(str(FEATURE_VERSION), {})
    # Eight-bit arithmetic differs between processors, and most in DINOv2's last block.
    slack = {name: 0.4 if name in LAST_BLOCK else 0.1 for name in now}
    changed = [name for name in now if now[name] != pytest.approx(before.get(name, []), abs=slack[name])]
    assert not changed, advice
