r"""A real kernel, driven as a front end would drive it.

with Kernel(cwd=tmp_path) as kernel:
    kernel.run("%load_ext doctest_complete")
    run = kernel.run(f"%%complete {server.flags} --out r\n{prompt}")
    assert run.next_input == kernel.value("r.full_output")
"""

import ast
import os
import sys
from dataclasses import dataclass, field
from pathlib import Path

from jupyter_client import KernelManager
from jupyter_client.kernelspec import KernelSpec

#: Only a hang should reach this, even on a busy machine.
PATIENCE = 120


@dataclass
class Run:
    """What the kernel sent for one request."""

    reply: dict = field(default_factory=dict)
    messages: list = field(default_factory=list)

    def contents(self, *kinds):
        return [message["content"] for message in self.messages if message["msg_type"] in kinds]

    def stream(self, name):
        return "".join(part["text"] for part in self.contents("stream") if part["name"] == name)

    @property
    def ok(self):
        return self.reply["status"] == "ok"

    @property
    def error(self):
        """Such as ``UsageError: the message``; empty if the cell ran cleanly."""
        return "" if self.ok else f"{self.reply.get('ename')}: {self.reply.get('evalue')}"

    @property
    def stdout(self):
        return self.stream("stdout")

    @property
    def stderr(self):
        return self.stream("stderr")

    @property
    def next_input(self):
        """The text of the cell that a front end would insert, or None."""
        payloads = self.reply.get("payload", []) if self.ok else []
        return next((p["text"] for p in payloads if p["source"] == "set_next_input"), None)

    @property
    def displays(self):
        """The MIME bundles that are on show once all updates have been applied."""
        shown = {}
        for content in self.contents("display_data", "update_display_data", "execute_result"):
            shown[content.get("transient", {}).get("display_id") or len(shown)] = content["data"]
        return list(shown.values())

    @property
    def html(self):
        return "".join(bundle.get("text/html", "") for bundle in self.displays)

    @property
    def text(self):
        return "\n".join(bundle.get("text/plain", "") for bundle in self.displays)


class _ThisPython(KernelManager):
    """Starts the interpreter that runs the tests, whatever kernels are installed."""

    kernel_spec = KernelSpec(
        argv=[sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    )


def isolated_environment(folder, **variables):
    """This process's environment, with a profile and a result cache of its own in `folder`."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith("DOCTEST_COMPLETE_")}
    own = {
        "IPYTHONDIR": str(Path(folder, ".ipython")),
        "DOCTEST_COMPLETE_CACHE_DIR": str(Path(folder, ".cache")),
    }
    return kept | own | variables


class Kernel:
    def __init__(self, cwd, env=None):
        self.manager = _ThisPython()
        self.manager.start_kernel(cwd=str(cwd), env=isolated_environment(cwd, **(env or {})))
        self.pid = self.manager.provisioner.pid
        self.client = self.manager.client()
        self.client.start_channels()
        self.client.wait_for_ready(PATIENCE)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.client.stop_channels()
        self.manager.shutdown_kernel(now=not self.manager.is_alive())

    def send(self, kind, content, metadata=None):
        message = self.client.session.msg(kind, content, metadata=metadata)
        self.client.shell_channel.send(message)
        return message["header"]["msg_id"]

    def start(self, code, metadata=None, *, allow_stdin=False):
        """Queue a cell, and return the request's id for `finish`."""
        content = {"code": code, "silent": False, "allow_stdin": allow_stdin}
        # The kernel would otherwise drop a request that closely follows a failed one.
        return self.send("execute_request", content | {"stop_on_error": False}, metadata)

    def listen(self, request):
        """What the kernel publishes for `request`, until it is idle again."""
        run = Run()
        while True:
            message = self.client.get_iopub_msg(timeout=PATIENCE)
            if message["parent_header"].get("msg_id") == request:
                if message["content"].get("execution_state") == "idle":
                    return run
                run.messages.append(message)

    def finish(self, request):
        run = self.listen(request)
        while not run.reply:
            message = self.client.get_shell_msg(timeout=PATIENCE)
            if message["parent_header"].get("msg_id") == request:
                run.reply = message["content"]
        return run

    def run(self, code, metadata=None, **options):
        return self.finish(self.start(code, metadata, **options))

    def value(self, expression):
        """The value of an expression whose repr is a literal."""
        run = self.run(f"print(ascii(({expression})))")
        assert run.ok, run.error
        return ast.literal_eval(run.stdout)

    def interrupt(self):
        self.manager.interrupt_kernel()
