import operator
import os
import threading
from functools import partial

import pytest

from bonaface import machine


@pytest.mark.parametrize(
    ("groups", "files", "expected"),
    [
        ("0::/", {"cpu.max": "200000 100000"}, 2),
        ("0::/", {"cpu.max": "150000 100000"}, 2),
        ("0::/", {"cpu.max": "10000 100000"}, 1),
        ("0::/", {"cpu.max": "max 100000"}, 64),
        ("0::/", {"cpu.max": "12800000 100000"}, 64),
        ("0::/pod/app", {"pod/cpu.max": "300000 100000", "pod/app/cpu.max": "max 100000"}, 3),
        ("2:cpu,cpuacct:/docker/1", {"cpu/cpu.cfs_quota_us": "400000", "cpu/cpu.cfs_period_us": "100000"}, 4),
        ("2:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 64),
        (None, {}, 64),
    ],
)
def test_a_cpu_quota_limits_the_cores(groups, files, expected, tmp_path, monkeypatch):
    for name, text in (files | ({"own": groups} if groups else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(machine, "CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(os, "process_cpu_count", lambda: 64)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    assert machine.cores.__wrapped__() == expected


def test_work_that_spreads_its_own_work_finishes_in_order():
    def row(start):
        return list(machine.parallel_map(int, range(start, start + 5)))

    assert list(machine.parallel_map(row, range(0, 100, 5))) == [[*range(n, n + 5)] for n in range(0, 100, 5)]


@pytest.mark.parametrize("place", range(3))
def test_an_error_reaches_the_caller(place):
    with pytest.raises(ZeroDivisionError):
        list(machine.parallel_map(partial(divmod, 1), [n - place for n in range(3)]))


def test_work_begins_while_later_items_are_still_being_made(monkeypatch):
    monkeypatch.setattr(machine, "cores", lambda: 2)
    begun = threading.Event()

    def jobs():
        yield begun.set
        yield partial(bool, begun.wait(timeout=30))
        yield from (partial(int, number) for number in range(20))

    assert list(machine.parallel_map(operator.call, jobs())) == [None, True, *range(20)]


def test_long_work_holds_up_no_other_caller(monkeypatch):
    monkeypatch.setattr(machine, "cores", lambda: 2)
    release = threading.Event()
    slow = machine.parallel_map(release.wait, [30] * 50)
    assert list(machine.parallel_map(int, range(5))) == [*range(5)]
    release.set()
    assert all(slow)
