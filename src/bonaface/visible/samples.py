"""The features that models are fitted on, as a store keeps them."""

import io
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from bonaface.errors import StoreError
from bonaface.features.extractor import Features
from bonaface.media.frames import spread


class Kind(IntEnum):
    GENUINE = 0
    VARIATION = 1  # simulated
    RECAPTURE = 2  # simulated
    TAUGHT = 3  # a real attack


def pack(**arrays: ArrayLike) -> bytes:
    """Arrays as an NPZ file, which has a checksum and here no pickle."""
    file = io.BytesIO()
    np.savez(file, **arrays)  # type: ignore[arg-type]
    return file.getvalue()


def unpack(content: bytes) -> dict[str, np.ndarray]:
    try:
        return dict(np.load(io.BytesIO(content), allow_pickle=False))
    except (zipfile.BadZipFile, ValueError, OSError, EOFError) as error:
        raise StoreError("the store holds a damaged record; restore it from a backup") from error


@dataclass(frozen=True, eq=False)
class Samples:
    """Rows of features, in half precision, with the `Kind` of each and the width of each view."""

    rows: np.ndarray
    kinds: np.ndarray
    widths: tuple[int, ...]

    @classmethod
    def of(cls, features: Features, kind: Kind) -> Self:
        return cls(
            features.rows.astype(np.float16), np.full(len(features.rows), kind, np.uint8), features.widths
        )

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        rows, kinds = np.vstack([part.rows for part in parts]), np.concatenate([part.kinds for part in parts])
        return cls(rows, kinds, parts[0].widths)

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        arrays = unpack(content)
        return cls(arrays["rows"], arrays["kinds"], tuple(arrays["widths"].tolist()))

    def to_bytes(self) -> bytes:
        return pack(rows=self.rows, kinds=self.kinds, widths=self.widths)

    @property
    def live(self) -> np.ndarray:
        """Which rows are genuine, real or simulated."""
        return self.kinds <= Kind.VARIATION

    def of_kind(self, kind: Kind) -> np.ndarray:
        return self.rows[self.kinds == kind].astype(np.float32)

    def choose(self, limits: dict[Kind, int]) -> np.ndarray:
        """The numbers of at most so many rows of each kind, spread evenly so that every condition keeps some."""
        places = {kind: np.flatnonzero(self.kinds == kind) for kind in limits}
        return np.concatenate([places[kind][spread(len(places[kind]), limits[kind])] for kind in limits])

    def thinned(self, limits: dict[Kind, int]) -> Self:
        chosen = self.choose(limits)
        return type(self)(self.rows[chosen], self.kinds[chosen], self.widths)
