"""A cell with several targets: which they are, what each uses, and the cell with their code."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from doctest_complete.holes.anatomy import Anatomy
from doctest_complete.holes.choice import named, waiting
from doctest_complete.holes.comments import PARTIAL
from doctest_complete.holes.delivery import with_line_ends
from doctest_complete.holes.find import read_prompt
from doctest_complete.holes.prompt import Prompt
from doctest_complete.source.lines import masked, splice
from doctest_complete.values import Task
from doctest_complete.values.errors import InputError

#: Each target is tried in the whole cell, so the time grows with the square of their number.
MOST_TARGETS = 50
_WORD = re.compile(r"\w+")


@dataclass(frozen=True)
class Parts:
    """A target goes by `Part.number`, which stays the same while the cell is filled."""

    prompt: Prompt
    notices: tuple[str, ...]
    #: The qualified name for each number, from the top of the cell down.
    names: Mapping[int, str]

    @classmethod
    def of(cls, task: Task, only_sure: bool = False) -> Parts | None:
        """None unless the cell has more than one target."""
        if task.record_type or task.prompt.count("def") < 2:
            return None
        prompt, notices = read_prompt(task)
        targets = waiting(prompt, only_sure) if prompt.blocks else []
        if len(targets) > MOST_TARGETS:
            raise InputError(
                f"The cell has {len(targets):,} unfinished functions, and the limit is "
                f"{MOST_TARGETS}. Share them out over several cells."
            )
        numbers = {each.block: number for number, each in enumerate(prompt.outermost)}
        names = {numbers[b]: t.name for t in targets for b in t.block.path() if b in numbers}
        return cls(prompt, notices, names) if len(names) > 1 else None

    def refuse_if_silent(self) -> None:
        """Bare names may as well be a sketch that was never meant to be filled."""
        stubs = [self.prompt.outermost[number] for number in self.names]
        uses = Counter(_WORD.findall(self.prompt.text))
        for stub in stubs:
            holder = stub.block.parent
            is_described = stub.documentation or (holder and holder.children[0].line.is_string)
            if is_described or not stub.unfinished or uses[stub.own_name] > 1:
                return
        if "#" not in self.prompt.text:
            raise InputError(
                f"{named(stubs)} are unfinished, and nothing says what they are for. "
                "Give each a docstring or an example."
            )

    @cached_property
    def order(self) -> list[int]:
        """Callees first, as far as a stub's words and examples name them."""
        ordered: dict[int, None] = {}

        def visit(number: int, callers: frozenset[int]) -> None:
            if number in ordered or number in callers:
                return
            words = set(_WORD.findall(self.stub(number))) - {self._function(number).own_name}
            for other in self.names:
                if self._function(other).own_name in words:
                    visit(other, callers | {number})
            ordered[number] = None

        for number in sorted(self.names, key=lambda n: self._function(n).own_name != "__init__"):
            visit(number, frozenset())
        return list(ordered)

    def stub(self, number: int) -> str:
        function = self._function(number)
        return self.prompt.text[function.start : function.end]

    def text(self, functions: Mapping[int, str]) -> str:
        """The cell with these functions in place of the stubs."""
        spans = ((self._function(number), new) for number, new in functions.items())
        text = splice(self.prompt.text, [(old.start, old.end, new) for old, new in spans])
        return text.removeprefix(f"{PARTIAL}\n")

    def as_delivered(self, functions: Mapping[int, str], partial: bool = False) -> str:
        if not partial and all(new == self.stub(number) for number, new in functions.items()):
            return self.prompt.original
        return with_line_ends(f"{PARTIAL}\n" * partial + self.text(functions), self.prompt.original)

    def used_by(self, sources: Iterable[str], functions: Mapping[int, str]) -> set[int]:
        """The targets that code may come to call, going by names, once `functions` are in place."""
        words = {word for source in sources for word in _WORD.findall(masked(source))}
        pending = dict(enumerate(self.prompt.outermost))
        while called := [n for n, each in pending.items() if _word_for(each) in words]:
            for number in called:
                words |= pending.pop(number).words
                words.update(_WORD.findall(masked(functions.get(number, ""))))
        return self.names.keys() - pending.keys()

    def _function(self, number: int) -> Anatomy:
        return self.prompt.outermost[number]


def function_in(cell: str, number: int) -> str:
    """The text of one part, out of any version of the cell."""
    prompt, _ = read_prompt(Task(cell))
    function = prompt.outermost[number]
    return prompt.text[function.start : function.end]


def _word_for(function: Anatomy) -> str:
    """A special method is called without being named, so its class stands for it."""
    holder = function.block.parent
    return holder.name if holder and function.own_name.endswith("__") else function.own_name
