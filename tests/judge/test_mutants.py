import ast

import pytest

from doctest_complete.judge.audit.mutants import mutants


def changed(body):
    source = f"def f(a, b: Literal[1] = 2):\n    'Doc.'\n    {body}"
    return [mutant.after for mutant in mutants(source, ast.parse(source).body[0])]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("return a <= b < a", ["return a < b < a", "return a <= b <= a"]),
        ("return (a) is  not (b)", ["return (a) is (b)"]),
        ("return 'é' in a", ['return "" in a', "return 'é' not in a"]),
        ("a //= b", ["a /= b"]),
        ("return (a  # or +\n + b)", ["- b)"]),
        ("return not a and b", ["return a and b", "return not a or b"]),
        ("return a[b:], range(b)", ["return a[b + 1:], range(b)", "return a[b:], range(b - 1)"]),
        (
            "return min(a).lower()",
            ["return max(a).lower()", "return min(a)", "return min(a).upper()"],
        ),
        ("return sorted(set(a))", ["return set(a)", "return sorted(a)"]),
        ("return math.sqrt(a or b)", ["return (a or b)", "return math.sqrt(a and b)"]),
        ("a.sort()", ["pass"]),
        ("return len(a)", []),
        ("return 0.1, True", ["return 1.1, True", "return 0.1, False"]),
        ("if a: raise ValueError('no', 1)", ["if False: raise ValueError('no', 1)"]),
        ("return f'{a + 1}'", []),
    ],
)
def test_each_mutant_changes_one_thing(body, expected):
    assert changed(body) == expected
