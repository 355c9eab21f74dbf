"""The parts of a verdict that need a live kernel, as HTML for link.js to put into its slots."""

from __future__ import annotations

from dataclasses import dataclass

from doctest_complete.claims.judging.judge import without_frames
from doctest_complete.judge.result import Result
from doctest_complete.notebook import markup
from doctest_complete.notebook.delivery import Delivery
from doctest_complete.values.attempts import Option, Question
from doctest_complete.values.words import counted


@dataclass(frozen=True)
class Controls:
    result: Result
    delivery: Delivery
    #: Counts the results, so that a click on an earlier one is known.
    turn: int

    def by_slot(self) -> dict[str, str]:
        result, question = self.result, self.result.question
        slots = {}
        if question and not question.call:
            for number, option in enumerate(question.options):
                label = (
                    f"Take number {number + 1}{_votes(option)}"
                    if question.options[1:]
                    else "Accept"
                )
                slots[f"option-{number}"] = self._button("choose", label, number)
        if question:
            slots["question"] = self._form(question)
        if result.better:
            slots["better"] = _row(self._button("accept", "Take this one"))
        if result.comparing:
            words = "Comparing it with other candidates. You can go on working."
            slots["comparison"] = _row(markup.small(words), self._button("halt", "Stop comparing"))
        slots["more"] = _row(*self._offers())
        if not question:
            box = _row(self._box("correct", "An example, such as f(2) -> 4, or words"))
            slots["more"] += markup.fold("Not what you meant?", box)
        slots["question" if question else "more"] += _row(
            '<p role="status"></p>', self._button("stop", "Stop")
        )
        return slots

    def _form(self, question: Question) -> str:
        if not question.call:
            return _row(self._box("correct", "Say it in words"))
        buttons = (
            self._button("choose", _caption(option) + _votes(option), number)
            for number, option in enumerate(question.options)
        )
        return _row(*buttons, self._box("answer", "Another value, an example, or words"))

    def _offers(self) -> list[str]:
        result = self.result
        is_step = result.task_type == "STEP" and result.status == "SUCCESS"
        offers = {
            "use": ("Use this code", self.delivery.is_held),
            "kernel": ("Try it in the kernel, on the live objects", result.needs_kernel),
            "function": ("Make it a function", is_step and not result.examples),
        }
        return [self._button(action, label) for action, (label, on) in offers.items() if on]

    def _box(self, action: str, hint: str) -> str:
        box = (
            f'<textarea rows="1" spellcheck="false" placeholder="{hint}" aria-label="{hint}" '
            f'data-action="{action}" data-turn="{self.turn}"></textarea>'
        )
        label = "Answer" if action == "answer" else "Change it"
        return f"<span>{box}{self._button(action, label)}</span>"

    def _button(self, action: str, html: str, option: int = 0) -> str:
        data = f'data-action="{action}" data-turn="{self.turn}" data-option="{option}"'
        return f'<button type="button" {data}>{html}</button>'


def _row(*html: str) -> str:
    return f'<div class="dc-form">{"".join(html)}</div>' if html else ""


def _caption(option: Option) -> str:
    brief = without_frames(option.output)
    text = option.output if brief == option.output else f"raises {brief}"
    return f"<code>{markup.escape(text or 'None')}</code>"


def _votes(option: Option) -> str:
    return markup.small(counted(option.votes, "vote")) if option.votes else ""
