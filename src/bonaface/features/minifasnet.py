"""Minivision's MiniFASNets, with their pooled inner layers as further outputs."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from bonaface.errors import ModelError
from bonaface.features.runtime import open_session
from bonaface.weights import files
from bonaface.weights.catalogue import PAIR

LAYERS = (1, 4, 10, 12)
RESIDUAL_BLOCKS = 12
# Names the cached graph. Raise it with any change to what `_with_layers` makes.
GRAPH_VERSION = 1
# Each export of the weights gives these logits for `_test_pattern`.
EXPECTED = {"v2": (-0.940, 1.633, -0.695), "v1se": (-1.913, 0.563, 1.350)}


def _test_pattern() -> np.ndarray:
    y, x, channel = np.indices((80, 80, 3))
    return ((2 * x + y * (channel + 1)) % 256).astype(np.uint8)


def _with_layers(path: Path) -> bytes:
    """Exports name their layers differently, but in each a residual block ends by adding two activations."""
    import onnx

    model = onnx.load(path)
    graph = model.graph
    constants = {tensor.name for tensor in graph.initializer}
    sums = [
        node.output[0] for node in graph.node if node.op_type == "Add" and constants.isdisjoint(node.input)
    ]
    if len(sums) != RESIDUAL_BLOCKS:
        raise ModelError(f"{path} has {len(sums)} residual blocks, where a MiniFASNet has {RESIDUAL_BLOCKS}")
    graph.output.extend(
        onnx.helper.make_tensor_value_info(sums[layer - 1], onnx.TensorProto.FLOAT, None) for layer in LAYERS
    )
    return model.SerializeToString()


def load(model: str, device: str) -> Callable[[np.ndarray], list[np.ndarray]]:
    """A function from one uint8 RGB crop to its logits, then each of `LAYERS`: its channels' means and deviations."""
    path = files.fetch(PAIR[model])
    graph = files.derived(f"minifasnet-{files.sha256(path)[:8]}-v{GRAPH_VERSION}", lambda: _with_layers(path))
    session = open_session(graph, device, threads=1)  # It is too small to share, so the two run side by side.
    name = session.get_inputs()[0].name

    def run(crop: np.ndarray) -> list[np.ndarray]:
        logits, *layers = session.run(None, {name: crop.transpose(2, 0, 1)[None, ::-1].astype(np.float32)})
        maps = [layer.reshape(layer.shape[1], -1) for layer in layers]
        return [logits[0], *(np.concatenate([one.mean(axis=1), one.std(axis=1)]) for one in maps)]

    if not np.allclose(run(_test_pattern())[0], EXPECTED[model], atol=0.05):
        raise ModelError(f"{path} does not give the outputs of MiniFASNet {model} for a known input")
    return run
