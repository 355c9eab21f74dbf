import pytest

from doctest_complete.judge.result import Result
from doctest_complete.values.errors import InputError, ModelError
from tests.holes.reading import load, plain_doctest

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


def statuses(result):
    return {part.name: part.status for part in result.parts}


def test_callees_come_first_and_all_go_into_one_cell(run):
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
    assert first.comparing and first.status == "SUCCESS" and len(run.model.requests) == 2
    session.keep()
    *_, last = results
    assert not last.comparing and last.full_output == first.full_output


def test_a_correction_goes_to_the_part_that_it_names(run):
    session = run.open(PAIR, RIGHT)
    session.final()
    with pytest.raises(InputError, match="Name the function"):
        session.correct("make it faster")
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


def test_a_model_that_fails_midway_loses_nothing(run):
    def script(request):
        if len(run.model.requests) > 1:
            raise ModelError("The server is gone.")
        return RIGHT

    result = run(PAIR, script)
    assert statuses(result) == {"quadruple": "PARTIAL", "twice": "SUCCESS"}
    assert "The server is gone." in result.verdict


def test_a_model_that_fails_in_a_repair_loses_no_code(run):
    def script(request):
        if request.purpose == "repair" and "```python\ndef put" in request.user:
            raise ModelError("The server is gone.")
        put = "self.items = [item]"
        return functions(__init__="self.items = []", put=put, get="return self.items.pop(0)")

    result = run(QUEUE, script, strategy="staged")
    assert all(part.completion for part in result.parts) and result.status == "PARTIAL"


def test_a_stop_leaves_the_rest_unwritten(run):
    def script(request):
        session.stop()
        return RIGHT

    session = run.open(PAIR, script)
    result = session.final()
    assert (result.status, result.stop_reason) == ("PARTIAL", "interrupted")
    assert len(run.model.requests) == 1 and not result.comparing


def test_each_target_has_its_own_budget(run, monkeypatch):
    now = [0.0]
    monkeypatch.setattr("doctest_complete.engine.budget.time", clock := type("Clock", (), {}))
    monkeypatch.setattr("doctest_complete.engine.several.time", clock)
    clock.monotonic = lambda: now[0]

    def script(request):
        now[0] += 40
        twice = "return 2 * n" if request.purpose == "repair" else "return n"
        return functions(half=f"return {len(run.model.requests)} - n", twice=twice)

    result = run(APART, script, strategy="staged", budget=100)
    assert [part.stop_reason for part in result.parts] == ["budget", "passed"]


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
