"""A prompt as a cell with holes.

A prompt seldom parses, so it is read as an outline of indented lines. `choice` picks the functions
or the line, `tidy` reads the docstring, and `build` plugs the gap to get a module that parses.
"""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from doctest_complete.holes.above import with_examples_inside
from doctest_complete.holes.anatomy import Anatomy
from doctest_complete.holes.build import blanks_target, body_target, line_target
from doctest_complete.holes.cell import is_plain_words
from doctest_complete.holes.choice import Choice, choose_in_cell, choose_in_window, choose_to_repair
from doctest_complete.holes.cursor import cell_up_to_cursor
from doctest_complete.holes.paste import mend_paste
from doctest_complete.holes.prompt import Prompt, check_size
from doctest_complete.holes.target import STEP, Layout, Target
from doctest_complete.holes.tidy import tidy
from doctest_complete.holes.unclosed import with_brackets_closed, with_docstrings_closed
from doctest_complete.source.bindings import tree_of
from doctest_complete.source.indentation import dedent_code
from doctest_complete.source.lines import Edit, row_at, with_lf
from doctest_complete.source.outline import outline
from doctest_complete.source.syntax import always_leaves, parse
from doctest_complete.values import CELL, Task
from doctest_complete.values.errors import InputError
from doctest_complete.values.words import listed, mentions, words_in

#: The cell is read again for each target, so the time grows with the square of their number.
MOST_TARGETS = 50


@dataclass(frozen=True, eq=False)
class Template:
    """The user's text, which is locked, and the places in it where code is wanted."""

    #: From the top of the cell down; then any that may be solved, and any blanks outside functions.
    targets: tuple[Target, ...]
    #: Edits that make the holes parse while they are empty.
    plugs: tuple[Edit, ...] = ()
    #: What was read otherwise than it was written, in words for the user.
    notices: tuple[str, ...] = ()
    file: str = CELL
    #: In an edit that has been given stubs for new methods, the template without them.
    narrower: Template | None = None

    @property
    def first(self) -> Target:
        return self.targets[0]

    @property
    def prompt(self) -> str:
        return self.first.prompt

    @property
    def text(self) -> str:
        """The prompt as it was read, mended."""
        return self.first.layout.text

    @property
    def as_typed(self) -> Template:
        """The one whose text a prompt is rewritten from."""
        return self.narrower or self

    @property
    def keys(self) -> tuple[str, ...]:
        return tuple(target.key for target in self.targets)

    @property
    def has_several(self) -> bool:
        return len(self.targets) > 1

    @property
    def functions(self) -> list[Target]:
        """The targets that examples can call."""
        return [target for target in self.targets if target.entry]

    def target(self, key: str) -> Target:
        return self.targets[self.keys.index(key)]

    def called_in(self, source: str) -> Target | None:
        """The target whose value a statement shows: that of its outermost call of one."""
        by_name = {target.entry.rpartition(".")[2]: target for target in reversed(self.targets)}
        by_name |= {target.entry: target for target in self.targets}
        for node in ast.walk(tree_of(source)):
            name = getattr(node, "attr", None) or getattr(node, "id", None)
            if name in by_name:
                return by_name[name]
        return None


def read_template(
    task: Task, *, task_flag: str | None = None, repair: bool = False, finished: bool = False
) -> Template | None:
    r"""The task's holes, or None where the prompt is plain words. Bad input is an InputError.

    With `finished`, a cell that has no stub and no line to finish gives its finished functions.

    >>> cell = "class Tally:\n    def add(self, n):\n        ...  # Add."
    >>> target = read_template(Task(cell)).first
    >>> target.task_type, target.qualname, target.prose
    ('FUNCTION_BODY', 'Tally.add', 'Add.')
    >>> read_template(Task("def half(n): ...\nx = half(...)")).keys
    ('half', 'the blanks')
    >>> read_template(Task("the mean of each column")) is None
    True
    """
    prompt, notices = read_prompt(task, is_line=task_flag == "line")
    choice = _choose(prompt, task, task_flag, repair, finished)
    if choice is None:
        return None
    if choice.job == "line":
        text = prompt.text
        if not prompt.window:
            text = cell_up_to_cursor(text, prompt.blocks, asked=task_flag == "line")
        target = line_target(prompt if text == prompt.text else replace(prompt, text=text))
        return Template((target,), notices=notices + target.notices, file=task.file)
    if len(choice.functions) > MOST_TARGETS:
        raise InputError(
            f"The cell has {len(choice.functions):,} functions to work on, and the limit is "
            f"{MOST_TARGETS}. Share them out over several cells."
        )
    places = list(map(prompt.functions.index, choice.functions))
    # Every target's offsets have to point into the same text.
    for place in places if len(places) + choice.has_blanks > 1 else ():
        tidied = tidy(prompt, prompt.functions[place])
        prompt, notices = tidied.prompt, notices + tidied.reading.notices
    targets = [body_target(prompt, prompt.functions[at], choice.job) for at in places]
    targets += [blanks_target(prompt)] if choice.has_blanks else []
    notices += tuple(notice for target in targets for notice in target.notices)
    if targets[0].layout.text != prompt.text:
        prompt = replace(prompt, text=targets[0].layout.text)
    return Template(
        tuple(_with_own_keys(targets)),
        tuple(prompt.plugs),
        tuple(dict.fromkeys(notices)),
        task.file,
    )


def step_template(prompt: str, lead: str, skeleton: str) -> Template:
    """A step's statements go below the user's own, which are its `lead`."""
    return Template((Target(prompt, "STEP", Layout(lead, len(lead)), STEP, skeleton=skeleton),))


def has_holes(text: str, *, or_doubtful_blanks: bool = False) -> bool:
    """Whether a cell surely waits for code somewhere above its end."""
    prompt, _ = read_prompt(Task(text), is_line=False)
    return bool(prompt.unfinished[0]) or any(or_doubtful_blanks or g.sure for g in prompt.blanks)


def is_written(text: str) -> bool:
    """Whether a cell has a function, and waits for no code."""
    prompt, _ = read_prompt(Task(text), is_line=False)
    waiting = (each for each in prompt.unfinished[0] if not _has_kept_its_stub(each))
    return mentions(text, "def") and not any(waiting) and not any(g.sure for g in prompt.blanks)


def _has_kept_its_stub(function: Anatomy) -> bool:
    """A student may write an answer above the marked ``pass``, and leave that where it is."""
    text = dedent_code(function.text[function.block.line.start : function.end])
    match tree_of(text).body:
        case [ast.FunctionDef(body=[*answer, ast.Pass()])]:
            return always_leaves(answer)
    return False


def refuse_if_silent(template: Template) -> None:
    """Several bare names may as well be a sketch that was never meant to be filled."""
    uses = Counter(words_in(template.text))
    is_said = "#" in template.text or any(block.line.is_string for block in outline(template.text))
    is_bare = all(
        not t.layout.frame and t.body is None and uses[t.name] == 1 for t in template.targets
    )
    if template.has_several and is_bare and not is_said:
        lines = (
            row_at(template.prompt, template.prompt.find(f"def {t.name}")) for t in template.targets
        )
        names = [
            f"{t.label} (line {line})" for t, line in zip(template.targets, lines, strict=True)
        ]
        raise InputError(
            f"{listed(names, most=6)} are unfinished, and nothing says what they are for. "
            "Give each a docstring or an example."
        )


def _with_own_keys(targets: Sequence[Target]) -> Iterator[Target]:
    """A property's getter and setter have one name."""
    seen: Counter[str] = Counter()
    for target in targets:
        seen[key := target.key] += 1
        yield replace(target, key=key if seen[key] == 1 else f"{key} ({seen[key]})")


@lru_cache(maxsize=2)
def read_prompt(task: Task, *, is_line: bool) -> tuple[Prompt, tuple[str, ...]]:
    """The prompt as it was meant, and a notice for each kind of change that this took."""
    check_size(task.prompt)
    text = with_lf(task.prompt).removeprefix("\ufeff")
    if task.record_type is not None:
        return Prompt(task.prompt, text, window=True), ()
    text, pasted = mend_paste(text)
    text, closed = (text, ()) if parse(text) else with_docstrings_closed(text)
    text, ended = (text, ()) if is_line else with_brackets_closed(text)
    text, moved = with_examples_inside(text)
    return Prompt(task.prompt, text, window=False), pasted + closed + ended + moved


def _choose(
    prompt: Prompt, task: Task, task_flag: str | None, repair: bool, finished: bool
) -> Choice | None:
    if repair:
        if task_flag == "line":
            raise InputError("--repair fixes a whole function. Leave out --task line or --repair.")
        return choose_to_repair(prompt, task.only)
    if prompt.window:
        wants_line = task_flag == "line" if task_flag else task.record_type == "LINE"
        return Choice("line") if wants_line else choose_in_window(prompt)
    if task_flag != "line" and not prompt.code.strip() and prompt.text.lstrip()[:1] in "%!":
        raise InputError(
            "The cell holds only `%` or `!` lines. Add a `def`, the start of a line, "
            "or what you want in plain words."
        )
    if task_flag != "line" and is_plain_words(prompt.text):
        return None
    if not prompt.blocks:
        return Choice("line")
    return choose_in_cell(prompt, task_flag, finished, task.only)
