"""The camera page with cameras of every shape and temper."""

import threading

import pytest
from playwright.sync_api import expect

from bonaface import Verifier
from bonaface.visible.demo import empty_frame, genuine_frame
from bonaface.visible.enrolling.enrolment import Enrolled
from tests.captures import close_up
from tests.service.browsing import ASKING, GENUINE, PHONE, answer, choose_file, judge, link, portrait
from tests.service.serving import LIVE


def expect_over_the_preview(page, text):
    expect(page.locator("#step")).to_contain_text(text)
    expect(page.locator("#step")).to_be_in_viewport(ratio=1)
    step, preview = (page.locator(name).bounding_box() for name in ("#step", "#preview"))
    assert preview["y"] < step["y"] < preview["y"] + preview["height"] - step["height"]


@pytest.mark.parametrize(
    ("frame", "advice"),
    [(genuine_frame(0, gain=0.04), "Add more light."), (close_up(genuine_frame(0)), "Move back")],
    ids=["dark", "close"],
)
def test_the_preview_gives_guidance(browser, client, frame, advice):
    browser.film([frame])
    expect(browser.open(link(client)).locator("#advice")).to_contain_text(advice)


def test_on_a_phone_a_portrait_camera_is_whole_and_each_step_shows_over_it(browser, client, monkeypatch):
    seen = threading.Event()

    def enroll(verifier, *arguments, **options):
        seen.wait(60)
        return Enrolled(verifier.subject("alice"), 1)

    monkeypatch.setattr(Verifier, "enroll", enroll)
    browser.film(map(portrait, GENUINE[:2]))
    page = browser.open(link(client), PHONE)
    expect(page.locator("#advice")).to_have_text("In position.")
    stage = page.locator("#stage").bounding_box()
    assert stage["width"] / stage["height"] == pytest.approx(720 / 1280, abs=0.01)
    expect(page.get_by_role("button", name="Check")).to_be_in_viewport(ratio=1)
    page.get_by_label("Name").fill("bob")
    page.get_by_role("button", name="Enrol").click()
    expect_over_the_preview(page, "turn your head")
    expect_over_the_preview(page, "Learning…")
    seen.set()
    expect(page.locator("#title")).to_have_text("Enrolled")
    expect(page.locator("#title")).to_be_in_viewport(ratio=1)


def test_nothing_is_said_to_be_recorded_while_the_person_is_not_in_position(browser, client):
    browser.film([empty_frame()])
    page = browser.open(link(client))
    expect(page.locator("#advice")).to_have_text("Face the camera.")
    page.get_by_role("button", name="Check").click()
    for _ in range(2):
        page.wait_for_event("requestfinished", lambda request: "guidance" in request.url)
    assert page.locator("#title").inner_text() == "Get ready"


def test_a_refused_camera_leaves_files(browser, client):
    page = browser.open(link(client), permissions=[])
    assert judge(page) == "That did not work"
    for place in ("#advice", "#message"):
        expect(page.locator(place)).to_contain_text("use files instead")
    choose_file(page, LIVE)
    assert judge(page) == "Live"


def test_an_unanswered_question_about_the_camera_holds_nothing_up(browser, client):
    page = browser.open(link(client), script=ASKING)
    page.get_by_role("button", name="Check").click()
    expect(page.locator("#title")).to_have_text("Get ready")
    expect(page.locator("#advice")).to_contain_text("Waiting for the camera")
    choose_file(page, LIVE)
    assert judge(page, "alice") == "Live"
    page.get_by_label("Camera", exact=True).check()
    page.get_by_role("button", name="Verify").click()
    expect(page.locator("#title")).to_have_text("Get ready")
    page.get_by_role("button", name="Remove alice").click()
    answer(page)
    expect(page.locator("#title")).to_have_text("Removed")
    page.evaluate("answer()")
    expect(page.locator("#advice")).to_have_text("In position.")
    assert page.evaluate("streams.map((stream) => stream.active).sort()") == [False, True]
    assert page.locator("#title").inner_text() == "Removed"


def test_an_unplugged_camera_is_reported_and_taken_up_again(browser, client):
    page = browser.open(link(client), script=ASKING + "answer()")
    page.get_by_role("button", name="Check").click()
    page.wait_for_selector("#title:text('Recording')")
    page.evaluate("unplug()")
    for place in ("#advice", "#message"):
        expect(page.locator(place)).to_contain_text("The camera has stopped.")
    page.evaluate("navigator.mediaDevices.dispatchEvent(new Event('devicechange'))")
    expect(page.locator("#advice")).to_have_text("In position.")


def test_a_service_that_stops_is_reported(browser, client):
    page = browser.open(link(client))
    expect(page.locator("#advice")).to_have_text("In position.")
    client.stop()
    expect(page.locator("#advice")).to_have_text("The liveness service cannot be reached.")
    assert judge(page, "alice") == "That did not work"
