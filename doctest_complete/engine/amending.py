"""Change the model's examples in the light of what the candidates did. The user's never change."""

from __future__ import annotations

import ast
import builtins
from dataclasses import replace

from doctest_complete.claims.contract import Contract
from doctest_complete.claims.inputs import is_edge, set_up_for
from doctest_complete.claims.judging.rewriting import all_yielded, prints_in_any_order, traceback_of
from doctest_complete.claims.judging.spelling import literal
from doctest_complete.engine import ranking
from doctest_complete.engine.state import Examined, State
from doctest_complete.judge.reporting import concerned
from doctest_complete.runner.canonical import without_printed
from doctest_complete.source.examples import on_your_data
from doctest_complete.source.syntax import parse_expression
from doctest_complete.values import Example
from doctest_complete.values.attempts import Check
from doctest_complete.values.trials import Outcome

#: Observed examples make the contract up to this many, where it has fewer.
ENOUGH_EXAMPLES = 2
LONGEST_OUTPUT = 600
#: The items that are shown of an iterator that goes on and on.
FIRST_ITEMS = 5


def without_broken_drafts(state: State, candidate: Examined) -> Contract:
    """Drop the drafts that are wrong whatever the body is, lest code that hides errors win."""
    found, template = candidate.findings, state.job.template
    contract, reached = found.contract, False
    if template.first.is_line:
        return contract
    for example, check, outcome in zip(
        contract.examples, found.checks, found.outcomes, strict=False
    ):
        # One that only looks at what an earlier call left behind may fail through that call.
        reached = bool(outcome.reached) or (reached and not template.called_in(example.source))
        if (
            example.line is not None
            or example.origin == "user"
            or check.passed is not False
            or not outcome.fault
        ):
            continue
        if not reached:
            reason = f"it raises {outcome.fault.error_type} before the function runs"
            contract = contract.dropping(example, reason)
        elif outcome.fault.error_type == "FileNotFoundError" and not example.raises:
            contract = contract.dropping(example, "it names a file that does not exist")
        elif outcome.fault.error_type == "EOFError" and state.tier_of(example.scope) == 4:
            contract = contract.dropping(example, "it waits for somebody to type")
    return contract


def to_deliver(state: State, best: Examined) -> Contract:
    """The contract to deliver with the best candidate."""
    found = best.findings
    contract = replace(found.contract, probes=())
    for index, outcome in enumerate(found.outcomes):
        example, label = found.contract.examples[index], found.contract.labels[index]
        if example.origin == "user" or example.pinned or found.checks[index].passed:
            continue
        reason = _outvoted(state, best, index)
        if (
            not reason
            and state.goes_by_agreement
            and found.answers
            and found.checks[index].passed is False
        ):
            reason = "the code does otherwise, and nobody has confirmed either"
        is_seen = state.tier_of(example.scope) != 4 and label in found.answers
        if reason and is_seen and shows_a_value(example):
            observed = _observed(state, example.source, outcome)
            if observed and (observed.source == example.source or example.line is None):
                note = f"It was drafted as {example.want.splitlines()[-1]}, but {reason}."
                observed = replace(observed, line=example.line, scope=example.scope)
                contract = contract.changing(example, observed, note)
                continue
        if outcome.halt == "blocked":
            reason = "a guard stopped it"
        if reason and example.line is None:
            contract = contract.dropping(example, reason)
    for target in state.callable:
        contract = _filled_up(state, best, target.key, contract)
    return contract


def disputed(state: State, best: Examined) -> bool:
    """Whether the candidate fails a draft, and the others do not bear it out."""
    found = best.findings
    return any(
        check in found.failing and not _outvoted(state, best, index)
        for index, check in enumerate(found.checks)
    )


def broken_by_edit(state: State, best: Examined) -> Check | None:
    """An example that the old code passed, and on which the change gives another value.

    A pair in the user's words that the old code failed too shows the change, and has to pass first.
    """
    if not state.job.edits or best.findings.crashes:
        return None
    held = {check.source for check in state.history[0].findings.checks if check.passed}
    failing = best.findings.failing
    if any(check.form == "pair" and check.source not in held for check in failing):
        return None
    return next((check for check in failing if check.source in held), None)


def is_shown_to_run(state: State, best: Examined) -> bool:
    """Whether the cell can have examples that execute each hole's code."""
    if best.findings.obstacle:
        return False
    keys = concerned(best.candidate, best.findings)
    unproven = {k for k in keys if not best.about(k).findings.has_run}
    examples = to_deliver(state, best).examples if unproven else ()
    return unproven <= {each.scope for each in examples if each.origin == "observed" and each.want}


def is_presentable(state: State, best: Examined) -> bool:
    """Whether it passes the user's examples or, where there are none, runs."""
    found = best.findings
    holds = found.sound or (state.goes_by_agreement and not disputed(state, best))
    return holds and not (found.crashes or found.unfilled) and is_shown_to_run(state, best)


def _outvoted(state: State, best: Examined, index: int) -> str:
    """Why a draft that the best candidate fails does not count against it; empty if it does."""
    check, label = best.findings.checks[index], best.findings.contract.labels[index]
    if check.passed is None or not check.want or best.findings.contract.examples[index].pinned:
        return ""
    if best.findings.contract.own:
        return "" if best.findings.failing else "the code that passes your examples does otherwise"
    if not state.job.compares or not best.findings.answers:
        return ""
    voters = state.voters
    answers = [ranking.behaviour(state, voter).get(label) for voter in voters]
    backers = sum(voter.findings.checks[index].passed is True for voter in voters)
    mine = ranking.behaviour(state, best).get(label)
    votes = answers.count(mine)
    if mine is None:
        hopeless = not backers and 2 * votes > len(voters) > 1
        return f"{votes} of {len(voters)} candidates fail on this input" if hopeless else ""
    # A small model's code is right more often than its guess at an output.
    if len(voters) == 1:
        return "the only candidate gives another output"
    wins = votes >= max(2, backers + 1, *(answers.count(a) for a in answers if a is not None))
    return f"{votes} of {len(voters)} candidates agree on another output" if wins else ""


def _filled_up(state: State, best: Examined, key: str, contract: Contract) -> Contract:
    """Add what the code gave on some probes, where too few examples show what it does now."""
    found = best.about(key).findings
    answered = [(c, o) for c, o in found.probes.items() if o.reached and c in found.answers]
    shown = sum(bool(example.want) for example in contract.within(key))
    reached = any(outcome.reached for outcome in found.outcomes)
    room = max(ENOUGH_EXAMPLES - shown, 0 if reached else 1)
    if found.contract.own and found.failing:
        return contract
    if found.is_vouched:
        # An edit that no example tells from the original gets one that does.
        old = state.history[0].findings
        before = ranking.behaviour(state, state.history[0])
        answered = [(call, o) for call, o in answered if before.get(call) != o.canonical]
        room = int(state.job.edits and old.sound)
    answered.sort(key=lambda a: (not is_legible(a[1]), is_edge(a[0]), a[1].fault is not None))
    observed = tuple(filter(None, (_observed(state, *pair) for pair in answered)))[:room]
    present = [example.source for example in contract.within(key)]
    needed = set_up_for(example.source for example in observed)
    set_up = tuple(Example(source, "", "observed") for source in needed if source not in present)
    marked = map(on_your_data, observed) if key in state.job.tables else observed
    added = tuple(replace(example, scope=key) for example in (*set_up, *marked))
    return replace(contract, examples=contract.examples + added)


def _observed(state: State, call: str, outcome: Outcome) -> Example | None:
    """An example that records the outcome and will hold on another run, if there can be one."""
    if outcome.masked:
        return None
    if outcome.yielded is not None:
        call, outcome = _listed(call, outcome)
    kind, is_exact = outcome.value_type, ranking.is_exact(state, outcome)
    is_unordered = kind in ranking.SETS or (is_exact and prints_in_any_order(outcome.got))
    if is_unordered and literal(outcome.canonical) is not ... and is_legible(outcome):
        return Example(f"{call} == {outcome.canonical}", "True", "observed")
    if outcome.fault or (outcome.got and is_exact and is_legible(outcome) and not is_unordered):
        return Example(call, outcome.got, "observed")
    is_bare = outcome.yielded is None and without_printed(outcome.canonical) == outcome.canonical
    if is_bare and isinstance(getattr(builtins, kind, None), type):
        return Example(f"isinstance({call}, {kind})", "True", "observed")
    return None


def _listed(call: str, outcome: Outcome) -> tuple[str, Outcome]:
    """A call that shows what an iterator yields, and what that call gives."""
    if fault := outcome.fault:
        raised = traceback_of(fault.error_type, fault.error_message)
        return f"list({call})", replace(outcome, got=raised)
    if items := all_yielded(outcome):
        return f"list({call})", replace(outcome, got=items)
    first = ", ".join((outcome.yielded or ())[:FIRST_ITEMS])
    shown = f"[item for _, item in zip(range({FIRST_ITEMS}), {call})]"
    return shown, replace(outcome, got=f"[{first}]")


def is_legible(outcome: Outcome) -> bool:
    """Whether its output is short enough to read, and holds no memory address or credential."""
    return len(outcome.got) <= LONGEST_OUTPUT and not (outcome.shows_address or outcome.masked)


def shows_a_value(example: Example) -> bool:
    """Whether it shows a value, and not that a property holds.

    >>> shows_a_value(Example("f(1)", "2")), shows_a_value(Example("f(1) is None", "True"))
    (True, False)
    """
    tree = parse_expression(example.source)
    if tree is None or isinstance(tree, ast.Compare | ast.BoolOp):
        return False
    return not example.source.startswith(("isinstance(", "all(", "any("))
