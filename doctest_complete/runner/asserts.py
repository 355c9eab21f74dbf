"""Make a failed ``assert`` tell what its two sides were, without evaluating either twice."""

from __future__ import annotations

import ast
import sys
import traceback
from contextlib import suppress
from dataclasses import replace
from inspect import ismodule
from typing import Any

from doctest_complete.runner.faults import reduce_fault, short_value
from doctest_complete.source.bindings import mentioned_names
from doctest_complete.source.syntax import Function, as_module
from doctest_complete.values.trials import Outcome
from doctest_complete.values.words import shortened

#: Where a running assert keeps its facts. No code can spell these names.
_CLAIM, _GOT, _WANTED = "@claim", "@got", "@wanted"
_VALUE_CHARACTERS = 300
_SAID_CHARACTERS = 400


class _Tally:
    count = 0

    def __call__(self, claim: object) -> object:
        self.count += 1
        return claim


#: Counts the asserts that run.
tally = _Tally()


def instrument(tree: ast.AST, variables: bool = True) -> None:
    """Change the tree's asserts so that `miss` can explain them, and name their `variables`."""
    for node in list(ast.walk(tree)):
        if isinstance(node, ast.Assert):
            node.test = _recording(node, variables)
    ast.fix_missing_locations(tree)


def unswallow(node: ast.AST, on_trial: set[str]) -> None:
    """A claim about the names `on_trial` has failed, even if the cell only prints that.

    A function that gives a value, or has nothing to do with them, is a helper and stays as it is.
    """
    if isinstance(node, Function):
        gives = any(isinstance(part, ast.Return) and part.value for part in ast.walk(node))
        if gives or not (node.name.startswith("test") or mentioned_names(node) & on_trial):
            return
    for child in ast.iter_child_nodes(node):
        unswallow(child, on_trial)
    if not isinstance(node, ast.Try):
        return
    parts = (part for part in ast.walk(as_module(*node.body)) if isinstance(part, ast.stmt))
    claims = list(filter(_is_claim, parts))
    # A crash on another line may be one that the cell means to skip.
    for claim in (each for each in claims if mentioned_names(each) & on_trial):
        lines: Any = (claim.lineno, claim.end_lineno)
        for handler in filter(_takes_anything, node.handlers):
            handler.body.insert(0, ast.Expr(_calling("let_through", ast.Constant(lines))))
    if claims:
        kind = ast.Name("AssertionError", ast.Load())
        node.handlers.insert(0, ast.ExceptHandler(kind, None, [ast.Raise()]))


def let_through(lines: tuple[int, int]) -> None:
    """Raise what is being handled, if it came from these lines."""
    _, line = next(traceback.walk_tb(sys.exc_info()[2]))
    if lines[0] <= line <= lines[1]:
        raise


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
    unexplained = failure(f"`{fault.failing_line_code}` fails: {said}".removesuffix(": "))
    if type(error) is not AssertionError or error.__traceback__ is None:
        return unexplained
    *_, (frame, line) = traceback.walk_tb(error.__traceback__)
    facts = frame.f_locals
    first, last, kind, text, names = facts.get(_CLAIM, (0, -1, "", "", ()))
    if not first <= line <= last:
        return unexplained
    values = (name for name in names if name in facts and not callable(facts[name]))
    given = ", ".join(f"{n} = {short_value(facts[n])}" for n in values if not ismodule(facts[n]))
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
            if _is_inert(sides[0]) and not _is_inert(sides[1]):
                names.reverse()
            text = ast.unparse(sides[names.index(_GOT)])
        test.left, *test.comparators = map(_kept, names, sides)
        if isinstance(test.ops[0], ast.Eq) and any(map(_is_inert, sides)):
            test = ast.BoolOp(ast.And(), [test, _calling("is_choosy", ast.Name(_GOT, ast.Load()))])
    read = (part.id for part in ast.walk(ast.parse(f"({text})")) if isinstance(part, ast.Name))
    shown = tuple(dict.fromkeys(read)) if variables else ()
    claim: Any = (node.lineno, node.end_lineno, kind, text, shown)
    return ast.BoolOp(ast.And(), [_kept(_CLAIM, _calling("tally", ast.Constant(claim))), test])


def _calling(name: str, value: ast.expr) -> ast.expr:
    """Code that gives the value to one of this module's functions."""
    # Without a last argument, `__import__` would give the top package.
    importing: list[ast.expr] = [ast.Constant(each) for each in (__name__, None, None, "_")]
    module = ast.Call(ast.Name("__import__", ast.Load()), importing, [])
    return ast.Call(ast.Attribute(module, name, ast.Load()), [value], [])


def is_choosy(value: object) -> bool:
    """Whether a value is not one that says that it equals anything.

    >>> from unittest.mock import ANY
    >>> is_choosy(3), is_choosy(ANY)
    (True, False)
    """
    with suppress(Exception):
        return (value == object()) is not True
    return True


def _is_claim(node: ast.stmt) -> bool:
    """``assert False`` and its like only mark a line that an exception should have skipped."""
    match node:
        case ast.Assert(test):
            return not _is_inert(test)
        case ast.Expr(ast.Call(ast.Name(name) | ast.Attribute(attr=name), [one, other, *_])):
            return name.startswith("assert") and not (_is_inert(one) and _is_inert(other))
    return False


def _takes_anything(handler: ast.ExceptHandler) -> bool:
    """One that looks at the error, or at the case, may have been waiting for it."""
    is_broad = handler.type is None or ast.unparse(handler.type) in ("Exception", "BaseException")
    looks = _holds(handler, ast.If | ast.IfExp | ast.Assert | ast.Compare)
    return is_broad and not looks and "isinstance" not in mentioned_names(handler)


def _holds(tree: ast.AST, kind: Any) -> bool:
    return any(isinstance(node, kind) for node in ast.walk(tree))


def _kept(name: str, value: ast.expr) -> ast.expr:
    return ast.NamedExpr(ast.Name(name, ast.Store()), value)


def _is_inert(side: ast.expr) -> bool:
    """Whether it is written out, as an expected value is."""
    return not _holds(side, ast.Call | ast.Name | ast.BinOp)


def _shown(value: object) -> str:
    try:
        return shortened(repr(value), _VALUE_CHARACTERS)
    except Exception:
        return f"<{type(value).__name__}>"
