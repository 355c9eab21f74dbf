import os

import psutil
import pytest

from doctest_complete.models import machine


@pytest.fixture
def cgroups(monkeypatch, tmp_path):
    monkeypatch.setattr(machine, "CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(psutil, "cpu_count", lambda logical: 16)
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(12), raising=False)

    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text + "\n")

    return write


V1 = {"membership": "4:memory:/a\n1:cpu,cpuacct:/", "cpu,cpuacct/cpu.cfs_period_us": "100000"}
V2 = {"membership": "0::/a/b"}


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({}, 12),
        (V2 | {"a/b/cpu.max": "max 100000"}, 12),
        (V2 | {"a/b/cpu.max": "250000 100000"}, 2),
        (V2 | {"a/b/cpu.max": "max 100000", "a/cpu.max": "50000 100000"}, 1),
        (V1 | {"cpu,cpuacct/cpu.cfs_quota_us": "-1"}, 12),
        (V1 | {"cpu,cpuacct/cpu.cfs_quota_us": "300000"}, 3),
        (V1, 12),
    ],
)
def test_cores_follow_the_affinity_and_the_quota(cgroups, files, cores):
    cgroups(files)
    assert machine.core_limit() == cores


def test_with_no_limit_llama_cpp_chooses_among_the_cores(cgroups, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(32), raising=False)
    assert machine.core_limit() is None


@pytest.mark.parametrize(
    ("files", "limit"),
    [
        (V2 | {"a/b/memory.max": "max"}, None),
        (V2 | {"a/b/memory.max": "max", "memory.max": "1000"}, 1000),
        (V1 | {"memory/a/memory.limit_in_bytes": "2000"}, 2000),
        (V1 | {"memory/a/memory.limit_in_bytes": "9223372036854771712"}, None),
    ],
)
def test_memory_follows_the_limit(cgroups, files, limit):
    cgroups(files)
    assert machine.memory() == (limit or psutil.virtual_memory().total)
