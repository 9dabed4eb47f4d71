"""How the spectrum of skin changes with melanin and blood.

A few people cannot show the whole range of skin, and a model that knew only them would refuse the rest.
Light that diffuses through tissue is attenuated by the square root of the absorption, and absorptions add.
That gives the ratio of any skin's spectrum to that of a light one, which holds for every lamp and sensor.

Saved models depend on these curves: changing them needs a new version of the model file.
"""

from dataclasses import dataclass

import numpy as np

# Outlines, not measurements. A light skin has blood's dips at 420 and 560 nm, and water's from 980 nm.
LIGHT_SKIN = {
    400: 0.2, 425: 0.2, 450: 0.3, 500: 0.37, 540: 0.33, 580: 0.35, 600: 0.48, 650: 0.57, 700: 0.6,
    850: 0.6, 930: 0.55, 980: 0.5, 1100: 0.55, 1200: 0.3, 1280: 0.38, 1450: 0.06, 1650: 0.15, 1900: 0.06,
}  # fmt: skip
BLOOD = {400: 1.5, 420: 2.0, 450: 0.7, 500: 0.35, 540: 0.8, 580: 0.75, 600: 0.2, 650: 0.03, 700: 0.0}
SURFACE_REFLECTANCE = 0.05
MELANIN_DECAY = 120  # Nanometres in which its absorption falls by a factor of e.
# Melanin lies over the blood, so their attenuations add, and in the absorption that leaves a term in both.
# Without it dark skin seems to have too much blood, and a tight limit refuses it. The layered curves have it.
LAYERED_DECAY, BLOOD_PER_MELANIN = 135, 0.75
MELANIN_LEVELS = np.sinh(np.linspace(np.arcsinh(-0.6), np.arcsinh(4.5), 60))
BLOOD_LEVELS = np.linspace(-0.9, 1.8, 19)


@dataclass(frozen=True, eq=False)
class Tones:
    """Skins on a grid of `melanin` and `blood`. `shifts` is the log of each one's ratio to light skin."""

    melanin: np.ndarray
    blood: np.ndarray
    shifts: np.ndarray


def skin_tones(wavelengths: np.ndarray, layered: bool) -> Tones:
    decay, coupling = (LAYERED_DECAY, BLOOD_PER_MELANIN) if layered else (MELANIN_DECAY, 0)
    light = np.interp(wavelengths, list(LIGHT_SKIN), list(LIGHT_SKIN.values()))
    melanin, blood = (levels.ravel() for levels in np.meshgrid(MELANIN_LEVELS, BLOOD_LEVELS))
    usual = np.log(light - SURFACE_REFLECTANCE) ** 2
    absorption = (
        usual
        + np.outer(melanin, np.exp((550 - wavelengths) / decay))
        + np.outer(blood + coupling * melanin, np.interp(wavelengths, list(BLOOD), list(BLOOD.values())))
    )
    reflectance = SURFACE_REFLECTANCE + np.exp(-np.sqrt(np.maximum(absorption, 0.15 * usual)))
    return Tones(melanin, blood, np.log(reflectance / light))
