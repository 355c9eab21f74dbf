import doctest
import re
from html import unescape

import pytest

GRADE = '''
def grade(score):
    """
    >>> grade(95)
    'pass'
    >>> grade(20)
    'fail'
    """
    if score < 0:
        raise ValueError("negative")
    return "pass" if score >= 50 else "fail"
'''
ACCOUNT = '''
class Account:
    """
    >>> a = Account(100)
    >>> a.take(30)
    >>> a.balance
    70
    """
    def __init__(self, balance):
        super().__init__()
        self.__balance = balance

    @property
    def balance(self):
        """
        >>> Account(5).balance
        5
        """
        return self.__balance

    def take(self, n):
        if n > self.__balance:
            raise ValueError("too much")
        self.__balance -= n
'''


@pytest.fixture(autouse=True)
def usual_config(kernel):
    yield
    kernel.run("%config CompleteMagics.isolation = None")
    kernel.run("%config CompleteMagics.timeout = None")


def shown(kernel, cell, line=""):
    assert kernel.run(cell).ok
    run = kernel.run(f"%doctests {line}")
    assert run.ok, run.error
    return run.text


def function(example, want, body="return 1", name="f"):
    return f'def {name}(n=0):\n    """\n    >>> {example}\n    {want}\n    """\n    {body}\n'


def test_runs_what_the_notebook_defines_and_no_more(kernel):
    others = "from statistics import mean\nalias = grade\ndef plain(): pass\n"
    assert shown(kernel, GRADE + ACCOUNT + others).splitlines() == [
        "PASSED: 6 of 6 examples pass.",
        "grade: 2 of 2 examples pass.",
        "Account: 4 of 4 examples pass.",
    ]
    assert "1 of 1" in kernel.run("%doctests Account.balance").text
    assert "SKIPPED" in kernel.run("%doctests plain").text


def test_compares_strictly(kernel):
    text = shown(kernel, function("f()", '"a"', "return 'a'"))
    assert text.startswith("FAILED") and "f() gave 'a', but should give \"a\"." in text


@pytest.mark.parametrize(("want", "named"), [("1 ", True), ("2 ", False)])
def test_a_space_that_nobody_can_see_is_named(kernel, want, named):
    text = shown(kernel, function("f()", want))
    assert (text.startswith("FAILED"), "only in spaces" in text) == (True, named)


def test_a_malformed_docstring_spoils_only_its_own_report(kernel):
    text = shown(kernel, GRADE + 'def bad():\n    """\n    >>>bad()\n    """')
    assert text.startswith("FAILED") and "lacks blank" in text and "grade: 2 of 2" in text


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("grad", "Did you mean grade?"),
        ("zzz", "Run the cell that defines it"),
        ("LIMIT", "not a function or class"),
        ("--strong", "--strength"),
    ],
)
def test_bad_words_are_usage_errors(kernel, line, words):
    kernel.run(GRADE + "LIMIT = 3")
    error = kernel.run(f"%doctests {line}").error
    assert error.startswith("UsageError") and words in error


def test_looking_for_doctests_sets_off_no_code(kernel):
    lazy = (
        "touched = []\nclass Lazy:\n    def __call__(self): pass\n"
        "    def __getattribute__(self, name): touched.append(name)\nlazy = Lazy()"
    )
    assert shown(kernel, lazy).startswith("SKIPPED")
    assert kernel.value("touched") == []


def test_config_chooses_timeout_and_isolation(kernel):
    cell = "seen = []\n" + function("f()", "1", "seen.append(n)\n    return 1 + n")
    assert shown(kernel, cell).startswith("PASSED") and kernel.value("seen") == []
    kernel.run("%config CompleteMagics.isolation = 'kernel'")
    assert "catch 1 of 3" in kernel.run("%doctests --strength").text
    assert kernel.value("seen") == [0], "mutants must not run on the live objects"
    kernel.run("%config CompleteMagics.timeout = 0.1")
    assert "did not finish in time" in shown(kernel, function("f()", "1", "while True: pass"))


def test_a_value_that_cannot_be_copied_is_named_with_the_way_out(kernel):
    cell = "import socket\ndb = socket.socket()\n" + function("f()", "0", "return db")
    text = shown(kernel, cell)
    assert "`db` cannot be copied" in text and "isolation = 'kernel'" in text


def test_text_stays_text(kernel):
    kernel.run(function("f('<img>')", "'<img>'", "return n or '<script>'"))
    html = kernel.run("%doctests --strength").html
    assert "<img" not in html and "<script" not in html and "&lt;script&gt;" in html


@pytest.mark.parametrize("cell", [GRADE, ACCOUNT])
def test_pasting_the_proposals_catches_the_survivors(kernel, cell):
    kernel.run(cell)
    run = kernel.run("%doctests --strength")
    caught, planted = map(int, re.search(r"catch (\d+) of (\d+) bugs", run.text).groups())
    assert 0 < caught < planted and "+ if False:" in run.text and "# observed" in run.text
    proposals = re.findall(r'<pre class="dc-code">(&gt;&gt;&gt;.*?)</pre>', run.html, re.DOTALL)
    lines = unescape("\n".join(proposals)).split("\n")
    assert doctest.DocTestParser().get_examples("\n".join(lines))
    stronger = cell.replace('"""\n', '"""\n' + "".join(f"    {line}\n" for line in lines), 1)
    assert f"catch {planted} of {planted} bugs" in shown(kernel, stronger, "--strength")


def test_a_bug_that_no_input_shows_gets_no_proposal(kernel):
    text = shown(kernel, function("f(-2)", "2", "return n if n > -n else -n"), "--strength")
    assert "No input was found" in text and ">>>" not in text


def test_endless_mutants_are_stopped_without_the_timeout(kernel):
    kernel.run("%config CompleteMagics.timeout = 1000")
    body = "total = 0\n    while n != 0:\n        total += n\n        n -= 1\n    return total"
    assert "catch 6 of 6" in shown(kernel, function("f(3)", "6", body), "--strength")


@pytest.mark.parametrize(
    "cell",
    [
        "import functools\n@functools.cache\n" + function("f(3)", "6", "return n and n + f(n - 1)"),
        "def loud(g):\n    return lambda n: -g(n)\n@loud\n"
        + function("f(3)", "-6", "return n + 3"),
        'def make(k):\n    def add(n):\n        """\n        >>> f(3)\n        5\n        """\n'
        "        if not k: return k\n        return n + 2\n    return add\nf = make(2)",
        "import asyncio\nasync " + function("asyncio.run(f(3))", "4", "return n + 1"),
        "%time 1\n" + function("list(f(3))", "[0, 1, 2]", "yield from range(n)"),
    ],
    ids=["cached recursion", "bare decorator", "closure", "coroutine", "generator after a magic"],
)
def test_strength_reaches_wrapped_functions_and_leaves_them_alone(kernel, cell):
    assert re.search(r"catch [1-9]", shown(kernel, cell, "f --strength"))
    assert kernel.run("%doctests f").text.startswith("PASSED")


def test_a_function_that_was_just_completed_can_be_measured(kernel, server):
    server.script = "return n + 1"
    assert kernel.run(f"%%complete {server.flags}\n" + function("f(1)", "2", "...")).ok
    assert "catch 2 of 2" in kernel.run("%doctests f --strength").text


def test_says_why_strength_was_not_measured(kernel):
    assert "must pass first" in shown(kernel, function("f()", "2"), "--strength")
    assert "nothing in it to change" in shown(
        kernel, function("f(1)", "1", "return n"), "--strength"
    )
    assert "not available" in shown(kernel, f"exec({function('f()', '1')!r})", "--strength")


def test_out_stores_the_report(kernel):
    text = shown(kernel, GRADE + function("f()", "2"), "--out r --strength")
    assert kernel.value("r.status, r.passed, r.total, r['f'].failed") == ("FAILED", 2, 3, True)
    assert kernel.value("0 < r.caught < r.planted, repr(r)") == (True, text.rstrip())
    assert "name of a variable" in kernel.run("%doctests --out").error
