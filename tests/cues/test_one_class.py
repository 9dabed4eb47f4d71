from functools import partial

import numpy as np

from bonaface.cues import OneClass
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
    assert score(recording(0.25, seed=1)).scores.min() > SETTINGS.contamination
    assert score(recording(0.6, seed=2)).scores.max() < SETTINGS.contamination
