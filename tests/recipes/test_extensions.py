"""Cues and encoders from outside the package."""

import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from bonaface import Verifier
from bonaface.cues import Cue, Edges
from bonaface.errors import InputError, StoreError
from bonaface.visible.demo import genuine_frame
from tests.captures import genuine_clip, write_video

EXAMPLE = Path(__file__).parents[2] / "docs" / "example"
CLASSES = runpy.run_path(EXAMPLE / "src/bonaface_example/__init__.py")
FLICKER, HISTOGRAM = CLASSES["Flicker"], CLASSES["Histogram"]
RECIPE = {"preset": "default", "cues": {"flicker": {"weight": 0.5}}}
FLICKERING = [genuine_frame(number, gain=1 - number % 2 / 4) for number in range(6)]


def test_an_installed_cue_is_named_in_a_recipe_and_judges_a_video_by_its_times(alice_store, tmp_path):
    install = [
        sys.executable,
        "-m",
        "uv",
        "pip",
        "install",
        "--python",
        sys.executable,
        "--offline",
        "--no-deps",
    ]
    subprocess.run([*install, "--target", tmp_path / "packages", EXAMPLE], check=True)
    (tmp_path / "mine.toml").write_text('preset = "default"\n[cues.flicker]\nweight = 0.5')
    videos = [
        write_video(tmp_path / f"{n}.mp4", clip) for n, clip in enumerate([genuine_clip(6, 30), FLICKERING])
    ]

    def run(*words):
        command = [sys.executable, "-m", "bonaface", *words, "--store", alice_store]
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "packages")}
        return subprocess.run(command, env=environment, capture_output=True, text=True).stdout

    assert "nobody need enrol again" in run("recipe", "apply", tmp_path / "mine.toml")
    steady, flickering = map(json.loads, run("verify", "alice", *videos, "--json").splitlines())
    assert (steady["verdict"], flickering["verdict"]) == ("live", "attack")
    assert flickering["cues"]["flicker"] < -1


def test_a_cue_that_is_passed_as_an_object_gets_the_callers_times(alice_store):
    with Verifier(alice_store, extensions=[FLICKER]) as verifier:
        assert verifier.apply_recipe(RECIPE) == []
        quick, slow = (
            verifier.verify("alice", FLICKERING, seconds=[n * step for n in range(6)]) for step in (0.1, 9)
        )
        assert (quick.verdict, slow.verdict, slow.cues["flicker"]) == ("attack", "live", 0)
        assert verifier.verify("alice", FLICKERING).cues["flicker"] is None
        stream = verifier.stream("alice", frames=6)
        assert [stream.push(frame, n * 0.1) for n, frame in enumerate(FLICKERING)][-1].score == quick.score
        with pytest.raises(InputError, match="give 6 times"):
            verifier.verify("alice", FLICKERING, seconds=[0, 1])


def test_an_encoder_of_ones_own_gives_a_view(tmp_path):
    view = {"name": "levels", "region": "context", "encoder": {"kind": "histogram", "size": 32, "bins": 8}}
    recipe = {"views": [view], "model": {"simulations": 4}}
    with Verifier(tmp_path / "people.db", recipe=recipe, extensions=[HISTOGRAM]) as verifier:
        verifier.enroll("alice", genuine_clip(2))
        verifier.export_to(tmp_path / "export.db")
    with Verifier(tmp_path / "export.db", extensions=[HISTOGRAM]) as verifier:
        assert verifier.verify("alice", genuine_frame(9)).cues["recaptures"] is not None


@pytest.mark.parametrize("kind", ["flicker", "this", "this:s"])
def test_a_store_that_names_an_unknown_cue_imports_nothing_and_judges_nobody(alice, kind):
    with alice.store.writing() as db:
        db.set_recipe(json.dumps({"preset": "default", "cues": {"mine": {"kind": kind}}}))
    with pytest.raises(StoreError, match=f"needs an extension.*{kind}"):
        alice.verify("alice", genuine_frame(1))
    assert "this" not in sys.modules


@pytest.mark.parametrize(
    ("extension", "message"),
    [
        (print, "subclass of Cue"),
        (Cue, "needs a `kind`"),
        (type("Mine", (Edges,), {"__module__": "mine"}), "both of"),
    ],
)
def test_an_unusable_extension_is_named(extension, message):
    with pytest.raises(InputError, match=message):
        Verifier(recipe=RECIPE, extensions=[extension])
