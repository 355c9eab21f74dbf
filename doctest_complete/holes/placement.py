"""Put code in its place, and check that it fits there: the last gate."""

from __future__ import annotations

import ast

from doctest_complete.holes import marks
from doctest_complete.holes.merge import merged
from doctest_complete.holes.signature import signature_of
from doctest_complete.holes.target import BLANKS, Target
from doctest_complete.source.bindings import tree_of
from doctest_complete.source.indentation import dedent_code, indent_code
from doctest_complete.source.lines import logical_line, logical_lines, row_at, splice, with_lf
from doctest_complete.source.outline import closing, outline
from doctest_complete.source.syntax import (
    Definition,
    compile_error,
    definitions,
    parse,
    parse_or_error,
    path_to,
)
from doctest_complete.values import CELL, Fault
from doctest_complete.values.trials import Program, Span
from doctest_complete.values.words import has_any

#: What the compiler says when the loop or function that a statement needs is out of sight.
_NEEDS_HOLDER = ("outside", "not properly in loop", "nonlocal")


def completion_for(target: Target, code: str) -> str:
    """Only the new code, indented as it stands in the prompt.

    Where the prompt stops at its gap, ``prompt + completion`` is valid as it is.
    """
    layout = target.layout
    if layout.frame:
        return "\n".join(merged(layout.frame, code).new_code)
    if target.task_type != "FUNCTION_BODY":
        return placed(target, code).lstrip("\n")
    stops_at_gap = not layout.cuts and not target.after.strip()
    needs_newline = stops_at_gap and not target.prompt.endswith(("\n", "\r"))
    return ("\n" if needs_newline else "") + placed(target, code)


def placed(target: Target, code: str) -> str:
    """The code as it is written into the gap."""
    layout = target.layout
    if layout.frame:
        edits = [(0, layout.cuts[0][0], ""), *merged(layout.frame, code).edits]
        return splice(layout.frame.text[: layout.gap], edits).removeprefix("\n")
    if target.task_type == "STEP":
        return f"\n{code}" if layout.text else code
    if target.task_type == "FUNCTION_BODY":
        return indent_code(with_lf(code).strip("\n"), layout.indent, layout.unit)
    typed = layout.head.rpartition("\n")[2]
    if typed.strip() or not code.strip() or not (blocks := outline(f"{layout.head}_")):
        return code
    if blocks[-1].line.start < len(layout.head) - len(typed):
        return code
    # On an empty line the indent is part of the completion. A clause such as `else` steps back.
    above = reversed(blocks[-2].path()) if len(blocks) > 1 else ()
    indents = [layout.indent, *(block.line.indent for block in above)]
    options = [each[len(typed) :] + code.lstrip() for each in indents if each.startswith(typed)]
    options.insert(0 if layout.window and code[0].isspace() else len(options), code)
    return next((each for each in options if closing(layout.head + each) is not None), options[0])


def program(target: Target, code: str, filename: str = CELL) -> Program:
    """A module with only this target's code, in which whatever a line leaves open is closed."""
    source, focus = _assembled(target, code)
    source += (closing(source) or "") if target.is_line else ""
    source, spans = with_own_copy(target, source, (Span(target.key, *focus),))
    return Program(source.removesuffix("\n") + "\n", spans, filename)


def with_own_copy(
    target: Target, source: str, spans: tuple[Span, ...]
) -> tuple[str, tuple[Span, ...]]:
    """With a copy at the top level of a nested function that examples call by its own name."""
    own = [span for span in spans if span.hole == target.key]
    outer_is_namesake = target.qualname.startswith(f"{target.name}.")
    by_name = target.owner == "function" and target.entry == target.name and not outer_is_namesake
    if target.is_line or not (own and by_name):
        return source, spans
    node = definition_above(source, target.name, own[0].first)
    if node is None:
        return source, spans
    copy = dedent_code("\n".join(source.split("\n")[node.lineno - 1 : node.end_lineno]))
    shift = source.count("\n") + 2 - node.lineno
    moved = (Span(span.hole, span.first + shift, span.last + shift) for span in own)
    return f"{source}\n{copy}", (*spans, *moved)


def definition_above(source: str, name: str, line: int) -> Definition | None:
    """The last one of this name that starts on the line, or above it."""
    nodes = (path[-1] for path in definitions(tree_of(source)))
    above = [node for node in nodes if node.name == name and node.lineno <= line]
    return above[-1] if above else None


def problem(target: Target, code: str) -> Fault | None:
    """Why the code cannot be delivered, if it cannot."""
    if target.key == BLANKS:
        return (
            None
            if _has_new_code(target, code)
            else Fault("SyntaxError", "the blanks are still empty")
        )
    source, focus = _assembled(target, code)
    if target.is_line:
        if reason := _detached(target, code):
            return _fault(SyntaxError(reason), source, focus)
        source += closing(source) or ""
    elif not (target.is_optional or _has_new_code(target, code)):
        what = "the gap is still" if target.begun else "the body is"
        return Fault("SyntaxError", f"{what} empty")
    tree = parse_or_error(source)
    error = tree if isinstance(tree, SyntaxError) else _compile_error(target, source)
    if error is None and isinstance(tree, ast.Module):
        error = _change_to_prompt(target, tree, source, focus)
    return _fault(error, source, focus) if error else None


def _has_new_code(target: Target, code: str) -> bool:
    return any(line.is_code for line in logical_lines(completion_for(target, code)))


def _assembled(target: Target, code: str) -> tuple[str, tuple[int, int]]:
    head, new = target.layout.head, placed(target, code)
    first = row_at(head, len(head))
    last = first + new.count("\n")
    if target.is_line:
        # A statement that spans lines may be traced at any of them.
        blocks = outline(head)
        if blocks and blocks[-1].line.end == len(head):
            first = row_at(head, blocks[-1].line.start)
    return head + new + target.layout.tail, (first, last)


def _detached(target: Target, code: str) -> str:
    """Why the code is not the rest of the line, in ways that parsing would not show."""
    if not code.strip():
        return "the completion is empty"
    if "\n" in with_lf(code):
        return "the completion must be the rest of one line"
    head = target.layout.head
    if target.layout.window:
        return ""
    # A file goes on after a record's line. A cell may leave open only what earlier lines opened.
    *_, statement = logical_lines(head + code)
    earlier = logical_line(statement.text.rpartition("\n")[0], 0)
    if len(statement.closers) > len(earlier.closers):
        return f"the line lacks a closing {statement.closers[0]}"
    return "the line ends in a backslash" if code.endswith("\\") else ""


def _compile_error(target: Target, source: str) -> SyntaxError | None:
    """An error past parsing, such as a stray ``break``, that the prompt alone does not have."""
    error = compile_error(source)
    if error is None:
        return None
    inherited = compile_error(target.skeleton)
    if inherited and (inherited.msg, inherited.lineno) == (error.msg, error.lineno):
        return None
    may_be_cut_off = target.is_line or "nonlocal" in error.msg
    if target.layout.window and may_be_cut_off and has_any(error.msg, _NEEDS_HOLDER):
        return None
    return error


def _change_to_prompt(
    target: Target, tree: ast.Module, source: str, focus: tuple[int, int]
) -> SyntaxError | None:
    """The header stands whole above the gap, so only the docstring and the end can change."""
    # The line that a record asks for may well be the docstring.
    given = signature_of(target).function
    if given is None or (target.is_line and target.layout.window):
        return None
    function = path_to(tree, target.def_line)[-1]
    was, now = (ast.get_docstring(each, clean=False) for each in (given, function))
    if now != was and not marks.is_marker_string(repr(was)):
        return SyntaxError("the completion changes the function's docstring")
    if target.is_line:
        return None
    rows = source.split("\n")
    outside = parse("\n".join(rows[function.end_lineno : focus[1]]))
    if outside is None or outside.body:
        return IndentationError("the completion leaves the function's body")
    if (function.end_lineno or 0) > focus[1]:
        return SyntaxError("the completion runs on into the code after it")
    return None


def _fault(error: SyntaxError, source: str, focus: tuple[int, int]) -> Fault:
    # The parser may notice only later, but the prompt parses without the code.
    line = min(max(error.lineno or focus[0], focus[0]), focus[1])
    row = source.split("\n")[line - 1].strip()
    return Fault(type(error).__name__, error.msg, Program.filename, line, row)
