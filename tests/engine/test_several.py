import re

import pytest

from doctest_complete.engine.api import reopen_session
from doctest_complete.judge.reporting import combined
from doctest_complete.judge.result import Result
from doctest_complete.values.attempts import Question
from doctest_complete.values.errors import InputError, ModelError
from tests.holes.reading import load, plain_doctest
from tests.scripted import ScriptedModel

PAIR = '''def quadruple(n):
    """Use twice.

    >>> quadruple(3)
    12
    """

def twice(n):
    """Double n.

    >>> twice(2)
    4
    """
'''
QUEUE = '''class Queue:
    """First in, first out.

    >>> q = Queue()
    >>> q.put(1); q.put(2)
    >>> q.get()
    1
    """

    def __init__(self):
        pass

    def put(self, item):
        """Add at the back."""

    def get(self):
        """Take from the front."""
'''
APART = "def half(n): ...\ndef twice(n): ...\n\nassert half(4) == 2\nassert twice(3) == 6\n"


def functions(**bodies):
    parameters = {"__init__": "self", "put": "self, item", "get": "self"}
    texts = (f"def {name}({parameters.get(name, 'n')}):\n    {b}\n" for name, b in bodies.items())
    return "```python\n" + "\n".join(texts) + "```"


RIGHT = functions(quadruple="return twice(twice(n))", twice="return 2 * n")


def continuing(reply):
    """A script for a model that continues: it goes on with the body of the function at hand."""

    def script(request):
        name = re.findall(r"def (\w+)", request.prefill)[-1]
        indent = re.findall(r"(?m)^( *)def ", request.prefill)[-1]
        return f"{request.prefill}\n{indent}    {reply(request)[name]}"

    return script


@pytest.fixture
def continues(monkeypatch):
    monkeypatch.setattr("tests.scripted.ScriptedModel.continues", True)


BODIES = {"quadruple": "return twice(twice(n))", "twice": "return 2 * n"}


def statuses(result):
    return {part.name: part.status for part in result.parts}


def test_all_go_into_one_cell(run):
    result = run(PAIR.replace("\n", "\r\n"), RIGHT)
    assert (result.status, result.evidence) == ("SUCCESS", "user")
    assert list(statuses(result)) == ["quadruple", "twice"]
    assert "Double n" in run.model.requests[0].user
    assert plain_doctest(result.full_output) == (0, 2)
    assert "\n" not in result.full_output.replace("\r\n", "")
    assert len(result.verdict.split("\n")) == 2
    assert Result.from_dict(result.to_dict()) == result


def test_what_passed_is_kept_beside_what_did_not(run):
    result = run(APART, functions(half="return n - 1", twice="return 2 * n"))
    assert statuses(result) == {"half": "PARTIAL", "twice": "SUCCESS"}
    assert (result.status, result.evidence) == ("PARTIAL", "none") and result.escalation
    assert result.full_output.count("# PARTIAL") == 1 and "return 2 * n" in result.full_output


def test_a_callers_example_repairs_the_callee(run):
    wrong = functions(quadruple="return twice(twice(n))", twice="return n * n")

    def script(request):
        return RIGHT if request.purpose == "repair" and "n * n" in request.user else wrong

    result = run(PAIR, script, strategy="staged")
    assert statuses(result) == {"quadruple": "SUCCESS", "twice": "SUCCESS"}
    assert load(result.full_output).twice(5) == 10


@pytest.mark.parametrize("mends", [True, False])
def test_the_class_doctest_judges_its_methods_together(run, mends):
    bodies = {"__init__": "self.items = []", "get": "return self.items.pop(0)"}

    def script(request):
        is_mended = mends and request.purpose == "repair"
        return functions(
            **bodies, put="self.items.append(item)" if is_mended else "self.items = [item]"
        )

    result = run(QUEUE, script, strategy="staged")
    assert set(statuses(result).values()) == {"SUCCESS" if mends else "PARTIAL"}
    assert plain_doctest(result.full_output)[0] == (not mends)


def test_the_first_result_comes_when_all_have_code_and_is_then_kept(run):
    session = run.open(PAIR, RIGHT)
    results = session.results()
    first = next(results)
    assert first.comparing and first.status == "SUCCESS" and len(run.model.requests) == 1
    session.keep()
    *_, last = results
    assert not last.comparing and last.full_output == first.full_output


def test_a_correction_goes_to_the_part_that_it_names(run):
    session = run.open(PAIR, RIGHT)
    session.final()
    session.correct("twice(-1) -> 0")
    run.model.script = functions(twice="return max(2 * n, 0)")
    result = session.final()
    assert result.status == "SUCCESS" and load(result.full_output).quadruple(-1) == 0
    assert "4\n    >>> twice(-1)" in result.prompt and "return" not in result.prompt


def test_a_stored_result_takes_an_answer(run):
    replies = [RIGHT, RIGHT, functions(quadruple="return 4 * n", twice="return n + 2")]
    result = run(PAIR, replies)
    call = result.question.call
    answered = run.answer(
        Result.from_dict(result.to_dict()),
        str(eval(call, {"twice": lambda n: 2 * n, "quadruple": lambda n: 4 * n})),
    )
    assert answered.status == "SUCCESS" and call in answered.prompt


def test_a_model_that_fails_midway_loses_nothing(run, continues):
    def reply(request):
        if len(run.model.requests) > 1:
            raise ModelError("The server is gone.")
        return BODIES

    result = run(PAIR, continuing(reply))
    assert statuses(result) == {"quadruple": "UNVERIFIED", "twice": "PARTIAL"}
    assert (
        BODIES["quadruple"] in result.full_output and "The server is gone." in result.warnings[-1]
    )


def test_a_model_that_continues_goes_hole_by_hole_and_sees_what_is_written(run, continues):
    def reply(request):
        put = "self.items.append(item)" if request.purpose == "repair" else "self.items = [item]"
        return {"__init__": "self.items = []", "put": put, "get": "return self.items.pop(0)"}

    result = run(QUEUE, continuing(reply), strategy="staged")
    assert set(statuses(result).values()) == {"SUCCESS"}
    assert "self.items = []" in run.model.requests[1].prefill


def test_a_repair_names_the_holes_that_the_failing_run_reached(run):
    run(APART, functions(half="return n - 1", twice="return 2 * n"), strategy="staged")
    assert "The fault is in `half`." in run.model.requests[1].user


def test_a_hole_that_a_reply_leaves_out_or_spoils_is_asked_for_again(run):
    replies = [functions(half="return n // 2", twice="return 2 *"), functions(twice="return 2 * n")]
    result = run(APART, replies, strategy="staged")
    assert (
        result.status == "SUCCESS" and "Write the code for `twice`." in run.model.requests[1].user
    )


def test_an_endless_loop_in_one_function_costs_the_other_nothing(run):
    reply = functions(quadruple="while True: pass", twice="return 2 * n")
    result = run(PAIR, reply, timeout=0.3, strategy="staged", max_iterations=1)
    assert statuses(result) == {"quadruple": "PARTIAL", "twice": "SUCCESS"}


def test_a_correction_of_one_function_leaves_another_green(run):
    first = PAIR.replace('"""\n\ndef', '"""\n    return 4 * n\n\ndef')
    replies = [f"```python\n{first}    return {body}\n```" for body in ("2 * n", "2 * abs(n)")]
    result = run(PAIR, replies[0])
    model = ScriptedModel(replies[1])
    session = reopen_session(result, run.settings, model=model)
    session.correct("twice is never negative")
    assert [part.evidence for part in session.final().parts] == ["user", "weak"]


def test_a_function_that_is_not_green_is_asked_about_first():
    parts = [
        Result("SUCCESS", "", evidence=evidence, question=Question(evidence))
        for evidence in ("user", "weak")
    ]
    assert combined(parts[0], parts).question.text == "weak"


def test_words_correct_the_whole_cell_and_the_diff_shows_what_changed(run):
    bodies = {"__init__": "self.items = []", "put": "self.items.append(item)"}
    session = run.open(QUEUE, functions(**bodies, get="return self.items.pop(0)"))
    session.final()
    session.correct("get should give None if nothing was put in")
    changed = "return self.items.pop(0) if self.items else None"
    run.model.script = functions(**bodies, get=changed)
    result = session.final()
    assert result.status == "SUCCESS" and result.prompt.startswith("# get should give None")
    assert [row[1:].strip() for row in result.diff.split("\n")[2:] if row[0] == "+"] == [changed]
    assert "self.items.append(item)" in run.model.requests[-1].user


def test_a_model_that_fails_in_a_repair_loses_no_code(run):
    def script(request):
        if request.purpose == "repair" and "```python\ndef put" in request.user:
            raise ModelError("The server is gone.")
        put = "self.items = [item]"
        return functions(__init__="self.items = []", put=put, get="return self.items.pop(0)")

    result = run(QUEUE, script, strategy="staged")
    assert all(part.completion for part in result.parts) and result.status == "PARTIAL"


def test_a_stop_leaves_the_rest_unwritten(run, continues):
    def reply(request):
        session.stop()
        return BODIES

    session = run.open(PAIR, continuing(reply))
    result = session.final()
    assert (result.status, result.stop_reason) == ("PARTIAL", "interrupted")
    assert len(run.model.requests) == 1 and not result.comparing


def test_each_target_has_its_own_budget(run):
    def script(request):
        return functions(half=f"return n + {len(run.model.requests)}", twice="return 2 * n")

    session = run.open(APART, script, strategy="staged", budget=100)
    run.model.seconds_per_token = 45 / (len(script(None)) // 4)
    assert (session.final().stop_reason, len(run.model.requests)) == ("budget", 5)


def test_a_result_is_recalled_without_the_model(run):
    first = run(PAIR, RIGHT, fresh=False)
    again = run(PAIR, "", fresh=False)
    assert again.cached and again.full_output == first.full_output and not run.model.requests


def test_contract_drafts_for_each(run):
    prompt = 'def half(n):\n    """Halve."""\n\ndef twice(n):\n    """Double."""\n'
    result = run(prompt, ">>> half(4)\n2\n>>> twice(4)\n8", contract=True)
    assert result.status == "NEEDS_INPUT" and result.full_output.count("# drafted") == 2


def test_stubs_that_say_nothing_are_refused(run):
    with pytest.raises(InputError, match=r"`first` \(line 1\) and `second` \(line 2\)"):
        run("def first(x): ...\ndef second(x): ...", "")
