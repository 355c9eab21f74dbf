"""Describe the chosen place as a `Target`."""

from __future__ import annotations

from dataclasses import replace

from doctest_complete.holes import marks
from doctest_complete.holes.anatomy import Anatomy
from doctest_complete.holes.comments import earlier_comments
from doctest_complete.holes.cursor import block_at_cursor, place_of
from doctest_complete.holes.frame import Frame
from doctest_complete.holes.gaps import gaps_in
from doctest_complete.holes.places import Gap
from doctest_complete.holes.prompt import Prompt
from doctest_complete.holes.reach import entry_of, owner_of, qualname_of
from doctest_complete.holes.target import BLANKS, LINE, Layout, Target
from doctest_complete.holes.tidy import Tidied, tidy
from doctest_complete.holes.window import salvage
from doctest_complete.source.docstring import Docstring
from doctest_complete.source.examples import malformed_in
from doctest_complete.source.indentation import dedent_code
from doctest_complete.source.lines import comments_above, row_at, splice
from doctest_complete.source.outline import CLAUSES, Block, closing, outline, try_endings
from doctest_complete.source.syntax import Definition, Function, path_to
from doctest_complete.values.errors import InputError


def body_target(prompt: Prompt, function: Anatomy, job: str) -> Target:
    tidied, repair = tidy(prompt, function), job == "repair" and not function.unfinished
    prompt, function = tidied.prompt, tidied.function
    text, code, gap = prompt.text, prompt.code, function.end
    indent = function.indent(prompt.unit)
    unit = indent.removeprefix(function.block.line.indent)
    body, cuts = None, function.stub() if function.unfinished else []
    gaps = _gaps(prompt, function) if job == "body" else []
    frame = Frame.of(function, gaps, prompt.unit) if gaps else None
    if repair or frame:
        start = _body_start(function) if repair else function.opening_end
        cuts = [(start, gap, "")]
    if repair:
        written = text[start:gap] if text[start] == "\n" else indent + text[start:gap].lstrip("; ")
        body = dedent_code(written).strip("\n")
    plugs = prompt.plugs
    head = splice(code[:gap], cuts + [plug for plug in plugs if plug[0] < function.start]) + "\n"
    tail = splice(code, [(0, gap, ""), *(plug for plug in plugs if plug[0] > gap)])
    carries_on = not (repair or frame or function.unfinished)
    if carries_on and prompt.blocks[-1].opens:
        indent = prompt.blocks[-1].line.indent + unit
    rows_below = splice(code[:gap], cuts).count("\n", function.block.line.start) + 1
    if prompt.window:
        head = salvage(head, indent)
    body_plug = f"{indent}pass"
    if frame and frame.has_code:
        own = [plug for plug in plugs if function.opening_end < plug[0] <= gap]
        body_plug = splice(code[:gap], [(0, function.opening_end + 1, ""), *own])
    plugged = head + (closing(head) or "" if carries_on else body_plug)
    if (prompt.window or carries_on) and not tail.strip():
        tail = try_endings(outline(f"{head}{indent}pass")[-1])
    skeleton = (plugged if carries_on else plugged + tail).removesuffix("\n") + "\n"
    path = path_to(prompt.parse(skeleton), head.count("\n") + 1 - rows_below)
    if not path or not isinstance(path[-1], Function):
        raise InputError(f"The code around `{function.name}` does not parse. Correct it.")
    shown, begun = splice(text[:gap], cuts)[function.start :], ""
    if frame and frame.has_code:
        begun, shown = frame.opening(text, function.start), frame.shown(text, function.start, gap)
    elif frame:
        shown = "\n".join([shown, *(indent + each for each in _remarks(function))])
    parent = function.block.parent
    sure, doubtful = prompt.unfinished if job == "body" else ([], [])
    # Beside a sure hole it may be solved. Where it has examples, they say whether it is.
    is_optional = bool(sure) and function in doubtful and not tidied.reading.examples
    target = Target(
        prompt=prompt.original,
        task_type="FUNCTION_BODY",
        key=function.name,
        skeleton=skeleton,
        before=text[: function.start],
        after=text[gap:],
        shown=dedent_code(shown, docstrings=True).rstrip(),
        begun=dedent_code(begun, docstrings=True).rstrip(),
        body=body,
        is_optional=is_optional,
        layout=Layout(
            text,
            gap,
            indent,
            unit,
            tuple(cuts),
            frame,
            head=head,
            tail=tail,
            header=(function.start, function.colon),
            top=_top(text, function.block),
            holder=parent if parent and parent.keyword == "class" else None,
            window=prompt.window,
        ),
    )
    return _in_function(target, tidied, path)


def _gaps(prompt: Prompt, function: Anatomy) -> list[Gap]:
    """The gaps among an exercise's lines, or between its markers. A plain stub has none."""
    is_plain = function.unfinished and not any(marks.closes(c[0]) for c in function.comments())
    return [] if is_plain else gaps_in(function, prompt.unit)


def blanks_target(prompt: Prompt) -> Target:
    """The one target for all the gaps outside functions."""
    text, frame = prompt.text, Frame.outside(prompt)
    skeleton = splice(prompt.code, prompt.plugs).removesuffix("\n") + "\n"
    prompt.parse(skeleton)
    above = [block for block in prompt.top_level if block.line.start <= frame.gaps[0].start]
    return Target(
        prompt.original,
        "LINE",
        Layout(
            text,
            len(text),
            unit=prompt.unit,
            frame=frame,
            top=_top(text, above[-1]) if above else 0,
        ),
        BLANKS,
        skeleton=skeleton,
        shown=frame.shown(text, 0, len(text)).rstrip(),
        prose=_comment_text("\n".join(comment[0] for comment in frame.comments)),
        begun=frame.opening(text, 0).rstrip(),
    )


def _top(text: str, block: Block) -> int:
    top = block.path()[0]
    while top.keyword in CLAUSES and top.previous:
        top = top.previous
    return comments_above(text, [*top.decorators(), top][0].line.start)


def line_target(prompt: Prompt) -> Target:
    """The target for a prompt that ends at its cursor."""
    cursor = block_at_cursor(prompt.code, prompt.blocks, prompt.unit)
    tidied = None
    if function := _function_at(prompt, cursor):
        tidied = tidy(prompt, function)
        prompt = tidied.prompt
    else:
        above = comments_above(prompt.text, cursor.line.start)
        if edits := list(earlier_comments(prompt.text, above, cursor.line.start)):
            prompt = replace(prompt, text=splice(prompt.text, edits))
    cursor = block_at_cursor(prompt.code, prompt.blocks, prompt.unit)
    text, code, line = prompt.text, prompt.code, cursor.line
    head = salvage(code[: line.start], line.indent) if prompt.window else code[: line.start]
    skeleton = f"{head}{closing(head) or ''}".rstrip("\n") + "\n"
    tree = prompt.parse(skeleton)
    path: tuple[Definition, ...] = ()
    if tidied:
        rows_below = code.count("\n", tidied.function.block.line.start, line.start)
        path = path_to(tree, row_at(head, len(head)) - rows_below)
    if tidied and path and isinstance(path[-1], Function):
        start = tidied.function.start
    else:
        tidied, start = None, comments_above(text, cursor.path()[0].line.start)
    # Dedenting empties a line of spaces, so a mark holds the cursor's place.
    typed = text[start:] if code[line.start :].strip() else text[start : line.start] + line.indent
    target = Target(
        prompt=prompt.original,
        task_type="LINE",
        key=LINE,
        skeleton=skeleton,
        before=text[:start],
        shown=dedent_code(f"{typed}_", docstrings=True)[:-1],
        prose=_comment_text(text[comments_above(text, line.start) : line.start]),
        place=place_of(cursor, in_function=tidied is not None),
        layout=Layout(
            text,
            len(text),
            line.indent,
            prompt.unit,
            head=head + code[line.start :],
            window=prompt.window,
        ),
    )
    return _in_function(target, tidied, path) if tidied else target


def _in_function(target: Target, tidied: Tidied, path: tuple[Definition, ...]) -> Target:
    """The target with all that its function adds."""
    prompt, function, documented = tidied.prompt, tidied.function, tidied.documented
    text = prompt.text
    rest = splice(text[: function.end], target.layout.cuts)[function.colon :]
    remarks = _remarks(function) if target.layout.frame else []
    comments = _comment_text("\n".join([rest, *remarks]))
    prose = "\n".join(filter(None, [tidied.reading.prose, comments]))
    # Where the cursor is on the body's first line, only that says how the body is indented.
    indent = function.indent(prompt.unit) if function.block.children else target.layout.indent
    entry, notices = entry_of(path, tidied.reading.examples, target.task_type)
    return replace(
        target,
        key=qualname_of(path) or LINE,
        qualname=qualname_of(path),
        owner=owner_of(path),
        entry=entry,
        def_line=path[-1].lineno,
        header=dedent_code(text[function.block.line.start : function.colon]),
        prose=prose or _comment_text(text[comments_above(text, function.start) : function.start]),
        examples=tidied.reading.examples,
        malformed=tidied.reading.malformed + _malformed_in(text, function.block.parent),
        notices=tidied.reading.notices + notices,
        layout=replace(
            target.layout,
            docstring=documented.docstring or (documented.opening_end, documented.opening_end),
            docstring_indent=documented.indent(prompt.unit) if documented.docstring else indent,
            comments=(function.opening_end, indent),
            fold=tidied.fold,
        ),
    )


def _malformed_in(text: str, holder: Block | None) -> tuple[str, ...]:
    """Doctest runs none of a class's examples if it cannot read one."""
    line = holder.children[0].line if holder and holder.keyword == "class" else None
    docstring = Docstring.read(line.text.strip()) if line and ">>>" in line.text else None
    return malformed_in(docstring, row_at(text, line.start)) if line and docstring else ()


def _function_at(prompt: Prompt, cursor: Block) -> Anatomy | None:
    """The function in whose body the cursor is. Its header and docstring are not its body."""
    starts = {block.line.start for block in cursor.path()}
    for function in reversed([f for f in prompt.functions if f.block.line.start in starts]):
        if function.block is not cursor or function.statements:
            is_first = cursor.parent is function.block and cursor.previous is None
            return None if is_first and cursor.line.is_string else function
    return None


def _body_start(function: Anatomy) -> int:
    if function.docstring and function.statements[0][0] < function.opening_end:
        return function.docstring[1]
    return function.opening_end


def _remarks(function: Anatomy) -> list[str]:
    """What the comments under its docstring say, without the marks of an exercise."""
    below = (each[0] for each in function.comments() if each.start() > function.opening_end)
    return list(filter(marks.is_remark, below))


def _comment_text(code: str) -> str:
    said = (each[0] for each in marks.comments_in(code) if marks.says_something(each[0]))
    return "\n".join(comment.lstrip("#").strip() for comment in said).strip()
