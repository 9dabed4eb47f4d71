"""Minivision's MiniFASNets, checked on a known input before they judge anyone."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from bonaface.errors import ModelError
from bonaface.runtime import open_session, parse_device
from bonaface.weights import files
from bonaface.weights.catalogue import PAIR
from bonaface.weights.sessions import small_session

type Run = Callable[[np.ndarray], list[np.ndarray]]
"""uint8 RGB crops to their logits, and then to each of `LAYERS`: its channels' means and standard deviations."""

LAYERS = (1, 4, 10, 12)
# Names the cached graph. Raise it with any change to what `minifasnet_graph.build` makes.
GRAPH_VERSION = 4
# Each export of the weights gives these logits for `_test_pattern`.
EXPECTED = {"v2": (-0.940, 1.633, -0.695), "v1se": (-1.913, 0.563, 1.350)}


def load(model: str, device: str) -> Run:
    path = files.fetch(PAIR[model])
    if parse_device(device)[0] == "cpu":
        # The rewriting has not met every export. One that defeats it runs as it is published.
        with suppress(Exception):
            return _checked(path, model, device, fast=True)
    return _checked(path, model, device, fast=False)


def _test_pattern() -> np.ndarray:
    y, x, channel = np.indices((80, 80, 3))
    return ((2 * x + y * (channel + 1)) % 256).astype(np.uint8)


def _checked(path: Path, model: str, device: str, *, fast: bool) -> Run:
    def build() -> bytes:
        from bonaface.features.minifasnet_graph import build

        return build(path, LAYERS, fast=fast)

    stem = f"minifasnet-{files.sha256(path)[:8]}-{'fast' if fast else 'plain'}-v{GRAPH_VERSION}"
    session = (
        small_session(stem, build) if fast else open_session(files.derived(stem, build), device, threads=1)
    )

    def run(crops: np.ndarray) -> list[np.ndarray]:
        outputs = session.run(None, {"pixels": crops})
        logits, *pooled = (output.reshape(len(crops), -1) for output in outputs)
        moments = zip(pooled[::2], pooled[1::2], strict=True)
        return [
            logits,
            *(np.hstack([mean, np.sqrt(np.maximum(square - mean**2, 0))]) for mean, square in moments),
        ]

    if not np.allclose(run(_test_pattern()[None])[0], EXPECTED[model], atol=0.05):
        raise ModelError(f"{path} does not give the outputs of MiniFASNet {model} for a known input")
    return run
