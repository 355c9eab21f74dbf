import pytest

from doctest_complete.engine.api import open_session, reopen_session
from doctest_complete.models import catalogue
from doctest_complete.values import Task
from doctest_complete.values.settings import Settings
from tests.scripted import ScriptedModel


class Completer:
    """Completes prompts with the real runner and a scripted model, which it keeps as `model`."""

    def __call__(self, *arguments, **settings):
        return self.open(*arguments, **settings).final()

    def open(self, prompt, script, namespace=None, remote=False, **settings):
        self.model = ScriptedModel(_by_purpose(script), remote)
        self.events = []
        self.settings = Settings.resolve(settings, {"fresh": True})
        self.namespace = namespace
        return open_session(
            Task(prompt),
            self.settings,
            namespace=namespace,
            emit=self.events.append,
            model=self.model,
        )

    def answer(self, result, expected, script=""):
        self.model = ScriptedModel(_by_purpose(script))
        session = reopen_session(result, self.settings, namespace=self.namespace, model=self.model)
        session.answer(expected)
        return session.final()

    @property
    def purposes(self):
        return [request.purpose for request in self.model.requests]

    def sent(self, purpose=None):
        chosen = [r for r in self.model.requests if purpose in (None, r.purpose)]
        return "\n".join(f"{r.system}\n{r.user}\n{r.prefill}" for r in chosen)


def _by_purpose(script):
    """A dict gives each purpose its own reply, or list of replies."""
    if not isinstance(script, dict):
        return script
    scripts = {purpose: ScriptedModel(replies) for purpose, replies in script.items()}
    return lambda request: scripts.get(request.purpose, ScriptedModel("")).next_text(request)


@pytest.fixture
def run():
    return Completer()


@pytest.fixture
def reliable(monkeypatch):
    """Have the scripted model count as one whose agreement was measured to be mostly right."""
    monkeypatch.setitem(catalogue.AGREED, "scripted", (9, 10))
