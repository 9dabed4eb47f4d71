"""Frames to views: cut each of a recipe's regions from a face, and encode it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from bonaface.errors import ModelError
from bonaface.faces import detectors, photometric
from bonaface.faces.geometry import Face, crop, region_transform
from bonaface.features.encoders import load_network, pinned
from bonaface.recipes.recipe import Expert, Onnx, Recipe, View

Shot = tuple[np.ndarray, Face]
"""A uint8 RGB picture and the face in it."""


@dataclass(frozen=True, eq=False)
class Features:
    """A row a face.

    `rows` has the views side by side, each of unit length and as wide as `widths` says. `opinions` has each
    expert's log-odds that the face is live.
    """

    rows: np.ndarray
    widths: tuple[int, ...]
    opinions: np.ndarray


def pin(recipe: Recipe) -> Recipe:
    """The recipe with its detector chosen and its weights' hashes filled in, as a store keeps it."""
    once = cache(pinned)  # Views share encoders, and hashing a large network takes most of a second.
    update = {
        "detector": detectors.best_available() if recipe.detector == "auto" else recipe.detector,
        "views": tuple(view.model_copy(update={"encoder": once(view.encoder)}) for view in recipe.views),
        "experts": tuple(one.model_copy(update={"encoder": pinned(one.encoder)}) for one in recipe.experts),
    }
    return recipe.model_copy(update=update)


def preload(recipe: Recipe, device: str = "cpu") -> None:
    """Load the detector and every network now, so that a missing file shows before the work begins."""
    detectors.load_detector(recipe.detector)
    for view in recipe.views:
        load_network(view.encoder, device)
    for expert in recipe.experts:
        load_network(expert.encoder)


def _crops(view: View, shots: Sequence[Shot], device: str) -> np.ndarray:
    """On the device if nothing else must be done to them here, and then as its own kind of array."""
    region, size, pictures = view.region, view.encoder.size, [pixels for pixels, _ in shots]
    transforms = [
        region_transform(face, region.centre_y, region.width, region.height, size) for _, face in shots
    ]
    if device != "cpu" and view.photometric == "none" and not isinstance(view.encoder, Onnx):
        from bonaface.features.torch_crops import crop_all

        return crop_all(pictures, transforms, size, device)
    normalise = photometric.METHODS[view.photometric]
    return np.stack([normalise(crop(*pair, size)) for pair in zip(pictures, transforms, strict=True)])


def expert_box(expert: Expert, pixels: np.ndarray, face: Face) -> tuple[int, int, int]:
    """Left, top and side of a square around the face, shrunk and moved to lie inside the frame."""
    limits = np.array(pixels.shape[1::-1])
    side = round(min(face.size * expert.box_scale, *limits))
    left, top = np.clip(face.box[:2] + (face.box[2:] - side) / 2, 0, limits - side).astype(int)
    return left, top, side


def extract(recipe: Recipe, shots: Sequence[Shot], device: str = "cpu", *, experts: bool = True) -> Features:
    """Encode faces. Views share their crops, and their pass through a network, wherever those are the same."""
    crops, outputs, parts = {}, {}, []
    for view in recipe.views:
        cut = view.region, view.encoder.size, view.photometric, isinstance(view.encoder, Onnx)
        if cut not in crops:
            crops[cut] = _crops(view, shots, device)
        if (key := (cut, view.encoder)) not in outputs:
            outputs[key] = load_network(view.encoder, device)(crops[cut])
        part = _pool(outputs[key], view.tokens)
        parts.append(part / np.maximum(np.linalg.norm(part, axis=1, keepdims=True), 1e-12))
    rows = np.hstack(parts).astype(np.float32)
    opinions = np.array([_consult(expert, shots) for expert in recipe.experts if experts], np.float32)
    if not (np.isfinite(rows).all() and np.isfinite(opinions).all()):
        raise ModelError("a network of the recipe gave NaN or infinity; check its input settings")
    return Features(rows, tuple(part.shape[1] for part in parts), opinions.reshape(-1, len(shots)).T)


def _pool(output: np.ndarray, tokens: str) -> np.ndarray:
    return output if output.ndim == 2 else _token_weights(tokens, output.shape[1]) @ output


@cache
def _token_weights(tokens: str, count: int) -> np.ndarray:
    grid = round((count - 1) ** 0.5)
    from_centre = np.abs((np.indices((grid, grid)) + 0.5) / grid - 0.5).max(axis=0).ravel()
    patches = {"class": from_centre < 0, "patches": from_centre >= 0, "border": from_centre >= 0.3}[tokens]
    chosen = np.array([tokens == "class", *patches], np.float32)
    return chosen / chosen.sum()


def _consult(expert: Expert, shots: Sequence[Shot]) -> np.ndarray:
    crops = []
    for pixels, face in shots:
        left, top, side = expert_box(expert, pixels, face)
        crops.append(cv2.resize(pixels[top : top + side, left : left + side], (expert.encoder.size,) * 2))
    logits = load_network(expert.encoder)(np.stack(crops)).astype(np.float64)
    if expert.live_class >= logits.shape[1] and logits.shape[1] > 1:
        raise ModelError(
            f"{expert.encoder.file} has {logits.shape[1]} classes, so no class {expert.live_class}"
        )
    if logits.shape[1] == 1:  # A single output stands for class 1.
        logits = np.hstack([np.zeros_like(logits) if expert.output == "logits" else 1 - logits, logits])
    if expert.output == "probabilities":
        logits = np.log(np.maximum(logits, 1e-9))
    others = np.logaddexp.reduce(np.delete(logits, expert.live_class, axis=1), axis=1)
    return logits[:, expert.live_class] - others
