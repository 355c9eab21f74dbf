"""The notebook's callers of a function that a candidate replaces, and whether they pass."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from doctest_complete.holes.candidate import Candidate
from doctest_complete.holes.revisable import revisable
from doctest_complete.holes.template import Template
from doctest_complete.judge.audit.collect import everything
from doctest_complete.judge.examiner import Examiner
from doctest_complete.judge.reasons import Reason, Why
from doctest_complete.source.bindings import bound_names, tree_of
from doctest_complete.source.flow import Flow
from doctest_complete.source.syntax import as_module
from doctest_complete.values import Example
from doctest_complete.values.trials import Program
from doctest_complete.values.words import listed

#: By its name, the examples of each docstring.
Callers = Mapping[str, tuple[Example, ...]]


def callers_of(template: Template, namespace: Mapping[str, Any]) -> Callers:
    """Each docstring with examples that may reach one of the cell's functions or classes."""
    defined = bound_names(tree_of(template.first.skeleton))
    changing = (*(target.qualname for target in template.targets), *revisable(template))
    replaced = {name.partition(".")[0] for name in changing} & namespace.keys()
    others = (
        [each for each in everything(namespace) if each.name not in defined] if replaced else []
    )
    names: dict[ast.Module, set[str]] = {as_module(): replaced}
    for other in others:
        sites = filter(None, (part.site() for part in other.parts))
        names[as_module(*(site.definition for site in sites))] = {other.name}
    found = {}
    for place in Flow(list(names), names.__getitem__).dependents([0])[1:]:
        for docstring in others[place - 1].docstrings:
            with suppress(ValueError):  # Its examples cannot be read, before or after.
                found[docstring.name] = docstring.script(namespace)
    return found


def broken_callers(
    candidate: Candidate, callers: Callers, examiner: Examiner, said: str
) -> list[Reason]:
    """A reason, if some of them pass in the notebook as it is, and fail with the candidate.

    The notebook may have an earlier candidate by now, whose verdict `said` which it broke.
    """

    def failing(module: Program, name: str) -> set[str]:
        found = examiner.examine_existing(module, callers[name])
        return {check.source for check in found.failing}

    now = {each: failing(replace(candidate.program, focus=()), each) for each in callers}
    failed = (name for name in callers if now[name])
    names = [f"`{n}`" for n in failed if f"`{n}`" in said or now[n] - failing(Program(""), n)]
    return [Why.BREAKS_CALLERS.of(listed(names))] if names else []
