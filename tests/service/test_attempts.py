import logging
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.service import jpeg
from bonaface import Reason, Result, Verdict, Verifier
from bonaface.attempts import Rules
from bonaface.service import app
from bonaface.visible.demo import genuine_frame
from tests.captures import on_a_tablet
from tests.models import with_pair, with_yunet
from tests.service.serving import (
    ATTACK,
    KEY,
    LIVE,
    NOBODY,
    VERIFY,
    bearer,
    events,
    media,
    read_outcome,
    wait_until,
)
from tests.store.stores import contents, new_location


def create(client):
    return client.post("/v1/subjects/alice/attempts?challenge=false").json()


def submit(client, ticket, content):
    return client.post("/v1/submissions", files=media(content), headers=bearer(ticket["token"]))


@pytest.fixture(params=["sqlite", "postgresql"])
def replicas(request, serve, store, tmp_path_factory):
    with new_location(request.param, tmp_path_factory.mktemp("shared")) as location:
        with Verifier(location) as verifier:
            verifier.import_from(store)
        yield [serve(location, attempts=Rules(max_failures=2)) for _ in range(2)]


def test_the_server_reads_what_the_browser_submitted(client, caplog):
    caplog.set_level(logging.INFO, "bonaface.service")
    ticket = create(client)
    pending = read_outcome(client, ticket).json()
    assert (pending["status"], pending["live"], pending["result"]) == ("pending", False, None)
    assert submit(client, ticket, LIVE).status_code == 200
    judged = read_outcome(client, ticket).json()
    assert (judged["subject"], judged["status"], judged["live"]) == ("alice", "judged", True)
    assert caplog.text.count('"decision"') == 1
    assert ticket["id"] not in caplog.text and ticket["token"] not in caplog.text
    direct = client.post(VERIFY, params={"image": True}, files=media(LIVE)).json()
    assert judged["result"] == direct | {"reference": ticket["reference"]}
    assert submit(client, ticket, LIVE).status_code == 409


def test_an_outcome_is_new_once_and_polling_does_not_use_that_up(client):
    ticket = create(client)
    assert [read_outcome(client, ticket).json()["read_before"] for _ in range(2)] == [False, False]
    submit(client, ticket, LIVE)
    assert [read_outcome(client, ticket).json()["read_before"] for _ in range(2)] == [False, True]
    for no_id in (ticket["reference"], ticket["token"]):
        assert read_outcome(client, {"id": no_id}).status_code == 404


def test_one_reference_joins_the_ticket_the_outcome_and_the_log_up_to_the_lock(serve, caplog):
    caplog.set_level(logging.INFO, "bonaface.service")
    client = serve(attempts=Rules(max_failures=2))
    first, second = create(client), create(client)
    for ticket in (first, second):
        submit(client, ticket, ATTACK)
        outcome = read_outcome(client, ticket).json()
        assert outcome["reference"] == outcome["result"]["reference"] == ticket["reference"]
    told = [
        [line["event"] for line in events(caplog) if line["reference"] == one["reference"]]
        for one in (first, second)
    ]
    assert told == [
        ["attempt_created", "decision", "outcome_read"],
        ["attempt_created", "decision", "locked", "outcome_read"],
    ]


def test_the_browser_cannot_tell_an_attack_from_a_pass(client):
    tickets = [create(client), create(client)]
    passed, failed = submit(client, tickets[0], LIVE), submit(client, tickets[1], ATTACK)
    assert (passed.status_code, passed.content) == (failed.status_code, failed.content)
    assert passed.json() == {"status": "submitted", "reasons": [], "advice": None}
    assert [read_outcome(client, ticket).json()["live"] for ticket in tickets] == [True, False]


def test_the_browser_cannot_tell_a_framed_screen_from_an_attack(client):
    tickets = [create(client), create(client)]
    framed = submit(client, tickets[0], jpeg(on_a_tablet(genuine_frame(50))))
    failed = submit(client, tickets[1], ATTACK)
    reasons = [read_outcome(client, ticket).json()["result"]["reasons"] for ticket in tickets]
    assert reasons == [["framed"], ["low_score"]]
    assert (framed.status_code, framed.content) == (failed.status_code, failed.content)
    assert client.get("/v1/locks/alice").json()["failures"] == 2


def test_the_browser_cannot_tell_that_a_capture_came_near_to_passing(client, monkeypatch):
    near = Result(media="", verdict=Verdict.RETRY, score=0.6, threshold=0.65, reasons=(Reason.UNFAMILIAR,))
    monkeypatch.setattr(Verifier, "verify", lambda *arguments: near)
    assert submit(client, create(client), LIVE).json() == {
        "status": "submitted",
        "reasons": [],
        "advice": None,
    }
    assert client.get("/v1/locks/alice").json()["failures"] == 1


def test_a_retry_tells_the_person_what_to_change(client):
    ticket = create(client)
    receipt = submit(client, ticket, NOBODY).json()
    assert receipt == {"status": "retry", "reasons": ["no_face"], "advice": "Face the camera."}
    assert not read_outcome(client, ticket).json()["live"]
    assert submit(client, ticket, LIVE).status_code == 409


def test_an_unreadable_capture_spends_the_attempt_but_is_no_failure(client):
    ticket = create(client)
    assert submit(client, ticket, b"noise").status_code == 422
    assert read_outcome(client, ticket).json()["status"] == "unusable"
    assert client.get("/v1/locks/alice").json() == {"subject": "alice", "failures": 0, "until": None}


def test_an_applicant_is_judged_as_check_does_and_has_a_lock_of_their_own(serve, caplog):
    caplog.set_level(logging.INFO, "bonaface.service")
    client, path = serve(attempts=Rules(max_failures=1)), "/v1/applicants/loan%2F17"
    assert (
        submit(client, client.post(f"{path}/attempts?challenge=false").json(), ATTACK).json()["status"]
        == "submitted"
    )
    assert client.post(f"{path}/attempts?challenge=false").status_code == 429
    assert client.get(f"{path}/lock").json()["failures"] == 1
    ticket = client.post("/v1/applicants/loan%2F18/attempts?challenge=false").json()
    submit(client, ticket, LIVE)
    judged = read_outcome(client, ticket).json()
    assert (judged["subject"], judged["live"]) == (None, True)
    assert judged["result"] == client.post("/v1/check?image=true", files=media(LIVE)).json() | {
        "reference": ticket["reference"]
    }
    assert client.delete(f"{path}/lock").status_code == 204
    assert client.post(f"{path}/attempts?challenge=false").status_code == 201
    assert client.post("/v1/applicants/%20/attempts?challenge=false").status_code == 422
    assert "loan" not in "".join(line for line in caplog.messages if line.startswith("{"))


@with_pair
@with_yunet  # In the cascade's box, the classifiers are undecided about this studio portrait.
def test_with_the_pair_an_applicant_needs_nobody_enrolled(serve, tmp_path):
    client = serve(tmp_path / "new.db")
    ticket = client.post("/v1/applicants/1/attempts?challenge=false").json()
    submit(client, ticket, LIVE)
    assert read_outcome(client, ticket).json()["live"]


def test_the_key_submits_nothing(client):
    assert submit(client, {"token": KEY}, LIVE).status_code == 401


def test_guidance_lasts_as_long_as_the_token_and_ignores_liveness(client):
    ticket = create(client)

    def guidance(content):
        return client.post("/v1/guidance", files=media(content), headers=bearer(ticket["token"]))

    assert guidance(NOBODY).json() == {"ready": False, "reason": "no_face", "advice": "Face the camera."}
    assert guidance(LIVE).json() == guidance(ATTACK).json() == {"ready": True, "reason": None, "advice": None}
    submit(client, ticket, LIVE)
    assert guidance(LIVE).status_code == 409


def test_an_idle_server_erases_expired_attempts(serve, monkeypatch):
    monkeypatch.setattr(app, "SWEEP_SECONDS", 0.05)
    client = serve(attempts=Rules(lifetime=0.2))
    ticket = create(client)
    wait_until(lambda: not contents(client.app.state.service.verifier.store)["attempts"])
    assert read_outcome(client, ticket).status_code == 404
    assert submit(client, ticket, LIVE).status_code == 401


def test_parallel_attacks_on_two_replicas_meet_one_lock(replicas):
    tickets = [create(replicas[0]) for _ in range(6)]
    with ThreadPoolExecutor(len(tickets)) as pool:
        replies = list(pool.map(submit, replicas * 3, tickets, [ATTACK] * 6))
    assert sorted(reply.status_code for reply in replies) == [200, 200, 429, 429, 429, 429]
    refused = replicas[1].post("/v1/subjects/alice/attempts")
    assert refused.status_code == 429
    assert 0 < int(refused.headers["retry-after"]) <= 900
    assert replicas[0].delete("/v1/locks/alice").status_code == 204
    assert submit(replicas[0], create(replicas[1]), LIVE).status_code == 200


def test_a_replica_sees_enrolment_and_removal_at_once(replicas):
    first, second = replicas
    first.post("/v1/subjects/bob/enrollments", files=media(LIVE))
    assert second.post("/v1/subjects/bob/verify", files=media(LIVE)).json()["verdict"] == "live"
    first.delete("/v1/subjects/bob")
    assert second.post("/v1/subjects/bob/verify", files=media(LIVE)).status_code == 404
