"""Say what a step's candidates amount to, as a `Result`."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from doctest_complete.engine.conclusion import unified_diff
from doctest_complete.engine.steps.trials import Seen, Standing, Trials
from doctest_complete.judge.gates import public_part
from doctest_complete.judge.result import Result
from doctest_complete.source.bindings import changed_names, mentioned_names
from doctest_complete.source.syntax import as_module
from doctest_complete.tables import statements
from doctest_complete.tables.deciding import Wish
from doctest_complete.tables.scene import Scene
from doctest_complete.values import Fault
from doctest_complete.values.attempts import Attempt, Better, Escalation, Option, Question, Status
from doctest_complete.values.words import counted, listed, shortened

#: What the table libraries raise for a value that they cannot take.
ERRORS = ("ValueError", "ParserError", "DateParseError", "InvalidOperationError", "ComputeError")
MOST_OPTIONS = 3
MESSAGE_LENGTH = 400
STATUS: dict[Standing, Status] = {
    Standing.SOUND: "SUCCESS",
    Standing.DOUBTFUL: "SUCCESS",
    Standing.UNTRIED: "UNVERIFIED",
}


@dataclass(frozen=True)
class Candidates:
    """The candidates, in the order in which they were written. Each has had a trial."""

    attempts: Sequence[Attempt]
    trials: Trials

    def seen(self, code: str) -> Seen:
        return self.trials.known(code) or Seen(obstacle="It was not run.")

    def digest(self, code: str) -> str:
        seen = self.trials.compared(code)
        return seen.digest if seen and self.seen(code).standing <= Standing.DOUBTFUL else ""

    def votes(self, code: str) -> int:
        digest = self.digest(code)
        return sum(self.digest(a.code) == digest for a in self.attempts) if digest else 1

    def ranked(self) -> list[str]:
        codes = dict.fromkeys(attempt.code for attempt in self.attempts)
        return sorted(codes, key=lambda code: (self.seen(code).standing, -self.votes(code)))


def diagnosis(seen: Seen) -> str:
    """What is amiss, with the offending values."""
    if seen.fault and not seen.obstacle:
        message = shortened(" ".join(seen.fault.error_message.split()), MESSAGE_LENGTH)
        return f"It raises {seen.fault.error_type}: {message}".rstrip(":. ") + "."
    said = (f"{concern.text} {concern.values}".strip() for concern in seen.concerns)
    return seen.refusal or seen.obstacle or " ".join(said)


def for_the_model(code: str, seen: Seen, public: str | None) -> tuple[str, str]:
    """The code and its flaw. Where the data are private, `public` is all that the model has."""
    advice = " ".join(dict.fromkeys(concern.advice for concern in seen.concerns))
    if public is not None:
        fault = seen.fault and public_part(seen.fault, code, f"{public} {code} {' '.join(ERRORS)}")
        return code, diagnosis(Seen(fault=fault)) if fault else seen.refusal or advice
    if cause := next((concern.cause for concern in seen.concerns if concern.cause), ""):
        # A small model copies what it is shown, so it is shown the error, and not its silencing.
        code = re.sub(r""",\s*errors=['"]coerce['"]""", "", code)
        values = " ".join(concern.values for concern in seen.concerns)
        return code, f"{diagnosis(Seen(fault=Fault('ValueError', cause)))} {values}"
    return code, f"{diagnosis(seen)} {advice}".strip()


def delivered(base: Result, wish: Wish, scene: Scene, found: Candidates, code: str) -> Result:
    """The result with this code in its cell, and what the comparison has to say so far."""
    seen = found.seen(code)
    status = STATUS.get(seen.standing, "PARTIAL")
    cell = "\n".join(filter(None, [wish.lead, code]))
    tried = counted(len(found.attempts), "candidate")
    result = replace(
        base,
        status=status,
        evidence="weak" if status == "SUCCESS" else "none",
        completion=None if seen.refusal else code,
        full_output=wish.prompt if seen.refusal else cell,
        diff=unified_diff(wish.broken, code) if wish.broken and not seen.refusal else "",
        preview=seen.report.preview if seen.report else None,
        needs_kernel=seen.needs_kernel,
        attempts=_attempts(found, code),
        warnings=(*base.warnings, *_repeated(code, wish, scene)),
        verdict=_verdict(seen, found, code),
    )
    changes = " ".join(result.preview.changes if result.preview else ())
    summary = [
        f"Tried {tried} in {counted(base.iterations_used, 'round')}.",
        result.verdict,
        changes,
    ]
    result = replace(result, summary=" ".join(filter(None, summary)))
    if status == "PARTIAL":
        return replace(result, escalation=_escalation(seen, result))
    if code == wish.broken and status == "SUCCESS":
        words = "It runs as it is, so it is left alone."
        return replace(result, completion=None, verdict=words, summary=words)
    return result


def compared(result: Result, found: Candidates, code: str) -> Result:
    """With a question where sound candidates differ, or a sounder one than the user has."""
    best = found.ranked()[0]
    if found.seen(best).standing < found.seen(code).standing:
        why = f"This one passes every check. Of the delivered code: {diagnosis(found.seen(code))}"
        if found.seen(best).standing is Standing.SOUND:
            return replace(result, better=Better(best, unified_diff(code, best), why))
    rivals: dict[str, str] = {}
    for other in (code, *found.ranked()):
        if found.digest(other) and found.seen(other).standing <= found.seen(code).standing:
            rivals.setdefault(found.digest(other), other)
    if len(rivals) < 2 or code not in rivals.values():
        return result
    options = tuple(
        Option(other, found.votes(other), seen.report.preview)
        for other in list(rivals.values())[:MOST_OPTIONS]
        if (seen := found.trials.compared(other)) and seen.report
    )
    large = listed([f"`{name}`" for name in found.trials.large] or [""])
    text = "Which outcome do you mean?" + f" These are on an excerpt of {large}." * bool(large)
    return replace(result, question=Question(text, options=options))


def confirmed(result: Result) -> Result:
    if result.status != "SUCCESS":
        return result
    words = "You chose this outcome, and it runs on a copy of your data."
    return replace(result, evidence="user", verdict=words, summary=f"{words} {result.summary}")


def wanted_values(found: Candidates) -> bool:
    """Whether a candidate went wrong on values that it could not know."""
    seen = [found.seen(attempt.code) for attempt in found.attempts]
    return any(s.concerns or (s.fault and s.fault.error_type.endswith(ERRORS)) for s in seen)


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


def _verdict(seen: Seen, found: Candidates, code: str) -> str:
    if seen.standing is Standing.UNTRIED:
        return f"Read it before you run it. {seen.obstacle}"
    if seen.standing is Standing.REFUSED:
        return f"There is no code that could be accepted. {seen.refusal}"
    if seen.standing > Standing.UNTRIED:
        return f"Do not rely on it. {diagnosis(seen)}"
    running = sum(bool(found.digest(attempt.code)) for attempt in found.attempts)
    votes = found.votes(code)
    others = f"It has {votes} of {running} votes." if running > 1 else ""
    said = ["It runs on a copy of your data: check the outcome.", diagnosis(seen), others]
    return " ".join(filter(None, said))


def _attempts(found: Candidates, chosen: str) -> tuple[Attempt, ...]:
    first = next((attempt for attempt in found.attempts if attempt.code == chosen), None)
    return tuple(replace(judged(a, found.seen(a.code)), chosen=a is first) for a in found.attempts)


def judged(attempt: Attempt, seen: Seen) -> Attempt:
    attempt = replace(
        attempt, rejected=seen.refusal, diagnosis="" if seen.refusal else diagnosis(seen)
    )
    if seen.standing is Standing.RAISES:
        return replace(attempt, failure="UNEXPECTED_EXCEPTION")
    return (
        replace(attempt, failure="WRONG_VALUE") if seen.standing is Standing.DESTROYS else attempt
    )


def _escalation(seen: Seen, result: Result) -> Escalation:
    why = {"interrupted": "It was interrupted.", "cycle": "The model only repeated itself."}
    is_loss = any(concern.kind == "lost" for concern in seen.concerns)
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
