"""Running a protocol's cohorts: through real stores for a recipe, or through another system."""

import json
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from bonaface.batch.jobs import Extraction
from bonaface.cues.cue import Enrolments
from bonaface.errors import EnrolmentError, MediaError
from bonaface.evaluation.annotated import AnnotatedJob
from bonaface.evaluation.external.system import ENROLMENT_REFUSED, Answer, ExternalSystem, Probe
from bonaface.evaluation.protocols import Cohort, Presentations, Protocol, by_subject
from bonaface.evaluation.readings import Readings
from bonaface.evaluation.trials import Trial
from bonaface.manifests import ManifestRow
from bonaface.manifests.vocabulary import NOT_ENROLLED, UNREADABLE
from bonaface.names import clean_name
from bonaface.observations import Observation
from bonaface.recipes.overrides import overridden
from bonaface.recipes.recipe import Recipe
from bonaface.results import Reason, Result, Verdict
from bonaface.store.database import Database
from bonaface.visible.enrolling import enrolment
from bonaface.visible.judging.decision import FaceScores, decide
from bonaface.visible.judging.scorer import Scorer
from bonaface.visible.judging.site import Site


@dataclass(frozen=True, eq=False)
class Judged:
    """All that bonaface's decision reads."""

    recipe: Recipe
    observation: Observation
    scores: FaceScores

    @property
    def lowest(self) -> float:
        return float(self.scores.total.min(initial=0))

    def at(self, threshold: float) -> Result:
        return decide(self.recipe, self.observation, self.scores, threshold)


@dataclass(frozen=True)
class Rated:
    """Another system's one score."""

    lowest: float

    def at(self, threshold: float) -> Result:
        live = self.lowest >= threshold
        verdict, reasons = (Verdict.LIVE, ()) if live else (Verdict.ATTACK, (Reason.LOW_SCORE,))
        return Result(media="", verdict=verdict, score=self.lowest, threshold=threshold, reasons=reasons)


@dataclass(frozen=True, eq=False)
class Scored:
    """A probe in a fold, with its scores or the reason that there are none."""

    probe: ManifestRow
    name: str
    fold: str
    judged: Judged | Rated | str

    def trial(self, threshold: float | None = None) -> Trial:
        """By default at a threshold that every score meets: live, unless no threshold would make it so."""
        if isinstance(found := self.judged, str):
            return Trial.of(self.probe, found, self.fold, self.name)
        result = found.at(found.lowest if threshold is None else threshold)
        return Trial.of(self.probe, result, self.fold, self.name)


class Runner(ABC):
    """Runs the cohorts of one protocol. `refused` has the message for each refused enrolment, by fold and subject."""

    def __init__(self, readings: Readings, recipe: Recipe) -> None:
        self.readings, self.dataset, self.recipe = readings, readings.dataset, recipe
        self.refused: dict[tuple[str, str], str] = {}
        self._annotations = cache(self.dataset.annotations)

    @abstractmethod
    def extract(self, protocol: Protocol) -> None:
        """Read all of the protocol's files."""

    @abstractmethod
    def run(self, cohort: Cohort, fold: str) -> list[Scored]: ...

    @abstractmethod
    def facts(self) -> dict[str, str]:
        """What a reader of the report needs to know of the system."""

    def job(self, item: ManifestRow, enrolments: int | None = None) -> AnnotatedJob | MediaError:
        """For a probe or, if its subject has so many `enrolments`, for one of those."""
        frames = (
            self.recipe.policy.probe_frames if enrolments is None else self.recipe.features.enrolment_frames
        )
        simulations = 0 if enrolments is None else enrolment.simulations_for(self.recipe, enrolments)
        try:
            return AnnotatedJob(item.path, frames, simulations, self._annotations(item))
        except MediaError as error:
            return error

    def scored(self, probe: ManifestRow, fold: str, judged: Judged | Rated | str) -> Scored:
        return Scored(probe, self.dataset.name_of(probe), fold, judged)


class ExternalRunner(Runner):
    def __init__(self, readings: Readings, recipe: Recipe, system: ExternalSystem[Any]) -> None:
        super().__init__(readings, recipe)
        self.system = system

    def extract(self, protocol: Protocol) -> None:
        probes = [pair for cohort in protocol.cohorts for pair in self._probes(cohort)]
        self.readings.fill(self.system, (job for _, job in probes if job is not None))

    def run(self, cohort: Cohort, fold: str) -> list[Scored]:
        return [self.scored(probe, fold, self._rate(probe, job, fold)) for probe, job in self._probes(cohort)]

    def facts(self) -> dict[str, str]:
        return {"System": self.system.description, "Enrolment": "Used" if self.system.enrols else "Not used"}

    def _probes(self, cohort: Cohort) -> Iterator[tuple[ManifestRow, Probe | MediaError | None]]:
        """Person by person, so that each is enrolled once. There is no job for one who cannot be."""
        for subject, probes in by_subject(cohort.all_probes).items():
            enrolled = [self.job(item, 1) for item in cohort.enrolment.get(subject, ()) if self.system.enrols]
            for probe in probes:
                unenrolled = self.system.enrols and not enrolled
                yield probe, None if unenrolled else _claim(self.job(probe), *enrolled)

    def _rate(self, probe: ManifestRow, job: Probe | MediaError | None, fold: str) -> Rated | str:
        if job is None:
            return NOT_ENROLLED
        if (output := self.readings.get(probe, job)) is None:
            return UNREADABLE
        answer = Answer(*json.loads(output))
        if answer.cause or answer.reason == ENROLMENT_REFUSED:
            self.refused[fold, probe.subject] = self.readings.tidy(answer.cause)
        return answer.reason if answer.score is None else Rated(answer.score)


def _claim(*jobs: AnnotatedJob | MediaError) -> Probe | MediaError:
    """The first of the jobs, with the others as its enrolment."""
    made = []
    for job in jobs:
        if isinstance(job, MediaError):
            return job
        made.append(job)
    return Probe(**vars(made[0]), enrolment=tuple(made[1:]))


class RecipeRunner(Runner):
    """People are enrolled in real stores: a cohort in one with `site`, and otherwise each in their own."""

    def __init__(
        self, readings: Readings, recipe: Recipe, device: str = "cpu", *, site: bool = False
    ) -> None:
        super().__init__(readings, recipe)
        self.device, self.site = device, site

    def extract(self, protocol: Protocol) -> None:
        if any(cohort.strangers and not cohort.enrolment for cohort in protocol.cohorts):
            Scorer(self.recipe, Enrolments()).require_admitting()  # Now, and not hours later.
        parts = [part for cohort in protocol.cohorts for part in self._stores(cohort)]
        jobs = [
            self.job(item, len(items))
            for part in parts
            for items in part.enrolment.values()
            for item in items
        ]
        jobs += [self.job(probe) for part in parts for probe in part.probes + part.strangers]
        self.readings.fill(Extraction(self.recipe, self.device), jobs)

    def run(self, cohort: Cohort, fold: str) -> list[Scored]:
        claimed = [
            self.scored(probe, fold, self.judge(scorer, probe))
            for scorer, probes in self.claims(cohort, fold)
            for probe in probes
        ]
        return claimed + [self.scored(probe, fold, NOT_ENROLLED) for probe in cohort.unenrolled]

    def facts(self) -> dict[str, str]:
        recipe = self.recipe
        networks = dict.fromkeys(
            getattr(view.encoder, "model", view.encoder.kind) for view in recipe.features.views
        )
        own_boxes = "" if self.dataset.kind in ("manifest", "nuaa") else ", at the dataset's own positions"
        return {
            "Stores": "One for each cohort (site)" if self.site else "One for each person (solo)",
            "Recipe": f"{recipe.name}, through {', '.join(networks)}, on {self.device}",
            "Views": ", ".join(view.name for view in recipe.features.views),
            "Cues": ", ".join(cue.name for cue in recipe.policy.cues),
            "Photometric normalisation": ", ".join(
                dict.fromkeys(view.photometric for view in recipe.features.views)
            ),
            "Faces": f"Five landmarks from {recipe.detector}{own_boxes}. The paper's landmarks are OpenFace's.",
        }

    def claims(self, cohort: Cohort, fold: str) -> Iterator[tuple[Scorer | str, Presentations]]:
        """Enrol the cohort, and give the probes of each claim with its scorer, or with why it has none."""
        for part in self._stores(cohort):
            with (
                tempfile.TemporaryDirectory(prefix=".store-", dir=self.readings.folder) as folder,
                closing(Database(Path(folder, "people.db"))) as store,
            ):
                # The recipe as it was written, with any models that are missing.
                site = Site(store, overridden(self.recipe))
                refusals = {
                    subject: self._enrol(site, fold, subject, items)
                    for subject, items in part.enrolment.items()
                }
                for subject, probes in by_subject(part.probes).items():
                    yield refusals.get(subject) or site.scorer(clean_name(subject)), probes
                if part.strangers:
                    with store.writing():  # It is made even if nobody is enrolled.
                        pass
                    yield site.scorer(None), part.strangers

    def _enrol(self, site: Site, fold: str, subject: str, items: Presentations) -> str | None:
        """Why the person's probes cannot be judged, or None if they are enrolled."""
        try:
            enroller = enrolment.Enroller(site, subject, len(items))
            enroller.commit(enroller.record(one, one.with_simulations) for one in self.enrolments(items))
        except (EnrolmentError, MediaError) as error:
            self.refused[fold, subject] = self.readings.tidy(str(error))
            # If a file could not be read, no detector refused anything.
            return NOT_ENROLLED if isinstance(error, MediaError) else ENROLMENT_REFUSED
        return None

    def observe(self, item: ManifestRow, enrolments: int | None = None) -> Observation | None:
        """None if the file or its annotations cannot be read."""
        output = self.readings.get(item, self.job(item, enrolments))
        return None if output is None else Observation.from_bytes(output, str(item.path))

    def enrolments(self, items: Presentations) -> list[Observation]:
        """Of one person. Raises a `MediaError` if any cannot be read."""
        observations = [self.observe(item, len(items)) for item in items]
        for item, observation in zip(items, observations, strict=True):
            if observation is None:
                raise MediaError(self.readings.unreadable[self.dataset.name_of(item)])
        return [observation for observation in observations if observation is not None]

    def _stores(self, cohort: Cohort) -> list[Cohort]:
        return [cohort] if cohort.strangers or (self.site and cohort.probes) else cohort.solo()

    def judge(self, scorer: Scorer | str, probe: ManifestRow) -> Judged | str:
        if (seen := self.observe(probe)) is None:
            return UNREADABLE
        return scorer if isinstance(scorer, str) else Judged(scorer.recipe, seen, scorer.score(seen))
