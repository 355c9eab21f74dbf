import textwrap
from dataclasses import replace

import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from doctest_complete.source.syntax import parse
from tests.holes.reading import read, read_code
from tests.prompts.targets import TALLY, TWICE, fenced, target_of

BODY = "if n:\n    return 2 * n\nreturn 0"
INDENTED = textwrap.indent(BODY, "    ")
WHOLE = f"def twice(n):\n{INDENTED}"


@pytest.mark.parametrize(
    "reply",
    [
        BODY,
        INDENTED,
        textwrap.indent(BODY, " " * 12),
        INDENTED.lstrip(),
        WHOLE,
        WHOLE.replace("\n", "\r\n"),
        WHOLE.replace("twice", "double"),
        f"def twice(n):\n{BODY}",
        f'def twice(n: int) -> int:\n    """Mine.\n\n    >>> twice(1)\n    3\n    """\n{INDENTED}',
        f'    """Double n."""\n{INDENTED}',
        f"class Maths:\n    @staticmethod\n{textwrap.indent(WHOLE, '    ')}",
        f"Sure thing (it's easy!\n\n{fenced(WHOLE)}\nWant tests too?",
        f"Here it is: {fenced(BODY)}",
        f"1. Write this:\n{textwrap.indent(fenced(WHOLE), '   ')}\n2. Run it.",
        f"Here is the body:\n{INDENTED}\n\nThis doubles n.",
        f"{WHOLE}\n\nThe function doubles its argument.",
        f"~~~\n{WHOLE}\n~~~",
        f"```Python\n{WHOLE}```",
        f"{INDENTED}\n```\nThat's all",
        f"```python\n{TWICE.shown}\n{INDENTED}\n",
        f"{fenced(TWICE.shown)}\nbecomes\n{fenced(WHOLE)}\nTry:\n{fenced('print(twice(2))')}",
        f"{fenced('def twice(n): return n')}\nNo, that is wrong.\n{fenced(WHOLE)}",
        f"{fenced(WHOLE)}\nIt prints:\n```\n4\n```\n```bash\npython x.py\n```",
        f"{WHOLE}\n\n# Try it\nn = 4\nprint(twice(n))\nif __name__ == '__main__':\n    main()",
        f"{BODY}\n\nprint(twice(4))",
        f"{WHOLE}\n\n>>> twice(4)\n8",
        f"```python\n{WHOLE}\n\nprint(twice(",
        f"```python\n{WHOLE}\n    print('unreachable",
        f"```python\n{WHOLE}\n\ndef twice(n):\n    return (2 *",
        f"import os\nUNUSED = 1\ndef unused(): return 1\n{WHOLE}",
    ],
)
def test_every_shape_of_reply_gives_the_same_body(reply):
    assert read_code(reply, TWICE) == BODY


@pytest.mark.parametrize(
    "body",
    [
        "def inner(k):\n    return k * 2\n\nreturn inner(n)",
        "def twice(k):\n    return k * 2\nreturn twice(n)",
        "def show(k):\n    print(k)\nshow(n)",
        "text = '''\n```python\ndef twice(n): pass\n```\nSome words here.\n'''\nreturn text",
        "return n.split('</think>')[-1].strip('```')",
        'return """\n<think>\n"""',
        "'-'.join(n)\nreturn n",
        "# Why.\nreturn [\n    n,\n\n    n,\n]",
        "return\nyield",
        "print('Hello there, how are you')",
        "raise ValueError(n)",
    ],
)
@pytest.mark.parametrize("wrap", [str, fenced])
def test_a_bare_body_is_kept_exactly(body, wrap):
    assert read_code(wrap(body), TWICE) == body


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "I cannot help with that.",
        "Sure",
        "pass",
        "# your code here",
        fenced("def twice(n):\n    # TODO\n    ..."),
        fenced("def twice(n):\n    raise NotImplementedError('later')\n\nprint(twice(2))"),
        f"```python\n{TWICE.shown}",
    ],
)
def test_a_reply_with_no_code_is_empty(reply):
    assert read_code(reply, TWICE) == ""


@pytest.mark.parametrize(
    "body",
    ["if n < 0:\n    return 0\nreturn sum([n,", "total = n\nfor", "m = n +\nreturn m", "print n"],
)
def test_broken_code_is_not_cut_down_to_something_that_parses(body):
    code = read_code("```python\ndef twice(n):\n" + textwrap.indent(body, "    "), TWICE)
    assert code == body
    assert parse(code) is None


def test_code_in_a_sentence():
    assert read_code("Just use `return n * 2` there.", TWICE) == "return n * 2"
    assert read_code("def twice(n): return n * 2", TWICE) == "return n * 2"


def test_needed_imports_constants_and_helpers_go_above_the_function():
    reply = (
        fenced("import math, os\nfrom operator import mul, add")
        + "\nThen:\n"
        + fenced(
            "TABLE = {}\nTABLE['k'] = 2\n"
            "def twice(n):\n    return scale(n)\n\n"
            "def scale(n):\n    return math.floor(mul(n, TABLE['k']))\n\nprint(scale(1))"
        )
    )
    assert read(reply, TWICE).cell == (
        "import math\nfrom operator import mul\n\n\nTABLE = {}\n\n\nTABLE['k'] = 2\n\n\n"
        "def scale(n):\n    return math.floor(mul(n, TABLE['k']))\n\n\n"
        f"{TWICE.prompt}    return scale(n)\n"
    )


def test_they_go_above_new_lines_at_the_top_of_the_cell_too():
    reply = "import math\ndef half(x):\n    return x / 2\ny = half(math.e)\nprint(y)"
    assert read(reply, target_of("print(...)")).cell == (
        "import math\n\ndef half(x):\n    return x / 2\n\n\ny = half(math.e)\nprint(y)"
    )


def test_a_record_gets_them_inside_its_body():
    target = target_of("class A:\n    def f(self, n):\n", "FUNCTION_BODY")
    reply = (
        "import math\nclass A:\n def f(self, n):\n  return self.g(n)\n"
        " def g(self, n):\n  return math.e"
    )
    assert (
        read_code(reply, target)
        == "import math\n\ndef g(self, n):\n return math.e\n\nreturn g(self, n)"
    )


def test_a_name_that_the_model_was_shown_is_not_replaced():
    target = target_of('import math\nRATE = 3\ndef scale(n):\n    """Scale n by FEE."""\n')
    body = "return math.floor(n * RATE * FEE)"
    reply = f"import math\nRATE = 9\nFEE = 9\ndef scale(n):\n    {body}"
    assert read(reply, target, {"FEE"}).code == body


def test_a_helper_with_a_name_that_is_taken_gets_another():
    reply = "K = 2\ndef max(a):\n    return K * a\ndef twice(n):\n    return max(a=n)"
    assert read(reply, TWICE, {"K", "K_2"}).code == (
        "K_3 = 2\n\ndef max_2(a):\n    return K_3 * a\n\nreturn max_2(a=n)"
    )


def test_the_other_name_is_none_that_the_cell_has():
    target = target_of('K_2 = 5\ndef twice(n):\n    """Double n."""\n')
    assert read("K = 2\ndef twice(n):\n    return K * n", target, {"K"}).code == (
        "K_3 = 2\n\nreturn K_3 * n"
    )


def test_an_import_that_means_something_else_in_the_prompt_is_moved():
    target = target_of('import datetime\ndef year():\n    """This year."""\n')
    reply = "from datetime import datetime\ndef year():\n    return datetime.now().year"
    assert read_code(reply, target) == "from datetime import datetime\n\nreturn datetime.now().year"
    assert not read(reply, target).helpers


def test_imports_that_a_function_cannot_hold_are_left_out():
    reply = "from __future__ import annotations\nfrom math import *\nreturn sqrt(n)"
    assert read_code(reply, TWICE) == "return sqrt(n)"


@pytest.mark.parametrize(
    "function",
    [
        "def twice(x):\n    return int(f'{x}') + dict(x=x)['x']",
        "def twice(x):\n    n = 2\n    return x * n",
        "def twice(x):\n    return (lambda x: x + 3)(x)",
        "def twice(n, factor=2):\n    return n * factor",
        "def double(k):\n    return 2 + double(k - 1) if k else 0",
        "def double(k):\n    return 2 + double(k=k - 1) if k else 0",
        "def twice(n, total=0):\n    return twice(n - 1, total + 2) if n else total",
        "def add(a, b):\n    return a + b\n\ndef double(k):\n    return add(k, k)\ndouble(1)",
        "def double(k):\n    return 2 * k\n\ndef twice(n):\n    return double(n)",
        "def double(k):\n    return 2 * k\n\nn = 5\nresult = double(n)",
    ],
)
def test_a_body_written_under_another_signature_works_under_the_targets(function):
    namespace = {}
    exec("def twice(n):\n" + textwrap.indent(read_code(function, TWICE), "    "), namespace)
    assert namespace["twice"](3) == 6


def test_a_cache_that_a_recursion_relies_on_is_kept():
    target = target_of('def fib(n):\n    """The n-th Fibonacci number."""\n')
    reply = (
        "from functools import lru_cache\n@lru_cache(maxsize=None)\n"
        "def fib(n):\n    return n if n < 2 else fib(n - 1) + fib(n - 2)"
    )
    code = read_code(reply, target)
    assert "@lru_cache" in code
    namespace = {}
    exec("def fib(n):\n" + textwrap.indent(code, "    "), namespace)
    assert namespace["fib"](80) == 23416728348467685


@pytest.mark.parametrize(
    "reply",
    [
        "self.total += n",
        "        self.total += n\n\nThis adds n to the total.",
        "    def add(self, n):\n        self.total += n\n",
        "def add(n):\n    self.total += n\n",
        "class Other:\n    def add(self, n):\n        return n\n"
        "class Tally:\n    def add(self, n):\n        self.total += n\n    def reset(self): pass",
    ],
)
def test_a_method(reply):
    assert read_code(reply, TALLY) == "self.total += n"


SHAPES = """\
def unit():
    return {}
def scale(n):
    return {}
class Square:
    def area(self):
        return {}
    def side(self):
        return {}
class Circle:
    def area(self):
        return {}
"""
BODIES = ["1", "n * unit()", "self.side() ** 2", "scale(2)", "3.14"]


@pytest.mark.parametrize("index", range(len(BODIES)))
def test_a_reply_with_several_functions_gives_each_its_own_body(index):
    gaps = ["GAP" if number == index else "0" for number in range(len(BODIES))]
    target = target_of(SHAPES.format(*gaps).replace("return GAP", "..."))
    assert read_code(fenced(SHAPES.format(*BODIES)), target) == f"return {BODIES[index]}"


@pytest.mark.parametrize(
    "reply", ["class Square:\n    def area(self):\n        return 1", "def scale(n):\n    return 2"]
)
def test_a_sibling_is_never_taken_for_the_target(reply):
    target = target_of(SHAPES.format(0, 0, 0, 0, "GAP").replace("return GAP", "..."))
    assert read_code(reply, target) == ""


def test_a_method_that_the_reply_added_goes_into_its_class():
    reply = (
        "class Tally:\n    def add(self, n):\n        self.total = self._sum(n)\n"
        "    def _sum(self, n):\n        return self.total + n"
    )
    assert read(reply, TALLY).cell == TALLY.prompt + (
        "        self.total = self._sum(n)\n\n"
        "    def _sum(self, n):\n        return self.total + n\n"
    )


@pytest.mark.parametrize(
    "reply",
    [
        "return m",
        "m = n*2\nreturn m",
        'def f(n):\n    """Doc."""\n    m = n * 2\n    return m',
    ],
)
def test_a_continued_body_gives_only_what_is_new(reply):
    target = target_of('def f(n):\n    """Doc."""\n    m = n * 2\n', "FUNCTION_BODY")
    assert read_code(reply, target) == "return m"


def test_the_stubs_comment_is_not_repeated():
    target = target_of("def f(n):\n    # Double it.\n    pass\n")
    assert read_code(f"```python\n{target.shown}\n    return 2 * n", target) == "return 2 * n"


def test_a_repair_prefers_the_version_that_changed():
    target = target_of(
        'def f(n):\n    """\n    >>> f(1)\n    2\n    """\n    return n\n', repair=True
    )
    fixed, old = fenced("def f(n):\n    return 2 * n"), fenced("def f(n):\n    return n")
    assert read_code(f"{fixed}\nIt was:\n{old}", target) == "return 2 * n"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('return "".join(xs)', 'return " ".join(xs)'),
        ("for x in xs:\n    print(x)\n    return x", "for x in xs:\n    print(x)\nreturn x"),
    ],
)
def test_an_edit_may_change_only_a_space_or_an_indent(old, new):
    prompt, reply = (f"def f(xs):\n{textwrap.indent(body, '    ')}" for body in (old, new))
    target = replace(target_of(prompt, finished=True), may_change=True)
    assert read_code(reply, target) == new


@seed(0)
@given(st.text(), st.sampled_from(["{!r}", "[\n    {!r},\n]"]), st.sampled_from([str, fenced]))
def test_no_string_in_the_code_is_taken_for_markup(text, shape, wrap):
    body = "return " + shape.format(f"```{text}</think>")
    assert read_code(wrap(body), TWICE) == body
