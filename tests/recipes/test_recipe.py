import pickle

import pytest

from bonaface.recipes.overrides import overridden, recipe_from
from bonaface.recipes.presets import DEFAULT, PRESETS


@pytest.mark.parametrize("recipe", PRESETS.values(), ids=PRESETS)
def test_a_recipe_is_the_same_however_it_was_made(recipe):
    for copy in overridden(recipe), pickle.loads(pickle.dumps(recipe)):
        assert (copy, hash(copy)) == (recipe, hash(recipe))


def test_there_are_more_simulations_without_the_pair_unless_the_recipe_says_how_many():
    own = recipe_from({"preset": "default", "model": {"simulations": 10}})
    counts = [recipe.simulations for one in (DEFAULT, own) for recipe in (one, one.without_pair())]
    assert counts == [24, 32, 10, 10]


def test_a_recipe_keeps_what_was_written_and_nothing_of_its_preset():
    table = {"preset": "default", "cues": {"familiarity": {"weight": 0.25}}}
    recipe = recipe_from(table)
    assert recipe.overrides == table
    assert recipe.features == DEFAULT.features
    assert [cue.name for cue in recipe.policy.cues if cue not in DEFAULT.policy.cues] == ["familiarity"]
