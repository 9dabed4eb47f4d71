"""Judged probes, and how they become scores that reproduce the verdicts."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from bonaface.errors import InputError
from bonaface.manifests import ManifestRow
from bonaface.manifests.vocabulary import NEVER_READ
from bonaface.media.presentations import natural_order
from bonaface.metrics import Curve, Scores
from bonaface.results import Reason, Result, Verdict


@dataclass(frozen=True, kw_only=True)
class Trial:
    """One probe, judged once. A `retry` needs no score or threshold, and nor does an attack that a check overruled."""

    name: str
    subject: str
    bona_fide: bool
    verdict: Verdict
    score: float | None = None
    threshold: float | None = None
    attack_type: str = ""
    reasons: tuple[str, ...] = ()
    fold: str = ""
    groups: Mapping[str, str] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        if self.verdict == Verdict.RETRY or (self.verdict == Verdict.ATTACK and self.score is None):
            return
        if self.score is None or self.threshold is None or not math.isfinite(self.score - self.threshold):
            raise InputError(f"{self.name}: the verdict {self.verdict} needs a score and a threshold")
        if (self.verdict == Verdict.LIVE) != (self.score >= self.threshold):
            raise InputError(
                f"{self.name}: the verdict {self.verdict} contradicts the score and the threshold"
            )

    @classmethod
    def of(cls, probe: ManifestRow, outcome: Result | str, fold: str = "", name: str | None = None) -> Self:
        """From the product's result, or from the reason that there is none, such as "unreadable"."""
        unjudged = cls(
            name=name or probe.path.as_posix(),
            subject=probe.subject,
            bona_fide=probe.bona_fide,
            verdict=Verdict.RETRY,
            attack_type=probe.attack_type,
            fold=fold,
            groups={"session": probe.session, **probe.groups} if probe.session else probe.groups,
        )
        if isinstance(outcome, str):
            return replace(unjudged, reasons=(outcome,))
        reasons = tuple(map(str, outcome.reasons))
        return replace(
            unjudged,
            verdict=outcome.verdict,
            score=outcome.score,
            threshold=outcome.threshold,
            reasons=reasons,
        )

    @property
    def read(self) -> bool:
        """Whether a detector saw it. If none did, it is no evidence and counts in no rate."""
        return NEVER_READ.isdisjoint(self.reasons)

    @property
    def wrong(self) -> bool:
        return self.read and self.bona_fide != (self.verdict == Verdict.LIVE)

    @property
    def scored(self) -> bool:
        """Whether its verdict follows from its score, so that another threshold could change it."""
        return not math.isnan(self.margin)

    @property
    def margin(self) -> float:
        """How far above its threshold the score is. It is NaN if the trial was refused for anything else."""
        if self.score is None or self.threshold is None:
            return math.nan
        margin = self.score - self.threshold
        return margin if margin < 0 or self.verdict == Verdict.LIVE else math.nan

    def at(self, threshold: float) -> Self:
        """Judged again at another threshold. If it is refused at both, it keeps its verdict and reasons."""
        if self.score is None or not self.scored:
            return replace(self, score=None, threshold=threshold)
        if self.score >= threshold:
            return replace(self, threshold=threshold, verdict=Verdict.LIVE, reasons=())
        if self.verdict == Verdict.LIVE:
            return replace(self, threshold=threshold, verdict=Verdict.ATTACK, reasons=(Reason.LOW_SCORE,))
        return replace(self, threshold=threshold)


def common_threshold(trials: Iterable[Trial]) -> float | None:
    """The one threshold of all judged trials, or None if they differ."""
    thresholds = {trial.threshold for trial in trials if trial.scored}
    return thresholds.pop() if len(thresholds) == 1 else None


def as_scores(trials: Sequence[Trial], threshold: float | None) -> Scores:
    """Scores of the trials that were read, which give their verdicts at `threshold`, their `common_threshold`.

    With None they are margins, which give the verdicts at 0.
    """
    return labelled([trial for trial in trials if trial.read], margins=threshold is None)


def raw_scores(trials: Sequence[Trial]) -> Scores:
    """The detector's own scores of the trials that were read, to choose a new threshold on."""
    return labelled([trial for trial in trials if trial.read], margins=False)


def labelled(trials: Sequence[Trial], *, margins: bool) -> Scores:
    """A score or a margin for every trial. It is NaN where none is `scored`, so that no threshold lets it in."""
    values = [trial.margin if margins or not trial.scored else trial.score for trial in trials]
    return Scores.of(
        [math.nan if value is None else value for value in values],
        [trial.bona_fide for trial in trials],
        [trial.attack_type for trial in trials],
        [trial.subject for trial in trials],
        retry=[trial.verdict == Verdict.RETRY for trial in trials],
    )


def grouped(trials: Iterable[Trial], key: Callable[[Trial], str]) -> dict[str, list[Trial]]:
    groups = defaultdict(list)
    for trial in trials:
        groups[key(trial)].append(trial)
    return {name: groups[name] for name in sorted(groups, key=natural_order)}


def curves_by_fold(trials: Sequence[Trial]) -> list[Curve]:
    """One person's curve in each fold that has both their bona fide presentations and attacks."""
    scores = [raw_scores(fold) for fold in grouped(trials, lambda trial: trial.fold).values()]
    return [Curve.of(fold) for fold in scores if fold.has_both_classes]


def at_each_persons_eer(trials: Sequence[Trial]) -> list[Trial]:
    """Judged at each person's EER in each fold, as the kernel Fisher null-space paper does.

    The thresholds come from the trials themselves, so the rates are not ones that a deployment would see.
    People who lack either class in a fold are left out of it.
    """
    judged = []
    for person in grouped(trials, lambda trial: trial.subject).values():
        for fold in grouped(person, lambda trial: trial.fold).values():
            for curve in curves_by_fold(fold):
                threshold = curve.eer_threshold
                judged += [trial.at(threshold) for trial in fold]
    return judged
