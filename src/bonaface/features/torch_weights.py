"""The weight files of timm and torchvision networks: where they come from, and reading them safely."""

from pathlib import Path
from typing import Any

from bonaface.errors import ModelError, import_extra
from bonaface.features.specs import Torch
from bonaface.weights import files
from bonaface.weights.catalogue import CATALOGUE, Weights

OWN_WEIGHTS = "name a copy of the weights in the encoder's `file` setting, in a recipe"
# Before this release, a crafted checkpoint can run code in spite of `weights_only`.
SAFE_TORCH = (2, 10)


def weights_file(spec: Torch) -> Path:
    """The network's weights, downloaded if need be, and checked against the recipe's hash if it has one."""
    if spec.file is not None:
        return files.own_file(spec.file, spec.sha256)
    path = _from_hub(spec.model, spec.sha256) if spec.kind == "timm" else _from_folder(spec.model)
    return path if spec.sha256 is None else files.own_file(str(path), spec.sha256)


def read_tensors(path: Path) -> dict[str, Any]:
    """Read a safetensors file, or a PyTorch checkpoint that holds nothing but tensors."""
    torch = import_extra("torch", "torch")
    from safetensors.torch import load_file

    is_pickle = path.suffix.lower() != ".safetensors"
    if is_pickle and tuple(map(int, torch.__version__.split(".")[:2])) < SAFE_TORCH:
        raise ModelError(
            f"{path} is a checkpoint, which PyTorch {torch.__version__} cannot read safely: "
            "upgrade to PyTorch 2.10 or later, or use a safetensors file"
        )
    try:
        if not is_pickle:
            return load_file(path)
        checkpoint = torch.load(path, map_location="cpu", weights_only=True)
        return dict(checkpoint.get("state_dict", checkpoint))
    except Exception as error:  # Each format and each kind of damage has an error of its own.
        raise ModelError(
            f"{path} is not a whole safetensors file or a checkpoint of plain tensors; "
            "a pickled model is never loaded, since it could run code"
        ) from error


def timm_settings(model: str) -> Any:
    """What timm records of a network's published weights: their place, and the input that they expect."""
    timm = import_extra("timm", "torch")
    try:
        return timm.get_pretrained_cfg(model, allow_unregistered=False)
    except RuntimeError as error:
        raise ModelError(f"timm has no model {model!r}; name one such as resnet50.tv_in1k") from error


def torchvision_weights(model: str) -> Any:
    """The first ImageNet weights, because torchvision's default moves between its releases."""
    models = import_extra("torchvision.models", "torch")
    try:
        return models.get_model_weights(model)["IMAGENET1K_V1"]
    except (ValueError, KeyError) as error:
        raise ModelError(
            f"torchvision has no ImageNet model {model!r}; name one such as googlenet"
        ) from error


def _from_hub(model: str, sha256: str | None) -> Path:
    repository = timm_settings(model).hf_hub_id
    if not repository:
        raise ModelError(f"timm publishes no weights for {model}; {OWN_WEIGHTS}")
    for weights in CATALOGUE:
        if weights.repository == repository:
            return files.fetch(weights)
    if (earlier := files.cache_folder() / repository / "model.safetensors").is_file():
        return earlier  # Where release 0.1.0 put it.
    if sha256 is None:
        raise ModelError(
            f"bonaface has no hash to check a download of {repository} by: copy the SHA-256 of its "
            f"model.safetensors from the Hugging Face Hub to the encoder's `sha256` setting, or {OWN_WEIGHTS}"
        )
    name = f"{repository.rpartition('/')[2]}.safetensors"
    try:
        return files.fetch(Weights(name, repository, revision="main", sha256=sha256))
    except ModelError as error:
        raise ModelError(
            f"cannot download {repository} with the recipe's SHA-256: check that and the connection, or {OWN_WEIGHTS}"
        ) from error


def _from_folder(model: str) -> Path:
    """torchvision's weights are not on the Hub, and bonaface contacts no other host."""
    hub, url = import_extra("torch.hub", "torch"), torchvision_weights(model).url
    name = url.rpartition("/")[2]
    prefix = Path(name).stem.rpartition("-")[2]  # The name ends in the start of the file's SHA-256.
    for folder in (*files.folders(), Path(hub.get_dir(), "checkpoints")):
        if (folder / name).is_file() and files.sha256(folder / name).startswith(prefix):
            return folder / name
    stand_in = "use --preset paper-inception, which has Inception-v3 in its place"
    raise ModelError(
        f"there is no intact {name} here, and bonaface downloads only from the Hugging Face Hub: save {url} "
        f"in the folder that BONAFACE_MODELS names, or {stand_in if model == 'googlenet' else OWN_WEIGHTS}"
    )
