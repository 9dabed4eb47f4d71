"""Toy classifiers, whose output follows from what they are shown."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper


def write_mean_colour(path, weights, bias=0):
    """Its log-odds of class 1 are `weights` times the means of the crop's three channels, plus `bias`."""
    nodes = [
        helper.make_node("ReduceMean", ["crop"], ["means"], axes=[2, 3], keepdims=0),
        helper.make_node("Gemm", ["means", "weights", "bias"], ["logits"]),
    ]
    constants = {"weights": np.column_stack([np.zeros(3), weights]), "bias": [0, bias]}
    crop, logits = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in ("crop", "logits")
    )
    tensors = [numpy_helper.from_array(np.float32(values), name) for name, values in constants.items()]
    graph = helper.make_graph(nodes, "expert", [crop], [logits], tensors)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)
