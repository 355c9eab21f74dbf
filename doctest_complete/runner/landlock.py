"""Linux's Landlock, which also stops what compiled code does behind Python's back.

The numbers are those of ``<linux/landlock.h>`` and ``<linux/prctl.h>``.
"""

from __future__ import annotations

import ctypes
import os
import signal
import struct
import sys
from contextlib import suppress
from pathlib import Path

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_GET_VERSION = _PATH_BENEATH = _SET_PARENT_DEATH_SIGNAL = 1
_SET_NO_NEW_PRIVILEGES = 38

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_FOLDER = (1 << bit for bit in range(4))
_MAKE_AND_REMOVE = sum(1 << bit for bit in range(4, 13))
_REFER, _TRUNCATE = 1 << 13, 1 << 14
_BIND_AND_CONNECT_TCP = _SIGNALS_AND_ABSTRACT_SOCKETS = 0b11

if sys.platform == "linux":
    _libc = ctypes.CDLL(None)

    def _call(number: int, *arguments: int | bytes | None) -> int:
        words = [ctypes.c_long(each) if isinstance(each, int) else each for each in arguments]
        return int(_libc.syscall(ctypes.c_long(number), *words))

    def _prctl(option: int, value: int) -> None:
        _libc.prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0)))

    #: Which Landlock the kernel has; 0 for none.
    VERSION = max(0, _call(_CREATE_RULESET, None, 0, _GET_VERSION))
else:
    VERSION = 0


def confine(folder: str, readable: tuple[str, ...]) -> bool:
    """For good, let this process write only in `folder`, and neither run programs nor use TCP.

    If any places are `readable`, it can read no others.
    """
    if sys.platform != "linux" or not VERSION:
        return False
    truncate = _TRUNCATE if VERSION >= 3 else 0
    writing = _WRITE_FILE | _MAKE_AND_REMOVE | truncate | (_REFER if VERSION >= 2 else 0)
    network = _BIND_AND_CONNECT_TCP if VERSION >= 4 else 0
    scope = _SIGNALS_AND_ABSTRACT_SOCKETS if VERSION >= 6 else 0
    reading = _READ_FILE | _READ_FOLDER if readable else 0
    handled = struct.pack("=QQQ", writing | reading | _EXECUTE, network, scope)
    ruleset = _call(_CREATE_RULESET, handled, len(handled), 0)
    if ruleset < 0:
        return False
    rules = [(Path(folder), writing), (Path(os.devnull), _WRITE_FILE | truncate)]
    rules += [(path, reading if path.is_dir() else _READ_FILE) for path in map(Path, readable)]
    for path, rights in rules:
        with suppress(OSError):
            place = os.open(path, os.O_PATH)
            _call(_ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", rights, place), 0)
            os.close(place)
    _prctl(_SET_NO_NEW_PRIVILEGES, 1)
    confined = _call(_RESTRICT_SELF, ruleset, 0) == 0
    os.close(ruleset)
    return confined


def die_with_parent() -> None:
    if sys.platform == "linux":
        _prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
