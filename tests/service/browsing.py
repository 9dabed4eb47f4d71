"""Chromium with a fake camera."""

import shutil
from contextlib import contextmanager

import pytest

from benchmarks.service import jpeg

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--use-fake-device-for-media-stream",
]
DESKTOP, PHONE = {"width": 1120, "height": 780}, {"width": 360, "height": 740}


class Browser:
    """`faults` has every script error, and every request that a page made to another host."""

    def __init__(self, chromium, feed):
        self._chromium, self._feed = chromium, feed
        self.faults = []

    def film(self, frames):
        """What the camera will show, in a loop, the next time that it is opened."""
        draft = self._feed.with_suffix(".draft")
        draft.write_bytes(b"".join(map(jpeg, frames)))
        draft.replace(self._feed)

    def open(self, url, viewport=DESKTOP, permissions=("camera",), **options):
        """Open a page in place of the last, which lets go of the camera."""
        self.close()
        page = self._chromium.new_page(viewport=viewport, permissions=permissions, **options)
        page.on("pageerror", self.faults.append)
        page.on("request", self._note)
        page.goto(url)
        return page

    def close(self):
        for context in self._chromium.contexts:
            context.close()

    def _note(self, request):
        if not request.url.startswith(("http://127.0.0.1:", "data:")):
            self.faults.append(request.url)


@contextmanager
def launch(folder):
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    feed = folder / "camera.mjpeg"
    with sync_playwright() as playwright:
        arguments = [*FLAGS, f"--use-file-for-fake-video-capture={feed}"]
        yield Browser(playwright.chromium.launch(executable_path=program, args=arguments), feed)
