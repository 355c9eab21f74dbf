"""``doctest-complete export``."""

import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from tests.cli.fill.notebooks import code, prompt, save, slot

TWICE = prompt() + "\n    return RATE * n"
PAY = '''\
class TooFew(ValueError):
    pass

# Rounded up.
def pay(hours):
    """The pay.

    >>> pay([1.5, 2])
    8
    >>> pay(week)
    20
    >>> pay([])
    Traceback (most recent call last):
    TooFew: none
    >>> pay([Fraction(1, 2)])  # observed
    2
    >>> pay([1, 1])  # doctest: +SKIP
    0
    >>> pay(map(int, open('hours.txt')))
    2
    """
    if not hours:
        raise TooFew("none")
    return twice(math.ceil(sum(hours)))'''


def exported(shell, *cells, names=(), exit_code=0):
    """The module without its first line, and what was said."""
    save(*(code(cell) if isinstance(cell, str) else cell for cell in cells))
    finished = shell("export", "lab.ipynb", *names, "--output", "lab.py")
    assert (finished.code, finished.out) == (exit_code, ""), finished.err
    return Path("lab.py").read_text(encoding="utf-8").partition("\n")[2].strip(), finished.err


def under_pytest():
    command = [sys.executable, "-I", "-m", "pytest", "--doctest-modules", "lab.py"]
    environment = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stdout
    return done.stdout


def test_the_file_passes_pytest_without_this_package(shell):
    Path("hours.txt").write_text("1")
    source, said = exported(
        shell,
        "%load_ext doctest_complete\nimport json, math\nfrom fractions import Fraction",
        "RATE = 3\nRATE = 2; week = [10]\nprint('noise')",
        slot(prompt()),
        TWICE,
        PAY,
        slot(prompt("spare")),
        "def test_pay():\n    assert pay(week) == 20",
    )
    assert source.startswith("import math\nfrom fractions import Fraction\n\nRATE = 2\n\n\ndef tw")
    assert "# Rounded up." in source and "# observed" in source and "+SKIP" in source
    assert not [word for word in ("week", "noise", "json", "spare", "hours.txt") if word in source]
    assert "`pay(week)`, as it needs week" in said and "hours.txt" in said and "spare" in said

    Path("conftest.py").write_text("import sys\nsys.modules['doctest_complete'] = None")
    Path("hours.txt").unlink()
    assert "2 passed" in under_pytest()


@pytest.mark.parametrize("name", ["testing_split", "test_share"])
def test_a_function_that_is_only_named_like_a_test_is_exported(shell, name):
    exported(
        shell, f'def {name}(n):\n    """\n    >>> {name}(8)\n    2\n    """\n    return n // 4'
    )
    assert "1 passed" in under_pytest()


@pytest.mark.parametrize(
    ("before", "kept"),
    [
        ("A = 1\nRATE = A + 1\nA = 5", "A = 1\nRATE = A + 1"),
        ("RATE = 1\nRATE += 1", "RATE = 1\nRATE += 1"),
        ("RATE = 0\nfor n in (1, 1):\n    RATE += n", "RATE = 0\nfor n in (1, 1):\n    RATE += n"),
        ("T = {}\nT['a'] = 2\nRATE = T['a']", "T = {}\nT['a'] = 2\nRATE = T['a']"),
        ("RATE = 2\nn = input()\nRATE.to_bytes(n, 'big')", "RATE = 2"),
        ("%time RATE = 2", "RATE = 2"),
        ("from math import *\nRATE = floor(e)", "from math import *\n\nRATE = floor(e)"),
    ],
)
def test_a_constant_comes_with_what_made_it(shell, before, kept):
    source, _ = exported(
        shell, before, TWICE, "def other(): pass\ntwice(input()).f()", names=["twice"]
    )
    assert source == f"{kept}\n\n\n{TWICE}"


@pytest.mark.parametrize(
    "before",
    [
        "text = open('rate.txt').read()\nRATE = int(text)",
        "import os\nRATE = os.path.getsize('rate.txt')",
        "password = 'hunter2222'\nRATE = len(password) // 5",
    ],
)
def test_data_and_credentials_stay_in_the_notebook(shell, before):
    Path("rate.txt").write_text("2\n")
    source, said = exported(shell, before, TWICE)
    assert source.startswith("def twice") and ">>>" not in source
    assert "uses RATE" in said and "`twice(4)`" in said


def test_the_last_definition_counts_and_what_registers_with_it_comes_along(shell):
    show = "@singledispatch\ndef show(x):\n    '''\n    >>> show(1)\n    'int'\n    '''"
    register = "@show.register\ndef _(x: int):\n    return 'int'"
    cells = ["def show(x): pass", "from functools import singledispatch", show, register]
    assert exported(shell, *cells, names=["show"])[0] == "\n\n\n".join(cells[1:])


def test_overloads_come_along_with_the_last_definition_alone(shell):
    stubs = [f"@overload\ndef same(x: {kind}) -> {kind}: ..." for kind in ("int", "str")]
    last = ["from typing import overload", *stubs, "def same(x):\n    return x"]
    older = "@overload\ndef same(x: bytes) -> bytes: ...\ndef same(x): pass"
    source, _ = exported(shell, last[0], older, "\n".join(last[1:]), names=["same"])
    assert source == "\n\n\n".join(last)


def test_an_example_that_the_code_gets_wrong_is_left_out_with_exit_code_1(shell):
    source, said = exported(shell, "RATE = 3", TWICE, exit_code=1)
    assert ">>>" not in source and "`twice(4)`, as it fails, with 12" in said


def test_examples_hold_in_the_order_in_which_pytest_runs_them(shell):
    counter = "def {0}():\n    '''\n    >>> {0}()\n    1\n    '''\n    return next(IDS)"
    cells = ["IDS = iter([1, 2])", counter.format("b"), counter.format("a")]
    source, _ = exported(shell, *cells, exit_code=1)
    assert ">>> a()" in source and ">>> b()" not in source


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda text: "x = 1\n", "not written by 'export'"),
        (lambda text: text + "x = 1\n", "edited since"),
        (lambda text: text.replace("format 1", "format 2"), "newer"),
    ],
)
def test_only_a_file_that_it_wrote_is_overwritten(shell, change, words):
    exported(shell, "RATE = 1 + 1", TWICE)
    assert exported(shell, "RATE = 2", TWICE)[0].startswith("RATE = 2")
    Path("lab.py").write_text(text := change(Path("lab.py").read_text()))
    assert words in exported(shell, "RATE = 2", TWICE, exit_code=2)[1]
    assert Path("lab.py").read_text() == text


@pytest.mark.parametrize(
    ("cell", "words", "message"),
    [
        (code(TWICE), "twise --output a.py", "Did you mean twice?"),
        (code(TWICE), "--output a.txt", "a .py file"),
        (code(TWICE), "--output absent/a.py", "a folder that exists"),
        (code("x = 1"), "--output a.py", "no finished function"),
        (slot(prompt()), "twice --output a.py", "has no result cell"),
        (code("import absent\ndef f(): absent.f()"), "--output a.py", "No module named 'absent'"),
        (code("def f():\n    '>>>f()'"), "--output a.py", "Mend this example"),
        (code("def f(d):\n    !rm {d}\n    return d"), "--output a.py", "f has a % or ! line"),
        (code("if 1:\n    def g():\n        !ls\ndef f(): g()"), "--output a.py", "g has a %"),
    ],
)
def test_what_cannot_be_exported_is_one_message(shell, cell, words, message):
    save(cell)
    finished = shell("export", "lab.ipynb", *words.split())
    assert finished.code == 2 and message in finished.err and not list(Path().glob("a.*"))


def test_tests_and_fixtures_stay_in_the_notebook(shell):
    fixture = "import pytest\n@pytest.fixture\ndef two():\n    return 2"
    case = "class TestIt:\n    def test_it(self, two):\n        assert half(two) == 1"
    module, _ = exported(shell, "def half(n):\n    return n / 2", fixture, case)
    assert module == "def half(n):\n    return n / 2"


@pytest.mark.parametrize(("size", "left_out"), [(0, ["fill(ORDER)", "put(3)"]), (3, [])])
def test_a_call_that_fills_a_constant_is_kept_if_an_example_needs_it(shell, size, left_out):
    source, said = exported(
        shell,
        "import os\nos.environ['DB_PASSWORD'] = 'tulip99zqk'\nSQUARES, ORDER = {}, []",
        "def put(n):\n    SQUARES[n] = n * n\ndef fill(xs):\n    xs.append(1)\n    put(2)",
        "def show(xs):\n    xs = sorted(xs)\n    print(xs)",
        f'def size():\n    """\n    >>> size()\n    {size}\n    """\n'
        "    return len(os.sep * len([*SQUARES, *ORDER]))",
        "fill(ORDER)\nput(3)\nshow(ORDER)",
        names=["size"],
    )
    password, *others = re.findall("`(.*?)`", said)
    assert "DB_PASSWORD" in password and "tulip" not in said + source
    assert others == left_out and ">>> size()" in source and "show" not in source


def documented(header, call, output, body):
    return f'def {header}:\n    """\n    >>> {call}\n    {output}\n    """\n    return {body}'


@pytest.mark.parametrize(
    ("cells", "body", "output"),
    [
        (
            ["from collections import deque\nQ = deque([1])\nQ.appendleft(2)"],
            "len(Q)",
            2,
        ),
        (["import heapq\nH = [3, 1]\nheapq.heapify(H)\nprint(H)"], "H[0]", 1),
        (["class A: pass\nsetattr(A, 'n', 5)"], "A.n", 5),
        (["TOKEN_PATTERN = r'[A-Za-z0-9_]+'"], "len(TOKEN_PATTERN)", 13),
        (
            ["import datetime\nDAY = datetime.date(2000, 1, 1)", "from datetime import datetime"],
            "datetime(2000, 1, 3).day - DAY.day",
            2,
        ),
    ],
)
def test_a_function_has_the_constants_that_it_had_in_the_notebook(shell, cells, body, output):
    source, said = exported(shell, *cells, documented("f()", "f()", output, body))
    assert ">>> f()" in source and "print" not in source and "Left out" not in said
    under_pytest()


def test_a_call_that_may_fill_a_constant_is_named_if_it_is_left_out(shell):
    _, said = exported(shell, "import heapq\nH = [3, 1]\nheapq.heapify(H)", "def f(): return H[0]")
    assert "Left out: `heapq.heapify(H)`" in said


def test_a_function_under_an_if_is_exported_and_its_examples_are_tried(shell):
    cell = "if 1:\n" + textwrap.indent(documented("f()", "f()", 2, 1), "    ")
    source, said = exported(shell, cell, exit_code=1)
    assert "def f" in source and "Left out of f: `f()`, as it fails" in said


def test_a_class_in_a_quoted_annotation_is_exported(shell):
    source, _ = exported(
        shell, "class Leaf: pass\nclass Tree:\n    kids: 'list[Leaf]'", names=["Tree"]
    )
    assert "class Leaf" in source


def test_only_the_calls_that_an_example_needs_are_taken(shell):
    start = "import json\nR = {}\ndef add(k): R[k] = 1\nadd('a')\njson.dumps(R)"
    source, said = exported(shell, start, documented("f()", "f()", 1, "R['a']"))
    assert "add('a')" in source and "json" not in source and "Left out of" not in said
