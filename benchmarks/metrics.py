"""Time `bonaface metrics` on simulated scores, or count how often its intervals hold the true rates.

Usage: python benchmarks/metrics.py [--rows N] [--people N]
       python benchmarks/metrics.py --coverage SAMPLES
"""

import argparse
import json
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from bonaface.manifests import write_scores
from bonaface.metrics import Scores, confidence_intervals, summarise

COMMAND = [sys.executable, "-c", "from bonaface.cli.main import main; main()", "metrics", "--json"]
SIZES = (10, 30, 100)
CENSUS = 100_000  # people, whose rates are taken as the true ones
KINDS = np.array(["", "print", "replay"])

type Population = Callable[[np.random.Generator, int], tuple[np.ndarray, np.ndarray]]
"""Gives each person's number of presentations of each kind, and how far from the threshold their scores lie."""

POPULATIONS: dict[str, Population] = {
    "one presentation each": lambda random, people: (np.full(people, 1), np.full(people, 1.3)),
    "ten each, people differ": lambda random, people: (np.full(people, 10), random.normal(2, 1, people)),
    "ten each, 1 in 20 always fails": lambda random, people: (
        np.full(people, 10),
        np.where(random.random(people) < 0.05, -4, 4),
    ),
    "1 to 20 each, the busier fail more": lambda random, people: (
        counts := random.integers(1, 21, people),
        3 - counts / 8,
    ),
    "1 in 20 tries 10 times as often and fails": lambda random, people: (
        np.where(busy := random.random(people) < 0.05, 50, 5),
        np.where(busy, -0.85, 2.05),
    ),
}


def sample(population: Population, random: np.random.Generator, people: int) -> Scores:
    """Bona fide presentations and two equally strong kinds of attack, to be judged at 0."""
    counts, distances = population(random, people)
    person = np.repeat(np.arange(people), counts * len(KINDS))
    kind = np.arange(len(person)) % len(KINDS)
    score = random.normal(np.where(kind == 0, 1, -1) * distances[person])
    return Scores.of(score, kind == 0, KINDS[kind].tolist(), person.astype(str).tolist())


def coverage(tests: Iterable[Scores], truth: dict[str, float], *names: str) -> str:
    found = [confidence_intervals(scores, 0) for scores in tests]
    shares = (np.mean([one[name][0] <= truth[name] <= one[name][1] for one in found]) for name in names)
    return ", ".join(f"{name.upper()} {share:.1%}" for name, share in zip(names, shares, strict=True))


def print_coverage(samples: int) -> None:
    """The share of simulated tests whose 95% interval holds the true figure. Curves are slow, and get a tenth."""
    for title, population in POPULATIONS.items():
        random = np.random.default_rng(0)
        truth = summarise(sample(population, random, CENSUS), 0, "", intervals=False)
        print(title)
        for people in SIZES:
            tests = [sample(population, random, people) for _ in range(samples)]
            bpcer = coverage((one.select(one.bona_fide) for one in tests), truth, "bpcer")
            apcer = coverage((one.select(~one.bona_fide) for one in tests), truth, "apcer")
            print(f"  {people} people, {samples:,} tests: {bpcer}, {apcer}", flush=True)
        tests = [sample(population, random, SIZES[1]) for _ in range(samples // 10)]
        print(f"  {SIZES[1]} people, {len(tests):,} tests: {coverage(tests, truth, 'acer', 'eer', 'auc')}")


def simulate(path: Path, rows: int, people: int) -> None:
    random = np.random.default_rng(0)
    bona_fide = random.random(rows) < 0.5
    types = np.where(bona_fide, "", random.choice(["print", "replay", "mask"], rows))
    subjects = [f"{person:04}" for person in random.integers(people, size=rows)]
    scores = Scores.of(random.normal(2.0 * bona_fide).round(6), bona_fide, types.tolist(), subjects)
    write_scores(path, scores, [f"clip-{row}" for row in range(rows)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--people", type=int, default=500)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--coverage", type=int, metavar="SAMPLES", help="simulate so many tests of each kind")
    options = parser.parse_args()
    if options.coverage:
        print_coverage(options.coverage)
        return
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "scores.csv")
        simulate(path, options.rows, options.people)
        for flag in ("--no-intervals", "--intervals"):
            seconds = []
            for _ in range(options.repeats):
                start = time.perf_counter()
                output = subprocess.check_output([*COMMAND, flag, str(path)])
                seconds.append(time.perf_counter() - start)
            print(
                f"{options.rows:,} scores, {flag}: median {statistics.median(seconds):.2f} s, "
                f"best {min(seconds):.2f} s (EER {json.loads(output)['eer']:.2%})"
            )


if __name__ == "__main__":
    main()
