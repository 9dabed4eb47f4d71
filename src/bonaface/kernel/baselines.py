"""Three other one-class models on the same fused kernel, to compare the Fisher null-space with.

`views` and `theta` are as for `FisherNullSpace`. `contamination` is the share of the training set that `predict`
rejects.
"""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from bonaface.errors import needing_extra
from bonaface.kernel.estimator import KernelOutlierDetector, Theta
from bonaface.kernel.gaussian import Expansion
from bonaface.kernel.solvers import JITTER, solve_dense

with needing_extra("papers"):
    from sklearn.preprocessing import KernelCenterer
    from sklearn.svm import OneClassSVM


class SVDD(KernelOutlierDetector):
    """The smallest ball in feature space that leaves out a share `contamination` of the samples (Tax and Duin).

    Every sample of a Gaussian kernel has length 1, so the ball's centre is the one-class SVM's solution.
    """

    def __init__(
        self, views: Sequence[int] | None = None, *, theta: Theta = None, contamination: float = 0.05
    ) -> None:
        self.views = views
        self.theta = theta
        self.contamination = contamination

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        samples, kernel = self._training_set(X)
        svm = OneClassSVM(kernel="precomputed", nu=self.contamination, tol=1e-7).fit(kernel(samples, samples))
        self.centre_ = Expansion(kernel, samples[svm.support_], svm.dual_coef_[0] / svm.dual_coef_.sum())
        self.squared_length_ = float(self.centre_(self.centre_.support) @ self.centre_.alpha)
        self.offset_ = float(np.quantile(self.score_samples(X), self.contamination))
        return self

    def score_samples(self, X: ArrayLike) -> np.ndarray:
        """Minus the squared distance to the centre."""
        probes = self._probes(X)
        return 2 * self.centre_(probes) - 1 - self.squared_length_


class KernelPCA(KernelOutlierDetector):
    """The subspace of feature space that holds a share `variance` of the samples' variance (Hoffmann)."""

    def __init__(
        self,
        views: Sequence[int] | None = None,
        *,
        theta: Theta = None,
        variance: float = 0.9,
        contamination: float = 0.05,
    ) -> None:
        self.views = views
        self.theta = theta
        self.variance = variance
        self.contamination = contamination

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        self.samples_, self.kernel_ = self._training_set(X)
        gram = self.kernel_(self.samples_, self.samples_)
        self.centerer_ = KernelCenterer().fit(gram)
        values, vectors = np.linalg.eigh(self.centerer_.transform(gram))
        kept = (np.cumsum(values) > (1 - self.variance) * values.sum()) & (values > JITTER)
        self.axes_ = vectors[:, kept] / np.sqrt(values[kept])
        self.offset_ = float(np.quantile(self.score_samples(X), self.contamination))
        return self

    def score_samples(self, X: ArrayLike) -> np.ndarray:
        """Minus the squared distance to the subspace."""
        probes = self._probes(X)
        kernel = self.kernel_(probes, self.samples_)
        to_mean = 1 - 2 * kernel.mean(axis=1) + self.centerer_.K_fit_all_
        return np.square(self.centerer_.transform(kernel) @ self.axes_).sum(axis=1) - to_mean


class GaussianProcess(KernelOutlierDetector):
    """Regression to 1 under a zero-mean prior, with observations of variance `noise` (Kemmler et al.)."""

    def __init__(
        self,
        views: Sequence[int] | None = None,
        *,
        theta: Theta = None,
        noise: float = 0.1,
        contamination: float = 0.05,
    ) -> None:
        self.views = views
        self.theta = theta
        self.noise = noise
        self.contamination = contamination

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        samples, kernel = self._training_set(X)
        alpha = solve_dense(kernel(samples, samples), np.ones(len(samples)), self.noise)
        self.mean_ = Expansion(kernel, samples, alpha)
        self.offset_ = float(np.quantile(self.score_samples(X), self.contamination))
        return self

    def score_samples(self, X: ArrayLike) -> np.ndarray:
        """The predictive mean."""
        probes = self._probes(X)
        return self.mean_(probes)
