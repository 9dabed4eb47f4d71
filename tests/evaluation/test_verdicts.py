"""Whichever way a figure is reached, it is a count of the score file's verdicts."""

import csv
import re
from dataclasses import replace

import numpy as np
import pytest

from bonaface.evaluation.breakdown import measure_trials
from bonaface.evaluation.comparison import measure_systems
from bonaface.evaluation.report import one_system, write_report
from bonaface.evaluation.score_metrics import measure_files
from bonaface.evaluation.systems import read_systems
from bonaface.evaluation.trials import Trial
from bonaface.manifests import write_table
from bonaface.metrics import intervals
from bonaface.results import Verdict

# The verdict, its reasons, and on which side of the threshold the score lies, if there is one.
OUTCOMES = [
    ("live", "", 1),
    ("live", "", 0),
    ("attack", "low_score", -1),
    ("retry", "unfamiliar", -1),
    ("retry", "framed", -1),
    ("retry", "no_face", None),
    ("retry", "frozen", 1),
    ("retry", "unreadable", None),
    ("retry", "not_enrolled", None),
]
OVERRULED = ("attack", "partly_not_skin", 1)


@pytest.fixture(autouse=True)
def few_draws(monkeypatch):
    monkeypatch.setattr(intervals, "DRAWS", 10)  # No interval is looked at here.


def random_rows(seed, outcomes):
    random = np.random.default_rng(seed)
    thresholds = random.choice([0.5, 0.65], 2)
    rows = []
    for number in range(random.integers(4, 40)):
        verdict, reasons, side = outcomes[random.integers(len(outcomes)) if number else 0]
        kind, fold = random.choice(["", "", "print", "replay"]), random.integers(2)
        rows.append(
            {
                "claimed_id": random.choice(["ann", "bo", "cy"]),
                "test_label": f"clip {number}",
                "is_bonafide": str(not kind),
                "attack_type": kind,
                "score": None if side is None else thresholds[fold] + side * random.uniform(0.01, 0.4),
                "verdict": verdict,
                "reasons": reasons,
                "threshold": thresholds[fold],
                "fold": f"fold {fold}",
                "light": ("dim", "bright")[number % 2],
            }
        )
    return rows


def saved(path, rows):
    write_table(path, list(rows[0]), [row.values() for row in rows])
    return path


def as_trial(row):
    return Trial(
        name=row["test_label"],
        subject=row["claimed_id"],
        bona_fide=not row["attack_type"],
        verdict=Verdict(row["verdict"]),
        reasons=tuple(row["reasons"].split()),
        groups={"light": row["light"]},
        **{key: row[key] for key in ("attack_type", "score", "threshold", "fold")},
    )


def read(rows):
    return [row for row in rows if row["reasons"] not in ("unreadable", "not_enrolled")]


def count(rows, *verdicts):
    return {"errors": sum(row["verdict"] in verdicts for row in rows), "total": len(rows)}


def share(rows, *verdicts):
    return count(rows, *verdicts)["errors"] / len(rows) if rows else None


def classes(rows):
    return ([row for row in rows if row["is_bonafide"] == word] for word in ("True", "False"))


def check_rates(figures, rows):
    bona_fide, attacks = classes(rows)
    types = {
        kind: [row for row in attacks if row["attack_type"] == kind]
        for kind in {row["attack_type"] for row in attacks}
    }
    assert figures["counts"]["bona_fide"] == count(bona_fide, "attack", "retry")
    assert figures["counts"]["attacks"] == count(attacks, "live")
    assert figures["counts"]["by_type"] == {kind: count(own, "live") for kind, own in types.items()}
    bpcer, pooled = share(bona_fide, "attack", "retry"), share(attacks, "live")
    worst = max((share(own, "live") for own in types.values()), default=None)
    assert (figures["bpcer"], figures["apcer_pooled"], figures["apcer"]) == (bpcer, pooled, worst)
    means = ((bpcer + worst) / 2, (bpcer + pooled) / 2) if bona_fide and attacks else (None, None)
    assert (figures["acer"], figures["hter"]) == means


def check_retries(summary, rows):
    bona_fide, attacks = classes(rows)
    assert summary["counts"]["bona_fide_non_responses"] == count(bona_fide, "retry")
    assert summary["counts"]["attack_non_responses"] == count(attacks, "retry")
    assert (summary["bpnrr"], summary["apnrr"]) == (share(bona_fide, "retry"), share(attacks, "retry"))


def check_report(summary, rows):
    check_rates(summary, rows)
    check_retries(summary, rows)
    parts = {"fold": summary["by_fold"], "claimed_id": summary["by_subject"], **summary["by_group"]}
    for column, groups in parts.items():
        assert groups.keys() == {row[column] for row in rows}
        for value, figures in groups.items():
            members = [row for row in rows if row[column] == value]
            check_rates(figures, members)
            assert figures["retries"] == count(members, "retry")["errors"]
    reasons = one_system.retries(summary).rows
    totals = [sum(row[column] for row in reasons) for column in (1, 2)]
    assert totals == [count(part, "retry")["errors"] for part in classes(rows)]


def check_commands(path, rows, threshold=None):
    """What `metrics` gives with and without the retries, and `compare` with one file and with two."""
    summary = measure_files(path, threshold=threshold)
    check_rates(summary, rows)
    check_retries(summary, rows)
    given = {} if threshold is None else {"a": threshold}
    systems = read_systems([path], ["a"], given, "eer")
    check_report(measure_systems(systems, [])["systems"][0], rows)
    beside_another = measure_systems(systems * 2, [])["systems"][0]
    check_rates(beside_another, rows)
    check_retries(beside_another, rows)
    listed = {row[0]: row[4] for row in one_system.worst_cases_table(systems[0].trials).rows}
    wrong = [row for row in rows if (row["verdict"] == "live") != (row["is_bonafide"] == "True")]
    assert listed == {row["test_label"]: row["verdict"] for row in wrong}


@pytest.mark.parametrize("seed", range(15))
def test_figures_are_those_of_the_verdicts(tmp_path, seed):
    rows = random_rows(seed, [*OUTCOMES, OVERRULED])
    path = saved(tmp_path / "scores.csv", rows)
    check_commands(path, read(rows))
    without = measure_files(path, exclude_non_responses=True)
    check_rates(without, [row for row in rows if row["verdict"] != "retry"])
    check_retries(without, read(rows))


@pytest.mark.parametrize("seed", range(15))
@pytest.mark.parametrize("threshold", [0.3, 0.5, 0.8])
def test_another_threshold_changes_only_the_verdicts_that_came_from_scores(tmp_path, seed, threshold):
    def verdict(row):
        if row["score"] is None or row["reasons"] in ("frozen", "partly_not_skin"):
            return row["verdict"]
        return "live" if row["score"] >= threshold else row["verdict"].replace("live", "attack")

    rows = random_rows(seed, [*OUTCOMES, OVERRULED])
    again = [row | {"verdict": verdict(row)} for row in read(rows)]
    check_commands(saved(tmp_path / "scores.csv", rows), again, threshold)


@pytest.mark.parametrize("seed", range(15))
def test_an_experiment_reports_the_verdicts_that_it_writes(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(one_system, "standard_figures", lambda *_: [])  # They are slow to draw.
    given = random_rows(seed, OUTCOMES)
    summary = write_report(tmp_path, [*map(as_trial, given)], title="", threshold_source="")
    rows = read(csv.DictReader((tmp_path / "scores-eval.csv").read_text().splitlines()))
    check_report(summary, rows)
    check_commands(tmp_path / "scores-eval.csv", rows)
    printed = re.search(r"Bona fide retries.*?</tr>", (tmp_path / "report.html").read_text("utf-8"), re.S)[0]
    retries = count(next(classes(rows)), "retry")
    assert "{errors} of {total}".format(**retries) in printed or not retries["total"]
    # The file that `score` would write of the same trials gives the same curve.
    assert measure_files(saved(tmp_path / "door.csv", given))["auc"] == summary["auc"]


def test_only_another_programs_scores_are_said_to_need_negating(tmp_path):
    rows = [
        {"label": "bonafide", "score": 0.1, "threshold": 0.5, "verdict": "attack"},
        {"label": "attack", "score": 0.9, "threshold": 0.5, "verdict": "live"},
    ]
    plain = [{"label": row["label"], "score": row["score"], "threshold": 0.5} for row in rows]
    for table, foreign in ((rows, False), (plain, True)):
        path = saved(tmp_path / "scores.csv", table)
        systems = read_systems([path], [], {}, "eer")
        summaries = [measure_files(path), measure_systems(systems, [])]
        summaries.append(measure_systems([*systems, replace(systems[0], name="twin")], []))
        assert ["negate" in summary["warnings"][0] for summary in summaries] == [foreign] * 3
    (warning,) = measure_trials(systems[0].trials, "")["warnings"]
    assert "worse than guessing" in warning and "negate" not in warning
