"""What shapes a program's output besides its names: folder, import path, environment, options."""

from __future__ import annotations

import builtins
import importlib
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

#: Thread pools do not survive a fork, and each thread's stack counts against the memory limit.
TRIAL_ENVIRONMENT = {
    "MALLOC_ARENA_MAX": "1",
    "MKL_NUM_THREADS": "1",
    "MPLBACKEND": "Agg",
    "NUMEXPR_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "POLARS_MAX_THREADS": "2",
    "VECLIB_MAXIMUM_THREADS": "1",
}


def _pandas_options(pandas: Any) -> dict[str, Any]:
    return dict(_flatten(pandas.options.display, "display"))


def _flatten(group: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    for name in dir(group):
        value = getattr(group, name)
        if type(value) is type(group):
            yield from _flatten(value, f"{prefix}.{name}")
        else:
            yield f"{prefix}.{name}", value


def _set_pandas_options(pandas: Any, options: dict[str, Any]) -> None:
    for name, value in options.items():
        pandas.set_option(name, value)


def _set_numpy_options(numpy: Any, options: dict[str, Any]) -> None:
    numpy.set_printoptions(**options)


#: For each library, how to read its options and how to set them.
_OPTIONS: dict[str, tuple[Callable[[Any], Any], Callable[[Any, Any], Any]]] = {
    "decimal": (lambda decimal: decimal.getcontext(), lambda decimal, it: decimal.setcontext(it)),
    "numpy": (lambda numpy: numpy.get_printoptions(), _set_numpy_options),
    "pandas": (_pandas_options, _set_pandas_options),
    "polars": (lambda polars: polars.Config.save(), lambda polars, it: polars.Config.load(it)),
}


def trial_environment() -> dict[str, str]:
    environment = {**os.environ, **TRIAL_ENVIRONMENT}
    environment.pop("DOCTEST_COMPLETE_API_KEY", None)
    return environment


@dataclass
class Surroundings:
    #: Empty if the working directory has been deleted.
    folder: str
    #: Whether the folder's modules come before all others.
    is_project: bool
    path: list[str]
    environment: dict[str, str]
    recursion_limit: int
    has_display: bool
    #: Pickled, for each library whose options are still to be set.
    options: dict[str, bytes]

    @classmethod
    def capture(cls, root: str | None) -> Surroundings:
        """Those of this process, or, given a `root`, of a project in that folder."""
        import cloudpickle

        folder = ""
        with suppress(OSError):
            folder = str(Path(root or "").resolve())
        path = [entry or folder for entry in sys.path if isinstance(entry, str)]
        options = {}
        for library in _OPTIONS.keys() & sys.modules.keys():
            # Options are a nicety: an odd version or a half-finished import must not stop a trial.
            with suppress(Exception):
                options[library] = cloudpickle.dumps(_OPTIONS[library][0](sys.modules[library]))
        return cls(
            folder,
            bool(root),
            [folder, *path] if root else path,
            trial_environment(),
            sys.getrecursionlimit(),
            hasattr(builtins, "display"),
            options,
        )

    def adopt(self) -> None:
        with suppress(OSError):
            os.chdir(self.folder)
        sys.path[:] = self.path
        importlib.invalidate_caches()
        if os.environ != self.environment:
            os.environ.clear()
            os.environ.update(self.environment)
        sys.setrecursionlimit(self.recursion_limit)
        if self.has_display:
            # What IPython's `display` shows is no part of a doctest's output.
            vars(builtins)["display"] = lambda *values, **options: None

    def set_options(self) -> None:
        """Set the options of the libraries that have been imported since the last call."""
        for library in self.options.keys() & sys.modules.keys():
            with suppress(Exception):
                _OPTIONS[library][1](sys.modules[library], pickle.loads(self.options.pop(library)))
