"""A miniature dataset of simulated captures, and recipes whose network is a toy that needs no download."""

import csv
from pathlib import Path

import av
import numpy as np
import onnx
from onnx import TensorProto, helper
from PIL import Image

from bonaface.manifests import write_table
from bonaface.visible.demo import attack_frame, genuine_frame

RECIPE = """
detector = "{detector}"
enrolment_frames = 2
probe_frames = 2
max_enclosure = 1
model = {model}
"""
VIEW = """
[[views]]
name = "{region}"
region = "{region}"
encoder = {{ kind = "onnx", file = "pool.onnx", size = 32, mean = [120, 120, 120] }}
"""
MODELS = {
    "contrast": '{ kind = "contrast", simulations = 30 }',
    "one-class": '{ kind = "one-class", n_nonzero = 3 }',
}
NEAREST = """
import numpy as np

class Nearest:
    def __init__(self, presentations):
        self.known = np.array([frame for frames in presentations for frame in frames], float)

    def __call__(self, frames):
        return -np.abs(self.known - frames[0]).mean(axis=(1, 2, 3)).min()
"""


def write_recipes(folder: Path) -> None:
    """contrast.toml and one-class.toml, whose features are a crop's colours on a 4x4 grid, and default.toml."""
    graph = helper.make_graph(
        [helper.make_node("AveragePool", ["pixels"], ["features"], kernel_shape=[8, 8], strides=[8, 8])],
        "pool",
        [helper.make_tensor_value_info("pixels", TensorProto.FLOAT, [1, 3, 32, 32])],
        [helper.make_tensor_value_info("features", TensorProto.FLOAT, [1, 3, 4, 4])],
    )
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8),
        folder / "pool.onnx",
    )
    views = "".join(VIEW.format(region=region) for region in ("R1", "context"))
    for name, model in MODELS.items():
        (folder / f"{name}.toml").write_text(RECIPE.format(detector="haar", model=model) + views)
    (folder / "default.toml").write_text('preset = "default"\nmodel = { simulations = 4 }')


def write_clip(folder: Path, frames: list[np.ndarray]) -> None:
    folder.mkdir(parents=True)
    for number, frame in enumerate(frames):
        Image.fromarray(frame).resize((320, 240)).save(folder / f"{number}.jpg", quality=95)


def trials(folder: Path, part: str = "eval") -> dict[tuple[str, str], dict[str, str]]:
    """The rows of an evaluation's score file, by fold and name."""
    with (folder / f"scores-{part}.csv").open() as file:
        return {(row["fold"], row["test_label"]): row for row in csv.DictReader(file)}


def use_splits(synthetic: Path) -> None:
    """0001 becomes the development set and 0002 the test set, both enrolled from the first day."""
    header, *rows = (synthetic / "manifest.csv").read_text().splitlines()
    splits = ["enrol" if "day1" in row else "dev" if row.startswith("0001") else "test" for row in rows]
    lines = [f"{row},{split}" for row, split in zip([header, *rows], ["split", *splits], strict=True)]
    (synthetic / "manifest.csv").write_text("\n".join(lines))


def write_video(path: Path, frames: list[np.ndarray]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(path, "w") as container:
        stream = container.add_stream("mpeg4", rate=10, width=640, height=480, bit_rate=8_000_000)
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(frame), "rgb24")))
        container.mux(stream.encode())


def write_dataset(folder: Path) -> Path:
    """Two people, each with two bona fide clips on each of two days and two attacks. Returns the manifest."""
    rows, seeds = [], iter(range(1000))
    for subject in ("0001", "0002"):
        for take in (1, 2):
            for day, gain in (("1", 1.0), ("2", 0.9)):
                rows.append([f"{subject}/day{day}-{take}", subject, "bonafide", "", day])
                write_clip(folder / rows[-1][0], [genuine_frame(next(seeds), gain) for _ in range(2)])
            kind = ("print", "screen")[take - 1]
            rows.append([f"{subject}/{kind}", subject, "attack", kind, "1"])
            write_clip(folder / rows[-1][0], [attack_frame(next(seeds), screen=take == 2) for _ in range(2)])
    write_table(folder / "manifest.csv", ["path", "subject", "label", "attack_type", "session"], rows)
    write_recipes(folder)
    return folder / "manifest.csv"
