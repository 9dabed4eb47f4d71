import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real captures, spectra and reference results, which cannot be shipped."""
    folder = os.environ.get("BONAFACE_TEST_DATA")
    if not folder:
        pytest.skip("needs real data: set BONAFACE_TEST_DATA to its folder")
    return Path(folder).resolve()
