import numpy as np
import pytest
from scipy.stats import binomtest

from bonaface.metrics import Scores, confidence_intervals, rate_interval, summarise


def simulate(people, each, seed=0):
    random = np.random.default_rng(seed)
    person = np.repeat(np.arange(people), each)
    bona_fide = np.arange(len(person)) % 2 == 0
    values = random.normal(np.where(bona_fide, 1, -1) + random.normal(0, 0.5, people)[person])
    return values, bona_fide, person.astype(str)


@pytest.mark.parametrize("errors", [0, 3, 20])
def test_one_trial_a_person_gives_clopper_pearson(errors):
    interval = rate_interval(np.arange(20) < errors, [str(person) for person in range(20)])
    assert interval == pytest.approx(binomtest(errors, 20).proportion_ci(), abs=0.015)


def test_copies_of_the_same_frames_do_not_narrow_it():
    values, bona_fide, people = simulate(10, 6)
    once = confidence_intervals(Scores.of(values, bona_fide, subject=people), 0)
    copied = Scores.of(np.tile(values, 50), np.tile(bona_fide, 50), subject=np.tile(people, 50))
    for name, interval in confidence_intervals(copied, 0).items():
        assert interval == pytest.approx(once[name])


def test_no_errors_still_leave_doubt():
    _, bona_fide, people = simulate(20, 100)
    intervals = confidence_intervals(Scores.of(bona_fide, bona_fide, subject=people), 0.5)
    for name in ("apcer", "apcer_pooled", "bpcer", "acer", "hter", "eer"):
        assert intervals[name] == pytest.approx((0, 1 - 0.025 ** (1 / 20)), abs=0.015)
    assert intervals["auc"][0] < 0.9


@pytest.mark.parametrize(("people", "width"), [(30, 0.35), (3000, 0.03)])
def test_intervals_hold_their_estimates_and_narrow_with_people(people, width):
    values, bona_fide, subject = simulate(people, 8)
    summary = summarise(Scores.of(values, bona_fide, subject=subject), 0, "given")
    for name, (low, high) in summary["intervals"].items():
        assert low < summary[name] < high < low + width


def test_coverage_holds_when_a_few_people_make_most_errors():
    random = np.random.default_rng(0)
    people = np.repeat(np.arange(15), 40)
    covered = 0
    for _ in range(200):
        rates = random.beta(0.1, 1.9, 15)
        low, high = rate_interval(random.random(len(people)) < rates[people], people.astype(str).tolist())
        covered += low <= 0.05 <= high
    assert covered >= 190
