"""A recipe: the views of a face, and the model that is fitted on them. It is data, and a store keeps its own."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

Positive = Annotated[float, Field(gt=0)]
Pixels = Annotated[int, Field(ge=14, le=1024)]
Sha256 = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Region(Settings):
    """A rectangle that turns with the face, in eye distances from the eyes' midpoint, y downwards."""

    centre_y: float
    width: Positive
    height: Positive


class Dinov2(Settings):
    """DINOv2-small, in 8 bits on ONNX Runtime."""

    kind: Literal["dinov2"] = "dinov2"
    size: Annotated[Pixels, Field(multiple_of=14)]
    sha256: Sha256 | None = None


class Torch(Settings):
    """The penultimate layer of a timm or torchvision network, with its published weights or those in `file`."""

    kind: Literal["timm", "torchvision"]
    model: str
    size: Pixels = 224
    file: str | None = None
    sha256: Sha256 | None = None


class Onnx(Settings):
    """A user's own network. It is given (pixels - mean) / deviation as float32, with pixels from 0 to 255."""

    kind: Literal["onnx"] = "onnx"
    file: str
    size: Pixels
    channels: Literal["rgb", "bgr"] = "rgb"
    layout: Literal["nchw", "nhwc"] = "nchw"
    mean: tuple[float, float, float] = (0, 0, 0)
    deviation: tuple[Positive, Positive, Positive] = (1, 1, 1)
    sha256: Sha256 | None = None


Encoder = Dinov2 | Torch | Onnx


class View(Settings):
    """One region seen through one encoder. It gives one kernel.

    `tokens` says which of a transformer's tokens make the features: the class token, or the mean of all the
    patches, or of those in the outer fifth of the region.
    """

    name: str
    region: Region
    encoder: Annotated[Encoder, Field(discriminator="kind")]
    tokens: Literal["class", "patches", "border"] = "class"
    photometric: Literal["none", "tan-triggs", "retina"] = "none"


class Expert(Settings):
    """A user's own live-or-attack classifier, shown the face's box enlarged `box_scale` times.

    Its log-odds of `live_class` move the score by at most `weight` either way. With `close_ups`, a face with
    too little context is no longer refused, and the experts alone judge it.
    """

    name: str
    encoder: Onnx
    box_scale: Positive = 1.0
    live_class: Annotated[int, Field(ge=0)] = 1
    output: Literal["logits", "probabilities"] = "logits"
    weight: Positive = 0.1
    close_ups: bool = False


class Contrast(Settings):
    """Regression to 1 on genuine frames and simulated variations, and to 0 on simulated recaptures.

    `simulations` is how many of each an enrolment draws. `norm` learns the kernel weights under that lp-norm.
    A clip scores the mean of its frames, but no more than `slack` above the worst.
    """

    kind: Literal["contrast"] = "contrast"
    theta: Positive = 4.0
    ridge: Positive = 0.5
    simulations: Annotated[int, Field(ge=1, le=400)] = 96
    norm: Annotated[float, Field(ge=1)] | None = None
    threshold: float = 0.65
    slack: Annotated[float, Field(ge=0)] = 0.05


class OneClass(Settings):
    """The sparse Fisher null-space model, on genuine frames alone. An `n_nonzero` of 0 is the dense model.

    Its threshold would refuse a share `contamination` of held-out frames, were their scores Gaussian.
    """

    kind: Literal["one-class"] = "one-class"
    n_nonzero: Annotated[int, Field(ge=0)] = 5
    fusion: Literal["raw", "probabilistic"] = "probabilistic"
    contamination: Annotated[float, Field(gt=0, lt=1)] = 0.05


class Recipe(Settings):
    """Views, experts and a model, with the rules for the frames that they are shown.

    `min_context` is the share of the face's surroundings that must be in the frame for it to be judged. A face
    that straight edges box in more strongly than `max_enclosure` is never `live`.
    """

    name: str = "custom"
    detector: Literal["auto", "yunet", "yuface", "haar"] = "auto"
    views: Annotated[tuple[View, ...], Field(min_length=1)]
    experts: tuple[Expert, ...] = ()
    model: Annotated[Contrast | OneClass, Field(discriminator="kind")] = Contrast()
    min_context: Annotated[float, Field(ge=0, le=1)] = 0.45
    max_enclosure: Annotated[float, Field(ge=0, le=1)] = 0.7
    enrolment_frames: Annotated[int, Field(ge=1, le=500)] = 16
    probe_frames: Annotated[int, Field(ge=1, le=500)] = 6

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(set(self.names)) < len(self.names):
            raise ValueError("two views or experts have the same name")
        if self.experts and not isinstance(self.model, Contrast):
            raise ValueError("experts need the contrast model")
        return self

    @property
    def names(self) -> list[str]:
        """Of the views, then of the experts."""
        return [view.name for view in self.views] + [expert.name for expert in self.experts]
