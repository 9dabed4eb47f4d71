import numpy as np

from bonaface.recipes.cues import OneClass
from bonaface.visible.cues.one_class import OneClassCue
from tests.visible.observations import observation, own, place, site

SETTINGS = OneClass(name="one-class", features=("old", "new"))
ROWS = place(0) + np.random.default_rng(0).normal(0, 0.05, (16, 8))


def test_it_judges_enrolled_people_alone():
    seen = observation({"old": ROWS, "new": ROWS})
    assert [OneClassCue(SETTINGS, enrol(seen)).usable for enrol in (own, site)] == [True, False]


def test_someone_who_was_enrolled_with_fewer_views_is_judged_by_those():
    probe = observation({"old": [place(0), place(1)], "new": [place(2), place(2)]})
    genuine, attack = OneClassCue(SETTINGS, own(observation({"old": ROWS}))).score(probe).scores
    assert attack < SETTINGS.contamination < genuine
