from dataclasses import fields, replace

import pytest

from bonaface.evaluation import observations
from bonaface.evaluation.jobs import Job, Observation, Observer, survey_of
from bonaface.recipes.files import read_recipe
from bonaface.results import Reason
from bonaface.visible.survey import Sighting

FLAGS = [field.name for field in fields(Sighting) if field.name not in ("frame", "face", "fault")]


@pytest.mark.parametrize("flag", FLAGS)
def test_all_that_a_decision_reads_survives_the_cache_and_no_pixel_does(pristine_studio, monkeypatch, flag):
    recipe, job = read_recipe(pristine_studio / "contrast.toml"), Job(pristine_studio / "0001/day1-1", 2)
    found = survey_of(recipe, job)
    usable = [replace(sighting, **{flag: bool(n)}) for n, sighting in enumerate(found.usable)]
    found = replace(found, usable=usable, faults=[Reason.BLUR], skipped=3)
    monkeypatch.setattr(observations, "survey_of", lambda recipe, job: found)

    seen = Observation.from_bytes(Observer(recipe, "cpu")(job), "clip")
    assert [(one.frame.index, getattr(one, flag)) for one in seen.survey.usable] == [(0, False), (1, True)]
    assert (seen.survey.faults, seen.survey.skipped, seen.digest) == ([Reason.BLUR], 3, found.digest)
    assert not any(one.frame.pixels.size for one in seen.survey.usable)
