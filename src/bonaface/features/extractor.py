"""Face images to measurements, by name. Only the networks that give those names are run."""

import operator
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from bonaface.errors import ModelError
from bonaface.faces import detectors, photometric
from bonaface.faces.geometry import FaceImage, crop, region_transform
from bonaface.faces.lighting import Balanced, balanced
from bonaface.features.classifiers import classify
from bonaface.features.encoders import Network, load_network
from bonaface.features.specs import Classifier, Dinov2, Features, Tokens, View
from bonaface.machine import parallel_map
from bonaface.observations import Measurements

type Measures = Mapping[str, Callable[[FaceImage], ArrayLike]]
"""What is measured besides the networks' features. Each function gives a number, or a row of them, for a face."""


def preload(features: Features, device: str = "cpu") -> None:
    """Load the detector and every network now, so that a missing file shows before the work begins."""
    detectors.load_detector(features.detector)
    for view in features.views:
        _network(features, view, device)
    for classifier in features.classifiers:
        load_network(classifier.encoder, device, ())


def extract(
    features: Features,
    measures: Measures,
    images: Sequence[FaceImage],
    names: Collection[str],
    device: str = "cpu",
) -> Measurements:
    """Those of these names, and any others that the same passes through a network give."""
    classifiers = [one for one in features.classifiers if any(name in names for name in one.features)]
    lit = [balanced(image) for image in images] if any(one.balance for one in classifiers) else []
    jobs = [partial(_classifier_features, classifier, images, lit, device) for classifier in classifiers]
    jobs += [partial(_measure, name, measure, images) for name, measure in measures.items() if name in names]
    parts = list(parallel_map(operator.call, jobs))
    # These networks are large enough to use every core.
    if any(view.name in names for view in features.views):
        parts.append(_view_features(features, images, device))
    measured = {name: rows.astype(np.float32) for part in parts for name, rows in part.items()}
    for name, rows in measured.items():
        if not np.isfinite(rows).all():
            raise ModelError(f"{name!r} of the recipe gave NaN or infinity; check its input settings")
    return measured


def _measure(
    name: str, measure: Callable[[FaceImage], ArrayLike], images: Sequence[FaceImage]
) -> Measurements:
    return {name: np.array([np.ravel(measure(image)) for image in images])}


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)


def _classifier_features(
    classifier: Classifier, images: Sequence[FaceImage], lit: Sequence[Balanced], device: str
) -> Measurements:
    log_odds, layers = classify(classifier, images, device, lit)
    return dict(zip(classifier.features, [log_odds, *map(_unit, layers)], strict=True))


def _network(features: Features, view: View, device: str) -> tuple[Network, int]:
    """A view's network, and which of its outputs the view reads."""
    if not isinstance(view.encoder, Dinov2):
        return load_network(view.encoder, device, ()), 0
    blocks = tuple(sorted({other.block for other in features.views if other.encoder == view.encoder}))
    return load_network(view.encoder, device, blocks), blocks.index(view.block)


def _view_features(features: Features, images: Sequence[FaceImage], device: str) -> Measurements:
    """Views share their crops, and their pass through a network, wherever those are the same."""
    crops, outputs, measured = {}, {}, {}
    for view in features.views:
        if (cut := (view.region, view.encoder.size, view.photometric)) not in crops:
            crops[cut] = np.stack([_crop(view, image) for image in images])
        network, output = _network(features, view, device)
        if (cut, network) not in outputs:
            outputs[cut, network] = network(crops[cut])
        rows = outputs[cut, network][output]
        measured[view.name] = _unit(
            rows if rows.ndim == 2 else rows[:, get_args(Tokens.__value__).index(view.tokens)]
        )
    return measured


def _crop(view: View, image: FaceImage) -> np.ndarray:
    region, size = view.region, view.encoder.size
    transform = region_transform(image.face, region.centre_y, region.width, region.height, size)
    return photometric.METHODS[view.photometric](crop(image.pixels, transform, size))
