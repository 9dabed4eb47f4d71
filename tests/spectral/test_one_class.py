from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from benchmarks import spectral_accuracy
from benchmarks.spectral_library import load_library
from benchmarks.spectral_simulation import THIRDS, Drawing, Portrait
from bonaface.results import Reason, Verdict
from bonaface.spectral import CaptureReader, train
from bonaface.spectral.regions import REGIONS
from tests.spectral.synthetic import CAMERA, CROPPED, MATERIALS, attack, person, write_set


def test_new_people_are_live(model, rng):
    assert all(model.verify(CAMERA.capture(person(rng), rng), CROPPED) for _ in range(20))


@pytest.mark.parametrize("melanin", [0.5, 0.6])
def test_skin_darker_than_any_in_training_is_live(model, rng, melanin):
    assert model.verify(CAMERA.capture(person(rng, melanin), rng), CROPPED)


@pytest.mark.parametrize("material", MATERIALS)
def test_materials_never_seen_are_attacks(model, rng, material):
    result = model.verify(CAMERA.capture(attack(material), rng), CROPPED)
    assert (result.verdict, result.reasons) == (Verdict.ATTACK, (Reason.LOW_SCORE,))
    assert result.score < result.threshold


@pytest.mark.parametrize("third", THIRDS)
@pytest.mark.parametrize("material", MATERIALS)
def test_a_mask_over_a_third_is_an_attack(model, rng, material, third):
    capture = CAMERA.capture(replace(person(rng), cover=MATERIALS[material], third=third), rng)
    assert model.verify(capture, CROPPED).verdict is Verdict.ATTACK


def test_the_skin_map_shows_where_the_mask_is(model, rng):
    face = model.face(CAMERA.capture(replace(person(rng), cover=MATERIALS["silicone"]), rng), CROPPED)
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
    model = train(write_set(tmp_path, camera, people=5, attacks=()), reader=reader).model
    assert model.verify(camera.capture(person(rng), rng), reader)
    assert model.verify(camera.capture(attack("silicone"), rng), reader).verdict is Verdict.ATTACK


def test_whole_frames_are_judged_alike_from_several_threads(tmp_path, rng):
    camera = Portrait()
    reader = CaptureReader(wavelengths=camera.wavelengths)
    model = train(write_set(tmp_path, camera, people=5, attacks=())).model
    captures = [camera.capture(surfaces, rng) for surfaces in (person(rng), attack("inkjet")) * 4]
    alone = [model.verify(capture, reader) for capture in captures]
    assert [result.verdict for result in alone] == [Verdict.LIVE, Verdict.ATTACK] * 4
    assert alone[0].image.shape == (120, 120, 3)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda capture: model.verify(capture, reader), captures)) == alone


def test_colour_and_one_infrared_band_keep_masks_out_and_let_dark_skin_in(data, rng):
    library = load_library(data / "spectra")
    camera = replace(spectral_accuracy.CAMERAS["Drawing, colour and 850 nm"], side=48)
    samples = spectral_accuracy.simulate(library, camera, rng)
    rates = spectral_accuracy.pooled_rates(library, samples, people=20, rounds=4, rng=rng)
    assert rates["APCER, mask"] <= 0.08
    assert rates["BPCER"] <= 0.06
    assert rates["BPCER, darkest"] <= 0.15


@pytest.mark.parametrize("black_level", [0, 0.02])
def test_error_rates_on_captures_simulated_from_measured_spectra(data, rng, black_level):
    library = load_library(data / "spectra")
    samples = spectral_accuracy.simulate(library, Drawing(side=48, black_level=black_level), rng)
    rates = spectral_accuracy.pooled_rates(library, samples, people=20, rounds=2, rng=rng)
    assert rates["EER"] <= min(0.01, rates["EER, svm"] / 2)
    assert rates["BPCER"] <= 0.05
    assert rates["BPCER, darkest"] <= 0.15
    assert max(rates[name] for name in ("APCER, mask", "inkjet", "laser", "display", "third")) <= 0.01
