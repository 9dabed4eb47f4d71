"""The networks of a recipe, and the part of a frame that each is shown."""

from typing import Annotated, Literal

from bonaface.recipes.settings import Positive, Rule, Settings

type Pixels = Annotated[int, Rule(ge=14, le=1024)]
type Sha256 = Annotated[str, Rule(pattern="^[0-9a-f]{64}$")]
type Tokens = Literal["class", "patches", "border", "spread"]


class Region(Settings):
    """A rectangle that turns with the face, in eye distances from the eyes' midpoint, y downwards."""

    centre_y: float
    width: Positive
    height: Positive


class Dinov2(Settings):
    """DINOv2-small, on ONNX Runtime."""

    kind: Literal["dinov2"] = "dinov2"
    size: Annotated[Pixels, Rule(multiple_of=14)]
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


class MiniFASNet(Settings):
    """One of Minivision's pair of anti-spoofing classifiers."""

    kind: Literal["minifasnet"] = "minifasnet"
    model: Literal["v2", "v1se"]
    size: Literal[80] = 80


type Encoder = Dinov2 | Torch | Onnx


class View(Settings):
    """One region seen through one encoder. It gives one kernel.

    `tokens` says which of DINOv2's tokens, after so many of its blocks, make the features: the class token, the
    mean of all the patches or of those in the outer fifth of the region, or the patches' standard deviation.
    """

    name: str
    region: Region
    encoder: Annotated[Encoder, Rule(discriminator="kind")]
    tokens: Tokens = "class"
    block: Annotated[int, Rule(ge=1, le=12)] = 12
    photometric: Literal["none", "tan-triggs", "retina"] = "none"


class Classifier(Settings):
    """A live-or-attack classifier, shown a square of `box_scale` times the face's box.

    Its log-odds of `live_class` are the feature of its name.

    Attributes
    ----------
    side : whether the box is measured by the geometric `mean` of its sides, or by the `longer`.
    edge : at the frame's edge, the square is moved and shrunk to lie `inside`, or the frame is `mirrored`.
    layers : a MiniFASNet's residual blocks, from 1, whose pooled channels are features too.
    """

    name: str
    encoder: Onnx | MiniFASNet
    box_scale: Positive = 1.0
    side: Literal["mean", "longer"] = "mean"
    edge: Literal["inside", "mirrored"] = "inside"
    live_class: Annotated[int, Rule(ge=0)] = 1
    output: Literal["logits", "probabilities"] = "logits"
    layers: tuple[Literal[1, 4, 10, 12], ...] = ()

    def __post_init__(self) -> None:
        if self.layers and not isinstance(self.encoder, MiniFASNet):
            raise ValueError("only a MiniFASNet gives its inner layers")

    def layer(self, number: int) -> str:
        """The name of a layer's feature."""
        return f"{self.name} layer {number}"

    @property
    def features(self) -> tuple[str, ...]:
        return self.name, *map(self.layer, self.layers)
