import shutil
from contextlib import ExitStack

import pytest

from bonaface import Verifier
from bonaface.service.app import create_app
from bonaface.service.settings import Settings
from bonaface.visible.demo import genuine_frame
from tests.service.serving import KEY, serving
from tests.store.stores import QUICK


@pytest.fixture(scope="session")
def original_store(tmp_path_factory):
    path = tmp_path_factory.mktemp("original") / "people.db"
    with Verifier(path, recipe=QUICK) as verifier:
        verifier.enroll("alice", [genuine_frame(seed) for seed in range(3)])
    return path


@pytest.fixture
def store(original_store, tmp_path):
    """A store in which alice is enrolled."""
    return shutil.copy(original_store, tmp_path / "people.db")


@pytest.fixture
def serve(store):
    """Starts a service with some settings, and returns its client."""
    with ExitStack() as stack:

        def serve(store=store, extra=(), recipe=QUICK, **settings):
            verifier = stack.enter_context(Verifier(store, recipe=recipe))
            return stack.enter_context(serving(create_app(verifier, Settings(KEY, **settings), extra)))

        yield serve


@pytest.fixture
def client(serve):
    return serve()
