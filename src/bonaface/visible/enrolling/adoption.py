"""Giving a store its recipe: with its first enrolment, from an import, or because its owner changes it."""

import json
from typing import TYPE_CHECKING

from bonaface.errors import InputError
from bonaface.observations import Observation
from bonaface.recipes.availability import bound_to, pin_hashes, runnable
from bonaface.recipes.recipe import Recipe
from bonaface.visible.judging.site import Site

if TYPE_CHECKING:
    from bonaface.store.transaction import Transaction


def require_same_features(stored: Recipe, other: Recipe) -> None:
    """Both have their hashes pinned."""
    detectors = {stored.detector, other.detector} - {"auto"}
    if len(detectors) > 1 or stored.features.definitions != other.features.definitions:
        raise InputError(
            f"the store was made with the recipe {stored.name!r} and the {stored.detector} detector, and this "
            f"{other.name!r} with {other.detector} differs from it in what it measures; a store has one recipe, so "
            "use the store's, or change it with `bonaface recipe apply`"
        )


def require_wanted(stored: Recipe, wanted: Recipe | None) -> None:
    """An enrolment that names a recipe expects to be judged by it."""
    if wanted is not None:
        require_same_features(stored, pin_hashes(wanted))
        if stored.policy != wanted.policy:
            raise InputError(
                f"the store has the recipe {stored.name!r}, and the policy of this {wanted.name!r} differs from it; "
                "enrol without naming one, or change the store's with `bonaface recipe apply`"
            )


def adopt(site: Site, db: Transaction, recipe: Recipe) -> None:
    """Before adding rows that were measured by this pinned recipe. A store that has a policy keeps it."""
    if (stored := site.recipe_in(db.read_state())) is not None:
        require_same_features(stored, recipe)
        recipe = _bound_like(stored, recipe)
    db.set_recipe(json.dumps(recipe.overrides))


def _bound_like(recipe: Recipe, other: Recipe) -> Recipe:
    return bound_to(recipe, other.detector == "yunet", other.features.needs_pair)


def apply(site: Site, recipe: Recipe | None) -> list[str]:
    """Change the store's recipe. Return who has no enrolment with all of its features."""
    if recipe is None:
        raise InputError("give a recipe or a preset to apply")
    recipe = pin_hashes(recipe)
    needed = runnable(recipe).features.names
    site.stored_recipe()
    with site.store.writing() as db:
        old = site.recipe_in(db.read_state())
        assert old is not None
        db.set_recipe(json.dumps(_bound_like(recipe, old).overrides))
        before, after = old.features.definitions, recipe.features.definitions
        if before == after:
            return []
        # Rows that the recipe no longer measures are set aside under their definition, and return if it does.
        names = {name: f"{name}@{digest}" for name, digest in before.items() if after.get(name) != digest}
        names |= {f"{name}@{digest}": name for name, digest in after.items()}
        ready = set[str | None]()

        def convert(name: str | None, samples: bytes) -> bytes:
            try:
                observation = Observation.from_bytes(samples).renamed(names)
            except ValueError:
                return samples  # It is named as damaged when it is used.
            if observation.has(needed):
                ready.add(name)
            return observation.to_bytes()

        db.rewrite_samples(convert)
        return sorted(set(db.names()) - ready)
