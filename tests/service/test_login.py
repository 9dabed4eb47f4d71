"""The example login, and the capture script in a page of another origin."""

import pytest
from fastapi import FastAPI
from playwright.sync_api import expect

from bonaface.attempts import Rules
from bonaface.service.example import login
from tests.service.browsing import ASKING, GENUINE, PHONE, REPLAY, portrait, sign_in
from tests.service.serving import LIVE, bearer, free_socket, serving, url_of


@pytest.fixture
def client(serve):
    return serve(attempts=Rules(max_failures=1))


@pytest.fixture(autouse=True)
def uploads(monkeypatch):
    """A site that has kept to uploads. test_capture.py has the challenges."""
    send = login.send

    def without_challenge(method, path, *rest):
        return send(method, f"{path}?challenge=false" if path.endswith("/attempts") else path, *rest)

    monkeypatch.setattr(login, "send", without_challenge)


def apply(page):
    page.get_by_role("button", name="I am new").click()
    return expect(page.get_by_role("status"))


def test_a_stranger_applies_on_a_phone_after_another_was_locked_out(browser, site):
    browser.film(REPLAY)
    page = browser.open(str(site.base_url))
    apply(page).to_have_text(login.UNCONFIRMED)
    apply(page).to_have_text(login.REFUSED)

    browser.film(map(portrait, GENUINE[:2]))
    page = browser.open(str(site.base_url), PHONE)
    assert min(control.bounding_box()["height"] for control in page.locator("input, button").all()) >= 44
    status = apply(page)
    status.to_have_text("Hold still.")
    box = page.evaluate("document.querySelector('video').getBoundingClientRect().toJSON()")
    assert box["width"] / box["height"] == pytest.approx(720 / 1280, abs=0.01)
    assert box["bottom"] <= PHONE["height"]
    status.to_contain_text("with your identity document")


def test_a_second_tab_spoils_neither_and_localhost_works(browser, site):
    url = f"http://localhost:{site.base_url.port}"
    first = browser.open(url, script=ASKING)
    sign_in(first).to_contain_text("Waiting for the camera")
    second = first.context.new_page()
    second.goto(url)
    with second.expect_request("**/finish") as finish:
        sign_in(second).to_contain_text("with your record")
    assert second.request.post(f"{url}/finish", data=finish.value.post_data_json).status == 403
    first.evaluate("answer()")
    expect(first.get_by_role("status")).to_contain_text("with your record")


def test_each_fault_is_a_sentence(browser, site, client):
    page = browser.open(str(site.base_url), permissions=[])
    sign_in(page, "nobody").to_have_text(login.REFUSED)
    sign_in(page).to_contain_text("Allow this page to use the camera")
    client.stop()
    sign_in(page).to_have_text(login.UNAVAILABLE)
    page.reload()
    sign_in(page).to_have_text(login.UNAVAILABLE)
    site.stop()
    sign_in(page).to_contain_text("This site cannot be reached")


def test_the_site_lends_nobody_its_key_or_anothers_pass(site):
    assert site.post("/start", json={"name": "alice"}).status_code == 403
    site.get("/")
    token = site.post("/start", json={"name": "alice"}).json()["token"]
    assert site.post("/v1/guidance", content=LIVE).status_code == 401
    assert site.post("/v1/submissions", content=LIVE, headers=bearer(token)).json()["status"] == "submitted"
    assert site.post("/finish", json={"token": token}, headers={"Cookie": "visitor=other"}).status_code == 403
    assert site.post("/finish", json={"token": token}).status_code == 200


def test_the_capture_script_works_from_an_origin_that_is_allowed(browser, serve):
    listener = free_socket()
    client = serve(origins=(url_of(listener),))
    ticket = client.post("/v1/subjects/alice/attempts?challenge=false").json()
    script = """async ([service, token]) => {
        const { submitAttempt } = await import(`${service}/capture.js`);
        const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
        const json = await fetch(`${service}/v1/guidance`, { method: "POST", headers, body: "{}" });
        const video = document.body.appendChild(document.createElement("video"));
        return [json.status, (await submitAttempt({ token, video })).status];
    }"""
    with serving(FastAPI(), listener) as site:
        replies = browser.open(str(site.base_url)).evaluate(script, [str(client.base_url), ticket["token"]])
    assert replies == [422, "submitted"]
    assert client.get(f"/v1/attempts/{ticket['id']}").json()["live"]
