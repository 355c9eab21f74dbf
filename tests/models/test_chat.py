"""The ways in which servers that speak OpenAI's API differ and fail."""

import threading
from contextlib import nullcontext

import pytest

from doctest_complete.models import transport
from doctest_complete.models.failures import RequestFailure
from doctest_complete.values.errors import ModelError
from tests.models.asking import ask, eventually, model_for
from tests.models.mocks import Stall, delta, events, refuses, says, unused_url, whole


@pytest.fixture
def model(provider):
    return model_for("openai:m", base_url=f"{provider.url}/v1")


def gemini_429(quota, delay):
    details = [{"violations": [{"quotaId": quota}]}, {"retryDelay": delay}]
    return whole(429, [{"error": {"code": 429, "message": "Over quota.", "details": details}}])


def test_it_streams_and_counts(provider, model):
    provider.queue = [says("a\u2028", "é", "c")]
    seen = []
    reply = ask(model, seen.append, temperature=0.1)
    assert seen == ["a\u2028", "a\u2028é", "a\u2028éc"]
    assert (reply.texts, reply.prompt_tokens, reply.completion_tokens) == ((seen[-1],), 7, 3)
    assert (model.remote, model.continues) == (True, False)
    assert provider.bodies[0]["temperature"] == 0.1
    assert "stop" not in provider.bodies[0]


def test_interleaved_samples_come_in_one_request(provider, model):
    provider.queue = [events(delta("b", index=1), delta("a"), delta("B", index=1), "[DONE]")]
    assert ask(model, samples=2).texts == ("a", "bB")
    assert [body["n"] for body in provider.bodies] == [2]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("max_tokens", "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
        ("temperature", "Unsupported value: 'temperature' does not support 0.7 with this model."),
        ("seed", 'Invalid JSON payload received. Unknown name "seed": Cannot find field.'),
        ("stream_options", "Unrecognized request argument supplied: stream_options"),
        ("n", "'n' : number must be at most 1"),
        ("n", "n_cmpl cannot be greater than the number of slots, please increase -np"),
        ("n", "Multiple candidates is not enabled for this model"),
    ],
)
def test_a_refused_parameter_is_left_out_from_then_on(provider, model, name, message):
    provider.answer = lambda body: refuses(400, message) if name in body else says("fine")
    for _ in range(2):
        assert ask(model, samples=2, temperature=0.7, seed=1).texts == ("fine", "fine")
    assert sum(name in body for body in provider.bodies) == 1
    assert ("max_completion_tokens" in provider.bodies[-1]) == (name == "max_tokens")


def test_a_server_that_will_not_stream(provider, model):
    provider.queue = [refuses(400, "Your organization must be verified to stream this model.")]
    provider.answer = lambda body: whole(200, {"choices": [{"message": {"content": "fine"}}]})
    assert ask(model).texts == ("fine",)
    assert not {"stream", "stream_options"} & set(provider.bodies[1])


def test_a_small_window_gets_a_smaller_limit(provider, model):
    too_much = refuses(400, "This model's maximum context length is 512 tokens.")
    provider.answer = lambda body: too_much if body["max_tokens"] > 400 else says("fine")
    assert ask(model).texts == ("fine",)
    provider.answer = lambda body: too_much
    with pytest.raises(ModelError, match="Shorten the cell"):
        ask(model)


def test_an_ignored_n_is_topped_up_side_by_side(provider, model):
    together = threading.Barrier(3, timeout=30)

    def answer(body):
        if "n" not in body:
            together.wait()
        return says(str(body["seed"]))

    provider.answer = answer
    reply = ask(model, samples=4, temperature=0.8, seed=5)
    assert len(set(reply.texts)) == 4
    assert reply.completion_tokens == 12
    together = threading.Barrier(4, timeout=30)
    assert ask(model, samples=4, temperature=0.8, seed=5).texts == reply.texts


def test_an_empty_reply_is_asked_for_once_more(provider, model):
    provider.queue = [says(""), says("fine"), says(), says(" ")]
    assert ask(model).texts == ("fine",)
    assert ask(model).texts == ("",)
    assert len(provider.bodies) == 4


def test_a_cut_off_answer_is_returned_as_it_is(provider, model):
    provider.queue = [says("return [1,", finish="length")]
    assert ask(model).texts == ("return [1,",)


@pytest.mark.parametrize(
    "thinking",
    [
        says("<think>Let me", finish="length"),
        says(finish="length"),
        events(delta(reasoning_content="Hm."), delta("ret", finish="length")),
    ],
)
def test_a_model_that_ran_out_while_thinking_gets_room(provider, model, thinking):
    provider.queue = [thinking]
    assert ask(model).texts == ask(model).texts == ("fine",)
    assert [body["max_tokens"] for body in provider.bodies] == [832, 8512, 8512]


@pytest.mark.parametrize(
    "pieces",
    [
        ["<th", "ink>a ```b```", "</thi", "nk>\n\n", "    return 1"],
        ["\n<thought>a</thought>    return 1"],
        ["<Reasoning>a</Reasoning>    return 1", "<|im_end|>"],
        ["a, then b</", "think>\n    return 1"],
    ],
)
def test_reasoning_is_taken_off(provider, model, pieces):
    provider.queue = [says(*pieces)]
    seen = []
    assert ask(model, seen.append).texts == ("    return 1",)
    assert not any("<th" in text for text in seen)


@pytest.mark.parametrize(
    "fault",
    [
        refuses(429, "Slow down.", Retry_After=0),
        refuses(429, "Slow down.", Retry_After="Fri, 31 Dec 1999 23:59:59 GMT"),
        gemini_429("GenerateRequestsPerMinutePerProjectPerModel", "0s"),
        refuses(500, "Oops."),
        lambda http: http.send(502, b"<html><h1>Bad gateway</h1></html>"),
        events(delta("par"), {"error": {"message": "The engine died."}}),
        events(delta("par")),
        events(delta("par"), '{"choi'),
        lambda http: None,
    ],
)
def test_a_passing_fault_is_survived(provider, fault):
    provider.queue = [fault]
    told = []
    assert ask(model_for("openai:m", told.append, base_url=provider.url)).texts == ("fine",)
    assert "trying again" in told[0].text


def test_the_servers_own_delay_is_kept():
    assert RequestFailure(429, "", retry_after="7").pause(1) == 7
    assert RequestFailure(429, '{"retryDelay": "34s"}').pause(1) == 34
    assert RequestFailure(429, "Please retry in 11.5s.").pause(1) == 11.5
    assert 4 <= RequestFailure(503, "").pause(4) <= 8


@pytest.mark.parametrize(
    ("fault", "tries", "message"),
    [
        (refuses(503, "Overloaded."), 5, r"HTTP 503 \(Overloaded\).*try again later"),
        (refuses(429, "Slow down.", Retry_After=3600), 1, "try again later"),
        (gemini_429("GenerateRequestsPerDayPerProjectPerModel", "2s"), 1, "quota is spent"),
        (whole(429, {"error": {"code": "insufficient_quota"}}), 1, "quota is spent"),
        (refuses(404, "The model `m` does not exist"), 1, "does not know the model m"),
        (refuses(401, "No key."), 1, "wants a key. Set DOCTEST_COMPLETE_API_KEY"),
        (refuses(400, "Bad\nnews."), 1, r"HTTP 400 \(Bad news\)"),
        (says(finish="content_filter"), 1, "content filter declined.*Reword"),
        (events(delta(refusal="I can"), delta(refusal="not."), "[DONE]"), 1, r"\(I cannot\.\)"),
        (whole(400, {"error": {"code": "content_filter", "message": "No."}}), 1, "Reword"),
        (events({"error": {"code": 402, "message": "Pay first."}}), 1, r"402 \(Pay first\)"),
        (events({"error": {"type": "invalid_request_error"}}), 1, "HTTP 400"),
        (whole(200, {"error": "No models loaded."}), 1, "No models loaded"),
        (whole(200, {"error": "Unexpected endpoint or method."}), 1, "End --base-url with /v1"),
        (events(delta("par")), 2, "the reply broke off"),
        (lambda http: http.send(200, b"<html>Welcome</html>"), 2, "no chat stream"),
    ],
)
def test_a_lasting_fault_gives_one_message(provider, model, fault, tries, message):
    provider.answer = lambda body: fault
    with pytest.raises(ModelError, match=message) as raised:
        ask(model)
    assert "\n" not in str(raised.value)
    assert len(provider.bodies) == tries


def test_a_stalled_stream_is_given_up(provider, monkeypatch):
    monkeypatch.setattr(transport, "SILENCE_SECONDS", 0.2)
    provider.answer = lambda body: Stall(delta("par"))
    with pytest.raises(ModelError, match="timed out"):
        ask(model_for("openai:stalling", base_url=provider.url))


def test_a_server_that_is_down(provider):
    model = model_for("openai:m", base_url=unused_url())
    assert not model.continues
    with pytest.raises(ModelError, match="Check that the server is running"):
        ask(model)


@pytest.mark.parametrize("way", ["interrupt", "stop"])
def test_a_pause_before_another_try_is_given_up_for_all_samples(provider, way):
    told = []

    def tell(event):
        told.append(event)
        if way == "interrupt":
            raise KeyboardInterrupt

    provider.answer = lambda body: refuses(429, "Slow down.", Retry_After=60)
    model = model_for("anthropic:m", tell, base_url=provider.url)
    with pytest.raises(KeyboardInterrupt) if way == "interrupt" else nullcontext():
        assert ask(model, samples=4, should_stop=lambda: bool(told)).texts == ()
    eventually(lambda: "model request" not in [thread.name for thread in threading.enumerate()])
    assert len(provider.bodies) <= 4


@pytest.mark.parametrize("name", ["openai", "anthropic", "ollama"])
def test_a_stop_hangs_up_on_a_silent_server(provider, name):
    provider.queue = [stall := Stall()]
    model = model_for(f"{name}:m", base_url=provider.url)
    assert ask(model, should_stop=stall.began.is_set).texts == ()
    assert stall.hung_up.wait(60)
    assert len(provider.bodies) == 1


def test_a_stop_keeps_the_finished_samples(provider, model):
    provider.queue = [says("fine"), stall := Stall(delta("whole", "stop", index=1), delta("par"))]
    ask(model)
    seen = []
    assert ask(model, seen.append, samples=2, should_stop=lambda: bool(seen)).texts == ("whole",)
    assert stall.hung_up.wait(60)


def test_a_filtered_sample_does_not_cost_the_others(provider, model):
    provider.queue = [events(delta("ba", "content_filter"), delta("fine", "stop", index=1))]
    assert ask(model, samples=2).texts == ("fine",)
