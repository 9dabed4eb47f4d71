"""Files to time, made from real captures."""

from collections.abc import Iterator
from pathlib import Path

import av
import cv2
import numpy as np

from bonaface.media.presentations import read_still

RATE = 30


def frames(source: Path, width: int, height: int, count: int) -> Iterator[np.ndarray]:
    """A capture at another size, swaying as in a hand. Noise makes it as slow to decode as a camera's own."""
    picture = read_still(source).pixels
    scale = height / len(picture)
    for number in range(count):
        left = (width - picture.shape[1] * scale) / 2 + 6 * scale * np.sin(number / 10)
        transform = np.array([[scale, 0, left], [0, scale, 0]])
        moved = cv2.warpAffine(picture, transform, (width, height), borderMode=cv2.BORDER_REPLICATE)
        grain = np.random.default_rng(number).standard_normal((height, width, 1), np.float32)
        yield np.clip(moved + 2 * grain, 0, 255).astype(np.uint8)


def write_photo(path: Path, source: Path, width: int, height: int) -> Path:
    cv2.imwrite(str(path), next(frames(source, width, height, 1))[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 92])
    return path


def write_video(path: Path, source: Path, width: int, height: int, seconds: int, megabits: int) -> Path:
    """H.264 as a phone's encoder writes it: a key frame a second, and no B-frames."""
    with av.open(str(path), "w") as container:
        options = {"g": str(RATE), "bf": "0", "preset": "veryfast"}
        stream = container.add_stream("libx264", rate=RATE, options=options)
        stream.codec_context.width, stream.codec_context.height, stream.codec_context.bit_rate = (
            width,
            height,
            megabits * 10**6,
        )
        for frame in frames(source, width, height, seconds * RATE):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        container.mux(stream.encode())
    return path
