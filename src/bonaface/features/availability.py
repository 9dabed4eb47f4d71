"""A recipe against the model files that this machine has."""

from dataclasses import replace
from functools import cache
from typing import Any

from bonaface.errors import ModelError
from bonaface.recipes.networks import Dinov2, Encoder, MiniFASNet, Torch
from bonaface.recipes.recipe import Recipe
from bonaface.weights import files
from bonaface.weights.catalogue import DINOV2_SMALL, PAIR, YUNET

GET_THE_PAIR = "run `bonaface models download`, or put its two files in the folder that BONAFACE_MODELS names"


def has_pair() -> bool:
    """Whether the MiniFASNets are here. It may download them."""
    return all(map(files.available, PAIR.values()))


def runnable(recipe: Recipe) -> Recipe:
    """The recipe as it runs now: with a detector chosen, and without the pair if that is missing but not needed."""
    pair = not recipe.pair or has_pair()
    if not pair and recipe.needs_pair:
        raise ModelError(f"this store or preset needs the MiniFASNet pair, which is missing: {GET_THE_PAIR}")
    if recipe.detector == "auto":
        recipe = replace(recipe, detector="yunet" if files.available(YUNET) else "haar")
    return recipe if pair else recipe.without_pair()


def pin(recipe: Recipe) -> Recipe:
    """The recipe as a store keeps it: with its weights' hashes, and bound to YuNet and the pair if they are here.

    So a store is never run with less than it was made with, and gains what it lacks as soon as that can be had.
    """
    now = runnable(recipe)
    detector = now.detector if now.detector == "yunet" else recipe.detector
    return replace(pin_hashes(recipe), detector=detector, needs_pair=bool(now.pair))


def pin_hashes(recipe: Recipe) -> Recipe:
    """The recipe with its weights' hashes filled in, so that a store notices if they change."""
    once = cache(_pinned)  # Views share encoders, and hashing a large network takes most of a second.
    return replace(
        recipe,
        views=tuple(replace(one, encoder=once(one.encoder)) for one in recipe.views),
        classifiers=tuple(replace(one, encoder=once(one.encoder)) for one in recipe.classifiers),
    )


def _pinned(spec: Encoder | MiniFASNet) -> Any:
    if isinstance(spec, MiniFASNet) or spec.sha256 is not None:
        return spec
    if isinstance(spec, Dinov2):
        digest = DINOV2_SMALL.sha256
    elif isinstance(spec, Torch):
        from bonaface.features.torch_weights import weights_file

        digest = files.sha256(weights_file(spec))
    else:
        digest = files.sha256(files.own_file(spec.file, spec.sha256))
    return replace(spec, sha256=digest)
