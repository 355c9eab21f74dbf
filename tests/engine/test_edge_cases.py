"""Green takes an ordinary case, and the run says which cases were ordinary."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

BACKTRACKS = "path.append(n)\nr = f(n - 1, path) if n > 1 else len(path)\npath.pop()\nreturn r"


@pytest.mark.parametrize(
    ("more", "evidence"),
    [
        ("", "weak"),
        (">>> f(0)\n    0", "weak"),
        (">>> assert f(0) == 0", "weak"),
        (">>> assert f(3) is None", "user"),
        (">>> import pytest\n    >>> assert pytest.raises(AssertionError, f, -1)", "user"),
        (">>> f(-2)\n    Traceback (most recent call last):\n    AssertionError", "user"),
    ],
)
def test_calls_with_no_output_are_not_enough(run, more, evidence):
    prompt = f'def f(n):\n    """\n    >>> f(2)\n    {more}\n    """'
    result = run(prompt, "assert n >= 0\nif not n:\n    return n")
    assert result.evidence == evidence
    assert ("no ordinary call shows" in result.verdict) == (evidence == "weak")


@pytest.mark.parametrize(
    ("below", "evidence"),
    [
        ("assert f(0) == 0", "weak"),
        ("def test_f():\n    assert f(0) == 0", "weak"),
        ("import pytest\nwith pytest.raises(AssertionError):\n    f(-1)", "user"),
    ],
)
def test_a_call_with_no_output_does_not_make_up_for_tests_of_an_edge(run, below, evidence):
    prompt = f'def f(n):\n    """\n    >>> f(2)\n    """\n\n{below}'
    assert run(prompt, "assert n >= 0\nif not n:\n    return n").evidence == evidence


@pytest.mark.parametrize(
    ("doctest", "body", "evidence"),
    [
        (">>> x = f(0)|>>> x|0", "return n", "weak"),
        (">>> x = f(3)|>>> x|3", "return n", "user"),
        (">>> x = f(0)|>>> print(x)|0", "return n", "weak"),
        (">>> nothing = []|>>> f(nothing)|[]", "return n", "weak"),
        (">>> nothing = set()|>>> f(nothing)|0", "return len(n)", "weak"),
        (">>> some = [4, 2]|>>> f(some)|2", "return len(n)", "user"),
        (">>> some = []|>>> some += [4, 2]|>>> f(some)|2", "return len(n)", "user"),
        (">>> out = []|>>> f(out, 3)|>>> out|[3]", "n.append(k)", "user"),
        (">>> a = len(f([4, 2]))|>>> r = f([])|>>> len(r)|0", "return n", "weak"),
        (">>> a = []|>>> list.extend(a, (5, 2))|>>> f(a)|5", "return n[0]", "user"),
        (">>> a = []|>>> [f(a, k) for k in (2, 3)]|[2, 5]", "n.append(k)\nreturn sum(n)", "user"),
        (">>> n = 0  # for any n|>>> f(n) >= 0|True", "return n * n", "user"),
        (r">>> x = f('a\\tb')|>>> f'{x} long'|'3 long'", "return len(n)", "user"),
        (">>> memo = {}|>>> f(5, memo)|5", "k[n] = n\nreturn n", "user"),
        (">>> g = f(3)|>>> g([])|[]", "return lambda m: n * m", "weak"),
        (">>> g = f(0)|>>> g()|1", "return lambda: n + 1", "weak"),
        (">>> x = f(0)|>>> y = f(3)|>>> x|0", "return n", "weak"),
        (">>> n = complex(1, 2)|>>> f(n, [])|[]", "return k", "weak"),
        (">>> k = complex(1, 2)|>>> f([], k)|[]", "return n", "weak"),
    ],
)
def test_a_case_is_the_same_over_several_lines(run, doctest, body, evidence):
    rows = doctest.replace("|", "\n    ")
    assert run(f'def f(n, k=1):\n    """\n    {rows}\n    """', body).evidence == evidence


@pytest.mark.parametrize(
    ("use", "size", "evidence"), [("", 0, "weak"), (">>> s.items.append(4)", 1, "user")]
)
def test_a_new_object_is_an_edge_case_under_a_name_too(run, use, size, evidence):
    head = "class Stack:\n    def __init__(self):\n        self.items = []\n\n    def size(self):\n"
    doctest = f">>> s = Stack()\n        {use}\n        >>> s.size()\n        {size}"
    prompt = f'{head}        """\n        {doctest}\n        """'
    assert run(prompt, "return len(self.items)").evidence == evidence


@pytest.mark.parametrize(
    ("below", "evidence"),
    [
        ("a = []\nf(a)\nassert len(a) == 1", "weak"),
        ("a = [4, 2]\nf(a)\nassert len(a) == 3", "user"),
        ("x = f([4, 2])\nassert x == [4, 2, 1]", "user"),
        ("a = []\nx = f(a)\nassert x == [1]", "weak"),
        ("def test_f():\n    a = []\n    assert f(a) == [1]", "weak"),
    ],
)
def test_a_name_hides_no_edge_case_in_a_statement(run, below, evidence):
    prompt = f'def f(xs):\n    """Add a one, in place."""\n\n{below}'
    assert run(prompt, "xs.append(1)\nreturn xs").evidence == evidence


@pytest.mark.parametrize(
    ("empty", "some"),
    [
        ([], [4, 2]),
        (range(0), range(3)),
        (np.array([]), np.array([4, 2])),
        (pd.DataFrame({"a": [4]}).iloc[:0], pd.DataFrame({"a": [4, 2]})),
        (pl.Series([], dtype=pl.Int64), pl.Series([4, 2])),
    ],
)
@pytest.mark.parametrize(
    "below",
    [
        "assert f(data) == len(data)",
        "for each in [data]:\n    assert f(each) == len(each)",
        "import pytest\n@pytest.mark.parametrize('xs', [data])\n"
        "def test_f(xs):\n    assert f(xs) == len(xs)",
    ],
)
def test_it_is_the_value_that_counts_and_not_its_spelling(run, below, empty, some):
    prompt = f'def f(xs):\n    """Count them."""\n\n{below}'
    found = [run(prompt, "return len(xs)", {"data": each}).evidence for each in (empty, some)]
    assert found == ["weak", "user"]


@pytest.mark.parametrize(
    ("header", "call", "body", "evidence"),
    [
        ("f(n, base=10)", "f(0) == 0", "return n % base", "weak"),
        ("f(n, base=10)", "f(0, 7) == 0", "return n % base", "user"),
        ("f(n, seen=[])", "f(5) == 5", "return n", "user"),
        ("f(n=0)", "f(0) == 0", "return n", "weak"),
        ("f()", "f() == 0", "return 0 * 1", "user"),
        ("f(*xs)", "f(0, 0) == 0", "return sum(xs)", "weak"),
        ("f(xs)", "list(f([])) == []", "return (x for x in xs)", "weak"),
        ("f(xs)", "list(f([4, 2])) == [4, 2]", "yield from xs", "user"),
        ("f(xs, ys)", "f([4, 2], []) == [4, 2]", "return xs + ys", "weak"),
        ("f(n, path)", "f(2, []) == 2", BACKTRACKS, "user"),
        ("f(**given)", "f(a=0) == 0", "return given['a']", "weak"),
        ("f(n, key=abs)", "f(0) == 0", "return key(n)", "weak"),
        ("f(n, top=float('inf'))", "f(0, 9) == 0", "return min(n, top)", "user"),
        ("f(s, old, new)", "f('ab', 'a', '') == 'b'", "return s.replace(old, new)", "user"),
    ],
)
def test_the_arguments_are_those_that_were_given(run, header, call, body, evidence):
    assert run(f'def {header}:\n    """Do it."""\n\nassert {call}', body).evidence == evidence


@pytest.mark.parametrize(
    ("below", "evidence"),
    [
        ("assert Till(0).spend(0) == 0", "weak"),
        ("assert Till(9).spend(4) == 5", "user"),
        ("import pytest\nwith pytest.raises(ValueError):\n    Till(3).spend(4)", "weak"),
    ],
)
def test_making_the_object_is_no_case_of_its_method(run, below, evidence):
    till = "class Till:\n    def __init__(self, cash):\n        {}\n"
    till += "    def spend(self, n):\n        {}\n"
    spend = "if n > self.cash:\n            raise ValueError\n        return self.cash - n"
    result = run(till.format("pass", "pass") + below, till.format("self.cash = cash", spend))
    assert result.evidence == evidence


@pytest.mark.parametrize(
    ("claim", "evidence"), [("rev([]) == []", "weak"), ("rev([4, 2]) == [2, 4]", "user")]
)
def test_the_call_that_counts_is_the_claims_own(run, claim, evidence):
    helper = 'def go(done, depth, xs):\n    """Move them."""\n'
    prompt = f"{helper}\ndef rev(xs):\n    return go([], 1, xs)\n\nassert {claim}"
    assert run(prompt, "return done + xs[::-1]").evidence == evidence


@pytest.mark.parametrize(
    ("rows", "body", "shown", "evidence"),
    [
        ("[]", "return -1", "-1", "weak"),
        ("[[1, -1]]", "return sum(self.rows[0])", "0", "user"),
        ("[]", "self.rows.append([1])\nreturn len(self.rows)", "1", "user"),
    ],
)
def test_a_methods_object_is_one_of_its_arguments(run, rows, body, shown, evidence):
    head = "class M:\n    def __init__(self, rows):\n        self.rows = rows\n    def f(self):\n"
    prompt = f'{head}        """\n        >>> M({rows}).f()\n        {shown}\n        """'
    assert run(prompt, body).evidence == evidence


@pytest.mark.parametrize(
    "body", ["return (1 / 0 for _ in xs)", "return [x / (x - 4999) for x in xs]"]
)
def test_an_expected_error_is_no_ordinary_case_however_late_it_comes(run, body):
    below = "import pytest\nwith pytest.raises(ZeroDivisionError):\n    list(f(range(5000)))"
    assert run(f'def f(xs):\n    """Divide."""\n\n{below}', body).evidence == "weak"


def test_a_look_at_what_an_ordinary_call_left_is_ordinary(run):
    doctest = ">>> p = Pile([4, 2])|>>> p.wipe()|>>> p.size()|0".replace("|", "\n    ")
    pile = "    def wipe(self):\n        {}\n    def size(self):\n        {}\n"
    head = f'class Pile(list):\n    """\n    {doctest}\n    """\n'
    reply = head + pile.format("self.clear()", "return len(self)")
    wipe, size = run(head + pile.format("pass", "pass"), reply).parts
    assert (wipe.evidence, size.evidence) == ("user", "weak")


@pytest.mark.parametrize(("grades", "mean", "evidence"), [([], 0, "weak"), ([4, 2], 3, "user")])
def test_a_name_does_not_make_an_empty_object_ordinary(run, grades, mean, evidence):
    head = "from dataclasses import dataclass\n@dataclass\nclass Pupil:\n    name: str\n"
    head += '    grades: list\n    def mean(self):\n        """The mean."""\n'
    prompt = f"{head}\nassert Pupil('a', {grades}).mean() == {mean}"
    assert run(prompt, "return sum(self.grades) // 2").evidence == evidence


def test_a_callers_arguments_are_read_as_it_begins_and_left_alone(run):
    caller = "def join(*parts):\n    parts = map(clean, parts)\n    return '/'.join(parts)"
    prompt = f'def clean(s):\n    """Strip it."""\n\n{caller}\nassert join(" a", "b ") == "a/b"'
    assert run(prompt, "return s.strip()").evidence == "user"


def test_looking_at_an_object_runs_none_of_its_code(run):
    proxy = "class Proxy:\n    __slots__ = ('it',)\n    def __getattr__(self, name):\n"
    proxy += (
        '        return getattr(self.it, name)\n    def __init__(self, it):\n        """Keep."""'
    )
    assert run(f"{proxy}\n\nassert Proxy('ab').upper() == 'AB'", "self.it = it").evidence == "user"
