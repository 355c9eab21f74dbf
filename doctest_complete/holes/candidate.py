"""A candidate: the whole cell, with what was written in its holes."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile

from doctest_complete.holes import placement
from doctest_complete.holes.cell import without_magics
from doctest_complete.holes.frame import FrameRow
from doctest_complete.holes.merge import Merged, merged
from doctest_complete.holes.placement import completion_for
from doctest_complete.holes.target import BLANKS, STEP, Target
from doctest_complete.holes.template import Template
from doctest_complete.source.bindings import bound_names, changed_names, tree_of
from doctest_complete.source.flow import usage
from doctest_complete.source.indentation import DEFAULT_UNIT, dedent_code, indent_code
from doctest_complete.source.lines import Edit, comments_above, indent_of, splice
from doctest_complete.source.outline import Block, outline
from doctest_complete.source.syntax import definitions
from doctest_complete.values.trials import Program, Span
from doctest_complete.values.words import words_in

#: An edit, with the hole whose code it brings: "" for a helper, and None for text that is no code.
_Labelled = tuple[Edit, str | None]
_NOTHING = ("", "pass")


@dataclass(frozen=True)
class Filling:
    """What was written for one hole."""

    #: A body, dedented; the rest of a line; or any code that holds what a frame's gaps lack.
    code: str
    #: In an edit, the new decorators and ``def``, and the new docstring.
    header: str = ""
    docstring: str = ""


@dataclass(frozen=True)
class Helper:
    """A statement that the fillings need: an import, a constant, a function or a method."""

    code: str
    #: The class that it is a member of.
    holder: str = ""
    #: The name of the user's that it would have rebound, and the name that it got instead.
    renamed: tuple[str, str] | None = None
    #: Where it revises a statement of the user's, the edits that do so.
    edits: tuple[Edit, ...] = ()

    @property
    def is_import(self) -> bool:
        return self.code.startswith(("import ", "from "))


@dataclass(frozen=True)
class Candidate:
    #: The user's text, unchanged, with the new code in its places.
    cell: str
    spans: tuple[Span, ...]
    template: Template = field(compare=False, repr=False)
    fillings: Mapping[str, Filling] = field(compare=False, repr=False)
    helpers: tuple[Helper, ...] = field(default=(), compare=False, repr=False)
    #: Bolder readings of the same reply, to try if this one fails.
    otherwise: tuple[Candidate, ...] = field(default=(), compare=False, repr=False)

    @property
    def empty(self) -> tuple[str, ...]:
        """The holes that still wait for code."""
        return tuple(key for key in self.template.keys if key not in self.fillings)

    @property
    def needed(self) -> list[str]:
        """The holes that have code, or that may not stay empty."""
        optional = (t.key for t in self.template.targets if t.may_stay_empty)
        idle = [
            k for k in optional if k in self.fillings and self.completion_of(k).strip() in _NOTHING
        ]
        return [key for key in self.template.keys if key not in idle] or idle

    @property
    def left(self) -> list[tuple[str, FrameRow]]:
        """Each gap that the code for its hole passed over, after that hole's key."""
        return [(key, row) for key, merge in self._merges.items() for row in merge.left]

    @property
    def unplaced(self) -> list[str]:
        """The statements that were written for an exercise, and are not in the cell."""
        found = (code for merge in self._merges.values() for code in merge.unplaced)
        # A helper has a place of its own, and may have got another name.
        names = {name for each in self.helpers for name in each.renamed or ()}
        return [c for c in found if c not in self.cell and names.isdisjoint(words_in(c))]

    @property
    def _merges(self) -> dict[str, Merged]:
        frames = ((target.key, target.layout.frame) for target in self.template.targets)
        return {k: merged(f, self.code_for(k)) for k, f in frames if f and k in self.fillings}

    @property
    def completion(self) -> str:
        """Only the new code. Where the prompt stops at its gap, it runs if it is appended."""
        members = (each for each in self.helpers if each.holder)
        return "\n\n".join(
            [
                *(self.completion_of(key) for key in self.template.keys if key in self.fillings),
                *(
                    indent_code(each.code, _holding(self.template, each)[0].children[0].line.indent)
                    for each in members
                ),
                *(each.code for each in self.helpers if not each.holder),
            ]
        )

    @property
    def code(self) -> str:
        """The new code, for a person to read."""
        imports = "\n".join(each.code for each in self.helpers if each.is_import)
        pieces = [imports, *(each.code for each in self.helpers if not each.is_import)]
        for target in self.template.targets:
            if filling := self.fillings.get(target.key):
                code = self.completion_of(target.key) if target.layout.frame else filling.code
                header = filling.header or (target.header if self.template.has_several else "")
                code = dedent_code(code) if target.layout.frame else code
                pieces.append(f"{header}\n{indent_code(code, DEFAULT_UNIT)}" if header else code)
        return "\n\n".join(filter(None, pieces))

    def code_for(self, key: str) -> str:
        return self.fillings[key].code if key in self.fillings else ""

    def completion_of(self, key: str) -> str:
        return completion_for(self.template.target(key), self.code_for(key))

    def view_of(self, key: str) -> Target:
        """A function's target as it stands in this cell, among the others' code."""
        target, module = self.template.target(key), self.program
        start = next((span.first for span in module.focus or () if span.hole == key), 0)
        node = placement.definition_above(module.source, target.name, start)
        return replace(target, skeleton=module.source, def_line=node.lineno) if node else target

    def without(self, keys: Collection[str]) -> Candidate:
        kept = {key: filling for key, filling in self.fillings.items() if key not in keys}
        return fill(self.template, kept, self.helpers)

    def edits(self) -> list[Edit]:
        """What makes the cell out of the template's text."""
        return [edit for edit, _ in _edits(self.template, self.fillings, self.helpers)]

    @cached_property
    def program(self) -> Program:
        """A module to try, in which an empty hole does nothing."""
        template, first = self.template, self.template.first
        if first.key == STEP:
            return Program(first.skeleton, ())  # The claim about its outcome runs the new code.
        if first.is_line or first.layout.window:
            return placement.program(first, self.code_for(first.key), template.file)
        edits = list(_edits(template, self.fillings, self.helpers))
        plugs = list(template.plugs)
        for target in template.targets:
            frame, layout = target.layout.frame, target.layout
            if target.key == BLANKS and frame:
                starts = [start for (start, _, new), hole in edits if new and hole == BLANKS]
                rows = [r for r in frame.all_rows if any(r.start <= at <= r.last for at in starts)]
                plugs = [p for p in plugs if not any(r.start <= p[0] <= r.end for r in rows)]
                continue
            plugs = [plug for plug in plugs if not layout.header[0] <= plug[0] <= layout.gap]
            if target.key not in self.fillings:
                edits += _body_edits(target, f"{layout.indent}pass")
        source, spans = _spliced(
            without_magics(template.text), [*edits, *((p, None) for p in plugs)]
        )
        for target in template.targets:
            source, spans = placement.with_own_copy(target, source, spans)
        return Program(source.removesuffix("\n") + "\n", spans, template.file)


def fill(
    template: Template, fillings: Mapping[str, Filling], helpers: Iterable[Helper] = ()
) -> Candidate:
    r"""
    >>> from doctest_complete.holes.template import Task, read_template
    >>> template = read_template(Task("def root(x):\n    pass\n"))
    >>> made = fill(template, {"root": Filling("return math.sqrt(x)")}, [Helper("import math")])
    >>> made.cell, [(span.hole, span.first) for span in made.spans]
    ('import math\n\n\ndef root(x):\n    return math.sqrt(x)\n', [('', 1), ('root', 5)])
    """
    helpers = tuple(dict.fromkeys(helpers))
    fillings = {key: filling for key, filling in fillings.items() if filling.code.strip()}
    if template.first.layout.window and helpers and fillings:
        # A record takes one body, which has to stand by itself.
        key, above = template.first.key, [each.code for each in helpers]
        fillings, helpers = {key: Filling("\n".join([*above, "", fillings[key].code]))}, ()
    cell, spans = _spliced(template.text, list(_edits(template, fillings, helpers)))
    return Candidate(cell, spans, template, fillings, helpers)


def as_written(template: Template) -> Candidate | None:
    """The finished code, where the template is about such."""
    bodies = {t.key: Filling(t.body) for t in template.targets if t.body is not None}
    idle = {t.key: Filling("pass") for t in template.targets if t.may_stay_empty}
    return fill(template, idle | bodies) if bodies else None


def _edits(
    template: Template, fillings: Mapping[str, Filling], helpers: Sequence[Helper]
) -> Iterator[_Labelled]:
    added = list(_helper_edits(template, fillings, [each for each in helpers if not each.edits]))
    # Edits at one offset keep their order, and a gap may start the line that a helper goes above.
    yield from ((edit, "") for edit in added if edit[2].endswith("\n"))
    for target in template.targets:
        if target.key in fillings:
            yield from _filling_edits(target, fillings[target.key])
    yield from ((edit, "") for helper in helpers for edit in helper.edits)
    yield from ((edit, "") for edit in added if not edit[2].endswith("\n"))


def _filling_edits(target: Target, filling: Filling) -> Iterator[_Labelled]:
    layout = target.layout
    if filling.header:
        start, end = layout.header
        yield (start, end, indent_code(filling.header, indent_of(layout.text[start:end]))), ""
    if filling.docstring and layout.docstring:
        start, end = layout.docstring
        opening = "" if end > start else f"\n{layout.docstring_indent}"
        yield (start, end, opening + filling.docstring), None
    if layout.frame:
        yield from ((edit, target.key) for edit in merged(layout.frame, filling.code).edits)
    elif target.task_type != "FUNCTION_BODY":
        yield (layout.gap, layout.gap, placement.placed(target, filling.code)), target.key
    elif filling.code == target.body:
        yield from (((a, b, layout.text[a:b]), target.key) for a, b, _ in layout.cuts)
    else:
        yield from _body_edits(target, placement.placed(target, filling.code))


def _body_edits(target: Target, body: str) -> list[_Labelled]:
    layout = target.layout
    cuts: list[_Labelled] = [(cut, None) for cut in layout.cuts]
    return [*cuts, ((layout.gap, layout.gap, f"\n{body}"), target.key)]


def _helper_edits(
    template: Template, fillings: Mapping[str, Filling], helpers: Sequence[Helper]
) -> Iterator[Edit]:
    """Imports go to the top, members into their class, and the rest above its first use."""
    if not helpers:
        return
    text, unit = template.text, template.first.layout.unit
    blocks = [block for block in outline(without_magics(text)) if not block.parent]
    if imports := "\n".join(each.code for each in helpers if each.is_import):
        yield _at_the_top(text, blocks, imports)
    others = [each.code for each in helpers if not (each.is_import or each.holder)]
    given = {name for code in others for name in bound_names(tree_of(code))}
    users = [t for t in template.targets if t.key in fillings and _names(fillings[t.key]) & given]
    offset = min(target.layout.top for target in users or template.targets)
    for code in others:
        offset = max([offset, *_after_givers(blocks, code)])
        new = indent_code(code, "", unit)
        is_below = offset > 0 and text[offset - 1] != "\n"
        yield offset, offset, f"\n\n\n{new}" if is_below else f"{new}\n\n\n"
    for helper in (each for each in helpers if each.holder):
        holder, end = _holding(template, helper)
        first = next(each.line for each in holder.children if each.keyword in ("def", "@"))
        new, start = indent_code(helper.code, first.indent, unit), comments_above(text, first.start)
        is_method = any(definitions(tree_of(helper.code))) and "def __init__(" not in new
        # Such as `__rmul__ = __mul__`, which has to come below that.
        code = "\n".join([text, *(each.code for each in helpers)])
        is_method |= any(f" {n}(self" in code for n in usage(tree_of(helper.code)).reads)
        yield (end, end, f"\n\n{new}") if is_method else (start, start, f"{new}\n\n")


def _at_the_top(text: str, blocks: Sequence[Block], imports: str) -> Edit:
    """After the cell's docstring and the imports that it begins with."""
    opening = list(takewhile(lambda b: b.keyword in ("import", "from") or b.line.is_string, blocks))
    if opening:
        return opening[-1].end, opening[-1].end, f"\n{imports}"
    is_definition = bool(blocks) and blocks[0].keyword in ("def", "class", "@")
    start = len(text) - len(text.lstrip("\n"))
    return start, start, imports + ("\n\n\n" if is_definition else "\n\n")


def _after_givers(blocks: Sequence[Block], code: str) -> Iterator[int]:
    """The end of each of the cell's statements that gives a helper something as it is made."""
    reads = usage(tree_of(code)).reads
    for block in blocks if reads else ():
        if block.name in reads or changed_names(tree_of(block.line.text)) & reads:
            yield block.end


def _holding(template: Template, helper: Helper) -> tuple[Block, int]:
    """A member's class, and the end of the last hole in that."""
    layouts = (target.layout for target in reversed(template.targets))
    return next(
        (each.holder, each.gap)
        for each in layouts
        if each.holder and each.holder.name == helper.holder
    )


def _names(filling: Filling) -> set[str]:
    return set(words_in(f"{filling.header} {filling.code}"))


def _spliced(text: str, edits: Sequence[_Labelled]) -> tuple[str, tuple[Span, ...]]:
    spans, row, position = [], 1, 0
    for (start, end, new), hole in sorted(edits, key=lambda each: each[0][:2]):
        row += text.count("\n", position, max(start, position))
        if hole is not None and new.strip():
            first = row + len(new) - len(new.lstrip("\n"))
            spans.append(Span(hole, first, first + new.strip("\n").count("\n")))
        row, position = row + new.count("\n"), max(position, end)
    return splice(text, [edit for edit, _ in edits]), tuple(spans)
