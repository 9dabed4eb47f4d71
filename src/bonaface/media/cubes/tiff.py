"""TIFF files: one band, a page a band, several samples a pixel, ImageJ stacks and OME-TIFF."""

import logging
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from bonaface.errors import import_extra
from bonaface.media.cubes.cube import MAX_BANDS, Stored, Unusable
from bonaface.media.cubes.wavelengths import from_all_names

SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
# These would have tifffile open the other files that a file names or implies.
ONE_FILE = {"_multifile": False, "is_mmstack": False, "is_ndtiff": False}

# Without a handler, its notes on a damaged file would be printed ahead of our own message.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


def open_tiff(path: Path, stack: ExitStack) -> Stored:
    tiff = stack.enter_context(import_extra("tifffile", "spectral").TiffFile(path, **ONE_FILE))
    if len(tiff.pages) > 2 * MAX_BANDS:
        raise Unusable(f"the file has more pages than the limit of {MAX_BANDS} bands")
    first, *others = tiff.series
    if others and first.ndim == 2:  # Pages that were appended one by one each form a series.
        if odd := [series for series in others if (series.shape, series.dtype) != (first.shape, first.dtype)]:
            raise Unusable(
                f"its pages differ in size or depth: {first.shape} {first.dtype} "
                f"and {odd[0].shape} {odd[0].dtype}"
            )
        shape = (len(tiff.series), *first.shape)
        return Stored(
            shape, first.dtype, lambda: np.stack([s.asarray() for s in tiff.series]), 0, _bands(tiff)
        )
    if any(series.size >= first.size for series in others):
        raise Unusable("the file holds several images: save one capture a file")
    if any(page is None for page in first.pages):
        raise Unusable("some of its bands are missing or kept in other files: save the capture as one file")
    axes = [axis for axis, size in zip(first.axes, first.shape, strict=True) if size > 1]
    # An array saved with no word on its axes has its first taken for pages, even if that is its height.
    unstated = len(axes) != 3 or (first.kind == "shaped" and axes[0] == "Q")
    band_axis = None if unstated else next(place for place, axis in enumerate(axes) if axis not in "YX")
    shape = tuple(size for size in first.shape if size > 1)
    return Stored(shape, first.dtype, lambda: first.asarray().reshape(shape), band_axis, _bands(tiff))


def _bands(tiff: Any) -> list[float] | None:
    """Wavelengths from OME channels, ImageJ labels, tifffile's own metadata, or the names of the pages."""
    if tiff.is_ome:
        channels = ElementTree.fromstring(tiff.ome_metadata).findall("{*}Image[1]/{*}Pixels/{*}Channel")
        for key in ("EmissionWavelength", "ExcitationWavelength"):
            if channels and all(key in channel.attrib for channel in channels):
                return [float(channel.attrib[key]) for channel in channels]
        return from_all_names([channel.get("Name", "") for channel in channels])
    if labels := (tiff.imagej_metadata or {}).get("Labels"):
        return from_all_names(labels)
    if tiff.is_shaped:
        stated = [meta.get("wavelengths", meta.get("wavelength")) for meta in tiff.shaped_metadata or [{}]]
        if None not in stated:
            return np.hstack(stated).tolist()
    pages = [page.aspage() for page in tiff.pages]
    names = [page.tags.valueof("PageName") or ("" if tiff.is_shaped else page.description) for page in pages]
    return from_all_names(names) if len(names) > 1 else None
