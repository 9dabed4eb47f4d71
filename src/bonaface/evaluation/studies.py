"""The studies of the kernel Fisher null-space paper: other one-class models, on features that are already cached."""

import timeit
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from bonaface.errors import EnrolmentError
from bonaface.evaluation.observations import NOT_ENROLLED, UNREADABLE, Observation
from bonaface.evaluation.protocols import Cohort, Protocol
from bonaface.evaluation.runner import ENROLMENT_REFUSED, Evidence, Runner
from bonaface.evaluation.trials import Trial
from bonaface.features.extractor import Features
from bonaface.kernel import SVDD, FisherNullSpace, GaussianProcess, KernelPCA
from bonaface.kernel.gaussian import split_views
from bonaface.recipes.recipe import OneClass, Recipe
from bonaface.visible.model import Scorer
from bonaface.visible.records import join_samples
from bonaface.visible.samples import Kind, Samples
from bonaface.visible.training import MAX_ONE_CLASS_ROWS, fit_subject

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
    fit: Callable[[Samples], Fitted]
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
    size = recipe.model.n_nonzero if isinstance(recipe.model, OneClass) else OneClass().n_nonzero
    raw, probabilistic = partial(_raw, size), partial(_probabilistic, _one_class(recipe, size))
    if study == "kernels":
        singles = [Variant(view.name, partial(_one_view, raw, n)) for n, view in enumerate(recipe.views)]
        return [*singles, Variant("All views", raw)]
    if study == "sparsity":
        return [Variant(str(n or DENSE), partial(_raw, n), timed=True) for n in (*NON_ZEROS, 0)]
    if study == "aggregation":
        return [
            Variant("Single frames", raw, by_frame=True),
            Variant("Mean of raw scores", raw),
            Variant("Mean of probabilities", probabilistic),
        ]
    baselines = [Variant(name, partial(_baseline, model)) for name, model in BASELINES.items()]
    return [*baselines, Variant(FISHER, probabilistic)]


def run_study(study: str, runner: Runner, protocol: Protocol) -> dict[str, Findings]:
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
    def __init__(self, runner: Runner, cohort: Cohort, fold: str) -> None:
        self._runner, self._fold, self._recipe = runner, fold, _one_class(runner.recipe)
        self._probes = {probe: runner.observe(probe) for probe in cohort.probes}
        ((subject, enrolment),) = cohort.enrolment.items()
        self._samples = None
        if (fold, subject) not in runner.refused:
            self._samples = join_samples(runner.captures(enrolment)).thinned(
                {Kind.GENUINE: MAX_ONE_CLASS_ROWS}
            )

    def add_to(self, findings: Findings, variant: Variant) -> None:
        try:
            model = None if self._samples is None else variant.fit(self._samples)
        except EnrolmentError:
            model = None
        for probe, seen in self._probes.items():
            for evidence in self._evidence(model, seen, variant.by_frame):
                findings.trials.append(self._runner.scored(probe, self._fold, evidence).leniently())
        frames = [seen.features.rows for seen in self._probes.values() if seen and seen.features]
        if variant.timed and model and model.kept is not None and frames:
            batch = np.vstack(frames)
            findings.kept.append(model.kept)
            findings.seconds.append(
                min(timeit.repeat(partial(model.score, batch), number=1, repeat=3)) / len(batch)
            )

    def _evidence(
        self, model: Fitted | None, seen: Observation | None, by_frame: bool
    ) -> Iterator[Evidence | str]:
        if seen is None or model is None:
            yield UNREADABLE if seen is None else ENROLMENT_REFUSED
            return
        scores = np.empty(0) if seen.features is None else model.score(seen.features.rows)
        if not by_frame:
            yield Evidence(self._recipe, seen.survey, scores, 0.0)
            return
        for sighting, score in zip(seen.survey.usable, scores, strict=True):
            yield Evidence(
                self._recipe, replace(seen.survey, usable=[sighting], faults=[]), np.array([score]), 0.0
            )
        yield from map(str, seen.survey.faults)


def _one_class(recipe: Recipe, n_nonzero: int = 0) -> Recipe:
    return recipe.model_copy(update={"model": OneClass(n_nonzero=n_nonzero), "experts": ()})


def _raw(n_nonzero: int, samples: Samples) -> Fitted:
    rows = samples.of_kind(Kind.GENUINE)
    estimator = FisherNullSpace(samples.widths, n_nonzero=n_nonzero or None).fit(rows)
    # In single precision, as a store's models score.
    return Fitted(replace(estimator.expansion_, support=rows[estimator.support_]), len(estimator.support_))


def _probabilistic(recipe: Recipe, samples: Samples) -> Fitted:
    scorer = Scorer(recipe, [fit_subject(recipe, samples)])
    return Fitted(lambda rows: scorer.total(scorer.shares(Features(rows, samples.widths, np.empty(0)))))


def _one_view(fit: Callable[[Samples], Fitted], number: int, samples: Samples) -> Fitted:
    def view(rows: np.ndarray) -> np.ndarray:
        return split_views(rows, samples.widths)[number]

    model = fit(Samples(view(samples.rows), samples.kinds, (samples.widths[number],)))
    return Fitted(lambda rows: model.score(view(rows)))


def _baseline(
    estimator: Callable[[Sequence[int]], SVDD | KernelPCA | GaussianProcess], samples: Samples
) -> Fitted:
    return Fitted(estimator(samples.widths).fit(samples.of_kind(Kind.GENUINE)).score_samples)
