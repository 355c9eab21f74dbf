"""Say what a step's candidates amount to, as a `Result`."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from doctest_complete.engine.conclusion import unified_diff
from doctest_complete.engine.state import Examined, State
from doctest_complete.engine.steps import standing
from doctest_complete.engine.steps.standing import Standing
from doctest_complete.engine.steps.trials import raises
from doctest_complete.holes.cell import magics_in, untimed
from doctest_complete.judge.gates import public_part
from doctest_complete.judge.reporting import judged
from doctest_complete.judge.result import Result
from doctest_complete.judge.verdict import Support
from doctest_complete.tables.concerns import EMPTY, Concern
from doctest_complete.tables.deciding import Wish
from doctest_complete.values import Fault
from doctest_complete.values.attempts import Better, Option, Question
from doctest_complete.values.told import Told
from doctest_complete.values.words import listed, mentions

#: What the table libraries raise for a value that they cannot take.
ERRORS = ("ValueError", "ParserError", "DateParseError", "InvalidOperationError", "ComputeError")
MOST_OPTIONS = 3
_WHICH = "Which outcome do you mean?"
_LAST_REPLACES = "The last one replaces your data."
_REPLACES = "With the line that was left out it runs, but replaces your data. Do you mean that?"


def flaw_of(examined: Examined, public: Callable[[], str]) -> Told:
    """What is wrong with a candidate. `public` gives all that a remote model has been told."""
    found, concerns, fault = examined.findings, _concerns(examined), _fault(examined)
    advice = " ".join(dict.fromkeys(concern.advice for concern in concerns))

    def whole() -> str:
        if cause := next((concern.cause for concern in concerns if concern.cause), ""):
            values = " ".join(concern.values for concern in concerns)
            return f"{raises(Fault('ValueError', cause))} {values}"
        return f"{found.rejected or found.diagnosis} {advice}".strip()

    def without_values() -> str:
        known = f"{public()} {' '.join(ERRORS)}"
        if fault:
            return raises(public_part(fault, "", known))
        said = found.rejected or advice
        return re.sub(
            r"`(.*?)`", lambda name: name[0] if mentions(known, name[1]) else "a column", said
        )

    return Told(whole, without_values)


def failing_line(examined: Examined) -> str:
    return fault.failing_line_code if (fault := _fault(examined)) else ""


def unsilenced(examined: Examined) -> str:
    """A small model copies what it is shown, so it is shown an error, and not its silencing."""
    if any(concern.cause for concern in _concerns(examined)):
        return re.sub(r""",\s*errors=['"]coerce['"]""", "", examined.code)
    return examined.code


def delivered(base: Result, wish: Wish, state: State, chosen: Examined, support: Support) -> Result:
    """The result with this code in its cell, and what the comparison has to say so far."""
    code, found = chosen.code, chosen.findings
    result = replace(
        base,
        completion=None if found.rejected else code,
        full_output=wish.prompt if found.rejected else chosen.candidate.cell,
        diff=unified_diff(wish.broken, code) if wish.broken and not found.rejected else "",
        attempts=tuple(each.attempt(chosen=each is chosen) for each in state.history),
    )
    compared = (
        sum(bool(standing.digest(each)) for each in state.candidates)
        if standing.digest(chosen)
        else 0
    )
    result = judged(
        result, found, replace(support, alike=standing.votes(state, chosen), sampled=compared)
    )
    if code == wish.broken and result.status == "SUCCESS":
        untried = (
            ", but for any % or ! line, which is not tried" if magics_in(untimed(code)) else ""
        )
        words = f"It runs as it is{untried}, so it is left alone."
        return replace(result, completion=None, verdict=words, summary=words)
    return result


def compared(result: Result, state: State, chosen: Examined, large: Sequence[str]) -> Result:
    """With a question where sound candidates differ, or a sounder one than the user has.

    The `large` tables were compared on excerpts.
    """
    ranked, own = standing.ranked(state), standing.of(chosen.findings)
    if standing.of(ranked[0].findings) is Standing.SOUND != own:
        why = f"This one passes every check. Of the delivered code: {chosen.findings.diagnosis}"
        diff = unified_diff(chosen.code, ranked[0].code)
        return replace(result, better=Better(ranked[0].code, diff, why))
    rivals: dict[str, Examined] = {}
    for other in (chosen, *ranked):
        # A doubt may lie in the data, and so touch only the code that does what was asked.
        is_popular = standing.votes(state, other) > standing.votes(state, chosen)
        # The first outcome may have been empty because "none" is the true answer.
        may_be_right = is_popular or (other is state.history[0] and EMPTY in _concerns(other))
        if standing.digest(other) and (may_be_right or standing.of(other.findings) <= own):
            rivals.setdefault(standing.digest(other), other)
    if len(rivals) < 2 or chosen not in rivals.values():
        return result
    options = tuple(
        Option(other.code, standing.votes(state, other), other.compared.report.preview)
        for other in list(rivals.values())[:MOST_OPTIONS]
        if other.compared and other.compared.report
    )
    text = _WHICH
    if large:
        text += f" These are on an excerpt of {listed([f'`{name}`' for name in large])}."
    return replace(result, question=Question(text, options=options))


def with_offer(result: Result, offer: Option) -> Result:
    """With the code that replaces the user's data as a last option."""
    own = (Option(result.completion or "", 0, result.preview),) if result.preview else ()
    asked = result.question or Question(_WHICH if own else "", options=own)
    text = f"{asked.text} {_LAST_REPLACES if own else _REPLACES}".strip()
    return replace(result, question=Question(text, options=(*asked.options, offer)))


def wanted_values(state: State) -> bool:
    """Whether a candidate went wrong on values that it could not know."""
    faults = filter(None, map(_fault, state.history))
    return any(map(_concerns, state.history)) or any(f.error_type.endswith(ERRORS) for f in faults)


def advice_on_model(model_name: str) -> tuple[str, ...]:
    """
    >>> len(advice_on_model("granite-4.0-350m")), len(advice_on_model("SmolLM3-3B"))
    (1, 0)
    """
    size = re.search(r"(?i)(?<![a-z\d.])(\d+(?:\.\d+)?)([mb])(?![a-z\d])", model_name)
    if size and float(size[1]) < (2 if size[2] in "bB" else 2000):
        return (
            f"The models under 2B that we measured got most steps wrong, and this has {size[0]}. "
            "Read the outcome closely, or choose a larger --model.",
        )
    return ()


def _concerns(examined: Examined) -> tuple[Concern, ...]:
    return examined.findings.report.concerns if examined.findings.report else ()


def _fault(examined: Examined) -> Fault | None:
    return next((outcome.fault for outcome in examined.findings.outcomes), None)
