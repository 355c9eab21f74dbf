import importlib.util
import re

import pytest

from tests.browser.lab import Lab, Notebook, chromium, find_chromium
from tests.needs import missing
from tests.scripted import ScriptedServer


@pytest.fixture(scope="package")
def model():
    with ScriptedServer() as server:
        yield server


@pytest.fixture(scope="package")
def variables(model):
    return {f"DOCTEST_COMPLETE_{name.upper()}": value for name, value in model.settings.items()}


@pytest.fixture(scope="package")
def browser():
    """Playwright's event loop must end before other tests begin."""
    if not find_chromium():
        missing("Chromium on PATH")
    for package in ("playwright", "jupyterlab"):
        if not importlib.util.find_spec(package):
            missing(package)
    with chromium() as opened:
        yield opened


@pytest.fixture(scope="package")
def tab(browser, variables, tmp_path_factory):
    """One JupyterLab in one page."""
    with Lab(tmp_path_factory.mktemp("lab"), **variables) as lab:
        notebook = Notebook(browser.new_page(viewport={"width": 1200, "height": 1600}), lab)
        lab.write("start.ipynb", [])
        notebook.visit("start.ipynb")
        notebook.close()
        yield notebook


@pytest.fixture
def open_notebook(tab, request):
    """Open a new notebook whose cell 0 has loaded the extension, with these cells after it."""

    def open_with(*sources):
        tab.name = re.sub(r"\W", "_", request.node.name) + ".ipynb"
        # A cache for each test, since they share their prompts.
        cache = f"%config CompleteMagics.cache_dir = {request.node.name!r}"
        tab.lab.write(tab.name, [f"%load_ext doctest_complete\n{cache}", *sources])
        tab.open(tab.name)
        tab.run(0)
        return tab

    yield open_with
    tab.close()
