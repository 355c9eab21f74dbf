"""Count the values that a step's conversions could not read, by watching them at work."""

from __future__ import annotations

import functools
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import count, starmap
from types import FrameType
from typing import Any

from doctest_complete.tables import frames
from doctest_complete.tables.concerns import Concern
from doctest_complete.tables.describing import examples
from doctest_complete.tables.frames import Field
from doctest_complete.tables.showing import Change
from doctest_complete.tables.sources import is_table
from doctest_complete.values.words import counted, listed

#: Texts that stand for no value, so that nothing is lost where they become missing.
NO_VALUE = frozenset({"", "-", "--", "?", ".", "na", "n/a", "nan", "null", "none", "missing"})
PANDAS_CONVERSIONS = ("to_numeric", "to_datetime", "to_timedelta")
#: The methods that ask where values are missing.
LOOKS = ("isna", "isnull", "notna", "notnull", "is_null", "is_not_null")
BRANCHES = ("when", "then", "otherwise")
#: The options by which a reader skips what it cannot read: their values, and the strict one.
FORGIVING = {"on_bad_lines": (("skip", "warn"), "error"), "ignore_errors": ((True,), False)}
#: A count of seconds since 1970 has been above this since 2001.
_LEAST_EPOCH = 1e9
_SHOWN_FROM = 2000
_CAUSE_LENGTH = 2000


@dataclass(frozen=True, eq=False)
class Conversion:
    before: Field
    after: Field
    #: The error that the code silenced.
    cause: str = ""
    #: Whether a gap may only mean that there was no match.
    is_lookup: bool = False
    #: What the call gave back.
    result: Any = None

    @property
    def has_gaps(self) -> bool:
        return self.after.missing > self.before.missing

    def rows(self) -> Iterator[tuple[tuple[Any, str], Any, Any]]:
        """Each old and new value, after a key that finds it in a tidied copy of the column."""
        index: Any = getattr(self.before.data, "index", None)
        labels = index if getattr(index, "is_unique", False) else count()
        for label, old, new in zip(labels, self.before.values(), self.after.values(), strict=False):
            yield (label, "".join(filter(str.isdigit, str(old))) or str(old)), old, new


class Conversions:
    def __init__(self) -> None:
        self._seen: list[Conversion] = []
        self._singles: list[tuple[Any, Any]] = []
        #: Polars expressions that forgive, each after its input, until a table evaluates them.
        self._pending: list[tuple[Any, Any]] = []
        self._table: Any = None

    @contextmanager
    def watching(self, names: dict[str, Any]) -> Iterator[None]:
        """Hear of pandas' conversions, whoever calls them and by whatever name."""
        pandas = sys.modules.get("pandas")
        with ExitStack() as stack:
            for name in PANDAS_CONVERSIONS if pandas else ():
                original = getattr(pandas, name)
                for holder in (vars(pandas), names):
                    for key in [key for key, value in holder.items() if value is original]:
                        stack.callback(holder.__setitem__, key, original)
                        holder[key] = self._watched(original)
            yield

    def note(self, name: str, owner: Any, arguments: Sequence[Any], result: Any) -> None:
        """Hear of a method that the step called, and what it gave."""
        if name in LOOKS:  # A conversion that is only asked where it fails has lost nothing.
            owner = arguments[0] if arguments else owner
            self._seen = [each for each in self._seen if each.result is not owner]
            self._pending = [pair for pair in self._pending if pair[1] is not owner]
        elif name in BRANCHES:  # A value that another branch takes is not lost.
            parts = set(map(id, (owner, *arguments)))
            self._pending = [(a, result if id(b) in parts else b) for a, b in self._pending]
        elif is_table(owner) and name == "cast":
            for pair in zip(owner.lazy().collect(), result.lazy().collect(), strict=True):
                self._add(*pair)
        elif is_table(owner) or name == "agg":  # Groups are those of the last table.
            self._table = owner if is_table(owner) else self._table
            self._evaluate()
        elif type(result).__name__ == "Expr":
            is_whole = type(owner) is type(result)
            self._pending.append(
                (owner if is_whole else result._from_pyexpr(owner._pyexpr), result)
            )
        elif name not in ("map", "apply"):
            self._add(owner if frames.library(owner) else _series_behind(owner), result)
        elif (seen := self._add(owner, result, is_lookup=True)) and seen.has_gaps and arguments:
            unread = next(
                (old for _, old, new in seen.rows() if new is None and _is_value(old)), None
            )
            cause = _silenced(arguments[0], unread) if callable(arguments[0]) else ""
            self._seen[-1] = replace(seen, cause=cause, is_lookup=not cause)

    def concerns(self, changes: Sequence[Change]) -> Iterator[Concern]:
        groups: dict[str, list[Conversion]] = defaultdict(list)
        if self._singles:
            self._add(*map(sys.modules["pandas"].Series, zip(*self._singles, strict=True)))
        for each in self._seen:
            groups[each.before.name].append(each)
        for old, new in (pair for change in changes for pair in change.replaced):
            if _is_converted(old, new) and old.name not in groups and not self._singles:
                groups[old.name].append(Conversion(old, new))
        emptied = {name for change in changes for name in change.emptied}
        for name, group in groups.items():
            yield from filter(None, [_lost(group, name in emptied), *map(_misdated, group)])

    def _watched(self, convert: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(convert)
        def watched(arg: Any, *arguments: Any, **options: Any) -> Any:
            result = convert(arg, *arguments, **options)
            if isinstance(arg, str):
                self._singles.append((arg, result))
            elif hasattr(arg, "__len__") and not frames.is_frame(arg):
                series = sys.modules["pandas"].Series
                seen = self._add(series(arg).copy(), series(result).copy(), result=result)
                if seen and seen.has_gaps and options.get("errors") == "coerce":
                    strict = partial(convert, **{**options, "errors": "raise"})
                    self._seen[-1] = replace(seen, cause=_silenced(strict, arg))
            return result

        return watched

    def _evaluate(self) -> None:
        pending, self._pending = self._pending, []
        for expressions in pending:
            with suppress(Exception):  # It is meant for another table.
                tables = (self._table.lazy().select(each).collect() for each in expressions)
                for pair in zip(*tables, strict=True):
                    self._add(*pair)

    def _add(self, before: Any, after: Any, **facts: Any) -> Conversion | None:
        old, new = frames.fields(before), frames.fields(after)
        if len(old) != 1 or len(new) != 1 or len(before) != len(after):
            return None
        self._seen.append(Conversion(old[0], new[0], **{"result": after, **facts}))
        return self._seen[-1]


def _is_converted(old: Field, new: Field) -> bool:
    """From text, or to categories or another time zone."""
    is_zoned = old.is_time and old.dtype == new.dtype and old.whole_type != new.whole_type
    return is_zoned or old.dtype != new.dtype == "category" or (old.is_text and not new.is_text)


def passed_over(call: Callable[..., Any], options: Mapping[str, Any]) -> Iterator[Concern]:
    """What a call was told to forgive shows when it is made again, and told not to."""
    strict = {name: new for name, (old, new) in FORGIVING.items() if options.get(name) in old}
    if strict and (cause := _raised(partial(call, **{**options, **strict}))):
        text = "It passes over values that it cannot read."
        yield Concern("lost", text, "Read every value, and skip none.", f"{cause}.", cause)


def _raised(call: Callable[[], Any]) -> str:
    try:
        call()
    except Exception as error:
        return frames.as_text(str(error).strip().partition("\n")[0].rstrip("."), _CAUSE_LENGTH)
    return ""


def _series_behind(namespace: Any) -> Any:
    """The polars series of a ``.str``."""
    inner = getattr(namespace, "_s", None)
    return None if inner is None else sys.modules["polars"].Series._from_pyseries(inner)


def _is_value(old: object) -> bool:
    return old is not None and not (isinstance(old, str) and old.strip().lower() in NO_VALUE)


def _silenced(function: Callable[[Any], Any], value: Any) -> str:
    """The last error that a function meets on a value, even if it catches that itself."""
    errors, before = [], sys.gettrace()

    def trace(frame: FrameType, event: str, argument: Any) -> Any:
        if event == "exception" and issubclass(
            argument[0], ValueError | TypeError | ArithmeticError
        ):
            errors.append(argument[1])
        return trace

    sys.settrace(trace)
    try:
        with suppress(Exception):
            function(value)
    finally:
        sys.settrace(before)
    return frames.as_text(errors[-1], _CAUSE_LENGTH) if errors else ""


def _lost(group: Sequence[Conversion], is_overwritten: bool) -> Concern | None:
    """The values of one column that none of its conversions could read."""
    if not (failing := [each for each in group if each.has_gaps]):
        return None
    gone = {
        key: old for c in failing for key, old, new in c.rows() if new is None and _is_value(old)
    }
    for each in (each for each in group if each.before.is_text and group[1:]):
        for key in (key for key, _, new in each.rows() if new is not None):
            gone.pop(key, None)
    if not gone:
        return None
    field = failing[0].before
    column = f" of `{field.name}`" if field.name else ""
    total = len(field.data)
    if group[1:]:  # They may be of several tables.
        total = len({key for each in group for key, _, _ in each.rows()})
    some = f"{len(gone):,} of {counted(total, 'value')}{column}"
    values = "" if field.is_secret else examples(list(gone.values())[:_SHOWN_FROM])
    if all(each.is_lookup for each in failing) and not is_overwritten:
        advice = f"Each value{column} should find a match."
        return Concern("doubt", f"{some} found no match.", advice, values and f"Such as {values}.")
    advice = f"Values{column} must not become missing: handle each form that they take."
    cause = "" if field.is_secret else failing[0].cause
    return Concern(
        "lost", f"{some} became missing.", advice, values and f"It cannot read {values}.", cause
    )


def _misdated(conversion: Conversion) -> Concern | None:
    """Dates read in the wrong unit, or now with the day first and now with the month."""
    before, after = conversion.before, conversion.after
    if before.is_time or not after.is_time:
        return None
    rows, read = frames.spread(len(before.data)), {}
    pairs = [
        pair for pair in zip(before.values(rows), after.values(rows), strict=True) if all(pair)
    ]
    units = set(starmap(_wrong_unit, pairs)) if before.is_number else set()
    if units and all(units):
        days = listed(sorted({str(date)[:10] for _, date in pairs}), 3)
        said = f"The numbers of `{before.name}` were read {min(units)}, so all became {days}."
        return Concern("spoilt", said, "Give the conversion a format or a unit.")
    for text, date in ((old, str(new)) for old, new in pairs if not _names_its_month(old, new)):
        written = [f"{part:0>2}" for part in re.findall(r"\d+", str(text))[:3]]
        parts = dict(zip(date[:10].split("-"), "ymd", strict=False))
        read["".join(parts.get(part, "") for part in written)] = f"{text!r} became {date[:10]}"
    wrong = ["ydm"] if "ydm" in read else ["dmy", "mdy"]
    if not read.keys() >= set(wrong):
        return None
    said = f"Some dates of `{before.name}` had their day and month exchanged."
    values = " and ".join(read[order] for order in wrong)
    return Concern("spoilt", said, "Read each date in its own format.", f"{values}.")


def _wrong_unit(number: float, date: Any) -> str:
    """Polars has no nanoseconds to show, and gives the year's first second."""
    if not str(date).startswith("1970"):
        return ""
    if getattr(date, "value", None) == int(number) or str(date).startswith("1970-01-01 00:00:00"):
        return "as nanoseconds"
    return "in too small a unit" if number > _LEAST_EPOCH else ""


def _names_its_month(text: object, date: Any) -> bool:
    return hasattr(date, "month") and f"{date:%b}".lower() in str(text).lower()
