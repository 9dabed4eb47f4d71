import json
import os
import re
import subprocess
import sys

import pytest
from click.testing import CliRunner
from PIL import Image

from bonaface.cli.main import main
from bonaface.visible.demo import attack_frame, empty_frame, genuine_frame
from tests.captures import encode, grey
from tests.models import with_and_without_pair, with_pair


@pytest.fixture
def run(alice_store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, frame in {
        "live": genuine_frame(50),
        "attack": attack_frame(1, screen=True),
        "retry": empty_frame(),
    }.items():
        (tmp_path / f"{name}.jpg").write_bytes(encode(frame))
    (tmp_path / "broken.jpg").write_bytes(b"junk")
    (tmp_path / "quick.toml").write_text('preset = "default"\n[model]\nsimulations = 2')
    return lambda *words: CliRunner().invoke(main, words, env={"BONAFACE_STORE": str(alice_store)})


@with_and_without_pair
@pytest.mark.parametrize("command", [["verify", "alice"], ["check"]])
@pytest.mark.parametrize(
    ("names", "status"),
    [("live live", 0), ("retry attack live", 1), ("live retry", 3), ("attack broken live", 2)],
)
def test_a_line_a_presentation_and_the_worst_status(run, command, names, status):
    done = run(*command, *(f"{name}.jpg" for name in names.split()), "--json")
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert done.exit_code == status
    assert [line["verdict"] or "broken" for line in lines] == names.split()
    assert lines[-1].keys() >= {
        "media",
        "score",
        "threshold",
        "reasons",
        "frames_used",
        "missing_models",
        "frame",
        "box",
        "cues",
    }


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("verify bob live.jpg", "nobody called 'bob'"),
        ("verify alice missing.jpg", "No such file"),
        ("verify alice live.jpg --store broken.jpg", "store"),
        ("enroll bob retry.jpg", "no_face"),
        ("enroll bob attack.jpg", "looks like a print or a screen"),
        ("subjects remove alice --enrolment 0", "no enrolment with the id"),
        ("enroll bob live.jpg --preset best", "no preset"),
        ("subjects remove bob", "nobody called"),
        ("subjects export live.jpg", "exists already"),
        ("teach --undo --attack-type mask", "has been taught"),
    ],
)
def test_a_fault_is_one_line_and_status_2(run, words, message):
    done = run(*words.split())
    assert (done.exit_code, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr


def test_people_are_enrolled_listed_moved_and_removed(run):
    name = "Zoë'; DROP TABLE subjects; \u202e"
    assert run("enroll", name, "live.jpg", "--store", "new.db", "--recipe", "quick.toml").exit_code == 0
    assert run("subjects", "--store", "new.db", "export", "out.db").exit_code == 0
    assert run("subjects", "import", "out.db", "--store", "copy.db").exit_code == 0
    assert run("subjects", "list", "--store", "copy.db").stdout == f"{name[:-1]}\\u202e\t1 enrolled\n"
    assert json.loads(run("subjects", "show", name, "--store", "copy.db", "--json").stdout)["name"] == name
    assert run("subjects", "remove", name, "--store", "copy.db").exit_code == 0
    assert run("subjects", "list", "--store", "copy.db").stdout == ""


def test_teaching_is_listed_and_undone(run):
    assert (
        run("teach", "attack.jpg", "--attack-type", "print").stdout
        == run("teach").stdout
        == "print: 1 taught\n"
    )
    assert run("teach", "--undo", "--attack-type", "print").stdout == "No attacks are taught\n"


def test_calibration_never_uses_an_attack(run, tmp_path):
    (tmp_path / "m.csv").write_text("path,subject,label\nlive.jpg,alice,live\nattack.jpg,alice,spoof\n")
    assert "needs 49" in run("calibrate", "m.csv").stderr
    threshold = json.loads(run("calibrate", "m.csv", "--bpcer", "0.5", "--json").stdout)["threshold"]
    assert threshold == json.loads(run("verify", "alice", "live.jpg", "--json").stdout)["score"]


@with_and_without_pair
@pytest.mark.parametrize(("media", "status"), [("live.jpg", 0), ("attack.jpg", 1), ("retry.jpg", 3)])
def test_explain_draws_a_picture(run, media, status):
    assert run("verify", "alice", media, "--explain", "why.png").exit_code == status
    assert Image.open("why.png").width > 500


def test_explain_replaces_its_own_picture_and_no_capture(run, tmp_path):
    assert [run("check", "retry.jpg", "--explain", "why.png").exit_code for _ in range(2)] == [3, 3]
    (tmp_path / "cap1.png").write_bytes(capture := encode(empty_frame(), "PNG"))
    assert run("check", "--explain", "cap1.png", "retry.jpg").exit_code == 2
    assert (tmp_path / "cap1.png").read_bytes() == capture


@with_and_without_pair
def test_the_demo_tells_its_captures_apart(run):
    output = run("demo").stdout
    person, on_paper, on_a_phone, nobody = re.findall(r": (live|attack|retry) ", output)[:4]
    assert (person, on_a_phone, nobody) == ("live", "attack", "retry")
    assert on_paper != "live"  # Without the pair it may be `unfamiliar`. test_verdicts.py tries other prints.
    assert "simulated" in output
    assert "Turn your head to your" in output and "a head that turns: live" in output
    assert "fake the turns: retry [flat]" in output


@with_and_without_pair
def test_an_offline_folder_is_all_that_a_new_machine_needs(run, tmp_path, pair):
    assert run("models", "download", "models").exit_code == 0
    assert len(list(tmp_path.glob("models/MiniFASNet*"))) == 2 * pair
    assert "dinov2-small.safetensors" in run("doctor").stdout
    machine = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache"), "HF_HUB_OFFLINE": "1"}
    command = [sys.executable, "-m", "bonaface", "verify", "alice", "live.jpg", "--store", "people.db"]
    without = subprocess.run(command, env=machine | {"BONAFACE_MODELS": ""}, capture_output=True, text=True)
    lines = [line.partition(":")[0] for line in without.stderr.splitlines()]
    # A store that was made without the pair warns of that and of YuNet, and then stops for want of DINOv2.
    assert (without.returncode, lines) == (2, ["Error"] if pair else ["Warning", "Warning", "Error"])
    assert subprocess.run(command, env=machine | {"BONAFACE_MODELS": "models"}).returncode == 0


@with_pair
@pytest.mark.skipif(
    sys.platform != "linux", reason="needs XDG_DATA_HOME, to leave the user's own store alone"
)
def test_check_works_at_once_with_no_store(run, tmp_path):
    home = {"BONAFACE_STORE": None, "XDG_DATA_HOME": str(tmp_path / "home")}
    done = CliRunner().invoke(main, ["check", "live.jpg", "attack.jpg"], env=home)
    assert (done.exit_code, done.stderr) == (1, "")
    assert [line.split()[1] for line in done.stdout.splitlines()] == ["live", "attack"]
    assert "classifiers +" in done.stdout
    assert not (tmp_path / "home").exists()
    mistyped = run("check", "live.jpg", "--store", "typo.db", "--explain", "why.png")
    assert (mistyped.exit_code, "no store at" in mistyped.stderr) == (2, True)


@pytest.mark.skipif(
    sys.platform != "linux", reason="needs XDG_DATA_HOME, to leave the user's own store alone"
)
def test_check_with_no_store_and_no_pair_says_in_one_line_what_to_do(run, tmp_path):
    home = {"BONAFACE_STORE": None, "XDG_DATA_HOME": str(tmp_path / "home")}
    done = CliRunner().invoke(main, ["check", "live.jpg"], env=home)
    assert (done.exit_code, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "bonaface enroll" in done.stderr and "bonaface models download" in done.stderr


@with_and_without_pair
def test_enroll_and_doctor_name_the_evidence(run, pair):
    enrolled = run("enroll", "bob", "live.jpg", "--store", "new.db", "--recipe", "quick.toml").stdout
    (doctor,) = [line for line in run("doctor").stdout.splitlines() if line.startswith("evidence")]
    assert [("recaptures" in text, "classifiers" in text) for text in (enrolled, doctor)] == [
        (True, pair)
    ] * 2


def test_a_forced_enrolment_is_warned_of_and_removed_by_its_id(run):
    forced = run("enroll", "alice", "attack.jpg", "--force", "--json")
    assert (forced.exit_code, "is flagged" in forced.stderr) == (0, True)
    wrong = json.loads(forced.stdout)["enrolments"][1]["id"]
    assert wrong in run("subjects", "show", "alice").stdout
    assert run("subjects", "remove", "alice", "--enrolment", wrong).exit_code == 0
    assert run("subjects", "list").stdout == "alice\t1 enrolled\n"


@with_pair
def test_an_unfamiliar_retry_prints_its_score_and_advice(run, tmp_path):
    (tmp_path / "grey.png").write_bytes(encode(grey(genuine_frame(50)), "PNG"))
    done = run("verify", "alice", "grey.png", "--explain", "why.png")
    assert (done.exit_code, "retry (score" in done.stdout, "[unfamiliar]" in done.stdout) == (3, True, True)


VERIFY_AND_REPORT = """
import os, sys
events = []
def watch(event, arguments):
    if event == "socket.connect" or (event == "import" and arguments[0] == "onnxruntime"):
        events.append((event, os.environ.get("ORT_DISABLE_TELEMETRY")))
sys.addaudithook(watch)
from bonaface import Verifier
assert Verifier("people.db").verify("alice", "live.jpg")
print(events, sorted({"torch", "sklearn", "scipy", "av", "alembic", "huggingface_hub"} & set(sys.modules)))
"""


@with_and_without_pair
def test_verifying_is_silent_and_imports_only_what_it_needs(run):
    plain = {key: value for key, value in os.environ.items() if key != "CI" and "TELEMETRY" not in key}
    done = subprocess.run(
        [sys.executable, "-c", VERIFY_AND_REPORT], env=plain, capture_output=True, text=True
    )
    assert done.stdout == "[('import', '1')] []\n", done.stderr
