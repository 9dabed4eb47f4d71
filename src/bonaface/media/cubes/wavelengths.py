"""Wavelengths as people and programs write them, in nanometres."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from bonaface.errors import InputError

SHORTEST, LONGEST = 200, 15_000
# Headers round differently, and no filter is made to better than this.
TOLERANCE = 1.0
NUMBER = r"(?<!\d)\d+(?:\.\d+)?"
UNIT = r"(?:nm|[uµμ]m)(?![a-z])"


def in_nanometres(values: ArrayLike) -> np.ndarray:
    """Headers often omit or misstate the unit, but micrometres cannot be mistaken for nanometres."""
    numbers = np.asarray(values, np.float64).ravel()
    numbers = (numbers * 1000).round(6) if (numbers < LONGEST / 1000 + 1).all() else numbers
    if not (numbers.size and ((numbers >= SHORTEST) & (numbers <= LONGEST)).all()):
        raise InputError(f"wavelengths must lie between {SHORTEST} and {LONGEST} nm")
    return numbers


def parse_wavelengths(text: str) -> np.ndarray:
    """Read a list such as `450,550,850nm`, or `400:1000:5` for every fifth nanometre, both ends included."""
    bare = re.sub(UNIT, "", text.lower()).strip(" []")
    try:
        if ":" not in bare:
            return in_nanometres([float(item) for item in re.findall(r"[^,;\s]+", bare)])
        first, last, step = map(float, bare.split(":"))
        if not 0 <= (last - first) / step < LONGEST:
            raise ValueError(text)
        return in_nanometres(np.arange(first, last + step / 2, step))
    except (ValueError, ZeroDivisionError) as error:
        raise InputError(
            f"cannot read the wavelengths {text!r}: give nanometres, as 450,550,850 or 400:1000:5"
        ) from error


def from_names(names: Sequence[str]) -> list[float | None]:
    """The wavelength in each name of one capture's bands, or None where there is not exactly one.

    A number with a unit is taken at its word. A bare number counts if it is a plausible wavelength that is
    neither in every name, as a subject's number is, nor part of a run, as frame numbers are.
    """
    bare = [{float(number) for number in re.findall(NUMBER, name)} for name in names]
    shared = set.intersection(*bare) if len(bare) > 1 else set()
    bare = [{number for number in numbers - shared if 300 <= number <= 2600} for numbers in bare]
    found = sorted(set().union(*bare))
    if 1 < len(found) < 100 and found[-1] - found[0] == len(found) - 1:
        bare = [set() for _ in names]

    def wavelength(name: str, fallback: set[float]) -> float | None:
        stated = {float(number) for number in re.findall(rf"({NUMBER})[ _-]?{UNIT}", name.lower())}
        numbers = stated or fallback
        return float(in_nanometres(list(numbers))[0]) if len(numbers) == 1 else None

    return [wavelength(name, numbers) for name, numbers in zip(names, bare, strict=True)]


def from_all_names(names: Sequence[str]) -> list[float] | None:
    """The wavelengths of a file's bands, if every band's name has one."""
    found = [wavelength for wavelength in from_names(names) if wavelength is not None]
    return found if names and len(found) == len(names) else None


def difference(expected: np.ndarray, found: np.ndarray) -> str | None:
    """How two ascending sets of bands differ, in words; None if they are the same."""
    if expected.shape == found.shape and np.allclose(expected, found, rtol=0, atol=TOLERANCE):
        return None
    near = np.abs(expected[:, None] - found) <= TOLERANCE
    faults = {"missing": expected[~near.any(axis=1)], "unexpected": found[~near.any(axis=0)]}
    words = [f"{fault} {listed(bands)}" for fault, bands in faults.items() if bands.size]
    return "; ".join(words) or f"{len(found)} bands in place of {len(expected)}"


def listed(wavelengths: np.ndarray) -> str:
    if len(wavelengths) > 12:
        return f"{len(wavelengths)} bands from {wavelengths[0]:g} to {wavelengths[-1]:g} nm"
    return ", ".join(f"{wavelength:g}" for wavelength in wavelengths) + " nm"
