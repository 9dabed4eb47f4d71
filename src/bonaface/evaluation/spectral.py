"""The spectral signature paper's experiment: every method on every pair of attack types."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bonaface.batch.cache import JobProgress, unwatched
from bonaface.errors import InputError
from bonaface.evaluation.datasets.dataset import MANIFEST, Dataset
from bonaface.evaluation.overlap import refuse_overlap
from bonaface.evaluation.protocols import Cohort, Fold, Protocol
from bonaface.evaluation.readings import UNFINISHED, open_readings
from bonaface.evaluation.report import (
    ReportFigure,
    ReportTable,
    plots,
    require_report_replaceable,
    write_report,
)
from bonaface.evaluation.report.content import percent
from bonaface.evaluation.spectral_samples import read_samples
from bonaface.evaluation.trials import Trial
from bonaface.manifests import ManifestRow, Split, read_manifest, write_table
from bonaface.manifests.vocabulary import UNREADABLE
from bonaface.metrics import Curve, Scores, count_errors, threshold_at_apcer
from bonaface.metrics.scores import UNNAMED_ATTACK
from bonaface.outputs import SPECTRAL_TABLE, require_replaceable
from bonaface.results import Result
from bonaface.spectral.captures import CaptureReader
from bonaface.spectral.methods import METHODS, ONE_CLASS, Method
from bonaface.spectral.model import SpectralDetector, SpectralModel
from bonaface.spectral.samples import Sample, divide, score_samples
from bonaface.spectral.training import fit_linear, fit_one_class, has_both_classes, with_threshold

SHARES = {Split.DEV: 10, Split.TRAIN: 20, Split.TEST: 20}
OPERATING_POINTS = (0.05, 0.10)
NO_ATTACK = "(none)"
MAX_DISTRIBUTIONS = 24
COLUMNS = (
    "Method",
    "Trained on",
    "Tested on",
    "EER",
    *(
        f"{rate} at development APCER {point:.0%}"
        for point in OPERATING_POINTS
        for rate in ("BPCER", "APCER")
    ),
)

type Splits = dict[Split, list[Sample]]


@dataclass(frozen=True, eq=False)
class Run:
    """One method trained on one attack type: its test scores, and its threshold at each operating point."""

    method: str
    trained_on: str
    test: Scores
    thresholds: list[float]

    def rows(self) -> Iterator[tuple[list[str], list[float | None]]]:
        """For each type tested on, the names and the rates of `COLUMNS`."""
        for tested_on, attacks in self.test.attack_masks.items():
            scores = self.test.select(attacks | self.test.bona_fide)
            errors = [count_errors(scores, threshold) for threshold in self.thresholds]
            rates = [rate for error in errors for rate in (error.bpcer, error.apcer)]
            blanks = [None] * (2 * len(OPERATING_POINTS) - len(rates))
            yield [self.method, self.trained_on, tested_on], [Curve.of(scores).eer, *rates, *blanks]


def evaluate_spectral(
    manifest: str | Path,
    folder: str | Path,
    reader: CaptureReader | None = None,
    *,
    methods: Sequence[str] = METHODS,
    filters: np.ndarray | None = None,
    seed: int = 0,
    progress: JobProgress = unwatched,
) -> dict[str, Any]:
    """Write the usual report for the first method, with the table of all in it and in table-1.csv.

    Returns what metrics.json holds.
    """
    reader = reader or CaptureReader()
    chosen = [Method.named(name, filters) for name in dict.fromkeys(methods)]
    rows = read_manifest(manifest)
    if all(row.bona_fide for row in rows):
        raise InputError(f"{manifest}: an evaluation needs attacks as well as bona fide captures")
    stated = _has_splits(rows)
    table_file = Path(folder) / "table-1.csv"
    table_file.parent.mkdir(parents=True, exist_ok=True)
    require_report_replaceable(folder, dev=True)
    require_replaceable(table_file, SPECTRAL_TABLE)
    dataset = Dataset(MANIFEST, Path(manifest).absolute().parent, tuple(rows), {})
    with open_readings(dataset, Path(folder, UNFINISHED), progress=progress) as readings:
        samples = read_samples(readings, reader, chosen)
    splits = (
        {split: [sample for sample in samples if sample.presentation.split is split] for split in SHARES}
        if stated
        else divide(samples, SHARES, seed)
    )
    _refuse_overlap(splits)
    if not has_both_classes(splits[Split.TEST]):
        raise InputError(
            f"{manifest}: the test people need usable bona fide captures and attacks; if the captures are "
            "already faces, give --cropped"
        )

    first = chosen[0]
    detector: SpectralDetector
    if first.name == ONE_CLASS:
        detector, source = (
            fit_one_class(splits[Split.TRAIN]),
            "the model's own, from held-out training people",
        )
    else:
        detector = with_threshold(first.name, splits[Split.TRAIN], splits[Split.DEV], OPERATING_POINTS[0])
        source = f"APCER {OPERATING_POINTS[0]:.0%} on the development people"
    model = SpectralModel(first, samples[0].wavelengths, tuple(reader.references), detector)

    def trials(split: Split) -> list[Trial]:
        outcomes: dict[ManifestRow, Result | str] = {
            s.presentation: model.decide(s.face, s.features.get(first.name)) for s in splits[split]
        }
        people = _people(splits[split])
        return [
            Trial.of(row, outcomes.get(row, UNREADABLE), name=dataset.name_of(row))
            for row in rows
            if row.split is split or row.subject in people
        ]

    runs = [run for method in chosen for run in _runs(method.name, splits)]
    table = [row for run in runs for row in run.rows()]
    summary = write_report(
        folder,
        trials(Split.TEST),
        dev_trials=trials(Split.DEV),
        title=f"Multispectral evaluation: {first.name}",
        threshold_source=source,
        facts={
            "Manifest": str(manifest),
            "Split": "the manifest's own" if stated else f"people at random as 10/20/20, seed {seed}",
            **{f"People, {split}": ", ".join(_people(part)) for split, part in splits.items()},
        },
        tables=[
            ReportTable(
                "Every method on every pair of attack types",
                COLUMNS,
                [[*names, *map(percent, rates)] for names, rates in table],
                "Rates are those of the test people. Each threshold comes from development attacks "
                f"of the type trained on, or of every type for {ONE_CLASS}. The EER places its own. "
                "A type with no usable attacks among the training people is not trained on.",
            ),
            *readings.tables(),
        ],
        warnings=readings.warnings(),
        figures=[_mean_signatures(samples), *map(_distributions, runs[:MAX_DISTRIBUTIONS])],
    )
    write_table(table_file, COLUMNS, [[*names, *rates] for names, rates in table])
    return summary


def _has_splits(rows: Sequence[ManifestRow]) -> bool:
    if all(row.split is None for row in rows):
        return False
    places: dict[str, Split] = {}
    for row in rows:
        if row.split is None or row.split not in SHARES:
            raise InputError(
                f"row {row.row} of the manifest: split must be train, dev or test, or always empty"
            )
        if places.setdefault(row.subject, row.split) is not row.split:
            raise InputError(f"row {row.row} of the manifest: {row.subject} is in two splits")
    return True


def _refuse_overlap(splits: Splits) -> None:
    """Not by their contents, since the headers of different cubes are alike."""
    train, dev, test = (
        tuple(one.presentation for one in splits[split]) for split in (Split.TRAIN, Split.DEV, Split.TEST)
    )
    fold = Fold("all", Cohort({"": train}, test), Cohort({}, dev))
    refuse_overlap(Protocol("the splits", "", (fold,)), compare_contents=False)


def _people(samples: Sequence[Sample]) -> list[str]:
    return sorted({sample.presentation.subject for sample in samples})


def _kind(sample: Sample) -> str:
    """The attack type, or "" for bona fide."""
    return "" if sample.presentation.bona_fide else sample.presentation.attack_type or UNNAMED_ATTACK


def _runs(method: str, splits: Splits) -> Iterator[Run]:
    def run(trained_on: str, detector: SpectralDetector, dev: Sequence[Sample]) -> Run:
        scores = score_samples(detector, method, dev)
        points = () if scores.bona_fide.all() else OPERATING_POINTS
        thresholds = [threshold_at_apcer(scores, point) for point in points]
        return Run(method, trained_on, score_samples(detector, method, splits[Split.TEST]), thresholds)

    if method == ONE_CLASS:
        yield run(NO_ATTACK, fit_one_class(splits[Split.TRAIN]), splits[Split.DEV])
        return
    for kind in sorted(set(map(_kind, splits[Split.TRAIN])) - {""}):
        train, dev = (
            [s for s in splits[split] if _kind(s) in ("", kind)] for split in (Split.TRAIN, Split.DEV)
        )
        if has_both_classes(train):
            yield run(kind, fit_linear(method, train), dev)


def _distributions(run: Run) -> ReportFigure:
    threshold = run.thresholds[0] if run.thresholds else Curve.of(run.test).eer_threshold
    source = (
        f"APCER {OPERATING_POINTS[0]:.0%} on the development people"
        if run.thresholds
        else "these scores' EER"
    )
    return ReportFigure(
        f"Scores of {run.method}, trained on {run.trained_on}",
        plots.distribution_figure(run.test, threshold, "Score"),
        f"The dashed line is the threshold at {source}.",
        {"bona fide": plots.BONA_FIDE} | plots.colours(list(run.test.attack_masks), plots.ATTACK_COLOURS),
    )


def _mean_signatures(samples: Sequence[Sample]) -> ReportFigure:
    usable = [sample for sample in samples if sample.signature is not None]
    attacks = plots.colours(sorted(set(map(_kind, usable)) - {""}), plots.ATTACK_COLOURS)
    figure, axes = plots.blank("Wavelength (nm)", "Mean of the face")
    for kind, colour in ({"": plots.BONA_FIDE} | attacks).items():
        signatures = np.array([sample.signature for sample in usable if _kind(sample) == kind])
        axes.plot(usable[0].wavelengths, signatures.mean(axis=0), ".-", color=colour)
        axes.fill_between(
            usable[0].wavelengths, *np.quantile(signatures, [0.25, 0.75], axis=0), color=colour, alpha=0.15
        )
    return ReportFigure(
        "Mean signatures",
        figure,
        "Over all people. Each strip holds the middle half of the captures.",
        {"bona fide": plots.BONA_FIDE} | attacks,
    )
