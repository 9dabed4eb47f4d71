"""The example login, and the capture script in a page of another origin."""

import pytest
from fastapi import FastAPI
from playwright.sync_api import expect

from bonaface.attempts import Rules
from bonaface.service import config
from bonaface.service.example import login
from bonaface.store import tables
from tests.service.browsing import ASKING, GENUINE, PHONE, REPLAY, portrait, sign_in
from tests.service.serving import (
    KEY,
    LIVE,
    NOBODY,
    SOMEONE_ELSE,
    bearer,
    free_socket,
    read_outcome,
    serving,
    url_of,
)


@pytest.fixture
def client(serve_matching):
    return serve_matching(attempts=Rules(max_failures=1))


@pytest.fixture(autouse=True)
def uploads(monkeypatch):
    """A site that has kept to uploads. test_capture.py has the challenges."""
    send = login.send

    def without_challenge(method, path, *rest):
        option = f"{'&' if '?' in path else '?'}challenge=false" if "/attempts" in path else ""
        return send(method, path + option, *rest)

    monkeypatch.setattr(login, "send", without_challenge)


def apply(page, photo=LIVE):
    page.set_input_files("[name=photo]", {"name": "id.jpg", "mimeType": "image/jpeg", "buffer": photo})
    page.get_by_role("button", name="Apply").click()
    return expect(page.get_by_role("status"))


def test_a_stranger_applies_on_a_phone_after_another_was_locked_out(browser, site):
    browser.film(REPLAY)
    page = browser.open(str(site.base_url))
    apply(page, NOBODY).to_have_text(login.BAD_PHOTO)
    apply(page).to_contain_text(login.UNCONFIRMED)
    expect(page.get_by_role("status")).to_have_attribute("data-tone", "refused")
    apply(page).to_have_text(login.LOCKED)

    browser.film(map(portrait, GENUINE))  # With only two, every frame that is judged may be the same one.
    page = browser.open(str(site.base_url), PHONE)
    assert (
        min(control.bounding_box()["height"] for control in page.locator("form :is(input, button)").all())
        >= 44
    )
    status = apply(page)
    status.to_have_text("Hold still.")
    box = page.evaluate("document.querySelector('video').getBoundingClientRect().toJSON()")
    assert box["width"] / box["height"] == pytest.approx(720 / 1280, abs=0.01)
    assert box["bottom"] <= PHONE["height"]
    status.to_contain_text("Your face matches your document")
    status.to_have_attribute("data-tone", "passed")


def test_a_second_tab_spoils_neither_and_localhost_works(browser, site):
    url = f"http://localhost:{site.base_url.port}"
    first = browser.open(url, script=ASKING)
    sign_in(first).to_contain_text("Waiting for the camera")
    second = first.context.new_page()
    second.goto(url)
    with second.expect_request("**/finish") as finish:
        sign_in(second).to_contain_text("signed in as alice")
    assert second.request.post(f"{url}/finish", data=finish.value.post_data_json).status == 403
    first.evaluate("answer()")
    expect(first.get_by_role("status")).to_contain_text("signed in as alice")
    first.reload()
    first.get_by_role("button", name="Sign out").click()
    expect(first.get_by_role("status")).to_have_text("You are signed out.")
    assert second.request.get(f"{url}/session").json() == {"name": None}


def test_each_fault_is_a_sentence(browser, site, client):
    page = browser.open(str(site.base_url), permissions=[])
    expect(page.get_by_label("Name")).to_have_attribute("autocapitalize", "none")
    sign_in(page, "Alice").to_have_text(login.UNKNOWN_NAME)
    sign_in(page).to_contain_text("Allow this page to use the camera")
    client.stop()
    sign_in(page).to_have_text(login.UNAVAILABLE)
    page.reload()
    sign_in(page).to_have_text(login.UNAVAILABLE)
    site.stop()
    sign_in(page).to_contain_text("This site cannot be reached")


def test_a_wait_can_be_cancelled_and_an_attempt_that_expired_is_put_in_the_sites_words(browser, site, client):
    page = browser.open(str(site.base_url), script=ASKING)
    sign_in(page).to_contain_text("Waiting for the camera")
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("status")).to_have_text("Cancelled.")
    status = sign_in(page)
    status.to_contain_text("Waiting for the camera")
    with client.app.state.service.verifier.store.writing() as db:
        db.connection.execute(tables.attempts.update().values(expires=0))
    page.evaluate("answer()")
    status.to_have_text(login.EXPIRED)


def upload_as_alice(site, content):
    site.get("/")
    token = site.post("/start", json={"name": "alice"}).json()["token"]
    assert (
        site.post("/v1/submissions", content=content, headers=bearer(token)).json()["status"] == "submitted"
    )
    return site.post("/finish", json={"token": token}).status_code, site.get("/session").json()["name"]


def test_only_the_right_person_is_signed_in(site, client):
    assert client.post("/v1/check", content=SOMEONE_ELSE).json()["verdict"] == "live"
    assert upload_as_alice(site, SOMEONE_ELSE) == (403, None)
    client.delete("/v1/locks/alice")
    assert upload_as_alice(site, LIVE) == (200, "alice")


def test_the_site_finds_the_saved_key_and_will_not_work_without_a_matcher(
    serve, monkeypatch, tmp_path, caplog
):
    (saved := tmp_path / "api-key").write_text(KEY)
    monkeypatch.setattr(config, "key_file", lambda: saved)
    monkeypatch.delenv("BONAFACE_API_KEY", raising=False)
    monkeypatch.setenv("BONAFACE_URL", str(serve().base_url))
    with serving(login.create_app()) as site:
        site.get("/")
        assert site.post("/start", json={"name": "alice"}).json() == {"detail": login.UNAVAILABLE}
    assert "--matcher" in caplog.text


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
    assert read_outcome(client, ticket).json()["live"]
