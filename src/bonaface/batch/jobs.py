"""What a worker is given: a task, which is the same for the whole run, and a job for each presentation."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bonaface.cues import BUILT_IN
from bonaface.errors import MediaError
from bonaface.features.encoders import BATCH_SIZES
from bonaface.features.extractor import preload
from bonaface.media.frames import Frame
from bonaface.media.presentations import open_presentation
from bonaface.recipes.recipe import Recipe
from bonaface.runtime import parse_device
from bonaface.visible.observing.inspection import inspect
from bonaface.visible.observing.observer import LazyObservation, measure_together, observe
from bonaface.visible.observing.segments import Inspect
from bonaface.weights.files import sha256

FEATURE_VERSION = 4
"""Part of every cached result's key. Raise it with any change to what is measured on a given file."""

# How many frames a worker may hold, to send through the networks together.
FRAMES_A_GROUP = {"cpu": 24, "cuda": BATCH_SIZES["cuda"]}

type Output = bytes | MediaError
"""A file that cannot be read is an output too, and must not end the run."""


def files_within(path: Path) -> list[Path]:
    return sorted(file for file in path.glob("[!.]*") if file.is_file()) if path.is_dir() else [path]


def named_files(recipe: Recipe) -> list[str]:
    """The hashes of the files that its encoders' and cues' settings name. A recipe pins none of an extension's."""
    features = recipe.features
    encoders = [view.encoder for view in features.views] + [one.encoder for one in features.classifiers]
    parts = *encoders, *recipe.policy.cues
    values = (value for part in parts for name, value in vars(part).items() if name not in ("name", "kind"))
    paths = [Path(value) for value in values if isinstance(value, str | Path) and Path(value).is_file()]
    return [sha256(path.absolute()) for path in paths]


@dataclass(frozen=True)
class Job:
    """Take so many `frames` of a presentation, and make so many `simulations` of each kind."""

    path: Path
    frames: int = 1
    simulations: int = 0

    def files(self) -> list[Path]:
        """All that the job reads."""
        return files_within(self.path)

    def read_frames(self) -> list[Frame]:
        with open_presentation(self.path) as presentation:
            return list(presentation.read(presentation.spread(self.frames)))

    def inspector(self, recipe: Recipe) -> Inspect:
        return partial(inspect, recipe)

    def observe(self, recipe: Recipe, device: str = "cpu", *, digest: bool = False) -> LazyObservation:
        with open_presentation(self.path) as presentation:
            return observe(
                recipe,
                presentation,
                self.frames,
                device,
                digest=digest,
                inspect_frame=self.inspector(recipe),
            )


class Task[AnyJob: Job, Read](ABC):
    """It reads each file of a small group, measures them together, and then gives an output for each.

    `threads` may run it at once unless the user says otherwise, and None is any number.
    """

    device: str = "cpu"
    threads: int | None = None

    @property
    @abstractmethod
    def settings(self) -> object:
        """All that its outputs depend on besides their jobs, with a `repr` that is the same in every run."""

    @property
    def frames_a_group(self) -> int:
        return 1

    def prepare(self) -> None:  # noqa: B027
        """Load what it needs, so that a missing model shows before the work begins."""

    @abstractmethod
    def read(self, job: AnyJob) -> Read: ...
    def measure(self, group: Sequence[Read]) -> None:  # noqa: B027
        """Do whatever gains from being done for several files at once."""

    @abstractmethod
    def output(self, job: AnyJob, read: Read) -> bytes: ...

    def __call__(self, jobs: Sequence[AnyJob]) -> list[Output]:
        group = [self._try_read(job) for job in jobs]
        self.measure([read for read in group if not isinstance(read, MediaError)])
        return [self._finish(job, read) for job, read in zip(jobs, group, strict=True)]

    def _try_read(self, job: AnyJob) -> Read | MediaError:
        try:
            return self.read(job)
        except MediaError as error:
            return MediaError(str(error))  # Without the traceback, which holds frames.
        except OSError as error:
            return MediaError(f"{job.path}: {error.strerror}")

    def _finish(self, job: AnyJob, read: Read | MediaError) -> Output:
        return read if isinstance(read, MediaError) else self.output(job, read)


@dataclass(frozen=True)
class Extraction[AnyJob: Job](Task[AnyJob, LazyObservation]):
    """From files to observations, with `only` some features or with all. It needs no store, so it runs anywhere."""

    recipe: Recipe
    device: str = "cpu"
    only: tuple[str, ...] | None = None

    @property
    def settings(self) -> object:
        features, policy = self.recipe.features, self.recipe.policy
        # What bonaface's own cues measure does not depend on their settings.
        measuring = [cue.name if type(cue) in BUILT_IN else cue for cue in policy.cues if cue.measures]
        found_by = features.detector, features.search_side, policy.min_context, policy.takes_close_ups
        return features.definitions, measuring, found_by, named_files(self.recipe), self.device, self.only

    @property
    def frames_a_group(self) -> int:
        return FRAMES_A_GROUP[parse_device(self.device)[0]]

    def prepare(self) -> None:
        preload(self.recipe.features, self.device)

    def read(self, job: AnyJob) -> LazyObservation:
        return job.observe(self.recipe, self.device, digest=self.only is None)

    def measure(self, group: Sequence[LazyObservation]) -> None:
        measure_together(group, self.only or self.recipe.measurements)

    def output(self, job: AnyJob, read: LazyObservation) -> bytes:
        return (read.observation if self.only else read.complete(job.simulations)).to_bytes()
