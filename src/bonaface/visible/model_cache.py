"""Scorers for a store. Every call asks the store for versions, so another process's change shows at once."""

import threading
from typing import TYPE_CHECKING, Any

from cachetools import LRUCache, cached

from bonaface import visible
from bonaface.errors import unknown_subject
from bonaface.features.availability import runnable
from bonaface.media.frames import spread
from bonaface.recipes.recipe import Recipe
from bonaface.store.database import Database
from bonaface.visible.cues.cue import Enrolments, Group
from bonaface.visible.scorer import Scorer

if TYPE_CHECKING:
    from bonaface.store.contents import Site
    from bonaface.store.transaction import Transaction


CACHED_SCORERS = 32
MAX_OWN_ENROLMENTS = 64  # A person with more is judged by so many, spread from their first to their last.


def _latest(count: int) -> Any:
    """A function of a key and of how to make its value, which remembers so many."""
    return cached(LRUCache(count), key=lambda key, make: key, lock=threading.Lock())(lambda key, make: make())


class ModelCache:
    """`first_recipe` serves until the store has one of its own."""

    def __init__(self, store: Database, first_recipe: Recipe) -> None:
        self._store, self._first_recipe = store, first_recipe
        self._scorers, self._sites = _latest(CACHED_SCORERS), _latest(1)
        self._last_recipe: str | None = None

    def scorer(self, name: str | None) -> Scorer:
        """For a claim to be `name`, or for anyone if it is None."""
        scorer = self.any_scorer(name)
        scorer.require_admitting()
        return scorer

    def any_scorer(self, name: str | None) -> Scorer:
        """As `scorer`, even if it has no cue that could admit anyone."""
        if name is None and not self._store.exists:
            return Scorer(runnable(self._first_recipe), Enrolments())
        # Most calls find the recipe that the last one did. A download, which may be slow, stays out of transactions.
        stored = self._last_recipe
        recipe = None if stored is None else runnable(visible.records.parse_recipe(stored))
        with self._store.reading() as db:
            site = db.read_site(name)
            if name is not None and site.subject_version is None:
                raise unknown_subject(name)
            if recipe is not None and site.recipe == stored:
                key = site, recipe.detector, len(recipe.cues)
                return self._scorers(key, lambda: self._load(db, name, recipe, site))
        if site.recipe is None:
            return Scorer(runnable(self._first_recipe), Enrolments())
        self._last_recipe = site.recipe
        return self.any_scorer(name)

    def forget(self) -> None:
        self._scorers.cache_clear()
        self._sites.cache_clear()

    def _load(self, db: Transaction, name: str | None, recipe: Recipe, site: Site) -> Scorer:
        groups = self._sites(
            site.cohort_version, lambda: (visible.cohort.read_site(db), visible.cohort.read_taught(db))
        )
        own = None
        if name is not None:
            found = db.read_enrolments(name)
            own = Group(
                [visible.records.enrolled(found[n], name) for n in spread(len(found), MAX_OWN_ENROLMENTS)]
            )
        return Scorer(recipe, Enrolments(own, *groups), site.threshold)
