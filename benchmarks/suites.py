"""The protocols of the accuracy benchmarks, over a folder of sets. docs/accuracy.md describes the sets."""

import argparse
import csv
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks.casts import CASTS, with_cast
from bonaface.evaluation.datasets import open_dataset
from bonaface.evaluation.protocols import Protocol
from bonaface.evaluation.readings import open_readings
from bonaface.evaluation.report import write_report
from bonaface.evaluation.runner import Rated, RecipeRunner, Scored
from bonaface.evaluation.trials import Trial, grouped
from bonaface.manifests import write_table
from bonaface.recipes.availability import pin, runnable
from bonaface.recipes.presets import preset
from bonaface.recipes.recipe import Recipe
from bonaface.results import Reason, Verdict

PEER_THRESHOLD = 0.5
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

    @contextmanager
    def extracted(self, recipe: Recipe, cache: Path) -> Iterator[tuple[RecipeRunner, Protocol]]:
        """The runner of `evaluate`, once it has read the files."""
        dataset = open_dataset(self.manifest)
        protocol = dataset.protocol(self.protocol)
        with open_readings(dataset, cache) as readings:
            runner = RecipeRunner(readings, recipe)
            runner.extract(protocol)
            yield runner, protocol

    def peers(self, probes: Iterable[Scored]) -> list[Trial]:
        """The same trials by the set's peer.csv, which has the pair's mean probability of live."""
        rows = read_rows(self.manifest.with_name("peer.csv"))
        judged = {row["path"]: Rated(float(row["score"])) if row["score"] else Reason.NO_FACE for row in rows}
        return [replace(one, judged=judged[one.name]).trial(PEER_THRESHOLD) for one in probes]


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


def casts(sets: Path) -> list[Entry]:
    """Strangers under coloured light."""
    tracks = [with_cast(sets, dataset, cast) for dataset in ("nuaa", "screens") for cast in CASTS]
    return [Entry(track.name, track / "manifest.csv", "strangers") for track in tracks]


def new_light(sets: Path) -> list[Entry]:
    """Each person enrols their first genuine clip as it is, and is probed with all their others in another light."""
    entries = []
    for track in [sets / "nuaa-dim", sets / "screens-dim", *(entry.manifest.parent for entry in casts(sets))]:
        rows, table = read_rows(track / "manifest.csv"), []
        for subject, own in grouped(rows, lambda row: row["subject"]).items():
            if first := next((row for row in own if row["label"] == "bonafide"), None):
                table.append(
                    [f"../{track.name.split('-')[0]}/{first['path']}", subject, "bonafide", "", "enrol"]
                )
                table += [
                    [row["path"], subject, row["label"], row["attack_type"], "test"]
                    for row in own
                    if row is not first
                ]
        write_table(track / "new-light.csv", ["path", "subject", "label", "attack_type", "split"], table)
        entries.append(Entry(track.name, track / "new-light.csv", "split"))
    return entries


SUITES = {"enrolled": enrolled, "strangers": strangers, "casts": casts, "new-light": new_light}


def by_name(options: argparse.Namespace, recipe: Recipe) -> dict[str, list[Entry]]:
    """Without classifiers, nobody can be judged who is not enrolled, and a close-up is a retry by design."""
    suites = {name: SUITES[name](options.sets) for name in options.suites}
    if recipe.features.classifiers:
        return suites
    return {
        name: [entry for entry in entries if not entry.name.endswith("-tight")]
        for name, entries in suites.items()
        if entries[0].protocol != "strangers"
    }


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
    def of(cls, trials: Iterable[tuple[bool, bool]]) -> Errors:
        """From whether each trial was genuine, and whether it was called live."""
        genuine, live = np.array(list(trials), bool).reshape(-1, 2).T
        return cls(*(int(chosen.sum()) for chosen in (live & ~genuine, ~genuine, genuine & ~live, genuine)))

    @classmethod
    def among(cls, trials: Iterable[Trial]) -> Errors:
        return cls.of((trial.bona_fide, trial.verdict == Verdict.LIVE) for trial in trials)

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


def parse_arguments(description: str, *, writes: bool = True) -> tuple[argparse.Namespace, Recipe]:
    """The options, and the preset as it runs here."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sets", type=Path)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--suites", nargs="+", default=["enrolled", "strangers"], choices=SUITES)
    parser.add_argument("--preset", default="default")
    if writes:
        parser.add_argument("--out", type=Path, help="a folder for the score files")
    options = parser.parse_args()
    recipe = runnable(pin(preset(options.preset)))
    print(
        f"{recipe.name} preset, {recipe.detector} detector, cues: {', '.join(cue.name for cue in recipe.policy.cues)}"
    )
    return options, recipe


def counts_in_mean(name: str) -> bool:
    """Sets of genuine captures have no ACER."""
    return name.split("-")[0] in DATASETS


def report(suite: str, probes: Mapping[Entry, list[Scored]], recipe: Recipe, out: Path | None) -> None:
    """Print our errors and the peer's, and write the trials of both into `out`/`suite`/SET/SYSTEM.

    The set `all` holds those of the protocols that count in the mean.
    """
    systems = {
        "bonaface": {
            entry: [one.trial(recipe.policy.threshold) for one in some] for entry, some in probes.items()
        },
        "peer": {entry: entry.peers(some) for entry, some in probes.items()},
    }
    counted = [entry for entry in probes if counts_in_mean(entry.name)]
    _print_row(suite, systems)
    for entry in probes:
        _print_row(entry.name, [Errors.among(trials[entry]) for trials in systems.values()])
        groups = [
            grouped(trials[entry], lambda t: t.groups.get("ethnicity", "")) for trials in systems.values()
        ]
        for group in filter(None, groups[0]):
            _print_row(f"  {group}", [Errors.among(one[group]) for one in groups])
    means = [np.mean([Errors.among(trials[entry]).acer for entry in counted]) for trials in systems.values()]
    _print_row(f"Mean ACER of {len(counted)}", [f"{mean:.2%}" for mean in means])
    print(flush=True)

    for system, trials in systems.items() if out else ():
        sets = {entry.name: some for entry, some in trials.items()}
        sets["all"] = [_pooled(entry, trial) for entry in counted for trial in trials[entry]]
        for name, some in sets.items():
            title = f"{system} on {name}, {suite}"
            write_report(out / suite / name / system, some, title=title, threshold_source="the system's own")


def _print_row(label: str, cells: Iterable[object]) -> None:
    print(f"{label:<28}" + "".join(f"{cell!s:<30}" for cell in cells).rstrip())


def _pooled(entry: Entry, trial: Trial) -> Trial:
    """A person is the same in every track of their dataset."""
    subject = trial.subject and f"{entry.dataset} {trial.subject}"
    return replace(trial, name=f"{entry.name}/{trial.name}", subject=subject, groups={"set": entry.name})
