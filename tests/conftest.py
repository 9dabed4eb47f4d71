import os
import shutil
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

from bonaface import Verifier
from bonaface.weights import files
from bonaface.weights.catalogue import YUNET
from tests import models
from tests.captures import genuine_clip

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real captures, spectra and reference results, which cannot be shipped."""
    folder = os.environ.get("BONAFACE_TEST_DATA")
    if not folder:
        pytest.skip("needs real data: set BONAFACE_TEST_DATA to its folder")
    return Path(folder).resolve()


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """A cache with no classifier in it, and no way to download one, for this process and those that it starts."""
    home = tmp_path_factory.mktemp("cache")
    folder = home / "bonaface" / "models"
    for path in models.users_files():
        models.link(path, folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("BONAFACE_MODELS", raising=False)
        patch.setenv("XDG_CACHE_HOME", str(home))
        patch.setenv("HF_HUB_OFFLINE", "1")
        patch.setattr(files, "cache_folder", lambda: folder)
        patch.setattr("huggingface_hub.hf_hub_download", models.refuse_download)
        yield folder


@pytest.fixture
def give_models(request, tmp_path_factory, monkeypatch):
    """A function that puts files of the real data's folder on the machine, for the rest of the test."""
    folder = cache(lambda: tmp_path_factory.mktemp("models"))

    def give(*names):
        for name in names:
            models.link(request.getfixturevalue("data") / name, folder())
        monkeypatch.setenv("BONAFACE_MODELS", str(folder()))

    return give


@pytest.fixture
def give_pair(give_models):
    return lambda: give_models(*(f"classifiers/{name}" for name in models.PAIR_FILES))


@pytest.fixture(autouse=True)
def pair(request, give_pair):
    """Whether the test has the pair from its start. The marks of `tests.models` set it."""
    if wanted := getattr(request, "param", False):
        give_pair()
    return wanted


@pytest.fixture(autouse=True)
def detector(request, give_models):
    """The name of the best detector that the test has. The marks of `tests.models` set it."""
    if (name := getattr(request, "param", "haar")) == "yunet":
        give_models(f"yunet/{YUNET.name}")
    return name


@pytest.fixture(scope="session")
def pristine_stores(tmp_path_factory):
    @cache
    def make(pair, detector):
        path = tmp_path_factory.mktemp("pristine") / "people.db"
        with Verifier(path) as verifier:
            verifier.enroll("alice", genuine_clip())
            assert ("classifiers" in verifier.evidence("alice")) == pair
        return path

    return make


@pytest.fixture
def alice_store(pristine_stores, pair, detector, tmp_path):
    """A store that a test may change, with `alice` enrolled from simulated captures at the default settings."""
    return shutil.copy(pristine_stores(pair, detector), tmp_path / "people.db")


@pytest.fixture
def nobody(tmp_path, monkeypatch):
    """A verifier that names no store, on a machine that has none."""
    monkeypatch.setattr("bonaface.store.database.default_location", lambda: tmp_path / "none.db")
    return Verifier()


@pytest.fixture
def alice(alice_store):
    """A verifier on that store."""
    with Verifier(alice_store) as verifier:
        yield verifier
