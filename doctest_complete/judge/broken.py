"""Find the user's examples that no code could pass, and say how to mend them."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from doctest_complete.claims.contract import Contract
from doctest_complete.holes.candidate import Candidate
from doctest_complete.holes.reach import qualname_of
from doctest_complete.holes.signature import signature_of
from doctest_complete.holes.target import Target
from doctest_complete.holes.template import Template
from doctest_complete.judge.findings import Findings, reached_by
from doctest_complete.source.bindings import mentioned_names, tree_of
from doctest_complete.source.flow import Flow
from doctest_complete.source.syntax import definitions, parse_expression
from doctest_complete.values import Example, Fault
from doctest_complete.values.attempts import Check
from doctest_complete.values.trials import Outcome
from doctest_complete.values.words import has_any, mentions, shortened

#: How the compiler says that something is awaited outside a coroutine.
_AWAITS = (
    "'await' outside",
    "'async for' outside",
    "'async with' outside",
    "comprehension outside",
)


def with_unrunnable(found: Findings, candidate: Candidate) -> Findings:
    """Set aside the examples that no run gets to: they do not parse, or a namesake hides them."""
    targets = candidate.template.targets
    aside = [(target.key, words) for target in targets for words in target.malformed]
    tests = [check for check in found.checks if check.form == "test"]
    hidden = _defined_twice(candidate.program.source) if tests else set()
    for check in tests:
        if (name := check.source.removesuffix("()")) in hidden:
            words = f"Two tests are called `{name}`, and the first never runs. Rename one."
            aside.append(((check.holes or candidate.template.keys)[0], words))
    return replace(found, aside=(*aside, *found.aside))


def _defined_twice(source: str) -> set[str]:
    """A mere copy does not count."""
    versions = {(qualname_of(path), ast.dump(path[-1])) for path in definitions(tree_of(source))}
    return {name for name, count in Counter(name for name, _ in versions).items() if count > 1}


def broken_examples(
    candidate: Candidate, contract: Contract, checks: Sequence[Check], outcomes: Sequence[Outcome]
) -> dict[int, str]:
    """By their places, each with its mending; one that only follows from another has none."""
    found: dict[int, str] = {}
    if any(filling.header for filling in candidate.fillings.values()):
        return found  # A new header can make an example fail before the body runs.
    for scope in dict.fromkeys(example.scope for example in contract.examples if example.scope):
        places = [at for at, each in enumerate(contract.examples) if each.scope == scope]
        flow = Flow([tree_of(contract.examples[at].source) for at in places])
        bound: set[str] = set()
        for number, at in enumerate(places):
            example, outcome = contract.examples[at], outcomes[at]
            is_users = example.origin == "user" and example.form in ("doctest", "elsewhere")
            may_be_broken = not (outcome.doubt or is_up_to_an_edit(candidate, outcome.fault))
            if is_users and checks[at].passed is False and at not in found and may_be_broken:
                is_apart = not (
                    reached_by(contract.examples, outcomes, at) or _is_lazy(candidate, example)
                )
                if mending := _mending(candidate.template, example, outcome, is_apart, bound):
                    after = (places[each] for each in flow.dependents([number]))
                    found |= {each: "" for each in after if not checks[each].passed}
                    found[at] = f"The example on line {example.line} is set aside: {mending}."
            bound |= flow.uses[number].binds
    return found


def is_up_to_an_edit(candidate: Candidate | None, fault: Fault | None) -> bool:
    """Before any body runs, a claim may meet a new member, or lack the parameter that is wanted."""
    if candidate is None or not candidate.template.first.may_change:
        return False
    is_lacking = fault is not None and fault.error_type in ("TypeError", "AttributeError")
    return is_lacking or any(each.holder or each.edits for each in candidate.helpers)


def _is_lazy(candidate: Candidate, example: Example) -> bool:
    """A generator can give a wrong answer, or be the wrong thing, before any of its lines runs."""
    called = candidate.template.called_in(example.source)
    return called is not None and mentions(candidate.code_for(called.key), "yield")


def _mending(
    template: Template, example: Example, outcome: Outcome, is_apart: bool, bound: set[str]
) -> str:
    """`is_apart` says that no new code has run in its docstring, which has `bound` some names."""
    fault, source = outcome.fault, f"`{shortened(example.source, 80)}`"
    if outcome.halt:
        return ""
    if fault is None:
        called = template.called_in(example.source)
        if called is None and is_apart:
            return f"{source} gives {outcome.got or None} without the new code. Correct it"
        return _of_its_output(called, example, outcome.got) if called else ""
    if fault.error_type == "SyntaxError" and has_any(fault.error_message, _AWAITS):
        return f"doctest cannot await, as {source} does. Put that in `asyncio.run(...)`"
    if outcome.lacks in mentioned_names(tree_of(example.source)) - bound:
        return f"{source} uses `{outcome.lacks}`, which nothing defines. Define it in a line above"
    callee = fault.error_message.partition("()")[0]
    is_misfit = fault.error_type == "TypeError" and any(
        callee == target.qualname and target.key not in outcome.reached
        for target in template.targets
    )
    if is_misfit and not outcome.reached:
        return f"{fault.error_message}. Make the call fit the signature"
    return f"{source} raises {fault.brief} before the new code runs. Correct it" if is_apart else ""


def _of_its_output(called: Target, example: Example, got: str) -> str:
    """A repair towards such an output would only spoil right code."""
    rest = got.removeprefix(f"{example.want}\n<BLANKLINE>")
    rows = [row.strip() for row in called.prose.split("\n") if row.strip()]
    if rest != got and rest.strip().partition("\n")[0] in rows:
        return "a blank line ends its output. Write <BLANKLINE> on that line"
    returns = signature_of(called).returns or "None"
    is_bare = not example.want and isinstance(parse_expression(example.source), ast.Call)
    if is_bare and not has_any(returns, ("None", "Optional", "Any", "object")):
        return f"it shows no output, and the function gives {returns}. Write that below it"
    typed = called.shown.rpartition("\n")[2].strip() if called.is_line else ""
    if typed and not (got or example.raises or has_any(called.shown, ("return", "yield", "print"))):
        return "the function gives nothing yet. Run the prompt again when it has its last line"
    return ""
