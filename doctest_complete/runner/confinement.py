"""Have the system itself keep a trial's writes in its folder, as compiled code passes no hook."""

from __future__ import annotations

import ctypes
import os
import sys
from collections.abc import Iterable, Set
from typing import Literal

from doctest_complete.runner import landlock

#: Where the system keeps a trial from writing.
Extent = Literal["nowhere", "in part", "everywhere"]

#: How Python, Rust and C libraries, and SQLite, word the system's refusal.
DENIALS = (
    "Permission denied",
    "Operation not permitted",
    "Access is denied",
    "(os error 5)",
    "attempt to write a readonly database",
)
_POLARS_FORMATS = ("avro", "csv", "database", "delta", "ipc", "json", "ndjson", "parquet")
#: The names by which each library opens a file in compiled code.
_WRITERS = {
    "cv2": {"imwrite"},
    "duckdb": {"to_csv", "to_parquet", "write_csv", "write_parquet"},
    "geopandas": {"to_file", "to_parquet"},
    "h5py": {"File"},
    "pandas": {"to_feather", "to_hdf", "to_orc", "to_parquet"},
    "polars": {f"{verb}_{kind}" for verb in ("write", "sink") for kind in _POLARS_FORMATS},
    "pyarrow": {"write_csv", "write_dataset", "write_feather", "write_table", "write_to_dataset"},
    "torch": {"save"},
    "xarray": {"to_netcdf"},
}


def confine(folder: str, readable: tuple[str, ...]) -> Extent:
    """For good. Only Landlock also keeps reads to `readable`."""
    if sys.platform == "darwin":
        return "everywhere" if _enter_sandbox(folder) else "nowhere"
    if sys.platform == "win32":
        # A memory stick or a network drive has no labels.
        return "in part" if _lower_integrity(folder) else "nowhere"
    return "everywhere" if landlock.confine(folder, readable) else "nowhere"


def compiled_writer(modules: Iterable[str], words: Set[str]) -> str:
    """One of the names by which code could write unseen, where the system does not confine it.

    >>> [compiled_writer([module], {"write_csv"}) for module in ("polars.dataframe", "csv")]
    ['write_csv', '']
    """
    packages = {module.partition(".")[0].lstrip("_") for module in modules}
    found = [name for package in packages for name in words & _WRITERS.get(package, set())]
    return min(found, default="")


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
