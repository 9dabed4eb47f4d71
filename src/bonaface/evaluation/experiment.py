"""An experiment from end to end: a dataset and a protocol in, a folder of scores and a report out."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bonaface.batch.cache import JobProgress, unwatched
from bonaface.batch.engines import LOCAL, Engine
from bonaface.errors import InputError, MediaError
from bonaface.evaluation.datasets import open_dataset
from bonaface.evaluation.external.code import Code
from bonaface.evaluation.external.naming import load_system
from bonaface.evaluation.protocols import Protocol
from bonaface.evaluation.readings import UNFINISHED, open_readings
from bonaface.evaluation.report import ReportTable, require_report_replaceable, write_report
from bonaface.evaluation.runner import ExternalRunner, RecipeRunner, Runner, Scored
from bonaface.evaluation.trials import Trial, raw_scores
from bonaface.manifests.vocabulary import NOT_ENROLLED
from bonaface.metrics import Scores, choose_threshold
from bonaface.recipes.availability import pin, runnable
from bonaface.recipes.overrides import overridden
from bonaface.recipes.presets import DEFAULT
from bonaface.recipes.recipe import Recipe

PRODUCT = "product"


def run_experiment(
    source: str | Path,
    out: str | Path,
    *,
    protocol: str | None = None,
    recipe: Recipe | None = None,
    system: str | Path | Callable[..., Any] | None = None,
    threshold: float | None = None,
    frames: int | None = None,
    views: Sequence[str] = (),
    site: bool = False,
    criterion: str | None = None,
    studies: Sequence[str] = (),
    thumbnails: bool = False,
    device: str = "cpu",
    cache: str | Path | None = None,
    engine: Engine = LOCAL,
    progress: JobProgress = unwatched,
) -> dict[str, Any]:
    """Write score files, metrics.json and report.html into the folder `out`, and return what metrics.json holds.

    Parameters
    ----------
    system : what to evaluate in place of a recipe: a name, a function or a class, as in docs/evaluation.md.
    threshold : the lowest score that is live, in place of the system's own.
    frames : how many to take from each presentation, in place of the recipe's numbers.
    views : the names of those of the recipe's views to keep. By default it keeps them all.
    site : enrol each cohort in one store, rather than each person in their own.
    criterion : `product` for its own threshold, or how to choose one on each fold's development set. By
        default `eer`, unless the protocol has no such sets or a `threshold` is given.
    studies : any of kernels, sparsity, aggregation and baselines.
    cache : a folder in which to keep the faces' features for later runs. Without one, they are kept in `out`
        only until the run has finished.
    """
    if studies:
        from bonaface.evaluation.study_tables import TITLES, study_tables  # They need the `papers` extra.
    if unknown := [study for study in studies if study not in TITLES]:
        raise InputError(f"there is no study {unknown[0]!r}; choose from {', '.join(TITLES)}")
    if system is not None and (recipe or views or site or studies):
        raise InputError(
            "a preset, a recipe, --view, --site and --study are bonaface's own, and do not go with --system"
        )
    dataset = open_dataset(source)
    plan = dataset.protocol(protocol)
    criterion = _settle_criterion(criterion, threshold, plan)
    other = None if system is None else load_system(system, device)
    if isinstance(other, Code) and cache is not None:
        raise InputError("--cache cannot tell when the models of your own code change; leave it out")
    if other is None or other.enrols:
        _require_someone_to_enrol(plan, with_strangers=other is None)
    recipe = _with_frames(other.recipe if other else pin(_with_views(recipe or DEFAULT, views)), frames)
    recipe = recipe if other else runnable(recipe)  # Another system needs none of our models.
    own_threshold = other.threshold if other else recipe.policy.threshold
    fixed = own_threshold if threshold is None else threshold
    if fixed is None and criterion == PRODUCT:
        raise InputError(f"give --threshold, the lowest score of {(other or recipe).name} that is live")
    Path(out).mkdir(parents=True, exist_ok=True)  # Now, so that a bad folder does not waste the run.
    require_report_replaceable(out, dev=any(fold.dev for fold in plan.folds))

    with open_readings(dataset, Path(cache or Path(out, UNFINISHED)), engine, progress) as readings:
        own = RecipeRunner(readings, recipe, device, site=site)
        runner = ExternalRunner(readings, recipe, other) if other else own
        runner.extract(plan)
        dev, test = _trials(runner, plan, criterion, fixed)
        tables = [table for study in dict.fromkeys(studies) for table in study_tables(study, own, plan)]
        return write_report(
            out,
            test,
            dev_trials=dev,
            title=f"{(other or recipe).name} on {dataset.root.name}, {plan.name}",
            threshold_source=_threshold_source(criterion, threshold),
            facts={
                "Dataset": f"{dataset.root.name} ({dataset.kind})",
                "Protocol": f"{plan.name}. {plan.rule}",
                **runner.facts(),
                "Frames": (
                    f"Up to {recipe.features.enrolment_frames} an enrolment "
                    f"and {recipe.policy.probe_frames} a probe"
                ),
            },
            tables=[*tables, *_not_enrolled(runner, dev + test), *readings.tables()],
            warnings=readings.warnings(),
            thumbnail=partial(_thumbnail, runner) if thumbnails else None,
            foreign=isinstance(other, Code),
        )


def _with_views(recipe: Recipe, names: Sequence[str]) -> Recipe:
    known = {view.name: view for view in recipe.features.views}
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"{recipe.name} has no view {unknown[0]!r}; choose from {', '.join(known)}")
    kept = [view.model_dump() for name, view in known.items() if name in names]
    return overridden(recipe, views=kept) if kept else recipe


def _with_frames(recipe: Recipe, frames: int | None) -> Recipe:
    if frames is None:
        return recipe
    return overridden(recipe, enrolment_frames=frames, probe_frames=frames)


def _settle_criterion(criterion: str | None, threshold: float | None, plan: Protocol) -> str:
    """Checked before the hours of extraction, not after."""
    has_dev = all(
        fold.dev and len({probe.bona_fide for probe in fold.dev.all_probes}) == 2 for fold in plan.folds
    )
    criterion = (criterion or ("eer" if has_dev and threshold is None else PRODUCT)).strip().lower()
    if threshold is not None and (criterion != PRODUCT or not math.isfinite(threshold)):
        raise InputError("a threshold must be a finite number, and leaves no criterion to choose one by")
    if criterion != PRODUCT:
        choose_threshold(Scores.of([0, 1], [False, True]), criterion)
        if not has_dev:
            raise InputError(
                f"{plan.name} has no development set of bona fide presentations and attacks to choose a "
                f"threshold on; use --criterion {PRODUCT}"
            )
    return criterion


def _threshold_source(criterion: str, given: float | None) -> str:
    if criterion != PRODUCT:
        return f"{criterion} on each fold's development set"
    return "the system's own, set before any probe was seen" if given is None else "given by the user"


def _require_someone_to_enrol(plan: Protocol, *, with_strangers: bool) -> None:
    if not any(fold.test.probes or (with_strangers and fold.test.strangers) for fold in plan.folds):
        raise InputError(
            f"nobody could be enrolled: in {plan.name}, no test person has anything to enrol from"
        )


def _trials(
    runner: Runner, plan: Protocol, criterion: str, threshold: float | None
) -> tuple[list[Trial], list[Trial]]:
    """The development and the test trials of all folds."""
    dev: list[Trial] = []
    test: list[Trial] = []
    for fold in plan.folds:
        dev_scored = runner.run(fold.dev, fold.name) if fold.dev else []
        test_scored = runner.run(fold.test, fold.name)
        if criterion != PRODUCT:
            threshold = _chosen_threshold(runner, dev_scored, criterion, fold.name)
        dev += [scored.trial(threshold) for scored in dev_scored]
        test += [scored.trial(threshold) for scored in test_scored]
    attempted = [
        trial
        for trial in test
        if NOT_ENROLLED not in trial.reasons or (trial.fold, trial.subject) in runner.refused
    ]
    runner.readings.require_some_read([trial.name for trial in attempted])
    if attempted and all((trial.fold, trial.subject) in runner.refused for trial in attempted):
        raise InputError(
            f"nobody could be enrolled; the first refusal was: {next(iter(runner.refused.values()))}"
        )
    return dev, test


def _chosen_threshold(runner: Runner, dev: Sequence[Scored], criterion: str, fold: str) -> float:
    scores = raw_scores([scored.trial() for scored in dev])
    if not scores.scored().has_both_classes:
        causes = [*runner.refused.values(), *runner.readings.unreadable.values()]
        raise InputError(
            f"too little of the development set of {fold} could be judged to choose a threshold"
            + "".join(f": {cause}" for cause in causes[:1])
        )
    return choose_threshold(scores, criterion)


def _not_enrolled(runner: Runner, trials: Sequence[Trial]) -> list[ReportTable]:
    causes = {
        (trial.fold, trial.subject): "the protocol gives this person nothing to enrol from"
        for trial in trials
        if NOT_ENROLLED in trial.reasons
    } | runner.refused
    rows = [[subject, fold, cause] for (fold, subject), cause in causes.items()]
    note = (
        "A refusal makes retries of their probes. With nothing readable to enrol from, they count in no rate."
    )
    return (
        [ReportTable("People who were not enrolled", ["Subject", "Fold", "Cause"], rows, note)]
        if rows
        else []
    )


def _thumbnail(runner: Runner, trial: Trial) -> np.ndarray | None:
    probe = next(item for item in runner.dataset.presentations if runner.dataset.name_of(item) == trial.name)
    try:
        job = runner.job(probe)
        faces = [] if isinstance(job, MediaError) else job.observe(runnable(runner.recipe)).faces
    except MediaError:
        return None
    return faces[0].portrait if faces else None
