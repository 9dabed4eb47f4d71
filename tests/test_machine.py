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


def test_jobs_that_spread_their_own_work_finish_in_order():
    def row(start):
        return machine.side_by_side(partial(int, start + n) for n in range(5))

    assert machine.side_by_side(partial(row, 5 * n) for n in range(20)) == [
        [*range(start, start + 5)] for start in range(0, 100, 5)
    ]


@pytest.mark.parametrize("place", range(3))
def test_a_jobs_error_reaches_the_caller(place):
    with pytest.raises(ZeroDivisionError):
        machine.side_by_side(partial(divmod, 1, n - place) for n in range(3))


def test_jobs_begin_while_later_ones_are_still_being_made(monkeypatch):
    monkeypatch.setattr(machine, "cores", lambda: 2)
    begun = threading.Event()

    def jobs():
        yield begun.set
        yield partial(bool, begun.wait(timeout=30))
        yield from (partial(int, number) for number in range(20))

    assert machine.as_they_come(jobs()) == [None, True, *range(20)]


def test_an_error_in_making_a_job_leaves_the_cores_free():
    with pytest.raises(ZeroDivisionError):
        machine.as_they_come(partial(int, 1 / n) for n in (2, 1, 0))
    assert not machine.busy()
