"""Figures from score files, whichever system wrote them."""

from pathlib import Path
from typing import Any

from bonaface.errors import InputError
from bonaface.manifests import read_scores
from bonaface.metrics import Scores, choose_threshold, summarise, threshold_at_fnmr, vulnerability

MATCHER_FNMR = 0.01


def measure_files(
    dev: Path,
    test: Path | None = None,
    *,
    threshold: float | None = None,
    criterion: str = "eer",
    far: float = 0.1,
    match_threshold: float | None = None,
    exclude_non_responses: bool = True,
    level: float | None = 0.95,
) -> dict[str, Any]:
    """The figures of the last file, at thresholds given or chosen on the first, whose own are under `dev`."""
    dev_scores = read_scores(dev)
    test_scores = dev_scores if test is None else read_scores(test)

    def counted(scores: Scores) -> Scores:
        return scores.responses() if exclude_non_responses else scores

    rule = None
    if threshold is None:
        rule = f"far {far:g}" if criterion.lower() == "far" else criterion
        try:
            threshold = choose_threshold(counted(dev_scores), criterion, far)
        except InputError as error:
            raise InputError(f"cannot choose a threshold on {dev}: {error}") from None
    match_rule = None
    if match_threshold is None and test_scores.match_score is not None:
        match_rule = f"{MATCHER_FNMR:.0%} false non-matches"
        match_threshold = threshold_at_fnmr(dev_scores, MATCHER_FNMR)
    if match_threshold is not None and test_scores.match_score is None:
        raise InputError(f"a match threshold was given, but {test or dev} has no match_score column")

    def figures(path: Path, scores: Scores) -> dict[str, Any]:
        summary = {"file": str(path)} | summarise(
            scores,
            threshold,
            source(rule, dev, path),
            exclude_non_responses=exclude_non_responses,
            level=level,
        )
        if match_threshold is not None and scores.match_score is not None:
            summary |= vulnerability(counted(scores), threshold, match_threshold)
            summary["match_threshold_source"] = source(match_rule, dev, path)
        return summary

    on_dev = figures(dev, dev_scores)
    return on_dev if test is None else figures(test, test_scores) | {"dev": on_dev}


def source(rule: str | None, chosen_on: Path, reported_on: Path) -> str:
    if rule is None:
        return "given by the user"
    if chosen_on.samefile(reported_on):
        return f"{rule}, chosen on these same scores, so the rates are optimistic"
    return f"{rule}, chosen on {chosen_on.name}"
