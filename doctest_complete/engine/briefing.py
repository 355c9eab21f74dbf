"""How a job's contract is put to the model."""

from __future__ import annotations

from doctest_complete.claims import contract as contracts
from doctest_complete.claims.stated import as_doctest
from doctest_complete.engine.job import Job
from doctest_complete.holes.delivery import with_examples
from doctest_complete.prompts.function import Prompts

#: Reading costs time, and an example that is not shown still drives repair when it fails.
MOST_SHOWN = 6


def prompts_for(job: Job, continues: bool) -> Prompts:
    """A plain assert is shown as a doctest, the form that a small model knows best."""
    target, stated = job.target, contracts.from_prompt(job).stated[:MOST_SHOWN]
    doctests = {each: found for each in stated if (found := as_doctest(each.source))}
    if doctests:
        target = job.with_prompt(with_examples(target, list(doctests.values()))).target
    others = tuple(each for each in stated if each not in doctests)
    settings = job.settings
    return Prompts(
        target, job.context.preamble, settings.hint, settings.guidance, continues, others
    )
