"""Doctests for a function that is already written: what it does today, where bugs would show."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

from doctest_complete.claims.inputs import from_signature
from doctest_complete.claims.stated.laws import obeyed
from doctest_complete.holes.placement import program
from doctest_complete.holes.target import Target
from doctest_complete.judge.audit.mutants import MOST_MUTANTS, evenly, mutants
from doctest_complete.judge.audit.probes import probes, script_for
from doctest_complete.judge.audit.proposals import Home, Proposer
from doctest_complete.judge.audit.rig import Rig, Script
from doctest_complete.judge.audit.sites import FunctionSite
from doctest_complete.source.syntax import Function, definitions, parse
from doctest_complete.values import Context, Example
from doctest_complete.values.trials import Runner

FEWEST, MOST = 2, 6
#: A seed that needs more loop turns and calls than this is too slow for an example.
SEED_STEPS = 100_000


@dataclass(frozen=True)
class Doctests:
    #: To go after the docstring's own examples. Empty where no call gave a lasting output.
    examples: tuple[Example, ...] = ()
    #: The planted bugs that these and the docstring's own catch.
    caught: int = 0
    planted: int = 0


def propose_doctests(
    target: Target,
    context: Context,
    runner: Runner,
    timeout: float,
    seeds: Sequence[str] = (),
    functions: Sequence[str] = (),
) -> Doctests:
    """Observed examples for `target.body`. `seeds` are calls to start from, such as ``f(2)``.

    The notebook's `functions` are tried as its inverse, in search of a law to propose.
    The runner has to be a guarded one, since it is given code with bugs in it.
    """
    if (site := _site(target)) is None:
        return Doctests()
    bugs = evenly(mutants(site.source, site.definition), MOST_MUTANTS)
    own = tuple(example for example in target.examples if example.form == "doctest")
    home, rig = Home(target.qualname, own), Rig(runner, site, timeout)
    calls = dict.fromkeys((*seeds, *from_signature(target, context, seed=0, limit=4)))
    usual = Proposer(replace(rig, steps=SEED_STEPS), home, list(map(script_for, calls))).usable
    # Examples of the user's that fail today show no bug.
    calibrated = rig.calibrated([own])
    rig = replace(calibrated or rig, steps=max(SEED_STEPS, calibrated.steps if calibrated else 0))
    left = [bug for bug in bugs if not (calibrated and own) or rig.passes(own, bug)]

    known = {example.source for example in own if example.want}
    candidates = dict.fromkeys((*usual, *probes(site, [own, *usual])))
    search = Proposer(
        rig, home, [script for script in candidates if script[-1].source not in known]
    )
    for _, caught in islice(search.catch(left), MOST):
        left = [bug for bug in left if bug not in caught]
    _top_up(search, home, FEWEST - len(known))
    added = tuple(example for script in home.added for example in script)
    law = obeyed(target, target.body or "", runner, timeout, added, functions)
    if law and rig.passes(own + added + law):
        home.added.append(law)
    examples = (replace(e, origin="observed") for script in home.added for e in script)
    return Doctests(tuple(examples), len(bugs) - len(left), len(bugs))


def _top_up(search: Proposer, home: Home, wanted: int) -> None:
    """A reader wants to see a usual call, even if it catches nothing more."""
    for candidate in [script for script in search.usable if script[-1].want][:MOST]:
        is_new = all(candidate[-1].source != script[-1].source for script in home.added)
        if len(home.added) < wanted and is_new:
            script: Script = search.in_place(candidate)
            home.added += [script] if script else []


def _site(target: Target) -> FunctionSite | None:
    module = program(target, target.body or "")
    tree, line = parse(module.source), min(module.new_lines)
    for *_, node in definitions(tree) if tree else ():
        holds_body = node.lineno <= line <= (node.end_lineno or 0)
        if isinstance(node, Function) and node.name == target.name and holds_body:
            return FunctionSite(target.qualname, module.source, node, module.filename)
    return None
