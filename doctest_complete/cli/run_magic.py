"""A cell's ``%run`` lines as Python, for where there is no IPython."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal

from doctest_complete.holes.cell import without_magics
from doctest_complete.values import files
from doctest_complete.values.errors import InputError

Part = tuple[Literal["cell", "script", "import"], str]


def parts_of(cell: str, written: Mapping[str, str], folder: Path) -> Iterator[Part]:
    r"""A script is the notebook's own if it is among those `written`, or runs in its names.

    Any other is imported, since its functions are no exercises.

    >>> list(parts_of("%run a.py\n%run b\nx", {"a.py": "x = 1"}, Path()))
    [('script', 'x = 1'), ('import', 'from b import *'), ('cell', 'x')]
    """
    rows = list[str]()
    for row, kept in zip(cell.split("\n"), without_magics(cell).split("\n"), strict=True):
        if row.startswith("%run ") and row != kept and (part := _read(row, written, folder)):
            yield from [("cell", "\n".join(rows)), part] if rows else [part]
            rows = []
        else:
            rows.append(row)
    yield "cell", "\n".join(rows)


def _read(line: str, written: Mapping[str, str], folder: Path) -> Part | None:
    """With arguments or other options, it is a program of its own."""
    words = line.partition("#")[0].split()[1:]
    names = [word.strip("'\"") for word in words if word != "-i"]
    if len(names) != 1:
        return None
    path = Path(f"{names[0].removesuffix('.py')}.py")
    own = {os.path.normpath(key): text for key, text in written.items()}
    if str(path) in own:
        return "script", own[str(path)]
    if "-i" in words:
        with suppress(InputError):
            return "script", files.read_python(folder / path)
    finding = f"import sys\nsys.path.insert(0, {str(path.parent)!r})\n" if path.parent.parts else ""
    return ("import", f"{finding}from {path.stem} import *") if path.stem.isidentifier() else None
