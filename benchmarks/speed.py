"""Time the library and the command line, by turns with DeepFace, and print the ratios with their spread.

    python -m benchmarks.speed [--deepface PYTHON --weights FOLDER] [--paper]

PYTHON is the interpreter of an environment that has DeepFace and ONNX Runtime. FOLDER holds DeepFace's files
2.7_80x80_MiniFASNetV2.onnx, 4_0_0_80x80_MiniFASNetV1SE.onnx and face_detection_yunet_2023mar.onnx.
"""

import argparse
import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import scenes
from bonaface import Verifier

Timer = Callable[[], float]
BONAFACE = [sys.executable, "-m", "bonaface"]
# A process of its own, started from a small one: a child's peak memory starts from its parent's.
PEAK_MEMORY = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def timed(call: Callable, *arguments: object) -> Timer:
    def timer() -> float:
        start = time.perf_counter()
        call(*arguments)
        return time.perf_counter() - start

    return timer


def command(*words: object) -> None:
    subprocess.run([*BONAFACE, *map(str, words)], check=True, stdout=subprocess.DEVNULL)


def megabytes(*words: object) -> int:
    peak = int(subprocess.check_output([sys.executable, "-c", PEAK_MEMORY, *BONAFACE, *map(str, words)]))
    return peak // (2**20 if sys.platform == "darwin" else 2**10)


def report(label: str, *timers: Timer, rounds: int = 10, calls: int = 1) -> None:
    """Run the timers by turns. Print each one's median, and the second over the first with its quartiles."""

    def turn(timer: Timer) -> float:
        time.sleep(0.25)  # Lets the other process's idle threads stop spinning.
        return float(np.median([timer() for _ in range(calls)]))

    times = np.array([[turn(timer) for timer in timers] for _ in range(rounds + 1)])[1:]
    line = f"{label:<52}" + "".join(f"{1000 * median:9.1f} ms" for median in np.median(times, axis=0))
    if len(timers) == 2:
        low, middle, high = np.percentile(times[:, 1] / times[:, 0], [25, 50, 75])
        line += f"{middle:8.2f}x ({low:.2f} to {high:.2f})"
    print(line, flush=True)


def start_deepface(python: str, weights: Path, home: Path) -> Callable[[Path, str], float]:
    shutil.copytree(weights, home / ".deepface" / "weights")
    settings = os.environ | {"DEEPFACE_HOME": str(home), "DEEPFACE_BACKEND_ENGINE": "onnx"}
    script = Path(__file__).with_name("deepface_peer.py")
    peer = subprocess.Popen(
        [python, script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=settings
    )

    def ask(path: Path, detector: str) -> float:
        print(json.dumps([str(path), detector]), file=peer.stdin, flush=True)
        return float(peer.stdout.readline())

    return ask


def run(options: argparse.Namespace, folder: Path) -> None:
    vga, large = (
        scenes.write_photo(folder / "vga.jpg", 640, 480),
        scenes.write_photo(folder / "12.jpg", 4000, 3000),
    )
    clip, full = (
        scenes.write_video(folder / "720.mp4", 1280, 720, 3),
        scenes.write_video(folder / "1080.mp4", 1920, 1080, 3),
    )
    long = scenes.repeat_video(folder / "long.mp4", full, 100)
    enrolment = scenes.write_video(folder / "enrolment.mp4", 640, 480, 10)
    store = folder / "people.db"
    verifier = Verifier(store)
    verifier.enroll("sitter", enrolment)
    print(f"{platform.machine()}, {os.cpu_count()} cores, {verifier.recipe.detector} detector")
    print(
        ", ".join(
            f"{path.name} {path.stat().st_size / 1e6:.2f} MB" for path in (vga, large, clip, full, long)
        )
    )

    def verify(media: Path) -> None:
        if not (result := verifier.verify("sitter", media)):
            raise SystemExit(f"only the full path is worth timing, and {result} stopped short")

    ours = partial(timed, verify)
    if options.deepface:
        peer = start_deepface(options.deepface, options.weights, folder)
        report("VGA JPEG: bonaface, DeepFace by default", ours(vga), partial(peer, vga, "opencv"), calls=9)
        report("VGA JPEG: bonaface, DeepFace with YuNet", ours(vga), partial(peer, vga, "yunet"), calls=21)
        report("3 s of 720p: bonaface, DeepFace with YuNet", ours(clip), partial(peer, clip, "yunet"))
    if options.paper:
        paper = Verifier(folder / "paper.db", preset="paper-inception")
        paper.enroll("sitter", [scenes.frame(640, 480, number) for number in range(4)])
        report(
            "VGA JPEG: default, paper-inception",
            ours(vga),
            timed(paper.verify, "sitter", vga),
            rounds=4,
            calls=3,
        )
    report("JPEG: VGA, 12 megapixels", ours(vga), ours(large), calls=9)
    report("1080p: 3 seconds, 5 minutes", ours(full), ours(long))
    report("bonaface --help", timed(command, "--help"))
    report("bonaface verify, VGA, cold", timed(command, "verify", "sitter", vga, "--store", store))
    stores = (folder / f"{number}.db" for number in range(9))
    enrol = lambda: command("enroll", "sitter", enrolment, "--store", next(stores))  # noqa: E731
    report("bonaface enroll, 10 s of VGA, cold", timed(enrol), rounds=3)
    print("Peak memory of enroll:", megabytes("enroll", "sitter", enrolment, "--store", next(stores)), "MB")
    for media in (vga, large, full, long):
        print(
            f"Peak memory of verify on {media.name}:",
            megabytes("verify", "sitter", media, "--store", store),
            "MB",
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--deepface", metavar="PYTHON")
    parser.add_argument("--weights", metavar="FOLDER", type=Path)
    parser.add_argument(
        "--paper", action="store_true", help="also time paper-inception (needs the torch extra)"
    )
    options = parser.parse_args()
    if bool(options.deepface) != bool(options.weights):
        parser.error("--deepface and --weights go together")
    with tempfile.TemporaryDirectory() as folder:
        run(options, Path(folder))


if __name__ == "__main__":
    main()
