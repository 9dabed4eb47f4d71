"""Simulated files to time, made from the demo's portrait."""

from pathlib import Path

import av
import cv2
import numpy as np
from PIL import Image

from bonaface.visible.demo import genuine_frame

RATE = 30


def frame(width: int, height: int, number: int = 0, noise: float = 2.0) -> np.ndarray:
    """The sitter, swaying. The noise makes files as large, and as slow to decode, as a camera's."""
    scale, sway = height / 480, 6 * np.sin(number / 10)
    transform = np.array([[scale, 0, (width - 640 * scale) / 2 + sway * scale], [0, scale, 0]])
    picture = cv2.warpAffine(genuine_frame(50), transform, (width, height), borderMode=cv2.BORDER_REPLICATE)
    grain = np.random.default_rng(number).standard_normal((height, width, 1), np.float32)
    return np.clip(picture + noise * grain, 0, 255).astype(np.uint8)


def write_photo(path: Path, width: int, height: int) -> Path:
    Image.fromarray(frame(width, height, noise=4)).save(path, quality=92)
    return path


def write_video(path: Path, width: int, height: int, seconds: int) -> Path:
    """H.264 at x264's default settings, which give a key frame every 250 frames."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=RATE)
        stream.width, stream.height = width, height
        for number in range(seconds * RATE):
            container.mux(
                stream.encode(av.VideoFrame.from_ndarray(frame(width, height, number), format="rgb24"))
            )
        container.mux(stream.encode())
    return path


def repeat_video(path: Path, source: Path, times: int) -> Path:
    with av.open(str(source)) as short, av.open(str(path), "w") as long:
        original = short.streams.video[0]
        copy = long.add_stream_from_template(original)
        for turn in range(times):
            short.seek(0)
            for packet in short.demux(original):
                if packet.dts is not None:
                    packet.pts += turn * original.duration
                    packet.dts += turn * original.duration
                    packet.stream = copy
                    long.mux(packet)
    return path
