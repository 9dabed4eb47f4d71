"""Reading a store's records as recipes, samples and models."""

from collections.abc import Sequence
from functools import lru_cache

import sqlalchemy as sa
from pydantic import ValidationError

from bonaface.errors import InputError, StoreError
from bonaface.recipes.recipe import Recipe
from bonaface.store import queries
from bonaface.store.queries import Capture, Site
from bonaface.visible.model import Model
from bonaface.visible.samples import Samples

# A recipe stays the same recipe under another name, and with its files in another place.
_LABELS = {"name": True, **{part: {"__all__": {"encoder": {"file"}}} for part in ("views", "experts")}}


@lru_cache(maxsize=16)
def parse_recipe(text: str) -> Recipe:
    try:
        return Recipe.model_validate_json(text)
    except ValidationError as error:
        raise StoreError("the store's recipe is damaged, or from a newer release of bonaface") from error


def recipe_of(site: Site, store: str) -> Recipe:
    """The recipe of the store of this name, which has none before its first enrolment."""
    if site.recipe is None:
        raise StoreError(f"nobody has been enrolled in {store}")
    return parse_recipe(site.recipe)


def require_same_recipe(stored: Recipe, wanted: Recipe) -> None:
    if stored.model_dump(exclude=_LABELS) != wanted.model_dump(exclude=_LABELS):  # type: ignore[arg-type]
        raise InputError(
            f"the store was made with the recipe {stored.name!r} and the {stored.detector} detector, and this "
            f"{wanted.name!r} with {wanted.detector} differs from it; a store has one recipe, so use a new store"
        )


def join_samples(captures: Sequence[Capture]) -> Samples:
    return Samples.join([Samples.from_bytes(capture.samples) for capture in captures])


def subject_model(db: sa.Connection, name: str) -> Model:
    return Model.from_bytes(queries.read_model(db, name), join_samples(queries.read_captures(db, name)))


def cohort_model(db: sa.Connection) -> Model:
    samples, model = queries.read_cohort(db)
    return Model.from_bytes(model, Samples.from_bytes(samples))
