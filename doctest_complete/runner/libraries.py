"""Tell installed libraries, which a worker may keep loaded, from the user's own modules."""

from __future__ import annotations

import importlib
import importlib.util
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

#: On Windows, its compiled modules have a folder of their own.
_STANDARD_LIBRARY = tuple(
    os.path.normcase(f"{folder}{os.sep}")
    for folder in (Path(os.__file__).parent, Path(sys.base_exec_prefix, "DLLs"))
)
_PACKAGE_FOLDERS = (f"{os.sep}site-packages{os.sep}", f"{os.sep}dist-packages{os.sep}")
_SYSTEM = (
    *("/lib", "/lib64", "/usr/lib", "/usr/share", "/etc/ld.so.cache", os.devnull, "/dev/urandom"),
    *("/proc/cpuinfo", "/proc/meminfo", "/proc/self/statm", "/proc/self/cgroup"),
    *("/sys/devices/system", "/sys/fs/cgroup"),
)
#: Importing one of these does something, which belongs under a trial's guards.
_PROGRAMS = {"__hello__", "__main__", "__phello__", "antigravity", "idlelib", "test", "this"}


def is_library_file(filename: str) -> bool:
    """
    >>> is_library_file(os.__file__), is_library_file("helpers.py")
    (True, False)
    """
    return os.path.normcase(filename).startswith((*_STANDARD_LIBRARY, "<frozen ")) or any(
        folder in filename for folder in _PACKAGE_FOLDERS
    )


def public_places() -> list[str]:
    """What a sealed trial may read: libraries, and what they need of the system."""
    places = [entry for entry in sys.path if is_library_file(entry + os.sep)]
    places += [str(Path(__file__).parents[1]), str(Path(sys.base_prefix, "lib")), *_SYSTEM]
    return [os.path.realpath(place) + os.sep for place in places]


def _is_installed(module: str) -> bool:
    """Whether the module belongs to an installed package. Nothing is imported to find out."""
    try:
        spec = importlib.util.find_spec(module.partition(".")[0])
    except (ImportError, ValueError):
        return False
    if spec is None:
        return False
    places = [spec.origin] if spec.origin else list(spec.submodule_search_locations or ())
    return all(place in ("built-in", "frozen") or is_library_file(place) for place in places)


def preload(modules: Iterable[str]) -> None:
    """Import the libraries among `modules`. A failure is left for the trial to meet and report."""
    for name in modules:
        if (
            name not in sys.modules
            and _PROGRAMS.isdisjoint(name.split("."))
            and _is_installed(name)
        ):
            with suppress(Exception, SystemExit):
                importlib.import_module(name)


def yield_to(folder: str) -> None:
    """Forget the preloaded libraries that a module in `folder` has the name of.

    This package stays, even beside a clone of itself: the trial reports with its classes.
    """
    kept = {*sys.stdlib_module_names, __name__.partition(".")[0]}
    with suppress(OSError):
        for entry in Path(folder).iterdir():
            name = entry.name.removesuffix(".py")
            file = getattr(sys.modules.get(name), "__file__", None) or ""
            is_third_party = name not in kept and is_library_file(file)
            if is_third_party and (entry.suffix or (entry / "__init__.py").is_file()):
                for loaded in [each for each in sys.modules if each.partition(".")[0] == name]:
                    del sys.modules[loaded]
