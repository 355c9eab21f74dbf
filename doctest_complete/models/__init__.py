"""The models: llama.cpp in a child process, and the providers' servers."""

from __future__ import annotations

from doctest_complete.values.events import Emit, Notice
from doctest_complete.values.model import Model
from doctest_complete.values.settings import Settings


def open_model(settings: Settings, emit: Emit) -> Model:
    """The model that `settings` name. Nothing is downloaded or started until it is asked."""
    if settings.model.partition(":")[0] != "local":
        from doctest_complete.models.providers import find_endpoint
        from doctest_complete.models.remote import RemoteModel

        return RemoteModel(find_endpoint(settings), emit)

    from doctest_complete.models.embedded import EmbeddedModel

    if settings.base_url:
        emit(Notice("The embedded model does not use --base-url: add --model openai:NAME."))
    return EmbeddedModel(settings, emit)
