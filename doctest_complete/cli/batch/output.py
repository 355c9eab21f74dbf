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
from doctest_complete.values.attempts import Status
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


def resume(path: str, entries: Iterator[Given]) -> tuple[list[Status], int]:
    """How each result in the file ended, and the offset at which the last one's text ends.

    Each uses up the entry that it answers.
    """
    if not Path(path).is_file():
        raise InputError(f"Cannot resume from {path}: it is no file. Name a file.")
    statuses, end = [], 0
    with files.reading(path), Path(path).open("rb") as stream:
        for number, line in enumerate(stream, 1):
            problem = f"Cannot resume from {path}: line {number}"
            if line.strip() and (status := _status_in(line, entries, problem)):
                statuses.append(status)
                end = stream.tell() - line.endswith(b"\n")
    return statuses, end


def write(
    results: Iterable[tuple[Given, Result]], stream: TextIO, kept: int | None
) -> Iterator[Status]:
    """Write each result as it comes, and tell how it ended.

    With `kept`, the stream is a file that is cut to that offset, but only once there is a result.
    """
    for entry, result in results:
        if kept is not None:
            stream.truncate(kept)
            stream.write("\n" if kept else "")
            kept = None
        print(json.dumps({**result.to_dict(), DIGEST_KEY: entry.digest}), file=stream, flush=True)
        yield result.status


def _status_in(line: bytes, entries: Iterator[Given], problem: str) -> Status | None:
    """How the next entry's result ended; None for a result whose writing was cut short."""
    try:
        data = json.loads(line)
        result = Result.from_dict(data)
    except InputError as error:
        raise InputError(f"{problem}: {error} {_START_AGAIN}") from None
    except (ValueError, RecursionError):
        if _RESULT_START.startswith(line[: len(_RESULT_START)]) and not line.endswith(b"\n"):
            return None
        raise InputError(f"{problem} is not a result in UTF-8 JSON. {_START_AGAIN}") from None
    if (entry := next(entries, None)) is None:
        raise InputError(f"{problem} is past the end of this input. {_START_AGAIN}")
    if data.get(DIGEST_KEY) != entry.digest:
        raise InputError(f"{problem} is not the result for {entry.place}. {_START_AGAIN}")
    return result.status


def _identity(file: str | TextIO) -> tuple[int, int] | None:
    """What tells a regular file from all others; None for a pipe, a terminal or no file."""
    with suppress(OSError):
        status = Path(file).stat() if isinstance(file, str) else os.fstat(file.fileno())
        if stat.S_ISREG(status.st_mode):
            return status.st_dev, status.st_ino
    return None
