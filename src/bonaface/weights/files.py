"""Finding, downloading and checking model files. This is the product's only use of the network."""

import hashlib
import os
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import platformdirs

from bonaface.errors import ModelError
from bonaface.weights.catalogue import Weights

RETRY_SECONDS = 3600

_downloading, _failures = threading.Lock(), dict[Path, float]()


def cache_folder() -> Path:
    return platformdirs.user_cache_path("bonaface") / "models"


def folders() -> list[Path]:
    """Where model files are looked for, in order."""
    if not (own := os.environ.get("BONAFACE_MODELS")):
        return [cache_folder()]
    if not (folder := Path(own).expanduser()).is_dir():
        raise ModelError(f"BONAFACE_MODELS names {folder}, which is not a folder; mend it, or unset it")
    return [folder, cache_folder()]


def sha256(path: Path) -> str:
    status = path.stat()
    return _remembered_sha256(path, status.st_ctime_ns, status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=64)
def _remembered_sha256(path: Path, changed: int, written: int, size: int) -> str:
    """On Windows, `changed` is when the file was created."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def find(weights: Weights) -> Path | None:
    """The verified file, if it is on this machine. A damaged one counts as missing."""
    exports = dict([(weights.name, weights.sha256), *weights.earlier])
    for path in (folder / name for folder in folders() for name in exports):
        if path.is_file() and sha256(path) in exports.values():
            return path
    return None


def available(weights: Weights) -> bool:
    """Whether a file is on this machine, or could be downloaded now.

    It is looked for every time. A download is not tried within an hour of one that failed, in this process or in
    another, so that a dead network is not waited for again and again.
    """
    if find(weights):
        return True
    note = cache_folder() / f".failed-{weights.repository.replace('/', '-')}"
    with _downloading:
        try:
            failed = note.stat().st_mtime if note.exists() else 0
            if any(0 <= time.time() - when < RETRY_SECONDS for when in (failed, _failures.get(note, 0))):
                return False
            fetch(weights)
        except ModelError, OSError:
            _failures[note] = time.time()  # The cache may be read-only.
            with suppress(OSError):
                note.touch()
            return False
    return True


def fetch(weights: Weights) -> Path:
    """The verified file, downloaded first if need be."""
    return find(weights) or download(weights, cache_folder())


def download(weights: Weights, folder: Path) -> Path:
    """Download a file into `folder`. It takes its name only once it is whole and verified."""
    from huggingface_hub import constants, hf_hub_download

    constants.HF_HUB_DISABLE_TELEMETRY = (
        True  # It may have been imported before bonaface could set its switch.
    )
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


def own_file(file: str, digest: str | None) -> Path:
    """A user's model file: where the recipe found it or, if the store has moved, in a models folder."""
    places = [Path(file), *(folder / Path(file).name for folder in folders())]
    present = [path for path in places if path.is_file()]
    for path in present:
        if digest in (None, sha256(path)):
            return path
    problem = "is not the file that the recipe was made with" if present else "is missing"
    raise ModelError(f"{file} {problem}; put the right one there or in the folder BONAFACE_MODELS names")
