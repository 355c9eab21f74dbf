"""Try one property on many inputs."""

from __future__ import annotations

import ast
import builtins
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from doctest_complete.runner.plan import Case
from doctest_complete.runner.search import Search, assignment
from doctest_complete.runner.testcases import Unrunnable
from doctest_complete.values import Free


class Property:
    """`check` runs the case on some names, and raises unless it passes."""

    def __init__(
        self, case: Case, names: dict[str, Any], check: Callable[[dict[str, Any]], None]
    ) -> None:
        self._example, self._names, self._check = case.example, names, check
        #: Inputs on which it holds, as source: the examples' own, if it holds on those.
        self.witness: dict[str, str] = {}
        #: Each input on which it holds, once.
        self.held: set[str] = set()

    def search(self, search: Search, *, large: bool) -> None:
        """Raises what the smallest failing input led to."""
        search.pause()
        search.configure()
        from hypothesis import given, settings
        from hypothesis.errors import Unsatisfiable, UnsatisfiedAssumption

        from doctest_complete.runner.strategies import LARGE, SMALL
        from doctest_complete.runner.written import Resized, Written, inputs_for

        def law(**values: Any) -> None:
            sources = {name: repr(value) for name, value in values.items()}
            is_resized = Resized in map(type, values.values())
            values |= {n: self._value(v) for n, v in values.items() if isinstance(v, Written)}
            try:
                self._check({**self._names, **values})
            except Exception as error:
                is_misfit = is_resized and isinstance(error, ValueError | IndexError)
                if is_misfit or self._is_outside(error, sources):
                    raise UnsatisfiedAssumption from None
                raise
            self.held.add(assignment(sources))
            self.witness = self.witness if large else sources

        free, inputs = self._example.free, LARGE if large else SMALL
        samples = {each.name: self._samples(each) for each in free}
        strategies = {
            f.name: inputs_for(f, self._value(f.annotation), samples[f.name], inputs) for f in free
        }
        watched = search.watched(law)
        try:
            settings(max_examples=50 if large else 100)(given(**strategies)(watched))()
        except Unsatisfiable:
            raise Unrunnable("no input that was made up suits it. Add an example of one") from None
        if not large and all(samples.values()):
            with suppress(UnsatisfiedAssumption):
                watched(**{name: Written(next(iter(known))) for name, known in samples.items()})

    def _samples(self, free: Free) -> dict[str, Any]:
        """By their sources. One may need a name that only another example has."""
        from doctest_complete.runner.written import may_stand_for

        found, kind = {}, self._value(free.annotation)
        for source in (*free.computed, *free.samples):
            with suppress(Exception):
                value = eval(source, self._names)
                if source in free.samples or may_stand_for(kind, value):
                    found[source] = value
        return found

    def _value(self, source: str) -> Any:
        with suppress(NameError):  # Such as a type that is imported only for a type checker.
            # An array is spelt with `np`, whatever the notebook calls that.
            return eval(source or "None", {"np": sys.modules.get("numpy"), **self._names})
        return None

    def _is_outside(self, error: Exception, sources: dict[str, str]) -> bool:
        """Whether the user's own words rule the input out.

        They do if they name the exception, or if a part such as ``max(xs)`` raises it by itself.
        """
        if type(error).__name__ in self._example.allowed:
            return True
        for part in _parts(ast.parse(self._example.source), {*sources, *vars(builtins)}):
            try:
                eval(part, {name: self._value(source) for name, source in sources.items()})
            except Exception as own:
                if type(own) is type(error):
                    return True
        return False


def _parts(tree: ast.AST, known: set[str]) -> Iterator[str]:
    """The largest expressions that use only known names.

    >>> list(_parts(ast.parse("f(xs) <= max(xs)"), {"xs", "max"}))
    ['xs', 'max(xs)']
    """
    for child in ast.iter_child_nodes(tree):
        names = {node.id for node in ast.walk(child) if isinstance(node, ast.Name)}
        if isinstance(child, ast.expr) and names <= known:
            yield ast.unparse(child)
        else:
            yield from _parts(child, known)
