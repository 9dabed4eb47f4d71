"""Detectors beside other builds of OpenCV, and on other processors."""

import subprocess
import sys

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from bonaface.cli.main import main
from bonaface.errors import ModelError
from bonaface.faces import detectors, haar, yunet
from bonaface.visible.demo import genuine_frame
from bonaface.weights.catalogue import YUNET
from tests.captures import beside


@pytest.mark.parametrize("size", [(160, 120), (333, 250)])
def test_yunet_finds_what_opencvs_runner_finds(size, data, monkeypatch):
    (model,) = data.rglob(YUNET.name)
    monkeypatch.setenv("BONAFACE_MODELS", str(model.parent))
    pixels = cv2.resize(beside(genuine_frame(0), 0.8), size)
    _, expected = cv2.FaceDetectorYN.create(str(model), "", size, 0.6).detect(pixels[..., ::-1].copy())
    assert len(expected) == 2
    assert yunet.load(0.6)(pixels) == pytest.approx(expected, abs=0.01)
    assert yunet.load(0.6)(pixels * 0).shape == (0, 15)


WITHOUT_CASCADES = """
import cv2
vars(cv2).pop("CascadeClassifier", None)
import numpy as np
from bonaface.errors import ModelError
from bonaface.spectral import CaptureReader
cube = np.random.default_rng(0).uniform(0.3, 0.6, (3, 64, 64))
print(CaptureReader(wavelengths=[450, 550, 850], cropped=True).face(cube).bands.shape)
try:
    CaptureReader(wavelengths=[450, 550, 850]).face(cube)
except ModelError as error:
    print(error)
"""


def test_without_cascades_only_finding_a_spectral_face_fails_and_names_the_remedy():
    cropped, whole = subprocess.check_output([sys.executable, "-c", WITHOUT_CASCADES], text=True).splitlines()
    assert cropped == "(3, 120, 120)"
    assert "opencv-contrib-python-headless" in whole


def test_an_opencv_without_the_cascades_files_is_named_as_the_cause(tmp_path, monkeypatch):
    monkeypatch.setattr(haar, "CASCADES", tmp_path)
    with pytest.raises(ModelError, match="needs Haar cascades"):
        detectors.Haar()


def test_doctor_reports_the_cv2_that_is_loaded(monkeypatch):
    monkeypatch.setattr(cv2, "__version__", "5.9.9")
    monkeypatch.delattr(cv2, "CascadeClassifier", raising=False)
    assert "5.9.9 without Haar cascades" in CliRunner().invoke(main, ["doctor"]).stdout


@pytest.mark.parametrize("shape", [(0, 0, 3), (0, 50, 3)])
def test_an_empty_picture_has_no_face(shape):
    assert detectors.load_detector("haar")(np.zeros(shape, np.uint8)) == []
