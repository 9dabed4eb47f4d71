"""Connections to a store's database, and its migration."""

import logging
import os
import sqlite3
import tempfile
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from bonaface.errors import StoreError, import_extra
from bonaface.store import tables
from bonaface.store.transaction import Transaction

LOCK_WAIT_SECONDS = 60
CONNECT_WAIT_SECONDS = 10
MIGRATION_LOCK = 0x626F6E61  # any number, as long as every replica uses the same
MIGRATING = threading.Lock()  # Alembic keeps its context in a module's globals.


class Engine:
    """For an SQLite file or a PostgreSQL database. `name` is what messages call it."""

    def __init__(self, place: Path | sa.URL, name: str, backed_up: bool = False) -> None:
        self._backed_up = backed_up
        self._path, self._name = place if isinstance(place, Path) else None, name
        self.migrated = False
        if isinstance(place, sa.URL):
            # Without overflow, writers that wait for the lock would hold every connection and stall readers.
            self.pool = sa.create_engine(place, hide_parameters=True, pool_pre_ping=True, max_overflow=-1)
        else:
            url, arguments = (
                sa.URL.create("sqlite", database=str(place)),
                {"timeout": LOCK_WAIT_SECONDS, "isolation_level": None},
            )
            self.pool = sa.create_engine(url, hide_parameters=True, connect_args=arguments, max_overflow=-1)
            sa.event.listen(self.pool, "connect", _configure_sqlite)

    @contextmanager
    def transaction(self, *, writing: bool) -> Iterator[Transaction]:
        """On the store at today's revision."""
        self._migrate()
        with self._begin(writing=writing) as connection:
            if writing:
                connection.execute(sa.select(tables.site.c.id).with_for_update())
            yield Transaction(connection)

    @contextmanager
    def held_as_it_is(self) -> Iterator[bool]:
        """Whether the store needs migrating. An SQLite file has no writer until the block ends."""
        with self._begin(writing=False) as connection:
            yield self._revision(connection) != tables.REVISION

    @contextmanager
    def _begin(self, *, writing: bool) -> Iterator[sa.Connection]:
        try:
            with self.pool.begin() as connection:
                if self._path is not None:
                    connection.exec_driver_sql("BEGIN IMMEDIATE" if writing else "BEGIN")
                elif not writing:
                    connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
                yield connection
        except (sa.exc.SQLAlchemyError, sqlite3.Error) as error:
            cause = " ".join(str(getattr(error, "orig", error)).split())
            raise StoreError(f"cannot use the store {self._name}: {cause}") from error

    def _migrate(self) -> None:
        if self.migrated:
            return
        with self._begin(writing=False) as connection:
            current = self._revision(connection)
        if current != tables.REVISION:
            with MIGRATING, self._begin(writing=True) as connection:
                if self._path is None:
                    connection.execute(sa.select(sa.func.pg_advisory_xact_lock(MIGRATION_LOCK)))
                elif current is None:
                    self._path.chmod(0o600)  # An empty file that the user made is theirs alone from now on.
                with self._keeping_a_copy(self._revision(connection)):
                    _upgrade(connection)
        self.migrated = True

    @contextmanager
    def _keeping_a_copy(self, revision: str | None) -> Iterator[None]:
        """Around a migration, which the release that wrote the store cannot undo. Other writers are locked out."""
        if self._path is None or self._backed_up or revision in (None, tables.REVISION):
            yield
            return
        try:
            handle, copy = tempfile.mkstemp(
                ".bak", f"{self._path.name}.revision-{revision}.", self._path.parent
            )
        except OSError as error:
            raise StoreError(f"cannot copy {self._name} before migrating it: {error.strerror}") from error
        os.close(handle)
        try:
            with closing(sqlite3.connect(self._path)) as source, closing(sqlite3.connect(copy)) as target:
                source.backup(target)
            yield
        except BaseException:
            Path(copy).unlink()  # The store is as it was.
            raise
        logging.getLogger("bonaface").warning(
            "%s was migrated to this release. %s is a copy from before: it holds everyone's features, so delete it "
            "once you will not go back.",
            self._name,
            copy,
        )

    def _revision(self, connection: sa.Connection) -> str | None:
        names = sa.inspect(connection).get_table_names()
        if tables.VERSION_TABLE not in names:
            if names and self._path is not None:
                raise StoreError(f"{self._name} is another program's database, not a bonaface store")
            return None
        revision = connection.scalar(
            sa.select(sa.column("version_num")).select_from(sa.table(tables.VERSION_TABLE))
        )
        if not str(revision).isdecimal() or int(str(revision)) > int(tables.REVISION):
            raise StoreError(f"{self._name} was written by a newer release of bonaface; upgrade to open it")
        return revision


def parse_url(text: str) -> sa.URL | str:
    """A PostgreSQL database's URL, or an SQLite file's path."""
    try:
        url = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError) as error:
        raise StoreError("the store's URL is not of the form postgresql://user:password@host/name") from error
    if url.get_backend_name() in ("postgresql", "postgres"):
        import_extra("psycopg", "postgres")
        query = {"connect_timeout": str(CONNECT_WAIT_SECONDS), **url.query}
        return url.set(drivername="postgresql+psycopg", query=query)
    if url.get_backend_name() != "sqlite":
        raise StoreError(f"a store is an SQLite file or a postgresql:// URL, not {url.drivername}://")
    return url.database or ""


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
