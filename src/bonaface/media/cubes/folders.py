"""A folder with an image for each band."""

from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from bonaface.media.cubes import tiff
from bonaface.media.cubes.cube import MAX_BANDS, Stored, Unusable
from bonaface.media.cubes.wavelengths import from_names
from bonaface.media.presentations import natural_order

SUFFIXES = frozenset({".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".tif", ".tiff", ".webp"})
FORMATS = ("PNG", "JPEG", "BMP", "PPM", "WEBP")
COLOUR_BANDS = (610.0, 540.0, 460.0)
INFRARED = 700


def open_image(path: Path) -> Stored:
    """One grey or colour image at its full depth. Alpha and copies of a grey channel are dropped."""
    with path.open("rb") as file:
        is_tiff = file.read(4) in tiff.SIGNATURES
    if is_tiff:
        with ExitStack() as stack:
            stored = tiff.open_tiff(path, stack)
        shape, dtype = stored.shape, stored.dtype
        if len(shape) != 2 and shape[2:] not in ((3,), (4,)):
            raise Unusable(f"{path.name} is a cube, not one band: name the file itself as the capture")
    else:
        with Image.open(path, formats=FORMATS) as image:
            # Pillow does not tell whether colour has 8 bits or 16, so the size is taken as the larger.
            shape = (image.height, image.width, len(image.getbands()))
            dtype = np.dtype(np.uint8 if image.mode == "L" else np.uint16)

    def load() -> np.ndarray:
        if is_tiff:
            with ExitStack() as stack:
                pixels = np.atleast_3d(tiff.open_tiff(path, stack).load())[..., :3]
        else:  # Pillow would cut 16-bit colour to 8 bits.
            decoded = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)
            if decoded is None:
                raise Unusable(f"{path.name} is damaged or cut short")
            pixels = np.atleast_3d(decoded)[..., ::-1]
        return pixels[..., :1] if (pixels[..., 1:] == pixels[..., :1]).all() else pixels

    return Stored(shape, dtype, load, 2)


def open_bands(files: list[Path]) -> Stored:
    """Bands by the wavelengths in their names or, if no name has one, in the order of their names.

    Beside named bands, other images are previews and are passed over. The exception is one image beside
    infrared bands alone, which is a colour camera's.
    """
    if len(files) > MAX_BANDS:
        raise Unusable(f"the folder has more images than the limit of {MAX_BANDS} bands")
    files = sorted(files, key=lambda path: natural_order(path.name))
    found = dict(zip(files, from_names([path.stem for path in files]), strict=True))
    bands = {path: (wavelength,) for path, wavelength in found.items() if wavelength is not None}
    if repeated := [band for (band,), count in Counter(bands.values()).items() if count > 1]:
        raise Unusable(f"several images are named {repeated[0]:g} nm: keep one capture a folder")
    others = [path for path in files if path not in bands]
    has_colour = bands and len(others) == 1 and min(bands.values())[0] > INFRARED
    expected: dict[Path, tuple[float, ...]] = {**bands, **({others[0]: COLOUR_BANDS} if has_colour else {})}
    images = {path: _open_band(path) for path in expected or files}

    def load() -> np.ndarray:
        return _stack({path: image.load() for path, image in images.items()}, expected)

    samples = sum(int(np.prod(image.shape, dtype=object)) for image in images.values())
    dtype = np.result_type(*{image.dtype for image in images.values()})
    return Stored((samples,), dtype, load, 0, [band for bands in expected.values() for band in bands] or None)


def _open_band(path: Path) -> Stored:
    try:
        return open_image(path)
    except OSError as error:
        raise Unusable(f"{path.name} cannot be read as an image ({error})") from error


def _stack(images: dict[Path, np.ndarray], expected: dict[Path, tuple[float, ...]]) -> np.ndarray:
    first, (height, width, _) = next((path, pixels.shape) for path, pixels in images.items())
    for path, pixels in images.items():
        if pixels.shape[:2] != (height, width):
            raise Unusable(
                f"its bands differ in size: {first.name} is {width}x{height} "
                f"and {path.name} is {pixels.shape[1]}x{pixels.shape[0]}"
            )
        if expected and len(expected[path]) > pixels.shape[2]:
            raise Unusable(f"{path.name} is grey, and has no wavelength in its name")
        if expected and len(expected[path]) < pixels.shape[2]:
            raise Unusable(f"{path.name} is in colour, but a band is a grey image")
    types = {pixels.dtype.name for pixels in images.values()}
    if len(types) > 1 and types != {"uint8", "uint16"}:
        raise Unusable(f"its bands differ in depth: {' and '.join(sorted(types))}")
    # An 8-bit colour camera may stand beside a 16-bit infrared one.
    planes = [
        plane * np.uint16(257) if len(types) > 1 and plane.dtype == np.uint8 else plane
        for pixels in images.values()
        for plane in np.moveaxis(pixels, 2, 0)
    ]
    return np.stack(planes)
