import numpy as np
import pytest

from bonaface.errors import InputError
from bonaface.visible.enrolling.calibration import conformal_threshold, require_representative


@pytest.mark.parametrize(
    ("count", "bpcer", "rank"), [(49, 0.02, 1), (98, 0.02, 1), (99, 0.02, 2), (99, 0.29, 29)]
)
def test_the_threshold_is_the_score_of_the_right_rank(count, bpcer, rank):
    assert conformal_threshold(list(range(count, 0, -1)), bpcer) == rank


@pytest.mark.parametrize(("count", "bpcer"), [(49, 0.02), (199, 0.05), (30, 0.1)])
def test_fresh_scores_are_refused_at_the_named_rate(count, bpcer):
    # For uniform scores, the share below a threshold is the threshold. Ranks carry this to any distribution.
    draws = np.random.default_rng(0).random((4000, count))
    refused = np.mean([conformal_threshold(scores, bpcer) for scores in draws])
    assert 0.9 * bpcer < refused < 1.03 * bpcer


@pytest.mark.parametrize(("bpcer", "message"), [(0.02, "needs 49"), (2, "fraction"), (np.nan, "fraction")])
def test_a_rate_that_the_data_cannot_support_is_refused(bpcer, message):
    with pytest.raises(InputError, match=message):
        conformal_threshold([0.5] * 48, bpcer)


@pytest.mark.parametrize(
    ("names", "enrolled", "message"),
    [
        ("aaaaaa", 9, "at least 5 people"),
        ("aaaaaa", 2, "at least 2 people"),
        ([None] * 6, 9, "at least 5 people"),
        ("a" * 20 + "bcde", 9, "20 of the 24 captures"),
    ],
)
def test_one_person_cannot_speak_for_a_site(names, enrolled, message):
    with pytest.raises(InputError, match=message):
        require_representative(list(names), enrolled)
