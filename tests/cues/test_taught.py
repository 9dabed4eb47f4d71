from functools import partial

import pytest

from bonaface.cues import Taught
from bonaface.cues.cue import Enrolments, Group
from tests.observations import observation, place

SETTINGS = Taught(name="taught", features=("a",))


def at(*rows):
    return observation({"a": rows})


@pytest.mark.parametrize("enrolled", [[], [at(place(0))]], ids=["nobody", "someone"])
def test_only_a_face_that_is_near_a_taught_attack_is_penalised(enrolled):
    score = partial(SETTINGS.score, enrolments=Enrolments(None, Group(enrolled), Group([at(place(1))])))
    genuine, attack, unrelated = score(at(place(0), place(1), place(2))).scores
    assert attack < -0.1
    assert genuine == unrelated == 0


def test_a_face_that_is_as_near_an_enrolment_is_not_penalised():
    both = Group([at(place(1))])
    assert SETTINGS.score(at(place(1)), Enrolments(None, both, both)).scores == [0]


def test_a_picture_that_was_enrolled_under_another_name_cancels_no_lesson():
    alice, mistake = (observation({"a": [place(n)]}, subject=name) for n, name in enumerate(["alice", "bob"]))
    enrolments = Enrolments(Group([alice]), Group([alice, mistake]), Group([at(place(1))]))
    assert SETTINGS.score(at(place(1)), enrolments).scores < -0.1
