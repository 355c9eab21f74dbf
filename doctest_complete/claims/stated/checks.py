"""Judge examples of every form."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from doctest_complete.claims.judging.judge import judge_strictly
from doctest_complete.claims.stated.promises import check_promise
from doctest_complete.claims.stated.properties import FOR_ANY
from doctest_complete.values import Example
from doctest_complete.values.attempts import Check
from doctest_complete.values.trials import Outcome

Judge = Callable[[Example, Outcome], Check]


def checks_of(
    examples: Sequence[Example],
    outcomes: Sequence[Outcome],
    judge: Judge = judge_strictly,
    probes: Mapping[str, Outcome] | None = None,
) -> tuple[Check, ...]:
    """`judge` is for doctests. A promise is judged by every call, `probes` among them."""
    pairs = list(zip(examples, outcomes, strict=True))
    calls = [*((example.source, outcome) for example, outcome in pairs), *(probes or {}).items()]
    checks, written = [], ""
    for example, outcome in pairs:
        if example.form == "promise":
            own = [(c, o) for c, o in calls if o.reached[:1] in ((), (example.scope,))]
            checks.append(check_promise(example, own))
            continue
        check = replace(_check(example, outcome, judge), form=example.form, tried=outcome.tried)
        written = example.source if FOR_ANY in example.source else written
        if example.free and outcome.inputs and not written.startswith(f"{outcome.inputs}  #"):
            written = f"{outcome.inputs}  {FOR_ANY} {outcome.inputs.partition(' = ')[0]}"
            check = replace(check, setup=written)
        checks.append(check)
    return tuple(checks)


def _check(example: Example, outcome: Outcome, judge: Judge) -> Check:
    if example.form in ("statement", "call", "blanks", "test") or (example.free and outcome.fault):
        return _asserted(example, outcome)
    check = judge(example, outcome)
    if example.form == "elsewhere" and check.note:
        note = f"It holds in meaning, but plain doctest needs it spelt otherwise. {check.note}"
        return replace(check, source=example.source, want=example.want, note=note)
    return check


def _asserted(example: Example, outcome: Outcome) -> Check:
    """An example that fails by raising. The fault's message says all that is known."""
    check, fault = judge_strictly(example, outcome), outcome.fault
    if fault is None or check.passed is not False:
        return check
    said = fault.error_message
    is_wrong = not outcome.halt and fault.error_type == "AssertionError"
    if outcome.inputs and not example.free and not said.startswith("With "):
        said = f"With {outcome.inputs}, {said}" if is_wrong else f"{said} (with {outcome.inputs})"
        check = replace(check, fault=replace(fault, error_message=said))
    if not is_wrong:
        return check
    if example.free:
        return replace(check, failure="WRONG_VALUE", got="False" if example.want == "True" else "")
    if not outcome.wanted:
        is_missing = "not raise" in said.lower()
        return replace(check, failure="MISSING_EXCEPTION" if is_missing else "WRONG_VALUE")
    sides = judge_strictly(Example("", outcome.wanted), replace(outcome, fault=None))
    return replace(check, want=outcome.wanted, failure=sides.failure)
