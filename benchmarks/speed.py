"""Time the library, the command line, the service and `score` on real captures, by turns with DeepFace.

    python -m benchmarks.speed SETS --deepface PYTHON --weights FOLDER [--only PART ...]

SETS is as for benchmarks.accuracy. PYTHON is the interpreter of an environment that has DeepFace and ONNX Runtime.
FOLDER holds DeepFace's files 2.7_80x80_MiniFASNetV2.onnx, 4_0_0_80x80_MiniFASNetV1SE.onnx and
face_detection_yunet_2023mar.onnx.
"""

import argparse
import compileall
import itertools
import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import time
from functools import cached_property, partial
from pathlib import Path

import numpy as np

import bonaface
from benchmarks import scenes, suites
from benchmarks.service import Server, multipart
from benchmarks.timing import Timer, ask, by_turns, report, start_peer, timed
from bonaface import Verifier
from bonaface.errors import EnrolmentError
from bonaface.manifests import write_table
from bonaface.media.presentations import read_still

BONAFACE = [sys.executable, "-m", "bonaface"]
HERE = Path(__file__).parent
VIDEOS = 4


def command(*words: object) -> None:
    done = subprocess.run([*BONAFACE, *map(str, words)], stdout=subprocess.DEVNULL, check=False)
    if done.returncode == 2:
        raise SystemExit(f"bonaface {words[0]} failed")


class Benchmark:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.sets, self.folder = options.sets, folder
        shutil.copytree(options.weights, folder / ".deepface" / "weights")
        settings = os.environ | {"DEEPFACE_HOME": str(folder), "DEEPFACE_BACKEND_ENGINE": "onnx"}
        self.start_peer = partial(start_peer, options.deepface, HERE / "deepface_peer.py", env=settings)
        self._peer = self.start_peer()
        self.rows = [
            row | {"path": self.sets / name / row["path"], "subject": row.get("camera", row["subject"])}
            for name in suites.DATASETS
            for row in suites.read_rows(self.sets / name / "manifest.csv")
        ]
        self.rows = [row for row in self.rows if read_still(self.frame(row)).pixels.shape[:2] == (480, 640)]
        self.genuine = [row for row in self.rows if row["label"] == "bonafide"]
        self.portrait = self.frame(self.genuine[0])
        self.peer(self.portrait, "yunet")  # Loads its networks.
        self._stores = (folder / f"{number}.db" for number in itertools.count())

    def peer(self, path: Path, detector: str) -> float:
        return ask(self._peer, path, detector)

    @staticmethod
    def frame(row: dict) -> Path:
        return min(row["path"].iterdir()) if row["path"].is_dir() else row["path"]

    @cached_property
    def firsts(self) -> dict[str, Path]:
        """Each person's or camera's first genuine clip."""
        return {row["subject"]: row["path"] for row in reversed(self.genuine)}

    @cached_property
    def probes(self) -> list[tuple[str, Path]]:
        """A frame of every other clip, genuine and attacks, in a shuffled order."""
        rows = [row for row in self.rows if self.firsts.get(row["subject"], row["path"]) != row["path"]]
        return [
            (rows[n]["subject"], self.frame(rows[n])) for n in np.random.default_rng(0).permutation(len(rows))
        ]

    @cached_property
    def site(self) -> Verifier:
        verifier = Verifier(next(self._stores))
        for name, clip in self.firsts.items():
            verifier.enroll(name, clip, force=True)
        for name, path in self.probes:  # Fits each person's models.
            verifier.verify(name, path)
        return verifier

    def compare(self, label: str, ours, detector: str = "yunet", probes: list | None = None) -> None:
        """`ours` judges a probe from a name and a path."""
        by_turns(label, ours, lambda name, path: self.peer(path, detector), probes or self.probes)

    def stills(self) -> None:
        site, nobody = self.site, Verifier()
        self.compare("VGA JPEG, verify: bonaface, DeepFace with YuNet", site.verify)
        self.compare(
            "VGA JPEG, verify: bonaface, DeepFace by default", site.verify, "opencv", self.probes[::4]
        )
        if site.recipe.features.pair:
            self.compare("VGA JPEG, nobody enrolled", lambda name, path: nobody.check(path))
            for name in ("selfies", "london"):  # The code was not tuned on these.
                rows = suites.read_rows(self.sets / name / "manifest.csv")
                probes = [(None, self.frame({"path": self.sets / name / row["path"]})) for row in rows]
                self.compare(
                    f"JPEG of {name}, nobody enrolled", lambda _, path: nobody.check(path), probes=probes
                )
        large = scenes.write_photo(self.folder / "large.jpg", self.portrait, 4000, 3000)
        report(
            "12-megapixel JPEG",
            timed(site.verify, self.genuine[0]["subject"], large),
            partial(self.peer, large, "yunet"),
        )

    def interfaces(self) -> None:
        site = self.site
        with Server(site.store.name) as server:

            def post(name: str, path: Path) -> None:
                status, body = server.request(
                    "POST", f"/v1/subjects/{name}/verify", multipart(path.read_bytes())
                )
                assert status == 200, body

            for probe in self.probes[::4]:
                post(*probe)
            self.compare("VGA JPEG, through the service", post)
        # Copies, since a row that is repeated is judged once.
        copies = enumerate(self.probes * 4)
        rows = [(shutil.copy(path, self.folder / f"{number}.jpg"), name) for number, (name, path) in copies]
        manifest = self.folder / "manifest.csv"
        write_table(manifest, ["path", "subject"], rows)
        seconds = timed(
            command, "score", manifest, "--out", self.folder / "scores.csv", "--store", site.store.name
        )()
        print(
            f"{'VGA JPEG, through `score`, with its start':<56}{1000 * seconds / len(rows):9.1f} ms, {len(rows)} rows"
        )

    def videos(self) -> None:
        """Real recordings, genuine and attacks, with nobody enrolled."""
        rows, nobody = suites.read_rows(self.sets / "videos" / "manifest.csv"), Verifier()
        probes = [
            (None, self.sets / "videos" / row["path"]) for row in rows if not row["path"].endswith(".gif")
        ]
        self.compare(
            "Real videos: bonaface, DeepFace on every tenth frame",
            lambda _, path: nobody.check(path),
            probes=probes,
        )

    def large_videos(self) -> None:
        times = []
        for row in self.genuine[:: len(self.genuine) // VIDEOS][:VIDEOS]:
            clip = scenes.write_video(self.folder / "720.mp4", self.frame(row), 1280, 720, 3, megabits=10)
            ours, theirs = timed(self.site.verify, row["subject"], clip), partial(self.peer, clip, "yunet")
            times.append(
                report("3 s of 720p: bonaface, DeepFace on every tenth frame", ours, theirs, rounds=5)
            )
        ours, theirs = 1000 * np.mean(times, axis=0)
        print(f"{f'The mean of those {VIDEOS} clips':<56}{ours:9.1f} ms{theirs:9.1f} ms{theirs / ours:8.2f}x")

    def streams(self) -> None:
        """A door: two seconds of an empty room, then a person for one."""
        person = list(scenes.frames(self.portrait, 640, 480, 30))
        room = [np.ascontiguousarray(np.tile(frame[:120, :160], (4, 4, 1))) for frame in person]
        for label, frames in (
            ("somebody always in view", person * 10),
            ("mostly an empty room", (room * 2 + person) * 4),
        ):
            stream, start = self.site.stream(self.genuine[0]["subject"]), time.process_time()
            slowest = max(timed(stream.push, frame)() for frame in frames)
            share = (time.process_time() - start) / (len(frames) / scenes.RATE)
            print(f"{'A stream, ' + label:<56}{share:9.0%} of a core, slowest push {1000 * slowest:.0f} ms")

    def enrolments(self) -> None:
        clip = scenes.write_video(self.folder / "enrolment.mp4", self.portrait, 640, 480, 3, megabits=3)
        other = scenes.write_video(
            self.folder / "other.mp4", self.frame(self.genuine[1]), 640, 480, 3, megabits=3
        )
        call = np.mean([self.peer(path, "yunet") for _, path in self.probes])
        verifiers = [Verifier(next(self._stores)) for _ in range(5)]

        def enrol(name: str, media: Path) -> Timer:
            stores = iter(verifiers)
            return timed(lambda: next(stores).enroll(name, media))

        for label, timer in (
            ("the first person", enrol("one", clip)),
            ("on a known camera", enrol("two", other)),
        ):
            (seconds,) = report(f"Enrolling a clip, {label}", timer, rounds=4)
            print(f"{'':<56}{seconds / call:9.0f} of DeepFace's calls with YuNet, of {1000 * call:.1f} ms")
        # A site's photos share a camera, and these do: ten days of nine people. Each clip stands for a person.
        clips = [row["path"] for row in self.genuine if row["path"].is_relative_to(self.sets / "nuaa")][::2][
            :50
        ]
        site, start, refused = Verifier(next(self._stores)), time.perf_counter(), 0
        for number, photos in enumerate(clips):
            try:
                site.enroll(f"person {number}", *sorted(photos.iterdir())[:5])
            except EnrolmentError:
                refused += 1
        label = f"Enrolling {len(clips)} people from five photos each"
        print(f"{label:<56}{time.perf_counter() - start:9.1f} s, {refused} refused")

    def cold(self) -> None:
        compileall.compile_dir(Path(bonaface.__file__).parent, quiet=1)  # As installing it would.

        def script() -> None:
            self.start_peer().communicate(json.dumps([str(self.portrait), "yunet"]))

        report(
            "Cold check of a JPEG: bonaface, DeepFace with YuNet",
            timed(command, "check", self.portrait),
            timed(script),
            rounds=15,
        )
        name, store = self.genuine[0]["subject"], self.site.store.name
        report(
            "Cold verify of a JPEG", timed(command, "verify", name, self.portrait, "--store", store), rounds=5
        )
        report("bonaface --help", timed(command, "--help"), rounds=5)


PARTS = ("stills", "interfaces", "videos", "large_videos", "streams", "enrolments", "cold")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sets", type=Path)
    parser.add_argument("--deepface", metavar="PYTHON", required=True)
    parser.add_argument("--weights", metavar="FOLDER", type=Path, required=True)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        benchmark, recipe = Benchmark(options, Path(folder)), Verifier(Path(folder, "none.db")).recipe
        pair = "with" if recipe.features.pair else "no"
        print(f"{platform.machine()}, {os.cpu_count()} cores, {recipe.detector}, {pair} pair")
        for part in options.only:
            getattr(benchmark, part)()


if __name__ == "__main__":
    main()
