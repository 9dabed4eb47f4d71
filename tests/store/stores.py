"""Stores of both kinds, and a few people to put in them."""

import os
import secrets
from contextlib import contextmanager

import numpy as np
import pytest
import sqlalchemy as sa

from bonaface import Verifier
from bonaface.recipes.presets import PRESETS
from bonaface.store import queries, tables
from bonaface.visible import roster
from bonaface.visible.demo import attack_frame, genuine_frame

DEFAULT = PRESETS["default"]
QUICK = DEFAULT.model_copy(update={"model": DEFAULT.model.model_copy(update={"simulations": 6})})


@contextmanager
def new_database():
    """The URL of an empty database, on the server that BONAFACE_TEST_POSTGRES names."""
    if not (server := os.environ.get("BONAFACE_TEST_POSTGRES")):
        pytest.skip("needs PostgreSQL: set BONAFACE_TEST_POSTGRES to the URL that .ci/postgres prints")
    import psycopg

    name = f"test_{secrets.token_hex(8)}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        try:
            yield sa.make_url(server).set(database=name).render_as_string(hide_password=False)
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def new_location(kind, folder):
    if kind == "sqlite":
        yield str(folder / "people.db")
    else:
        with new_database() as url:
            yield url


class Cast:
    """Captures that went through the networks once, so that tests of the store need not wait for them."""

    def __init__(self, folder):
        with Verifier(folder / "cast.db", recipe=QUICK) as verifier:
            verifier.enroll("alice", genuine_frame(0))
            verifier.enroll("bob", np.fliplr(genuine_frame(1, gain=0.8)))
            verifier.teach(attack_frame(2), attack_type="print")
            self.recipe = verifier.recipe
            with verifier.store.reading() as db:
                self.captures = {name: queries.read_captures(db, name) for name in ("alice", "bob")}
                self.lessons = queries.read_lessons(db, "print")

    def enrol(self, store, name, like="alice"):
        return roster.enrol(store, self.recipe, name, self.captures[like])

    def teach(self, store, attack_type="print"):
        return roster.teach(store, self.recipe, attack_type, self.lessons)


def contents(store):
    """Every row of every table."""
    with store.reading() as db:
        return {
            table.name: db.execute(table.select().order_by(*table.primary_key)).all()
            for table in tables.metadata.sorted_tables
        }
