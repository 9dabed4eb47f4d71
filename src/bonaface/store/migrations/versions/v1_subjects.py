"""Subjects, their enrolments, the cohort, taught attacks and attempts."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    site = op.create_table(
        "site",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("recipe", sa.Text),
        sa.Column("threshold", sa.Double),
        sa.Column("cohort_version", sa.String(32)),
    )
    op.bulk_insert(site, [{"id": 1}])
    op.create_table(
        "cohort",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("samples", sa.LargeBinary, nullable=False),
        sa.Column("model", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "subjects",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, nullable=False, unique=True),
        sa.Column("version", sa.String(32), nullable=False),
        sa.Column("model", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "enrolments",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("subject_id", sa.Integer, sa.ForeignKey("subjects.id", ondelete="CASCADE"), nullable=False),
        sa.Column("digest", sa.String(64), nullable=False, index=True),
        sa.Column("created", sa.String(32), nullable=False),
        sa.Column("frames", sa.Integer, nullable=False),
        sa.Column("flagged", sa.Boolean, nullable=False),
        sa.Column("samples", sa.LargeBinary, nullable=False),
        sa.UniqueConstraint("subject_id", "digest"),
    )
    op.create_table(
        "lessons",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("attack_type", sa.Text, nullable=False),
        sa.Column("digest", sa.String(64), nullable=False, unique=True),
        sa.Column("created", sa.String(32), nullable=False),
        sa.Column("frames", sa.Integer, nullable=False),
        sa.Column("samples", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "attempts",
        *_expiring_record(),
        sa.Column("status", sa.String(16), nullable=False),
        sa.Column("sealed", sa.LargeBinary),
    )
    op.create_table("strikes", *_expiring_record())


def _expiring_record() -> list[sa.Column[Any]]:
    owner = sa.ForeignKey("subjects.id", ondelete="CASCADE")
    return [
        sa.Column("digest", sa.String(64), primary_key=True),
        sa.Column("subject_id", sa.Integer, owner, nullable=False, index=True),
        sa.Column("expires", sa.Double, nullable=False, index=True),
    ]
