"""A store's database, and its transactions. Threads and processes may share one.

SQLAlchemy takes longer to import than a first verdict does, so it is imported only once there is a store to open.
"""

import os
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs

from bonaface.errors import StoreError

if TYPE_CHECKING:
    from sqlalchemy import URL

    from bonaface.store.engine import Engine
    from bonaface.store.transaction import Transaction

type Location = str | os.PathLike[str]
"""The path of an SQLite file, or a `postgresql://` or `sqlite:///` URL."""


def default_location() -> Path:
    return platformdirs.user_data_path("bonaface") / "people.db"


class Database:
    """An SQLite file is made by the first write, so a mistyped path leaves nothing behind.

    It is copied before it is migrated, unless it is `backed_up` already.
    """

    def __init__(self, location: Location | None = None, *, backed_up: bool = False) -> None:
        self._backed_up, self._named = backed_up, location is not None
        self._place = place = _place(default_location() if location is None else location)
        self.path = place if isinstance(place, Path) else None
        # A URL hides its password when it is made a string.
        self.name = str(place if isinstance(place, Path) else place.set(drivername="postgresql", query={}))
        self._engine: Engine | None = None
        self._opening = threading.Lock()

    @property
    def engine(self) -> Engine:
        with self._opening:
            if self._engine is None:
                from bonaface.store.engine import Engine

                self._engine = Engine(self._place, self.name, self._backed_up)
            return self._engine

    @property
    def exists(self) -> bool:
        """One that has been open is never taken for missing, which would judge as if nobody were enrolled."""
        return self.path is None or bool(self._engine and self._engine.migrated) or self.path.exists()

    def close(self) -> None:
        if self._engine is not None:
            self._engine.pool.dispose()

    def require_if_named(self) -> None:
        """A mistyped path must not pass for a store in which nobody is enrolled."""
        if self._named and not self.exists:
            raise StoreError(f"there is no store at {self.name}; enrol someone to make one, or name no store")

    def reading(self) -> AbstractContextManager[Transaction]:
        """A transaction that sees one state of the store throughout."""
        if not self.exists:
            raise StoreError(f"there is no store at {self.name}; enrol someone to make one")
        return self.engine.transaction(writing=False)

    def read[Value](self, query: Callable[[Transaction], Value], if_missing: Value) -> Value:
        """For what has an answer even before the store is made."""
        if not self.exists:
            return if_missing
        with self.reading() as db:
            return query(db)

    def writing(self) -> AbstractContextManager[Transaction]:
        """A transaction that excludes other writers, and is on disk when the block ends."""
        if self.path is not None and not self.exists:
            try:
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self.path.touch(mode=0o600)
            except OSError as error:
                raise StoreError(f"cannot make the store {self.name}: {error.strerror}") from error
        return self.engine.transaction(writing=True)

    @contextmanager
    def unchanged(self) -> Iterator[Database]:
        """The store for reading alone. An older SQLite file, which may be a read-only backup, is migrated in a copy."""
        if self.path is None:
            with self.engine.held_as_it_is() as outdated:
                if outdated:
                    raise StoreError(
                        f"{self.name} is empty or of an earlier release; export from it, and import that"
                    )
        if self.path is None or not self.exists:
            yield self
            return
        with (
            tempfile.TemporaryDirectory() as folder,
            closing(Database(Path(folder, "copy.db"), backed_up=True)) as copy,
        ):
            with self.engine.held_as_it_is() as outdated:
                if outdated:
                    shutil.copyfile(self.path, copy.name)
            copy.name = self.name
            yield copy if outdated else self


def _place(location: Location) -> Path | URL:
    place: str | URL = os.fspath(location)
    if "://" in place:
        from bonaface.store.engine import parse_url

        place = parse_url(str(place))
    if place in ("", ":memory:"):
        raise StoreError("a store needs the name of a file")
    return Path(place).expanduser().absolute() if isinstance(place, str) else place
