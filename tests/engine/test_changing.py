import pytest

from doctest_complete import CompleteError
from doctest_complete.engine.api import reopen_session
from doctest_complete.engine.named import Naming
from doctest_complete.source.credentials import MASK
from doctest_complete.values import Task
from doctest_complete.values.settings import Settings
from tests.engine.prompts import passes_doctest

TOTAL = '''def total(xs):
    """The sum.

    >>> total([1, 2])
    3
    """
    return sum(xs)
'''
POSITIVE, DOUBLE = "return sum(x for x in xs if x >= 0)", "return 2 * sum(xs)"
GRADE = '''def grade(score: int) -> str:
    """Pass from 50 up."""
    return "pass" if score >= 50 else "fail"
'''


@pytest.fixture
def notebook(tmp_path):
    (path := tmp_path / "cell.py").write_text(f"{TOTAL}\n\n{GRADE}")
    names = {"__name__": "__main__"}
    exec(compile(path.read_text(), str(path), "exec"), names)
    return names


def test_a_hint_changes_a_finished_function_and_the_verdict_says_what_is_untested(run):
    result = run(TOTAL, POSITIVE, hint="skip the negative ones")
    assert (result.status, f"+    {POSITIVE}" in result.diff) == ("SUCCESS", True)
    assert "before the change" in result.verdict and result.evidence == "weak"
    assert "return sum(xs)" in run.sent() and "skip the negative ones" in run.sent()


@pytest.mark.parametrize(
    ("hint", "reply", "verdict"),
    [
        ("so that total([1, -2]) gives 1", POSITIVE, ("SUCCESS", "user")),
        ("total([1, -2]) -> 1", "return sum(map(abs, xs))", ("PARTIAL", "none")),
        ("total([1, -2]) gives -1, but skip the negative ones", POSITIVE, ("SUCCESS", "weak")),
    ],
)
def test_an_example_in_a_hint_counts_unless_it_tells_of_the_old_code(run, hint, reply, verdict):
    result = run(TOTAL, reply, hint=hint)
    assert (result.status, result.evidence) == verdict


def test_an_edit_that_misses_its_own_example_is_repaired_and_raises_no_question(run):
    script = {"code": "return sum(xs) + 7", "repair": POSITIVE}
    result = run(TOTAL, script, hint="total([1, -2]) -> 1")
    assert (result.status, result.evidence, result.question) == ("SUCCESS", "user", None)


def test_an_edit_is_not_repaired_away_to_suit_a_doctest_that_failed_before(run):
    stale = TOTAL.replace("    3\n", "    3\n    >>> total(['1'])\n    1\n")
    script = {"code": "return 2 * sum(map(int, xs))", "repair": "return sum(map(int, xs))"}
    result = run(stale, script, hint="double it")
    assert "2 * sum" in result.completion and "breaks your example" in result.question.text


def test_a_correction_that_quotes_the_wrong_output_does_not_make_that_an_example(run):
    session = run.open(TOTAL.removesuffix("    return sum(xs)\n"), "return sum(xs)")
    session.final()
    with pytest.raises(CompleteError, match=r"what `total\(\[-2\]\)` should give"):
        session.correct("total([-2]) gives -2, but should give 0")


@pytest.mark.parametrize(("hint", "is_kept"), [("double it", True), ("no comments", False)])
def test_an_edit_keeps_the_comments_that_the_model_left_out(run, hint, is_kept):
    start = "def f(n):\n    # A fee.\n    fee = 5  # Euros.\n"
    result = run(
        f"{start}    return n + fee", "fee = 5\nreturn 2 * n + fee", hint=hint, no_doctests=True
    )
    assert result.full_output.startswith(start) == is_kept


def test_an_edit_does_not_put_a_mask_in_place_of_a_key(run):
    key, body = "sk-proj-4f9Tq7LmZ2x8Vb1Nc6Kd3Hs0", 'api_key = "{}"\n    return len(api_key) + n'
    reply = f"```python\ndef f(n):\n    {body.format(MASK)} + 1\n```"
    result = run(f"def f(n):\n    {body.format(key)}", reply, hint="add one", remote=True)
    assert result.status == "PARTIAL" and "Move that into a variable" in result.verdict
    assert MASK not in result.full_output and key not in run.sent()


def test_an_untested_change_still_shows_a_property_as_one(run):
    docstring = '"""\n    >>> twice(n) == n + n\n    True\n    """'
    cell = f"def twice(n: int):\n    {docstring}\n    return n * 2"
    result = run(cell, "return n << 1", hint="use a shift")
    assert result.evidence == "weak" and "is a property, and held on" in result.verdict


@pytest.mark.parametrize("reply", ["", "# Skip them.\n"])
def test_the_code_as_it_was_is_no_change(run, reply):
    result = run(
        TOTAL, f"def total(xs):\n    {reply}    return sum(xs)", hint="skip the negative ones"
    )
    assert (result.status, result.completion) == ("PARTIAL", None)


def test_an_example_that_the_change_must_break_is_asked_about(run):
    session = run.open(TOTAL, DOUBLE, hint="double it")
    first = session.final()
    assert (first.status, first.stop_reason, "repair" in run.purposes) == (
        "PARTIAL",
        "question",
        False,
    )
    assert [option.output for option in first.question.options] == ["6", "3"]
    session.answer("6")
    result = session.final()
    assert (result.status, result.code, result.doctests_total) == ("SUCCESS", DOUBLE, 1)
    assert passes_doctest(result)


@pytest.mark.parametrize(
    "words",
    [
        "change total to skip negative ones",
        "Make `total` skip negative ones.",
        "total should skip negative ones",
    ],
)
def test_words_change_a_function_that_they_name(run, notebook, words):
    result = run(words, POSITIVE, notebook)
    assert (result.unrun, result.prompt, POSITIVE in result.diff) == (True, words, True)


def test_an_answer_about_a_named_function_stays_with_the_words(run, notebook):
    result = run.answer(run("make total double the sum", DOUBLE, notebook), "6")
    assert (result.status, result.prompt) == (
        "SUCCESS",
        "make total double the sum\n>>> total([1, 2])\n6",
    )
    assert run(result.prompt, DOUBLE, notebook).status == "SUCCESS"


def test_a_question_is_asked_once_and_a_new_answer_replaces_the_old(run, notebook, tmp_path):
    script = {"code": f"```python\ndef total(xs):\n    {POSITIVE}\n\ntotal([4, -1])\n```"}
    result = run("change total to skip negative ones", script, notebook)
    call, (new, old) = result.question.call, (each.output for each in result.question.options)
    result = run.answer(result, new, script)
    assert result.evidence == "user" and call not in str(result.question)

    (path := tmp_path / "result.py").write_text(result.full_output)
    exec(compile(result.full_output, str(path), "exec"), notebook)
    for output in (old, new):
        session = reopen_session(result, run.settings, namespace=notebook, model=run.model)
        session.correct(f"{call} -> {output}")
        result = session.final()
    assert result.prompt == f"change total to skip negative ones\n>>> {call}\n{new}"
    assert result.evidence == "user" and "-    return sum(xs)" in result.diff


def test_a_method_of_working_is_no_method_of_a_function(notebook):
    words = "write the pairwise method to total a list"
    assert Naming.of(Task(words), Settings.resolve({}), notebook) is None


def test_a_click_takes_the_docstring_that_the_function_has_now(run, notebook, tmp_path):
    result = run("make total double the sum", DOUBLE, notebook)
    (path := tmp_path / "newer.py").write_text(TOTAL.replace("The sum.", "The whole sum."))
    exec(compile(path.read_text(), str(path), "exec"), notebook)
    assert "The whole sum." in run.answer(result, "6").full_output


def test_words_that_only_use_a_function_ask_for_a_new_one(run, notebook):
    header = 'def mean(xs):\n    """The mean."""'
    result = run("a function for the mean, using total", {"header": header}, notebook)
    assert (result.name, result.unrun) == ("mean", False)


def test_a_name_alone_gets_the_three_ways_on(run, notebook):
    with pytest.raises(CompleteError, match=r"--contract.*--hint.*--repair"):
        run("total", "", notebook)


@pytest.mark.parametrize("named", [False, True])
def test_doctests_are_proposed_and_the_body_stays(run, notebook, named):
    prompt, flags = ("write doctests for grade", {}) if named else (GRADE, {"contract": True})
    result = run(prompt, ">>> grade(70)\n'fail'", notebook, **flags)
    assert (result.status, result.evidence, result.unrun) == ("SUCCESS", "weak", named)
    assert ">>> grade(50)  # observed" in result.full_output
    assert result.full_output.endswith(GRADE.splitlines()[-1] + "\n")
    assert passes_doctest(result)


def test_a_new_function_that_takes_a_name_in_use_is_left_for_the_user_to_run(run, notebook):
    script = {"header": 'def total(xs: list[int]):\n    """Twice the sum."""', "code": DOUBLE}
    result = run("twice the sum of a list", script, notebook)
    assert (result.status, result.name, result.unrun) == ("SUCCESS", "total", True)


BAG = "class Bag(list):\n    def size(self):\n        return len(self)\n"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (TOTAL, TOTAL.replace("    return", "    # Add them up.\n    return")),
        ("def f(n):\n    return n", 'def f(n: int) -> int:\n    """The same."""\n    return n'),
        (BAG, f"{BAG}\n    def empty(self):\n        self.clear()"),
    ],
)
def test_an_edit_may_add_a_comment_a_docstring_or_a_method(run, old, new):
    result = run(
        old, f"```python\n{new}\n```", hint="add comments, types or methods", no_doctests=True
    )
    assert result.full_output.strip() == new.strip()


@pytest.mark.parametrize(
    "words",
    [
        "add an empty method to Bag",
        "add a method empty to the class Bag that clears it",
        "give Bag a method to empty it",
        "add a size field to Bag",
        "change Bag to hold a set",
    ],
)
def test_words_add_a_method_to_a_class_that_they_name(run, tmp_path, words):
    (path := tmp_path / "cell.py").write_text(BAG)
    names, method = {"__name__": "__main__"}, "    def empty(self):\n        self.clear()"
    exec(compile(BAG, str(path), "exec"), names)
    result = run(words, f"```python\n{BAG}\n{method}\n```", names)
    assert result.unrun and result.full_output.startswith("class Bag")
    assert method in result.full_output


@pytest.mark.parametrize(("repair", "status"), [(POSITIVE, "SUCCESS"), ("return 9", "PARTIAL")])
def test_an_example_that_the_old_code_fails_is_the_request(run, notebook, repair, status):
    words = "change total to skip the negative ones\n>>> total([-1, 5])\n5"
    result = run(words, {"code": "return sum(map(abs, xs))", "repair": repair}, notebook)
    assert result.status == status and "repair" in run.purposes
    assert "breaks" not in str(result.question)


def test_a_class_with_no_method_is_refused_with_the_way_out(run):
    names = {"__name__": "__main__"}
    exec(cell := "class User:\n    name: str\n", names)
    for prompt, hint in (("add a greet method to User", ""), (cell, "add an age")):
        with pytest.raises(CompleteError, match="The class has no method"):
            run(prompt, "", names, hint=hint)


def test_the_baseline_makes_an_edit_too(run):
    result = run(TOTAL, DOUBLE, hint="double it", strategy="oneshot")
    assert result.status == "UNVERIFIED" and DOUBLE in result.full_output
