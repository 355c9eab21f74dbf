"""Which labels of a notebook's tables are the names of columns, and which came from values."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import Any, TypeGuard

from doctest_complete.claims.trees import last_name
from doctest_complete.source.bindings import mentioned_names, tree_of
from doctest_complete.source.flow import Flow
from doctest_complete.tables import frames, history, sources
from doctest_complete.tables.frames import Field
from doctest_complete.tables.history import Names
from doctest_complete.values.words import has_any, words_in

#: These make labels out of values.
_RESHAPING = {
    *("pivot", "pivot_table", "unstack", "crosstab", "get_dummies", "to_dummies"),
    *("T", "transpose", "from_dict", "to_frame", "get_feature_names_out"),
}
_JSON = {"json", "read_json", "json_normalize"}
#: These make the keys of a dictionary out of values.
_KEYING = {"zip", "setdefault", "defaultdict", "to_dict"}
_ROWS = 200


def public_labels(names: Names, cells: Sequence[str] = ()) -> frozenset[str]:
    """The names of columns, but for any that came from values. `cells` ran after the notebook's."""
    data = history.data_in(names)
    ran = [*(history.read_cell(0, cell).code for cell in history.cells_of(names)), *cells]
    body = [node for cell in ran for node in tree_of(cell).body]
    flow, written = Flow(body), set(words_in(" ".join(ran)))

    def doing(does: Callable[[ast.AST], bool]) -> set[int]:
        return {at for at, statement in enumerate(body) if any(map(does, ast.walk(statement)))}

    computing, reading_json = doing(_computes_labels), doing(lambda node: last_name(node) in _JSON)
    keying, reshaping = doing(_computes_keys), doing(_reshapes)
    for at in doing(_takes_keys) if keying else ():
        if not keying.isdisjoint([at, *flow.needs(flow.uses[at].reads | flow.uses[at].later, at)]):
            reshaping.add(at)
    labels, values, doubtful, in_databases = set[str](), set[str](), set[str](), set[str]()
    for name, value in data.items():
        needed, fields, own = flow.needs([name]), frames.fields(value), _labels_of(value)
        for field in (each for each in (*fields, *frames.index_fields(value)) if each.is_text):
            values.update(_sample(field))
        if sources.kind_of(value) not in ("", sources.LAZY):
            in_databases.update(own)
        elif _lacks_a_header(fields, written):
            values.update(own - written, (each.name for each in fields if _is_like_its_data(each)))
        elif reshaping.isdisjoint(needed):
            labels.update(own if reading_json.isdisjoint(needed) else _of_records(value, own))
        doubtful.update(() if computing.isdisjoint(needed) else own)
    # A dummy column is called after its source and a value.
    parts = {label: label.partition("_") for label in labels}
    dummies = {label for label, (of, _, value) in parts.items() if of in labels and value in values}
    public = labels - values - dummies - _holding(values, doubtful)
    return frozenset(public | (in_databases - (values if reshaping else set())))


def _labels_of(value: Any) -> set[str]:
    """Where pandas has a name for the columns as a whole, they are the values of that name."""
    fields = frames.index_fields(value)
    has_columns = frames.is_frame(value) or frames.library(value) == "numpy"
    if has_columns and not any(getattr(getattr(value, "columns", ()), "names", ())):
        fields += frames.fields(value)
    return {*(field.name for field in fields), *(name for _, name, _ in sources.schema_of(value))}


def _sample(field: Field) -> set[str]:
    return set(map(str, field.values(frames.spread(len(field.data), _ROWS))))


def _lacks_a_header(fields: Sequence[Field], written: set[str]) -> bool:
    """Whether its labels are a file's first record. Evenly spaced numbers, as years, are not."""
    alike = [field.name for field in fields if _is_like_its_data(field)]
    numbers = [int(name) for name in alike if name.isdecimal()]
    steps = {after - before for before, after in pairwise(numbers)}
    if len(numbers) == len(alike) > 2 and len(steps) == 1:
        return False
    unlike = [f for f in fields if not (f.is_text or f.name in alike or f.name in written)]
    return len(alike) > len(unlike)


def _is_like_its_data(field: Field) -> bool:
    if not isinstance(field.label, str):
        return False
    pattern = frames.shape(field.label)
    if field.is_number or field.is_time:
        return "9" in pattern and not any(map(str.isalpha, pattern))
    sample = _sample(field)
    return field.label in sample or (
        has_any(pattern, "9@") and pattern in map(frames.shape, sample)
    )


def _of_records(table: Any, labels: set[str]) -> set[str]:
    """A key in JSON may be a value, unless it is a field at the top of several records."""
    is_keyed = any(level.label is None and level.is_text for level in frames.index_fields(table))
    if is_keyed or (frames.library(table) and len(table) < 2):
        return set()
    return {label for label in labels if "." not in label}


def _holding(values: Iterable[str], labels: Iterable[str]) -> set[str]:
    """
    >>> _holding(["Ann Lee", "a", "-"], ["is_ann_lee", "name", "pay"])
    {'is_ann_lee'}
    """

    def spaced(text: str) -> str:
        return f" {' '.join(words_in(text.lower().replace('_', ' ')))} "

    parts = set(map(spaced, values))
    return {each for each in labels if has_any(spaced(each), parts)}


def _computes_labels(node: ast.AST) -> bool:
    """A loop's own variable as a label is a value or a label already, and is known as such."""
    match node:
        case ast.DictComp() | ast.Attribute(attr="fit_transform"):
            return True
        case ast.Subscript(_, ast.JoinedStr() | ast.BinOp(), ast.Store()):
            return True
        case ast.For(target):
            keys = (each.slice for each in ast.walk(node) if _sets_a_computed_key(each))
            return any(getattr(key, "id", "") not in mentioned_names(target) for key in keys)
    return False


def _computes_keys(node: ast.AST) -> bool:
    is_made = isinstance(node, ast.DictComp) or last_name(node) in _KEYING
    return is_made or _sets_a_computed_key(node)


def _sets_a_computed_key(node: ast.AST) -> TypeGuard[ast.Subscript]:
    is_set = isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store)
    return is_set and not isinstance(getattr(node, "slice", None), ast.Constant)


def _takes_keys(node: ast.AST) -> bool:
    """Whether it makes a table whose labels it does not write out."""
    match node:
        case ast.Call(maker, [given, *_], options) if last_name(maker) == "DataFrame":
            is_named = any(each.arg in ("columns", "schema") for each in options)
            return not (is_named or isinstance(given, ast.Dict))
    return False


def _reshapes(node: ast.AST) -> bool:
    match node:
        case ast.Constant(str(text)):
            words = words_in(text.lower())
            return "pivot" in words and ("on" in words or "for" in words)
        case ast.Call(maker, _, options) if last_name(maker) == "json_normalize":
            # With another separator than the dot, nothing shows which keys were nested.
            return any(each.arg in ("sep", "separator") for each in options)
    return getattr(node, "attr", None) in _RESHAPING
