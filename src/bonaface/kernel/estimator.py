"""The one-class kernel Fisher null-space regression, as a scikit-learn outlier estimator."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from bonaface.errors import needing_extra
from bonaface.kernel.gaussian import Expansion, FusedKernel
from bonaface.kernel.solvers import leave_one_out, solve_dense, solve_sparse

with needing_extra("papers"):
    from sklearn.base import BaseEstimator, OutlierMixin
    from sklearn.utils.validation import check_is_fitted, validate_data

type Theta = float | Sequence[float] | None


class KernelOutlierDetector(OutlierMixin, BaseEstimator):
    """What the one-class models on a fused kernel share. Subclasses add `fit` and `score_samples`."""

    views: Sequence[int] | None
    theta: Theta
    offset_: float

    def _training_set(self, X: ArrayLike) -> tuple[np.ndarray, FusedKernel]:
        samples = validate_data(self, X, dtype=np.float64)
        widths = (samples.shape[1],) if self.views is None else tuple(self.views)
        if sum(widths) != samples.shape[1] or min(widths) < 1:
            raise ValueError(f"views {widths} do not split the {samples.shape[1]} features of X")
        kernel = FusedKernel.from_samples(samples, widths)
        if self.theta is None:
            return samples, kernel
        thetas = np.asarray(self.theta, np.float64)
        if thetas.shape not in ((), (len(widths),)) or not np.all((thetas > 0) & np.isfinite(thetas)):
            raise ValueError(f"theta must be a positive number, or one for each of the {len(widths)} views")
        return samples, replace(kernel, thetas=np.full(len(widths), thetas))

    def _probes(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False)

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """`score_samples` less `offset_`: negative for an outlier."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: ArrayLike) -> np.ndarray:
        """1 for an inlier and -1 for an outlier."""
        return np.where(self.decision_function(X) >= 0, 1, -1)


class FisherNullSpace(KernelOutlierDetector):
    """Minimise |K alpha - y|^2 + delta |alpha|_1, where K fuses one Gaussian kernel a view.

    y is 1 for every normal sample. They are then mapped to one point, away from the origin, which stands for
    the outliers: the Fisher criterion with no scatter within the class.

    Parameters
    ----------
    views : how many columns of X each view has, in order. By default X is one view.
    theta : in exp(-theta * squared distance), for all views or for each. By default it is the paper's: the
        reciprocal of the mean distance between the samples, in each view.
    n_nonzero : how many samples the sparse solution keeps, or None for the dense one.
    ridge : added to the diagonal of K in the dense solution.
    contamination : the share of normal samples that `predict` should reject.

    Attributes
    ----------
    expansion_ : the fitted function, with its kernel, support samples and coefficients.
    support_ : the rows of X that it keeps.
    delta_ : the l1 penalty at which the sparse solution is optimal; 0 for the dense one.
    offset_ : the threshold of `predict`. The dense solution interpolates its training set, so there it is a
        quantile of leave-one-out scores.
    """

    def __init__(
        self,
        views: Sequence[int] | None = None,
        *,
        theta: Theta = None,
        n_nonzero: int | None = 5,
        ridge: float = 0.0,
        contamination: float = 0.05,
    ) -> None:
        self.views = views
        self.theta = theta
        self.n_nonzero = n_nonzero
        self.ridge = ridge
        self.contamination = contamination

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn from normal samples X, of shape (n_samples, n_features). y is ignored."""
        if self.n_nonzero is not None and self.n_nonzero < 1:
            raise ValueError("n_nonzero must be at least 1, or None for the dense solution")
        if self.ridge < 0:
            raise ValueError("ridge must not be negative")
        samples, kernel = self._training_set(X)
        gram, targets = kernel(samples, samples), np.ones(len(samples))
        if self.n_nonzero is None:
            alpha, self.delta_ = solve_dense(gram, targets, self.ridge), 0.0
            scores = leave_one_out(gram, targets, self.ridge)
        else:
            alpha, self.delta_ = solve_sparse(gram, targets, self.n_nonzero)
            scores = gram @ alpha
        self.support_ = np.flatnonzero(alpha)
        self.expansion_ = Expansion(kernel, samples[self.support_], alpha[self.support_])
        self.offset_ = float(np.quantile(scores, self.contamination))
        return self

    def score_samples(self, X: ArrayLike) -> np.ndarray:
        """Near 1 for a sample like the normal ones and near 0 for one unlike them. Shape (n_samples,)."""
        probes = self._probes(X)
        return self.expansion_(probes)
