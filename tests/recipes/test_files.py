import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bonaface.errors import InputError
from bonaface.recipes.files import read_recipe
from bonaface.recipes.presets import PRESETS, REGIONS
from bonaface.recipes.recipe import Recipe

OWN = """
[[views]]
name = "face"
region = "R1"
encoder = { kind = "onnx", file = 'nets\\mine.onnx', size = 96 }
"""


def read(folder, text):
    (folder / "mine.toml").write_bytes(text.encode())
    return read_recipe(folder / "mine.toml")


@pytest.mark.parametrize("text", [OWN, "\ufeff" + OWN.replace("\n", "\r\n")], ids=["clean", "notepad"])
def test_regions_and_paths_are_spelled_out(text, tmp_path):
    (view,) = read(tmp_path, text).views
    assert (view.region, view.encoder.file) == (REGIONS["R1"], str(tmp_path / "nets" / "mine.onnx"))


def test_a_recipe_can_change_one_setting_of_a_preset(tmp_path):
    recipe = read(tmp_path, 'preset = "paper"\n[model]\nn_nonzero = 10')
    assert (recipe.name, recipe.model.n_nonzero, recipe.views) == ("mine", 10, PRESETS["paper"].views)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "views"),
        ("preset = default", "line 1"),
        ('preset = "best"', "no preset 'best'"),
        ('preset = "default"\nmin_contxt = 0.1', "min_contxt"),
        ('preset = "default"\n[model]\nthreshold = nan', "threshold"),
        (OWN.replace("R1", "R9"), "no region 'R9'"),
        (OWN + OWN, "same name"),
    ],
)
def test_a_mistake_is_named(text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


@given(
    st.sampled_from([*Recipe.model_fields, "preset"]), st.sampled_from(["0", "-1.5", '"x"', "[{}]", "{a=1}"])
)
def test_any_value_gives_a_recipe_or_one_line(tmp_path_factory, key, value):
    try:
        assert read(tmp_path_factory.mktemp("recipe"), f"{key} = {value}\n{OWN}").views
    except InputError as error:
        assert "\n" not in str(error)


@pytest.mark.parametrize("name", PRESETS)
def test_presets_survive_being_stored(name):
    assert Recipe.model_validate_json(PRESETS[name].model_dump_json()) == PRESETS[name]


@pytest.mark.parametrize(
    "text",
    [
        "a" + ".a" * 3000 + " = 1",
        "a" + """ . "b.\\"" . 'c'""" * 1500 + " = 1",
        "[a" + ".a" * 3000 + "]",
        "a = " + "[" * 3000 + "]" * 3000,
        "a = " + "{a = " * 3000 + "1" + "}" * 3000,
    ],
    ids=["keys", "quoted keys", "header", "arrays", "tables"],
)
def test_deep_nesting_is_refused_in_little_memory(text, tmp_path):
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="nested too deeply"):
            read(tmp_path, text)
        assert tracemalloc.get_traced_memory()[1] < 5e6
    finally:
        tracemalloc.stop()
