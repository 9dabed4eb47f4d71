"""The service with a matcher: whose face it is, in each kind of request."""

import json
import logging

import pytest

from bonaface.attempts import Rules
from tests.matchers import MATCHER
from tests.service.challenging import obey, opened, receive
from tests.service.serving import (
    ATTACK,
    KEY,
    LIVE,
    NOBODY,
    SOMEONE_ELSE,
    VERIFY,
    add_learned,
    bearer,
    events,
    in_base64,
    media,
    read_outcome,
)

APPLY = "/v1/applicants/loan-17/attempts"


@pytest.fixture
def client(serve_matching):
    return serve_matching()


def told(reply):
    return tuple(reply[name] for name in ("verdict", "reasons", "subject"))


def upload(client, ticket, content):
    receipt = client.post("/v1/submissions", content=content, headers=bearer(ticket["token"])).json()
    assert receipt == {"status": "submitted", "reasons": [], "advice": None}
    return read_outcome(client, ticket).json()


@pytest.mark.parametrize("path", [VERIFY, "/v1/identify"])
def test_only_alice_is_live_as_alice(client, path):
    hers, other = (client.post(f"{path}?image=true", content=one).json() for one in (LIVE, SOMEONE_ELSE))
    assert (told(hers), told(other)) == (("live", [], "alice"), ("retry", ["not_matched"], None))
    assert other["similarity"] < MATCHER.threshold < hers["similarity"]
    assert (bool(hers["image"]), other["image"]) == (True, None)


def test_a_stranger_is_compared_with_an_identity_photo_that_is_not_judged(client):
    def check(photo):
        form = client.post("/v1/check", files=[*media(LIVE), ("photo", ("id.jpg", photo))]).json()
        text = client.post("/v1/check", json={"media": in_base64(LIVE), "photo": in_base64(photo)}).json()
        assert told(form) == told(text)
        return told(form)

    assert check(ATTACK) == ("live", [], None)
    assert check(SOMEONE_ELSE) == ("retry", ["not_matched"], None)


def test_a_photo_that_would_not_be_compared_is_refused_and_never_passed_over(client):
    for path, request, words in [
        ("/v1/check", {"files": {"media": LIVE, "reference": LIVE}}, "not in 'reference'"),
        ("/v1/check", {"files": {"media": LIVE, "photo": (None, "id.jpg")}}, "photo=@FILE"),
        ("/v1/check", {"files": {"media": LIVE, "photo": b""}}, "empty"),
        ("/v1/check", {"files": [*media(LIVE), ("photo", LIVE), ("photo", LIVE)]}, "one identity photo"),
        ("/v1/check", {"json": {"media": in_base64(LIVE), "photo": []}}, "JSON"),
        (VERIFY, {"files": {"media": LIVE, "photo": LIVE}}, "not in 'photo'"),
        (APPLY, {"files": {"photo": LIVE}}, "match=photo"),
        (f"{APPLY}?match=photo", {}, "send a file"),
        (f"{APPLY}?match=photo", {"files": {"photo": NOBODY}}, "no face was found in the identity photo"),
    ]:
        reply = client.post(path, **request)
        assert (reply.status_code, words in reply.json()["detail"]) == (422, True), reply.text


def test_without_a_matcher_nothing_is_taken_for_matched(serve):
    client = serve()
    for path, files in [
        ("/v1/identify", {"media": LIVE}),
        ("/v1/check", {"media": LIVE, "photo": LIVE}),
        (f"{APPLY}?match=photo", {"photo": LIVE}),
        (f"{APPLY}?match=anyone", None),
    ]:
        reply = client.post(path, files=files)
        assert (reply.status_code, "--matcher" in reply.text) == (409, True)
    with opened(client, {"key": KEY, "identify": True}) as socket:
        assert receive(socket)["status"] == 409


def test_the_wrong_face_is_a_failure_of_which_the_browser_learns_nothing(serve_matching):
    client = serve_matching(attempts=Rules(max_failures=1))
    for path, photo in [("/v1/subjects/alice/attempts?", None), (f"{APPLY}?match=photo&", LIVE)]:
        ticket = client.post(f"{path}challenge=false", content=photo).json()
        assert upload(client, ticket, SOMEONE_ELSE)["result"]["reasons"] == ["not_matched"]
        assert client.post(f"{path}challenge=false", content=photo).status_code == 429


def test_an_outcome_names_someone_who_was_identified_only_if_they_passed(client):
    tickets = [client.post(f"{APPLY}?match=anyone&challenge=false").json() for _ in range(2)]
    passed, shown = upload(client, tickets[0], LIVE), upload(client, tickets[1], ATTACK)
    assert (passed["live"], passed["subject"]) == (True, "alice")
    assert (shown["live"], shown["subject"], shown["result"]["subject"]) == (False, None, "alice")


@pytest.mark.parametrize(
    ("match", "photo", "expected"),
    [("photo", SOMEONE_ELSE, ("retry", ["not_matched"], None)), ("anyone", None, ("live", [], "alice"))],
    ids=["photo", "anyone"],
)
def test_a_challenge_is_matched_too_and_only_a_pass_is_learned(
    serve_matching, caplog, monkeypatch, match, photo, expected
):
    caplog.set_level(logging.INFO, "bonaface.service")
    monkeypatch.setattr("bonaface.Result.needs_challenge", True)  # As in a new light.
    client = serve_matching(keep_days=1, learn=True)
    ticket = client.post(f"{APPLY}?match={match}&pace=0.25", content=photo).json()
    with opened(client, {"token": ticket["token"]}) as socket:
        assert obey(socket)[-1]["status"] == "submitted"
    assert told(read_outcome(client, ticket).json()["result"]) == expected
    kept = client.get(f"/v1/decisions/{ticket['reference']}").json()
    assert (kept["account"]["kind"], bool(kept["face"])) == ("challenge", True)
    assert kept["account"]["made_by"]["models"][-1] == f"matcher {MATCHER.name}"
    assert client.get("/v1/subjects/alice").json()["enrolments"][-1]["learned"] == (expected[0] == "live")
    assert "loan-17" not in json.dumps(events(caplog))


def test_someone_enrolled_before_the_matcher_gets_no_attempt_until_they_have_a_capture(serve):
    client = serve(matcher=MATCHER)
    assert client.get("/v1/subjects/alice").json()["needs_capture"]
    assert client.post(VERIFY, content=LIVE).json()["reasons"] == ["needs_capture"]
    assert client.post("/v1/subjects/alice/attempts").status_code == 409


def test_another_face_cannot_be_enrolled_under_a_name(client):
    reply = client.post("/v1/subjects/alice/enrollments?force=true", content=SOMEONE_ELSE)
    assert (reply.status_code, reply.json()["reasons"]) == (422, ["not_matched"])


@pytest.mark.parametrize("path", ["/v1/learned", "/v1/learned/alice"])
def test_what_was_learned_is_listed_and_forgotten(client, path):
    def learned():
        return [one["learned"] for one in client.get("/v1/subjects/alice").json()["enrolments"]]

    add_learned(client.app.state.service.verifier.store, "alice")
    assert [client.delete(f"/v1/learned/{name}").status_code for name in ("bob", "")] == [404, 422]
    assert learned() == [False, False, True]
    assert (client.delete(path).status_code, learned()) == (204, [False, False])


def test_a_taught_attack_goes_with_the_person_whom_it_shows(client):
    assert client.post("/v1/lessons/print?shows=bob", content=SOMEONE_ELSE).status_code == 404
    assert client.post("/v1/lessons/print?shows=alice", content=SOMEONE_ELSE).json()["added"] == 1
    client.delete("/v1/subjects/alice")
    assert client.get("/v1/lessons").json() == {}


def test_an_attempt_in_which_someone_was_recognised_goes_with_them(client):
    ticket = client.post(f"{APPLY}?match=anyone&challenge=false").json()
    assert upload(client, ticket, LIVE)["subject"] == "alice"
    client.delete("/v1/subjects/alice")
    assert read_outcome(client, ticket).status_code == 404


def test_a_request_to_match_is_never_passed_over(client):
    replies = [
        client.post("/v1/subjects/alice/attempts?match=photo", content=SOMEONE_ELSE),
        client.post("/v1/subjects/alice/attempts", content=SOMEONE_ELSE),
        client.post(f"{APPLY}?mach=anyone"),
        client.post("/v1/check", files=media(LIVE), data={"reference": in_base64(SOMEONE_ELSE)}),
    ]
    assert [reply.status_code for reply in replies] == [422] * 4
    assert client.post(APPLY, json={}).status_code == 201
