"""What one run of a cell did to the notebook's variables, and the way back."""

from __future__ import annotations

import ast
import math
from collections.abc import Iterable, Mapping, Sequence
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

from doctest_complete.claims.trees import nodes_in
from doctest_complete.holes.cell import tree_in
from doctest_complete.source import references
from doctest_complete.source.bindings import bound_names, changed_names, mentioned_names, root_name
from doctest_complete.source.syntax import Definition, as_module
from doctest_complete.tables.aftermath import SQL_WRITES
from doctest_complete.tables.backup import Backup, Parts, TooLarge, can_save, size_of
from doctest_complete.values.words import listed, words_in

#: Past this many bytes in the variables that a result cell names, it gets no backup.
MOST_BYTES = 1_000_000_000
#: Any other cell gets one only in case it raises part of the way, so that has to be cheap.
MOST_BYTES_IN_CASE = 50_000_000
TOO_LARGE = f"its variables hold more than {MOST_BYTES // 10**9} GB"


class Effect:
    def __init__(self, names: dict[str, Any], cell: str, limit: int) -> None:
        """Made just before the cell runs."""
        self._names, self._existing, wanted = names, set(names), _named_in(cell, names)
        #: The variables that it changed, and those that it may have changed unseen.
        self.changed: list[str] = []
        unsaved = _changed_in(cell, (name for name in wanted if not can_save(names[name])))
        self._cell, tree = cell, tree_in(cell)
        updates = (node.target for node in nodes_in(tree, ast.AugAssign))
        rebound = bound_names(tree).difference(map(root_name, updates))
        self.unsaved = [name for name in unsaved if name not in rebound]
        self._before: Backup | None = None
        self._after: Backup | None = None
        #: What it changed in place. What it only unbound may be another variable's, and is left.
        self._touched: Parts = {}
        #: Why it has no backup.
        self._lack = ""
        try:
            self._before = Backup(names, wanted, limit)
        except TooLarge:
            self.changed = _changed_in(cell, wanted)
            self._lack = f"its variables hold more than {limit // 10**6:,} MB"

    def finish(self) -> None:
        """Called once the cell has run."""
        if self._before:
            new = self._names.keys() - self._existing
            self._before.add_absent(name for name in new if _is_variable(name, self._names))
            self.changed = self._before.changed(self._names)
            self._before.keep_only(self.changed)
            self._touched = self._before.touched()
            try:
                self._after = Backup(self._names, self.changed, MOST_BYTES, self._touched)
            except TooLarge:
                self.let_go(TOO_LARGE)

    def follow(self, earlier: Effect) -> None:
        """Reach back past an `earlier` run of the same cell, which nothing has disturbed."""
        if self._before and earlier._before and set(self.changed) <= set(earlier.changed):
            self._before, self.changed = earlier._before, earlier.changed
            self._touched = {n: p + self._touched.get(n, []) for n, p in earlier._touched.items()}
            self._after = Backup(self._names, self.changed, math.inf, self._touched)

    def let_go(self, why: str) -> None:
        self._before, self._after, self._lack = None, None, self._lack or why
        self._touched = {}

    @property
    def has_backup(self) -> bool:
        return self._after is not None

    @property
    def is_gone(self) -> bool:
        """Whether the variables are as before it, as when the cells above have run again."""
        return bool(self._before and self.changed and not self._before.changed(self._names))

    @property
    def only_looks(self) -> bool:
        """Whether its last expression alone may have changed what is unsaved, which is unlikely."""
        *work, last = tree_in(self._cell).body or [ast.Pass()]
        if not isinstance(last, ast.Expr) or SQL_WRITES.intersection(words_in(self._cell.lower())):
            return False
        return not _changed_in(ast.unparse(as_module(*work)), self.unsaved)

    def beyond_undo(self, what: str) -> tuple[str, ...]:
        """A sentence on the variables that have no backup, if `what` may have changed any."""
        if not self.unsaved:
            return ()
        return (f"{what} may have changed {quoted(self.unsaved)}, which cannot be undone.",)

    def obstacle(self) -> str:
        """Why it cannot be undone now; empty if it can."""
        if self._after is None:
            return self._lack
        disturbed = self._after.changed(self._names)
        return f"a later cell has changed {quoted(disturbed)}" if disturbed else ""

    def undo(self) -> None:
        assert self._before is not None
        self._before.restore(self._names, self._touched)

    def redo(self) -> None:
        assert self._after is not None
        self._after.restore(self._names, self._after.touched())


def is_too_large(names: Mapping[str, Any], cell: str) -> bool:
    """Whether the cell would change variables, and get no backup."""
    wanted = _named_in(cell, names)
    return bool(_changed_in(cell, wanted)) and size_of(names, wanted, MOST_BYTES) > MOST_BYTES


def may_run_in_part(cell: str) -> bool:
    body = tree_in(cell).body
    return len(body) > 1 or any(hasattr(statement, "body") for statement in body)


def defines(cell: str, name: str) -> bool:
    root = name.partition(".")[0]
    body = tree_in(cell).body if root in cell else []
    return any(isinstance(node, Definition) and node.name == root for node in body)


def quoted(names: Sequence[str]) -> str:
    return listed([f"`{name}`" for name in names])


def _named_in(cell: str, names: Mapping[str, Any]) -> list[str]:
    """The variables in the cell, and in the notebook's functions that it leads to."""
    words = list(dict.fromkeys(words_in(cell)))
    for word in words:
        if type(function := names.get(word)) is FunctionType and function.__globals__ is names:
            words += sorted(references.in_code(function.__code__).words - set(words))
    return [word for word in words if _is_variable(word, names)]


def _changed_in(cell: str, names: Iterable[str]) -> list[str]:
    """A loop that changes its items changes what holds them."""
    changed = changed_names(tree := tree_in(cell))
    for loop in nodes_in(tree, ast.For):
        body = as_module(*loop.body)
        if (changed_names(body) - bound_names(body)) & mentioned_names(loop.target):
            changed |= mentioned_names(loop.iter)
    return [name for name in names if name in changed]


def _is_variable(name: str, names: Mapping[str, Any]) -> bool:
    if name not in names or name.startswith("_") or name in ("In", "Out"):
        return False
    # A connection, or a network's layer, can be called too.
    return not issubclass(type(names[name]), FunctionType | BuiltinFunctionType | type | ModuleType)
