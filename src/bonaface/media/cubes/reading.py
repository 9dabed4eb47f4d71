"""One way in for every kind of multispectral capture."""

import math
import os
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, UnidentifiedImageError

from bonaface.errors import InputError, LimitError, MediaError, MissingExtraError
from bonaface.media.cubes import envi, folders, tiff, variables
from bonaface.media.cubes.cube import MAX_BANDS, MAX_BYTES, Cube, Stored, Unusable
from bonaface.media.cubes.wavelengths import difference, in_nanometres
from bonaface.media.faults import require_path
from bonaface.redaction import shown

type CubeSource = str | os.PathLike[str] | np.ndarray | Cube
"""The path of a cube or of a folder of bands, an array with its bands on any axis, or a cube already read."""

CUBE_SUFFIXES = frozenset({".h5", ".hdf5", ".hdr", ".he5", ".mat", ".npy", ".npz"})


def read_cube(
    capture: CubeSource, wavelengths: ArrayLike | None = None, *, max_bytes: int = MAX_BYTES
) -> Cube:
    """Read a capture at its full depth, with its bands in ascending order.

    `wavelengths`, in the file's order, supplies what it lacks, and must agree with any that it has.
    No content of a file makes this open another file.
    """
    if isinstance(capture, Cube):
        return capture
    given = None if wavelengths is None else in_nanometres(wavelengths)
    name = shown(capture) if isinstance(capture, str | os.PathLike) else "<array>"
    try:
        with ExitStack() as stack:
            stored = _open(capture, stack)
            if math.prod(stored.shape) * stored.dtype.itemsize > max_bytes:
                raise LimitError(f"{name}: the cube is over the limit of {max_bytes / 1024**2:.0f} MiB")
            if stored.dtype.kind not in "uif":
                raise Unusable(f"a cube holds integers or floats, not {stored.dtype}")
            return _arrange(name, stored, given)
    except MediaError, MissingExtraError:
        raise
    except (Unusable, InputError) as error:
        raise MediaError(f"{name}: {error}") from error
    except (Image.DecompressionBombError, MemoryError) as error:
        raise LimitError(f"{name}: the capture is too large to read") from error
    except Exception as error:  # Six libraries decode these files, each with exceptions of its own.
        cause = getattr(error, "strerror", None) or f"the capture is damaged or cut short ({error})"
        raise MediaError(f"{name}: {' '.join(cause.split())}") from error


def _open(capture: object, stack: ExitStack) -> Stored:
    if isinstance(capture, np.ndarray):
        return Stored(capture.shape, capture.dtype, capture.view)
    if not isinstance(capture, str | os.PathLike) or not os.fspath(capture):
        raise MediaError(f"a capture must be a path or an array, not {type(capture).__name__}")
    require_path(capture)
    path = Path(capture)
    if not path.is_dir():
        return _open_file(path, stack)
    files = [file for file in path.iterdir() if file.is_file() and not file.name.startswith(".")]
    images = [file for file in files if file.suffix.lower() in folders.SUFFIXES]
    if len(images) > 1:
        return folders.open_bands(images)
    cubes = [file for file in files if file.suffix.lower() in CUBE_SUFFIXES] or images
    if len(cubes) != 1:
        raise Unusable("a folder must hold an image for each band, or one cube")
    return _open_file(cubes[0], stack)


def _open_file(path: Path, stack: ExitStack) -> Stored:
    with path.open("rb") as file:
        start = file.read(520)
    if not start:
        raise Unusable("the file is empty")
    if start.startswith(tiff.SIGNATURES):
        return tiff.open_tiff(path, stack)
    if start.startswith(b"\x93NUMPY"):
        return variables.open_npy(path)
    if start.startswith(b"PK\3\4"):
        return variables.open_npz(path, stack)
    if b"\x89HDF" in (start[:4], start[512:516]):
        return variables.open_hdf5(path, stack, matlab=start.startswith(b"MATLAB"))
    if start.startswith(b"MATLAB"):
        return variables.open_matlab(path)
    if path.suffix.lower() not in folders.SUFFIXES and (header := envi.header_of(path)):
        return envi.open_envi(path, header)
    try:
        return folders.open_image(path)
    except UnidentifiedImageError:
        raise Unusable("not a TIFF, ENVI, MATLAB, HDF5 or NumPy cube") from None


def _arrange(name: str, stored: Stored, given: np.ndarray | None) -> Cube:
    bands = given if stored.wavelengths is None else in_nanometres(stored.wavelengths)
    if bands is None and (len(stored.shape) == 2 or stored.shape[2:] == (1,)):
        raise Unusable("it is a single band: name the folder that holds all of the capture's bands")
    if bands is None:
        raise Unusable("it does not state its wavelengths: give them with --wavelengths")
    if given is not None and (fault := difference(np.sort(given), np.sort(bands))):
        raise Unusable(f"its own wavelengths are not those of --wavelengths: {fault}")
    if len(bands) > MAX_BANDS:
        raise LimitError(f"{name}: the cube is over the limit of {MAX_BANDS} bands")
    pixels = np.asarray(stored.load())
    pixels = pixels.squeeze() if pixels.ndim > 3 else pixels
    if pixels.ndim != 3 or not pixels.size:
        raise Unusable(f"a cube has three axes, but this has the shape {pixels.shape}")
    pixels = np.moveaxis(pixels, _band_axis(pixels.shape, len(bands), stored.band_axis), 0)
    if pixels.dtype.kind == "f" and not np.isfinite([pixels.min(), pixels.max()]).all():
        raise Unusable("the cube holds NaN or infinite values")
    order = np.argsort(bands, kind="stable")
    return Cube(name, pixels if (np.diff(order) > 0).all() else pixels[order], bands[order])


def _band_axis(shape: tuple[int, ...], count: int, stated: int | None) -> int:
    if stated is not None:
        if shape[stated] != count:
            raise Unusable(f"it has {shape[stated]} bands, but there are {count} wavelengths")
        return stated
    axes = [axis for axis, size in enumerate(shape) if size == count]
    if not axes:
        raise Unusable(f"no axis of its shape {shape} has a band for each of the {count} wavelengths")
    if len(axes) > 1:
        raise Unusable(
            f"the band axis is ambiguous: several axes of its shape {shape} have {count} entries. "
            "Crop it, or save it as ENVI or OME-TIFF"
        )
    return axes[0]
