"""Networks on PyTorch: timm's and torchvision's."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from bonaface.errors import InputError, ModelError, import_extra
from bonaface.features.specs import Torch
from bonaface.features.torch_weights import read_tensors, timm_settings, torchvision_weights, weights_file
from bonaface.runtime import parse_device

torch = import_extra("torch", "torch")

PRECISION = {"cpu": torch.float32, "cuda": torch.float16}
# The most pixels in one pass, which bounds its memory: 8 and 256 crops of 224 px.
BATCH_PIXELS = {"cpu": 8 * 224**2, "cuda": 256 * 224**2}
# These two were ported from TensorFlow, and convert torchvision's normalisation to their own when told to.
PORTED = {"transform_input": True, "aux_logits": False, "init_weights": False}
TORCHVISION_OPTIONS = {"googlenet": PORTED, "inception_v3": PORTED}


def load(spec: Torch, device: str) -> Callable[[np.ndarray], np.ndarray]:
    """The network on `cpu`, `cuda` or `cuda:N`. It gives float32, whatever precision it works in."""
    target = find_device(device)
    module, normalisation = _timm(spec) if spec.kind == "timm" else _torchvision(spec)
    precision = PRECISION[target.type]
    module = module.eval().to(target, precision, memory_format=torch.channels_last)
    mean, deviation = (
        255 * torch.tensor(values, device=target) for values in (normalisation.mean, normalisation.std)
    )
    batch_size = max(BATCH_PIXELS[target.type] // spec.size**2, 1)

    def run(crops: np.ndarray) -> np.ndarray:
        outputs = []
        for start in range(0, len(crops), batch_size):
            # Bytes cross to the device, at a quarter of the size of floats.
            pixels = torch.as_tensor(crops[start : start + batch_size], device=target)
            batch = ((pixels - mean) / deviation).permute(0, 3, 1, 2).to(precision)
            with torch.inference_mode():
                outputs.append(module(batch).cpu().float().numpy())
        return np.concatenate(outputs)

    try:
        run(np.zeros((1, spec.size, spec.size, 3), np.uint8))
    except (RuntimeError, AssertionError) as error:
        detail = " ".join(str(error).split())
        raise ModelError(
            f"{spec.model} does not run on a {spec.size} px crop on {device}: {detail}"
        ) from error
    return run


def find_device(device: str) -> Any:
    kind, number = parse_device(device)
    if kind == "cpu":
        return torch.device("cpu")
    if number >= (count := torch.cuda.device_count()):
        raise InputError(f"cannot use {device}: PyTorch finds {count or 'no'} CUDA devices here; use cpu")
    return torch.device("cuda", number)


def _timm(spec: Torch) -> tuple[Any, Any]:
    settings, tensors = timm_settings(spec.model), read_tensors(weights_file(spec))
    module = import_extra("timm", "torch").create_model(spec.model, num_classes=0)
    # timm has renamed the layers of some networks since their weights were published.
    rename = getattr(inspect.getmodule(module), "checkpoint_filter_fn", None)
    if rename is not None and not module.state_dict().keys() <= tensors.keys():
        tensors = rename(tensors, module)
    return _fill(module, tensors, spec), settings


def _torchvision(spec: Torch) -> tuple[Any, Any]:
    weights, tensors = torchvision_weights(spec.model), read_tensors(weights_file(spec))
    models = import_extra("torchvision.models", "torch")
    module = models.get_model(spec.model, **TORCHVISION_OPTIONS.get(spec.model.lower(), {}))
    linear = [name for name, layer in module.named_modules() if isinstance(layer, torch.nn.Linear)]
    if not linear:
        raise ModelError(f"{spec.model} has no linear classifier, and so no penultimate layer to take")
    parent, _, classifier = linear[-1].rpartition(".")
    setattr(module.get_submodule(parent), classifier, torch.nn.Identity())
    return _fill(module, tensors, spec), weights.transforms()


def _fill(module: Any, tensors: dict[str, Any], spec: Torch) -> Any:
    """Tensors may be left over, such as the classifier's. A layer that got none would stay random."""
    wrong_file = f"{spec.file or 'the published file'} does not hold the weights of {spec.model}"
    try:
        missing = module.load_state_dict(tensors, strict=False).missing_keys
    except RuntimeError as error:
        raise ModelError(f"{wrong_file}: its layers have other shapes") from error
    if missing:
        raise ModelError(f"{wrong_file}: it lacks {missing[0]}")
    return module
