"""A store may have a matcher, learned enrolments, taught attacks that show one of its people, and kept decisions."""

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
    op.add_column("attempts", sa.Column("sealed_case", sa.LargeBinary))
    op.add_column("attempts", sa.Column("was_read", sa.Boolean, nullable=False, server_default=sa.false()))
    op.create_table(
        "decisions",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("reference", sa.String(32), nullable=False, unique=True),
        sa.Column("subject_id", sa.Integer, sa.ForeignKey("subjects.id", ondelete="CASCADE"), index=True),
        sa.Column("applicant", sa.String(64), index=True),
        sa.Column("expires", sa.Double, nullable=False, index=True),
        sa.Column("verdict", sa.String(16), nullable=False),
        sa.Column("sealed", sa.LargeBinary, nullable=False),
        sa.Column("sealed_face", sa.LargeBinary),
    )
