"""What a decision was made by, so that it can be accounted for after the models or the recipe have changed."""

from importlib.metadata import version
from typing import Any, Self

from pydantic import BaseModel, Field

from bonaface.features.specs import Encoder
from bonaface.recipes.recipe import Recipe

RELEASE = version("bonaface")


class Provenance(BaseModel):
    release: str = Field(
        default=RELEASE, description="It fixes the published weights, and each preset's policy."
    )
    models: tuple[str, ...] = Field(description="A file of your own is followed by @ and its SHA-256.")
    policy: dict[str, Any] = Field(
        default={}, description="The recipe: its preset, and all that it overrides."
    )

    @classmethod
    def of(cls, recipe: Recipe, matcher: str | None = None) -> Self:
        features = recipe.features
        encoders = [*(one.encoder for one in features.classifiers), *(one.encoder for one in features.views)]
        models = [
            recipe.detector,
            *dict.fromkeys(map(_name, encoders)),
            *([f"matcher {matcher}"] if matcher else []),
        ]
        return cls(models=tuple(models), policy={"preset": recipe.name, **recipe.overrides})


def _name(encoder: Encoder) -> str:
    model, sha256 = getattr(encoder, "model", None), getattr(encoder, "sha256", None)
    return encoder.kind + (f" {model}" if model else "") + (f"@{sha256}" if sha256 else "")
