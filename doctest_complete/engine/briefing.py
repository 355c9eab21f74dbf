"""How a job's contract is put to the model."""

from __future__ import annotations

import ast

from doctest_complete.dialogue.prompts import Prompts
from doctest_complete.engine import contract as contracts
from doctest_complete.engine.job import Job
from doctest_complete.source.bindings import free_names, tree_of
from doctest_complete.target.delivery import with_examples
from doctest_complete.values import Example

#: Reading costs time, and an example that is not shown still drives repair when it fails.
MOST_SHOWN = 6


def prompts_for(job: Job, continues: bool) -> Prompts:
    """A plain assert is shown as a doctest, the form that a small model knows best."""
    target, stated = job.target, contracts.from_prompt(job).stated[:MOST_SHOWN]
    doctests = {each: found for each in stated if (found := _shown_as_doctest(each, target.name))}
    if doctests:
        target = job.with_prompt(with_examples(target, list(doctests.values()))).target
    others = tuple(each for each in stated if each not in doctests)
    settings = job.settings
    return Prompts(
        target, job.context.preamble, settings.hint, settings.guidance, continues, others
    )


def _shown_as_doctest(example: Example, name: str) -> Example | None:
    match tree_of(example.source).body:
        case [ast.Assert(ast.Compare(ast.Call(ast.Name(called)) as call, [ast.Eq()], [value]))]:
            if called == name and not free_names(ast.Expression(value)):
                return Example(ast.unparse(call), ast.unparse(value))
    return None
