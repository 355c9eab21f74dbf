"""Decide whether what an example did counts as a pass, a respelling or a failure, and which."""

from __future__ import annotations

import ast
import re
from dataclasses import replace

from doctest_complete.claims.judging import rewriting, spelling
from doctest_complete.claims.judging.formatting import Formatting
from doctest_complete.claims.trees import last_name, nodes_in, value_of
from doctest_complete.source.examples import directed
from doctest_complete.source.imports import is_importable, undefined_name
from doctest_complete.source.syntax import parse_expression
from doctest_complete.values import Example, Failure, Fault
from doctest_complete.values.attempts import Check
from doctest_complete.values.trials import Outcome
from doctest_complete.values.words import has_any, shortened, words_in

#: The forms that are judged by their output, and so can be spelt in several ways.
_SPELT = ("doctest", "elsewhere", "pair")
_SYNTAX_ERRORS = ("SyntaxError", "IndentationError", "TabError")
_IMPORT_ERRORS = ("ImportError", "ModuleNotFoundError")
# Where a task has these words, what would be a mere spelling is the job itself.
_OF_ORDER = re.compile(
    r"(?<!any )(?<!particular )(?<![a-z])(?:(?:re)?order(?! does)|sort|rank|revers|top(?![a-z])"
    r"|alphabetic|chronolog|(?:as|des)cending|(?:in|de)creasing)|(?:est|most \w+) (?:first|last|to)"
    r"|first (?:seen|appear|occur)|to the (?:front|end)"
)
_OF_YIELDING = ("yield", "generat", "iterator", "lazy", "lazi")
_PLAIN_TYPES = ("bool", "int", "float")
_KEEP_THEIR_DIGITS = ("bool", "int", "uint", "float64", "Tensor")
_PLAIN = Formatting()


def judge(example: Example, outcome: Outcome, words: str = "", own: Formatting = _PLAIN) -> Check:
    """Judge one outcome. An example that is off only in form passes, rewritten and with a note.

    `words` are the task's name and description, and `own` is the formatting that is its job.

    >>> got = Outcome(passed=False, got="2.0", value_type="float")
    >>> judge(Example("f()", "2", "drafted"), got).want, judge(Example("f()", "2"), got).failure
    ('2.0', 'WRONG_TYPE')
    """
    strict = judge_strictly(example, outcome)
    if own.allows_numpy and not outcome.masked and (plain := _as_plain(example, outcome)):
        return replace(Check.of(plain), passed=True, got=plain.want, note=_note(example, plain))
    if outcome.halt or outcome.masked or example.form not in _SPELT:
        return strict
    if (example.want.strip(), outcome.got) in (("1", "True"), ("0", "False")):
        outcome = replace(outcome, passed=False)  # Doctest lets it pass, for Python 2.2's sake.
        strict = judge_strictly(example, outcome)
    mended = None
    if not outcome.passed:
        meant, outcome = _as_meant(example, outcome, words.lower())
        # One that fails stays as it was written.
        strict = replace(strict, got=outcome.got, failure=_failure(meant, outcome))
        if outcome.fault or meant.raises:
            mended = _same_exception(meant, outcome)
        else:
            mended = _same_output(meant, outcome, words.lower(), own)
    if (mended or outcome.passed) and not _is_printed(outcome):
        mended = rewriting.in_any_order(mended or example) or mended
    if mended is None:
        return strict
    return replace(Check.of(mended), passed=True, got=outcome.got, note=_note(example, mended))


def judge_strictly(example: Example, outcome: Outcome) -> Check:
    """Judge as the standard doctest runner does, and name the failure's class."""
    check = replace(Check.of(example), got=outcome.got)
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
    match parse_expression(output or "None"):
        case ast.Constant(value) | ast.UnaryOp(_, ast.Constant(value)) if value is not ...:
            return type(value).__name__
        case ast.Call(function):
            name = last_name(function)
            return "ndarray" if name == "array" else name
        case ast.List() | ast.Tuple() | ast.Set() | ast.Dict() as display:
            return type(display).__name__.lower()
    return ""


def _failure(example: Example, outcome: Outcome) -> Failure:
    if outcome.halt:
        return "TIMEOUT" if outcome.halt == "timeout" else "CRASH"
    if outcome.fault:
        is_claim = outcome.fault.error_type == "AssertionError" and example.form not in _SPELT
        return "WRONG_VALUE" if is_claim else _exception_failure(example, outcome, outcome.fault)
    if example.raises:
        return "MISSING_EXCEPTION"
    if example.form not in _SPELT or (outcome.got and _is_printed(outcome)):
        return "WRONG_VALUE"
    wanted, gotten = type_spelt(example.want), type_spelt(outcome.got) or outcome.value_type
    if {wanted, type_spelt(spelling.without_numpy(outcome.got))} <= {"int", "float"}:
        is_equal = spelling.same_value(example.want, spelling.without_numpy(outcome.got), _equal)
        return "WRONG_TYPE" if is_equal else "WRONG_VALUE"
    if wanted and gotten and wanted != gotten:
        return "WRONG_TYPE"
    differs_inside = _without_types(example.want) == _without_types(outcome.got)
    spelt_alike = spelling.same_value(example.want, outcome.got)
    return "WRONG_TYPE" if differs_inside and not spelt_alike else "WRONG_VALUE"


def _equal(one: str, other: str) -> bool:
    return float(one) == float(other)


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
    plain = re.sub(r"(?<=\d)\.0\b|,(?=\))", "", spelling.without_numpy(output))
    return plain.replace("(", "[").replace(")", "]").replace(", ", ",")


def _is_printed(outcome: Outcome) -> bool:
    return outcome.value_type in ("", "NoneType")


def _as_meant(example: Example, outcome: Outcome, words: str) -> tuple[Example, Outcome]:
    """A bare exception stands for its traceback, and a list for what a generator yields."""
    want = example.want.strip()
    if error := rewriting.BARE_ERROR.fullmatch(want):
        want = rewriting.traceback_of(error["type"], error["message"] or error["argument"])
        return replace(example, want=want), outcome
    if outcome.fault and want.partition(":")[0] == outcome.fault.error_type:
        return replace(example, want=rewriting.traceback_of(want, "")), outcome
    is_lazy = example.origin != "user" or has_any(words, _OF_YIELDING)
    if is_lazy and want.startswith("[") and (items := rewriting.all_yielded(outcome)):
        listed = rewriting.wrapped(example, "list(", ")", want)
        return listed or example, replace(outcome, got=items, value_type="list")
    return example, outcome


def _as_plain(example: Example, outcome: Outcome) -> Example | None:
    """With a conversion, where NumPy's own number or truth value is the one that is wanted."""
    value = spelling.without_numpy(outcome.got)
    kind = type_spelt(value)
    is_same = value != outcome.got and spelling.same_value(example.want, value)
    if is_same and kind in _PLAIN_TYPES and outcome.value_type.startswith(_KEEP_THEIR_DIGITS):
        return rewriting.wrapped(example, f"{kind}(", ")", value)
    return None


def _same_output(example: Example, outcome: Outcome, words: str, own: Formatting) -> Example | None:
    want, got = example.want, outcome.got
    respelt = replace(example, want=got)
    if not got:
        # Doctest shows nothing for None, and people write it all the same.
        return respelt if want.strip() == "None" else None
    if example.is_equation and spelling.same_value(want, outcome.canonical, spelling.any_number):
        return respelt
    if outcome.has_padded_text:
        return respelt if spelling.look_alike(want, got) else None
    if dotted := rewriting.at_any_address(example, got):
        return dotted
    numbers = spelling.trailing_zeros if example.origin == "user" else spelling.any_number
    if _is_printed(outcome):
        alike = spelling.same_print(want, got, numbers, by_hand=own.pads)
        return respelt if alike else rewriting.with_ellipsis(example, got, printed=True)
    if (is_alike := _is_alike_for_its_type(want, outcome, numbers, own)) is not None:
        return respelt if is_alike else None
    printed, _, value = got.rpartition("\n")
    if printed and type_spelt(value) == outcome.value_type and not parse_expression(got):
        head, _, tail = want.rpartition("\n")
        alike = spelling.same_print(head, printed, numbers, by_hand=own.pads)
        return respelt if alike and spelling.same_value(tail, value, numbers) else None
    is_alike = spelling.same_value(want, got, numbers)
    if is_alike and own.writes_repr and outcome.value_type not in ("str", "tuple"):
        outlines = spelling.outline(want), spelling.outline(got)
        return respelt if spelling.same_print(*outlines, numbers, by_hand=own.pads) else None
    is_to_print = own.declared == "None" or _is_told_to_print(words)
    if is_alike or (spelling.lacks_quotes(want, got) and not is_to_print):
        return respelt
    # Where the output equals the input, its order is all that the example says.
    calls = nodes_in(parse_expression(example.source), ast.Call)
    given = (value_of(each) for call in calls for each in call.args if isinstance(each, ast.Dict))
    is_of_order = bool(_OF_ORDER.search(words)) or spelling.literal(want) in given
    if spelling.same_items(want, got, dict_order=is_of_order):
        return rewriting.as_equality(example) or respelt
    return rewriting.rounded(example, got) or rewriting.with_ellipsis(example, got, printed=False)


def _is_told_to_print(words: str) -> bool:
    said = set(words_in(words.replace("_", " ")))
    return not said.isdisjoint(("print", "prints")) and "return" not in words


def _is_alike_for_its_type(
    want: str, outcome: Outcome, numbers: spelling.Numbers, own: Formatting
) -> bool | None:
    """In a table or a sum of money, a zero may be part of the value. None for any other output."""
    meant, got = outcome.wanted, outcome.got
    if meant == got or spelling.same_items(meant, got, dict_order=True):
        return True
    if outcome.value_type in ("DataFrame", "Series") and "..." not in want:
        return spelling.same_cells(want, got, numbers)
    if own.declared == "Decimal" and type_spelt(want) in ("int", "float"):
        return got == f"Decimal('{want.strip()}')"
    return None


def _same_exception(example: Example, outcome: Outcome) -> Example | None:
    if not (example.raises and outcome.fault):
        return None
    (wanted, message), (raised, said) = exception_in(example.want), exception_in(outcome.got)
    if wanted != raised:
        return None
    # A model cannot know the words that the code will use.
    if example.origin != "user" or message == said:
        return replace(example, want=outcome.got)
    if not message:  # Python's own messages change between its versions.
        return directed(example, "IGNORE_EXCEPTION_DETAIL")
    # A KeyError shows its key in quotes.
    is_quoted = isinstance(key := spelling.literal(said), str)
    if is_quoted and (message == key or spelling.same_value(message, said)):
        return replace(example, want=outcome.got)
    dotted = replace(example, want=outcome.got.removesuffix(said) + message)
    return rewriting.with_ellipsis(dotted, outcome.got, printed=True)


def _note(old: Example, new: Example) -> str:
    if old.source != new.source:
        was = f"`{shortened(old.source, 60)}` giving {_brief(old.want)}"
        return f"It was rewritten from {was}, so that plain doctest reads it as it was meant."
    if new.raises and not old.raises:
        return "It got the traceback header that doctest needs."
    if old.raises and old.want != new.want and _brief(old.want) == _brief(new.want):
        return "Its exception is now named as doctest shows it."
    if spelling.look_alike(old.want, new.want):
        return ""
    if "\n" in without_frames(old.want) + without_frames(new.want):
        return f"The output was respelt as:\n{without_frames(new.want)}"
    if old.want.split() == new.want.split():
        return "The spaces in its output were respelt."
    return f"The output was respelt from {_brief(old.want)} to {_brief(new.want)}."


def _brief(output: str) -> str:
    return shortened(" ".join(without_frames(output).split("\n")) or "nothing", 60)
