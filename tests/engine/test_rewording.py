"""What a model that continues its answer is asked, once its code has failed the user's example."""

import pytest

from tests.engine.prompts import BARE, RIGHT, TRIPLE, passes_doctest
from tests.scripted import ScriptedModel

OWN_DOCSTRING = '"""Three times n.\n\n>>> triple(1)\n7\n"""'


@pytest.fixture(autouse=True)
def continuing(monkeypatch):
    monkeypatch.setattr(ScriptedModel, "continues", True)
    monkeypatch.setattr(ScriptedModel, "seconds_per_token", 0.05)


def right_when_reworded(right, indent="    "):
    wrong = iter(range(100, 999))

    def reply(request):
        is_reworded = request.prefill.endswith("):")
        code = f"{OWN_DOCSTRING}\n{right}" if is_reworded else f"return n + {next(wrong)}"
        return request.prefill + "".join(f"\n{indent}{line}" for line in code.split("\n"))

    return reply


def test_the_examples_become_tests_and_the_models_docstring_is_dropped(run):
    result = run(TRIPLE, right_when_reworded(RIGHT))
    request = run.model.requests[1]
    assert (request.samples, request.temperature) == (4, 1.0)
    assert request.user.endswith("assert triple(4) == 12")
    assert (result.evidence, result.completion.strip()) == ("user", RIGHT)
    assert "Three times" not in result.full_output
    assert passes_doctest(result)


def test_a_method_is_reworded_inside_its_class(run):
    prompt = (
        "class Scale:\n    factor = 3\n\n    def of(self, n):\n"
        '        """Scale n.\n\n        >>> Scale().of(4)\n        12\n        """\n'
    )
    result = run(prompt, right_when_reworded("return self.factor * n", indent=8 * " "))
    assert "factor = 3" in run.model.requests[1].prefill
    assert (result.evidence, result.code) == ("user", "return self.factor * n")


def test_an_assert_in_the_cell_is_one_of_the_tests(run):
    result = run(f"{BARE}\nassert triple(4) == 12\n", right_when_reworded(RIGHT))
    assert run.model.requests[1].user.count("assert triple(4) == 12") == 1
    assert result.evidence == "user"


def test_the_two_wordings_take_turns(run):
    wrong = iter(range(100, 999))
    run(TRIPLE, lambda request: f"{request.prefill}\n    return n + {next(wrong)}")
    batches = [request for request in run.model.requests if request.samples > 1]
    assert [request.prefill.endswith("):") for request in batches] == [True, False, True]


@pytest.mark.parametrize(
    "prompt",
    [
        "def triple(n):\n    ...\n\nassert triple(4) == 12\n",
        f"{TRIPLE}    k = 3\n    return ___\n",
    ],
)
def test_a_task_with_no_words_or_with_code_of_the_users_is_put_as_it_is(run, prompt):
    run(prompt, lambda request: f"{request.prefill}\n    return n + 100")
    assert {request.temperature for request in run.model.requests if request.samples > 1} == {0.7}
