"""Servers that carry on from a prefill, and those that only look as if they did."""

import re

import pytest

from doctest_complete.models.boundary import loose_end
from doctest_complete.values.model import CutOff
from tests.models.asking import ask, model_for
from tests.models.mocks import Stall, delta, events, refuses, says, whole

#: As in Qwen and Granite 4, and as in SmolLM2.
GLUING = r"[^\w\n]?[^\W\d]+|\d{1,3}| ?[^\s\w]+\n*|\s+"
PARTING = r" ?[^\W\d]+|\d| ?[^\s\w]+|\s+"
PROPS = {"default_generation_settings": {"n_ctx": 2048}, "total_slots": 4}


def tokens(text, pattern=GLUING):
    return re.findall(pattern, text)


def written(text, index=0, stop=True):
    return {"index": index, "content": text, "stop": stop, "tokens_predicted": 1}


def harmony(body):
    """gpt-oss's format, in which an answer follows the name of its channel."""
    last = body["messages"][-1]
    begun = f"<|channel|>final<|message|>{last['content']}" if last["role"] == "assistant" else ""
    return whole(200, {"prompt": f"{body['messages'][0]['content']}<|start|>assistant{begun}"})


@pytest.fixture
def llama(provider):
    provider.paths = {
        "/props": lambda body: whole(200, PROPS),
        "/apply-template": harmony,
        "/tokenize": lambda body: whole(200, {"tokens": tokens(body["content"])}),
    }
    provider.answer = lambda body: events(written(" 1"))
    return model_for("openai:m", base_url=f"{provider.url}/v1")


@pytest.fixture
def vllm(provider, request):
    listed = {"data": [{"id": "m", "owned_by": "vllm", "max_model_len": 8192}]}
    provider.paths = {
        "/v1/models": lambda body: whole(200, listed),
        "/tokenize": lambda body: whole(200, {"tokens": tokens(body["prompt"])}),
    }
    provider.queue = [getattr(request, "param", says(" 3"))]
    model = model_for("openai:m", base_url=f"{provider.url}/v1")
    assert model.window and provider.bodies.pop()["messages"][-1]["content"] == "1, 2,"
    return model


@pytest.mark.parametrize(
    ("prefill", "mid_line", "gluing", "parting"),
    [
        ('def f():\n    """Add."""', False, '."""', ""),
        ("    >>> f([1, 2])", False, "])", ""),
        ("```python\ndef", False, "", ""),
        ("x = df.gro", True, ".gro", ".gro"),
        ('f("na', True, '("na', '("na'),
        ("n = 10", True, "10", "10"),
        ("x\nret", True, "ret", "ret"),
        ("", False, "", ""),
    ],
)
def test_the_tokenizer_says_where_a_prompt_may_end(prefill, mid_line, gluing, parting):
    assert loose_end(prefill, mid_line, tokens) == gluing
    assert loose_end(prefill, mid_line, lambda text: tokens(text, PARTING)) == parting


def test_the_server_says_what_comes_before_an_answer(provider, llama):
    assert ask(llama, prefill="return").texts == ("return 1",)
    assert "".join(provider.bodies[0]["prompt"]).endswith("<|channel|>final<|message|>return")


def test_a_server_that_formats_no_begun_answer(provider, llama):
    refusal = refuses(400, "Assistant response prefill is incompatible with enable_thinking.")
    provider.paths["/apply-template"] = lambda body: (
        refusal if body["messages"][-1]["role"] == "assistant" else harmony(body)
    )
    assert ask(llama, prefill="return").texts == ("return 1",)


def test_smollm3_is_told_to_add_no_header(provider, llama):
    template = "{% if '/system_override' in system_message %}"
    provider.paths["/props"] = lambda body: whole(200, PROPS | {"chat_template": template})
    ask(llama)
    assert "".join(provider.bodies[0]["prompt"]).startswith("Be brief./system_override<")


def test_a_stop_text_in_the_part_that_is_written_again_ends_nothing(provider, llama):
    provider.queue = [Stall(written('."""\n', stop=False), written('    1"""2', stop=False))]
    assert ask(llama, prefill='Add."""', stop=('"""', "```")).texts == ('Add."""\n    1',)
    assert provider.bodies[0]["stop"] == ["```"]
    assert "".join(provider.bodies[0]["prompt"]).endswith("Add")


def test_a_server_from_before_n_cmpl_is_asked_for_each_sample(provider, llama):
    assert ask(llama, prefill="return", samples=3, seed=1).texts == ("return 1",) * 3
    assert len({body["seed"] for body in provider.bodies}) == 3


def test_a_server_that_only_imitates_props_is_a_chat_server(provider, llama):
    provider.paths["/apply-template"] = lambda body: whole(404, {})
    provider.queue = [says("fine")]
    assert not llama.continues
    assert ask(llama).texts == ("fine",)


@pytest.mark.parametrize("sent", [(), (written(" 2", index=1), written(" 1", stop=False))])
def test_a_stop_hangs_up_and_keeps_the_finished_samples(provider, llama, sent):
    provider.queue = [stall := Stall(*sent)]
    seen = []
    should_stop = (lambda: bool(seen)) if sent else stall.began.is_set
    reply = ask(llama, seen.append, prefill="return", samples=2, should_stop=should_stop)
    assert reply.texts == (("return 2",) if sent else ())
    assert stall.hung_up.wait(60)


def test_a_looping_sample_does_not_hold_up_the_others(provider, llama):
    loop = [written(" + 1", stop=False)] * 100
    provider.queue = [stall := Stall(*loop, written(" 2", index=1))]
    looped, other = ask(llama, prefill="return", samples=2).texts
    assert len(looped) < 200 and other == "return 2"
    assert isinstance(looped, CutOff) and not isinstance(other, CutOff)
    assert stall.hung_up.wait(60)


def test_a_sample_that_reaches_the_token_limit_is_known_to_be_cut_off(provider, llama):
    provider.queue = [events(written(" 1") | {"stop_type": "limit"})]
    assert isinstance(ask(llama, prefill="return").texts[0], CutOff)


def test_a_proxy_is_the_way_to_a_server_elsewhere(provider, llama, monkeypatch):
    # The mock is the proxy, and answers for a name that no resolver knows.
    monkeypatch.setenv("http_proxy", provider.url)
    monkeypatch.setenv("no_proxy", "")
    model = model_for("openai:m", base_url="http://llama.invalid/v1")
    assert ask(model, prefill="return").texts == ("return 1",)


def test_vllm_continues_a_reply(provider, vllm):
    provider.queue = [
        Stall(delta("():\n a\nx"), delta("():\n b", index=1), delta("\ny = 1", index=1))
    ]
    stop = tuple(f"\n{letter}" for letter in "abcdxy")
    reply = ask(vllm, prefill="def f():", stop=stop, samples=2, temperature=0.7)
    assert reply.texts == ("def f():\n a", "def f():\n b")
    assert (vllm.continues, vllm.window, vllm.at_once) == (True, 8192, True)
    [body] = provider.bodies
    assert body["messages"][-1] == {"role": "assistant", "content": "def f"}
    assert (body["continue_final_message"], body["add_generation_prompt"]) == (True, False)
    assert re.fullmatch(body["structured_outputs"]["regex"], "():\n a")


@pytest.mark.parametrize("vllm", [refuses(400, "min_p is not supported"), says("")], indirect=True)
def test_a_vllm_that_cannot_continue_is_used_for_chat(provider, vllm):
    provider.queue = [says("x = 1")]
    assert (vllm.continues, ask(vllm).texts) == (False, ("x = 1",))


def test_a_vllm_that_cannot_be_bound_gets_the_whole_prefill(provider, vllm):
    provider.queue = [says("(x):"), says(" pass")]
    assert ask(vllm, prefill="def f():").texts == ("def f(): pass",)
    assert provider.bodies[1]["messages"][-1]["content"] == "def f():"
