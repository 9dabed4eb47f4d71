"""A store as it judges on this machine. Every call asks it for versions, so another process's change shows at once."""

import logging
import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from cachetools import LRUCache, cached

from bonaface.cues.cue import Enrolments, Group
from bonaface.errors import StoreError, unknown_subject
from bonaface.media.frames import spread
from bonaface.media.presentations import Media, Presentation, Still, open_presentation
from bonaface.recipes.availability import runnable
from bonaface.recipes.extensions import Extensions
from bonaface.recipes.presets import DEFAULT
from bonaface.recipes.recipe import Recipe
from bonaface.results import Reason, Result
from bonaface.store.contents import StoreState
from bonaface.store.database import Database
from bonaface.visible.judging import cohort, records
from bonaface.visible.judging.scorer import Judgement, Scorer
from bonaface.visible.observing.group_picture import GroupPicture
from bonaface.visible.observing.inspection import Inspection, inspect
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
    """`wanted` is the recipe that the caller named, which serves until the store has one of its own.

    Wherever a method takes a `name`, None stands for a stranger.
    """

    def __init__(
        self, store: Database, wanted: Recipe | None = None, device: str = "cpu", extensions: Extensions = ()
    ) -> None:
        self.store, self.wanted, self.device, self.extensions = store, wanted, device, extensions
        self._scorers, self._cohorts = _latest(CACHED_SCORERS), _latest(1)
        self._last_recipe: str | None = None

    def state(self, name: str | None = None) -> StoreState:
        if name is None and not self.store.exists:
            return StoreState(None, None, None, None)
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

    def scorer(self, name: str | None) -> Scorer:
        self.store.require_if_named()
        scorer = self.any_scorer(name)
        scorer.require_admitting()
        return scorer

    def any_scorer(self, name: str | None) -> Scorer:
        """As `scorer`, even if it has no cue that could admit anyone."""
        # Most calls find the recipe that the last one did. A download, which may be slow, stays out of transactions.
        stored = self._last_recipe
        recipe = runnable(records.parse_recipe(stored, self.extensions)) if stored else None
        if name is not None or self.store.exists:
            with self.store.reading() as db:
                state = db.read_state(name)
                if name is not None and state.subject_version is None:
                    raise unknown_subject(name)
                if recipe is not None and state.recipe == stored:
                    return self._scorers(
                        (state, recipe.missing_models), lambda: self._load(db, name, recipe, state)
                    )
            if state.recipe is not None:
                self._last_recipe = state.recipe
                if (
                    self.wanted
                    and self.wanted.policy != records.parse_recipe(state.recipe, self.extensions).policy
                ):
                    logging.getLogger("bonaface").warning(UNUSED_RECIPE, self.store.name, self.wanted.name)
                return self.any_scorer(name)
        return Scorer(runnable(self.wanted or DEFAULT), Enrolments())

    def judge(
        self,
        name: str | None,
        media: Media,
        box: Sequence[float] | None = None,
        seconds: Sequence[float] | None = None,
    ) -> Judgement:
        scorer = self.scorer(name)
        recipe = scorer.recipe
        if box is not None:
            return scorer.judge(GroupPicture(recipe, media).observe(box, self.device))  # type: ignore[arg-type]
        with open_presentation(media) as presentation:
            return scorer.judge(
                observe(recipe, presentation.timed(seconds), recipe.policy.probe_frames, self.device)
            )

    def guide(self, media: Media) -> Reason | None:
        scorer = self.any_scorer(None)
        with open_presentation(media) as presentation:
            seen = inspect(scorer.recipe, next(presentation.read([0])))
        # A close-up can be judged, but less well. On some cameras every face is one.
        too_near = seen.close_up and not any(
            all(one.close_ups) for one in scorer.enrolments.site.observations
        )
        return seen.fault or (Reason.TOO_LITTLE_CONTEXT if too_near else None)

    def judge_faces(self, still: Still) -> list[Result]:
        scorer = self.scorer(None)
        picture = GroupPicture(scorer.recipe, still)
        results = [(scorer.judge(picture.observe(box, self.device)).result, box) for box in picture.boxes()]
        return [replace(result, box=result.box or tuple(map(round, box))) for result, box in results]

    def judge_frames(
        self,
        name: str | None,
        clip: Presentation,
        inspections: Sequence[Inspection] = (),
        objections: tuple[Reason, ...] = (),
    ) -> Result:
        """The frames of a live source, which may have been inspected already."""
        scorer, known = self.scorer(name), {one.frame: one for one in inspections}
        recipe, inspect = scorer.recipe, known.__getitem__ if known else None
        seen = observe(
            recipe,
            clip,
            recipe.policy.probe_frames,
            self.device,
            inspect_frame=inspect,
            objections=objections,
        )
        return scorer.judge(seen).result

    def observe_to_store(self, recipe: Recipe, media: Media) -> LazyObservation:
        with open_presentation(media) as presentation:
            return observe(recipe, presentation, recipe.features.enrolment_frames, self.device, identify=True)

    def forget(self) -> None:
        self._scorers.cache_clear()
        self._cohorts.cache_clear()

    def _load(self, db: Transaction, name: str | None, recipe: Recipe, state: StoreState) -> Scorer:
        groups = self._cohorts(
            state.cohort_version, lambda: (cohort.read_members(db), cohort.read_taught(db))
        )
        own = None
        if name is not None:
            found = db.read_enrolments(name)
            own = Group([records.enrolled(found[n], name) for n in spread(len(found), MAX_OWN_ENROLMENTS)])
        return Scorer(recipe, Enrolments(own, *groups), state.threshold)
