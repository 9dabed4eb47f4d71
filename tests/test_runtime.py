from unittest.mock import Mock

import onnxruntime
import pytest
from click.testing import CliRunner

from bonaface import runtime
from bonaface.cli.main import main
from bonaface.errors import InputError


@pytest.fixture
def library(monkeypatch):
    """ONNX Runtime's build for the processor, with its calls recorded in order."""
    library = Mock(**{"get_available_providers.return_value": ["CPUExecutionProvider"]})
    for name in ("disable_telemetry_events", "InferenceSession", "get_available_providers", "preload_dlls"):
        monkeypatch.setattr(onnxruntime, name, getattr(library, name))
    return library


def test_telemetry_is_turned_off_before_a_session_even_if_the_library_came_first(library):
    runtime.open_session(b"", "cpu", 1)
    assert [call[0] for call in library.mock_calls] == ["disable_telemetry_events", "InferenceSession"]


def test_an_overwritten_gpu_build_is_named_with_its_remedy(library, tmp_path, monkeypatch):
    """pip leaves the record of a package whose files it has written over."""
    (record := tmp_path / "onnxruntime_gpu-1.32.0.dist-info").mkdir()
    (record / "METADATA").write_text("Name: onnxruntime-gpu\nVersion: 1.32.0\n")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(InputError, match=r"overwritten onnxruntime-gpu.*--force-reinstall"):
        runtime.open_session(b"", "cuda", 1)
    assert "overwritten onnxruntime-gpu" in CliRunner().invoke(main, ["doctor"]).stdout


def test_a_gpu_build_that_falls_back_to_the_processor_is_refused(library):
    library.get_available_providers.return_value = [runtime.CUDA]
    library.InferenceSession.return_value.get_providers.return_value = ["CPUExecutionProvider"]
    with pytest.raises(InputError, match="no such GPU"):
        runtime.open_session(b"", "cuda:1", 1)
