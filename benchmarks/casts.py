"""Tracks of a set under coloured light that the camera does not correct. They are simulated."""

import shutil
from pathlib import Path

import cv2

CASTS = {"warm": (1, 0.85, 0.65), "blue": (0.7, 0.85, 1)}  # gains of red, green and blue


def with_cast(sets: Path, dataset: str, cast: str) -> Path:
    """The track's folder, which the first call writes."""
    source, track = sets / dataset, sets / f"{dataset}-{cast}"
    if not (track / "manifest.csv").exists():
        for path in source.rglob("*.jpg"):
            (target := track / path.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
            pixels = cv2.multiply(cv2.imread(str(path)), (*CASTS[cast][::-1], 0))
            cv2.imwrite(str(target), pixels, [cv2.IMWRITE_JPEG_QUALITY, 95])
        shutil.copyfile(source / "manifest.csv", track / "manifest.csv")
    return track
