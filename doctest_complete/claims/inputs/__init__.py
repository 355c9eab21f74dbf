"""Cheap inputs that tell candidates apart. People read them too, so they stay small."""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import cycle, islice, product
from random import Random

from doctest_complete.claims.inputs.patterns import (
    Pattern,
    literal_arguments,
    own_call,
    with_keyword,
)
from doctest_complete.claims.inputs.samples import guessed
from doctest_complete.claims.inputs.variations import Promises, Variation, doubts, edges
from doctest_complete.claims.trees import nodes_in, value_of
from doctest_complete.holes.signature import Parameter, signature_of, words_of
from doctest_complete.holes.target import Target
from doctest_complete.source.bindings import free_names, tree_of
from doctest_complete.source.imports import USUAL_IMPORTS
from doctest_complete.source.syntax import Definition, parse, parse_expression
from doctest_complete.values import Context, Variable
from doctest_complete.values.words import has_any

_ORDERED = (
    "sorted",
    "ascending",
    "descending",
    "increasing",
    "binary search",
    "bisect",
    "merge",
    "range",
)
_DISTINCT = ("distinct", "unique", "permutation")
_MOST_CHOICES = 30
_IMPORTS = {"asyncio": "import asyncio", **USUAL_IMPORTS}


def vary(calls: Sequence[str], target: Target, *, seed: int, limit: int) -> tuple[str, ...]:
    """Up to `limit` new calls like the given ones. A quarter at most are edge cases, and last."""
    patterns = [pattern for call in calls if (pattern := Pattern.read(call, target.entry))]
    promises = promised(target, patterns)
    seen = {pattern.fill(pattern.values) for pattern in patterns}

    def unseen(made: Iterable[str], most: int) -> list[str]:
        new = [call for call in dict.fromkeys(made) if call not in seen][:most]
        seen.update(new)
        return new

    usual = [pattern for pattern in patterns if not is_edge(pattern.source)] or patterns
    few = limit // 4
    risky = unseen((p.fill(new) for p in patterns[:2] for new in edges(p.values, promises)), few)
    doubtful = unseen((p.fill(new) for p in usual[:1] for new in doubts(p.values, promises)), few)
    found = unseen(_at_random(usual, promises, Random(seed), limit), limit - len(risky + doubtful))
    return tuple(sorted(found + doubtful + risky, key=is_edge))


def _at_random(
    patterns: Sequence[Pattern], promises: Promises, random: Random, limit: int
) -> Iterator[str]:
    for turn, pattern in enumerate(islice(cycle(patterns), limit * 3)):
        # An example is often in order by chance, so later turns try other orders, unless
        # the description speaks of order.
        kept = replace(promises, ordered=True) if turn < max(1, limit // 4) else promises
        yield pattern.fill(Variation(random, kept).arguments(pattern.values))


def from_signature(target: Target, context: Context, *, seed: int, limit: int) -> tuple[str, ...]:
    """Calls made from annotations, defaults, parameters' names and the notebook's variables."""
    calls = dict.fromkeys((_call(target, ()), on_variables(target, context.variables)))
    first = list(filter(None, calls))[:limit]
    return (*first, *vary(first, target, seed=seed, limit=limit - len(first)))


def on_instance(method: Target, instance: str) -> str:
    """A call of a method, with a guess at each argument that it needs."""
    needed = (each for each in signature_of(method).parameters if each.default is None)
    arguments = {each: _argument(each) or "2" for each in needed if not each.starred}
    spelt = (f"{p.name}={text}" if p.keyword_only else text for p, text in arguments.items())
    is_property = "property" in signature_of(method).decorators
    return f"{instance}.{method.name}" + ("" if is_property else f"({', '.join(spelt)})")


def on_variables(target: Target, variables: Sequence[Variable]) -> str:
    """A call that passes some of the notebook's own variables, or "" where none fits."""
    call = _call(target, variables)
    return "" if call == _call(target, ()) else call


def on_table(target: Target, table: Variable, options: Mapping[str, Sequence[str]]) -> list[str]:
    """Calls that pass the table, and one of its `options` to each parameter that has such."""
    choices = (each for each in product(*options.values()) if len(set(each)) == len(each))
    given = (dict(zip(options, each, strict=True)) for each in islice(choices, _MOST_CHOICES))
    calls = (_call(target, [table], arguments) for arguments in given)
    return [call for call in calls if table.name in free_names(tree_of(call))]


def with_new_arguments(calls: Iterable[str], old: Target, new: Target) -> Iterator[str]:
    """Some of the calls, each with a value for a parameter that only the `new` target has."""
    known = {parameter.name for parameter in signature_of(old).parameters}
    added = [each for each in signature_of(new).parameters if each.name not in known]
    plain = [call for call in calls if own_call(parse_expression(call), new.entry)]
    for call, parameter in product([c for c in plain if c.startswith(f"{new.entry}(")][:2], added):
        if value := _unusual(parameter):
            yield with_keyword(call, new.entry, parameter.name, value)


def literal_call(source: str, target: Target) -> bool:
    """Whether the source is one call of the target that needs no more than `set_up_for` gives."""
    tree = parse_expression(source)
    if tree is None or not own_call(tree, target.entry):
        return False
    signature = signature_of(target)
    defined = (node.name for node in signature.module.body if isinstance(node, Definition))
    known = {*dir(builtins), *signature.imports, *defined, *_IMPORTS}
    return free_names(tree) <= known


def calls_in(source: str, target: Target) -> list[str]:
    """The calls of the target in some code that can be made by themselves."""
    nodes = nodes_in(parse(source), ast.Call)
    calls = (ast.unparse(node) for node in nodes if own_call(node, target.entry))
    return [call for call in calls if literal_call(call, target)]


def set_up_for(calls: Iterable[str]) -> tuple[str, ...]:
    """What has to run before calls that need no variable.

    >>> set_up_for(["f(1)"]), set_up_for(["asyncio.run(f(np.ones(1)))"])
    ((), ('import asyncio', 'import numpy as np'))
    """
    read = set().union(*(free_names(tree_of(call)) for call in calls if "." in call))
    return tuple(statement for name, statement in _IMPORTS.items() if name in read)


@lru_cache(maxsize=256)
def is_edge(call: str) -> bool:
    """Whether an argument is empty, zero, negative or None, or a list of one item.

    >>> is_edge("f([], 2)"), is_edge("list(f(n=-1))"), is_edge("f([[1]])"), is_edge("f([0, -1])")
    (True, True, True, False)
    """
    return any(_is_least(value) for _, value in literal_arguments(parse(call)))


def _is_least(value: object) -> bool:
    if isinstance(value, list | tuple):
        return len(value) < 2
    if isinstance(value, int | float) and not isinstance(value, bool):
        return value <= 0
    return not value and value is not False


def promised(target: Target, patterns: Sequence[Pattern]) -> Promises:
    parameters = signature_of(target).parameters
    names = " ".join([target.name, *(parameter.name for parameter in parameters)])
    said = " ".join([*words_of(names), target.prose.lower()])
    quoted = re.findall(r"""["'`]([^"'`\s]+)["'`]""", f"{target.prose} {target.header}")
    # What the user never varied from one example to the next, such as a unit, may be a mode.
    strings = [{v for v in pattern.values if isinstance(v, str)} for pattern in patterns]
    constant = set.intersection(*strings) if len({p.source for p in patterns}) > 1 else set()
    keywords = frozenset([*quoted, *constant]).union(*(each.keywords for each in patterns))
    return Promises(has_any(said, _ORDERED), has_any(said, _DISTINCT), keywords)


def _call(target: Target, variables: Sequence[Variable], given: Mapping[str, str] = {}) -> str:
    """A call with an argument for each parameter that needs one, or "" where one is not known."""
    signature = signature_of(target)
    needs_instance = signature.is_method and "classmethod" not in signature.decorators
    if signature.function is None or target.entry != target.qualname or needs_instance:
        return ""
    unused = list(variables)
    arguments: list[str] = []
    for parameter in signature.parameters:
        kind = ast.unparse(parameter.annotation).lower() if parameter.annotation else ""
        fitting = [v for v in unused if not kind or v.type_name.lower() in kind]
        text = given.get(parameter.name) or _argument(parameter)
        is_open = parameter.default is None and parameter.name not in given
        if fitting and is_open and (not arguments or not text or given):
            unused.remove(fitting[0])
            text = fitting[0].name
        if not text and parameter.default is None:
            return ""
        by_name = parameter.keyword_only or parameter.default is not None
        if text:
            arguments.append(f"{parameter.name}={text}" if by_name else text)
    call = f"{target.entry}({', '.join(arguments)})"
    return f"asyncio.run({call})" if isinstance(signature.function, ast.AsyncFunctionDef) else call


def _argument(parameter: Parameter) -> str:
    """A literal that suits the parameter, or "" where none is known or none is needed."""
    match parameter.default:
        case ast.Constant(int() | float() as number) if not parameter.positional_only:
            return repr(number)
        case None:
            return guessed("" if parameter.starred else parameter.name, parameter.annotation)
    return ""


def _unusual(parameter: Parameter) -> str:
    """A literal for the parameter that is not its default, or "" where none is known."""
    match value_of(parameter.default):
        case bool(switch):
            return repr(not switch)
        case int(number) | float(number):
            return repr(number + 1)
        case str():
            return "'+'"
    return "" if parameter.starred else guessed(parameter.name, parameter.annotation)
