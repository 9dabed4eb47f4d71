from functools import partial

import numpy as np
import pytest

from bonaface.cues import OneClass
from bonaface.cues.one_class import lights
from tests.observations import observation, own, place, site

SETTINGS = OneClass(name="one-class", features=("old", "new"))
ROWS = place(0) + np.random.default_rng(0).normal(0, 0.05, (16, 8))


def test_it_judges_enrolled_people_alone():
    seen = observation({"old": ROWS, "new": ROWS})
    assert [SETTINGS.usable(enrol(seen)) for enrol in (own, site)] == [True, False]


def test_someone_who_was_enrolled_with_fewer_views_is_judged_by_those():
    probe = observation({"old": [place(0), place(1)], "new": [place(2), place(2)]})
    genuine, attack = SETTINGS.score(probe, own(observation({"old": ROWS}))).scores
    assert attack < SETTINGS.contamination < genuine


def test_the_threshold_holds_for_a_new_recording_whose_frames_have_all_moved():
    def recording(drift, seed):
        rng = np.random.default_rng(seed)
        rows = rng.normal(0, 0.02, (12, 256)) + rng.normal(0, drift / 16, 256)
        return observation({"old": rows, "new": rows})

    score = partial(SETTINGS.score, enrolments=own(recording(0, seed=0)))
    assert score(recording(0.25, seed=1)).scores.mean() > SETTINGS.contamination
    assert score(recording(0.6, seed=2)).scores.max() < SETTINGS.contamination


def capture(centre, seed, frames=8):
    """Its frames are 0.2 apart in squared distance, as a webcam's are in the paper's features."""
    rows = np.pad(centre, (0, 248)) + np.random.default_rng(seed).normal(0, 0.02, (frames, 256))
    return observation({"old": rows, "new": rows})


LIGHTS = [0.4 * place(number) for number in range(3)]


@pytest.mark.parametrize("fusion", ["raw", "probabilistic"])
@pytest.mark.parametrize("count", [2, 3])
def test_further_lights_let_in_their_own_captures_and_not_what_lies_between_them(fusion, count):
    cue = OneClass(name="one-class", features=("old", "new"), fusion=fusion)
    enrolled = [capture(light, seed) for seed, light in enumerate(LIGHTS[:count])]
    between = capture((LIGHTS[0] + LIGHTS[1]) / 2 + 0.3 * place(7), seed=9)
    assert cue.score(between, own(*enrolled)).scores.mean() < cue.contamination
    for light, one in zip(LIGHTS, enrolled, strict=False):
        scores = cue.score(probe := capture(light, seed=8), own(*enrolled)).scores
        assert scores.mean() > cue.contamination
        assert scores == pytest.approx(cue.score(probe, own(one)).scores)


def test_a_light_with_too_few_frames_for_a_model_does_not_loosen_the_others():
    first, probe = capture(LIGHTS[0], seed=0), capture(LIGHTS[0], seed=8)
    with_stray = SETTINGS.score(probe, own(first, capture(LIGHTS[1], seed=1, frames=2)))
    assert with_stray.scores == pytest.approx(SETTINGS.score(probe, own(first)).scores)


@pytest.mark.parametrize(
    "rows",
    [np.vstack([ROWS[:3], ROWS[:3] + place(1)]), np.tile(place(0), (9, 1)), ROWS],
    ids=["too few on either side", "copies of one frame", "one light"],
)
def test_frames_that_cannot_be_divided_are_one_light(rows):
    (light,) = lights(rows, (8,))
    assert np.array_equal(light, rows)
