import shutil

import pytest

from bonaface import Verifier
from tests.evaluation.studio import write_dataset


@pytest.fixture(scope="session")
def pristine_studio(tmp_path_factory):
    """The miniature dataset, with a store of both people enrolled from their first day."""
    folder = write_dataset(tmp_path_factory.mktemp("studio")).parent
    with Verifier(folder / "people.db", recipe=folder / "contrast.toml") as verifier:
        for subject in ("0001", "0002"):
            verifier.enroll(subject, *sorted((folder / subject).glob("day1-*")))
    return folder


@pytest.fixture
def studio(pristine_studio, tmp_path):
    """A copy that a test may change."""
    return shutil.copytree(pristine_studio, tmp_path / "studio")
