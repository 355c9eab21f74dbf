"""What shapes a program's output besides its names: folder, import path, environment, options."""

from __future__ import annotations
import __future__

import builtins
import importlib
import os
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from doctest_complete.runner import options
from doctest_complete.runner.libraries import is_library_file

#: Thread pools do not survive a fork, and each thread's stack counts against the memory limit.
#: Nor may a trial start processes, so scikit-learn's ``n_jobs`` has to be worked off in turn.
TRIAL_ENVIRONMENT = {
    "JOBLIB_MULTIPROCESSING": "0",
    "MALLOC_ARENA_MAX": "1",
    "MKL_NUM_THREADS": "1",
    "MPLBACKEND": "module://doctest_complete.runner.canvas",
    "NUMEXPR_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "PLOTLY_RENDERER": "plotly_mimetype",
    "POLARS_MAX_THREADS": "2",
    "VECLIB_MAXIMUM_THREADS": "1",
}


def trial_environment() -> dict[str, str]:
    environment = {**os.environ, **TRIAL_ENVIRONMENT}
    environment.pop("DOCTEST_COMPLETE_API_KEY", None)
    return environment


def future_flags(namespace: Mapping[str, Any]) -> int:
    """The compiler's flags for what earlier cells imported from ``__future__``."""
    flag = __future__.annotations.compiler_flag
    shell = getattr(namespace.get("get_ipython"), "__self__", None)
    flags: int = getattr(getattr(shell, "compile", None), "flags", 0)
    return flag if namespace.get("annotations") is __future__.annotations else flags & flag


@dataclass(frozen=True)
class Surroundings:
    #: Empty if the working directory has been deleted.
    folder: str
    #: Whether the folder's modules come before all others.
    is_project: bool
    path: list[str]
    environment: dict[str, str]
    recursion_limit: int
    has_display: bool
    options: dict[str, bytes]

    @classmethod
    def capture(cls, root: str | None, namespace: Mapping[str, Any]) -> Surroundings:
        """Those of this process, or, given a `root`, of a project in that folder."""
        folder = ""
        with suppress(OSError):
            folder = str(Path(root or "").resolve())
        path = [entry or folder for entry in sys.path if isinstance(entry, str)]
        return cls(
            folder,
            bool(root),
            [folder, *path] if root else path,
            trial_environment(),
            sys.getrecursionlimit(),
            hasattr(builtins, "display"),
            options.capture(namespace),
        )

    def sealed(self, folder: str) -> Surroundings:
        """With nothing of the user's: an empty `folder` to work and live in, and only libraries."""
        path = [entry for entry in self.path if is_library_file(entry + os.sep)]
        environment = {**TRIAL_ENVIRONMENT, "HOME": folder, "USERPROFILE": folder, "USER": "user"}
        if "SYSTEMROOT" in self.environment:  # Without it, Windows has no sockets or random bytes.
            environment["SYSTEMROOT"] = self.environment["SYSTEMROOT"]
        return replace(self, folder=folder, is_project=False, path=path, environment=environment)

    def adopt(self) -> None:
        with suppress(OSError):
            os.chdir(self.folder)
        sys.path[:] = self.path
        importlib.invalidate_caches()
        if os.environ != self.environment:
            os.environ.clear()
            os.environ.update(self.environment)
            if sys.platform != "win32":
                time.tzset()
        sys.setrecursionlimit(self.recursion_limit)
        if self.has_display:
            # What IPython's `display` shows is no part of a doctest's output.
            vars(builtins)["display"] = lambda *values, **options: None
