"""Still images to upright frames."""

import math
import warnings
from contextlib import suppress
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError
from PIL.JpegImagePlugin import JpegImageFile

from bonaface.errors import LimitError, MediaError
from bonaface.media import hdr
from bonaface.media.faults import reading
from bonaface.media.frames import MAX_PIXELS, WORKING_SIDE, Frame, check_size, frame_from_array, reduction

SUFFIXES = frozenset({".bmp", ".heic", ".heif", ".jfif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"})
# Pillow knows many more, and hands some of them to other programs.
FORMATS = ("PNG", "WEBP", "BMP", "TIFF")
# A JPEG is opened directly, since `Image.open` would first import the readers of four other formats.
JPEG_START = b"\xff\xd8\xff"
# What makes a picture upright, by its EXIF orientation.
TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
STRIP_ROWS = 64


def _identify(file: BinaryIO, name: str) -> Image.Image | None:
    file.seek(0)
    start = file.read(8)
    if start.startswith(JPEG_START):
        file.seek(0)
        with suppress(SyntaxError):
            return JpegImageFile(file)
        return None
    is_iso_media = start.endswith(b"ftyp")
    if is_iso_media:  # HEIC shares its container with MP4. Its decoder is slow to import, so only then.
        import pillow_heif

        pillow_heif.register_heif_opener()
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            return Image.open(file, formats=("HEIF",) if is_iso_media else FORMATS)
    except UnidentifiedImageError:
        return None
    except Image.DecompressionBombError as error:
        raise LimitError(
            f"{name}: the image is over the limit of {MAX_PIXELS // 10**6} megapixels"
        ) from error


def is_image(file: BinaryIO, name: str) -> bool:
    """Whether the file starts as a picture of a known format does. Nothing is decoded."""
    with reading(name, "image"):
        return _identify(file, name) is not None


def _require_one_picture(name: str, image: Image.Image) -> None:
    """Previews and depth maps, which phones and scanners add, do not count."""
    if image.format in ("PNG", "WEBP", "TIFF") and getattr(image, "is_animated", False):
        size, place = image.size, image.tell()
        image.seek(0 if place else 1)
        several = image.size == size
        image.seek(place)
        if several:
            raise MediaError(f"{name}: the file holds several pictures; give a video or a folder of frames")


def _upright(image: Image.Image, orientation: object) -> Image.Image:
    """Pillow's `exif_transpose` writes all fields back, and fails on any to which a camera gave the wrong type."""
    for number, turn in TURNS.items():
        if orientation in (number, str(number), bytes([number])):
            return image.transpose(turn)
    return image


def _reduced_rgb(name: str, image: Image.Image, side: int) -> Image.Image:
    """Converted a strip at a time, so that a large picture is in memory only once."""
    if image.mode in ("I", "F"):
        raise MediaError(f"{name}: a 32-bit image has no fixed white level; save it with 8 or 16 bits")
    if image.mode.startswith("I;16"):
        # Infrared cameras put 10, 12 or 14 bits in the low end of the 16.
        levels = np.asarray(image)
        bits = next(bits for bits in (10, 12, 14, 16) if int(levels.max()) < 2**bits)
        image = Image.fromarray((levels >> (bits - 8)).astype(np.uint8))
    (width, height), factor = image.size, reduction(*image.size, side)
    if (image.mode, factor) == ("RGB", 1):
        return image
    reduced = Image.new("RGB", (math.ceil(width / factor), math.ceil(height / factor)))
    for row in range(0, reduced.height, STRIP_ROWS):
        strip = image.crop((0, row * factor, width, min((row + STRIP_ROWS) * factor, height)))
        reduced.paste(strip.convert("RGB").reduce(factor), (0, row))
    return reduced


def read_image(file: BinaryIO, name: str, index: int = 0, side: int = WORKING_SIDE) -> Frame | None:
    """Decode an image, whatever its extension. None means that the file is not in a known image format."""
    with reading(name, "image"):
        image = _identify(file, name)
        if image is None:
            return None
        width, height = image.size
        check_size(name, width, height)
        factor = reduction(width, height, side)
        image.draft("RGB", (max(width // factor, 1), max(height // factor, 1)))  # JPEG decodes reduced.
        drafted = round(width / image.width)
    frame = frame_from_image(image, name, index, side)
    return Frame(frame.pixels, index, frame.scale * drafted)


def frame_from_image(image: Image.Image, name: str, index: int = 0, side: int = WORKING_SIDE) -> Frame:
    """Take one of Pillow's images, which is left as it is."""
    with reading(name, "image"):
        check_size(name, *image.size)
        _require_one_picture(name, image)
        image.load()  # This turns a TIFF upright, and drops its orientation.
        upright = _upright(_reduced_rgb(name, image, side), image.getexif().get(ExifTags.Base.Orientation))
        pixels, colours = np.asarray(upright), image.info.get("nclx_profile") or {}  # Only a HEIC has one.
        if (transfer := colours.get("transfer_characteristics")) in hdr.TRANSFERS:
            pixels = hdr.tone_mapped(pixels, transfer, colours["color_primaries"])
        frame = frame_from_array(pixels, side=side)
    return Frame(frame.pixels, index, frame.scale * round(max(image.size) / max(upright.size)))
