import pytest

from doctest_complete.holes.placement import problem, program
from doctest_complete.holes.prompt import MAX_CHARACTERS, MAX_DEPTH, MAX_INDENTS
from doctest_complete.holes.template import read_prompt
from doctest_complete.source.syntax import parse, path_to
from doctest_complete.values import Task
from doctest_complete.values.errors import InputError
from tests.holes.reading import cell, contract, deliver, lines_of, load, passing, plain_doctest

DONE = "def f(x):\n    return x"


@pytest.mark.parametrize(
    ("prompt", "delivered"),
    [
        ("def f(x):", DONE),
        ("def f(x):\n\n\n", DONE + "\n\n\n"),
        ("def f(x): ...", DONE),
        ("def f(x): pass; pass\n", DONE + "\n"),
        ("def f(x):\n    raise NotImplementedError('a; b')", DONE),
        ("def f(x):\n    # YOUR CODE HERE\n    raise NotImplementedError()", DONE),
        ("def f(x):\n    pass  # TODO: implement", DONE),
        ("def f(x): ...  # same", "def f(x):\n    # same\n    return x"),
        ("def f(x):\n    pass  # same", "def f(x):\n    # same\n    return x"),
        ("def f(x):\n# same\n", "def f(x):\n# same\n    return x\n"),
        ("def f(x):\n  # same\n  ...", "def f(x):\n  # same\n  return x"),
        ("def f(x): 'Doc.'", "def f(x):\n    'Doc.'\n    return x"),
        ("def f(x):\n    'Doc.'; pass", "def f(x):\n    'Doc.'\n    return x"),
        ("def f(x):\r\n\t'Doc.'\r\n\tpass\r\n", "def f(x):\r\n\t'Doc.'\r\n\treturn x\r\n"),
        ("def f(\n  x: {1: 2},  # a:\n):", "def f(\n  x: {1: 2},  # a:\n):\n    return x"),
        ("def f(x):\n    ...\n\n# use\nf(1)\n", DONE + "\n\n# use\nf(1)\n"),
        ("def \\\nf(x):", "def \\\nf(x):\n    return x"),
        ("def f(x):\nf(1)", DONE + "\nf(1)"),
        ("class A:\n  def f(x):", "class A:\n  def f(x):\n    return x"),
        ("@a\n@b(1,\n   2)\nasync def f(x):", "@a\n@b(1,\n   2)\nasync " + DONE),
        (
            "%time g(\n!echo it's\nfiles = !ls\ndef f(x):",
            "%time g(\n!echo it's\nfiles = !ls\n" + DONE,
        ),
        ("if a:\n    !ls\nlen?\ndef f(x):", "if a:\n    !ls\nlen?\n" + DONE),
        ("s = '''\ndef g():\n'''\ndef f(x):", "s = '''\ndef g():\n'''\n" + DONE),
    ],
)
def test_a_body_replaces_the_stub_and_nothing_else(prompt, delivered):
    target = cell(prompt)
    assert (target.task_type, target.name) == ("FUNCTION_BODY", "f")
    assert path_to(parse(target.skeleton), target.def_line)[-1].name == "f"
    assert problem(target, "return x") is None
    assert deliver(target, "return x", []) == delivered
    assert deliver(target, None, []) == prompt


def test_a_method_is_shown_dedented_without_its_stub():
    target = cell(
        "class A:\n    @classmethod\n    def f(cls):\n        '''Doc.\n\n        >>> A.f()\n"
        "        1\n\n        More.\n        '''\n        # quickly\n        pass\n    x = 1\n"
    )
    assert (target.qualname, target.owner, target.entry) == ("A.f", "class", "A.f")
    assert (target.before, target.after) == ("class A:\n", "\n    x = 1\n")
    assert target.header == "def f(cls):"
    assert target.prose == "Doc.\n\nMore.\nquickly"
    assert target.shown == (
        "@classmethod\ndef f(cls):\n    '''Doc.\n\n    >>> A.f()\n    1\n\n    More.\n    '''\n"
        "    # quickly"
    )


@pytest.mark.parametrize(
    ("prompt", "prose"),
    [
        ("# Double x.\ndef f(x):", "Double x."),
        ("def f(x):  # Double x.", "Double x."),
        ("def f(x):\n    # TODO: double x", "TODO: double x"),
        ("def f(x):\n    # Your code goes here\n    pass", ""),
    ],
)
def test_comments_are_part_of_the_request(prompt, prose):
    assert cell(prompt).prose == prose


@pytest.mark.parametrize(
    "interface",
    [
        "class A(ABC):\n    @abc.abstractmethod\n    def g(self): ...\n",
        "@overload\ndef f(x: int): ...\n@typing.overload\ndef f(x: str): ...\n",
        "class P(typing.Protocol[T]):\n    def g(self):\n        'Doc.'\n",
    ],
)
def test_a_stub_that_declares_an_interface_is_no_target(interface):
    assert cell(interface + "def f(x):").def_line == interface.count("\n") + 1
    with pytest.raises(InputError, match="abstract, overload or Protocol"):
        cell(interface)


def test_a_nested_function_is_reached_through_the_outer_one():
    target = cell(
        "def outer(a):\n    '''\n    >>> outer(2)\n    6\n    '''\n"
        "    def inner(b):\n        'Times a.'\n    return inner(3)\n"
    )
    assert (target.qualname, target.owner, target.entry) == ("outer.inner", "function", "outer")
    assert (target.prose, contract(target.examples)) == ("Times a.", [("outer(2)", "6", "user")])
    assert plain_doctest(deliver(target, "return a * b", passing(target.examples))) == (0, 1)


def test_a_nested_function_that_examples_name_is_tried_on_its_own():
    target = cell(
        "def outer():\n    def inner(b):\n        '''\n        >>> inner(3)\n        6'''"
    )
    tried = program(target, "return 2 * b")
    assert target.entry == "inner" and "Plain doctest" in target.notices[0]
    assert load(tried.source).inner(3) == 6
    assert tried.source.split("\n")[lines_of(tried)[1] - 1] == "    return 2 * b"


def test_a_nested_function_that_nothing_uses_has_no_entry():
    assert cell("def outer():\n    def inner(): ...\n    return 1").entry == ""


@pytest.mark.parametrize(
    "words",
    [
        "fibonacci",
        "Fibonacci.",
        "x is not y",
        "sort, reverse",
        "task: deduplicate",
        "return the user's age (in years",
        "import data from a csv file",
        "class average of each test",
        "for each row: the mean",
        "like sorted(xs) but by length",
        "Reverse a string.\n>>> rev('ab')\n'ba'",
        "# the mean of a list\n# skipping None",
        '"""The mean of a list."""',
        "%matplotlib inline\nplot a histogram",
        "\u8ba1\u7b97\u5e73\u5747\u503c(\u6574\u6570)",
    ],
)
def test_plain_words(words):
    assert cell(words) is None
    assert cell(words, task_flag="body") is None


@pytest.mark.parametrize(
    ("prompt", "flags", "message"),
    [
        (" \n", {}, "empty"),
        (DONE, {}, "--contract.*--hint.*--repair.*--task line"),
        ("def f(x):\n    'a long string that starts the body'.join(x)", {}, "finished"),
        ("def f(x):\n    if x: pass\n    else: return 1", {}, "finished"),
        ('\ndef f(x):\n    """Doc.\n    pass\n', {}, 'line 3 is never closed. End it with """'),
        ('def f(x):\n    """Doc.\n    return x\ndef g():\n    """Doc."""', {}, "line 2 is never"),
        ("def f(x): def g(): print(f(1))", {}, "line 1, `def` cannot follow the colon of `f`"),
        ("def f(x): y = 1; if x: return x +", {}, "`if` cannot follow the colon"),
        ("x = g(1,\n\ndef f(x):\n    pass", {}, r"line 1 is never closed. Add the `\)`"),
        ("def f(x):\n    pass\n    pass\nx = = 1", {}, "Line 4 does not parse.*`x = = 1`"),
        ("Write a function that doubles\ndef f(x):", {}, "Line 1 does not parse"),
        ("import os\nlist all the files", {}, "Line 2 is not Python"),
        ("x = '\0'\ndef f(x):", {}, "null byte"),
        ("def f(x):\n'Doc.'", {}, "line 2 is not inside `f`"),
        ("!pip install x\n%time", {}, "only `%` or `!` lines"),
        ("def test_f():\n    assert f(1)", {}, "no function for them to test"),
        ("def f(x): ...\n>>> f(1)\n1", {}, "line 2 is outside any docstring"),
        ("x = 1", {"task_flag": "body"}, "needs a function"),
        (DONE + " +", {"task_flag": "body"}, "--task line"),
        (DONE, {"repair": True}, "needs doctests"),
        ("def f(x): ...", {"repair": True}, "Leave the flag out"),
    ],
)
def test_bad_input_gets_the_cause_and_the_fix(prompt, flags, message):
    with pytest.raises(InputError, match=message):
        cell(prompt, **flags)


def test_limits_are_stated():
    nested = "".join(f"{' ' * n}if x:\n" for n in range(MAX_INDENTS)) + " " * MAX_INDENTS
    for prompt in ("#" * MAX_CHARACTERS, f"{nested}y = 1", "x = 1" + " + 1" * MAX_DEPTH):
        with pytest.raises(InputError, match="limit"):
            cell(f"{prompt}\ndef f(x):")


def test_task_body_carries_on_after_the_code_so_far():
    prompt = "def f(x):\n    y = x + 1\n    # double it\n"
    target = cell(prompt, task_flag="body")
    assert target.shown == prompt.rstrip()
    assert deliver(target, "return 2 * y", []) == prompt + "    return 2 * y\n"


@pytest.mark.parametrize("body", ["# why\nif x:\n  return 3\nreturn 1", "return (1 +* 2)"])
def test_repair_takes_the_function_with_doctests(body):
    start = "def g(): return 1\n\ndef f(x):\n  '''\n  >>> f(0)\n  2\n  '''\n"
    prompt = start + "".join(f"  {row}\n" for row in body.split("\n")) + "\nf(1)\n"
    target = cell(prompt, repair=True)
    assert (target.name, target.body) == ("f", body)
    assert "return" not in target.shown
    assert deliver(target, body, passing(target.examples)) == prompt
    assert deliver(target, "return 2", passing(target.examples)) == start + "  return 2\n\nf(1)\n"


CLEAN = 'def f(x):\n    """Doc.\n\n    >>> f("a")\n    \'a\'\n    """\n'


@pytest.mark.parametrize(
    "pasted",
    [
        CLEAN.replace(" ", "\xa0"),
        CLEAN.replace('"', "\u201d").replace("'a'", "\u2018a\u2019"),
        CLEAN.replace('"a"', "\u201ca\u201d"),
        CLEAN.replace("def", "\u200bdef"),
        "".join(f"   {row}" for row in CLEAN.splitlines(keepends=True)),
    ],
)
def test_pasted_text_is_mended_with_a_notice(pasted):
    target = cell(pasted)
    assert target.notices
    assert deliver(target, None, passing(target.examples)) == CLEAN


@pytest.mark.parametrize(("opening", "closing"), [("```python", "```"), ("'''", "'''")])
def test_a_fence_or_quotes_around_the_cell_are_removed(opening, closing):
    target = cell(f"{opening}\n{CLEAN}{closing}\n")
    assert target.notices and target.examples[0].line == 5
    assert deliver(target, None, []) == f"\n{CLEAN}"


@pytest.mark.parametrize(
    ("docstring", "closed"),
    [
        ('"""One.', '"""One."""'),
        ('"""Gives "a"', '"""Gives "a"\n    """'),
        ('r"""\n    >>> f(1)\n    [1]', 'r"""\n    >>> f(1)\n    [1]\n    """'),
    ],
)
@pytest.mark.parametrize("below", ["def g():\n    pass\n", '@a\ndef g():\n    """Two."""\n'])
def test_a_docstring_that_runs_into_the_next_definition_is_closed(docstring, closed, below):
    prompt, notices = read_prompt(Task(f"def f(x):\n    {docstring}\n\n{below}"), is_line=False)
    assert prompt.text == f"def f(x):\n    {closed}\n\n{below}"
    assert len(notices) == 1 and "line 2 is never closed" in notices[0]


def test_a_docstring_may_quote_a_definition():
    text = 'def f(x):\n    """Use:\n\ndef g():\n    pass\n    """\n\ndef h():\n'
    assert read_prompt(Task(text), is_line=False)[0].text == text


def test_mending_leaves_valid_strings_and_comments_alone():
    valid = "QUOTE = '\u201c\xa0\u200b'  # \u2019\n"
    assert cell(valid + "def f(x):").notices == ()
    assert deliver(cell(valid + "def\xa0f(x):"), "return x", []) == valid + DONE


@pytest.mark.parametrize(
    "prompt",
    [
        DONE,
        f"def g(): return 1\n\n{DONE} + g()\n",
        f"{DONE}\n\nprint(f(1))",
        f"{DONE}\n\ndef test_f():\n    assert f(1) == 1\n",
    ],
)
def test_a_finished_function_is_a_target_on_request(prompt):
    target = cell(prompt, finished=True)
    assert target.name == "f" and target.body.startswith("return x")


def test_a_stub_or_an_open_line_wins_over_a_finished_function():
    assert cell(f"{DONE}\ndef g(): ...", finished=True).name == "g"
    assert cell(f"{DONE} +", finished=True).task_type == "LINE"
    assert cell(f"{DONE}\ny = f", finished=True).task_type == "LINE"


@pytest.mark.parametrize("checks", ["assert f(1) == 2", "def test_it():\n    assert f(1) == 2"])
def test_repair_takes_the_function_that_asserts_name(checks):
    assert cell(f"def g(): return 1\n{DONE}\n{checks}", repair=True).name == "f"
