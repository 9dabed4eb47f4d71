"""Chromium with a fake camera."""

import re
import shutil
from contextlib import contextmanager

import cv2
import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.service import jpeg
from bonaface.visible.demo import attack_frame, genuine_frame
from tests.captures import swaying
from tests.service.serving import KEY

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--use-fake-device-for-media-stream",
]
DESKTOP, PHONE = {"width": 1120, "height": 780}, {"width": 390, "height": 720}
GENUINE = [genuine_frame(seed) for seed in range(10, 15)]
REPLAY = swaying(attack_frame(20, screen=True), 7)
# The browser's question about the camera stays open until `answer()`, and `unplug()` ends every stream.
ASKING = """
    const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
    const answered = new Promise((resolve) => (window.answer = resolve));
    window.streams = [];
    window.unplug = () => streams.forEach((stream) => stream.getTracks()[0].stop());
    navigator.mediaDevices.getUserMedia = async (wanted) => {
        await answered;
        return streams[streams.push(await open(wanted)) - 1];
    };
"""


def portrait(frame):
    """As a phone's camera shows it, 720x1280."""
    return cv2.copyMakeBorder(cv2.resize(frame[:, 140:500], (720, 960)), 160, 160, 0, 0, cv2.BORDER_REPLICATE)


def link(client):
    return f"{client.base_url}/#key={KEY}"


def finish(page, button):
    """Press a button, and return the title of the result."""
    page.locator("#result").evaluate("result => result.dataset.tone = 'idle'")
    page.get_by_role("button", name=button, exact=button == "Enrol").click()
    page.locator("#result:not([data-tone=idle], [data-tone=busy])").wait_for()
    return page.locator("#title").inner_text()


def enrol(page, name):
    page.get_by_label("Name").fill(name)
    return finish(page, "Enrol")


def judge(page, name="Anyone"):
    page.get_by_label("Who is this?").select_option(label=name)
    return finish(page, re.compile("^(Check|Verify)$"))


def sign_in(page, name="alice"):
    page.get_by_label("Name").fill(name)
    page.keyboard.press("Enter")
    return expect(page.get_by_role("status"))


def choose_file(page, content, name="capture.jpg"):
    page.get_by_label("Files").check()
    page.set_input_files("#files", {"name": name, "mimeType": "image/jpeg", "buffer": content})


def answer(page, choice="Yes"):
    """Answer the page's question, and return it."""
    dialog = page.get_by_role("dialog")
    question = dialog.get_by_role("paragraph").inner_text()
    dialog.get_by_role("button", name=choice).click()
    return question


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

    def open(self, url, viewport=DESKTOP, permissions=("camera",), script="", **options):
        """Open a page in place of the last, which lets go of the camera."""
        self.close()
        page = self._chromium.new_context(viewport=viewport, permissions=permissions, **options).new_page()
        page.add_init_script(script)
        page.on("pageerror", self.faults.append)
        page.on("dialog", self.faults.append)  # The browser's own would freeze the camera on iOS.
        page.on("request", self._note)
        page.goto(url)
        return page

    def close(self):
        for context in self._chromium.contexts:
            context.close()

    def _note(self, request):
        if not request.url.startswith(("http://127.0.0.1:", "http://localhost:", "data:")):
            self.faults.append(request.url)


@contextmanager
def launch(folder):
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on PATH")
    expect.set_options(timeout=60_000)
    feed = folder / "camera.mjpeg"
    with sync_playwright() as playwright:
        arguments = [*FLAGS, f"--use-file-for-fake-video-capture={feed}"]
        yield Browser(playwright.chromium.launch(executable_path=program, args=arguments), feed)
