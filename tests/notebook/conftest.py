import pytest

from tests.kernel import Kernel
from tests.notebook.page import Page


@pytest.fixture(scope="package")
def shared_kernel(tmp_path_factory):
    with Kernel(tmp_path_factory.mktemp("kernel")) as kernel:
        assert kernel.run("%load_ext doctest_complete").ok
        yield kernel


@pytest.fixture
def kernel(shared_kernel):
    """A kernel with the extension loaded and no variables."""
    shared_kernel.run("%reset -f")
    return shared_kernel


@pytest.fixture
def complete(kernel, server):
    """Run a prompt cell with a scripted reply. The Result is `r` in the kernel."""

    def run(prompt, reply="", flags="", metadata=None, **options):
        server.script = reply
        cell = f"%%complete {server.flags} --fresh --out r {flags}\n{prompt}"
        return kernel.run(cell, metadata, **options)

    return run


@pytest.fixture
def open_page(kernel, server, tmp_path):
    """A notebook of these cells in a stand-in for JupyterLab, with a result cache of its own."""
    settings = {**server.settings, "cache_dir": str(tmp_path), "out": "r"}
    kernel.run("\n".join(f"%config CompleteMagics.{n} = {v!r}" for n, v in settings.items()))
    yield lambda *sources, **options: Page(kernel, sources, **options)
    kernel.run("\n".join(f"%config CompleteMagics.{name} = None" for name in settings))
