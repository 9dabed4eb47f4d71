"""What a cue is fitted on, what it gives, and the interface between."""

import math
from abc import abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from pydantic import AllowInfNan, PositiveFloat

from bonaface.faces.geometry import FaceImage
from bonaface.features.specs import Spec
from bonaface.observations import Observation
from bonaface.results import Reason

type Bound = Annotated[float, AllowInfNan()]

ALWAYS = (-math.inf, math.inf)


@dataclass(frozen=True, eq=False)
class Group:
    """Observations that are fitted together. It keeps their models, so that claims which share it share those."""

    observations: Sequence[Observation] = ()
    _models: dict[Hashable, Any] = field(default_factory=dict)

    def having(self, features: Sequence[str]) -> list[Observation]:
        """One made before a network was to be had lacks its features."""
        return self.model(
            ("having", *features), lambda: [one for one in self.observations if one.has(features)]
        )

    def model[Model](self, key: Hashable, fit: Callable[[], Model]) -> Model:
        if key not in self._models:
            self._models[key] = fit()
        return self._models[key]


@dataclass(frozen=True, eq=False)
class Enrolments:
    """The claimed person's `own`, or None for a stranger; the `site`'s cohort; and the `taught` attacks.

    They are not `relevant` to a stranger on a camera that the site does not know. If the store has learned some of
    the person's by itself, only `with_learned` holds those too.
    """

    own: Group | None = None
    site: Group = field(default_factory=Group)
    taught: Group = field(default_factory=Group)
    relevant: bool = True
    with_learned: Group | None = None

    @property
    def groups(self) -> list[Group]:
        """The genuine ones that bear on the presentation."""
        return [group for group in (self.own, self.site) if group is not None and self.relevant]

    def groups_having(self, features: Sequence[str]) -> list[Group]:
        """None if the person's own enrolments lack the features, since others' may not show their conditions."""
        groups = [group for group in self.groups if group.having(features)]
        return groups if self.own is None or self.own in groups else []


@dataclass(frozen=True, eq=False)
class Evidence:
    """What a cue has to say.

    Attributes
    ----------
    scores : one for each face, or a single one for the presentation as a whole. A score rises with liveness, and is
        NaN where the cue has nothing to say.
    allowance : by how much a new light or camera alone could have lowered the scores.
    objection : why the faces that it scores below 0 cannot be `live`. Such scores are not added to the others.
    explanation : the reason to give, in place of `unfamiliar`, if the presentation fails by less than its allowance.
    excuses : how much of the allowance of the cues before it is given back, since this evidence holds in any light.
    """

    scores: np.ndarray | float
    allowance: np.ndarray | float = 0.0
    objection: Reason | None = None
    explanation: Reason | None = None
    excuses: float = 0.0


class Cue(Spec):
    """One source of evidence. Its fields are its settings, which a recipe may change, and `kind` is its name there.

    It contributes `weight` times its score less `neutral` to each face's score.

    Attributes
    ----------
    name : what results call it.
    features : those of the recipe's networks that it reads.
    between : it is consulted only for the faces to which the cues before it have contributed this much in all. So a
        costly cue is spared the faces that are clear without it.
    instead_of : it is used only where the cue of this name cannot be.
    close_ups : whether it can judge a face with little around it.
    """

    kind: ClassVar[str]
    admits: ClassVar[bool] = False
    """Whether its evidence alone can show a face to be live."""
    stores: ClassVar[bool] = False
    """Whether a store keeps what it measures on enrolments, for it to compare faces with."""
    min_faces: ClassVar[int] = 1
    """It is not consulted on a presentation that has fewer. A cue over time needs at least two."""
    min_frames: ClassVar[int] = 1
    """How many a person must have enrolled."""

    name: str
    features: tuple[str, ...] = ()
    weight: PositiveFloat = 1.0
    neutral: float = 0.0
    between: tuple[Bound, Bound] = ALWAYS
    instead_of: str | None = None
    close_ups: bool = False

    def measure(self, image: FaceImage) -> ArrayLike:
        """A number or a row of numbers for one face, which `observation.features[self.name]` then holds."""
        raise NotImplementedError

    @abstractmethod
    def score(self, observation: Observation, enrolments: Enrolments) -> Evidence:
        """The observation has all that the cue `needs`. A face whose rows are NaN may score anything."""

    def usable(self, enrolments: Enrolments) -> bool:
        """Whether the enrolments give it what it needs."""
        return True

    def covers(self, observation: Observation, enrolments: Enrolments) -> bool:
        """Whether it finds that the site's enrolments are relevant to this capture of a stranger."""
        return False

    def contribution(self, scores: np.ndarray, close_ups: np.ndarray) -> np.ndarray:
        return self.weight * (scores - self.neutral)

    @property
    def measures(self) -> bool:
        return type(self).measure is not Cue.measure

    @property
    def needs(self) -> tuple[str, ...]:
        """The names of all the measurements that it reads."""
        return (*self.features, self.name) if self.measures else self.features
