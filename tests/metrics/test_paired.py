import numpy as np
import pytest
from scipy.stats import binomtest

from bonaface.metrics import Judgements, confidence_intervals, paired_intervals, sign_test
from tests.metrics.crowds import crowd, population_rate, refusals


def system(wrong, person):
    return Judgements(refusals(wrong, person), 0.5)


@pytest.mark.parametrize(
    ("varying", "second"),
    [(False, (0.8, 0.02)), (False, (0.7, 0.15)), (True, (0.7, 0.15)), (True, (0.05, 0.05))],
)
def test_coverage_holds_when_some_of_the_people_tested_try_ten_times_as_often(varying, second):
    random, first, covered = np.random.default_rng(0), (0.8, 0.02), []
    for _ in range(150):
        person, busy = crowd(random, 30, varying)
        both = [system(random.random(len(busy)) < np.where(busy, *own), person) for own in (first, second)]
        if busy.any():  # Otherwise the method's bound on attempts is broken.
            low, high = paired_intervals(*both)["bpcer"]
            covered.append(low <= population_rate(*first) - population_rate(*second) <= high)
    assert np.mean(covered) >= 0.95


def test_pairing_shows_a_difference_that_the_separate_intervals_hide():
    person = np.repeat(np.arange(100), 10)
    hard = person < 40
    first, second = system(hard, person), system(hard | (np.arange(1000) % 10 < 2), person)
    own = [confidence_intervals(one.scores, 0.5)["bpcer"] for one in (first, second)]
    low, high = paired_intervals(first, second)["bpcer"]
    assert own[0][1] > own[1][0]
    assert low < -0.12 < high < 0
    assert paired_intervals(second, first)["bpcer"] == pytest.approx((-high, -low))


@pytest.mark.parametrize(("better", "worse"), [(6, 0), (3, 9), (4, 4), (1100, 1000)])
def test_the_sign_test_counts_people_and_passes_over_ties(better, worse):
    side = np.repeat([-1, 1, 0], [better, worse, 5])
    person = np.repeat(np.arange(len(side)), 1 + np.arange(len(side)) % 7)
    found = sign_test(system(side[person] >= 0, person), system(side[person] <= 0, person))
    assert (found.first_better, found.second_better) == (better, worse)
    assert found.p_value == pytest.approx(binomtest(better, better + worse).pvalue)
