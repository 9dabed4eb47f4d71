import shutil
from contextlib import ExitStack
from functools import cache, partial

import pytest

from bonaface import Verifier
from bonaface.service.app import create_app
from bonaface.service.config import ServiceConfig
from bonaface.service.example import login
from bonaface.service.routes import browser as browser_routes
from bonaface.visible.demo import genuine_frame
from tests.matchers import MATCHER
from tests.service.browsing import GENUINE, launch
from tests.service.serving import KEY, serving


@pytest.fixture(scope="session")
def original_stores(tmp_path_factory):
    @cache
    def make(pair):
        path = tmp_path_factory.mktemp("original") / "people.db"
        with Verifier(path) as verifier:
            verifier.enroll("alice", [genuine_frame(seed) for seed in range(3)])
            assert verifier.recipe.features.needs_pair == pair
        return path

    return make


@pytest.fixture
def store(original_stores, pair, tmp_path):
    """A store in which alice is enrolled."""
    return shutil.copy(original_stores(pair), tmp_path / "people.db")


@pytest.fixture
def serve(store):
    """Starts a service with some settings, and returns its client."""
    with ExitStack() as stack:

        def serve(store=store, extra=(), recipe=None, matcher=None, learn=False, **config):
            verifier = stack.enter_context(Verifier(store, recipe=recipe, matcher=matcher, learn=learn))
            return stack.enter_context(serving(create_app(verifier, ServiceConfig(KEY, **config), extra)))

        yield serve


@pytest.fixture(autouse=True)
def short_padding(monkeypatch):
    """Otherwise every attempt takes half a second."""
    monkeypatch.setattr(browser_routes, "REPLY_STEP_SECONDS", 0.01)


@pytest.fixture
def client(serve):
    return serve()


@pytest.fixture(scope="session")
def original_matching_store(original_stores, tmp_path_factory):
    path = shutil.copy(original_stores(False), tmp_path_factory.mktemp("matching"))
    with Verifier(path, matcher=MATCHER) as verifier:
        verifier.enroll("alice", genuine_frame(3))
    return path


@pytest.fixture
def serve_matching(serve, original_matching_store, tmp_path):
    """As `serve`, with a matcher that knows alice."""
    return partial(serve, shutil.copy(original_matching_store, tmp_path / "matching.db"), matcher=MATCHER)


@pytest.fixture
def site(client, monkeypatch):
    """The example login, in front of that service."""
    monkeypatch.setenv("BONAFACE_URL", str(client.base_url))
    monkeypatch.setenv("BONAFACE_API_KEY", KEY)
    with serving(login.create_app()) as site:
        del site.headers["Authorization"]
        yield site


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    with launch(tmp_path_factory.mktemp("camera")) as browser:
        yield browser


@pytest.fixture
def browser(chromium):
    chromium.faults.clear()
    chromium.film(GENUINE)
    yield chromium
    chromium.close()
    assert chromium.faults == []
