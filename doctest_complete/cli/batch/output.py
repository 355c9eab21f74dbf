"""The file that `run` writes its results to, and reads them back from to resume."""

from __future__ import annotations

import json
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from doctest_complete.cli.batch.inputs import Given
from doctest_complete.judge.result import Result
from doctest_complete.values import files
from doctest_complete.values.errors import InputError

#: Written beside a result's own fields, to say which entry it answers.
DIGEST_KEY = "input_digest"

_RESULT_START = b'{"status": "'
_START_AGAIN = "Name another --output, or leave out --resume to replace it."


def refuse_to_overwrite(inputs: Iterable[str], output: str | None) -> None:
    """Refuse an output that is one of the inputs, by any name or redirection."""
    written = _identity(output or sys.stdout)
    for path in inputs:
        if written and written == _identity(sys.stdin if path == files.STDIN else path):
            name = files.display_name(path)
            raise InputError(f"The results would overwrite {name}. Send them to another file.")


class Sink:
    """Standard output, or a file that keeps what it holds until there is a result to write."""

    def __init__(self, path: str | None) -> None:
        self._path = path
        #: How many bytes of the file stay, until the first write has cut it to that.
        self._kept: int | None = 0
        self._lacks_line_end = False

    def __enter__(self) -> Sink:
        try:
            if self._path:
                self._file = Path(self._path).open("ab", buffering=0)
        except OSError as error:
            raise self._cannot_write(error) from None
        return self

    def __exit__(self, *exception: object) -> None:
        if self._path:
            self._file.close()

    def resume(self, entries: Iterator[Given]) -> Iterator[Result]:
        """The results that the file holds already. Each uses up the entry that it answers."""
        assert self._path
        if not Path(self._path).is_file():
            raise InputError(f"Cannot resume from {self._path}: it is no file. Name a file.")
        with files.reading(self._path), Path(self._path).open("rb") as stream:
            for number, line in enumerate(stream, 1):
                if _is_torn(line):
                    return
                if line.strip():
                    yield self._match(number, line, next(entries, None))
                self._kept = stream.tell()
                self._lacks_line_end = not line.endswith(b"\n")

    def write(self, entry: Given, result: Result) -> None:
        data = {**result.to_dict(), DIGEST_KEY: entry.digest}
        line = ("\n" if self._lacks_line_end else "") + json.dumps(data) + "\n"
        self._lacks_line_end = False
        try:
            if self._path:
                self._append(line.encode())
            else:
                sys.stdout.write(line)
                sys.stdout.flush()
        except BrokenPipeError:
            raise
        except OSError as error:
            raise self._cannot_write(error) from None

    def _append(self, data: bytes) -> None:
        if self._kept is not None and stat.S_ISREG(os.fstat(self._file.fileno()).st_mode):
            self._file.truncate(self._kept)
        self._kept = None
        while data:
            data = data[self._file.write(data) :]

    def _match(self, number: int, line: bytes, entry: Given | None) -> Result:
        problem = f"Cannot resume from {self._path}: line {number}"
        try:
            data = json.loads(line)
            result = Result.from_dict(data)
        except InputError as error:
            raise InputError(f"{problem}: {error} {_START_AGAIN}") from None
        except (ValueError, RecursionError):
            raise InputError(f"{problem} is not a result in UTF-8 JSON. {_START_AGAIN}") from None
        if entry is None:
            raise InputError(f"{problem} is past the end of this input. {_START_AGAIN}")
        if data.get(DIGEST_KEY) != entry.digest:
            raise InputError(f"{problem} is not the result for {entry.place}. {_START_AGAIN}")
        return result

    def _cannot_write(self, error: OSError) -> InputError:
        return files.cannot_write(self._path or "standard output", error)


def _is_torn(line: bytes) -> bool:
    """Whether this is the start of a result whose writing was cut short.

    >>> _is_torn(b'{"status": "SUCC'), _is_torn(b'{"sta'), _is_torn(b"my notes")
    (True, True, False)
    """
    if line.endswith(b"\n") or not _RESULT_START.startswith(line[: len(_RESULT_START)]):
        return False
    try:
        json.loads(line)
    except ValueError:
        return True
    return False


def _identity(file: str | TextIO) -> tuple[int, int] | None:
    """What tells a regular file from all others; None for a pipe, a terminal or no file."""
    with suppress(OSError):
        status = Path(file).stat() if isinstance(file, str) else os.fstat(file.fileno())
        if stat.S_ISREG(status.st_mode):
            return status.st_dev, status.st_ino
    return None
