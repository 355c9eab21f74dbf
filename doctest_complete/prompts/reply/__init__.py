"""Read a model's reply, whatever shape it came in.

`markup` finds the code amid prose and fences, and `pieces` cuts it into statements.
`body` and `line` take the code for a hole, and `helpers` all else that this needs.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from doctest_complete.holes.candidate import Candidate, Filling, fill
from doctest_complete.holes.cell import without_magics
from doctest_complete.holes.comments import PARTIAL
from doctest_complete.holes.placement import completion_for
from doctest_complete.holes.target import BLANKS
from doctest_complete.holes.template import Template
from doctest_complete.prompts.reply.body import only_passes, read_body
from doctest_complete.prompts.reply.header import read_header
from doctest_complete.prompts.reply.helpers import with_helpers
from doctest_complete.prompts.reply.line import read_line
from doctest_complete.prompts.reply.pieces import Piece, split_block
from doctest_complete.prompts.reply.props import without_props
from doctest_complete.prompts.reply.signature import filling_of
from doctest_complete.source.lines import with_lf
from doctest_complete.source.replies import code_blocks
from doctest_complete.values import Context
from doctest_complete.values.attempts import Attempt

__all__ = [
    "candidate_of",
    "read_cell",
    "read_header",
    "read_reply",
    "read_tier",
]


def read_reply(text: str, base: Candidate, keys: Sequence[str], context: Context) -> Candidate:
    """`base`, with the code that a reply offers for the holes with these keys, or for any other.

    Code that does not parse is taken as it was best read, so that its error can be reported.
    """
    answer, first = with_lf(text), base.template.first
    if first.is_line:
        return fill(base.template, {first.key: Filling(read_line(answer, first))})
    blocks = code_blocks(answer)
    read = _read(blocks, base, keys, context)
    # The last version may be a mere variation, or a line to change.
    earlier = _read(blocks[::-1], base, keys, context) if blocks[1:] else read
    return read if earlier == read else replace(read, otherwise=(earlier, *read.otherwise))


def read_cell(cell: str, template: Template) -> Candidate:
    """The candidate that an earlier cell is, for a prompt that may since have more examples."""
    code = without_magics(with_lf(cell).removeprefix(f"{PARTIAL}\n"))
    read = _read([code], fill(template, {}), template.keys, Context())
    # Unlike a reply, a cell means each change that it has.
    return read.otherwise[-1] if read.otherwise and template.first.body is not None else read


def candidate_of(attempt: Attempt, template: Template) -> Candidate:
    first = template.first
    if attempt.cell and not (first.is_line or first.layout.window or attempt.rejected):
        return read_cell(attempt.cell, template)
    return fill(template, {} if template.has_several else {first.key: Filling(attempt.code)})


def _read(
    texts: Sequence[str], base: Candidate, keys: Sequence[str], context: Context
) -> Candidate:
    template, blocks = base.template, list(map(split_block, texts))
    fillings, used = dict[str, Filling](), list[Piece]()
    empty = set(keys) - base.fillings.keys()
    for target in template.targets:
        if target.key == BLANKS:
            code = max(texts, key=lambda text: len(completion_for(target, text)), default="")
            if BLANKS in keys or completion_for(target, code):
                fillings[BLANKS] = Filling(without_props(code, target, context))
        elif found := read_body(blocks, target, alone=[target.key] == [*keys]):
            fillings[target.key] = filling_of(found, target)
            used += (piece for piece in found.used if piece.kind != "class" or not found.path)
        elif base.fillings and target.key in empty and only_passes(blocks, target):
            # It is asked a second time, and so may mean its `pass`.
            fillings[target.key] = Filling("pass")
    for target in template.targets if fillings else ():
        if target.may_stay_empty and target.key in empty:
            fillings.setdefault(target.key, Filling("pass"))
    others = [piece for block in blocks for piece in block if all(piece is not p for p in used)]
    return with_helpers(base, fillings, others, context)


def read_tier(text: str) -> int | None:
    """The tier that a reply settles on.

    >>> read_tier("**2**"), read_tier("It takes 1 path, so Tier 3."), read_tier("1 or 2")
    (2, 3, None)
    """
    named = re.findall(r"(?i)\btier\W*([1-5])\b", text)
    digits = named[-1:] or [*{*re.findall(r"(?<![\w.-])[1-5]\b(?![.-]\d)", text)}]
    return int(digits[0]) if len(digits) == 1 else None
