"""Make a module out of a window onto a file, which may start anywhere."""

from __future__ import annotations

import re

from doctest_complete.source.lines import Edit, splice
from doctest_complete.source.outline import Block, closing, outline, statements
from doctest_complete.source.syntax import parse
from doctest_complete.values.words import blanked

#: Stand-ins for headers that the window cut off. No example can call what they hold.
CUT_OFF_CLASS, CUT_OFF_FUNCTION = "_CutOff", "_cut_off"

_METHOD = re.compile(r"def\s+\w+\s*\(\s*(?:self|cls)\b|@\s*(?:staticmethod|classmethod|property)")


def without_ragged_start(text: str) -> str:
    r"""The text at the same length, with the rest of a cut line or string at its start blank.

    >>> without_ragged_start("of it.\n'''\nx = 1")
    '      \n   \nx = 1'
    """
    ending = closing(text)
    if ending is not None and not ending.startswith(("'", '"')):
        return text
    marks = (text.find(mark) for mark in ("\n", '"""', "'''"))
    cuts = sorted({0, *(max(text.find("\n", at), 0) for at in marks if at >= 0)})
    readings = [blanked(text[:cut]) + text[cut:] for cut in cuts]
    return max(readings, key=_soundness)


def salvage(head: str, indent: str) -> str:
    r"""What can parse of the text before a line that has this indent.

    Lines that are left out become empty, so each line keeps its distance from the end.

    >>> print(salvage("    1)\n  def f(self):\n", "    "), end="")
    class _CutOff:
      def f(self):
    """
    text = f"{head}{indent}pass"
    blocks = outline(text)
    if parse(text) or not blocks:
        return head
    path = blocks[-1].path()
    edits: list[Edit] = []
    for block, child in zip(path, [*path[1:], None], strict=True):
        *earlier, own = statements([each for each in blocks if each.parent is block.parent])
        for group in earlier:
            # The line at the gap may be the clause or the function that this group waits for.
            may_be_open = child is None and group is earlier[-1]
            if group[0].line.indent != block.line.indent or not _parses(text, group, may_be_open):
                edits.append(_replaced(text, group[0].line.start, group[-1].end))
        if child and not _holds(text, own, child):
            edits.append(_replaced(text, own[0].line.start, block.line.start))
            if not _holds(text, [block], child):
                header = block.line.indent + _stand_in(child, blocks)
                edits.append(_replaced(text, block.line.start, block.line.end, header))
    kept = splice(text, edits).removesuffix(f"{indent}pass")
    if path[0].line.indent:
        return _stand_in(path[0], blocks) + "\n" + kept.removeprefix("\n")
    return kept


def _soundness(text: str) -> int:
    """How many more of its lines look like Python than do not."""
    blocks = outline(text)
    # The last line may be unfinished, but only a wrong reading is likely to leave a string open.
    score = -2 if blocks and blocks[-1].line.closers.startswith(('"""', "'''")) else 0
    for block in blocks[:-1]:
        sound = block.opens or block.keyword == "@" or parse(block.line.text.strip()) is not None
        score += 1 if sound else -1
    return score


def _alone(text: str, group: list[Block], end: int) -> str:
    """A group's text up to `end`, under a header if it needs one."""
    first = group[0]
    header = "match _:\n" if first.keyword == "case" and first.opens else "if _:\n"
    return (header if first.line.indent else "") + text[first.line.start : end]


def _parses(text: str, group: list[Block], may_be_open: bool) -> bool:
    source = _alone(text, group, group[-1].end)
    return (closing(source) if may_be_open else parse(source)) is not None


def _holds(text: str, group: list[Block], child: Block) -> bool:
    """Whether a group ends in a sound header that `child` can stand under."""
    block = group[-1]
    if not block.opens or block.children[0].line.indent != child.line.indent:
        return False
    if block.keyword == "case" and not (block.parent and block.parent.keyword == "match"):
        return False
    return closing(_alone(text, group, block.line.end)) is not None


def _stand_in(child: Block, blocks: list[Block]) -> str:
    """A header in the place of the one that held `child`."""
    level = (b for b in blocks if b.parent is child.parent and b.line.indent == child.line.indent)
    if any(_METHOD.search(block.code) for block in level):
        return f"class {CUT_OFF_CLASS}:"
    in_function = any(block.keyword == "def" for block in child.path()[:-2])
    return "if True:" if in_function else f"def {CUT_OFF_FUNCTION}():"


def _replaced(text: str, start: int, end: int, new: str = "") -> Edit:
    return start, end, new + "\n" * text.count("\n", start, end)
