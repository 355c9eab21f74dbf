"""Where a prompt may end without cutting a token in two.

After " Ordered" no model writes "Dict", since it has only seen " OrderedDict". Where ":" and the
line end after it are one token, a lone ":" means that no line end follows. So the model is handed
a little less than the prefill, and is bound to write the rest again.
"""

from __future__ import annotations

import re
from collections.abc import Callable

#: A word with the character before it, as in ".groupby" and "_csv"; a number; or punctuation.
LAST_WORD = re.compile(r"(?:[\W_]?[^\W\d_]+|\d+| ?(?:[^\w\s]|_)+)\Z")
#: Few tokens have more characters.
REACH = 40


def loose_end(prefill: str, mid_line: bool, tokens: Callable[[str], list[int]]) -> str:
    """The end of `prefill` that may be one token with what comes next."""
    line = prefill.rpartition("\n")[2][-2 * REACH :]
    if not line:
        return ""
    word = LAST_WORD.search(line[-REACH:]) if mid_line else None
    ended = tokens(line + "\n")
    for cut in range(len(line) - len(word[0] if word else ""), 0, -1):
        start = tokens(line[:cut])
        if start == ended[: len(start)]:
            return line[cut:]
    return line
