import json

import pytest
from click.testing import CliRunner

from bonaface.cli.main import main

HEADER = "claimed_id,test_label,is_bonafide,attack_type,score,match_score\n"


def run(*arguments):
    return CliRunner().invoke(main, ["metrics", *map(str, arguments)])


def figures(*arguments):
    result = run(*arguments, "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


@pytest.fixture
def dev(tmp_path):
    (tmp_path / "dev.csv").write_text(HEADER + "a,1,True,,3,7\nb,2,False,print,1,9\n")
    return tmp_path / "dev.csv"


@pytest.fixture
def held_out(tmp_path):
    rows = "c,1,True,,5,8\nc,2,True,,nan,8\nd,3,False,print,4,9\nd,4,False,\x1b[2Jmask,2.5,6\n"
    (tmp_path / "eval.csv").write_text(HEADER + rows)
    return tmp_path / "eval.csv"


@pytest.mark.parametrize("criterion", ["bpcer20", "far", "eer", "min-hter"])
def test_bobs_reference_values_are_reproduced(data, criterion):
    expected = json.loads((data / "bob-scores/expected.json").read_text())[criterion]
    found = figures(data / "bob-scores/scores-dev.csv", "--criterion", criterion)
    assert found["apcer_by_type"] == expected["apcer_per_pai"]
    assert [found[name] for name in ("threshold", "apcer", "bpcer", "acer")] == pytest.approx(
        [expected[name] for name in ("threshold", "apcer", "bpcer", "acer_derived")], abs=1e-12
    )


def test_the_first_file_sets_thresholds_for_the_last(dev, held_out):
    found = figures(dev, held_out)
    assert (found["threshold"], found["threshold_source"]) == (2, "eer, chosen on dev.csv")
    assert (found["apcer"], found["bpcer"], found["bpnrr"], found["eer"]) == (1, 0, 0.5, 0)
    assert (found["match_threshold"], found["iapar"], found["riapar"]) == (7, 0.5, 0.5)
    assert "these same scores" in found["dev"]["threshold_source"]


def test_non_responses_can_count_as_refusals(held_out):
    found = figures(held_out, "--threshold", 4.5, "--non-responses", "refuse", "--no-intervals")
    assert (found["bpcer"], found["intervals"], found["threshold_source"]) == (0.5, None, "given by the user")


def test_the_text_labels_both_apcers_and_cannot_steer_the_terminal(dev, held_out):
    output = CliRunner().invoke(main, ["metrics", str(dev), str(held_out)], color=True).output
    assert "APCER, worst type" in output and "APCER, pooled" in output and "RIAPAR" in output
    assert "\x1b" not in output


def test_a_written_file_gives_the_same_figures(held_out, tmp_path):
    original = figures(held_out, "--write", tmp_path / "copy.csv")
    assert figures(tmp_path / "copy.csv") | {"file": ""} == original | {"file": ""}
    assert run(held_out, "--write", held_out).exit_code == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--threshold", "nan"], "finite number"),
        (["--threshold", "1", "--criterion", "eer"], "not both"),
        (["--criterion", "best"], "unknown criterion"),
        (["--criterion", "far", "--far-value", "5"], "fraction from 0 to 1"),
        (["missing.csv"], "cannot read missing.csv"),
    ],
)
def test_misuse_is_one_message(dev, options, message):
    result = run(dev, *options)
    assert result.exit_code == 2
    assert message in result.stderr
