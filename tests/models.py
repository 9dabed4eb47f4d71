"""Which model files a test finds. By default it has neither YuNet nor the pair, and can download nothing."""

import shutil
from contextlib import suppress

import pytest

from bonaface.errors import ModelError
from bonaface.recipes.presets import DEFAULT
from bonaface.weights import files
from bonaface.weights.catalogue import DINOV2_SMALL

PAIR_FILES = ("MiniFASNetV2.onnx", "MiniFASNetV1SE.onnx")

with_pair = pytest.mark.parametrize("pair", [True], ids=["pair"], indirect=True)
with_and_without_pair = pytest.mark.parametrize("pair", [False, True], ids=["no pair", "pair"], indirect=True)
under_both_detectors = pytest.mark.parametrize("detector", ["haar", "yunet"], indirect=True)
with_yunet = pytest.mark.parametrize("detector", ["yunet"], indirect=True)


def link(source, folder):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / source.name).unlink(missing_ok=True)
    try:
        (folder / source.name).symlink_to(source.resolve())
    except OSError:  # Windows lets few users make links.
        shutil.copy(source, folder)


def users_files():
    """DINOv2 with its graph, as far as the user's cache has them or can get them."""
    from bonaface.features.encoders import dinov2_graph

    with suppress(ModelError):
        files.fetch(DINOV2_SMALL)
        dinov2_graph(
            DEFAULT.features.views[0].encoder.size,
            tuple(sorted({view.block for view in DEFAULT.features.views})),
        )
    graphs = files.cache_folder().glob("dinov2-*.onnx")
    return [*filter(None, [files.find(DINOV2_SMALL)]), *graphs]


def refuse_download(*arguments, **options):
    raise ConnectionError("the tests download nothing")
