"""`%%replay NAME`: `%%complete`, with a script in the model's place, for lab.ipynb.

The replies below were written for the lesson. They are not recordings of any model.
Everything else is real: the candidates are read, run and judged as a model's would be.
"""

import importlib.util
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from IPython import get_ipython
from IPython.core.error import UsageError

#: The bodies that each script gives, in order. The last one repeats.
SCRIPTS = {
    "weak": ["return year % 4 == 0"],
    "gaming": ["return {10: 29, 25: 97}[n]"],
    "repair": [
        "return sum(scores) / len(score)",
        "return sum(scores) / len(scores)",
        "if not scores:\n    return 0.0\nreturn sum(scores) / len(scores)",
    ],
    "cycle": ["return sorted(numbers)[len(numbers) // 2]"],
}


class ScriptedReplies(BaseHTTPRequestHandler):
    """Just enough of the OpenAI chat API."""

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        bodies = self.server.bodies
        body = bodies.pop(0) if len(bodies) > 1 else bodies[0]
        delta = {"content": f"```python\n{body}\n```"}
        chunk = {"choices": [{"index": 0, "delta": delta, "finish_reason": "stop"}]}
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode())

    def log_message(self, *arguments):
        pass


def replay(line, cell):
    """Complete the cell with the script that is named, one candidate a round."""
    name = line.strip()
    if name not in SCRIPTS:
        raise UsageError(f"Name a script after %%replay: {', '.join(SCRIPTS)}.")
    with HTTPServer(("127.0.0.1", 0), ScriptedReplies) as server:
        server.bodies = list(SCRIPTS[name])
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        model = f"--model openai:scripted-replay --base-url http://127.0.0.1:{server.server_port}"
        try:
            get_ipython().run_cell_magic("complete", f"{model} --strategy staged --fresh", cell)
        finally:
            server.shutdown()


def show_script(line, cell):
    print("Without doctest_complete nothing is judged. The script gives:")
    print(*SCRIPTS[line.strip()], sep="\n\n")


def load_ipython_extension(ipython):
    """It loads what it needs, so that a sheet made with `fill --plain` still runs."""
    is_installed = importlib.util.find_spec("doctest_complete") is not None
    if is_installed:
        ipython.extension_manager.load_extension("doctest_complete")
    ipython.register_magic_function(replay if is_installed else show_script, "cell", "replay")
