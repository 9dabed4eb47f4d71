"""What every part of a recipe is: frozen data, which pydantic checks when it comes from a file or a store.

They are not pydantic's own models, because importing and building those would double the time to a first verdict.
"""

from dataclasses import MISSING, FrozenInstanceError, dataclass, fields
from typing import Annotated, Any, ClassVar, Self, dataclass_transform

from cachetools import cached


class Rule:
    """In an annotation, the `pydantic.Field` of these arguments."""

    def __init__(self, **arguments: Any) -> None:
        self._arguments = arguments

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from pydantic import Field

        return handler.generate_schema(Annotated[source, Field(**self._arguments)])


type Positive = Annotated[float, Rule(gt=0)]


@dataclass_transform(frozen_default=True, kw_only_default=True)
class Settings:
    """A frozen dataclass. The methods are shared, since generating them for every class would slow a cold start."""

    __pydantic_config__: ClassVar[Any] = {"extra": "forbid", "allow_inf_nan": False}
    _defaults: ClassVar[dict[str, Any]]

    def __init_subclass__(cls) -> None:
        dataclass(init=False, repr=False, eq=False, kw_only=True)(cls)
        cls._defaults = {field.name: field.default for field in fields(cls)}  # type: ignore[arg-type]

    def __init__(self, **values: Any) -> None:
        vars(self).update(self._defaults, **values)
        if unknown := values.keys() - self._defaults:
            raise TypeError(f"{type(self).__name__} has no {min(unknown)!r}")
        if missing := [name for name, value in vars(self).items() if value is MISSING]:
            raise TypeError(f"{type(self).__name__} needs {missing[0]!r}")
        self.__post_init__()

    def __post_init__(self) -> None:
        """Raise a ValueError if the fields do not go together."""

    def __setattr__(self, name: str, value: object = None) -> None:
        raise FrozenInstanceError(f"cannot change {name!r}; use `dataclasses.replace`")

    __delattr__ = __setattr__

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(frozenset(vars(self).items()))

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in vars(self).items())})"
        )

    @classmethod
    def checked(cls, table: dict[str, Any]) -> Self:
        """Raises pydantic's `ValidationError`."""
        return _adapter(cls).validate_python(table)

    def to_table(self, **parts: Any) -> dict[str, Any]:
        """`parts` are pydantic's `include` or `exclude`."""
        return _adapter(type(self)).dump_python(self, **parts)

    def to_json(self, **parts: Any) -> str:
        return _adapter(type(self)).dump_json(self, **parts).decode()


@cached({})
def _adapter(kind: Any) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(kind)
