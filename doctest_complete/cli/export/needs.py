"""Which of a notebook's statements some functions need in order to stand alone in a module."""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from doctest_complete.claims.trees import nodes_in
from doctest_complete.cli.export.changes import SETTERS, Calls, changed_by_itself
from doctest_complete.cli.sheet import Statement
from doctest_complete.source.bindings import (
    imported_name,
    own_nodes,
)
from doctest_complete.source.credentials import Credentials
from doctest_complete.source.flow import Flow
from doctest_complete.source.syntax import Import, as_module
from doctest_complete.values.words import words_in

#: Calls that bring data in, which importing a module should not do.
_READS = re.compile(r"(read|load|fetch|scan)(_\w+|txt|text|lines)?|open|connect|input|get_ipython")


class Needs:
    """Statements are known by their places in the list."""

    def __init__(
        self, statements: Sequence[Statement], data: Iterable[int], calls: Collection[str]
    ) -> None:
        """`data` are statements that are known not to run outside the notebook.

        A call is taken for the variable that it may fill if its `callee` is among the `calls`.
        """
        self._statements, self._taken_calls, self._calls = statements, calls, Calls(statements)
        self._modules = [as_module(each.node) for each in statements]
        self._flow = Flow(self._modules, self._changed_by)
        self._data = set(data)
        for place in range(len(statements)):
            if self._is_variable(place) and self._is_data(place):
                self._data.add(place)
        self.taken: set[int] = set()
        #: What changes something that the module uses, and is left out.
        self.dropped: set[int] = set()
        #: Every name that was asked for, and those of them that the module will lack.
        self.names: set[str] = set()
        self.lacking: set[str] = set()

    def callee(self, place: int) -> str:
        """What a statement calls, or nothing where it is known to change a variable."""
        node, is_sure = self._statements[place].node, self._calls.changed_by(self._modules[place])
        return "" if is_sure else ast.unparse(node).partition("(")[0]

    def _changed_by(self, module: ast.Module) -> set[str]:
        return self._calls.changed_by(module) or self._calls.maybe_changed_by(module)

    def take(self, name: str, before: int | None = None) -> None:
        """Take what gives `name` the value that it has at a place, or else at the end."""
        self.names.add(name)
        places = self._flow.givers(name, before)
        effects = set(self._side_effects(name, places))
        self.dropped |= effects
        places = [place for place in places if place not in effects]
        if places and self._data.isdisjoint(places):
            for place in (place for place in places if place not in self.taken):
                self.taken.add(place)
                for needed, where in self._flow.wanted(place):
                    self.take(needed, where)
                for quoted in _quoted_types(self._modules[place]):
                    # A `Literal`'s text may be the name of any variable, though seldom an alias's.
                    givers = self._flow.givers(quoted)
                    if givers and (quoted[0].isupper() or not self._is_variable(givers[-1])):
                        self.take(quoted)
        elif places or not (hasattr(builtins, name) or name.startswith("__")):
            stars = [] if places else [at for at, s in enumerate(self._statements) if _is_star(s)]
            self.taken.update(stars)
            self.lacking.update([] if stars else [name])

    def take_for_example(self, name: str) -> None:
        """An example may have imports, definitions and constants, but no variable of its own."""
        places = self._flow.givers(name)
        if places and (name.isupper() or not self._is_variable(places[0])):
            self.take(name)

    def imports(self) -> list[str]:
        """Only the names that are used, each once, and ``__future__`` first."""
        lines = []
        for place, each in enumerate(self._statements):
            is_future = getattr(each.node, "module", "") == "__future__"
            if isinstance(each.node, Import) and (is_future or self._goes_on_top(place)):
                node = each.node
                used = [
                    a for a in node.names if is_future or imported_name(a) in {*self.names, "*"}
                ]
                lines.append(ast.unparse(type(node)(**{**vars(node), "names": used})))
        return sorted(dict.fromkeys(lines), key=lambda line: "__future__" not in line)

    def others(self) -> list[int]:
        return [at for at in sorted(self.taken) if not self._goes_on_top(at)]

    def _goes_on_top(self, place: int) -> bool:
        """Whether it is an import, and no statement above it gives a name another meaning."""
        each = self._statements[place]
        if place not in self.taken or not isinstance(each.node, Import):
            return False
        meanings = _meanings(each).items()
        above = (_meanings(self._statements[at]) for at in self.taken if at < place)
        return all(old.get(name, new) == new for old in above for name, new in meanings)

    def _side_effects(self, name: str, givers: Sequence[int]) -> Iterator[int]:
        """A library's seeds and settings, and calls that may only be demonstrations."""
        if givers and isinstance(self._statements[givers[-1]].node, Import):
            changing = (at for at, names in enumerate(self._flow.changes) if name in names)
            bare = (at for at in changing if not self._statements[at].binds)
            yield from (at for at in bare if name in changed_by_itself(self._modules[at], SETTERS))
        calls = (
            at
            for at in givers
            if self._is_variable(at) and self.callee(at) not in self._taken_calls
        )
        yield from (at for at in calls if name not in changed_by_itself(self._modules[at]))

    def _is_variable(self, place: int) -> bool:
        each = self._statements[place]
        return not (each.name or isinstance(each.node, Import))

    def _is_data(self, place: int) -> bool:
        """Whether it reads data, holds a credential, or needs a statement that does."""
        text, nodes = self._statements[place].text, list(own_nodes(self._modules[place]))
        called = [ast.unparse(n.func).rpartition(".")[2] for n in nodes if isinstance(n, ast.Call)]
        reads = self._flow.uses[place].reads
        earlier = (at for name in reads for at in self._flow.givers(name, place))
        return (
            any(map(_READS.fullmatch, called))
            or any(isinstance(node, ast.Await) for node in nodes)
            or Credentials().mask(text) != text
            or not self._data.isdisjoint(earlier)
        )


def _meanings(statement: Statement) -> dict[str, str]:
    """For each name that it binds, what is imported under it."""
    match statement.node:
        case ast.Import(names):
            return {imported_name(a): a.name if a.asname else imported_name(a) for a in names}
        case ast.ImportFrom(module, names):
            return {imported_name(a): f"{module}.{a.name}" for a in names if a.name != "*"}
    return dict.fromkeys(statement.binds, "")


def _quoted_types(tree: ast.AST) -> Iterator[str]:
    """
    >>> list(_quoted_types(ast.parse("kids: list['Leaf | None'] = 'x'")))
    ['Leaf', 'None']
    """
    for node in ast.walk(tree):
        annotation = getattr(node, "annotation", None) or getattr(node, "returns", None)
        for each in nodes_in(annotation, ast.Constant):
            yield from words_in(str(each.value))


def _is_star(statement: Statement) -> bool:
    return isinstance(statement.node, Import) and statement.node.names[0].name == "*"
