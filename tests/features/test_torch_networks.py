from copy import replace
from unittest.mock import Mock

import numpy as np
import pytest

torch = pytest.importorskip("torch")
timm = pytest.importorskip("timm")
torchvision = pytest.importorskip("torchvision")

from safetensors.torch import save_file  # noqa: E402

from bonaface.errors import InputError, ModelError  # noqa: E402
from bonaface.features import torch_networks  # noqa: E402
from bonaface.features.specs import Torch  # noqa: E402
from bonaface.recipes.presets import PRESETS  # noqa: E402
from bonaface.visible.demo import attack_frame, genuine_frame  # noqa: E402
from bonaface.weights import files  # noqa: E402

SMALL = (
    "tf_mobilenetv3_small_minimal_100.in1k"  # Its input is normalised by 0.5, not by ImageNet's statistics.
)
CROPS = np.stack([genuine_frame(0)[100:380:4, 180:460:4], attack_frame(0)[100:380:4, 180:460:4]])
UNIT_CROPS = torch.tensor(CROPS).permute(0, 3, 1, 2) / 255


@pytest.fixture
def small(tmp_path):
    """A network with seeded random weights, and an encoder that names their file."""
    torch.manual_seed(0)
    module = timm.create_model(SMALL).eval()
    save_file(module.state_dict(), tmp_path / "small.safetensors")
    return module, Torch(kind="timm", model=SMALL, size=70, file=str(tmp_path / "small.safetensors"))


@pytest.fixture
def offline(tmp_path, monkeypatch):
    """Empty model folders, and downloads that fail without touching the network."""

    def refuse(*arguments, **options):
        raise ConnectionError

    monkeypatch.setattr(files, "cache_folder", lambda: tmp_path / "cache")
    monkeypatch.setattr(torch.hub, "get_dir", lambda: str(tmp_path))
    monkeypatch.setattr(torch.hub, "download_url_to_file", lambda *given: pytest.fail("left the Hub"))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", refuse)
    monkeypatch.delenv("BONAFACE_MODELS", raising=False)


@torch.inference_mode()
def test_a_timm_network_gives_its_penultimate_layer_whatever_the_batch(small, monkeypatch):
    module, spec = small
    expected = module.forward_head(module.forward_features(2 * UNIT_CROPS - 1), pre_logits=True).numpy()
    tolerance = 1e-4 * float(np.abs(expected).max())
    assert torch_networks.load(spec, "cpu")(CROPS) == pytest.approx(expected, abs=tolerance)
    monkeypatch.setitem(torch_networks.BATCH_PIXELS, "cpu", 1)
    assert torch_networks.load(spec, "cpu")(CROPS) == pytest.approx(expected, abs=tolerance)


@torch.inference_mode()
def test_googlenet_comes_from_the_models_folder_with_its_own_normalisation(offline, tmp_path, monkeypatch):
    torch.manual_seed(0)
    module = torchvision.models.googlenet(init_weights=False, aux_logits=True).eval()
    torch.save(module.state_dict(), tmp_path / "googlenet-1378be20.pth")
    monkeypatch.setenv("BONAFACE_MODELS", str(tmp_path))
    spec = Torch(kind="torchvision", model="googlenet", size=70)
    with pytest.raises(ModelError, match="no intact googlenet"):  # These weights are random.
        torch_networks.load(spec, "cpu")
    monkeypatch.setattr(files, "sha256", Mock(return_value="1378be20" + "0" * 56))
    features = torch_networks.load(spec, "cpu")(CROPS)
    module.fc = torch.nn.Identity()
    assert features.shape == (2, 1024)
    assert features == pytest.approx(module(2 * UNIT_CROPS - 1).numpy(), rel=1e-3, abs=1e-10)


def test_weights_that_cannot_be_had_name_the_way_out(offline):
    with pytest.raises(ModelError, match=r"googlenet-1378be20\.pth in .*BONAFACE_MODELS.*paper-inception"):
        torch_networks.weights_file(PRESETS["paper"].features.views[0].encoder)
    with pytest.raises(ModelError, match=r"cannot download timm/resnet18\.a1_in1k.*`file` setting"):
        torch_networks.weights_file(Torch(kind="timm", model="resnet18.a1_in1k", sha256="0" * 64))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"sha256": "0" * 64}, "not the file that the recipe was made with"),
        ({"model": "resnet10t"}, "does not hold the weights of resnet10t"),
        ({"model": "resnet18.nonesuch"}, "timm has no model"),
        ({"model": "nonesuch"}, "timm has no model"),
        ({"kind": "torchvision", "model": "nonesuch"}, "torchvision has no"),
    ],
)
def test_the_wrong_weights_or_name_are_refused(small, change, message):
    with pytest.raises(ModelError, match=message):
        torch_networks.load(replace(small[1], **change), "cpu")


def test_a_pickled_model_is_not_loaded(small, tmp_path):
    module, spec = small
    torch.save(module, tmp_path / "whole.pt")
    with pytest.raises(ModelError, match="never loaded"):
        torch_networks.load(replace(spec, file=str(tmp_path / "whole.pt")), "cpu")


@pytest.mark.parametrize(
    ("device", "message"), [("gpu", "no device 'gpu'"), ("cuda:x", "no device"), ("cuda:99", "CUDA devices")]
)
def test_a_bad_or_absent_device_is_named(small, device, message):
    with pytest.raises(InputError, match=message):
        torch_networks.load(small[1], device)
