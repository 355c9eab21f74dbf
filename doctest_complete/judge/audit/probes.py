"""Vary a function's examples, in search of one that a surviving bug would fail."""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, zip_longest

from doctest_complete.claims.inputs import is_edge, literal_call, on_instance, set_up_for, vary
from doctest_complete.claims.inputs.patterns import Pattern
from doctest_complete.holes.target import Layout, Target
from doctest_complete.judge.audit.rig import Script
from doctest_complete.judge.audit.sites import FunctionSite
from doctest_complete.source.syntax import Function, parse
from doctest_complete.values import Example
from doctest_complete.values.words import mentions

MOST_PROBES = 80
_VARIED = 12


def probes(site: FunctionSite, scripts: Sequence[Script]) -> list[Script]:
    """Scripts like the given ones, each with one call changed. The risky ones come last."""
    given = len(scripts)
    scripts = [*scripts, *(new for script in scripts for new in _calling(site, script))]
    sources = [_from_example(site, script, at) for script in scripts for at in range(len(script))]
    sources.insert(0, iter(scripts[given:]))
    in_turn = (probe for probe in chain.from_iterable(zip_longest(*sources)) if probe)
    found = islice(dict.fromkeys(in_turn), MOST_PROBES)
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


def _from_example(site: FunctionSite, script: Script, at: int) -> Iterator[Script]:
    tree = parse(script[at].source)
    source = ast.unparse(tree) if tree else ""
    called = [name for name in re.findall(r"(\w+)\(", source) if not hasattr(builtins, name)]
    own = site.name.rpartition(".")[2]
    # A method depends on what its instance was given before, so any call is worth varying.
    for name in [own] if own in called else called[:1]:
        pattern = Pattern.read(source, name)
        if pattern is None:
            continue
        target = _target(site, name)
        varied = vary([pattern.source], target, seed=at, limit=_VARIED)
        aimed = _aimed(pattern, _telling_numbers(site, script))
        flagged = _flagged(pattern.source, site.definition)
        for call in filter(None, chain(*zip_longest(aimed, varied, flagged))):
            if name == own and literal_call(call, target):
                yield script_for(call)
            else:
                changed = Example(source.replace(pattern.source, call, 1), origin="observed")
                yield (*script[:at], changed, *script[at + 1 :])


def _telling_numbers(site: FunctionSite, script: Script) -> list[float]:
    """The numbers in the code and in its examples, and their neighbours."""
    trees = [site.definition, *filter(None, (parse(example.source) for example in script))]
    values = [node.value for t in trees for node in ast.walk(t) if isinstance(node, ast.Constant)]
    numbers = [n for n in values if isinstance(n, int | float) and not isinstance(n, bool)]
    return list(dict.fromkeys(number + step for step in (0, 1, -1) for number in numbers))


def _aimed(pattern: Pattern, numbers: list[float]) -> Iterator[str]:
    """Calls with one argument changed to where bugs tend to show."""
    changes = [(at, new) for at, old in enumerate(pattern.values) for new in _roughened(old)]
    for number in numbers:
        for at, old in enumerate(pattern.values):
            changes += [(at, new) for new in _reaching(old, number)]
    for at, new in changes:
        yield pattern.fill([*pattern.values[:at], new, *pattern.values[at + 1 :]])


def _roughened(value: object) -> list[object]:
    """The value with spaces, in another case, out of order, or with an item twice."""
    if isinstance(value, str):
        return [f" {value} ", value.swapcase()] if value else ["a", " Ab a "]
    if isinstance(value, list):
        return [[*value[::-1], value[-1]]] if value else [[2, 1, 2], ["b", "a", "b"]]
    return []


def _flagged(source: str, function: Function) -> Iterator[str]:
    """The call, with each switch that it leaves at its default thrown."""
    args = function.args
    by_position = zip(reversed(args.args), reversed(args.defaults), strict=False)
    for parameter, default in (*by_position, *zip(args.kwonlyargs, args.kw_defaults, strict=True)):
        if isinstance(default, ast.Constant) and isinstance(default.value, bool):
            tree = ast.parse(source)
            for call in ast.walk(tree):
                if isinstance(call, ast.Call) and ast.unparse(call.func).endswith(function.name):
                    others = [each for each in call.keywords if each.arg != parameter.arg]
                    thrown = ast.keyword(parameter.arg, ast.Constant(not default.value))
                    call.keywords = [*others, thrown]
            yield ast.unparse(tree)


def _reaching(value: object, number: float) -> Iterator[object]:
    """The value, changed so that it, an item of it, or its length is the number."""
    if type(value) is type(number) or type(value) is float:
        yield number if type(value) is int else float(number)
    elif isinstance(value, list | tuple | str) and value:
        if isinstance(value, list) and type(value[-1]) in (int, float):
            yield [*value[:-1], number]
        if isinstance(number, int) and 0 <= number <= 20:
            yield (value * number)[:number]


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
