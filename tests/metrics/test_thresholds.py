from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from bonaface.errors import InputError
from bonaface.metrics import (
    Curve,
    Scores,
    choose_threshold,
    count_errors,
    threshold_at_apcer,
    threshold_at_bpcer,
)

# Few distinct values, so that ties are common.
VALUES = st.lists(st.integers(-4, 4) | st.just(np.nan), min_size=1, max_size=20)


def scores_of(bona_fide, attacks):
    types = [""] * len(bona_fide) + [("print", "replay")[index % 2] for index in range(len(attacks))]
    return Scores.of([*bona_fide, *attacks], [not name for name in types], types)


def test_thresholds_that_can_be_checked_on_paper():
    scores = scores_of([3, 5, 7, 8], [1, 2, 4, 6])
    assert choose_threshold(scores, "eer") == 4.5
    assert choose_threshold(scores, "min-hter") == 6.5  # 2.5 and 4.5 do as well: the highest wins.
    assert choose_threshold(scores, "far", far=0.5) == 4
    assert choose_threshold(scores, "bpcer2") == 6  # Print alone would allow 4.
    assert choose_threshold(scores, "bpcer20") == np.nextafter(6, 7)
    assert choose_threshold(scores, "apcer4") == 5


@given(VALUES, VALUES)
def test_auc_agrees_with_scikit_learn(bona_fide, attacks):
    scores = scores_of(bona_fide, attacks)
    expected = roc_auc_score(scores.bona_fide, np.nan_to_num(scores.score, nan=-99))
    assert Curve.of(scores).auc == pytest.approx(expected)


@given(VALUES, VALUES)
def test_no_threshold_beats_the_chosen_ones(bona_fide, attacks):
    scores = scores_of(bona_fide, attacks)

    def costs(threshold):
        apcer = Fraction(sum(score >= threshold for score in attacks), len(attacks))
        bpcer = 1 - Fraction(sum(score >= threshold for score in bona_fide), len(bona_fide))
        return {"eer": abs(apcer - bpcer), "min-hter": apcer + bpcer}

    for criterion in ("eer", "min-hter"):
        best = min(costs(threshold)[criterion] for threshold in range(-5, 6))
        assert costs(choose_threshold(scores, criterion))[criterion] == best


@given(VALUES, VALUES, st.sampled_from([0, 0.1, 0.25, 0.5, 1]))
def test_a_fixed_rate_is_never_exceeded(bona_fide, attacks, rate):
    scores = scores_of([*bona_fide, 0], attacks)
    assert count_errors(scores, threshold_at_apcer(scores, rate)).apcer <= rate
    answered = scores.responses()
    assert count_errors(answered, threshold_at_bpcer(answered, rate)).bpcer <= rate


def test_neighbouring_floats_are_told_apart():
    assert Curve.of(scores_of([np.nextafter(1, 2)], [1])).eer == 0


@pytest.mark.parametrize("criterion", ["eer", "far", "bpcer20", "bpcer0", "best"])
def test_a_criterion_that_cannot_be_met_is_refused(criterion):
    with pytest.raises(InputError):
        choose_threshold(scores_of([1, 2], []), criterion)
