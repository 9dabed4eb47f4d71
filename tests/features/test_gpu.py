"""The networks on a GPU against the processor's."""

import shutil
from importlib import metadata

import numpy as np
import pytest

from bonaface import Verifier
from bonaface.faces.detectors import load_detector
from bonaface.faces.geometry import FaceImage
from bonaface.features.extractor import extract
from bonaface.recipes.availability import runnable
from bonaface.recipes.presets import DEFAULT
from tests.captures import attack_clip, genuine_clip
from tests.models import with_and_without_pair

pytestmark = [
    # Not by ONNX Runtime's providers: if its GPU build has been overwritten, these tests must fail and say so.
    pytest.mark.skipif(
        not (shutil.which("nvidia-smi") and any(metadata.distributions(name="onnxruntime-gpu"))),
        reason="needs an NVIDIA GPU and onnxruntime-gpu",
    ),
    with_and_without_pair,
]


def test_a_batch_gets_nearly_the_features_that_the_processor_gives():
    recipe = runnable(DEFAULT)
    frames = [*genuine_clip(2), *attack_clip(1)]
    images = [FaceImage(frame, load_detector(recipe.detector)(frame)[0]) for frame in frames]
    expected, found = (extract(recipe, images, recipe.features, device) for device in ("cpu", "cuda"))
    views = [view.name for view in recipe.features.views]
    for name in views:
        assert np.vecdot(found[name], expected[name]).min() > 0.95
    for name in expected.keys() - views:
        assert found[name] == pytest.approx(expected[name], abs=1e-3)


def test_a_store_from_the_processor_serves(alice_store):
    with Verifier(alice_store, device="cuda") as verifier:
        assert verifier.verify("alice", genuine_clip(3, seed=20)).verdict == "live"
        assert verifier.verify("alice", attack_clip(3)).verdict == "attack"
