"""The files that `run` is given, as one stream of tasks."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from doctest_complete.values import Task, files, json_stream, records
from doctest_complete.values.errors import InputError

_JSON_START = re.compile(r'\s*(\[\s*)?(\{\s*["}]|[\[{]\s*$|\[\s*\]\s*$)')
_RECORD_LINE = re.compile(r'\{.*"prompt"\s*:')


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
        identity = json.dumps([task.prompt, task.record_type, task.task_id, task.path])
        return hashlib.sha256(identity.encode()).hexdigest()[:16]


def check_readable(paths: Iterable[str]) -> None:
    """Refuse a mistyped path now, and not hours into the run."""
    for path in paths:
        if path.lower().endswith(".ipynb"):
            raise InputError(f"{path} is a notebook. Use 'doctest-complete fill' on it.")
        # Opening a pipe would use up its data.
        if path != files.STDIN and not Path(path).is_fifo():
            with files.open_text(path):
                pass


def read_entries(paths: Iterable[str]) -> Iterator[Given]:
    for path in paths:
        empty = True
        for entry in _read_file(path):
            empty = False
            yield entry
        if empty:
            name = files.display_name(path)
            yield Given(name, Task(""), "There are no records in it. Give at least one.")


def _read_file(path: str) -> Iterator[Given]:
    name, suffix = files.display_name(path), Path(path.lower().removesuffix(".gz")).suffix
    with files.open_text(path) as stream:
        lines = files.pieces(stream)
        head: list[str] = []
        if suffix in (".json", ".jsonl") or _read_until_records(lines, head, suffix != ".py"):
            for line, value in json_stream.values(chain(head, lines)):
                yield _record_entry(f"{name}:{line}", value)
        else:
            yield _prompt_entry(path, "".join(head), stream.encoding)


def _read_until_records(lines: Iterator[str], head: list[str], may_be_json: bool) -> bool:
    """Move lines into `head` until they prove to be records, or the prompt is whole or too long.

    A record further down counts too, so that a bad first line does not make a prompt of the rest.
    """
    size, at_start = 0, True
    for line in lines:
        head.append(line)
        size += len(line)
        if may_be_json and (_JSON_START if at_start else _RECORD_LINE).match(line):
            return True
        if size > json_stream.MAX_CHARACTERS:
            break
        at_start = at_start and not line.strip()
    return False


def _record_entry(place: str, value: object) -> Given:
    if isinstance(value, InputError):
        return Given(place, Task(""), str(value))
    try:
        return Given(place, records.read_record(value))
    except InputError as error:
        return Given(place, Task("", task_id=records.task_id(value)), str(error))


def _prompt_entry(path: str, text: str, encoding: str) -> Given:
    name = files.display_name(path)
    if len(text) > json_stream.MAX_CHARACTERS:
        limit = f"{json_stream.MAX_CHARACTERS:,} characters"
        return Given(name, Task(""), f"The prompt is longer than {limit}. Shorten it.")
    try:
        return Given(name, Task(files.decode_python(text, encoding, path)))
    except InputError as error:
        return Given(name, Task(""), str(error))
