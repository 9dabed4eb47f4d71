"""Score files as named systems, each with its trials judged at its own threshold."""

import math
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bonaface.errors import InputError
from bonaface.evaluation.breakdown import MAX_GROUPS
from bonaface.evaluation.score_metrics import FILES_OWN, choose_on, on_one_scale, source
from bonaface.evaluation.trials import Trial
from bonaface.manifests import ScoreFile
from bonaface.manifests.presentations import read_group
from bonaface.manifests.score_files import JUDGEMENT, OPTIONAL, REQUIRED
from bonaface.metrics.scores import Floats
from bonaface.results import Verdict

Threshold = float | Path
"""A number, or the development scores to choose one on."""

MAX_SYSTEMS = 10


@dataclass(frozen=True)
class System:
    """`optimistic` says that its threshold was chosen on these same trials, and `foreign` is as for `summarise`."""

    name: str
    file: Path
    threshold_source: str
    optimistic: bool
    trials: Sequence[Trial]
    foreign: bool = True


def read_systems(
    files: Sequence[Path], names: Sequence[str], thresholds: Mapping[str | None, Threshold], criterion: str
) -> list[System]:
    """Without `names`, systems are called after their files.

    A system's threshold is the first that there is of: the one under its name in `thresholds`, its file's own,
    the one under None, and the `criterion` on its own scores. For a single file, None is as good as its name.
    """
    if len(files) > MAX_SYSTEMS:
        raise InputError(f"at most {MAX_SYSTEMS} systems can be compared at once")
    names = [name.strip() for name in names] or names_of(files)
    if len(names) != len(files):
        raise InputError("give a --name for each file, in their order, or for none")
    if len(set(names)) < len(names) or not all(names):
        raise InputError("each system needs a --name of its own")
    for name in thresholds.keys() - {None, *names}:
        raise InputError(f"there is no system {name!r} to give a threshold; there are {', '.join(names)}")
    systems = []
    for name, path in zip(names, files, strict=True):
        file = ScoreFile.open(path)
        if len(files) > 1 and "" in (labels := file.table.text("test_label")):
            raise file.table.fault(
                labels.index(""), "pairing its trials needs a test_label or a path in each row"
            )
        own = file.has_thresholds()
        given = thresholds.get(name, thresholds.get(None) if not own or len(files) == 1 else None)
        if own and given is None:
            trials = trials_in(file.raw(), file.thresholds)
            systems.append(System(name, path, FILES_OWN, False, trials, not file.has_verdicts))
        else:
            systems.append(judged_anew(name, file, path if given is None else given, criterion))
    if None in thresholds and all(system.threshold_source == FILES_OWN for system in systems):
        raise InputError("every file has its own threshold: to replace one, give --threshold NAME=VALUE")
    return systems


def names_of(files: Sequence[Path]) -> list[str]:
    """The files' names, or their folders' where those say nothing, or else as much of the paths as differs."""
    paths = [Path(os.path.abspath(file)).with_suffix("") for file in files]  # noqa: PTH100 (links keep their names)
    names = [
        path.parent.name if re.fullmatch(r"scores?([-_]\w+)?", path.name) else path.name for path in paths
    ]
    if len(set(names)) == len(names):
        return names
    shared = os.path.commonpath([path.parent for path in paths])
    if len({path.name for path in paths}) == 1:
        paths = [path.parent for path in paths]
    return [path.relative_to(shared).as_posix() for path in paths]


def judged_anew(name: str, file: ScoreFile, given: Threshold, criterion: str) -> System:
    path = file.table.path
    if isinstance(given, Path):
        optimistic = given.exists() and given.samefile(path)
        dev, file = on_one_scale(file if optimistic else ScoreFile.open(given), file, None)
        threshold = choose_on(given, dev.evidence(), criterion)
    elif math.isfinite(given):
        optimistic, threshold = False, given
        _, file = on_one_scale(file, file, threshold)
    else:
        raise InputError(f"a threshold must be a finite number, not {given}")
    words = source(criterion, given, path) if isinstance(given, Path) else source(None, path, path)
    trials = trials_in(file, np.full_like(file.thresholds, threshold))
    return System(name, path, words, optimistic, trials, not file.has_verdicts)


def trials_in(file: ScoreFile, thresholds: Floats) -> list[Trial]:
    table, labels = file.table, file.scores
    names, folds, types = table.text("test_label"), table.text("fold"), labels.attack_type.values()
    subjects = labels.subject.values() if labels.subject else [""] * len(names)
    groups = groups_in(file)

    def trial(row: int, score: float, threshold: float) -> Trial:
        reasons = file.reasons[row]
        answered = bool(file.read[row]) and not math.isnan(score)
        if answered and score >= threshold:
            verdict, reasons = Verdict.LIVE, ()
        else:
            verdict = Verdict.RETRY if labels.retry[row] or not file.read[row] else Verdict.ATTACK
        return Trial(
            name=names[row] or f"row {table.rows[row]}",
            subject=subjects[row],
            bona_fide=bool(labels.bona_fide[row]),
            verdict=verdict,
            score=score if answered else None,
            threshold=None if math.isnan(threshold) else threshold,
            attack_type=types[row],
            reasons=reasons,
            fold=folds[row],
            groups={column: values[row] for column, values in groups.items()},
        )

    return list(map(trial, range(len(names)), labels.score.tolist(), thresholds.tolist(), strict=False))


def groups_in(file: ScoreFile) -> dict[str, list[str]]:
    """The other columns whose values divide the trials and mostly repeat, unlike times or notes."""
    table = file.table
    others = [name for name in table.columns if name not in (*REQUIRED, *OPTIONAL, *JUDGEMENT)]
    most = min(MAX_GROUPS, len(table.rows) // 2)
    columns = {name: read_group(table, name) for name in others}
    return {name: values for name, values in columns.items() if 1 < len(set(values)) <= most}
