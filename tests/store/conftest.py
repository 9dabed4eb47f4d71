import pytest

from bonaface import Verifier
from tests.store.stores import Cast, new_location


@pytest.fixture(scope="session")
def cast(tmp_path_factory):
    return Cast(tmp_path_factory.mktemp("cast"))


@pytest.fixture(params=["sqlite", "postgresql"])
def location(request, tmp_path):
    with new_location(request.param, tmp_path) as location:
        yield location


@pytest.fixture
def verifier(location):
    with Verifier(location) as verifier:
        yield verifier


@pytest.fixture
def peopled(verifier, cast):
    for name in ("alice", "bob"):
        cast.enrol(verifier.store, name, like=name)
    return verifier
