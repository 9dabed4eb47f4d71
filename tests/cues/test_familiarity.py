from copy import replace

import numpy as np
import pytest

from bonaface.cues import Familiarity
from bonaface.cues.cue import Enrolments
from bonaface.cues.resemblance import RIDGE
from tests.observations import observation, own, place, site

SETTINGS = Familiarity(name="familiarity", features=("layer",), thetas=(2,), neutral=0.5)


def at(*rows):
    return observation({"layer": rows})


def test_one_enrolled_frame_gives_the_gaussian_kernel():
    scores = SETTINGS.score(at(place(0), place(0) / 2, place(1)), own(at(place(0)))).scores
    assert scores == pytest.approx(np.exp(-2 * np.array([0, 0.25, 2])) / (1 + RIDGE), rel=1e-4)


def test_the_nearest_enrolment_counts_and_a_growing_store_makes_nobody_more_familiar():
    probe, near = at(place(0) * 0.8), at(place(0))
    alone = SETTINGS.score(probe, site(near)).scores
    crowd = site(*(at(place(number % 8)) for number in range(40, 0, -1)))
    assert SETTINGS.score(probe, crowd).scores == pytest.approx(alone)


def test_being_unfamiliar_is_all_doubt():
    said = SETTINGS.score(at(place(0), place(1)), own(at(place(0))))
    assert said.allowance[0] == 0
    assert said.scores[1] < SETTINGS.neutral <= said.scores[1] + said.allowance[1]


def test_it_needs_an_enrolment_with_its_features():
    stores = Enrolments(), own(observation({"other": [[1]]})), own(at(place(0)))
    assert [SETTINGS.usable(store) for store in stores] == [False, False, True]


@pytest.mark.parametrize(("lenient", "parts"), [(False, [0.4, -0.4, -0.4]), (True, [0.4, 0, -0.4])])
def test_when_lenient_it_counts_against_close_ups_alone(lenient, parts):
    settings = replace(SETTINGS, lenient=lenient)
    assert settings.contribution(np.array([0.9, 0.1, 0.1]), np.array([False, False, True])) == pytest.approx(
        parts
    )
