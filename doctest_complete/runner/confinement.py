"""Have the system itself keep a trial's writes in its folder, as compiled code passes no hook."""

from __future__ import annotations

import ctypes
import os
import sys
from collections.abc import Iterable
from pathlib import Path

from doctest_complete.runner import landlock

#: How Python, Rust and C libraries, and SQLite, word the system's refusal.
DENIALS = (
    "Permission denied",
    "Operation not permitted",
    "Access is denied",
    "(os error 5)",
    "attempt to write a readonly database",
)
#: The methods by which polars, pyarrow and the like open a file in compiled code.
_WRITER_PREFIXES = ("write_", "sink_")
_WRITERS = (
    *("to_feather", "to_file", "to_hdf", "to_netcdf", "to_orc", "to_parquet"),
    *("create_dataset", "imwrite", "save_model"),
)
_PATHLIB_WRITERS = ("write_bytes", "write_text")


def confine(folder: str, readable: tuple[str, ...]) -> bool:
    """For good. Says whether it holds. Only Landlock can also keep reads to `readable`."""
    if sys.platform == "darwin":
        return _enter_sandbox(folder) and not _can_write_beside(folder)
    if sys.platform == "win32":
        return _lower_integrity(folder) and not _can_write_beside(folder)
    return landlock.confine(folder, readable)


def compiled_writer(words: Iterable[str]) -> str:
    """One of the names by which code could write unseen, where the system confines nothing.

    >>> compiled_writer(["df", "write_csv"]), compiled_writer(["to_csv", "write_text"])
    ('write_csv', '')
    """
    found = {word for word in words if word.startswith(_WRITER_PREFIXES) or word in _WRITERS}
    return min(found.difference(_PATHLIB_WRITERS), default="")


def _can_write_beside(folder: str) -> bool:
    """A system may take the call, and enforce nothing."""
    probe = Path(f"{folder.rstrip(os.sep)}-probe")
    try:
        probe.touch()
        probe.unlink()
    except OSError:
        return False
    return True


if sys.platform == "darwin":
    _PROFILE = b"""
        (version 1) (allow default) (deny process-exec*) (deny file-write*)
        (allow file-write* (subpath (param "FOLDER")) (literal "/dev/null"))
    """

    def _enter_sandbox(folder: str) -> bool:
        """The sandbox behind `sandbox-exec`."""
        parameters = (ctypes.c_char_p * 3)(b"FOLDER", os.fsencode(folder.rstrip("/")), None)
        error = ctypes.c_char_p()
        enter = ctypes.CDLL("/usr/lib/libSystem.dylib").sandbox_init_with_parameters
        return not enter(_PROFILE, ctypes.c_uint64(0), parameters, ctypes.byref(error))


if sys.platform == "win32":
    # The numbers are those of <winnt.h>.
    _LOW_LEVEL, _LOW_LABEL = "S-1-16-4096", "S:(ML;OICI;NW;;;LW)"
    _LABEL_SECURITY_INFORMATION, _SE_GROUP_INTEGRITY = 0x10, 0x20
    _TOKEN_ADJUST_DEFAULT, _TOKEN_INTEGRITY_LEVEL = 0x80, 25

    class _MandatoryLabel(ctypes.Structure):
        _fields_ = (("sid", ctypes.c_void_p), ("attributes", ctypes.c_uint32))

    def _lower_integrity(folder: str) -> bool:
        """A process of low integrity may change only what is labelled low."""
        api, this_process = ctypes.WinDLL("advapi32"), ctypes.c_void_p(-1)
        descriptor, sid, token = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p()
        parse = api.ConvertStringSecurityDescriptorToSecurityDescriptorW
        if not (
            parse(_LOW_LABEL, 1, ctypes.byref(descriptor), None)
            and api.SetFileSecurityW(folder.rstrip(os.sep), _LABEL_SECURITY_INFORMATION, descriptor)
            and api.ConvertStringSidToSidW(_LOW_LEVEL, ctypes.byref(sid))
            and api.OpenProcessToken(this_process, _TOKEN_ADJUST_DEFAULT, ctypes.byref(token))
        ):
            return False
        label = _MandatoryLabel(sid, _SE_GROUP_INTEGRITY)
        size = ctypes.sizeof(label) + api.GetLengthSid(sid)
        return bool(
            api.SetTokenInformation(token, _TOKEN_INTEGRITY_LEVEL, ctypes.byref(label), size)
        )
