from dataclasses import replace
from functools import cache, partial

import cv2
import numpy as np
import pytest

from bonaface import Reason, Result, Verdict
from bonaface.errors import InputError
from bonaface.media import feeds
from bonaface.media.feeds import Moment
from bonaface.media.frames import Frame
from bonaface.recipes.availability import runnable
from bonaface.recipes.presets import DEFAULT
from bonaface.visible.demo import attack_frame, empty_frame, genuine_frame
from bonaface.visible.judging import claims
from bonaface.visible.live.visits import TURNING_BACK, VisitTracker
from bonaface.visible.observing.inspection import inspect
from tests.captures import beside
from tests.visible.live.sitters import LONGEST_VISIT, Sitter

# A scene is a letter for each tenth of a second. A | is a break in the stream.
FRAMES = {
    letter: Frame(pixels, ord(letter))
    for letter, pixels in {
        "a": genuine_frame(0),
        "b": genuine_frame(1),  # the same person, a little moved
        "p": attack_frame(0),
        "2": beside(genuine_frame(0), 0.9),
        "~": cv2.blur(genuine_frame(0), (21, 21)),
        ".": empty_frame(),
        "_": np.zeros((480, 640, 3), np.uint8),
    }.items()
}
inspected = cache(lambda letter: inspect(runnable(DEFAULT), FRAMES[letter]))


def inspect_frame(frame):
    return replace(inspected(chr(frame.index)), frame=frame)


def judge(inspections):
    seen = {chr(one.frame.index) for one in inspections}
    verdict = Verdict.RETRY if "2" in seen else Verdict.ATTACK if "p" in seen else Verdict.LIVE
    return Result(media="", verdict=verdict, score=None, threshold=0), None


def visits(scene, step=0.1, preview=None):
    def moment(seconds, letter):
        return Moment(seconds, None if letter == "|" else partial(replace, FRAMES[letter], seconds=seconds))

    moments = (moment(step * place, letter) for place, letter in enumerate(scene))
    return list(VisitTracker(inspect_frame, judge).watch(moments, preview))


STAY, AWAY = "ab" * 8, "." * 10


@pytest.mark.parametrize(
    ("scene", "expected"),
    [
        (AWAY + STAY * 5 + AWAY, "live"),
        (STAY + AWAY + STAY, "live live"),
        (STAY + "..." + STAY + "~~~" + STAY, "live"),
        (STAY + "p" + STAY, "live"),
        (STAY + "p" * 15 + STAY, "live attack live"),
        ("p" * 60, "attack"),
        ("aaaaaa" + "p" * 15, "attack"),
        ("aaapppaaapppaaappp", "attack"),
        (STAY + "ppp" + STAY, "live live"),
        (STAY + "|" + STAY, "live live"),
        ("aaaaaaa|aaaaaaa", ""),
        (AWAY + "abab" + AWAY, ""),
        ("a" * 8 + AWAY, ""),
        ("2" * 40 + STAY * 2, "live"),
        ("2" * 40 + AWAY + STAY, "retry live"),
    ],
)
def test_one_verdict_for_each_visit(scene, expected):
    assert [visit.verdict for visit in visits(scene)] == expected.split()


def test_a_pulsed_camera_is_judged_on_its_lit_frames():
    assert [visit.verdict for visit in visits("_a" * 60, step=1 / 60)] == ["live"]


def test_a_visit_is_a_result_with_its_time():
    live, attack = visits(AWAY + STAY + "p" * 15)
    assert (bool(live), bool(attack)) == (True, False)
    assert live.to_dict()["seconds"] == pytest.approx(2, abs=0.11) and "T" in live.to_dict()["time"]


def test_the_preview_guides_the_person_and_then_holds_their_result():
    shown = []
    visits(".22" + STAY * 2, preview=shown.append)
    assert [one.guidance for one in shown[:4]] == [Reason.NO_FACE, *[Reason.SEVERAL_FACES] * 2, None]
    assert (shown[0].box, shown[3].result, shown[-1].result.verdict) == (None, None, "live")
    assert shown[-1].box == inspected("b").box


def visit_door(verifier, monkeypatch, sitter, **options):
    """The verdicts and reasons, and the prompts."""
    monkeypatch.setattr(feeds, "moments", sitter.moments)
    found = list(verifier.watch("door.mp4", on_prompt=sitter.hear, **options))
    assert {visit.media for visit in found} == {"door.mp4"}
    verdicts = [" ".join([visit.verdict, *visit.reasons]) for visit in found]
    return verdicts, [one.prompt for one in sitter.heard]


def test_where_no_model_can_judge_a_stranger_a_challenge_gives_one_verdict(nobody, monkeypatch):
    with nobody as verifier:
        with pytest.raises(InputError, match="nobody enrolled"):
            next(verifier.watch("door.mp4"))
        verdicts, prompts = visit_door(
            verifier, monkeypatch, Sitter(LONGEST_VISIT + TURNING_BACK), challenge="if-needed", moves=["left"]
        )
    assert (verdicts, set(prompts[::2]), set(prompts[1::2])) == (["live"], {"centre"}, {"left"})


@pytest.mark.parametrize(("look", "expected"), [(Verdict.LIVE, "live"), (Verdict.ATTACK, "attack")])
def test_a_look_that_is_enough_brings_no_challenge(alice, monkeypatch, look, expected):
    monkeypatch.setattr(
        claims, "judge_frames", lambda *_: Result(media="", verdict=look, score=0.5, threshold=0)
    )
    assert visit_door(alice, monkeypatch, Sitter(2), challenge="if-needed") == ([expected], [])


@pytest.mark.parametrize(("stay", "expected"), [(LONGEST_VISIT, "live"), (1.2, "retry unfamiliar")])
def test_an_unfamiliar_look_stands_until_a_challenge_is_taken(alice, monkeypatch, stay, expected):
    near = Result(media="", verdict=Verdict.RETRY, score=0.6, threshold=0.65, reasons=(Reason.UNFAMILIAR,))
    monkeypatch.setattr(claims, "judge_frames", lambda *_: near)
    assert visit_door(alice, monkeypatch, Sitter(stay), challenge="if-needed")[0] == [expected]


def test_leaving_in_the_middle_of_a_challenge_is_a_retry(alice, monkeypatch):
    verdicts, prompts = visit_door(alice, monkeypatch, Sitter(3, leaves_when_asked=True), challenge="always")
    assert (verdicts, len(prompts)) == (["retry face_lost"], 2)


@pytest.mark.parametrize("options", [{"challenge": True}, {"challenge": "always", "pace": 9}])
def test_a_wrong_challenge_is_refused_before_the_source_is_opened(alice, options):
    with pytest.raises(InputError, match=r"challenge is one of|the pace"):
        next(alice.watch("missing.mp4", **options))
