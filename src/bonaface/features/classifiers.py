"""What a live-or-attack classifier is shown, and the features that it gives."""

from collections.abc import Sequence

import cv2
import numpy as np

from bonaface.errors import ModelError
from bonaface.faces.geometry import Face, FaceImage
from bonaface.faces.lighting import Balanced, balanced, scaled
from bonaface.features.encoders import load_network
from bonaface.features.minifasnet import LAYERS
from bonaface.features.specs import Classifier

PALE = 0.12  # of `lighting.redness`, in white light


def square(classifier: Classifier, pixels: np.ndarray, face: Face) -> tuple[float, float, float]:
    """Left, top and side of what the classifier is shown."""
    side = classifier.box_scale * (face.size if classifier.side == "mean" else face.box[2:].max())
    if classifier.edge == "mirrored":
        left, top = face.box[:2] + (face.box[2:] - side) / 2
        return left, top, side
    limits = np.array(pixels.shape[1::-1])
    side = round(min(side, *limits))
    left, top = np.clip(face.box[:2] + (face.box[2:] - side) / 2, 0, limits - side).astype(int)
    return left, top, side


def crop_for(classifier: Classifier, pixels: np.ndarray, face: Face) -> np.ndarray:
    """Not smoothed first: the networks were trained so, and read a screen's aliasing."""
    (left, top, side), size = square(classifier, pixels, face), classifier.encoder.size
    if classifier.edge == "inside":
        return cv2.resize(pixels[int(top) : int(top + side), int(left) : int(left + side)], (size, size))
    transform = np.array([[side / size, 0, left], [0, side / size, top]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(pixels, transform, (size, size), flags=flags, borderMode=cv2.BORDER_REFLECT)


def _log_odds(classifier: Classifier, output: np.ndarray) -> np.ndarray:
    logits, live = output.astype(np.float64), classifier.live_class
    if logits.shape[1] == 1:  # A single output stands for class 1.
        logits = np.hstack([np.zeros_like(logits) if classifier.output == "logits" else 1 - logits, logits])
    if live >= logits.shape[1]:
        raise ModelError(f"{classifier.name} has {logits.shape[1]} classes, so no class {live}")
    if classifier.output == "probabilities":
        logits = np.log(np.maximum(logits, 1e-9))
    return logits[:, [live]] - np.logaddexp.reduce(np.delete(logits, live, axis=1), axis=1, keepdims=True)


def classify(
    classifier: Classifier, images: Sequence[FaceImage], device: str, lit: Sequence[Balanced] = ()
) -> tuple[np.ndarray, list[np.ndarray]]:
    """The log-odds of live, of shape (n, 1), and the pooled channels of each of the classifier's `layers`.

    One that wants the light balanced, since it would take a warm cast for life, is shown the images as they are `lit`.
    Classifiers can share that work.
    """
    network = load_network(classifier.encoder, device, ())
    if classifier.balance:
        lit = lit or [balanced(image) for image in images]
        crops = np.stack([scaled(crop_for(classifier, *one.image), one.gains) for one in lit])
    else:
        crops = np.stack([crop_for(classifier, *one) for one in images])
    output, *layers = network(crops)
    log_odds = _log_odds(classifier, output)
    # A print can pass with its red and blue swapped. Where skin is too pale to tell the order, both orders must pass.
    if classifier.balance and (pale := np.array([one.redness < PALE for one in lit])).any():
        swapped = _log_odds(classifier, network(np.ascontiguousarray(crops[pale][..., ::-1]))[0])
        log_odds[pale] = np.minimum(log_odds[pale], swapped)
    return log_odds, [layers[LAYERS.index(number)] for number in classifier.layers]
