"""A recipe against the model files that this machine has."""

import logging
from dataclasses import replace
from functools import cache
from typing import Any

from bonaface.errors import ModelError
from bonaface.recipes.overrides import overridden
from bonaface.recipes.recipe import Recipe
from bonaface.weights import files
from bonaface.weights.catalogue import PAIR, YUNET

GET_THE_PAIR = "run `bonaface models download`, or put its two files in the folder that BONAFACE_MODELS names"
STAND_INS = {
    "YuNet": "a Haar cascade finds the faces, which is slower and misses more",
    "MiniFASNet": "DINOv2 judges alone, which makes more errors",
}


def has_pair() -> bool:
    """Whether the MiniFASNets are here. It may download them."""
    return all(map(files.available, PAIR.values()))


def runnable(recipe: Recipe) -> Recipe:
    """The recipe as it runs now: with a detector chosen, and without the pair if that is missing but not needed."""
    missing = []
    if recipe.detector == "auto" and not files.available(YUNET):
        missing.append("YuNet")
    if recipe.features.pair and not has_pair():
        if recipe.features.needs_pair:
            raise ModelError(
                f"this store or preset needs the MiniFASNet pair, which is missing: {GET_THE_PAIR}"
            )
        missing.append("MiniFASNet")
    for model in missing:
        _warn_once(model)
    if recipe.detector == "auto":
        recipe = replace(
            recipe, features=replace(recipe.features, detector="haar" if "YuNet" in missing else "yunet")
        )
    recipe = recipe.without_pair() if "MiniFASNet" in missing else recipe
    return replace(recipe, missing_models=(*recipe.missing_models, *missing))


@cache
def _warn_once(model: str) -> None:
    message = "Warning: %s could not be downloaded, so %s. `bonaface models download` says why."
    logging.getLogger("bonaface").warning(message, model, STAND_INS[model])


def pin(recipe: Recipe) -> Recipe:
    """The recipe as a store keeps it: with its files' hashes, and bound to YuNet and the pair if they are here.

    So a store is never run with less than it was made with, and gains what it lacks as soon as that can be had.
    """
    now = runnable(recipe)
    return bound_to(pin_hashes(recipe), now.detector == "yunet", bool(now.features.pair))


def bound_to(recipe: Recipe, yunet: bool, pair: bool) -> Recipe:
    """The recipe, no longer free to do without these."""
    keys: dict[str, Any] = {"detector": "yunet"} if yunet and recipe.detector == "auto" else {}
    keys |= {"needs_pair": True} if pair and recipe.features.pair and not recipe.features.needs_pair else {}
    return overridden(recipe, **keys) if keys else recipe


def pin_hashes(recipe: Recipe) -> Recipe:
    """The recipe with the hashes of the user's own model files filled in, so that a store notices if they change."""

    def pinned(table: dict[str, Any]) -> dict[str, Any]:
        encoder = table["encoder"]
        if encoder.get("kind", "onnx") in ("onnx", "timm", "torchvision") and "file" in encoder:
            digest = encoder.get("sha256") or files.sha256(files.own_file(encoder["file"], None))
            return table | {"encoder": encoder | {"sha256": digest}}
        return table

    lists = {"views", "classifiers", "experts"} & recipe.overrides.keys()
    return (
        overridden(recipe, **{key: [*map(pinned, recipe.overrides[key])] for key in lists})
        if lists
        else recipe
    )
