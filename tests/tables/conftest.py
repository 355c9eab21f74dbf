import pandas as pd
import polars as pl
import pytest

from doctest_complete.engine.api import open_session
from doctest_complete.values import Task
from doctest_complete.values.settings import Settings
from tests.scripted import ScriptedModel


def fenced(code):
    return f"```python\n{code}\n```"


@pytest.fixture
def step():
    """A session on scripted replies, each of them code. The last one repeats."""

    def session(words, names, *replies, remote=False, **settings):
        model = ScriptedModel([fenced(reply) for reply in replies], remote)
        names.update(pd=pd, pl=pl)
        chosen = Settings.resolve({"timeout": 60, "budget": 600, **settings})
        return open_session(Task(words), chosen, namespace=names, model=model)

    return session
