"""Labelled captures reduced to features, and their division by person."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bonaface.errors import InputError, MediaError
from bonaface.manifests import ManifestRow, Split
from bonaface.media.cubes.wavelengths import difference
from bonaface.metrics import Scores
from bonaface.results import Reason
from bonaface.spectral.captures import CaptureReader, SpectralFace
from bonaface.spectral.methods import Method
from bonaface.spectral.model import SpectralDetector


@dataclass(frozen=True, eq=False)
class Sample:
    """One capture. `face` has shed its pixels. `features` is by method, and empty where there is a fault."""

    presentation: ManifestRow
    face: SpectralFace
    features: Mapping[str, np.ndarray]
    signature: np.ndarray | None

    @classmethod
    def of(cls, presentation: ManifestRow, face: SpectralFace, methods: Sequence[Method]) -> Self:
        if face.bands is None or face.fault:
            return cls(presentation, replace(face, bands=None), {}, None)
        features = {method.name: method.features(face.bands, face.wavelengths) for method in methods}
        return cls(presentation, replace(face, bands=None), features, face.signature)

    @property
    def wavelengths(self) -> np.ndarray:
        return self.face.wavelengths

    @property
    def fault(self) -> Reason | None:
        return self.face.fault

    def require_bands(self, name: str, wavelengths: np.ndarray) -> None:
        if fault := difference(self.wavelengths, wavelengths):
            raise MediaError(f"{name}: its bands are not those of {self.face.name}: {fault}")


def measure(
    presentations: Iterable[ManifestRow], reader: CaptureReader, methods: Sequence[Method]
) -> list[Sample]:
    """Read each capture once. One that is unreadable, or has other bands than the first, is an error."""
    samples: list[Sample] = []
    for presentation in presentations:
        cube = reader.read(presentation.path)
        if samples:
            samples[0].require_bands(cube.name, cube.wavelengths)
        samples.append(Sample.of(presentation, reader.face(cube), methods))
    bona_fide = [sample for sample in samples if sample.presentation.bona_fide]
    if not bona_fide:
        raise InputError("there are no bona fide captures to learn from")
    faults = Counter(sample.fault for sample in bona_fide if sample.fault)
    if faults.total() > len(bona_fide) / 2:
        tally = ", ".join(f"{count} {reason}" for reason, count in faults.items())
        hint = ": if they are already faces, give --cropped" if Reason.NO_FACE in faults else ""
        raise InputError(f"most of the bona fide captures cannot be judged ({tally}){hint}")
    return samples


def divide(
    samples: Sequence[Sample], shares: Mapping[Split, int], seed: int = 0
) -> dict[Split, list[Sample]]:
    """Share people between splits in these proportions, so that nobody is in two.

    People with the same kinds of capture are dealt out together, to put each kind in every split.
    """
    kinds: dict[str, set[tuple[bool, str]]] = defaultdict(set)
    for row in (sample.presentation for sample in samples):
        kinds[row.subject].add((not row.bona_fide, row.attack_type))
    people = np.random.default_rng(seed).permutation(sorted(kinds)).tolist()
    dealt: Counter[Split] = Counter()
    place = {}
    for person in sorted(people, key=lambda person: sorted(kinds[person])):
        place[person] = min(shares, key=lambda split: (dealt[split] + 0.5) / shares[split])
        dealt[place[person]] += 1
    return {split: [s for s in samples if place[s.presentation.subject] is split] for split in shares}


def score_samples(detector: SpectralDetector, method: str, samples: Sequence[Sample]) -> Scores:
    """A capture that cannot be judged is a non-response."""
    rows = [sample.presentation for sample in samples]
    return Scores.of(
        [np.nan if sample.fault else detector.score(sample.features[method]) for sample in samples],
        [row.bona_fide for row in rows],
        [row.attack_type for row in rows],
        [row.subject for row in rows],
    )
