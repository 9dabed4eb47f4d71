"""A store with a matcher. Bob is the demo's portrait in a mirror."""

import shutil
from dataclasses import replace
from functools import partial

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from bonaface import Matcher, Verifier
from bonaface.cli.main import main
from bonaface.errors import EnrolmentError, InputError, MediaError, StoreError, UnknownSubjectError
from bonaface.media import feeds
from bonaface.media.frames import Frame
from bonaface.visible.demo import answer, attack_frame, empty_frame, genuine_frame
from bonaface.visible.enrolling import learning
from bonaface.visible.judging import records
from bonaface.visible.live import likeness
from tests.captures import attack_clip, beside, encode, genuine_clip
from tests.matchers import MATCHER, mirrored
from tests.visible.live.test_challenge import head

ALICE = genuine_frame(20)
[BOB] = mirrored([ALICE])


@pytest.fixture(scope="module")
def pristine(pristine_stores, tmp_path_factory):
    path = shutil.copy(pristine_stores(False, "haar"), tmp_path_factory.mktemp("matching") / "people.db")
    with Verifier(path, matcher=MATCHER) as verifier:
        verifier.enroll("alice", genuine_clip())
    return path


@pytest.fixture
def store(pristine, tmp_path):
    return shutil.copy(pristine, tmp_path / "matching.db")


@pytest.fixture
def door(store):
    with Verifier(store, matcher=MATCHER) as verifier:
        yield verifier


def summary(result):
    return " ".join([result.verdict, *result.reasons]), result.subject


def test_a_claim_is_live_only_for_that_person(door):
    assert summary(door.verify("alice", ALICE)) == ("live", "alice")
    refused = door.verify("alice", BOB)
    assert summary(refused) == ("retry not_matched", None) and refused.suspect and door.check(BOB)
    assert refused.image is None and refused.refused_image is not None and refused.score is None
    assert door.verify("alice", [ALICE, BOB, *genuine_clip(4)]).reasons == ("not_matched",)


def test_identify_names_a_person_and_their_print_but_no_stranger(door):
    assert summary(door.identify(BOB)) == ("retry not_matched", None)
    door.enroll("bob", mirrored(genuine_clip(2)))
    assert [summary(door.identify(face)) for face in (ALICE, BOB)] == [("live", "alice"), ("live", "bob")]
    assert not (result := door.identify(attack_frame(0))) and result.image is None
    assert summary(door.identify(empty_frame())) == ("retry no_face", None)
    door.remove("bob")
    assert summary(door.identify(BOB)) == ("retry not_matched", None)
    assert [name for name, _ in door.store.read(lambda db: db.read_gallery(), [])] == ["alice"]


def test_an_identity_photo_is_compared_and_not_judged(door):
    photo = np.rot90(ALICE // 3)
    assert door.check(ALICE, reference=photo).similarity > MATCHER.threshold and door.check(
        ALICE, reference=photo
    )
    assert summary(door.check(BOB, reference=door.reference(photo))) == ("retry not_matched", None)
    for useless, cause in (empty_frame(), "no face"), (beside(ALICE, 0.9), "several faces"):
        with pytest.raises(MediaError, match=cause):
            door.check(ALICE, reference=useless)


def test_one_face_has_one_name(door):
    for name, clips, cause in [
        ("alice", [BOB], "does not show the person who is enrolled as 'alice'"),
        ("carol", [ALICE], "enrolled as 'alice'"),
        ("carol", [BOB, ALICE], "does not show the person in"),
        ("carol", [[BOB, ALICE]], "more than one person"),
    ]:
        with pytest.raises(EnrolmentError, match=cause):
            door.enroll(name, *clips)
    with pytest.raises(EnrolmentError):
        door.enroll("alice", BOB, force=True)
    door.enroll("twin", genuine_clip(3), force=True)
    assert summary(door.identify(ALICE)) == ("retry several_matches", None) and door.verify("alice", ALICE)


def test_someone_enrolled_before_the_matcher_needs_a_capture(alice_store):
    with Verifier(alice_store, matcher=MATCHER) as door:
        assert summary(door.verify("alice", ALICE)) == ("retry needs_capture", None)
        assert door.subject("alice").needs_capture
        door.enroll("bob", BOB)
        assert [one.needs_capture for one in door.subjects()] == [True, False]
        assert not door.verify("alice", ALICE) and not door.identify(ALICE)


def test_a_store_never_judges_without_its_matcher_until_told_to_forget_it(store):
    for matcher in None, replace(MATCHER, name="another"):
        with Verifier(store, matcher=matcher) as door:
            for call in (
                partial(door.verify, "alice"),
                door.check,
                door.check_faces,
                partial(door.enroll, "bob"),
            ):
                with pytest.raises(StoreError, match="'lopsided'"):
                    call(BOB)
    with Verifier(store) as door:
        door.forget_matcher()
        assert door.verify("alice", BOB) and not door.store.read(lambda db: db.read_gallery(), [])
        with pytest.raises(InputError, match="needs a matcher"):
            door.identify(ALICE)


@pytest.mark.parametrize("nothing", [None, [], [0, 0], [np.nan, 1]])
def test_a_face_that_the_matcher_cannot_embed_is_never_live(store, nothing):
    with Verifier(store, matcher=Matcher(MATCHER.name, lambda face: nothing, 0.5)) as door:
        assert summary(door.verify("alice", ALICE)) == ("retry no_face", None)


def test_an_export_keeps_the_matcher_and_an_import_never_forces_it(door, alice, tmp_path):
    door.export_to(tmp_path / "export.db")
    with pytest.raises(InputError, match="'lopsided'"):
        alice.import_from(tmp_path / "export.db")
    with Verifier(tmp_path / "new.db", matcher=MATCHER) as new:
        new.import_from(tmp_path / "export.db")
        assert summary(new.identify(ALICE)) == ("live", "alice")


def test_an_import_brings_embeddings_but_no_other_face(door, alice_store, tmp_path):
    with Verifier(tmp_path / "other.db", matcher=MATCHER) as other:
        other.enroll("alice", BOB)
    with Verifier(alice_store, matcher=MATCHER) as older:
        older.import_from(door.store.path)
        with pytest.raises(EnrolmentError, match="does not show the person"):
            older.import_from(tmp_path / "other.db", merge=True)
        assert older.verify("alice", ALICE) and not older.verify("alice", BOB)


def test_taught_attacks_go_with_the_person_whom_they_show(door, tmp_path):
    door.enroll("bob", BOB)
    door.teach(attack_clip(1), attack_type="of alice", shows="alice")
    door.teach(mirrored(genuine_clip(1, seed=30)), attack_type="of bob")
    door.export_to(tmp_path / "bob.db", "bob")
    with Verifier(tmp_path / "bob.db") as exported:
        assert exported.lessons() == {"of bob": 1}
    door.remove("alice")
    assert door.lessons() == {"of bob": 1}


def test_watch_names_each_visitor_and_notices_a_face_that_changes_smoothly(door, monkeypatch):
    door.enroll("bob", mirrored(genuine_clip(2)))
    monkeypatch.setattr(likeness, "SAME_HEAD", -1)  # The thumbnails never tell.
    scene = 5 * genuine_clip(3) + 8 * mirrored(genuine_clip(3))
    moments = [feeds.Moment(n / 10, partial(Frame, one, n, seconds=n / 10)) for n, one in enumerate(scene)]
    monkeypatch.setattr(feeds, "moments", lambda source: (moment for moment in moments))
    assert [summary(visit) for visit in door.watch("door.mp4")] == [("live", "alice"), ("live", "bob")]


def passed(challenge):
    list(answer(challenge, head, 8))
    return summary(challenge.result)


def test_a_challenge_is_matched(door):
    assert passed(door.challenge(identify=True)) == ("live", "alice")
    assert passed(door.challenge(reference=BOB)) == ("retry not_matched", None)
    with pytest.raises(InputError, match="at most one"):
        door.challenge("alice", identify=True)


def test_only_a_light_that_needed_a_challenge_is_learned_and_within_bounds(store, monkeypatch):
    with Verifier(store, matcher=MATCHER, learn=True) as door:
        [made] = door.subject("alice").enrolments
        assert passed(door.challenge("alice"))[0] == "live" and door.subject("alice").enrolments == (made,)
        monkeypatch.setattr(
            "bonaface.Result.needs_challenge", property(lambda result: result.score is not None)
        )
        monkeypatch.setattr(learning, "MAX_LEARNED", 1)
        passed(door.challenge("alice"))
        first = door.subject("alice").enrolments
        site = door._site
        learning.learn(site, "alice", site.observe_to_store(door.recipe, ALICE))
        second = door.subject("alice").enrolments
        assert (
            [one.learned for one in second] == [False, True]
            and first[0] == second[0]
            and first[1] != second[1]
        )
        assert len(site.scorer(None).enrolments.site.observations) == 1
        with pytest.raises(InputError, match="only enrolment"):
            door.remove("alice", made.id)
        assert door.forget_learned() == 1 and door.subject("alice").enrolments == (made,)


def test_a_learned_light_lets_a_doubtful_face_in_but_lifts_no_attack(door):
    shade = cv2.GaussianBlur(
        cv2.ellipse(np.zeros((480, 640)), (322, 195), (75, 100), 0, 0, 360, 1, -1), (0, 0), 3
    )
    dark = (genuine_frame(50) * (1 - 0.89 * shade)[..., None]).astype(np.uint8)
    site, picture = door._site, attack_frame(0)
    assert door.verify("alice", dark).needs_challenge
    learning.learn(site, "alice", site.observe_to_store(door.recipe, dark))
    assert door.verify("alice", np.roll(dark, 2, axis=1))

    before = site.scorer("alice").score(seen := site.observe_to_store(door.recipe, picture).complete(4))
    with door.store.writing() as db:
        db.add_enrolments("alice", [replace(records.record_of(seen, door.recipe), learned=True)])
    after = site.scorer("alice").score(seen)
    assert after.contributions["learned light"] == [0.15] and after.total + after.allowance == pytest.approx(
        before.total + before.allowance
    )


def test_a_challenge_is_judged_by_the_store_as_it_is_at_the_end(alice):
    challenge = alice.challenge("alice")
    alice.remove("alice")
    with pytest.raises(UnknownSubjectError):
        passed(challenge)


def test_learning_needs_a_matcher(alice_store):
    with pytest.raises(InputError, match="needs a matcher"):
        Verifier(alice_store, learn=True)


def test_the_command_line_says_who_it_is(store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, face in ("alice", ALICE), ("bob", BOB):
        (tmp_path / f"{name}.png").write_bytes(encode(face, "PNG"))
    run = partial(CliRunner().invoke, main, env={"BONAFACE_STORE": str(store)})
    assert "'lopsided'" in run("identify alice.png").output
    assert "PYTHONPATH" in run("identify alice.png --matcher nowhere:matcher").output
    monkeypatch.setenv("BONAFACE_MATCHER", "tests.matchers:MATCHER")
    assert '"subject": "alice"' in run("identify alice.png --json").output
    commands = (
        "verify alice bob.png",
        "check bob.png --reference alice.png",
        "check bob.png --reference bob.png",
    )
    assert [run(command).exit_code for command in commands] == [3, 3, 0]
