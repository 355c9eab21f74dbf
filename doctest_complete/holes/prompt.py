"""A prompt's text with its structure, and the limits on both."""

from __future__ import annotations

import ast
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from doctest_complete.holes import stubs
from doctest_complete.holes.anatomy import Anatomy, functions_among
from doctest_complete.holes.cell import without_magics
from doctest_complete.holes.gaps import gaps_in, gaps_outside
from doctest_complete.holes.places import Gap
from doctest_complete.holes.window import without_ragged_start
from doctest_complete.source.indentation import DEFAULT_UNIT
from doctest_complete.source.lines import Edit, row_at, with_lf
from doctest_complete.source.outline import Block, outline
from doctest_complete.source.syntax import is_within_depth, parse_or_error
from doctest_complete.values.errors import InputError

MAX_CHARACTERS = 1_000_000
#: Blocks inside blocks.
MAX_INDENTS = 50
#: Levels of the syntax tree. Walking a deeper one would come near Python's recursion limit.
MAX_DEPTH = 200


@dataclass(frozen=True)
class Prompt:
    #: As the user gave it.
    original: str
    #: With LF line ends, and mended as far as it has been read.
    text: str
    window: bool

    @cached_property
    def code(self) -> str:
        """`text` at the same length, with what is plainly not Python blank."""
        return without_ragged_start(self.text) if self.window else without_magics(self.text)

    @cached_property
    def blocks(self) -> list[Block]:
        blocks = outline(self.code)
        for block in blocks:
            if len(block.path()) > MAX_INDENTS:
                raise InputError(
                    f"Line {row_at(self.code, block.line.start)} is nested in more than "
                    f"{MAX_INDENTS} blocks, which is the limit. Move some into functions."
                )
        return blocks

    @cached_property
    def functions(self) -> list[Anatomy]:
        return list(functions_among(self.code, self.blocks))

    @cached_property
    def outermost(self) -> list[Anatomy]:
        """The functions that no function holds."""
        return [function for function in self.functions if function.is_outermost]

    @cached_property
    def unfinished(self) -> tuple[list[Anatomy], list[Anatomy]]:
        """The functions that surely wait for code, and those that may."""
        return stubs.unfinished(self.functions, self.blocks, self.unit)

    @cached_property
    def top_level(self) -> list[Block]:
        return [block for block in self.blocks if not block.parent]

    @cached_property
    def blanks(self) -> list[Gap]:
        """The gaps outside its functions."""
        return [] if self.window else gaps_outside(self.code, self.outermost, self.unit)

    @cached_property
    def plugs(self) -> list[Edit]:
        """Edits that make all that waits for code parse."""
        if self.window:
            return []
        sure, _ = self.unfinished
        gaps = [*self.blanks, *(gap for each in sure for gap in gaps_in(each, self.unit))]
        blocks = self.blocks if any(gap.sure for gap in self.blanks) else []
        outside = (block for block in blocks if all(h.keyword != "def" for h in block.path()))
        return stubs.plugs({*outside, *(b for each in sure for b in each.block.walk())}, gaps)

    @cached_property
    def unit(self) -> str:
        """The commonest step of indentation."""
        steps = Counter(
            block.children[0].line.indent.removeprefix(block.line.indent)
            for block in self.blocks
            if block.children and block.opens
        )
        if steps:
            return steps.most_common(1)[0][0]
        return "\t" if self.blocks and "\t" in self.blocks[-1].line.indent else DEFAULT_UNIT

    def parse(self, skeleton: str) -> ast.Module:
        """The tree of a skeleton made from this prompt. An error names the user's own line."""
        tree = parse_or_error(skeleton)
        if isinstance(tree, SyntaxError):
            raise self._error(tree, skeleton)
        if is_within_depth(tree, MAX_DEPTH):
            return tree
        raise InputError(
            f"The prompt has code that is nested more than {MAX_DEPTH} levels deep, which is the "
            "limit. Move it to a cell or a file of its own."
        )

    def _error(self, error: SyntaxError, skeleton: str) -> InputError:
        if not error.lineno:
            return InputError(f"The prompt does not parse: {error.msg}. Remove that part.")
        number = error.lineno
        row = "".join(skeleton.split("\n")[number - 1 : number])
        rows = with_lf(self.original).split("\n")
        same = [n for n, each in enumerate(rows, 1) if each == row and row.strip()]
        line = min(same, key=lambda n: abs(n - number), default=min(number, len(rows)))
        if rows[line - 1].lstrip().startswith(">>>"):
            return InputError(
                f"The example on line {line} is outside any docstring. Put it in the function's "
                "docstring, or directly above its `def`."
            )
        is_last = not self.window and not "".join(rows[line:]).strip()
        return InputError(
            f"Line {line} does not parse ({error.msg}): `{rows[line - 1].strip()[:80]}`. "
            + ("Correct it, or use --task line to finish it." if is_last else "Correct it.")
        )


def check_size(prompt: str) -> None:
    if len(prompt) > MAX_CHARACTERS:
        raise InputError(
            f"The prompt has {len(prompt):,} characters, and the limit is {MAX_CHARACTERS:,}. "
            "Keep the function and what it uses, and move the rest elsewhere."
        )
    if not prompt.strip("\ufeff").strip():
        raise InputError(
            "The prompt is empty. Write a `def` with a docstring, the start of a line, "
            "or what you want in plain words."
        )
