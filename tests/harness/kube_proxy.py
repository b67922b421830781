"""A proxy in front of a real Kubernetes API server, which records requests and injects faults."""

import http.server
import ssl
import threading
import urllib.parse
from contextlib import closing, contextmanager

from harness.kube import HOST


@contextmanager
def serving(lab, handler, tls=False):
    """An HTTP server on the lab's network, with its `url`."""
    server = lab.on_network(lambda: http.server.ThreadingHTTPServer((HOST, 0), handler, False))
    server.request_queue_size = 128
    server.socket.bind(server.server_address)
    server.server_activate()
    server.handle_error = lambda *_: None  # a client that hangs up is what some tests are about
    server.url = f"{'https' if tls else 'http'}://{HOST}:{server.socket.getsockname()[1]}"
    if tls:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(lab.certificate, lab.key)
        server.socket = context.wrap_socket(server.socket, server_side=True,
                                            do_handshake_on_connect=False)
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    with server:
        try:
            yield server
        finally:
            server.shutdown()


class Exchange(http.server.BaseHTTPRequestHandler):
    """One request. Unless it is answered, its connection is cut."""

    protocol_version = "HTTP/1.1"

    def serve(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.resource, _, query = self.path.partition("?")
        self.query = dict(urllib.parse.parse_qsl(query))
        self.server.requests.append(self)
        self.server.handle(self)
        self.close_connection = True

    do_GET = do_POST = do_PATCH = do_DELETE = serve

    def log_message(self, *_):
        pass

    @contextmanager
    def upstream(self, **changes):
        """The real server's reply, to the request with these parameters changed."""
        query = urllib.parse.urlencode({**self.query, **changes})
        with closing(self.server.lab.connect()) as connection:
            connection.request(self.command, f"{self.resource}?{query}", self.body, self.headers)
            yield connection.getresponse()

    def answer(self, status, pieces=(), whole=True, **headers):
        self.send_response_only(status)
        for name, value in {"Transfer-Encoding": "chunked", "Connection": "close",
                            **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        for piece in pieces:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))
        if whole:
            self.wfile.write(b"0\r\n\r\n")

    def forward(self, **changes):
        with self.upstream(**changes) as reply:
            self.answer(reply.status, reply)


@contextmanager
def proxying(pipelines, handle=Exchange.forward, user=None, tls=True):
    """Sends berth through `handle`, which takes an Exchange. Gives the list of those."""
    with serving(pipelines.lab, Exchange, tls) as server:
        server.lab, server.handle, server.requests = pipelines.lab, handle, []
        pipelines.configure(user, {"server": server.url})
        yield server.requests
