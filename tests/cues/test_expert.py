"""A user's own classifier, from the recipe to the verdict."""

import subprocess
import sys

import pytest

from bonaface import Verifier
from bonaface.visible.demo import genuine_frame
from tests.captures import close_up, encode
from tests.experts import write_mean_colour

FRAME = genuine_frame(50)
RED_OVER_BLUE = (1, 0, -1)  # Skin has more red than blue.
RECIPE = """
preset = "default"
model = {{ simulations = 4 }}
[[experts]]
name = "mine"
close_ups = true
encoder = {{ file = "expert.onnx", size = 32, channels = "{channels}" }}
"""


def enrolled(folder, channels="rgb"):
    write_mean_colour(folder / "expert.onnx", RED_OVER_BLUE)
    (folder / "recipe.toml").write_text(RECIPE.format(channels=channels))
    verifier = Verifier(folder / "people.db", recipe=folder / "recipe.toml")
    verifier.enroll("alice", genuine_frame(1), force=True)
    return verifier


@pytest.mark.parametrize(("channels", "live"), [("rgb", True), ("bgr", False)])
def test_an_expert_may_judge_close_ups(tmp_path, channels, live):
    verifier = enrolled(tmp_path, channels)
    for threshold in (None, 0.41):
        with verifier.store.writing() as db:
            db.set_threshold(threshold)
        result = verifier.verify("alice", close_up(FRAME))
        assert (bool(result), result.cues["mine"]) == (live, pytest.approx(0.1 if live else -0.1, abs=0.01))


def test_an_expert_must_stay_the_same_file(tmp_path):
    enrolled(tmp_path).close()
    write_mean_colour(tmp_path / "expert.onnx", (1, 2, 3))
    command = [
        sys.executable,
        "-m",
        "bonaface",
        "verify",
        "alice",
        tmp_path / "live.jpg",
        "--store",
        tmp_path / "people.db",
    ]
    (tmp_path / "live.jpg").write_bytes(encode(FRAME))
    done = subprocess.run(command, capture_output=True, text=True)  # This process has the first file loaded.
    assert (done.returncode, "not the file" in done.stderr) == (2, True)
