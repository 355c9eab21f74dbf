"""Records: JSON objects whose prompt is a window onto a file and ends at its target."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from doctest_complete.values import Task, TaskType
from doctest_complete.values.errors import InputError

_TASK_TYPES: dict[str, TaskType] = {"function_name": "FUNCTION_BODY", "line_no": "LINE"}


def read_record(value: object) -> Task:
    """The task in a record. The reference answer is not read: only scoring may do that.

    >>> read_record({"prompt": "total = ", "metadata": {"line_no": 0}}).record_type
    'LINE'
    """
    if not isinstance(value, Mapping):
        raise InputError("A record must be a JSON object with 'prompt' and 'metadata'.")
    prompt, metadata = value.get("prompt"), value.get("metadata")
    if not isinstance(prompt, str):
        raise InputError("The record needs a 'prompt' that is text: the code up to the target.")
    if not prompt.strip():
        raise InputError("The record's 'prompt' is empty. Give the code up to the target.")
    if not isinstance(metadata, Mapping):
        raise InputError(
            "The record needs a 'metadata' object, with 'function_name' for a body task "
            "or 'line_no' for a line task."
        )
    return Task(prompt, _task_type(metadata), task_id(value), _path(metadata))


def task_id(value: object) -> str | None:
    """The id that a record gives itself, even if it is refused.

    >>> task_id({"metadata": {"task_id": 7}}), task_id("no record")
    ('7', None)
    """
    if isinstance(value, Mapping):
        for holder in (value.get("metadata"), value):
            if isinstance(holder, Mapping) and isinstance(holder.get("task_id"), str | int):
                return str(holder["task_id"])
    return None


def _task_type(metadata: Mapping[str, Any]) -> TaskType:
    # A table that is exported as JSON has null for the column that a row does not use.
    given = [kind for key, kind in _TASK_TYPES.items() if metadata.get(key) is not None]
    if len(given) != 1:
        raise InputError(
            f"The record's metadata has {'both' if given else 'neither'} 'function_name' "
            f"{'and' if given else 'nor'} 'line_no'. Give 'function_name' for a body task "
            "or 'line_no' for a line task."
        )
    return given[0]


def _path(metadata: Mapping[str, Any]) -> str | None:
    parts = metadata.get("fpath_tuple")
    if isinstance(parts, str):
        parts = [parts]
    if isinstance(parts, list | tuple) and all(isinstance(part, str) for part in parts):
        return "/".join(parts).replace("\\", "/") or None
    return None
