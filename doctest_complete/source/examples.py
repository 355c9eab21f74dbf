"""Read the examples in a docstring, and write examples so that doctest reads them back."""

from __future__ import annotations

import ast
import doctest
import inspect
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from doctest_complete.source.bindings import bound_names, free_names, tree_of
from doctest_complete.source.docstring import Docstring
from doctest_complete.source.lines import LITERAL, Edit, indent_of, logical_line, masked, splice
from doctest_complete.source.syntax import Definition, is_literal, parse_expression, parse_or_error
from doctest_complete.values import Example, Origin
from doctest_complete.values.errors import InputError

YOUR_DATA = "# your data"
_ORIGIN = re.compile(r"#\s*(drafted|observed)\s*(?=#|$)")
#: All that doctest takes for blank, which is less than `str.strip` does.
_BLANK = " \t\n"
_CONTROL = re.compile("[\0-\x09\x0b-\x1f]")
#: An example with no blank line between its output and a fence, a field, a section or a comment.
_RUNS_ON = re.compile(
    r"(?m)^[ \t]*>>> .*\n(?:[ \t]*(?!>>>|```)\S.*\n)+?(?=[ \t]*(?:```$|:(?:param|returns?|raises)\b"
    r"|(?:Args|Attributes|Returns|Raises):$|# \w.*\n[ \t]*>>>))"
)
_DOCTEST_FAULTS = {
    "lacks blank": "it needs a space after >>> or ...",
    "inconsistent leading": "its lines are not indented as far as its >>>",
    "option": "its `# doctest:` directive is not valid",
}


@dataclass(frozen=True)
class Reading:
    """What a prompt's docstring says."""

    #: Changed only where plain doctest would not have read it as it was meant.
    docstring: Docstring
    prose: str
    examples: tuple[Example, ...]
    notices: tuple[str, ...]
    #: For each example that was set aside, its line and how to mend it.
    malformed: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Found:
    example: Example
    #: Lines of the docstring's value, from 0: its first, its output's first, and the one after it.
    first: int
    output: int
    stop: int
    #: The indent of its ``>>>``, and whether its output has a tab after that.
    margin: str
    has_tab: bool


def read_examples(docstring: Docstring, line: int, indent: str) -> Reading:
    r"""Read a docstring that starts on `line` of the prompt. A malformed example is set aside.

    >>> reading = read_examples(Docstring(inner="Halve.\n\n>>> f(4)  # drafted\n2\n"), 2, "")
    >>> reading.prose, reading.examples == (Example("f(4)", "2", "drafted", line=4),)
    ('Halve.', True)
    """
    notices = []
    if _meant_raw(docstring):
        docstring = replace(docstring, prefix="r")
        notices.append("The docstring got an r prefix, so that its backslashes stay as written.")
    if docstring.inner.lstrip(" \t").startswith(">>>"):
        # Python versions differ on how the lines under such an example are indented.
        docstring = replace(docstring, inner=f"\n{indent}{docstring.inner.lstrip()}")
        line -= 1
    if _RUNS_ON.search(docstring.inner):
        docstring = replace(docstring, inner=_RUNS_ON.sub("\\g<0>\n", docstring.inner))
        notices.append("A blank line was put below an example, since only that ends its output.")
    found, malformed = _read(docstring, line)
    examples = [each.example for each in found]
    for number, example in enumerate(examples):
        if not example.want and (want := _implied(example.source)):
            examples[number] = replace(example, want=want)
            notices.append(f"The example on line {example.line} has no output: it expects {want}.")
        elif found[number].has_tab and "NORMALIZE_WHITESPACE" not in example.source:
            examples[number] = directed(example, "NORMALIZE_WHITESPACE")
            notices.append(
                f"Doctest turns tabs into spaces, so the example on line {example.line} "
                "got +NORMALIZE_WHITESPACE."
            )
    taken = {row for each in found for row in range(each.first, each.stop)}
    rows = (docstring.value or "").split("\n")
    prose = "\n".join(row.rstrip() for number, row in enumerate(rows) if number not in taken)
    prose = inspect.cleandoc(re.sub(r"\n{3,}", "\n\n", prose))
    docstring = _rewritten(docstring, found, [[example] for example in examples], indent)
    return Reading(docstring, prose.strip(), tuple(examples), tuple(notices), malformed)


def malformed_in(docstring: Docstring, line: int) -> tuple[str, ...]:
    return _read(docstring, line)[1]


def _implied(source: str) -> str:
    """The output that a comparison, or a comment such as ``# returns 4``, stands for."""
    tree = parse_expression(source)
    comment = source[len(masked(source).rstrip()) :].lstrip("# ")
    word, _, rest = comment.partition(" ")
    said = rest.strip() if word.lower() in ("returns", "->", "=>") else comment
    match tree:
        case ast.Call(ast.Name(), [*given]) if all(map(is_literal, given)) and said != "None":
            return said if is_literal(parse_expression(said)) else ""
    return "True" if isinstance(tree, ast.Compare) else ""


def parsed_examples(text: str, name: str = "", *, skipped: bool = True) -> list[Example]:
    r"""The examples as doctest reads them, with lines from 0. Like it, this may raise ValueError.

    >>> [(e.source, e.origin) for e in parsed_examples(">>> f()  # drafted\n>>> g()")]
    [('f()', 'drafted'), ('g()', 'user')]
    """
    examples = []
    for each in doctest.DocTestParser().get_examples(text, name):
        if skipped or not each.options.get(doctest.SKIP):
            source, origin = _without_origin(each.source)
            examples.append(Example(source, each.want.removesuffix("\n"), origin, each.lineno))
    return examples


def doctests_in(holder: ast.Module | Definition) -> list[Example]:
    """The examples of a docstring; none where doctest cannot read it."""
    try:
        found = parsed_examples(ast.get_docstring(holder, False) or "")
    except ValueError:
        return []
    return [replace(each, line=holder.body[0].lineno + (each.line or 0)) for each in found]


def recorded_in(text: str) -> Iterator[Example]:
    r"""The examples in any text that are marked as coming from a run.

    >>> [each.want for each in recorded_in(">>> f()\n1\n>>> g()  # observed\n2'''\nx = 3")]
    ['2']
    """
    end = '"' * 3 + "\n"
    for piece in f"{text}\n".replace("'''\n", end).split(end) if ">>>" in text else ():
        for each in _readable(piece.split("\n"), {}):
            source, origin = _without_origin(each.source)
            if origin == "observed" or YOUR_DATA in source:
                yield Example(source, each.want.removesuffix("\n"), origin)


def directed(example: Example, flag: str) -> Example:
    """
    >>> directed(directed(Example("f()"), "ELLIPSIS"), "SKIP").source
    'f()  # doctest: +ELLIPSIS, +SKIP'
    """
    if f"+{flag}" in example.source:
        return example
    joint = ", " if re.search(r"#\s*doctest:[^\n'\"]*\Z", example.source) else "  # doctest: "
    return replace(example, source=f"{example.source}{joint}+{flag}")


def on_your_data(example: Example) -> Example:
    """With the comment that keeps it from a remote model in any later prompt.

    >>> on_your_data(Example("f(t)  # doctest: +SKIP")).source
    'f(t)  # your data  # doctest: +SKIP'
    """
    call, mark, directive = example.source.partition("  # doctest:")
    call = call.removesuffix(f"  {YOUR_DATA}")
    return replace(example, source=f"{call}  {YOUR_DATA}{mark}{directive}")


def is_as_delivered(example: Example, delivered: Sequence[tuple[str, str]]) -> bool | None:
    """Whether its call has the output that it was given, under any name. None for a new call.

    >>> delivered = [("f(1)", "2"), ("f(2)", "4")]
    >>> pairs = ("g(1)", "2"), ("f(1)", "4"), ("f(3)", "2")
    >>> [is_as_delivered(Example(*pair), delivered) for pair in pairs]
    [True, False, None]
    """
    same = [want for source, want in delivered if source == example.source]
    alike = [want for source, want in delivered if _nameless(source) == _nameless(example.source)]
    return example.want.split() in map(str.split, same or alike) if alike else None


def _nameless(source: str) -> list[object]:
    nodes = ast.walk(tree_of(source))
    return [repr(node.value) if isinstance(node, ast.Constant) else type(node) for node in nodes]


def write_examples(
    docstring: Docstring | None,
    indent: str,
    present: Sequence[Sequence[Example]],
    added: Sequence[Example],
) -> Docstring | None:
    r"""Put each of `present` in place of one of the docstring's examples, and `added` after them.

    >>> new = write_examples(Docstring(inner="Halve."), "", [], [Example("f(4)", "2", "drafted")])
    >>> new.value
    'Halve.\n\n>>> f(4)  # drafted\n2\n'
    """
    added = [writable for example in added if (writable := _writable(example))]
    text = "\n".join(_rows(added))
    if docstring is None and not added:
        return None
    docstring = docstring or Docstring("r" if "\\" in text else "")
    found, _ = _read(docstring)
    margin = found[-1].margin if found and found[-1].first else indent
    docstring = _rewritten(docstring, found, present, indent)
    if not added:
        return docstring
    docstring = docstring.able_to_hold(text)
    found, _ = _read(docstring)
    rows = (docstring.value or "").rstrip(_BLANK).split("\n")
    joins_examples = bool(found) and found[-1].stop >= len(rows)
    # Spaces at the end of the last line may be part of an example's output.
    inner = docstring.inner
    end = inner.find("\n", len(inner.rstrip(_BLANK)))
    kept = inner if end < 0 else inner[:end]
    ending = inner[end:] if end >= 0 else f"\n{indent}"
    blank = "\n" if kept.strip() and not joins_examples else ""
    new = "".join(f"\n{margin}{row}" for row in docstring.spell(text).split("\n"))
    if not docstring.raw and (len(kept) - len(kept.rstrip("\\"))) % 2:
        blank += "\n"  # The backslash swallows one line end.
    return replace(docstring, inner=kept + blank + new + ending)


def write_prose(docstring: Docstring | None, indent: str, rows: Sequence[str]) -> Docstring:
    r"""Add a paragraph, above any examples. Nothing in it is taken for one.

    >>> write_prose(Docstring(inner="Halve.\n>>> f(4)\n2\n"), "", ["Round down."]).value
    'Halve.\n\nRound down.\n\n>>> f(4)\n2\n'
    """
    text = "".join(
        f"\n{indent}{row.lstrip('> ') if row.startswith('>>>') else row}" for row in rows
    )
    docstring = (docstring or Docstring()).able_to_hold(text)
    found, inner = _read(docstring)[0], docstring.inner
    start = docstring.line_spans()[found[0].first][0] if found else len(inner)
    above = inner[:start].rstrip(_BLANK)
    below = f"\n\n{inner[start:]}" if found else f"\n{indent}"
    return replace(docstring, inner=(f"{above}\n" if above else "") + docstring.spell(text) + below)


def spelt(example: Example) -> list[str]:
    """An example's lines. The origin comes before any directive, which has to end its line.

    >>> spelt(Example("f()  # doctest: +ELLIPSIS", "[...]", "observed"))
    ['>>> f()  # observed  # doctest: +ELLIPSIS', '[...]']
    """
    source = example.source
    if example.origin != "user":
        code = len(masked(source).rstrip())
        own_comment, _, rest = source[code:].partition("\n")
        pieces = (source[:code], f"# {example.origin}", own_comment.strip())
        source = "  ".join(filter(None, pieces)) + (f"\n{rest}" if rest else "")
    first, *more = source.split("\n")
    output = example.want.split("\n") if example.want else []
    return [f">>> {first}", *(f"... {row}" if row else "..." for row in more), *output]


def _read(docstring: Docstring, line: int = 1) -> tuple[list[_Found], tuple[str, ...]]:
    """The examples that can run, and what is wrong with the others."""
    value = docstring.value
    if value is None:
        raise InputError(
            f"The docstring on line {line} has a backslash that Python cannot read. "
            "Double it, or put r before the opening quotes."
        )
    if ">>>" not in value:
        return [], ()
    # An escape may start a line of the value, and yet no line of the prompt.
    ends = [end.start() for end in re.finditer("\n", docstring.inner)]
    lines = [line + bisect_left(ends, start) for start, _ in docstring.line_spans()]
    rows, found, faults = value.split("\n"), [], dict[int, str]()
    #: The names that a malformed example was to bind. What needs one cannot run either.
    lacking: set[str] = set()
    for each in _readable(rows, faults):
        source, origin = _without_origin(each.source)
        output = each.lineno + 1
        while output < len(rows) and rows[output].lstrip().startswith("..."):
            output += 1
        if reason := _flaw(source):
            faults[each.lineno] = reason
        if reason or free_names(tree_of(source)) & lacking:
            lacking.update(re.findall(r"^(\w+) *=(?!=)", source))
            continue
        lacking -= bound_names(tree_of(source))
        example = Example(source, each.want.removesuffix("\n"), origin, lines[each.lineno])
        stop, margin = output + each.want.count("\n"), indent_of(rows[each.lineno])
        has_tab = any("\t" in row[len(margin) :] for row in rows[output:stop])
        found.append(_Found(example, each.lineno, output, stop, margin, has_tab))
    escapes = not docstring.raw and "\\" in docstring.inner
    hint = " Python reads a backslash in a docstring as an escape, so double it." if escapes else ""
    firsts = sorted(row for row in faults if not faults.keys() & {row - 1, row - 2})
    said = (
        f"The example on line {lines[row]} is malformed: {faults[row]}.{hint}" for row in firsts
    )
    return found, tuple(said)


def _readable(rows: Sequence[str], faults: dict[int, str]) -> list[doctest.Example]:
    """The examples that doctest can read. Each row that it cannot is added to `faults`."""
    rows = list(rows)
    while True:
        try:
            return doctest.DocTestParser().get_examples("\n".join(rows))
        except ValueError as error:
            number = next(filter(str.isdigit, str(error).split()), "1")
            row = min(int(number), len(rows)) - 1
            said = str(error).partition(": ")[0]
            faults[row] = next((why for clue, why in _DOCTEST_FAULTS.items() if clue in said), said)
            prompts = [n for n, text in enumerate(rows) if text.lstrip().startswith(">>>")]
            start = max((n for n in prompts if n <= row), default=prompts[0])
            rows[start] = ""


def _flaw(source: str) -> str:
    tree = parse_or_error(source)
    if isinstance(tree, SyntaxError):
        is_open = logical_line(source, 0).closers or source.endswith(":")
        return f"{tree.msg}; a line that carries one on starts with ..." if is_open else tree.msg
    is_several = len({node.lineno for node in tree.body if not node.col_offset}) > 1
    return "each statement needs its own >>>" if is_several else ""


def _without_origin(source: str) -> tuple[str, Origin]:
    for literal in LITERAL.finditer(source):
        if literal["comment"] and (mark := _ORIGIN.search(literal[0])):
            start, end = literal.start() + mark.start(), literal.start() + mark.end()
            code = source[:start] if end < literal.end() else source[:start].rstrip(" ")
            return (code + source[end:]).rstrip(), "drafted" if mark[1] == "drafted" else "observed"
    return source.rstrip(), "user"


def _meant_raw(docstring: Docstring) -> bool:
    r"""Whether escapes such as ``'a\nb'`` break examples that are sound when read as written."""
    if docstring.raw or "\\" not in docstring.inner or "\\\\" in docstring.inner:
        return False
    as_written, malformed = _read(replace(docstring, prefix="r"))
    if malformed:
        return False
    if docstring.value is None or _read(docstring)[1]:
        return True
    # A backslash that ends a line joins the next to it, as is meant in a long value or error.
    printed = (e.example for e in as_written if not is_literal(parse_expression(e.example.want)))
    if any("\\\n" in f"{each.want}\n" and not each.raises for each in printed):
        return True
    # No repr holds a control character, and doctest turns a tab in a source into spaces.
    texts = (f"{each.example.source} {each.example.want} " for each in as_written)
    return any(_CONTROL.search(Docstring(inner=text).value or "") for text in texts)


def _rewritten(
    docstring: Docstring, found: Sequence[_Found], groups: Sequence[Sequence[Example]], indent: str
) -> Docstring:
    """The docstring with only those lines changed in which the examples differ."""
    changes = [
        (old, [each for each in map(_writable, new) if each] or ([old.example] if new else []))
        for old, new in zip(found, groups, strict=False)
        if [*map(_essence, new)] != [_essence(old.example)]
    ]
    if not changes:
        return docstring
    docstring = docstring.able_to_hold("\n".join(row for _, new in changes for row in _rows(new)))
    spans = docstring.line_spans()
    edits: list[Edit] = []
    for old, new in changes:
        first, rows, margin = old.first, _rows(new), old.margin if old.first else indent
        if [(each.source, each.origin) for each in new] == [
            (old.example.source, old.example.origin)
        ]:
            first, rows = old.output, new[0].want.split("\n") if new[0].want else []
        text = docstring.spell("".join(f"\n{margin}{row}" for row in rows))
        ending = f"\n{indent}" if old.stop == len(spans) else ""
        edits.append((spans[first - 1][1] if first else 0, spans[old.stop - 1][1], text + ending))
    return replace(docstring, inner=splice(docstring.inner, edits))


def _rows(examples: Sequence[Example]) -> list[str]:
    return [row for example in examples for row in spelt(example)]


def _essence(example: Example) -> tuple[str, str, Origin]:
    return example.source, example.want, example.origin


def _writable(example: Example) -> Example | None:
    """The example in a form that doctest reads back, or None if it has none.

    Doctest turns tabs into spaces, and takes an output that starts with ``...`` for more source.
    """
    source = LITERAL.sub(lambda found: _tabs_escaped(found, example.source), example.source)
    source, want = source.expandtabs(4).rstrip(), example.want.expandtabs()
    has_tabs = want != example.want
    example = replace(example, source=source, want=want)
    example = directed(example, "NORMALIZE_WHITESPACE") if has_tabs else example
    found, _ = _read(Docstring("r", inner="\n".join(spelt(example))))
    return example if [_essence(each.example) for each in found] == [_essence(example)] else None


def _tabs_escaped(literal: re.Match[str], source: str) -> str:
    raw = "r" in source[max(literal.start() - 2, 0) : literal.start()].lower()
    return literal[0] if literal["comment"] or raw else literal[0].replace("\t", "\\t")
