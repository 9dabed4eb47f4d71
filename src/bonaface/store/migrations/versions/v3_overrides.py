"""A store keeps only what its owner overrode in its recipe, so that a later release's presets reach it.

An attempt may be a challenge. Those that are already pending stay uploads.
"""

import json
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "3"
down_revision = "2"

type Table = dict[str, Any]

# The presets as revision 2 spelt them out, as far as it takes to tell what an owner changed.
CONTEXT = {"centre_y": 0.5, "width": 6.5, "height": 6.5}
VIEWS = {"class": 12, "patches": 12, "border": 12, "patches 4": 4, "patches 6": 6, "patches 9": 9}
VIEWS |= {"spread 6": 6, "spread 9": 9}
PAPER_REGIONS = [(0.45, 2.0, 2.4), (0.25, 1.8, 1.2), (0.55, 1.2, 1.0), (0.9, 1.4, 1.2)]
PAPERS = {"paper": "googlenet", "paper-inception": "inception_v3.tv_in1k"}
PAIR = ["v2", "v1se", "v2 close", "v1se close"]
CLASSIFIERS = {"default": PAIR, "no-classifiers": [], "non-commercial": [*PAIR, "celeba-spoof"]}
COMMON = {"detector": "auto", "needs_pair": False, "min_context": 0.38, "probe_frames": 6}
SETTINGS: dict[str, Table] = {
    "contrast": {
        "search_side": 160,
        "enrolment_frames": 8,
        "baseline": 0.65,
        "threshold": 0.65,
        "slack": 0.1,
    },
    "one-class": {"search_side": 224, "enrolment_frames": 16, "baseline": 0, "slack": None},
}
CUE = {"weight": 1, "neutral": 0, "between": [None, None], "instead_of": None, "close_ups": False}
UNSURE, NOT_YET_REFUSED = [-0.2, 0.2], [-0.2, None]
BAR = {
    "conditions": [[f"{name} layer {layer}", 30] for name in PAIR[:2] for layer in (1, 4)],
    "slope": 0.7,
    "offset": 1.2,
    "close_ups": True,
}
CUES: dict[str, Table] = {
    "classifiers": BAR | {"weight": 0.05},
    "familiarity": {"weight": 0.5, "neutral": 0.45, "thetas": [30, 15, 6] * 2, "lenient": True},
    "close crops": BAR | {"weight": 0.025, "between": UNSURE},
    "recaptures": {"neutral": 0.65, "between": UNSURE, "doubled": list(VIEWS)[:3]},
    "familiarity to DINOv2": {
        "weight": 0.065,
        "neutral": 1,
        "between": UNSURE,
        "instead_of": "familiarity",
        "thetas": [12, 12],
        "lenient": False,
    },
    "taught attacks": {"weight": 3, "between": NOT_YET_REFUSED},
    "one-class": {"n_nonzero": 5, "fusion": "probabilistic", "contamination": 0.05},
}

site = sa.table("site", sa.column("recipe"))


def upgrade() -> None:
    op.drop_column("subjects", "model")
    op.add_column("attempts", sa.Column("challenge", sa.Text))
    db = op.get_bind()
    if (stored := db.scalar(sa.select(site.c.recipe))) is None:
        return
    recipe = json.loads(stored)
    if recipe.get("detector") == "yuface":  # That package is gone.
        recipe["detector"] = "auto"
    # One that came from revision 1, and has had no enrolment since, is a table of overrides already.
    db.execute(site.update().values(recipe=json.dumps(_overrides(recipe) if "cues" in recipe else recipe)))


def _changed(settings: Table, defaults: Table) -> Table:
    return {key: value for key, value in settings.items() if value is not None and value != defaults.get(key)}


def _overrides(old: Table) -> Table:
    cues = {cue["name"]: cue for cue in old["cues"]}
    kind = "one-class" if any(cue["kind"] == "one-class" for cue in cues.values()) else "contrast"
    experts = [one for one in old["classifiers"] if cues.get(one["name"], {}).get("kind") == "expert"]
    new = _preset(kind, old["views"], [one for one in old["classifiers"] if one not in experts])
    is_paper = new.get("preset") in PAPERS
    defaults = COMMON | SETTINGS[kind] | ({"min_context": 0} if is_paper else {})
    defaults.setdefault("threshold", cues.get("one-class", {}).get("contamination"))
    new |= _changed({key: old[key] for key in defaults if key in old}, defaults) | {"name": old["name"]}
    new["model"] = {key: new.pop(key) for key in ("baseline", "threshold", "slack") if key in new}
    new["model"] |= {} if "preset" in new else {"kind": kind}
    new["experts"] = [one | _pick(cues.pop(one["name"]), "weight", "close_ups") for one in experts]
    limit = cues.pop("edges", {"limit": 1})["limit"]
    new |= {} if limit == (1 if is_paper else 0.7) else {"max_enclosure": limit}
    new["cues"] = {}
    for name, cue in cues.items():
        own = {key: value for key, value in cue.items() if key not in ("name", "kind", "features")}
        own = _changed(own, CUE | CUES[name]) if name in CUES else _changed(cue, {"name": name})
        if "between" in own:
            low, high = own["between"]
            own["between"] = [-float("inf") if low is None else low, float("inf") if high is None else high]
        if cue["kind"] == kind and name in CUES:
            new["model"] |= own
        elif own:
            new["cues"][name] = own
    return {key: value for key, value in new.items() if value not in ({}, [])}


def _pick(table: Table, *keys: str) -> Table:
    return {key: table[key] for key in keys}


def _preset(kind: str, views: list[Table], classifiers: list[Table]) -> Table:
    """The preset to start from, if there is one, and the networks that differ from its own."""
    encoders = [view["encoder"] for view in views]
    if kind == "one-class":
        shape = [(view["name"], *view["region"].values(), view["photometric"]) for view in views]
        papers = [
            (f"R{r}N{n}", *region, "retina") for n in (1, 2, 3) for r, region in enumerate(PAPER_REGIONS, 1)
        ]
        networks = [(one.get("model"), one["size"], one.get("file")) for one in encoders]
        for name, first in PAPERS.items():
            models = first, "resnet50.tv_in1k", "vgg16.tv_in1k"
            if shape == papers and networks == [
                (model, 224, None) for model in models for _ in PAPER_REGIONS
            ]:
                return {"preset": name}
        return {"views": views}
    found = [(*_pick(view, "name", "region", "tokens", "block", "photometric").values(),) for view in views]
    usual = found == [(name, CONTEXT, name.split()[0], block, "none") for name, block in VIEWS.items()]
    usual = usual and all((one["kind"], one["size"]) == ("dinov2", 168) for one in encoders)
    names = [one["name"] for one in classifiers]
    preset = next((name for name, own in CLASSIFIERS.items() if own == names), None)
    start = preset or ("default" if set(PAIR) <= set(names) else "no-classifiers")
    return (
        {"preset": start}
        | ({} if usual else {"views": views})
        | ({} if preset else {"classifiers": classifiers})
    )
