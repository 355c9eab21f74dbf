"""``--explain`` gives a hint, and no solution anywhere."""

import pytest

from doctest_complete.engine.api import open_session
from doctest_complete.notebook.delivery import Delivery
from doctest_complete.notebook.verdict import verdict_html
from doctest_complete.values import Task
from doctest_complete.values.errors import InputError
from doctest_complete.values.settings import Settings
from tests.samples import TRIPLE, fenced
from tests.scripted import ScriptedModel

MEAN = '''def mean(xs):
    """
    >>> mean([2, 4, 6, 8])
    5.0
    >>> mean([1, 3])
    2.0
    """
    total = 0
    for x in xs:
        total {}
    return total / len(xs)
'''


@pytest.fixture
def explain(tmp_path):
    def explained(prompt, reply, names=None, **settings):
        chosen = Settings.resolve(
            {"explain": True, "cache_dir": tmp_path, "timeout": 30, **settings}
        )
        events, model = [], ScriptedModel([fenced(reply)])
        session = open_session(
            Task(prompt), chosen, namespace=names, emit=events.append, model=model
        )
        result = session.final()
        seen = [result.to_json(), verdict_html(result, Delivery(), ""), repr(events)]
        return result, "".join([*seen, *(path.read_text() for path in tmp_path.rglob("*.json"))])

    return explained


@pytest.mark.parametrize("slip", ["-= x", "= x"])
def test_it_gives_the_smallest_failure_its_values_and_the_line(slip, explain):
    result, everything = explain(MEAN.format(slip), MEAN.format("+= x"))
    hint = result.explanation
    assert (result.status, result.completion, result.requests) == ("PARTIAL", None, ())
    assert hint.failure.startswith("mean([1, 3]) gave") and hint.steps[0][2] == "xs = [1, 3]"
    assert (hint.line, hint.code) == (10, f"total {slip}") and "+= x" not in everything


@pytest.mark.parametrize("reply", ["return 0", "return sum(xs) / len(xs)"])
def test_with_no_fix_of_one_line_it_names_none(reply, explain):
    result, everything = explain(MEAN.format("= x"), reply)
    assert result.explanation.line == 0 and "sum(xs)" not in everything


@pytest.mark.parametrize("prompt", [TRIPLE, "three times a number", "x = "])
def test_as_a_rule_it_writes_no_code(prompt, explain):
    with pytest.raises(InputError, match="no code is written"):
        explain(prompt, "return 3 * n")


def test_code_that_passes_is_told_so(explain):
    assert explain(MEAN.format("+= x"), "")[0].status == "SUCCESS"


def test_the_cell_that_raised_is_not_sent_to_a_remote_model(notebook):
    for cell in ("def size(text):\n    return 0", "assert size('ZQX') == 3"):
        notebook.run_cell(cell, store_history=True)
    model = ScriptedModel(fenced("return len(text)"), remote=True)
    task = Task("why does size fail?")
    result = open_session(task, Settings(), namespace=notebook.user_ns, model=model).final()
    assert "size('ZQX') gave 0" in result.explanation.failure and not model.requests


@pytest.mark.parametrize("joint", ["\n", "; "])
def test_the_values_are_those_of_the_run_that_failed(joint, explain):
    code = "def rest(xs):\n    xs.pop()\n    return xs\n\ndata = [1, 2, 3]" + joint
    hint = explain(code + "assert rest(data) == [2, 3]", "return 0")[0].explanation
    assert hint.failure.startswith("With data = [1, 2, 3], rest(data) gave [1, 2],")
    assert (hint.steps[0][2], hint.steps[-1][2]) == ("xs = [1, 2, 3]", "gives [1, 2]")


def test_a_text_that_is_returned_and_not_printed_fails(explain):
    code = 'def greet(who):\n    """\n    >>> greet("Al")\n    Hi, Al\n    """\n    {}'.format
    result, _ = explain(code('return f"Hi, {who}"'), "")
    assert result.status == "PARTIAL" and "should print it" in result.explanation.failure
    assert explain(code('print(f"Hi, {who}")'), "")[0].status == "SUCCESS"


def test_a_missing_line_is_not_blamed_on_the_docstring(explain):
    code = 'def size(n):\n    """\n    >>> size(-7), size(5)\n    (7, 5)\n    """\n{}    return n\n'
    result, _ = explain(code.format(""), code.format("    n = abs(n)\n"))
    assert result.explanation.code == "return n"


def test_code_that_waits_for_typing_is_not_blamed(explain):
    result, _ = explain("def age():\n    return int(input())\n\nassert age() > 0", "return 1")
    assert result.status == "UNVERIFIED" and "typing" in result.verdict


def test_a_missing_colon_is_named(explain):
    with pytest.raises(InputError, match="Line 1 is not valid Python"):
        explain("def even(n)\n    return n % 2\n\nassert even(2)", "")


def asked(notebook, words, *cells):
    for cell in cells:
        notebook.run_cell(cell, store_history=True)
    model = ScriptedModel(fenced("return 0"))
    return open_session(Task(words), Settings(), namespace=notebook.user_ns, model=model).final()


@pytest.mark.parametrize(
    "words",
    ["why doesn't mean work?", "why does mean give 1?", "a hint for mean", "why does Box fail?"],
)
def test_other_words_ask_for_a_hint_too(words, notebook):
    box = 'class Box:\n    def one(self):\n        """\n        >>> Box().one()\n        1\n'
    result = asked(notebook, words, MEAN.format("= x"), box + '        """\n        return 2')
    assert result.explanation.failure and result.completion is None


@pytest.mark.parametrize(
    ("later", "status"), [("(4) == 2", "SUCCESS"), ("(6) == 3", "PARTIAL"), ("(4) > 0", "PARTIAL")]
)
def test_an_assert_that_was_corrected_since_is_not_held_against_the_code(later, status, notebook):
    cells = "def half(n):\n    return n / 2", "assert half(4) == 3", f"assert half{later}"
    assert asked(notebook, "why does half fail?", *cells).status == status


def test_an_answer_above_the_stub_that_it_has_kept_gets_its_hint(run):
    prompt = "def area(w, h):\n    return w + h\n    # your code here\n    pass\n\n"
    result = run(f"{prompt}assert area(2, 3) == 6", "return w * h", explain=True)
    assert result.explanation.failure == "area(2, 3) gave 5, but should give 6."
