"""Inputs for a property, from an annotation or from examples. They stay small enough to read."""

from __future__ import annotations

import collections.abc as abc
import types
import typing
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from hypothesis import strategies as st

Strategy = st.SearchStrategy[Any]
_ALPHABET = "ab cAZ01-_,.'\né"
_LISTS = (list, abc.Sequence, abc.Iterable, abc.Collection, abc.MutableSequence)


@dataclass(frozen=True)
class Inputs:
    #: How far from zero a number goes, and how long a string or a container gets.
    bound: int
    size: int

    def of(self, kind: Any, samples: Sequence[Any]) -> Strategy:
        """Values of the annotated type. Where that says too little, values like the samples."""
        if kind is not None and (typing.get_args(kind) or not samples):
            return self._typed(kind, samples)
        return st.one_of([self._like(sample) for sample in samples or [0]])

    def _typed(self, kind: Any, samples: Sequence[Any] = ()) -> Strategy:
        origin, parts = typing.get_origin(kind) or kind, typing.get_args(kind)
        if origin in (int, float, str):
            return self._like(origin())
        if origin in (typing.Union, types.UnionType):
            return st.one_of([self._typed(part) for part in parts])
        if origin is tuple and parts and ... not in parts:
            return st.tuples(*map(self._typed, parts))
        if origin in (dict, abc.Mapping):
            keys, values = parts or (str, int)
            if values is Any and samples:
                return self._like(samples[0])
            return st.dictionaries(self._typed(keys), self._typed(values), max_size=self.size)
        if origin in (*_LISTS, tuple, set, frozenset):
            items = st.lists(self._typed(parts[0] if parts else int), max_size=self.size)
            return items if origin in _LISTS else items.map(origin)
        return self._like(0) if kind is Any or type(kind) is typing.TypeVar else st.from_type(kind)

    def _like(self, sample: Any) -> Strategy:
        kind = type(sample)
        if kind in (int, float):
            bound = max(self.bound, int(abs(sample)))
            if kind is int:
                return st.integers(-bound, bound)
            return st.integers(-100 * bound, 100 * bound).map(lambda number: number / 100)
        if kind is str:
            letters = st.sampled_from(list(dict.fromkeys(_ALPHABET + sample)))
            return st.lists(letters, max_size=2 * self.size).map("".join)
        if kind is dict:
            return self._like_dict(sample)
        if kind in (list, tuple, set):
            items = sorted(sample, key=repr) if kind is set else sample
            kinds = {float if type(item) is int else type(item) for item in items}
            if len(kinds) > 1 or (kind is tuple and len(items) == 2):
                return st.tuples(*map(self._like, items)).map(kind)
            return st.lists(self.of(None, items[:3]), max_size=self.size).map(kind)
        return st.from_type(kind) if kind in (bool, bytes) else st.just(sample)

    def _like_dict(self, sample: dict[Any, Any]) -> Strategy:
        """One with values of several types is a record, and keeps its keys."""
        if len(set(map(type, sample.values()))) > 1:
            return st.fixed_dictionaries({key: self._like(item) for key, item in sample.items()})
        keys, values = list(sample)[:1] or [""], list(sample.values())[:3]
        return st.dictionaries(self.of(None, keys), self.of(None, values), max_size=self.size)


#: Code must finish on any small input. On a large one, it must only not be wrong.
SMALL, LARGE = Inputs(bound=12, size=5), Inputs(bound=2000, size=12)
