"""A store as it judges on this machine. Every call asks it for versions, so another process's change shows at once."""

import logging
import threading
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from cachetools import LRUCache, cached

from bonaface.cues.cue import Enrolments, Group
from bonaface.errors import StoreError, unknown_subject
from bonaface.features.matchers import BUILT_IN, Matcher
from bonaface.media.frames import spread
from bonaface.media.presentations import Media, open_presentation
from bonaface.recipes.availability import runnable
from bonaface.recipes.extensions import Extensions
from bonaface.recipes.presets import DEFAULT
from bonaface.recipes.recipe import Recipe
from bonaface.store.contents import StoreState
from bonaface.store.database import Database
from bonaface.visible.judging import cohort, records
from bonaface.visible.judging.matching import Gallery
from bonaface.visible.judging.scorer import Scorer
from bonaface.visible.observing.observer import LazyObservation, observe

if TYPE_CHECKING:
    from bonaface.store.transaction import Transaction

UNUSED_RECIPE = "Warning: %s is judged by its own recipe, and not by %r. `bonaface recipe apply` changes it."
CACHED_SCORERS = 32
MAX_OWN_ENROLMENTS = 64  # A person with more is judged by so many, spread from their first to their last.


def _latest(count: int) -> Any:
    """A function of a key and of how to make its value, which remembers so many."""
    return cached(LRUCache(count), key=lambda key, make: key, lock=threading.Lock())(lambda key, make: make())


class Site:
    """`wanted` and `matcher` are the caller's recipe and matcher, which serve until the store has its own.

    Wherever a method takes a `name`, None stands for a stranger.
    """

    def __init__(
        self,
        store: Database,
        wanted: Recipe | None = None,
        device: str = "cpu",
        extensions: Extensions = (),
        matcher: Matcher | None = None,
        learns: bool = False,
    ) -> None:
        self.store, self.wanted, self.device, self.extensions = store, wanted, device, extensions
        self.named_matcher, self.learns = matcher, learns
        self._scorers, self._cohorts, self._galleries = _latest(CACHED_SCORERS), _latest(1), _latest(1)
        self._warn_of = _latest(1)

    def state(self, name: str | None = None) -> StoreState:
        if name is None and not self.store.exists:
            return StoreState()
        with self.store.reading() as db:
            return db.read_state(name)

    def recipe_in(self, state: StoreState) -> Recipe | None:
        return None if state.recipe is None else records.parse_recipe(state.recipe, self.extensions)

    def chosen_recipe(self) -> Recipe:
        """The store's or, before the first enrolment, the one that it will get."""
        return self.recipe_in(self.state()) or self.wanted or DEFAULT

    def stored_recipe(self) -> Recipe:
        with self.store.reading() as db:
            if (recipe := self.recipe_in(db.read_state())) is None:
                raise StoreError(f"nobody has been enrolled in {self.store.name}")
        return recipe

    def matcher(self) -> Matcher | None:
        return self.matcher_for(self.state().matcher)

    def matcher_for(self, stored: str | None) -> Matcher | None:
        """The one in force, where the store names this one. A store that has one is never used without it."""
        named = self.named_matcher
        if stored is None or (named and named.name == stored):
            return named
        if named is None and stored in BUILT_IN:
            return BUILT_IN[stored]()
        raise StoreError(
            f"{self.store.name} recognises people with the matcher {stored!r}: give that one as `matcher`, or erase "
            "its embeddings with `bonaface subjects forget-matcher`"
        )

    def gallery(self, db: Transaction | None = None) -> Gallery:
        """Everyone's embeddings."""
        if db is None:
            return self.store.read(self.gallery, Gallery([], np.empty(0)))
        return self._galleries(db.read_state().gallery_version, lambda: records.gallery(db.read_gallery()))

    def scorer(self, name: str | None) -> Scorer:
        self.store.require_if_named()
        scorer = self.any_scorer(name)
        scorer.require_admitting()
        return scorer

    def any_scorer(self, name: str | None) -> Scorer:
        """As `scorer`, even if it has no cue that could admit anyone."""
        state = self.state(name)
        if name is not None and state.subject_version is None:
            raise unknown_subject(name)
        if (stored := self.recipe_in(state)) is None:
            return Scorer(runnable(self.wanted or DEFAULT), Enrolments())
        if self.wanted and self.wanted.policy != stored.policy:
            warn = logging.getLogger("bonaface").warning
            self._warn_of(state.recipe, partial(warn, UNUSED_RECIPE, self.store.name, self.wanted.name))
        recipe = runnable(stored)  # It may download, which is too slow for a transaction.
        return self._scorers(
            (state.of_models, recipe.missing_models), partial(self._load, name, recipe, state)
        )

    def observe_to_store(self, recipe: Recipe, media: Media) -> LazyObservation:
        with open_presentation(media) as presentation:
            return observe(recipe, presentation, recipe.features.enrolment_frames, self.device, digest=True)

    def forget(self) -> None:
        for cache in self._scorers, self._cohorts, self._galleries:
            cache.cache_clear()

    def _load(self, name: str | None, recipe: Recipe, state: StoreState) -> Scorer:
        with self.store.reading() as db:
            if db.read_state(name) == state:
                members, taught = self._cohorts(
                    state.cohort_version, lambda: (cohort.read_members(db), cohort.read_taught(db))
                )
                own, with_learned = (None, None) if name is None else _own(db, name)
                enrolments = Enrolments(own, members, taught, with_learned=with_learned)
                return Scorer(recipe, enrolments, state.threshold, state.matcher)
        return self.any_scorer(name)  # The store has just changed.


def _own(db: Transaction, name: str) -> tuple[Group, Group | None]:
    """What operators enrolled, and the same with what was learned, if anything was."""
    found = db.read_enrolments(name)
    made = [one for one in found if not one.learned]
    own = [records.enrolled(made[place], name) for place in spread(len(made), MAX_OWN_ENROLMENTS)]
    learned = [records.enrolled(one, name) for one in found if one.learned]
    return Group(own), Group(own + learned) if learned else None
