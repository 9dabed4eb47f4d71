"""The studies of the kernel Fisher null-space paper: other one-class models, on features that are already cached."""

import timeit
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from bonaface.cues import OneClass, one_class
from bonaface.cues.cue import Group
from bonaface.errors import EnrolmentError
from bonaface.evaluation.external.system import ENROLMENT_REFUSED
from bonaface.evaluation.protocols import Cohort, Protocol
from bonaface.evaluation.runner import Judged, RecipeRunner
from bonaface.evaluation.trials import Trial
from bonaface.kernel import SVDD, FisherNullSpace, GaussianProcess, KernelPCA
from bonaface.kernel.gaussian import split_views
from bonaface.manifests.vocabulary import NOT_ENROLLED, UNREADABLE
from bonaface.observations import Observation
from bonaface.recipes.recipe import Recipe
from bonaface.visible.judging.decision import FaceScores

type Widths = tuple[int, ...]

NON_ZEROS = (2, 3, 4, 5, 10, 20, 30, 50)
DENSE, FISHER = "Dense", "Fisher null-space"
BASELINES = {"SVDD": SVDD, "Kernel PCA": KernelPCA, "Gaussian process": GaussianProcess}


@dataclass(frozen=True)
class Fitted:
    """One person's model: a score for each row of features, and how many enrolment frames it keeps, if known."""

    score: Callable[[np.ndarray], np.ndarray]
    kept: int | None = None


@dataclass(frozen=True)
class Variant:
    """A row of a study. With `by_frame`, each frame is a trial of its own."""

    name: str
    fit: Callable[[np.ndarray, Widths], Fitted]
    by_frame: bool = False
    timed: bool = False


@dataclass
class Findings:
    """A variant's trials, none yet refused for its score, and each model's size and seconds a frame."""

    trials: list[Trial] = field(default_factory=list)
    kept: list[int] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)


def variants(study: str, recipe: Recipe) -> list[Variant]:
    """Only what a study is about varies. The rest is the paper's: its 5 non-zeros, and the mean of raw scores."""
    cue = next(iter(recipe.policy.cues_of(OneClass)), OneClass(name=FISHER))
    raw, probabilistic = (partial(fit, cue.n_nonzero, cue.theta) for fit in (_raw, _probabilistic))
    if study == "kernels":
        singles = [
            Variant(view.name, partial(_one_view, raw, n)) for n, view in enumerate(recipe.features.views)
        ]
        return [*singles, Variant("All views", raw)]
    if study == "sparsity":
        return [Variant(str(n or DENSE), partial(_raw, n, cue.theta), timed=True) for n in (*NON_ZEROS, 0)]
    if study == "aggregation":
        return [
            Variant("Single frames", raw, by_frame=True),
            Variant("Mean of raw scores", raw),
            Variant("Mean of probabilities", probabilistic),
        ]
    baselines = [
        Variant(name, partial(_baseline, partial(model, theta=cue.theta)))
        for name, model in BASELINES.items()
    ]
    return [*baselines, Variant(FISHER, raw)]


def run_study(study: str, runner: RecipeRunner, protocol: Protocol) -> dict[str, Findings]:
    """A model for each test person in each fold, from their bona fide enrolment frames alone."""
    rows = variants(study, runner.recipe)
    findings = {variant.name: Findings() for variant in rows}
    for fold in protocol.folds:
        for cohort in fold.test.solo():
            person = _Person(runner, cohort, fold.name)
            for variant in rows:
                person.add_to(findings[variant.name], variant)
        for found in findings.values():
            found.trials += [runner.scored(x, fold.name, NOT_ENROLLED).trial() for x in fold.test.unenrolled]
    return findings


class _Person:
    def __init__(self, runner: RecipeRunner, cohort: Cohort, fold: str) -> None:
        self._runner, self._fold = runner, fold
        self._recipe = replace(runner.recipe, policy=replace(runner.recipe.policy, slack=None))
        self._views = tuple(view.name for view in runner.recipe.features.views)
        self._probes = {probe: runner.observe(probe) for probe in cohort.probes}
        ((subject, items),) = cohort.enrolment.items()
        self._samples, self._refusal = None, ENROLMENT_REFUSED
        if any(runner.observe(item, len(items)) is None for item in items):
            self._refusal = NOT_ENROLLED
        elif (fold, subject) not in runner.refused:
            enrolled = list({one.digest: one for one in runner.enrolments(items)}.values())
            self._samples = (
                one_class.genuine_rows(Group(enrolled), self._views),
                enrolled[0].widths(self._views),
            )

    def add_to(self, findings: Findings, variant: Variant) -> None:
        try:
            model = None if self._samples is None else variant.fit(*self._samples)
        except EnrolmentError:
            model = None
        for probe, seen in self._probes.items():
            for judged in self._judge(model, seen, variant.by_frame):
                findings.trials.append(self._runner.scored(probe, self._fold, judged).trial())
        frames = [seen.rows(self._views) for seen in self._probes.values() if seen]
        if variant.timed and model and model.kept is not None and frames:
            batch = np.vstack(frames)
            findings.kept.append(model.kept)
            findings.seconds.append(
                min(timeit.repeat(partial(model.score, batch), number=1, repeat=3)) / len(batch)
            )

    def _judge(
        self, model: Fitted | None, seen: Observation | None, by_frame: bool
    ) -> Iterator[Judged | str]:
        if seen is None or model is None:
            yield UNREADABLE if seen is None else self._refusal
            return
        scores = model.score(seen.rows(self._views)) if len(seen) else np.empty(0)
        if not by_frame:
            yield Judged(self._recipe, seen, FaceScores(scores))
            return
        for frame, box, score in zip(seen.frames, seen.boxes, scores, strict=True):
            alone = Observation(seen.media, (frame,), (box,), close_ups=(False,))
            yield Judged(self._recipe, alone, FaceScores(np.array([score])))
        yield from map(str, seen.faults)


def _raw(n_nonzero: int, theta: float | None, rows: np.ndarray, widths: Widths) -> Fitted:
    estimator = FisherNullSpace(widths, theta=theta, n_nonzero=n_nonzero or None).fit(rows)
    # In single precision, as a store's models score.
    return Fitted(replace(estimator.expansion_, support=rows[estimator.support_]), len(estimator.support_))


def _probabilistic(n_nonzero: int, theta: float | None, rows: np.ndarray, widths: Widths) -> Fitted:
    return Fitted(one_class.fit(rows, widths, n_nonzero, theta).probabilities)


def _one_view(
    fit: Callable[[np.ndarray, Widths], Fitted], number: int, rows: np.ndarray, widths: Widths
) -> Fitted:
    model = fit(split_views(rows, widths)[number], (widths[number],))
    return Fitted(lambda probes: model.score(split_views(probes, widths)[number]))


def _baseline(
    estimator: Callable[[Sequence[int]], SVDD | KernelPCA | GaussianProcess], rows: np.ndarray, widths: Widths
) -> Fitted:
    return Fitted(estimator(widths).fit(rows).score_samples)
