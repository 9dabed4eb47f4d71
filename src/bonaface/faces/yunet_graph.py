"""YuNet as a graph for pictures of any size, from its published file or from the weights in the `yuface` wheel.

Its one output has a row for each cell, finest first: two probabilities, a box and five landmarks.
"""

import ctypes
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper

from bonaface.graphs import GraphBuilder

HEADS = {"cls": 1, "bbox": 4, "obj": 1, "kps": 10}  # and their widths, in the wheel's order
COLUMNS = ("cls", "obj", "bbox", "kps")
LEVELS = 3


def from_published(path: Path, strides: Sequence[int]) -> bytes:
    model = onnx.load(path)
    graph, levels = model.graph, [f"level_{stride}" for stride in strides]
    for level, stride in zip(levels, strides, strict=True):
        graph.node.append(
            helper.make_node("Concat", [f"{head}_{stride}" for head in COLUMNS], [level], axis=2)
        )
    graph.node.append(helper.make_node("Concat", levels, ["cells"], axis=1))
    del graph.value_info[:], graph.output[:]
    graph.output.append(helper.make_tensor_value_info("cells", TensorProto.FLOAT, None))
    graph.input[0].type.tensor_type.ClearField("shape")
    return model.SerializeToString()


class _Convolution(ctypes.Structure):
    """libfacedetection's `ConvInfoStruct`."""

    _fields_ = (
        ("inputs", ctypes.c_int),
        ("outputs", ctypes.c_int),
        ("depthwise", ctypes.c_bool),
        ("pointwise", ctypes.c_bool),
        ("relu", ctypes.c_bool),
        ("weight", ctypes.POINTER(ctypes.c_float)),
        ("bias", ctypes.POINTER(ctypes.c_float)),
    )


def _layers(library: Path) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The weight and bias of each convolution, as ONNX lays them out."""
    for place, layer in enumerate((_Convolution * 53).in_dll(ctypes.CDLL(str(library)), "param_pConvInfo")):
        weight = np.ctypeslib.as_array(layer.weight, (9 if layer.depthwise else layer.outputs, layer.inputs))
        if place == 0:  # It is stored as a 1x1 convolution of 3x3 colour patches, padded to 32 numbers.
            weight = weight[:, :27].reshape(-1, 3, 3, 3).transpose(0, 3, 1, 2)
        else:
            weight = weight.T.reshape(-1, 1, 3, 3) if layer.depthwise else weight[..., None, None]
        yield weight, np.ctypeslib.as_array(layer.bias, (layer.outputs,))


def from_yuface(library: Path) -> bytes:
    builder, layers = GraphBuilder(), _layers(library)

    def unit(x: str, weights: Sequence[tuple[np.ndarray, np.ndarray]]) -> str:
        pointwise, depthwise = weights
        x = builder.op("Conv", x, *pointwise)
        return builder.op("Conv", x, *depthwise, pads=[1] * 4, group=len(depthwise[0]))

    def take(count: int) -> list[list[tuple[np.ndarray, np.ndarray]]]:
        return [list(islice(layers, 2)) for _ in range(count)]

    x = builder.op("Relu", builder.op("Conv", "input", *next(layers), pads=[1] * 4, strides=[2, 2]))
    stages: list[str] = []
    for units in (1, 4, 2, 2, 2):
        x = builder.op("MaxPool", x, kernel_shape=[2, 2], strides=[2, 2]) if stages else x
        for weights in take(units):
            x = builder.op("Relu", unit(x, weights))
        stages.append(x)

    necks, heads, levels = take(LEVELS), {head: take(LEVELS) for head in HEADS}, list[str]()
    for level in reversed(range(LEVELS)):
        stage = stages[level - LEVELS]
        if levels:
            stage = builder.op("Add", stage, builder.op("Resize", x, "", np.array([1.0, 1, 2, 2])))
        x = builder.op("Relu", unit(stage, necks[level]))
        columns = [unit(x, heads[head][level]) for head in COLUMNS]
        columns[:2] = [builder.op("Sigmoid", logit) for logit in columns[:2]]
        cells = builder.op("Transpose", builder.op("Concat", *columns, axis=1), perm=[0, 2, 3, 1])
        levels.insert(0, builder.op("Reshape", cells, np.array([1, -1, sum(HEADS.values())])))
    return builder.serialise("yunet", "input", TensorProto.FLOAT, [builder.op("Concat", *levels, axis=1)])
