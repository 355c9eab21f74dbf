"""What is wrong with a candidate that needs no run to show."""

from __future__ import annotations

import ast
import sys
from collections.abc import Collection, Iterator
from dataclasses import replace

from doctest_complete.claims.contract import Contract
from doctest_complete.claims.judging.gaming import gamed
from doctest_complete.holes import marks, placement
from doctest_complete.holes.candidate import Candidate
from doctest_complete.holes.signature import imported_names
from doctest_complete.holes.target import BLANKS, STEP
from doctest_complete.judge.exercises import cut_off_by_return
from doctest_complete.judge.findings import Findings
from doctest_complete.source.bindings import tree_of
from doctest_complete.source.credentials import MASK, redact
from doctest_complete.source.replies import ELIDED, elision
from doctest_complete.source.syntax import compile_error
from doctest_complete.tables.privacy import has_stand_in
from doctest_complete.values import Failure, Fault
from doctest_complete.values.words import words_in

_NO_LINE = (
    "The reply does not finish the cell's last line. If code is wanted elsewhere, put `...` there."
)
_MASKED = (
    "It has a mask in place of the function's credential, which no model is shown. "
    "Move that into a variable outside the function."
)
_NO_GAP = "The reply adds no code. Put `...` where some is wanted, or use --task line to carry on."


def refusal(
    candidate: Candidate, contract: Contract, modules: Collection[str] | None
) -> Findings | None:
    """`modules` are the third-party ones that code may import; None allows any."""
    unrun, first = Findings.unrun(contract), candidate.template.first
    if not candidate.fillings:
        why = _NO_LINE if first.is_line and not first.layout.window else "The reply holds no code."
        return replace(unrun, failure="SYNTAX", diagnosis=why, rejected=why)
    if first.layout.frame and first.layout.frame.is_vague and not candidate.spans:
        return replace(unrun, failure="SYNTAX", diagnosis=_NO_GAP, rejected=_NO_GAP)
    if first.key == STEP:
        return None  # Its claim compiles it.
    for failure, why in [*unfit(candidate, contract).values(), *_uncompiled(candidate)]:
        return replace(unrun, failure=failure, diagnosis=why, rejected=why)
    if modules is not None and (foreign := foreign_imports(candidate, modules)):
        why = f"It imports {', '.join(foreign)}, which neither prompt nor notebook has."
        return replace(unrun, failure="IMPORT", diagnosis=why)
    return None


def unfit(candidate: Candidate, contract: Contract) -> dict[str, tuple[Failure | None, str]]:
    """By their keys, the holes whose code cannot be delivered, each with the reason."""
    found: dict[str, tuple[Failure | None, str]] = {}
    helpers = [each.code for each in candidate.helpers]
    for key, filling in candidate.fillings.items():
        target = candidate.template.target(key)
        # Under a new header, only the whole cell shows whether the body compiles.
        if not filling.header and (fault := placement.problem(target, filling.code)):
            found[key] = "SYNTAX", _said(fault)
        elif (frame := target.layout.frame) and (line := cut_off_by_return(candidate, key, frame)):
            found[key] = None, f"It returns too early for the given `{line}`."
        elif target.body and (comment := elision(target.body, filling.code)):
            found[key] = None, ELIDED.format(comment)
        elif has_stand_in("\n".join([*helpers, filling.code])):
            found[key] = None, "It uses a stand-in for a private value. Use a variable instead."
        elif target.body and MASK in filling.code and redact(target.body) != target.body:
            found[key] = None, _MASKED
        elif (
            contract.plain
            and key != BLANKS
            and (why := gamed(target, "\n".join([*helpers, filling.code]), contract.plain))
        ):
            found[key] = None, f"{why[0].upper()}{why[1:]}."
    return found


def foreign_imports(candidate: Candidate, available: Collection[str]) -> tuple[str, ...]:
    """The third-party modules that the new code imports, and neither prompt nor kernel has."""
    own = packages_in(tree_of(candidate.template.first.skeleton))
    tree = tree_of("" if candidate.template.first.is_line else candidate.program.source)
    # A comment may ask for an import without naming the package.
    comments = (words_in(each[0]) for each in marks.comments_in(candidate.template.text))
    asked = {word for words in comments if words[:1] in (["import"], ["Import"]) for word in words}
    named = (path.partition(".")[0] for name, path in imported_names(tree).items() if name in asked)
    allowed = {"", *sys.stdlib_module_names, *available, *own, *named}
    return tuple(module for module in packages_in(tree) if module not in allowed)


def packages_in(tree: ast.AST) -> dict[str, None]:
    """The top-level modules that a tree imports, in order; "" for a relative import."""
    return dict.fromkeys(dotted.partition(".")[0] for dotted in imported_names(tree).values())


def _uncompiled(candidate: Candidate) -> Iterator[tuple[Failure, str]]:
    """Each hole's code fits by itself, and yet the cell may not compile."""
    first, source = candidate.template.first, candidate.program.source
    error = None if first.is_line or first.layout.window else compile_error(source)
    if error and not compile_error(first.skeleton):
        row = "".join(source.split("\n")[(error.lineno or 0) - 1 :][:1]).strip()
        yield "SYNTAX", _said(Fault(type(error).__name__, error.msg, failing_line_code=row))


def _said(fault: Fault) -> str:
    where = f" at `{fault.failing_line_code}`" if fault.failing_line_code else ""
    return f"{fault.error_type}{where}: {fault.error_message}."
