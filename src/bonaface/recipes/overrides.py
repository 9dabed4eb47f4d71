"""What a recipe file or a store says: a preset, and what its owner changed. docs/recipes.md describes each key."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import replace
from typing import Annotated, Any, Literal

from pydantic import Field, PositiveFloat, ValidationError, ValidationInfo, field_validator

from bonaface.cues import Contrast, Cue, Edges, Expert, OneClass, Taught
from bonaface.errors import InputError
from bonaface.faces.detectors import DetectorName
from bonaface.features.specs import Classifier, Encoder, Onnx, Spec, View
from bonaface.recipes.extensions import Extensions, kinds
from bonaface.recipes.presets import DEFAULT, EDGES, REGIONS, preset
from bonaface.recipes.recipe import Recipe

type Table = Mapping[str, Any]
type Share = Annotated[float, Field(ge=0, le=1)]
type Frames = Annotated[int, Field(ge=1, le=500)]


def _named[Value](known: Mapping[str, Value], name: object, what: str) -> Value:
    if not isinstance(name, str) or name not in known:
        raise InputError(f"there is no {what} {name!r}; choose from {', '.join(known)}")
    return known[name]


class ViewTable(View):
    @field_validator("region", mode="before")
    @classmethod
    def _by_name(cls, region: Any) -> Any:
        return _named(REGIONS, region, "region") if isinstance(region, str) else region

    @field_validator("encoder", mode="before")
    @classmethod
    def _by_kind(cls, table: Any, info: ValidationInfo) -> Any:
        if not isinstance(table, Mapping):
            return table
        return _named(info.context or {}, table.get("kind"), "installed kind of encoder").model_validate(
            table
        )


class ExpertTable(Classifier):
    """A classifier together with its cue."""

    encoder: Onnx
    weight: PositiveFloat = 0.1
    close_ups: bool = False


class ModelTable(Spec, extra="allow"):
    """Its other keys are those of the cue that is fitted on the views."""

    kind: Literal["contrast", "one-class"] | None = None
    baseline: float | None = None
    threshold: float | None = None
    slack: Annotated[float, Field(ge=0)] | None = None


class CueTable(Spec, extra="allow"):
    """Its other keys are the cue's settings. One that the preset lacks is of the `kind` of its name by default."""

    kind: str | None = None
    enabled: bool = True


class Overrides(Spec):
    name: str | None = None
    preset: str | None = None
    # Features
    detector: DetectorName | None = None
    search_side: Annotated[int, Field(ge=96, le=1024)] | None = None
    needs_pair: bool | None = None
    enrolment_frames: Frames | None = None
    views: Annotated[tuple[ViewTable, ...], Field(min_length=1)] | None = None
    classifiers: tuple[Classifier, ...] | None = None
    experts: tuple[ExpertTable, ...] = ()
    # Policy
    probe_frames: Frames | None = None
    min_context: Share | None = None
    max_enclosure: Share | None = None
    model: ModelTable = ModelTable()
    challenge: dict[str, Any] = {}  # noqa: RUF012
    cues: dict[str, CueTable] = {}  # noqa: RUF012 (pydantic copies it)


def recipe_from(table: Table, extensions: Extensions = ()) -> Recipe:
    """Raises an `InputError` that names the key at fault."""
    cue_kinds, encoders = kinds(extensions)
    with _under_key():
        given = Overrides.model_validate(table, context=encoders)
    start, model = _start(given), given.model
    measured = given.model_dump(
        include={"detector", "search_side", "needs_pair", "enrolment_frames"}, exclude_none=True
    )
    classifiers = start.features.classifiers if given.classifiers is None else given.classifiers
    experts = tuple(_as(Classifier, expert) for expert in given.experts)
    features = replace(start.features, classifiers=classifiers + experts, **measured)
    judged = given.model_dump(include={"probe_frames", "min_context"}, exclude_none=True)
    judged |= model.model_dump(include={"baseline", "threshold", "slack"}, exclude_none=True)
    judged["challenge"] = _changed(start.policy.challenge, given.challenge, "challenge")
    policy = replace(start.policy, cues=_cues(given, start, cue_kinds), **judged)
    for cue in policy.cues_of(OneClass) if model.threshold is None else ():
        policy = replace(policy, threshold=cue.contamination)
    overrides = given.model_dump(exclude_unset=True, exclude_none=True)
    return Recipe(given.name or given.preset or "custom", features, policy, overrides)


def overridden(recipe: Recipe, **keys: Any) -> Recipe:
    """The recipe with further overrides."""
    parts: tuple[Cue | Encoder, ...] = (
        *recipe.policy.cues,
        *(view.encoder for view in recipe.features.views),
    )
    others = {type(part) for part in parts if not type(part).__module__.startswith("bonaface.")}
    return recipe_from({**recipe.overrides, **keys}, tuple(others))


@contextmanager
def _under_key(*keys: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, (*keys, *first["loc"]))) or "recipe"
        raise InputError(f"{place}: {first['msg'].removeprefix('Value error, ')}") from error


def _as[Kind: Spec](kind: type[Kind], table: Spec) -> Kind:
    return kind(**{key: getattr(table, key) for key in kind.model_fields})


def _changed[Kind: Cue](cue: Kind, settings: Table | None, *keys: str) -> Kind:
    with _under_key(*keys):
        return type(cue).model_validate({**dict(cue), **(settings or {})})


def _start(given: Overrides) -> Recipe:
    """The preset, with the views and the kind of model that the recipe asks for."""
    if not (given.preset or given.views):
        raise InputError("a recipe needs a preset to start from, or views of its own")
    start = preset(given.preset) if given.preset else DEFAULT
    features, policy, was = (
        start.features,
        start.policy,
        "one-class" if start.policy.is_research else "contrast",
    )
    if (kind := given.model.kind or was) != was or not given.preset:
        like = preset("no-classifiers" if kind == "contrast" else "paper")
        features = replace(features if given.preset else like.features, classifiers=(), needs_pair=False)
        measuring = (cue for cue in policy.cues if cue.measures)
        cues = (*like.policy.cues_of(Contrast), *like.policy.cues_of(OneClass), *measuring)
        policy = replace(
            like.policy, cues=(*cues, *like.policy.cues_of(Taught)), min_context=policy.min_context
        )
    elif not given.views:
        return start
    old = {view.name for view in start.features.views}
    views = tuple(_as(View, view) for view in given.views or features.views)
    names = tuple(view.name for view in views)
    cues = tuple(
        _changed(cue, {"features": names}) if isinstance(cue, Contrast | OneClass | Taught) else cue
        for cue in policy.cues
        if isinstance(cue, Contrast | OneClass | Taught) or old.isdisjoint(cue.needs)
    )
    return Recipe(start.name, replace(features, views=views), replace(policy, cues=cues))


def _cues(given: Overrides, start: Recipe, known: Mapping[str, type[Cue]]) -> tuple[Cue, ...]:
    cues: list[Cue] = [
        Expert(name=one.name, features=(one.name,), weight=one.weight, close_ups=one.close_ups)
        for one in given.experts
    ]
    for cue in start.policy.cues:
        cues.append(
            _changed(cue, given.model.model_extra, "model") if isinstance(cue, Contrast | OneClass) else cue
        )
    if (limit := given.max_enclosure) is not None:
        cues += [] if start.policy.cues_of(Edges) else [EDGES]
        cues = [replace(cue, limit=limit) if isinstance(cue, Edges) else cue for cue in cues]
        cues = [cue for cue in cues if limit < 1 or not isinstance(cue, Edges)]
    by_name = {cue.name: cue for cue in cues}
    if len(by_name) < len(cues):
        raise InputError("experts: two cues have the same name")
    for name, table in given.cues.items():
        if name in by_name and table.kind in (None, by_name[name].kind):
            by_name[name] = _changed(by_name[name], table.model_extra, "cues", name)
        else:
            with _under_key("cues", name):
                kind = _named(known, table.kind or name, "installed kind of cue")
                by_name[name] = kind.model_validate({"name": name, **(table.model_extra or {})})
        if not table.enabled:
            del by_name[name]
    if not any(cue.admits for cue in by_name.values()):
        raise InputError("cues: none is left that could find a face live")
    return tuple(by_name.values())
