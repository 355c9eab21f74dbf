"""Lets a prompt's statements take effect once, though they stand in two cells.

The prompt runs the finished cell, since Run All and nbclient never run a cell that is inserted.
The next cell to define the same function is its result cell, and leaves out what was done.
"""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from doctest_complete.source.bindings import bound_names, changed_names, mentioned_names
from doctest_complete.source.flow import usage
from doctest_complete.source.syntax import Definition, as_module

#: Result cells that were never run are forgotten past this many.
MAX_WAITING = 64
ALREADY_RAN = "Its statements already ran with the prompt. Run this cell again to repeat them."


@dataclass
class Done:
    """The statements of one cell that have taken effect."""

    statements: Counter[str] = field(default_factory=Counter)
    definitions: dict[str, str] = field(default_factory=dict)
    #: The identity of each value that they bound. The values themselves could be large.
    values: dict[str, int] = field(default_factory=dict)

    def add(self, statement: ast.stmt, names: Mapping[str, Any]) -> None:
        if isinstance(statement, Definition):
            # The one that it replaces is no longer in effect.
            self.statements.pop(self.definitions.get(statement.name, ""), None)
            self.definitions[statement.name] = ast.dump(statement)
        self.statements[ast.dump(statement)] += 1
        self.values |= {name: id(names.get(name)) for name in changed_names(as_module(statement))}

    def remaining(
        self, body: Sequence[ast.stmt], names: Mapping[str, Any] | None
    ) -> list[ast.stmt]:
        """What is new, what only computes something from that, and what `names` have undone."""
        done, left = self.statements.copy(), []
        undone = {n for n, value in self.values.items() if names and id(names.get(n)) != value}
        renewed: set[str] = set()
        for statement in body:
            text, bound = ast.dump(statement), bound_names(as_module(statement))
            done[text] -= 1
            follows = renewed & mentioned_names(statement) and not _accumulates(statement)
            if done[text] < 0 or changed_names(as_module(statement)) & undone or follows:
                left.append(statement)
                renewed |= bound
        return left


def _accumulates(statement: ast.stmt) -> bool:
    """Whether it visibly changes something that it reads.

    >>> [_accumulates(ast.parse(s).body[0]) for s in ("n += f()", "log.append(f())", "y = f(x)")]
    [True, True, False]
    """
    adds = any(isinstance(node, ast.AugAssign) for node in ast.walk(statement))
    return adds or bool(usage(statement).reads & changed_names(as_module(statement)))


class Once:
    """One of IPython's AST transformers."""

    def __init__(self, names: Mapping[str, Any]) -> None:
        self._names = names
        self._waiting: dict[str, Done] = {}

    @classmethod
    def of(cls, shell: Any) -> Once:
        found = [each for each in shell.ast_transformers if isinstance(each, cls)]
        if not found:
            found.append(cls(shell.user_ns))
            shell.ast_transformers.insert(0, found[0])
        return found[0]

    def expect(self, name: str, done: Done) -> None:
        """A cell that defines `name` may follow, of which `done` is done."""
        self.forget(name)
        self._waiting[name] = done
        for oldest in list(self._waiting)[:-MAX_WAITING]:
            self.forget(oldest)

    def forget(self, name: str) -> Done | None:
        return self._waiting.pop(name, None)

    def visit(self, cell: ast.AST) -> ast.AST:
        if not (self._waiting and isinstance(cell, ast.Module)):
            return cell
        defined = (node.name for node in ast.walk(cell) if isinstance(node, Definition))
        done = next(filter(None, map(self.forget, defined)), None)
        if done is None:
            return cell
        left = done.remaining(cell.body, self._names)
        skipped = [statement for statement in cell.body if statement not in left]
        if not all(isinstance(each, Definition | ast.Import | ast.ImportFrom) for each in skipped):
            print(ALREADY_RAN)
        # IPython shows the value of whichever statement comes last.
        cell.body = [*left, ast.Pass()] if cell.body[-1] in skipped else left
        return cell
