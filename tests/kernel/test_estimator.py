import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from sklearn.utils.estimator_checks import parametrize_with_checks

from bonaface.kernel import SVDD, FisherNullSpace, GaussianProcess, KernelPCA
from bonaface.kernel.gaussian import FusedKernel
from bonaface.kernel.solvers import learn_weights

VIEWS = (3, 5, 2)


def samples(count, seed=0):
    return np.random.default_rng(seed).normal(size=(count, sum(VIEWS)))


def slow_kernel(train, a, b):
    """Equation 8's average of Gaussian kernels, a pair of samples at a time."""
    total = np.zeros((len(a), len(b)))
    for view in np.split(np.arange(sum(VIEWS)), np.cumsum(VIEWS)[:-1]):
        theta = 1 / pdist(train[:, view]).mean()
        for i, j in np.ndindex(total.shape):
            total[i, j] += np.exp(-theta * np.sum((a[i, view] - b[j, view]) ** 2))
    return total / len(VIEWS)


@parametrize_with_checks([FisherNullSpace(), SVDD(), KernelPCA(), GaussianProcess()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_dense_solution_matches_the_direct_one():
    train, probes = samples(20), samples(7, seed=1)
    expected = slow_kernel(train, probes, train) @ np.linalg.solve(
        slow_kernel(train, train, train), np.ones(20)
    )
    model = FisherNullSpace(VIEWS, n_nonzero=None).fit(train)
    assert model.score_samples(probes) == pytest.approx(expected, abs=1e-5)
    assert model.score_samples(train) == pytest.approx(1, abs=1e-5)  # no scatter within the class
    assert model.score_samples(probes + 100) == pytest.approx(0)


@given(st.integers(0, 1000), st.integers(1, 12), st.sampled_from([1.0, 1e-2]))
def test_sparse_solution_meets_the_lasso_optimality_conditions(seed, n_nonzero, spread):
    train = samples(25, seed) * spread
    model = FisherNullSpace(VIEWS, n_nonzero=n_nonzero).fit(train)
    gram, alpha = slow_kernel(train, train, train), np.zeros(25)
    alpha[model.support_] = model.expansion_.alpha
    pull = 2 * gram @ (1 - gram @ alpha)
    assert len(model.support_) == n_nonzero
    assert pull[model.support_] == pytest.approx(model.delta_ * np.sign(alpha[model.support_]), rel=1e-3)
    assert np.abs(pull).max() <= model.delta_ * (1 + 1e-3)


@pytest.mark.parametrize("n_nonzero", [5, None])
@pytest.mark.parametrize("distinct", [1, 3])
@pytest.mark.parametrize("copies", [1, 10])
def test_few_or_repeated_frames_still_fit(n_nonzero, distinct, copies):
    train = np.repeat(samples(distinct), copies, axis=0)
    model = FisherNullSpace(VIEWS, n_nonzero=n_nonzero).fit(train)
    assert model.score_samples(train) == pytest.approx(1, abs=1e-4)
    assert model.score_samples(train + 50) == pytest.approx(0, abs=1e-4)


def test_the_dense_threshold_rejects_its_share_of_fresh_samples():
    models = [
        FisherNullSpace(VIEWS, n_nonzero=None, contamination=0.1).fit(samples(200, seed))
        for seed in range(12)
    ]
    rejected = [model.predict(samples(1000, seed=99)) == -1 for model in models]
    assert np.mean(rejected) == pytest.approx(0.1, abs=0.025)


def test_learned_weights_favour_the_view_that_separates():
    outliers = samples(40, seed=1)
    outliers[:, :3] += 4
    rows = np.vstack([samples(40), outliers])
    grams = FusedKernel.from_samples(rows[:40], VIEWS).per_view(rows, rows)
    weights = learn_weights(grams, np.repeat([1.0, 0.0], 40), ridge=0.5, norm=1.2)
    assert weights.sum() == pytest.approx(1)
    assert weights[0] > 2 * weights[1:].max()


@pytest.mark.parametrize("model", [FisherNullSpace, SVDD, KernelPCA, GaussianProcess])
def test_theta_is_given_for_all_views_or_for_each(model):
    def scores(theta):
        return model(VIEWS, theta=theta).fit(samples(20)).score_samples(samples(7, seed=1))

    papers = [1 / pdist(view).mean() for view in np.split(samples(20), np.cumsum(VIEWS)[:-1], axis=1)]
    assert scores(papers) == pytest.approx(scores(None))
    assert scores(2.0) == pytest.approx(scores([2.0] * 3))
    assert scores(2.0) != pytest.approx(scores(None), abs=0.01)


def test_theta_multiplies_the_squared_distance():
    model = FisherNullSpace(theta=0.3).fit([[0, 0]])
    assert model.score_samples([[1, 2]]) == pytest.approx(np.exp(-0.3 * 5))


@pytest.mark.parametrize("theta", [0, -1, np.nan, np.inf, [1, 2]])
def test_an_unusable_theta_is_refused(theta):
    with pytest.raises(ValueError, match="theta must be"):
        FisherNullSpace(VIEWS, theta=theta).fit(samples(5))


def test_views_must_cover_the_features():
    with pytest.raises(ValueError, match="do not split"):
        FisherNullSpace((3, 3)).fit(samples(5))


@pytest.mark.parametrize("baseline", [SVDD, KernelPCA, GaussianProcess])
def test_baselines_rank_shifted_samples_lower(baseline):
    model = baseline(VIEWS).fit(samples(60))
    assert np.median(model.score_samples(samples(50, seed=1))) > model.score_samples(samples(50, 2) + 3).max()


def test_svdd_puts_the_centre_midway_between_two_samples():
    train = samples(2)
    between = slow_kernel(train, train, train)[0, 1]
    assert SVDD(VIEWS).fit(train).score_samples(train) == pytest.approx(-(1 - between) / 2, abs=1e-5)
