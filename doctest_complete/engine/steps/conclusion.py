"""Say what a step's candidates amount to, as a `Result`."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence
from dataclasses import replace

from doctest_complete.engine.conclusion import unified_diff
from doctest_complete.engine.state import Examined, State
from doctest_complete.engine.steps import standing
from doctest_complete.engine.steps.standing import Standing
from doctest_complete.engine.steps.trials import raises
from doctest_complete.judge.gates import public_part
from doctest_complete.judge.result import Result
from doctest_complete.source.bindings import changed_names, mentioned_names
from doctest_complete.source.syntax import as_module
from doctest_complete.tables import statements
from doctest_complete.tables.concerns import Concern
from doctest_complete.tables.deciding import Wish
from doctest_complete.tables.scene import Scene
from doctest_complete.values import Fault
from doctest_complete.values.attempts import Better, Escalation, Option, Question, Status
from doctest_complete.values.words import counted, listed, shortened

#: What the table libraries raise for a value that they cannot take.
ERRORS = ("ValueError", "ParserError", "DateParseError", "InvalidOperationError", "ComputeError")
MOST_OPTIONS = 3
STATUS: dict[Standing, Status] = {
    Standing.SOUND: "SUCCESS",
    Standing.DOUBTFUL: "SUCCESS",
    Standing.UNTRIED: "UNVERIFIED",
}


def for_the_model(examined: Examined, public: str | None) -> tuple[str, str]:
    """The code and its flaw. Where the data are private, `public` is all that the model has."""
    code, found, concerns = examined.code, examined.findings, _concerns(examined)
    advice = " ".join(dict.fromkeys(concern.advice for concern in concerns))
    if public is not None:
        known = f"{public} {code} {' '.join(ERRORS)}"
        fault = _fault(examined)
        return code, raises(public_part(fault, code, known)) if fault else found.rejected or advice
    if cause := next((concern.cause for concern in concerns if concern.cause), ""):
        # A small model copies what it is shown, so it is shown the error, and not its silencing.
        code = re.sub(r""",\s*errors=['"]coerce['"]""", "", code)
        values = " ".join(concern.values for concern in concerns)
        return code, f"{raises(Fault('ValueError', cause))} {values}"
    return code, f"{found.rejected or found.diagnosis} {advice}".strip()


def delivered(base: Result, wish: Wish, scene: Scene, state: State, chosen: Examined) -> Result:
    """The result with this code in its cell, and what the comparison has to say so far."""
    code, found = chosen.code, chosen.findings
    status = STATUS.get(standing.of(found), "PARTIAL")
    status = "UNVERIFIED" if status == "SUCCESS" and found.obstacle else status
    result = replace(
        base,
        status=status,
        evidence="weak" if status == "SUCCESS" else "none",
        completion=None if found.rejected else code,
        full_output=wish.prompt if found.rejected else chosen.candidate.cell,
        diff=unified_diff(wish.broken, code) if wish.broken and not found.rejected else "",
        preview=found.report.preview if found.report else None,
        needs_kernel=found.needs_kernel,
        attempts=tuple(each.attempt(chosen=each is chosen) for each in state.history),
        warnings=(*base.warnings, *_repeated(code, wish, scene)),
        verdict=_verdict(state, chosen, status),
    )
    tried = f"Tried {counted(len(state.history), 'candidate')} in {counted(state.round, 'round')}."
    summary = [tried, result.verdict, *(result.preview.changes if result.preview else ())]
    result = replace(result, summary=" ".join(summary))
    if status == "PARTIAL":
        return replace(result, escalation=_escalation(chosen, result))
    if code == wish.broken and status == "SUCCESS":
        words = "It runs as it is, so it is left alone."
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
        if standing.digest(other) and standing.of(other.findings) <= own:
            rivals.setdefault(standing.digest(other), other)
    if len(rivals) < 2 or chosen not in rivals.values():
        return result
    options = tuple(
        Option(other.code, standing.votes(state, other), other.compared.report.preview)
        for other in list(rivals.values())[:MOST_OPTIONS]
        if other.compared and other.compared.report
    )
    text = "Which outcome do you mean?"
    if large:
        text += f" These are on an excerpt of {listed([f'`{name}`' for name in large])}."
    return replace(result, question=Question(text, options=options))


def confirmed(result: Result) -> Result:
    if result.status != "SUCCESS":
        return result
    words = "You chose this outcome, and it runs on a copy of your data."
    return replace(result, evidence="user", verdict=words, summary=f"{words} {result.summary}")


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
            f"A model of this size ({size[0]}) gets most steps wrong. "
            "Read the outcome closely, or choose a larger --model.",
        )
    return ()


def _concerns(examined: Examined) -> tuple[Concern, ...]:
    return examined.findings.report.concerns if examined.findings.report else ()


def _fault(examined: Examined) -> Fault | None:
    return next((outcome.fault for outcome in examined.findings.outcomes), None)


def _verdict(state: State, chosen: Examined, status: Status) -> str:
    found = chosen.findings
    if status == "UNVERIFIED":
        return f"Read it before you run it. {found.obstacle}"
    if found.rejected:
        return f"There is no code that could be accepted. {found.rejected}"
    if status == "PARTIAL":
        return f"Do not rely on it. {found.diagnosis}"
    running = sum(bool(standing.digest(each)) for each in state.candidates)
    others = f"It has {standing.votes(state, chosen)} of {running} votes." if running > 1 else ""
    said = ["It runs on a copy of your data: check the outcome.", found.diagnosis, others]
    return " ".join(filter(None, said))


def _escalation(chosen: Examined, result: Result) -> Escalation:
    why = {"interrupted": "It was interrupted.", "cycle": "The model only repeated itself."}
    is_loss = any(concern.kind == "lost" for concern in _concerns(chosen))
    advice = "Say in the request how to treat those values, or that they may become missing."
    return Escalation(
        "",
        "",
        why.get(result.stop_reason or "", "The rounds or the time ran out."),
        advice if is_loss else "Name the columns, or say how to do it, and run it again.",
    )


def _repeated(code: str, wish: Wish, scene: Scene) -> list[str]:
    """A warning where running the fixed cell would apply a change for the second time."""
    made: set[str] = set()
    for node in statements.already_run(code, wish):
        changed = changed_names(as_module(node)) & scene.data
        value = node.value if isinstance(node, ast.Assign) else node
        if (changed - made) & mentioned_names(value) and not isinstance(node, ast.Expr):
            return [
                f"`{shortened(ast.unparse(node), 80)}` took effect before the error, and would do "
                "so again. Leave it out this once, or run the cells above again first."
            ]
        made |= changed if isinstance(node, ast.Assign) else set()
    return []
