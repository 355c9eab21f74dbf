"""Turn the user's answer to a question into examples, and catch a slip in it first."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection

from doctest_complete.claims.stated.pairs import value_at
from doctest_complete.claims.trees import nodes_in
from doctest_complete.source.bindings import mentioned_names
from doctest_complete.source.examples import parsed_examples
from doctest_complete.source.lines import masked
from doctest_complete.source.prose import is_prose
from doctest_complete.source.syntax import parse_expression
from doctest_complete.values import TRACEBACK_HEADER, Example
from doctest_complete.values.attempts import Question
from doctest_complete.values.errors import InputError
from doctest_complete.values.words import names_an_exception, with_blank_lines_marked, words_in

_NAMED = re.compile(r"(raises? +)?([A-Za-z_][\w.]*)(: .*)?")
_PAIR = re.compile(r"(?:assert +)?(.+\)) *(?:->|=>|→|==|(?= raises? [\w.]*[A-Z])) *(.+)")
_YES, _NO = ("yes", "y", "ok", "right", "correct"), ("no", "n", "wrong")


def examples_in(
    text: str, called: Collection[str], names: Collection[str] = ()
) -> tuple[Example, ...]:
    """The examples in a correction of the `called` functions; none where it is in words.

    >>> examples_in("f(2) -> 4", ["f"]) == examples_in(">>> f(2)\\n4", ["f"]) != ()
    True
    >>> examples_in("f(2) is too slow", ["f"])
    ()
    """
    if len(called) == 1 and "f" not in names:  # The box suggests `f(2) -> 4`.
        text = re.sub(r"(?m)^(\s*(?:>>> |assert )?)f\(", rf"\g<1>{min(called)}(", text)
    if text.lstrip().startswith(">>>"):
        try:
            found = parsed_examples(text.strip() + "\n")
        except ValueError:
            raise InputError("Write the example as `>>> call`, with its output below.") from None
        return tuple(Example(each.source, each.want) for each in found)
    pairs = [_PAIR.fullmatch(row.strip()) for row in text.strip().splitlines()]
    calls = [pair for pair in pairs if pair and parse_expression(pair[1])]
    calls = [pair for pair in calls if any(name in pair[1] for name in called)]
    if len(calls) < len(pairs):
        return ()
    answers = (examples_from(Question("", p[1]), value_at(p[2]) or p[2], names) for p in calls)
    return tuple(example for examples in answers for example in examples)


def is_correction(question: Question | None, text: str) -> bool:
    """Whether what was typed under a question is a whole example or words, and no output.

    What a function prints may be words too, but then has some in common with the call or an option.

    >>> from doctest_complete.values.attempts import Option
    >>> asked = Question("?", "greet('Ann')", options=(Option("Hello there", 1),))
    >>> [is_correction(asked, t) for t in ("f(2) -> 4", "be polite", "Hi, dear Ann", "'a b'", "x")]
    [True, True, False, False, False]
    """
    text = text.strip()
    if text.startswith((">>>", "assert ")) or _PAIR.fullmatch(text.partition("\n")[0]):
        return True
    if (
        "\n" in text
        or _NAMED.fullmatch(text)
        or not (text[:1].isalpha() and is_prose(masked(text)))
    ):
        return False
    options = question.options if question else ()
    printed = [each.output for each in options if not _is_value(each.output)]
    if question is None or not printed or any(Example("", each).raises for each in printed):
        return True
    seen = words_in(" ".join([question.call.partition("(")[2], *printed]).lower())
    words = words_in(text.lower())
    return 4 * sum(word in seen for word in words) < len(words)


def examples_from(
    question: Question | None, expected: str, names: Collection[str] = ()
) -> tuple[Example, ...]:
    """The answer as examples: the set-up, then the call.

    >>> examples_from(Question("?", "f(0)"), "raises ValueError")[0].source
    'f(0)  # doctest: +IGNORE_EXCEPTION_DETAIL'
    """
    if question is None or not question.call:
        raise InputError(
            "This result has no question about an example. Add to the docstring and run it again."
        )
    source, want = question.call, expected.strip("\r\n").rstrip()
    if "\n" not in want:
        want = want.strip()
    if not want or any(row.lstrip().startswith(">>>") for row in want.split("\n")):
        raise InputError(
            f"Give only the output of `{source}`, as Python prints it: 3, 'text', None or "
            "an exception's name."
        )
    if question.options and all(want != option.output for option in question.options):
        # To a call that gave False, "yes" may as well mean True.
        if want.lower() in _NO or (want.lower() in _YES and question.options[0].output == "False"):
            raise InputError(f"Type what `{source}` should give, as Python prints it.")
        want = question.options[0].output if want.lower() in _YES else want
    if (raised := _NAMED.fullmatch(want)) and _is_exception(raised, names):
        want = f"{TRACEBACK_HEADER}\n{raised[2]}{raised[3] or ''}"
        source += "" if raised[3] else "  # doctest: +IGNORE_EXCEPTION_DETAIL"
    elif want == "None":
        want = ""
    elif not Example(source, want).raises:
        _refuse_slip(question, want)
    want = with_blank_lines_marked(want)
    return (*map(Example, question.setup), Example(source, want))


def _is_exception(named: re.Match[str], names: Collection[str]) -> bool:
    """No value prints as the bare name of one of the notebook's classes."""
    name = named[2].rpartition(".")[2]
    is_own_class = name in names and name[0].isupper() and not name.isupper()
    is_raised = named[1] and not name.islower()
    return bool(is_raised or is_own_class or names_an_exception(name) or name == "StopIteration")


def _refuse_slip(question: Question, typed: str) -> None:
    """Where every candidate gives a plain value, no code could pass an answer that is not one."""
    outputs = [option.output for option in question.options]
    values = [output for output in outputs if not Example(question.call, output).raises]
    # A table, or what a function prints, can be any text. So can the answer to one that gave None.
    if values and "None" not in values and all(map(_is_value, values)) and not _is_value(typed):
        raise InputError(
            f"{typed} is not a Python value. Type it as Python prints it, with text in quotes: "
            "'abc', [1, 2], True or None. For an exception, type its name."
        )


def _is_value(text: str) -> bool:
    """
    >>> [_is_value(text) for text in ("[1, nan]", "Decimal('1')", "true", "[1, 2", "1 + 1")]
    [True, True, False, False, False]
    """
    tree = parse_expression(text)
    if tree is None:
        return False
    if nodes_in(tree, ast.Call):
        return True  # The repr of a class, which may hold anything.
    sum_to_work_out = isinstance(tree, ast.BinOp) and not text.endswith("j)")
    return mentioned_names(tree) <= {"nan", "inf"} and not sum_to_work_out
