"""Verdicts on real frames that are altered to simulate a lamp, a lens or a mistake. Nobody is enrolled.

    python -m benchmarks.hard_cases SETS [--every 2]

It takes the middle frame of each clip of `nuaa`, `screens` and `webcams`. It needs the MiniFASNet pair.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from benchmarks import suites
from bonaface import Verifier
from bonaface.faces.detectors import load_detector
from bonaface.faces.geometry import Face
from bonaface.media.presentations import open_presentation
from bonaface.visible.demo import empty_frame


def before(ground: np.ndarray, pixels: np.ndarray, face: Face) -> np.ndarray:
    """The head and shoulders, cut out as a video call does."""
    x, y, width, height = face.box
    down, across = np.indices(pixels.shape[:2])
    across, down = (across - x) / width - 0.5, (down - y) / height
    person = (np.hypot(across / 0.62, (down - 0.36) / 0.68) < 1) | (abs(across) < 2.5 * (down - 0.8))
    share = cv2.GaussianBlur(person.astype(np.float32), (0, 0), 2)[..., None]
    return (pixels * share + cv2.resize(ground, pixels.shape[1::-1]) * (1 - share)).astype(np.uint8)


def in_a_dim_room(pixels: np.ndarray, face: Face) -> np.ndarray:
    return np.clip(pixels / 4 + np.random.default_rng(0).normal(0, 3, pixels.shape), 0, 255).astype(np.uint8)


def with_a_second_face(pixels: np.ndarray, face: Face) -> np.ndarray:
    """A quarter of the size, in the lower corner of the image that a matcher is handed."""
    small, both = (
        cv2.resize(face.cut(0.1, pixels), None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA),
        pixels.copy(),
    )
    face.cut(0.25, both)[-small.shape[0] :, : small.shape[1]] = small
    return both


def in_a_circle(pixels: np.ndarray, face: Face) -> np.ndarray:
    height, width = pixels.shape[:2]
    return pixels & cv2.circle(
        np.zeros_like(pixels), (width // 2, height // 2), max(width, height) // 2, (255,) * 3, -1
    )


CASES = {
    "as it is": lambda pixels, face: pixels,
    "a warm lamp": lambda pixels, face: cv2.multiply(pixels, (1, 0.85, 0.65, 0)),
    "a purple lamp": lambda pixels, face: cv2.multiply(pixels, (1, 0.7, 1, 0)),
    "a dim room": in_a_dim_room,
    "out of focus": lambda pixels, face: cv2.GaussianBlur(pixels, (0, 0), face.size / 60),
    "stretched": lambda pixels, face: cv2.resize(pixels, None, fx=4 / 3, fy=1),
    "a round picture": in_a_circle,
    "BGR passed as RGB": lambda pixels, face: pixels[..., ::-1],
    "a white virtual background": lambda pixels, face: before(np.full_like(pixels, 245), pixels, face),
    "a virtual room": lambda pixels, face: before(empty_frame(), pixels, face),
    "a small second face": with_a_second_face,
}


def middle_frames(sets: Path, every: int) -> Iterator[tuple[str, np.ndarray]]:
    for name in suites.DATASETS:
        for row in suites.read_rows(sets / name / "manifest.csv")[::every]:
            with open_presentation(sets / name / row["path"]) as clip:
                yield row["label"], next(clip.read([clip.length // 2])).pixels


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sets", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take only every so many clips")
    options, nobody = parser.parse_args(), Verifier()
    detect, counts = load_detector(nobody.recipe.detector), Counter()
    for label, pixels in middle_frames(options.sets, options.every):
        for face in detect(pixels)[:1]:
            counts.update(
                (case, label, nobody.check(alter(pixels, face)).verdict) for case, alter in CASES.items()
            )
    print(f"{nobody.recipe.detector}: live, retry and attack, of genuine frames and then of attacks")
    for case in CASES:
        cells = (
            counts[case, label, one]
            for label in ("bonafide", "attack")
            for one in ("live", "retry", "attack")
        )
        print(f"{case:<30}", *(f"{cell:5}" for cell in cells))


if __name__ == "__main__":
    main()
