import os

import pytest

from doctest_complete.models import convert, embedded, failures, quirks
from tests.models import mocks, tiny

PROVIDER_VARIABLES = ("OPENAI_", "ANTHROPIC_", "GEMINI_", "GOOGLE_API_KEY", "OLLAMA_")


@pytest.fixture(autouse=True)
def no_provider_settings(monkeypatch):
    for name in list(os.environ):
        if name.startswith(PROVIDER_VARIABLES):
            monkeypatch.delenv(name)


@pytest.fixture(autouse=True, scope="module")
def no_server_left():
    yield
    embedded.stop_server()


@pytest.fixture
def provider(monkeypatch):
    monkeypatch.setattr(failures, "PAUSES", (0.001,) * len(failures.PAUSES))
    quirks.quirks_of.cache_clear()
    with mocks.Provider() as mock:
        yield mock


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """Stands in for the hub, in this process and in those that it starts."""
    from huggingface_hub import constants

    with mocks.Hub() as mock:
        template = mock.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", mock.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setenv("HF_ENDPOINT", mock.url)
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setenv("HF_HUB_OFFLINE", "0")
        monkeypatch.setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
        yield mock
        mock.resume.set()


@pytest.fixture(scope="session")
def tiny_checkpoint(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    for name, data in tiny.checkpoint().items():
        (folder / name).write_bytes(data)
    return folder


@pytest.fixture(scope="session")
def tiny_gguf(tiny_checkpoint):
    output = tiny_checkpoint / "tiny model.gguf"
    convert.convert(tiny_checkpoint, output, "Q8_0", lambda done, total: None)
    return output
