from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
import sqlalchemy as sa
from alembic import command, config

from bonaface import Reason, Result, Verdict
from bonaface.attempts import (
    Attempts,
    Case,
    ChallengeOptions,
    Lock,
    LockedError,
    Photo,
    Rules,
    Status,
    UnknownAttemptError,
    UsedAttemptError,
    WrongKindError,
    digest,
)
from bonaface.errors import UnknownSubjectError
from bonaface.store.attempts import Applicant
from bonaface.store.database import Database
from tests.store.stores import contents

RULES = Rules(lifetime=60, max_failures=3, lock_seconds=600)
FACE = np.random.default_rng(0).integers(0, 256, (20, 16, 3), np.uint8)
LIVE = Result(media="a\nclip", verdict=Verdict.LIVE, score=0.9, threshold=0.6, box=(1, 2, 3, 4), image=FACE)
ATTACK = Result(media="", verdict=Verdict.ATTACK, score=0.1, threshold=0.6, reasons=(Reason.LOW_SCORE,))
RETRY = Result(media="", verdict=Verdict.RETRY, score=None, threshold=0.6, reasons=(Reason.BLUR,))


class Clock:
    now = 1000.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def attempts(peopled, clock):
    return Attempts(peopled.store, RULES, clock)


@pytest.fixture
def replica(location, clock):
    with closing(Database(location)) as store:
        yield Attempts(store, RULES, clock)


def attempt(attempts, result, who="alice"):
    ticket = attempts.create(who)
    attempts.claim(ticket.token)
    attempts.settle(ticket.token, result)
    return ticket


def race(replicas, tokens):
    """Claim the tokens all at once. Return the kind of error that each met."""
    with ThreadPoolExecutor(len(tokens)) as pool:
        futures = [pool.submit(replicas[i % 2].claim, token) for i, token in enumerate(tokens)]
    return [future.exception() and type(future.exception()) for future in futures]


def test_one_replica_reads_what_another_judged(attempts, replica):
    ticket = attempts.create("alice")
    assert replica.read(ticket.id).status is Status.PENDING
    assert replica.claim(ticket.token) == Case("alice", reference=ticket.reference)
    assert attempts.read(ticket.id).status is Status.JUDGING
    replica.settle(ticket.token, LIVE)
    outcome = attempts.read(ticket.id)
    assert (outcome.status, outcome.result, bool(outcome.result)) == (Status.JUDGED, LIVE, True)
    assert np.array_equal(outcome.result.image, FACE)


def test_neither_secret_does_the_others_job(attempts):
    ticket = attempts.create("alice")
    with pytest.raises(UnknownAttemptError):
        attempts.read(ticket.token)
    with pytest.raises(UnknownAttemptError):
        attempts.claim(ticket.id)


def test_the_store_holds_no_secret_and_no_face(attempts, peopled):
    ticket = attempt(attempts, LIVE)
    [row] = contents(peopled.store)["attempts"]
    assert ticket.id not in str(row) and ticket.token not in str(row)
    assert FACE[0].tobytes() not in row.sealed and b"verdict" not in row.sealed
    for guess in (attempts.read, attempts.claim):
        with pytest.raises(UnknownAttemptError):
            guess(row.digest)


def test_a_token_is_spent_once_however_many_race(attempts, replica):
    errors = race([attempts, replica], [attempts.create("alice").token] * 8)
    assert (errors.count(None), errors.count(UsedAttemptError)) == (1, 7)


def test_one_reader_finds_an_outcome_new_however_many_race(attempts, replica):
    ticket = attempt(attempts, LIVE)
    with ThreadPoolExecutor(8) as pool:
        outcomes = list(pool.map(lambda reader: reader.read(ticket.id), [attempts, replica] * 4))
    assert sorted(outcome.read_before for outcome in outcomes) == [False] + [True] * 7


def test_an_identity_photo_and_an_applicants_id_are_kept_only_under_the_token(attempts, replica, peopled):
    photo = Photo("0" * 64, [0.123456, -0.5])
    ticket = attempts.create(Applicant.of("loan-17"), photo=photo)
    [row] = contents(peopled.store)["attempts"]
    assert b"0.123456" not in row.sealed_case and b"loan-17" not in row.sealed_case
    case = replica.claim(ticket.token)
    assert (case.photo, case.who.id, case.identify) == (photo, "loan-17", False)


def test_unfinished_attempts_count_towards_the_lock(attempts, replica):
    errors = race([attempts, replica], [attempts.create("alice").token for _ in range(8)])
    assert (errors.count(None), errors.count(LockedError)) == (3, 5)


def test_expiry_hides_an_attempt_and_sweeping_erases_it(attempts, peopled, clock):
    unused, judged = attempts.create("alice"), attempts.create("alice")
    clock.now += 59
    attempts.claim(judged.token)
    attempts.settle(judged.token, LIVE)
    clock.now += 1
    with pytest.raises(UnknownAttemptError):
        attempts.claim(unused.token)
    attempts.sweep()
    assert attempts.read(judged.id).result == LIVE
    [row] = contents(peopled.store)["attempts"]
    clock.now += 59
    with pytest.raises(UnknownAttemptError):
        attempts.read(judged.id)
    attempts.sweep()
    assert contents(peopled.store)["attempts"] == []
    if peopled.store.path is not None:
        assert row.sealed[20:60] not in peopled.store.path.read_bytes()


def test_a_lock_runs_from_the_last_failure(attempts, replica, clock):
    for judge in (attempts, replica, attempts):
        clock.now += 500
        attempt(judge, ATTACK)
    assert replica.lock("alice") == Lock("alice", 3, clock.now + 600)
    assert replica.create("bob")
    clock.now += 599
    attempts.sweep()
    with pytest.raises(LockedError) as caught:
        replica.create("alice")
    assert caught.value.seconds == 1
    clock.now += 1
    assert replica.lock("alice") == Lock("alice", 0, None)


def test_attacks_count_and_a_pass_forgives_none(attempts):
    for result in (ATTACK, RETRY, None, ATTACK, LIVE):
        attempt(attempts, result)
    assert attempts.lock("alice") == Lock("alice", 2, None)


def test_a_framed_face_counts_although_it_is_a_retry(attempts):
    attempt(attempts, replace(RETRY, reasons=(Reason.FRAMED,)))
    assert attempts.lock("alice").failures == 1


def test_a_hoarded_token_waits_for_the_unlock(attempts, replica):
    hoarded = attempts.create("alice")
    for _ in range(3):
        attempt(attempts, ATTACK)
    with pytest.raises(LockedError):
        attempts.claim(hoarded.token)
    replica.unlock("alice")
    assert attempts.claim(hoarded.token).subject == "alice"


def test_attempts_go_with_their_subject(attempts, peopled, cast):
    judged, judging = attempt(attempts, LIVE), attempts.create("alice")
    attempts.claim(judging.token)
    peopled.remove("alice")
    with pytest.raises(UnknownSubjectError):
        attempts.create("alice")
    cast.enrol(peopled.store, "alice")
    attempts.settle(judging.token, LIVE)
    for ticket in (judged, judging):
        with pytest.raises(UnknownAttemptError):
            attempts.read(ticket.id)


def test_an_applicants_failures_lock_nobody_else(attempts, replica, clock):
    failing, other = Applicant.of("alice"), Applicant.of("application 2")
    for _ in range(3):
        clock.now += 100
        attempt(attempts, ATTACK, failing)
    attempt(attempts, ATTACK, other)
    assert replica.lock(failing) == Lock(None, 3, clock.now + 600)
    assert [replica.lock(who).failures for who in (other, "alice")] == [1, 0]
    with pytest.raises(LockedError):
        replica.create(failing)
    replica.unlock(failing)
    assert [attempts.lock(who).failures for who in (failing, other)] == [0, 1]


def test_an_applicant_leaves_no_id_in_the_store_and_at_last_nothing(attempts, peopled, clock):
    ticket = attempt(attempts, ATTACK, Applicant.of("zoe@example.com"))
    assert (ticket.subject, attempts.read(ticket.id).result) == (None, ATTACK)
    rows = contents(peopled.store)
    assert len(rows["strikes"]) == 1 and "zoe@" not in str(rows["attempts"] + rows["strikes"])
    clock.now += 600
    attempts.sweep()
    rows = contents(peopled.store)
    assert rows["attempts"] == rows["strikes"] == []


def test_a_store_of_revision_1_keeps_its_attempts_and_locks(location, replica):
    url = (
        location.replace("postgresql:", "postgresql+psycopg:")
        if "://" in location
        else f"sqlite:///{location}"
    )
    with sa.create_engine(url, poolclass=sa.NullPool).begin() as db:
        old = config.Config(attributes={"connection": db})
        old.set_main_option("script_location", "bonaface.store:migrations")
        command.upgrade(old, "1")
        db.exec_driver_sql("INSERT INTO subjects VALUES (7, 'alice', 'v', '')")
        db.exec_driver_sql(f"INSERT INTO attempts VALUES ('{digest('token')}', 7, 1060, 'pending', NULL)")
        db.exec_driver_sql("INSERT INTO strikes VALUES ('earlier', 7, 1500)")
    with pytest.raises(WrongKindError):  # It was created as an upload, and stays one.
        replica.claim_challenge("token", 60)
    assert replica.claim("token").subject == "alice"
    assert replica.lock("alice").failures == 2
    attempt(replica, ATTACK, Applicant.of("new"))
    with closing(Database(location)) as store:
        with store.writing() as db:
            db.remove_subject("alice")
        assert [len(contents(store)[table]) for table in ("attempts", "strikes")] == [1, 1]


def test_a_challenge_keeps_its_options_and_outlasts_the_lifetime_of_a_token(attempts, replica, clock):
    ticket = attempts.create("alice", options := ChallengeOptions(("left",), 0.5))
    assert replica.claim_challenge(ticket.token, 100) == (Case("alice", reference=ticket.reference), options)
    clock.now += 199
    assert attempts.lock("alice").failures == 0
    replica.begin_challenge(ticket.token)
    assert attempts.lock("alice").failures == 1
    replica.settle_challenge(ticket.token, LIVE, begun=True)
    assert (attempts.lock("alice").failures, bool(attempts.read(ticket.id).result)) == (0, True)


@pytest.mark.parametrize("result", [RETRY, None])
def test_a_challenge_that_began_is_a_failure_however_it_ends(attempts, result):
    ticket = attempts.create("alice", ChallengeOptions(("left",)))
    attempts.claim_challenge(ticket.token, 100)
    attempts.begin_challenge(ticket.token)
    attempts.settle_challenge(ticket.token, result, begun=True)
    assert attempts.lock("alice").failures == 1
