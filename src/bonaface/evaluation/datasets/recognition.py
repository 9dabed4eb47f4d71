"""Tell from its file names which dataset a folder holds."""

import os
from pathlib import Path

from bonaface.errors import InputError
from bonaface.evaluation.datasets.dataset import MANIFEST, Dataset
from bonaface.evaluation.datasets.msu_mfsd import read_msu_mfsd
from bonaface.evaluation.datasets.nuaa import read_nuaa
from bonaface.evaluation.datasets.oulu_npu import read_oulu_npu
from bonaface.evaluation.datasets.replay import read_replay_attack, read_replay_mobile
from bonaface.evaluation.protocols import own_split
from bonaface.manifests import read_manifest
from bonaface.media.presentations import natural_order

READERS = (read_replay_attack, read_replay_mobile, read_oulu_npu, read_msu_mfsd, read_nuaa)
# The deepest layout has three folders, and an unpacked archive often adds one or two above them.
MAX_DEPTH = 5


def open_dataset(source: str | Path) -> Dataset:
    """Read a manifest, a folder that has a manifest.csv, or the folder of a public dataset."""
    root = Path(source).absolute()
    if not root.is_dir():
        return from_manifest(root)
    if (root / "manifest.csv").is_file():
        return from_manifest(root / "manifest.csv")
    files = list_files(root)
    found = [dataset for read in READERS if (dataset := read(root, files)).presentations]
    if not found:
        raise InputError(
            f"{root} has no manifest.csv, nor the files of Replay-Attack, Replay-Mobile, OULU-NPU, MSU-MFSD "
            "or NUAA"
        )
    if len(found) > 1:
        raise InputError(f"{root} holds {' and '.join(dataset.kind for dataset in found)}: name one's folder")
    return found[0]


def from_manifest(path: Path) -> Dataset:
    presentations = read_manifest(path, require=("label",))
    if not any(item.path.exists() for item in presentations):
        first = presentations[0]
        raise InputError(
            f"{path}, row {first.row}: {first.path} is missing, as is every other file; "
            "paths start from the manifest's folder"
        )
    has_split = any(item.split for item in presentations)
    return Dataset(MANIFEST, path.parent, tuple(presentations), {"split": own_split} if has_split else {})


def list_files(root: Path) -> list[Path]:
    files = []
    for folder, subfolders, names in os.walk(root, followlinks=True):
        if len(Path(folder).parts) - len(root.parts) >= MAX_DEPTH:
            subfolders.clear()
        files += [Path(folder, name) for name in names]
    return sorted(files, key=lambda file: natural_order(file.as_posix()))
