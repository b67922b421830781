"""A proxy in front of a real engine's socket, which records requests and injects faults."""

import http.server
import re
import socketserver
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path

from harness.lab import UnixConnection, eventually


@dataclass(eq=False)
class Request:
    method: str
    path: str  # without the API version
    target: str  # as it was sent
    headers: dict
    body: bytes


@dataclass
class Reply:
    status: int
    body: bytes
    headers: tuple = ()


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def serve(self):
        proxy = self.server.proxy
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        if len(body) < length:  # the client is gone, and the engine would wait for the rest
            self.close_connection = True
            return
        path = re.sub(r"^/v[\d.]+", "", self.path)
        request = Request(self.command, path, self.path, dict(self.headers), body)
        proxy.requests.append(request)
        proxy.unanswered.add(request)
        try:
            reply = proxy.handle(request)
        finally:
            proxy.unanswered.remove(request)
        if not isinstance(reply, Reply):
            self.wfile.write(reply or b"")
            self.close_connection = True
            return
        self.send_response_only(reply.status)
        for name, value in reply.headers:
            if name.lower() not in ("content-length", "transfer-encoding", "connection"):
                self.send_header(name, value)
        self.send_header("Content-Length", str(len(reply.body)))
        self.end_headers()
        self.wfile.write(reply.body)

    do_GET = do_POST = do_DELETE = serve

    def log_message(self, *_):
        pass


class Server(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True
    request_queue_size = 128

    def handle_error(self, *_):
        pass  # a client that hangs up is what some tests are about


class Proxy:
    """
    A context manager. A test may replace `handle` with a function of its own, which returns a
    Reply, or raw bytes to send before hanging up, or None to hang up at once.
    """

    def __init__(self, engine_socket=None):
        self.engine_socket = engine_socket
        self.requests, self.unanswered = [], set()
        self.handle = self.forward

    def __enter__(self):
        self.directory = tempfile.TemporaryDirectory()
        path = Path(self.directory.name) / "proxy.sock"
        self.host = f"unix://{path}"
        self.server = Server(str(path), Handler)
        self.server.proxy = self
        threading.Thread(target=self.server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()
        self.directory.cleanup()

    def forward(self, request):
        connection = UnixConnection(self.engine_socket)
        try:
            connection.request(request.method, request.target, request.body, request.headers)
            reply = connection.getresponse()
            return Reply(reply.status, reply.read(), reply.getheaders())
        finally:
            connection.close()

    def await_idle(self):
        eventually(lambda: not self.unanswered, f"the answers to {self.unanswered.copy()}")

    @property
    def writes(self):
        return [request for request in self.requests if request.method != "GET"]
