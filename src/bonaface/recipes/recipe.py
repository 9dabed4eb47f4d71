"""A recipe: the features of a face, and the cues that judge them. It is data, and a store keeps its own."""

from dataclasses import replace
from typing import Annotated, Literal, Self

from bonaface.recipes.cues import ENCLOSURE, AnyCue, Contrast, CueSettings, OneClass
from bonaface.recipes.networks import Classifier, MiniFASNet, View
from bonaface.recipes.settings import Rule, Settings

type DetectorName = Literal["auto", "yunet", "haar"]


class Recipe(Settings):
    """A frame scores `baseline` plus the contributions of the cues, which are consulted in order.

    Attributes
    ----------
    detector : `auto` is the best that each run can have.
    search_side : the long side, in pixels, of the first picture that it searches. More gives finer landmarks.
    needs_pair : whether to stop, rather than do without the MiniFASNet pair, if it cannot be had.
    slack : a clip scores the mean of its frames, but no more than this above the worst.
    min_context : with a smaller share of its surroundings in the frame, a face is a close-up.
    """

    name: str = "custom"
    detector: DetectorName = "auto"
    search_side: Annotated[int, Rule(ge=96, le=1024)] = 160
    views: Annotated[tuple[View, ...], Rule(min_length=1)]
    classifiers: tuple[Classifier, ...] = ()
    needs_pair: bool = False
    cues: Annotated[tuple[AnyCue, ...], Rule(min_length=1)]
    baseline: float = 0.65
    threshold: float = 0.65
    slack: Annotated[float, Rule(ge=0)] | None = 0.1
    min_context: Annotated[float, Rule(ge=0, le=1)] = 0.38
    enrolment_frames: Annotated[int, Rule(ge=1, le=500)] = 8
    probe_frames: Annotated[int, Rule(ge=1, le=500)] = 6

    def __post_init__(self) -> None:
        for what, names in ("views or classifiers", self.features), ("cues", [cue.name for cue in self.cues]):
            if len(set(names)) < len(names):
                raise ValueError(f"two {what} have the same name")
        for cue in self.cues:
            if unknown := sorted(set(cue.needs) - set(self.features)):
                raise ValueError(f"the cue {cue.name!r} reads {unknown[0]!r}, which no network gives")
        if self.is_research and len(self.classifiers):
            raise ValueError("experts need the contrast model")

    @property
    def features(self) -> tuple[str, ...]:
        """The names of all that can be measured on a face."""
        layers = (name for classifier in self.classifiers for name in classifier.features)
        return *(view.name for view in self.views), *layers, ENCLOSURE

    @property
    def first_features(self) -> tuple[str, ...]:
        """Those that every face needs. Others are measured only for a face that these leave open."""
        always = [cue for cue in self.cues if cue.between == (None, None)] or self.cues[:1]
        return tuple(dict.fromkeys(name for cue in always for name in cue.needs))

    @property
    def pair(self) -> tuple[Classifier, ...]:
        """The classifiers that are MiniFASNets."""
        return tuple(one for one in self.classifiers if isinstance(one.encoder, MiniFASNet))

    @property
    def takes_close_ups(self) -> bool:
        return any(cue.close_ups for cue in self.cues)

    @property
    def simulations(self) -> int:
        """Beside the pair, they only settle unclear faces. Without it, they are nearly all the evidence."""
        default = 24 if self.pair else 32
        return max((cue.simulations or default for cue in self.cues_of(Contrast)), default=0)

    @property
    def is_research(self) -> bool:
        """Whether it judges by the paper's model of one person, which does not survive a change of day."""
        return bool(self.cues_of(OneClass))

    def cues_of[Kind: CueSettings](self, kind: type[Kind]) -> list[Kind]:
        return [cue for cue in self.cues if isinstance(cue, kind)]

    def without_pair(self) -> Self:
        """The recipe less the MiniFASNets and the cues that read them."""
        lost = {name for classifier in self.pair for name in classifier.features}
        return replace(
            self,
            classifiers=tuple(one for one in self.classifiers if one not in self.pair),
            cues=tuple(cue for cue in self.cues if lost.isdisjoint(cue.needs)),
            min_context=0.45 if self.pair and self.min_context == 0.38 else self.min_context,
        )
