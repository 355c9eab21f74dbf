import pytest

from tests.kernel import Kernel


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
