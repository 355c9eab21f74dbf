import doctest

import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from doctest_complete.claims.drafts import read_calls, read_drafts
from tests.prompts.targets import TALLY, fenced, target_of

F = target_of('def f(xs, k=1):\n    """Do it."""\n')
TRACEBACK = "Traceback (most recent call last):\n    ...\n"


def drafted(reply, target=F, names=()):
    return [(e.source, e.want) for e in read_drafts(reply, target, names).examples]


@pytest.mark.parametrize(
    "reply",
    [
        ">>> f(1)\n[2]",
        ">>>f(1)\n[2]\n",
        "    >>>   f(1)\n[2]",
        ">>> f(1)\n    [2]",
        ">>> f(1)\n\n[2]\n\nThese cover the usual case.",
        ">>> f(1)\n[2]\nThat is all",
        ">>> f(1)  # the usual case\n[2]  # doubled",
        ">>> f(1) == [2]",
        ">>> assert f(1) == [2]",
        ">>> from solution import f\n>>> f(1)\n[2]",
        fenced('def f(xs, k=1):\n    """Do it.\n\n    >>> f(1)\n    [2]\n    """\n    return 1'),
        'def f(xs, k=1):\n    """>>> f(1)\n    [2]"""',
        '>>> f(1)\n[2]\n"""\nreturn 1',
        ">>> f(1)\n[2]\n>>> f([1, 2",
        ">>> f(1)\n[2]\n>>> f(2)\n[1, 2",
        ">>> f(1)\n[2]\n>>> f(2)",
    ],
)
def test_every_shape_of_reply_gives_the_same_example(reply):
    assert drafted(reply) == [("f(1)", "[2]")]


@pytest.mark.parametrize(
    ("reply", "source", "want"),
    [
        (">>> f([1,\n2])\n3", "f([1,\n2])", "3"),
        (">>> f([1,\n...2])\n3", "f([1,\n2])", "3"),
        (">>> print(f(1))\na\n\nb\n\nIt prints two lines.", "print(f(1))", "a\n<BLANKLINE>\nb"),
        (">>> f(1)\n1\n2\n3", "f(1)", "1\n2\n3"),
        (">>> f(1)\nHello there, Ann.", "f(1)", "Hello there, Ann."),
        (">>> f(1)\n   a\n0  1", "f(1)", "   a\n0  1"),
        (">>> f(1)\nNone", "f(1) is None", "True"),
        (">>> f(1)\n[0, ..., 9]", "f(1)  # doctest: +ELLIPSIS", "[0, ..., 9]"),
        (">>> f(1)\n'Once upon...'", "f(1)", "'Once upon...'"),
        (">>> f(1)  # doctest: +NONSENSE\n1", "f(1)", "1"),
        (">>> f(1)\nValueError: no", "f(1)", TRACEBACK + "ValueError: no"),
        (">>> f(1)\nraises ValueError('no')", "f(1)", TRACEBACK + "ValueError: no"),
        (">>> f(1)\nTraceback:\n  File 'x'\nOops: no\nDone.", "f(1)", TRACEBACK + "Oops: no"),
        (">>> assert f(1) == {1, 2}", "f(1) == {1, 2}", "True"),
        (">>> 0 <= f(1) < 1", "0 <= f(1) < 1", "True"),
        (">>> isinstance(f(1), str)\nTrue", "isinstance(f(1), str)", "True"),
        (">>> f('2020-01-01')\n'2020-01-02'", "f('2020-01-01')", "'2020-01-02'"),
        ('r"""\n>>> f("a\\nb")\n2\n"""', 'f("a\\nb")', "2"),
        ('"""\n>>> f("a\\\\nb")\n2\n"""', 'f("a\\nb")', "2"),
        ('"""\n>>> f("a\\nb")\n2\n"""', 'f("a\\nb")', "2"),
        ('r"""\n>>> f("a\\\\b")\n2\n"""', 'f("a\\\\b")', "2"),
    ],
)
def test_mending(reply, source, want):
    assert drafted(reply) == [(source, want)]


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (">>> 1 + 1\n2", "does not call"),
        (">>> callable(f)\nTrue", "does not call"),
        (">>> f(1) == f(1)\nTrue", "whatever"),
        (">>> len(f(1)) >= 0\nTrue", "whatever"),
        (">>> f(1) is not None\nTrue", "only checks"),
        (">>> type(f(1)).__name__\n'list'", "name of a type"),
        (">>> f(1)  # doctest: +SKIP\n2", "+SKIP"),
        (">>> f(xs)\n2", "undefined name xs"),
        (">>> f(np.ones(2))\n2", "undefined name np"),
        (">>> f()\n2", "signature"),
        (">>> f(1, 2, 3)\n2", "signature"),
        (">>> f(1, size=2)\n2", "signature"),
        (">>> f(...)\n2", "placeholder"),
        (">>> f(1)\nexpected_output", "placeholder"),
        (">>> f(1)\n<Thing object at 0x7f00aa>", "address"),
        (">>> f(1)\n'2024-05-01 10:00:00'", "timestamp"),
        (">>> f(1)\n1714557600.25", "timestamp"),
        (">>> f(1)\n{'a', 'b'}", "order of a set"),
        (">>> f(1)\nTraceback (most recent call last):\n    ...", "cut off"),
        (">>> f(1)\nTraceback (most recent call last):\n...", "cut off"),
        (">>> f(1)\n'abc", "cut off"),
        (">>> f(1 2)\n3", "not one Python statement"),
        (">>> f(1)", "no expected output"),
        (">>> f = len", "replaces"),
        (">>> ys = [1]", "no check needs it"),
    ],
)
def test_dropping(reply, reason):
    drafts = read_drafts(reply, F, ())
    assert drafts.examples == ()
    [(_, why)] = drafts.dropped
    assert reason in why


def test_a_notebook_variable_is_an_argument():
    assert drafted(">>> f(xs)\n2", names={"xs"}) == [("f(xs)", "2")]


def test_duplicates_and_the_seventh_check_are_dropped():
    target = target_of('def f(n):\n    """Do it.\n\n    >>> f(0)\n    0\n    """\n')
    reply = "".join(f">>> f({n})\n{n}\n>>> f( {n} )\n9\n" for n in range(9))
    assert drafted(reply, target) == [(f"f({n})", str(n)) for n in range(1, 7)]


def test_set_up_is_kept_only_for_the_checks_that_are():
    reply = ">>> a = [1]\n>>> b = [2]\n>>> a = [3]\n>>> a.append(4)\n>>> f(a)\n7\n>>> f(b, c)\n2"
    assert drafted(reply) == [("a = [3]", ""), ("a.append(4)", ""), ("f(a)", "7")]


def test_a_change_made_in_place_is_checked_afterwards():
    reply = ">>> a = [2, 1]\n>>> f(a)\n>>> a\n[1, 2]"
    assert drafted(reply) == [("a = [2, 1]", ""), ("f(a)", ""), ("a", "[1, 2]")]


def test_an_instance_and_the_same_check_after_each_change():
    reply = (
        ">>> t = Tally()\n>>> t.total\n0\n>>> for n in (1, 2):\n    t.add(n)\n>>> t.total\n3\n"
        ">>> t.add(1)\n>>> t.total\n4\n>>> t.total\n4\n>>> t.add()\n1"
    )
    assert drafted(reply, TALLY) == [
        ("t = Tally()", ""),
        ("for n in (1, 2):\n    t.add(n)", ""),
        ("t.total", "3"),
        ("t.add(1)", ""),
        ("t.total", "4"),
    ]


@pytest.mark.parametrize(
    ("prompt", "body", "reply"),
    [
        ("async def f(x):", "return x", ">>> await f(1)\n1\n>>> f('é')\n'é'"),
        ("def f(x):", "return len(x)", ">>> f(Counter('aab'))\n2\n>>> f(string.digits)\n10"),
        (
            "def f(path):",
            "return path.read_text()",
            ">>> with tempfile.TemporaryDirectory() as d:\n...     p = Path(d, 'a')\n"
            "...     p.write_text('hi')\n...     f(p)\n'hi'\n>>> f(1)\nAttributeError",
        ),
    ],
)
def test_mended_drafts_pass_the_standard_runner(prompt, body, reply):
    examples = drafted(reply, target_of(f'{prompt}\n    """Do it."""\n'))
    text = "".join(">>> " + s.replace("\n", "\n... ") + f"\n{want}\n" for s, want in examples)
    namespace = {}
    exec(f"{prompt} {body}", namespace)
    test = doctest.DocTestParser().get_doctest(text, namespace, "f", None, 0)
    assert doctest.DocTestRunner(verbose=False).run(test).failed == 0
    assert sum(bool(want) for _, want in examples) == 2


def test_calls_are_found_whatever_follows_them():
    reply = (
        "def f(xs, k=1):\n    return f(xs[1:])\n"
        ">>> f(1)\n>>> f( 1 )\n5\n>>> ys = [1]\n>>> len(f(ys, k=2))\n{1, 2}\n>>> f(xs)\n>>> f()\n"
        "Also `f(')')` returns 0, and f([1, 2"
    )
    assert read_calls(reply, F, ()) == ("f(1)", "f([1], k=2)", "f(')')")


def test_a_methods_calls_bring_their_instance():
    assert read_calls(">>> t = Tally()\n>>> print(t.add(2))", TALLY, ()) == ("Tally().add(2)",)


@seed(0)
@given(st.text(), st.integers() | st.lists(st.booleans()))
def test_a_sound_example_is_left_as_it_is(argument, value):
    source = f"f({argument!a})"
    assert drafted(f">>> {source}\n{value!r}") == [(source, repr(value))]


@pytest.mark.parametrize("runaway", ["1" + "+1" * 400, "0x" + "f" * 5000, "(" * 300 + ")" * 300])
def test_a_runaway_expression_is_dropped(runaway):
    for reply in (f">>> f({runaway})\n1", f">>> assert f(x) == {runaway}"):
        assert drafted(reply) == []
        assert read_calls(reply, F, ()) == ()


def test_the_prompts_own_examples_are_not_reported_as_dropped_drafts():
    target = target_of('def f(n):\n    """\n    >>> k = 3\n    >>> f(k)\n    3\n    """\n')
    drafts = read_drafts(">>> k = 3\n>>> f(k)\n3\n>>> f(-k)\n3", target, ())
    assert ([example.source for example in drafts.examples], drafts.dropped) == (["f(-k)"], ())


def test_a_class_whose_name_only_ends_alike_is_not_the_target():
    target = target_of('class TreeNode:\n    def __init__(self, leaf):\n        """Hold it."""\n')
    reply = ">>> TreeNode(Node(1, 2)).leaf.size\n2"
    assert drafted(reply, target, {"Node"}) == [("TreeNode(Node(1, 2)).leaf.size", "2")]
    assert read_calls(reply, target, {"Node"}) == ("TreeNode(Node(1, 2))",)
