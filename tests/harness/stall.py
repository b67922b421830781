"""A registry that never sends an image, so that tasks keep their place and start no container."""

import contextlib
import socketserver
import subprocess
import sys
import threading

ADDRESS = ("192.0.2.1", 5009)
STALLED_IMAGE = "%s:%d/stalled" % ADDRESS


class Handler(socketserver.BaseRequestHandler):
    def handle(self):
        request = self.request.recv(4096)
        if request.startswith(b"GET /v2/ "):
            self.request.sendall(b"HTTP/1.0 200 OK\r\nContent-Length: 0\r\n\r\n")
        elif b" /v2/" in request:
            self.request.recv(1)
        else:  # TLS, which an engine tries first
            self.request.sendall(b"HTTP/1.0 400 Bad Request\r\n\r\n")


class Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128


@contextlib.contextmanager
def stalling_registry(lab):
    with subprocess.Popen([*lab.inside, sys.executable, "-I", __file__], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as process:
        assert process.stdout.readline()
        yield


if __name__ == "__main__":
    threading.Thread(target=Server(ADDRESS, Handler).serve_forever, daemon=True).start()
    print("listening", flush=True)
    sys.stdin.read()
