import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

from bonaface.errors import InputError
from bonaface.evaluation.breakdown import measure_trials
from bonaface.evaluation.report import ReportFigure, ReportTable, write_report
from bonaface.evaluation.score_metrics import measure_files
from bonaface.evaluation.trials import Trial
from bonaface.manifests import Label, ManifestRow, read_table
from bonaface.results import Reason, Result, Verdict

LIVE, ATTACK, RETRY = Verdict.LIVE, Verdict.ATTACK, Verdict.RETRY
ROWS = [
    ("ann", "", LIVE, 0.9),
    ("ann", "", RETRY, 0.9),
    ("ann", "print", LIVE, 0.6),
    ("ann", "replay", RETRY, 0.95),
    ("bo", "", ATTACK, 0.4),
    ("bo", "", LIVE, 0.7),
    ("bo", "print", ATTACK, 0.1),
    ("bo", "replay", ATTACK, 0.3),
]
TRIALS = [
    Trial(
        name=f"clip-{index}",
        subject=subject,
        bona_fide=not attack_type,
        attack_type=attack_type,
        verdict=verdict,
        score=score,
        threshold=0.5,
        reasons=("blur",) * (verdict is RETRY),
        fold=f"fold of {subject}",
        groups={"light": ("dim", "bright")[index % 2]},
    )
    for index, (subject, attack_type, verdict, score) in enumerate(ROWS)
]


def report(folder, trials, **options):
    summary = write_report(folder, trials, title="Test", threshold_source="set beforehand", **options)
    return summary, (folder / "report.html").read_text(encoding="utf-8")


def test_verdicts_are_what_is_counted():
    summary = measure_trials(TRIALS, "given")
    assert (summary["bpcer"], summary["apcer_by_type"]) == (0.5, {"print": 0.5, "replay": 0})
    assert summary["retry_reasons"] == {"blur": {"bona_fide": 1, "attacks": 1}}
    assert summary["over_folds"]["acer"] == pytest.approx({"mean": 0.5, "deviation": 0.125**0.5})
    assert [row["eer"] for row in summary["by_subject"].values()] == [0.5, 0]
    assert summary["per_person_eer"] == summary["at_each_persons_eer"]["hter"] == 0.25
    assert summary["by_group"]["light"]["dim"]["counts"]["attacks"] == {"errors": 1, "total": 2}


@pytest.mark.parametrize(("other_threshold", "reported"), [(0.5, 0.5), (0.65, 0)])
def test_the_score_file_reproduces_the_figures(tmp_path, other_threshold, reported):
    trials = [*TRIALS[:4], *(trial.at(other_threshold) for trial in TRIALS[4:])]
    summary, page = report(tmp_path, trials, dev_trials=TRIALS[:4])
    assert json.loads((tmp_path / "metrics.json").read_text())["threshold"] == reported
    files = tmp_path / "scores-dev.csv", tmp_path / "scores-eval.csv"
    again = measure_files(*files, threshold=reported)
    for name in ("apcer", "apcer_by_type", "bpcer", "acer", "hter", "eer", "auc", "intervals"):
        assert (again[name], again["dev"][name]) == (summary[name], summary["dev"][name])
    assert measure_files(files[1])["counts"] == summary["counts"]
    assert "set beforehand" in page and "image/jpeg" not in page


def test_names_stay_text_and_the_page_loads_nothing(tmp_path):
    name = "=<script>$\\x$</script>"
    trials = [
        replace(trial, name=name, subject=name, attack_type=trial.attack_type and name, groups={name: name})
        for trial in TRIALS
    ]
    _, page = report(
        tmp_path,
        trials,
        facts={name: name},
        tables=[ReportTable(name, [name], [[name]])],
        figures=[ReportFigure(name, Figure())],
        thumbnail=lambda trial: np.zeros((300, 200, 3), np.uint8),
    )
    assert "<script" not in page and "&lt;script&gt;" in page
    sources = re.findall(r'src="([^;"]*)', page)
    assert sorted(sources) == ["data:image/jpeg"] * 2 + ["data:image/svg+xml"] * 5
    assert set(read_table(tmp_path / "scores-eval.csv", ["score"]).text("claimed_id")) == {name}
    assert ",=" not in (tmp_path / "scores-eval.csv").read_text()


@pytest.mark.parametrize(("rows", "bpcer"), [([0], 0), ([1, 3], 1), ([2], None)])
def test_a_run_with_little_to_count_still_has_a_report(tmp_path, rows, bpcer):
    summary, page = report(tmp_path, [TRIALS[row] for row in rows])
    assert summary["bpcer"] == bpcer
    assert "Score distributions" in page


def test_no_threshold_undoes_a_retry_whose_score_passed():
    verdicts = [trial.at(0).verdict for trial in TRIALS]
    assert verdicts == [LIVE, RETRY, LIVE, RETRY, LIVE, LIVE, LIVE, LIVE]


def test_a_trial_comes_from_a_result_or_from_the_lack_of_one():
    probe = ManifestRow(Path("a.mp4"), "ann", Label.BONA_FIDE, session="01")
    result = Result(media="", verdict=ATTACK, score=0.1, threshold=0.5, reasons=(Reason.LOW_SCORE,))
    judged, lost = Trial.of(probe, result), Trial.of(probe, "unreadable")
    assert (judged.margin, judged.reasons, judged.groups) == (-0.4, ("low_score",), {"session": "01"})
    assert (lost.verdict, lost.reasons, lost.read, lost.wrong) == (RETRY, ("unreadable",), False, False)


@pytest.mark.parametrize("score", [None, float("nan"), 0.1])
def test_live_needs_a_score_that_passes(score):
    with pytest.raises(InputError):
        replace(TRIALS[0], score=score)


def test_an_attack_needs_a_score_that_fails():
    with pytest.raises(InputError, match="contradicts"):
        replace(TRIALS[0], verdict=ATTACK)


def unread(trial, reason="unreadable"):
    return replace(trial, verdict=RETRY, score=None, threshold=None, reasons=(reason,))


@pytest.mark.parametrize("reason", ["unreadable", "not_enrolled"])
def test_trials_that_were_never_read_change_no_figure(reason):
    clean = measure_trials(TRIALS, "given")
    found = measure_trials([*TRIALS, *(unread(trial, reason) for trial in TRIALS)], "given")
    assert {name for name in clean if found[name] != clean[name]} == {"unread", "retry_reasons", "warnings"}


@pytest.mark.parametrize("bona_fide_too", [False, True])
def test_a_class_that_was_never_read_has_no_rate(tmp_path, bona_fide_too):
    trials = [unread(trial) if bona_fide_too or not trial.bona_fide else trial for trial in TRIALS]
    summary, page = report(tmp_path, trials)
    assert (summary["apcer"], summary["acer"], summary["unread"]["attacks"]) == (None, None, 4)
    assert re.search(r"APCER, worst type</h3>\s*<p[^>]*>\N{EN DASH}</p>\s*<p>Nothing to count", page)
    assert "4 attack trials were never read" in page
    assert len(read_table(tmp_path / "scores-eval.csv", ["score"]).rows) == len(TRIALS)
    assert measure_files(tmp_path / "scores-eval.csv", threshold=0.5)["apnrr"] is None


def test_the_worst_cases_are_counted_linked_and_all_listed(tmp_path):
    accepted = [replace(TRIALS[2], name=f"print-{n}", score=0.5 + n / 100) for n in range(12)]
    rule = "Judged as `bonaface check` judges."
    _, page = report(tmp_path, [TRIALS[0], TRIALS[6], *accepted], facts={"Protocol": rule})
    assert "12 trials were accepted. These are the worst 8." in page
    assert page.index('href="#worst-cases"') < page.index("<main>") < page.index('id="worst-cases"')
    assert 'href="worst-cases.csv"' in page
    listed = read_table(tmp_path / "worst-cases.csv", ["presentation"]).text("presentation")
    assert listed == [trial.name for trial in reversed(accepted)]
    assert "<code>bonaface check</code>" in page and "`" not in page


def test_an_earlier_runs_development_scores_do_not_outlive_it(tmp_path):
    report(tmp_path, TRIALS, dev_trials=TRIALS)
    report(tmp_path, TRIALS)
    assert not (tmp_path / "scores-dev.csv").exists()
    (tmp_path / "scores-dev.csv").write_text("another tool's")
    report(tmp_path, TRIALS)
    assert (tmp_path / "scores-dev.csv").exists()
