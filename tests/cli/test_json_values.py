import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from doctest_complete.values import files
from doctest_complete.values.errors import InputError

AWKWARD = st.text('[]{},:"\\\n a\u2028é', max_size=8)
VALUES = st.recursive(
    st.none() | st.integers(-9, 99) | AWKWARD,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(AWKWARD, inner, max_size=3),
    max_leaves=6,
)
RECORDS = st.lists(st.dictionaries(AWKWARD, VALUES, max_size=3), min_size=1, max_size=4)
LAYOUTS = {
    "lines": lambda records: "\n".join(json.dumps(r, ensure_ascii=False) for r in records),
    "spaced lines": lambda records: "".join(f"\n  {json.dumps(r)} \n" for r in records),
    "array": json.dumps,
    "indented array": lambda records: json.dumps(records, indent=2),
    "flush array": lambda records: json.dumps(records, indent=0),
    "record a line": lambda records: "[" + ",\n".join(map(json.dumps, records)) + "]\n",
}


def read(text):
    """The values, with each error as its message."""
    values = files.json_values(io.BytesIO(text.encode()))
    return [str(value) if isinstance(value, InputError) else value for _, value in values]


@pytest.mark.parametrize("layout", LAYOUTS)
@given(records=RECORDS)
def test_every_layout_gives_the_same_records(layout, records):
    assert read(LAYOUTS[layout](records)) == records


@given(st.text('[]{},:"\\\n a1', max_size=30))
def test_damaged_text_gives_errors_and_never_raises(text):
    if not read(text):
        assert not text.strip("[], \n")


@pytest.mark.parametrize(
    "bad",
    ['{"a": "torn', "oops", '{"a": 1} x', '{"a": ' + "[" * 100_000 + "1"],
    ids=lambda t: t[:9],
)
@pytest.mark.parametrize("position", [0, 1, 2])
def test_a_bad_line_spoils_only_itself(bad, position):
    lines = ['{"n": 1}', '{"n": 2}']
    lines.insert(position, bad)
    values = read("\n".join(lines))
    assert "not valid JSON" in values.pop(position)
    assert values == [{"n": 1}, {"n": 2}]


def test_an_array_on_the_first_of_several_lines_is_one_value():
    assert read('[1, 2]\n{"n": 1}\n') == [[1, 2], {"n": 1}]


def test_one_object_may_take_several_lines():
    assert read('{\n "a": 1,\n "b": 2\n}') == read('{"a": 1,\n "b": 2}') == [{"a": 1, "b": 2}]


@pytest.mark.parametrize(
    "text",
    ["[\n{\"n\": 1},\n{'n': 2}\n]", '[{"n": 1}, {"n"', '[{"n": 1},', '{\n"n": 1\n}\n{\n"n": 2\n}'],
    ids=["bad element", "cut short", "cut at a comma", "indented objects"],
)
def test_what_is_neither_lines_nor_one_value_gives_one_message(text):
    [error] = read(text)
    assert "not valid JSON" in error and "Give one object a line" in error


def test_joined_files_may_each_have_a_byte_order_mark():
    assert read('{"n": 1}\n\ufeff{"n": 2}\n') == [{"n": 1}, {"n": 2}]


def test_a_line_is_handed_on_before_the_next_is_read():
    def lines():
        yield b'{"n": 1}\n'
        raise AssertionError("read too far")

    assert next(files.json_values(lines())) == (1, {"n": 1})
