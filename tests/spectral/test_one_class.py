from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from benchmarks import spectral_accuracy
from benchmarks.spectral_camera import Drawing
from benchmarks.spectral_library import half, load_library
from bonaface.results import Reason, Verdict
from bonaface.spectral import CaptureReader, train
from bonaface.spectral.regions import REGIONS
from bonaface.spectral.simulation.cameras import Portrait
from bonaface.spectral.simulation.dataset import write_dataset
from bonaface.spectral.simulation.library import modelled_library
from bonaface.spectral.simulation.surfaces import THIRDS
from tests.spectral.synthetic import (
    CAMERA,
    COLOUR_PRINTS,
    CROPPED,
    LIBRARY,
    UNLIKE_ANY_SKIN,
    attack,
    person,
    write_set,
)

COLOUR = replace(spectral_accuracy.CAMERAS["Colour and 850 nm"], side=48)


def test_new_people_are_live(model, rng):
    assert all(model.verify(CAMERA.capture(person(rng), rng), CROPPED) for _ in range(20))


@pytest.mark.parametrize("camera", [CAMERA, COLOUR])
@pytest.mark.parametrize("training", [(0.02, 0.06), (0.02, 0.25)])
def test_light_and_dark_skin_are_live_whichever_training_held(tmp_path, rng, camera, training):
    library = modelled_library(np.geomspace(*training, 12), rng)
    reader = CaptureReader(wavelengths=camera.wavelengths, cropped=True)
    model = train(write_dataset(tmp_path, library, camera, (), takes=2, rng=rng), reader=reader).model
    for melanin in (0.02, 0.1, 0.18):
        captures = [camera.capture(person(rng, melanin), rng) for _ in range(10)]
        assert sum(bool(model.verify(capture, reader)) for capture in captures) >= 9


@pytest.mark.parametrize("camera", [CAMERA, COLOUR])
def test_skin_too_dark_to_tell_from_ink_is_a_retry_that_counts_as_a_try(tmp_path, rng, camera):
    reader = CaptureReader(wavelengths=camera.wavelengths, cropped=True)
    model = train(write_set(tmp_path, camera, attacks=()), reader=reader).model
    results = [
        model.verify(camera.capture(person(rng, share), rng), reader) for share in np.linspace(0.25, 0.43, 20)
    ]
    assert {(result.verdict, result.reasons) for result in results if not result} == {
        (Verdict.RETRY, (Reason.UNFAMILIAR,))
    }
    assert all(result.suspect and result.score < result.threshold for result in results if not result)
    assert all(result.image is None for result in results if not result)


@pytest.mark.parametrize("material", COLOUR_PRINTS)
def test_colour_prints_are_refused(model, rng, material):
    """Their verdict may be a retry, since dyes on paper rise into the infrared as the darkest skin does."""
    assert not any(model.verify(CAMERA.capture(attack(material, rng), rng), CROPPED) for _ in range(5))


@pytest.mark.parametrize("material", UNLIKE_ANY_SKIN)
def test_materials_never_seen_are_attacks(model, rng, material):
    result = model.verify(CAMERA.capture(attack(material, rng), rng), CROPPED)
    assert (result.verdict, result.reasons) == (Verdict.ATTACK, (Reason.LOW_SCORE,))
    assert result.image is None
    assert result.score < result.threshold


@pytest.mark.parametrize("third", THIRDS)
@pytest.mark.parametrize("material", LIBRARY.materials)
def test_a_mask_over_a_third_is_an_attack(model, rng, material, third):
    capture = CAMERA.capture(replace(person(rng), cover=LIBRARY.materials[material], third=third), rng)
    assert model.verify(capture, CROPPED).verdict is Verdict.ATTACK


def test_the_skin_map_shows_where_the_mask_is(model, rng):
    face = model.face(CAMERA.capture(replace(person(rng), cover=LIBRARY.materials["silicone"]), rng), CROPPED)
    skin = model.explain(face).skin
    assert skin[REGIONS["mouth"]].mean() < 0.05
    assert skin[28:35, 15:45].mean() > 0.9
    assert model.judge(face).reasons == (Reason.PARTLY_NOT_SKIN,)


@pytest.mark.parametrize("gain", [1e-6, 0.4, 1e4])
def test_exposure_and_units_do_not_change_the_score(model, rng, gain):
    capture = CAMERA.capture(person(rng), rng)
    assert model.verify(capture * gain, CROPPED).score == pytest.approx(
        model.verify(capture, CROPPED).score, abs=1e-4
    )


def test_regions_that_show_more_skin_weigh_more(model):
    weights = dict(zip(REGIONS, model.detector.weights, strict=True))
    assert sum(weights.values()) == pytest.approx(1)
    assert weights["cheeks"] > weights["eyes"]


def test_two_hundred_bands(tmp_path, rng):
    camera = replace(CAMERA, wavelengths=tuple(range(400, 1000, 3)), side=24)
    reader = CaptureReader(wavelengths=camera.wavelengths, cropped=True)
    model = train(write_set(tmp_path, camera, attacks=()), reader=reader).model
    assert model.verify(camera.capture(person(rng), rng), reader)
    assert model.verify(camera.capture(attack("silicone", rng), rng), reader).verdict is Verdict.ATTACK


def test_whole_frames_are_judged_alike_from_several_threads(tmp_path, rng):
    camera = Portrait()
    reader = CaptureReader(wavelengths=camera.wavelengths)
    model = train(write_set(tmp_path, camera, attacks=())).model
    captures = [camera.capture(surfaces, rng) for surfaces in (person(rng), attack("inkjet", rng)) * 4]
    alone = [model.verify(capture, reader) for capture in captures]
    assert [result.verdict for result in alone] == [Verdict.LIVE, Verdict.ATTACK] * 4
    assert alone[0].image.shape == (120, 120, 3)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda capture: model.verify(capture, reader), captures)) == alone


@pytest.fixture(scope="module")
def measured(data):
    return half(load_library(data / "spectra"))


def test_colour_and_one_infrared_band_keep_masks_out_and_let_dark_skin_in(measured, rng):
    draws = [spectral_accuracy.simulate(measured, COLOUR, rng) for _ in range(2)]
    rates = spectral_accuracy.pooled_rates(measured, draws, people=10, rounds=2, rng=rng)
    assert rates["mask accepted"] <= 0.08
    assert max(rates["live refused"], rates["darkest fifth refused"]) <= 0.06
    assert rates["darkened refused"] <= 0.2
    assert rates["live called attack"] == rates["darkened called attack"] == 0


@pytest.mark.parametrize("black_level", [0, 0.02])
def test_seven_bands_on_captures_simulated_from_measured_spectra(measured, rng, black_level):
    samples = spectral_accuracy.simulate(measured, Drawing(side=48, black_level=black_level), rng)
    rates = spectral_accuracy.pooled_rates(measured, [samples], people=20, rounds=2, rng=rng)
    assert rates["EER"] <= min(0.01, rates["EER, svm"] / 2)
    assert rates["live refused"] <= 0.03  # A fifth has too few captures here to be held to that.
    assert rates["darkened refused"] <= 0.2
    assert rates["altered refused"] <= 0.07
    assert max(rates[f"{name} called attack"] for name in ("live", *spectral_accuracy.ADDED_MELANIN)) == 0
    assert max(rates[f"{name} accepted"] for name in ("inkjet", "laser", "display", "third")) <= 0.01
    assert rates["mask accepted"] <= 0.02
    if rates["mask accepted"] > 0.01:
        pytest.xfail("the tones that admit darker skin also admit a skin-coloured paint")
