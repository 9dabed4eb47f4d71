import os
import shutil
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

from bonaface import Verifier
from bonaface.weights import files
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


@pytest.fixture(scope="session")
def pair_folder(data, tmp_path_factory):
    """A models folder with the MiniFASNet pair alone."""
    folder = tmp_path_factory.mktemp("pair")
    for name in models.PAIR_FILES:
        if not (data / "classifiers" / name).is_file():
            pytest.skip(f"needs classifiers/{name} in BONAFACE_TEST_DATA")
        models.link(data / "classifiers" / name, folder)
    return folder


@pytest.fixture
def give_pair(pair_folder, monkeypatch):
    """A function that puts the pair on the machine, for the rest of the test."""
    return lambda: monkeypatch.setenv("BONAFACE_MODELS", str(pair_folder))


@pytest.fixture(autouse=True)
def pair(request):
    """Whether the test has the pair from its start. The marks of `tests.models` set it."""
    if wanted := getattr(request, "param", False):
        request.getfixturevalue("give_pair")()
    return wanted


@pytest.fixture(scope="session")
def pristine_stores(tmp_path_factory):
    @cache
    def make(pair):
        path = tmp_path_factory.mktemp("pristine") / "people.db"
        with Verifier(path) as verifier:
            verifier.enroll("alice", genuine_clip())
            assert verifier.recipe.needs_pair == pair
        return path

    return make


@pytest.fixture
def alice_store(pristine_stores, pair, tmp_path):
    """A store that a test may change, with `alice` enrolled from simulated captures at the default settings."""
    return shutil.copy(pristine_stores(pair), tmp_path / "people.db")


@pytest.fixture
def alice(alice_store):
    """A verifier on that store."""
    with Verifier(alice_store) as verifier:
        yield verifier
