"""Successful results on disk. Anything wrong with the cache is a miss, never an error."""

from __future__ import annotations

import contextlib
import json
import os
import time
from dataclasses import asdict
from itertools import accumulate
from pathlib import Path

from doctest_complete.judge.result import Result
from doctest_complete.values import Task
from doctest_complete.values.errors import InputError
from doctest_complete.values.files import digest, write_atomically
from doctest_complete.values.settings import Settings

FORMAT_VERSION = 2
#: Past this size, the entries that were used longest ago go.
MAX_BYTES = 50_000_000
#: The settings that can change a result. One at its default is left out of the key, so that
#: entries are still found after a release has added to this list.
KEYED = (
    *("base_url", "strategy", "guidance", "max_iterations", "timeout", "tier", "task", "repair"),
    *("hint", "send_values", "no_doctests", "isolation", "seed", "root"),
)


class Entry:
    """The place for one prompt's result, under one model and one choice of settings."""

    def __init__(self, task: Task, settings: Settings, model_name: str) -> None:
        usual = Settings()
        chosen = {
            n: getattr(settings, n) for n in KEYED if getattr(settings, n) != getattr(usual, n)
        }
        key = json.dumps([task.prompt, task.record_type, task.path, chosen, model_name])
        self.path = settings.cache_path / "results" / f"{digest(key)}.json"

    def read(self) -> tuple[Result, str | None] | None:
        """The result, and the digest of its context. Version 1 has none that can be compared."""
        try:
            entry = json.loads(self.path.read_bytes())
            intact = entry["digest"] == digest(json.dumps(entry["result"]))
            if entry["format_version"] not in (1, FORMAT_VERSION) or not intact:
                return None
            context = None if entry["format_version"] == 1 else entry["context"]
            found = Result.from_dict(entry["result"]), context
        except (OSError, ValueError, LookupError, TypeError, RecursionError, InputError):
            return None
        with contextlib.suppress(OSError):
            self._mark_used()
        return found

    def write(self, result: Result, context: str) -> None:
        data = asdict(result)
        entry = {
            "format_version": FORMAT_VERSION,
            "context": context,
            "digest": digest(json.dumps(data)),
            "result": data,
        }
        with contextlib.suppress(OSError, InputError):
            # A result can hold outputs computed from the user's data.
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_atomically(self.path, json.dumps(entry).encode())
            self._mark_used()
            _trim(self.path.parent)

    def _mark_used(self) -> None:
        # The file system's own clock is too coarse to order quick uses.
        now = time.time_ns()
        os.utime(self.path, ns=(now, now))


def _trim(folder: Path) -> None:
    newest_first = sorted(folder.iterdir(), key=os.path.getmtime, reverse=True)
    totals = accumulate(map(os.path.getsize, newest_first))
    for path, total in zip(newest_first, totals, strict=True):
        if total > MAX_BYTES:
            path.unlink(missing_ok=True)
