"""Make new arguments like the given ones, keeping what a function may rely on."""

from __future__ import annotations

import re
import string
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from random import Random
from typing import Any

from doctest_complete.values.words import words_in

_WORDS = ("cat", "dog", "level", "apple", "banana", "fig", "hello", "noon", "tree", "sun", "a")
#: A string that keeps to one of these alphabets is not made of words.
_ALPHABETS = ("01", "()", "()[]{}", "ACGT")
_NUMERALS = ("III", "IV", "IX", "XIV", "XL", "LVIII", "XC", "MCM")
#: Parts of an address or a file's name that give it its form.
_FIXED_WORDS = words_in("http https ftp www com org net csv txt json py am pm t z")


@dataclass(frozen=True)
class Promises:
    """What the function's description may promise about its arguments."""

    ordered: bool = False
    distinct: bool = False
    #: Strings that choose a mode or name a column, and so cannot be made up.
    keywords: frozenset[str] = frozenset()

    def borne_out(self, value: object) -> set[str]:
        """Those that a sequence keeps.

        >>> sorted(Promises(ordered=True, distinct=True).borne_out([1, 2, 2]))
        ['rising']
        """
        items = list(value) if isinstance(value, list | tuple) else []
        is_ordered = self.ordered and set(map(sort_of, items)) in (set(), {float}, {str})
        kept = {
            "rising": is_ordered and items == sorted(items),
            "falling": is_ordered and items == sorted(items, reverse=True),
            "distinct": self.distinct and len(set(map(repr, items))) == len(items),
        }
        return {name for name, is_kept in kept.items() if is_kept}


@dataclass
class Variation:
    """One new set of arguments. Within it, equal lengths and equal strings change alike."""

    random: Random
    promises: Promises
    lengths: dict[int, int] = field(default_factory=dict)
    strings: dict[str, str] = field(default_factory=dict)

    def arguments(self, old: Sequence[Any]) -> list[Any]:
        """
        >>> numbers, size = Variation(Random(1), Promises()).arguments([[5, 2, 7], 3])
        >>> numbers != [5, 2, 7] and size == len(numbers)
        True
        """
        new = [self.value(value) for value in old]
        for at, value in enumerate(old):
            for holder, changed in zip(old, new, strict=True):
                if holder is not value and isinstance(holder, list | tuple | str) and changed:
                    new[at] = self._related(value, new[at], holder, changed)
        places = [at for at, value in enumerate(old) if type(value) in (int, float)]
        if len(places) > 1 and self.promises.ordered:
            # Such as a range's bounds, or `n` and `k`: the smaller stays the smaller.
            ranked = sorted(new[at] for at in places)
            for at, number in zip(sorted(places, key=old.__getitem__), ranked, strict=True):
                new[at] = type(old[at])(number)
        return new

    def value(self, old: Any) -> Any:
        match old:
            case bool():
                return self.random.random() < 0.5
            case int() | float():
                return self._number(old)
            case str() if old not in self.promises.keywords:
                if old not in self.strings:
                    self.strings[old] = self._text(old)
                return self.strings[old]
            case dict():
                return {key: self.value(item) for key, item in old.items()}
            case set() if old:
                return set(self._items(sorted(old, key=repr)))
            case list() | tuple() if old:
                return type(old)(self._record(old) if _is_record(old) else self._items(old))
        return old

    def _related(self, old: Any, new: Any, holder: Any, changed: Any) -> Any:
        """Keep the tie between one argument and a sequence beside it."""
        if type(old) is int and old == len(holder):
            return len(changed)
        if type(old) is int and 0 <= old < len(holder):
            inside = [n for n in changed if type(n) is int and 0 < n < len(changed)]
            if inside and not isinstance(holder, str) and old in holder:
                return self.random.choice(inside)
            return self.random.randint(min(old, 1), max(1, len(changed) - 1))
        if isinstance(holder, str):
            if isinstance(old, str) and 0 < len(old) < len(holder) and old in holder:
                start = self.random.randrange(max(1, len(changed) - len(old) + 1))
                return changed[start : start + len(old)] if old.isalnum() else old
        elif old in holder and self.random.random() < 0.8:
            alike = [item for item in changed if type(item) is type(old)]
            return self.random.choice(alike or [new])
        return new

    def _number(self, old: float) -> float:
        size = abs(old)
        if isinstance(old, float):
            if not 1 <= size < 1e6:
                return float(f"{old * self.random.choice((0.2, 0.5, 0.8, 1)):.3g}")
            new: float = self.random.randint(2, int(size * 3) + 6) / 2
        elif 1900 <= old <= 2100:
            new = self.random.choice((1900, 1996, 2000, 2019, 2023, 2024))
        elif size <= 10:
            new = self.random.randint(min(int(size), 1), 9)
        else:
            # As many digits as before, and never so much more that the run time explodes.
            digits = 10 ** (len(str(size)) - 1)
            new = self.random.randint(digits, min(digits * 10 - 1, int(size) + digits // 2))
        return -new if old < 0 else new

    def _record(self, old: Sequence[Any]) -> list[Any]:
        """Vary each place by itself. A rising pair, such as an interval, stays rising."""
        self.strings.clear()
        new = [self.value(item) for item in old]
        if len(old) == 2 and type(old[0]) is type(old[1]) is int and old[0] < old[1]:
            return [min(new), max(new) + (new[0] == new[1])]
        return new

    def _items(self, old: Sequence[Any]) -> list[Any]:
        if len(old) not in self.lengths:
            change = self.random.choice((-1, 0, 0, 1, 1, 2))
            self.lengths[len(old)] = max(2, min(len(old) + change, 6))
        count = self.lengths[len(old)]
        new = [self._item(self.random.choice(old), old) for _ in range(count)]
        spelt = list(map(repr, old))
        if self.promises.distinct and len(set(spelt)) == len(spelt):
            for _ in range(20):
                new = list({repr(item): item for item in new}.values())
                if len(new) < count:
                    new.append(self._item(self.random.choice(old), old))
        elif count > 2 and self.random.random() < 0.4:
            new[self.random.randrange(count)] = self.random.choice(new)
        if self.promises.ordered and set(map(sort_of, old)) in ({float}, {str}) and len(old) > 1:
            for falling in (False, True):
                if list(old) == sorted(old, reverse=falling):
                    return sorted(new, reverse=falling)
        return new

    def _item(self, old: Any, among: Sequence[Any]) -> Any:
        self.strings.clear()
        if type(old) is int and all(item in (0, 1) for item in among):
            return self.random.randint(0, 1)
        if isinstance(old, tuple) or (isinstance(old, list) and len(old) == 2 != len(among)):
            return type(old)(self._record(old))
        if isinstance(old, str) and any(among.count(item) > 1 for item in among):
            return old  # Labels from a fixed set.
        return self.value(old)

    def _text(self, old: str) -> str:
        choose = self.random.choice
        if len(old) > 1 and set(old) <= set("IVXLCDM"):
            return choose(_NUMERALS)
        for alphabet in _ALPHABETS:
            if len(old) > 1 and set(old) <= set(alphabet):
                return "".join(self.random.choices(alphabet, k=min(len(old), 8)))
        if re.fullmatch(r"#[0-9a-fA-F]+", old):
            return "#" + "".join(choose(old[1:] + "09") for _ in old[1:])
        if old.isalpha() and old.islower() and self.random.random() < 0.3:
            # The same letters in another order, or one of them twice.
            letters = self.random.choice((self.random.sample(old, len(old)), [*old, choose(old)]))
            return "".join(letters) if len(old) > 1 else old
        return re.sub(r"[A-Z]?[a-z]+|[A-Z]+|[1-9]", lambda found: self._word(found[0], old), old)

    def _word(self, old: str, text: str) -> str:
        if old.isdigit():
            # A smaller digit keeps a date, a time or an address valid.
            return str(self.random.randint(1, 9 if text.isalnum() else int(old)))
        if old != text and (old.lower() in _FIXED_WORDS or self.random.random() < 0.3):
            return old
        new = self.random.choice(string.ascii_lowercase[:5] if len(old) == 1 else _WORDS)
        if old.islower():
            is_prose = text.replace(" ", "").isalpha() and len(old) > 1
            return new.capitalize() if is_prose and self.random.random() < 0.15 else new
        return new.upper() if old.isupper() else new.capitalize()


def edges(old: Sequence[Any], promises: Promises) -> Iterator[list[Any]]:
    """The arguments with one of them at its smallest, the least risky first.

    >>> list(edges([[4, 5], 2], Promises()))
    [[[4], 1], [[], 0]]
    """
    lengths = [len(value) for value in old if _can_shrink(value, promises)]
    for size in (1, 0) if lengths else ():
        yield [_shrunk(value, lengths[0], size, promises) for value in old]
    for number in (1, 0, -2):
        others = (
            [type(v)(number)] if sort_of(v) is float and v not in lengths else [] for v in old
        )
        yield from one_changed(old, others)


def doubts(old: Sequence[Any], promises: Promises) -> Iterator[list[Any]]:
    """The arguments with one changed in a way that a description seldom settles.

    >>> [new for new, in doubts([[1, 2, 5]], Promises())]
    [[1, -2, 5], [5, 2, 5], [5, 2, 1], [1, 1, 1]]
    """
    return one_changed(old, (_doubts(value, promises) for value in old))


def one_changed(old: Sequence[Any], others: Iterable[Iterable[Any]]) -> Iterator[list[Any]]:
    """The arguments with one of them replaced. Each has its `others`, and they take turns.

    >>> list(one_changed([1, "a"], [[2, 3], ["b"]]))
    [[2, 'a'], [1, 'b'], [3, 'a']]
    """
    for turn in zip_longest(*others):
        for at, new in enumerate(turn):
            if new is not None and new != old[at]:
                yield [*old[:at], new, *old[at + 1 :]]


def _doubts(value: Any, promises: Promises) -> Iterator[Any]:
    """A sign, a tie, another order, all alike; longer rows; a number with one more digit."""
    if isinstance(value, str) and value not in promises.keywords:
        yield re.sub(r"(\d)(\D*)$", r"\g<1>5\2", value)
    if not _can_shrink(value, promises) or isinstance(value, str) or len(value) < 2:
        return
    kind, items = type(value), list(value)
    if all(type(row) is tuple and not _is_record(row) for row in items):
        yield kind((*row, row[0]) for row in items)
    if promises.ordered or all(item in (0, 1) for item in items):
        return
    if type(items[1]) in (int, float):
        yield kind([items[0], -items[1], *items[2:]])
    if not promises.distinct:
        yield kind([items[-1], *items[1:]])
    yield kind(reversed(items))
    if not promises.distinct:
        yield kind(items[:1] * len(items))


def _can_shrink(value: object, promises: Promises) -> bool:
    if isinstance(value, str):
        return bool(value) and value not in promises.keywords
    return isinstance(value, list | tuple) and bool(value) and not _is_record(value)


def _shrunk(value: Any, length: int, size: int, promises: Promises) -> Any:
    """What becomes of a value when all that has this length is cut to `size`."""
    if type(value) is int and value <= length:
        return size if value == length else min(value, 1)
    if _can_shrink(value, promises) and len(value) == length:
        if isinstance(value[0], list):  # A square stays square.
            return type(value)(_shrunk(row, length, size, promises) for row in value[:size])
        return value[:size]
    return value


def _is_record(value: Sequence[Any]) -> bool:
    """Whether each place has a meaning of its own, so that the length is fixed."""
    return len(set(map(sort_of, value))) > 1 or (type(value) is tuple and len(value) < 3)


def sort_of(value: object) -> type:
    """Its type, with all numbers taken for one."""
    return float if type(value) is int else type(value)
