import pytest

from tests.engine.prompts import passes_doctest


def prompt(header, prose):
    return f'def {header}:\n    """{prose}\n    """\n'


@pytest.mark.parametrize(
    ("code", "shown"),
    [
        ("yield from range(n)", ">>> list(counting("),
        ("return map(float, range(n))", ">>> list(counting("),
        ("while True:\n    yield n\n    n += 1", "zip(range(5), counting("),
    ],
)
def test_an_iterator_is_observed_by_what_it_yields(run, code, shown):
    result = run(prompt("counting(n: int)", "Yield numbers."), code)
    assert result.status == "SUCCESS" and shown in result.full_output
    assert passes_doctest(result)


def test_the_name_of_a_type_is_not_delivered(run):
    result = run(prompt("adder(n: int)", "A function that adds n."), "return lambda x: x + n")
    assert result.status == "UNVERIFIED" and "__name__" not in result.full_output


def test_sets_inside_a_value_are_observed_in_any_order(run):
    result = run(prompt("grouped(n: int)", "Letters by number."), "return {n: set('abc')}")
    assert ": {'a', 'b', 'c'}}  # observed" in result.full_output and passes_doctest(result)


def test_a_mended_example_is_delivered_with_a_notice_and_stays_the_users(run):
    result = run(
        prompt("taxed(price)", "With tax.\n\n    >>> taxed(100)\n    110.0"), "return price * 1.1"
    )
    assert (result.status, result.evidence) == ("SUCCESS", "user")
    assert ">>> round(taxed(100), 9)\n    110.0" in result.full_output
    assert any("rewritten from `taxed(100)`" in warning for warning in result.warnings)
    assert passes_doctest(result)
