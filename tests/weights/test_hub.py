"""The Hub's own client, against a mock Hub on loopback."""

import hashlib
import json
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import replace
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import onnx
import pytest
from huggingface_hub import constants, file_download

from bonaface import Verifier
from bonaface.errors import ModelError
from bonaface.features import matchers
from bonaface.visible.demo import genuine_frame
from bonaface.weights import catalogue, files
from bonaface.weights.catalogue import PAIR, YUNET, Weights
from tests import models
from tests.captures import QUICK, encode

CONTENT = bytes(range(256)) * 40
WEIGHTS = Weights("tiny.bin", "example/tiny", "0" * 40, hashlib.sha256(CONTENT).hexdigest())


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        content = self.server.files.get(self.path)
        if content is None or self.server.fault == "refusal":
            self.send_error(403)
            return None
        self.send_response(200)
        self.send_header("X-Repo-Commit", self.path.split("/")[4].replace("main", "0" * 40))
        self.send_header("ETag", f'"{hashlib.sha256(content).hexdigest()}"')
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return content

    def do_GET(self):
        if content := self.do_HEAD():
            self.server.downloads += 1
            faulty = {"cut": content[: len(content) // 2], "wrong hash": content[::-1]}
            with suppress(ConnectionError):
                self.wfile.write(faulty.get(self.server.fault, content))

    def log_message(self, *arguments):
        pass


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.files, self.fault, self.downloads = {}, None, 0
        self.url = f"http://127.0.0.1:{self.server_port}"

    def publish(self, weights, content):
        self.files[f"/{weights.repository}/resolve/{weights.revision}/{weights.filename}"] = content


@pytest.fixture
def hub(own_cache, tmp_path, monkeypatch):
    """With a cache that has DINOv2 alone."""
    cache = tmp_path / "cache" / "bonaface" / "models"
    for path in own_cache.glob("dinov2*"):
        models.link(path, cache)
    with Hub() as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        monkeypatch.setattr(files, "cache_folder", lambda: cache)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(
            "huggingface_hub.hf_hub_download", partial(file_download.hf_hub_download, endpoint=server.url)
        )
        server.publish(WEIGHTS, CONTENT)
        yield server
        server.shutdown()


@pytest.fixture
def real_hub(hub, data):
    """It serves the published bytes. Those of the pair differ from the earlier exports only in their batch size."""
    hub.publish(YUNET, (data / "yunet" / YUNET.name).read_bytes())
    for name, weights in zip(models.PAIR_FILES, PAIR.values(), strict=True):
        model = onnx.load(data / "classifiers" / name)
        for end in (*model.graph.input, *model.graph.output):
            end.type.tensor_type.shape.dim[0].dim_param = "batch_size"
        hub.publish(weights, model.SerializeToString())
    return hub


def an_hour_later(monkeypatch):
    monkeypatch.setattr(files, "time", type("Clock", (), {"time": lambda: time.time() + 3601}))


@pytest.mark.parametrize("fault", ["cut", "wrong hash", "refusal"])
def test_a_failed_download_leaves_nothing_and_is_tried_again_after_an_hour(hub, fault, monkeypatch):
    monkeypatch.setattr(file_download.time, "sleep", lambda seconds: None)  # between its tries to resume
    hub.fault = fault
    assert not files.available(WEIGHTS)
    assert not [
        path for path in files.cache_folder().iterdir() if not path.name.startswith(("dinov2", ".failed"))
    ]
    hub.fault, hub.downloads = None, 0
    assert (files.available(WEIGHTS), hub.downloads) == (False, 0)
    an_hour_later(monkeypatch)
    assert files.available(WEIGHTS) and files.available(WEIGHTS)
    assert (files.fetch(WEIGHTS).read_bytes(), hub.downloads) == (CONTENT, 1)


def test_a_refusal_names_its_remedy(hub):
    hub.fault = "refusal"
    with pytest.raises(ModelError, match="BONAFACE_MODELS"):
        files.fetch(WEIGHTS)


def test_a_first_check_downloads_the_detector_and_the_pair(real_hub, data, tmp_path):
    machine = os.environ | {
        "HF_ENDPOINT": real_hub.url,
        "HF_HUB_OFFLINE": "0",
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
    }
    command = [sys.executable, "-m", "bonaface", "check", "--json", data / "open/stills/bonafide.jpg"]
    done = subprocess.run(
        command, env=machine | {"XDG_DATA_HOME": str(tmp_path)}, capture_output=True, text=True
    )
    result = json.loads(done.stdout)
    assert (result["verdict"], result["missing_models"], real_hub.downloads) == ("live", [], 3)


def sface_stand_in():
    """It has SFace's signature, 112x112 RGB to 128 numbers, and projects the pixels' pattern at random."""
    weights = np.random.default_rng(0).normal(size=(128, 3, 14, 14)).astype(np.float32)
    weights -= weights.mean(axis=(2, 3), keepdims=True)
    graph = onnx.parser.parse_model("""
        <ir_version: 6, opset_import: ["": 11]>
        sface (float[1, 3, 112, 112] data) => (float[1, 128] fc1) {
            small = AveragePool <kernel_shape = [8, 8], strides = [8, 8]> (data)
            projected = Conv <kernel_shape = [14, 14]> (small, weights)
            fc1 = Flatten (projected)
        }""")
    graph.graph.initializer.append(onnx.numpy_helper.from_array(weights, "weights"))
    return graph.SerializeToString()


def test_sface_is_downloaded_and_a_store_finds_it_again_by_itself(real_hub, tmp_path, monkeypatch, request):
    request.addfinalizer(matchers.sface.cache_clear)
    with pytest.raises(ModelError, match="face_recognition_sface"):
        Verifier(tmp_path / "people.db", matcher="sface")
    content = sface_stand_in()
    monkeypatch.setattr(
        catalogue, "SFACE", replace(catalogue.SFACE, sha256=hashlib.sha256(content).hexdigest())
    )
    real_hub.publish(catalogue.SFACE, content)
    with Verifier(tmp_path / "people.db", recipe=QUICK.overrides, matcher="sface") as verifier:
        verifier.enroll("alice", genuine_frame(0))
    with Verifier(tmp_path / "people.db") as verifier:
        result, reference = verifier.identify(genuine_frame(1)), verifier.reference(genuine_frame(1))
    assert (result.verdict, result.subject, reference.embedding.shape) == ("live", "alice", (128,))


def test_a_running_verifier_gains_the_models_that_were_refused(real_hub, alice, monkeypatch):
    real_hub.fault = "refusal"
    assert alice.verify("alice", genuine_frame(50)).missing_models == ("YuNet", "MiniFASNet")
    real_hub.fault = None
    an_hour_later(monkeypatch)
    result = alice.verify("alice", genuine_frame(50))
    assert (result.verdict, result.missing_models, "classifiers" in result.cues) == ("live", (), True)


def test_weaker_models_are_named_once_on_standard_error_and_in_each_result(alice_store, tmp_path):
    (photo := tmp_path / "live.jpg").write_bytes(encode(genuine_frame(50)))
    command = [sys.executable, "-m", "bonaface", "verify", "alice", photo, photo, "--store", alice_store]
    done = subprocess.run(command, capture_output=True, text=True)
    assert [line.split()[1] for line in done.stderr.splitlines()] == ["YuNet", "MiniFASNet"]
    assert done.stdout.count("(without YuNet and MiniFASNet)") == 2


def test_models_that_were_left_out_on_purpose_are_not_missing(tmp_path):
    recipe = {"preset": "no-classifiers", "detector": "haar"}
    assert Verifier(tmp_path / "people.db", recipe=recipe).recipe.missing_models == ()


def test_a_models_folder_that_does_not_exist_is_an_error(alice, tmp_path, monkeypatch):
    monkeypatch.setenv("BONAFACE_MODELS", str(tmp_path / "modles"))
    with pytest.raises(ModelError, match=r"BONAFACE_MODELS names .*modles, which is not a folder"):
        alice.verify("alice", genuine_frame(50))


def test_the_clients_telemetry_is_off_even_if_it_was_imported_first(hub, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", False)
    monkeypatch.setattr("huggingface_hub.utils._headers.is_torch_available", lambda: True)
    agents, answer = [], Handler.do_HEAD
    monkeypatch.setattr(
        Handler, "do_HEAD", lambda self: agents.append(self.headers["User-Agent"]) or answer(self)
    )
    files.fetch(WEIGHTS)
    # With telemetry on, it goes on to list what else is installed.
    assert {agent.split("; ")[-1].partition("/")[0] for agent in agents} == {"python"}
