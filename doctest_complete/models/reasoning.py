"""Take a model's reasoning off the front of its reply."""

from __future__ import annotations

import re

TAGS = ("<think>", "<thinking>", "<thought>", "<reasoning>")
CLOSING = re.compile(r"</(?:think|thinking|thought|reasoning)>(?:[ \t]*\n)*", re.IGNORECASE)
MENTION = re.compile(r"<\\?/?(think|thought|reasoning)", re.IGNORECASE)
#: A server with the wrong chat template lets these through.
END_OF_TURN = re.compile(r"<\|(?:im_end|endoftext|end_of_text|eot_id|end)\|>\s*\Z")


def without_reasoning(text: str, prompt: str = "") -> str:
    """The answer so far. It reads the whole text, so a tag may arrive in pieces.

    >>> without_reasoning("<think>Hm.</think>\\n    return 1")
    '    return 1'
    >>> without_reasoning("<think>Hm, so"), without_reasoning("<thi")
    ('', '')

    Some chat templates open the tag themselves. But a prompt about such tags gets code with them:

    >>> without_reasoning("Hm.</think>return 1")
    'return 1'
    >>> without_reasoning("return s.split('</think>')", prompt="Split s at </think>.")
    "return s.split('</think>')"
    """
    text = END_OF_TURN.sub("", text)
    start = text.lstrip().lower()
    opened = any(tag.startswith(start[: len(tag)]) for tag in TAGS)
    closing = CLOSING.search(text)
    if closing and (opened or not MENTION.search(prompt)):
        return text[closing.end() :]
    return "" if opened else text
