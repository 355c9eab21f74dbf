"""Servers on loopback that stand in for the providers and the Hugging Face hub."""

import hashlib
import json
import socket
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


class Mock:
    def __enter__(self):
        self.http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self.http.owner = self
        self.url = f"http://127.0.0.1:{self.http.server_port}"
        threading.Thread(target=self.http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.http.shutdown()
        self.http.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        try:
            self.server.owner.handle(self)
        except ConnectionError:
            self.close_connection = True

    do_HEAD = do_POST = do_GET

    def send(self, status, data=b"", headers=()):
        self.send_response(status)
        for name, value in dict(headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    def log_message(self, *arguments):
        pass


def unused_url():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"http://127.0.0.1:{listener.getsockname()[1]}"


class Provider(Mock):
    """`answer` maps a request's body to a response; `queue` holds responses to give first."""

    def __init__(self):
        self.answer = lambda body: says("fine")
        self.queue = []
        #: What other paths answer, each as a function of the request's body.
        self.paths = {}
        self.bodies = []
        self.headers = []

    def handle(self, http):
        self.headers.append(str(http.headers))
        body = json.loads(http.rfile.read(int(http.headers["Content-Length"] or 0)) or "null")
        if route := self.paths.get(urlsplit(http.path).path):
            return route(body)(http)
        if http.command != "POST":
            return http.send(404)
        self.bodies.append(body)
        return (self.queue.pop(0) if self.queue else self.answer(body))(http)


def events(*items):
    def respond(http):
        http.send(200, headers={"Content-Type": "text/event-stream"})
        for item in items:
            name = f"event: {item['type']}\n" if isinstance(item, dict) and "type" in item else ""
            data = item if isinstance(item, str) else json.dumps(item, ensure_ascii=False)
            http.wfile.write(f"{name}data: {data}\n\n".encode())

    return respond


class Stall:
    """A response that sends `items`, or with none not even its headers, and then falls silent."""

    def __init__(self, *items):
        self.items = items
        self.began, self.hung_up = threading.Event(), threading.Event()

    def __call__(self, http):
        if self.items:
            events(*self.items)(http)
        self.began.set()
        with suppress(ConnectionError):
            http.connection.recv(1)
        self.hung_up.set()


def delta(text=None, finish=None, index=0, **more):
    choice = {"index": index, "delta": {"content": text, **more}, "finish_reason": finish}
    return {"choices": [choice]}


def says(*pieces, finish="stop"):
    usage = {"choices": [], "usage": {"prompt_tokens": 7, "completion_tokens": 3}}
    return events(*map(delta, pieces), delta(finish=finish), usage, "[DONE]")


def whole(status, body, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    data = json.dumps(body).encode()
    return lambda http: http.send(status, data, {"Content-Type": "application/json", **headers})


def refuses(status, message, **headers):
    return whole(status, {"error": {"message": message}}, **headers)


class Hub(Mock):
    """`repos` maps a name to its files, or to the status with which it is refused."""

    def __init__(self):
        self.repos = {}
        self.downloads = []
        self.asked = []
        #: Send half of each file, then stall until `resume` is set or hang up.
        self.fault = None
        self.refuses_tokens = False
        #: The headers of the 429s to give first.
        self.busy = []
        self.halfway = threading.Event()
        self.resume = threading.Event()

    def handle(self, http):
        path = urlsplit(http.path).path
        listing = path.startswith("/api/models/")
        owner, name, *rest = [*path.removeprefix("/api/models").strip("/").split("/"), ""]
        self.asked.append(f"{owner}/{name}")
        if self.busy:
            return http.send(429, headers=self.busy.pop(0))
        if self.refuses_tokens and "Authorization" in http.headers:
            return http.send(401)
        files = self.repos.get(f"{owner}/{name}", 404)
        if isinstance(files, int):
            return http.send(files)
        if listing:
            entries = [{"type": "file", "path": file, "size": 1, "oid": "0"} for file in files]
            return http.send(200, json.dumps(entries).encode())
        file = "/".join(rest[2:-1])
        return self._send_file(http, file, files[file]) if file in files else http.send(404)

    def _send_file(self, http, file, data):
        etag = hashlib.sha256(data).hexdigest()
        headers = {"X-Repo-Commit": "c" * 40, "ETag": f'"{etag}"', "Content-Length": len(data)}
        if http.command == "GET":
            self.downloads.append(file)
        if http.command == "HEAD" or not self.fault:
            return http.send(200, data, headers)
        if self.fault == "hang up" and self.halfway.is_set():
            return http.send(400)
        http.send(200, data[: len(data) // 2], headers)
        self.halfway.set()
        if self.fault == "stall":
            self.resume.wait(60)
            http.wfile.write(data[len(data) // 2 :])
        return None
