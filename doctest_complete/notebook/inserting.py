"""Where cells cannot be edited, a result can only be inserted. This keeps that from doing harm."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from doctest_complete.notebook.cells import Asked, Cell, checksum
from doctest_complete.notebook.effect import defines
from doctest_complete.notebook.frontend import Frontend

#: For each prompt cell's id, the checksums of what was inserted for it.
_inserted: dict[str, set[str]] = defaultdict(set)


def inserted(
    frontend: Frontend, asked: Asked, text: str, name: str, names: Mapping[str, Any]
) -> tuple[Literal["repeated", "written", "offered"], bool]:
    """Note that `text` is to go below a prompt. Gives what becomes of it, and whether the notebook
    has another result of this prompt, which stands below any new one.

    What is known comes from this kernel, and from the notebook as it was last saved.
    """
    cells = saved_cells(names.get("__vsc_ipynb_file__") or "")
    # The prompt may have been edited since the notebook was saved.
    prompts = [at for at, c in enumerate(cells) if c.is_prompt and _is_like(c.source, asked, name)]
    below = (
        [cell.source for cell in cells[prompts[0] + 1 :] if not cell.is_prompt] if prompts else []
    )
    earlier = _inserted[frontend.cell_id] if frontend.cell_id else set()
    known = {*earlier, *(checksum(source) for source in below if name and defines(source, name))}
    is_repeat = checksum(text) in {*known, *map(checksum, below[:1])}
    earlier.add(checksum(text))
    has_older = bool(known - {checksum(text)})
    if is_repeat:
        return "repeated", has_older
    # Only some front ends are known to insert it. A server that runs the cells does not.
    return "written" if frontend.widgets or not frontend.kernel else "offered", has_older


def saved_cells(path: str) -> list[Cell]:
    try:
        return [Cell.read(cell) for cell in json.loads(Path(path).read_bytes())["cells"]]
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return []


def _is_like(source: str, asked: Asked, name: str) -> bool:
    has_name = bool(name) and f"def {name.rpartition('.')[2]}(" in source
    return has_name or checksum(source) == checksum(asked.source)
