"""What each statement needs, and what depends on it. Statements go by their places in a list."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from doctest_complete.source.bindings import bound_names, changed_names, free_names
from doctest_complete.source.syntax import Function, Import, as_module

_MAY_BE_SKIPPED = ast.If | ast.For | ast.While
#: As ``n = n + 1`` and ``class Deck(Deck)`` do.
_MAY_READ_ITS_OWN = ast.Assign | ast.AnnAssign | ast.AugAssign | ast.Delete | ast.ClassDef


@dataclass(frozen=True)
class Usage:
    #: What it takes from earlier statements as it runs, and what its functions take when called.
    reads: frozenset[str]
    later: frozenset[str]
    binds: frozenset[str]


def usage(code: ast.AST) -> Usage:
    r"""
    >>> found = usage(ast.parse("n += k\ndef f(a=m): return a + z"))
    >>> sorted(found.reads), sorted(found.later), sorted(found.binds)
    (['k', 'm', 'n'], ['z'], ['f', 'n'])
    """
    statements = code.body if isinstance(code, ast.Module) else [code]
    reads, later, binds = set[str](), set[str](), set[str]()
    for node in statements:
        assert isinstance(node, ast.stmt)
        functions = [each for each in ast.walk(node) if isinstance(each, Function)]
        in_bodies = {part for each in functions for line in each.body for part in ast.walk(line)}
        names = [n for n in ast.walk(node) if isinstance(n, ast.Name) and n not in in_bodies]
        is_update = isinstance(node, ast.AugAssign)
        now = {name.id for name in names if is_update or not isinstance(name.ctx, ast.Store)}
        free, bound = free_names(as_module(node)), bound_names(as_module(node))
        reads |= (now & (free | bound if isinstance(node, _MAY_READ_ITS_OWN) else free)) - binds
        later |= free & {node.id for node in in_bodies if isinstance(node, ast.Name)}
        binds |= bound
    return Usage(frozenset(reads), frozenset(later), frozenset(binds))


class Flow:
    r"""
    >>> flow = Flow(ast.parse("a = [k]\nb = 2\na.append(b)\nc = a\nd = 4").body)
    >>> flow.needs(["c"]), flow.dependents([1]), flow.inputs
    ([0, 1, 2, 3], [1, 2, 3], {'k'})
    """

    def __init__(
        self,
        statements: Sequence[ast.stmt | ast.Module],
        changes: Callable[[ast.Module], set[str]] = changed_names,
    ) -> None:
        """`changes` gives the names that a statement binds, or whose objects it may change."""
        self._modules = [s if isinstance(s, ast.Module) else as_module(s) for s in statements]
        self.uses = list(map(usage, self._modules))
        self.changes = list(map(changes, self._modules))
        self._places: dict[str, list[int]] = defaultdict(list)
        for place, names in enumerate(self.changes):
            for name in names:
                self._places[name].append(place)

    @property
    def inputs(self) -> set[str]:
        """The names that have to come from outside, builtins included."""
        found, bound = set[str](), set[str]()
        for each in self.uses:
            found |= each.reads - bound
            bound |= each.binds
        return found.union(*(each.later - bound for each in self.uses))

    def wanted(self, place: int) -> list[tuple[str, int | None]]:
        """Each name that a statement needs, and where: at its own place, or else at the end."""
        uses = self.uses[place]
        return [*((name, place) for name in uses.reads), *((name, None) for name in uses.later)]

    def givers(self, name: str, before: int | None = None) -> list[int]:
        """The last statement to bind the name afresh, and those that change it from then on."""
        end = len(self.uses) if before is None else before
        places = [place for place in self._places.get(name, ()) if place < end]
        begun = {place for above, place in pairwise(places) if self._is_overload(above)}
        fresh = [place for place in places if self._renews(place, name) and place not in begun]
        if not fresh:
            return places
        if isinstance(self._node(fresh[-1]), Import):
            # `import os.path` and `import os` add up; `plt.show()` changes nothing that matters.
            dotted = [at for at in fresh if f" {name}." in ast.unparse(self._node(at))]
            return sorted({*dotted, fresh[-1]})
        later = range(fresh[-1], end)
        return [place for place in later if place in places or self._registers(place, name)]

    def needs(self, names: Iterable[str], before: int | None = None) -> list[int]:
        """The statements that give these names their values, and all that those need."""
        found: set[int] = set()
        pending = [(name, before) for name in names]
        while pending:
            new = set(self.givers(*pending.pop())) - found
            found |= new
            pending += [wanted for place in new for wanted in self.wanted(place)]
        return sorted(found)

    def dependents(self, roots: Iterable[int], *, calls: bool = True) -> list[int]:
        """The roots, and all that uses what they give. With `calls`, so does a function's body."""
        found, count = set(roots), 0
        while count < len(found):
            count, names = len(found), set[str]()
            given = set().union(*(self.changes[place] for place in found))
            for place, uses in enumerate(self.uses):
                if place in found or uses.reads & names or (calls and uses.later & given):
                    found.add(place)
                    names |= self.changes[place]
        return sorted(found)

    def _node(self, place: int) -> ast.stmt:
        return self._modules[place].body[-1]

    def _renews(self, place: int, name: str) -> bool:
        """An ``if`` or a loop may leave a name as it was."""
        uses, is_sure = self.uses[place], not isinstance(self._node(place), _MAY_BE_SKIPPED)
        return is_sure and name in uses.binds - uses.reads

    def _registers(self, place: int, name: str) -> bool:
        """Such as ``@name.register``."""
        return any(each.startswith(f"{name}.") for each in self._decorators(place))

    def _is_overload(self, place: int) -> bool:
        return any(each.endswith("overload") for each in self._decorators(place)[-1:])

    def _decorators(self, place: int) -> list[str]:
        nodes = self._modules[place].body
        return [ast.unparse(each) for n in nodes for each in getattr(n, "decorator_list", ())]
