"""Challenges as a WebSocket's client sees them: what it is told, the lock, and the limits."""

import json
import logging
import threading

import numpy as np
import pytest

from benchmarks.service_challenges import turned_jpeg
from bonaface import Reason, Result, Verdict
from bonaface.attempts import Rules
from bonaface.machine import cores
from bonaface.service.config import ChallengeLimits
from bonaface.service.example import login
from bonaface.service.routes import challenges
from bonaface.visible.live.challenge import Challenge
from tests.captures import encode
from tests.models import with_pair, with_yunet
from tests.service.challenging import begun, last_message, obey, opened, receive
from tests.service.serving import KEY, LIVE, NOBODY, bearer, read_outcome, wait_until

SUBMITTED = {"type": "receipt", "status": "submitted", "reasons": [], "advice": None}


def create(client, who="subjects/alice", **options):
    return client.post(f"/v1/{who}/attempts", params=options).json()


def spend(client, ticket, **options):
    return opened(client, {"token": ticket["token"]}, **options)


def outcome(client, ticket):
    return read_outcome(client, ticket).json()


def failures(client):
    return client.get("/v1/locks/alice").json()["failures"]


def end_with(monkeypatch, result):
    def push(challenge, frame, seconds):
        challenge.result = result
        return result

    monkeypatch.setattr(Challenge, "push", push)


def test_an_applicant_passes_with_nobody_enrolled_and_no_pair(serve, tmp_path, caplog):
    caplog.set_level(logging.INFO, "bonaface.service")
    client = serve(tmp_path / "new.db")
    ticket = create(client, "applicants/1", moves="right", pace=0.25)
    with spend(client, ticket) as socket:
        *prompts, last = obey(socket)
    assert last == SUBMITTED
    assert {message["prompt"] for message in prompts} == {"centre", "right"}
    assert 0 == prompts[0]["progress"] < prompts[-1]["progress"] < 1
    judged = outcome(client, ticket)
    assert (judged["live"], judged["challenge"], bool(judged["result"]["image"])) == (True, True, True)
    assert client.get("/v1/applicants/1/lock").json()["failures"] == 0
    assert caplog.text.count('"decision"') == 1 and ticket["token"] not in caplog.text
    assert 'bonaface_decisions_total{kind="challenge",verdict="live"} 1.0' in client.get("/metrics").text
    with spend(client, ticket) as socket:
        assert receive(socket)["status"] == 409


def test_a_wrong_turn_is_explained_and_counted(client):
    with spend(client, create(client, pace=0.25)) as socket:
        last = obey(socket, sign=-1)[-1]
    assert (last["status"], last["reasons"], last["advice"]) == (
        "retry",
        ["wrong_way"],
        Reason.WRONG_WAY.advice,
    )
    assert failures(client) == 1


@pytest.mark.parametrize(
    ("verdict", "score", "reason"),
    [("attack", 0.1, Reason.LOW_SCORE), ("retry", 0.6, Reason.UNFAMILIAR), ("retry", None, Reason.FRAMED)],
)
def test_a_judged_face_is_only_submitted_and_only_after_the_padding(
    client, monkeypatch, verdict, score, reason
):
    end_with(
        monkeypatch,
        Result(media="", verdict=Verdict(verdict), score=score, threshold=0.65, reasons=(reason,)),
    )
    padding, released = threading.Event(), threading.Event()

    async def hide_duration(start):
        padding.set()
        await challenges.run_in_threadpool(released.wait, 60)

    monkeypatch.setattr(challenges, "hide_duration", hide_duration)
    with spend(client, create(client)) as socket:
        receive(socket)
        socket.send(LIVE)
        assert padding.wait(60)
        with pytest.raises(TimeoutError):
            socket.recv(0.05)
        released.set()
        assert receive(socket) == SUBMITTED


def test_a_try_counts_from_its_first_move_and_no_move_is_shown_past_the_lock(serve):
    client = serve(attempts=Rules(max_failures=1), challenges=ChallengeLimits(silence=60))
    first, second = create(client), create(client)
    with spend(client, second) as waiting:
        with spend(client, first) as socket:
            obey(socket, until=begun)
            assert failures(client) == 1  # In the store already, so it would outlast the server.
        wait_until(lambda: outcome(client, first)["status"] == "judged")
        assert (failures(client), outcome(client, first)["live"]) == (1, False)
        *prompts, last = obey(waiting)
    assert (last["status"], last["retry_after"] > 0) == (429, True)
    assert {message["prompt"] for message in prompts} == {"centre"}
    assert failures(client) == 1


def test_a_try_that_never_began_gives_guidance_and_does_not_count(client):
    ticket = create(client)
    with spend(client, ticket) as socket:
        receive(socket)
        socket.send(NOBODY)
        assert receive(socket)["advice"] == "Face the camera."
        assert failures(client) == 0
    wait_until(lambda: outcome(client, ticket)["status"] == "judged")
    assert (failures(client), outcome(client, ticket)["result"]["reasons"]) == (0, ["no_face"])


def test_a_bad_frame_is_no_way_out_of_a_try(client):
    with spend(client, create(client)) as socket:
        obey(socket, until=begun)
        socket.send(b"noise")
        assert last_message(socket)["status"] == 422
    assert failures(client) == 1


def test_a_token_of_the_other_kind_is_refused_and_not_spent(client):
    challenge, upload = create(client), create(client, challenge=False)
    assert (challenge["challenge"], upload["challenge"]) == (True, False)
    reply = client.post("/v1/submissions", content=LIVE, headers=bearer(challenge["token"]))
    assert reply.status_code == 409 and "challenge=false" in reply.json()["detail"]
    with spend(client, upload) as socket:
        refusal = receive(socket)
    assert refusal["status"] == 409 and "/v1/submissions" in refusal["detail"]
    assert [outcome(client, ticket)["status"] for ticket in (challenge, upload)] == ["pending"] * 2


def test_options_that_make_no_sense_create_no_attempt(client):
    for query in ("moves=up", "moves=", "pace=0", "pace=2", "pace=nan", "challenge=false&pace=0.5"):
        assert client.post(f"/v1/subjects/alice/attempts?{query}").status_code == 422, query
    for query in ("moves=left,right", "moves=left&moves=right"):
        assert client.post(f"/v1/subjects/alice/attempts?{query}").status_code == 201, query


def test_the_first_message_is_a_secret_and_a_browser_chooses_nothing(client):
    ticket = create(client)
    for opening, status in [
        ({"token": ticket["token"], "moves": ["left"]}, 422),
        ({"token": ticket["token"], "pace": 0.25}, 422),
        ({"token": ticket["id"]}, 401),
        ({"token": KEY}, 401),
        ({"key": ticket["token"]}, 401),
        ({"key": KEY, "subject": "nobody"}, 404),
        ({"key": KEY, "pace": 0}, 422),
        ("[" * 3000, 422),
        (LIVE, 422),
    ]:
        with opened(client, opening) as socket:
            assert receive(socket)["status"] == status, opening
    assert outcome(client, ticket)["status"] == "pending"


def test_the_key_is_told_the_decision_and_meets_no_lock(client):
    with opened(client, {"key": KEY, "subject": "alice", "pace": 0.25}) as socket:
        last = obey(socket, sign=-1)[-1]
    assert (last["type"], last["verdict"], last["reasons"], failures(client)) == (
        "decision",
        "retry",
        ["wrong_way"],
        0,
    )


def test_only_the_services_own_pages_and_named_origins_may_connect(serve):
    client = serve(origins=("https://login.example",))
    for origin, kind in [
        ("https://login.example", "prompt"),
        (f"http://127.0.0.1:{client.base_url.port}", "prompt"),
        ("https://other.example", "refusal"),
        ("null", "refusal"),
    ]:
        with spend(client, create(client), origin=origin) as socket:
            assert receive(socket)["type"] == kind, origin


def test_a_frame_past_a_limit_ends_the_try(client):
    blank = np.zeros((1000, 1300, 3), np.uint8)
    for frame, status, words in [
        (LIVE + bytes(ChallengeLimits.frame_bytes), 413, "500 kB"),
        (encode(blank), 422, "1300x1000"),
        (encode(blank[:99], "PNG"), 422, "JPEG"),
        (encode(blank[:99], progressive=True), 422, "progressive"),
        (LIVE[:5000], 422, "image"),
        (b"", 422, "JPEG"),
        (json.dumps({"seconds": 0}), 422, "binary"),
    ]:
        with spend(client, ticket := create(client)) as socket:
            socket.send(frame)
            refusal = last_message(socket)
        assert refusal["status"] == status and words in refusal["detail"], refusal
        assert outcome(client, ticket)["status"] == "unusable"
    assert failures(client) == 0


@pytest.mark.parametrize(
    ("limits", "frames", "status", "words"),
    [
        (ChallengeLimits(rate=0.01), 1, 429, "a second"),
        (ChallengeLimits(seconds=0), 1, 408, "not finished"),
        (ChallengeLimits(silence=0.5), 0, 408, "arrived"),
    ],
    ids=["rate", "total time", "silence"],
)
def test_a_stream_past_a_limit_ends_and_frees_its_place(serve, limits, frames, status, words):
    client = serve(challenges=limits)
    with spend(client, create(client)) as socket:
        for _ in range(frames):
            socket.send(NOBODY)
        refusal = last_message(socket)
    assert refusal["status"] == status and words in refusal["detail"]
    assert client.app.state.service.challenging.taken == 0


def test_a_connection_that_sends_no_token_is_closed(serve):
    with opened(serve(challenges=ChallengeLimits(silence=0.05)), None) as socket:
        assert receive(socket)["status"] == 408


def test_one_challenge_too_many_is_refused_at_once_and_spends_no_token(serve):
    client = serve(challenges=ChallengeLimits(at_once=1, silence=60))
    ticket = create(client)
    with spend(client, create(client)) as first:
        receive(first)
        with spend(client, ticket) as second:
            refusal = receive(second)
    assert (refusal["status"], refusal["retry_after"]) == (503, 1)
    wait_until(lambda: not client.app.state.service.challenging.taken)
    with spend(client, ticket) as socket:
        assert receive(socket)["type"] == "prompt"


@with_pair
def test_the_cascade_carries_fewer_challenges_than_yunet(client):
    assert client.app.state.service.challenging.places == 4 * cores()


@with_pair
@with_yunet
def test_yunet_and_the_pair_carry_ten_challenges_a_core(client):
    assert client.app.state.service.challenging.places == 10 * cores()


def test_a_slow_server_skips_to_the_newest_frame_and_times_it_by_its_arrival(client, monkeypatch):
    busy, released, pushed = threading.Event(), threading.Event(), []

    def push(challenge, frame, seconds):
        pushed.append((frame, seconds))
        busy.set()
        released.wait(60)

    monkeypatch.setattr(Challenge, "push", push)
    with spend(client, create(client)) as socket:
        receive(socket)
        socket.send(turned_jpeg(0))
        assert busy.wait(60)
        for step in range(1, 6):
            socket.send(turned_jpeg(step))
        for _ in range(
            2
        ):  # The second answer comes after the server has taken in what came before the first.
            assert socket.ping().wait(60)
        released.set()
        assert [receive(socket)["received"] for _ in range(2)] == [1, 6]
    assert [frame for frame, _ in pushed] == [turned_jpeg(0), turned_jpeg(5)]
    assert 0 <= pushed[0][1] < pushed[1][1]


def test_the_example_relays_a_departure_and_says_when_the_service_has_gone(client, site, caplog):
    ticket = create(client)
    with spend(site, ticket) as socket:
        assert receive(socket)["type"] == "prompt"
    wait_until(lambda: outcome(client, ticket)["status"] == "judged")
    client.stop()
    with opened(
        site, None
    ) as socket:  # The site refuses and closes unasked, so a token would race with that.
        assert receive(socket)["detail"] == login.UNAVAILABLE
    site.stop()
    assert "Traceback" not in caplog.text
