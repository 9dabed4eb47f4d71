"""Opening a store, migrating it, and its transactions. Threads and processes may share one."""

import os
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import platformdirs
import sqlalchemy as sa

from bonaface.errors import StoreError, import_extra
from bonaface.store import tables

Location = str | os.PathLike[str]
"""The path of an SQLite file, or a `postgresql://` or `sqlite:///` URL."""

LOCK_WAIT_SECONDS = 60
CONNECT_WAIT_SECONDS = 10
MIGRATION_LOCK = 0x626F6E61  # any number, as long as every replica uses the same
MIGRATING = threading.Lock()  # Alembic keeps its context in a module's globals.


def default_location() -> Path:
    return platformdirs.user_data_path("bonaface") / "people.db"


class Database:
    """A store's database. An SQLite file is made by the first write, so a mistyped path leaves nothing behind."""

    def __init__(self, location: Location | None = None) -> None:
        url = _url(default_location() if location is None else location)
        self.path = Path(url.database or "") if url.drivername == "sqlite" else None
        self.name = str(self.path or url.set(drivername="postgresql", query={}))  # This hides the password.
        self._migrated = False
        if self.path is None:
            # Without overflow, writers that wait for the lock would hold every connection and stall readers.
            self._engine = sa.create_engine(url, hide_parameters=True, pool_pre_ping=True, max_overflow=-1)
        else:
            arguments = {"timeout": LOCK_WAIT_SECONDS, "isolation_level": None}
            self._engine = sa.create_engine(
                url, hide_parameters=True, connect_args=arguments, max_overflow=-1
            )
            sa.event.listen(self._engine, "connect", _configure_sqlite)

    @property
    def exists(self) -> bool:
        return self._migrated or self.path is None or self.path.exists()

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """A transaction that sees one state of the store throughout."""
        if not self.exists:
            raise StoreError(f"there is no store at {self.name}; enrol someone to make one")
        self._migrate()
        with self._transaction(writing=False) as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """A transaction that excludes other writers, and is on disk when the block ends."""
        if self.path is not None and not self.exists:
            try:
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self.path.touch(mode=0o600)
            except OSError as error:
                raise StoreError(f"cannot make the store {self.name}: {error.strerror}") from error
        self._migrate()
        with self._transaction(writing=True) as connection:
            connection.execute(sa.select(tables.site.c.id).with_for_update())
            yield connection

    @contextmanager
    def unchanged(self) -> Iterator["Database"]:
        """The store for reading alone. An older SQLite file, which may be a read-only backup, is migrated in a copy."""
        if self.path is not None and self.exists:
            with self._transaction(writing=False) as connection:
                outdated = self._revision(connection) != tables.REVISION
            if outdated:
                with (
                    tempfile.TemporaryDirectory() as folder,
                    closing(Database(Path(folder, "copy.db"))) as copy,
                ):
                    with self._transaction(writing=False) as connection:
                        self._revision(connection)  # Having read, it keeps writers out during the copy.
                        shutil.copyfile(self.path, Path(folder, "copy.db"))
                    copy.name = self.name
                    yield copy
                return
        yield self

    @contextmanager
    def _transaction(self, *, writing: bool) -> Iterator[sa.Connection]:
        try:
            with self._engine.begin() as connection:
                if self.path is not None:
                    connection.exec_driver_sql("BEGIN IMMEDIATE" if writing else "BEGIN")
                elif not writing:
                    connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
                yield connection
        except sa.exc.SQLAlchemyError as error:
            cause = " ".join(str(getattr(error, "orig", error)).split())
            raise StoreError(f"cannot use the store {self.name}: {cause}") from error

    def _migrate(self) -> None:
        if self._migrated:
            return
        with self._transaction(writing=False) as connection:
            current = self._revision(connection)
        if current != tables.REVISION:
            with MIGRATING, self._transaction(writing=True) as connection:
                if self.path is None:
                    connection.execute(sa.select(sa.func.pg_advisory_xact_lock(MIGRATION_LOCK)))
                elif current is None:
                    self.path.chmod(0o600)  # An empty file that the user made is theirs alone from now on.
                _upgrade(connection)
        self._migrated = True

    def _revision(self, connection: sa.Connection) -> str | None:
        names = sa.inspect(connection).get_table_names()
        if tables.VERSION_TABLE not in names:
            if names and self.path is not None:
                raise StoreError(f"{self.name} is another program's database, not a bonaface store")
            return None
        revision = connection.scalar(
            sa.select(sa.column("version_num")).select_from(sa.table(tables.VERSION_TABLE))
        )
        if not str(revision).isdecimal() or int(str(revision)) > int(tables.REVISION):
            raise StoreError(f"{self.name} was written by a newer release of bonaface; upgrade to open it")
        return revision


def _url(location: Location) -> sa.URL:
    text = os.fspath(location)
    if "://" in text:
        try:
            url = sa.make_url(text)
        except (sa.exc.ArgumentError, ValueError) as error:
            raise StoreError(
                "the store's URL is not of the form postgresql://user:password@host/name"
            ) from error
        if url.get_backend_name() in ("postgresql", "postgres"):
            import_extra("psycopg", "postgres")
            query = {"connect_timeout": str(CONNECT_WAIT_SECONDS), **url.query}
            return url.set(drivername="postgresql+psycopg", query=query)
        if url.get_backend_name() != "sqlite":
            raise StoreError(f"a store is an SQLite file or a postgresql:// URL, not {url.drivername}://")
        text = url.database or ""
    if text in ("", ":memory:"):
        raise StoreError("a store needs the name of a file")
    return sa.URL.create("sqlite", database=str(Path(text).expanduser().absolute()))


def _configure_sqlite(connection: Any, _record: object) -> None:
    # With these and the default rollback journal, a removed person leaves no bytes behind. A write-ahead
    # log would keep them for as long as any reader held it open.
    for pragma in ("secure_delete = ON", "foreign_keys = ON", "synchronous = EXTRA"):
        connection.execute(f"PRAGMA {pragma}")


def _upgrade(connection: sa.Connection) -> None:
    from alembic import command, config

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", "bonaface.store:migrations")
    command.upgrade(settings, "head")
