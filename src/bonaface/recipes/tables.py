"""A recipe from a table of settings, in which `preset`, `model`, `experts` and `max_enclosure` are shorthand."""

from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from bonaface.recipes.cues import Contrast, Edges, Expert, OneClass, Taught
from bonaface.recipes.networks import Classifier, View
from bonaface.recipes.presets import EDGES, preset
from bonaface.recipes.recipe import Recipe
from bonaface.recipes.settings import Positive

type Table = dict[str, Any]


class _Expert(Classifier):
    """A classifier together with its cue."""

    weight: Positive = 0.1
    close_ups: bool = False


class _Model(BaseModel, extra="allow", allow_inf_nan=False):
    """Its other keys are those of the cue of that kind."""

    kind: Literal["contrast", "one-class"] | None = None
    threshold: float | None = None
    slack: float | None = None


class _Shorthand(BaseModel, allow_inf_nan=False):
    preset: str | None = None
    views: Annotated[tuple[View, ...], Field(min_length=1)] | None = None
    model: _Model = _Model()
    experts: tuple[_Expert, ...] = ()
    max_enclosure: Annotated[float, Field(ge=0, le=1)] | None = None


def from_table(table: Table) -> Recipe:
    """Raises a ValueError, which may be pydantic's `ValidationError`."""
    short = _Shorthand.model_validate({key: table[key] for key in _Shorthand.model_fields if key in table})
    start = preset(short.preset).to_table() if short.preset else {}
    recipe = start | {key: value for key, value in table.items() if key not in _Shorthand.model_fields}
    if short.views:
        recipe["views"] = [view.to_table() for view in short.views]
    if "cues" not in table and "views" in recipe:
        recipe = _with_model(recipe, short, [view["name"] for view in start.get("views", ())])
    return _with_extras(Recipe.checked(recipe), short)


def _with_model(recipe: Table, short: _Shorthand, old_views: list[str]) -> Table:
    """Set the cue that is fitted on the views, and point the cues that read the preset's views at the recipe's."""
    views, cues = [view["name"] for view in recipe["views"]], list(recipe.get("cues", ()))
    was = next((cue["kind"] for cue in cues if cue["kind"] in ("contrast", "one-class")), None)
    kind = short.model.kind or was or "contrast"
    if kind != was:
        edges = [cue for cue in cues if cue["kind"] == "edges"] if was else [EDGES.to_table()]
        recipe, cues = _new_model(kind, recipe, views)
        cues += edges
    elif short.views:
        cues = [
            cue | {"features": views} if cue["kind"] in (kind, "taught") else cue
            for cue in cues
            if cue["kind"] != "familiarity" or not set(cue["features"]) & set(old_views)
        ]
    own = short.model.model_extra or {}
    cues = [cue | own if cue["kind"] == kind else cue for cue in cues]
    threshold = {"threshold": own["contamination"]} if "contamination" in own else {}
    return (
        recipe
        | {"cues": cues}
        | threshold
        | short.model.model_dump(include={"threshold", "slack"}, exclude_none=True)
    )


def _new_model(kind: str, recipe: Table, views: list[str]) -> tuple[Table, list[Table]]:
    """The settings and the cues that go with a kind of model."""
    like = preset("default" if kind == "contrast" else "paper")
    recipe = (
        like.to_table(include={"enrolment_frames", "search_side"})
        | recipe
        | {"classifiers": (), "needs_pair": False}
    )
    recipe |= like.to_table(include={"baseline", "threshold", "slack"})
    cues = [cue for kind_of_cue in (Contrast, OneClass, Taught) for cue in like.cues_of(kind_of_cue)]
    return recipe, [cue.to_table() | {"features": views} for cue in cues]


def _with_extras(recipe: Recipe, short: _Shorthand) -> Recipe:
    cue_keys = {"weight", "close_ups"}
    classifiers = [Classifier.checked(one.to_table(exclude=cue_keys)) for one in short.experts]
    experts = [
        Expert(name=one.name, features=(one.name,), **one.to_table(include=cue_keys)) for one in short.experts
    ]
    cues = [*experts, *recipe.cues]
    if short.max_enclosure is not None:
        cues = [cue for cue in cues if not isinstance(cue, Edges)]
        cues += [replace(EDGES, limit=short.max_enclosure)] if short.max_enclosure < 1 else []
    return replace(recipe, classifiers=(*recipe.classifiers, *classifiers), cues=tuple(cues))
