"""Running a protocol as a deployment would: people are enrolled in real stores, and probes judged by them."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from bonaface.errors import EnrolmentError, LimitError, MediaError
from bonaface.evaluation.cache import FeatureCache
from bonaface.evaluation.datasets import Dataset
from bonaface.evaluation.engines import Engine, Progress
from bonaface.evaluation.observations import UNREADABLE, Job, Observation
from bonaface.evaluation.protocols import Cohort, Presentations, Protocol, by_subject
from bonaface.evaluation.trials import Trial
from bonaface.manifests import Presentation
from bonaface.recipes.recipe import Recipe
from bonaface.store.database import Database
from bonaface.store.queries import Capture, clean_name
from bonaface.visible import roster
from bonaface.visible.decision import decide
from bonaface.visible.judge import Bench, Judge
from bonaface.visible.survey import Survey

ENROLMENT_REFUSED = "enrolment_refused"


@dataclass(frozen=True, eq=False)
class Evidence:
    """A probe's score for each usable frame, and the threshold of the model that gave them."""

    recipe: Recipe
    survey: Survey
    scores: np.ndarray
    threshold: float


@dataclass(frozen=True, eq=False)
class Scored:
    """A probe in a fold, with its evidence or the reason that there is none."""

    probe: Presentation
    name: str
    fold: str
    evidence: Evidence | str

    def trial(self, threshold: float | None = None) -> Trial:
        """The product's decision at this threshold, or at its own."""
        if isinstance(found := self.evidence, str):
            return Trial.of(self.probe, found, self.fold, self.name)
        threshold = found.threshold if threshold is None else threshold
        result = decide(found.recipe, found.survey, found.scores, threshold)
        return Trial.of(self.probe, result, self.fold, self.name)

    def leniently(self) -> Trial:
        """The trial at a threshold that every score meets: live, unless no threshold would make it so."""
        return self.trial(
            None if isinstance(self.evidence, str) else float(self.evidence.scores.min(initial=0))
        )


class Runner:
    """Runs the cohorts of one protocol from cached features.

    Attributes
    ----------
    site : whether a cohort shares one store. Otherwise each person has their own.
    unreadable : the message for each file that could not be read, by its name in the dataset.
    refused : the message for each refused enrolment, by fold and subject.
    """

    def __init__(self, dataset: Dataset, recipe: Recipe, features: FeatureCache, *, site: bool) -> None:
        self.dataset, self.recipe, self.features, self.site = dataset, recipe, features, site
        self.unreadable: dict[str, str] = {}
        self.refused: dict[tuple[str, str], str] = {}
        self._annotations = cache(dataset.annotations)

    def extract(self, protocol: Protocol, engine: Engine, progress: Progress) -> None:
        self.features.fill(self._jobs(protocol), engine, progress)

    def run(self, cohort: Cohort, fold: str) -> list[Scored]:
        return [scored for part in self._stores(cohort) for scored in self._run_store(part, fold)]

    def job(self, item: Presentation, among: int | None = None) -> Job:
        """For a probe or, `among` so many presentations of its subject, for an enrolment."""
        job = Job(item.path, self.recipe.probe_frames, annotations=self._annotations(item))
        return job if among is None else job.as_enrolment(self.recipe, among)

    def observe(self, item: Presentation, among: int | None = None) -> Observation | None:
        """None, with a note in `unreadable`, if the file or its annotations cannot be read."""
        try:
            return self.features[self.job(item, among)]
        except MediaError as error:
            self.unreadable[self.dataset.name_of(item)] = self._tidy(error)
            return None

    def captures(self, items: Presentations) -> list[Capture]:
        """What one call of `Verifier.enroll` would store: nothing if any presentation is refused."""
        captures: dict[str, Capture] = {}
        for item, observation in [(item, self.observe(item, len(items))) for item in items]:
            if observation is None:
                raise EnrolmentError(self.unreadable[self.dataset.name_of(item)])
            captures.setdefault(observation.digest, observation.capture())
        return list(captures.values())

    def scored(self, probe: Presentation, fold: str, evidence: Evidence | str) -> Scored:
        return Scored(probe, self.dataset.name_of(probe), fold, evidence)

    def _stores(self, cohort: Cohort) -> list[Cohort]:
        return [cohort] if self.site and cohort.probes else cohort.solo()

    def _jobs(self, protocol: Protocol) -> Iterator[Job]:
        for cohort in (
            part for fold in protocol.folds for whole in fold.cohorts for part in self._stores(whole)
        ):
            enrolments = [(item, len(items)) for items in cohort.enrolment.values() for item in items]
            for item, among in (*enrolments, *((probe, None) for probe in cohort.probes)):
                try:
                    yield self.job(item, among)
                except MediaError:
                    continue  # Its annotations are damaged, which `observe` reports.

    def _run_store(self, cohort: Cohort, fold: str) -> Iterator[Scored]:
        with (
            tempfile.TemporaryDirectory(prefix=".store-", dir=self.features.folder) as folder,
            closing(Database(Path(folder, "people.db"))) as store,
        ):
            for subject, items in cohort.enrolment.items():
                try:
                    roster.enrol(store, self.recipe, clean_name(subject), self.captures(items))
                except (EnrolmentError, LimitError) as error:
                    self.refused[fold, subject] = self._tidy(error)
            bench = Bench(store, "cpu")
            for subject, probes in by_subject(cohort.probes).items():
                judge = None if (fold, subject) in self.refused else bench.judge(clean_name(subject))
                for probe in probes:
                    yield self.scored(probe, fold, self._weigh(judge, probe))

    def _weigh(self, judge: Judge | None, probe: Presentation) -> Evidence | str:
        if (seen := self.observe(probe)) is None:
            return UNREADABLE
        if judge is None:
            return ENROLMENT_REFUSED
        return Evidence(
            self.recipe, seen.survey, judge.weigh(seen.survey, seen.features).scores, judge.threshold
        )

    def _tidy(self, error: Exception) -> str:
        """A report travels, and need not show where the dataset is kept."""
        return str(error).replace(f"{self.dataset.root}{os.sep}", "")
