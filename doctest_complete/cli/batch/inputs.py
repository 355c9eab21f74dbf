"""The files that `run` is given, as one stream of tasks."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from doctest_complete.values import CELL, Task, files, records
from doctest_complete.values.errors import InputError

_JSON_START = re.compile(rb'\s*(\[\s*)?(\{\s*["}]|[\[{]\s*$|\[\s*\]\s*$)')
_RECORD_LINE = re.compile(rb'\{.*"prompt"\s*:')


@dataclass(frozen=True)
class Given:
    """One record or prompt of the input. Each gets exactly one result."""

    #: Such as ``tasks.jsonl:12``.
    place: str
    #: For a refused entry, as much as could be read.
    task: Task
    refusal: str = ""

    @property
    def digest(self) -> str:
        """Tells this task from others, which a `task_id` need not do."""
        task = self.task
        identity = [task.prompt, task.record_type, task.task_id, task.path]
        return files.digest(json.dumps(identity))[:16]


def check_readable(paths: Iterable[str]) -> None:
    """Refuse a mistyped path now, and not hours into the run."""
    for path in paths:
        if path.lower().endswith(".ipynb"):
            raise InputError(f"{path} is a notebook. Use 'doctest-complete fill' on it.")
        # Opening a pipe would use up its data.
        if path != files.STDIN and not Path(path).is_fifo():
            next(files.read_lines(path), None)


def read_entries(paths: Iterable[str]) -> Iterator[Given]:
    for path in paths:
        entries, name = _read_file(path), files.display_name(path)
        yield next(entries, Given(name, Task(""), "There are no records in it. Give at least one."))
        yield from entries


def _read_file(path: str) -> Iterator[Given]:
    name, suffix = files.display_name(path), Path(path.lower().removesuffix(".gz")).suffix
    lines, has_records = files.read_lines(path), suffix in (".json", ".jsonl")
    if not has_records and suffix != ".py":
        has_records, lines = _has_records(lines)
    if has_records:
        for number, value in files.json_values(lines):
            yield _record_entry(f"{name}:{number}", value)
        return
    try:
        text = files.decode_python(lines, path)
        is_module = path.endswith(".py") and not _tests_itself(text)
        yield Given(name, Task(text, file=str(Path(path).absolute()) if is_module else CELL))
    except InputError as error:
        yield Given(name, Task(""), str(error))


def _has_records(lines: Iterator[bytes]) -> tuple[bool, Iterator[bytes]]:
    """Whether these are records and no prompt, and all of the lines.

    A record further down counts too, so that a bad first line does not make a prompt of the rest.
    """
    first, lines = files.look_ahead(lines, bytes.strip)
    if _JSON_START.match(first):
        return True, lines
    record, lines = files.look_ahead(lines, _RECORD_LINE.match)
    return bool(record), lines


def _tests_itself(text: str) -> bool:
    """Whether it may have asserts that only a main program tries, or exceptions named as there."""
    below = text.partition("__main__")[2]
    return bool(below) and ("assert" in text or ("testmod" in below and "Traceback" in text))


def _record_entry(place: str, value: object) -> Given:
    if isinstance(value, InputError):
        return Given(place, Task(""), str(value))
    try:
        return Given(place, records.read_record(value))
    except InputError as error:
        return Given(place, Task("", task_id=records.task_id(value)), str(error))
