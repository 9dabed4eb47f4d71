"""DINOv2-small as an ONNX graph, built from its published weights so that PyTorch is not needed.

The graph takes uint8 RGB crops. For each of some blocks it gives the normalised tokens, pooled in each of the ways of
`Tokens`. Give the 8-bit one a crop at a time: it quantises over the whole input, so a crop's features would depend on
its neighbours.
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Literal, get_args

import cv2
import numpy as np
from onnx import TensorProto
from safetensors.numpy import load_file

from bonaface.features.specs import Tokens
from bonaface.graphs import CONTRIB, GraphBuilder

PATCH, WIDTH, HEADS, BLOCKS, TRAINED_GRID = 14, 384, 6, 12, 37
MEAN = np.array([0.485, 0.456, 0.406]) * 255
DEVIATION = np.array([0.229, 0.224, 0.225]) * 255
# Weights use 7 of their 8 bits: with all 8, processors without VNNI overflow and give other features.
LEVELS = 63

type Precision = Literal["int8", "float16", "float32"]
"""Of the blocks. What comes before and after them is always float32."""


class _Builder(GraphBuilder):
    def __init__(self, tensors: dict[str, np.ndarray], quantised: bool) -> None:
        super().__init__()
        self.tensors, self.quantised = tensors, quantised

    def layer(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return self.tensors[f"{name}.weight"], self.tensors[f"{name}.bias"]

    def linear(self, x: str, weight: np.ndarray, bias: np.ndarray, *, exact: bool = False) -> str:
        if exact or not self.quantised:
            return self.op("Add", self.op("MatMul", x, weight.T), bias)
        return self.op("DynamicQuantizeMatMul", x, *_quantised(weight), "", bias, domain=CONTRIB)

    def attend(self, x: str, weight: np.ndarray, bias: np.ndarray) -> str:
        """The weight and the bias are those of the queries, the keys and the values, stacked."""
        if not self.quantised:
            heads = map(partial(self.linear, x), np.split(weight, 3), np.split(bias, 3), strict=False)
            return self.op("MultiHeadAttention", *heads, num_heads=HEADS, domain=CONTRIB)
        x, step, zero = self.op_of_several("DynamicQuantizeLinear", x, 3)
        levels, steps = _quantised(weight)
        return self.op("QAttention", x, levels, bias, step, steps, "", zero, num_heads=HEADS, domain=CONTRIB)

    def norm(self, x: str, gain: np.ndarray, bias: np.ndarray) -> str:
        return self.op("LayerNormalization", x, gain, bias, epsilon=1e-6)

    def embed(self, pixels: str, grid: int) -> str:
        x = self.op("Reshape", pixels, np.array([-1, PATCH, grid, PATCH * 3]))
        x = self.op(
            "Reshape",
            self.op("Transpose", x, perm=[0, 2, 1, 3]),
            np.array([-1, grid * grid, PATCH * PATCH * 3]),
        )
        weight, bias = self.layer("embeddings.patch_embeddings.projection")
        weight = weight.transpose(0, 2, 3, 1) / DEVIATION  # The input's normalisation folds into this layer.
        bias = bias - (weight * MEAN).sum(axis=(1, 2, 3))
        x = self.linear(self.cast(x, np.float32), weight.reshape(WIDTH, -1), bias, exact=True)

        positions = self.tensors["embeddings.position_embeddings"][0]
        resize = _bicubic(grid)
        trained = positions[1:].reshape(TRAINED_GRID, TRAINED_GRID, WIDTH)
        resized = np.einsum("ay,bx,yxc->abc", resize, resize, trained, optimize=True)
        first = self.tensors["embeddings.cls_token"][0] + positions[0]
        x = self.op("Pad", x, np.array([0, 1, 0, 0, 0, 0]))
        return self.op("Add", x, np.vstack([first, resized.reshape(-1, WIDTH)]))

    def branch_in(self, x: str, norm: str, *layers: str) -> tuple[str, np.ndarray, np.ndarray]:
        """The normalised input of these layers, and their stacked weight and bias."""
        gain, shift = self.layer(norm)
        # Moving half of the gain into the weights evens out the channels, so less is lost to quantising.
        moved = np.sqrt(np.abs(gain)) + 1e-6
        x = self.norm(x, gain / moved, shift / moved)
        weight, bias = map(np.concatenate, zip(*map(self.layer, layers), strict=True))
        return x, weight * moved, bias

    def branch_out(self, x: str, branch: str, layer: str, layer_scale: str) -> str:
        (weight, bias), gain = self.layer(layer), self.tensors[f"{layer_scale}.lambda1"]
        return self.op("Add", x, self.linear(branch, weight * gain[:, None], bias * gain))

    def block(self, x: str, name: str) -> str:
        projections = [f"{name}.attention.attention.{part}" for part in ("query", "key", "value")]
        attended = self.attend(*self.branch_in(x, f"{name}.norm1", *projections))
        x = self.branch_out(x, attended, f"{name}.attention.output.dense", f"{name}.layer_scale1")
        hidden = self.linear(*self.branch_in(x, f"{name}.norm2", f"{name}.mlp.fc1"))
        # The quicker function is astray by 0.0005 at most, which is far less than a step of 8 bits.
        hidden = self.op("FastGelu" if self.quantised else "Gelu", hidden, domain=CONTRIB)
        return self.branch_out(x, hidden, f"{name}.mlp.fc2", f"{name}.layer_scale2")

    def pool(self, x: str, grid: int) -> str:
        """Shape (crops, poolings, width). All the tokens would take a GPU longer to hand over than to make."""
        from_centre = np.abs((np.indices((grid, grid)) + 0.5) / grid - 0.5).max(axis=0).ravel()
        patches = self.op("Slice", x, *np.array([[1], [1 + grid**2], [1]]))

        def mean(tokens: str, chosen: np.ndarray) -> str:
            return self.op("MatMul", chosen[None] / max(chosen.sum(), 1), tokens)

        pooled = {
            "class": self.op("Slice", x, *np.array([[0], [1], [1]])),
            "patches": mean(patches, from_centre >= 0),
            "border": mean(patches, from_centre >= 0.3),
        }
        centred = self.op("Sub", patches, pooled["patches"])
        pooled["spread"] = self.op("Sqrt", mean(self.op("Mul", centred, centred), from_centre >= 0))
        return self.op("Concat", *(pooled[name] for name in get_args(Tokens.__value__)), axis=1)


def _quantised(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A column of levels for each output, and the step of each."""
    steps = np.maximum(np.abs(weight).max(axis=1), 1e-12) / LEVELS
    return np.round(weight.T / steps).astype(np.int8), steps


def _bicubic(grid: int) -> np.ndarray:
    """The matrix that resamples one axis of the position embeddings, as PyTorch's bicubic mode does."""
    return cv2.resize(np.eye(TRAINED_GRID), (TRAINED_GRID, grid), interpolation=cv2.INTER_CUBIC)


def build(weights: Path, size: int, blocks: Sequence[int], precision: Precision) -> bytes:
    """The serialised graph for crops of `size` pixels a side, a multiple of 14. Blocks count from 1, and ascend."""
    builder, grid = _Builder(load_file(weights), precision == "int8"), size // PATCH
    ends = [builder.cast(builder.embed("pixels", grid), np.float16 if precision == "float16" else np.float32)]
    for block in range(blocks[-1]):
        ends.append(builder.block(ends[-1], f"encoder.layer.{block}"))
    outputs = []
    for block in blocks:
        # The final gains were learned for the last block alone.
        gains = builder.layer("layernorm") if block == BLOCKS else (np.ones(WIDTH), np.zeros(WIDTH))
        outputs.append(builder.pool(builder.norm(builder.cast(ends[block], np.float32), *gains), grid))
    return builder.serialise("dinov2-small", "pixels", TensorProto.UINT8, outputs, ["crops", size, size, 3])
