"""Whose face a presentation shows, by the cosines of its embeddings with those of a gallery."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from bonaface.errors import ModelError
from bonaface.features.matchers import Matcher
from bonaface.kernel.gaussian import inner_products
from bonaface.results import Reason
from bonaface.visible.observing.observer import Embeddings


@dataclass(frozen=True, eq=False)
class Reference:
    """An identity photo, of which only the embedding is kept. Make it with `Verifier.reference`."""

    embedding: np.ndarray = field(repr=False)


@dataclass(frozen=True)
class Anyone:
    """The claim to be one of the people who are enrolled."""


type Claim = str | Reference | Anyone | None
"""Who a presentation is said to show: a person by name, the one in a photo, anyone who is enrolled, or a stranger."""


@dataclass(frozen=True)
class Match:
    """What the matcher says. With an `objection`, the presentation cannot be `live`."""

    subject: str | None = None
    similarity: float | None = None
    objection: Reason | None = None


class Gallery:
    """The embeddings of some people, one after the other, so that one product compares a face with them all."""

    def __init__(self, names: Sequence[str], embeddings: np.ndarray) -> None:
        self._embeddings = embeddings
        self._starts = np.flatnonzero([not row or name != names[row - 1] for row, name in enumerate(names)])
        self.names = list(dict.fromkeys(names))
        self.places = {name: place for place, name in enumerate(self.names)}

    def similarities(self, faces: Sequence[np.ndarray]) -> np.ndarray:
        """A row for each face, and a column for each person: the cosine with the nearest of their embeddings."""
        if not self.names:
            return np.empty((len(faces), 0))
        if (widths := {len(face) for face in faces}) != {self._embeddings.shape[1]}:
            raise ModelError(
                f"the matcher gives {max(widths)} numbers for a face, and gave {self._embeddings.shape[1]} before; "
                "use the matcher that the store was made with"
            )
        return np.maximum.reduceat(inner_products(np.array(faces), self._embeddings), self._starts, axis=1)


def match(matcher: Matcher, gallery: Gallery, faces: Embeddings, claimed: str | None = None) -> Match:
    """Every face must be that of the person who is `claimed` or, with no claim, of the one who matches best."""
    if not gallery.names or (claimed is not None and claimed not in gallery.places):
        return Match(objection=Reason.NEEDS_CAPTURE)
    if not (found := [face for face in faces if face is not None]) or len(found) < len(faces):
        return Match(objection=Reason.NO_FACE)
    each = gallery.similarities(found)
    means = each.mean(axis=0)
    person = int(means.argmax()) if claimed is None else gallery.places[claimed]
    matched, lead = (
        each[:, person] >= matcher.threshold,
        means[person] - np.delete(means, person).max(initial=-1),
    )
    # A claim need not beat a lookalike, but it fails if the face is clearly that of someone else who is enrolled.
    if not matched.all() or lead < -matcher.margin:
        objection = Reason.NOT_MATCHED
    elif claimed is None and lead < matcher.margin:
        objection = Reason.SEVERAL_MATCHES
    else:
        return Match(gallery.names[person], float(means[person]))
    return Match(None, float(means[person]), objection)
