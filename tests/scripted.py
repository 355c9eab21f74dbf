"""A scripted model: in process, and behind an OpenAI-compatible server on loopback.

A script is one reply for every request, a list of replies (one a sample; the last one
repeats), or a function from the request to a reply.
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from doctest_complete.values.model import Reply


class Script:
    def __init__(self, script):
        self.script = list(script) if isinstance(script, list | tuple) else script
        self.requests = []

    def next_text(self, request):
        if callable(self.script):
            return self.script(request)
        if isinstance(self.script, list):
            return self.script.pop(0) if len(self.script) > 1 else self.script[0]
        return self.script


class ScriptedModel(Script):
    """`requests` holds each `Request`."""

    name = "scripted"
    continues = False
    at_once = False
    seconds_per_token = 0.0
    window = 8192

    def __init__(self, script, remote=False):
        super().__init__(script)
        self.remote = remote

    def generate(self, request, on_text, should_stop=lambda: False):
        self.requests.append(request)
        texts = tuple(self.next_text(request) for _ in range(request.samples))
        on_text(texts[0])
        written = sum(map(len, texts)) // 4
        return Reply(texts, len(request.user) // 4, written, written * self.seconds_per_token)


class ScriptedServer(Script):
    """`requests` holds each JSON body. Set `script` at any time; `flags` selects this model."""

    def __init__(self, script=""):
        super().__init__(script)
        self.http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self.http.owner = self
        self.url = f"http://127.0.0.1:{self.http.server_port}/v1"
        self.settings = {"model": "openai:scripted", "base_url": self.url}
        self.flags = f"--model openai:scripted --base-url {self.url}"

    def __enter__(self):
        threading.Thread(target=self.http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.http.shutdown()
        self.http.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        owner = self.server.owner
        owner.requests.append(body)
        texts = [owner.next_text(body) for _ in range(body.get("n") or 1)]
        choices = [
            {"index": index, "delta": {"content": text}, "finish_reason": "stop"}
            for index, text in enumerate(texts)
        ]
        usage = {"prompt_tokens": 10, "completion_tokens": 10, "total_tokens": 20}
        chunks = [{"choices": [choice]} for choice in choices] + [{"choices": [], "usage": usage}]
        events = [*map(json.dumps, chunks), "[DONE]"]
        try:
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            self.wfile.write("".join(f"data: {event}\n\n" for event in events).encode())
        except ConnectionError:
            pass  # The test interrupted the client.

    def do_GET(self):
        self.send_error(404)

    def log_message(self, *arguments):
        pass
