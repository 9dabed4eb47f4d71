"""Reading a store's records as recipes and observations."""

import json
from dataclasses import replace
from functools import lru_cache

import numpy as np

from bonaface.errors import StoreError
from bonaface.observations import Observation
from bonaface.recipes.extensions import Extensions
from bonaface.recipes.overrides import recipe_from
from bonaface.recipes.recipe import Recipe
from bonaface.store.contents import Record
from bonaface.visible.judging.matching import Gallery

EMBEDDING = np.dtype("<f4")


@lru_cache(maxsize=16)
def parse_recipe(text: str, extensions: Extensions = ()) -> Recipe:
    try:
        return recipe_from(json.loads(text), extensions)
    except ValueError as error:
        raise StoreError(
            f"the store's recipe needs an extension or a newer release of bonaface, or is damaged: {error}"
        ) from error


def record_of(observation: Observation, recipe: Recipe, *, flagged: bool = False) -> Record:
    """Some cues measure thumbnails, which a store must not hold."""
    passing = {cue.name for cue in recipe.policy.cues if cue.measures and not cue.stores}
    features = {name: rows for name, rows in observation.features.items() if name not in passing}
    observation = replace(observation, features=features)
    return Record(
        observation.digest,
        len(observation),
        observation.to_bytes(),
        condition=observation.condition,
        simulations=observation.simulations,
        flagged=flagged,
    )


def gallery(rows: list[tuple[str, bytes]]) -> Gallery:
    if len({len(embedding) for _, embedding in rows}) > 1:
        raise StoreError(
            "the store's embeddings are damaged; restore it from a backup, or forget its matcher"
        )
    embeddings = np.frombuffer(b"".join(embedding for _, embedding in rows), EMBEDDING)
    return Gallery([name for name, _ in rows], embeddings.reshape(len(rows), -1) if rows else embeddings)


def _observation(record: Record, if_damaged: str) -> Observation:
    try:
        return Observation.from_bytes(record.samples)
    except ValueError as error:
        raise StoreError(if_damaged) from error


def enrolled(record: Record, name: str) -> Observation:
    advice = "remove it, or restore the store from a backup"
    seen = _observation(record, f"the enrolment {record.id} of {name!r} is damaged; {advice}")
    return replace(seen, subject=name)


def taught(record: Record, attack_type: str) -> Observation:
    advice = "undo that type, and teach it again"
    return _observation(record, f"a taught attack of the type {attack_type!r} is damaged; {advice}")
