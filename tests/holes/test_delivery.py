import pytest

from doctest_complete.holes.delivery import with_examples, with_words
from doctest_complete.holes.template import Template
from doctest_complete.values import Example, Fault
from doctest_complete.values.attempts import Check
from tests.holes.reading import cell, contract, deliver, load, passing, plain_doctest

PROMPT = 'def f(x):\n    """Doc.\n\n    >>> f("a")\n    "a"\n\n    More.\n    """\n    pass\n'


def drafted(source, want="", passed=True):
    return Check(source, want, "drafted", passed)


def test_new_examples_follow_the_prose_and_only_a_respelt_output_changes():
    checks = [
        Check('f("a")', "'a'", "user", True),
        drafted("f(1)", "1"),
        drafted("f(2)", "2", None),
    ]
    assert deliver(cell(PROMPT), "return x", checks) == (
        'def f(x):\n    """Doc.\n\n    >>> f("a")\n    \'a\'\n\n    More.\n\n'
        '    >>> f(1)  # drafted\n    1\n    """\n    return x\n'
    )


def test_no_doctests_adds_none():
    delivered = deliver(cell("def f(x):"), "return x", [drafted("f(1)", "1")], add_doctests=False)
    assert delivered == "def f(x):\n    return x"


def test_a_missing_docstring_is_created_above_the_comments():
    assert deliver(cell("def f(x):\n    # same"), "return x", [drafted(r"f('\n')", r"'\n'")]) == (
        'def f(x):\n    r"""\n    >>> f(\'\\n\')  # drafted\n    \'\\n\'\n    """\n'
        "    # same\n    return x"
    )


def test_a_failing_user_example_stays_and_the_comments_are_never_doubled():
    fault = Fault("KeyError", "one\ntwo")
    checks = [Check('f("a")', '"a"', "user", False, failure="UNEXPECTED_EXCEPTION", fault=fault)]
    flags = {"partial": True, "fix": "Use get.", "notes": {"f": "The rest needs a database."}}
    once = deliver(cell(PROMPT), "return {}[x]", checks, **flags)
    first_line, rest = once.split("\n", 1)
    assert first_line.startswith("# PARTIAL")
    assert rest == PROMPT.removesuffix("    pass\n") + (
        "    # TODO: doctest-completion could not produce a passing example for this case.\n"
        "    # Attempted: your example, which failed with UNEXPECTED_EXCEPTION\n"
        '    # Input: f("a")\n    # Expected: "a"\n    # Got: KeyError: one\n    #     two\n'
        "    # To fix: Use get.\n    # DOCTEST NOTE: The rest needs a database.\n    return {}[x]\n"
    )
    again = cell(once, repair=True)
    assert (again.body, again.prose, again.examples[0].line) == ("return {}[x]", "Doc.\n\nMore.", 5)
    assert deliver(again, again.body, checks, **flags) == once
    assert "#" not in deliver(again, "return x", passing(again.examples))


@pytest.mark.parametrize(
    ("checks", "kept"),
    [
        (["a = [1]", "a.append(2)", "!f(a)", "f(3)"], ["f(3)"]),
        (["a = [1]", "b = a", "!f(b)", "f(a)"], ["a = [1]", "f(a)"]),
        (["a = 1", "!f(a)", "a = 2", "f(a)"], ["a = 2", "f(a)"]),
        (["import random", "random.seed(0)", "f(1)"], ["import random", "random.seed(0)", "f(1)"]),
        (["random.seed(0)", "!f(1)"], []),
    ],
)
def test_a_failing_draft_takes_only_its_own_set_up_with_it(checks, kept):
    """A source that starts with ! fails."""
    checks = [drafted(s.lstrip("!"), "1" * ("f(" in s), not s.startswith("!")) for s in checks]
    delivered = deliver(cell("def f(x):"), None, checks)
    assert [example.source for example in cell(delivered).examples] == kept


def test_an_earlier_draft_may_change_origin_or_go():
    drafts = [Example(f"f({n})", "0", "drafted") for n in range(3)]
    target = cell(with_examples(cell("def f(x):\n    'Doc.'"), drafts))
    checks = [
        drafted("f(0)", "0"),
        Check("f(1)", "1", "observed", True),
        drafted("f(2)", "0", False),
    ]
    delivered = deliver(target, "return x", checks)
    assert contract(cell(delivered, repair=True).examples) == contract(checks[:2])
    assert "# Input: f(2)" in delivered


def test_an_answer_replaces_the_draft_with_the_same_source():
    drafts = [Example("f(1)", "0", "drafted"), Example("f(2)", "2", "observed")]
    prompt = with_examples(cell("def f(x): ..."), drafts)
    answered = with_examples(cell(prompt), [Example("f(1)", "1"), Example("f(3)", "3")])
    assert answered.endswith("\n    ...")
    assert contract(cell(answered).examples) == [
        ("f(1)", "1", "user"),
        ("f(2)", "2", "observed"),
        ("f(3)", "3", "user"),
    ]


def test_tabs_survive_although_doctest_expands_them():
    checks = [drafted("f('a\tb')", r"'a\tb'"), drafted(r"print(f('a\tb'))", "a\tb")]
    assert plain_doctest(deliver(cell("def f(x):"), "return x", checks)) == (0, 2)


def test_an_output_that_doctest_cannot_hold_is_left_out():
    checks = [drafted("print('>>> 1')", ">>> 1"), drafted("f(1)", "1")]
    assert plain_doctest(deliver(cell("def f(x):"), "return x", checks)) == (0, 1)


def test_a_raw_docstring_keeps_its_value_when_an_example_needs_its_quotes():
    target = cell('def f(x):\n    r"""Match \\d."""')
    delivered = deliver(target, "return x", [drafted('f("""a""")', "'a'")])
    assert load(delivered).f.__doc__.startswith("Match \\d.\n")
    assert plain_doctest(delivered) == (0, 1)


def stated(source, got="", passed=True, form="statement"):
    return Check(source, "", "user", passed, got, form=form)


@pytest.mark.parametrize(
    ("check", "written"),
    [
        (stated("assert f(2.0) == 2, 'why'", "2.0"), ("f(2.0)", "2.0")),
        (stated("assert f({1, 2}) == {2, 1}", "{1, 2}"), ("f({1, 2}) == {2, 1}", "True")),
        (stated("assert f(2.0) == 2"), ("assert f(2.0) == 2", "")),
        (stated("assert f(rows) == 2", "2"), None),
        (stated("assert f(1) < 2"), None),
        (stated("assert f(1) == 2", passed=False), None),
        (stated("f(1)", form="elsewhere"), None),
        (stated("test_f()", form="test"), None),
    ],
)
def test_only_a_plain_assert_is_also_written_as_a_doctest(check, written):
    delivered = deliver(cell("def f(x):"), "return x", [check])
    examples = cell(delivered, finished=True).examples
    assert [(e.source, e.want) for e in examples] == [written] * bool(written)
    assert plain_doctest(delivered) == (0, len(examples))
    assert ("# TODO" in delivered) == (not check.passed)


def test_three_asserts_are_written_and_only_once():
    checks = [stated(f"assert f({n}) == {n}", str(n)) for n in range(5)]
    once = deliver(cell("def f(x):"), "return x", checks)
    again = cell(once, repair=True)
    assert len(again.examples) == 3
    assert deliver(again, again.body, [*passing(again.examples), *checks]) == once


def test_set_up_is_written_once_before_a_mended_example():
    target = cell('def f(x):\n    """\n    >>> f(x) == x\n    True\n    """')
    check = Check("f(x) == x  # for any x", "True", "user", True, form="property", setup="x = 1")
    once = deliver(target, "return x", [check])
    assert ">>> x = 1\n    >>> f(x) == x  # for any x\n" in once
    again = cell(once, repair=True)
    assert deliver(again, again.body, [*passing(again.examples[:1]), check]) == once


def test_a_correction_replaces_the_users_own_example():
    corrected = with_examples(cell(PROMPT), [Example("f('a')", "'A'")])
    assert contract(cell(corrected).examples) == [("f('a')", "'A'", "user")]


@pytest.mark.parametrize(
    ("prompt", "flags"),
    [
        (PROMPT, {}),
        ("def f(x): ...", {}),
        ("def f(x):\n    r'''Doc.'''\n    return x", {"finished": True}),
        ("def f(x): return x +", {}),
        ("total = sum(\n    1,", {}),
    ],
)
def test_words_join_the_request_and_change_nothing_else(prompt, flags):
    before = cell(prompt, **flags)
    words = "keep \\n and ''' and \"\"\""
    after = cell(with_words(Template((before,)), f"{words}\n>>> not an example"), **flags)
    assert words in after.prose
    assert (after.task_type, after.body) == (before.task_type, before.body)
    assert contract(after.examples) == contract(before.examples)


@pytest.mark.parametrize("quote", ["'", '"'])
@pytest.mark.parametrize("old", ["", "\n    >>> f()\n    0\n    "])
def test_an_output_that_ends_in_the_docstrings_quote_needs_no_escape(quote, old):
    want = f"{quote}a{quote}"
    written = with_examples(
        cell(f"def f():\n    {quote * 3}Say.{old}{quote * 3}"), [Example("f()", want)]
    )
    assert f"    {want}\n    {quote * 3}" in written
