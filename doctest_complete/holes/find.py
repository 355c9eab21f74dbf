"""Find the place in a prompt where code is wanted.

A prompt seldom parses, so it is read as an outline of indented lines. `choice` picks the function
or the line, `tidy` reads the docstring, and `build` plugs the gap to get a module that parses.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache

from doctest_complete.holes.above import with_examples_inside
from doctest_complete.holes.build import body_target, line_target
from doctest_complete.holes.cell import is_plain_words
from doctest_complete.holes.choice import Choice, choose_in_cell, choose_in_window, choose_to_repair
from doctest_complete.holes.cursor import cell_up_to_cursor
from doctest_complete.holes.paste import mend_paste
from doctest_complete.holes.prompt import Prompt, check_size
from doctest_complete.holes.target import Target
from doctest_complete.source.lines import with_lf
from doctest_complete.values import Task
from doctest_complete.values.errors import InputError


@dataclass(frozen=True)
class Part(Task):
    """One of the several targets in a cell."""

    #: Which of the cell's functions it is or is in, counting those that no function holds.
    number: int = 0
    #: The other targets that have no code, or whose failures are no concern of this one.
    apart: tuple[str, ...] = ()


def find_target(
    task: Task, *, task_flag: str | None = None, repair: bool = False, finished: bool = False
) -> Target | None:
    r"""The task's target, or None where the prompt is plain words. Bad input is an InputError.

    Of several unfinished functions it gives the first, unless the task is a `Part`.
    With `finished`, a cell that has no stub and no line to finish gives its finished function.

    >>> target = find_target(Task("class Tally:\n    def add(self, n):\n        ...  # Count n.\n"))
    >>> target.task_type, target.qualname, target.prose
    ('FUNCTION_BODY', 'Tally.add', 'Count n.')
    >>> find_target(Task("from collections import Ordered")).place
    'import'
    >>> find_target(Task("the mean of each column")) is None
    True
    """
    prompt, notices = read_prompt(task)
    text, window = prompt.text, prompt.window
    choice = _choose(prompt, task, task_flag, repair, finished)
    if choice is None:
        return None
    if choice.function:
        target = body_target(prompt, choice.function, repair=choice.job == "repair")
    else:
        if not window:
            text = cell_up_to_cursor(text, prompt.blocks, asked=task_flag == "line")
        target = line_target(prompt if text == prompt.text else replace(prompt, text=text))
    unfinished = task.apart if isinstance(task, Part) else target.unfinished
    return replace(target, notices=notices + target.notices, unfinished=unfinished)


@lru_cache(maxsize=2)
def read_prompt(task: Task) -> tuple[Prompt, tuple[str, ...]]:
    """The prompt as it was meant, and a notice for each kind of change that this took."""
    check_size(task.prompt)
    text = with_lf(task.prompt).removeprefix("\ufeff")
    if task.record_type is not None:
        return Prompt(task.prompt, text, window=True), ()
    text, pasted = mend_paste(text)
    text, moved = with_examples_inside(text)
    return Prompt(task.prompt, text, window=False), pasted + moved


def _choose(
    prompt: Prompt, task: Task, task_flag: str | None, repair: bool, finished: bool
) -> Choice | None:
    if isinstance(task, Part):
        whole = prompt.outermost[task.number]
        inside = (f for group in prompt.unfinished for f in group if whole.holds(f.colon))
        return Choice("body", next(inside, whole))
    if repair:
        if task_flag == "line":
            raise InputError("--repair fixes a whole function. Leave out --task line or --repair.")
        return choose_to_repair(prompt)
    if prompt.window:
        wants_line = task_flag == "line" if task_flag else task.record_type == "LINE"
        return Choice("line") if wants_line else choose_in_window(prompt.code, prompt.blocks)
    if task_flag != "line" and not prompt.code.strip() and prompt.text.lstrip()[:1] in "%!":
        raise InputError(
            "The cell holds only `%` or `!` lines. Add a `def`, the start of a line, "
            "or what you want in plain words."
        )
    if task_flag != "line" and is_plain_words(prompt.text):
        return None
    if not prompt.blocks:
        return Choice("line")
    return choose_in_cell(prompt, task_flag, finished)
