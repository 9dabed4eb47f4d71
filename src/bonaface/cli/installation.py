"""`bonaface models` and `bonaface doctor`."""

import os
import platform
import shutil
from pathlib import Path

import click

from bonaface.errors import ModelError

PACKAGES = ("bonaface", "numpy", "av", "pillow", "sqlalchemy")
EXTRAS = {
    "service": "fastapi_offline",
    "reports": "matplotlib",
    "papers": "sklearn",
    "spectral": "spectral",
    "torch": "timm",
    "postgres": "psycopg",
    "ray": "ray",
}


@click.group()
def models() -> None:
    """Prepare model files for an offline machine."""


@models.command()
@click.argument("folder", required=False, type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--all", "everything", is_flag=True, help="Also the networks of the paper-inception preset (770 MB)."
)
@click.option("--matcher", type=click.Choice(["sface"]), help="Also this face recogniser (39 MB).")
def download(folder: Path | None, everything: bool, matcher: str | None) -> None:
    """Put verified model files in FOLDER, or in the cache.

    Copy FOLDER to the offline machine, and name it there in BONAFACE_MODELS.
    """
    from bonaface.weights import catalogue, files

    folder = folder or Path(os.environ.get("BONAFACE_MODELS") or files.cache_folder()).expanduser()
    folder.mkdir(parents=True, exist_ok=True)
    wanted = catalogue.CATALOGUE if everything else (catalogue.DINOV2_SMALL, *catalogue.OPTIONAL)
    for weights in (*wanted, catalogue.SFACE) if matcher else wanted:
        try:
            path = files.find(weights) or files.download(weights, folder)
        except ModelError as error:
            if weights not in catalogue.OPTIONAL:
                raise
            click.echo(f"Warning: {error}. The default preset does without it until then.", err=True)
            continue
        if path.parent.resolve() != folder.resolve():
            shutil.copyfile(path, folder / path.name)
        click.echo(folder / path.name)


@click.command()
def doctor() -> None:
    """Show versions, detector, models and device."""
    from importlib import metadata, util

    import cv2
    import onnxruntime

    from bonaface.faces.haar import has_cascades
    from bonaface.recipes.presets import DEFAULT
    from bonaface.runtime import gpu_build_fault
    from bonaface.store.database import default_location
    from bonaface.weights import catalogue, files

    facts = {"python": f"{platform.python_version()} on {platform.system()} {platform.machine()}"}
    facts |= {name: metadata.version(name) for name in PACKAGES}
    facts["onnxruntime"] = onnxruntime.__version__
    # Every OpenCV wheel installs the same module, so no package's version says which one is loaded.
    cascades = "with" if has_cascades() else "without"
    facts["cv2"] = f"{cv2.__version__} {cascades} Haar cascades, from {Path(cv2.__file__).parent}"
    facts |= {
        f"extra {extra}": "installed" if util.find_spec(name) else "no" for extra, name in EXTRAS.items()
    }
    facts |= {weights.name: str(files.find(weights) or "not downloaded") for weights in catalogue.CATALOGUE}
    has_yunet = files.find(catalogue.YUNET) is not None
    facts["detector for a new store"] = "yunet" if has_yunet else "haar, unless yunet can be downloaded"
    has_pair = all(map(files.find, catalogue.PAIR.values()))
    cues = ", ".join(cue.name for cue in (DEFAULT if has_pair else DEFAULT.without_pair()).policy.cues)
    facts["evidence for a new store"] = (
        cues if has_pair else f"{cues}, unless the MiniFASNet pair can be downloaded"
    )
    facts["default store"] = str(default_location())
    facts["ONNX Runtime's providers"] = ", ".join(onnxruntime.get_available_providers())
    facts["ONNX Runtime's GPU build"] = gpu_build_fault() or "installed"
    if util.find_spec("torch"):
        import torch

        facts["PyTorch's GPU"] = torch.cuda.get_device_name() if torch.cuda.is_available() else "none"
    for name, fact in facts.items():
        click.echo(f"{name:<34}{fact}")
