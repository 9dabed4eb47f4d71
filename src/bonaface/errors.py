"""Exceptions. They are for misuse and broken input; an attack is a result, never an exception."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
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


def unknown_subject(name: str) -> UnknownSubjectError:
    return UnknownSubjectError(f"nobody called {name!r} is enrolled")


class ModelError(BonafaceError):
    """A model file that is missing, unreachable, corrupt or from a newer release."""


class StoreError(BonafaceError):
    """A store that cannot be opened or written."""


class MissingExtraError(BonafaceError, ImportError):
    """A feature whose optional dependencies are not installed."""


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    """Around imports of optional dependencies: if one is missing, say how to install it."""
    try:
        yield
    except MissingExtraError:
        raise
    except ImportError as error:
        missing = (error.name or "another package").partition(".")[0]
        raise MissingExtraError(f'this needs {missing}: run `pip install "bonaface[{extra}]"`') from error


def import_extra(module: str, extra: str) -> ModuleType:
    with needing_extra(extra):
        return importlib.import_module(module)
