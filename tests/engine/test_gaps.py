import pytest

PROMPT = '''def twice(n):
    """Double n.

    >>> twice(4)
    8
    """
    out = 0
    for _ in range(n):
        # TODO: add two
    return out
'''
SOLVED = PROMPT.replace("two\n", "two\n        out += 2\n")


@pytest.mark.parametrize("reply", ["out += 2", SOLVED])
def test_a_reply_may_be_the_gap_or_the_whole_function(run, reply):
    result = run(PROMPT, f"```python\n{reply}\n```")
    assert (result.status, result.full_output) == ("SUCCESS", SOLVED)
    assert result.completion == "        out += 2"


@pytest.mark.parametrize("rest", ["", "\n    return out"])
def test_a_model_that_continues_goes_on_from_the_gap(run, monkeypatch, rest):
    monkeypatch.setattr("tests.scripted.ScriptedModel.continues", True)
    result = run(PROMPT, lambda request: f"{request.prefill}\n        out += 2{rest}")
    first = run.model.requests[0]
    assert first.prefill.endswith("# TODO: add two") and "return out" in first.user
    assert (result.status, result.full_output) == ("SUCCESS", SOLVED)
