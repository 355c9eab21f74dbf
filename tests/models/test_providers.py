"""Addresses and keys. A provider's real address is only ever compared, never called."""

import dataclasses
import sys

import pytest

from doctest_complete.models import providers
from doctest_complete.values.errors import InputError, ModelError
from doctest_complete.values.model import CutOff
from doctest_complete.values.settings import Settings
from tests.models.asking import ask, model_for
from tests.models.mocks import Provider, Stall, delta, events, refuses, says, unused_url, whole

KEYS = {
    "OPENAI_API_KEY": "secret-openai",
    "OPENAI_ORG_ID": "secret-organization",
    "OPENAI_CUSTOM_HEADERS": "X-Gateway: secret-gateway",
    "GEMINI_API_KEY": "secret-gemini",
    "ANTHROPIC_API_KEY": "secret-anthropic",
    "ANTHROPIC_AUTH_TOKEN": "secret-token",
}


@pytest.fixture
def keys(monkeypatch):
    for name, key in KEYS.items():
        monkeypatch.setenv(name, key)


@pytest.fixture
def official(provider, monkeypatch):
    """Make the mock every provider's own address."""
    for name, preset in providers.PROVIDERS.items():
        moved = dataclasses.replace(preset, url=f"{provider.url}/v1")
        monkeypatch.setitem(providers.PROVIDERS, name, moved)
    return provider


def endpoint(model, **settings):
    return providers.find_endpoint(Settings.resolve({"model": model, **settings}))


def secrets_in(mock):
    return {key.split()[-1] for key in KEYS.values() if key.split()[-1] in str(mock.headers)}


def claude_says(text, stop_reason="end_turn"):
    def block(**delta):
        return {"type": "content_block_delta", "index": 0, "delta": delta}

    return events(
        {"type": "message_start", "message": {"usage": {"input_tokens": 7, "output_tokens": 1}}},
        {"type": "ping"},
        block(type="thinking_delta", thinking="Hm."),
        block(type="text_delta", text=text),
        {
            "type": "message_delta",
            "delta": {"stop_reason": stop_reason},
            "usage": {"output_tokens": 3},
        },
        {"type": "message_stop"},
    )


@pytest.mark.parametrize(
    ("model", "url", "key"),
    [
        ("openai:m", "https://api.openai.com/v1", "secret-openai"),
        ("gemini:m", "https://generativelanguage.googleapis.com/v1beta/openai", "secret-gemini"),
        ("anthropic:m", "https://api.anthropic.com", "secret-anthropic"),
        ("ollama:m:7b", "http://127.0.0.1:11434/v1", None),
    ],
)
def test_presets(keys, model, url, key):
    found = endpoint(model)
    assert (found.url, found.key, found.model) == (url, key, model.partition(":")[2])
    assert "secret" not in repr(found)
    assert model_for(model).name == model


@pytest.mark.parametrize(
    "url", ["http://api.openai.com/v1", "https://api.openai.com.example/v1", "https://example/v1"]
)
def test_another_address_gets_only_the_general_key(keys, monkeypatch, url):
    assert endpoint("openai:m", base_url=url).key is None
    monkeypatch.setenv("OPENAI_BASE_URL", url)
    assert (endpoint("openai:m").url, endpoint("openai:m", api_key=" k\n").key) == (url, "k")


@pytest.mark.parametrize("name", ["openai", "gemini", "anthropic", "ollama"])
@pytest.mark.parametrize("key", [None, "for-the-class"])
def test_no_providers_key_reaches_a_base_url(keys, provider, name, key):
    if name == "anthropic":
        provider.queue = [claude_says("fine")]
    assert ask(model_for(f"{name}:m", base_url=provider.url, api_key=key)).texts == ("fine",)
    assert secrets_in(provider) == set()
    assert ("for-the-class" in provider.headers[-1]) == bool(key)


def test_gemini_gets_its_own_key_alone(keys, official):
    ask(model_for("gemini:m", api_key="for-the-class"))
    assert secrets_in(official) == {"secret-gemini"}
    assert official.bodies[0]["max_tokens"] > 8000


@pytest.mark.parametrize("name", ["openai", "anthropic"])
def test_a_redirect_is_not_followed(keys, official, name):
    with Provider() as elsewhere:
        official.queue = [whole(307, {}, Location=f"{elsewhere.url}/v1/chat/completions")]
        with pytest.raises(ModelError, match="give the final address"):
            ask(model_for(f"{name}:m"))
        assert elsewhere.headers == []


def test_a_missing_key_is_named_and_nothing_is_sent(official):
    with pytest.raises(ModelError, match="Set GEMINI_API_KEY"):
        ask(model_for("gemini:m"))
    assert official.headers == []


@pytest.mark.parametrize(
    "response",
    [
        refuses(401, "Incorrect API key provided: secret-gemini"),
        whole(400, [{"error": {"code": 400, "message": "Please pass a valid API key"}}]),
    ],
)
def test_a_wrong_key(keys, official, response):
    official.queue = [response]
    with pytest.raises(ModelError, match=r"refused the key\. Set GEMINI_API_KEY") as raised:
        ask(model_for("gemini:m"))
    assert "secret" not in str(raised.value)
    assert len(official.bodies) == 1


def test_a_key_that_the_server_echoes_is_masked(keys, official):
    official.queue = [refuses(403, "secret-openai may not do this")]
    with pytest.raises(ModelError, match=r"\*\*\* may not do this"):
        ask(model_for("openai:m"))


@pytest.mark.parametrize(
    "settings",
    [
        {"base_url": "http://me:secret@host/v1"},
        {"base_url": "http://host/v1?key=secret"},
        {"base_url": "http://host:secret/v1"},
        {"base_url": "http://"},
        {"base_url": "http://[host"},
        {"api_key": "secret\nmore"},
        {"api_key": "“secret”"},
    ],
)
def test_a_malformed_address_or_key_is_refused_without_being_shown(settings):
    with pytest.raises(InputError) as raised:
        endpoint("openai:m", **settings)
    assert "secret" not in str(raised.value)


def test_a_server_on_this_machine_is_not_reached_through_a_proxy(provider, monkeypatch):
    monkeypatch.setenv("http_proxy", unused_url())
    monkeypatch.setenv("no_proxy", "")
    assert ask(model_for("openai:m", base_url=provider.url)).texts == ("fine",)


def test_ollama_is_found_by_its_own_variable_and_asked_for_one_sample_a_time(provider, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", provider.url.removeprefix("http://"))
    assert ask(model_for("ollama:m"), samples=3).texts == ("fine",) * 3
    assert ["n" in body for body in provider.bodies] == [False] * 3
    provider.queue = [refuses(404, "model 'm' not found")]
    with pytest.raises(ModelError, match="Run `ollama pull m`"):
        ask(model_for("ollama:m"))


def test_ollama_gets_one_request_at_a_time_and_is_told_not_to_think(provider):
    provider.queue = [says("one"), stall := Stall(delta("tw"))]
    model, seen = model_for("ollama:m", base_url=provider.url), stall.began
    assert ask(model, samples=4, should_stop=seen.is_set).texts == ("one",)
    assert [body["reasoning_effort"] for body in provider.bodies] == ["none"] * 2
    assert not model.at_once and model_for("gemini:m").at_once
    provider.queue = [refuses(400, 'invalid think value: "none"')]
    assert ask(model).texts == ("fine",)
    assert "reasoning_effort" not in provider.bodies[-1]


@pytest.mark.parametrize(
    ("host", "url"),
    [
        (":11434", "http://127.0.0.1:11434/v1"),
        ("::1", "http://[::1]:11434/v1"),
        ("[::]:80", "http://[::1]:80/v1"),
        ("box:11434/ollama", "http://box:11434/ollama/v1"),
        ("box/ollama", "http://box:11434/ollama/v1"),
        ("ollama.com", "https://ollama.com/v1"),
        ("0.0.0.0", "http://127.0.0.1:11434/v1"),
        (' "http://0.0.0.0:1/v1" ', "http://127.0.0.1:1/v1"),
    ],
)
def test_ollama_host_is_read_as_ollama_reads_it(monkeypatch, host, url):
    monkeypatch.setenv("OLLAMA_HOST", host)
    assert endpoint("ollama:m").url == url


@pytest.mark.parametrize("path", ["", "/openai/deployments/d?api-version=2024-10-21"])
def test_an_azure_address_is_pointed_to_the_one_that_works(path):
    with pytest.raises(InputError, match="/openai/v1"):
        endpoint("openai:d", base_url=f"https://mine.openai.azure.com{path}")
    assert endpoint("openai:d", base_url="https://mine.openai.azure.com/openai/v1/").model == "d"


@pytest.mark.parametrize(
    ("name", "sent"), [("2.5-flash", True), ("3.5-flash", False), ("flash-latest", False)]
)
def test_newer_gemini_models_keep_their_own_temperature(keys, official, name, sent):
    ask(model_for(f"gemini:gemini-{name}"))
    assert ("temperature" in official.bodies[0]) == sent


def test_anthropics_refusal_is_told_at_once(keys, official):
    official.answer = lambda body: claude_says("", "refusal")
    with pytest.raises(ModelError, match="declined"):
        ask(model_for("anthropic:m"))
    assert len(official.bodies) == 1


@pytest.mark.parametrize("reason", ["max_tokens", "model_context_window_exceeded"])
def test_anthropics_reply_is_known_to_be_cut_off(keys, official, reason):
    official.answer = lambda body: claude_says("return [1,", reason)
    assert isinstance(ask(model_for("anthropic:m")).texts[0], CutOff)


def test_anthropic(keys, official):
    official.answer = lambda body: claude_says("return 1")
    reply = ask(model_for("anthropic:m"), samples=2, temperature=0.1, seed=1)
    assert (reply.texts, reply.prompt_tokens, reply.completion_tokens) == (("return 1",) * 2, 14, 6)
    assert secrets_in(official) == {"secret-anthropic"}
    assert official.bodies[0] == {
        "model": "m",
        "system": "Be brief.",
        "messages": [{"role": "user", "content": "Write f."}],
        "max_tokens": 320 + 8192,
        "temperature": 0.1,
        "stream": True,
    }


@pytest.mark.parametrize(
    "fault",
    [
        refuses(400, "`temperature` is deprecated for this model."),
        refuses(400, "max_tokens: 8512 > 4096, which is the maximum allowed"),
        refuses(529, "Overloaded"),
        events({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}),
        events({"type": "ping"}),
    ],
)
def test_anthropics_faults_are_survived(keys, official, fault):
    official.queue = [fault, claude_says("fine")]
    assert ask(model_for("anthropic:m")).texts == ("fine",)


def test_anthropic_without_its_package(provider, monkeypatch):
    monkeypatch.setitem(sys.modules, "anthropic", None)
    monkeypatch.delitem(sys.modules, "doctest_complete.models.anthropic_api", raising=False)
    with pytest.raises(ModelError, match="pip install anthropic"):
        ask(model_for("anthropic:m", base_url=provider.url))
