"""How the spectrum of skin changes with melanin and blood.

A few people cannot show the whole range of skin, and a model that knew only them would refuse the rest.
Light that diffuses through tissue is attenuated by the square root of the absorption, and absorptions add.
That gives the ratio of any skin's spectrum to that of a light one, which holds for every lamp and sensor.

Saved models depend on these curves: changing them needs a new version of the model file.
"""

from dataclasses import dataclass, replace

import numpy as np

# Outlines, not measurements. A light skin has blood's dips at 420 and 560 nm, and water's from 980 nm.
LIGHT_SKIN = {
    400: 0.2, 425: 0.2, 450: 0.3, 500: 0.37, 540: 0.33, 580: 0.35, 600: 0.48, 650: 0.57, 700: 0.6,
    850: 0.6, 930: 0.55, 980: 0.5, 1100: 0.55, 1200: 0.3, 1280: 0.38, 1450: 0.06, 1650: 0.15, 1900: 0.06,
}  # fmt: skip
BLOOD = {400: 1.5, 420: 2.0, 450: 0.7, 500: 0.35, 540: 0.8, 580: 0.75, 600: 0.2, 650: 0.03, 700: 0.0}
SURFACE_REFLECTANCE = 0.05


@dataclass(frozen=True, eq=False)
class Tones:
    """Skins, each with the `melanin` that it has beyond a light one's.

    `shifts` is the log of each one's ratio to that light skin, and `doubt` is the deviation of the shift.
    `oddity` is how unusual a tone is, in standard deviations.
    """

    melanin: np.ndarray
    shifts: np.ndarray
    doubt: np.ndarray
    oddity: np.ndarray


@dataclass(frozen=True, kw_only=True)
class ToneRange:
    """Every combination of some levels of melanin, blood, the melanin's colour, and light from the surface.

    Attributes
    ----------
    melanin : the least, the most, and the number of levels.
    blood_per_melanin : melanin lies over the blood, so their attenuations add, and in the absorption that leaves
        a term in both.
    decays : the nanometres in which melanin's absorption falls by a factor of e.
    doubt, most_doubted : the doubt in a tone's log reflectance grows with melanin, up to this level of it.
    """

    melanin: tuple[float, float, int]
    blood: tuple[float, ...]
    blood_deviation: float = 1.0
    blood_per_melanin: float
    decays: tuple[float, ...]
    usual_decay: float = 120
    decay_deviation: float = 35
    surfaces: tuple[float, ...]
    doubt: float
    most_doubted: float = np.inf

    def tones(self, wavelengths: np.ndarray) -> Tones:
        least, most, count = self.melanin
        levels = np.sinh(np.linspace(np.arcsinh(least), np.arcsinh(most), count))
        grids = np.meshgrid(levels, self.blood, self.decays, self.surfaces)
        melanin, blood, decay, surface = (grid.reshape(-1, 1) for grid in grids)

        body = np.interp(wavelengths, list(LIGHT_SKIN), list(LIGHT_SKIN.values())) - SURFACE_REFLECTANCE
        by_blood = np.interp(wavelengths, list(BLOOD), list(BLOOD.values()))
        usual = np.log(body) ** 2
        absorption = (
            usual
            + melanin * np.exp((550 - wavelengths) / decay)
            + (blood + self.blood_per_melanin * melanin) * by_blood
        )
        reflectance = surface + np.exp(-np.sqrt(np.maximum(absorption, 0.15 * usual)))
        doubt = self.doubt * np.arcsinh(np.minimum(melanin, self.most_doubted))
        oddity = np.hypot(blood / self.blood_deviation, (decay - self.usual_decay) / self.decay_deviation)
        return Tones(melanin.ravel(), np.log(reflectance / (surface + body)), doubt.ravel(), oddity.ravel())


# Blood is what tells skin from a tan material, so a tone may have much more than usual, but hardly less.
# More melanin than this, or more doubt, would let inkjet prints in.
ACCEPTED = ToneRange(
    melanin=(-0.3, 5.25, 42),
    blood=(-0.1, 0.3, 0.7, 1.1),
    blood_deviation=0.8,
    blood_per_melanin=0.5,
    decays=(100, 117, 135),
    usual_decay=115,
    decay_deviation=15,
    surfaces=(0.03, 0.05),
    doubt=0.025,
    most_doubted=1.5,
)
# With fewer bands to tell them apart, prints and paints come nearer to skin.
FEW_BANDS = replace(
    ACCEPTED, melanin=(-0.3, 4.5, 40), blood_deviation=0.5, usual_decay=120, decay_deviation=35, doubt=0.015
)
# The darkest skin hides its blood, and its steep rise into the infrared is that of dyes on paper.
DARK = replace(FEW_BANDS, melanin=(1, 20, 24), surfaces=(0.02, 0.03, 0.05), doubt=0.03, most_doubted=np.inf)
TONE_RANGES = {
    "version 1": ToneRange(
        melanin=(-0.6, 4.5, 60),
        blood=tuple(np.linspace(-0.9, 1.8, 19)),
        blood_per_melanin=0,
        decays=(120,),
        surfaces=(0.05,),
        doubt=0.02,
    ),
    "version 2": ToneRange(
        melanin=(-0.6, 4.5, 60),
        blood=(0,),
        blood_per_melanin=0.75,
        decays=(105, 120, 135),
        usual_decay=135,
        decay_deviation=30,
        surfaces=(0.03, 0.04, 0.05),
        doubt=0.03,
        most_doubted=1.5,
    ),
    "version 3": ACCEPTED,
    "version 3, few bands": FEW_BANDS,
    "dark": DARK,
}
