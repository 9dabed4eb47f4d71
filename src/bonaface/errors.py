"""Exceptions. They are for misuse and broken input; an attack is a result, never an exception."""

import importlib
from types import ModuleType


class BonafaceError(Exception):
    """A fault that the user can mend. The message is one line that names the cause."""


class InputError(BonafaceError, ValueError):
    """An argument, table or settings file that cannot be used."""


class MediaError(InputError):
    """An image, video or cube that cannot be read."""


class LimitError(MediaError):
    """Input beyond a stated limit."""


class EnrolmentError(InputError):
    """Media that can be read but not learned from. `reasons` are those that a `retry` would give."""

    def __init__(self, message: str, reasons: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.reasons = reasons


class UnknownSubjectError(BonafaceError, LookupError):
    """Nobody of that name is enrolled."""


class ModelError(BonafaceError):
    """A model file that is missing, unreachable, corrupt or from a newer release."""


class StoreError(BonafaceError):
    """A store that cannot be opened or written."""


class MissingExtraError(BonafaceError, ImportError):
    """A feature whose optional dependencies are not installed."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f'this needs {module}: run `pip install ".[{extra}]"` in your clone of bonaface'
        ) from error
