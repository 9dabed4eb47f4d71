"""Attacks that a user teaches to a store."""

from collections.abc import Iterable

from bonaface.cues import Taught
from bonaface.errors import InputError
from bonaface.media.presentations import Media
from bonaface.recipes.availability import runnable
from bonaface.visible.enrolling.adoption import adopt
from bonaface.visible.enrolling.enrolment import require_not_enrolled, require_usable
from bonaface.visible.judging import records
from bonaface.visible.judging.matching import match
from bonaface.visible.judging.site import Site


def teach(site: Site, attack_type: str, media: Iterable[Media], shows: str | None) -> int:
    """Return how many of the attacks were new. A matcher finds whom each `shows`, unless that is given."""
    recipe, lessons = runnable(stored := site.stored_recipe()), []
    if not recipe.policy.cues_of(Taught):
        raise InputError("this store's recipe learns from genuine captures alone, and cannot be taught")
    matcher = site.matcher()
    for item in media:
        seen = site.observe_to_store(recipe, item)
        require_usable(seen.observation)
        require_not_enrolled(site.store, seen.observation, "an attack")
        shown = match(matcher, site.gallery(), seen.embeddings(matcher)).subject if matcher else None
        lessons.append((records.record_of(seen.complete(), recipe), shows or shown))
    with site.store.writing() as db:
        adopt(site, db, stored)  # Its features may have been changed meanwhile.
        return sum(db.add_lesson(attack_type, *lesson) for lesson in lessons)


def unteach(site: Site, attack_type: str) -> int:
    """Return how many were dropped."""
    site.stored_recipe()
    with site.store.writing() as db:
        if not (dropped := db.remove_lessons(attack_type)):
            raise InputError(f"no attack of the type {attack_type!r} has been taught")
        return dropped
