"""The parts of a verdict that need a live kernel: as values, and as HTML for link.js."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from doctest_complete.claims.judging.judge import without_frames
from doctest_complete.judge.result import Result
from doctest_complete.notebook import markup
from doctest_complete.notebook.delivery import Delivery
from doctest_complete.values.attempts import Option
from doctest_complete.values.words import counted


@dataclass(frozen=True)
class Button:
    #: The part of the verdict where it stands.
    slot: str
    action: str
    label: str
    option: int = 0
    votes: int = 0
    is_code: bool = False

    @property
    def aside(self) -> str:
        return f" ({counted(self.votes, 'vote')})" if self.votes else ""


@dataclass(frozen=True)
class Box:
    action: str
    hint: str
    label: str = "Change it"


@dataclass(frozen=True)
class Controls:
    result: Result
    delivery: Delivery
    #: Counts the results, so that a click on an earlier one is known.
    turn: int

    @property
    def is_over(self) -> bool:
        """Whether there is nothing to answer or to correct."""
        return self.delivery.cell == "mended" or self.result.explanation is not None

    @property
    def buttons(self) -> list[Button]:
        result, delivery = self.result, self.delivery
        is_step = result.task_type == "STEP" and result.status == "SUCCESS"
        offers = {
            Button("better", "accept", "Take this one"): result.better,
            Button("comparison", "halt", "Stop comparing"): result.comparing,
            Button("more", "use", "Use this code"): delivery.is_held,
            Button(
                "more", "kernel", "Try it in the kernel, on the live objects"
            ): result.needs_kernel,
            Button("more", "mend", "Replace the cell that raised"): delivery.can_mend,
            Button("more", "undo", "Undo this step"): delivery.can_undo,
            Button("more", "function", "Make it a function"): is_step and not result.examples,
        }
        offered = [button for button, is_offered in offers.items() if is_offered]
        return [] if self.is_over else [*self._answers(), *offered]

    @property
    def box(self) -> Box:
        question = self.result.question
        if question and question.call:
            return Box("answer", "Another value, an example, or words", "Answer")
        if question or self.result.task_type == "STEP":
            return Box("correct", "Say it in words")
        return Box("correct", "An example, such as f(2) -> 4, or words")

    def by_slot(self) -> dict[str, str]:
        if self.is_over:
            return {}
        slots: dict[str, str] = defaultdict(str)
        if self.result.comparing:
            words = "Comparing it with other candidates. You can go on working."
            slots["comparison"] = markup.small(words)
        for button in self.buttons:
            slots[button.slot] += self._button(button)
        if self.result.question:
            slots["question"] += self._box()
        rows = {slot: _row(html) for slot, html in slots.items()}
        last = "question" if self.result.question else "more"
        folded = (
            "" if self.result.question else markup.fold("Not what you meant?", _row(self._box()))
        )
        status = _row('<p role="status"></p>' + self._button(Button(last, "stop", "Stop")))
        return rows | {last: rows.get(last, "") + folded + status}

    def _answers(self) -> Iterator[Button]:
        question = self.result.question
        for number, option in enumerate(question.options if question else ()):
            assert question is not None
            if question.call:
                yield Button("question", "choose", _caption(option), number, option.votes, True)
            elif question.options[1:]:
                label = f"Take number {number + 1}"
                yield Button(f"option-{number}", "choose", label, number, option.votes)
            else:
                yield Button("option-0", "choose", "Accept")

    def _box(self) -> str:
        box = self.box
        area = (
            f'<textarea rows="1" spellcheck="false" placeholder="{box.hint}" '
            f'aria-label="{box.hint}" data-action="{box.action}" data-turn="{self.turn}">'
        )
        return f"<span>{area}</textarea>{self._button(Button('', box.action, box.label))}</span>"

    def _button(self, button: Button) -> str:
        label = markup.escape(button.label)
        html = (f"<code>{label}</code>" if button.is_code else label) + markup.small(button.aside)
        data = (
            f'data-action="{button.action}" data-turn="{self.turn}" data-option="{button.option}"'
        )
        return f'<button type="button" {data}>{html}</button>'


def _row(html: str) -> str:
    return f'<div class="dc-form">{html}</div>'


def _caption(option: Option) -> str:
    brief = without_frames(option.output)
    return (option.output if brief == option.output else f"raises {brief}") or "None"
