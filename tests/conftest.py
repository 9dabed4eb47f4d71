import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from bonaface import Verifier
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


@pytest.fixture(scope="session")
def pristine_store(tmp_path_factory):
    path = tmp_path_factory.mktemp("pristine") / "people.db"
    with Verifier(path) as verifier:
        verifier.enroll("alice", genuine_clip())
    return path


@pytest.fixture
def alice_store(pristine_store, tmp_path):
    """A store that a test may change, with `alice` enrolled from simulated captures at the default settings."""
    return shutil.copy(pristine_store, tmp_path / "people.db")


@pytest.fixture
def alice(alice_store):
    """A verifier on that store."""
    with Verifier(alice_store) as verifier:
        yield verifier
