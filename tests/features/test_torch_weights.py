"""With stand-ins for PyTorch, timm and the Hub, so these run without the torch extra."""

import hashlib
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest

from bonaface.errors import ModelError
from bonaface.features import torch_weights
from bonaface.features.specs import Torch
from bonaface.weights import files

MODEL, WEIGHTS = "resnet18.a1_in1k", b"weights"


@pytest.fixture
def hub(tmp_path, monkeypatch):
    def download(repository, filename, local_dir, **options):
        Path(local_dir).mkdir(parents=True, exist_ok=True)
        Path(local_dir, filename).write_bytes(WEIGHTS)
        return Path(local_dir, filename)

    monkeypatch.setattr(files, "cache_folder", lambda: tmp_path)
    monkeypatch.setattr(torch_weights, "timm_settings", lambda model: Mock(hf_hub_id=f"timm/{model}"))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", client := Mock(side_effect=download))
    monkeypatch.delenv("BONAFACE_MODELS", raising=False)
    return client


def test_weights_outside_the_catalogue_are_not_downloaded_without_a_hash(hub):
    with pytest.raises(ModelError, match="`sha256` setting"):
        torch_weights.weights_file(Torch(kind="timm", model=MODEL))
    hub.assert_not_called()


def test_a_download_is_kept_only_if_it_has_the_recipes_hash(hub, tmp_path):
    with pytest.raises(ModelError, match="SHA-256"):
        torch_weights.weights_file(Torch(kind="timm", model=MODEL, sha256="0" * 64))
    assert list(tmp_path.iterdir()) == []
    spec = Torch(kind="timm", model=MODEL, sha256=hashlib.sha256(WEIGHTS).hexdigest())
    assert torch_weights.weights_file(spec).read_bytes() == WEIGHTS


def test_weights_that_the_first_release_downloaded_are_still_found(hub, tmp_path):
    path = hub.side_effect("", "model.safetensors", tmp_path / "timm" / MODEL)
    assert torch_weights.weights_file(Torch(kind="timm", model=MODEL)) == path


@pytest.mark.parametrize("version", ["2.4.0", "2.9.1+cpu"])
def test_no_checkpoint_is_unpickled_by_a_pytorch_that_it_could_subvert(version, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", torch := Mock(__version__=version))
    monkeypatch.setitem(sys.modules, "safetensors.torch", Mock())
    with pytest.raises(ModelError, match=r"PyTorch 2\.10"):
        torch_weights.read_tensors(tmp_path / "weights.pth")
    torch.load.assert_not_called()
