"""Reduce an exception to its root cause, at the last frame of the user's code."""

from __future__ import annotations

import builtins
import dis
import inspect
import linecache
import os
import traceback
from collections.abc import Iterator
from contextlib import suppress
from itertools import dropwhile, islice
from pathlib import Path
from types import CodeType, FrameType, FunctionType, ModuleType, TracebackType
from typing import Any

from doctest_complete.runner.libraries import is_library_file
from doctest_complete.values import TRACEBACK_HEADER, Fault
from doctest_complete.values.words import shortened

_OWN_FOLDER = str(Path(__file__).parents[1]) + os.sep
_MESSAGE_CHARACTERS = 2000
_VALUE_CHARACTERS = 80
_LOCALS = 12
_ITEMS = 6
#: Of a longer traceback, such as a runaway recursion's, the middle is left out.
_FRAMES = 40
_CHAIN = 20
#: What a user's `__str__`, `__repr__` or property may raise; an interrupt must get through.
_ANY_ERROR = (Exception, SystemExit)
#: Python 3.10 has none.
_GROUP: Any = getattr(builtins, "BaseExceptionGroup", ())
_BRACKETS: dict[type, str] = {list: "[]", tuple: "()", set: "{}", frozenset: "{}", dict: "{}"}


def reduce_fault(error: BaseException) -> Fault:
    """
    >>> try:
    ...     try:
    ...         {}["rate"]
    ...     except KeyError as error:
    ...         raise ValueError("no rate") from error
    ... except ValueError as error:
    ...     fault = reduce_fault(error)
    >>> fault.error_type, fault.error_message, fault.line_number
    ('KeyError', "'rate'", 3)
    """
    chain = list(_chain(error))
    whole = _whole_traceback(chain)
    while chain[1:] and _is_a_librarys_own(chain[-1], chain[-2]):
        chain.pop()
    root = chain[-1]
    name = type(root).__name__
    if isinstance(root, SyntaxError) and not _frames(error) and isinstance(root.lineno, int):
        filename = str(root.filename or "")
        code = str(root.text or linecache.getline(filename, root.lineno)).strip()
        return Fault(name, _text(root.msg), filename, root.lineno, code, whole)
    message = _text(gist(root))
    # A library may raise the root cause and name it, without passing a frame of the user's.
    for link in reversed(chain):
        for frame, line in reversed(_frames(link)):
            filename = frame.f_code.co_filename
            if _is_users(filename):
                code = linecache.getline(filename, line).strip()
                values, meant = _local_values(frame), _is_deliberate(error)
                return Fault(name, message, filename, line, code, whole, values, meant)
    return Fault(name, message, traceback=whole)


def _is_a_librarys_own(caught: BaseException, raised: BaseException) -> bool:
    """Whether a library raised it, caught it and explained it by another, which says more."""
    is_unnamed = raised.__cause__ is None and raised.__context__ is caught
    return is_unnamed and not any(_is_users(f.f_code.co_filename) for f, _ in _frames(caught))


def _is_deliberate(error: BaseException) -> bool:
    """Whether the last instruction that it passed is a `raise` in the user's code."""
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    if last is None or not _is_users(last.tb_frame.f_code.co_filename):
        return False
    code = last.tb_frame.f_code
    is_raise = dis.opname[code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
    return is_raise and not isinstance(error, AssertionError)


def gist(error: object) -> object:
    r"""Of a message that holds a traceback, as scikit-learn's do, the first line and the cause.

    >>> gist(ValueError("No fit.\nSee:\nTraceback (most recent call last):\n f\nKeyError: 1\n"))
    'No fit. KeyError: 1'
    """
    with suppress(*_ANY_ERROR):
        if TRACEBACK_HEADER in (text := str(error).strip()):
            first, _, rest = text.partition("\n")
            after = rest.rpartition(TRACEBACK_HEADER)[2].strip("\n").split("\n")
            return " ".join([first, *dropwhile(lambda row: row.startswith(" "), after)])
    return error


def placed(error: BaseException) -> BaseException:
    """With the user's line that is running, which it would not reach if a library caught it."""
    for frame, line in traceback.walk_stack(inspect.currentframe()):
        if _is_users(frame.f_code.co_filename):
            return error.with_traceback(TracebackType(None, frame, frame.f_lasti, line))
    return error


def root_cause(error: BaseException) -> BaseException:
    return list(_chain(error))[-1]


def exception_line(error: BaseException) -> str:
    r"""The end of a traceback, which is what doctest compares.

    >>> exception_line(SyntaxError("bad", ("file.py", 1, 1, "x y")))
    'SyntaxError: bad\n'
    """
    # Without its traceback, as doctest has it. From Python 3.12 that may add "Did you mean".
    try:
        lines = traceback.format_exception_only(type(error), error)
    except _ANY_ERROR:
        return f"{type(error).__name__}\n"
    # A syntax error is preceded by the place where it stands.
    return "".join(dropwhile(lambda line: line.startswith(" "), lines)).removesuffix("\n") + "\n"


def short_value(value: Any, depth: int = 2) -> str:
    """A glimpse of a value. It costs the same for any size, and runs no `__repr__` of the user's.

    >>> short_value({"a": list(range(10**6))}), short_value(object())
    ("{'a': [0, 1, 2, 3, 4, 5, ...]}", '<object>')
    """
    kind = type(value)
    if kind in (str, bytes):
        return repr(value[:40]) + ("..." if len(value) > 40 else "")
    if kind is int and value.bit_length() > 200:
        return f"<int of {value.bit_length()} bits>"
    if kind in (int, float, complex, bool, type(None)):
        return repr(value)
    if kind in _BRACKETS:
        return _short_container(value, depth)
    library = str(kind.__module__).partition(".")[0]
    if library in ("numpy", "pandas", "polars", "torch") and hasattr(kind, "shape"):
        with suppress(*_ANY_ERROR):  # A half-built or lazy object may have no shape.
            shape = tuple(value.shape)
            return f"<{kind.__name__} {shape}>" if shape else shortened(repr(value), 40)
    if library == "collections" and issubclass(kind, dict):
        return f"{kind.__name__}({short_value(dict(islice(value.items(), _ITEMS + 1)), depth)})"
    return f"<{kind.__name__}>"


def _short_container(value: Any, depth: int) -> str:
    if not value:
        return repr(value)
    shown = list(islice(value, _ITEMS if depth else 0))
    parts = [short_value(item, depth - 1) for item in shown]
    if type(value) is dict:
        items = zip(parts, value.values(), strict=False)
        parts = [f"{key}: {short_value(item, depth - 1)}" for key, item in items]
    if len(value) > len(shown):
        parts.append("...")
    brackets = _BRACKETS[type(value)]
    comma = "," if type(value) is tuple and len(value) == len(shown) == 1 else ""
    return brackets[0] + ", ".join(parts) + comma + brackets[1]


def _chain(error: BaseException) -> Iterator[BaseException]:
    """From the exception that escaped down to the one that began it."""
    seen = set()
    link: BaseException | None = error
    while link is not None and id(link) not in seen:
        seen.add(id(link))
        yield link
        if link.__cause__ is not None:
            link = link.__cause__
        elif isinstance(link, _GROUP):
            link = link.exceptions[0]
        elif link.__suppress_context__ or not isinstance(link, Exception):
            link = None  # A timeout or an exit is not caused by what was being handled.
        else:
            link = link.__context__


def _frames(error: BaseException) -> list[tuple[FrameType, int]]:
    return [
        (frame, line or 0)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not frame.f_code.co_filename.startswith(_OWN_FOLDER)
    ]


def _is_users(filename: str) -> bool:
    """Generated code and compiled extensions have frames too, but no source."""
    return not is_library_file(filename) and bool(linecache.getlines(filename))


def _whole_traceback(chain: list[BaseException]) -> str:
    links = chain if len(chain) <= _CHAIN else [*chain[: _CHAIN - 1], chain[-1]]
    return "\nThat led to:\n\n".join(map(_one_traceback, reversed(links)))


def _one_traceback(error: BaseException) -> str:
    entries = [_entry(frame.f_code, line) for frame, line in _frames(error)]
    if len(entries) > _FRAMES:
        entries[_FRAMES // 2 : -_FRAMES // 2] = [f"  [{len(entries) - _FRAMES} more frames]\n"]
    return f"{TRACEBACK_HEADER}\n{''.join(entries)}{_text(exception_line(error).rstrip())}\n"


def _entry(code: CodeType, line: int) -> str:
    place = f'  File "{code.co_filename}", line {line}, in {code.co_name}\n'
    text = linecache.getline(code.co_filename, line).strip()
    return f"{place}    {text}\n" if text else place


def _local_values(frame: FrameType) -> tuple[str, ...]:
    if frame.f_code.co_name == "<module>":
        return ()
    values = (
        shortened(f"{name} = {short_value(value)}", _VALUE_CHARACTERS)
        for name, value in list(frame.f_locals.items())
        if str(name).isidentifier() and type(value) not in (FunctionType, ModuleType)
    )
    return tuple(islice(values, _LOCALS))


def _text(message: object) -> str:
    try:
        text = str(message)
    except _ANY_ERROR:
        text = "<exception str() failed>"
    return shortened(text, _MESSAGE_CHARACTERS).encode(errors="backslashreplace").decode()
