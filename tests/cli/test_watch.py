import json
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from PIL import Image

from bonaface.cli.display import AMBER
from bonaface.cli.main import main
from bonaface.media.presentations import open_presentation
from bonaface.visible.demo import attack_frame, empty_frame, genuine_frame
from tests.captures import swaying, write_video
from tests.media.cameras import Rtsp, serving

PERSON, PRINT, NOBODY = swaying(genuine_frame(50), 32), swaying(attack_frame(1), 36), [empty_frame()] * 22
QUICK = {"preset": "ultrafast"}


@pytest.fixture
def watch(alice_store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(
        main, ["watch", *words], env={"BONAFACE_STORE": str(alice_store)}
    )


def test_a_file_gives_a_line_a_face_for_each_visit_and_a_recording(watch):
    frames = NOBODY[:5] + PERSON + NOBODY + PRINT
    write_video("door.mp4", frames, options=QUICK)
    done = watch("door.mp4", "--subject", "alice", "--json", "--faces", "faces", "--record", "seen.mp4")
    live, attack = map(json.loads, done.stdout.splitlines())
    assert (done.exit_code, live["verdict"], attack["verdict"]) == (1, "live", "attack")
    assert 1.2 <= live["seconds"] < 1.5 and live["media"] == "door.mp4"
    assert list(Path("faces/live").iterdir()) == [Path(live["face"])]
    assert Image.open(live["face"]).width == pytest.approx(1.5 * live["box"][2], abs=3)
    assert {stat.S_IMODE(Path(name).stat().st_mode) for name in (live["face"], "seen.mp4")} == {0o600}
    with open_presentation("seen.mp4") as recorded:
        (left, top, width, _), (frame,) = live["box"], recorded.read([35])
        red, green, _ = frame.pixels[top - 2 : top + 3, left : left + width].mean(axis=1).T
        assert recorded.length == len(frames) and (green - red).max() > 40
    before = Path("seen.mp4").read_bytes()
    assert "exists already" in watch("door.mp4", "--record", "seen.mp4").stderr
    assert Path("seen.mp4").read_bytes() == before


def test_a_file_with_nobody_in_it_or_none_at_all_is_no_pass(watch):
    write_video("empty.mp4", NOBODY, options=QUICK)
    assert [watch(name).exit_code for name in ("empty.mp4", "missing.mp4")] == [3, 2]
    assert watch("missing.mp4", "--record", "seen.mp4").exit_code == 2 and not Path("seen.mp4").exists()


def test_a_stream_is_watched_until_the_command_is_stopped(alice_store, tmp_path):
    with serving(Rtsp, PERSON * 4) as url:
        words = (
            "-m",
            "bonaface",
            "watch",
            url,
            "--store",
            alice_store,
            "--json",
            "--record",
            tmp_path / "seen.mkv",
        )
        with subprocess.Popen([sys.executable, *words], stdout=subprocess.PIPE, text=True) as process:
            line = process.stdout.readline()
            process.send_signal(signal.SIGTERM)
            assert process.wait(30) == 0
    assert json.loads(line)["verdict"] == "live" and "hunter2" not in line
    with open_presentation(tmp_path / "seen.mkv") as recorded:
        assert recorded.length >= 3


def test_a_challenges_prompts_are_lines_of_their_own_and_an_arrow_in_a_mirror(watch):
    write_video("door.mp4", PERSON * 2, options=QUICK)
    done = watch("door.mp4", "--always-challenge", "--moves", "left", "--json", "--record", "seen.mp4")
    *prompts, last = map(json.loads, done.stdout.splitlines())
    assert [(line["prompt"], "verdict" in line) for line in prompts] == [("centre", False), ("left", False)]
    assert (done.exit_code, last["verdict"], "prompt" in last) == (3, "retry", False)
    with open_presentation("seen.mp4") as recorded:
        (frame,) = recorded.read([recorded.length - 1])
    assert frame.pixels[240, 96].tolist() == pytest.approx(AMBER, abs=25)
    top = frame.pixels[20:150].astype(int)
    assert abs(top - PERSON[0][20:150, ::-1]).mean() < abs(top - PERSON[0][20:150]).mean()


def test_the_bare_option_leaves_the_source_alone_and_challenges_only_if_needed(watch):
    write_video("door.mp4", PERSON, options=QUICK)
    done = watch("--challenge", "door.mp4", "--subject", "alice")
    assert (done.exit_code, "prompt" in done.stdout) == (0, False)
    assert "need --challenge" in watch("door.mp4", "--pace", "0.5").stderr
