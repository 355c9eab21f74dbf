"""Write the result into the prompt, and keep the rest of its text as it was."""

from __future__ import annotations

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Mapping, Sequence
from itertools import chain, zip_longest

from doctest_complete.holes.asserts import as_doctests
from doctest_complete.holes.candidate import Candidate, Filling
from doctest_complete.holes.comments import (
    PARTIAL,
    Skipped,
    note_comment,
    skipped_comment,
    todo_comment,
)
from doctest_complete.holes.target import BLANKS, Target
from doctest_complete.holes.template import Template
from doctest_complete.source.bindings import tree_of
from doctest_complete.source.docstring import Docstring
from doctest_complete.source.examples import write_examples, write_prose
from doctest_complete.source.flow import usage
from doctest_complete.source.lines import Edit, logical_lines, splice
from doctest_complete.source.outline import closing
from doctest_complete.source.shallow import shape
from doctest_complete.values import Example
from doctest_complete.values.attempts import Check
from doctest_complete.values.words import printable

#: One slip may fail a whole class of tests, whose comments would bury the code.
MOST_TESTS_NOTED = 3


def deliver(
    candidate: Candidate,
    checks: Sequence[Check],
    *,
    partial: bool = False,
    skipped: Skipped | None = None,
    notes: Mapping[str, str] = {},
    fix: str = "",
    add_doctests: bool = True,
    copy_asserts: bool = True,
) -> str:
    """The candidate's cell, with the examples that pass and a comment on each that fails.

    A target's checks start with one for each example in its docstring. `notes` go by the keys.
    """
    template, edits, code = candidate.template, list[Edit](), candidate.edits()
    for target in template.targets:
        mine = [check for check in checks if target.key in check.holes]
        given = len(target.examples)
        own = [*mine[:given], *(check for check in mine[given:] if _is_for_docstring(check))]
        kept = _with_set_up(own, _kept(target, own))
        copies = as_doctests(target, mine) if copy_asserts else []
        added = [*chain(*kept[given:]), *copies] if add_doctests else []
        failed = [check for check in mine if check.passed is False and check.holes[0] == target.key]
        tests = [check for check in failed if check.form == "test"]
        failed = [check for check in failed if check not in tests[MOST_TESTS_NOTED:]]
        comments = [row for check in failed for row in todo_comment(check, fix)]
        comments += note_comment(notes[target.key]) if target.key in notes else []
        reworded = candidate.fillings.get(target.key, Filling("")).docstring
        if changes := _docstring_edits(target, kept[:given], added, reworded):
            code = [edit for edit in code if not (reworded and edit[2].endswith(reworded))]
        edits += changes
        edits += _comment_edits(target, comments)
        if skipped and (target.is_line or target.layout.comments):
            edits += _comment_edits(target, skipped_comment(skipped), is_above=target.is_line)
    layout = template.first.layout
    if template.first.is_line and code and not layout.window and any(c.passed for c in checks):
        # The cell has to run as the trial did.
        code.append((layout.gap, layout.gap, closing(layout.head + code[0][2]) or ""))
    changed = [edit for edit in code if layout.text[edit[0] : edit[1]] != edit[2]]
    text = _edited(template.first, [*edits, *changed])
    mark = f"{PARTIAL}\n"
    return with_line_ends((mark if partial else "") + text.removeprefix(mark), template.prompt)


def with_examples(target: Target, examples: Sequence[Example]) -> str:
    """The prompt, still unfinished, with more examples.

    A user's example takes the place of any with the same call. A statement that only sets
    something up is always added, since the examples in between may have changed its names.
    """
    present, added = list(target.examples), list[Example]()
    for example in examples:
        same = [n for n, old in enumerate(present) if shape(old.source) == shape(example.source)]
        # After set-up of its own, the same call may well have another answer.
        is_set_up = any(_names(new.source)[1] & _names(example.source)[0] for new in added)
        checks = bool(same) and bool(example.want or present[same[-1]].want)
        if example.origin == "user" and checks and not is_set_up:
            present[same[-1]] = example
        else:
            added.append(example)
    edits = _docstring_edits(target, [[example] for example in present], added)
    return with_line_ends(_edited(target, edits), target.prompt)


def prompt_with_drafts(template: Template, drafts: Sequence[Example]) -> str:
    """The prompt, still unfinished, with each draft in the docstring that is its scope."""
    edits = []
    for target in template.targets:
        own = [draft for draft in drafts if draft.scope == target.key]
        edits += _docstring_edits(target, [[example] for example in target.examples], own)
    return with_line_ends(_edited(template.first, edits), template.prompt)


def with_words(template: Template, words: str) -> str:
    """The prompt, still unfinished, with more of the request.

    For one function that goes in the docstring, since a comment would go with a body under repair.
    Words about several holes head the cell.
    """
    target = template.first
    rows = [printable(" ".join(row.split())) for row in words.splitlines() if row.strip()]
    layout = target.layout
    if template.has_several or target.key == BLANKS:
        start = len(layout.text) - len(layout.text.lstrip("\n"))
        edits = [(start, start, "".join(f"# {row}\n" for row in rows))]
    elif layout.docstring is None:
        edits = _comment_edits(target, [f"# {row}" for row in rows])
    else:
        edits = _rewriting(target, lambda old: write_prose(old, layout.docstring_indent, rows))
    return with_line_ends(_edited(target, edits), target.prompt)


def _is_for_docstring(check: Check) -> bool:
    """The others stay where the user wrote them."""
    return check.form == "doctest" or (check.form in ("pair", "property") and bool(check.passed))


def _with_set_up(checks: Sequence[Check], kept: Sequence[Example | None]) -> list[list[Example]]:
    """What to write for each check: nothing, its example, or that after its set-up."""
    groups: list[list[Example]] = []
    for check, example in zip(checks, kept, strict=True):
        statements = [line.text for line in logical_lines(check.setup) if line.is_code]
        above = [each.source for each in chain(*groups)][-len(statements) :]
        set_up = [Example(s, origin=check.origin) for s in statements if above != statements]
        groups.append([*set_up, example] if example else [])
    return groups


def _kept(target: Target, checks: Sequence[Check]) -> list[Example | None]:
    """The example to write for each check, or None where it is left out."""
    names = [_names(check.source) for check in checks]
    set_up = {name for _, bound in names for name in bound}
    kept: list[Example | None] = []
    # Going backwards: the names that the examples below need, and those that dropped ones did.
    needed: set[str] = set()
    lost: set[str] = set()
    for number, check in reversed(list(enumerate(checks))):
        read, bound = names[number]
        if check.passed is None:
            keep = number < len(target.examples)
        else:
            keep = check.passed or check.origin == "user"
        if keep and check.origin != "user" and not check.want:
            shared = bound or read & set_up
            if shared:
                keep = bool(shared & needed or not shared & lost)
            elif target.name not in read:
                keep = any(kept) or not kept
        if keep:
            needed = needed - bound | read
        else:
            lost |= read
        kept.append(Example(check.source, check.want, check.origin) if keep else None)
    return kept[::-1]


def _names(source: str) -> tuple[frozenset[str], frozenset[str]]:
    """The names that a statement reads, and those that it binds."""
    found = usage(tree_of(source))
    return found.reads | found.later, found.binds


def _docstring_edits(
    target: Target,
    present: Sequence[Sequence[Example]],
    added: Sequence[Example],
    reworded: str = "",
) -> list[Edit]:
    """A `reworded` docstring takes the place of the prompt's."""
    indent, start = target.layout.docstring_indent, Docstring.read(reworded)
    return _rewriting(target, lambda old: write_examples(start or old, indent, present, added))


def _rewriting(
    target: Target, change: Callable[[Docstring | None], Docstring | None]
) -> list[Edit]:
    layout = target.layout
    if layout.docstring is None:
        return []
    start, end = layout.docstring
    old = Docstring.read(layout.text[start:end]) if end > start else None
    new = change(old)
    if new == old:
        return []
    return [(start, end, str(new) if old else f"\n{layout.docstring_indent}{new}")]


def _comment_edits(target: Target, rows: Sequence[str], is_above: bool = False) -> list[Edit]:
    """Comments go under the docstring. With no function, or if `is_above`, they head the code."""
    layout = target.layout
    if not rows:
        return []
    if layout.comments and not is_above:
        offset, indent = layout.comments
        return [(offset, offset, "".join(f"\n{indent}{row}" for row in rows))]
    *_, statement = logical_lines(layout.head)
    start = layout.top if target.key == BLANKS else layout.gap - len(statement.text)
    return [(start, start, "".join(f"{layout.indent}{row}\n" for row in rows))]


def _edited(target: Target, edits: list[Edit]) -> str:
    layout = target.layout
    only_the_line = target.is_line and all(
        start == layout.gap and "\n" not in new for start, _, new in edits
    )
    if layout.fold and (not edits or only_the_line):
        edits = [layout.fold, *edits]
    return splice(layout.text, edits)


def with_line_ends(text: str, prompt: str) -> str:
    r"""Give each line of the prompt its own line end back, and new lines the commonest one.

    >>> with_line_ends("a\nnew\nb\nc\n", "a\r\nb\nc\r\n")
    'a\r\nnew\r\nb\nc\r\n'
    """
    if "\r" not in prompt:
        return text
    pieces = re.split(r"(\r\n|\r|\n)", prompt)
    usual = Counter(pieces[1::2]).most_common(1)[0][0]
    ends: defaultdict[str, deque[str]] = defaultdict(deque)
    for row, end in zip_longest(pieces[::2], pieces[1::2], fillvalue=usual):
        ends[row].append(end)
    *rows, last = text.split("\n")
    return "".join(row + (ends[row].popleft() if ends[row] else usual) for row in rows) + last
