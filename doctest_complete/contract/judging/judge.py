"""Decide whether what an example did counts as a pass, a respelling or a failure, and which."""

from __future__ import annotations

import ast
import doctest
import re
from dataclasses import replace

from doctest_complete.contract.judging.spelling import (
    Leniency,
    same_print,
    same_value,
    without_numpy,
)
from doctest_complete.protocols.runner import Outcome
from doctest_complete.result import Check
from doctest_complete.source.imports import is_importable, undefined_name
from doctest_complete.source.syntax import parse_expression
from doctest_complete.target.signature import words_of
from doctest_complete.values import Example, Failure, Fault
from doctest_complete.words import shortened

_SYNTAX_ERRORS = ("SyntaxError", "IndentationError", "TabError")
_IMPORT_ERRORS = ("ImportError", "ModuleNotFoundError")
#: Where a function's name has one of these words, the order of a dict is the very point.
_ORDERING = {"sort", "sorted", "ordered", "reorder", "rank", "ranked", "reverse", "top"}
_DISPLAYS: dict[type[ast.expr], str] = {
    ast.List: "list",
    ast.Tuple: "tuple",
    ast.Set: "set",
    ast.Dict: "dict",
}


def judge(example: Example, outcome: Outcome) -> Check:
    """Judge one outcome. Where only the spelling differs, the check passes with a new `want`.

    >>> got = Outcome(passed=False, got="2.0", value_type="float")
    >>> judge(Example("f()", "2", "drafted"), got).want, judge(Example("f()", "2"), got).failure
    ('2.0', 'WRONG_TYPE')
    """
    check = judge_strictly(example, outcome)
    if check.failure not in ("WRONG_VALUE", "WRONG_TYPE", "WRONG_EXCEPTION"):
        return check
    if (_same_exception if outcome.fault else _same_output)(example, outcome):
        want = outcome.got
    elif not (want := _with_ellipsis(example, outcome)):
        return check
    note = f"The output was respelt from {_brief(example.want)} to {_brief(want)}."
    return replace(check, want=want, passed=True, failure=None, fault=None, note=note)


def judge_strictly(example: Example, outcome: Outcome) -> Check:
    """Judge as the standard doctest runner does, and name the failure's class."""
    check = Check(example.source, example.want, example.origin, got=outcome.got)
    if outcome.halt in ("blocked", "not run"):
        return replace(check, fault=outcome.fault)
    if outcome.passed and not outcome.halt:
        return replace(check, passed=True)
    return replace(check, passed=False, failure=_failure(example, outcome), fault=outcome.fault)


def exception_in(output: str) -> tuple[str, str]:
    r"""The class's own name and the message in a doctest's traceback.

    >>> exception_in("Traceback (most recent call last):\n  ...\njson.JSONDecodeError: a: b")
    ('JSONDecodeError', 'a: b')
    """
    found = re.search(r"\n(\w[\w.<>]*):? ?(.*)", output, re.DOTALL)
    return (found[1].rpartition(".")[2], found[2].strip()) if found else ("", "")


def without_frames(output: str) -> str:
    r"""An output, or just the exception if it is a traceback.

    >>> without_frames("Traceback (most recent call last):\n  ...\nKeyError: 1")
    'KeyError: 1'
    """
    is_traceback = output.startswith("Traceback (")
    return ": ".join(filter(None, exception_in(output))) if is_traceback else output


def type_spelt(output: str) -> str:
    """The name of the type whose value an output spells, or "" where that does not show.

    >>> [type_spelt(text) for text in ("-1.5", "(1,)", "", "np.int64(1)", "two words")]
    ['float', 'tuple', 'NoneType', 'int64', '']
    """
    node = parse_expression(output or "None")
    if isinstance(node, ast.UnaryOp):
        node = node.operand
    if isinstance(node, ast.Constant):
        return "" if node.value is ... else type(node.value).__name__
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name | ast.Attribute):
        name = node.func.id if isinstance(node.func, ast.Name) else node.func.attr
        return "ndarray" if name == "array" else name
    return _DISPLAYS.get(type(node), "") if node else ""


def _failure(example: Example, outcome: Outcome) -> Failure:
    if outcome.halt:
        return "TIMEOUT" if outcome.halt == "timeout" else "CRASH"
    if outcome.fault:
        return _exception_failure(example, outcome, outcome.fault)
    if example.raises:
        return "MISSING_EXCEPTION"
    if outcome.got and _is_printed(outcome):
        return "WRONG_VALUE"
    wanted, gotten = type_spelt(example.want), type_spelt(outcome.got) or outcome.value_type
    if {wanted, gotten} == {"int", "float"}:
        is_equal = same_value(example.want, outcome.got, Leniency(numbers=True))
        return "WRONG_TYPE" if is_equal else "WRONG_VALUE"
    if wanted and gotten and wanted != gotten:
        return "WRONG_TYPE"
    differs_inside = _without_types(example.want) == _without_types(outcome.got)
    spelt_alike = same_value(example.want, outcome.got, Leniency())
    return "WRONG_TYPE" if differs_inside and not spelt_alike else "WRONG_VALUE"


def _exception_failure(example: Example, outcome: Outcome, fault: Fault) -> Failure:
    # Code that has begun to run can raise a SyntaxError too, from `eval` or `ast.parse`.
    if fault.error_type in _SYNTAX_ERRORS and not outcome.reached:
        return "SYNTAX"
    if example.raises and exception_in(example.want)[0] == fault.error_type:
        return "WRONG_EXCEPTION"
    if fault.error_type in _IMPORT_ERRORS or is_importable(undefined_name(fault)):
        return "IMPORT"
    return "WRONG_EXCEPTION" if example.raises else "UNEXPECTED_EXCEPTION"


def _without_types(output: str) -> str:
    """An output with one kind of bracket and of number, to find a wrong type deep inside it."""
    plain = re.sub(r"(?<=\d)\.0\b|,(?=\))", "", without_numpy(output))
    return plain.replace("(", "[").replace(")", "]").replace(", ", ",")


def _is_printed(outcome: Outcome) -> bool:
    return outcome.value_type in ("", "NoneType")


def _same_output(example: Example, outcome: Outcome) -> bool:
    want, got = example.want, outcome.got
    if not got:
        # Doctest shows nothing for None, and people write it all the same.
        return want.strip() == "None"
    called = words_of(" ".join(re.findall(r"(\w+)\(", example.source)))
    leniency = Leniency(numbers=example.origin != "user", dict_order=_ORDERING.isdisjoint(called))
    if _is_printed(outcome):
        return same_print(want, got, leniency)
    printed, _, value = got.rpartition("\n")
    if printed and type_spelt(value) == outcome.value_type and not parse_expression(got):
        head, _, tail = want.rpartition("\n")
        return same_print(head, printed, leniency) and same_value(tail, value, leniency)
    return same_value(want, got, leniency)


def _with_ellipsis(example: Example, outcome: Outcome) -> str:
    """A `want` that leaves a part out, respelt so that it matches; else ""."""
    node = parse_expression(example.want)
    if node is None or "+ELLIPSIS" not in example.source or outcome.fault or _is_printed(outcome):
        return ""
    want = ast.unparse(node)
    return want if doctest.OutputChecker().check_output(want, outcome.got, doctest.ELLIPSIS) else ""


def _same_exception(example: Example, outcome: Outcome) -> bool:
    (wanted, message), (raised, said) = exception_in(example.want), exception_in(outcome.got)
    if wanted != raised:
        return False
    # A model cannot know the words that the code will use, and a bare name asks for none.
    if example.origin != "user" or message in ("", said):
        return True
    return parse_expression(said) is not None and same_value(message, said, Leniency())


def _brief(output: str) -> str:
    return shortened(without_frames(output).replace("\n", "\\n") or "nothing", 60)
