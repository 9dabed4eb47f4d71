import json
import subprocess
import sys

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
    assert (found["apcer"], found["bpcer"], found["bpnrr"], found["eer"]) == (1, 0.5, 0.5, 0.5)
    assert (found["match_threshold"], found["iapar"], found["riapar"]) == (7, 0.5, 1)
    assert "these same scores" in found["dev"]["threshold_source"]


def test_non_responses_can_be_left_out(held_out):
    found = figures(held_out, "--threshold", 4.5, "--non-responses", "exclude", "--no-intervals")
    assert (found["bpcer"], found["intervals"], found["threshold_source"]) == (0, None, "given by the user")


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


DOOR = """claimed_id,test_label,is_bonafide,attack_type,score,verdict,reasons,threshold,frames_used,error
a,1,True,,0.9,live,,0.65,1,
a,2,True,,0.6,retry,unfamiliar,0.65,1,
b,3,True,,nan,retry,no_face,0.65,0,
b,4,True,,0.8,live,,{0},1,
b,5,True,,nan,retry,unreadable,,0,gone
a,6,False,print,0.7,live,,0.65,1,
b,7,False,print,0.2,attack,low_score,{0},1,
c,8,False,print,nan,retry,not_enrolled,,0,
"""


@pytest.mark.parametrize(("second", "reported"), [(0.65, 0.65), (0.75, 0)])
def test_a_file_that_score_wrote_gives_the_doors_own_rates(tmp_path, second, reported):
    (tmp_path / "door.csv").write_text(DOOR.format(second))
    found = figures(tmp_path / "door.csv")
    assert (found["threshold"], found["apcer"], found["bpcer"]) == (reported, 1 / 2, 2 / 4)
    assert found["threshold_source"].startswith("the file's own")
    assert found["unread"] == {"bona_fide": 1, "attacks": 1}
    assert "Warning: 1 bona fide and 1 attack trials were never read" in run(tmp_path / "door.csv").stdout


def test_a_files_own_threshold_gives_way_to_the_options(tmp_path):
    (tmp_path / "door.csv").write_text(DOOR.format(0.65))
    assert figures(tmp_path / "door.csv", "--threshold", 0.5)["bpcer"] == 1 / 4
    assert figures(tmp_path / "door.csv", "--criterion", "eer")["threshold_source"].startswith("eer")
    assert figures(tmp_path / "door.csv", "--non-responses", "exclude")["bpcer"] == 0


def test_a_passing_score_that_was_overruled_is_still_a_refusal(tmp_path):
    (tmp_path / "door.csv").write_text(DOOR.format(0.65).replace("0.7,live", "0.7,attack"))
    assert figures(tmp_path / "door.csv")["apcer"] == 0


@pytest.mark.parametrize("cells", ["0.1,live", ",Live"])
def test_a_live_verdict_without_a_passing_score_is_named(tmp_path, cells):
    (tmp_path / "door.csv").write_text(DOOR.format(0.65).replace("0.7,live", cells))
    assert "row 7: its verdict is live, but" in run(tmp_path / "door.csv").stderr


def test_a_score_without_its_threshold_is_named(tmp_path):
    (tmp_path / "door.csv").write_text(DOOR.format(""))
    assert "row 5: it has a score but no threshold" in run(tmp_path / "door.csv").stderr


def test_it_needs_none_of_the_heavy_libraries(dev):
    absent = ["scipy", "sklearn", "matplotlib", "jinja2", "pandas", "cv2", "onnxruntime"]
    program = (
        f"import sys; sys.modules.update(dict.fromkeys({absent})); from bonaface.cli.main import main; main()"
    )
    command = [sys.executable, "-c", program]
    assert "BPCER" in subprocess.check_output([*command, "metrics", dev], text=True)
    compared = subprocess.run([*command, "compare", dev, "--out", dev.parent], capture_output=True, text=True)
    assert (compared.returncode, "bonaface[reports]" in compared.stderr) == (2, True)


def test_a_threshold_is_never_applied_on_another_scale(tmp_path):
    header = "is_bonafide,score,raw_score,threshold\n"
    (margins := tmp_path / "margins.csv").write_text(header + "True,0.2,0.8,0.6\nFalse,-0.2,0.3,0.5\n")
    (raw := tmp_path / "raw.csv").write_text(header + "True,0.8,0.8,0.6\nFalse,0.3,0.3,0.6\n")
    for words in ([margins, "--threshold", 0.6], [margins, "--threshold", 0], [margins, raw], [raw, margins]):
        assert figures(*words)["acer"] == 0
    for file, threshold in ((margins, 0.6), (raw, margins)):
        words = ["compare", file, "--threshold", threshold, "--out", tmp_path / "out", "--json"]
        assert json.loads(CliRunner().invoke(main, list(map(str, words))).stdout)["systems"][0]["acer"] == 0
