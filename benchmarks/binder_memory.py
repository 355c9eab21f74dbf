"""The peak memory of the classroom lab, as on Binder: one core, and the small model.

    python benchmarks/binder_memory.py [MODEL]

Starts JupyterLab, runs every cell of notebooks/lab.ipynb in one of its kernels, and samples the
server and all its descendants. The model must have been pulled. Linux only.
"""

import json
import os
import secrets
import socket
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from collections import Counter
from contextlib import suppress
from pathlib import Path

import nbformat
import psutil
from jupyter_client import BlockingKernelClient

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"
SMALL_MODEL = "local:ibm-granite/granite-4.0-350m"
SAMPLE_SECONDS = 0.1


class Peak(threading.Thread):
    """The resident memory of each part, at the moment when their sum was highest."""

    def __init__(self, server: psutil.Process) -> None:
        super().__init__(daemon=True)
        self.server = server
        self.parts: Counter[str] = Counter()

    def run(self) -> None:
        while self.server.is_running():
            now: Counter[str] = Counter()
            with suppress(psutil.Error):
                for process in (self.server, *self.server.children(recursive=True)):
                    with suppress(psutil.Error):
                        now[role(process)] += process.memory_info().rss
            self.parts = max(self.parts, now, key=Counter.total)
            time.sleep(SAMPLE_SECONDS)


def role(process: psutil.Process) -> str:
    command = " ".join(process.cmdline())
    marks = {"ipykernel": "kernel", "--kv-unified": "model", "jupyterlab": "server"}
    return next((name for mark, name in marks.items() if mark in command), "workers")


def start_kernel(port: int, token: str) -> str:
    request = urllib.request.Request(
        f"http://127.0.0.1:{port}/api/kernels", b"{}", {"Authorization": f"token {token}"}
    )
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in range(240):
        with suppress(OSError), direct.open(request) as response:
            return str(json.load(response)["id"])
        time.sleep(0.5)
    sys.exit("JupyterLab did not start.")


def run_lab(connection_file: Path) -> None:
    client = BlockingKernelClient(connection_file=str(connection_file))
    client.load_connection_file()
    client.start_channels(hb=False)  # A slow start would be taken for a death.
    client.wait_for_ready(120)
    for cell in nbformat.read(NOTEBOOKS / "lab.ipynb", as_version=4).cells:
        if cell.cell_type == "code":
            started = time.monotonic()
            # The metadata is JupyterLab's, so that the widgets are loaded too.
            metadata = {"cellId": cell.id, "deletedCells": []}
            content = {"code": cell.source, "silent": False}
            client.shell_channel.send(
                client.session.msg("execute_request", content, metadata=metadata)
            )
            while (reply := client.get_shell_msg())["msg_type"] != "execute_reply":
                pass
            if reply["content"]["status"] != "ok":
                sys.exit(f"{cell.id}: {reply['content']['evalue']}")
            print(f"{cell.id:20} {time.monotonic() - started:6.1f} s", flush=True)
    client.stop_channels()


def main(model: str = SMALL_MODEL) -> None:
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    token = secrets.token_hex()
    with tempfile.TemporaryDirectory() as runtime:
        variables = {
            "JUPYTER_TOKEN": token,
            "JUPYTER_RUNTIME_DIR": runtime,
            "DOCTEST_COMPLETE_MODEL": model,
            "DOCTEST_COMPLETE_FRESH": "1",
        }
        server = psutil.Popen(
            [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", f"--port={port}"],
            cwd=NOTEBOOKS,
            env=os.environ | variables,
            stderr=subprocess.DEVNULL,
        )
        peak = Peak(server)
        peak.start()
        try:
            run_lab(Path(runtime, f"kernel-{start_kernel(port, token)}.json"))
        finally:
            server.terminate()
            server.wait()
    for name, size in [*peak.parts.most_common(), ("peak", peak.parts.total())]:
        print(f"{name:20} {size / 1e6:6.0f} MB")


if __name__ == "__main__":
    main(*sys.argv[1:])
