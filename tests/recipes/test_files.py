import json
import re
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bonaface.cues import Contrast, Edges, Expert, OneClass
from bonaface.errors import InputError
from bonaface.recipes.files import read_recipe, to_toml
from bonaface.recipes.overrides import Overrides
from bonaface.recipes.presets import PRESETS, REGIONS
from bonaface.visible.judging.records import parse_recipe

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
    (view,) = read(tmp_path, text).features.views
    assert (view.region, view.encoder.file) == (REGIONS["R1"], str(tmp_path / "nets" / "mine.onnx"))


def test_a_recipe_can_change_one_setting_of_a_preset(tmp_path):
    recipe = read(tmp_path, 'preset = "paper"\n[model]\nn_nonzero = 10')
    assert (recipe.name, recipe.policy.cues[0].n_nonzero, recipe.features.views) == (
        "mine",
        10,
        PRESETS["paper"].features.views,
    )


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
        (OWN.replace("96", "5"), r"views\.0\.encoder\.size: "),
        (OWN.replace('"onnx"', '"os.system"'), r"views\.0\.encoder: there is no installed kind of encoder"),
        ('preset = "default"\n[model]\nsimulations = 0', r"model\.simulations: "),
        ('preset = "default"\n[model]\nn_nonzero = 3', r"model\.n_nonzero: "),
        ('preset = "default"\n[cues.edges]\nlimt = 0.5', r"cues\.edges\.limt: "),
        ('preset = "default"\n[cues.edge]\nlimit = 0.5', "no installed kind of cue 'edge'"),
        ('preset = "paper"\n[cues.one-class]\nenabled = false', "none is left"),
    ],
)
def test_a_mistake_is_named(text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


@given(
    st.sampled_from([*Overrides.model_fields]),
    st.sampled_from(["0", "-1.5", '"x"', "[{}]", "{a=1}"]),
)
def test_any_value_gives_a_recipe_or_one_line(tmp_path_factory, key, value):
    try:
        assert read(tmp_path_factory.mktemp("recipe"), f"{key} = {value}\n{OWN}").features.views
    except InputError as error:
        assert "\n" not in str(error)


@pytest.mark.parametrize("name", PRESETS)
def test_presets_survive_being_stored_and_shown(name, tmp_path):
    recipe = PRESETS[name]
    assert parse_recipe(json.dumps(recipe.overrides)) == recipe
    shown = to_toml(recipe)
    for text in shown, re.sub(r"^# (?!Its)", "", shown, flags=re.M):
        again = read(tmp_path, text)
        assert (again.features, again.policy) == (recipe.features, recipe.policy)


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


def test_every_recipe_in_the_docs_loads(tmp_path):
    pages = (Path(__file__).parents[2] / "docs").glob("*.md")
    blocks = [
        block for page in pages for block in re.findall(r"```toml\n(.*?)```", page.read_text("utf-8"), re.S)
    ]
    assert len([read(tmp_path, block) for block in blocks]) >= 2


def test_experts_are_added_to_a_presets_cues(tmp_path):
    expert = 'name = "mine"\nbox_scale = 2.7\nclose_ups = true\nweight = 0.2\n'
    expert += 'encoder = { file = "a.onnx", size = 80 }'
    recipe = read(tmp_path, f'preset = "default"\n[[experts]]\n{expert}')
    assert recipe.policy.cues == (
        Expert(name="mine", features=("mine",), weight=0.2, close_ups=True),
        *PRESETS["default"].policy.cues,
    )
    assert (recipe.features.classifiers[-1].box_scale, recipe.features.classifiers[-1].encoder.file) == (
        2.7,
        str(tmp_path / "a.onnx"),
    )


@pytest.mark.parametrize("start", ["", 'preset = "default"', 'preset = "paper"'])
def test_the_model_table_sets_the_cue_that_reads_the_views(tmp_path, start):
    settings = "threshold = 0.7, slack = 0.02, simulations = 9, theta = 3, ridge = 0.1, norm = 2"
    recipe = read(tmp_path, f'{start}\nmodel = {{ kind = "contrast", {settings} }}\n{OWN}')
    (cue,) = recipe.policy.cues_of(Contrast)
    assert (recipe.policy.threshold, recipe.policy.slack, recipe.policy.is_research) == (0.7, 0.02, False)
    assert (cue.features, cue.simulations, cue.theta, cue.ridge, cue.norm) == (("face",), 9, 3, 0.1, 2)

    recipe = read(
        tmp_path, f'{start}\nmodel = {{ kind = "one-class", fusion = "raw", contamination = 0.1 }}\n{OWN}'
    )
    (cue,) = recipe.policy.cues_of(OneClass)
    assert (cue.features, cue.fusion, recipe.policy.threshold, recipe.features.classifiers) == (
        ("face",),
        "raw",
        0.1,
        (),
    )


@pytest.mark.parametrize(("value", "limits"), [(0.5, [0.5]), (1, [])])
def test_max_enclosure_sets_or_turns_off_the_edges(tmp_path, value, limits):
    recipe = read(tmp_path, f'preset = "default"\nmax_enclosure = {value}')
    assert [cue.limit for cue in recipe.policy.cues_of(Edges)] == limits
