import pytest
from playwright.sync_api import expect

from bonaface import Reason, Result, Verdict, Verifier
from bonaface.media.presentations import open_presentation
from tests.captures import QUICK
from tests.matchers import MATCHER
from tests.models import with_pair, with_yunet
from tests.service.browsing import PHONE, REPLAY, answer, choose_file, enrol, finish, judge, link
from tests.service.serving import ATTACK, KEY, LIVE, NOBODY, SOMEONE_ELSE, add_learned, bearer


def frames_of(path):
    with open_presentation(path) as clip:
        return [frame.pixels for frame in clip.read(clip.spread(12))]


@pytest.fixture
def page(browser, client):
    """The page with a file chosen, and no camera."""
    page = browser.open(link(client), PHONE, permissions=[])
    choose_file(page, LIVE)
    return page


def test_without_the_pair_a_newcomer_enrols_by_keyboard_and_sees_a_replay_refused(browser, serve, tmp_path):
    client = serve(tmp_path / "new.db", recipe=QUICK)
    page = browser.open(link(client))
    expect(page.locator("#advice")).to_have_text("In position.")
    expect(page.locator("#message")).to_contain_text("someone must be enrolled first")
    assert KEY not in page.url
    page.keyboard.type("Eileen")
    page.keyboard.press("Enter")
    expect(page.locator("#title")).to_have_text("Enrolled")
    expect(page.get_by_role("listitem")).to_contain_text("Eileen")
    page.keyboard.press("Enter")
    expect(page.locator("#title")).to_have_text("Live")
    expect(page.get_by_alt_text("The face that was judged")).to_be_visible()

    browser.film(REPLAY)
    page = browser.open(link(client))
    assert judge(page, "Eileen") == "Attack"
    expect(page.locator("#message")).to_have_text("This does not look like a live face.")


@with_pair
@with_yunet  # In the cascade's box, the classifiers are undecided about this studio portrait.
def test_with_the_pair_the_first_verdict_needs_no_enrolment(browser, serve, tmp_path):
    page = browser.open(link(serve(tmp_path / "new.db")))
    expect(page.locator("#message")).to_contain_text("Press Check.")
    page.keyboard.press("Enter")
    expect(page.locator("#title")).to_have_text("Live")


@with_pair
def test_real_clips_pass_and_a_real_print_does_not(browser, serve, data, tmp_path):
    client = serve(tmp_path / "new.db")
    for clip, action, title in [
        ("bonafide-01-1", enrol, "Enrolled"),
        ("bonafide-01-7", judge, "Live"),
        ("attack-03-1", judge, "Attack"),
    ]:
        browser.film(frames_of(data / "nuaa/0001" / clip))
        assert action(browser.open(link(client)), "0001") == title, clip


def test_names_stay_text_and_an_enrolments_file_is_not_judged(page):
    name = '<img src=x onerror=alert(1)>/"Zoë\'s" ' + "w" * 60
    assert enrol(page, name) == "Enrolled"
    assert finish(page, "Verify") == "That did not work"
    expect(page.locator("#message")).to_have_text("Choose a photo or a video first.")
    choose_file(page, ATTACK, "<i>.jpg")
    assert judge(page, name) == "Attack"
    expect(page.locator("bdi")).to_have_text([name, "alice"])
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_a_result_names_its_subject_and_goes_when_another_is_picked(page):
    assert judge(page, "alice") == "Live"
    expect(page.locator("#who")).to_have_text("alice")
    page.get_by_label("Who is this?").select_option(label="Anyone")
    expect(page.locator("#title")).to_have_text("Try it")
    expect(page.locator("#face")).to_be_hidden()
    assert finish(page, "Check") == "Live"
    expect(page.locator("#who")).to_have_text("Anyone")


@pytest.mark.parametrize(("choice", "title", "enrolments"), [("No", "Try it", 1), ("Yes", "Enrolled", 2)])
def test_adding_to_a_person_is_asked_first(page, client, choice, title, enrolments):
    page.get_by_label("Name").fill(" alice ")
    page.keyboard.press("Enter")
    assert answer(page, choice) == "alice is already enrolled. Add this capture to their enrolments?"
    expect(page.locator("#title")).to_have_text(title)
    assert len(client.get("/v1/subjects/alice").json()["enrolments"]) == enrolments


def test_a_refused_enrolment_gives_advice_and_names_one_file_of_several(page):
    choose_file(page, NOBODY)
    assert judge(page, "alice") == "Try again"
    expect(page.locator("#message")).to_have_text("No face was found in the file.")
    assert enrol(page, "bob") == "Not enrolled"
    expect(page.locator("#message")).to_have_text("No face was found in the file. Nothing was stored.")
    files = {"wall.jpg": NOBODY, "bob.jpg": LIVE}
    page.set_input_files(
        "#files", [{"name": name, "mimeType": "image/jpeg", "buffer": files[name]} for name in files]
    )
    assert enrol(page, "bob") == "Not enrolled"
    expect(page.locator("#message")).to_contain_text("wall.jpg: No face was found")


def test_a_screen_is_enrolled_only_if_the_operator_insists_and_can_be_taken_back(page, client):
    for choice, title, flags in [
        ("No", "Not enrolled", [False]),
        ("Yes", "Enrolled, but flagged", [False, True]),
    ]:
        choose_file(page, ATTACK)
        page.get_by_label("Name").fill("alice")
        page.keyboard.press("Enter")
        assert "already enrolled" in answer(page)
        assert "looks like a print or a screen" in answer(page, choice)
        expect(page.locator("#title")).to_have_text(title)
        assert [one["flagged"] for one in client.get("/v1/subjects/alice").json()["enrolments"]] == flags
    expect(page.locator("#message")).to_contain_text("press Remove flagged")
    page.get_by_role("button", name="Remove flagged").click()
    answer(page)
    expect(page.locator("#subjects small")).to_have_text("1 enrolment")


@pytest.mark.parametrize(
    ("button", "message"),
    [("Remove alice", "alice has been erased."), ("Verify", "alice is no longer enrolled.")],
)
def test_someone_who_is_already_gone_loses_their_row(page, client, button, message):
    page.get_by_label("Who is this?").select_option("alice")
    client.delete("/v1/subjects/alice")
    page.get_by_role("button", name=button).click()
    if button != "Verify":
        answer(page)
    expect(page.locator("#message")).to_have_text(message)
    expect(page.locator("bdi")).to_have_count(0)
    assert finish(page, "Check") == "Enrol first"


def test_a_request_with_no_answer_can_be_cancelled_and_is_given_up_on(page):
    page.clock.install()
    page.route("**/v1/check*", lambda route: None)
    for end, message in [
        (page.get_by_role("button", name="Cancel").click, "may still finish"),
        (lambda: page.clock.fast_forward(90_000), "has stopped answering"),
    ]:
        page.get_by_role("button", name="Check").click()
        expect(page.locator("#title")).to_have_text("Judging…")
        end()
        expect(page.locator("#message")).to_contain_text(message)
    assert judge(page, "alice") == "Live"


def test_the_page_fits_320_pixels(page):
    page.set_viewport_size({"width": 320, "height": 568})
    expect(page.locator("#source")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_an_unfamiliar_capture_shows_its_score_and_advice_and_no_face(page, monkeypatch):
    near = Result(media="", verdict=Verdict.RETRY, score=0.6, threshold=0.65, reasons=(Reason.UNFAMILIAR,))
    monkeypatch.setattr(Verifier, "verify", lambda *arguments: near)
    assert judge(page, "alice") == "Try again"
    expect(page.locator("#message")).to_have_text(Reason.UNFAMILIAR.advice)
    expect(page.locator("#score")).to_have_text("0.60")
    expect(page.locator("#face")).to_be_hidden()


def test_the_operator_identifies_someone_and_reviews_and_erases_a_refusal(browser, serve_matching):
    client = serve_matching(keep_days=7)
    path = "/v1/applicants/loan-17/attempts?challenge=false&match=photo"
    ticket = client.post(path, content=SOMEONE_ELSE).json()
    client.post("/v1/submissions", content=LIVE, headers=bearer(ticket["token"]))
    page = browser.open(link(client), PHONE, permissions=[])
    expect(page.locator("footer")).to_contain_text("kept for 7 days")
    choose_file(page, LIVE)
    assert finish(page, "Identify") == "Live"
    expect(page.locator("#who")).to_have_text("alice")
    titles, search = page.locator("#decisions h3"), page.get_by_role("searchbox")
    expect(titles).to_have_text(["Live: alice", "Refused: loan-17"])
    for text, title in [
        (ticket["reference"], "Refused: loan-17"),
        ("alice", "Live: alice"),
        ("loan-17", "Refused: loan-17"),
    ]:
        search.fill(text)
        search.press("Enter")
        expect(titles).to_have_text([title])
    expect(page.locator("#decisions p")).to_have_text("The face did not match the identity photo.")
    expect(page.get_by_alt_text("The face of this decision")).not_to_have_js_property("naturalWidth", 0)
    page.locator("summary").click()
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    page.get_by_role("button", name="Erase").click()
    answer(page)
    expect(titles).to_have_count(0)
    assert [one["verdict"] for one in client.get("/v1/decisions").json()] == ["live"]


def test_the_page_shows_who_needs_a_capture_and_what_was_learned(browser, serve):
    client = serve(matcher=MATCHER)
    add_learned(client.app.state.service.verifier.store, "alice")
    page = browser.open(link(client), permissions=[])
    expect(page.locator("#subjects small")).to_have_text("1 enrolment, 1 learned, needs a new capture")
    page.get_by_role("button", name="Forget learned").click()
    answer(page)
    expect(page.locator("#subjects small")).to_have_text("1 enrolment, needs a new capture")


def test_the_page_asks_for_a_key_that_it_lacks(browser, client):
    page = browser.open(f"{client.base_url}/#key=stale")
    expect(page.get_by_role("alert")).to_have_text("That is not this server's key.")
    page.get_by_label("API key").fill(KEY)
    page.keyboard.press("Enter")
    expect(page.locator("bdi")).to_have_text(["alice"])


def test_the_api_reference_loads_nothing_from_elsewhere(browser, client):
    page = browser.open(f"{client.base_url}/docs")
    page.get_by_text("/v1/check", exact=True).click()
    expect(page.get_by_text("One image or video")).to_be_visible()
