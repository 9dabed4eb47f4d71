import json
import shutil
import sys

import numpy as np
import onnxruntime
import pytest
from click.testing import CliRunner
from scipy.special import softmax

from bonaface.cli.main import main
from bonaface.errors import EnrolmentError, InputError, ModelError
from bonaface.evaluation.experiment import run_experiment
from bonaface.evaluation.external import classifiers
from bonaface.evaluation.external.system import Probe
from bonaface.recipes.files import read_recipe
from bonaface.visible.demo import empty_frame
from bonaface.weights import files
from tests.evaluation.synthetic import NEAREST, trials, use_splits, write_clip
from tests.experts import write_mean_colour
from tests.models import PAIR_FILES, with_pair

BRIGHTNESS = "def brightness(frames):\n    return frames[0].mean()\n"
EXPERT = 'preset = "default"\n[[experts]]\nname = "red"\nencoder = { file = "red.onnx", size = 16 }\nlive_class = %d\n'


@pytest.fixture(autouse=True)
def within(synthetic, monkeypatch):
    monkeypatch.chdir(synthetic)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (synthetic / "mine.py").write_text(NEAREST + BRIGHTNESS)


def run(synthetic, system, **settings):
    run_experiment(synthetic, synthetic / "out", system=system, **settings)
    return trials(synthetic / "out")


def column(rows, name):
    return [row[name] for row in rows.values()]


def test_every_system_names_its_trials_as_bonaface_does(synthetic):
    def named(rows):
        return {key: (row["claimed_id"], row["is_bonafide"], row["attack_type"]) for key, row in rows.items()}

    own = run(synthetic, None, recipe=read_recipe("one-class.toml"))
    for system in ("mine.py:brightness", "mine.py:Nearest"):
        assert named(run(synthetic, system, threshold=0)) == named(own)


@pytest.mark.parametrize("name", ["mine.py:brightness", "lab_systems.mine:brightness"])
def test_the_command_runs_a_function_at_the_threshold_given(synthetic, monkeypatch, name):
    monkeypatch.setattr(files, "available", lambda model: pytest.fail(f"it looked for {model}"))
    (synthetic / "lab_systems").mkdir()
    shutil.copy("mine.py", "lab_systems")
    levels = {
        path.relative_to(synthetic).as_posix(): Probe(path).read_frames()[0].pixels.mean()
        for path in synthetic.glob("000?/*")
    }
    middle = np.median([*levels.values()])
    command = (
        f"evaluate manifest.csv --protocol strangers --system {name} --threshold {middle} --out out --json"
    )
    assert json.loads(CliRunner().invoke(main, command.split()).stdout)["threshold"] == middle
    rows = trials(synthetic / "out")
    assert {path: (float(row["score"]), row["verdict"]) for (_, path), row in rows.items()} == {
        path: (level, "live" if level >= middle else "attack") for path, level in levels.items()
    }


def test_a_class_is_made_once_from_each_persons_enrolment_and_may_refuse_it(synthetic):
    enrolled = []

    class Counting:
        def __init__(self, presentations):
            enrolled.append([len(frames) for frames in presentations])
            self.number = len(enrolled)
            if self.number == 2:
                raise EnrolmentError("too plain")

        def __call__(self, frames):
            return self.number

    rows = run(synthetic, Counting, threshold=2)
    assert enrolled == [[2, 2]] * 4
    assert {
        (fold, row["claimed_id"], row["raw_score"], row["reasons"]) for (fold, _), row in rows.items()
    } == {
        ("session 1", "0001", "1.0", "low_score"),
        ("session 1", "0002", "", "enrolment_refused"),
        ("session 2", "0001", "3.0", ""),
        ("session 2", "0002", "4.0", ""),
    }
    assert "too plain" in (synthetic / "out/report.html").read_text()


def test_a_development_set_gives_a_threshold_to_a_system_that_has_none(synthetic):
    use_splits(synthetic)
    rows = run(synthetic, "mine.py:Nearest")
    assert column(rows, "verdict").count("live") > 0
    assert {row["verdict"] for row in rows.values() if row["attack_type"]} == {"attack"}


def test_only_a_system_that_enrols_needs_an_enrolment(synthetic):
    rows = "0001/day1-1,0001,bonafide,enrol\n0002/day1-1,0002,bonafide,test\n0002/print,0002,attack,test"
    (synthetic / "manifest.csv").write_text(f"path,subject,label,split\n{rows}")
    assert column(run(synthetic, "mine.py:brightness", threshold=0), "verdict") == ["live", "live"]
    for protocol in ("split", "strangers"):
        with pytest.raises(InputError, match="nobody could be enrolled"):
            run(synthetic, "mine.py:Nearest", threshold=0, protocol=protocol)


@pytest.mark.parametrize("nothing", [None, np.nan])
def test_what_has_no_score_is_never_live(synthetic, nothing):
    shutil.rmtree("0001/print")
    scores = iter([nothing, *[np.ones((1, 1), np.float32)] * 10])
    rows = run(synthetic, lambda frames: next(scores), threshold=0, protocol="strangers")
    retries = [row["reasons"] for row in rows.values() if row["verdict"] != "live"]
    assert retries == ["no_score", "unreadable"]


def test_a_run_resumes_after_a_fault_unless_the_file_was_edited(synthetic):
    source = "from pathlib import Path\nseen = []\ndef score(frames):\n    seen.append(1)\n"
    source += "    assert len(seen) != 6 or Path('mended').exists(), 'oh'\n    return %d\n"
    source += "score.model_files = []\n"
    totals = []

    def attempt(value):
        (synthetic / "faulty.py").write_text(source % value)
        return run(
            synthetic,
            "faulty.py:score",
            threshold=0,
            progress=lambda done, total: totals.append(total) or done,
        )

    for value in (1, 2):
        with pytest.raises(ModelError, match=r"failed on .*: AssertionError: oh \(.*faulty.py, line 5\)"):
            attempt(value)
    (synthetic / "mended").touch()
    assert set(column(attempt(2), "score")) == {"2.0"}
    assert totals == [12, 12, 7]


WEIGHTED = """
from pathlib import Path
weight, seen = float(Path("weights/last.txt").read_text()), []
def score(frames):
    seen.append(1)
    assert len(seen) != 6 or weight == 2
    return weight
"""


@pytest.mark.parametrize("listed", [None, ["weights/last.txt"], "weights"])
def test_no_score_is_taken_over_from_before_the_weights_changed(synthetic, listed):
    (synthetic / "weighted.py").write_text(f"{WEIGHTED}score.model_files = {listed!r}")
    (weights := synthetic / "weights/last.txt").parent.mkdir()
    weights.write_text("1")
    with pytest.raises(ModelError, match="AssertionError"):
        run(synthetic, "weighted.py:score", threshold=0)
    weights.write_text("2.0")
    assert set(column(run(synthetic, "weighted.py:score", threshold=0), "score")) == {"2.0"}


def test_a_listed_model_file_that_is_missing_is_named(synthetic):
    (synthetic / "listing.py").write_text(f"{BRIGHTNESS}brightness.model_files = ['lost.onnx']")
    with pytest.raises(ModelError, match=r"model_files of listing.py:brightness.*lost\.onnx"):
        run(synthetic, "listing.py:brightness", threshold=0)


@pytest.mark.parametrize(
    ("system", "settings", "message"),
    [
        ("mine.py:brightness", {"threshold": None}, "give --threshold"),
        ("mine.py:brightness", {"cache": "cache"}, "--cache cannot tell"),
        ("mine.py:darkness", {}, "has no attribute 'darkness'"),
        ("lost.py:score", {}, "No such file"),
        ("lost:score", {}, "No module named 'lost'"),
        ("mine.py:np", {}, "no function or class"),
        ("mine.py", {}, "there is no system"),
        ("pool.onnx", {}, r"list it under \[\[experts"),
        ("default.toml", {}, r"no \[\[experts"),
        ("minifasnet", {}, "pair is missing"),
        (lambda frames: [0.2, 0.8], {}, "one finite number"),
        (lambda frames: "live", {}, "one finite number"),
    ],
)
def test_a_system_that_cannot_run_says_why(synthetic, system, settings, message):
    with pytest.raises((InputError, ModelError), match=message):
        run(synthetic, system, **{"threshold": 0} | settings)


def test_an_onnx_classifier_runs_alone(synthetic):
    write_mean_colour(synthetic / "red.onnx", [0.02, 0, -0.02])
    shutil.rmtree("0001/day1-1")
    write_clip(synthetic / "0001/day1-1", [empty_frame()])
    scores = []
    for live_class in (1, 0):
        (synthetic / "red.toml").write_text(EXPERT % live_class)
        rows = run(synthetic, "red.toml", protocol="strangers", cache=synthetic / "cache")
        assert rows.pop(("all", "0001/day1-1"))["reasons"] == "no_face"
        assert set(column(rows, "verdict")) == {
            "live" if live_class else "attack"
        }  # Skin is redder than it is blue.
        scores.append(np.array(column(rows, "score"), float))
    assert sum(scores) == pytest.approx(1)


@with_pair
def test_minifasnet_is_the_published_pair_and_tells_the_simulated_attacks(synthetic, data):
    rows = run(synthetic, "MiniFASNet", protocol="strangers", frames=1)
    system = classifiers.MiniFASNets("cpu")
    sessions = [onnxruntime.InferenceSession(data / "classifiers" / name) for name in PAIR_FILES]
    for (_, name), row in rows.items():
        (image,) = system.read(Probe(synthetic / name))
        votes = 0
        for session, classifier in zip(sessions, system.classifiers, strict=True):
            bgr = classifiers.crop_for(classifier, *image).transpose(2, 0, 1)[None, ::-1].astype(np.float32)
            votes += softmax(session.run(None, {session.get_inputs()[0].name: bgr})[0][0])
        assert (row["verdict"] == "live") == (votes.argmax() == 1)
    assert set(column(rows, "verdict")) == {"live", "attack"}


@with_pair
@pytest.mark.parametrize(("shares", "live"), [((0.3, 0.4, 0.3), True), ((0.1, 0.4, 0.5), False)])
def test_minifasnet_accepts_the_likeliest_class_even_under_a_half(monkeypatch, shares, live):
    system = classifiers.MiniFASNets("cpu")
    monkeypatch.setattr(system, "_logits", lambda classifier, images: np.log([shares]))
    assert (system.score([]) >= system.threshold) == live


@pytest.mark.parametrize("own", [True, False])
def test_probes_of_someone_whose_enrolment_is_unreadable_count_in_no_rate(synthetic, own):
    shutil.rmtree(synthetic / "0002/day1-1")
    system = (
        {"recipe": read_recipe("one-class.toml")} if own else {"system": "mine.py:Nearest", "threshold": 0}
    )
    summary = run_experiment(synthetic, synthetic / "out", **system)
    theirs = [
        row
        for (fold, name), row in trials(synthetic / "out").items()
        if fold == "session 1" and "0002" in name
    ]
    assert [row["reasons"] for row in theirs] == ["not_enrolled"] * 4
    assert "could not be read, such as 0002/day1-1" in summary["warnings"][-1]


def test_a_run_starts_afresh_if_a_module_that_the_code_imports_was_edited(synthetic):
    (synthetic / "outer.py").write_text("from inner_part import score")
    source = "seen = []\ndef score(frames):\n    seen.append(1)\n    assert len(seen) < %d\n    return %d\n"
    (synthetic / "inner_part.py").write_text(source % (6, 1))
    with pytest.raises(ModelError):
        run(synthetic, "outer.py:score", threshold=0)
    del sys.modules["inner_part"]
    (synthetic / "inner_part.py").write_text(source % (600, 2))
    assert set(column(run(synthetic, "outer.py:score", threshold=0), "score")) == {"2.0"}
