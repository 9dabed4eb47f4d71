"""A store may have a matcher, enrolments that it learned by itself, and taught attacks that show one of its people."""

import sqlalchemy as sa
from alembic import op

revision = "4"
down_revision = "3"


def upgrade() -> None:
    op.add_column("site", sa.Column("matcher", sa.Text))
    op.add_column("site", sa.Column("gallery_version", sa.String(32)))
    op.add_column("enrolments", sa.Column("learned", sa.Boolean, nullable=False, server_default=sa.false()))
    op.drop_index("ix_enrolments_conditions", "enrolments")
    op.create_index(
        "ix_enrolments_conditions",
        "enrolments",
        ["flagged", "learned", "condition", "subject_id", "simulations", "id"],
    )
    op.add_column("lessons", sa.Column("subject_id", sa.Integer))
    op.create_table(
        "embeddings",
        sa.Column(
            "enrolment_id", sa.Integer, sa.ForeignKey("enrolments.id", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column(
            "subject_id",
            sa.Integer,
            sa.ForeignKey("subjects.id", ondelete="CASCADE"),
            nullable=False,
            index=True,
        ),
        sa.Column("embedding", sa.LargeBinary, nullable=False),
    )
