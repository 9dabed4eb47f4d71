"""What was seen in a presentation, with no pixels. Cues score it, caches hold it, and a store keeps it."""

import io
import json
import zipfile
import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from enum import IntEnum
from typing import Self

import numpy as np

from bonaface.kernel.gaussian import split_views
from bonaface.results import Box, Reason

type Measurements = dict[str, np.ndarray]
"""Arrays of shape (n_faces, width), by name. Those of views and of inner layers have rows of unit length."""


class Kind(IntEnum):
    """What a simulation shows."""

    VARIATION = 1  # the person, on another day
    BORDERED = 2  # a picture of them that is held up
    BORDERLESS = 3  # a picture of them that fills the frame


@dataclass(frozen=True, eq=False)
class Observation:
    """`frames`, `seconds`, `boxes`, `close_ups` and `features` have an entry for each face that can be judged.

    Attributes
    ----------
    seconds : the time of each frame, which is NaN if neither its file nor the caller gave one.
    turned : in a challenge that was passed, the numbers of the frames that show the turns.
    faults : what kept each of the others from being judged.
    objections : why it cannot be `live`, whatever its faces score.
    hidden : how many of those faults may have hidden a face that was there.
    skipped : how many frames were looked at and passed over.
    camera, light : the frames' size, and a coarse name for their brightness and colour.
    digest : the same for the same pixels, whether they came as a file, as bytes or as arrays.
    subject : whose enrolment it is, if it was read from a store as one.
    features : measured as they are needed, so some may be missing, and a row that is yet to be measured is NaN.
    simulated, kinds : the features of simulations made from the faces, and the `Kind` of each row.
    """

    media: str
    frames: tuple[int, ...]
    boxes: tuple[Box, ...]
    close_ups: tuple[bool, ...]
    seconds: tuple[float, ...] = ()
    turned: tuple[int, ...] = ()
    faults: tuple[Reason, ...] = ()
    objections: tuple[Reason, ...] = ()
    hidden: int = 0
    skipped: int = 0
    camera: str = ""
    light: str = ""
    monochrome: bool = False
    digest: str = ""
    subject: str = ""
    kinds: tuple[int, ...] = ()
    features: Measurements = field(default_factory=dict, repr=False)
    simulated: Measurements = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.frames)

    @property
    def condition(self) -> str:
        return f"{self.camera} {self.light}"

    @property
    def simulations(self) -> int:
        """How many there are of each kind."""
        return self.kinds.count(Kind.VARIATION)

    @property
    def commonest_faults(self) -> tuple[Reason, ...]:
        return tuple(reason for reason, _ in Counter(self.faults).most_common())

    @property
    def half_stops(self) -> float:
        """The frames' brightness, with which the name of their light starts. It is NaN if that is unknown."""
        return float(self.light.partition(" ")[0] or "nan")

    def has(self, names: Sequence[str]) -> bool:
        return all(name in self.features for name in names)

    def rows(self, names: Sequence[str]) -> np.ndarray:
        """These features side by side."""
        return np.hstack([self.features[name] for name in names])

    def simulated_rows(self, names: Sequence[str]) -> np.ndarray:
        """These features of the simulations side by side, with no rows if there are none."""
        if not self.kinds:
            return self.rows(names)[:0]
        return np.hstack([self.simulated[name] for name in names], dtype=np.float32)

    def widths(self, names: Sequence[str]) -> tuple[int, ...]:
        return tuple(self.features[name].shape[1] for name in names)

    def unmeasured(self, names: Sequence[str]) -> np.ndarray:
        """Which faces lack any of these features."""
        if not self.has(names):
            return np.ones(len(self), bool)
        return np.isnan(np.column_stack([self.features[name][:, 0] for name in names])).sum(axis=1) > 0

    def with_features(self, measured: Measurements, faces: np.ndarray) -> Self:
        """With these measurements of the faces that the mask picks."""
        features = dict(self.features)
        for name, rows in measured.items():
            blank = np.full((len(self), rows.shape[1]), np.nan, np.float32)
            features[name] = features.get(name, blank).copy()
            features[name][faces] = rows
        return replace(self, features=features)

    def renamed(self, names: Mapping[str, str]) -> Self:
        """With new names for some of its features."""
        features, simulated = (
            {names.get(name, name): rows for name, rows in part.items()}
            for part in (self.features, self.simulated)
        )
        return replace(self, features=features, simulated=simulated)

    def with_simulations(self, count: int) -> Self:
        """Keeping the first so many of each kind."""
        rows = count * len(Kind)
        simulated = {name: feature[:rows] for name, feature in self.simulated.items()}
        return replace(self, kinds=self.kinds[:rows], simulated=simulated)

    def to_bytes(self) -> bytes:
        """An NPZ file, which has a checksum and here no pickle. It names neither the media nor the subject."""
        about = {
            item.name: getattr(self, item.name)
            for item in fields(self)
            if item.name not in ("media", "subject")
        }
        arrays = {}
        for part in ("features", "simulated"):
            arrays[part] = np.hstack(list(about[part].values()) or [np.empty((0, 0))])
            about[part] = {name: rows.shape[1] for name, rows in about[part].items()}
        file = io.BytesIO()
        np.savez(file, about=json.dumps(about).encode(), **arrays)  # type: ignore[arg-type]
        return file.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes, media: str = "") -> Self:
        """Raises ValueError if they are damaged."""
        try:
            # NumPy would parse each header, and might stop short, before the checksum was compared.
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                arrays = {
                    name: np.load(io.BytesIO(archive.read(f"{name}.npy")), allow_pickle=False)
                    for name in ("about", "features", "simulated")
                }
            about = json.loads(arrays["about"].item())
            for part in ("features", "simulated"):
                columns = split_views(arrays[part], list(about[part].values()))
                about[part] = dict(zip(about[part], columns, strict=True))
        except (zipfile.BadZipFile, zlib.error, OSError, EOFError, KeyError, RuntimeError) as error:
            raise ValueError("not an observation") from error
        about.update({key: [*map(Reason, about.get(key, ()))] for key in ("faults", "objections")})
        about.update(boxes=[*map(tuple, about["boxes"])])
        about.update({key: tuple(value) for key, value in about.items() if isinstance(value, list)})
        return cls(media, **about)
