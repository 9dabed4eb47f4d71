import pickle
from dataclasses import FrozenInstanceError, replace

import pytest

from bonaface.recipes.cues import Edges, Expert, Taught
from bonaface.recipes.networks import Region
from bonaface.recipes.presets import DEFAULT, PRESETS
from bonaface.recipes.recipe import Recipe
from bonaface.recipes.tables import from_table


@pytest.mark.parametrize("recipe", PRESETS.values(), ids=PRESETS)
def test_a_recipe_is_the_same_however_it_was_made(recipe):
    for copy in (Recipe.checked(recipe.to_table()), pickle.loads(pickle.dumps(recipe)), replace(recipe)):
        assert (copy, hash(copy)) == (recipe, hash(recipe))


def test_settings_differ_by_any_field_and_by_kind():
    assert Edges(name="a") != Edges(name="a", limit=0.5)
    assert Expert(name="a", features=("x",)) != Taught(name="a", features=("x",))


def test_the_repr_which_keys_caches_has_every_field_in_order():
    assert repr(Region(width=2, height=3, centre_y=1)) == "Region(centre_y=1, width=2, height=3)"


def test_settings_cannot_be_changed():
    with pytest.raises(FrozenInstanceError):
        DEFAULT.threshold = 0
    with pytest.raises(FrozenInstanceError):
        del DEFAULT.cues


@pytest.mark.parametrize(("values", "message"), [({}, "needs 'name'"), ({"nme": "a"}, "has no 'nme'")])
def test_a_missing_or_mistyped_field_is_named(values, message):
    with pytest.raises(TypeError, match=message):
        Edges(**values)


def test_there_are_more_simulations_without_the_pair_unless_the_recipe_says_how_many():
    own = from_table({"preset": "default", "model": {"simulations": 10}})
    assert [recipe.simulations for one in (DEFAULT, own) for recipe in (one, one.without_pair())] == [
        24,
        32,
        10,
        10,
    ]
