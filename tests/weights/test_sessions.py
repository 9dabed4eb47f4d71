import tempfile
from unittest.mock import Mock

import cv2
import numpy as np
import pytest
from onnx import TensorProto

from bonaface.graphs import GraphBuilder
from bonaface.weights import files, sessions


@pytest.fixture
def build(tmp_path, monkeypatch):
    """Makes a graph that doubles its input."""
    monkeypatch.setattr(files, "cache_folder", lambda: tmp_path / "cache")
    builder = GraphBuilder()
    doubled = builder.op("Mul", "x", np.array([2.0]))
    return Mock(return_value=builder.serialise("double", "x", TensorProto.FLOAT, [doubled]))


def twice_three(build):
    return sessions.small_session("double", build).run(None, {"x": np.float32([3])})[0].item()


def test_a_graph_is_built_once_for_each_kind_of_processor(build, monkeypatch):
    """The two differ in AVX-512 alone, and NumPy's account of them is the same, as it is on Windows."""
    assert (twice_three(build), twice_three(build), build.call_count) == (6, 6, 1)
    avx_512f, has = 13, cv2.checkHardwareSupport
    monkeypatch.setattr(cv2, "checkHardwareSupport", lambda feature: has(feature) != (feature == avx_512f))
    assert (twice_three(build), build.call_count) == (6, 2)


def test_it_runs_with_nowhere_to_write(build, tmp_path, monkeypatch):
    (tmp_path / "cache").touch()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    assert twice_three(build) == 6
