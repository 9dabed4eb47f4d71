import numpy as np
import pytest

from bonaface.errors import ModelError
from bonaface.faces.geometry import TEMPLATE, Face, FaceImage
from bonaface.features import encoders, minifasnet
from bonaface.features.classifiers import classify
from bonaface.features.specs import Classifier, MiniFASNet, Onnx
from bonaface.visible.demo import attack_frame, genuine_frame
from bonaface.weights import files
from bonaface.weights.catalogue import PAIR
from tests.experts import write_mean_colour
from tests.models import with_pair

# Red is 100 in the face's box alone, green is a quarter of x, and blue is a quarter of y.
Y, X = np.indices((400, 600))
BOX = (200, 100, 90, 160)


def mean_colour(tmp_path, box=BOX, channels="rgb", **settings):
    """The mean of each channel that the network is given, recovered from the log-odds of its classes."""
    left, top, width, height = box
    red = 100 * ((left <= X) & (left + width > X) & (top <= Y) & (top + height > Y))
    image = FaceImage(np.dstack([red, X // 4, Y // 4]).astype(np.uint8), Face(np.array(box, float), TEMPLATE))
    means = []
    for channel in range(3):
        write_mean_colour(file := tmp_path / f"{channel}.onnx", np.eye(3)[channel])
        classifier = Classifier(
            name="mine", encoder=Onnx(file=str(file), size=96, channels=channels), **settings
        )
        means.append(classify(classifier, [image], "cpu")[0].item())
    return means


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, [75, 61, 45]),  # a square of 120
        ({"box_scale": 2}, [25, 61, 45]),
        ({"box_scale": 2, "channels": "bgr"}, [45, 61, 25]),
        ({"side": "longer", "edge": "mirrored"}, [56, 61, 45]),  # of 160
        ({"box_scale": 9}, [9, 61, 50]),  # shrunk to the frame's height
        ({"box_scale": 2, "box": (0, 100, 90, 160)}, [25, 30, 45]),  # moved inside
        ({"box_scale": 2, "box": (0, 100, 90, 160), "edge": "mirrored"}, [46, 17, 45]),
        ({"live_class": 0}, [-75, -61, -45]),
    ],
    ids=str,
)
def test_a_classifier_is_shown_its_square_in_its_order_of_channels(tmp_path, settings, expected):
    assert mean_colour(tmp_path, **settings) == pytest.approx(expected, abs=1.5)


def test_a_class_that_the_network_lacks_is_named(tmp_path):
    with pytest.raises(ModelError, match="no class 2"):
        mean_colour(tmp_path, live_class=2)


@with_pair
@pytest.mark.parametrize("model", PAIR)
def test_the_rewritten_minifasnet_agrees_with_the_published_one_that_a_gpu_runs_in_batches(model):
    crops = np.stack([genuine_frame(0)[80:400:4, 160:480:4], attack_frame(0)[80:400:4, 160:480:4]])
    fast, plain = (minifasnet._checked(files.fetch(PAIR[model]), model, "cpu", fast=x) for x in (True, False))
    for batch, *alone in zip(plain(crops), fast(crops[:1]), fast(crops[1:]), strict=True):
        assert batch == pytest.approx(np.vstack(alone), abs=1e-3)


@with_pair
def test_batches_that_are_padded_as_for_a_gpu_give_each_crop_its_own_outputs(monkeypatch):
    crops = np.stack([genuine_frame(number)[80:400:4, 160:480:4] for number in range(5)])
    alone = encoders.load_network(spec := MiniFASNet(model="v2"), "cpu", ())
    monkeypatch.setitem(encoders.BATCH_SIZES, "cpu", 3)
    padded = encoders.load_network.__wrapped__(spec, "cpu", ())
    for found, expected in zip(padded(crops), alone(crops), strict=True):
        assert found == pytest.approx(expected, abs=1e-4)
