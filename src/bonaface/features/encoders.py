"""Encoders: networks that turn uint8 RGB crops into features. Each may be shared between threads."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from bonaface.errors import ModelError
from bonaface.machine import cores
from bonaface.recipes.recipe import Dinov2, Encoder, Onnx, Torch
from bonaface.weights import files
from bonaface.weights.catalogue import DINOV2_SMALL

Network = Callable[[np.ndarray], np.ndarray]
"""Crops of shape (n, size, size, 3) to features (n, width), or to a transformer's tokens (n, tokens, width)."""

# Names the cached graph. Raise it with any change to what `dinov2_graph.build` makes.
GRAPH_VERSION = 1


def _session(model: bytes) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = min(cores(), 4)  # One small crop has no work for more.
    # Idle threads would otherwise spin, on the cores that the detector and other requests need.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def dinov2_graph(size: int) -> bytes:
    """The ONNX graph for this input size, built from the weights on first use."""

    def build() -> bytes:
        from bonaface.features.dinov2_graph import build

        return build(files.fetch(DINOV2_SMALL), size)

    return files.derived(f"dinov2-small-{DINOV2_SMALL.sha256[:8]}-{size}px-v{GRAPH_VERSION}", build)


def _dinov2(spec: Dinov2) -> Network:
    session = _session(dinov2_graph(spec.size))
    return lambda crops: np.concatenate([session.run(None, {"pixels": crop[None]})[0] for crop in crops])


def own_file(file: str, sha256: str | None) -> Path:
    """A user's model file: where the recipe found it or, if the store has moved, in a models folder."""
    places = [Path(file), *(folder / Path(file).name for folder in files.folders())]
    present = [path for path in places if path.is_file()]
    for path in present:
        if sha256 in (None, files.sha256(path)):
            return path
    problem = "is not the file that the recipe was made with" if present else "is missing"
    raise ModelError(f"{file} {problem}; put the right one there or in the folder BONAFACE_MODELS names")


def _onnx(spec: Onnx) -> Network:
    model = own_file(spec.file, spec.sha256).read_bytes()
    mean, deviation = np.array(spec.mean, np.float32), np.array(spec.deviation, np.float32)

    def run(crops: np.ndarray) -> np.ndarray:
        batch = ((crops[..., ::-1] if spec.channels == "bgr" else crops) - mean) / deviation
        batch = batch.transpose(0, 3, 1, 2) if spec.layout == "nchw" else batch
        # One at a time, since many exported graphs fix their batch size at 1.
        outputs = [session.run(None, {session.get_inputs()[0].name: item[None]})[0] for item in batch]
        return np.stack(outputs).reshape(len(crops), -1)

    try:
        session = _session(model)
        run(np.zeros((1, spec.size, spec.size, 3), np.uint8))
    except Exception as error:  # ONNX Runtime's errors share no class but this.
        detail = " ".join(str(error).split())
        raise ModelError(
            f"{spec.file} does not run on a {spec.size} px {spec.layout} crop: {detail}"
        ) from error
    return run


@cache
def load_network(spec: Encoder, device: str = "cpu") -> Network:
    """The process's one copy of a network. A user's ONNX file runs on the CPU, whatever the device."""
    if isinstance(spec, Onnx):
        return _onnx(spec)
    if isinstance(spec, Dinov2) and spec.sha256 not in (None, DINOV2_SMALL.sha256):
        raise ModelError("the recipe names DINOv2 weights that this release does not know")
    if isinstance(spec, Dinov2) and device == "cpu":
        return _dinov2(spec)
    from bonaface.features import torch_networks

    return torch_networks.load(spec, device)


def pinned(spec: Encoder) -> Encoder:
    """The encoder with its weights' hash filled in, so that a store notices if they change."""
    if isinstance(spec, Dinov2):
        digest = spec.sha256 or DINOV2_SMALL.sha256
    elif isinstance(spec, Torch):
        from bonaface.features import torch_networks

        digest = files.sha256(torch_networks.weights_file(spec))
    else:
        digest = files.sha256(own_file(spec.file, spec.sha256))
    return spec.model_copy(update={"sha256": digest})
