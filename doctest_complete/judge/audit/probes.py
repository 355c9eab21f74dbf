"""Vary a function's examples, in search of one that a surviving bug would fail."""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, zip_longest
from typing import TypeVar

from doctest_complete.claims.inputs import is_edge, literal_call, on_instance, set_up_for, vary
from doctest_complete.claims.inputs.aimed import aimed, flagged
from doctest_complete.claims.inputs.patterns import Pattern
from doctest_complete.holes.target import Layout, Target
from doctest_complete.judge.audit.rig import Script
from doctest_complete.judge.audit.sites import FunctionSite
from doctest_complete.source.bindings import tree_of
from doctest_complete.source.syntax import parse_expression
from doctest_complete.values import Example
from doctest_complete.values.words import mentions

MOST_PROBES = 80
_VARIED = 12
#: These show all of a value, and a float's last digits with it.
_SHOWING = ("print(", "str(", "repr(")

Item = TypeVar("Item")


def probes(site: FunctionSite, scripts: Sequence[Script], *, whole: bool = False) -> list[Script]:
    """Scripts like the given ones, each with one call changed. The risky ones come last.

    If `whole`, the ``len`` of ``len(f(2))`` stays, so that no more is asked than before.
    """
    added = [new for script in scripts for new in _calling(site, script)]
    places = ((script, at) for script in (*scripts, *added) for at in range(len(script)))
    varied = (_from_example(site, script, at, whole) for script, at in places)
    found = islice(dict.fromkeys(_in_turn([added, *varied])), MOST_PROBES)
    return sorted(found, key=lambda probe: any(is_edge(example.source) for example in probe))


def script_for(call: str) -> Script:
    return tuple(Example(source, origin="observed") for source in (*set_up_for([call]), call))


def _calling(site: FunctionSite, script: Script) -> Iterator[Script]:
    """For a method that no example calls: the script, with a call on each of its instances."""
    holder, _, name = site.name.rpartition(".")
    if not holder or any(mentions(example.source, name) for example in script):
        return
    for example in script:
        variable, _, value = (part.strip() for part in example.source.partition("="))
        if variable.isidentifier() and value.startswith(f"{holder}("):
            call = Example(on_instance(_target(site, name), variable), origin="observed")
            # What a method that returns nothing did shows in what the examples look at.
            looks = [replace(each, want="", origin="observed") for each in script if each.want]
            yield (*script, call, *looks[-1:])


def _from_example(site: FunctionSite, script: Script, at: int, whole: bool) -> Iterator[Script]:
    source = ast.unparse(tree_of(script[at].source))
    called = [name for name in re.findall(r"(\w+)\(", source) if not hasattr(builtins, name)]
    own = site.name.rpartition(".")[2]
    # A method depends on what its instance was given before, so any call is worth varying.
    name = own if own in called else next(iter(called), "")
    if (pattern := Pattern.read(source, name)) is None:
        return
    target = _target(site, name)
    ways = (
        aimed(pattern, target, [site.definition, *(tree_of(example.source) for example in script)]),
        vary([pattern.source], target, seed=at, limit=_VARIED),
        flagged(pattern.source, target),
    )
    is_call = isinstance(parse_expression(source), ast.Call)
    is_wrapped = is_call and source != pattern.source and not source.startswith(_SHOWING)
    for call in _in_turn(ways):
        if name == own and literal_call(call, target) and not (whole and is_wrapped):
            yield script_for(call)
        else:
            changed = Example(source.replace(pattern.source, call, 1), origin="observed")
            yield (*script[:at], changed, *script[at + 1 :])


def _in_turn(sources: Iterable[Iterable[Item]]) -> Iterator[Item]:
    return filter(None, chain.from_iterable(zip_longest(*sources)))


def _target(site: FunctionSite, entry: str) -> Target:
    return Target(
        prompt=site.source,
        task_type="FUNCTION_BODY",
        layout=Layout(),
        key=site.name,
        qualname=site.name,
        owner="module",
        entry=entry,
        skeleton=site.source,
        def_line=site.definition.lineno,
        before="",
        after="",
        shown="",
        header=ast.unparse(site.definition.args),
        prose=(ast.get_docstring(site.definition) or "").partition(">>>")[0],
    )
