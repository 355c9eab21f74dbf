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
