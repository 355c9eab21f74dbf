"""Describe a notebook's data in one line each: tables, arrays, containers and constants."""

from __future__ import annotations

from collections.abc import Collection
from itertools import islice
from typing import Any

from doctest_complete.source import inert
from doctest_complete.source.credentials import is_credential_name, redact

MOST_COLUMNS = 24
#: Without them in sight, a model spells out the module or imports it again.
USUAL_ALIASES = {"pandas": "pd", "numpy": "np", "polars": "pl"}
_PLAIN = {id(kind) for kind in (bool, float, complex, type(None), range)}


def library_kind(cls: type) -> tuple[str, str]:
    """Such as ``("pandas", "DataFrame")``, for a table or an array; else two empty strings.

    A subclass that the user wrote does not count, since its properties are the user's code.
    """
    for base in inert.bases(cls) if inert.is_library(inert.home(cls)) else ():
        package, name = inert.home(base).partition(".")[0], inert.class_name(base)
        if package in USUAL_ALIASES and name in ("DataFrame", "Series", "ndarray"):
            return package, name
    return "", ""


def column_names(value: Any) -> list[str]:
    if library_kind(type(value))[1] != "DataFrame":
        return []
    return [label for label in value.columns[:1000] if type(label) is str]


def describe_data(
    name: str, value: Any, words: Collection[str], send_values: bool, labels: Collection[str] = ()
) -> str:
    """A line of Python or a comment. Columns that are among `words` are listed first.

    Without values, a column is named only if it is among the public `labels` or the `words`.

    >>> describe_data("RATE", 3, (), send_values=True), describe_data("RATE", 3, (), False)
    ('RATE = 3', 'RATE: int')
    >>> describe_data("xs", list(range(500)), (), send_values=True)
    '# xs: list of 500 int, such as 0'
    """
    send_values = send_values and not is_credential_name(name)
    if send_values and (text := literal(value)):
        return f"{name} = {text}"
    package, kind = library_kind(type(value))
    if kind == "DataFrame":
        columns = _columns(value, words, None if send_values else {*labels, *words})
        return f"# {name}: {package} DataFrame, columns {columns}"
    if kind:
        return f"# {name}: {package} {kind}, shape {value.shape}, dtype {_dtype(value.dtype)}"
    if inert.is_tensor(value):
        return f"# {name}: torch Tensor, shape {tuple(value.shape)}, dtype {value.dtype}"
    if inert.is_container(value):
        return f"# {name}: {_container(value, send_values)}"
    type_name = inert.class_name(type(value))
    if send_values and inert.home(value) == "numpy" and hasattr(value, "is_integer"):
        return f"{name} = {value}"
    return f"{name}: {type_name}" if type_name.isidentifier() else f"{name}: object"


def literal(value: Any, room: int = 100) -> str | None:
    """A value as source, if it is plain data, fits in `room` characters and holds no credential.

    >>> literal({"a": (1,), "b": [None]}), literal(list(range(10**5))), literal([print])
    ("{'a': (1,), 'b': [None]}", None, None)
    """
    if not _is_small(value, [room]):
        return None
    text = repr(value)
    return text if len(text) <= room and redact(text) == text else None


def _is_small(value: Any, room: list[int]) -> bool:
    kind = type(value)
    room[0] -= len(value) if kind is str or kind is bytes else 2
    if room[0] < 0:
        return False
    if kind is int:
        return bool(value.bit_length() < 200)
    if kind is dict:
        pairs = list(islice(value.items(), room[0]))
        if any(type(key) is str and is_credential_name(key) for key, _ in pairs):
            return False
        return all(_is_small(pair, room) for pair in pairs)
    if inert.is_container(value):
        return all(_is_small(item, room) for item in value)
    return kind is str or kind is bytes or id(kind) in _PLAIN


def _columns(frame: Any, words: Collection[str], public: Collection[str] | None) -> str:
    pairs = zip(frame.columns, frame.dtypes, strict=True)
    columns = [(label, dtype) for label, dtype in pairs if public is None or str(label) in public]
    if len(columns) > MOST_COLUMNS:
        columns.sort(key=lambda column: not (type(column[0]) is str and column[0] in words))
    shown = [f"{literal(label) or '?'} {_dtype(dtype)}" for label, dtype in columns[:MOST_COLUMNS]]
    more = len(frame.columns) - len(shown)
    rest = (
        [f"{more} more" if len(columns) > len(shown) else f"{more} named after values"]
        if more
        else []
    )
    return " and ".join(filter(None, [", ".join(shown), *rest])) or "none"


def _dtype(dtype: object) -> str:
    """A dtype's name without its arguments, which for an enumeration are the data."""
    if not inert.is_library(inert.home(dtype)):
        return inert.class_name(type(dtype))
    return str(dtype).partition("(")[0].strip("[") or "record"


def _container(value: Any, send_values: bool) -> str:
    kind = inert.class_name(type(value))
    if not value:
        return f"empty {kind}"
    is_dict = type(value) is dict
    sample = list(islice(value.items() if is_dict else value, 20))
    if is_dict:
        items = f"{_types([k for k, _ in sample])} to {_types([v for _, v in sample])}"
    else:
        items = _types(sample)
    first = literal(dict(sample[:1]) if is_dict else sample[0]) if send_values else None
    return f"{kind} of {len(value)} {items}" + (f", such as {first}" if first else "")


def _types(items: list[object]) -> str:
    return " or ".join(list(dict.fromkeys(inert.class_name(type(item)) for item in items))[:3])
