"""Time the one-class model's scoring of a frame, sparse and dense, on simulated features of the paper's size.

Usage: python benchmarks/kernel.py [--clip FRAMES] [--threads N]
"""

import argparse
import os
import platform
import statistics
import time
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from bonaface.kernel import Expansion, FusedKernel
from bonaface.kernel.gaussian import split_views
from bonaface.kernel.solvers import solve_dense, solve_sparse

WIDTHS = (1024,) * 4 + (2048,) * 4 + (4096,) * 4  # four regions through GoogLeNet, ResNet50 and VGG16
ENROLMENT_FRAMES = 800
PAPER_MS = {2: 0.015, 3: 0.023, 4: 0.030, 5: 0.038, 10: 0.077, 20: 0.1547, 30: 0.2320, 50: 0.3868}


def simulate(count: int) -> np.ndarray:
    """Frames that vary along a few directions about one face, with each view of unit length."""
    random = np.random.default_rng(0)
    directions = random.standard_normal((64, sum(WIDTHS)), np.float32)
    rows = np.maximum(directions[0] + 0.05 * random.standard_normal((count, 64), np.float32) @ directions, 0)
    for view in split_views(rows, WIDTHS):
        view /= np.linalg.norm(view, axis=1, keepdims=True)
    return rows


def fit_all(rows: np.ndarray) -> list[Expansion]:
    """The sparse models and then the dense one, in single precision as a store keeps them."""
    kernel, ones = FusedKernel.from_samples(rows, WIDTHS), np.ones(len(rows))
    gram = kernel(rows, rows)
    dense = Expansion(kernel, rows, solve_dense(gram, ones))
    alphas = [solve_sparse(gram, ones, size)[0] for size in PAPER_MS]
    return [*(replace(dense, support=rows[alpha != 0], alpha=alpha[alpha != 0]) for alpha in alphas), dense]


def milliseconds(model: Expansion, frames: np.ndarray) -> float:
    """For each frame. The median of at least five calls, over at least a third of a second."""
    times: list[float] = []
    while len(times) < 5 or sum(times) < 1 / 3:
        start = time.perf_counter()
        model(frames)
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times) / len(frames)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clip", type=int, default=100, help="frames that are scored together")
    parser.add_argument("--threads", type=int, default=1, help="the paper's code is serial")
    options = parser.parse_args()
    print(f"{platform.machine()}, {options.threads} of {os.cpu_count()} cores, NumPy {np.__version__}")
    enrolment, clip = np.split(simulate(ENROLMENT_FRAMES + options.clip), [ENROLMENT_FRAMES])
    models = fit_all(enrolment)
    with threadpool_limits(options.threads):
        times = [(milliseconds(model, clip), milliseconds(model, clip[:1])) for model in models]
    print(f"{sum(WIDTHS):,} features; ms a frame, in a clip of {options.clip} and alone")
    print(f"{'non-zeros':>10}{'in a clip':>11}{'speed-up':>10}{'alone':>9}{'speed-up':>10}{'paper':>9}")
    for model, (together, alone), paper in zip(models, times, [*PAPER_MS.values(), "-"], strict=True):
        print(
            f"{len(model.alpha):>10}{together:>11.4f}{times[-1][0] / together:>10.1f}"
            f"{alone:>9.4f}{times[-1][1] / alone:>10.1f}{paper:>9}"
        )


if __name__ == "__main__":
    main()
