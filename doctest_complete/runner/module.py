"""The module in which a program runs: ``__main__`` for a cell, its own name for a file."""

from __future__ import annotations

import doctest
import importlib
import re
import sys
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from doctest_complete.values.trials import Program


def new_module(program: Program) -> ModuleType:
    """Make the module, put it in `sys.modules`, and make a file's neighbours importable."""
    if not program.is_file:
        module = sys.modules["__main__"] = ModuleType("__main__")
        return module
    file = Path(program.filename).absolute()
    top, packages = file.parent, list[str]()
    while (top / "__init__.py").is_file() and top.name.isidentifier():
        packages.insert(0, top.name)
        top = top.parent
    sys.path.insert(0, str(top))
    sys.path.append(str(file.parent))
    is_package = bool(packages) and file.stem == "__init__"
    name = ".".join(packages if is_package else [*packages, file.stem])
    # Under this name, the file's ``if __name__ == "__main__":`` would run.
    module = ModuleType("main" if name == "__main__" else name)
    module.__file__, module.__package__ = str(file), ".".join(packages)
    if is_package:
        module.__path__ = [str(file.parent)]
    elif packages and re.search(rf"(from|import) +(\.|{packages[0]}\b)", program.source):
        # The package may import from this very file, and must not find it empty.
        with suppress(Exception):
            importlib.import_module(module.__package__)
    sys.modules[module.__name__] = module
    return module


#: For each docstring, its line where doctest knows it, and each example's source, output and line.
Listing = list[tuple[int, list[tuple[str, str, int]]]]


def doctests_in(names: dict[str, Any]) -> Listing:
    """In a trial, since only the loaded module knows its docstrings and its ``__test__``."""
    return [
        (test.lineno or 0, [(each.source, each.want, each.lineno) for each in test.examples])
        for test in doctest.DocTestFinder().find(sys.modules[names["__name__"]])
        if test.examples
    ]
