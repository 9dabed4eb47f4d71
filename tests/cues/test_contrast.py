from copy import replace

import numpy as np
import pytest

from bonaface.cues import Contrast
from bonaface.cues.cue import Enrolments, Group
from bonaface.observations import Kind
from tests.observations import observation, own, place, site

SETTINGS = Contrast(name="recaptures", features=("a", "b"))
PLACES = {Kind.VARIATION: place(0), Kind.BORDERED: place(1), Kind.BORDERLESS: place(2)}


def around(kinds, seed):
    return np.array([PLACES[kind] for kind in kinds]) + np.random.default_rng(seed).normal(
        0, 0.05, (len(kinds), 8)
    )


def enrolled(views=("a", "b"), kinds=(*Kind,) * 16):
    real = {view: around([Kind.VARIATION] * 4, 0) for view in views}
    return observation(real, kinds=kinds, simulated={view: around(kinds, 1) for view in views})


def scores(enrolments, settings=SETTINGS, **fields):
    """Of a fresh sample of each kind."""
    probe = observation(dict.fromkeys("ab", around([*Kind], 2)), **fields)
    return settings.score(probe, enrolments).scores


@pytest.mark.parametrize("settings", [{}, {"theta": 4.0}, {"norm": 2.0}], ids=str)
@pytest.mark.parametrize("enrol", [own, site])
def test_it_regresses_to_one_on_variations_and_to_zero_on_both_kinds_of_recapture(enrol, settings):
    assert scores(enrol(enrolled()), replace(SETTINGS, **settings)) == pytest.approx([1, 0, 0], abs=0.15)


def test_a_face_that_is_unlike_every_sample_scores_zero():
    probe = observation(dict.fromkeys("ab", 9 * place(5)[None]))
    assert SETTINGS.score(probe, own(enrolled())).scores == pytest.approx([0], abs=0.01)


def test_it_says_nothing_of_a_close_up():
    assert np.isnan(scores(own(enrolled()), close_ups=(True, False, False))).tolist() == [True, False, False]


def test_an_enrolment_with_fewer_views_and_kinds_is_used_alone_and_beside_others():
    older = enrolled(views=("a",), kinds=(Kind.VARIATION, Kind.BORDERED) * 16)
    assert scores(own(older))[:2] == pytest.approx([1, 0], abs=0.15)
    assert scores(own(older, enrolled())) == pytest.approx([1, 0, 0], abs=0.15)


def test_it_needs_simulations():
    stores = Enrolments(), own(observation({"a": [place(0)]})), site(enrolled())
    assert [SETTINGS.usable(store) for store in stores] == [False, False, True]


def test_only_what_looks_borderless_is_in_doubt():
    probe = observation(dict.fromkeys("ab", around([*Kind], 2)))
    assert SETTINGS.score(probe, own(enrolled())).allowance == pytest.approx([0, 0, 1], abs=0.15)


def test_a_picture_that_was_enrolled_by_mistake_counts_for_its_own_name_alone():
    alice, kinds = replace(enrolled(), subject="alice"), (*Kind,) * 8
    picture = {view: around([Kind.BORDERLESS, Kind.BORDERED, Kind.BORDERED] * 8, 3) for view in "ab"}
    real = dict.fromkeys("ab", around([Kind.BORDERLESS] * 4, 4))
    mistake = observation(real, kinds=kinds, simulated=picture, subject="bob")
    others, their_own = site(alice, mistake), Enrolments(Group([mistake]), Group([alice, mistake]))
    assert scores(others)[2] < 0.15 < 0.4 < scores(their_own)[2]
