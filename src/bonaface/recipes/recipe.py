"""A recipe has two halves: the features that are measured on a face, and the policy by which they are judged."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from bonaface.cues import Contrast, Cue, OneClass, Taught, Turns
from bonaface.cues.cue import ALWAYS
from bonaface.errors import InputError
from bonaface.faces.detectors import DetectorName
from bonaface.features.extractor import Measures
from bonaface.features.specs import Features


@dataclass(frozen=True, kw_only=True)
class Policy:
    """A face scores `baseline` plus the contributions of the cues, which are consulted in order.

    Attributes
    ----------
    slack : a clip scores the mean of its frames, but no more than this above the worst.
    min_context : with a smaller share of its surroundings in the frame, a face is a close-up.
    challenge : the further cue of a presentation that answers a challenge.
    """

    cues: tuple[Cue, ...]
    baseline: float = 0.65
    threshold: float = 0.65
    slack: float | None = 0.1
    min_context: float = 0.38
    probe_frames: int = 6
    challenge: Turns = field(default_factory=Turns)

    def __post_init__(self) -> None:
        # Taught attacks are looked for only in a face that could yet pass, so no cue may raise a score after them.
        object.__setattr__(self, "cues", tuple(sorted(self.cues, key=lambda cue: isinstance(cue, Taught))))

    @cached_property
    def measures(self) -> Measures:
        """What the cues measure for themselves."""
        return {cue.name: cue.measure for cue in self.cues if cue.measures}

    def first_features(self, faces: float = math.inf) -> tuple[str, ...]:
        """Those that each of so many faces needs. Others are measured only for one that these leave open."""
        always = [
            self.cues[0],
            *(cue for cue in self.cues if cue.between == ALWAYS and faces >= cue.min_faces),
        ]
        return tuple(dict.fromkeys(name for cue in always for name in cue.needs))

    @property
    def takes_close_ups(self) -> bool:
        return any(cue.close_ups for cue in self.cues)

    @property
    def is_research(self) -> bool:
        """Whether it judges by the paper's model of one person, which does not survive a change of day."""
        return bool(self.cues_of(OneClass))

    def cues_of[Kind: Cue](self, kind: type[Kind]) -> list[Kind]:
        return [cue for cue in self.cues if isinstance(cue, kind)]


@dataclass(frozen=True)
class Recipe:
    """`overrides` is the table from which it was made, and all of it that a store keeps.

    `missing_models` names those that it would use, but that this machine could not get.
    """

    name: str
    features: Features
    policy: Policy
    overrides: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)
    missing_models: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        cues = self.policy.cues
        for what, names in ("views or classifiers", self.measurements), ("cues", [cue.name for cue in cues]):
            if len(set(names)) < len(names):
                raise InputError(f"two {what} have the same name")
        for cue in cues:
            if unknown := sorted(set(cue.needs) - set(self.measurements)):
                raise InputError(f"the cue {cue.name!r} reads {unknown[0]!r}, which no network gives")
        if self.policy.is_research and self.features.classifiers:
            raise InputError("experts need the contrast model")

    @property
    def detector(self) -> DetectorName:
        return self.features.detector

    @cached_property
    def measurements(self) -> tuple[str, ...]:
        """The names of all that can be measured on a face."""
        return *self.features.names, *self.policy.measures

    @property
    def simulations(self) -> int:
        """Beside the pair, they only settle unclear faces. Without it, they are nearly all the evidence."""
        default = 24 if self.features.pair else 32
        return max((cue.simulations or default for cue in self.policy.cues_of(Contrast)), default=0)

    def without_pair(self) -> Self:
        """The recipe less the MiniFASNets and the cues that read them."""
        pair = self.features.pair
        lost = {name for classifier in pair for name in classifier.features}
        others = tuple(one for one in self.features.classifiers if one not in pair)
        cues = tuple(cue for cue in self.policy.cues if lost.isdisjoint(cue.needs))
        return replace(
            self, features=replace(self.features, classifiers=others), policy=replace(self.policy, cues=cues)
        )
