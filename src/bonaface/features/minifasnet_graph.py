"""A MiniFASNet's published graph, with its pooled inner layers as outputs, and rewritten to run three times as fast."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
from onnx import GraphProto, NodeProto, TensorProto, helper, numpy_helper

from bonaface.errors import ModelError

RESIDUAL_BLOCKS = 12
LANES = 8


def build(path: Path, layers: Sequence[int], *, fast: bool) -> bytes:
    """It gives the logits and then, for each of these residual blocks, its channels' means and mean squares."""
    model = onnx.load(path)
    graph = model.graph
    constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    # Exports name their layers differently, but in each a residual block ends by adding two activations.
    sums = [
        node.output[0] for node in graph.node if node.op_type == "Add" and not constants.keys() & node.input
    ]
    if len(sums) != RESIDUAL_BLOCKS:
        raise ModelError(f"{path} has {len(sums)} residual blocks, where a MiniFASNet has {RESIDUAL_BLOCKS}")
    if fast:
        _keep_blocked_layout(graph, constants)
    for name in (sums[layer - 1] for layer in layers):
        graph.node.extend(
            [
                helper.make_node("GlobalAveragePool", [name], [f"{name}/mean"]),
                helper.make_node("Mul", [name, name], [f"{name}/square"]),
                helper.make_node("GlobalAveragePool", [f"{name}/square"], [f"{name}/mean square"]),
            ]
        )
        graph.output.extend(
            helper.make_tensor_value_info(f"{name}/{pooled}", TensorProto.FLOAT, None)
            for pooled in ("mean", "mean square")
        )
    return model.SerializeToString()


def _keep_blocked_layout(graph: GraphProto, constants: dict[str, np.ndarray]) -> None:
    """ONNX Runtime's fast convolutions keep channels in blocks, and leave them for a PReLU or an odd channel count."""
    nodes: list[NodeProto] = []
    for node in graph.node:
        if node.op_type == "Conv":
            _pad_channels(node, constants)
        nodes += _prelu_as_convolutions(node, constants) if node.op_type == "PRelu" else [node]
    del graph.node[:], graph.initializer[:], graph.value_info[:]
    graph.node.extend(nodes)
    used = {name for node in nodes for name in node.input}
    graph.initializer.extend(
        numpy_helper.from_array(array, name) for name, array in constants.items() if name in used
    )


def _padded(array: np.ndarray, axis: int = 0) -> np.ndarray:
    return np.pad(array, [(0, -length % LANES if n == axis else 0) for n, length in enumerate(array.shape)])


def _pad_channels(node: NodeProto, constants: dict[str, np.ndarray]) -> None:
    """With channels that are always 0. A depthwise layer has one input to a group, and the first layer has RGB."""
    for name in node.input[1:]:
        constants[name] = _padded(constants[name])
    weight = constants[node.input[1]]
    if weight.shape[1] > 3:
        constants[node.input[1]] = _padded(weight, axis=1)
    for attribute in node.attribute:
        if attribute.name == "group" and attribute.i > 1:
            attribute.i = len(weight)


def _prelu_as_convolutions(node: NodeProto, constants: dict[str, np.ndarray]) -> list[NodeProto]:
    """a * x + (1 - a) * relu(x), where a depthwise convolution of size 1 does each product."""
    (x, slopes), y = node.input, node.output[0]
    slope = _padded(constants[slopes].reshape(-1, 1, 1, 1))
    constants[f"{y}/a"], constants[f"{y}/1-a"] = slope, 1 - slope
    return [
        helper.make_node("Relu", [x], [f"{y}/relu"]),
        helper.make_node("Conv", [f"{y}/relu", f"{y}/1-a"], [f"{y}/bent"], group=len(slope)),
        helper.make_node("Conv", [x, f"{y}/a"], [f"{y}/straight"], group=len(slope)),
        helper.make_node("Add", [f"{y}/bent", f"{y}/straight"], [y]),
    ]
