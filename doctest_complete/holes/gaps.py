"""Find the gaps that an exercise leaves among its finished lines.

A gap that is not sure is only a place where the reply may write.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from doctest_complete.holes import marks
from doctest_complete.holes.anatomy import Anatomy
from doctest_complete.holes.comment_gaps import under_idle_comments, under_mark
from doctest_complete.holes.places import Gap, Place, places_in
from doctest_complete.holes.statement_gaps import statement_gaps
from doctest_complete.source.bindings import tree_of
from doctest_complete.source.lines import Logical, code_of, indent_of, logical_lines, splice
from doctest_complete.values.words import first_word

#: How a call of the base class ends, where that passes none of the values on.
_BARE_INIT = (".__init__()", ".__init__(self)")
_NOTHING = ("return", "return 0", "return None")


def gaps_in(function: Anatomy, unit: str) -> list[Gap]:
    """The gaps in order, with those of the functions inside it."""
    header, indent = function.block.line, function.indent(unit)
    if function.inline:
        return [Gap.at(header, sure=True)] if marks.has_blank(header.text) else []
    lines = logical_lines(function.text[: function.end], function.opening_end + 1)
    places = list(places_in(lines, header))
    if _ignores_its_arguments(function, places):
        return [Gap.at(p.line, sure=True) for p in places if p.line and p.code.endswith("None")]
    gaps = [gap for _, gap in _gaps_at(places, unit, indent, in_function=True)]
    lacks_code = function.lacks_code or _is_to_be_completed(places[0])
    if (found := gaps or list(_at_the_end(places, indent))) and lacks_code:
        gaps = found
    else:
        are_titles = all(gap.may_be_a_title for gap in gaps)
        gaps = [] if are_titles else [replace(gap, is_likely=False) for gap in gaps]
    last = places[-1].above
    gives_up = code_of(last) == "return NotImplemented" and last.indent == indent
    if gives_up and not function.own_name.startswith("__"):
        gaps = [gap for gap in gaps if gap.end != last.end] + [Gap.at(last, sure=True)]
    for inner in function.inner:
        if inner.unfinished and not any(inner.holds(gap.end) for gap in gaps):
            gaps += _in_stub(inner, unit)
    return sorted(gaps, key=lambda gap: gap.end)


def gaps_outside(text: str, functions: Sequence[Anatomy], unit: str) -> list[Gap]:
    """The gaps that no function holds."""
    bodies = [(each.block.line.start, each.end) for each in functions]
    # A function counts as one line that says nothing.
    plain = splice(text, [(a, b, (indent_of(text[a:b]) + "def").ljust(b - a)) for a, b in bodies])
    places = list(places_in(logical_lines(plain), Logical(0, 0, "")))
    found = (_outside(place, gap) for place, gap in _gaps_at(places, unit, "", in_function=False))
    gaps = list(filter(None, found))
    if any(gap.sure for gap in gaps):
        return gaps
    gaps += [] if functions else _in_empty_classes(places)
    is_asked = any(gap.sure for gap in gaps) or (places[1:] and _is_at_rest(places, gaps))
    return gaps if is_asked else []


def _gaps_at(
    places: Sequence[Place], unit: str, indent: str, in_function: bool
) -> list[tuple[Place, Gap]]:
    statements = statement_gaps(places)
    marked, idle = list(statements.items()), list[tuple[Place, Gap]]()
    for place in places:
        own = statements.get(place)
        if under := under_mark(place, unit, indent, taken=bool(own and not own.is_soft)):
            marked.append((place, under))
        elif not (own and own.sure):
            idle += ((place, gap) for gap in under_idle_comments(place, indent))
    # Markers say where all code goes. In a function, code may go anywhere once it has a gap.
    has_markers = any(marks.closes(each.text) for place in places for each in place.comments)
    is_settled = (has_markers or in_function) and any(gap.sure for _, gap in marked)
    return sorted(marked if is_settled else marked + idle, key=lambda pair: pair[1].end)


def _outside(place: Place, gap: Gap) -> Gap | None:
    """Outside functions, code with a mere TODO is no gap, nor is a definition's heading."""
    comments, above = [each.text for each in place.comments], code_of(place.above)
    if not gap.is_statement:
        defines = first_word(place.code) in ("def", "class") or place.code.startswith("@")
        is_alone = gap.sure and place.line is None and gap.indent == place.above.indent
        is_beside = defines or (above == "def" and not is_alone)
        return None if is_beside and not any(map(marks.closes, comments)) else gap
    is_class_body = place.above.is_string or above.startswith("class ")
    is_blank = marks.has_dots(place.code) or (place.code == "..." and not is_class_body)
    is_marked = any(map(marks.is_only_a_mark, [*comments, place.remark])) and not gap.is_soft
    if gap.sure or is_blank or is_marked:
        return replace(gap, sure=True)
    is_open = place.code.endswith("= None") or marks.holds_a_mark(place.code)
    return gap if is_open or gap.is_soft or gap.is_likely else None


def _is_at_rest(places: Sequence[Place], gaps: Sequence[Gap]) -> bool:
    """Not so where the last line may be one to finish, or a last comment may ask for a step."""
    *earlier, last, end = places
    if end.comments:
        said = end.comments[-1].text.strip("# \t")
        is_in_a_block = bool(end.comments[-1].indent and gaps[1:])
        return is_in_a_block or said.startswith("...") or marks.has_blank(said)
    is_gap = any(gap.end == end.above.end for gap in gaps)
    is_known = last.code in ("def", *(first_word(place.code) for place in earlier))
    is_shown = last.code.isidentifier() and (is_known or not all(g.may_be_a_title for g in gaps))
    return is_gap or is_shown or last.code.endswith((")", "]", "}", "'", '"', ";"))


def _in_empty_classes(places: Sequence[Place]) -> Iterator[Gap]:
    """A class with no members or bases. Examples in its docstring say that it is to have some."""
    for place, below in pairwise(places):
        line, header = place.line, code_of(place.above)
        if line is None or not header.startswith("class ") or "(" in header:
            continue
        if line.is_string and ">>>" in line.text:
            if below.line is None or below.depth < place.depth:
                yield Gap(line.end, line.indent, sure=True)
            elif marks.is_stub(below.code):
                yield Gap.at(below.line, sure=True)
        elif place.code == "pass" and below.line is None:
            yield Gap.at(line)
        elif place.code == "pass" and below.depth < place.depth:
            yield from [Gap.at(line, sure=True)] if _is_given_values(header, places) else ()


def _is_given_values(header: str, places: Sequence[Place]) -> bool:
    """Whether the cell calls the class with arguments, which an empty one refuses."""
    name = header.removeprefix("class ").strip(" :")
    nodes = (node for place in places for node in ast.walk(tree_of(place.code)))
    calls = (node for node in nodes if isinstance(node, ast.Call))
    return any(ast.unparse(call.func) == name and (call.args or call.keywords) for call in calls)


def _is_to_be_completed(first: Place) -> bool:
    """Whether a function only gives back a name, under a comment that asks for more."""
    verbs = (first_word(each.lstrip("# ").lower()) for each in first.heading)
    return first.only_returns and not {"complete", "implement"}.isdisjoint(verbs)


def _ignores_its_arguments(function: Anatomy, places: Sequence[Place]) -> bool:
    """Whether it is an ``__init__`` that is given values, and sets every field to None."""
    header = function.block.code
    takes_values = function.own_name == "__init__" and "," in header.partition(", *args")[0]
    codes = (place.code for place in places[:-1] if not place.code.endswith(_BARE_INIT))
    fields = [code.startswith("self.") and code.endswith(" = None") for code in codes]
    return takes_values and bool(fields) and all(fields)


def _in_stub(function: Anatomy, unit: str) -> list[Gap]:
    """The gaps of a function inside the exercise that is a stub with no mark."""
    if function.inline:
        return [Gap.at(function.block.line, sure=True)]
    lines = [block.line for block in function.block.children[bool(function.docstring) :]]
    empty = Gap(function.end, function.indent(unit), sure=True)
    return [Gap.at(line, sure=True) for line in lines] or [empty]


def _at_the_end(places: Sequence[Place], indent: str) -> Iterator[Gap]:
    """A last ``pass`` that nothing needs, or a ``return`` that is all there is."""
    *_, last, _ = places[0], *places
    is_spare = last.line and last.line.indent == indent and not last.is_past_the_end(indent)
    if last.line and last.code == "pass" and is_spare:
        yield Gap.at(last.line, is_likely=True)
    elif last.line and last.is_first and (last.code in _NOTHING or marks.may_idle(last.code)):
        yield Gap.at(last.line)
    elif last.is_first and last.comments and (last.only_returns or marks.is_stand_in(last.code)):
        yield Gap(last.comments[-1].end, indent)
