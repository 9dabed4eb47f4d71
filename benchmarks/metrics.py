"""Time `bonaface metrics` on a million simulated scores, from a cold start.

Usage: python benchmarks/metrics.py [--rows N] [--people N]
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
from pathlib import Path

import numpy as np

from bonaface.manifests import write_scores
from bonaface.metrics import Scores

COMMAND = [sys.executable, "-c", "from bonaface.cli.main import main; main()", "metrics", "--json"]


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
    options = parser.parse_args()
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
