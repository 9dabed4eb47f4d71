"""Runs migrations inside the transaction that the store has opened."""

from alembic import context

from bonaface.store.tables import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
