"""The default detector, which learns from bona fide captures alone.

It asks two things: is the face's signature that of skin, and is the whole face made of it?
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import cv2
import numpy as np

from bonaface.errors import InputError
from bonaface.results import Reason
from bonaface.spectral.black_level import estimate_black_level, is_lost_in
from bonaface.spectral.chroma import ChromaSpace, chi_squared_limit, log_light
from bonaface.spectral.population import Population
from bonaface.spectral.regions import CORE, FACE, REGIONS
from bonaface.spectral.uniformity import Uniformity

MIN_PEOPLE, MIN_BANDS = 3, 4
FOLDS = 10
# Too few people to show their own tail are taken to have a Gaussian one, which is cut at this share.
TAIL = 0.0001
# With many bands that tail is empty of other materials, and costs nothing. With few it is where masks lie.
TAIL_BY_BANDS = {4: 0.05, 5: 0.002}
# However tidy the training set, the limit is at least this share of the one that the model implies.
MIN_SPREAD = 0.75
# A patch, in pixels of the map, may be this many times further from skin than a whole face may.
PATCH, PATCH_STEP, PATCH_ALLOWANCE = 9, 3, 2.0
# A pixel counts towards the verdict if it was skin in this share of the training captures.
USUALLY = 0.9
# The upper bound keeps a mask over a third of the face out, whatever the training set held.
FOREIGN_SHARES = (0.10, 0.22)
# A refused face could be skin if it is within these multiples of the limits, taken for an accepted tone or a dark one.
MARGIN, FOREIGN_MARGIN = 1.6, 1.5
# Where few bands have cut the tail short, an accepted tone is given at least this multiple of the whole tail.
TAIL_MARGIN = 1.2


@dataclass(frozen=True, eq=False)
class Finding:
    """What the detector saw in one face.

    Attributes
    ----------
    distance, foreign : the signature's distance from skin and the share of the face that is not skin,
        each as a multiple of its limit.
    skin, counted : true at each pixel that is skin, and at each that should be. Shape (60, 60).
    too_dark : the face is lost in the camera's black level, so that the rest means nothing.
    could_be_skin : it passes, or fails by no more than an unusual or very dark skin would.
    """

    distance: float
    foreign: float
    skin: np.ndarray
    counted: np.ndarray
    too_dark: bool
    could_be_skin: bool

    @property
    def score(self) -> float:
        """From 0 to 1, and one half when the worse of the two is at its limit. NaN if it is too dark."""
        return np.nan if self.too_dark else 1 / (1 + max(self.distance, self.foreign))

    @property
    def reason(self) -> Reason:
        if self.too_dark:
            return Reason.TOO_DARK
        if self.could_be_skin:
            return Reason.UNFAMILIAR
        return Reason.LOW_SCORE if self.distance > 1 else Reason.PARTLY_NOT_SKIN


@dataclass(frozen=True, eq=False)
class OneClassDetector:
    """`weights` has one for each of `REGIONS`. `expected` marks where the training faces showed skin.

    `black_level` is in the units of the training captures, and is subtracted from every band.
    """

    population: Population
    uniformity: Uniformity
    weights: np.ndarray
    max_distance: float
    expected: np.ndarray
    max_foreign: float
    black_level: float = 0.0

    threshold: ClassVar[float] = 0.5

    @classmethod
    def fit(cls, wavelengths: np.ndarray, maps: Sequence[np.ndarray], subjects: Sequence[str]) -> Self:
        """Learn from `ChromaSpace.map` of each capture."""
        people, person = np.unique(subjects, return_inverse=True)
        if len(people) < MIN_PEOPLE:
            raise InputError(
                f"training needs usable bona fide captures of at least {MIN_PEOPLE} people, not {len(people)}"
            )
        if len(wavelengths) < MIN_BANDS:
            raise InputError(
                f"the one-class method needs at least {MIN_BANDS} bands, since with fewer it takes prints for skin; "
                "train another method on attacks"
            )
        black_level = estimate_black_level(maps)
        log_maps = [log_light(face, black_level) for face in maps]
        uniformity = Uniformity.fit(wavelengths, log_maps)
        matches = [uniformity(log_map) for log_map in log_maps]
        parts = [_by_region(uniformity.space, *pair) for pair in zip(log_maps, matches, strict=True)]
        regions, visible = (np.array(column) for column in zip(*parts, strict=True))

        # A region earns its weight by showing skin, and by how closely that skin fits the population.
        even = Population.fit(wavelengths, _fuse(regions, visible), len(people))
        misfit = [np.mean(even.distances(region)) for region in regions.swapaxes(0, 1)]
        weights = (visible.mean(axis=0) + 1e-3) / (1 + np.array(misfit))
        weights /= weights.sum()
        signatures = _fuse(regions, visible * weights)

        population = Population.fit(wavelengths, signatures, len(people))
        max_distance = _held_out_limit(wavelengths, signatures, person)
        patches = [
            _patch_distances(population, uniformity.space, *pair)
            for pair in zip(log_maps, matches, strict=True)
        ]
        skin = np.array(matches) & (np.array(patches) <= PATCH_ALLOWANCE * max_distance)
        often = skin.mean(axis=0)
        expected = FACE & (often >= min(USUALLY, np.median(often[FACE])))
        foreign = np.quantile(1 - skin[:, expected].mean(axis=1), 0.9)
        max_foreign = float(np.clip(2.5 * foreign, *FOREIGN_SHARES))
        return cls(population, uniformity, weights, max_distance, expected, max_foreign, black_level)

    def examine(self, face: np.ndarray) -> Finding:
        """Judge a `ChromaSpace.map`."""
        log_map, space = log_light(face, self.black_level), self.uniformity.space
        matches = self.uniformity(log_map)
        regions, visible = _by_region(space, log_map, matches)
        signature = _fuse(regions, visible * self.weights)[None]

        def skin_within(limit: float, population: Population) -> np.ndarray:
            return matches & (
                _patch_distances(population, space, log_map, matches) <= PATCH_ALLOWANCE * limit
            )

        distance = float(self.population.distances(signature)[0] / self.max_distance)
        skin = skin_within(self.max_distance, self.population)
        foreign = self._foreign(skin)
        whole_tail = self.max_distance * chi_squared_limit(signature.size, TAIL) / _gaussian_limit(space)
        could_be_skin = max(distance, foreign) <= 1 or any(
            population.distances(signature)[0] <= limit
            and self._foreign(skin_within(limit, population)) <= FOREIGN_MARGIN
            for population, limit in (
                (self.population, max(MARGIN * self.max_distance, TAIL_MARGIN * whole_tail)),
                (self._dark_population, MARGIN * whole_tail),
            )
        )
        too_dark = is_lost_in(self.black_level, face)
        return Finding(distance, foreign, skin, self.expected, too_dark, could_be_skin)

    def score(self, face: np.ndarray) -> float:
        return self.examine(face).score

    def _foreign(self, skin: np.ndarray) -> float:
        return float(1 - skin[self.expected].mean()) / self.max_foreign

    @cached_property
    def _dark_population(self) -> Population:
        return replace(self.population, tone_range="dark")


def _patch_distances(
    population: Population, space: ChromaSpace, log_map: np.ndarray, matches: np.ndarray
) -> np.ndarray:
    """At each pixel, the distance from skin of those around it that match the rest of the face."""
    weighted = np.dstack([log_map * matches[..., None], matches.astype(np.float32)])
    sums = cv2.blur(weighted, (PATCH, PATCH))[1::PATCH_STEP, 1::PATCH_STEP]
    patches = (sums[..., :-1] / np.maximum(sums[..., -1:], 1e-6)) @ space.basis.T
    distances = population.distances(patches.reshape(-1, patches.shape[2])).reshape(patches.shape[:2])
    return distances.repeat(PATCH_STEP, axis=0).repeat(PATCH_STEP, axis=1)


def _held_out_limit(wavelengths: np.ndarray, signatures: np.ndarray, person: np.ndarray) -> float:
    """A limit on distance, scaled to how far people lie from a population that was fitted without them."""
    held_out = np.empty(len(signatures))
    for fold in np.unique(person % FOLDS):
        out = person % FOLDS == fold
        rest = Population.fit(wavelengths, signatures[~out], len(set(person[~out])))
        held_out[out] = rest.distances(signatures[out])
    spread = np.minimum(held_out, np.quantile(held_out, 0.95)).mean() / signatures.shape[1]
    return float(max(spread, MIN_SPREAD) * _gaussian_limit(ChromaSpace(wavelengths)))


def _gaussian_limit(space: ChromaSpace) -> float:
    return chi_squared_limit(len(space.basis), TAIL_BY_BANDS.get(len(space.wavelengths), TAIL))


def _by_region(space: ChromaSpace, log_map: np.ndarray, matches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each region's chroma, leaving out hair, eyes and lips, and the share of the region that is left."""
    shown = [region & matches for region in REGIONS.values()]
    spectra = [log_map[part if part.any() else CORE].mean(axis=0, dtype=np.float64) for part in shown]
    visible = [matches[region].mean() for region in REGIONS.values()]
    return np.array(spectra) @ space.basis.T, np.array(visible)


def _fuse(regions: np.ndarray, weights: np.ndarray) -> np.ndarray:
    weights = weights[..., None] + 1e-9
    return (regions * weights).sum(axis=-2) / weights.sum(axis=-2)
