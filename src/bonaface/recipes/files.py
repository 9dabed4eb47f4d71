"""Recipe files, in TOML, and the recipe that a caller asks for."""

import os
import re
import textwrap
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w

from bonaface.errors import InputError
from bonaface.recipes.extensions import Extensions
from bonaface.recipes.overrides import recipe_from
from bonaface.recipes.presets import preset
from bonaface.recipes.recipe import Recipe

MAX_BYTES = 1_000_000
# tomllib takes memory by the square of the number of a key's parts, so a long key is found before parsing.
LONG_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){16}""")
TOO_DEEP = "it is nested too deeply to be a recipe"


type RecipeSource = Recipe | Mapping[str, Any] | str | os.PathLike[str]
"""A TOML file, or the table that one would hold."""


def choose_recipe(
    name: str | None, recipe: RecipeSource | None, extensions: Extensions = ()
) -> Recipe | None:
    """By a preset's name or from a source; None if the caller gave neither."""
    if name is not None and recipe is not None:
        raise InputError("give a preset or a recipe, not both")
    if name is not None:
        return preset(name)
    if recipe is None or isinstance(recipe, Recipe):
        return recipe
    return recipe_from(recipe, extensions) if isinstance(recipe, Mapping) else read_recipe(recipe, extensions)


def to_toml(recipe: Recipe) -> str:
    """What the recipe overrides, and then in comments the cues that it comes to, with all their settings."""
    cues = {cue.name: cue.model_dump(exclude={"name"}, exclude_none=True) for cue in recipe.policy.cues}
    comments = textwrap.indent(tomli_w.dumps({"cues": cues}), "# ")
    heading = "# Its cues. To change a setting, remove the # from its line and from its cue's heading."
    return f"{tomli_w.dumps(recipe.overrides)}\n{heading}\n\n{comments}"


def read_recipe(path: str | os.PathLike[str], extensions: Extensions = ()) -> Recipe:
    """Read a recipe. Its `preset` key names one to start from, and its model files lie relative to it."""
    path = Path(path)
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError("a recipe is a short TOML file, and this is over the limit of 1 MB")
        text = path.read_text(encoding="utf-8-sig")
        if LONG_KEY.search(text):
            raise ValueError(TOO_DEEP)
        return recipe_from({"name": path.stem} | _expand(tomllib.loads(text), path.parent), extensions)
    except RecursionError:
        raise InputError(f"{path}: {TOO_DEEP}") from None
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from error
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', error)}") from error


def _expand(value: Any, folder: Path, key: str = "") -> Any:
    """Spell out relative paths."""
    if isinstance(value, dict):
        return {name: _expand(item, folder, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_expand(item, folder) for item in value]
    if key == "file" and isinstance(value, str):
        return str((folder / Path(value.replace("\\", "/")).expanduser()).resolve())
    return value
