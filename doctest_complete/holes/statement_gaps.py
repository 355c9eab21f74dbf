"""The statements that are gaps: blanks, stubs and dummies."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from doctest_complete.holes import marks
from doctest_complete.holes.places import Gap, Place
from doctest_complete.source.indentation import width
from doctest_complete.source.lines import Logical, code_of, masked
from doctest_complete.values.words import first_word, has_any, words_in


def statement_gaps(places: Sequence[Place]) -> dict[Place, Gap]:
    stay_none = _stay_none(places)
    short = (place.line for place in places if place.line and marks.has_short_blank(place.code))
    dummies = (*short, *_waiting(places, stay_none), *_given_up(places))
    implied: dict[Logical, Gap | None] = {line: Gap.at(line, is_likely=True) for line in dummies}
    for region in _between_markers(places):
        implied |= _in_region(region, stay_none)
    found = (
        (place, _at(place, place.line, after, implied.get(place.line)))
        for place, after in pairwise(places)
        if place.line
    )
    return {place: gap for place, gap in found if gap}


def _stay_none(places: Sequence[Place]) -> set[Logical]:
    """The lines that set a variable to None for good. Finished code would set it again."""
    sides = {place.line: place.code.partition("=") for place in places if place.line}
    targets = {line: target.rstrip(" +-*/") for line, (target, sign, _) in sides.items() if sign}
    counts = Counter(targets.values())
    return {
        n for n, target in targets.items() if counts[target] == 1 and sides[n][2].strip() == "None"
    }


def _waiting(places: Sequence[Place], stay_none: set[Logical]) -> Iterator[Logical]:
    """New variables that stay None, and lines that only show a dummy. Not so beside blanks."""
    is_marked = any(marks.is_mark(each.text) for place in places for each in place.comments)
    if not is_marked and any(marks.has_blank(place.code) for place in places):
        return
    known: set[str] = set()
    is_told = any(_asks_to_replace_none(each.text) for place in places for each in place.comments)
    for place in places:
        known.update(words_in(masked(place.above.text)))
        is_new = first_word(place.code) not in known and "." not in place.code
        is_shown = place.code == "None" or marks.has_dummy_argument(place.code)
        is_shown |= (is_told or _asks_to_replace_none(place.remark)) and _passes_none(place.code)
        if (
            place.line
            and not place.line.is_string
            and (is_shown or (is_new and place.line in stay_none))
        ):
            yield place.line


def _asks_to_replace_none(comment: str) -> bool:
    """Not so ``# Replace None with 0``, which is about the data."""
    return "replace" in comment.lower() and "None" in comment and has_any(comment, ("code", "here"))


def _starts_a_call_with_none(code: str) -> bool:
    """
    >>> list(map(_starts_a_call_with_none, ["Linear(None, 2)", "get(k, None)", "filter(None, a)"]))
    [True, False, False]
    """
    return "(None" in masked(code) and not has_any(code, ("filter(None", "slice(None"))


def _passes_none(code: str) -> bool:
    return "None" in code and marks.has_dummy(code) and not marks.is_stand_in(code)


def _given_up(places: Sequence[Place]) -> Iterator[Logical]:
    """The line that a comment says to replace, and any constants that are set right below it."""
    is_dummy = False
    for place in places:
        goes_on = is_dummy and not place.comments and marks.is_stand_in(place.code)
        is_dummy = goes_on or any(map(marks.GIVES_UP.search, place.heading))
        if place.line and is_dummy and not place.code.endswith(":"):
            yield place.line


def _between_markers(places: Sequence[Place]) -> Iterator[list[Logical]]:
    inside: list[Logical] | None = None
    for place in places:
        for comment in place.comments:
            if marks.opens(comment.text):
                inside = []
            elif marks.closes(comment.text) and inside is not None:
                yield inside
                inside = None
        if place.line and inside is not None:
            inside.append(place.line)


def _in_region(lines: Sequence[Logical], stay_none: set[Logical]) -> dict[Logical, Gap | None]:
    """Real code between markers is a solution, unless a placeholder stands beside it."""

    def those(*tests: Callable[[str], bool]) -> set[Logical]:
        return {line for line in lines if any(test(code_of(line)) for test in tests)}

    empty = those(marks.has_placeholder, marks.has_blank, marks.is_stub) | (stay_none & {*lines})
    constant = those(marks.is_marker_string, marks.is_stand_in)
    nones = {line for line in constant if code_of(line).endswith("None")}
    if not empty and constant != {*lines}:
        given = those(_starts_a_call_with_none)
        return {n: Gap.at(n, is_likely=n in given) if n in nones | given else None for n in lines}
    # Beside a placeholder, another constant may be the very value that is meant.
    sure = empty | nones | those(marks.is_marker_string) if empty else constant
    return {n: Gap.at(n, sure=n in sure, is_soft=n not in sure | constant) for n in lines}


def _at(place: Place, line: Logical, after: Place, implied: Gap | None) -> Gap | None:
    """`implied` is the gap that markers or the other lines make of it."""
    code, ends_block = place.code, after.depth < place.depth
    if code == "def" or (code.startswith(("def ", "async def ")) and code.endswith(":")):
        return None
    if marks.has_blank(line.text) or (implied and implied.sure):
        return Gap.at(line, sure=True)
    if marks.is_marker_string(code):
        # Somebody who has solved it may have left the marker above the solution.
        is_left_over = place.is_first and not ends_block and not marks.has_blank(after.code)
        return Gap.at(line, sure=not is_left_over or after.only_returns)
    marked = list(filter(marks.is_mark, [*place.heading, place.remark]))
    if place.above.indent == line.indent and marks.is_marker_string(code_of(place.above)):
        marked.append(code_of(place.above))
    if marks.is_stub(code):
        return Gap.at(line, sure=True) if marked else _at_bare_stub(place, line, after)
    if code == "return" and place.remark and after.line is None:
        return Gap.at(line, is_likely=True)
    if marked and code == "break" and code_of(place.above).startswith("while True"):
        return Gap.at(line, sure=True)
    if marked and marks.is_stand_in(code):
        is_last = ends_block or after.only_returns
        is_sure = is_last and any(map(marks.is_only_a_mark, marked))
        return Gap.at(line, sure=is_sure, is_likely=code.endswith("None"))
    if marks.has_dots(code) or marks.holds_a_mark(code):
        return Gap.at(line, sure=marks.has_dots(code) and any(map(marks.asks, marked)))
    is_singled_out = marks.is_only_a_mark(place.remark) and not code.endswith(":")
    return Gap.at(line, is_soft=True) if is_singled_out else implied


def _at_bare_stub(place: Place, line: Logical, after: Place) -> Gap | None:
    """Finished code passes on an exception, and raises for a case that it does not know."""
    code, header = place.code, code_of(place.above)
    ends_block = after.depth < place.depth
    is_alone = ends_block and header.endswith(":")
    # Nothing after a `raise` can run, and dots that a block does not need can only stand for code.
    if (code.startswith("raise") and not ends_block) or (code == "..." and not is_alone):
        return Gap.at(line, sure=True)
    if code != "pass":
        is_last = after.line is None
        is_likely = is_last and not header.endswith(":") and place.above.indent == line.indent
        return (
            Gap.at(line, is_likely=is_likely) if is_last or not code.startswith("raise") else None
        )
    is_explained = place.heading or any(width(c.indent) == place.depth for c in after.comments)
    if is_alone and is_explained and first_word(header) in ("if", "elif", "with"):
        return Gap.at(line, is_likely=True)
    return Gap.at(line) if ends_block and first_word(header) in ("for", "while") else None
