"""The cores and the memory that this process may really use, container limits included."""

from __future__ import annotations

import importlib
import os
import platform
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import psutil

CGROUPS = Path("/sys/fs/cgroup")
MEMBERSHIP = Path("/proc/self/cgroup")


def core_limit() -> int | None:
    """The cores that this process is held to, where the machine has more.

    One thread too many for the quota makes llama.cpp several times slower.
    """
    cores = psutil.cpu_count(logical=False) or os.cpu_count() or 1
    limits = [cores]
    if hasattr(os, "sched_getaffinity"):
        limits.append(len(os.sched_getaffinity(0)))
    for group in _groups("cpu"):
        quota = _numbers(group / "cpu.max") or _numbers(
            group / "cpu.cfs_quota_us", group / "cpu.cfs_period_us"
        )
        if len(quota) == 2:
            limits.append(quota[0] // quota[1])
    return max(1, min(limits)) if min(limits) < cores else None


def memory() -> int:
    """In bytes."""
    limits = [psutil.virtual_memory().total]
    for group in _groups("memory"):
        limits += _numbers(group / "memory.max") + _numbers(group / "memory.limit_in_bytes")
    return min(limits)


def instructions() -> list[str]:
    """The processor's extensions. NumPy has asked the processor itself, on any system."""
    features = importlib.import_module("numpy._core._multiarray_umath").__cpu_features__
    return sorted(name for name, is_there in features.items() if is_there)


def lacks_avx2() -> bool:
    return platform.machine().lower() in ("x86_64", "amd64") and "AVX2" not in instructions()


def _groups(controller: str) -> Iterator[Path]:
    """This process's control groups, version 1 or 2, and their parents, whose limits bind too."""
    for line in _read(MEMBERSHIP).splitlines():
        _, controllers, name = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            group = PurePosixPath(name.lstrip("/"))
            for level in (group, *group.parents):
                yield CGROUPS / controllers / level


def _numbers(*files: Path) -> list[int]:
    """The numbers in the files; none where they say `max` or -1, which mean no limit."""
    words = " ".join(map(_read, files)).split()
    return [int(word) for word in words] if all(map(str.isdigit, words)) else []


def _read(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8")
    except OSError:
        return ""
