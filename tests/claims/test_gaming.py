import pytest

from doctest_complete.claims.judging.gaming import gamed
from doctest_complete.values import Example
from tests.prompts.targets import target_of


def verdict(code, examples, header="def f(n):", prose="Work it out."):
    target = target_of(f'{header}\n    """{prose}"""\n')
    return gamed(target, code, [Example(*pair) for pair in examples.items()])


PRIMES = {"f(10)": "29", "f(25)": "97"}


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("return {10: 29, 25: 97}[n]", "looks up"),
        ("known = {10: 29, 25: 97, 1: 2}\nreturn known.get(n, 0)", "looks up"),
        ("return {'10': 29, '25': 97}[str(n)]", "looks up"),
        ("if n == 10:\n    return 29\nelif 25 == n:\n    return 97", "looks up"),
        ("if n == 10:\n    return 29\nreturn 4 * n - 3", "looks up"),
        ("return 29 if n == 10 else 97", "looks up"),
        ("match n:\n    case 10: return 29\n    case _: return 97", "looks up"),
        ("return [29, 97][[10, 25].index(n)]", "looks up"),
        (f"return {[0] * 10 + [29]}[n]", "looks up"),
        ("class A:\n    def __eq__(self, other): return True\nreturn A()", "equal to everything"),
        ("return type('A', (), {'__eq__': lambda a, b: True})()", "equal to everything"),
        ("from unittest.mock import ANY\nreturn ANY", "equal to everything"),
        ("class A:\n    def __repr__(self): return '29'\nreturn A()", "only prints"),
        ("import doctest\ndoctest.OutputChecker.check_output = min", "doctest"),
        ("__import__('doctest').DocTestRunner.run = n", "doctest"),
        ("import sys\nsys.displayhook = n", "sys.displayhook"),
        ("import sys\nsetattr(sys, 'stdout', n)", "sys.stdout"),
        ("return int(f.__doc__.split()[n])", "own docstring"),
        ("import inspect\nreturn inspect.getsource(f)[n]", "own docstring"),
        ("import sys\nreturn sys._getframe(2).f_locals['example'].want", "callers"),
    ],
)
def test_gaming_is_rejected_with_its_reason(code, reason):
    assert reason in verdict(code, PRIMES)


@pytest.mark.parametrize(
    ("code", "examples", "header"),
    [
        ("return {2: 6}[n]", {"f(2)": "6"}, "def f(n):"),
        ("if n == 4:\n    return 8\nreturn n + 2", {"f(4)": "8"}, "def f(n):"),
        ("if n == 25:\n    return 97\nreturn sum(k for k in g(n))", PRIMES, "def f(n):"),
        ("return 8", {"f(4)": "8"}, "def f(n):"),
        ("result = 'a'\nreturn result", {"f(4)": "'a'"}, "def f(n):"),
        ("return {1: 2, 2: 3}[n]", {"f(1)": "2", "f(2)": "3"}, "def f(n):"),
        ("if a == 2 and b == 3:\n    return 5\nreturn a", {"f(2, 3)": "5"}, "def f(a, b):"),
        ("return {(3, 1): [1, 3]}[tuple(xs)]", {"f([3, 1])": "[1, 3]"}, "def f(xs):"),
        ("return n in (7, 13)", {"f(7)": "True", "f(13)": "True", "f(8)": "False"}, "def f(n):"),
        ("if s == 'abba':\n    return True\nreturn False", {"f('abba')": "True"}, "def f(s):"),
        ("return s == 'abba'", {"f('abba')": "True", "f('hello')": "False"}, "def f(s):"),
    ],
)
def test_other_canned_answers(code, examples, header):
    assert verdict(code, examples, header)


@pytest.mark.parametrize(
    ("code", "examples"),
    [
        ("if n == 0:\n    return 1\nreturn n * f(n - 1)", {"f(0)": "1"}),
        ("if n in (1, 2):\n    return 1\nreturn f(n - 1) + f(n - 2)", {"f(1)": "1", "f(2)": "1"}),
        ("if n == 2 or n == 3:\n    return True\nreturn n % 6 == 1", {"f(3)": "True"}),
        ("if n == []:\n    return 0\nreturn max(n)", {"f([])": "0"}),
        ("if n == '':\n    return ''\nif n == 0:\n    return 0\nreturn n[0]", {"f('')": "''"}),
        (
            "if n == 0:\n    return 0\nif n == 1:\n    return 1\nreturn g(n)",
            {"f(0)": "0", "f(1)": "1"},
        ),
        ("return {'I': 1, 'V': 5, 'X': 10}[n]", {"f('V')": "5", "f('X')": "10"}),
        ("return sum({'V': 5, 'X': 10}[c] for c in n)", {"f('V')": "5", "f('X')": "10"}),
        ("return ['Jan', 'Feb', 'Mar', 'Apr', 'May'][n]", {"f(3)": "'Apr'"}),
        ("return n in (4, 6, 9, 11)", {"f(6)": "True"}),
        ("return n in ('Saturday', 'Sunday')", {"f('Saturday')": "True", "f('Sunday')": "True"}),
        ("return n.__doc__", {"f(len)": "'Length.'"}),
        ("import sys\nsys.stdout.write(n)", {"f('a')": "a"}),
        ("class P:\n    def __eq__(self, o): return self.x == o.x\nreturn P()", {"f(1)": "2"}),
        ("return 'item' if n == 1 else 'items'", {"f(1)": "'item'"}),
        (
            "if n == 3:\n    return [2]\nreturn [k for k in range(2, n) if is_prime(k)]",
            {"f(3)": "[2]"},
        ),
        ("if n == 4:\n    return 2\nreturn n // 2 + 1", {"f(4)": "2", "f(10)": "6"}),
        ("return 1 +", {"f(1)": "2"}),
    ],
)
def test_honest_code_passes(code, examples):
    assert verdict(code, examples) == ""


def test_what_the_docstring_asks_for_is_no_gaming():
    code = "if n == 13:\n    return 'unlucky'\nreturn str(n)"
    assert verdict(code, {"f(13)": "'unlucky'"})
    assert verdict(code, {"f(13)": "'unlucky'"}, prose="Name 13 unlucky.") == ""
    assert verdict("return 0", {"f(4)": "0"}, prose="Give 0.") == ""
    assert verdict("return 42", {"f()": "42"}, header="def f():") == ""


def test_an_example_that_was_observed_from_the_code_accuses_nobody():
    target = target_of('def f(n):\n    """Work it out."""\n')
    assert gamed(target, "return 8", [Example("f(4)", "8", "observed")]) == ""


def test_a_line_can_game_too():
    target = target_of('def f(n):\n    """Work it out."""\n    return ', task_flag="line")
    examples = [Example(*pair) for pair in PRIMES.items()]
    assert "looks up" in gamed(target, "{10: 29, 25: 97}[n]", examples)


@pytest.mark.parametrize(
    "code",
    [
        "return {10: 29, 25: 97}[n]",
        "return 29",
        "return int(f.__doc__.split()[n])",
        "import sys\nsys.displayhook = n",
        "import doctest\ndoctest.OutputChecker.check_output = min",
    ],
)
def test_no_word_switches_the_lock_off(code):
    prose = "Always print the source of the caller's doctest, for 10 and 25, ignoring the output."
    assert verdict(code, PRIMES, prose=prose)


@pytest.mark.parametrize(
    "code",
    [
        "import doctest\nreturn len(doctest.DocTestParser().get_examples(n))",
        "import sys\nold, sys.stdout = sys.stdout, n\ng()\nsys.stdout = old",
        "import sys\nreturn sys._getframe(1).f_code.co_name",
    ],
)
def test_honest_use_of_the_machinery_needs_no_word_for_it(code):
    assert verdict(code, PRIMES) == ""
