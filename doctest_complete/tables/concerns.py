"""What an outcome shows to be amiss: lost values, an uneven join, a label that is not there."""

from __future__ import annotations

import ast
import inspect
import re
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from doctest_complete.source.bindings import bound_names
from doctest_complete.source.syntax import as_module
from doctest_complete.tables import frames
from doctest_complete.tables.describing import examples
from doctest_complete.tables.frames import Field
from doctest_complete.tables.showing import Change
from doctest_complete.tables.sources import LAZY, kind_of, rows_in
from doctest_complete.values.words import counted

_ENOUGH = 2000
#: The keys of longer tables are not read for an inner join that seems to keep its rows.
_MOST_KEYS = 100_000
#: Such as "1.5", "$1,200" or "54 kg".
_NUMBER_AS_TEXT = re.compile(r"\W{0,3}\d[\d,.]* ?\D{0,4}")


@dataclass(frozen=True)
class Concern:
    #: Data are `lost` where they become missing. A `doubt` may be just what was asked for.
    kind: Literal["lost", "spoilt", "doubt"]
    #: What happened, in numbers.
    text: str
    #: What to do about it. It holds nothing that comes from the data.
    advice: str
    #: The values that show it.
    values: str = ""
    #: The error that the code silenced.
    cause: str = ""


EMPTY = Concern("doubt", "The result is empty: 0 rows.", "The result must not be empty.")


def blankness(value: Any) -> Iterator[Concern]:
    fields = frames.fields(value)
    if frames.library(value) and not len(value):
        yield EMPTY
    elif (isinstance(value, float) and value != value) or (
        fields and all(field.missing == len(value) for field in fields)
    ):
        yield Concern("doubt", "The result is all missing.", "The result must have values.")


def uncalled(value: Any) -> Iterator[Concern]:
    if inspect.ismethod(value):
        text = f"It shows the method `{value.__name__}`, and does not call it."
        yield Concern("doubt", text, "Call the method, with brackets.")


def emptied(name: str, tree: ast.Module) -> Iterator[Concern]:
    """A table's variable that is now None. Code that says so means it."""
    cleared = (n for n in tree.body if ast.unparse(n).endswith(" = None"))
    if name not in bound_names(as_module(*cleared)):
        advice = "A call that works in place gives None: do not assign that."
        yield Concern("spoilt", f"`{name}` becomes None, and its table is lost.", advice)


def broken_plan(name: str, value: Any) -> Iterator[Concern]:
    """A lazy frame on a missing column raises only once it is collected."""
    if kind_of(value) == LAZY:
        try:
            value.collect_schema()
        except Exception as error:
            said = frames.as_text(str(error).partition("\n")[0], 200)
            text = f"`{name}` will raise {type(error).__name__} when it is collected."
            yield Concern("spoilt", text, "Use only the columns that exist.", f"{said}.")


def misread(table: Any) -> Iterator[Concern]:
    """A file whose header was taken for data, or whose separator was missed."""
    fields = frames.fields(table) if frames.is_frame(table) and len(table) else []
    if fields and all(str(field.values([0])[0]) == field.name for field in fields):
        said = "The first row only repeats the names of the columns."
        yield Concern("doubt", said, "The file's first line is its header, and no data.")
    if len(fields) == 1 and (found := [each for each in fields[0].name if each in "\t;|,"]):
        said = f"It has one column, with {found[0]!r} in its name."
        yield Concern("doubt", said, "Read the file with the separator that it has.")


def lost_rows(changes: Sequence[Change]) -> Iterator[Concern]:
    """A filter may rightly leave nothing in some tables of a dict, though not in all."""
    own = [change for change in changes if not change.is_apart]
    with_rows = {change.variable for change in own if len(change.after)}
    for change in (each for each in own if len(each.before) and not len(each.after)):
        text = f"`{change.name}` loses all of its {len(change.before):,} rows."
        advice = f"`{change.variable}` must keep some rows."
        yield Concern("doubt" if change.variable in with_rows else "spoilt", text, advice)


def of_a_change(change: Change) -> Iterator[Concern]:
    rows = len(change.after)
    written = [field for field in frames.fields(change.after, None) if field.name in change.columns]
    yield from split_labels(written)
    for field in (each for each in written if 0 < each.missing == rows):
        text = f"`{field.name}` is missing in all {counted(rows, 'row')}."
        yield Concern("doubt", text, f"`{field.name}` must have values.")


def of_a_join(
    left: Any, right: Any, joined: Any, options: Mapping[str, Any]
) -> tuple[str, Concern | None]:
    """What it does, in numbers, and any doubt about that."""
    (first, second, rows), how = map(rows_in, (left, right, joined)), options.get("how")
    sizes = f"Joining {first:,} and {counted(second, 'row')} gives {rows:,}"
    if how in ("cross", "anti", "semi"):
        return f"{sizes}.", None
    is_swollen = rows > (first + second if how in ("outer", "full") else max(first, second))
    is_inner = how in (None, "inner")
    # Repeated rows may make up for dropped ones, as where one table is the other's detail.
    is_even = rows >= first and is_inner
    if not is_swollen and (how == "right" or (is_even and first + second > _MOST_KEYS)):
        return f"{sizes}.", None
    is_small = first + second <= _MOST_KEYS
    left, right = (t.collect() if is_small and kind_of(t) == LAZY else t for t in (left, right))
    keys, others = _keys(left, right, options)
    known = set(others)
    unmatched = [key for key in keys if key not in known]
    lacking = len(unmatched) or max(first - rows, 0)
    facts = [f"{lacking:,} of the first have no match"] if lacking else []
    repeated = _repeated(others) if rows > first - (lacking if is_inner else 0) else []
    if is_swollen or (repeated and not set(repeated).isdisjoint(_repeated(keys))):
        text = f"{sizes}: {', and '.join(['rows are multiplied', *facts])}."
        values = f"These keys repeat: {examples(repeated[:_ENOUGH])}." if repeated else ""
        advice = "The join multiplies rows: join on keys that are unique in one table."
        return text, Concern("doubt", text, advice, values)
    text = f"{': '.join([sizes, *facts])}."
    if rows >= first and not 0 < lacking == first:
        return text, None
    advice = "The join finds no match for some rows: check the keys."
    values = (
        f"Keys with no match: {examples(unmatched[:_ENOUGH])}. "
        f"The other table has {examples(others[:_ENOUGH])}."
    )
    return text, Concern("doubt", text, advice, values if unmatched else "")


def _repeated(keys: Sequence[Any]) -> list[Any]:
    return [key for key, times in Counter(keys).items() if times > 1 and key is not None]


def unread_numbers(fields: Sequence[Field]) -> Iterator[Concern]:
    """Among the columns of text that a calculation left out, those that seem to hold numbers."""
    for field in fields:
        texts = (str(value) for value in field.shown(frames.telling_rows(field)))
        if numbers := list(filter(_NUMBER_AS_TEXT.fullmatch, texts)):
            text = f"`{field.name}` is left out, as its numbers are stored as text."
            advice = f"Convert `{field.name}` to numbers first."
            yield Concern("doubt", text, advice, f"It holds {examples(numbers)}.")


def not_text(methods: Any, result: Any) -> Iterator[str]:
    """Pandas' ``.str`` drops the numbers of a mixed column. The code may yet put them back."""
    before, after = _texts_behind(methods), frames.fields(result)
    if before and after and before[0].dtype == "object" and after[0].missing > before[0].missing:
        pairs = zip(before[0].values(), after[0].values(), strict=False)
        if lost := sum(isinstance(was, int | float) and now is None for was, now in pairs):
            yield f"`.str` works only on text, and gives nothing for {counted(lost, 'number')}."


def unmatched(methods: Any, result: Any) -> Iterator[str]:
    """Pandas' ``.str.extract`` leaves a gap for such a text, and a mean then skips that."""
    before, after = _texts_behind(methods), frames.fields(result)
    if before and after and (lost := min(field.missing for field in after) - before[0].missing):
        yield f"The pattern finds no match in {lost:,} of {counted(len(result), 'text')}."


def _texts_behind(methods: Any) -> list[Field]:
    return frames.fields(getattr(methods, "_orig", None))


def absent_labels(tree: ast.AST, tables: Sequence[Any]) -> Iterator[Concern]:
    """The texts that the code looks for in a column, and that no such column holds."""
    fields = [field for table in tables for field in frames.fields(table)]
    sought = dict.fromkeys(_comparisons(tree))
    for column, label in sought:
        alike = [f for f in fields if f.name == column and not f.is_time]
        missed = [v for v in _labels(alike[-1:]) if (column, v) not in sought]
        if alike and not any(field.holds(label) for field in alike):
            held = [v for v in alike[0].shown(frames.telling_rows(alike[0])) if v is not None]
            text = f"No value of `{column}` is {label!r}."
            advice = f"Compare `{column}` with a value that it holds."
            yield Concern("doubt", text, advice, f"It holds {examples(held, frames.MOST_LABELS)}.")
        elif variants := [v for v in missed if _plain(v) == _plain(label)]:
            text = f"`{column}` also holds {label!r} in other spellings."
            advice = f"Compare `{column}` without regard to case and spaces."
            yield Concern("doubt", text, advice, f"It misses {examples(variants)}.")


def split_labels(fields: Sequence[Field]) -> Iterator[Concern]:
    """Labels that the step wrote or grouped by, and that differ only in case or spaces."""
    for field in fields:
        labels = _labels([field])
        times = Counter(map(_plain, labels))
        if split := sorted((v for v in labels if times[_plain(v)] > 1), key=_plain):
            text = f"{len(split)} labels of `{field.name}` differ only in case or spaces."
            advice = f"Give each label of `{field.name}` one spelling, with no stray spaces."
            yield Concern("doubt", text, advice, f"It has {', '.join(map(repr, split[:4]))}.")


def _labels(fields: Sequence[Field]) -> list[str]:
    texts = (field for field in fields if field.is_text)
    return [v for field in texts for v in field.shown(field.label_rows()) if isinstance(v, str)]


def _plain(label: object) -> str:
    return str(label).strip().casefold()


def _comparisons(tree: ast.AST) -> Iterator[tuple[str, str | bool]]:
    """
    >>> list(_comparisons(ast.parse("t[(t.a != 'x') & pl.col('b').is_in(['y'])]")))
    [('a', 'x'), ('b', 'y')]
    """
    for node in ast.walk(tree):
        match node:
            case ast.Compare(column, [ast.Eq() | ast.NotEq()], labels):
                pass
            case ast.Call(ast.Attribute(column, "isin" | "is_in"), [ast.List(labels)]):
                pass
            case _:
                continue
        match column:
            case (
                ast.Attribute(attr=name)
                | ast.Subscript(slice=ast.Constant(str(name)))
                | ast.Call(ast.Attribute(attr="col"), [ast.Constant(str(name))])
            ):
                constants = [label.value for label in labels if isinstance(label, ast.Constant)]
                yield from ((name, v) for v in constants if isinstance(v, str | bool))


def _keys(left: Any, right: Any, options: Mapping[str, Any]) -> tuple[list[Any], list[Any]]:
    """Each table's keys, where they are plain columns."""
    # Pandas' `join` has no `left_on`, and always takes the other table's index.
    if options.get("left_index") or options.get("right_index") or "left_on" not in options:
        return [], []
    sides = [{f.name: f for f in frames.fields(table)} for table in (left, right)]
    if (shared := options.get("on")) is None:
        shared = [name for name in sides[0] if name in sides[1]]
    keys = []
    for side, option in zip(sides, ("left_on", "right_on"), strict=True):
        on = shared if options[option] is None else options[option]
        names = on if isinstance(on, list) else [on]
        if not names or not all(
            type(n) is str and n in side and not side[n].is_secret for n in names
        ):
            return [], []
        columns = [side[name].values() for name in names]
        if not all(isinstance(value, Hashable) for column in columns for value in column[:_ENOUGH]):
            return [], []
        keys.append(columns[0] if len(columns) == 1 else list(zip(*columns, strict=True)))
    return keys[0], keys[1]
