"""Read a model's reply, whatever shape it came in.

`markup` finds the code amid prose and fences, and `pieces` cuts it into statements.
`body` and `line` take what the task asked for, and discard the rest.
"""

from __future__ import annotations

import re
from collections.abc import Collection

from doctest_complete.holes.placement import fitted
from doctest_complete.holes.target import Target
from doctest_complete.prompts.reply.body import read_body
from doctest_complete.prompts.reply.header import read_header
from doctest_complete.prompts.reply.line import read_line
from doctest_complete.source.lines import with_lf

__all__ = ["read_code", "read_header", "read_tier"]


def read_code(text: str, target: Target, names: Collection[str] = ()) -> str:
    """The body, or the rest of the line, that a reply offers; empty if it offers none.

    Code that does not parse is returned as it was best read, so that its error can be reported.
    `names` are bound where the target runs: the reply's own versions of them are left out.
    """
    answer = with_lf(text)
    if target.task_type == "LINE":
        return read_line(answer, target)
    return fitted(target, read_body(answer, target, names))


def read_tier(text: str) -> int | None:
    """The tier that a reply settles on.

    >>> read_tier("**2**"), read_tier("It takes 1 path, so Tier 3."), read_tier("1 or 2")
    (2, 3, None)
    """
    named = re.findall(r"(?i)\btier\W*([1-5])\b", text)
    digits = named[-1:] or [*{*re.findall(r"(?<![\w.-])[1-5]\b(?![.-]\d)", text)}]
    return int(digits[0]) if len(digits) == 1 else None
