"""The parts of a verdict that need a live kernel: as values, and as HTML for link.js."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from markupsafe import Markup

from doctest_complete.judge.result import Result
from doctest_complete.notebook import markup
from doctest_complete.notebook.delivery import Delivery
from doctest_complete.notebook.markup import tag
from doctest_complete.values.attempts import Question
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
    #: For the button that sends the box, what the box suggests.
    hint: str = ""

    @property
    def aside(self) -> str:
        return f" ({counted(self.votes, 'vote')})" if self.votes else ""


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
        answers = _answers(result.question) if result.question else ()
        return [] if self.is_over else [*answers, *offered]

    @property
    def box(self) -> Button:
        question = self.result.question
        if question and question.call:
            return Button("", "answer", "Answer", hint="Another value, an example, or words")
        if question or self.result.task_type == "STEP":
            return Button("", "correct", "Change it", hint="Say it in words")
        return Button("", "correct", "Change it", hint="An example, such as f(2) -> 4, or words")

    def by_slot(self) -> dict[str, Markup]:
        if self.is_over:
            return {}
        slots: dict[str, Markup] = defaultdict(Markup)
        if self.result.comparing:
            words = "Comparing it with other candidates. You can go on working."
            slots["comparison"] = markup.small(words)
        for button in self.buttons:
            slots[button.slot] += self._button(button)
        below = _row(tag("p", role="status"), self._button(Button("", "stop", "Stop")))
        if self.result.question:
            slots["question"] += self._box()
        else:
            below = markup.fold("Not what you meant?", _row(self._box())) + below
        rows = {slot: _row(html) for slot, html in slots.items()}
        last = "question" if self.result.question else "more"
        return rows | {last: rows.get(last, "") + below}

    def _box(self) -> Markup:
        box = self.box
        area = tag(
            "textarea",
            rows=1,
            spellcheck="false",
            placeholder=box.hint,
            aria_label=box.hint,
            data_action=box.action,
            data_turn=self.turn,
        )
        return tag("span", area, self._button(box))

    def _button(self, button: Button) -> Markup:
        return tag(
            "button",
            tag("code", button.label) if button.is_code else button.label,
            markup.small(button.aside),
            type="button",
            data_action=button.action,
            data_turn=self.turn,
            data_option=button.option,
        )


def _answers(question: Question) -> Iterator[Button]:
    for number, option in enumerate(question.options):
        if question.call:
            label = markup.brief(option.output) or "None"
            yield Button("question", "choose", label, number, option.votes, is_code=True)
        elif question.options[1:]:
            label = f"Take number {number + 1}"
            yield Button(f"option-{number}", "choose", label, number, option.votes)
        else:
            yield Button("option-0", "choose", "Accept")


def _row(*content: str) -> Markup:
    return tag("div", *content, class_="dc-form")
