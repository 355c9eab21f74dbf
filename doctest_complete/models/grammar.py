"""What a reply may be, in the grammar that llama.cpp holds a model to."""

from __future__ import annotations

from collections.abc import Iterator

from doctest_complete.values.model import FREE


def grammar(opening: str, banned: tuple[str, ...], form: str = "") -> Iterator[str]:
    """The rules for a text that begins with `opening`, keeps to `form`, and has none of `banned`.

    Each numbered rule stands for how much of a banned text has just been written.
    """
    if form.isspace():
        opening, form = opening + form, ""
    # After code, a model writes the first of a comment's two spaces before it can be stopped, and
    # then junk. So a text that begins with a space is banned after an indent.
    banned = tuple(f"   {text}" if text.startswith(" ") else text for text in banned)
    begun = sorted({"", *(text[:end] for text in banned for end in range(len(text)))})
    letters = sorted(set("".join(banned) + ("\n" if form else "")))

    def after(written: str) -> str:
        return f"s{begun.index(max(filter(written.endswith, begun), key=len))}"

    lines = (opening + form).split("\n") if form else [opening + FREE]
    parts = (line.partition(FREE) for line in lines)
    root = " break ".join(f'"{_spell(text)}" {after(text) * bool(free)}' for text, free, _ in parts)
    yield f"root ::= {root} {'end' * bool(form)}"
    # The model's own way to end a line may be one token with a blank line, or with the fence.
    yield r'break ::= "\n" "\n"?'
    yield r'end ::= "\n" ("\n" | "```")'
    for start in begun:
        allowed = [letter for letter in letters if not (start + letter).endswith(banned)]
        steps = [f"[^{_spell(''.join(letters))}] s0" if letters else ". s0"]
        steps += (f'"{_spell(c)}" {after(start + c)}' for c in allowed if not form or c != "\n")
        may_end = not form or "\n" in allowed
        yield f"{after(start)} ::= ({' | '.join(steps)}){'?' * may_end}"


def _spell(text: str) -> str:
    return "".join(f"\\U{ord(character):08X}" for character in text)
