import os
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from bonaface.faces import photometric
from bonaface.faces.detectors import Haar, load_detector
from bonaface.faces.enclosure import enclosure
from bonaface.faces.geometry import TEMPLATE, Face, crop, region_transform
from bonaface.visible.demo import empty_frame, genuine_frame
from tests.models import under_both_detectors

FRAME = genuine_frame(1)


@pytest.fixture
def detect(detector):
    return load_detector(detector)


@under_both_detectors
def test_each_detector_finds_the_eyes(detect):
    face = detect(FRAME)[0]
    assert face.landmarks[:2].mean(axis=0) == pytest.approx((320, 153), abs=8)
    assert face.eye_distance == pytest.approx(58, rel=0.15)


@under_both_detectors
def test_each_detector_finds_nothing_in_nothing(detect):
    assert detect(empty_frame()) == detect(FRAME[:1, :1]) == detect(FRAME[:4]) == []


@under_both_detectors
def test_a_face_cut_by_the_frame_has_coordinates_near_it(detect):
    # A cascade sees only whole faces, so it is given one that just fits.
    top = 100 if isinstance(detect, Haar) else 125
    (face,) = detect(np.ascontiguousarray(FRAME[top:, 200:]), sides=[224])
    assert face.box[1] < (20 if isinstance(detect, Haar) else 0)
    assert face.landmarks[:2].mean(axis=0) == pytest.approx((120, 153 - top), abs=10)


def test_regions_follow_the_landmarks_and_not_the_box():
    face = load_detector("haar")(FRAME)[0]
    grown = Face(face.box * [1, 1, 1.2, 1.2], face.landmarks)
    assert (region_transform(face, 0.5, 5, 5, 64) == region_transform(grown, 0.5, 5, 5, 64)).all()


def test_a_region_turns_with_the_face():
    upright = Face(np.zeros(4), TEMPLATE * 60 + (320, 170))
    turned = Face(np.zeros(4), upright.landmarks[:, ::-1] * (1, -1) + (0, 639))
    a, b = (
        crop(pixels, region_transform(face, 0.5, 3, 3, 60), 60)
        for pixels, face in ((FRAME, upright), (np.ascontiguousarray(np.rot90(FRAME)), turned))
    )
    assert np.abs(a - b.astype(int)).max() <= 2


def test_only_four_edges_enclose_a_face():
    face = Face.from_eyes(np.array([[305.0, 200], [335, 200]]))
    scene = np.full((480, 640, 3), 150, np.uint8)
    doorway = cv2.rectangle(scene.copy(), (180, 60), (460, 600), (20, 20, 20), 12)
    screen = cv2.rectangle(scene.copy(), (180, 60), (460, 360), (20, 20, 20), 12)
    tilted = cv2.warpAffine(screen, cv2.getRotationMatrix2D((320, 215), 9, 1), (640, 480), borderMode=1)
    assert max(enclosure(scene, face), enclosure(doorway, face)) < 0.2
    assert min(enclosure(screen, face), enclosure(tilted, face)) > 0.9


def test_edges_through_both_shoulders_enclose_a_face_but_long_hair_does_not():
    face = Face.from_eyes(np.array([[290.0, 200], [350, 200]]))
    scene = np.full((480, 640, 3), 150, np.uint8)
    phone = cv2.rectangle(scene.copy(), (170, -50), (470, 600), (20, 20, 20), 14)
    hair = cv2.rectangle(scene.copy(), (210, 200), (430, 480), (20, 20, 20), -1)
    cv2.ellipse(hair, (320, 200), (110, 130), 0, 180, 360, (20, 20, 20), -1)
    assert enclosure(hair, face) < 0.5 < 0.8 < enclosure(phone, face)


@pytest.mark.parametrize("method", [photometric.tan_triggs, photometric.retina])
def test_photometric_normalisation_removes_a_shadow(method):
    face = cv2.resize(FRAME[130:250, 265:385], (224, 224))
    shaded = (face * np.linspace(0.3, 1, 224)[:, None]).astype(np.uint8)
    assert np.corrcoef(method(face).ravel(), method(shaded).ravel())[0, 1] > 0.97
    assert np.ptp(method(np.zeros_like(face))) == 0


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's count of resident pages")
@under_both_detectors
def test_memory_does_not_grow_with_each_detection(detect):
    def resident_after(calls):
        for _ in range(calls):
            detect(FRAME[:64, :64])
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")

    before = resident_after(50)
    assert resident_after(2000) - before < 4e6
