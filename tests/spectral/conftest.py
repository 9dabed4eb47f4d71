import numpy as np
import pytest

from bonaface.spectral import train
from tests.spectral.synthetic import CROPPED, write_set


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture(scope="session")
def manifest(tmp_path_factory):
    return write_set(tmp_path_factory.mktemp("captures"))


@pytest.fixture(scope="session")
def model(manifest):
    return train(manifest, reader=CROPPED).model
