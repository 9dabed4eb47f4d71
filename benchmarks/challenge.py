"""How often people, recordings and pictures pass a challenge, and what one costs.

    python -m benchmarks.challenge SETS PLAYER.py [--recipe FILE] [--tries 10] [--blind 2000] [--trials people ...]

SETS has `videos` and `moving-prints`. PLAYER.py has `read`, `follow` and `replay`, which wind a recording to obey the
prompts or play it blind. The frames are real and their timing is simulated. Nobody is enrolled.
"""

import argparse
import random
import runpy
import time
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np

from benchmarks.suites import read_rows
from bonaface import Verifier
from bonaface.faces.detectors import load_detector
from bonaface.machine import parallel_map
from bonaface.media.presentations import open_presentation
from bonaface.visible.demo import answer
from bonaface.visible.live.challenge import Challenge

# How far each point of a still is moved to fake a turn, by its place in eye distances from the eyes' midpoint.
WARPS = {
    "cylinder": lambda x, y: 0.9 * np.sqrt(np.maximum(1 - (x / 1.3) ** 2, 0)),
    "fold": lambda x, y: 0.6 * np.maximum(1 - abs(x) / 1.2, 0),
    "nose": lambda x, y: 0.3 * np.exp(-(x**2 + (y - 0.55) ** 2) / 0.15),
    "head": lambda x, y: (
        0.4 * np.exp(-(x**2 + (y - 0.5) ** 2 / 2) / 1.2) + 0.15 * np.exp(-(x**2 + (y - 0.5) ** 2) / 0.12)
    ),
}


class Feed:
    """It stands between a player's 15 frames a second and a challenge, and times the challenge.

    At a `rate` below that it drops frames, and above it repeats them. `shake` is in shares of the picture's width.
    """

    def __init__(self, challenge: Challenge, rate: float = 15, dropped: float = 0, shake: float = 0) -> None:
        self._challenge, self._rate, self._dropped, self._shake = challenge, rate, dropped, shake
        self._frames, self.seconds, self.work, self.last_wait = 0, 0.0, 0.0, 0.0

    def __getattr__(self, name: str) -> object:
        return getattr(self._challenge, name)

    def push(self, frame: np.ndarray, seconds: float) -> None:
        while self.result is None and (now := self._frames / self._rate) < seconds + 1 / 15 - 1e-6:
            self._frames += 1
            if random.random() >= self._dropped:
                shown = self._shaken(frame, now) if self._shake else frame
                start, work = time.perf_counter(), time.process_time()
                self._challenge.push(shown, now)
                self.seconds, self.last_wait = now, time.perf_counter() - start
                self.work += time.process_time() - work

    def _shaken(self, frame: np.ndarray, now: float) -> np.ndarray:
        height, width = frame.shape[:2]
        move = cv2.getRotationMatrix2D(
            (width / 2, height / 2), 3 * np.sin(5 * now), 1 + 0.04 * np.sin(3 * now)
        )
        move[:, 2] += self._shake * width * np.sin([7 * now, 11 * now])
        return cv2.warpAffine(frame, move, (width, height), borderMode=cv2.BORDER_REFLECT)


class Trials:
    def __init__(self, options: argparse.Namespace) -> None:
        self._options, self._player = options, SimpleNamespace(**runpy.run_path(options.player))
        self._verifier = Verifier(recipe=options.recipe)
        rows = read_rows(options.sets / "videos" / "manifest.csv")
        videos = [(row["label"], self._player.read(options.sets / "videos" / row["path"])) for row in rows]
        self._genuine = [video for label, video in videos if label == "bonafide"]
        self._sweeps = [video for video in self._genuine if video.stops]
        self._screens = [video for label, video in videos if label == "attack" and video.stops]
        print(f"{self._verifier.recipe.detector}; missing: {self._verifier.recipe.missing_models}")

    def _play[Item](
        self, label: str, play: Callable[[Feed, Item], object], items: Iterable[Item], **settings: object
    ) -> None:
        asked = {key: settings.pop(key) for key in ("moves", "pace") if key in settings}

        def one(item: Item) -> Feed:
            play(feed := Feed(self._verifier.challenge(**asked), **settings), item)
            return feed

        outcomes, times = Counter(), []
        for feed in parallel_map(one, items):
            outcomes[str((feed.finish().reasons or ["live"])[0])] += 1
            times += [feed.seconds] if feed.result else []
        live, median = outcomes.pop("live", 0), f", in {np.median(times):.1f} s" if times else ""
        print(f"{label:<34}{live} of {live + outcomes.total()} live{median}  {dict(outcomes)}", flush=True)

    def people(self) -> None:
        self._play("People who obey", self._player.follow, self._sweeps * self._options.tries)

    def cameras(self) -> None:
        sweeps = self._sweeps * max(self._options.tries // 4, 1)
        self._play("8 frames a second", self._player.follow, sweeps, rate=8)
        self._play("60 frames a second", self._player.follow, sweeps, rate=60)
        self._play("A third of the frames dropped", self._player.follow, sweeps, dropped=1 / 3)
        self._play("A shaken camera", self._player.follow, sweeps, shake=0.04)

    def screens(self) -> None:
        self._play("Screens wound to obey", self._player.follow, self._screens * self._options.tries)

    def blind(self, share: float = 1, label: str = "Recordings played blind", **settings: object) -> None:
        def play(feed: Feed, video: object) -> None:
            self._player.replay(feed, video.frames, random.randrange(2 * len(video.frames)))

        self._play(
            label,
            play,
            self._genuine * -(-round(share * self._options.blind) // len(self._genuine)),
            **settings,
        )

    def narrowed(self) -> None:
        self.blind(0.1, "Blind, left turns alone", moves=["left"])
        self.blind(0.1, "Blind, at half the pace", pace=0.5)

    def pictures(self) -> None:
        def wound(feed: Feed, frames: list[np.ndarray]) -> None:
            """Between the frames in which the nose seems furthest to each side."""
            detect = load_detector(self._verifier.recipe.detector)
            yaws = np.array([faces[0].yaw if (faces := detect(frame)) else np.nan for frame in frames])
            stops = {
                "left": np.nanargmax(yaws),
                "centre": np.nanargmin(abs(yaws)),
                "right": np.nanargmin(yaws),
            }
            self._player.follow(feed, replace(self._sweeps[0], frames=frames, stops=stops))

        folder = self._options.sets / "moving-prints"
        self._play(
            "Prints, tilted and bent on cue",
            wound,
            (_frames(folder / row["path"]) for row in read_rows(folder / "manifest.csv")),
        )
        stills = [video.frames[video.stops["centre"]] for video in self._sweeps]
        self._play("Stills", lambda feed, still: self._player.replay(feed, [still]), stills)
        for name, depth in WARPS.items():
            self._play(f"Stills warped as a {name}", partial(self._warped, depth), stills)

    def _warped(self, depth: Callable[..., np.ndarray], feed: Feed, still: np.ndarray) -> None:
        face = load_detector("yunet")(still)[0]
        down, across = np.indices(still.shape[:2], np.float32)
        (x, y), size = face.pose[:, 2], face.eye_distance
        shift = (size * depth((across - x) / size, (down - y) / size)).astype(np.float32)

        @cache
        def frame(turn: float) -> np.ndarray:
            warped = cv2.remap(still, across - turn * shift, down, cv2.INTER_LINEAR)
            return cv2.add(warped, np.random.default_rng().normal(0, 2, still.shape), dtype=cv2.CV_8U)

        list(answer(feed, lambda turn: frame(round(turn, 1))))

    def cost(self) -> None:
        feeds = [Feed(self._verifier.challenge(), rate=30) for _ in range(len(self._sweeps) + 1)]
        for feed, sweep in zip(feeds, [self._sweeps[0], *self._sweeps], strict=True):  # The first warms up.
            self._player.follow(feed, sweep)
        live = [feed for feed in feeds[1:] if feed.result]
        waits = [1000 * feed.last_wait for feed in live]
        print(
            f"At 30 frames a second: {sum(one.work for one in live) / sum(one.seconds for one in live):.1%} of a core"
        )
        print(
            f"From the last frame to the verdict: median {np.median(waits):.0f} ms, longest {max(waits):.0f} ms"
        )


def _frames(folder: Path) -> list[np.ndarray]:
    with open_presentation(folder) as clip:
        return [frame.pixels for frame in clip.read(range(clip.length))]


def main() -> None:
    trials = ["people", "cameras", "screens", "pictures", "blind", "narrowed", "cost"]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sets", type=Path)
    parser.add_argument("player")
    parser.add_argument("--recipe")
    parser.add_argument("--tries", type=int, default=10, help="for each sweep")
    parser.add_argument("--blind", type=int, default=2000)
    parser.add_argument("--trials", nargs="+", choices=trials, default=trials)
    options = parser.parse_args()
    run = Trials(options)
    for name in options.trials:
        getattr(run, name)()


if __name__ == "__main__":
    main()
