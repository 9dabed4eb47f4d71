"""Keeping one face to each name, in a store that has a matcher."""

from typing import TYPE_CHECKING

import numpy as np

from bonaface.errors import EnrolmentError
from bonaface.features.matchers import Matcher
from bonaface.results import Reason
from bonaface.visible.judging.matching import Gallery
from bonaface.visible.judging.site import Site
from bonaface.visible.observing.observer import LazyObservation

if TYPE_CHECKING:
    from bonaface.store.transaction import Transaction


def embedding_of(matcher: Matcher, seen: LazyObservation) -> np.ndarray:
    """One for a whole presentation."""
    faces, media = (
        np.array([one for one in seen.embeddings(matcher) if one is not None]),
        seen.observation.media,
    )
    if not len(faces):
        raise EnrolmentError(f"{media}: the matcher finds no face in it", (Reason.NO_FACE,))
    if (faces @ faces.T).min() < matcher.threshold - matcher.margin:
        raise EnrolmentError(f"{media} seems to show more than one person", (Reason.FACE_CHANGED,))
    return faces.sum(axis=0) / np.linalg.norm(faces.sum(axis=0))


def require_theirs(
    matcher: Matcher, gallery: Gallery, name: str, new: list[tuple[str, np.ndarray]], force: bool
) -> None:
    """`new` has the name and the embedding of each presentation. Only a twin of another person can be forced in."""
    place, faces = gallery.places.get(name), np.array([embedding for _, embedding in new])
    known = gallery.similarities(list(faces))
    # Each must match the person, or another of the new ones that does. A new person is who their first one shows.
    theirs = np.arange(len(new)) == 0 if place is None else known[:, place] >= matcher.threshold
    for _ in new:
        theirs |= (faces @ faces[theirs].T >= matcher.threshold).any(axis=1)
    for (media, _), matched, row in zip(new, theirs, known, strict=True):
        if not matched:
            whom = (
                f"the person in {new[0][0]}" if place is None else f"the person who is enrolled as {name!r}"
            )
            raise EnrolmentError(f"{media} does not show {whom}", (Reason.NOT_MATCHED,))
        own = matcher.threshold if place is None else max(row[place], matcher.threshold)
        if not force and row.max(initial=-1) >= own + matcher.margin:
            raise EnrolmentError(
                f"{media} shows someone who is enrolled as {gallery.names[row.argmax()]!r}; if these are two people, "
                "enrol it with `force`",
                (Reason.SEVERAL_MATCHES,),
            )


def adopt(site: Site, db: Transaction) -> None:
    """From now on, the store is never used without the site's matcher."""
    if (matcher := site.matcher_for(stored := db.read_state().matcher)) and stored is None:
        db.set_matcher(matcher.name)


def forget_matcher(site: Site) -> None:
    site.stored_recipe()
    with site.store.writing() as db:
        db.set_matcher(None)
    site.forget()
