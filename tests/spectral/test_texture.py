import sys

import numpy as np
import pytest
from scipy.io import savemat

from bonaface.errors import InputError
from bonaface.spectral import bsif
from bonaface.spectral.fusion import fuse_bands


def test_bsif_agrees_with_the_definition(rng):
    image, filters = rng.random((9, 11)), rng.normal(size=(3, 5, 5))
    expected = np.zeros(8)
    for y, x in np.ndindex(image.shape):
        patch = np.roll(image, (2 - y, 2 - x), axis=(0, 1))[:5, :5]
        expected[sum(2**bit for bit in range(3) if (patch * filters[-1 - bit]).sum() > 0)] += 1
    assert bsif.histogram(image, filters) == pytest.approx(expected / image.size)


def test_learned_filters_are_independent_and_blind_to_brightness():
    filters = bsif.learn_filters().reshape(8, 49)
    assert np.linalg.matrix_rank(filters) == 8
    assert filters.sum(axis=1) == pytest.approx(0, abs=1e-8)


def test_a_bank_keeps_its_filters_in_its_last_axis(tmp_path, rng):
    bank = rng.normal(size=(5, 5, 6))
    savemat(tmp_path / "bank.mat", {"ICAtextureFilters": bank})
    assert np.array_equal(bsif.load_filters(tmp_path / "bank.mat")[2], bank[:, :, 2])
    savemat(tmp_path / "other.mat", {"x": bank})
    with pytest.raises(InputError, match="ICAtextureFilters"):
        bsif.load_filters(tmp_path / "other.mat")


def test_an_original_bank(data):
    assert bsif.load_filters(data / "bsif/ICAtextureFilters_7x7_8bit.mat").shape == (8, 7, 7)


def test_averaging_wavelet_coefficients_is_the_mean_of_the_bands(rng):
    bands = rng.random((7, 120, 120))
    assert np.allclose(fuse_bands(bands), bands.mean(axis=0))


def test_the_largest_detail_keeps_texture_that_only_one_band_has(rng):
    bands = np.zeros((7, 120, 120))
    bands[3] = rng.normal(size=(120, 120))
    assert fuse_bands(bands, largest_detail=True).std() == pytest.approx(1, abs=0.1)


def test_filters_are_learned_without_scikit_images_photographs(monkeypatch):
    monkeypatch.setitem(sys.modules, "skimage", None)
    assert bsif.learn_filters.__wrapped__(3, 4).shape == (4, 3, 3)
