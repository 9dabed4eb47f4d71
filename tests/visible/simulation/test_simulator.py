import numpy as np
import pytest

from bonaface.faces.detectors import load_detector
from bonaface.faces.geometry import FaceImage
from bonaface.observations import Kind
from bonaface.visible.demo import genuine_frame
from bonaface.visible.simulation import Simulator
from tests.captures import grey

FRAME = genuine_frame(0)


def simulator(frame=FRAME, seed=1, monochrome=False):
    return Simulator([FaceImage(frame, load_detector("haar")(FRAME)[0])], 28, seed, monochrome)


def content(images):
    return [image.pixels.tobytes() for image in images]


def chroma(simulate):
    return [np.ptp(image.pixels, axis=2).mean() for number in range(6) for image in simulate(number)]


def test_the_seed_and_the_number_alone_decide_a_simulation():
    first, second = simulator(), simulator()
    second(0)
    assert content(first(3)) == content(second(3))
    assert len({*content(first(3)), *content(first(4)), *content(simulator(seed=2)(3))}) == 9


def test_there_is_one_of_each_kind_with_the_face_where_it_is_said_to_be():
    simulate, detect = simulator(), load_detector("haar")
    drawn = [simulate(number) for number in range(8)]
    assert {(len(images), image.pixels.dtype.name) for images in drawn for image in images} == {
        (len(Kind), "uint8")
    }
    found = [[any(map(face.coincides, detect(pixels))) for pixels, face in images] for images in drawn]
    assert np.mean(found, axis=0).min() >= 0.5


def test_a_monochrome_camera_films_every_kind_in_grey():
    assert chroma(simulator(grey(FRAME), monochrome=True)) == pytest.approx([0] * 18, abs=0.5)
    assert np.median(chroma(simulator())) > 5
