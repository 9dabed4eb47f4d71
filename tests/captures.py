"""Simulated captures of the demo's portrait, in the forms that users bring."""

import io
from fractions import Fraction

import av
import cv2
import numpy as np
from PIL import Image

from bonaface.recipes.overrides import recipe_from
from bonaface.visible.demo import attack_frame, genuine_frame

QUICK = recipe_from({"name": "quick", "preset": "default", "model": {"simulations": 6}})


def genuine_clip(length=6, seed=0):
    return [genuine_frame(seed + number) for number in range(length)]


def swaying(frame, length):
    """A clip of one frame that creeps sideways, as a person does who keeps still. Identical frames would be frozen."""
    return [
        np.pad(frame, [(0, 0), (1 + number % 7, 0), (0, 0)], "edge")[:, : frame.shape[1]]
        for number in range(length)
    ]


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


def close_up(frame):
    """The frame cut down to its face, and enlarged."""
    return cv2.resize(frame[95:285, 228:418], None, fx=3, fy=3)


def grey(frame):
    return cv2.cvtColor(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)


def on_a_tablet(frame):
    """The whole scene on a screen, whose edges are far from the face."""
    shown = cv2.copyMakeBorder(cv2.resize(frame, (384, 288)), *[16] * 4, cv2.BORDER_CONSTANT)
    return cv2.copyMakeBorder(shown, 80, 80, 112, 112, cv2.BORDER_CONSTANT, value=(150, 140, 130))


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
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        stream.codec_context.pix_fmt = pixels
        stream.codec_context.bit_rate = 4_000_000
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
