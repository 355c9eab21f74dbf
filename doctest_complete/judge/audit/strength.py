"""Count the planted bugs that a subject's examples catch, and find examples for the rest."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping, Sequence

from doctest_complete.judge.audit.mutants import MOST_MUTANTS, Mutant, evenly, mutants
from doctest_complete.judge.audit.probes import probes
from doctest_complete.judge.audit.proposals import Home, Proposer
from doctest_complete.judge.audit.report import Strength, Survivors
from doctest_complete.judge.audit.rig import Rig, Script
from doctest_complete.judge.audit.sites import FunctionSite
from doctest_complete.source.docstring import Docstring
from doctest_complete.source.syntax import definitions
from doctest_complete.values.trials import Runner


def measure(
    sites: Sequence[FunctionSite],
    scripts: Mapping[str, Script],
    runner: Runner,
    timeout: float,
    *,
    propose: bool = True,
) -> Strength | str:
    """The strength of scripts that pass, or why it cannot be measured.

    Each script is under the name of what has it in its docstring.
    """
    bugs = [(site, mutant) for site in sites for mutant in mutants(site.source, site.definition)]
    if not (planted := evenly(bugs, MOST_MUTANTS)):
        return "there is nothing in it to change" if sites else "its source is not available"
    homes = [Home(name, script, _quotes(name, sites)) for name, script in scripts.items() if script]
    gaps: list[Survivors] = []
    for site in sites:
        if not (own := [mutant for place, mutant in planted if place is site]):
            continue
        homes.sort(key=lambda home: home.name != site.name)
        rig = Rig(runner, site, timeout).calibrated(home.script for home in homes)
        if rig is None:
            return "its examples do not pass on a copy of the notebook's names"
        left = [bug for bug in own if all(rig.passes(home.script, bug) for home in homes)]
        gaps += _gaps(left, rig, homes if propose else ())
    return Strength(len(planted), tuple(gaps))


def _gaps(left: list[Mutant], rig: Rig, homes: Sequence[Home]) -> Iterator[Survivors]:
    name = rig.site.name
    for home in homes:
        if left and (candidates := probes(rig.site, [home.script])):
            for script, caught in Proposer(rig, home, candidates).catch(left):
                reached = any(map(rig.reaches, caught))
                yield Survivors(name, tuple(caught), reached, home.text(script), home.name)
                left = [bug for bug in left if bug not in caught]
    for reached in (False, True):
        if some := tuple(bug for bug in left if rig.reaches(bug) == reached):
            yield Survivors(name, some, reached)


def _quotes(name: str, sites: Sequence[FunctionSite]) -> Docstring:
    """How the docstring of the function or class of that name is quoted."""
    for site in sorted(sites, key=lambda site: site.name != name):
        own = [site.definition] if site.name == name else []
        named = (
            n for *_, n in definitions(ast.parse(site.source)) if n.name == name.split(".")[-1]
        )
        for node in (*own, *named):
            if found := Docstring.read(ast.get_source_segment(site.source, node.body[0]) or ""):
                return found
    return Docstring()
