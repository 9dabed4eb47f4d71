"""`check` and `verify` in a process of their own, which starts and ends by a shorter way than the library's."""

import json
import os
import subprocess
import sys
from dataclasses import replace

import pytest

from bonaface import Verifier
from bonaface.visible.demo import attack_frame, empty_frame, genuine_frame
from tests.captures import QUICK, encode, genuine_clip, write_video
from tests.models import with_and_without_pair, with_pair


@pytest.fixture(autouse=True)
def media(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, frame in {"live": genuine_frame(50), "attack": attack_frame(1), "retry": empty_frame()}.items():
        (tmp_path / f"{name}.jpg").write_bytes(encode(frame))
    write_video(tmp_path / "live.mp4", genuine_clip(3, seed=20))


def bonaface(*words, **settings):
    command = [sys.executable, "-m", "bonaface", *words]
    return subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)


@with_and_without_pair
@pytest.mark.parametrize(("names", "status"), [("live.jpg live.mp4", 0), ("retry.jpg attack.jpg", 1)])
def test_it_prints_all_that_the_library_finds(alice, names, status):
    done = bonaface("verify", "alice", *names.split(), "--store", alice.store.name, "--json")
    assert (done.returncode, done.stderr) == (status, "")
    for line, name in zip(map(json.loads, done.stdout.splitlines()), names.split(), strict=True):
        result = alice.verify("alice", name)
        assert (line["verdict"], line["score"]) == (result.verdict, pytest.approx(result.score, abs=1e-4))


def test_a_store_of_another_detector_is_explained_whole(tmp_path):
    with Verifier("haar.db", recipe=replace(QUICK, detector="haar")) as verifier:
        verifier.enroll("alice", genuine_clip())
        expected = verifier.verify("alice", "live.jpg").verdict
    done = bonaface("verify", "alice", "live.jpg", "--store", "haar.db", "--explain", "why.png", "--json")
    assert json.loads(done.stdout)["verdict"] == expected
    assert (tmp_path / "why.png").read_bytes().endswith(b"IEND\xaeB`\x82")


@with_pair
def test_a_first_verdict_imports_nothing_that_only_a_store_or_a_video_needs():
    for _ in range(2):  # The first may build the graphs, and try to download YuNet.
        done = bonaface("check", "live.jpg", "--store", "none.db", PYTHONPROFILEIMPORTTIME="1")
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert (done.returncode, "numpy" in imported) == (0, True)
    assert imported.isdisjoint({"sqlalchemy", "pydantic", "onnx", "av", "huggingface_hub"})


def test_a_device_that_is_not_there_is_one_line(alice):
    done = bonaface("verify", "alice", "live.jpg", "--store", alice.store.name, "--device", "abacus")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
