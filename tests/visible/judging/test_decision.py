"""The decision, on evidence that is made by hand."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bonaface import Reason
from bonaface.cues import Contrast, Edges, Expert, Familiarity, Taught, Turns
from bonaface.cues.cue import Evidence
from bonaface.recipes.presets import DEFAULT
from bonaface.visible.judging.decision import FaceScores, decide
from bonaface.visible.observing.segments import EMPTY
from tests.observations import observation

NAN = math.nan
RECIPE = replace(DEFAULT, policy=replace(DEFAULT.policy, baseline=0.5, threshold=0.5, slack=0.1))


def cue(name, **settings):
    return Contrast(name=name, features=("x",), **{"neutral": 0} | settings)


def weighed(*pairs, asked=None):
    """Each pair is a cue and its evidence, or only its scores."""
    given = [
        (one, said if isinstance(said, Evidence) else Evidence(np.array(said, float))) for one, said in pairs
    ]
    seen = observation(faces=len(given[0][1].scores))
    scores = FaceScores.before_evidence(RECIPE.policy, seen)
    for one, evidence in given:
        faces = scores.open_to(one, RECIPE.policy)
        if asked is not None and faces.any():
            asked[one.name] = faces.tolist()
        scores = scores.adding(one, evidence, faces, seen)
    return scores


def decided(scores, threshold=0.5, **fields):
    hidden = sum(fault not in EMPTY for fault in fields.get("faults", ()))
    return decide(RECIPE, observation(faces=len(scores.total), hidden=hidden, **fields), scores, threshold)


def test_a_score_is_the_baseline_and_each_cues_weighted_lead_over_its_neutral_point():
    scores = weighed((cue("a", weight=2, neutral=0.5), [0.6, 0.4]), (cue("b"), [0.1, NAN]))
    assert scores.total == pytest.approx([0.8, 0.3])
    assert scores.contributions["b"] == pytest.approx([0.1, NAN], nan_ok=True)
    assert decided(scores).cues == pytest.approx({"a": 0, "b": 0.05})


@pytest.mark.parametrize(
    ("between", "faces"),
    [
        ((-0.2, 0.2), [False, True, False]),
        ((-0.2, math.inf), [False, True, True]),
        ((-math.inf, 0.2), [True, True, False]),
    ],
)
def test_a_cue_counts_only_for_the_faces_that_those_before_it_leave_open(between, faces):
    asked, first = {}, np.array([-0.3, 0, 0.3])
    scores = weighed((cue("a"), first), (cue("b", between=between), [1, 1, 1]), asked=asked)
    assert asked["b"] == faces
    assert scores.total == pytest.approx(0.5 + first + faces)


def test_a_cue_that_no_face_needs_is_not_consulted():
    asked = {}
    scores = weighed((cue("a"), [0.3]), (cue("b", between=(-0.2, 0.2)), [-9]), asked=asked)
    assert list(asked) == ["a"]
    assert decided(scores).cues == {"a": 0.3, "b": None}


def test_an_allowance_is_weighted_and_comes_only_from_cues_that_spoke():
    scores = weighed(
        (cue("a", weight=2), Evidence(np.zeros(2), 0.1)), (cue("b"), Evidence(np.array([0, NAN]), 0.05))
    )
    assert scores.allowance == pytest.approx([0.25, 0.2])


def test_a_cue_may_score_the_presentation_as_a_whole():
    assert weighed((cue("a"), [0.1, 0.2]), (cue("b"), Evidence(-0.3))).total == pytest.approx([0.3, 0.4])


@pytest.mark.parametrize(("score", "reason"), [(0.9, "too_few_frames"), (0.1, "low_score")])
def test_an_objection_to_the_presentation_stops_a_pass_and_excuses_no_attack(score, reason):
    assert decided(FaceScores(np.array([score])), objections=(Reason.TOO_FEW_FRAMES,)).reasons == (reason,)


def test_an_expert_moves_a_score_by_no_more_than_its_weight():
    scores = weighed((Expert(name="mine", features=("x",), weight=0.1), [-99, 0, 99]))
    assert scores.total == pytest.approx([0.4, 0.5, 0.6])


@pytest.mark.parametrize(
    ("total", "allowance", "verdict", "reasons"),
    [
        ([0.5], 0, "live", ()),
        ([0.49], 0, "attack", ("low_score",)),
        ([0.4], 0.15, "retry", ("unfamiliar",)),
        ([0.3], 0.15, "attack", ("low_score",)),
        ([0.9, 0.9, 0.45], 0, "live", ()),
        ([0.9, 0.9, 0.35], 0, "attack", ("inconsistent",)),
        ([0.9, 0.9, 0.35], 0.1, "retry", ("unfamiliar",)),
    ],
)
def test_an_allowance_turns_an_attack_into_a_retry_and_never_into_a_pass(total, allowance, verdict, reasons):
    result = decided(FaceScores(np.array(total), allowance))
    assert (result.verdict, result.reasons) == (verdict, reasons)


@pytest.mark.parametrize(("total", "verdict"), [(0.95, "live"), (0.6, "retry"), (0.4, "attack")])
def test_a_higher_threshold_makes_no_attack(total, verdict):
    assert decided(FaceScores(np.array([total])), threshold=0.9).verdict == verdict


@pytest.mark.parametrize(("score", "reasons"), [(0.3, ()), (0.1, ("framed",)), (-0.1, ("low_score",))])
def test_edges_can_be_outweighed_and_make_no_attack(score, reasons):
    edges = Edges(name="edges", weight=1, limit=0.6)
    penalty = edges.score(observation({"edges": [[0.8]]}), None)
    assert decided(weighed((cue("a"), [score]), (edges, penalty))).reasons == reasons


@pytest.mark.parametrize(
    ("score", "allowance", "verdict"), [(-0.1, 0.3, "live"), (-0.2, 0.3, "retry"), (-0.1, 0.05, "attack")]
)
def test_a_passed_challenge_gives_back_some_allowance_and_lifts_no_attack(score, allowance, verdict):
    passed = Turns(), Evidence(np.zeros(1), excuses=0.15)
    assert decided(weighed((cue("a"), Evidence(np.array([score]), allowance)), passed)).verdict == verdict


def test_an_unfamiliar_retry_has_its_score_and_no_face():
    result = decided(FaceScores(np.array([0.4]), 0.2))
    assert (result.score, result.frame, result.box, result.suspect) == (0.4, None, None, True)


def test_the_best_face_is_the_one_handed_over():
    result = decided(FaceScores(np.array([0.6, 0.9, 0.7])))
    assert (result.frame, result.box, result.score) == (10, (1, 0, 9, 9), pytest.approx(0.7))


@pytest.mark.parametrize(
    ("score", "edges", "verdict", "reasons"),
    [(0.4, 0.1, "live", ()), (0.4, -0.1, "retry", ("framed",)), (-0.4, -0.1, "retry", ("framed",))],
)
def test_an_objection_to_one_face_is_the_same_retry_whatever_the_faces_score(score, edges, verdict, reasons):
    objection = Evidence(np.array([0.5, edges]), objection=Reason.FRAMED)
    scores = weighed((cue("a"), [score] * 2), (Edges(name="edges"), objection))
    result = decided(scores)
    assert (result.verdict, result.reasons) == (verdict, reasons)
    assert scores.total == pytest.approx([0.5 + score] * 2)
    assert (result.score is None) == (verdict == "retry")


@pytest.mark.parametrize(
    "other", [Familiarity(name="b", features=("x",), thetas=(1,)), Taught(name="b", features=("x",))]
)
def test_a_face_that_no_admitting_cue_spoke_for_is_never_live(other):
    result = decided(weighed((cue("a"), [0.4, NAN]), (other, [1, 1])), threshold=-9)
    assert (result.verdict, result.reasons, result.score) == ("retry", ("too_little_context",), None)


@pytest.mark.parametrize("score", [0.9, 0.1])
@pytest.mark.parametrize(
    "faults",
    [["no_face"] * 6, ["blur"] * 2, ["several_faces"], ["too_little_context"]],
    ids=lambda faults: faults[0],
)
def test_a_clip_with_too_much_unjudged_is_the_same_retry_whatever_the_rest_scored(faults, score):
    result = decided(FaceScores(np.full(5, score)), faults=tuple(map(Reason, faults)))
    assert (result.verdict, result.reasons, result.score) == ("retry", (faults[0],), None)


@pytest.mark.parametrize("faults", [["no_face"] * 5, ["blur"]], ids=lambda faults: faults[0])
def test_a_few_unjudged_segments_are_forgiven(faults):
    assert decided(FaceScores(np.full(5, 0.9)), faults=tuple(map(Reason, faults)))


@given(st.lists(st.floats(-1, 2), min_size=1, max_size=6), st.floats(0, 2), st.floats(0, 1))
def test_live_is_exactly_a_score_that_reaches_the_threshold(total, allowance, threshold):
    result = decided(FaceScores(np.array(total), allowance), threshold)
    assert bool(result) == (result.score >= threshold)
    assert result.score <= min(total) + RECIPE.policy.slack
