"""Turn a step into a function, with a doctest on a few rows, and the line that calls it."""

from __future__ import annotations

import ast
import keyword
import random
import re
import textwrap
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from doctest_complete.holes.cell import tree_in
from doctest_complete.runner import options
from doctest_complete.source.bindings import bound_names, changed_names, own_nodes, root_name
from doctest_complete.source.examples import on_your_data, spelt
from doctest_complete.source.flow import Flow
from doctest_complete.source.syntax import Import, as_module
from doctest_complete.tables import excerpt, frames
from doctest_complete.tables.data import literal
from doctest_complete.tables.deciding import AS_FUNCTION, Wish
from doctest_complete.tables.likeness import fingerprint
from doctest_complete.tables.scene import Scene
from doctest_complete.tables.statements import changed_by_call
from doctest_complete.values import Example
from doctest_complete.values.attempts import Check
from doctest_complete.values.trials import report
from doctest_complete.values.words import listed, words_in

if TYPE_CHECKING:
    from doctest_complete.engine.steps.trials import Trials

_FILLER = words_in(
    """a all an and are as at by column each for from has i in is it no not now of on or per show
    the to with"""
)
_Assignment = ast.Assign | ast.AugAssign | ast.AnnAssign | ast.Delete
_MINUTE = "%H:%M:"
EXAMPLE_ROWS = 4
#: Other choices of rows to try, where the telling ones give nothing to show.
RETRIES = 12
NO_EXAMPLE = "No few rows gave an outcome that could be a doctest. Add one of your own."
NOT_KEPT = "Unlike the step, the function does not set or change {} in the notebook."


def made(
    code: str, name: str, rivals: Sequence[str], wish: Wish, scene: Scene, trials: Trials
) -> tuple[str, tuple[Check, ...], tuple[str, ...]]:
    """The cell, its doctest and warnings. The doctest's rows tell it from any `rivals`."""
    tree = tree_in(code)
    imports = [ast.unparse(node) for node in tree.body if isinstance(node, Import)]
    tree.body = [node for node in tree.body if not isinstance(node, Import)]
    parameters = [variable for variable in _read_first(tree) if variable in scene.variables]
    is_elsewhere = AS_FUNCTION.fullmatch(wish.words) is not None
    words = (scene.last_words or _told_by(tree)) if is_elsewhere else wish.words
    name = name or _name(words, parameters, scene)
    body, outcome = _body(tree, parameters, scene)
    call = f"{name}({', '.join(parameters)})"
    summary = f"{words[:1].upper()}{words[1:].rstrip('.?')}.".replace('"', "'")

    def cell(docstring: str) -> str:
        prefix = "r" if "\\" in docstring else ""
        quoted = f'{prefix}"""{docstring}"""'
        text = f"def {call}:\n{textwrap.indent(quoted, '    ')}\n{textwrap.indent(body, '    ')}"
        return "\n\n\n".join(filter(None, ["\n".join(imports), text]))

    uses = "\n".join([*parameters, *rivals])
    asked = report(example_for, name, parameters, body, rivals, uses=uses)
    checks = _doctest(cell(summary), asked, trials)
    lines = "\n".join(row for c in checks for row in spelt(Example(c.source, c.want, c.origin)))
    use = f"{outcome} = {call}\n{outcome}" if outcome else call
    if is_elsewhere and not changed_names(as_module(*_effective(tree))).isdisjoint(parameters):
        use = f"# In place of the step's own cell: {f'{outcome} = ' if outcome else ''}{call}"
    text = cell(f"{summary}\n\n{lines}\n" if checks else summary)
    lost = [f"`{each}`" for each in sorted(_left_by(tree, scene) - set(words_in(outcome)))]
    warnings = ("" if checks else NO_EXAMPLE, NOT_KEPT.format(listed(lost)) if lost else "")
    return f"{text}\n\n\n{use}", checks, tuple(filter(None, warnings))


def _left_by(tree: ast.Module, scene: Scene) -> set[str]:
    """The variables that the step assigns, and the data that it changes. A loop's own are none."""
    nodes = list(own_nodes(tree))
    assigned = as_module(*(n for n in nodes if isinstance(n, _Assignment)))
    changed = changed_names(assigned) | {changed_by_call(node, scene) for node in nodes}
    return bound_names(assigned) | (changed & scene.data)


def _effective(tree: ast.Module) -> list[ast.stmt]:
    """Its statements, without a last one that only shows the outcome."""
    return tree.body[:-1] if tree.body and isinstance(tree.body[-1], ast.Expr) else tree.body


def _told_by(tree: ast.Module) -> str:
    """Words for code that came with none.

    >>> _told_by(ast.parse("t['net'] = t.gross / 1.2"))
    'set net'
    >>> _told_by(ast.parse("t.groupby('shop')['units'].mean()"))
    'mean of shop and units'
    """
    nodes = sorted(
        (node for node in ast.walk(tree) if isinstance(node, ast.expr)),
        key=lambda node: (node.end_lineno, node.end_col_offset),
    )
    stored = [n.slice for n in nodes if isinstance(n, ast.Subscript) and type(n.ctx) is ast.Store]
    texts = [n.value for n in stored or nodes if isinstance(n, ast.Constant)]
    columns = list(dict.fromkeys(text for text in texts if isinstance(text, str)))
    calls = [getattr(n.func, "attr", "") for n in nodes if isinstance(n, ast.Call)]
    verb = "set" if stored else "".join(calls[-1:]) or "select"
    return f"{verb}{' ' if stored else ' of '}{listed(columns)}" if columns else f"{verb} the data"


def example_for(
    names: dict[str, Any], name: str, parameters: Sequence[str], code: str, rivals: Sequence[str]
) -> tuple[str, ...]:
    """In a trial: the statements of a doctest whose outcome has something to show."""
    arguments = {parameter: names[parameter] for parameter in parameters}
    tree = ast.parse("\n".join([code, *rivals]))
    literals = [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)]
    mentioned = {*words_in(ast.unparse(tree)), *map(str, literals)}
    tables = [value for value in arguments.values() if frames.library(value)]
    columns = [field.name for table in tables for field in frames.fields(table)]
    mentioned.update(each for each in columns if columns.count(each) > 1)  # A join needs them.
    imports = sorted({excerpt.IMPORTS[frames.library(table)] for table in tables})
    call, found = f"{name}({', '.join(arguments)})", list[tuple[int, tuple[str, ...]]]()
    for attempt in range(RETRIES):
        lines = [*imports, *_arguments(arguments, mentioned if attempt % 4 < 3 else None, attempt)]
        with suppress(Exception):
            value = _outcome(names, lines, call)
            if hasattr(value, "has_data"):
                return (*lines, f"{call}.has_data()")
            if _is_by_chance(names, lines, call):
                return ()
            if len(value) if frames.library(value) else value and not _is_undefined(value):
                directive = "  # doctest: +NORMALIZE_WHITESPACE" if "\n" in str(value) else ""
                alike = sum(_gives(names, lines, rival, value) for rival in rivals)
                found.append((alike, (*lines, f"print({call}){directive}")))
                if not alike:
                    break
    return min(found, key=lambda each: each[0], default=(0, ()))[1]


def _is_undefined(value: Any) -> bool:
    return all(
        str(each) in ("nan", "NaT") for each in (value if isinstance(value, tuple) else [value])
    )


def _is_by_chance(names: Mapping[str, Any], lines: Sequence[str], code: str) -> bool:
    """Code that moves a random generator on may give one outcome twice by luck."""
    before, first = options.capture({}, options.GENERATORS), str(_outcome(names, lines, code))
    runs = RETRIES if options.capture({}, options.GENERATORS) != before else 0
    return any(str(_outcome(names, lines, code)) != first for _ in range(runs))


def _outcome(names: Mapping[str, Any], lines: Sequence[str], code: str) -> Any:
    """The value in which the code ends, after the lines."""
    *rest, last = map(ast.unparse, ast.parse(code).body)
    scope = dict(names)
    exec("\n".join([*lines, *rest]), scope)
    return eval(last, scope)


def _gives(names: Mapping[str, Any], lines: Sequence[str], code: str, value: Any) -> bool:
    """Whether the code has the same data for its outcome, whatever their types."""
    with suppress(Exception):
        outcomes = (value, _outcome(names, lines, code))
        data = (
            [f.values() for f in (*frames.index_fields(o), *frames.fields(o))] or [o]
            for o in outcomes
        )
        return len(set(map(fingerprint, data))) == 1
    return False


def _doctest(definition: str, asked: Example, trials: Trials) -> tuple[Check, ...]:
    """The statements that `asked` reports, each with its output."""
    sources = trials.run(definition, (asked,)).outcomes[0].value or ()
    # The last is run twice, since an output that varies can be no doctest.
    started = time.strftime(_MINUTE)
    outcomes = trials.run(definition, tuple(map(Example, sources * 2))).outcomes
    first, second = outcomes[: len(sources)], outcomes[len(sources) :]
    is_steady = [o.got for o in first] == [o.got for o in second]
    clock = started, time.strftime(_MINUTE)
    is_steady &= not any(t in o.got and t not in "".join(sources) for o in first for t in clock)
    if not is_steady or any(
        o.fault or o.masked or o.shows_address or '"""' in o.got for o in first
    ):
        return ()
    wants = ("\n".join(map(str.rstrip, outcome.got.split("\n"))) for outcome in first)
    marked = (s if s.startswith("import ") else on_your_data(Example(s)).source for s in sources)
    return tuple(
        Check(source, want, "observed", True, want)
        for source, want in zip(marked, wants, strict=True)
    )


def _arguments(values: Mapping[str, Any], columns: set[str] | None, attempt: int) -> Iterator[str]:
    """A later table gets rows that share a key with those of the first."""
    keys: dict[str, list[Any]] = {}
    for name, value in values.items():
        if not frames.library(value):
            few = value[:EXAMPLE_ROWS] if type(value) in (list, tuple) else value
            yield f"{name} = {literal(few, 300)}"
            continue
        rows = excerpt.varied_rows(value, columns, EXAMPLE_ROWS)
        if attempt:
            rows = sorted(random.Random(attempt).sample(range(len(value)), len(rows)))
        for field in frames.fields(value):
            if field.name in keys:
                shared = [n for n, key in enumerate(field.values()) if key in keys[field.name]]
                rows = shared[:EXAMPLE_ROWS] or rows
                break
        keys = {field.name: field.values(rows) for field in frames.fields(value)} | keys
        yield f"{name} = {excerpt.spelt(value, rows, columns)}"


def _read_first(tree: ast.Module) -> list[str]:
    r"""The names that are read before they are bound, in the order in which they appear.

    >>> _read_first(ast.parse("t = t.merge(u)\nv = t.x\nv + w"))
    ['t', 'u', 'w']
    """
    inputs = Flow(tree.body).inputs
    return [name for name in dict.fromkeys(words_in(ast.unparse(tree))) if name in inputs]


def _body(tree: ast.Module, parameters: Sequence[str], scene: Scene) -> tuple[str, str]:
    """The statements, on copies of what they change, and the names that their outcome had."""
    *rest, last = [ast.unparse(node) for node in tree.body] or ["pass"]
    changed = changed_names(ast.Module(tree.body[:-1], []))
    # A parameter that has been bound anew is the caller's no longer.
    work = map(as_module, reversed(tree.body[:-1]))
    first = {name: each for each in work for name in changed_names(each)}
    in_place = [
        n for n in parameters if n in changed & scene.data and n not in bound_names(first[n])
    ]
    copies = [f"{name} = {name}.copy()" for name in in_place]
    if not tree.body or not isinstance(tree.body[-1], ast.Expr):
        return "\n".join([*copies, *rest, last]), ""
    match tree.body[-1].value:
        case ast.Call(ast.Name("print"), [printed], []):
            last = ast.unparse(printed)
    shown = last.removeprefix("(").removesuffix(")")
    outcome = shown if changed.issuperset(shown.split(", ")) else ""
    if root_name(tree.body[-1].value) == "plt":
        rest, last = rest if last == "plt.show()" else [*rest, last], "plt.gca()"
    return "\n".join([*copies, *rest, f"return {last}"]), outcome


def _name(words: str, parameters: Sequence[str], scene: Scene) -> str:
    """The first words that say something."""
    dull = {*_FILLER, *parameters}
    parts = [word for word in re.findall(r"[a-z][a-z_\d]*", words.lower()) if word not in dull]
    name = "_".join(parts[:3]) or "step"
    while name in scene.names or keyword.iskeyword(name) or "_" not in name:
        name += "_step"
    return name
