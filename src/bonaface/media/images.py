"""Still images to upright frames."""

import warnings
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from bonaface.errors import LimitError, MediaError
from bonaface.media.frames import MAX_PIXELS, Frame, check_size, frame_from_array, reduction

SUFFIXES = frozenset({".bmp", ".heic", ".heif", ".jfif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"})
# Pillow knows many more, and hands some of them to other programs.
FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF")


def _identify(file: BinaryIO) -> Image.Image | None:
    file.seek(0)
    is_iso_media = file.read(8).endswith(b"ftyp")
    if is_iso_media:  # HEIC shares its container with MP4. Its decoder is slow to import, so only then.
        import pillow_heif

        pillow_heif.register_heif_opener()
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            return Image.open(file, formats=("HEIF",) if is_iso_media else FORMATS)
    except UnidentifiedImageError:
        return None


def _require_one_picture(name: str, image: Image.Image) -> None:
    """Previews and depth maps, which phones and scanners add, do not count."""
    if image.format in ("PNG", "WEBP", "TIFF") and getattr(image, "is_animated", False):
        size = image.size
        image.seek(1)
        if image.size == size:
            raise MediaError(f"{name}: the file holds several pictures; give a video or a folder of frames")
        image.seek(0)


def _eight_bits(name: str, image: Image.Image) -> np.ndarray:
    if image.mode.startswith("I;16"):
        # Infrared cameras put 10, 12 or 14 bits in the low end of the 16.
        levels = np.asarray(image)
        bits = next(bits for bits in (10, 12, 14, 16) if int(levels.max()) < 2**bits)
        return (levels >> (bits - 8)).astype(np.uint8)
    if image.mode in ("I", "F"):
        raise MediaError(f"{name}: a 32-bit image has no fixed white level; save it with 8 or 16 bits")
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def read_image(file: BinaryIO, name: str, index: int = 0) -> Frame | None:
    """Decode an image, whatever its extension. None means that the file is not in a known image format."""
    try:
        image = _identify(file)
        if image is None:
            return None
        width, height = image.size
        check_size(name, width, height)
        _require_one_picture(name, image)
        factor = reduction(width, height)
        image.draft("RGB", (max(width // factor, 1), max(height // factor, 1)))  # JPEG decodes reduced.
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode in ("RGB", "RGBA") and (rest := reduction(*image.size)) > 1:
            image = image.reduce(rest)  # Before NumPy makes its copies.
        reduced = round(max(width, height) / max(image.size))
        frame = frame_from_array(_eight_bits(name, image))
    except MediaError:
        raise
    except Image.DecompressionBombError as error:
        raise LimitError(
            f"{name}: the image is over the limit of {MAX_PIXELS // 10**6} megapixels"
        ) from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise MediaError(f"{name}: the image is damaged or cut short ({str(error).strip()})") from error
    return Frame(frame.pixels, index, frame.scale * reduced)
