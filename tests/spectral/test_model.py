import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from bonaface.errors import InputError, MediaError, ModelError
from bonaface.manifests import Split, read_manifest
from bonaface.metrics import Curve
from bonaface.results import Verdict
from bonaface.spectral import CaptureReader, SpectralModel, train
from bonaface.spectral.methods import METHODS, Method
from bonaface.spectral.one_class import OneClassDetector
from bonaface.spectral.samples import measure, score_samples
from bonaface.spectral.simulation.cameras import EMSPAD_BANDS
from bonaface.spectral.training import fit_linear
from tests.spectral.synthetic import CAMERA, CROPPED, attack, person, write_set

FROZEN = Path(__file__).parent / "frozen"


@pytest.mark.parametrize("method", METHODS)
def test_every_method_tells_prints_and_survives_saving(manifest, tmp_path, rng, method):
    model = train(manifest, method, CROPPED).model
    model.save(tmp_path / "camera.model")
    loaded = SpectralModel.load(tmp_path / "camera.model")
    shown = [person(rng) for _ in range(6)] + [attack("laser", rng) for _ in range(6)]
    captures = [CAMERA.capture(surfaces, rng) for surfaces in shown]
    scores = [model.verify(capture, CROPPED).score for capture in captures]
    assert np.mean(scores[:6]) > np.mean(scores[6:])
    assert [loaded.verify(capture, CROPPED).score for capture in captures] == pytest.approx(scores)


@pytest.mark.parametrize("method", ["one-class", "svm"])
def test_a_version_1_model_still_scores_alike(method):
    """The files are of made-up spectra on scikit-image's astronaut. Never regenerate them: add a new set."""
    model = SpectralModel.load(FROZEN / f"{method}.model")
    expected = json.loads((FROZEN / "scores.json").read_text())[method]
    results = {name: model.verify(FROZEN / name, CaptureReader(cropped=True)) for name in expected}
    assert len(results) == 3
    for name, (verdict, score) in expected.items():
        assert (results[name].verdict, results[name].score) == (verdict, pytest.approx(score, abs=2e-3))


@pytest.mark.parametrize("version", ["2", "3"])
def test_a_later_model_still_scores_alike(version):
    """Of simulated spectra. Set 2 has four bands over a black level. Never regenerate the files: add a new set."""
    model = SpectralModel.load(FROZEN / version / "one-class.model")
    expected = json.loads((FROZEN / version / "scores.json").read_text())
    assert len(expected) == 2
    for name, (verdict, score) in expected.items():
        result = model.verify(FROZEN / version / name, CaptureReader(cropped=True))
        assert (result.verdict, result.score) == (verdict, pytest.approx(score, abs=2e-3))


@pytest.mark.parametrize("folder", [FROZEN, FROZEN / "2"])
def test_an_older_model_keeps_its_tones_when_it_is_saved_again(tmp_path, folder):
    model, reader = SpectralModel.load(folder / "one-class.model"), CaptureReader(cropped=True)
    model.save(tmp_path / "again.model")
    again = SpectralModel.load(tmp_path / "again.model")
    assert again.verify(folder / "live.npz", reader) == model.verify(folder / "live.npz", reader)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: "", "damaged"),
        (lambda text: "[]", "damaged"),
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: text.replace('"max_distance":', '"max_distance":9'), "damaged"),
        (lambda text: text.replace('"version":1', '"version":4'), "newer release"),
    ],
)
def test_a_damaged_or_newer_model_is_refused(tmp_path, spoil, message):
    (tmp_path / "bad").write_text(spoil((FROZEN / "one-class.model").read_text()))
    with pytest.raises(ModelError, match=message):
        SpectralModel.load(tmp_path / "bad")


def test_the_papers_svm_carries_over_to_inkjet_prints_from_colour_laser_prints_alone(tmp_path):
    """Skin lies between a grey print and dyes, so a plane that keeps out the first lets in the second."""
    rows = read_manifest(write_set(tmp_path, attacks=("laser", "monochrome", "inkjet")))
    samples = measure(rows, CROPPED, [Method.named("svm")])

    def skin_and(kind, parity):
        return [
            sample
            for sample, row in zip(samples, rows, strict=True)
            if row.attack_type in ("", kind) and int(row.subject[1:]) % 2 == parity
        ]

    def eer_on_inkjet(kind):
        return Curve.of(score_samples(fit_linear("svm", skin_and(kind, 0)), "svm", skin_and("inkjet", 1))).eer

    assert eer_on_inkjet("laser") <= 0.1
    assert eer_on_inkjet("monochrome") >= 0.3


def test_other_bands_are_refused_by_name(model, rng):
    capture = CAMERA.capture(person(rng), rng)
    with pytest.raises(MediaError, match=r"missing 930 nm$"):
        model.verify(capture[:6], CaptureReader(wavelengths=EMSPAD_BANDS[:6], cropped=True))
    with pytest.raises(MediaError, match="missing 930 nm; unexpected 850 nm"):
        model.verify(capture, CaptureReader(wavelengths=[*EMSPAD_BANDS[:6], 850], cropped=True))


def test_a_model_needs_the_references_that_it_was_trained_with(manifest, rng):
    reader = CaptureReader(wavelengths=EMSPAD_BANDS, cropped=True, white=np.full((7, 48, 48), 3000))
    model, capture = train(manifest, reader=reader).model, CAMERA.capture(person(rng), rng)
    assert model.verify(capture, reader).verdict is Verdict.LIVE
    with pytest.raises(InputError, match="trained with --white"):
        model.verify(capture, CROPPED)


def test_one_class_reads_neither_attacks_nor_the_test_split(manifest):
    rows = [row if row.bona_fide else replace(row, path=Path("absent")) for row in read_manifest(manifest)]
    rows.append(replace(rows[0], path=Path("absent"), split=Split.TEST))
    training = train(rows, reader=CROPPED)
    assert (training.captures, training.people) == (20, 10)


def test_training_says_what_it_lacks(manifest, tmp_path):
    rows = read_manifest(manifest)
    with pytest.raises(InputError, match="at least 3 people, not 2"):
        train(rows[:12], reader=CROPPED)
    with pytest.raises(InputError, match="needs attacks"):
        train([row for row in rows if row.bona_fide], "svm", CROPPED)
    np.savez(
        tmp_path / "flat.npz", cube=np.ones((3, 40, 40)) * [[[0.2]], [[0.3]], [[0.5]]], wl=[450, 550, 850]
    )
    with pytest.raises(InputError, match="give --cropped"):
        train([replace(row, path=tmp_path / "flat.npz") for row in rows])
    with pytest.raises(InputError, match="at least 4 bands"):
        OneClassDetector.fit(np.array([450, 550, 850]), [], ["ann", "bob", "cy"])


def test_the_threshold_admits_the_share_of_development_attacks_asked_for(manifest):
    rows = [row for row in read_manifest(manifest) if row.attack_type != "inkjet"]
    rows = [replace(row, split=Split.DEV if row.subject < "p5" else Split.TRAIN) for row in rows]
    model = train(rows, "svm", CROPPED, apcer=0.2).model
    attacks = [row.path for row in rows if row.split is Split.DEV and not row.bona_fide]
    assert sum(bool(model.verify(path, CROPPED)) for path in attacks) == 2
