"""The cues of a recipe: which features each source of evidence reads, and how much its score counts."""

from typing import Annotated, ClassVar, Literal

import numpy as np

from bonaface.recipes.settings import Positive, Rule, Settings

ENCLOSURE = "enclosure"
"""The one feature that no network makes: how strongly straight edges box the face in."""

type Kernels = tuple[tuple[str, Positive], ...]
"""Features, each with the theta of its Gaussian kernel."""


class CueSettings(Settings):
    """A cue contributes `weight` times its score less `neutral` to a frame's score.

    Attributes
    ----------
    between : it is consulted only where the cues before it have contributed this much in all. So a costly cue
        is spared the frames that are clear without it.
    instead_of : it is used only where the cue of this name cannot be.
    close_ups : whether it can judge a face with little around it.
    """

    name: str
    features: Annotated[tuple[str, ...], Rule(min_length=1)]
    weight: Positive = 1.0
    neutral: float = 0.0
    between: tuple[float | None, float | None] = (None, None)
    instead_of: str | None = None
    close_ups: bool = False

    admits: ClassVar[bool] = True
    """Whether its evidence can show a face to be live, and not only fail to find fault with it."""
    min_frames: ClassVar[int] = 1
    """How many a person must have enrolled."""

    @property
    def needs(self) -> tuple[str, ...]:
        """All the features that it reads."""
        return self.features

    def contribution(self, scores: np.ndarray, close_ups: np.ndarray) -> np.ndarray:
        return self.weight * (scores - self.neutral)


class Classifiers(CueSettings):
    """The mean log-odds of pretrained classifiers, above a bar that follows their level on the camera.

    Where the nearest enrolments have a mean of m, the bar is `slope` * m - `offset`. With none, it is 0.
    `conditions` measure which enrolments are near.
    """

    kind: Literal["classifiers"] = "classifiers"
    conditions: Annotated[Kernels, Rule(min_length=1)]
    slope: Annotated[float, Rule(ge=0, le=1)] = 0.7
    offset: float = 1.2
    close_ups: bool = True

    @property
    def needs(self) -> tuple[str, ...]:
        return *self.features, *dict(self.conditions)


class Expert(CueSettings):
    """A user's own classifier. Its log-odds move the score by at most `weight` either way."""

    kind: Literal["expert"] = "expert"
    weight: Positive = 0.1

    def contribution(self, scores: np.ndarray, close_ups: np.ndarray) -> np.ndarray:
        return self.weight * np.tanh(scores / 4)  # At log-odds of 4, three quarters of the weight are used.


class Familiarity(CueSettings):
    """The dense Fisher null-space model of the nearest enrolment, with a theta for each feature.

    With `lenient`, being unfamiliar counts against a close-up alone, which has no surroundings to be judged by.
    """

    kind: Literal["familiarity"] = "familiarity"
    thetas: tuple[Positive, ...]
    lenient: bool = False
    admits = False

    def __post_init__(self) -> None:
        if len(self.thetas) != len(self.features):
            raise ValueError("give one of thetas for each of features")

    def contribution(self, scores: np.ndarray, close_ups: np.ndarray) -> np.ndarray:
        linear = super().contribution(scores, close_ups)
        return np.where(self.lenient & ~close_ups, np.maximum(linear, 0), linear)


class Contrast(CueSettings):
    """Regression to 1 on genuine frames and simulated variations, and to 0 on simulated recaptures.

    Attributes
    ----------
    simulations : how many of each kind a new camera and light gets. By default, `Recipe.simulations` decides.
    theta, ridge : by default, they follow the spread and the number of the samples.
    doubled : the features whose kernels count twice.
    norm : learn the kernel weights under this lp-norm instead.
    """

    kind: Literal["contrast"] = "contrast"
    neutral: float = 0.65
    theta: Positive | None = None
    ridge: Positive | None = None
    doubled: tuple[str, ...] = ()
    simulations: Annotated[int, Rule(ge=1, le=400)] | None = None
    norm: Annotated[float, Rule(ge=1)] | None = None


class OneClass(CueSettings):
    """The sparse Fisher null-space model of one person's frames. An `n_nonzero` of 0 is the dense model.

    A threshold of `contamination` would refuse that share of held-out frames, were their scores Gaussian.
    """

    kind: Literal["one-class"] = "one-class"
    n_nonzero: Annotated[int, Rule(ge=0)] = 5
    fusion: Literal["raw", "probabilistic"] = "probabilistic"
    contamination: Annotated[float, Rule(gt=0, lt=1)] = 0.05
    min_frames = 4


class Taught(CueSettings):
    """A penalty for being nearer to a taught attack than to anything genuine."""

    kind: Literal["taught"] = "taught"
    weight: Positive = 3.0
    admits = False


class Edges(CueSettings):
    """A face that straight edges box in more strongly than `limit` is never `live`."""

    kind: Literal["edges"] = "edges"
    features: tuple[str, ...] = (ENCLOSURE,)
    limit: Annotated[float, Rule(ge=0, le=1)] = 0.7
    admits = False


type AnyCue = Annotated[
    Classifiers | Expert | Familiarity | Contrast | OneClass | Taught | Edges, Rule(discriminator="kind")
]
