"""The costly half of a batch run, from a file to its observation. It needs no store, so it can run anywhere."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from bonaface.errors import MediaError
from bonaface.evaluation.annotated import inspect_annotated, stored_upside_down
from bonaface.evaluation.datasets.annotations import Annotations
from bonaface.media.presentations import open_presentation
from bonaface.recipes.cues import ENCLOSURE
from bonaface.recipes.recipe import Recipe
from bonaface.visible.observer import Observing, observe

UNREADABLE = "unreadable"
NOT_ENROLLED = "not_enrolled"


@dataclass(frozen=True)
class Job:
    """Observe so many `frames` of a presentation, with so many `simulations` of each kind.

    With `first_only`, it measures only the features that every face needs.
    """

    path: Path
    frames: int
    simulations: int = 0
    first_only: bool = False
    annotations: Annotations = field(default_factory=Annotations, hash=False)

    def observe(self, recipe: Recipe, device: str = "cpu") -> Observing:
        with open_presentation(self.path) as presentation:
            turn = stored_upside_down(self.path, self.annotations)
            inspect = partial(inspect_annotated, recipe, self.annotations, turn)
            return observe(
                recipe, presentation, self.frames, device, identify=not self.first_only, inspect_frame=inspect
            )

    def do(self, recipe: Recipe, device: str) -> bytes | MediaError:
        """An `Observation` as bytes. A file that cannot be read is an outcome, and must not end the run."""
        try:
            observing = self.observe(recipe, device)
        except MediaError as error:
            return error
        except OSError as error:
            return MediaError(f"{self.path}: {error.strerror}")
        if not self.first_only:
            return observing.complete(self.simulations).to_bytes()
        # The edges are cheap, and every face that passes needs them.
        observing.measure([*recipe.first_features, ENCLOSURE])
        return observing.observation.to_bytes()
