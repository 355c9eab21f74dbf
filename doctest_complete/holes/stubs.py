"""Which of a cell's functions wait for code."""

from __future__ import annotations

import re
from collections.abc import Iterable

from doctest_complete.holes.anatomy import Anatomy
from doctest_complete.holes.gaps import gaps_in
from doctest_complete.holes.places import Gap
from doctest_complete.source.lines import Edit, code_of
from doctest_complete.source.outline import Block, is_whole
from doctest_complete.values.words import words_in

_INTERFACE_DECORATOR = re.compile(r"@\s*([\w.]+\.)?(overload|abstract\w+)")
_PROTOCOL = re.compile(r"[(,.]\s*Protocol\s*[][,)]")


def unfinished(
    functions: list[Anatomy], blocks: list[Block], unit: str
) -> tuple[list[Anatomy], list[Anatomy]]:
    """The functions that surely wait for code, and those that may. None holds another."""
    classes = [block for block in blocks if block.keyword == "class"]
    sure: list[Anatomy] = []
    doubtful: list[Anatomy] = []
    for function in functions:
        if not function.is_outermost or declares_interface(function):
            continue
        subclasses = _subclasses(function.block.parent, classes) if _only_raises(function) else []
        if any(b.name == function.own_name for each in subclasses for b in each.children):
            continue
        if function.unfinished:
            is_a_base = bool(subclasses) or _is_left_to_others(function)
            (doubtful if is_a_base and not function.has_examples else sure).append(function)
        elif found := _with_gaps(function, unit):
            (sure if found[1] else doubtful).append(found[0])
    return sure, doubtful


def declares_interface(function: Anatomy) -> bool:
    """Whether its body is meant to stay a stub."""
    holder = function.block.parent
    if holder and holder.keyword == "class" and _PROTOCOL.search(holder.code):
        return True
    return any(_INTERFACE_DECORATOR.fullmatch(each.code) for each in function.block.decorators())


def plugs(blocks: Iterable[Block], gaps: Iterable[Gap]) -> list[Edit]:
    """Edits that make unfinished lines parse, and move no line."""
    edits, ends = [], {gap.end for gap in gaps if gap.sure}
    for block in blocks:
        end = block.line.start + len(block.line.indent) + len(block.code)
        if block.line.end in ends and not is_whole(code_of(block.line)):
            edits.append((end - len(block.code), end, _plug(block) + "\n" * block.code.count("\n")))
        if block.opens and not block.children:
            edits.append((end, end, " pass"))
    return edits


def _plug(block: Block) -> str:
    """A line that parses, and opens the same kind of block or binds the same names."""
    if block.code.endswith(":") or block.children:
        return {"for": "while _:", "while": "while _:", "elif": "elif _:"}.get(
            block.keyword, "if _:"
        )
    assignment = f"{code_of(block.line).partition('=')[0]}= _"
    return assignment if "=" in block.code and is_whole(assignment) else "pass"


def _with_gaps(function: Anatomy, unit: str) -> tuple[Anatomy, bool] | None:
    """The innermost function that holds all of the gaps, and whether one of them is sure."""
    inner = function.inner
    meant = [each for each in inner if declares_interface(each)]
    gaps = [g for g in gaps_in(function, unit) if not any(each.holds(g.end) for each in meant)]
    is_sure = any(gap.sure for gap in gaps)
    places = [gap.end for gap in gaps if gap.sure or not is_sure]
    if not places:
        return None
    holders = [each for each in (function, *inner) if all(map(each.holds, places))]
    return [function, *holders][-1], is_sure


def _only_raises(function: Anatomy) -> bool:
    statements = function.statements
    raises = len(statements) == 1 and function.text.startswith("raise", statements[0][0])
    return raises and function.unfinished and not function.has_mark


def _is_left_to_others(function: Anatomy) -> bool:
    """To subclasses, or to what is registered on it."""
    if any("singledispatch" in each.code for each in function.block.decorators()):
        return _only_raises(function)
    words = function.documentation.lower()
    return "subclass" in words and "overrid" in words and not function.has_mark


def _subclasses(base: Block | None, classes: list[Block]) -> list[Block]:
    """The classes in the cell that inherit from it, directly or not."""
    family = [base] if base and base.keyword == "class" else []
    for block in classes:
        bases = words_in(block.code.partition("(")[2])
        if any(each.name in bases for each in family):
            family.append(block)
    return family[1:]
