"""The default settings on real people and real attacks. benchmarks/accuracy.py has the whole protocol."""

import cv2
import pytest

from bonaface import Verifier
from bonaface.media.presentations import read_still


@pytest.fixture(scope="module")
def enrolled(data, tmp_path_factory):
    with Verifier(tmp_path_factory.mktemp("real") / "people.db") as verifier:
        verifier.enroll("0005", data / "nuaa/0005/bonafide-01-1")
        yield verifier


def test_one_clip_is_enough_for_another_day(enrolled, data):
    verdicts = [enrolled.verify("0005", clip).verdict for clip in data.glob("nuaa/0005/bonafide-02-*")]
    assert verdicts == ["live"] * 8


def test_prints_are_refused(enrolled, data):
    assert [bool(enrolled.verify("0005", clip)) for clip in data.glob("nuaa/0005/attack-*")] == [False] * 10


def test_a_print_whose_edges_are_out_of_frame_is_not_live(enrolled, data):
    for path in data.glob("nuaa/0005/attack-03-*/*"):
        if (face := enrolled.verify("0005", path).image) is not None:
            assert not enrolled.verify("0005", face[len(face) // 12 : -len(face) // 12])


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
