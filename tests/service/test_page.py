import re

import pytest
from playwright.sync_api import expect

from bonaface import Reason, Result, Verdict, Verifier
from bonaface.media.presentations import open_presentation
from bonaface.service.example import login
from bonaface.visible.demo import attack_frame, empty_frame, genuine_frame
from tests.captures import close_up
from tests.models import with_pair
from tests.service.browsing import PHONE, launch
from tests.service.serving import ATTACK, KEY, LIVE, NOBODY, free_socket, serving, url_of

GENUINE = [genuine_frame(seed) for seed in range(10, 15)]
REPLAY = [attack_frame(20, screen=True)]
FINISHED = re.compile("enrolled|live|attack|retry|fault")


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


def link(client):
    return f"{client.base_url}/#key={KEY}"


def press(page, button, name):
    """Return the title of the result."""
    page.get_by_label("Name").fill(name)
    page.locator("#result").evaluate("result => result.dataset.tone = 'idle'")
    page.get_by_role("button", name=button, exact=True).click()
    expect(page.locator("#result")).to_have_attribute("data-tone", FINISHED)
    return page.locator("#title").inner_text()


def frames_of(path):
    with open_presentation(path) as clip:
        return [frame.pixels for frame in clip.read(clip.spread(12))]


def test_a_newcomer_enrols_by_keyboard_and_sees_a_replay_refused(browser, serve, tmp_path):
    client = serve(tmp_path / "new.db")
    page = browser.open(link(client))
    expect(page.locator("#advice")).to_have_text("In position.")
    assert KEY not in page.url
    page.keyboard.type("Eileen")
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#title")).to_have_text("Enrolled")
    expect(page.get_by_role("listitem")).to_contain_text("Eileen")
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#title")).to_have_text("Live")
    expect(page.get_by_alt_text("The face that was judged")).to_be_visible()

    browser.film(REPLAY)
    page = browser.open(link(client))
    assert press(page, "Verify", "Eileen") == "Attack"
    expect(page.locator("#message")).to_have_text("This does not look like a live face.")


@with_pair
def test_real_clips_pass_and_a_real_print_does_not(browser, serve, data, tmp_path):
    client = serve(tmp_path / "new.db")
    for clip, button, name, title in [
        ("nuaa/0001/bonafide-01-1", "Enrol", "0001", "Enrolled"),
        ("nuaa/0001/bonafide-01-7", "Verify", "0001", "Live"),
        ("nuaa/0001/attack-03-1", "Verify", "0001", "Attack"),
    ]:
        browser.film(frames_of(data / clip))
        assert press(browser.open(link(client)), button, name) == title, clip


@pytest.mark.parametrize(
    ("frame", "advice"),
    [
        (empty_frame(), "Face the camera."),
        (genuine_frame(0, gain=0.04), "Add more light."),
        (close_up(genuine_frame(0)), "Move back"),
    ],
    ids=["nobody", "dark", "close"],
)
def test_the_preview_gives_guidance(browser, client, frame, advice):
    browser.film([frame])
    expect(browser.open(link(client)).locator("#advice")).to_contain_text(advice)


def test_files_work_on_a_phone_without_a_camera_and_names_stay_text(browser, client):
    name = '<img src=x onerror=alert(1)>/"Zoë\'s" ' + "w" * 60
    page = browser.open(link(client), PHONE, permissions=[])
    expect(page.locator("#advice")).to_contain_text("use files instead")
    page.get_by_label("Files").check()
    assert press(page, "Verify", "alice") == "That did not work"
    for content, button, title in [
        (NOBODY, "Enrol", "Try again"),
        (LIVE, "Enrol", "Enrolled"),
        (ATTACK, "Verify", "Attack"),
    ]:
        page.set_input_files("#files", {"name": "<i>.jpg", "mimeType": "image/jpeg", "buffer": content})
        assert press(page, button, name) == title
    expect(page.locator("bdi")).to_have_text([name, "alice"])
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name=f"Remove {name}").click()
    expect(page.locator("bdi")).to_have_text(["alice"])


def test_the_page_asks_for_a_key_that_it_lacks(browser, client):
    page = browser.open(f"{client.base_url}/#key=stale")
    expect(page.get_by_role("alert")).to_have_text("That is not this server's key.")
    page.get_by_label("API key").fill(KEY)
    page.keyboard.press("Enter")
    expect(page.locator("bdi")).to_have_text(["alice"])


def test_the_api_reference_loads_nothing_from_elsewhere(browser, client):
    page = browser.open(f"{client.base_url}/docs")
    page.get_by_text("/v1/check").click()
    expect(page.get_by_text("One image or video")).to_be_visible()


def test_the_example_login_works_from_another_origin(browser, serve, monkeypatch):
    listener = free_socket()
    client = serve(origins=(url_of(listener),))
    monkeypatch.setenv("BONAFACE_URL", str(client.base_url))
    monkeypatch.setenv("BONAFACE_API_KEY", KEY)
    with serving(login.create_app(), listener) as site:
        for frames, answer in [(GENUINE, "Live."), (REPLAY, "could not confirm")]:
            browser.film(frames)
            page = browser.open(str(site.base_url))
            page.get_by_label("Name").fill("alice")
            page.keyboard.press("Enter")
            expect(page.get_by_role("status")).to_contain_text(answer)
            assert page.request.post(f"{site.base_url}/finish").status == 403


def choose_file(page, content):
    page.get_by_label("Files").check()
    page.set_input_files("#files", {"name": "capture.jpg", "mimeType": "image/jpeg", "buffer": content})


@pytest.mark.parametrize(
    ("insist", "title", "names"),
    [(False, "Not enrolled", ["alice"]), (True, "Enrolled, but flagged", ["alice", "bob"])],
)
def test_a_screen_is_enrolled_only_if_the_operator_insists(browser, client, insist, title, names):
    page, questions = browser.open(link(client)), []

    def answer(dialog):
        questions.append(dialog.message)
        return dialog.accept() if insist else dialog.dismiss()

    page.on("dialog", answer)
    choose_file(page, ATTACK)
    assert press(page, "Enrol", "bob") == title
    assert ["looks like a print or a screen" in question for question in questions] == [True]
    expect(page.locator("bdi")).to_have_text(names)


def test_an_unfamiliar_capture_shows_its_score_and_advice_and_no_face(browser, client, monkeypatch):
    near = Result(media="", verdict=Verdict.RETRY, score=0.6, threshold=0.65, reasons=(Reason.UNFAMILIAR,))
    monkeypatch.setattr(Verifier, "verify", lambda *arguments: near)
    page = browser.open(link(client))
    choose_file(page, LIVE)
    assert press(page, "Verify", "alice") == "Try again"
    expect(page.locator("#message")).to_have_text(Reason.UNFAMILIAR.advice)
    expect(page.locator("#score")).to_have_text("0.60")
    expect(page.locator("#face")).to_be_hidden()
