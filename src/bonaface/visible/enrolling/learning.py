"""Enrolling a new light by itself, once a person has passed a challenge in it and has been recognised.

What is learned serves that person alone, and has no embedding. So it can never change whom their name stands for.
"""

import logging
from dataclasses import replace

from bonaface.errors import BonafaceError
from bonaface.visible.enrolling.enrolment import MIN_SIMULATIONS
from bonaface.visible.judging import records
from bonaface.visible.judging.decision import decide
from bonaface.visible.judging.site import Site
from bonaface.visible.observing.observer import LazyObservation

MAX_LEARNED = 8  # for one subject. A further one takes the place of the oldest.


def learn(site: Site, name: str, frontal: LazyObservation) -> None:
    """`frontal` has the challenge's frames in which the person faced the camera. A fault here costs them no pass."""
    try:
        scorer = site.scorer(name)
        # The challenge has settled all but the score. Without its turns, a steady sitter could seem frozen.
        scores = replace(scorer.judge(frontal).scores, objections={})
        if not decide(scorer.recipe, frontal.observation, scores, scorer.threshold).needs_challenge:
            return
        record = records.record_of(
            frontal.complete(min(MIN_SIMULATIONS, scorer.recipe.simulations)), frontal.recipe
        )
        with site.store.writing() as db:
            known = db.enrolment_ids(name)  # None, if they have just been removed.
            if known and record.id not in known and not db.is_taught(record.digest):
                db.add_enrolments(name, [replace(record, learned=True)])
                db.remove_learned(name, keep=MAX_LEARNED)
    except BonafaceError as error:
        logging.getLogger("bonaface").warning("Warning: a new light could not be learned: %s", error)


def forget(site: Site, name: str | None) -> int:
    """All that was learned of a person, or of everyone. Return how many enrolments that was."""
    site.stored_recipe()
    with site.store.writing() as db:
        people = db.list_subjects() if name is None else [db.read_subject(name)]
        count = sum(
            db.remove_learned(one.name) for one in people if any(each.learned for each in one.enrolments)
        )
    site.forget()
    return count
