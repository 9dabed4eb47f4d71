"""Sessions of the small networks. Optimising their graphs takes longer than a verdict, so the result is cached."""

import tempfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import cv2

from bonaface.runtime import open_session
from bonaface.weights import files

HARDWARE_FEATURES = 512  # OpenCV's CV_HARDWARE_MAX_FEATURE


def small_session(stem: str, build: Callable[[], bytes]) -> Any:
    """On one core, of the graph that `build` makes. `stem` names it in the cache."""
    with suppress(Exception):  # There may be nowhere to write. Any other error comes again below.
        graph = files.derived(f"{stem}-{_processor()}", lambda: _optimised(build()))
        return open_session(graph, "cpu", threads=1, optimise=False)
    return open_session(build(), "cpu", threads=1)


def _processor() -> str:
    """An optimised graph holds only for one version of ONNX Runtime, and one set of vector instructions."""
    import onnxruntime

    # OpenCV asks the processor. NumPy lists only what it was compiled for, which on Windows leaves out AVX-512.
    instructions = bytes(map(cv2.checkHardwareSupport, range(HARDWARE_FEATURES)))
    return f"ort{onnxruntime.__version__}-{zlib.crc32(instructions):08x}"


def _optimised(graph: bytes) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        open_session(graph, "cpu", threads=1, save_as=(path := Path(folder, "graph.onnx")))
        return path.read_bytes()
