"""Challenges in Chromium: the example login on a phone, the operator's page, and the capture script by itself."""

import re
from dataclasses import replace

import cv2
import pytest
from fastapi import FastAPI
from playwright.sync_api import expect

from benchmarks.service import jpeg
from benchmarks.service_challenges import STEPS
from bonaface import Reason
from bonaface.service.routes import attempts
from bonaface.service.state import State
from bonaface.visible.demo import attack_frame, turned_frame
from tests.service.browsing import ASKING, PHONE, finish, link, sign_in
from tests.service.challenging import camera
from tests.service.serving import NOBODY, free_socket, serving, url_of, wait_until

# As a page that was written for 0.2.0 calls it, but for `signal`.
SUBMIT = """async ([service, token]) => {
    const { submitAttempt } = await import(`${service}/capture.js`);
    const video = document.body.appendChild(document.createElement("video"));
    Object.assign(window, { said: [], stopper: new AbortController() });
    window.ended = submitAttempt({ token, video, onAdvice: (text) => said.push(text), signal: stopper.signal })
        .catch((error) => `${error.name}: ${error.message}`);
}"""


@pytest.fixture
def slow_pace(monkeypatch):
    """So that a busy machine does not make the sitter late."""
    challenge = State.challenge
    monkeypatch.setattr(
        State, "challenge", lambda state, case, options: challenge(state, case, replace(options, pace=0.25))
    )


@pytest.fixture
def only_left(monkeypatch):
    monkeypatch.setattr(attempts, "MOVES", ("left",))


@pytest.fixture
def client(serve_matching):
    return serve_matching()


def upright(frame):
    """As a phone's camera shows it, 480x640."""
    return jpeg(cv2.copyMakeBorder(frame[:, 80:560], 100, 60, 0, 0, cv2.BORDER_REPLICATE))


def failures(client):
    return client.get("/v1/locks/alice").json()["failures"]


def submit(page, client, **options):
    ticket = client.post("/v1/subjects/alice/attempts", params=options).json()
    page.evaluate(SUBMIT, [str(client.base_url), ticket["token"]])


def test_a_person_who_obeys_the_prompts_signs_in_on_a_phone(browser, client, site, slow_pace):
    pictures = [upright(turned_frame(STEPS + step, step / STEPS)) for step in range(-STEPS, STEPS + 1)]
    page = browser.open(str(site.base_url), PHONE, script=camera(pictures))
    status = sign_in(page)
    expect(page.get_by_role("button", name="Cancel")).to_be_in_viewport(ratio=1)
    status.to_have_text("You are signed in as alice.")
    assert failures(client) == 0
    assert page.evaluate("[stream.active, document.querySelector('.bonaface-challenge')]") == [False, None]


def test_a_print_does_not_sign_in(browser, client, site):
    page = browser.open(str(site.base_url), PHONE, script=camera([jpeg(attack_frame(20))]))
    sign_in(page).to_have_text(f"{Reason.MOVED_LATE.advice} Then try again.")
    assert failures(client) == 1


def test_a_blind_replay_does_not_sign_in(browser, client, site, only_left):
    """It is the genuine sitter, but recorded when they were asked to turn the other way."""
    page = browser.open(str(site.base_url), PHONE, script=camera(replay=["centre", "centre", "right"]))
    advice = "|".join(
        re.escape(one.advice) for one in (Reason.WRONG_WAY, Reason.MOVED_EARLY, Reason.MOVED_LATE)
    )
    sign_in(page).to_contain_text(re.compile(advice))
    assert failures(client) == 1


def test_the_operator_sees_the_verdict_with_nobody_enrolled(browser, serve, tmp_path, slow_pace):
    page = browser.open(link(serve(tmp_path / "new.db")), script=camera())
    assert finish(page, "Challenge") == "Live"
    expect(page.get_by_alt_text("The face that was judged")).to_be_visible()
    expect(page.get_by_role("button", name="Challenge")).to_be_focused()


@pytest.mark.parametrize(("move", "side"), [("left", -1), ("right", 1)])
def test_another_origins_page_shows_and_says_a_move_and_cancelling_it_counts(browser, serve, move, side):
    listener = free_socket()
    client = serve(origins=(url_of(listener),))
    with serving(FastAPI(), listener) as site:
        page = browser.open(str(site.base_url), script=camera([jpeg(turned_frame(0, 0))]))
        submit(page, client, moves=move, pace=0.25)
        expect(page.locator("[aria-live=assertive]")).to_have_text(text := f"Turn your head {move}.")
        arrow, video = (page.locator(name).bounding_box() for name in ("svg", "video"))
        offset = arrow["x"] + arrow["width"] / 2 - video["x"] - video["width"] / 2
        assert side * offset > video["width"] / 4 and arrow["width"] >= 100
        assert (
            page.locator("svg").evaluate("arrow => new DOMMatrix(getComputedStyle(arrow).transform).a")
            == -side
        )
        expect(page.get_by_role("progressbar", name="Turns done")).to_have_attribute("aria-valuenow", "0")
        page.get_by_role("button", name="Cancel").click()
        assert page.evaluate("ended") == "AbortError: Cancelled."
        assert page.evaluate("[said.at(-1), stream.active]") == [text, False]
    wait_until(lambda: not client.app.state.service.challenging.taken)
    assert failures(client) == 1


@pytest.mark.parametrize("script", [ASKING, camera([NOBODY])], ids=["camera awaited", "streaming"])
def test_a_signal_stops_it(browser, client, script):
    page = browser.open(str(client.base_url), script=script)
    submit(page, client)
    if script != ASKING:
        expect(page.locator("[aria-live]")).to_have_text("Face the camera.")
    assert page.evaluate("stopper.abort(), ended").startswith("AbortError")
    expect(page.get_by_role("button", name="Cancel")).to_have_count(0)
    assert failures(client) == 0


def test_a_silent_service_is_given_up_on(browser, client):
    page = browser.open("about:blank")
    page.clock.install()
    page.route_web_socket("**/v1/challenges", lambda socket: None)
    page.goto(str(client.base_url))
    submit(page, client)
    expect(page.locator("[aria-live]")).to_have_text("Connecting…")
    page.clock.fast_forward(15_000)
    assert page.evaluate("ended") == "Error: The liveness service has stopped answering."
