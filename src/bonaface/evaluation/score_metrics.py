"""Figures from score files, whichever system wrote them."""

from pathlib import Path
from typing import Any

from bonaface.errors import InputError
from bonaface.manifests import ScoreFile
from bonaface.metrics import Scores, choose_threshold, summarise, threshold_at_fnmr, vulnerability

MATCHER_FNMR = 0.01
FILES_OWN = "the file's own"


def measure_files(
    dev: Path,
    test: Path | None = None,
    *,
    threshold: float | None = None,
    criterion: str | None = None,
    far: float = 0.1,
    match_threshold: float | None = None,
    exclude_non_responses: bool = False,
    intervals: bool = True,
) -> dict[str, Any]:
    """The figures of the last file, at thresholds given or chosen on the first, whose own are under `dev`.

    A single file that records its threshold is judged at that, unless a threshold or a criterion is given.
    """
    dev_file = ScoreFile.open(dev)
    test_file = dev_file if test is None else ScoreFile.open(test)
    dev_file, test_file = on_one_scale(dev_file, test_file, threshold)
    own = test is None and threshold is None and criterion is None and dev_file.has_thresholds()
    dev_scores, threshold = dev_file.own_scale() if own else (dev_file.evidence(), threshold)
    test_scores = dev_scores if test is None else test_file.evidence()

    def counted(scores: Scores) -> Scores:
        return scores.responses() if exclude_non_responses else scores

    rule = None
    if threshold is None:
        criterion = criterion or "eer"
        rule = f"far {far:g}" if criterion.lower() == "far" else criterion
        threshold = choose_on(dev, counted(dev_scores), criterion, far)
    match_rule = None
    if match_threshold is None and test_scores.match_score is not None:
        match_rule = f"{MATCHER_FNMR:.0%} false non-matches"
        match_threshold = threshold_at_fnmr(dev_scores, MATCHER_FNMR)
    if match_threshold is not None and test_scores.match_score is None:
        raise InputError(f"a match threshold was given, but {test or dev} has no match_score column")

    def figures(path: Path, scores: Scores, file: ScoreFile) -> dict[str, Any]:
        summary = {"file": str(path)} | summarise(
            scores,
            threshold,
            own_source(threshold) if own else source(rule, dev, path),
            exclude_non_responses=exclude_non_responses,
            intervals=intervals,
            unread=file.scores.bona_fide[~file.read].tolist(),
            foreign=not file.has_verdicts,
        )
        if match_threshold is not None and scores.match_score is not None:
            summary |= vulnerability(counted(scores), threshold, match_threshold)
            summary["match_threshold_source"] = source(match_rule, dev, path)
        return summary

    on_dev = figures(dev, dev_scores, dev_file)
    return on_dev if test is None else figures(test, test_scores, test_file) | {"dev": on_dev}


def on_one_scale(dev: ScoreFile, test: ScoreFile, threshold: float | None) -> tuple[ScoreFile, ScoreFile]:
    """Margins serve only where both files have them, and then for no given threshold but their own 0."""
    if threshold or (dev is not test and dev.has_margins != test.has_margins):
        return dev.raw(), test.raw()
    return dev, test


def choose_on(path: Path, scores: Scores, criterion: str, far: float = 0.1) -> float:
    try:
        return choose_threshold(scores, criterion, far)
    except InputError as error:
        raise InputError(f"cannot choose a threshold on {path}: {error}") from None


def own_source(threshold: float) -> str:
    return FILES_OWN if threshold else f"{FILES_OWN}, with each score taken less its row's threshold"


def source(rule: str | None, chosen_on: Path, reported_on: Path) -> str:
    if rule is None:
        return "given by the user"
    if chosen_on.samefile(reported_on):
        return f"{rule}, chosen on these same scores, so the rates are optimistic"
    return f"{rule}, chosen on {chosen_on.name}"
