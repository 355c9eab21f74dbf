"""Take a function body from a reply."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import dataclass

from doctest_complete.holes.anatomy import functions_among
from doctest_complete.holes.signature import signature_of
from doctest_complete.holes.target import Target
from doctest_complete.prompts.reply.pieces import (
    UNNAMED_IMPORT,
    Piece,
    functions,
    is_stub,
    joined,
    parameters_in,
    split,
    without_docstring,
)
from doctest_complete.source import shallow
from doctest_complete.source.bindings import (
    bound_names,
    free_names,
    mentioned_names,
    own_nodes,
)
from doctest_complete.source.indentation import dedent_code
from doctest_complete.source.lines import logical_lines
from doctest_complete.source.outline import outline
from doctest_complete.source.syntax import always_leaves, as_module, definitions
from doctest_complete.values.words import first_word, has_any


@dataclass(frozen=True)
class Body:
    """One way to take a body from one block."""

    code: str
    #: The function that held the body, after the definitions that held it; empty for a bare body.
    path: tuple[Piece, ...] = ()
    #: The reply's top-level statements that it was taken from, and that are therefore no helpers.
    used: tuple[Piece, ...] = ()


def read_body(blocks: Sequence[list[Piece]], target: Target, *, alone: bool) -> Body | None:
    """Only where the target was asked for `alone` may its body come bare, or under another name."""
    found = filter(None, (_reading(block, target, alone) for block in blocks))
    readings = [each for each in found if each.code or (each.path and target.may_stay_empty)]
    # Of equals the last is taken: a model that gives two versions ends with the corrected one.
    return max(reversed(readings), key=lambda reading: _merit(reading, target), default=None)


def only_passes(blocks: Sequence[list[Piece]], target: Target) -> bool:
    """Whether the reply has a bare ``pass`` for a method that may have nothing to do."""
    may_idle = signature_of(target).is_method and not (target.examples or target.layout.frame)
    may_idle &= not has_any(target.shown.lower(), ("return", "->", '"""')) and target.stub != "pass"
    paths = filter(None, (_function_in(block, target) for block in blocks if may_idle))
    own = (without_docstring(path[-1].inside) for path in paths if path[-1].name == target.name)
    return any([piece.code for piece in pieces] == ["pass"] for pieces in own)


def _reading(block: list[Piece], target: Target, alone: bool) -> Body | None:
    returns = any(map(_returns, block))
    path = None if returns else _function_in(block, target)
    if path and (alone or path[-1].name == target.name):
        return Body(_new_code(path[-1].inside, target), path, path[:1])
    if not alone:
        return None
    # A header may be followed by a body that was not indented under it.
    bare = [p for p in block if (p.kind, p.name) != ("def", target.name) or not is_stub(p.inside)]
    if not returns:
        bare = [piece for piece in bare if not _is_another((piece,), target)]
        if _is_demonstration(bare, target):
            return None
    return Body(_new_code(bare, target), (), tuple(block))


def _is_another(path: tuple[Piece, ...], target: Target) -> bool:
    """Whether it is the reply's version of something else in the prompt, such as a sibling."""
    name, module = _qualname(path), signature_of(target).module
    defined = {".".join(node.name for node in each) for each in definitions(module)}
    as_sibling = f"{target.qualname.rpartition('.')[0]}.{name}"
    spellings = {name, as_sibling}
    return target.qualname not in spellings and not defined.isdisjoint(spellings)


def _qualname(path: tuple[Piece, ...]) -> str:
    return ".".join(piece.name for piece in path)


def _merit(reading: Body, target: Target) -> tuple[bool, ...]:
    pieces = split(reading.code)
    named = bool(reading.path) and reading.path[-1].name == target.name
    returns = any(map(_returns, pieces))
    whole = all(piece.parsed for piece in pieces)
    return named or (returns and not reading.path), whole, reading.code != target.body, returns


def _function_in(block: list[Piece], target: Target) -> tuple[Piece, ...] | None:
    """The block's version of the target, under its own name or another."""
    wanted = parameters_in(target.header)
    found = [path for path in functions(block) if not _is_another(path, target)]
    loose = [piece for piece in block if not piece.kind]
    bound = {name for piece in block for name in bound_names(piece.tree)}
    uses_parameters = any((free_names(piece.tree) - bound) & {*wanted} for piece in loose)

    def likeness(path: tuple[Piece, ...]) -> tuple[bool, ...]:
        name = path[-1].name
        return (
            not is_stub(path[-1].inside),
            _qualname(path) == target.qualname,
            parameters_in(path[-1].header) == wanted,
            # The handlers of a dispatcher may all be called `_`.
            shallow.shape(path[-1].header) == shallow.shape(target.header),
            "".join(path[-1].heading.split()) in "".join(target.shown.split()),
            not any(name in mentioned_names(p[-1].tree) for p in found if p[0] is not path[0]),
        )

    if named := [path for path in found if path[-1].name == target.name]:
        if uses_parameters and all(
            path[1:] and _qualname(path) != target.qualname for path in named
        ):
            return None
        return max(named, key=likeness)
    # With no return of its own, a body that defines functions looks much like a renamed target.
    renamed = [p for p in found if len(p) == 1 and len(parameters_in(p[0].header)) == len(wanted)]
    is_body = uses_parameters or (not wanted and any(not is_stub([piece]) for piece in loose))
    return None if is_body else max(renamed, key=likeness, default=None)


def _is_demonstration(block: list[Piece], target: Target) -> bool:
    """Whether a block only tries the target out, or shows what it printed."""
    nodes = [node for piece in block for node in piece.tree.body]
    free = free_names(as_module(*nodes))
    if not all(piece.parsed for piece in block) or free & {*parameters_in(target.header)}:
        return False
    return target.name in free or (not free and all(isinstance(n, ast.Expr) for n in nodes))


def _returns(piece: Piece) -> bool:
    if piece.parsed is None:
        return first_word(piece.code) == "return"
    return any(isinstance(n, ast.Return | ast.Yield | ast.YieldFrom) for n in own_nodes(piece.tree))


def _new_code(pieces: Sequence[Piece], target: Target) -> str:
    """The statements without their docstring, what the prompt has already, and what trails."""
    pieces = [p for p in without_docstring(pieces) if not UNNAMED_IMPORT.match(p.code)]
    pieces = _without_trailer(pieces)
    # An exercise's given lines are matched when the code is fitted into them.
    code = joined(pieces) if target.layout.frame else _without_echo(joined(pieces), target)
    return "" if is_stub(split(code)) else code


def _without_trailer(pieces: Sequence[Piece]) -> Sequence[Piece]:
    """Drop what follows the body's last possible step: a demonstration, or a cut-off remnant."""
    for count, piece in enumerate(pieces, 1):
        if not piece.parsed:
            break
        if always_leaves(piece.tree.body):
            rest = pieces[count:]
            # An unreachable yield is what makes an empty generator one.
            if any(first_word(later.code) == "yield" for later in rest):
                break
            needed = {name for early in pieces[:count] for name in free_names(early.tree)}
            helpers = [later for later in rest if later.name in needed and later.parsed]
            return [*helpers, *pieces[:count]]
    return pieces


def _without_echo(code: str, target: Target) -> str:
    """Drop the opening lines that repeat the comments and code already under the header."""
    function = next(functions_among(target.shown, outline(target.shown)), None)
    written = target.shown[function.opening_end :] if function else ""
    lines = list(logical_lines(written))
    comments = {line.text.strip() for line in lines if not line.is_code}
    statements = [shallow.shape(line.text) for line in lines if line.is_code]
    for line in logical_lines(code):
        if not line.is_code:
            if statements or not line.text.strip() or line.text.strip() in comments:
                continue
        elif statements:
            if shallow.shape(line.text) != statements.pop(0):
                return code
            continue
        return dedent_code(code[line.start :])
    return ""
