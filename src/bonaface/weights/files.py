"""Finding, downloading and checking model files. This is the product's only use of the network."""

import hashlib
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import platformdirs

from bonaface.errors import ModelError
from bonaface.weights.catalogue import Weights


def cache_folder() -> Path:
    return platformdirs.user_cache_path("bonaface") / "models"


def folders() -> list[Path]:
    """Where model files are looked for, in order."""
    own = os.environ.get("BONAFACE_MODELS")
    return [Path(own).expanduser(), cache_folder()] if own else [cache_folder()]


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def find(weights: Weights) -> Path | None:
    """The verified file, if it is on this machine. A damaged one counts as missing."""
    paths = (folder / weights.name for folder in folders())
    return next((path for path in paths if path.is_file() and sha256(path) == weights.sha256), None)


def fetch(weights: Weights) -> Path:
    """The verified file, downloaded first if need be."""
    return find(weights) or download(weights, cache_folder())


def download(weights: Weights, folder: Path) -> Path:
    """Download a file into `folder`. It takes its name only once it is whole and verified."""
    from huggingface_hub import hf_hub_download

    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".download-", dir=folder) as scratch:
        try:
            path = Path(
                hf_hub_download(
                    weights.repository,
                    weights.filename,
                    revision=weights.revision,
                    local_dir=scratch,
                    token=False,
                )
            )
        except Exception as error:  # The client passes on the errors of whichever HTTP library it uses.
            raise ModelError(
                f"cannot download {weights.repository} ({type(error).__name__}): connect to the internet, or "
                f"set BONAFACE_MODELS to a folder with an intact {weights.name} from `bonaface models download`"
            ) from error
        if sha256(path) != weights.sha256:
            raise ModelError(
                f"the download of {weights.repository} does not have its pinned SHA-256; try again"
            )
        return path.replace(folder / weights.name)


def derived(stem: str, build: Callable[[], bytes]) -> bytes:
    """The content of a file that is made from the weights once and cached, with its hash in its name."""
    for folder in folders():
        for path in folder.glob(f"{stem}.*.onnx"):
            content = path.read_bytes()
            if path.name == _derived_name(stem, content):
                return content
    content = build()
    try:
        cache_folder().mkdir(parents=True, exist_ok=True)
        (cache_folder() / _derived_name(stem, content)).write_bytes(content)
    except OSError:
        pass  # A read-only or full disk costs only the time to build it again; the hash exposes a torn file.
    return content


def _derived_name(stem: str, content: bytes) -> str:
    return f"{stem}.{hashlib.sha256(content).hexdigest()[:16]}.onnx"
