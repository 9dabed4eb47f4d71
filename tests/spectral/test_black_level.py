from dataclasses import replace

import numpy as np
import pytest

from bonaface.results import Reason, Verdict
from bonaface.spectral import SpectralModel, train
from bonaface.spectral.black_level import estimate_black_level
from bonaface.spectral.chroma import ChromaSpace
from bonaface.spectral.regions import CORE
from tests.spectral.synthetic import (
    CAMERA,
    COLOUR_PRINTS,
    CROPPED,
    UNLIKE_ANY_SKIN,
    attack,
    person,
    write_set,
)

OFFSET = replace(CAMERA, black_level=0.02)
COUNTS = 0.02 * 4095


@pytest.fixture(scope="module")
def offset_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("offset")
    train(write_set(folder, OFFSET), reader=CROPPED).model.save(folder / "camera.model")
    return SpectralModel.load(folder / "camera.model")


@pytest.fixture
def maps(rng):
    faces = [CROPPED.face(CAMERA.capture(person(rng), rng)) for _ in range(30)]
    return np.array([ChromaSpace(face.wavelengths).map(face.bands) for face in faces])


@pytest.mark.parametrize("melanin", [0.03, 0.15, 0.25])
def test_a_black_level_does_not_change_the_score(model, offset_model, rng, melanin):
    capture = CAMERA.capture(person(rng, melanin), rng)
    assert offset_model.verify(capture + COUNTS, CROPPED).score == pytest.approx(
        model.verify(capture, CROPPED).score, abs=0.03
    )


@pytest.mark.parametrize("material", COLOUR_PRINTS)
def test_colour_prints_are_refused_over_a_black_level(offset_model, rng, material):
    assert not offset_model.verify(OFFSET.capture(attack(material, rng), rng), CROPPED)


@pytest.mark.parametrize("material", UNLIKE_ANY_SKIN)
def test_materials_are_attacks_over_a_black_level(offset_model, rng, material):
    assert offset_model.verify(OFFSET.capture(attack(material, rng), rng), CROPPED).verdict is Verdict.ATTACK


def test_a_face_lost_in_the_black_level_is_a_retry(offset_model, rng):
    result = offset_model.verify(CAMERA.capture(person(rng), rng) / 200 + COUNTS, CROPPED)
    assert (result.verdict, result.reasons) == (Verdict.RETRY, (Reason.TOO_DARK,))


@pytest.mark.parametrize("black", [0, COUNTS, 256])
@pytest.mark.parametrize("automatic_exposure", [False, True])
def test_the_level_is_found(maps, black, automatic_exposure):
    if automatic_exposure:
        maps *= 1000 / np.median(maps[:, CORE], axis=1).max(axis=1)[:, None, None, None]
    assert estimate_black_level(maps + black) == pytest.approx(black, abs=20 if black else 0)


def test_skin_is_not_taken_for_black_where_a_face_has_nothing_dark(maps):
    cheeks = np.tile(maps[:, 30:40, 15:45], (1, 6, 2, 1))
    assert estimate_black_level(cheeks) == 0


def test_copies_of_one_capture_show_no_level(maps):
    assert estimate_black_level([maps[0]] * 3) == 0
