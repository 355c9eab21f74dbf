"""Decide what a prompt asks for, and in which function."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from doctest_complete.holes import marks
from doctest_complete.holes.anatomy import Anatomy, functions_around
from doctest_complete.holes.gaps import gaps_in
from doctest_complete.holes.prompt import Prompt
from doctest_complete.source.indentation import width
from doctest_complete.source.lines import code_of, indent_of, masked, row_at
from doctest_complete.source.outline import Block, closing, is_whole
from doctest_complete.source.prose import is_prose
from doctest_complete.source.syntax import compile_error
from doctest_complete.values.errors import InputError
from doctest_complete.values.words import has_any, listed, mentions, words_in

NO_METHOD = (
    "The class has no method to work on. Put it in the cell with the `def` line of a new one, "
    "or change its fields by hand."
)


@dataclass(frozen=True)
class Choice:
    #: `body` fills a stub or gaps, and `more` carries on after the function's statements.
    job: Literal["body", "more", "repair", "line"]
    #: None for a line, whose function depends on where the cursor is.
    functions: tuple[Anatomy, ...] = ()
    has_blanks: bool = False


def choose_in_cell(
    prompt: Prompt, task_flag: str | None, finished: bool, only: Collection[str]
) -> Choice:
    _refuse_unclosed(prompt)
    if task_flag == "line":
        return Choice("line")
    if finished and (named := [f for f in _written(prompt) if _is_among(f.name, only)]):
        stubs = (f for f in prompt.unfinished[0] if f.unfinished and f.name in only)
        return Choice("repair", tuple(sorted([*_outermost(named), *stubs], key=lambda f: f.start)))
    targets = waiting(prompt, finished or task_flag == "body")
    # As in a function, a doubtful gap counts only where nothing else is asked for.
    is_idle = not (targets or (finished and prompt.functions))
    has_blanks = any(is_idle or gap.sure for gap in prompt.blanks) and not _has_open_line(prompt)
    if targets or has_blanks:
        for each in targets:
            _refuse_unindented_docstring(each, prompt.blocks)
        return Choice("body", tuple(targets), has_blanks)
    return _choose_with_no_hole(prompt, task_flag, finished)


def _choose_with_no_hole(prompt: Prompt, task_flag: str | None, finished: bool) -> Choice:
    last = prompt.blocks[-1]
    if is_prose(last.code) and closing(last.line.text.strip()) is None and not _is_whole(last):
        raise InputError(
            f"Line {row_at(prompt.code, last.line.start)} is not Python. Put a request in a "
            "docstring or a comment, or in a cell with no code."
        )
    function = _function_at_end(prompt)
    if function and function.unfinished:
        raise InputError(
            f"`{function.name}` is an abstract, overload or Protocol stub, which keeps its empty "
            "body. Add the function that implements it."
        )
    written = _written(prompt)
    is_closed = _is_whole(last) and last.code.endswith((")", "]", "}"))
    if finished and not task_flag and written and (is_closed or _ends_at_rest(prompt, written)):
        return Choice("repair", tuple(_subjects(prompt.blocks, written)))
    ends_in_a_class = last.path()[0].keyword == "class" and _is_whole(last)
    if finished and not task_flag and ends_in_a_class and not prompt.functions:
        raise InputError(NO_METHOD)
    if task_flag == "body":
        if function is None:
            raise InputError(
                "--task body needs a function to complete, and the cell does not end in one. "
                "Add a `def`, or use --task line."
            )
        if not last.opens and not _is_whole(last):
            raise InputError("The cell stops in the middle of a line. Use --task line.")
        return Choice("more", (function,))
    if function is None or not _is_whole(last):
        return Choice("line")
    if function.is_test and all(each.is_test for each in written):
        raise InputError(
            "The cell has tests, but no function for them to test. Add its `def`, with no body."
        )
    raise InputError(
        f"`{_subjects(prompt.blocks, written or [function])[-1].name}` is already finished. "
        "Use --contract to get doctests for it, --hint to say how it should change, --repair to "
        "fix it against its examples, or --task line to carry on with its last line."
    )


def waiting(prompt: Prompt, only_sure: bool) -> list[Anatomy]:
    """The functions to complete. A doubtful gap counts only where nothing else is asked for."""
    sure, doubtful = prompt.unfinished
    doubtful = [each for each in doubtful if not _is_constant(each, prompt)]
    if any(each.unfinished for each in sure) or (sure and not _has_open_line(prompt)):
        return sure + [f for f in doubtful if any(gap.is_likely for gap in gaps_in(f, prompt.unit))]
    ends_in_a_call = prompt.blocks[-1].code.endswith(")") and not _has_open_line(prompt)
    is_at_rest = doubtful and (prompt.blanks or ends_in_a_call or _ends_at_rest(prompt, doubtful))
    is_idle = is_at_rest and not only_sure
    return doubtful if is_idle else [each for each in doubtful if each.unfinished]


def _is_constant(function: Anatomy, prompt: Prompt) -> bool:
    """A lone ``return False`` is meant in a special method, and beside any blank."""
    codes = [function.text[start:end] for start, end in function.statements]
    is_idle = len(codes) == 1 and marks.may_idle(codes[0]) and not function.has_mark
    return is_idle and bool(prompt.blanks or function.own_name.startswith("__"))


def _has_open_line(prompt: Prompt) -> bool:
    """Whether the cell stops in mid-line, and not at a placeholder between markers."""
    last = prompt.blocks[-1]
    is_marked = any(map(marks.closes, prompt.code[last.line.end :].split("\n")))
    # An assignment with no value is a blank, where a comment follows it or it is one of several.
    is_blank = marks.lacks_a_value(last.line.text) and (
        "#" in prompt.code[last.line.start + len(last.line.indent + last.code) :]
        or any(marks.lacks_a_value(block.line.text) for block in prompt.blocks[:-1])
    )
    is_blank |= marks.has_blank(last.line.text) and not (
        last.line.closers or last.code.endswith("=")
    )
    return not (last.opens or is_marked or is_blank or _is_whole(last))


def _is_among(name: str, names: Collection[str]) -> bool:
    """A class stands for its methods."""
    return name in names or (name.rpartition(".")[0] in names and not name.endswith("__"))


def choose_in_window(prompt: Prompt) -> Choice:
    """The function whose body a record asks for."""
    function = _function_at_end(prompt) if prompt.blocks else None
    if function is None:
        raise InputError(
            "The record asks for a function body, but its prompt does not end in a function. "
            "End the prompt after the `def` line or the docstring."
        )
    _refuse_unclosed(prompt)
    return Choice("more", (function,))


def choose_to_repair(prompt: Prompt, only: Collection[str]) -> Choice:
    if prompt.blocks and prompt.blocks[-1].line.closers.startswith(('"""', "'''")):
        _refuse_unclosed(prompt)
    written = [each for each in _written(prompt) if not only or _is_among(each.name, only)]
    if not written and (error := compile_error(prompt.code)):
        raise InputError(f"Line {error.lineno} is not valid Python: {error.msg}. Mend it.")
    if not written:
        raise InputError(
            "--repair fixes a finished function, and there is none. Leave the flag out."
        )
    named = _tested(prompt.blocks, written)
    tested = [each for each in written if each in named or _is_tested_by_its_class(each)]
    if not tested:
        names = [f"`{f.name}` (line {row_at(f.text, f.block.line.start)})" for f in written]
        raise InputError(
            f"A repair or a hint needs doctests or asserts, and there are none for "
            f"{listed(names, most=6)}. Add a `>>>` example with its expected output, "
            "or an `assert`."
        )
    return Choice("repair", tuple(tested))


def _written(prompt: Prompt) -> list[Anatomy]:
    """The finished functions. Tests are left out, unless there is nothing else."""
    written = [each for each in prompt.functions if not each.unfinished]
    return [each for each in written if not each.is_test] or written


def _subjects(blocks: list[Block], written: list[Anatomy]) -> list[Anatomy]:
    """The finished functions that the cell is about: the tested ones, or those that none calls."""
    if tested := _tested(blocks, written):
        return tested
    outermost = [each for each in written if each.is_outermost] or written
    called = {word for each in outermost for word in each.words - {each.own_name}}
    roots = [each for each in outermost if each.own_name not in called]
    return [each for each in roots if each.own_name != "__init__"] or outermost


def _tested(blocks: list[Block], written: list[Anatomy]) -> list[Anatomy]:
    """The functions with examples of their own, or else those that the cell's checks name."""
    if documented := [each for each in written if each.has_examples]:
        return _outermost(documented)
    checks = [
        block.line.text if block.line.is_string else block.code
        for block in blocks
        if (">>>" in block.line.text if block.line.is_string else _is_check(block))
    ]
    words = set(words_in("\n".join(checks)))
    # Pairs in the prose, such as `f(2) -> 4`, are examples too.
    paired = [each for each in written if has_any(each.documentation, ("->", "=>", "→"))]
    return [each for each in written if each.own_name in words and each.is_outermost] or paired


def _outermost(functions: list[Anatomy]) -> list[Anatomy]:
    """A function's body has those that it holds in it already."""
    return [f for f in functions if not any(g.holds(f.start) for g in functions)]


def _is_tested_by_its_class(method: Anatomy) -> bool:
    """An example in the class's docstring may call a special method without naming it."""
    holder, name = method.block.parent, method.own_name
    first = holder.children[0].line if holder and holder.keyword == "class" else None
    examples = first.text.partition(">>>")[2] if first and first.is_string else ""
    return bool(examples) and (name.endswith("__") or name in words_in(examples))


def _is_check(block: Block) -> bool:
    """Whether a line is in a test, or outside every function."""
    holders = [each for each in block.path() if each.keyword == "def"]
    if holders:
        return holders[0] is not block and holders[0].name.startswith("test")
    return block.keyword != "class"


def _ends_at_rest(prompt: Prompt, functions: list[Anatomy]) -> bool:
    """Whether the cell ends in a function or in a use of one, and so has no line to finish."""
    code, last = prompt.code, prompt.blocks[-1]
    if not _is_whole(last):
        return False
    words = {*words_in(code[last.path()[0].line.start :])}
    uses = last.code.endswith(")") and any(each.own_name in words for each in functions)
    # It may show what a use has just given.
    if (above := last.previous) and above.code.startswith(f"{last.code} ="):
        uses |= any(mentions(above.code, each.own_name) for each in functions)
    return uses or last.keyword == "assert" or bool(functions_around(code, last))


def _function_at_end(prompt: Prompt) -> Anatomy | None:
    """The innermost function at the end, or an outer one that a last comment steps back into."""
    code, last = prompt.code, prompt.blocks[-1]
    functions = functions_around(code, last)
    final_row = code.rstrip().rpartition("\n")[2]
    if functions and not functions[0].unfinished and len(code.rstrip()) > last.line.end:
        depth = width(indent_of(final_row))
        functions = [f for f in functions if width(f.block.line.indent) < depth] or functions
    return functions[0] if functions else None


def _is_whole(block: Block) -> bool:
    """Whether the line is a finished statement, which a header is not."""
    return not block.code.endswith(":") and is_whole(code_of(block.line))


def _refuse_unclosed(prompt: Prompt) -> None:
    last = prompt.blocks[-1]
    line = row_at(prompt.code, last.line.start)
    if last.line.closers.startswith(('"""', "'''")):
        raise InputError(
            f"The docstring or string on line {line} is never closed. "
            f"End it with {last.line.closers[:3]}."
        )
    if last.line.closers and re.search(r"\n[ \t]*(async +)?(def|class) ", masked(last.line.text)):
        raise InputError(
            f"A bracket on line {line} is never closed. Add the `{last.line.closers[-1]}`."
        )


def _refuse_unindented_docstring(function: Anatomy, blocks: list[Block]) -> None:
    """Left alone, it would be no part of the function, and its examples would never run."""
    below = next((block for block in blocks if block.previous is function.block), None)
    if below and below.line.is_string and not (function.docstring or function.statements):
        raise InputError(
            f"The docstring on line {row_at(function.text, below.line.start)} is not inside "
            f"`{function.name}`. Indent it under the `def`."
        )
