"""What the prompt leaves unsaid, and whether the code's runs bear each guess out."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Mapping, Sequence

from doctest_complete.claims.inputs.samples import Guess, guess_kind
from doctest_complete.claims.trees import by_parameter, last_name, value_of
from doctest_complete.holes.signature import signature_of, words_of
from doctest_complete.holes.target import Target
from doctest_complete.source.shallow import parse_expression
from doctest_complete.values import Assumption
from doctest_complete.values.trials import Outcome
from doctest_complete.values.words import has_any

#: Calls of the target: each one's literal arguments by name, and what it did.
Runs = Sequence[tuple[dict[str, object], Outcome]]

_SAYS_RETURN = re.compile(r"(?i)\b(returns?|gives?|yields?|prints?|whether|true|in.?place)\b")
_SAYS_ERRORS = ("rais", "error", "exception", "empty", "invalid")
#: Only these have no natural answer for nothing at all.
_PICKS = re.compile(r"\b(max\w*|min|minimum|(larg|small|long|short)est|mean|average|median|mode)\b")
_PREDICATES = ("is", "has", "can", "are", "should", "contains")
_CHANGERS = ("add", "remove", "sort", "reverse", "drop", "clean", "update", "insert", "fill")


def assumed(target: Target) -> tuple[Assumption, ...]:
    """What the target is taken to accept, return and raise."""
    return tuple(assumption for assumption, _ in _guesses(target, ()))


def borne_out(
    assumptions: Sequence[Assumption], target: Target, outcomes: Mapping[str, Outcome]
) -> tuple[Assumption, ...]:
    """Leave out each assumption about the code that its `outcomes`, by call, do not show."""
    names = [parameter.name for parameter in signature_of(target).parameters]
    runs = []
    for source, outcome in outcomes.items():
        call = parse_expression(source)
        if isinstance(call, ast.Call) and last_name(call.func) == target.name and not outcome.halt:
            given = by_parameter(call, names)
            runs.append(({name: value_of(node) for name, node in given.items()}, outcome))
    unshown = {assumption for assumption, holds in _guesses(target, runs) if not holds}
    return tuple(assumption for assumption in assumptions if assumption not in unshown)


def _guesses(target: Target, runs: Runs) -> Iterator[tuple[Assumption, bool]]:
    """Each assumption, and whether the runs show it."""
    signature, words = signature_of(target), words_of(target.name)
    unstated = [] if target.examples else signature.parameters[:3]
    for name in (each.name for each in unstated if not (each.annotation or each.default)):
        if (kind := guess_kind(name)) and kind.words != f"a {name}":
            yield Assumption(f"`{name}` is {kind.words}.", "medium"), _takes(name, kind, runs)
    first = signature.parameters[0].name if signature.parameters else ""
    is_annotated = not signature.function or signature.function.returns
    if words and not (target.examples or is_annotated or _SAYS_RETURN.search(target.prose)):
        returns = [outcome for _, outcome in runs if not outcome.fault]
        if words[0] in _PREDICATES:
            types = {each.value_type for each in returns}
            yield Assumption("It returns True or False.", "high"), types == {"bool"}
        elif words[0] in _CHANGERS and first and not signature.is_method:
            copies = any(each.got for each in returns) and not any(each.changed for each in returns)
            yield Assumption(f"It returns a new value, not a changed `{first}`.", "medium"), copies
    picks = _PICKS.search(" ".join([*words, target.prose.lower()]))
    if picks and _holds_items(target) and not has_any(target.prose.lower(), _SAYS_ERRORS):
        text = f"`{first}` is never empty: nothing says what that should give."
        yield Assumption(text, "low"), _crashes_if_empty(first, runs)


def _holds_items(target: Target) -> bool:
    for first in signature_of(target).parameters[:1]:
        if first.annotation:
            return ast.unparse(first.annotation).lower().startswith(("list", "sequence"))
        return bool((kind := guess_kind(first.name)) and kind.is_collection)
    return False


def _takes(name: str, kind: Guess, runs: Runs) -> bool:
    def shape(value: object) -> list[type]:
        items = value[:1] if isinstance(value, list) and " of " in kind.words else []
        return [type(each) for each in (value, *items)]

    return any(shape(given.get(name)) == shape(kind.sample) for given, o in runs if not o.fault)


def _crashes_if_empty(name: str, runs: Runs) -> bool:
    outcomes = [outcome for given, outcome in runs if given.get(name) in ([], (), {})]
    return bool(outcomes) and not any(each.is_answer or each.passed for each in outcomes)
