"""The gate before generating: is there enough to go on, and what has to be assumed?"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from doctest_complete.claims.tiers.assumptions import assumed
from doctest_complete.claims.tiers.clues import missing_modules
from doctest_complete.holes.signature import signature_of, words_of
from doctest_complete.holes.target import Target
from doctest_complete.values import Assumption, Context, Example
from doctest_complete.values.words import words_in

#: Words that could name any function at all.
_VAGUE = {
    *("foo", "bar", "baz", "qux", "spam", "eggs", "fn", "func", "fun", "function", "method"),
    *("my", "the", "some", "new", "it", "do", "go", "run", "main", "test", "temp", "tmp"),
    *("process", "handle", "handler", "helper", "compute", "calc", "calculate", "execute"),
    *("solve", "solution", "work", "task", "data", "stuff", "thing", "things", "something"),
}
#: What editors and exercise sheets leave in a stub.
_PLACEHOLDER = re.compile(
    r"\b(todo|fixme|tbd|(write |put )?(your )?(code|solution|answer) (goes )?here|"
    r"implement( me| this)?( function)?|docstring|(begin|end) solution)\b|_summary_",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Gate:
    assumptions: tuple[Assumption, ...] = ()
    #: What to ask before any code is written; empty where there is enough to go on.
    question: str = ""
    warnings: tuple[str, ...] = ()


def gate_for(target: Target, context: Context, examples: Sequence[Example]) -> Gate:
    """Look at what the prompt says that the function does, takes, returns, raises and imports."""
    warnings = tuple(
        f"The prompt imports `{module}`, which is not installed. Install it to run the code."
        for module in missing_modules(target, context)
    )
    if target.task_type == "LINE" or target.body is not None:
        return Gate(warnings=warnings)
    # A mere call, or a promise about the arguments, does not say what is to come out.
    forms = {example.form for example in examples}
    has_examples = bool(forms - {"call", "blanks", "promise"})
    if not (has_examples or _has_purpose(target)):
        names = " and ".join(f"`{parameter.name}`" for parameter in signature_of(target).parameters)
        question = f"What should `{target.name}` " + (f"return, given {names}?" if names else "do?")
        advice = "Say so in a docstring, or add an example."
        return Gate(question=f"{question} {advice}", warnings=warnings)
    return Gate((*_does(target, has_examples), *assumed(target)), warnings=warnings)


def _says_something(text: str) -> bool:
    return bool(words_in(_PLACEHOLDER.sub("", text)))


def _is_described(target: Target) -> bool:
    above = target.before.rstrip().rpartition("\n")[2].strip()
    return _says_something(target.prose) or (above.startswith("#") and _says_something(above))


def _has_purpose(target: Target) -> bool:
    words = words_of(target.name)
    return (
        # One letter says nothing in English, and may be a whole word elsewhere.
        any(word not in _VAGUE and (len(word) > 1 or not word.isascii()) for word in words)
        or _is_described(target)
        or target.owner != "module"
    )


def _does(target: Target, has_examples: bool) -> Iterator[Assumption]:
    if _is_described(target):
        return
    if has_examples:
        yield Assumption("With no description, its name and examples give the rule.", "medium")
    else:
        said = " ".join(words_of(target.name))
        yield Assumption(f'With no description, it does what its name says: "{said}".', "low")
