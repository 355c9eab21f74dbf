"""Work on numbers and tables: their spelling in examples, their properties, and chance."""

import random

import pandas as pd
import pytest

from tests.engine.prompts import passes_doctest

IMPORTS = """from datetime import date
from decimal import Decimal
import numpy as np
import pandas as pd"""
ARRAY = (">>> f(np.array([1.0, 2.0, 3.0])).tolist()", "[-1.0, 0.0, 1.0]")
CENTRED = "return x - np.mean(x)"


def prompt(*rows, header="f(x)", prose="Do it."):
    lines = "".join(f"    {row}\n" for row in rows)
    return f'{IMPORTS}\n\ndef {header}:\n    """{prose}\n\n{lines}    """\n'


@pytest.mark.parametrize(
    ("shown", "wanted", "prose"),
    [
        ("np.isclose(f(3.0), 9)", "True", "Square."),
        ("(f(np.array([2, 3])) == [4, 9]).all()", "True", "Square."),
        ("abs(f(3.0) - 9) < 1e-9", "True", "Square."),
        ("round(f(1.5), 1)", "2.2", "Square."),
        ("f(np.array([2, 3]))[1]", "9", "Square."),
        ("f(3.0)", "9.0", "Square a number, or each item of an array."),
    ],
)
def test_numpys_scalar_is_converted_in_the_example_where_the_code_must_not(
    run, shown, wanted, prose
):
    text = prompt(f">>> {shown}", wanted, prose=prose)
    result = run(text, "return np.square(x)", strategy="flat")
    assert result.status == "SUCCESS" and result.code == "return np.square(x)"
    assert "It was rewritten" in result.warnings[0] and passes_doctest(result)
    assert run(text, "return np.square(x) + 1", strategy="flat").status == "PARTIAL"


def test_any_other_function_returns_the_plain_number_that_its_example_shows(run):
    result = run(prompt(">>> f([1, 3])", "2.0", prose="The mean of an array."), "return np.mean(x)")
    assert result.code == "return float(np.mean(x))"


def test_so_does_one_that_is_declared_to(run):
    text = prompt(">>> round(f(3.0), 1)", "9.0", header="f(x) -> float")
    assert run(text, "return np.square(x)").code == "return float(np.square(x))"


def test_no_example_is_converted_to_one_that_would_fail(run):
    result = run(prompt(">>> f(2).max()", "0.2"), "return np.float32([x / 10])", strategy="flat")
    assert result.status == "PARTIAL"


def test_a_property_is_tried_on_plain_values_where_an_example_has_those(run):
    text = prompt(*ARRAY, ">>> f(2.0)", "np.float64(0.0)", ">>> f(x) >= 0", "True")
    assert run(text, CENTRED, strategy="flat").evidence == "user"


SAME_LENGTH = "len(f(x)) == len(x)"


@pytest.mark.parametrize(
    ("header", "given", "law", "right", "wrong"),
    [
        ("f(x)", "pd.Series([1, 1, 4])", SAME_LENGTH, "x.diff()", "x.head(2)"),
        ("f(x: pd.DataFrame)", "pd.DataFrame({'a': [1, 2]})", SAME_LENGTH, "x.a", "x.a[x.a > 1]"),
        ("f(x)", "np.arange(6).reshape(3, 2)", SAME_LENGTH, "x.sum(axis=1)", "x[x[:, 0] >= 0]"),
        ("f(x)", "pd.Series([1, 2, 3])", "f(x) == x.max()", "max(x)", "list(x)[-1]"),
        (
            "f(x)",
            "np.array([1, 2, 3])",
            "f(x) == np.median(x)",
            "np.median(x)",
            "sorted(x)[len(x) // 2]",
        ),
        ("f(x)", "np.array([1, 2, 3])", "f(x)[2] == 0", "np.cross(x, [0, 0, 1])", "x"),
        ("f(x)", "float('inf')", "f(x) >= 0", "abs(x)", "x"),
        ("f(x: date)", "date(2024, 1, 3)", "f(x) <= x", "x.replace(day=1)", "x.replace(day=2)"),
        ("f(x: Decimal)", "Decimal('2.5')", "f(x) >= 0", "round(x * x)", "round(x)"),
    ],
)
def test_a_property_is_tried_on_values_like_the_examples(run, header, given, law, right, wrong):
    text = prompt(f">>> _ = f({given})", f">>> {law}", "True", header=header)
    result = run(text, f"return {right}", strategy="flat")
    assert result.evidence == "user" and passes_doctest(result)
    assert run(text, f"return {wrong}", strategy="flat").status == "PARTIAL"


def test_a_property_of_a_table_that_no_example_shows_blames_no_code(run):
    result = run(prompt(f">>> {SAME_LENGTH}", "True", header="f(x: pd.DataFrame)"), "return x.a")
    assert result.status == "UNVERIFIED" and "no example shows what `x` is like" in result.verdict


@pytest.mark.parametrize(
    ("header", "rows", "right", "wrong"),
    [
        (
            "f(x)",
            (">>> f(pd.Series([3.5])).to_frame('a')", "  a", "0 3.50"),
            "x.map('{:.2f}'.format)",
            "x",
        ),
        (
            "f(x)",
            (">>> f(pd.Series(['a b'])).to_frame('a')", "  a", "0 a, b"),
            "x.str.replace(' ', ', ')",
            "x.str.replace(' ', ',')",
        ),
        ("f(x) -> Decimal", (">>> f('1.50')", "1.50"), "Decimal(x)", "float(x)"),
        ("f(x)", (">>> f(29)", "date(2024, 2, 29)"), "date(2024, 2, x)", "date(2024, 3, x)"),
        ("f(x)", (">>> f([2])", "[np.nan, 2]"), "[np.nan, *x]", "[0, *x]"),
    ],
)
def test_an_output_is_respelt_only_where_its_value_stays(run, header, rows, right, wrong):
    result = run(prompt(*rows, header=header), f"return {right}", strategy="flat")
    assert result.status == "SUCCESS" and passes_doctest(result)
    assert run(prompt(*rows, header=header), f"return {wrong}", strategy="flat").status == "PARTIAL"


def test_no_output_is_respelt_to_one_that_shows_less(run):
    body = "a = np.ones(x)\na[5:-5] = 0\nreturn a"
    assert run(prompt(">>> f(2000)", "np.ones(2000)"), body, strategy="flat").status == "PARTIAL"


def test_a_comparison_with_what_the_code_has_changed_is_no_evidence(run):
    text = prompt(">>> xs = [1, 0, 2]", ">>> len(f(xs)) == len(xs)", "True")
    assert run(text, "x.remove(0)\nreturn x", strategy="flat").evidence == "weak"
    assert run(text, "return sorted(x)", strategy="flat").evidence == "user"


def test_a_table_with_other_columns_than_the_examples_is_not_the_functions(run):
    text = prompt(">>> f(pd.DataFrame({'a': [1, 2]}))", "[1, 2]", header="f(df)")
    assert run(text, "return df.a.tolist()", {"df": pd.DataFrame({"b": [1]})}).evidence == "user"


@pytest.mark.parametrize("header", ["f(x)", "f(x: np.ndarray)", "f(x: 'np.typing.NDArray[float]')"])
@pytest.mark.parametrize(
    "law", ["f(x).shape == x.shape", "np.allclose(f(x).mean(), 0)", "abs(f(x).sum()) < 1e-6"]
)
def test_a_property_of_an_array_is_tried_on_arrays(run, header, law):
    result = run(prompt(*ARRAY, f">>> {law}", "True", header=header), CENTRED, strategy="flat")
    assert result.evidence == "user" and "is a property" in result.verdict
    assert ">>> x = np.array([1.0, 2.0, 3.0])" in result.full_output
    assert passes_doctest(result)


def test_a_property_that_fails_on_an_array_names_itself_and_the_array(run):
    text = prompt(*ARRAY, ">>> np.allclose(f(x).mean(), 0)", "True")
    result = run(text, "return x - np.median(x)", strategy="flat")
    said = result.escalation.diagnosis
    assert (
        said.startswith("With x = np.array([") and "np.allclose(f(x).mean(), 0) gave False" in said
    )


@pytest.mark.parametrize(("wanted", "is_said"), [("3.142", True), ("3.141", False)])
def test_an_output_that_is_only_rounded_is_said_to_be(run, wanted, is_said):
    result = run(prompt(">>> f(1)", wanted), "return np.pi * x", strategy="flat")
    assert result.status == "PARTIAL" and ("digits" in result.escalation.what_to_do) == is_said


def test_random_code_is_not_said_to_agree_with_its_rivals(run):
    text = 'def heads(n, p):\n    """Random flips.\n\n    >>> heads(10, 1.0)\n    10\n    """\n'
    result = run(text, "return sum(random.random() < p for _ in range(n))", {"random": random})
    assert result.tier == 2 and result.verdict.endswith("Other inputs are untested.")


@pytest.mark.parametrize(
    ("output", "body", "converted"),
    [
        ("(array([1, 2]), 1.5)", "return xs, xs.mean()", "return xs, float(xs.mean())"),
        ("{1: 'a', 2: 'b'}", "return dict(zip(xs, 'ab'))", "{key.item(): value for key, value in"),
    ],
)
def test_numpys_numbers_among_other_items_are_converted(run, output, body, converted):
    prompt = f'def f(xs):\n    """Of xs.\n\n    >>> f(np.array([1, 2]))\n    {output}\n    """\n'
    result = run(f"import numpy as np\n{prompt}", body)
    assert result.status == "SUCCESS" and converted in result.completion


def test_code_that_prints_at_random_gets_no_example_that_it_fails(run):
    prompt = 'import random\ndef noisy(n: int):\n    """Print a random number, and give [n]."""\n'
    result = run(prompt, "print(random.random())\nreturn [n]")
    assert "TODO" not in result.full_output
    assert all(check.passed for check in result.examples)


@pytest.mark.parametrize(
    ("header", "body", "converted"),
    [
        ("f(xs)", "return xs.max()", "return xs.max().item()"),
        ("f(xs)", "if not len(xs):\n    return 0\nreturn xs.max()", "return 0\n"),
        ("f(xs)", "return (xs > 0).sum()", "return int((xs > 0).sum())"),
        ("f(xs)", "return sum(x for x in xs if x > 1)", "return np.asarray(sum("),
        ("f(xs) -> int", "return xs.max()", "return int(xs.max())"),
    ],
)
def test_numpys_integer_is_converted_so_that_a_float_stays_whole(run, header, body, converted):
    result = run(prompt(">>> f(np.array([1, 2]))", "2", header=header), body)
    assert result.status == "SUCCESS" and converted in result.completion
