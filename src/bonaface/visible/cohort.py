"""The site's model: a bounded cohort of its people, and the attacks that it has been taught.

It is made from the people who enrolled first, and only ever from what the store holds now. So enrolling,
probing and removing cost the same however many people there are, and a removed person leaves no trace in it.
"""

from collections.abc import Sequence

import numpy as np
import sqlalchemy as sa

from bonaface.recipes.recipe import Contrast, Recipe
from bonaface.store import queries
from bonaface.visible.model import Model, contrast_shares
from bonaface.visible.records import subject_model
from bonaface.visible.samples import Kind, Samples
from bonaface.visible.training import fit_contrast

MEMBERS = 16
MEMBER_ROWS = {Kind.GENUINE: 12, Kind.VARIATION: 40, Kind.RECAPTURE: 40}
TAUGHT_ROWS = 256
# An enrolment is flagged when most other members' models give its frames less than this on average.
SUSPECT = 0.6


def members(db: sa.Connection) -> list[str]:
    return queries.names(db, MEMBERS)


def update(db: sa.Connection, recipe: Recipe, changed: Sequence[str] = (), *, refit: bool = False) -> None:
    """Vet the enrolments of the `changed` people, and fit the cohort again if that or `refit` calls for it."""
    if not isinstance(recipe.model, Contrast):
        return
    judges = {name: subject_model(db, name) for name in members(db)}
    for name in changed:
        if name not in judges:
            _vet(db, name, judges)
    if not (refit or judges.keys() & changed):
        return
    # Everyone is vetted again, since the first to enrol had nobody to be judged by.
    trusted = [_vet(db, name, judges) for name in judges]
    parts = [Samples.join(enrolments).thinned(MEMBER_ROWS) for enrolments in trusted if enrolments]
    if not parts:
        queries.set_cohort(db, None)
        return
    samples = Samples.join(parts + _taught(db))
    model = fit_contrast(recipe.model, samples, np.flatnonzero(samples.kinds != Kind.TAUGHT))
    queries.set_cohort(db, (samples.to_bytes(), model.to_bytes()))


def _vet(db: sa.Connection, name: str, judges: dict[str, Model]) -> list[Samples]:
    """Flag a person's enrolments that look like attacks to the others, and return the rest."""
    others = [model for judge, model in judges.items() if judge != name]
    trusted, flagged = [], []
    for capture in queries.read_captures(db, name):
        samples = Samples.from_bytes(capture.samples)
        frames = samples.of_kind(Kind.GENUINE)
        opinions = [contrast_shares([model], frames).sum(axis=1).mean() for model in others]
        if opinions and np.median(opinions) < SUSPECT:
            flagged.append(capture.digest)
        else:
            trusted.append(samples)
    queries.set_flags(db, name, flagged)
    return trusted


def _taught(db: sa.Connection) -> list[Samples]:
    """The latest lessons, with an equal share of the rows for each attack type."""
    attack_types = list(queries.count_lessons(db))[:TAUGHT_ROWS]
    share = TAUGHT_ROWS // max(len(attack_types), 1)
    lessons = (queries.read_lessons(db, attack_type, latest=share) for attack_type in attack_types)
    return [
        Samples.join([Samples.from_bytes(lesson.samples) for lesson in some]).thinned({Kind.TAUGHT: share})
        for some in lessons
    ]
