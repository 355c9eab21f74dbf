import time

import pytest

from doctest_complete.models import embedded
from doctest_complete.models.store import Refused, Unreachable
from tests.models.asking import ask, eventually, model_for, model_servers
from tests.needs import missing

MODEL = "local:HuggingFaceTB/SmolLM2-135M-Instruct"
ADD = {
    "user": "Write add(a, b), which adds two numbers.",
    "prefill": "```python\ndef add(a, b):",
    "stop": ("```", "\n\n"),
    "max_tokens": 40,
}


def is_at_rest(process):
    before = process.cpu_times().user
    time.sleep(0.2)
    return process.cpu_times().user == before


@pytest.mark.real_model
def test_a_real_model_from_an_empty_cache(monkeypatch):
    monkeypatch.setattr(embedded, "IDLE_SECONDS", 2)
    events = []
    model = model_for(MODEL, events.append)
    try:
        reply = ask(model, **ADD)
    except (Refused, Unreachable) as error:
        missing(f"the model: {error}")
    assert "return a + b" in reply.texts[0]
    assert any(event.text.startswith("Converting") for event in events)
    assert model.name == MODEL

    half_a_word = {"prefill": "```python\nfrom collections import Ordered", "stop": ("\n",)}
    line = ask(model, user="Import a dict that keeps its order.", mid_line=True, **half_a_word)
    assert line.texts[0].startswith("```python\nfrom collections import OrderedDict")

    remark = {"user": "Comment each line.", "prefill": "```python\nx = 1  # one\ny = 2 "}
    assert "y = 2  #" in ask(model, max_tokens=2, **remark).texts[0]
    assert "y = 2  #" not in ask(model, max_tokens=2, banned=(" #",), **remark).texts[0]

    [server] = model_servers()
    loaded = server.memory_info().rss

    def interrupt(text):
        raise KeyboardInterrupt

    # Left to run, this would keep the server busy for longer than `eventually` waits.
    with pytest.raises(KeyboardInterrupt):
        ask(model, interrupt, user="Count to 5000.", prefill="1, 2, 3, 4, 5, 6,", max_tokens=4000)
    eventually(lambda: is_at_rest(server))

    eventually(lambda: server.memory_info().rss < loaded - 100e6)
    assert ask(model, **ADD).texts == reply.texts
    assert model_servers() == [server]
