"""The kinds of cue and of encoder that a recipe may name: bonaface's own, other packages', and a caller's."""

from functools import cache
from importlib.metadata import entry_points

from bonaface import cues
from bonaface.cues import Cue
from bonaface.errors import InputError, ModelError
from bonaface.features.specs import Dinov2, Encoder, Onnx, Torch

GROUP = "bonaface.extensions"

type Extension = type[Cue | Encoder]
type Extensions = tuple[Extension, ...]


@cache
def _installed() -> Extensions:
    """All are loaded, whatever a recipe names, so that no store or export has a say in what is imported."""
    loaded = []
    for point in entry_points(group=GROUP):
        try:
            loaded.append(point.load())
        except Exception as error:  # It is another package's code.
            raise ModelError(f"the extension {point.value} cannot be loaded: {error}") from error
    return tuple(loaded)


def kinds(extensions: Extensions) -> tuple[dict[str, type[Cue]], dict[str, type[Encoder]]]:
    """The cues and the encoders, each by its `kind`."""
    known_cues = {cue.kind: cue for cue in cues.BUILT_IN}
    encoders: dict[str, type[Encoder]] = {"dinov2": Dinov2, "timm": Torch, "torchvision": Torch, "onnx": Onnx}
    for one in (*_installed(), *extensions):
        if not (isinstance(one, type) and issubclass(one, Cue | Encoder)):
            raise InputError(f"an extension is a subclass of Cue or of Encoder, not {one!r}")
        kind = getattr(one, "kind", None) if issubclass(one, Cue) else one.model_fields["kind"].default
        if not isinstance(kind, str):
            raise InputError(f"{one.__name__} needs a `kind`, by which recipes name it")
        known = known_cues.setdefault(kind, one) if issubclass(one, Cue) else encoders.setdefault(kind, one)
        if known is not one:
            raise InputError(f"{one.__name__} and {known.__name__} are both of the kind {kind!r}")
    return known_cues, encoders
