"""The one scoring path, from a presentation to its result."""

import threading
from dataclasses import dataclass
from functools import partial

import numpy as np
import sqlalchemy as sa
from cachetools import LRUCache, cached

from bonaface.errors import InputError
from bonaface.features.extractor import Features, extract
from bonaface.media.presentations import Presentation
from bonaface.results import Result
from bonaface.store import queries
from bonaface.store.database import Database
from bonaface.visible.decision import decide
from bonaface.visible.model import Model, Scorer
from bonaface.visible.records import cohort_model, recipe_of, subject_model
from bonaface.visible.survey import Survey, look, survey

CACHED_MODELS = 32


@dataclass(frozen=True, eq=False)
class Judgement:
    """A result with its evidence: the score of each usable sighting, and each view's share of it."""

    result: Result
    survey: Survey
    scores: np.ndarray
    shares: np.ndarray


@dataclass(frozen=True, eq=False)
class Judge:
    """Judges presentations for one claim, by the store as it was when the judge was made."""

    scorer: Scorer
    threshold: float
    device: str = "cpu"

    def __call__(self, presentation: Presentation) -> Judgement:
        recipe = self.scorer.recipe
        found = survey(presentation, recipe.probe_frames, partial(look, recipe))
        return self.weigh(found, extract(recipe, found.shots, self.device) if found.usable else None)

    def weigh(self, found: Survey, features: Features | None) -> Judgement:
        """Judge from the features of the usable sightings, which batch runs extract elsewhere and cache."""
        recipe = self.scorer.recipe
        shares = np.empty((0, len(recipe.names)))
        if features is not None:
            shares, views = self.scorer.shares(features), len(recipe.views)
            # The views know nothing about a close-up: they leave it on the threshold, for the experts to move.
            shares[[sighting.close_up for sighting in found.usable], :views] = self.threshold / views
        scores = self.scorer.total(shares)
        return Judgement(decide(recipe, found, scores, self.threshold), found, scores, shares)


class Bench:
    """Makes judges from a store. Every call asks the store for versions, so another process's change shows at once."""

    def __init__(self, store: Database, device: str) -> None:
        self._store, self._device = store, device
        cache: LRUCache[str, Model] = LRUCache(CACHED_MODELS)
        self._model = cached(cache, key=lambda db, name, version: version, lock=threading.Lock())(_load_model)

    def judge(self, name: str | None) -> Judge:
        """For a claim to be `name`, or for anyone if it is None."""
        with self._store.reading() as db:
            site = queries.read_site(db, name)
            if name is not None and site.subject_version is None:
                raise queries.unknown_subject(name)
            recipe = recipe_of(site, self._store.name)
            versions = (name, site.subject_version), (None, site.cohort_version)
            models = [self._model(db, owner, version) for owner, version in versions if version is not None]
        if not models:
            raise InputError(
                "judging someone who is not enrolled needs a store of the contrast model, "
                "with an enrolment that is not flagged"
            )
        scorer = Scorer(recipe, models)
        return Judge(scorer, scorer.threshold if site.threshold is None else site.threshold, self._device)

    def forget(self) -> None:
        self._model.cache_clear()


def _load_model(db: sa.Connection, name: str | None, version: str) -> Model:
    return cohort_model(db) if name is None else subject_model(db, name)
