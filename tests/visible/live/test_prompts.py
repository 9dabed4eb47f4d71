"""The prompts, against heads whose turns are made by hand."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bonaface.errors import InputError
from bonaface.visible.live.prompts import SIGNS, Prompts


def play(prompts, *, reaction=0.5, speed=0.6, reach=0.3, rate=15, sign=1, recognised=True):
    """Return the fault or None, and the moves that were asked for."""
    turn, goal, shown, since, asked = 0, 0, "centre", 0, []
    prompts.start(0)
    for seconds in (tick / rate for tick in range(200 * rate)):
        if prompts.prompt != shown:
            shown, since = prompts.prompt, seconds
            asked += [shown] * (shown != "centre")
        if seconds - since >= reaction:
            goal = sign * reach * SIGNS.get(shown, 0)
        turn += min(max(goal - turn, -speed / rate), speed / rate)
        if (fault := prompts.step(seconds, turn, recognised)) or prompts.finished:
            return fault, asked
    raise AssertionError("it never ended")


@given(st.floats(0.3, 1), st.floats(0.1, 2), st.floats(0.15, 0.8), st.integers(8, 60))
def test_a_person_who_obeys_passes_at_any_speed_and_frame_rate(reaction, speed, reach, rate):
    fault, asked = play(Prompts(3), reaction=reaction, speed=speed, reach=reach, rate=rate)
    assert (fault, len(asked)) == (None, 3)


@pytest.mark.parametrize(
    ("manner", "fault"),
    [
        ({"sign": -1}, "wrong_way"),
        ({"reaction": 3.5}, "moved_late"),
        ({"reach": 0.08}, "moved_late"),
        ({"reaction": 0, "speed": 9}, "moved_early"),
        ({"recognised": False}, "face_lost"),
    ],
)
def test_a_wrong_move_ends_the_try(manner, fault):
    assert play(Prompts(3), **manner)[0] == fault


def test_a_turn_in_a_pause_is_early_but_one_odd_frame_is_not():
    prompts = Prompts(3)
    prompts.start(0)
    turns = [0, 0.3, 0, 0.3, 0.3, 0.3, 0.3]
    assert [prompts.step(0.048 * tick, turn) for tick, turn in enumerate(turns)] == [None] * 6 + [
        "moved_early"
    ]


def test_a_head_that_turns_on_in_spite_of_the_prompt_is_late():
    prompts = Prompts(3, ["left"])
    prompts.start(0)
    faults = (prompts.step(tick / 10, max(0.015 * (tick - 12), 0)) for tick in range(60))
    assert (next(filter(None, faults)), prompts.done) == ("moved_late", 1)


def test_a_slower_pace_gives_more_time():
    assert [play(Prompts(3, pace=pace), reaction=3.5, speed=2)[0] for pace in (1, 0.5)] == [
        "moved_late",
        None,
    ]


def test_every_sequence_is_asked_for_and_moves_narrows_them():
    assert len(Counter(tuple(play(Prompts(3), rate=8)[1]) for _ in range(300))) == 8
    assert play(Prompts(3, ["right"]))[1] == ["right"] * 3


@pytest.mark.parametrize(
    "settings", [{"moves": []}, {"moves": "left"}, {"moves": ["up"]}, {"pace": 0}, {"pace": 2}]
)
def test_unusable_settings_are_errors(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        Prompts(3, **settings)
