"""Put a failure into words: what happened, a hint for the model, and advice for the user."""

from __future__ import annotations

import re

from doctest_complete.claims.judging.judge import type_spelt, without_frames
from doctest_complete.claims.judging.spelling import (
    as_rounded,
    lacks_quotes,
    same_value,
    without_numpy,
)
from doctest_complete.values import Failure, Fault
from doctest_complete.values.attempts import Check
from doctest_complete.values.words import shortened

HINTS: dict[Failure, str] = {
    "SYNTAX": "Write valid Python, with every bracket closed and every block indented.",
    "IMPORT": "Import what you use inside the body, from the standard library only.",
    "WRONG_VALUE": "Work through that example by hand and fix the logic, for every input.",
    "WRONG_TYPE": "Return a value of the same type as the expected output.",
    "MISSING_EXCEPTION": "Check for that input first and raise the expected exception.",
    "WRONG_EXCEPTION": "Raise exactly the expected exception, with the expected message.",
    "UNEXPECTED_EXCEPTION": "Fix the line that raised. Do not hide the error with try.",
    "TIMEOUT": "Make every loop and recursion end, and use a faster algorithm.",
    "CRASH": "Do not exit, read input, or print or allocate without limit.",
}

ADVICE: dict[Failure, str] = {
    "SYNTAX": "Correct the line by hand, or try again with a stronger --model.",
    "IMPORT": "Import the package in the prompt, once it is installed, or name another in --hint.",
    "WRONG_VALUE": "Check the expected output, then spell out the rule in the docstring.",
    "WRONG_TYPE": "If what it gave is right, write that in the example. Else add a return type.",
    "MISSING_EXCEPTION": "Say in the docstring which inputs must raise.",
    "WRONG_EXCEPTION": "Name the exception and its message in the docstring.",
    "UNEXPECTED_EXCEPTION": "Check the example's arguments, then describe them in the docstring.",
    "TIMEOUT": "Raise --timeout, use a smaller input, or name a faster method with --hint.",
    "CRASH": "Use a smaller input, or say with --hint how the work should be bounded.",
}

#: The code ran to its end, and what it gave is not what was expected.
WRONG_ANSWERS: tuple[Failure, ...] = ("WRONG_VALUE", "WRONG_TYPE", "MISSING_EXCEPTION")
#: The characters that one value may take in a sentence.
_ROOM = 160
#: The lines of an output that are shown as a table.
_MOST_ROWS = 12


def is_only_unrounded(check: Check) -> bool:
    got = without_numpy(check.got)
    return not same_value(check.want, got) and same_value(check.want, got, as_rounded)


def diagnose(check: Check) -> str:
    """One plain sentence about a check that did not pass; "" for one that did.

    >>> diagnose(Check("twice(4)", "8", "user", passed=False, got="6", failure="WRONG_VALUE"))
    'twice(4) gave 6, but should give 8.'
    """
    if check.passed:
        return ""
    given = check.setup.partition("  # for any")[0]
    sentence = (f"With {_short(given)}, " if given else "") + _what_happened(check)
    is_spacing = check.want != check.got and check.want.split() == check.got.split()
    if check.failure == "WRONG_VALUE" and is_spacing and "\n" not in sentence:
        got, want = (_short(repr(output)) for output in (check.got, check.want))
        sentence = f"{_short(check.source)} shows {got}, not {want}: the spaces differ"
    if check.form == "doctest" and check.want and lacks_quotes(check.want, check.got):
        sentence = f"{_short(check.source)} returned {_short(check.got)}, but should print it"
    return sentence if sentence.endswith(".") or "\n" in sentence else sentence + "."


def _what_happened(check: Check) -> str:
    is_wrong = check.failure in WRONG_ANSWERS
    if is_wrong and check.fault and check.fault.error_message:
        # The user's asserts and promises fail with a sentence of their own.
        return shortened(check.fault.error_message, 3 * _ROOM)
    call = _short(re.sub(r"\s*#\s*doctest:.*", "", check.source))
    call = "The cell" if check.form == "blanks" else call
    if is_wrong and check.got and any("\n" in without_frames(o) for o in (check.got, check.want)):
        should = "raise" if check.failure == "MISSING_EXCEPTION" else "give"
        return f"{call} gave\n{_table(check.got)}\nbut should {should}\n{_table(check.want)}"
    want, got, error = _output(check.want), _output(check.got), _error(check.fault)
    sentences: dict[Failure | None, str] = {
        None: f"{call} could not be run{_reason(check.fault)}",
        "SYNTAX": f"The code does not compile: {error}",
        "IMPORT": f"{call} needs an import that is missing: {error}",
        "WRONG_VALUE": f"{call} gave {got}, but should give {want}",
        "WRONG_TYPE": f"{call} gave {_typed(check.got)}, but should give {_typed(check.want)}",
        "MISSING_EXCEPTION": f"{call} gave {got}, but should raise {want}",
        "WRONG_EXCEPTION": f"{call} raised {got if check.got else error}, but should raise {want}",
        "UNEXPECTED_EXCEPTION": f"{call} raised {error}",
        "TIMEOUT": f"{call} did not finish in time{_place(check.fault)}",
        "CRASH": f"{call} crashed{_reason(check.fault)}",
    }
    return sentences[check.failure]


def _table(output: str) -> str:
    rows = [shortened(row, _ROOM) for row in (without_frames(output) or "nothing").split("\n")]
    return "\n".join(rows if len(rows) <= _MOST_ROWS else [*rows[:_MOST_ROWS], "..."])


def _short(text: str) -> str:
    return shortened(text.strip("\n").replace("\n", "\\n"), _ROOM)


def _output(output: str) -> str:
    return _short(without_frames(output)) or "None (no output)"


def _typed(output: str) -> str:
    kind = type_spelt(output)
    return _output(output) + ("" if kind in ("", "NoneType") else f" ({kind})")


def _error(fault: Fault | None) -> str:
    if fault is None:
        return "an error"
    return _short(": ".join(filter(None, (fault.error_type, fault.error_message)))) + _place(fault)


def _reason(fault: Fault | None) -> str:
    return f": {_short(fault.error_message or fault.error_type)}" if fault else ""


def _place(fault: Fault | None) -> str:
    if fault is None or not fault.failing_line_code.strip():
        return ""
    values = f", with {_short(', '.join(fault.local_values))}" if fault.local_values else ""
    return f" at `{_short(fault.failing_line_code.strip())}`{values}"
