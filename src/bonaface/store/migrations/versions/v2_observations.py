"""Records become observations with named features. Models are fitted from them on use, and no longer stored.

An attempt or a strike may be an applicant's, and have no subject.
"""

import io
import json
import secrets
import zipfile
import zlib
from typing import Any

import numpy as np
import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"

# What revision 1 wrote into every recipe unless it was told otherwise. Those settings now follow the preset.
DEFAULTS = {
    "min_context": 0.45,
    "max_enclosure": 0.7,
    "enrolment_frames": 16,
    "probe_frames": 6,
    "experts": [],
}
CONTRAST_DEFAULTS = {
    "theta": 4.0,
    "ridge": 0.5,
    "simulations": 96,
    "norm": None,
    "threshold": 0.65,
    "slack": 0.05,
}
CONTEXT = {"centre_y": 0.5, "width": 6.5, "height": 6.5}
DEFAULT_VIEWS = [(name, CONTEXT, "dinov2", 168, name, "none") for name in ("class", "patches", "border")]
GENUINE, TAUGHT = 0, 3

site = sa.table("site", sa.column("recipe"), sa.column("cohort_version"))


def upgrade() -> None:
    db = op.get_bind()
    op.drop_table("cohort")
    op.add_column("enrolments", sa.Column("condition", sa.String(64), nullable=False, server_default=""))
    op.add_column("enrolments", sa.Column("simulations", sa.Integer, nullable=False, server_default="0"))
    columns = ["flagged", "condition", "subject_id", "simulations", "id"]
    op.create_index("ix_enrolments_conditions", "enrolments", columns)
    for name in ("attempts", "strikes"):
        with op.batch_alter_table(name) as table:  # SQLite alters a column by copying its table.
            table.alter_column("subject_id", nullable=True)
            table.add_column(sa.Column("applicant", sa.String(64)))
            table.create_index(f"ix_{name}_applicant", ["applicant"])
    db.execute(sa.table("subjects", sa.column("model", sa.LargeBinary)).update().values(model=b""))
    if (stored := db.scalar(sa.select(site.c.recipe))) is None:
        return
    recipe = json.loads(stored)
    for name in ("enrolments", "lessons"):
        _convert_records(db, name, [view["name"] for view in recipe["views"]])
    db.execute(
        site.update().values(recipe=json.dumps(_shorthand(recipe)), cohort_version=secrets.token_hex(16))
    )


def _changed(settings: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if key not in defaults or value != defaults[key]}


def _shorthand(old: dict[str, Any]) -> dict[str, Any]:
    """The recipe as a user would have written it, so that one built on the default preset gains what that has."""
    recipe = _changed(old, DEFAULTS) | {"model": _changed(old["model"], CONTRAST_DEFAULTS)}
    recipe["search_side"] = 224  # As its people were enrolled, so that their landmarks fall where they did.
    views = [
        (
            view["name"],
            view["region"],
            view["encoder"]["kind"],
            view["encoder"]["size"],
            view["tokens"],
            view["photometric"],
        )
        for view in old["views"]
    ]
    if views == DEFAULT_VIEWS:
        del recipe["views"]
        recipe["preset"] = "default"
    if old["name"] in ("default", "paper", "paper-inception") and old["detector"] != "yunet":
        recipe["detector"] = "auto"  # Nobody chose the weaker one: YuNet's download had failed.
    return recipe


def _convert_records(db: sa.Connection, name: str, views: list[str]) -> None:
    table = sa.table(name, sa.column("id"), sa.column("digest"), sa.column("samples", sa.LargeBinary))
    for number, digest in db.execute(sa.select(table.c.id, table.c.digest)).all():
        samples = db.execute(sa.select(table.c.samples).where(table.c.id == number)).scalar_one()
        try:
            converted = _observation(_arrays(samples), digest, views)
        except zipfile.BadZipFile, zlib.error, ValueError, OSError, EOFError, KeyError, RuntimeError:
            continue  # It stays as it is, and is named as damaged when it is used.
        db.execute(table.update().where(table.c.id == number).values(samples=converted))


def _arrays(content: bytes) -> dict[str, np.ndarray]:
    """Each is read whole, so that its checksum is compared before its header is parsed."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {
            name: np.load(io.BytesIO(archive.read(f"{name}.npy")), allow_pickle=False)
            for name in ("rows", "kinds", "widths")
        }


def _observation(old: dict[str, np.ndarray], digest: str, views: list[str]) -> bytes:
    real = np.isin(old["kinds"], (GENUINE, TAUGHT))
    faces, widths = int(real.sum()), dict(zip(views, old["widths"].tolist(), strict=True))
    about = {
        "frames": list(range(faces)),
        "boxes": [[0, 0, 0, 0]] * faces,
        "close_ups": [False] * faces,
        "faults": [],
        "digest": digest,
        "kinds": old["kinds"][~real].tolist(),
        "features": widths,
        "simulated": {} if real.all() else widths,
    }
    file = io.BytesIO()
    np.savez(
        file,
        about=json.dumps(about).encode(),
        features=old["rows"][real].astype(np.float32),
        simulated=old["rows"][~real],
    )
    return file.getvalue()
