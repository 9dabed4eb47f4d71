import json
import shutil

import pytest
from click.testing import CliRunner

from bonaface import Verifier
from bonaface.batch.engines import LOCAL
from bonaface.cli.main import main
from bonaface.errors import InputError
from bonaface.evaluation.datasets import open_dataset
from bonaface.evaluation.experiment import run_experiment
from bonaface.evaluation.score_metrics import measure_files
from bonaface.recipes.files import read_recipe
from bonaface.visible.demo import empty_frame, genuine_frame
from tests.evaluation.synthetic import trials, use_splits, write_clip
from tests.models import with_and_without_pair, with_pair


class Counting:
    """An engine that notes its jobs, and is interrupted after `limit` of them."""

    def __init__(self, limit=None):
        self.jobs, self.limit = [], limit

    def __call__(self, task, jobs):
        for place, outcome in LOCAL(task, jobs):
            if len(self.jobs) == self.limit:
                raise KeyboardInterrupt
            self.jobs.append(jobs[place])
            yield place, outcome


def run(synthetic, model="one-class", **settings):
    recipe = read_recipe(synthetic / f"{model}.toml")
    return run_experiment(synthetic, synthetic / "out", recipe=recipe, cache=synthetic / "cache", **settings)


def table(summary, title):
    (found,) = [table for table in summary["tables"] if table["title"].startswith(title)]
    return {row[0]: dict(zip(found["columns"], row, strict=True)) for row in found["rows"]}


def assert_scores_are_the_verifiers(synthetic, model, site):
    run(synthetic, model, site=site)
    reported, dataset = trials(synthetic / "out"), open_dataset(synthetic)
    fold = dataset.protocol("cross-day").folds[0]
    compared = []
    for number, cohort in enumerate([fold.test] if site else fold.test.solo()):
        with Verifier(synthetic / f"{number}.db", recipe=synthetic / f"{model}.toml") as verifier:
            for subject, items in cohort.enrolment.items():
                verifier.enroll(subject, *(item.path for item in items))
            for probe in cohort.probes:
                result, row = (
                    verifier.verify(probe.subject, probe.path),
                    reported[fold.name, dataset.name_of(probe)],
                )
                compared.append(result.score)
                assert (row["verdict"], row["reasons"]) == (result.verdict, " ".join(result.reasons))
                assert (raw_score(row), float(row["threshold"])) == (result.score, result.threshold)
    assert len(compared) == 8
    return compared


def raw_score(row):
    return None if row["raw_score"] in ("", "nan") else float(row["raw_score"])


@pytest.mark.parametrize(("model", "site"), [("contrast", False), ("contrast", True), ("one-class", False)])
def test_scores_are_the_verifiers(synthetic, model, site):
    assert len(set(assert_scores_are_the_verifiers(synthetic, model, site))) == 8


@with_and_without_pair
def test_the_default_presets_scores_are_the_verifiers(synthetic):
    assert len(set(assert_scores_are_the_verifiers(synthetic, "default", site=True)) - {None}) >= 4


@with_pair
def test_strangers_are_judged_as_check_judges_them_with_no_store(synthetic, nobody):
    run(synthetic, "default", protocol="strangers")
    verifier = Verifier(recipe=synthetic / "default.toml")
    reported = {
        name: (row["verdict"], raw_score(row)) for (_, name), row in trials(synthetic / "out").items()
    }
    results = {name: verifier.check(synthetic / name) for name in reported}
    assert reported == {name: (result.verdict, result.score) for name, result in results.items()}
    assert len(reported) == 12
    assert {"live", "attack"} <= {verdict for verdict, _ in reported.values()}


def test_strangers_without_the_pair_are_refused_before_any_extraction(synthetic):
    with pytest.raises(InputError, match="needs the MiniFASNet pair"):
        run(synthetic, "default", protocol="strangers", engine=(engine := Counting()))
    assert engine.jobs == []


def test_an_interrupted_run_resumes_and_other_protocols_share_its_features(synthetic):
    first, second, third = Counting(limit=5), Counting(), Counting()
    with pytest.raises(KeyboardInterrupt):
        run(synthetic, engine=first)
    run(synthetic, engine=second)
    assert len(second.jobs) == 12 - 5
    assert not set(first.jobs) & set(second.jobs)
    use_splits(synthetic)
    run(synthetic, engine=third, protocol="split", studies=["kernels"])
    assert third.jobs == []


def test_the_cache_follows_the_files_and_the_recipe(synthetic):
    run(synthetic)
    shutil.rmtree(synthetic / "0001/day1-1")
    write_clip(synthetic / "0001/day1-1", [genuine_frame(500), genuine_frame(501)])
    run(synthetic, engine=(changed := Counting()))
    assert [job.path for job in changed.jobs] == [synthetic / "0001/day1-1"]

    recipe = synthetic / "one-class.toml"
    recipe.write_text(recipe.read_text().replace('region = "R1"', 'region = "R2"'))
    run(synthetic, engine=(other := Counting()))
    assert len(other.jobs) == 12


def test_the_cache_is_private_and_keeps_no_store(synthetic):
    run(synthetic)
    assert (synthetic / "cache").stat().st_mode & 0o077 == 0
    assert {(file.suffix, file.stat().st_mode & 0o077) for file in (synthetic / "cache").iterdir()} == {
        (".db", 0)
    }


def test_unreadable_files_and_refused_enrolments_are_retries(synthetic):
    (synthetic / "0001/print/0.jpg").write_bytes(b"not an image")
    shutil.rmtree(synthetic / "0001/screen")
    shutil.rmtree(synthetic / "0002/day1-1")
    write_clip(synthetic / "0002/day1-1", [empty_frame()])
    summary = run(synthetic, studies=["aggregation"])
    reasons = {
        key: row["reasons"] for key, row in trials(synthetic / "out").items() if row["verdict"] == "retry"
    }
    assert reasons == {
        **{(f"session {day}", f"0001/{name}"): "unreadable" for day in "12" for name in ("print", "screen")},
        **{
            ("session 1", f"0002/{name}"): "enrolment_refused"
            for name in ("day2-1", "day2-2", "print", "screen")
        },
        ("session 2", "0002/day1-1"): "no_face",
    }
    assert list(table(summary, "Files")) == ["0001/print", "0001/screen"]
    assert table(summary, "People")["0002"]["Cause"].startswith("0002/day1-1: too few usable faces")
    assert str(synthetic) not in (synthetic / "out/report.html").read_text()


def test_people_with_nothing_to_enrol_from_are_reported(synthetic):
    use_splits(synthetic)
    with (synthetic / "manifest.csv").open("a") as manifest:
        manifest.write("\nelsewhere.mp4,0003,bonafide,,2,test")
    summary = run(synthetic)
    assert summary["retry_reasons"] == {"not_enrolled": {"bona_fide": 1, "attacks": 0}}
    assert list(table(summary, "People")) == ["0003"]


def test_a_protocol_that_gives_nobody_an_enrolment_is_refused_before_any_extraction(synthetic):
    rows = "0001/day1-1,0001,bonafide,enrol\n0002/day1-1,0002,bonafide,test\n0002/print,0002,attack,test"
    (synthetic / "manifest.csv").write_text(f"path,subject,label,split\n{rows}")
    with pytest.raises(InputError, match="nobody could be enrolled"):
        run(synthetic)
    assert not (synthetic / "out").exists()


@pytest.mark.parametrize(
    ("lost", "message"),
    [
        (["day1-1"], "nobody could be enrolled.*0002/day1-1"),
        (["day2-1", "day2-2", "print", "screen"], "none of the probes could be read, such as 0002/"),
    ],
)
def test_a_run_in_which_nothing_could_be_judged_is_an_error(synthetic, lost, message):
    use_splits(synthetic)
    for name in lost:
        shutil.rmtree(synthetic / "0002" / name)
    with pytest.raises(InputError, match=message):
        run(synthetic, criterion="product")
    assert not (synthetic / "out/report.html").exists()


def test_a_development_set_sets_the_threshold_unless_the_products_is_asked_for(synthetic):
    use_splits(synthetic)
    summary = run(synthetic, "contrast")
    again = measure_files(synthetic / "out/scores-dev.csv", synthetic / "out/scores-eval.csv")
    assert summary["threshold_source"] == "eer on each fold's development set"
    assert (summary["threshold"], summary["hter"]) == (again["threshold"], again["hter"])
    own = read_recipe(synthetic / "contrast.toml").policy.threshold
    assert run(synthetic, "contrast", criterion="product")["threshold"] == own != summary["threshold"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"criterion": "eer"}, "no development set"),
        ({"criterion": "best"}, "unknown criterion"),
        ({"studies": ["kernel"]}, "no study 'kernel'"),
        ({"views": ["R9"]}, "no view 'R9'; choose from R1, context"),
        ({"threshold": float("nan")}, "finite"),
        ({"system": "minifasnet"}, "do not go with --system"),
        ({"protocol": "grandtest"}, "no protocol"),
    ],
)
def test_bad_settings_are_refused_before_any_extraction(synthetic, settings, message):
    with pytest.raises(InputError, match=message):
        run(synthetic, **settings)
    assert not (synthetic / "cache").exists()


def test_the_studies_agree_with_the_run_and_with_each_other(synthetic):
    summary = run(synthetic, studies=["kernels", "sparsity", "aggregation", "baselines"])
    kernels, sparsity, fusion = (table(summary, title) for title in ("Kernels", "Sparsity", "Aggregation"))
    assert list(kernels) == ["R1", "context", "All views"]
    assert kernels["All views"]["AUC"] == sparsity["3"]["AUC"] == fusion["Mean of raw scores"]["AUC"]
    assert fusion["Mean of probabilities"]["EER"] == f"{100 * summary['per_person_eer']:.2f}"
    assert [sparsity[size]["Frames kept"] for size in ("2", "3", "Dense")] == ["2.0", "3.0", "4.0"]
    assert list(table(summary, "Baselines")) == [
        "SVDD",
        "Kernel PCA",
        "Gaussian process",
        "Fisher null-space",
    ]


def test_the_command_writes_a_report_with_faces_only_on_request(synthetic):
    command = [
        "evaluate",
        synthetic / "manifest.csv",
        "--out",
        synthetic / "out",
        "--cache",
        synthetic / "cache",
    ]
    command = [*map(str, command), "--recipe", str(synthetic / "one-class.toml")]
    plain = CliRunner().invoke(main, [*command, "--study", "all"])
    assert "Kernels (the paper's Table I)" in plain.output
    assert "image/jpeg" not in (synthetic / "out/report.html").read_text()

    result = CliRunner().invoke(
        main, [*command, "--thumbnails", "--json", "--frames", "3", "--view", "context"]
    )
    assert json.loads(result.stdout) == json.loads((synthetic / "out/metrics.json").read_text())
    assert json.loads(result.stdout)["facts"]["Frames"] == "Up to 3 an enrolment and 3 a probe"
    assert json.loads(result.stdout)["facts"]["Views"] == "context"
    assert "image/jpeg" in (synthetic / "out/report.html").read_text()

    refused = CliRunner().invoke(main, [*command, "--address", "127.0.0.1:6379"])
    assert (refused.exit_code, "--engine ray" in refused.output) == (2, True)


@pytest.mark.parametrize("name", ["scores-eval.csv", "scores-dev.csv", "metrics.json", "report.html"])
def test_another_systems_file_is_kept_and_stops_the_run_before_it_starts(synthetic, name):
    use_splits(synthetic)
    theirs, engine = "claimed_id,test_label,is_bonafide,attack_type,score\n", Counting()
    (synthetic / "out").mkdir()
    (synthetic / "out" / name).write_text(theirs)
    with pytest.raises(InputError, match=f"{name} exists"):
        run(synthetic, engine=engine)
    assert (engine.jobs, (synthetic / "out" / name).read_text()) == ([], theirs)


def test_without_a_cache_features_are_kept_only_until_the_run_has_finished(synthetic, own_cache):
    def features():
        return [file for folder in (synthetic, own_cache.parent) for file in folder.rglob("features.db*")]

    recipe = read_recipe(synthetic / "one-class.toml")
    with pytest.raises(KeyboardInterrupt):
        run_experiment(synthetic, synthetic / "out", recipe=recipe, engine=Counting(limit=5))
    assert [file.is_relative_to(synthetic / "out") for file in features()] == [True]
    run_experiment(synthetic, synthetic / "out", recipe=recipe, engine=(second := Counting()))
    assert (len(second.jobs), features()) == (12 - 5, [])
