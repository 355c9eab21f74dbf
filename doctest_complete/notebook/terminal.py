"""Progress and the verdict as plain text, for the shell and for terminal IPython."""

from __future__ import annotations

import textwrap
from typing import TextIO

from doctest_complete.judge.result import Result
from doctest_complete.source.examples import on_your_data
from doctest_complete.values import Example, events
from doctest_complete.values.attempts import Attempt, Explanation, Question
from doctest_complete.values.words import transcript


class ProgressLines:
    """An `Emit` that prints a line for each thing that happens.

    It only ever appends whole lines, so it suits a log, and several can share a stream.
    """

    def __init__(self, stream: TextIO, prefix: str = "") -> None:
        self._stream = stream
        self._prefix = prefix
        self._last_line = ""

    def __call__(self, event: events.Event) -> None:
        line = _describe(event)
        if line and line != self._last_line:
            self.say(line)

    def say(self, line: str) -> None:
        self._last_line = line
        self._stream.write(f"{self._prefix}{line}\n")
        self._stream.flush()


def headline(result: Result) -> str:
    """
    >>> headline(Result("ERROR", "The prompt is empty."))
    'ERROR: The prompt is empty.'
    """
    cached = " (from the cache)" if result.cached else ""
    return f"{result.status}{cached}: {result.verdict or result.summary}"


def verdict_text(result: Result) -> str:
    """How far to trust the result, what fails, and what the user can do about it."""
    lines = [headline(result)]
    if result.verdict not in ("", result.summary):
        lines.append(result.summary)
    if result.preview:
        lines += ["", result.preview.text.rstrip("\n"), ""]
    if (hint := result.explanation) and hint.failure:
        steps = (f"    line {at}: {said}" if at else "    ..." for at, _, said in hint.steps)
        lines += [f"The smallest failure: {hint.failure}", *steps, where_to_look(hint)]
    lines += [f"{label}: {text}" for label, text in escalation_parts(result)]
    lines += [f"Assumed ({item.confidence} confidence): {item.text}" for item in result.assumptions]
    lines += [f"Warning: {warning}" for warning in result.warnings]
    if result.diff:
        lines += ["", result.diff.rstrip("\n")]
    if result.question:
        lines += ["", *_question_lines(result.question)]
    return "\n".join(lines)


def escalation_parts(result: Result) -> list[tuple[str, str]]:
    """Each part that says something, after its label."""
    if result.escalation is None:
        return []
    said = {
        "Failing": result.escalation.failing,
        "Diagnosis": result.escalation.diagnosis,
        "Stopped": result.escalation.why_stopped,
        "What to do": result.escalation.what_to_do,
    }
    return [(label, text) for label, text in said.items() if text]


def where_to_look(hint: Explanation) -> str:
    if hint.line:
        return f"Look at line {hint.line}: `{hint.code}`"
    return "No change of one line was found that passes, so no line is named."


def _question_lines(question: Question) -> list[str]:
    if question.call:
        return [
            question.text,
            "Paste the right answer into the docstring, or write your own, "
            "and run the prompt again:",
            *map(_set_off, answers_to_paste(question)),
        ]
    if not question.options:
        return [question.text, "Answer in the docstring, and run the prompt again."]
    rivals = (
        f"{option.output}\n{option.preview.text if option.preview else ''}".rstrip()
        for option in question.options
    )
    how = "Say which in your words, and run the prompt again."
    return [question.text, *map(_set_off, rivals), "", how]


def _set_off(text: str) -> str:
    return "\n" + textwrap.indent(text, "    ")


def answers_to_paste(question: Question) -> list[str]:
    """Each option as a doctest, after the set-up that it needs."""
    setup = [transcript(source) for source in question.setup]
    outputs = [option.output for option in question.options] or [""]
    call = on_your_data(Example(question.call)).source if question.has_data else question.call
    return ["\n".join([*setup, transcript(call, output)]) for output in outputs]


def _describe(event: events.Event) -> str:
    match event:
        case events.Step(name="contract"):
            return "preparing the doctests"
        case events.Step(name="generate"):
            return f"round {event.round}: {event.detail or 'writing code'}"
        case events.Progress(total=0) | events.Notice():
            return event.text
        case events.Progress():
            # In tenths, so that a download takes ten lines.
            return f"{event.text} {event.done * 10 // event.total * 10}%"
        case events.Classified(tier=int()):
            return f"tier {event.tier}: {event.reason}"
        case events.Tried(attempt):
            return f"round {attempt.round}: {_outcome(attempt)}"
    return ""


def _outcome(attempt: Attempt) -> str:
    if attempt.rejected:
        return f"rejected: {attempt.rejected}"
    ran = [check.passed for check in attempt.checks if check.passed is not None]
    score = f"{sum(ran)} of {len(ran)} examples pass" if ran else "no example was run"
    if attempt.failure:
        return f"{score}; {attempt.failure}: {attempt.diagnosis}".removesuffix(": ")
    return score
