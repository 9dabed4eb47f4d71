"""The protocols of the accuracy benchmarks, over a folder of sets. docs/accuracy.md describes the sets."""

import argparse
import csv
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bonaface.features.availability import pin, runnable
from bonaface.manifests import write_table
from bonaface.recipes.presets import preset
from bonaface.recipes.recipe import Recipe

TRACKS = ("", "-mono", "-cheap", "-dim", "-tight")
DATASETS = ("nuaa", "screens", "webcams")


@dataclass(frozen=True)
class Entry:
    """One protocol on one set. Sets that are tracks of one another are of one `dataset`."""

    name: str
    manifest: Path
    protocol: str

    @property
    def dataset(self) -> str:
        return self.name.split("-")[0]

    def peer_accepts(self) -> dict[str, bool]:
        """By path, from the set's peer.csv: the pair's mean probability of live, at 0.5."""
        rows = read_rows(self.manifest.with_name("peer.csv"))
        return {row["path"]: float(row["score"] or 0) >= 0.5 for row in rows}


def read_rows(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text().splitlines()))


def enrolled(sets: Path) -> list[Entry]:
    names = [dataset + track for dataset in ("nuaa", "screens") for track in TRACKS]
    cross_day = [Entry(name, sets / name / "manifest.csv", "cross-day") for name in names]
    return [*cross_day, Entry("webcams", _by_camera(sets / "webcams"), "split")]


def strangers(sets: Path) -> list[Entry]:
    return [
        Entry(name, sets / name / "manifest.csv", "strangers") for name in (*DATASETS, "selfies", "london")
    ]


def _by_camera(folder: Path) -> Path:
    """A manifest in which each camera with two genuine clips enrols its first, and is probed with all the rest."""
    rows, table = read_rows(folder / "manifest.csv"), []
    for camera in sorted({row["camera"] for row in rows}):
        clips = [row for row in rows if row["camera"] == camera]
        if len(genuine := [row for row in clips if row["label"] == "bonafide"]) >= 2:
            table += [
                [
                    row["path"],
                    camera,
                    row["label"],
                    row["attack_type"],
                    "enrol" if row is genuine[0] else "test",
                ]
                for row in clips
            ]
    write_table(folder / "by-camera.csv", ["path", "subject", "label", "attack_type", "split"], table)
    return folder / "by-camera.csv"


@dataclass(frozen=True)
class Errors:
    accepted: int
    attacks: int
    refused: int
    genuine: int

    @classmethod
    def of(cls, trials: Iterable[tuple[bool, bool]]) -> "Errors":
        """From whether each trial was genuine, and whether it was called live."""
        genuine, live = np.array(list(trials), bool).reshape(-1, 2).T
        return cls(*(int(chosen.sum()) for chosen in (live & ~genuine, ~genuine, genuine & ~live, genuine)))

    @property
    def apcer(self) -> float:
        return self.accepted / max(self.attacks, 1)

    @property
    def bpcer(self) -> float:
        return self.refused / max(self.genuine, 1)

    @property
    def acer(self) -> float:
        return (self.apcer + self.bpcer) / 2

    def __str__(self) -> str:
        if not self.attacks:
            return f"{self.bpcer:6.1%} refused ({self.refused}/{self.genuine})"
        return f"{self.acer:6.1%} ({self.accepted}/{self.attacks}, {self.refused}/{self.genuine})"


def parse_arguments(description: str) -> tuple[Path, Path, Recipe]:
    """The folder of sets, the cache of features, and the preset as it runs here."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sets", type=Path)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--preset", default="default")
    options = parser.parse_args()
    recipe = runnable(pin(preset(options.preset)))
    print(
        f"{recipe.name} preset, {recipe.detector} detector, cues: {', '.join(cue.name for cue in recipe.cues)}"
    )
    return options.sets, options.cache, recipe


def counts_in_mean(name: str, recipe: Recipe) -> bool:
    """Sets of genuine captures have no ACER, and without classifiers a close-up is a retry by design."""
    return name.split("-")[0] in DATASETS and (recipe.takes_close_ups or not name.endswith("-tight"))


def report(title: str, rows: dict[str, tuple[Errors, Errors]], recipe: Recipe) -> None:
    """Print our errors and the peer's, by the name of the set or group."""
    print(f"\n{title:<28}{'bonaface':<30}peer")
    for name, (ours, peers) in rows.items():
        print(f"{name:<28}{ours!s:<30}{peers}")
    acers = [[errors.acer for errors in pair] for name, pair in rows.items() if counts_in_mean(name, recipe)]
    ours_mean, peers_mean = np.mean(acers, axis=0)
    print(f"{f'Mean ACER of {len(acers)}':<28}{ours_mean:<30.2%}{peers_mean:.2%}", flush=True)
