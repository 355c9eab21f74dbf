"""Read a function's docstring, and make room in the prompt for what delivery will add."""

from __future__ import annotations

from dataclasses import dataclass, replace

from doctest_complete.holes.anatomy import Anatomy, functions_around
from doctest_complete.holes.comments import earlier_comments
from doctest_complete.holes.paste import mend_examples
from doctest_complete.holes.prompt import Prompt
from doctest_complete.source.docstring import Docstring
from doctest_complete.source.examples import Reading, read_examples
from doctest_complete.source.lines import Edit, row_at, splice
from doctest_complete.values.errors import InputError
from doctest_complete.values.words import first_word

_STARTS_BLOCK = ("@", "async", "class", "def", "for", "if", "try", "while", "with")


@dataclass(frozen=True)
class Tidied:
    prompt: Prompt
    function: Anatomy
    #: The function whose docstring has the examples, or will get them.
    documented: Anatomy
    reading: Reading
    #: The edit that puts a one-line function back on one line.
    fold: Edit | None


def tidy(prompt: Prompt, function: Anatomy) -> Tidied:
    """Unfold a one-line function, mend its docstring, and drop comments from an earlier result."""
    documented = _documented(function)
    edits = list(earlier_comments(prompt.text, function.block.line.start, function.end))
    reading, mended = _read(prompt, documented)
    edits += mended
    if documented is not function:
        own, mended = _read(prompt, function)
        reading = replace(reading, prose=own.prose or reading.prose)
        edits += mended
    fold = None
    if function.inline:
        _refuse_inline_block(function)
        start, end = function.inline
        line_break = f"\n{function.indent(prompt.unit)}"
        moved = _moved(start, edits)
        fold = (moved, moved + len(line_break), prompt.text[start:end])
        edits.append((start, end, line_break))
    if edits:
        start = _moved(function.block.line.start, edits)
        prompt = replace(prompt, text=splice(prompt.text, edits))
        function = next((f for f in prompt.functions if f.block.line.start == start), function)
    return Tidied(prompt, function, _documented(function), reading, fold)


def _refuse_inline_block(function: Anatomy) -> None:
    """It would parse once unfolded, but not in the form in which it is delivered."""
    for start, end in function.statements:
        word = first_word(function.text[start:end]) or function.text[start]
        if word in _STARTS_BLOCK and start < function.block.line.end:
            raise InputError(
                f"On line {row_at(function.text, start)}, `{word}` cannot follow the colon "
                f"of `{function.name}`. Move it to an indented line of its own."
            )


def _documented(function: Anatomy) -> Anatomy:
    """The function itself, unless only a function around it has examples."""
    around = functions_around(function.text, function.block)[1:]
    return next((each for each in [function, *around] if each.has_examples), function)


def _read(prompt: Prompt, function: Anatomy) -> tuple[Reading, list[Edit]]:
    if function.docstring is None:
        return Reading(Docstring(), "", (), ()), []
    start, end = function.docstring
    written = Docstring.read(prompt.text[start:end])
    assert written
    docstring = replace(written, inner=mend_examples(written.inner))
    reading = read_examples(docstring, row_at(prompt.text, start), function.indent(prompt.unit))
    if docstring != written:
        notice = "No-break spaces or curly quotes that hid or broke the examples were replaced."
        reading = replace(reading, notices=(notice, *reading.notices))
    return reading, [] if reading.docstring == written else [(start, end, str(reading.docstring))]


def _moved(offset: int, edits: list[Edit]) -> int:
    return offset + sum(len(new) - (end - start) for start, end, new in edits if end <= offset)
