"""The gate before generating: is there enough to go on, and what has to be assumed?"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from doctest_complete.contract.inputs.samples import guess_kind
from doctest_complete.contract.tiers.clues import missing_modules
from doctest_complete.source.syntax import parse_expression
from doctest_complete.target.signature import signature_of, words_of
from doctest_complete.target.target import Target
from doctest_complete.values import Assumption, Context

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
_SAYS_RETURN = re.compile(r"\b(returns?|gives?|yields?|prints?|whether|true)\b", re.IGNORECASE)
_SAYS_ERRORS = re.compile(r"rais|error|exception|empty|invalid", re.IGNORECASE)
_PREDICATES = ("is", "has", "can", "are", "should", "contains")
_CHANGERS = ("add", "remove", "sort", "reverse", "drop", "clean", "update", "insert", "fill")


@dataclass(frozen=True)
class Gate:
    assumptions: tuple[Assumption, ...] = ()
    #: What to ask before any code is written; empty where there is enough to go on.
    question: str = ""
    warnings: tuple[str, ...] = ()


def examine(target: Target, context: Context) -> Gate:
    """Look at what the prompt says that the function does, takes, returns, raises and imports."""
    warnings = (*_import_warnings(target, context), *_example_warnings(target))
    if target.task_type == "LINE" or target.body is not None:
        return Gate(warnings=warnings)
    if not _has_purpose(target):
        names = " and ".join(f"`{parameter.name}`" for parameter in signature_of(target).parameters)
        question = f"What should `{target.name}` " + (f"return, given {names}?" if names else "do?")
        advice = "Say so in a docstring, or add an example."
        return Gate(question=f"{question} {advice}", warnings=warnings)
    assumptions = (*_does(target), *_takes(target), *_returns(target), *_raises(target))
    return Gate(assumptions, warnings=warnings)


def _says_something(text: str) -> bool:
    return bool(re.search(r"\w", _PLACEHOLDER.sub("", text)))


def _is_described(target: Target) -> bool:
    above = target.before.rstrip().rpartition("\n")[2].strip()
    return _says_something(target.prose) or (above.startswith("#") and _says_something(above))


def _has_purpose(target: Target) -> bool:
    words = words_of(target.name)
    return (
        # One letter says nothing in English, and may be a whole word elsewhere.
        any(word not in _VAGUE and (len(word) > 1 or not word.isascii()) for word in words)
        or _is_described(target)
        or bool(target.examples)
        or target.owner != "module"
    )


def _does(target: Target) -> Iterator[Assumption]:
    if _is_described(target):
        return
    if target.examples:
        yield Assumption("With no description, its name and examples give the rule.", "medium")
    else:
        said = " ".join(words_of(target.name))
        yield Assumption(f'With no description, it does what its name says: "{said}".', "low")


def _takes(target: Target) -> Iterator[Assumption]:
    if target.examples:
        return
    unstated = [p for p in signature_of(target).parameters if not (p.annotation or p.default)]
    kinds = {p.name: kind.words for p in unstated if (kind := guess_kind(p.name))}
    guesses = [f"`{name}` is {words}" for name, words in kinds.items() if words != f"a {name}"]
    if guesses:
        yield Assumption(", and ".join(guesses[:3]) + ".", "medium")


def _returns(target: Target) -> Iterator[Assumption]:
    signature = signature_of(target)
    if target.examples or not signature.function or signature.function.returns:
        return
    if _SAYS_RETURN.search(target.prose):
        return
    verb = next(iter(words_of(target.name)), "")
    if verb in _PREDICATES:
        yield Assumption("It returns True or False.", "high")
    elif verb in _CHANGERS and not signature.is_method and not re.search("in.?place", target.prose):
        for first in signature.parameters[:1]:
            yield Assumption(f"It returns a new value, not a changed `{first.name}`.", "medium")


def _raises(target: Target) -> Iterator[Assumption]:
    if _SAYS_ERRORS.search(target.prose) or any(example.raises for example in target.examples):
        return
    if any(re.search(r"""\[\]|\(\(\)|\{\}|''|\"\"""", e.source) for e in target.examples):
        return
    # Only these have no natural answer for nothing at all.
    picks = r"\b(max\w*|min|minimum|largest|smallest|longest|shortest|mean|average|median|mode)\b"
    if re.search(picks, " ".join([*words_of(target.name), target.prose.lower()])):
        for parameter in signature_of(target).parameters[:1]:
            annotation = ast.unparse(parameter.annotation).lower() if parameter.annotation else ""
            kind = guess_kind(parameter.name)
            if annotation.startswith(("list", "sequence")) or (kind and kind.is_collection):
                text = f"`{parameter.name}` is never empty: nothing says what that should give."
                yield Assumption(text, "low")


def _import_warnings(target: Target, context: Context) -> Iterator[str]:
    for module in missing_modules(target, context):
        yield f"The prompt imports `{module}`, which is not installed. Install it to run the code."


def _example_warnings(target: Target) -> Iterator[str]:
    for example in target.examples:
        want = parse_expression(example.want)
        if isinstance(want, ast.Set) and len(want.elts) > 1 and re.search("['\"]", example.want):
            yield (
                f"A set of strings prints in another order on each run, so `{example.source}` "
                "may fail under plain doctest. Wrap the call in sorted()."
            )
