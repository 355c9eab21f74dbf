"""What of a notebook's tables and cells is shown to be public: labels, and code without data."""

from __future__ import annotations

import ast
import difflib
import re
from collections.abc import Collection, Iterable, Sequence

from doctest_complete.holes.cell import without_magics
from doctest_complete.source.bindings import mentioned_names, tree_of
from doctest_complete.source.flow import Flow
from doctest_complete.source.lines import LITERAL, masked, splice
from doctest_complete.source.syntax import parse
from doctest_complete.tables import frames, history, sources
from doctest_complete.tables.history import Names
from doctest_complete.values.words import has_any, words_in

#: These make labels out of values.
_RESHAPING = {
    *("pivot", "pivot_table", "unstack", "crosstab", "get_dummies", "to_dummies"),
    *("T", "transpose", "from_dict", "to_frame", "get_feature_names_out"),
}
_ROWS = 200
_SQL_PIVOT = re.compile(r"(?is)\bpivot(?:\s*\(|\s.*\son\s)")
_NUMBER = re.compile(r"(?<![\w.])(?![01]\b(?!\.))\.?\d[\w.]*")
_STAND_IN = re.compile(r"""(["'])<private \d+>\1|# <private \d+>|\bPRIVATE_\d+\b""")


def public_labels(names: Names, cells: Sequence[str] = ()) -> frozenset[str]:
    """The names of columns, but for any that came from values. `cells` ran after the notebook's."""
    tables = {
        name: value for name, value in history.data_in(names).items() if frames.library(value)
    }
    ran = (history.read_cell(0, cell).code for cell in history.cells_of(names))
    body = [node for cell in (*ran, *cells) for node in tree_of(cell).body]
    flow, labels, values = Flow(body), set[str](), set[str]()
    reshaping = {at for at, each in enumerate(body) if _reshapes(each)}
    for name, table in tables.items():
        fields, index = frames.fields(table), frames.index_fields(table)
        for field in (each for each in (*fields, *index) if each.is_text):
            values.update(map(str, field.values(frames.spread(len(table), _ROWS))))
        is_reshaped = bool(reshaping) and not reshaping.isdisjoint(flow.needs([name]))
        labels.update(level.name for level in index if not is_reshaped)
        has_columns = frames.is_frame(table) or frames.library(table) == "numpy"
        if has_columns and not (
            is_reshaped or any(getattr(getattr(table, "columns", ()), "names", ()))
        ):
            labels.update(field.name for field in fields)
    # A dummy column is called after its source and a value.
    dummies = {
        label
        for label in labels
        if label.partition("_")[0] in labels and label.partition("_")[2] in values
    }
    computing = {at for at, each in enumerate(body) if _may_compute_labels(each)}
    for name in (name for name in tables if not computing.isdisjoint(flow.needs([name]))):
        dummies.update(_holding(values, (field.name for field in frames.fields(tables[name]))))
    in_databases = set[str]()
    for name, value in history.data_in(names).items():
        columns = (column for _, column, _ in sources.schema_of(value))
        if sources.kind_of(value) != sources.LAZY:
            in_databases.update(columns)
        elif reshaping.isdisjoint(flow.needs([name])):
            labels.update(columns)
    return frozenset(
        (labels - values - dummies) | (in_databases - (values if reshaping else set()))
    )


def _holding(values: Iterable[str], labels: Iterable[str]) -> list[str]:
    """
    >>> _holding(["Ann Lee", "a", "-"], ["is_ann_lee", "name", "pay"])
    ['is_ann_lee']
    """

    def spaced(text: str) -> str:
        return f" {' '.join(words_in(text.lower().replace('_', ' ')))} "

    parts = set(map(spaced, values))
    return [each for each in labels if has_any(spaced(each), parts)]


def _may_compute_labels(statement: ast.stmt) -> bool:
    """A loop's own variable as a label is a value or a label already, and is known as such."""
    own = mentioned_names(statement.target) if isinstance(statement, ast.For) else None
    for node in ast.walk(statement):
        match node:
            case ast.DictComp() | ast.Attribute(attr="fit_transform"):
                return True
            case ast.Subscript(_, label, ast.Store()):
                is_plain = isinstance(label, ast.Constant) or getattr(label, "id", "") in (
                    own or ()
                )
                if isinstance(label, ast.JoinedStr | ast.BinOp) or (own and not is_plain):
                    return True
    return False


def _reshapes(statement: ast.stmt) -> bool:
    texts = (str(node.value) for node in ast.walk(statement) if isinstance(node, ast.Constant))
    has_call = any(getattr(node, "attr", None) in _RESHAPING for node in ast.walk(statement))
    return has_call or any(map(_SQL_PIVOT.search, texts))


def has_stand_in(code: str) -> bool:
    return _STAND_IN.search(code) is not None


class Disguise:
    """Stand-ins for the literals and comments of cells that are no part of the prompt.

    >>> disguise = Disguise()
    >>> disguise.learn("t[t['name'] == 'Ann'].pay.sum() > 5200  # Ann left", {"name"})
    >>> disguise.on("t[t['name'] == 'Ann'].pay.sum() > 5200  # Ann left")
    "t[t['name'] == '<private 1>'].pay.sum() > PRIVATE_3  # <private 2>"
    >>> disguise.off('t.name == "<private 1>" and PRIVATE_3')
    "t.name == 'Ann' and 5200"
    """

    def __init__(self) -> None:
        self._stand_ins: dict[str, str] = {}
        self._magics: list[str] = []

    def learn(self, code: str, public: Collection[str], *, allows_slips: bool = False) -> None:
        """A text stays if it is among the `public` ones or, if allowed, is a slip for one."""

        def stays(text: str) -> bool:
            return text in public or bool(
                allows_slips and difflib.get_close_matches(text, public, 1, 0.8)
            )

        # What stands under a cell magic need not be Python, so its words are no names.
        rows = zip(code.split("\n"), without_magics(code).split("\n"), strict=False)
        is_foreign = code.startswith("%%") and not parse(code.partition("\n")[2])
        magics = [row.strip() for row, kept in rows if row.strip() and (is_foreign or row != kept)]
        hidden = (found[0] for found in LITERAL.finditer(code) if not stays(found[0].strip("'\"")))
        self._magics += magics
        for text in (*magics, *hidden, *_NUMBER.findall(masked(code))):
            self._hide(text)

    def _hide(self, text: str) -> None:
        number = len(self._stand_ins) + 1
        spelt = f"'<private {number}>'" if text[0] in "'\"" else f"# <private {number}>"
        self._stand_ins.setdefault(text, f"PRIVATE_{number}" if _NUMBER.fullmatch(text) else spelt)

    def on(self, code: str) -> str:
        for row in self._magics:
            code = code.replace(row, self._stand_ins[row])
        numbers = _NUMBER.finditer(masked(code))
        code = splice(code, [(*m.span(), self._stand_ins.get(m[0], m[0])) for m in numbers])
        return LITERAL.sub(lambda found: self._on_literal(found[0]), code)

    def _on_literal(self, text: str) -> str:
        """A text may hold code, as a query does, or a doctest that we made of the user's rows."""
        if ">>>" in text:
            self._hide(text)
        if _STAND_IN.fullmatch(text) or not text[1:-1]:
            return text
        return self._stand_ins.get(text) or text[0] + self.on(text[1:-1]) + text[-1]

    def off(self, reply: str) -> str:
        originals = {stand_in: text for text, stand_in in self._stand_ins.items()}
        return _STAND_IN.sub(
            lambda found: originals.get(found[0].replace('"', "'"), found[0]), reply
        )
