"""Writing an ONNX graph, a node at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

CONTRIB = "com.microsoft"


class GraphBuilder:
    """Each method adds nodes and returns the name of their output."""

    def __init__(self) -> None:
        self._real: type[np.floating] = np.float32
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def op(self, kind: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        names = [item if isinstance(item, str) else self._constant(item) for item in inputs]
        return self._add(kind, names, 1, **attributes)[0]

    def op_of_several(self, kind: str, x: str, outputs: int) -> list[str]:
        return self._add(kind, [x], outputs)

    def _add(self, kind: str, inputs: list[str], count: int, **attributes: Any) -> list[str]:
        name = f"node{len(self._nodes)}"
        outputs = [f"{name}/{number}" for number in range(count)]
        self._nodes.append(helper.make_node(kind, inputs, outputs, name, **attributes))
        return outputs

    def cast(self, x: str, real: type[np.floating]) -> str:
        """The real constants that follow are of this type too."""
        self._real = real
        return self.op("Cast", x, to=helper.np_dtype_to_tensor_dtype(np.dtype(real)))

    def _constant(self, array: np.ndarray) -> str:
        array = array.astype(self._real) if array.dtype.kind == "f" else array
        self._constants.append(numpy_helper.from_array(array, f"constant{len(self._constants)}"))
        return self._constants[-1].name

    def serialise(
        self,
        name: str,
        source: str,
        kind: int,
        outputs: Sequence[str],
        shape: Sequence[str | int] | None = None,
    ) -> bytes:
        """With one input, which is named `source` and has this `kind` and `shape`, and outputs of float32."""
        graph = helper.make_graph(
            self._nodes,
            name,
            [helper.make_tensor_value_info(source, kind, shape)],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, None) for output in outputs],
            self._constants,
        )
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(CONTRIB, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString()
