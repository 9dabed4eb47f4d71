import numpy as np
import pytest

from bonaface import Verifier
from bonaface.errors import InputError
from bonaface.visible.demo import attack_frame, genuine_frame
from bonaface.visible.judging import records
from tests.captures import QUICK
from tests.store.stores import can_commit, contents

MISSED = np.fliplr(genuine_frame(50))[:, 150:490]  # It stands for an attack that passes.


def store(path, seed, *names):
    verifier = Verifier(path, recipe=QUICK)
    for number, name in enumerate(names):
        verifier.enroll(name, genuine_frame(seed + number))
    return verifier


def set_threshold(verifier, threshold):
    with verifier.store.writing() as db:
        db.set_threshold(threshold)


def test_an_export_by_name_keeps_their_taught_attacks_and_the_threshold(tmp_path):
    source = store(tmp_path / "source.db", 0, "alice", "bob")
    assert source.verify("alice", MISSED)
    source.teach(MISSED, attack_type="print", shows="alice")
    source.teach(attack_frame(7), attack_type="of someone unknown")
    set_threshold(source, 0.7)
    assert source.export_to(tmp_path / "alice.db", "alice") == ["alice"]
    target = Verifier(tmp_path / "target.db")
    assert target.import_from(tmp_path / "alice.db") == ["alice"]
    result = target.verify("alice", MISSED)
    assert result.cues["taught attacks"] == source.verify("alice", MISSED).cues["taught attacks"] < 0
    assert (bool(result), result.threshold, target.lessons()) == (False, 0.7, {"print": 1})


@pytest.mark.parametrize(("ours", "theirs"), [(0.8, 0.7), (0.7, 0.8), (0.8, None)])
def test_the_stricter_threshold_holds_after_an_import(alice, tmp_path, ours, theirs):
    alice.export_to(tmp_path / "copy.db")
    set_threshold(alice, ours)
    set_threshold(Verifier(tmp_path / "copy.db"), theirs)
    alice.import_from(tmp_path / "copy.db")
    assert alice.check(genuine_frame(50)).threshold == 0.8
    assert len(alice.subject("alice").enrolments) == 1


def test_namesakes_are_merged_only_on_request(tmp_path):
    ours = store(tmp_path / "ours.db", 0, "alice")
    store(tmp_path / "theirs.db", 10, "bob", "alice")
    before = contents(ours.store)
    with pytest.raises(InputError, match="someone called 'alice'"):
        ours.import_from(tmp_path / "theirs.db")
    assert contents(ours.store) == before
    assert ours.import_from(tmp_path / "theirs.db", merge=True) == ["bob", "alice"]
    assert len(ours.subject("alice").enrolments) == 2


def test_an_export_holds_no_lock_on_its_source_while_it_writes(alice, tmp_path, monkeypatch):
    original, writes = records.enrolled, []

    def enrolled(record, name):
        writes.append(can_commit(alice.store.path))
        return original(record, name)

    monkeypatch.setattr(records, "enrolled", enrolled)
    alice.export_to(tmp_path / "out.db")
    assert writes == [True]
