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
    """From uint8 RGB crops to the logits and, for these residual blocks, each channel's mean and mean square."""
    model = onnx.load(path)
    graph = model.graph
    constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    # Exports name their layers differently, but in each a residual block ends by adding two activations.
    sums = [
        node.output[0] for node in graph.node if node.op_type == "Add" and not constants.keys() & node.input
    ]
    if len(sums) != RESIDUAL_BLOCKS:
        raise ModelError(f"{path} has {len(sums)} residual blocks, where a MiniFASNet has {RESIDUAL_BLOCKS}")
    # It takes any number of crops, although the exports declare one.
    graph.output[0].type.tensor_type.shape.dim[0].dim_param = "crops"
    del graph.value_info[:]
    if fast:
        _keep_blocked_layout(graph, constants)
    _take_rgb_bytes(graph)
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


def _take_rgb_bytes(graph: GraphProto) -> None:
    """The exports take planes of BGR floats, which are four times as much to send to a GPU."""
    nodes = [
        helper.make_node("Transpose", ["pixels"], ["rgb planes"], perm=[0, 3, 1, 2]),
        helper.make_node("Constant", [], ["bgr order"], value_ints=[2, 1, 0]),
        helper.make_node("Gather", ["rgb planes", "bgr order"], ["bgr planes"], axis=1),
        helper.make_node("Cast", ["bgr planes"], [graph.input[0].name], to=TensorProto.FLOAT),
    ]
    for node in reversed(nodes):
        graph.node.insert(0, node)
    graph.input[0].CopyFrom(helper.make_tensor_value_info("pixels", TensorProto.UINT8, ["crops", 80, 80, 3]))


def _keep_blocked_layout(graph: GraphProto, constants: dict[str, np.ndarray]) -> None:
    """ONNX Runtime's fast convolutions keep channels in blocks, and leave them for a PReLU or an odd channel count."""
    for node in graph.node:
        if node.op_type == "Conv":
            _pad_channels(node, constants)
    nodes: list[NodeProto] = []
    for node in graph.node:
        readers = [other for other in graph.node if node.output[0] in other.input]
        nodes += _prelu_as_convolution(node, readers, constants) if node.op_type == "PRelu" else [node]
    del graph.node[:], graph.initializer[:]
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


def _prelu_as_convolution(
    node: NodeProto, readers: Sequence[NodeProto], constants: dict[str, np.ndarray]
) -> list[NodeProto]:
    """(1 - a) * (relu(x) + x * a / (1 - a)), where convolutions do the products: the first, those that read it."""
    (x, slopes), y = node.input, node.output[0]
    slope = _padded(constants[slopes].reshape(-1, 1, 1, 1))
    constants[f"{y}/leak"], constants[f"{y}/gain"] = slope / (1 - slope), 1 - slope
    nodes = [
        helper.make_node("Relu", [x], [f"{y}/relu"]),
        helper.make_node("Conv", [x, f"{y}/leak"], [f"{y}/leaked"], group=len(slope)),
    ]
    if any(reader.op_type != "Conv" for reader in readers):
        return [
            *nodes,
            helper.make_node("Add", [f"{y}/leaked", f"{y}/relu"], [f"{y}/sum"]),
            helper.make_node("Conv", [f"{y}/sum", f"{y}/gain"], [y], group=len(slope)),
        ]
    for name in (reader.input[1] for reader in readers):
        depthwise = constants[name].shape[1] == 1
        constants[name] = constants[name] * (1 - slope if depthwise else 1 - slope.swapaxes(0, 1))
    return [*nodes, helper.make_node("Add", [f"{y}/leaked", f"{y}/relu"], [y])]
