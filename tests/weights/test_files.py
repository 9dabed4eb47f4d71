import hashlib
import os
import time
from dataclasses import replace
from pathlib import Path

import huggingface_hub
import pytest

from bonaface.errors import ModelError
from bonaface.weights import files
from bonaface.weights.catalogue import Weights

CONTENT = b"the weights"
WEIGHTS = Weights("tiny.bin", "example/tiny", "0" * 40, hashlib.sha256(CONTENT).hexdigest(), "MIT")


@pytest.fixture
def replies(tmp_path, monkeypatch):
    """What the next downloads bring: bytes, or an exception to raise after half a file."""
    waiting = []

    def download(repository, filename, *, local_dir, **options):
        reply, path = waiting.pop(0), Path(local_dir) / filename
        path.write_bytes(reply if isinstance(reply, bytes) else CONTENT[:5])
        if not isinstance(reply, bytes):
            raise reply
        return str(path)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.setattr(files, "cache_folder", lambda: tmp_path / "cache")
    monkeypatch.delenv("BONAFACE_MODELS", raising=False)
    return waiting


def test_a_file_is_downloaded_once(replies):
    replies.append(CONTENT)
    assert files.fetch(WEIGHTS).read_bytes() == files.fetch(WEIGHTS).read_bytes() == CONTENT


@pytest.mark.parametrize(("reply", "message"), [(OSError(), "BONAFACE_MODELS"), (b"other", "SHA-256")])
def test_a_failed_download_leaves_nothing_to_break_the_next(replies, reply, message):
    replies += [reply, CONTENT]
    with pytest.raises(ModelError, match=message):
        files.fetch(WEIGHTS)
    assert list(files.cache_folder().iterdir()) == []
    assert files.fetch(WEIGHTS).read_bytes() == CONTENT


def test_a_damaged_file_is_replaced(replies):
    replies += [CONTENT, CONTENT]
    files.fetch(WEIGHTS).write_bytes(CONTENT[:5])
    assert files.fetch(WEIGHTS).read_bytes() == CONTENT


def test_a_models_folder_needs_no_network(replies, tmp_path, monkeypatch):
    (tmp_path / WEIGHTS.name).write_bytes(CONTENT)
    monkeypatch.setenv("BONAFACE_MODELS", str(tmp_path))
    assert files.fetch(WEIGHTS) == tmp_path / WEIGHTS.name


def test_a_torn_graph_is_built_again(replies):
    assert files.derived("graph", lambda: b"first") == files.derived("graph", lambda: b"second") == b"first"
    next(files.cache_folder().iterdir()).write_bytes(b"fir")
    assert files.derived("graph", lambda: b"third") == b"third"


def test_an_earlier_export_serves_under_either_name_and_other_bytes_do_not(replies, tmp_path, monkeypatch):
    weights = replace(WEIGHTS, earlier=(("old.bin", hashlib.sha256(b"older").hexdigest()),))
    monkeypatch.setenv("BONAFACE_MODELS", str(tmp_path))
    (old := tmp_path / "old.bin").write_bytes(b"anything else")
    assert files.find(weights) is None
    old.write_bytes(b"older")
    assert files.find(weights) == old
    assert old.rename(tmp_path / weights.name) == files.find(weights)


def age_failures(seconds):
    (note,) = files.cache_folder().iterdir()
    os.utime(note, (time.time() - seconds,) * 2)


@pytest.mark.parametrize(("minutes", "tried"), [(50, False), (70, True)])
def test_another_process_tries_again_only_after_an_hour(replies, minutes, tried):
    replies += [OSError(), CONTENT]
    assert not files.available(WEIGHTS)
    age_failures(60 * minutes)
    files._failures.clear()
    assert (files.available(WEIGHTS), not replies) == (tried, tried)


def test_a_file_that_is_fetched_after_a_failure_is_used_at_once(replies):
    replies += [OSError(), CONTENT]
    assert not files.available(WEIGHTS)
    files.fetch(WEIGHTS)
    assert files.available(WEIGHTS)
