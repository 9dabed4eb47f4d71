"""YuNet as a graph for pictures of any size, from its published file.

Its one output has a row for each cell, finest first: two probabilities, a box and five landmarks.
"""

from collections.abc import Sequence
from pathlib import Path

import onnx
from onnx import TensorProto, helper

COLUMNS = ("cls", "obj", "bbox", "kps")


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
