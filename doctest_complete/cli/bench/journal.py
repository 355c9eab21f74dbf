"""A JSON Lines file that grows a line at a time and survives a kill at any point."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from doctest_complete.values import files
from doctest_complete.values.errors import InputError

#: On every line of every file in the output folder, and in report.json.
FORMAT_VERSION = 3


@dataclass(frozen=True)
class Journal:
    path: Path

    def read(self) -> Iterator[dict[str, Any]]:
        """Each entry. A line that was torn by a kill is passed over, so its work is done again."""
        if not self.path.exists():
            return
        with self.path.open("rb") as stream:
            for line in stream:
                try:
                    entry = json.loads(line)
                except ValueError:
                    continue
                self._check_version(entry)
                yield entry

    def append(self, entry: Mapping[str, Any]) -> None:
        with self._writing(), self.path.open("a+b") as stream:
            stream.seek(max(stream.seek(0, os.SEEK_END) - 1, 0))
            torn = stream.read(1) not in (b"", b"\n")
            if not torn:
                stream.write(_line(entry))
                return
        self.keep(lambda entry: True)
        self.append(entry)

    def keep(self, wanted: Callable[[dict[str, Any]], bool]) -> None:
        """Drop every other entry, all at once."""
        if self.path.exists():
            with self._writing():
                files.write_atomically(self.path, b"".join(map(_line, filter(wanted, self.read()))))

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """Several commands may share a folder."""
        with files.writing(self.path):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self.path.parent / ".lock"):
                yield

    def _check_version(self, entry: object) -> None:
        version = entry.get("format_version") if isinstance(entry, dict) else None
        if not isinstance(version, int):
            raise InputError(f"bench did not write {self.path}. Move it, or change --output.")
        if version > FORMAT_VERSION:
            raise InputError(
                f"{self.path} has format version {version}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade doctest_complete."
            )


def _line(entry: Mapping[str, Any]) -> bytes:
    return json.dumps({"format_version": FORMAT_VERSION, **entry}).encode() + b"\n"
