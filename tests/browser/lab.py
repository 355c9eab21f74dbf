"""JupyterLab on loopback, and a notebook in it as a user sees it."""

import json
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import nbformat
import psutil

from doctest_complete.notebook.cells import Cell
from tests.kernel import PATIENCE, isolated_environment

BROWSER_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
SERVER_FLAGS = [
    "--no-browser",
    "--allow-root",
    "--ip=127.0.0.1",
    "--port=0",
    "--expose-app-in-browser",
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]
USER_SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "extensionmanager-extension/plugin": {"enabled": False},
    # Cells outside the window would otherwise be missing from the page.
    "notebook-extension/tracker": {"windowingMode": "none"},
}
PANEL = "window.jupyterapp.shell.currentWidget"


def find_chromium():
    names = ("chromium", "chromium-browser", "google-chrome", "chrome")
    return next(filter(None, map(shutil.which, names)), None)


def wait_for(condition):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value


class Lab:
    """A server with settings, kernels and a result cache of its own, all in `folder`."""

    def __init__(self, folder, command=(sys.executable, "-m", "jupyterlab"), **variables):
        self.folder = Path(folder)
        self.token = secrets.token_hex()
        home = self.folder / ".jupyter"
        for name, values in USER_SETTINGS.items():
            path = home / "lab" / "user-settings" / "@jupyterlab" / f"{name}.jupyterlab-settings"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(values))
        variables |= {f"JUPYTER_{kind}_DIR": str(home) for kind in ("CONFIG", "DATA", "RUNTIME")}
        with (home / "log").open("w") as log:
            self.process = subprocess.Popen(
                [*command, *SERVER_FLAGS],
                cwd=self.folder,
                env=isolated_environment(self.folder, JUPYTER_TOKEN=self.token, **variables),
                stdout=log,
                stderr=log,
            )
        self._home = home

    def __enter__(self):
        self.url = f"http://127.0.0.1:{wait_for(self._port)}"
        return self

    def __exit__(self, *exception):
        children = psutil.Process(self.process.pid).children(recursive=True)
        self.process.terminate()
        self.process.wait(PATIENCE)
        for child in psutil.wait_procs(children, timeout=10)[1]:
            child.kill()

    def _port(self):
        assert self.process.poll() is None, (self._home / "log").read_text()
        sockets = psutil.Process(self.process.pid).net_connections()
        return next((s.laddr.port for s in sockets if s.status == psutil.CONN_LISTEN), None)

    def write(self, name, sources):
        cells = [nbformat.v4.new_code_cell(s) if isinstance(s, str) else s for s in sources]
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        notebook = nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})
        nbformat.write(notebook, self.folder / name)


def results(notebook):
    """The sources of the cells that define a function, other than prompts."""
    return [source for source in notebook.sources() if "def " in source and "%%" not in source]


def has_one_result(notebook, code):
    """Wait until the only result cell holds `code`, with the tag that vouches for it."""

    def settled():
        cells = map(Cell.read, notebook.cells())
        vouched = [cell.source for cell in cells if cell.tag and not cell.edited]
        return len(vouched) == 1 and code in vouched[0] and results(notebook) == vouched

    return wait_for(settled)


def expect(locator):
    """Playwright's, imported late so that a machine without it can skip the tests."""
    from playwright import sync_api

    sync_api.expect.set_options(timeout=PATIENCE * 1000)
    return sync_api.expect(locator)


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=BROWSER_FLAGS)
        yield browser
        browser.close()


class Notebook:
    """The notebook that is open in a page. Cells are counted from 0."""

    def __init__(self, page, lab):
        self.page = page
        self.lab = lab
        page.set_default_timeout(PATIENCE * 1000)

    def visit(self, name, route="lab/tree"):
        """Load the whole page anew."""
        self.page.goto(f"{self.lab.url}/{route}/{name}?token={self.lab.token}&reset")
        self.page.wait_for_function("() => window.jupyterapp?.restored.then(() => true)")
        self._wait_until_open(name)

    def open(self, name):
        self.command("docmanager:open", path=name)
        self._wait_until_open(name)

    def close(self):
        """Close the tab without saving, and end its kernel."""
        self.page.evaluate(
            f"async () => {{ const panel = {PANEL};"
            " await panel.sessionContext.shutdown(); panel.dispose(); }"
        )

    def _wait_until_open(self, name):
        self.page.wait_for_function(
            f"name => {PANEL}?.context?.path === name && {PANEL}.context.isReady", arg=name
        )
        self.settle()

    def settle(self):
        """Wait until the kernel has done all that was asked, and the page has heard of it."""
        kernel = f"{PANEL}.sessionContext.session?.kernel"
        self.page.wait_for_function(f"() => {kernel}?.connectionStatus === 'connected'")
        # Jupyter can lose a request that is sent just as the kernel restarts, so ask until heard.
        done = f"{kernel}.requestExecute({{code: '', silent: true}}).done.then(() => true)"
        late = "new Promise(resolve => setTimeout(resolve, 3000, false))"
        wait_for(lambda: self.page.evaluate(f"() => Promise.race([{done}, {late}])"))

    def command(self, command, **arguments):
        """Run a command to its end. Just after a restart, a request has been seen to sit
        unanswered, so a kernel that is slow to reply is sent another message."""
        self.page.evaluate(
            f"""async ([id, args]) => {{
                const nudge = () => {PANEL}?.sessionContext?.session?.kernel?.requestKernelInfo();
                const timer = setInterval(nudge, 3000);
                await window.jupyterapp.commands.execute(id, args);
                clearInterval(timer);
            }}""",
            [command, arguments],
        )

    def start(self, index):
        self.page.evaluate(f"index => {{ {PANEL}.content.activeCellIndex = index; }}", index)
        self.page.evaluate("() => { window.jupyterapp.commands.execute('notebook:run-cell'); }")

    def run(self, index):
        self.page.evaluate(f"index => {{ {PANEL}.content.activeCellIndex = index; }}", index)
        self.command("notebook:run-cell")

    def run_all(self):
        self.command("notebook:run-all-cells")
        self.settle()

    def on_cells(self, command, first, last=None):
        """Select the cells from `first` to `last`, and run one of the notebook's commands."""
        self.page.evaluate(
            f"""([first, last]) => {{ const cells = {PANEL}.content;
                cells.deselectAll(); cells.activeCellIndex = first;
                if (last) cells.extendContiguousSelectionTo(last); }}""",
            [first, last],
        )
        self.command(f"notebook:{command}")
        self.page.evaluate(f"() => {PANEL}.content.deselectAll()")

    def restart(self):
        self.page.evaluate(f"() => {PANEL}.sessionContext.restartKernel()")
        self.settle()

    def cell(self, index):
        return self.page.locator(".jp-NotebookPanel:visible .jp-Notebook .jp-Cell").nth(index)

    def output(self, index):
        return self.cell(index).locator(".jp-OutputArea")

    def cells(self):
        return self.page.evaluate(f"() => {PANEL}.model.toJSON().cells")

    def sources(self):
        return ["".join(cell["source"]) for cell in self.cells()]

    def set_source(self, index, source):
        self.page.evaluate(
            f"([index, source]) => {PANEL}.model.sharedModel.cells[index].setSource(source)",
            [index, source],
        )

    def edit(self, index, old, new):
        assert old in self.sources()[index]
        self.set_source(index, self.sources()[index].replace(old, new))

    def button(self, index, name):
        return self.output(index).get_by_role("button", name=name)

    def option(self, index, number):
        return self.output(index).locator("[data-action=choose]").nth(number)

    def evaluate(self, expression):
        """The repr of an expression in the kernel."""
        reply = self.page.evaluate(
            f"value => {PANEL}.sessionContext.session.kernel.requestExecute("
            "{code: '', silent: true, user_expressions: {value}}).done",
            expression,
        )["content"]["user_expressions"]["value"]
        return reply["data"]["text/plain"] if reply["status"] == "ok" else reply["ename"]
