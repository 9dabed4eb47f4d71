import csv
import json
import shutil
from itertools import islice
from unittest.mock import patch

import pytest
from click.testing import CliRunner

from bonaface import Verifier
from bonaface.batch import jobs
from bonaface.batch.engines import LOCAL, Threads
from bonaface.cli.main import main
from bonaface.errors import InputError, StoreError
from bonaface.evaluation.archive import score_archive
from bonaface.manifests import read_scores
from bonaface.store.transaction import Transaction
from bonaface.visible.demo import attack_frame, empty_frame, genuine_frame
from bonaface.visible.observing import observer
from tests.captures import encode, on_a_tablet
from tests.models import with_and_without_pair, with_pair


def score(synthetic, out="scores.csv", **settings):
    return score_archive(
        synthetic / "manifest.csv", synthetic / out, store=synthetic / "people.db", **settings
    )


def rows(synthetic):
    with (synthetic / "scores.csv").open() as file:
        return list(csv.DictReader(file))


def interrupt(synthetic, after):
    def progress(done, total):
        yield from islice(done, after)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        score(synthetic, progress=progress)


def assert_rows_are_the_verifiers(synthetic, verifier=None):
    assert rows(synthetic)
    with verifier or Verifier(synthetic / "people.db") as verifier:
        for row in rows(synthetic):
            name, media = row["claimed_id"], synthetic / row["test_label"]
            result = verifier.verify(name, media) if name else verifier.check(media)
            score = None if row["score"] == "nan" else float(row["score"])
            assert (row["verdict"], score) == (result.verdict, result.score)


def test_scores_are_the_verifiers_in_the_manifests_order_and_metrics_reads_them(synthetic):
    score(synthetic)
    assert_rows_are_the_verifiers(synthetic)
    listed = [line.split(",")[0] for line in (synthetic / "manifest.csv").read_text().splitlines()[1:]]
    assert [row["test_label"] for row in rows(synthetic)] == listed
    assert read_scores(synthetic / "scores.csv").bona_fide.sum() == 8


def test_a_list_of_paths_is_judged_as_check_does(synthetic):
    (synthetic / "manifest.csv").write_text("path,score\n0001/day2-1,=1+1\n0002/print,7\n")
    score(synthetic)
    assert_rows_are_the_verifiers(synthetic)
    assert [(row["is_bonafide"], row["extra_score"]) for row in rows(synthetic)] == [("", "'=1+1"), ("", "7")]


def test_an_interrupted_run_resumes(synthetic):
    score(synthetic, "whole.csv")
    interrupt(synthetic, after=5)
    unfinished = synthetic / "scores.csv.unfinished"
    assert not (synthetic / "scores.csv").exists()
    assert unfinished.stat().st_mode & 0o077 == 0
    interrupt(synthetic, after=3)
    assert score(synthetic).resumed == 5 + 3
    assert (synthetic / "scores.csv").read_bytes() == (synthetic / "whole.csv").read_bytes()
    assert not list(synthetic.glob("*unfinished*"))


def test_rows_of_a_changed_file_or_a_changed_store_are_not_taken_over(synthetic):
    interrupt(synthetic, after=12)
    shutil.copyfile(synthetic / "0001/print/0.jpg", synthetic / "0001/day2-1/0.jpg")
    assert score(synthetic).resumed == 11
    assert_rows_are_the_verifiers(synthetic)

    interrupt(synthetic, after=12)
    with Verifier(synthetic / "people.db") as verifier:
        verifier.enroll("0002", synthetic / "0002/day2-1")
    assert score(synthetic).resumed == 0  # The cohort has changed, and it judges everyone.
    assert_rows_are_the_verifiers(synthetic)


def test_a_store_that_changes_during_the_run_stops_it(synthetic):
    def progress(done, total):
        with Verifier(synthetic / "people.db") as verifier:
            verifier.remove("0001")
        yield from done

    with pytest.raises(StoreError, match="changed during the run"):
        score(synthetic, progress=progress)
    assert not (synthetic / "scores.csv").exists()


def test_the_command_reports_rows_that_cannot_be_judged_as_retries(synthetic):
    (synthetic / "manifest.csv").write_text(
        "path;subject\n0001/day2-1;0001\nlost.mp4;0001\n0002/print;nobody\n"
    )
    command = [
        "score",
        synthetic / "manifest.csv",
        "--out",
        synthetic / "scores.csv",
        "--store",
        synthetic / "people.db",
    ]
    result = CliRunner().invoke(main, [*map(str, command), "--json"])
    tally = json.loads(result.stdout)
    assert (tally["retry"], tally["unreadable"], tally["not_enrolled"]) == (2, 1, 1)
    assert result.stderr.count("Warning") == 2
    assert [(row["verdict"], row["score"], row["reasons"]) for row in rows(synthetic)[1:]] == [
        ("retry", "nan", "unreadable"),
        ("retry", "nan", "not_enrolled"),
    ]


def test_a_manifest_of_strangers_is_refused(synthetic):
    (synthetic / "manifest.csv").write_text("path,subject\n0001/print,1\n")
    with pytest.raises(InputError, match="such as '1'"):
        score(synthetic)


@pytest.mark.parametrize("precious", ["manifest.csv", "people.db", "notes.unfinished"])
def test_only_its_own_score_file_is_replaced(synthetic, precious):
    (synthetic / "notes.unfinished").write_text("to do")
    before = (synthetic / precious).read_bytes()
    with pytest.raises(InputError, match="was not written by"):
        score(synthetic, precious.removesuffix(".unfinished"))
    assert (synthetic / precious).read_bytes() == before


def test_a_stranger_does_not_inherit_the_verdict_of_a_row_with_no_subject(synthetic):
    (synthetic / "manifest.csv").write_text("path,subject\n0001/day1-1,\n0001/day1-1,nobody\n")
    score(synthetic)
    assert [row["reasons"] == "not_enrolled" for row in rows(synthetic)] == [False, True]


def test_every_column_of_the_manifest_is_copied(synthetic):
    (synthetic / "manifest.csv").write_text("path,session,split,room\n0001/day2-1,02,Eval,hall\n")
    score(synthetic)
    assert [(row["session"], row["split"], row["room"]) for row in rows(synthetic)] == [
        ("02", "test", "hall")
    ]


def write_stills(folder, subjects):
    """From clear attacks to clearly live faces, so that some rows need the costly cues and some do not."""
    frames = [attack_frame(1, screen=True), on_a_tablet(genuine_frame(9)), empty_frame()]
    frames += [genuine_frame(50, gain) for gain in (1, 0.7, 0.4)] + [genuine_frame(51)[:, ::-1].copy()]
    for number, frame in enumerate(frames):
        (folder / f"{number}.jpg").write_bytes(encode(frame))
    lines = [f"{number}.jpg,{subject}" for number in range(len(frames)) for subject in subjects]
    (folder / "manifest.csv").write_text("\n".join(["path,subject", *lines]))
    return len(lines)


@with_pair
def test_a_local_run_reads_each_file_once_and_runs_dinov2_on_unclear_faces_alone(alice_store, tmp_path):
    count = write_stills(tmp_path, ("alice", ""))
    with (
        patch.object(jobs, "observe", wraps=observer.observe) as observe,
        patch.object(observer, "extract", wraps=observer.extract) as extract,
    ):
        score(tmp_path)
    assert_rows_are_the_verifiers(tmp_path)
    assert observe.call_count == count
    measured = [(len(call.args[2]), call.args[3]) for call in extract.call_args_list]
    assert 0 < sum(faces for faces, names in measured if "class" in names) < count - 2
    assert max(faces for faces, names in measured if "v2" in names) > 1


@with_and_without_pair
def test_an_engine_without_the_store_is_sent_the_unclear_faces_again(alice_store, tmp_path, pair):
    count, passes = write_stills(tmp_path, ("alice", "")), []

    def elsewhere(task, sent):
        passes.append(len(sent))
        return LOCAL(task, sent)

    score(tmp_path, engine=elsewhere)
    assert_rows_are_the_verifiers(tmp_path)
    first, again = passes
    assert (first, 0 < again < count - 2) == (count, pair)


def test_the_store_is_read_for_each_person_and_not_for_each_row(synthetic):
    def reads():
        with patch.object(
            Transaction, "read_state", autospec=True, side_effect=Transaction.read_state
        ) as read_state:
            score(synthetic, engine=Threads(1))
        return read_state.call_count

    of_twelve_rows = reads()
    (synthetic / "manifest.csv").write_text("path,subject\n0001/print,0001\n0002/print,0002\n")
    assert reads() == of_twelve_rows


@with_pair
def test_a_mistyped_store_is_an_error_as_it_is_for_check(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "0.jpg").write_bytes(encode(genuine_frame(0)))
    (tmp_path / "manifest.csv").write_text("path\n0.jpg\n")
    scored, checked = (
        CliRunner().invoke(main, f"{command} --store poeple.db".split()).stderr
        for command in ("score manifest.csv --out scores.csv", "check 0.jpg")
    )
    assert "Error: there is no store" in checked
    assert scored == checked


@with_pair
def test_rows_with_no_subject_need_no_store(tmp_path, nobody):
    write_stills(tmp_path, ("",))
    assert score_archive(tmp_path / "manifest.csv", tmp_path / "scores.csv").live
    assert_rows_are_the_verifiers(tmp_path, nobody)
    assert not list(tmp_path.glob("*.db"))


def test_a_manifests_column_is_not_taken_for_a_part_of_the_judgement(alice_store, tmp_path):
    (tmp_path / "a.jpg").write_bytes(encode(genuine_frame(3)))
    (tmp_path / "m.csv").write_text("path,subject,raw_score,fold\na.jpg,alice,0,1\n")
    score_archive(tmp_path / "m.csv", tmp_path / "s.csv", store=alice_store)
    assert (tmp_path / "s.csv").read_text().splitlines()[0].endswith(",extra_raw_score,extra_fold")
