"""The module in which a program runs: ``__main__`` for a cell, its own name for a file."""

from __future__ import annotations

import doctest
import importlib
import inspect
import re
import sys
from contextlib import suppress
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from doctest_complete.source import inert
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


def publish(names: dict[str, Any]) -> None:
    """Once a file has run, its package gives out its definitions, and not those on disk.

    Where another module has a subclass of one, the package stays as it is, and so in one piece.
    """
    module = _module_of(names)
    top, (parent, _, stem) = module.__name__.partition(".")[0], module.__name__.rpartition(".")
    family = [each for name, each in sys.modules.items() if name.partition(".")[0] == top]
    taken = [
        (vars(each), name, value.__qualname__)
        for each in family
        for name, value in vars(each).items()
        if each is not module and (inert.is_a(value, type) or type(value) is FunctionType)
        if value.__module__ == module.__name__
    ]
    values = (value for each in family if each is not module for value in vars(each).values())
    kinds = (value if inert.is_a(value, type) else type(value) for value in values)
    heirs = (kind for kind in kinds if inert.home(kind) != module.__name__)
    if not any(inert.home(base) == module.__name__ for kind in heirs for base in inert.bases(kind)):
        for holder, name, own in taken:
            holder[name] = names.get(own, holder[name])
        holder = getattr(sys.modules.get(parent), "__dict__", {})
        if isinstance(holder.get(stem, module), ModuleType):
            holder[stem] = module


def _module_of(names: dict[str, Any]) -> ModuleType:
    """A file may set its own ``__name__``."""
    found = (each for each in sys.modules.values() if getattr(each, "__dict__", None) is names)
    return next(found, None) or sys.modules[names["__name__"]]


#: For each docstring, its line where doctest knows it, and each example's source, output and line.
Listing = list[tuple[int, list[tuple[str, str, int]]]]


def doctests_in(names: dict[str, Any]) -> Listing:
    """In a trial, since only the loaded module knows its docstrings and its ``__test__``."""
    return [
        (test.lineno or 0, [(each.source, each.want, each.lineno) for each in test.examples])
        for test in doctest.DocTestFinder().find(_module_of(names))
        if test.examples
    ]


def docstrings_in(names: dict[str, Any]) -> dict[str, str]:
    """In a trial: each docstring with a ``>>>`` that doctest finds, well formed or not."""
    parser = doctest.DocTestParser()
    vars(parser)["get_examples"] = lambda *_: []
    tests = doctest.DocTestFinder(parser=parser).find(_module_of(names))
    texts = {
        test.name.removeprefix(f"{names['__name__']}."): test.docstring or "" for test in tests
    }
    return {name: inspect.cleandoc(text) for name, text in texts.items() if ">>>" in text}
