"""The default settings on real people and real attacks. benchmarks/accuracy.py has the whole protocol."""

from functools import cache

import cv2
import numpy as np
import pytest

from bonaface import Verifier
from bonaface.faces.detectors import load_detector
from bonaface.media.presentations import read_still
from tests.models import under_both_detectors, with_and_without_pair

pytestmark = [with_and_without_pair, under_both_detectors]


@pytest.fixture(scope="module")
def stores(data, tmp_path_factory):
    @cache
    def make(pair, detector):
        with Verifier(tmp_path_factory.mktemp("real") / "people.db") as verifier:
            verifier.enroll("0005", data / "nuaa/0005/bonafide-01-1")
        return verifier

    return make


@pytest.fixture
def enrolled(stores, pair, detector):
    return stores(pair, detector)


def test_one_clip_is_enough_for_another_day(enrolled, data):
    verdicts = [enrolled.verify("0005", clip).verdict for clip in data.glob("nuaa/0005/bonafide-02-*")]
    assert verdicts == ["live"] * 8


def test_prints_are_refused(enrolled, data):
    assert [bool(enrolled.verify("0005", clip)) for clip in data.glob("nuaa/0005/attack-*")] == [False] * 10


def test_a_print_whose_edges_are_out_of_frame_is_not_live(enrolled, data, pair):
    detect = load_detector(enrolled.recipe.detector)
    frames = [read_still(min(clip.iterdir())).pixels for clip in data.glob("nuaa/0005/attack-*")]
    results = [enrolled.verify("0005", detect(frame)[0].cut(0.2, frame)) for frame in frames]
    assert [bool(result) for result in results] == [False] * 10
    # With the pair it must be the cues that refuse them. Without it, nothing can judge a close-up.
    judged = sum(result.score is not None for result in results)
    assert judged >= 8 if pair else judged == 0


def test_a_phone_photo_is_told_from_a_tablet(data, tmp_path):
    verifier, photo = Verifier(tmp_path / "people.db"), data / "open/stills/bonafide.jpg"
    verifier.enroll("sitter", photo)
    assert verifier.verify("sitter", cv2.flip(read_still(photo).pixels, 1))
    assert verifier.verify("sitter", data / "open/stills/tablet-attack.jpg").verdict == "attack"


@pytest.mark.parametrize("person", ["person_a", "person_c"])
def test_a_distant_face_in_another_video_is_live(data, tmp_path, person):
    verifier, (first, *others) = Verifier(tmp_path / "people.db"), sorted(data.glob(f"open/clips/{person}/*"))
    verifier.enroll(person, first)
    assert {verifier.verify(person, video).verdict for video in others} == {"live"}


@pytest.mark.parametrize(
    ("frame", "turns"),
    [
        ("0001/attack-03-2/0001_00_02_03_3.jpg", 1),
        ("0003/attack-03-3/0003_01_03_03_24.jpg", 3),
        ("0003/attack-03-3/0003_01_03_03_45.jpg", 2),
        ("0005/attack-03-1/0005_00_01_03_17.jpg", 2),
    ],
)
def test_a_turned_print_that_the_detector_takes_for_upright_is_not_live(
    data, nobody, give_pair, frame, turns
):
    give_pair()
    turned = np.rot90(read_still(data / "nuaa" / frame).pixels, turns)
    assert not any([nobody.check(turned), *nobody.check_faces(turned)])
