"""What the model is told besides the target.

`start` is the prompt's own text. `kernel` and `disk` add only what the target refers to and the
prompt does not define, in few words, since a small model reads slowly.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

from doctest_complete.holes.signature import signature_of
from doctest_complete.holes.target import Target
from doctest_complete.holes.template import Template
from doctest_complete.prompts.context.disk import disk_notes, has_package
from doctest_complete.prompts.context.kernel import LiveNames
from doctest_complete.prompts.context.references import References
from doctest_complete.prompts.context.start import Passage, fitted, parts_of
from doctest_complete.source.bindings import bound_names, own_nodes, tree_of
from doctest_complete.source.credentials import redact
from doctest_complete.source.flow import Flow
from doctest_complete.source.imports import is_installed
from doctest_complete.source.references import imports as modules_in
from doctest_complete.source.syntax import Import, as_module
from doctest_complete.values import Context
from doctest_complete.values.told import Pick, Sendable, Told


def gather(
    template: Template,
    *,
    namespace: Mapping[str, Any] | None,
    root: Path | None,
    path: str | None,
    pick: Pick,
    budget: int,
) -> Context:
    """The context of a cell, with a preamble of about `budget` characters at most.

    Modules are read only under `root`. `path` is a record's own file, relative to that.
    """
    target, tree = template.first, signature_of(template.first).module
    references = References.of(*template.targets)
    kernel = LiveNames(namespace or {})
    defined = bound_names(tree)
    imports = [node for node in own_nodes(tree) if isinstance(node, Import)]
    parts = parts_of(target, tree, references)

    def notes(send_values: bool) -> str:
        found: Iterable[str] = kernel.notes(references, defined, send_values)
        if root is not None:
            aliases = [
                (module, name) for name, module in kernel.aliases.items() if name not in defined
            ]
            live = [ast.Import([ast.alias(*pair)]) for pair in aliases]
            found = chain(found, disk_notes([*imports, *live], references, root, path, send_values))
        room = max(budget // 2, budget - sum(len(part.text) + 1 for part in parts))
        return redact("\n".join(_within(found, room)), namespace)

    added = pick(Told.by(notes))
    preamble, is_cut = _preamble(added, parts, budget, namespace)
    packages = {name.partition(".")[0] for name in modules_in(ast.unparse(as_module(*imports)))}
    at_hand = {m for m in packages if is_installed(m) or (root and has_package(root, m))}
    notice = "The prompt is too long for the model, which sees only the part around the target."
    examples = [tree_of(example.source) for each in template.targets for example in each.examples]
    inputs = sorted(Flow([*tree.body, *examples]).inputs & kernel.values.keys())
    return Context(
        notes=added,
        preamble=preamble,
        room=budget,
        names=frozenset(defined | kernel.values.keys()),
        statements=frozenset(kernel.statements(defined)),
        inputs=tuple(kernel.describe(name, (), send_values=False) for name in inputs),
        tables=tuple(name for name in kernel.tables if f"# {name}: " in added),
        variables=tuple(kernel.suited(references)),
        notices=(notice,) if is_cut else (),
        modules=frozenset(kernel.modules | at_hand),
    )


def preamble_for(target: Target, context: Context) -> Sendable:
    """What is shown above one of a cell's several targets."""
    parts = parts_of(target, signature_of(target).module, References.of(target))
    return _preamble(context.notes, parts, context.room, None)[0]


def _preamble(
    notes: Sendable, parts: list[Passage], budget: int, namespace: Mapping[str, Any] | None
) -> tuple[Sendable, bool]:
    """The parts are the prompt's own text, which is what the user asked to have sent."""
    start, is_cut = fitted(parts, budget - len(notes) - 1)
    return Sendable("\n\n".join(filter(None, [notes, redact(start, namespace)]))), is_cut


def _within(notes: Iterable[str], room: int) -> list[str]:
    """The notes that fit, with the imports first."""
    kept = []
    for note in notes:
        if len(note) < room:
            kept.append(note)
            room -= len(note) + 1
    return sorted(kept, key=lambda note: not note.startswith(("import ", "from ")))
