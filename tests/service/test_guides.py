"""The two guides to the service, with the tests' matcher, and with Chromium where they ask for a person."""

import json
import os
import shutil
import signal
from contextlib import suppress

import httpx
import pytest
from playwright.sync_api import expect

from benchmarks.service import jpeg
from bonaface.visible.demo import genuine_frame
from tests.docs.guides import DOCS, follow
from tests.service.challenging import camera
from tests.service.serving import LIVE, SOMEONE_ELSE, bearer, free_socket

pytestmark = pytest.mark.skipif(not (shutil.which("curl") and shutil.which("jq")), reason="needs curl and jq")


class Reader:
    """Follows a guide on free ports, and pauses wherever it says to open a page."""

    def __init__(self, folder):
        self._folder, self._parts = folder, []
        with free_socket() as service, free_socket() as site:
            self._ports = [str(one.getsockname()[1]) for one in (service, site)]
        self.service, self.site = f"http://127.0.0.1:{self._ports[0]}", f"http://localhost:{self._ports[1]}"

    def start(self, guide):
        text = (DOCS / guide).read_text()
        # So that a busy machine makes nobody late.
        text = text.replace("match=photo", "match=photo&pace=0.25")
        self._parts = text.replace("8000", self._ports[0]).replace("8001", self._ports[1]).split("**Open ")
        self.go_on()

    def go_on(self):
        (part := self._folder / "part.md").write_text(self._parts.pop(0))
        paths = [str(DOCS.parent), *os.environ.get("PYTHONPATH", "").split(os.pathsep)]
        follow(
            part, self._folder, PYTHONPATH=os.pathsep.join(paths), BONAFACE_MATCHER="tests.matchers:MATCHER"
        )


@pytest.fixture
def reader(tmp_path):
    yield Reader(tmp_path)
    for path in tmp_path.glob("*.pid"):
        with suppress(ProcessLookupError):
            os.kill(int(path.read_text()), signal.SIGTERM)


def test_onboarding(reader, browser, tmp_path):
    (tmp_path / "me.jpg").write_bytes(LIVE)
    (tmp_path / "other.jpg").write_bytes(SOMEONE_ELSE)
    reader.start("onboarding.md")
    for _ in range(2):
        token = json.loads((tmp_path / "ticket.json").read_text())["token"]
        page = browser.open(f"{reader.site}/apply.html#{token}", script=camera())
        expect(page.get_by_role("status")).to_have_text("Thank you.")
        reader.go_on()
    assert (tmp_path / "refused.jpg").read_bytes().startswith(b"\xff\xd8")


def test_login(reader, original_stores, tmp_path):
    """Two uploads stand for its two sign-ins, being quicker. test_capture.py signs in with a challenge."""
    shutil.copy(original_stores(False), tmp_path / "people.db")  # A camera that is known enrols faster.
    (tmp_path / "alice.jpg").write_bytes(jpeg(genuine_frame(3)))
    reader.start("login.md")
    with httpx.Client(base_url=f"{reader.service}/v1", trust_env=False, timeout=120) as client:
        for content in (LIVE, SOMEONE_ELSE):
            client.post(
                "subjects/alice/verify",
                content=content,
                headers=bearer((tmp_path / "key").read_text().strip()),
            )
    reader.go_on()
