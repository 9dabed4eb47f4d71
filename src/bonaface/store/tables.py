"""The schema. A change here needs a migration, and a new `REVISION`."""

import sqlalchemy as sa

REVISION = "4"
VERSION_TABLE = "bonaface_version"

metadata = sa.MetaData()

# One row. A version is a random token that changes with what it stands for, so that caches can trust it.
site = sa.Table(
    "site",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("recipe", sa.Text),
    sa.Column("threshold", sa.Double),
    sa.Column("cohort_version", sa.String(32)),
    sa.Column("matcher", sa.Text),  # Its name.
    sa.Column("gallery_version", sa.String(32)),
)

subjects = sa.Table(
    "subjects",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("name", sa.Text, nullable=False, unique=True),
    sa.Column("version", sa.String(32), nullable=False),
)

enrolments = sa.Table(
    "enrolments",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("subject_id", sa.ForeignKey("subjects.id", ondelete="CASCADE"), nullable=False),
    sa.Column("digest", sa.String(64), nullable=False, index=True),
    sa.Column("created", sa.String(32), nullable=False),
    sa.Column("frames", sa.Integer, nullable=False),
    sa.Column("flagged", sa.Boolean, nullable=False),
    sa.Column("samples", sa.LargeBinary, nullable=False),
    sa.Column("condition", sa.String(64), nullable=False, server_default=""),
    sa.Column("simulations", sa.Integer, nullable=False, server_default="0"),
    sa.Column("learned", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.UniqueConstraint("subject_id", "digest"),
    # Choosing the cohort reads this alone, and none of the samples.
    sa.Index(
        "ix_enrolments_conditions", "flagged", "learned", "condition", "subject_id", "simulations", "id"
    ),
)

# The matcher's, as little-endian float32. They stand apart, so that reading them all reads none of the samples.
embeddings = sa.Table(
    "embeddings",
    metadata,
    sa.Column("enrolment_id", sa.ForeignKey("enrolments.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("subject_id", sa.ForeignKey("subjects.id", ondelete="CASCADE"), nullable=False, index=True),
    sa.Column("embedding", sa.LargeBinary, nullable=False),
)

lessons = sa.Table(
    "lessons",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("attack_type", sa.Text, nullable=False),
    sa.Column("digest", sa.String(64), nullable=False, unique=True),
    sa.Column("created", sa.String(32), nullable=False),
    sa.Column("frames", sa.Integer, nullable=False),
    sa.Column("samples", sa.LargeBinary, nullable=False),
    sa.Column("subject_id", sa.Integer),  # Whom it shows, if that is known.
)

# `digest` is that of the attempt's token, which the store never sees. Times are seconds since the epoch.
# A row is a subject's or else an applicant's, whom the digest of their id stands for. It is both, once a
# subject has been recognised in an applicant's attempt.
attempts = sa.Table(
    "attempts",
    metadata,
    sa.Column("digest", sa.String(64), primary_key=True),
    sa.Column("subject_id", sa.ForeignKey("subjects.id", ondelete="CASCADE"), index=True),
    sa.Column("applicant", sa.String(64), index=True),
    sa.Column("expires", sa.Double, nullable=False, index=True),
    sa.Column("status", sa.String(16), nullable=False),
    sa.Column("sealed", sa.LargeBinary),
    sa.Column("challenge", sa.Text),  # Its options as JSON, or null for an upload.
    sa.Column("sealed_case", sa.LargeBinary),
    sa.Column("was_read", sa.Boolean, nullable=False, server_default=sa.false()),
)

# Attempts that count towards a lock. They outlive the attempts themselves.
strikes = sa.Table(
    "strikes",
    metadata,
    sa.Column("digest", sa.String(64), primary_key=True),
    sa.Column("subject_id", sa.ForeignKey("subjects.id", ondelete="CASCADE"), index=True),
    sa.Column("applicant", sa.String(64), index=True),
    sa.Column("expires", sa.Double, nullable=False, index=True),
)

# Kept only where the service is asked to, under a key of its own. A row may be both an applicant's and a subject's.
decisions = sa.Table(
    "decisions",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("reference", sa.String(32), nullable=False, unique=True),
    sa.Column("subject_id", sa.ForeignKey("subjects.id", ondelete="CASCADE"), index=True),
    sa.Column("applicant", sa.String(64), index=True),
    sa.Column("expires", sa.Double, nullable=False, index=True),
    sa.Column("verdict", sa.String(16), nullable=False),
    sa.Column("sealed", sa.LargeBinary, nullable=False),
    sa.Column("sealed_face", sa.LargeBinary),
)
