"""Which labels of a notebook's tables are the names of columns, and which came from values."""

from __future__ import annotations

import ast
import builtins
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import combinations, pairwise
from typing import Any

from doctest_complete.claims.trees import last_name, nodes_in
from doctest_complete.source.bindings import mentioned_names, tree_of
from doctest_complete.source.flow import Flow
from doctest_complete.source.syntax import as_module, is_literal
from doctest_complete.tables import frames, history, sources, sql
from doctest_complete.tables.frames import Field
from doctest_complete.tables.history import Names
from doctest_complete.values.words import has_any, words_in

#: These make labels out of values.
_RESHAPING = {
    *("pivot", "pivot_table", "unstack", "crosstab", "get_dummies", "to_dummies"),
    *("T", "transpose", "from_dict", "get_feature_names_out"),
    *("dmatrix", "dmatrices"),
}
_ENCODERS = ("OneHotEncoder", "DictVectorizer")
#: With these a table of the notebook can get into a database.
_STORING = {"to_sql", "write_database", "duckdb"}
_QUERYING = {"sql", "query", "execute", "read_sql", "read_sql_query", "read_database"}
_JSON = {"json", "read_json", "json_normalize"}
#: After one of these, a table no longer shows that its rows were keys.
_UNKEYING = {"reset_index", "rename_axis"}
#: What readers call a column whose first field is empty, or equal to another.
_MADE_UP = ("Unnamed: ", "_duplicated_")
_ROWS = 200
_MOST_ROWS = 100_000
#: What stands between the items of a list that is kept as text.
_SEPARATORS = str.maketrans(",;", "||")


class _Lineage:
    """What the cells that ran did to labels. Each set holds the places of statements."""

    def __init__(self, cells: Sequence[str], data: Names) -> None:
        self.body = body = [node for cell in cells for node in tree_of(cell).body]
        self._flow, self._data = Flow(body), data
        self._needs = {name: self._flow.needs([name]) for name in data}
        self.computing, self.reshaping = self._doing(_computes_labels), self._doing(_reshapes)
        self.reshaping.update(self._encoding())
        keying = (at for at in range(len(body)) if _takes_computed_keys(at, body, self._flow))
        self.reshaping.update(keying)
        connections = {n for n in data if sources.kind_of(data[n]).endswith("connection")}
        self.stored = sql.stored(body, self.reshaping, connections)
        self.reshaping.update(at for at, node in enumerate(body) if sql.queries(node, self.stored))
        self._listing = {n for at in self.naming("columns") for n in self._flow.uses[at].binds}

    def naming(self, *words: str) -> set[int]:
        return self._doing(lambda node: last_name(node) in words)

    def leads_to(self, name: str, places: set[int]) -> bool:
        return not places.isdisjoint(self._needs[name])

    def is_unseen(self, name: str) -> bool:
        """Whether it owes something to a name that no cell binds: a script's, or an output's."""
        read = {name}.union(*(self._flow.uses[at].reads for at in self._needs[name]))
        return not all(map(self._flow.givers, read - (set(vars(builtins)) - {"_"})))

    def columns(self, name: str) -> Iterator[tuple[Field, set[str]]]:
        """Each field of a variable, with the labels that it may merely list, as ``t.dtypes`` does.

        They are those of the plain tables that it was made of, and that were not made of it.
        """
        origins = (t for t in self._reads(name) if name not in {t, *self._reads(t)})
        plain = (t for t in origins if not self.leads_to(t, self.reshaping | self.computing))
        tables = filter(frames.is_frame, map(self._data.get, plain))
        listed, value = set[str]().union(*map(_labels_of, tables)), self._data[name]
        for field in _fields_of(value):
            yield field, listed if name in self._listing or field.name == "index" else set()
        for level in frames.index_fields(value):
            yield level, listed if level.label is None else set()

    def _reads(self, name: str) -> set[str]:
        return {n for at in self._needs[name] for n in self._flow.uses[at].reads if n in self._data}

    def _doing(self, does: Callable[[ast.AST], bool]) -> set[int]:
        return {at for at, node in enumerate(self.body) if any(map(does, ast.walk(node)))}

    def _encoding(self) -> Iterator[int]:
        """A pipeline that only predicts makes no label."""
        encoders = self.naming(*_ENCODERS)
        for at in self.naming("transform", "fit_transform") if encoders else ():
            if not encoders.isdisjoint([at, *self._flow.needs(self._flow.uses[at].reads, at)]):
                yield at


def public_labels(names: Names, cells: Sequence[str] = ()) -> frozenset[str]:
    """The names of columns, but for any that came from values. `cells` ran after the notebook's."""
    data = history.data_in(names)
    ran = [*history.all_code(names), *cells]
    past, written = _Lineage(ran, data), set(words_in(" ".join(ran)))
    reading_json, unkeying = past.naming(*_JSON), past.naming(*_UNKEYING)
    flattening, querying = past.naming("json_normalize"), past.naming(*_QUERYING)
    stores = not _STORING.isdisjoint(written)
    is_stored = stores and (past.reshaping or past.computing)
    labels, values, doubtful, in_databases = set[str](), set[str](), set[str](), set[str]()
    for name, value in data.items():
        fields, own, has = _fields_of(value), _labels_of(value), partial(past.leads_to, name)
        is_keyed = has(reading_json) and (_is_keyed(value) or has(unkeying))
        if sources.kind_of(value) not in ("", sources.LAZY):
            schema = [] if sql.ANY_TABLE in past.stored else sources.schema_of(value)
            own = {label for table, label, _ in schema if table.lower() not in past.stored}
            (labels if is_stored else in_databases).update(own)
            doubtful.update(own if is_stored else ())
        elif _lacks_a_header(fields, written):
            values.update(own - written, (f.name for f in fields if _is_like_its_data(f)))
        elif not (has(past.reshaping) or is_keyed):
            labels.update(_at_the_top(value, own) if has(flattening) else own)
        values.update(filter(sql.is_an_expression, own) if has(querying) else ())
        doubtful.update(own if has(past.computing) else filter(_is_a_code, own))
    columns = [each for name in data for each in past.columns(name)]
    values.update(*(_sample(field) - listed for field, listed in columns if field.is_text))
    # A dummy column is called after its source and a value.
    parts = {label: label.partition("_") for label in labels}
    dummies = {label for label, (of, _, value) in parts.items() if of in labels and value in values}
    spelt = {node.value for node in nodes_in(as_module(*past.body), ast.Constant)}
    dummies.update(*(_one_hot(data[name], past.is_unseen(name)) - spelt for name in data))
    public = labels - values - dummies
    if computed := doubtful.intersection(public).difference(spelt):
        # The rarest value may have become one of these.
        codes = set(filter(_is_a_code, words_in(" ".join(computed).replace("_", " "))))
        all_values = (_all_values(field, codes) - listed for field, listed in columns)
        public -= _holding(values.union(*all_values), computed)
    return frozenset(public | (in_databases - (values if past.reshaping or stores else set())))


def _one_hot(table: Any, is_unseen: bool) -> set[str]:
    """The labels that look like an encoder's: they begin alike, and each row has a one in one.

    Where code made the table out of sight, a row may have none, as the first label may be dropped.
    Those that begin as a question does were named by a person.
    """
    groups = defaultdict[str, list[Field]](list)
    for field in frames.fields(table):
        source, sign, _ = field.name.partition("_")
        if sign and source.lower() not in ("is", "has") and not (field.is_text or field.is_time):
            groups[source].append(field)
    found = set[str]()
    for group in (group for group in groups.values() if group[1:]):
        rows = frames.spread(len(group[0].data), _ROWS)
        flags = {f: v for f in group if {*(v := f.values(rows))} <= {0, 1}}
        sums = set(map(sum, zip(*flags.values(), strict=True)))
        if len(flags) > 1 and (sums == {1} or (is_unseen and sums == {0, 1})):
            found.update(field.name for field in flags)
    return found


def _all_values(field: Field, codes: Collection[str]) -> set[str]:
    """Those of a column of text, and the `codes` that are in one of whole numbers."""
    if field.is_whole and codes:
        return set(map(str, set(map(int, codes)).intersection(field.data[:_MOST_ROWS])))
    return _sample(field, _MOST_ROWS) if field.is_text else set()


def _is_a_code(word: str) -> bool:
    """A year or a small number is in most tables, and tells of nobody."""
    return word.isdecimal() and len(word) > 2 and not _is_year(float(word))


def _fields_of(value: Any) -> list[Field]:
    """Those of a lazy frame have no rows, as its plan may take long to run."""
    is_lazy = sources.kind_of(value) == sources.LAZY and sources.schema_of(value)
    return frames.fields(value.clear().collect() if is_lazy else value)


def _labels_of(value: Any) -> set[str]:
    """Where pandas has a name for the columns as a whole, they are the values of that name."""
    fields = frames.index_fields(value)
    has_columns = frames.is_frame(value) or frames.library(value) == "numpy"
    if has_columns and not any(getattr(getattr(value, "columns", ()), "names", ())):
        fields += frames.fields(value)
    return {*(field.name for field in fields), *(name for _, name, _ in sources.schema_of(value))}


def _sample(field: Field, rows: int = _ROWS) -> set[str]:
    return set(map(str, field.values(frames.spread(len(field.data), rows))))


def _lacks_a_header(fields: Sequence[Field], written: set[str]) -> bool:
    """Whether its labels are a file's first record. A row of numbers that count up is not."""
    texts = (field for field in fields if isinstance(field.label, str) and field.label)
    named = [field for field in texts if not has_any(field.name, _MADE_UP)]
    alike = [field.name for field in named if _is_like_its_data(field)]
    numbers = [int(name) for name in alike if name.isdecimal()]
    if len(numbers) == len(alike) > 3 and all(a + 1 == b for a, b in pairwise(numbers)):
        return False
    others = (field for field in named if alike and field.name not in (*alike, *written))
    return len(alike) > sum(map(_is_unlike_its_data, others))


def _is_like_its_data(field: Field) -> bool:
    if field.is_number:
        return _is_among_its_numbers(field)
    pattern, sample = frames.shape(field.name), _sample(field)
    if field.is_time:
        return pattern.startswith("9")
    if not sample:
        return pattern.startswith(("9-9", "9/9", "9.9")) or "@" in pattern
    if "@" in pattern:
        return any("@" in value for value in sample)
    return field.name in sample or ("9" in pattern and pattern in map(frames.shape, sample))


def _is_among_its_numbers(field: Field) -> bool:
    """Whether its label could be one of them. A year heads a column of other numbers."""
    try:
        number = float(field.name)
    except ValueError:
        return False
    is_year = field.name.isdecimal() and _is_year(number)
    return not is_year or all(map(_is_year, field.ends()))


def _is_year(number: float) -> bool:
    return 1800 <= number <= 2200


def _is_unlike_its_data(field: Field) -> bool:
    """Free text has many patterns, so only a label that is a plain word counts there."""
    is_word = field.name.isidentifier() and field.name.islower()
    patterns = set(map(frames.shape, _sample(field)))
    is_odd = is_word and bool(patterns) and frames.shape(field.name) not in patterns
    return is_odd or not field.is_text


def _is_keyed(table: Any) -> bool:
    """Whether both its rows and its columns were keys, of which either may be the values."""
    return any(level.label is None and level.is_text for level in frames.index_fields(table))


def _at_the_top(table: Any, labels: set[str]) -> set[str]:
    """Of flattened JSON, the fields that several records have at their top."""
    is_single = frames.library(table) and len(table) < 2
    return {label for label in labels if "." not in label and not is_single}


def _holding(values: Iterable[str], labels: Collection[str]) -> set[str]:
    """The labels that have a value in them, or an item of one.

    >>> sorted(_holding(["Ann Lee", "a", "-", "flu|gout"], ["is_ann_lee", "name", "gout"]))
    ['gout', 'is_ann_lee']
    """

    def split(text: str) -> tuple[str, ...]:
        return tuple(words_in(text.lower().replace("_", " ")))

    def runs(words: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
        return (words[start:end] for start, end in combinations(range(len(words) + 1), 2))

    longest = 2 * max(map(len, labels))  # A label may lack a value's punctuation.
    listed = set("|".join(values).translate(_SEPARATORS).split("|"))
    items = {split(item) for item in listed if len(item) <= longest}
    return {each for each in labels if not items.isdisjoint(runs(split(each)))}


def _computes_labels(node: ast.AST) -> bool:
    """A key by which a loop also reads is a label already."""
    match node:
        case ast.DictComp() | ast.Attribute(attr="fit_transform"):
            return True
        case ast.Subscript(_, ast.JoinedStr() | ast.BinOp(), ast.Store()):
            return True
        case ast.Call(maker, _, options) if last_name(maker) == "DataFrame":
            return any(each.arg == "columns" and _are_new_labels(each.value) for each in options)
        case ast.Call(maker, [ast.ListComp(), *_], options) if last_name(maker) == "concat":
            return any(each.arg == "axis" for each in options)
        case ast.Assign([ast.Attribute(attr="columns")], value):
            return _are_new_labels(value)
        case ast.For():
            keyed = [n for n in nodes_in(node, ast.Subscript) if not is_literal(n.slice)]
            read = {last_name(each.slice) for each in keyed if isinstance(each.ctx, ast.Load)}
            stored = {last_name(each.slice) for each in keyed if isinstance(each.ctx, ast.Store)}
            return bool(stored - (read & mentioned_names(node.target)))
    return False


def _are_new_labels(value: ast.expr) -> bool:
    """Whether they are neither written out nor made of a table's own."""
    return not (is_literal(value) or "columns" in map(last_name, nodes_in(value, ast.Attribute)))


def _takes_computed_keys(at: int, body: Sequence[ast.stmt], flow: Flow) -> bool:
    """Whether the statement makes a table of a dictionary whose keys are not written out."""
    for given in _made_into_tables(body[at]):
        name = given.id if isinstance(given, ast.Name) else ""
        givers = as_module(*(body[place] for place in flow.givers(name, at)))
        values = [given, *(each.value for each in givers.body if isinstance(each, ast.Assign))]
        keys = (n.slice for n in nodes_in(givers, ast.Subscript) if last_name(n.value) == name)
        is_filled = any(not isinstance(key, ast.Constant) for key in keys)
        if any(map(_is_computed_dict, values)) or (is_filled and any(map(_is_a_dict, values))):
            return True
    return False


def _made_into_tables(statement: ast.stmt) -> Iterator[ast.expr]:
    """Each value whose keys, if it has any, become a table's labels."""
    for call in nodes_in(statement, ast.Call):
        options = {each.arg: each.value for each in call.keywords}
        if last_name(call.func) in ("DataFrame", "concat") and "columns" not in options:
            match given := options.get("data") or next(iter(call.args), None):
                case ast.List(rows):
                    yield from rows
                case ast.Dict(keys, values):
                    yield from (v for key, v in zip(keys, values, strict=True) if key is None)
                case ast.expr():
                    yield given


def _is_computed_dict(node: ast.expr) -> bool:
    is_made = (
        isinstance(node, ast.Call) and node.args and last_name(node.func) in ("dict", "Counter")
    )
    return isinstance(node, ast.DictComp) or bool(is_made)


def _is_a_dict(node: ast.expr) -> bool:
    maker = last_name(node.func) if isinstance(node, ast.Call) else ""
    return isinstance(node, ast.Dict) or maker.lower().endswith("dict")


def _reshapes(node: ast.AST) -> bool:
    match node:
        case ast.Constant(str(text)):
            return bool(sql.PIVOT.search(text))
        case ast.Call(maker, _, options) if last_name(maker) == "json_normalize":
            # With another separator than the dot, nothing shows which keys were nested.
            return any(each.arg in ("sep", "separator") for each in options)
        case ast.Call(maker, given, options) if last_name(maker) == "to_frame":
            return not any(map(is_literal, [*given, *(each.value for each in options)]))
        case ast.Call(ast.Name(function)):
            return function in _RESHAPING
    return getattr(node, "attr", None) in _RESHAPING
