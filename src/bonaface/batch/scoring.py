"""Judging many files against one state of a store."""

import json
import math
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from cachetools import LRUCache, cached

from bonaface.batch.engines import Done, Engine, Threads
from bonaface.batch.jobs import Extraction, Job
from bonaface.errors import InputError, StoreError
from bonaface.features.matchers import Matcher
from bonaface.observations import Observation
from bonaface.results import Result, Verdict
from bonaface.runtime import parse_device
from bonaface.store.contents import StoreState
from bonaface.store.database import Database
from bonaface.visible.judging.claims import conclude
from bonaface.visible.judging.scorer import Scorer, UnmeasuredError
from bonaface.visible.judging.site import CACHED_SCORERS, Site
from bonaface.visible.observing.observer import LazyObservation


class ScoreRow(NamedTuple):
    """The columns that a run adds to a row of the manifest."""

    score: float = math.nan
    verdict: str = Verdict.RETRY
    reasons: str = ""
    threshold: float | None = None
    frames_used: int = 0
    error: str = ""
    missing_models: str = ""


@dataclass(frozen=True, kw_only=True)
class Claim(Job):
    """A row, with the state of the store that it must be judged by."""

    subject: str | None
    state: StoreState


@dataclass(frozen=True, kw_only=True)
class _Judging(Extraction[Claim]):
    """From files to findings. Beyond the features of the group, it measures what a cue asks for."""

    site: Site
    scorer: Callable[[str | None], Scorer]

    def output(self, job: Claim, read: LazyObservation) -> bytes:
        return _encoded(conclude(self.site, job.subject, self.scorer(job.subject), read).result)


class Scoring:
    """Judges claims by the store as it is now. A scorer never changes, so the store is read only to make one."""

    def __init__(
        self, store: Database, names: Iterable[str | None], device: str, matcher: Matcher | None = None
    ) -> None:
        self._site = Site(store, device=device, matcher=matcher)
        self.matcher = self._site.matcher()
        self._scorer = cached(LRUCache(CACHED_SCORERS), condition=threading.Condition())(self._load)
        states = {name: self._site.state(name).of_models for name in dict.fromkeys(names)}
        self._states = {
            name: state for name, state in states.items() if name is None or state.subject_version
        }
        if not self._states:
            raise InputError(
                f"none of the manifest's subjects, such as {next(iter(states))!r}, is enrolled in {store.name}"
            )
        # A store that cannot judge a row with no subject is refused now and not hours later.
        self.recipe = self._scorer(min(self._states, key=lambda name: name or "")).recipe

    def claim(self, path: Path, name: str | None) -> Claim | None:
        """None for someone who is not enrolled."""
        state = self._states.get(name)
        return state and Claim(path, self.recipe.policy.probe_frames, subject=name, state=state)

    def judge(self, engine: Engine, claims: Sequence[Claim]) -> Done:
        recipe, device = self.recipe, self._site.device
        # A GPU gains from large batches, so there every face gets every feature.
        first = recipe.policy.first_features() if parse_device(device)[0] == "cpu" else recipe.measurements
        if isinstance(engine, Threads):
            yield from engine(_Judging(recipe, device, first, site=self._site, scorer=self._scorer), claims)
            return
        if self.matcher and any(claim.subject for claim in claims):
            raise InputError("a matcher runs on this machine alone, so use the default engine")
        # Other machines have no store, and cannot tell which faces need the costly cues. Those are sent again.
        left = list(range(len(claims)))
        for features in first, recipe.measurements:
            sent, left = sorted(left), []
            jobs = [Job(claims[place].path, recipe.policy.probe_frames) for place in sent]
            for number, output in engine(Extraction(recipe, device, features), jobs):
                place = sent[number]
                try:
                    if isinstance(output, bytes):
                        scorer = self._scorer(claims[place].subject)
                        output = _encoded(scorer.result(Observation.from_bytes(output)))
                except UnmeasuredError:
                    left.append(place)
                else:
                    yield place, output

    def _load(self, name: str | None) -> Scorer:
        try:
            return self._site.scorer(name)
        finally:
            if self._site.state(name).of_models != self._states[name]:
                raise StoreError(
                    f"{self._site.store.name} changed during the run; "
                    "run it again, which scores the affected rows afresh"
                )


def _encoded(result: Result) -> bytes:
    score = math.nan if result.score is None else result.score
    scored = ScoreRow(
        score,
        result.verdict,
        " ".join(result.reasons),
        result.threshold,
        result.frames_used,
        missing_models=" ".join(result.missing_models),
    )
    return json.dumps(scored).encode()
