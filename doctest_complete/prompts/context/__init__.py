"""What the model is told besides the target.

`start` is the prompt's own text. `kernel` and `disk` add only what the target refers to and the
prompt does not define, in few words, since a small model reads slowly.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

from doctest_complete.holes.signature import signature_of
from doctest_complete.holes.target import Target
from doctest_complete.prompts.context.disk import disk_notes, has_package
from doctest_complete.prompts.context.kernel import Kernel
from doctest_complete.prompts.context.references import References
from doctest_complete.prompts.context.start import fitted, parts_of
from doctest_complete.source.bindings import bound_names, own_nodes
from doctest_complete.source.credentials import redact
from doctest_complete.source.imports import is_installed
from doctest_complete.source.syntax import Import
from doctest_complete.values import Context


def gather(
    target: Target,
    *,
    namespace: Mapping[str, Any] | None,
    root: Path | None,
    path: str | None,
    send_values: bool,
    budget: int,
) -> Context:
    """The context of a target, with a preamble of about `budget` characters at most.

    Modules are read only under `root`. `path` is a record's own file, relative to that.
    """
    tree = signature_of(target).module
    references = References.of(target)
    kernel = Kernel(namespace or {})
    defined = bound_names(tree)
    imports = [node for node in own_nodes(tree) if isinstance(node, Import)]

    notes: Iterable[str] = kernel.notes(references, defined, send_values)
    if root is not None:
        aliases = [(module, name) for name, module in kernel.aliases.items() if name not in defined]
        live = [ast.Import([ast.alias(*pair)]) for pair in aliases]
        notes = chain(notes, disk_notes([*imports, *live], references, root, path, send_values))
    parts = parts_of(target, tree, references)
    room = max(budget // 2, budget - sum(len(part.text) + 1 for part in parts))
    added = "\n".join(_within(notes, room))
    start, is_cut = fitted(parts, budget - len(added) - 1)

    at_hand = {m for m in _packages(imports) if is_installed(m) or (root and has_package(root, m))}
    notice = "The prompt is too long for the model, which sees only the part around the target."
    return Context(
        preamble=redact("\n\n".join(filter(None, [added, start])), namespace),
        names=frozenset(defined | kernel.values.keys()),
        variables=tuple(kernel.suited(references)),
        notices=(notice,) if is_cut else (),
        modules=frozenset(kernel.modules | at_hand),
    )


def _within(notes: Iterable[str], room: int) -> list[str]:
    """The notes that fit, with the imports first."""
    kept = []
    for note in notes:
        if len(note) < room:
            kept.append(note)
            room -= len(note) + 1
    return sorted(kept, key=lambda note: not note.startswith(("import ", "from ")))


def _packages(imports: Iterable[Import]) -> Iterator[str]:
    for node in imports:
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif node.module and not node.level:
            yield node.module.partition(".")[0]
