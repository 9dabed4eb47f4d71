"""Time the networks and `score` on a GPU and on the same machine's processor, and compare their verdicts.

    python -m benchmarks.gpu SETS [--device cuda:N] [--only PART ...]

SETS is as for benchmarks.accuracy. It needs onnxruntime-gpu and the MiniFASNet pair.
"""

import argparse
import itertools
import operator
import shutil
import tempfile
from collections import Counter
from functools import cache, partial
from pathlib import Path

import numpy as np

from benchmarks import suites
from benchmarks.timing import timed
from bonaface import Verifier
from bonaface.evaluation.archive import score_archive
from bonaface.features.encoders import load_network
from bonaface.machine import cores, parallel_map
from bonaface.manifests import write_table
from bonaface.recipes.presets import DEFAULT

PRESETS = ("default", "no-classifiers")
FRAMES = {"cpu": 480, "gpu": 9600}  # that the networks alone are timed on
STILLS = 6000


class Benchmark:
    def __init__(self, sets: Path, gpu: str, folder: Path) -> None:
        self.gpu, self._files = gpu, (folder / str(number) for number in itertools.count())
        rows = [
            (sets / name / row["path"], f"{name} {row.get('camera', row['subject'])}", row["label"])
            for name in suites.DATASETS
            for row in suites.read_rows(sets / name / "manifest.csv")
        ]
        # Each person or camera enrols its first genuine clip, and is probed with all its others.
        self.firsts = {name: path for path, name, label in reversed(rows) if label == "bonafide"}
        self.probes = [row for row in rows if self.firsts.get(row[1], row[0]) != row[0]]
        self.store = cache(self._enrol)

    def _enrol(self, preset: str, device: str) -> Path:
        with Verifier(store := next(self._files), preset=preset, device=device) as verifier:
            for name, clip in self.firsts.items():
                verifier.enroll(name, clip, force=True)
        return store

    def score(self, rows: list[tuple], store: Path, device: str) -> tuple[float, list[dict[str, str]]]:
        manifest, out = (next(self._files).with_suffix(".csv") for _ in range(2))
        write_table(manifest, ["path", "subject", "label"], rows)
        seconds = timed(partial(score_archive, manifest, out, store=store, device=device))()
        return seconds, suites.read_rows(out)

    def networks(self) -> None:
        """From crops in the host's memory to features there."""
        blocks = tuple(sorted({view.block for view in DEFAULT.features.views}))
        dinov2, pair = (
            [(DEFAULT.features.views[0].encoder, blocks)],
            [(one.encoder, ()) for one in DEFAULT.features.classifiers],
        )
        rng = np.random.default_rng(0)
        for label, parts in ("DINOv2", dinov2), ("The pair, on both crops", pair), ("All", dinov2 + pair):
            rates = []
            for device, count in zip(("cpu", self.gpu), FRAMES.values(), strict=True):
                jobs = [
                    partial(
                        load_network(spec, device, outputs),
                        rng.integers(256, size=(count, spec.size, spec.size, 3), dtype=np.uint8),
                    )
                    for spec, outputs in parts
                ]
                rates.append(
                    count
                    / np.median(
                        [
                            timed(lambda jobs: list(parallel_map(operator.call, jobs)), jobs)()
                            for _ in range(4)
                        ][1:]
                    )
                )
            print(f"{label:<40}{rates[0]:9,.0f}{rates[1]:9,.0f} frames a second", flush=True)

    def scoring(self) -> None:
        frames = [
            (file, *rest)
            for path, *rest in self.probes
            for file in (sorted(path.iterdir()) if path.is_dir() else [path])
        ]
        # Copies, since a row that is repeated is judged once.
        stills = [
            (shutil.copy(file, next(self._files).with_suffix(file.suffix)), *rest)
            for file, *rest in itertools.islice(itertools.cycle(frames), STILLS)
        ]
        for preset in PRESETS:
            store, rates = self.store(preset, "cpu"), []
            for device in ("cpu", self.gpu):
                self.score(stills[:200], store, device)  # Loads the networks.
                rates.append(len(stills) / self.score(stills, store, device)[0])
            print(f"{f'score, {preset}':<40}{rates[0]:9,.0f}{rates[1]:9,.0f} stills a second", flush=True)

    def verdicts(self) -> None:
        for preset in PRESETS:
            _, expected = self.score(self.probes, self.store(preset, "cpu"), "cpu")
            print(f"{preset}, all on the cpu: {errors(expected)}")
            for enrolled, judged in ("cpu", self.gpu), (self.gpu, self.gpu), (self.gpu, "cpu"):
                _, found = self.score(self.probes, self.store(preset, enrolled), judged)
                pairs = list(zip(expected, found, strict=True))
                changes = Counter(
                    f"{a['verdict']} to {b['verdict']}" for a, b in pairs if a["verdict"] != b["verdict"]
                )
                gaps = np.abs([float(a["score"] or "nan") - float(b["score"] or "nan") for a, b in pairs])
                print(
                    f"  enrolled on {enrolled}, judged on {judged}: {errors(found)}; changed {dict(changes)}; "
                    f"scores differ by {np.nanmean(gaps):.4f}, and at most {np.nanmax(gaps):.4f}",
                    flush=True,
                )


def errors(rows: list[dict[str, str]]) -> str:
    counts = Counter((row["is_bonafide"].lower() == "true", row["verdict"] == "live") for row in rows)
    attacks, genuine = (counts[kind, True] + counts[kind, False] for kind in (False, True))
    return (
        f"{counts[False, True]}/{attacks} attacks accepted, {counts[True, False]}/{genuine} genuine refused"
    )


PARTS = ("networks", "scoring", "verdicts")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sets", type=Path)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    print(f"{f'{cores()} cores':<40}{'cpu':>9}{options.device:>9}")
    with tempfile.TemporaryDirectory() as folder:
        benchmark = Benchmark(options.sets.absolute(), options.device, Path(folder))
        for part in options.only:
            getattr(benchmark, part)()


if __name__ == "__main__":
    main()
