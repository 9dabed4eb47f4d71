import numpy as np
import pytest
from scipy.stats import binomtest

from bonaface.metrics import Scores, confidence_intervals, summarise
from tests.metrics.crowds import crowd, population_rate, refusals


def simulate(people, each, seed=0):
    random = np.random.default_rng(seed)
    person = np.repeat(np.arange(people), each)
    bona_fide = np.arange(len(person)) % 2 == 0
    values = random.normal(np.where(bona_fide, 1, -1) + random.normal(0, 0.5, people)[person])
    return values, bona_fide, person.astype(str)


@pytest.mark.parametrize("errors", [0, 3, 20])
def test_one_trial_a_person_gives_clopper_pearson(errors):
    interval = confidence_intervals(refusals(np.arange(20) < errors, np.arange(20)), 0.5)["bpcer"]
    assert interval == pytest.approx(binomtest(errors, 20).proportion_ci(), abs=0.015)


def test_copies_of_the_same_frames_do_not_narrow_it():
    values, bona_fide, people = simulate(10, 6)
    once = confidence_intervals(Scores.of(values, bona_fide, subject=people), 0)
    copied = Scores.of(np.tile(values, 50), np.tile(bona_fide, 50), subject=np.tile(people, 50))
    for name, interval in confidence_intervals(copied, 0).items():
        assert interval == pytest.approx(once[name])


def test_no_errors_still_leave_doubt():
    _, bona_fide, people = simulate(80, 20)
    intervals = confidence_intervals(Scores.of(bona_fide, bona_fide, subject=people), 0.5)
    for name in ("apcer", "apcer_pooled", "bpcer", "acer", "hter", "eer"):
        assert intervals[name] == pytest.approx((0, 1 - 0.025 ** (1 / 80)), abs=0.005)
    assert intervals["auc"][0] < 0.97


@pytest.mark.parametrize("each", [1, 10])
def test_with_no_errors_the_upper_limit_falls_smoothly_as_people_are_added(each):
    sizes = np.array([*range(1, 101), 500])
    groups = (np.repeat(np.arange(people), each) for people in sizes)
    limits = [confidence_intervals(refusals(person < 0, person), 0.5)["bpcer"][1] for person in groups]
    assert limits == pytest.approx(1 - 0.025 ** (1 / sizes), rel=0.06)
    assert (np.diff(limits) < 0).all()


def test_the_worst_of_many_equal_attack_types_is_not_taken_for_worse_than_it_is():
    random, covered = np.random.default_rng(0), 0
    person, kind = np.indices((60, 8)).reshape(2, -1).astype(str)
    for _ in range(100):
        scores = Scores.of(random.random(len(person)), np.zeros(len(person), bool), kind, person)
        low, high = confidence_intervals(scores, 0.8)["apcer"]
        covered += low <= 0.2 <= high
    assert covered >= 95


@pytest.mark.parametrize(("people", "width"), [(80, 0.25), (3000, 0.03)])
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
        low, high = confidence_intervals(refusals(random.random(len(people)) < rates[people], people), 0.5)[
            "bpcer"
        ]
        covered += low <= 0.05 <= high
    assert covered >= 190


@pytest.mark.parametrize(
    ("people", "varying"), [(30, False), (30, True), (15, False), (60, False), (80, True)]
)
def test_coverage_holds_when_some_of_the_people_tested_try_ten_times_as_often_and_mostly_fail(
    people, varying
):
    random, covered = np.random.default_rng(0), []
    for _ in range(150):
        person, busy = crowd(random, people, varying)
        wrong = random.random(len(person)) < np.where(busy, 0.8, 0.02)
        if busy.any():  # Otherwise the method's bound on attempts is broken: see benchmarks/metrics.py.
            low, high = confidence_intervals(refusals(wrong, person), 0.5)["bpcer"]
            covered.append(low <= population_rate(busy=0.8, others=0.02) <= high)
    assert np.mean(covered) >= 0.95


def test_a_rate_has_no_interval_if_any_of_its_trials_has_no_subject():
    scores = Scores.of([1, 1, 0, 0], [True, True, False, False], subject=["a", "b", "a", ""])
    summary = summarise(scores, 0.5, "given")
    assert (list(summary["intervals"]), summary["subjects"], summary["apcer"]) == (["bpcer"], 2, 0)
    assert "subject is blank in 1 " in summary["warnings"][0]
