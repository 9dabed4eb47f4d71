"""What is measured on a face: the networks of a recipe, and the part of a frame that each is shown."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, SerializeAsAny, model_validator

from bonaface.faces.detectors import DetectorName

type Pixels = Annotated[int, Field(ge=14, le=1024)]
type Sha256 = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
type Tokens = Literal["class", "patches", "border", "spread"]


class Spec(BaseModel):
    """Settings that a recipe may give."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Region(Spec):
    """A rectangle that turns with the face, in eye distances from the eyes' midpoint, y downwards."""

    centre_y: float
    width: PositiveFloat
    height: PositiveFloat


class Encoder(Spec):
    """A network that turns a square crop of `size` pixels into features. One of your own gives a `kind` and `load`."""

    kind: str
    size: Pixels

    def load(self, device: str) -> Callable[[np.ndarray], np.ndarray]:
        """A function from uint8 RGB crops of shape (n, size, size, 3) to features of shape (n, width).

        It is loaded once in a process, and threads share it.
        """
        raise NotImplementedError


class Dinov2(Encoder):
    """DINOv2-small, on ONNX Runtime."""

    kind: Literal["dinov2"] = "dinov2"
    size: Annotated[Pixels, Field(multiple_of=14)]
    sha256: Sha256 | None = None


class Torch(Encoder):
    """The penultimate layer of a timm or torchvision network, with its published weights or those in `file`."""

    kind: Literal["timm", "torchvision"]
    model: str
    size: Pixels = 224
    file: str | None = None
    sha256: Sha256 | None = None


class Onnx(Encoder):
    """A user's own network. It is given (pixels - mean) / deviation as float32, with pixels from 0 to 255."""

    kind: Literal["onnx"] = "onnx"
    file: str
    channels: Literal["rgb", "bgr"] = "rgb"
    layout: Literal["nchw", "nhwc"] = "nchw"
    mean: tuple[float, float, float] = (0, 0, 0)
    deviation: tuple[PositiveFloat, PositiveFloat, PositiveFloat] = (1, 1, 1)
    sha256: Sha256 | None = None


class MiniFASNet(Encoder):
    """One of Minivision's pair of anti-spoofing classifiers."""

    kind: Literal["minifasnet"] = "minifasnet"
    model: Literal["v2", "v1se"]
    size: Literal[80] = 80


class View(Spec):
    """One region seen through one encoder. It gives one kernel.

    `tokens` says which of DINOv2's tokens, after so many of its blocks, make the features: the class token, the
    mean of all the patches or of those in the outer fifth of the region, or the patches' standard deviation.
    """

    name: str
    region: Region
    encoder: SerializeAsAny[Encoder]
    tokens: Tokens = "class"
    block: Annotated[int, Field(ge=1, le=12)] = 12
    photometric: Literal["none", "tan-triggs", "retina"] = "none"


class Classifier(Spec):
    """A live-or-attack classifier, shown a square of `box_scale` times the face's box.

    Its log-odds of `live_class` are the feature of its name.

    Attributes
    ----------
    side : whether the box is measured by the geometric `mean` of its sides, or by the `longer`.
    edge : at the frame's edge, the square is moved and shrunk to lie `inside`, or the frame is `mirrored`.
    balance : whether it is shown the picture as it would be in white light of usual strength, with little noise.
    layers : a MiniFASNet's residual blocks, from 1, whose pooled channels are features too.
    """

    name: str
    encoder: Onnx | MiniFASNet
    box_scale: PositiveFloat = 1.0
    side: Literal["mean", "longer"] = "mean"
    edge: Literal["inside", "mirrored"] = "inside"
    balance: bool = False
    live_class: Annotated[int, Field(ge=0)] = 1
    output: Literal["logits", "probabilities"] = "logits"
    layers: tuple[Literal[1, 4, 10, 12], ...] = ()

    @model_validator(mode="after")
    def _require_layers(self) -> Self:
        if self.layers and not isinstance(self.encoder, MiniFASNet):
            raise ValueError("only a MiniFASNet gives its inner layers")
        return self

    def layer(self, number: int) -> str:
        """The name of a layer's feature."""
        return f"{self.name} layer {number}"

    @property
    def features(self) -> tuple[str, ...]:
        return self.name, *map(self.layer, self.layers)


@dataclass(frozen=True, kw_only=True)
class Features:
    """The half of a recipe that says what is measured. A store's rows depend on it.

    Attributes
    ----------
    detector : `auto` is the best that each run can have.
    search_side : the long side, in pixels, of the first picture that it searches. More gives finer landmarks.
    needs_pair : whether to stop, rather than do without the MiniFASNet pair, if it cannot be had.
    """

    views: tuple[View, ...]
    classifiers: tuple[Classifier, ...] = ()
    detector: DetectorName = "auto"
    search_side: int = 160
    needs_pair: bool = False
    enrolment_frames: int = 8

    @cached_property
    def names(self) -> tuple[str, ...]:
        layers = (name for classifier in self.classifiers for name in classifier.features)
        return *(view.name for view in self.views), *layers

    @property
    def pair(self) -> tuple[Classifier, ...]:
        """The classifiers that are MiniFASNets."""
        return tuple(one for one in self.classifiers if isinstance(one.encoder, MiniFASNet))

    @cached_property
    def definitions(self) -> dict[str, str]:
        """For each name, a digest of how that feature is measured. Rows can be compared only where it is the same."""
        views = {view.name: _definition(view) for view in self.views}
        return views | {name: _definition(one) for one in self.classifiers for name in one.features}


def _definition(spec: View | Classifier) -> str:
    """Published weights are known by their name, and a user's by their hash, wherever the file lies."""
    unread = {"file"} if getattr(spec.encoder, "file", None) else {"file", "sha256"}
    text = spec.model_dump_json(exclude={"layers": True, "encoder": unread}, exclude_defaults=True)
    return hashlib.sha256(f"{spec.encoder.kind} {text}".encode()).hexdigest()[:16]
