import time

import pytest

from doctest_complete.models import embedded
from doctest_complete.models.store import Refused, Unreachable
from tests.models.asking import ask, eventually, model_for, model_servers
from tests.needs import missing

#: The smallest of each family of tokenizers. The second, like Qwen's and SmolLM3's, joins a line
#: end to the punctuation before it.
MODELS = ["local:HuggingFaceTB/SmolLM2-135M-Instruct", "local:ibm-granite/granite-4.0-350m"]
ADD = {
    "user": "Write add(a, b), which adds two numbers.",
    "prefill": '```python\ndef add(a, b):\n    """Add two numbers."""',
    "stop": ("```",),
    "max_tokens": 12,
}


def is_at_rest(process):
    before = process.cpu_times().user
    time.sleep(0.2)
    return process.cpu_times().user == before


@pytest.mark.real_model
@pytest.mark.parametrize("name", MODELS)
def test_a_real_model_from_an_empty_cache(monkeypatch, name):
    monkeypatch.setattr(embedded, "IDLE_SECONDS", 2)
    events = []
    model = model_for(name, events.append)
    try:
        reply = ask(model, **ADD)
    except (Refused, Unreachable) as error:
        missing(f"the model: {error}")
    assert "return a + b" in reply.texts[0]
    assert any(event.text.startswith("Downloading") for event in events)
    assert model.name == name

    method = {"prefill": "```python\ntotals = df.gro", "stop": ("\n",), "max_tokens": 3}
    line = ask(model, user="Sum the sales by region.", mid_line=True, **method)
    assert "df.groupby" in line.texts[0]

    half_a_word = {"prefill": "```python\nfrom collections import Ordered", "stop": ("\n",)}
    line = ask(model, user="Import a dict that keeps its order.", mid_line=True, **half_a_word)
    assert line.texts[0].startswith("```python\nfrom collections import OrderedDict")

    steps = "".join(f"\n    # Add {n}.\n    x += {n}" for n in (1, 2, 3))
    remark = {"user": "Add 1 to 9.", "prefill": f"```python\ndef f(x):{steps}", "max_tokens": 4}
    assert ask(model, **remark).texts[0].count("#") == 4
    assert ask(model, banned=(" #",), **remark).texts[0].count("#") == 3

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
