"""Make a failed ``assert`` tell what its two sides were, without evaluating either twice."""

from __future__ import annotations

import ast
import sys
import traceback
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from inspect import ismodule
from types import SimpleNamespace
from typing import Any

from doctest_complete.runner.faults import reduce_fault, short_value
from doctest_complete.values.trials import Outcome
from doctest_complete.values.words import shortened

#: Where a running assert keeps its facts. No code can spell these names.
_CLAIM, _GOT, _WANTED = "@claim", "@got", "@wanted"
_VALUE_CHARACTERS = 300
_SAID_CHARACTERS = 400
_MOST_NOTED = 10_000


#: Counts the asserts that run.
tally = SimpleNamespace(count=0)


def tallied(claim: tuple[Any, ...]) -> object:
    """The claim, and its variables before the code can change them. A long loop is spared that."""
    tally.count += 1
    is_early = tally.count < _MOST_NOTED
    return *claim, _given(claim[-1], sys._getframe(1).f_locals) if is_early else None


def _given(names: Iterable[str], facts: Mapping[str, Any]) -> str:
    values = (name for name in names if name in facts and not callable(facts[name]))
    return ", ".join(f"{n} = {short_value(facts[n])}" for n in values if not ismodule(facts[n]))


def instrument(tree: ast.AST, variables: bool = True) -> None:
    """Change the tree's asserts so that `miss` can explain them, and name their `variables`."""
    for node in list(ast.walk(tree)):
        if isinstance(node, ast.Assert):
            node.test = _recording(node, variables)
    ast.fix_missing_locations(tree)


def miss(error: BaseException) -> Outcome:
    """The outcome of a failed claim. For an equality it has the reprs of the sides.

    >>> tree = ast.parse("assert 6 == 3 * 3, 'double it'")
    >>> instrument(tree)
    >>> try:
    ...     exec(compile(tree, "<cell>", "exec"), {})
    ... except AssertionError as error:
    ...     miss(error).fault.error_message
    '3 * 3 gave 9, but should give 6 (double it)'
    """
    fault = replace(reduce_fault(error), error_type="AssertionError")

    def failure(sentence: str, **sides: Any) -> Outcome:
        return Outcome(False, fault=replace(fault, error_message=sentence), **sides)

    said = shortened(" ".join(str(error).split()), _SAID_CHARACTERS)
    place = f"`{fault.failing_line_code}` fails" if fault.failing_line_code else ""
    unexplained = failure(": ".join(filter(None, [place, said])))
    if type(error) is not AssertionError or error.__traceback__ is None:
        return unexplained
    *_, (frame, line) = traceback.walk_tb(error.__traceback__)
    facts = frame.f_locals
    first, last, kind, text, names, given = facts.get(_CLAIM, (0, -1, "", "", (), ""))
    if not first <= line <= last:
        return unexplained
    given = _given(names, facts) if given is None else given
    text = f"With {given}, {text}" if given else text
    remark = f" ({shortened(str(error), _VALUE_CHARACTERS)})" if error.args else ""
    if kind == "truth":
        return failure(f"{text} is not true{remark}")
    got, wanted = _shown(facts[_GOT]), _shown(facts[_WANTED])
    if kind == "order":
        return failure(f"{text} is not true: its sides are {got} and {wanted}{remark}")
    if not is_choosy(facts[_GOT]):
        return failure(f"{text} gave an object that equals everything, in place of {wanted}")
    sentence = f"{text} gave {got}, but should give {wanted}{remark}"
    return failure(sentence, got=got, wanted=wanted, value_type=type(facts[_GOT]).__name__)


def is_unequal(error: BaseException) -> bool:
    """Whether it comes from an assert of the user's that expects a value."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    claim = frames[-1].f_locals.get(_CLAIM) if frames and type(error) is AssertionError else None
    return claim is not None and claim[2] == "equality"


def compared(names: dict[str, Any]) -> str:
    """The repr of what a top-level assert has just found equal, if it is short."""
    value = names.pop(_GOT, None)
    text = "" if value is None or names[_CLAIM][2] != "equality" else _shown(value)
    return text if len(text) < _VALUE_CHARACTERS and "\n" not in text else ""


def _recording(node: ast.Assert, variables: bool) -> ast.expr:
    test, kind, text = node.test, "truth", ast.unparse(node.test)
    if isinstance(test, ast.Compare) and len(test.ops) == 1:
        sides, names = [test.left, *test.comparators], [_GOT, _WANTED]
        kind = "equality" if isinstance(test.ops[0], ast.Eq | ast.Is) else "order"
        if kind == "equality":
            if is_inert(sides[0]) and not is_inert(sides[1]):
                names.reverse()
            text = ast.unparse(sides[names.index(_GOT)])
        test.left, *test.comparators = map(_kept, names, sides)
        if isinstance(test.ops[0], ast.Eq) and any(map(is_inert, sides)):
            test = ast.BoolOp(ast.And(), [test, calling(is_choosy, ast.Name(_GOT, ast.Load()))])
    read = (part.id for part in ast.walk(ast.parse(f"({text})")) if isinstance(part, ast.Name))
    shown = tuple(dict.fromkeys(read)) if variables else ()
    claim: Any = (node.lineno, node.end_lineno, kind, text, shown)
    return ast.BoolOp(ast.And(), [_kept(_CLAIM, calling(tallied, ast.Constant(claim))), test])


def calling(function: Callable[[Any], object], value: ast.expr) -> ast.expr:
    """Code that gives the value to one of this package's functions."""
    # Without a last argument, `__import__` would give the top package.
    importing = (function.__module__, None, None, "_")
    module = ast.Call(ast.Name("__import__", ast.Load()), [*map(ast.Constant, importing)], [])
    return ast.Call(ast.Attribute(module, function.__name__, ast.Load()), [value], [])


def is_choosy(value: object) -> bool:
    """Whether a value is not one that says that it equals anything.

    >>> from unittest.mock import ANY
    >>> is_choosy(3), is_choosy(ANY)
    (True, False)
    """
    with suppress(Exception):
        return (value == object()) is not True
    return True


def _kept(name: str, value: ast.expr) -> ast.expr:
    return ast.NamedExpr(ast.Name(name, ast.Store()), value)


def is_inert(side: ast.expr) -> bool:
    """Whether it is written out, as an expected value is."""
    return not any(isinstance(node, ast.Call | ast.Name | ast.BinOp) for node in ast.walk(side))


def _shown(value: object) -> str:
    try:
        return shortened(repr(value), _VALUE_CHARACTERS)
    except Exception:
        return f"<{type(value).__name__}>"
