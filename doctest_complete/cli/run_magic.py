"""A cell's ``%run`` lines as Python, for where there is no IPython."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from doctest_complete.holes.cell import without_magics
from doctest_complete.values import files
from doctest_complete.values.errors import InputError


def with_scripts(cell: str, written: Mapping[str, str], folder: Path) -> str:
    r"""The notebook's own scripts are put in: those `written`, and those that run in its names.

    Any other is imported, since its functions are not the notebook's.

    >>> print(with_scripts("%run a.py\n%run b", {"a.py": "x = 1"}, Path()))
    x = 1
    from b import *
    """
    rows = zip(cell.split("\n"), without_magics(cell).split("\n"), strict=True)
    return "\n".join(
        _as_python(row, written, folder) if row.startswith("%run ") and row != kept else row
        for row, kept in rows
    )


def _as_python(line: str, written: Mapping[str, str], folder: Path) -> str:
    words = line.partition("#")[0].split()[1:]
    name = next((word.strip("'\"") for word in words if not word.startswith("-")), "")
    path = Path(f"{name.removesuffix('.py')}.py")
    own = {os.path.normpath(key): text for key, text in written.items()}
    if str(path) in own:
        return own[str(path)]
    if "-i" in words:
        with suppress(InputError):
            return files.read_python(folder / path)
    if not path.stem.isidentifier():
        return line
    finding = f"import sys\nsys.path.append({str(path.parent)!r})\n" if path.parent.parts else ""
    return f"{finding}from {path.stem} import *"
