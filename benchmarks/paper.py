"""The paper's method at its own threshold, with one light enrolled and with two. docs/papers.md has the figures.

    python -m benchmarks.paper SETS --cache FOLDER

It also derives the two scalars of that threshold, from the genuine captures of `nuaa` alone.
"""

import argparse
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.stats import median_abs_deviation, norm

from benchmarks.suites import Errors, read_rows
from bonaface.batch.cache import open_cache, unwatched
from bonaface.batch.engines import LOCAL
from bonaface.batch.jobs import Extraction, Job
from bonaface.cues import OneClass, one_class
from bonaface.cues.cue import Enrolments, Group
from bonaface.evaluation.trials import grouped
from bonaface.kernel import FisherNullSpace
from bonaface.observations import Observation
from bonaface.recipes.availability import pin, runnable
from bonaface.recipes.presets import preset
from bonaface.recipes.recipe import Recipe
from bonaface.visible.judging.scorer import Scorer


@dataclass(frozen=True)
class Claim:
    """One person's enrolment, and the clips that they are probed with."""

    subject: str
    enrolment: Sequence[Job]
    genuine: Sequence[Job]
    attacks: Sequence[Job]


def jobs(folder: Path, rows: Iterable[dict[str, str]], frames: int) -> list[Job]:
    return [Job(folder / row["path"], frames) for row in rows]


def by_session(folder: Path, frames: int) -> Iterator[list[Claim]]:
    """For each person, a claim for each session, whose `enrolment` and `genuine` are both all of its clips."""
    for subject, rows in grouped(read_rows(folder / "manifest.csv"), lambda row: row["subject"]).items():
        attacks = jobs(folder, (row for row in rows if row["label"] == "attack"), frames)
        sessions = grouped([row for row in rows if row["label"] == "bonafide"], lambda row: row["session"])
        yield [
            Claim(subject, clips := jobs(folder, some, frames), clips, attacks) for some in sessions.values()
        ]


def same_day(folder: Path, frames: int) -> list[list[Claim]]:
    """Enrol clips 1 to 4 of a session, and probe with clips 6 to 8."""
    return [
        [replace(one, enrolment=one.enrolment[:4], genuine=one.genuine[5:]) for one in person]
        for person in by_session(folder, frames)
    ]


def with_light_of(claim: Claim, other: Claim) -> Claim:
    return replace(claim, enrolment=[*claim.enrolment, *other.enrolment])


def by_camera(folder: Path) -> Iterator[Claim]:
    """A camera enrols its first genuine clip, and is probed with single frames of that person and of attacks."""
    for rows in grouped(read_rows(folder / "manifest.csv"), lambda row: row["camera"]).values():
        genuine, attacks = (
            [row for row in rows if row["label"] == label] for label in ("bonafide", "attack")
        )
        if len(genuine) >= 2 and attacks:
            first, *later = (row for row in genuine if row["subject"] == genuine[0]["subject"])
            yield Claim(
                first["subject"], jobs(folder, [first], 6), jobs(folder, later, 1), jobs(folder, attacks, 1)
            )


def protocols(sets: Path, frames: int) -> dict[str, list[Claim]]:
    pairs = [
        (one, person[n - 1] if len(person) > 1 else dim[n])
        for person, dim in zip(
            same_day(sets / "nuaa", frames), same_day(sets / "nuaa-dim", frames), strict=True
        )
        for n, one in enumerate(person)
    ]
    days = [pair for pair in pairs if pair[1].enrolment[0].path.is_relative_to(sets / "nuaa")]
    return {
        "nuaa, one light": [one for one, _ in pairs],
        "nuaa, two: another day or simulated dim": [with_light_of(*pair) for pair in pairs],
        "those with another day, one light": [one for one, _ in days],
        "those with another day, two": [with_light_of(*pair) for pair in days],
        "those with another day, probed on it": [replace(one, genuine=other.genuine) for one, other in days],
        "screens, the other end of the recording": [
            replace(one, genuine=person[n - 1].genuine)
            for person in by_session(sets / "screens", frames)
            for n, one in enumerate(person)
        ],
        "webcams": [*by_camera(sets / "webcams")],
    }


class Measured:
    """The claims' clips, each seen once through the recipe's networks."""

    def __init__(self, recipe: Recipe, claims: Iterable[Claim], folder: Path) -> None:
        self.recipe, task = recipe, Extraction[Job](recipe)
        wanted = dict.fromkeys(job for one in claims for job in (*one.enrolment, *one.genuine, *one.attacks))
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open_cache(folder / "features.db") as cache:
            cache.fill(wanted, lambda missing: LOCAL(task, missing), task.settings, unwatched)
            self.seen = {job: Observation.from_bytes(cache[job]) for job in wanted}

    def with_faces(self, clips: Iterable[Job]) -> list[Observation]:
        return [self.seen[job] for job in clips if len(self.seen[job])]

    def enrolled(self, claim: Claim) -> tuple[np.ndarray, tuple[int, ...]]:
        names, group = self.recipe.features.names, Group(self.with_faces(claim.enrolment))
        return one_class.genuine_rows(group, names), group.observations[0].widths(names)

    def trials(self, claim: Claim) -> Iterator[tuple[bool, bool]]:
        """Whether each probe is genuine, and whether it is live. Nothing is, if too few frames could be enrolled."""
        group = Group(self.with_faces(claim.enrolment))
        enough = sum(map(len, group.observations)) >= OneClass.min_frames
        scorer = Scorer(self.recipe, Enrolments(group))
        for job in (*claim.genuine, *claim.attacks):
            yield job in claim.genuine, enough and bool(scorer.result(self.seen[job]))

    def relative(self, claim: Claim) -> list[tuple[bool, np.ndarray]]:
        """Whether each probe is genuine, and its frames' scores before equation 11."""
        rows, widths = self.enrolled(claim)
        models = [one_class.fit(one, widths, one_class.N_NONZERO) for one in one_class.lights(rows, widths)]
        return [
            (genuine, np.max([model.relative(seen.rows(self.recipe.features.names)) for model in models], 0))
            for genuine, clips in ((True, claim.genuine), (False, claim.attacks))
            for seen in self.with_faces(clips)
        ]

    def undivided(self, claim: Claim) -> tuple[float, ...]:
        """One model of all lights: its theta, its held-out mean and deviation, and its mean score of each class."""
        rows, widths = self.enrolled(claim)
        model = FisherNullSpace(widths)
        held_out = np.concatenate(
            [
                model.fit(np.delete(rows, segment, axis=0)).score_samples(rows[segment])
                for segment in np.array_split(np.arange(len(rows)), OneClass.min_frames)
            ]
        )
        model.fit(rows)
        means = (
            model.score_samples(
                one_class.genuine_rows(Group(self.with_faces(clips)), self.recipe.features.names)
            ).mean()
            for clips in (claim.genuine, claim.attacks)
        )
        return model.expansion_.kernel.thetas.mean(), held_out.mean(), held_out.std(ddof=1), *means


def scalars(probes: Iterable[tuple[bool, np.ndarray]]) -> tuple[float, float]:
    """The median and the robust deviation of the genuine frames' scores."""
    scores = np.concatenate([frames for genuine, frames in probes if genuine])
    return np.median(scores), median_abs_deviation(scores, scale="normal")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sets", type=Path)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--preset", default="paper-inception")
    parser.add_argument("--frames", type=int, default=2, help="of each clip of nuaa and screens")
    options = parser.parse_args()
    recipe, suite = runnable(pin(preset(options.preset))), protocols(options.sets, options.frames)
    measured = Measured(recipe, (one for claims in suite.values() for one in claims), options.cache)

    print("ACER (attacks accepted, genuine not live)")
    for name, claims in suite.items():
        print(f"{name:<44}{Errors.of(trial for one in claims for trial in measured.trials(one))}")

    one_light, _, one_day, two_days, *_ = suite.values()
    people = {
        subject: [probe for one in claims for probe in measured.relative(one)]
        for subject, claims in grouped(one_light, lambda one: one.subject).items()
    }
    median, deviation = scalars(probe for probes in people.values() for probe in probes)
    print(f"\nGenuine frames of nuaa: median {median:.3f}, deviation {deviation:.3f}")
    trials = []
    for subject, probes in people.items():
        normal = norm(*scalars(probe for other in people.keys() - {subject} for probe in people[other]))
        trials += [
            (genuine, normal.cdf(frames).mean() >= recipe.policy.threshold) for genuine, frames in probes
        ]
    print(f"{'With those of the other people alone':<44}{Errors.of(trials)}")

    print("\nOne model of all enrolled frames: theta, held-out mean and deviation, genuine and attack scores")
    for name, claims in (("One day", one_day), ("Two days", two_days)):
        print(f"{name:<12}", np.mean([measured.undivided(one) for one in claims], axis=0).round(3))


if __name__ == "__main__":
    main()
