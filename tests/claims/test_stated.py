"""Every way to say what is wanted decides the status: right code passes, and wrong code fails."""

import doctest
import textwrap

import pytest

from tests.engine.conftest import Completer

TWICE = 'def twice(n):\n    """Double n."""\n\n'
RIGHT, WRONG = "return 2 * n", "return n * n"


@pytest.fixture
def run():
    return Completer()


def plain_doctest(cell):
    names = {"__name__": "cell"}
    exec(cell, names)
    runner = doctest.DocTestRunner()
    for value in list(names.values()):
        if getattr(value, "__module__", None) == "cell":
            for test in doctest.DocTestFinder().find(value, module=False, globs=names):
                runner.run(test)
    return runner.failures, runner.tries


def once(run, prompt, reply, **settings):
    return run(prompt, reply, strategy="staged", max_iterations=1, **settings)


SPELLINGS = {
    "assert": ("assert twice(3) == 6", "twice(3) gave 9, but should give 6."),
    "turned round": ("assert 6 == twice(3), 'no'", "twice(3) gave 9, but should give 6 (no)."),
    "order": ("assert twice(3) < 7", "its sides are 9 and 7"),
    "result": ("got = twice(3)\nassert got == 6", "got gave 9, but should give 6"),
    "loop": ("for k in (2, 3):\n    assert twice(k) == k + k", "With k = 3, twice(k) gave 9"),
    "main": ('if __name__ == "__main__":\n    assert twice(3) == 6', "gave 9"),
    "helper": ("def check(f):\n    assert f(3) == 6\ncheck(twice)", "f(3) gave 9"),
    "test": ("def test_it():\n    assert twice(3) == 6", "twice(3) gave 9"),
    "caught": ("try:\n    assert twice(3) == 6\nexcept Exception:\n    print('no')", "gave 9"),
    "test, caught": (
        "def test_it():\n    assert twice(3) == 6\ntry:\n    test_it()\nexcept:\n    pass",
        "gave 9",
    ),
    "async": ("async def test_it():\n    assert twice(3) == 6", "twice(3) gave 9"),
    "approx": (
        "import pytest\ndef test_it():\n    assert twice(0.3) == pytest.approx(0.6)",
        "gave 0.09",
    ),
    "parametrize": (
        "import pytest\n@pytest.mark.parametrize('a, b', [(2, 4), pytest.param(3, 6)])\n"
        "def test_it(a, b):\n    assert twice(a) == b",
        "With a = 3, twice(a) gave 9",
    ),
    "fixture": (
        "import pytest\n@pytest.fixture\ndef six():\n    return twice(3)\n"
        "def test_it(six, tmp_path):\n    assert six == 6",
        "six gave 9",
    ),
    "class": ("class TestIt:\n    def test_it(self):\n        assert twice(3) == 6", "gave 9"),
    "unittest": (
        "import unittest\nclass It(unittest.TestCase):\n    def setUp(self):\n        self.n = 3\n"
        "    def test_it(self):\n        self.assertEqual(twice(self.n), 6)",
        "9 != 6",
    ),
    "numpy": ("import numpy as np\nnp.testing.assert_allclose(twice(3), 6)", "Not equal"),
    "sibling": (
        'def four(n):\n    """\n    >>> m = 3\n    >>> four(m)\n    12\n    """\n'
        "    return twice(twice(n))",
        "four(m) gave 81",
    ),
    "given": (
        "from hypothesis import given, strategies as st\n@given(st.integers())\n"
        "def test_it(k):\n    assert twice(k) == k + k",
        "With k = 1, twice(k) gave 1, but should give 2",
    ),
    "given and called": (
        "from hypothesis import given, strategies as st\n@given(st.integers())\n"
        "def test_it(k):\n    assert twice(k) == k + k\ntest_it()",
        "With k = 1, twice(k) gave 1, but should give 2",
    ),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_the_rest_of_the_cell_is_the_contract(run, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rest, diagnosis = SPELLINGS[name]
    result = once(run, TWICE + rest, RIGHT)
    assert (result.status, result.evidence) == ("SUCCESS", "user")
    assert rest in result.full_output
    assert "draft" not in run.purposes
    result = once(run, TWICE + rest, WRONG)
    assert result.status == "PARTIAL"
    assert diagnosis in result.escalation.diagnosis
    assert not (tmp_path / ".hypothesis").exists()


def test_a_failed_assert_drives_repair_and_is_written_as_a_doctest(run):
    result = run(TWICE + "assert twice(3) == 6", [WRONG, RIGHT], strategy="staged")
    assert "twice(3)" in run.sent("code")
    assert "gave 9" in run.sent("repair")
    assert plain_doctest(result.full_output) == (0, 1)


def test_an_exception_that_a_test_expects(run):
    test = "import pytest\ndef test_it():\n    with pytest.raises(ValueError):\n        twice(-1)"
    assert once(run, TWICE + test, RIGHT).examples[0].failure == "MISSING_EXCEPTION"


def test_statements_run_once_and_in_order(run):
    rest = "log = []\nlog.append(twice(1))\nassert log == [2]\nlog.clear()\nassert not log"
    assert once(run, TWICE + rest, RIGHT).status == "SUCCESS"


def test_a_lookup_of_the_asserts_is_rejected(run):
    prompt = TWICE + "assert twice(3) == 6\nassert twice(5) == 10"
    assert once(run, prompt, "return {3: 6, 5: 10}[n]").status == "PARTIAL"


def test_a_call_must_not_raise_but_vouches_for_nothing(run):
    prompt, script = TWICE + "print(twice(0))", {"code": RIGHT, "draft": ">>> twice(2)\n4"}
    result = run(prompt, script)
    assert (result.status, result.evidence == "user") == ("SUCCESS", False)
    assert run(prompt, {**script, "code": "return 2 * n * n // n"}).status == "PARTIAL"


def test_a_notebook_helper_that_calls_the_target(run):
    names = {"__name__": "__main__"}
    exec("def report():\n    return twice(0)", names)
    prompt = 'def twice(n):\n    """\n    >>> twice(2)\n    4\n    """\n\nreport()'
    assert once(run, prompt, "return 2 * n * n // n", namespace=names).status == "PARTIAL"
    assert once(run, TWICE + "report()", "return 1 // n", namespace=names).status == "PARTIAL"
    result = once(run, TWICE + "report()", RIGHT, namespace=names)
    assert (result.status, result.evidence) == ("SUCCESS", "weak")


CHECKS = """\
def twice_test(target):
    assert target(3) == 6
def check_edge(target):
    assert target(0) == 0
def check_speed(target):
    print(target(3) + 1)
def mean(n):
    assert n
    return n / 2
"""


@pytest.mark.parametrize(
    ("call", "evidence"),
    [
        ("twice_test(twice)", "user"),
        ("def main():\n    twice_test(twice)\nif __name__ == '__main__':\n    main()", "user"),
        ("check_edge(twice)", "weak"),
        ("print(mean(twice(3)))", "weak"),
    ],
)
@pytest.mark.parametrize("place", ["cell", "notebook", "module"])
def test_a_call_is_evidence_where_it_runs_a_check(
    run, tmp_path, monkeypatch, place, call, evidence
):
    names, lead = {"__name__": "__main__"}, CHECKS
    if place == "notebook":
        exec(CHECKS, names)
        lead = ""
    if place == "module":
        (tmp_path / "course_checks.py").write_text(CHECKS)
        monkeypatch.chdir(tmp_path)
        monkeypatch.syspath_prepend(tmp_path)
        lead = "from course_checks import *\n"
    result = once(run, lead + TWICE + call, RIGHT, namespace=names)
    assert (result.status, result.evidence) == ("SUCCESS", evidence)


@pytest.mark.parametrize(
    ("check", "call"),
    [
        ("print(target(3) + 1)", "check(twice)"),
        ("assert isinstance(target, int)", "check(twice(3))"),
        ("if type(target(3)) is not int: raise TypeError", "check(twice)"),
        ("assert target(3); return target(3) == 7", "print(check(twice))"),
    ],
)
def test_a_call_that_is_only_named_as_a_check_is_no_evidence(run, check, call):
    names = {"__name__": "__main__"}
    exec(f"def check(target):\n    {check}", names)
    result = once(run, TWICE + call, RIGHT, namespace=names)
    assert (result.status, result.evidence) == ("SUCCESS", "weak")


def test_a_guard_in_a_function_that_picks_a_constant_is_no_evidence(run):
    size = "def size(n):\n    assert n >= 0\n    if n > 9: return 'big'\n    return 'small'\n"
    assert once(run, f"{size}{TWICE}print(size(twice(3)))", RIGHT).evidence == "weak"


def test_a_check_may_return_a_constant(run):
    cell = f"{TWICE}def main():\n    assert twice(3) == 6\n    return 0\n\nprint(main())"
    assert once(run, cell, RIGHT).evidence == "user"


def test_the_class_docstring_has_names_of_its_own(run):
    prompt = textwrap.dedent('''
        class Stack(list):
            """
            >>> s = Stack([1, 2])
            >>> s.top()
            2
            """
            def top(self):
                """
                >>> "s" in globals(), Stack([3]).top()
                (False, 3)
                """
    ''')
    assert once(run, prompt, "return self[-1]").status == "SUCCESS"
    assert once(run, prompt, "return self[0]").status == "PARTIAL"


EXAMPLE = 'def twice(n):\n    """Double n.\n\n    >>> twice(4)\n    8\n    """\n\n'


@pytest.mark.parametrize(
    ("prompt", "culprit"),
    [
        ("import not_installed\n" + EXAMPLE, "import not_installed"),
        (EXAMPLE + "assert 1 == 2", "assert 1 == 2"),
        (EXAMPLE + "plot(twice(1))", "plot(twice(1))"),
        (EXAMPLE + "twice(1, 2)", "twice(1, 2)"),
        (EXAMPLE + "def test_it(no_such_fixture):\n    assert twice(1)", "no_such_fixture"),
    ],
)
def test_a_cell_that_fails_elsewhere_is_not_green_and_not_repaired(run, prompt, culprit):
    result = run(prompt, RIGHT)
    assert result.status == "UNVERIFIED"
    assert culprit in result.verdict
    assert "repair" not in run.purposes


def test_blocked_statements_are_held_back_with_those_that_need_them(run, tmp_path):
    path = tmp_path / "out.txt"
    blocked = [f"file = open({str(path)!r}, 'w')", "file.write(\n    str(twice(1)))"]
    result = once(run, EXAMPLE + "\n".join([*blocked, "n = 3"]), RIGHT)
    assert (result.status, list(result.held_back)) == ("SUCCESS", blocked)
    assert not path.exists()


def test_a_name_that_a_magic_line_binds_is_not_the_codes_fault(run):
    result = run("%time two = 2\n" + EXAMPLE, "return two * n")
    assert result.status != "PARTIAL"
    assert "repair" not in run.purposes


ORDERED = '''def ordered(xs{}):
    """Smallest first.

    >>> ordered([2, 1])
    [1, 2]
    >>> {}
    True
    """
'''


@pytest.mark.parametrize("annotation", ["", ": list[int]"])
def test_a_property_finds_the_smallest_counterexample(run, annotation):
    prompt = ORDERED.format(annotation, "len(ordered(xs)) == len(xs)")
    result = run(prompt, ["return sorted(set(xs))", "return sorted(xs)"], strategy="staged")
    assert "With xs = [0, 0], len(ordered(xs)) gave 1, but should give 2" in run.sent("repair")
    assert result.status == "SUCCESS"
    assert ">>> xs = [2, 1]  # for any xs\n" in result.full_output
    assert plain_doctest(result.full_output) == (0, 3)
    again = result.full_output.replace("    return sorted(xs)", "")
    assert once(run, again, "return sorted(xs)").full_output.count("for any") == 1
    assert "xs = [0, 0]  # for any xs" in once(run, again, "return sorted(set(xs))").full_output


def test_a_property_over_the_parameter_of_a_notebook_function(run):
    names = {"__name__": "__main__"}
    exec("def encode(text):\n    return text[::-1]", names)
    prompt = 'def decode(code):\n    """\n    >>> decode(encode(text)) == text\n    True\n    """'
    assert once(run, prompt, "return code[::-1]", namespace=names).status == "SUCCESS"
    result = once(run, prompt, "return code[::-1].strip()", namespace=names)
    assert result.examples[0].setup in [f"text = {each!r}  # for any text" for each in " \n"]


def test_a_property_in_several_steps(run):
    prompt = ORDERED.format("", "ys = ordered(xs)\n    >>> len(ys) == len(xs)")
    assert plain_doctest(once(run, prompt, "return sorted(xs)").full_output) == (0, 4)
    assert once(run, prompt, "return sorted(set(xs))").status == "PARTIAL"


def test_an_input_that_the_property_itself_cannot_take_is_passed_over(run):
    prompt = ORDERED.format("", "ordered(xs)[:1] == [min(xs)]")
    assert once(run, prompt, "return sorted(xs)").status == "SUCCESS"


def test_a_property_that_never_ends_names_its_input(run):
    prompt = EXAMPLE.replace("8\n", "8\n    >>> twice(n) == n + n\n    True\n")
    result = once(run, prompt, "while n < 0: pass\nreturn 2 * n", timeout=0.5)
    assert (result.examples[1].failure, result.examples[1].setup[:5]) == ("TIMEOUT", "n = -")


def test_a_property_in_the_kernel_leaves_hypothesis_as_it_was(run):
    from hypothesis import settings

    before = settings.get_current_profile_name()
    prompt = ORDERED.format("", "len(ordered(xs)) == len(xs)")
    assert once(run, prompt, "return sorted(set(xs))", isolation="kernel").status == "PARTIAL"
    assert settings.get_current_profile_name() == before


def test_a_failure_that_was_never_reached_is_no_evidence(run):
    loop = "for n in evens(9):\n        assert n % 2 == 0\n        if n > 9: pytest.fail()"
    prompt = f'import pytest\ndef evens(limit):\n    """Those below."""\ndef test_it():\n    {loop}'
    assert once(run, prompt, "return list(range(0, limit, 2))").evidence == "user"
    assert once(run, prompt, "return list(range(limit, 0, 2))").evidence == "weak"


MIDDLE = 'def middle(xs):\n    """The median. {}\n\n    >>> middle([1, 2, 3])\n    2\n    """\n'
SORTS, COPIES = "xs.sort()\nreturn xs[len(xs) // 2]", "return sorted(xs)[len(xs) // 2]"


@pytest.mark.parametrize(
    ("words", "keeps", "breaks"),
    [("Never mutates its argument.", COPIES, SORTS), ("It sorts xs in place.", SORTS, COPIES)],
)
def test_a_promise_is_checked_on_more_than_the_examples(run, words, keeps, breaks):
    assert run(MIDDLE.format(words), keeps).status == "SUCCESS"
    assert run(MIDDLE.format(words), breaks).status == "PARTIAL"


def test_a_change_in_the_order_of_a_librarys_objects_is_seen(run):
    example = "middle([date(2020, 1, 3), date(2020, 1, 1), date(2020, 1, 2)]).day"
    prompt = MIDDLE.format("Never mutates its argument.").replace("middle([1, 2, 3])", example)
    assert run(f"from datetime import date\n{prompt}", COPIES).status == "SUCCESS"
    assert run(f"from datetime import date\n{prompt}", SORTS).status == "PARTIAL"


def test_a_change_that_nobody_asked_for_is_said(run):
    result = run(MIDDLE.format(""), SORTS)
    assert result.status == "SUCCESS"
    assert "It changes its argument `xs` in place." in result.warnings


def test_a_marked_example_reads_the_same_whatever_was_drafted_here_before(run):
    marked = EXAMPLE.replace("(4)", "(4)  # drafted")
    before = run(marked, RIGHT)
    run(TWICE, {"code": WRONG, "draft": ">>> twice(4)\n9"}, contract=True)
    after = run(marked, RIGHT)
    assert (after.evidence, after.examples) == ("weak", before.examples)


@pytest.mark.parametrize(("strategy", "status"), [("search", "UNVERIFIED"), ("staged", "PARTIAL")])
def test_a_marked_example_may_be_a_correction_and_is_never_rewritten(run, strategy, status):
    result = run(EXAMPLE.replace("(4)", "(4)  # drafted"), WRONG, strategy=strategy)
    assert (result.status, result.examples[0].want) == (status, "8")
    assert [option.output for option in result.question.options] == ["16", "8"]


def test_a_cached_result_is_tried_against_the_whole_contract(run, tmp_path):
    path = tmp_path / "expected.txt"
    prompt = EXAMPLE + f"assert twice(3) == int(open({str(path)!r}).read())"
    settings = {"fresh": False, "cache_dir": str(tmp_path)}
    path.write_text("6")
    assert [once(run, prompt, RIGHT, **settings).cached for _ in range(2)] == [False, True]
    path.write_text("7")
    assert once(run, prompt, RIGHT, **settings).status == "PARTIAL"


def test_asserts_seed_the_inputs_that_tell_candidates_apart(run):
    result = run(TWICE + "assert twice(2) == 4", [RIGHT, WRONG] * 3)
    assert result.question.call.startswith("twice(")
