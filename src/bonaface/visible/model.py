"""Fitted models, and the score of a frame under a subject's own model and the site's."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

import numpy as np

from bonaface.features.extractor import Features
from bonaface.kernel.gaussian import Expansion, FusedKernel, inner_products
from bonaface.recipes.recipe import Contrast, Recipe
from bonaface.visible.samples import Kind, Samples, pack, unpack

# The weight of the origin, the one-class model's stand-in for every attack that nobody thought of. A face that
# is unlike all the samples has nothing but this to be compared with, and so scores 0.
ORIGIN = 0.005
LESSON_WEIGHT, LESSON_TOLERANCE = 3.0, 0.03
EXPERT_SCALE = 4.0  # the log-odds at which an expert has used three quarters of its weight


@dataclass(frozen=True, eq=False)
class Model:
    """Kernel expansions over the `rows` of some samples.

    A contrast model has two: `live`, regressed to 1 on genuine samples and 0 on attacks, and `familiar`,
    regressed to 1 on both. A one-class model has only the first, and the mean and deviation of its scores on
    `held_out` frames.
    """

    expansion: Expansion
    rows: np.ndarray
    genuine: np.ndarray  # which of the rows are, real or simulated
    taught: np.ndarray  # known attacks, which stay out of the expansion
    held_out: tuple[float, ...]

    @classmethod
    def of(
        cls, expansion: Expansion, samples: Samples, rows: np.ndarray, held_out: Sequence[float] = ()
    ) -> Self:
        return cls(expansion, rows, samples.live[rows], samples.of_kind(Kind.TAUGHT), tuple(held_out))

    def nearest_live(self, rows: np.ndarray) -> np.ndarray:
        """For each row, its largest inner product with a genuine sample."""
        return inner_products(rows, self.expansion.support)[:, self.genuine].max(axis=1)

    def to_bytes(self) -> bytes:
        kernel, alpha = self.expansion.kernel, self.expansion.alpha
        return pack(
            rows=self.rows, alpha=alpha, thetas=kernel.thetas, weights=kernel.weights, held_out=self.held_out
        )

    @classmethod
    def from_bytes(cls, content: bytes, samples: Samples) -> Self:
        """`samples` are those that the model was fitted on, which are stored apart."""
        arrays = unpack(content)
        kernel = FusedKernel(samples.widths, arrays["thetas"], arrays["weights"])
        expansion = Expansion(kernel, samples.rows[arrays["rows"]].astype(np.float32), arrays["alpha"])
        return cls.of(expansion, samples, arrays["rows"], arrays["held_out"].tolist())


def contrast_shares(models: Sequence[Model], rows: np.ndarray) -> np.ndarray:
    """Each view's part of live / (familiar + origin). Shape (n_frames, n_views).

    On its own, `live` falls with any change of room or light. Dividing by `familiar` cancels that, and lets each
    of several models count for as much as it knows about the frame.
    """
    shares = np.sum([model.expansion.shares(rows) for model in models], axis=0)
    live, familiar = shares[..., 0], shares[..., 1].sum(axis=1, keepdims=True)
    return live / (np.maximum(familiar, 0) + ORIGIN)


def lesson_penalty(models: Sequence[Model], rows: np.ndarray) -> np.ndarray:
    """What each frame loses for being nearer, by the views' mean cosine, to a known attack than to anything genuine.

    Regressing known attacks to 0 would pull genuine frames down nearly as far, since both are real where most
    other samples are simulated.
    """
    taught = [inner_products(rows, model.taught).max(axis=1) for model in models if len(model.taught)]
    if not taught:
        return np.zeros(len(rows))
    lead = np.max(taught, axis=0) - np.max([model.nearest_live(rows) for model in models], axis=0)
    return LESSON_WEIGHT * np.maximum(lead / len(models[0].expansion.kernel.widths) - LESSON_TOLERANCE, 0)


@dataclass(frozen=True, eq=False)
class Scorer:
    """The models that judge one claim: the subject's own, the site's cohort, or both."""

    recipe: Recipe
    models: Sequence[Model]

    @property
    def threshold(self) -> float:
        """The default, which needs no attack and no probe."""
        settings = self.recipe.model
        if isinstance(settings, Contrast):
            return settings.threshold
        if settings.fusion == "probabilistic":
            return settings.contamination
        return NormalDist(*self.models[0].held_out).inv_cdf(settings.contamination)

    def shares(self, features: Features) -> np.ndarray:
        """What each view, and then each expert, adds to each frame's raw score."""
        if not isinstance(self.recipe.model, Contrast):
            return self.models[0].expansion.shares(features.rows)
        views = contrast_shares(self.models, features.rows)
        views -= lesson_penalty(self.models, features.rows)[:, None] / views.shape[1]
        weights = [expert.weight for expert in self.recipe.experts]
        return np.hstack([views, weights * np.tanh(features.opinions / EXPERT_SCALE)])

    def total(self, shares: np.ndarray) -> np.ndarray:
        """A score for each frame, from its `shares`."""
        scores = shares.sum(axis=1)
        settings = self.recipe.model
        if isinstance(settings, Contrast) or settings.fusion == "raw":
            return scores
        mean, deviation = self.models[0].held_out
        # erfc keeps far-off scores apart, where 1 + erf would round them all to 0.
        return np.array([math.erfc((mean - score) / (deviation * math.sqrt(2))) / 2 for score in scores])
