"""Simulated captures of the demo's portrait, in the forms that users bring."""

import io
from fractions import Fraction

import av
import cv2
import numpy as np
from PIL import Image

from bonaface.recipes.presets import PRESETS
from bonaface.recipes.recipe import Contrast
from bonaface.visible.demo import attack_frame, genuine_frame

QUICK = PRESETS["default"].model_copy(update={"name": "quick", "model": Contrast(simulations=12)})


def genuine_clip(length=6, seed=0):
    return [genuine_frame(seed + number) for number in range(length)]


def attack_clip(length=6, seed=0):
    return [attack_frame(seed + number) for number in range(length)]


def encode(picture, format="JPEG", **options):
    file = io.BytesIO()
    (Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture).save(file, format, **options)
    return file.getvalue()


def beside(frame, scale, left=0):
    """The frame with a second copy of its face, `scale` times the size."""
    face = cv2.resize(frame[60:310, 220:420], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    both = frame.copy()
    both[20 : 20 + face.shape[0], left : left + face.shape[1]] = face
    return both


def write_video(
    path,
    frames,
    codec="libx264",
    *,
    pixels="yuv420p",
    rotation=0,
    mirrored=False,
    milliseconds=None,
    options=None,
    muxer=None,
):
    """`rotation` is the anticlockwise turn that a player should give the stored frames."""
    with av.open(str(path), "w", options=muxer or {}) as container:
        stream = container.add_stream(codec, rate=25, options=options or {})
        stream.height, stream.width = frames[0].shape[:2]
        stream.pix_fmt = pixels
        stream.bit_rate = 4_000_000
        if milliseconds is not None:
            stream.codec_context.time_base = Fraction(1, 1000)
        if rotation or mirrored:
            stream.set_display_rotation(rotation, hflip=mirrored)
        for number, frame in enumerate(frames):
            picture = av.VideoFrame.from_ndarray(np.ascontiguousarray(frame), format="rgb24")
            if milliseconds is not None:
                picture.pts, picture.time_base = milliseconds[number], Fraction(1, 1000)
            container.mux(stream.encode(picture))
        container.mux(stream.encode())
    return path
