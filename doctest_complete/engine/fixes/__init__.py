"""Mend a candidate without a model: add an import, put a name right, or convert a value."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from doctest_complete.claims.judging.spelling import without_numpy
from doctest_complete.engine.fixes.conversions import (
    EXACT,
    conversions,
    convert_returns,
    with_fractions,
)
from doctest_complete.holes.candidate import Candidate, Helper, fill
from doctest_complete.holes.scope import missing_names, unbound_names
from doctest_complete.holes.signature import imported_names
from doctest_complete.judge.findings import Findings
from doctest_complete.judge.refusal import packages_in
from doctest_complete.source.bindings import mentioned_names, renamed, tree_of
from doctest_complete.source.imports import import_for
from doctest_complete.source.syntax import as_module, definitions
from doctest_complete.values import Context
from doctest_complete.values.attempts import Check
from doctest_complete.values.words import mentions, words_in


def with_imports(candidate: Candidate, found: Findings, context: Context) -> Candidate | None:
    """With the imports that the new code, the user's lines or their examples lack, if any do."""
    first = candidate.template.first
    if first.is_line:
        return None  # The rest of a line has no room for one.
    examples = (each for each in found.contract.examples if each.origin == "user")
    tree = tree_of(candidate.program.source)
    used = as_module(*tree.body, *(node for each in examples for node in tree_of(each.source).body))
    lacking = {outcome.lacks for outcome in found.outcomes} & mentioned_names(used)
    if first.layout.window:
        lacking = {*unbound_names(candidate, context.names)} | lacking & {*words_in(candidate.code)}
    else:
        lacking |= missing_names(candidate) - context.names
    available = {*context.modules, *packages_in(tree_of(first.skeleton))}
    present = {name for each in candidate.helpers for name in imported_names(tree_of(each.code))}
    statements = {import_for(name, used, available) for name in lacking - present} - {""}
    ordered = sorted(statements, key=lambda statement: (statement.startswith("from"), statement))
    helpers = [*map(Helper, ordered), *candidate.helpers]
    return fill(candidate.template, candidate.fillings, helpers) if statements else None


def converted(
    candidate: Candidate,
    checks: Sequence[Check],
    probes: Sequence[str],
    may_give_fractions: Callable[[Sequence[str]], bool],
) -> Iterator[Candidate]:
    """Candidates in which a function returns the type that one of its checks expects.

    A float that is whole in the examples need not be elsewhere, unless the header says so. Nor
    need NumPy's integer, which takes its type from an array.
    """
    for key, filling in candidate.fillings.items():
        target, own = candidate.template.target(key), [c for c in checks if key in c.holes]
        is_declared = mentions(target.header.partition("->")[2], "int")
        has_floats = any("." in without_numpy(check.got) for check in own) and not is_declared
        has_numpy = any("np.int" in check.got for check in own) and not is_declared
        fractional = list(with_fractions(check.source for check in own)) if has_numpy else []
        for template in conversions(own) if target.task_type == "FUNCTION_BODY" else ():
            if has_floats and mentions(template, "int") and may_give_fractions(probes):
                continue
            is_exact = has_numpy and template in EXACT and may_give_fractions(fractional)
            code = convert_returns(filling.code, EXACT[template] if is_exact else template)
            if code != filling.code:
                fillings = {**candidate.fillings, key: replace(filling, code=code)}
                yield fill(candidate.template, fillings, candidate.helpers)
                if "np.asarray(" in code:
                    helpers = (Helper("import numpy as np"), *candidate.helpers)
                    yield fill(candidate.template, fillings, helpers)


def with_users_names(candidate: Candidate) -> Iterator[Candidate]:
    """A helper that had one of the notebook's names may have been only a guess at that."""
    for guess in candidate.helpers:
        if guess.renamed:
            theirs, ours = guess.renamed
            others = [each for each in candidate.helpers if each is not guess]
            yield _renamed_in(candidate, others, ours, theirs, renamed)


def with_own_fields(candidate: Candidate) -> Iterator[Candidate]:
    """A field that has the name of a method hides that method. It gets an underscore."""
    methods = {path[-1].name for path in definitions(tree_of(candidate.program.source)) if path[1:]}
    for name in sorted(name for name in methods if f"self.{name} =" in candidate.code):
        yield _renamed_in(candidate, candidate.helpers, name, f"_{name}", _field_renamed)


def _field_renamed(code: str, old: str, new: str) -> str:
    return re.sub(rf"\bself\.{old}\b(?!\()", f"self.{new}", code)


def _renamed_in(
    candidate: Candidate,
    helpers: Sequence[Helper],
    old: str,
    new: str,
    rename: Callable[[str, str, str], str],
) -> Candidate:
    fillings = {k: replace(f, code=rename(f.code, old, new)) for k, f in candidate.fillings.items()}
    kept = (replace(each, code=rename(each.code, old, new)) for each in helpers)
    return fill(candidate.template, fillings, kept)
