"""Face images to features, by name. Only the networks that give those names are run."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import get_args

import numpy as np

from bonaface.errors import ModelError
from bonaface.faces import detectors, photometric
from bonaface.faces.enclosure import enclosure
from bonaface.faces.geometry import FaceImage, crop, region_transform
from bonaface.features.classifiers import classify
from bonaface.features.encoders import Network, load_network
from bonaface.machine import side_by_side
from bonaface.recipes.cues import ENCLOSURE
from bonaface.recipes.networks import Classifier, Dinov2, Tokens, View
from bonaface.recipes.recipe import Recipe

type Features = dict[str, np.ndarray]
"""Arrays of shape (n_faces, width). Those of views and of inner layers have rows of unit length."""


def preload(recipe: Recipe, device: str = "cpu") -> None:
    """Load the detector and every network now, so that a missing file shows before the work begins."""
    detectors.load_detector(recipe.detector)
    for view in recipe.views:
        _network(recipe, view, device)
    for classifier in recipe.classifiers:
        load_network(classifier.encoder, device, ())


def extract(
    recipe: Recipe, images: Sequence[FaceImage], names: Collection[str], device: str = "cpu"
) -> Features:
    """The features of these names, and any others that the same passes through a network give."""
    jobs: list[Callable[[], Features]] = []
    # The longest goes first. It falls to the caller, whom the others can then help.
    if any(view.name in names for view in recipe.views):
        jobs.append(partial(_view_features, recipe, images, device))
    jobs += [
        partial(_classifier_features, classifier, images, device)
        for classifier in recipe.classifiers
        if any(name in names for name in classifier.features)
    ]
    if ENCLOSURE in names:
        # The shortest goes where the caller and the pool meet.
        jobs.insert(
            (len(jobs) + 1) // 2, lambda: {ENCLOSURE: np.array([[enclosure(*image)] for image in images])}
        )
    features = {name: rows.astype(np.float32) for part in side_by_side(jobs) for name, rows in part.items()}
    if not all(np.isfinite(rows).all() for rows in features.values()):
        raise ModelError("a network of the recipe gave NaN or infinity; check its input settings")
    return features


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)


def _classifier_features(classifier: Classifier, images: Sequence[FaceImage], device: str) -> Features:
    log_odds, layers = classify(classifier, images, device)
    return dict(zip(classifier.features, [log_odds, *map(_unit, layers)], strict=True))


def _network(recipe: Recipe, view: View, device: str) -> tuple[Network, int]:
    """A view's network, and which of its outputs the view reads."""
    if not isinstance(view.encoder, Dinov2):
        return load_network(view.encoder, device, ()), 0
    blocks = tuple(sorted({other.block for other in recipe.views if other.encoder == view.encoder}))
    return load_network(view.encoder, device, blocks), blocks.index(view.block)


def _view_features(recipe: Recipe, images: Sequence[FaceImage], device: str) -> Features:
    """Views share their crops, and their pass through a network, wherever those are the same."""
    crops, outputs, features = {}, {}, {}
    for view in recipe.views:
        if (cut := (view.region, view.encoder.size, view.photometric)) not in crops:
            crops[cut] = np.stack(side_by_side(partial(_crop, view, image) for image in images))
        network, output = _network(recipe, view, device)
        if (cut, network) not in outputs:
            outputs[cut, network] = network(crops[cut])
        rows = outputs[cut, network][output]
        features[view.name] = _unit(
            rows if rows.ndim == 2 else rows[:, get_args(Tokens.__value__).index(view.tokens)]
        )
    return features


def _crop(view: View, image: FaceImage) -> np.ndarray:
    region, size = view.region, view.encoder.size
    transform = region_transform(image.face, region.centre_y, region.width, region.height, size)
    return photometric.METHODS[view.photometric](crop(image.pixels, transform, size))
