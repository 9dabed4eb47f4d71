import numpy as np
import pytest

from bonaface.cues import Classifiers
from bonaface.cues.cue import Enrolments, Group
from tests.observations import observation, own, place, site

SETTINGS = Classifiers(name="pair", features=("a", "b"), conditions=(("layer", 5),), slope=0.5, offset=1)


def seen(log_odds, where, **fields):
    return observation({"a": [[log_odds - 1]], "b": [[log_odds + 1]], "layer": [place(where)]}, **fields)


def evidence(enrolments, probe):
    return SETTINGS.score(probe, enrolments)


def bar(enrolments, where):
    return -evidence(enrolments, seen(0, where)).scores.item()


def test_with_nobody_enrolled_the_score_is_the_mean_log_odds():
    assert evidence(Enrolments(), seen(3, 0)).scores == [3]


@pytest.mark.parametrize("enrol", [own, site])
def test_the_bar_follows_the_level_of_the_nearest_enrolment(enrol):
    enrolments = enrol(seen(12, 0), seen(4, 1), seen(4, 1), seen(4, 1))
    assert [bar(enrolments, 0), bar(enrolments, 1)] == pytest.approx([5, 1], abs=0.01)


def test_a_low_level_lowers_the_bar_only_in_the_conditions_that_showed_it():
    enrolments = own(seen(-6, 0))
    assert [bar(enrolments, 0), bar(enrolments, 1)] == pytest.approx([-4, 0], abs=0.01)


def test_a_high_level_raises_the_bar_in_any_conditions():
    assert bar(own(seen(12, 0)), 1) == pytest.approx(5, abs=0.01)


def test_missing_a_raised_bar_is_within_doubt_and_clear_log_odds_of_attack_are_not():
    near, far = (evidence(own(seen(12, 0)), seen(log_odds, 1)) for log_odds in (1, -20))
    assert near.scores < 0 < near.scores + near.allowance
    assert far.scores + far.allowance < 0


@pytest.mark.parametrize("view", [{"monochrome": True}, {"close_ups": (True,)}], ids=["grey", "close"])
def test_an_unusual_view_leaves_more_doubt_until_it_is_enrolled(view):
    usual, unusual = (evidence(Enrolments(), seen(0, 0, **fields)).allowance for fields in ({}, view))
    assert evidence(own(seen(0, 0, **view)), seen(0, 0, **view)).allowance == usual < unusual


def test_others_levels_are_not_applied_to_someone_who_was_enrolled_without_the_pair():
    enrolments = Enrolments(Group([observation({"view": [[1]]})]), Group([seen(12, 0)]))
    assert bar(enrolments, 0) == 0
    assert np.isnan(evidence(enrolments, seen(-9, 0, monochrome=True)).scores).all()


@pytest.mark.parametrize(
    ("level", "where", "camera", "covered"),
    [(3, 0, "800x600", True), (3, 1, "640x480", False), (20, 1, "640x480", True), (20, 1, "800x600", False)],
)
def test_a_site_covers_what_resembles_it_and_at_a_high_level_all_frames_of_its_size(
    level, where, camera, covered
):
    assert SETTINGS.covers(seen(0, where, camera=camera), site(seen(level, 0))) == covered


def test_one_other_person_may_raise_the_bar_but_never_lower_it():
    alice, mistake = seen(12, 0, subject="alice"), seen(-6, 1, subject="bob")
    claim = Enrolments(Group([alice]), Group([alice, mistake]))
    assert [bar(claim, 1), bar(site(seen(4, 0, subject="alice"), mistake), 1)] == pytest.approx(
        [5, 0], abs=0.01
    )
    assert bar(site(alice, mistake, seen(-6, 1, subject="carol")), 1) == pytest.approx(-4, abs=0.01)
    assert bar(site(alice, mistake), 0) == pytest.approx(5, abs=0.01)


@pytest.mark.parametrize(("level", "light", "expected"), [(12, "13 0", 5), (12, "12 0", 3.65), (3, "8 0", 0)])
def test_half_the_light_lowers_a_raised_bar_but_not_below_a_strangers(level, light, expected):
    assert -evidence(own(seen(level, 0, light="14 0")), seen(0, 0, light=light)).scores == pytest.approx(
        expected
    )
