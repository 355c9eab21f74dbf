"""Whether the code in an exercise's gaps does what the given lines need of it."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from dataclasses import replace

from doctest_complete.holes.candidate import Candidate
from doctest_complete.holes.frame import Frame
from doctest_complete.judge.findings import Findings
from doctest_complete.source.bindings import bound_names, tree_of
from doctest_complete.source.lines import row_at
from doctest_complete.source.syntax import Function
from doctest_complete.values import Fault
from doctest_complete.values.trials import Outcome
from doctest_complete.values.words import shortened


def with_gaps(found: Findings, candidate: Candidate) -> Findings:
    """Add what is still to be filled, which no run shows."""
    targets = candidate.template.targets
    unfilled = dict(found.unfilled) | {
        t.key: f"There is no code for {t.label}." for t in targets if t.key in candidate.empty
    }
    idle = (t for t in targets if t.is_optional and t.key not in candidate.needed)
    warnings = [f"{target.label} got no code: it was taken as solved." for target in idle]
    for code in candidate.unplaced[:1]:
        warnings.append(f"The model's `{shortened(code, 80)}` is outside the gaps, and left out.")
    for key, row in candidate.left:
        line = row_at(candidate.template.text, row.start + (not row.code))
        if row.sure and row.role == "blank" and not row.code.endswith("= None"):
            unfilled.setdefault(key, f"The blank in `{row.code}` is still empty.")
        else:
            warnings.append(f"No code was put at line {line}, which looks like a gap.")
    found = replace(found, warnings=(*found.warnings, *warnings))
    return replace(found, unfilled=unfilled, obstacle=None).diagnosed() if unfilled else found


def undone(candidate: Candidate, outcomes: Iterable[Outcome]) -> Iterator[tuple[str, str]]:
    """Each exercise whose given line shows, by raising, that a gap has not done its job."""
    raised = [(o.lacks, o.fault.failing_line_code) for o in outcomes if o.fault and not o.halt]
    for target in candidate.template.targets if raised else ():
        if (frame := target.layout.frame) is None:
            continue
        written = bound_names(tree_of(candidate.completion_of(target.key)))
        left = {row.code for key, row in candidate.left if key == target.key}
        for name, line in raised:
            if name and line in frame.text and frame.is_to_set(name, line, written):
                yield target.key, f"It does not set `{name}`, which `{line}` needs."
            elif line in left:
                yield target.key, f"It leaves a gap with `{line}`, and that raises."


def is_below_a_gap(candidate: Candidate | None, fault: Fault | None) -> bool:
    """A function's given line may raise for what a gap lacks, before any new line has run."""
    targets = candidate.template.functions if candidate else ()
    frames = filter(None, (target.layout.frame for target in targets))
    rows = (row for f in frames for row in f.all_rows if row.start >= f.gaps[0].start)
    return fault is not None and fault.failing_line_code in {row.code for row in rows} - {""}


def cut_off_by_return(candidate: Candidate, key: str, frame: Frame) -> str:
    """A given loop that a new ``return`` ends at once, or a given line that it leaves dead.

    Below a gap for whole lines, a given one may only hold their place, as may ``return x``.
    """
    module, has_stub = candidate.program, any(gap.role == "stub" for gap in frame.gaps)
    own = {line for span in module.holes if span.hole == key for line in span.lines}
    for holder in ast.walk(tree_of(module.source)):
        body = holder.body if isinstance(holder, Function | ast.For | ast.While | ast.If) else []
        for at, node in enumerate(body):
            if isinstance(node, ast.Return) and node.lineno in own:
                dead = [] if has_stub else [n for n in body[at + 1 :] if not _only_returns(n)]
                dead += [holder] if isinstance(holder, ast.For) and not at else []
                for given in (each for each in dead if each.lineno not in module.new_lines):
                    return ast.unparse(given).partition("\n")[0]
    return ""


def _only_returns(node: ast.stmt) -> bool:
    return isinstance(node, ast.Return) and not isinstance(node.value, ast.Call | ast.BinOp)
