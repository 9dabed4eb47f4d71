"""Loading the networks that turn uint8 RGB crops into features. Each may be shared between threads."""

import threading
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from cachetools import cached

from bonaface.errors import ModelError
from bonaface.features import minifasnet
from bonaface.features.specs import Dinov2, Encoder, MiniFASNet, Onnx, Torch
from bonaface.machine import cores, parallel_map
from bonaface.runtime import MAX_THREADS, open_session, parse_device, shared_or_alone
from bonaface.weights import files
from bonaface.weights.catalogue import DINOV2_SMALL

if TYPE_CHECKING:
    from bonaface.features.dinov2_graph import Precision

type Network = Callable[[np.ndarray], list[np.ndarray]]
"""Crops of shape (n, size, size, 3) to outputs, each of shape (n, width) or, from DINOv2, (n, poolings, width)."""

# Names the cached graph. Raise it with any change to what `dinov2_graph.build` makes.
GRAPH_VERSION = 7
# The 8-bit operator exists for the CPU alone.
PRECISIONS: dict[str, Precision] = {"cpu": "int8", "cuda": "float16"}
# A processor is quickest with one crop to a core, and a GPU with many at once.
BATCH_SIZES = {"cpu": 1, "cuda": 96}


def _in_batches(run: Network, size: int) -> Network:
    def network(crops: np.ndarray) -> list[np.ndarray]:
        parts = parallel_map(run, [crops[start : start + size] for start in range(0, len(crops), size)])
        return [np.concatenate(outputs) for outputs in zip(*parts, strict=True)]

    return network


def _padded(run: Network, size: int) -> Network:
    """cuDNN plans every convolution afresh whenever the size of a batch changes."""
    return lambda crops: [output[: len(crops)] for output in run(np.resize(crops, (size, *crops.shape[1:])))]


def dinov2_graph(size: int, blocks: tuple[int, ...], precision: Precision = "int8") -> bytes:
    """The ONNX graph for this input size, built from the weights on first use."""

    def build() -> bytes:
        from bonaface.features.dinov2_graph import build

        return build(files.fetch(DINOV2_SMALL), size, blocks, precision)

    shape = "-".join(map(str, (f"{size}px", *blocks, precision)))
    return files.derived(f"dinov2-small-{DINOV2_SMALL.sha256[:8]}-{shape}-v{GRAPH_VERSION}", build)


def _dinov2(spec: Dinov2, device: str, blocks: tuple[int, ...]) -> Network:
    if spec.sha256 not in (None, DINOV2_SMALL.sha256):
        raise ModelError("the recipe names DINOv2 weights that this release does not know")
    kind = parse_device(device)[0]
    run = shared_or_alone(partial(dinov2_graph, spec.size, blocks, PRECISIONS[kind]), device)
    return _in_batches(lambda crops: run(None, {"pixels": crops}), BATCH_SIZES[kind])


def _onnx(spec: Onnx) -> Network:
    model = files.own_file(spec.file, spec.sha256).read_bytes()
    mean, deviation = np.array(spec.mean, np.float32), np.array(spec.deviation, np.float32)

    def run(crops: np.ndarray) -> list[np.ndarray]:
        scaled = ((crops[..., ::-1] if spec.channels == "bgr" else crops) - mean) / deviation
        scaled = scaled.transpose(0, 3, 1, 2) if spec.layout == "nchw" else scaled
        return [session.run(None, {session.get_inputs()[0].name: scaled})[0].reshape(1, -1)]

    try:
        session = open_session(model, "cpu", min(cores(), MAX_THREADS))
        run(np.zeros((1, spec.size, spec.size, 3), np.uint8))
    except Exception as error:  # ONNX Runtime's errors share no class but this.
        detail = " ".join(str(error).split())
        raise ModelError(
            f"{spec.file} does not run on a {spec.size} px {spec.layout} crop: {detail}"
        ) from error
    return _in_batches(run, 1)  # Many exported graphs fix their batch size at 1.


@cached({}, condition=threading.Condition())
def load_network(spec: Encoder, device: str, blocks: tuple[int, ...]) -> Network:
    """The process's one copy of a network. DINOv2 has an output for each of `blocks`, which others ignore.

    A user's ONNX file runs on the CPU, whatever the device.
    """
    if isinstance(spec, Onnx):
        return _onnx(spec)
    if isinstance(spec, MiniFASNet):
        run, size = minifasnet.load(spec.model, device), BATCH_SIZES[parse_device(device)[0]]
        return _in_batches(run if size == 1 else _padded(run, size), size)
    if isinstance(spec, Dinov2):
        return _dinov2(spec, device, blocks)
    if isinstance(spec, Torch):
        from bonaface.features import torch_networks

        network = torch_networks.load(spec, device)
    else:
        network = spec.load(device)
    return lambda crops: [network(crops)]
