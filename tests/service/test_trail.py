"""Kept decisions: what they hold, who can read them, and when they go."""

import base64
import hashlib
import io
import time

import pytest
from PIL import Image

from bonaface import Verifier
from bonaface.attempts import Attempts
from bonaface.errors import InputError, StoreError
from bonaface.service.config import ServiceConfig
from bonaface.service.trail import DAY, Trail
from bonaface.store.trail import Selection
from tests.matchers import MATCHER
from tests.service.serving import ATTACK, KEY, LIVE, NOBODY, VERIFY, bearer, media, read_outcome
from tests.store.stores import contents, new_location


@pytest.fixture(params=["sqlite", "postgresql"])
def client(request, serve, original_matching_store, tmp_path_factory):
    with new_location(request.param, tmp_path_factory.mktemp("kept")) as location:
        with Verifier(location, matcher=MATCHER) as verifier:
            verifier.import_from(original_matching_store)
        client = serve(location, matcher=MATCHER, keep_days=2)
        yield client
        client.stop()


def store_of(client):
    return client.app.state.service.verifier.store


def judge(client, path, content):
    return client.post(path, content=content).json()["reference"]


def create(client, applicant, match=None):
    options = {"challenge": False} | ({"match": match} if match else {})
    return client.post(f"/v1/applicants/{applicant}/attempts", params=options).json()


def submit(client, ticket, content):
    return client.post("/v1/submissions", content=content, headers=bearer(ticket["token"]))


def apply(client, applicant, content, match=None):
    submit(client, ticket := create(client, applicant, match), content)
    return ticket


def listed(client, **filters):
    return [one["reference"] for one in client.get("/v1/decisions", params=filters).json()]


def test_nothing_is_kept_by_default(serve):
    client = serve()
    reference = judge(client, VERIFY, ATTACK)
    assert (contents(store_of(client))["decisions"], listed(client)) == ([], [])
    assert client.get(f"/v1/decisions/{reference}").status_code == 404


def test_a_refusal_is_kept_with_its_face_which_a_copy_of_the_store_does_not_show(client):
    ticket = client.post("/v1/applicants/loan-17/attempts?challenge=false&match=photo", content=LIVE).json()
    client.post("/v1/submissions", files=media(ATTACK, ATTACK + b" "), headers=bearer(ticket["token"]))
    result = read_outcome(client, ticket).json()["result"]
    kept = client.get(f"/v1/decisions/{ticket['reference']}").json()
    account, face = kept["account"], base64.b64decode(kept["face"])
    assert (account["result"], account["applicant"], result["image"]) == (result, "loan-17", None)
    assert account["media_sha256"] == hashlib.sha256(ATTACK + ATTACK + b" ").hexdigest()
    assert account["photo_sha256"] == hashlib.sha256(LIVE).hexdigest()
    assert min(Image.open(io.BytesIO(face)).size) > 50
    [row] = contents(store_of(client))["decisions"]
    for held in (row.sealed, row.sealed_face):
        assert not any(part in held + base64.urlsafe_b64decode(held) for part in (b"loan-17", face[-64:]))
    [copied] = Trail(store_of(client), "another key", 0).read(Selection(), 10, faces=True)
    assert (copied.reference, copied.account, copied.face) == (ticket["reference"], None, None)


def test_decisions_are_listed_the_latest_first_by_owner_and_by_page(client):
    passed, nobody = judge(client, VERIFY, LIVE), judge(client, "/v1/check", NOBODY)
    applied = apply(client, "loan-17", ATTACK)["reference"]
    assert listed(client) == [applied, nobody, passed]
    assert listed(client, refused=True) == [applied, nobody]
    assert (listed(client, subject="alice"), listed(client, applicant="loan-17")) == ([passed], [applied])
    assert listed(client, subject="bob") == listed(client, subject="alice", refused=True) == []
    assert listed(client, before=applied, limit=1) == [nobody]
    assert client.get("/v1/decisions?before=abc123").status_code == 404
    faces = [[bool(one["face"]) for one in client.get(f"/v1/decisions?faces={on}").json()] for on in (0, 1)]
    assert faces == [[False] * 3, [True, False, True]]


def test_decisions_go_with_the_person_or_the_applicant_or_singly(client):
    judge(client, VERIFY, ATTACK), judge(client, "/v1/identify", LIVE), apply(client, "door", LIVE, "anyone")
    erased, other = apply(client, "loan-17", LIVE), apply(client, "loan-18", LIVE)["reference"]
    assert client.delete("/v1/subjects/alice").status_code == 204
    assert listed(client) == [other, erased["reference"]]
    assert client.delete("/v1/applicants/loan-17/decisions").status_code == 204
    assert (listed(client), read_outcome(client, erased).status_code) == ([other], 404)
    assert [client.delete(f"/v1/decisions/{other}").status_code for _ in range(2)] == [204, 404]
    assert contents(store_of(client))["decisions"] == []


def test_someone_who_is_erased_while_they_are_judged_leaves_nothing(client, monkeypatch):
    service = client.app.state.service
    judge_first = service.judge

    def judge_then_erase(case, presentation):
        result = judge_first(case, presentation)
        client.delete("/v1/subjects/alice" if case.subject else "/v1/applicants/loan-17/decisions")
        return result

    monkeypatch.setattr(service, "judge", judge_then_erase)
    assert submit(client, create(client, "loan-17"), LIVE).status_code == 200
    assert client.post(VERIFY, content=LIVE).status_code == 200
    assert contents(store_of(client))["decisions"] == []


def test_an_old_decision_is_hidden_and_then_swept_even_by_a_service_that_keeps_none(client):
    judge(client, VERIFY, LIVE)
    store = store_of(client)
    [row] = contents(store)["decisions"]
    assert row.expires == pytest.approx(time.time() + 2 * DAY, abs=600)
    for now, left in [(row.expires - 1, 1), (row.expires, 0)]:
        assert len(Trail(store, KEY, 0, lambda now=now: now).read(Selection(), 10, faces=False)) == left
        Attempts(store, clock=lambda now=now: now).sweep()
        assert len(contents(store)["decisions"]) == left
    assert store.path is None or row.sealed_face[20:60] not in store.path.read_bytes()


def test_a_pass_that_cannot_be_kept_is_not_given_out(serve, monkeypatch):
    def fail(*arguments):
        raise StoreError("the disk is full")

    monkeypatch.setattr(Trail, "keep", fail)
    ticket = create(client := serve(keep_days=1), "loan-17")
    assert client.post(VERIFY, content=LIVE).status_code == submit(client, ticket, LIVE).status_code == 503
    assert read_outcome(client, ticket).json()["status"] == "unusable"


def test_a_key_of_its_own_lets_the_api_key_change(serve):
    secret = "a-secret-for-the-trail"
    reference = judge(serve(keep_days=1, trail_key=secret), VERIFY, LIVE)
    readers = serve(trail_key=secret), serve()
    assert [bool(one.get(f"/v1/decisions/{reference}").json()["face"]) for one in readers] == [True, False]
    with pytest.raises(InputError, match="BONAFACE_TRAIL_KEY"):
        ServiceConfig("short", keep_days=1)
