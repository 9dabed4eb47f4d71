"""What a store holds, as plain values."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple

ID_LENGTH = 12


@dataclass(frozen=True)
class Record:
    """A presentation as it is stored. `digest` identifies its pixels, and `samples` is its observation.

    A taught attack keeps none of the fields after `created`.
    """

    digest: str
    frames: int
    samples: bytes = field(repr=False)
    created: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    condition: str = ""
    simulations: int = 0
    flagged: bool = False
    learned: bool = False
    embedding: bytes | None = field(default=None, repr=False)

    @property
    def id(self) -> str:
        return self.digest[:ID_LENGTH]


@dataclass(frozen=True)
class Enrolment:
    """One enrolled presentation.

    It is `flagged` if it was enrolled although it looked like an attack, and `learned` if no operator enrolled it.
    """

    created: str
    frames: int
    flagged: bool
    id: str
    learned: bool = False


@dataclass(frozen=True)
class Subject:
    """Someone who `needs_capture` was enrolled before the store had its matcher, and cannot pass as they are."""

    name: str
    enrolments: tuple[Enrolment, ...]
    needs_capture: bool = False

    @property
    def flagged(self) -> bool:
        return any(enrolment.flagged for enrolment in self.enrolments)


class StoreState(NamedTuple):
    """The store's settings, and the versions that tell whether a cached model is current."""

    recipe: str | None = None
    threshold: float | None = None
    cohort_version: str | None = None
    subject_version: str | None = None
    matcher: str | None = None
    gallery_version: str | None = None

    @property
    def of_models(self) -> StoreState:
        """Without what changes with everyone else's enrolments."""
        return self._replace(gallery_version=None)
