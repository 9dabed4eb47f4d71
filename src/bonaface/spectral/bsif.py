"""Binarised statistical image features (Kannala and Rahtu, 2012)."""

import io
from functools import cache
from importlib.resources import files
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from bonaface.errors import InputError

MAX_BITS, MAX_SIZE = 12, 31
# Grey copies of photographs that scikit-image has published. photographs/README.md credits them.
NATURAL_IMAGES = ("camera", "chelsea", "coffee", "grass", "gravel", "rocket")
PATCHES_AN_IMAGE = 5000


@cache
def learn_filters(size: int = 7, bits: int = 8) -> np.ndarray:
    """The independent components of whitened patches of natural images. Shape (bits, size, size)."""
    from sklearn.decomposition import FastICA
    from sklearn.feature_extraction.image import extract_patches_2d

    _check(bits, size, size)
    images = [
        (files("bonaface.spectral") / "photographs" / f"{name}.png").read_bytes() for name in NATURAL_IMAGES
    ]
    greys = [np.asarray(Image.open(io.BytesIO(image))) / 255 for image in images]
    patches = np.vstack(
        [
            extract_patches_2d(grey, (size, size), max_patches=PATCHES_AN_IMAGE, random_state=0)
            for grey in greys
        ]
    ).reshape(-1, size * size)
    ica = FastICA(bits, max_iter=1000, random_state=0).fit(patches - patches.mean(axis=1, keepdims=True))
    return ica.components_.reshape(bits, size, size)


def load_filters(path: str | Path) -> np.ndarray:
    """One of the authors' banks, such as ICAtextureFilters_7x7_8bit.mat. Shape (bits, size, size)."""
    from scipy.io import loadmat

    try:
        filters = np.moveaxis(np.asarray(loadmat(path)["ICAtextureFilters"], np.float64), 2, 0)
    except Exception as error:  # SciPy has a different exception for each way that a file can be wrong.
        raise InputError(f"{path}: not a MATLAB file with a bank of ICAtextureFilters") from error
    _check(*filters.shape)
    return filters


def _check(bits: int, height: int, width: int) -> None:
    if not (height == width <= MAX_SIZE and height % 2 and 1 <= bits <= min(MAX_BITS, height * width - 1)):
        raise InputError(
            f"BSIF filters must be square, of an odd size from 3 to {MAX_SIZE}, "
            f"and 1 to {MAX_BITS} in number (8 at most for size 3)"
        )


def histogram(image: np.ndarray, filters: np.ndarray) -> np.ndarray:
    """The share of pixels with each code. Edges wrap, and the last filter is the lowest bit."""
    margin = filters.shape[1] // 2
    padded = np.pad(image.astype(np.float64), margin, mode="wrap")
    codes = np.zeros(image.shape, np.intp)
    for kernel in filters:
        codes = 2 * codes + (cv2.filter2D(padded, -1, kernel)[margin:-margin, margin:-margin] > 0)
    return np.bincount(codes.ravel(), minlength=2 ** len(filters)) / codes.size
