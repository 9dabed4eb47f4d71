"""Which cues judge a claim, and which networks that takes."""

import pytest

from bonaface.cues.cue import Enrolments
from bonaface.errors import InputError
from bonaface.features import extractor
from bonaface.media.presentations import open_presentation
from bonaface.recipes.availability import runnable
from bonaface.recipes.presets import DEFAULT
from bonaface.visible.demo import attack_frame, genuine_frame
from bonaface.visible.judging.scorer import Scorer, UnmeasuredError
from bonaface.visible.observing.observer import observe
from tests.captures import grey, on_a_tablet
from tests.models import with_and_without_pair, with_pair

FRAME = genuine_frame(50)


@with_pair
def test_check_needs_no_store_and_makes_none(nobody, tmp_path):
    live, attack = nobody.check(FRAME), nobody.check(attack_frame(1, screen=True))
    assert (live.verdict, attack.verdict, live.image.ndim) == ("live", "attack", 3)
    assert (
        nobody.evidence()
        == list(live.cues)
        == ["classifiers", "close crops", "continuity", "edges", "quality", "background", "frozen"]
    )
    assert list(tmp_path.iterdir()) == []


def test_check_with_no_store_and_no_pair_says_in_one_line_what_to_do(nobody):
    with pytest.raises(InputError, match=r"\A.*bonaface enroll.*bonaface models download.*\Z"):
        nobody.check(FRAME)


@with_and_without_pair
@pytest.mark.parametrize("frame", [FRAME, attack_frame(1, screen=True)], ids=["live", "attack"])
def test_the_cues_parts_add_up_to_the_score(alice, pair, frame):
    result = alice.verify("alice", frame)
    assert list(result.cues) == alice.evidence("alice")
    assert ("classifiers" in result.cues, "familiarity to DINOv2" in result.cues) == (pair, not pair)
    assert alice.recipe.policy.baseline + sum(filter(None, result.cues.values())) == pytest.approx(
        result.score
    )


@with_pair
def test_costly_networks_are_run_only_on_faces_that_the_classifiers_leave_open(alice, monkeypatch):
    faces, original = [], extractor._view_features

    def count(features, images, device):
        faces.append(len(images))
        return original(features, images, device)

    monkeypatch.setattr(extractor, "_view_features", count)
    clear = [genuine_frame(0), attack_frame(1, screen=True)]
    assert [alice.verify("alice", frame).cues["recaptures"] for frame in clear] == [None, None]
    assert faces == []
    assert alice.verify("alice", [*clear, on_a_tablet(FRAME)]).cues["recaptures"] is not None
    assert faces == [1]


@with_pair
def test_no_classifier_is_run_twice_on_a_face(alice, monkeypatch):
    run, original = [], extractor.classify
    monkeypatch.setattr(
        extractor, "classify", lambda one, *rest: run.append(one.name) or original(one, *rest)
    )
    alice.verify("alice", on_a_tablet(FRAME))
    assert sorted(run) == ["v1se", "v1se close", "v2", "v2 close"]


@with_pair
def test_a_stranger_on_another_camera_is_judged_exactly_as_with_no_store(alice, nobody, data):
    photo = data / "nuaa/0003/bonafide-01-1"
    assert alice.check(photo) == nobody.check(photo)
    assert alice.check(photo).score is not None
    assert alice.check(FRAME).score > nobody.check(FRAME).score


@with_pair
def test_a_new_kind_of_camera_is_an_unfamiliar_retry_until_it_is_enrolled(alice):
    result = alice.verify("alice", grey(FRAME))
    assert (result.verdict, result.reasons, result.image, result.box) == (
        "retry",
        ("unfamiliar",),
        None,
        None,
    )
    assert result.score < result.threshold
    assert not alice.enroll("alice", [grey(genuine_frame(seed)) for seed in range(4)]).subject.flagged
    assert alice.verify("alice", grey(FRAME))
    assert alice.verify("alice", FRAME)


def test_a_stored_threshold_never_lowers_the_recipes():
    thresholds = [Scorer(DEFAULT, Enrolments(), stored).threshold for stored in (None, 0.4, 0.9)]
    assert thresholds == [DEFAULT.policy.threshold, DEFAULT.policy.threshold, 0.9]


@with_pair
def test_features_that_were_never_measured_give_no_verdict():
    recipe = runnable(DEFAULT)
    with open_presentation(FRAME) as presentation:
        seen = observe(recipe, presentation, 1).observation
    with pytest.raises(UnmeasuredError):
        Scorer(recipe, Enrolments()).result(seen)
