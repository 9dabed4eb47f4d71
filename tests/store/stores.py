"""Stores of both kinds, and a few people to put in them."""

import os
import secrets
import sqlite3
from contextlib import closing, contextmanager
from dataclasses import replace

import numpy as np
import pytest
import sqlalchemy as sa

from bonaface import Verifier
from bonaface.store import tables
from bonaface.visible.demo import attack_frame, genuine_frame
from bonaface.visible.enrolling import enrolment
from bonaface.visible.judging import records
from bonaface.visible.judging.site import Site
from tests.captures import QUICK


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
            with verifier.store.reading() as db:
                self.recipe = records.parse_recipe(db.read_state().recipe)
                self.captures = {name: db.read_enrolments(name) for name in ("alice", "bob")}
                self.lessons = db.read_lessons("print")

    def enrol(self, store, name, like="alice"):
        """Stored records lack what the cues measure, so they are committed without being judged again."""
        enroller = enrolment.Enroller(Site(store, self.recipe), name, 1)
        known = store.read(lambda db: db.enrolment_ids(name), set())
        return enroller.commit(record for record in self.captures[like] if record.id not in known)

    def teach(self, store, attack_type="print"):
        with store.writing() as db:
            return sum(db.add_lesson(attack_type, lesson) for lesson in self.lessons)


def contents(store):
    """Every row of every table."""
    with store.reading() as db:
        return {
            table.name: db.connection.execute(table.select().order_by(*table.primary_key)).all()
            for table in tables.metadata.sorted_tables
        }


def damage(store, name):
    """Flip one bit of each of a person's enrolments."""
    with store.writing() as db:
        for record in db.read_enrolments(name):
            samples = bytearray(record.samples)
            samples[len(samples) // 2] ^= 1
            db.add_enrolments(name, [replace(record, samples=bytes(samples))])


def can_commit(path):
    """Whether a login could write to an SQLite store at this moment, without waiting."""
    with closing(sqlite3.connect(path, timeout=0)) as connection:
        try:
            connection.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            return False
    return True
