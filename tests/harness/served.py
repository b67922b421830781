"""`berth serve`, as the one engine of a lab and as a process by itself."""

import concurrent.futures
import ctypes
import http.client
import os
import shutil
import signal
import socket
import struct
import subprocess
import tempfile
from pathlib import Path

from harness.berth import PROGRAM, STRICT
from harness.lab import REGISTRY, Lab, eventually
from harness.needs import need, need_lab

ADDRESS = "192.0.2.11"

# Busybox has no client for Unix sockets, so a task borrows this machine's curl.
SOCKET_AND_CURL = ["/var/run/docker.sock:/var/run/docker.sock:ro",
                   *(f"{place}:{place}:ro" for place in ("/usr", "/lib", "/lib64")
                     if os.path.exists(place))]
ASK_SOCKET = "/usr/bin/curl -sS --unix-socket /var/run/docker.sock http://docker"


def listener_of(path):
    """The ID of the process that listens on a socket."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(path))
        credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    return struct.unpack("3i", credentials)[0]


def need_podman():
    need_lab()
    need(None if shutil.which("podman") else "it needs podman, which `make podman` provides")


def connect_in(lab, address, kind=socket.SOCK_STREAM):
    """A connection from the lab's network."""
    def make():
        with open(f"/run/netns/lab-{lab.name}") as namespace:
            assert ctypes.CDLL(None).setns(namespace.fileno(), 0) == 0
        return socket.socket(socket.AF_INET, kind)

    with concurrent.futures.ThreadPoolExecutor(1) as thread:
        connection = thread.submit(make).result()
    connection.settimeout(60)
    try:
        connection.connect(address)
    except OSError:
        connection.close()
        raise
    return connection


def fetch(lab, port):
    connection = http.client.HTTPConnection(ADDRESS, port)
    connection.sock = lab.connect(port)
    try:
        connection.request("GET", "/")
        return connection.getresponse().read().decode().strip()
    finally:
        connection.close()


def resident_bytes(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


class ServedLab(Lab):
    """Node 1 is the server, and node 0 is what runs its containers: its Podman, or a Docker."""

    def __init__(self, rootless=False, on_docker=False):
        need_podman()
        super().__init__(form=False)
        self.home = self.directory / "1"
        self.on_docker = on_docker
        self.environment.update(STRICT, LAB_SERVE=PROGRAM, LAB_ROOTLESS="1" * rootless,
                                LAB_ON_DOCKER="1" * on_docker)

    def __exit__(self, *failure):
        """A sanitizer speaks only when the server ends."""
        try:
            assert self.stop() == 0, self.log()
        finally:
            super().__exit__(*failure)

    def log(self):
        return (self.home / "serve.log").read_text()

    def stop(self, how=signal.SIGTERM):
        """Returns the server's exit status."""
        status = self.home / "status"
        if not status.exists():
            os.kill(listener_of(self.socket()), how)
        return int(eventually(lambda: status.exists() and status.read_text(), "the server to end"))

    def start(self):
        self._script("start", "1")

    def on_machine(self, *command):
        init = (self.home / "init").read_text().strip()
        return subprocess.check_output(["nsenter", "-t", init, "-m", "-p", *map(str, command)],
                                       text=True)

    def connect(self, port, kind=socket.SOCK_STREAM):
        """To a published port, from elsewhere on the lab's network."""
        return connect_in(self, (ADDRESS, port), kind)

    def socket(self, node=1):
        runtime = "docker.sock" if self.on_docker else "data/podman.sock"
        return self.home / ("berth.sock" if node else runtime)


class Server:
    """A server on a lab's network and with its Docker, started and stopped as a user would."""

    api, host, secret_holds = Lab.api, Lab.host, Lab.secret_holds

    def __init__(self, berth, lab):
        self.berth, self.prefix = berth, lab.inside
        self.scratch = tempfile.TemporaryDirectory()  # a socket's path must be short
        self.data = Path(self.scratch.name) / "data"
        self.arguments = ["serve", "--data", self.data, "--runtime", lab.host()]
        self.process = self.address = None

    def start(self, *options):
        self.process = self.berth.start(*self.arguments, *options, prefix=self.prefix)
        line = self.process.stdout.readline()
        assert line.startswith("export DOCKER_HOST="), self.process.communicate()
        self.address = line.split("'")[1]

    def refusal(self, *options):
        return self.berth.run(*self.arguments, *options, prefix=self.prefix, status=1).stderr

    def stop(self):
        self.process.terminate()
        errors = self.process.communicate(timeout=120)[1]
        assert self.process.returncode == 0, errors

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def close(self):
        with self.scratch:
            if self.process and self.process.returncode is None:
                self.stop()

    def socket(self, node=1):
        return self.address.removeprefix("unix://")

    def exchange(self, head, body):
        """Sends bytes as they are, and reads until the server hangs up. A body may be None."""
        if body is not None:
            head += b"Content-Length: %d\r\n" % len(body)
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(60)
            connection.connect(self.socket())
            answer = b""
            try:
                connection.sendall(head + b"\r\n" + (body or b""))
            except BrokenPipeError:
                pass
            try:
                while piece := connection.recv(65536):
                    answer += piece
            except ConnectionResetError:
                pass
        return answer


class PlainServer(Server):
    """With a Podman of its own, as in a CI container. Of the lab it has only the network."""

    docker, list = Lab.docker, Lab.list

    def __init__(self, berth, lab):
        super().__init__(berth, lab)
        self.environment = lab.environment
        self.arguments = ["serve", "--data", self.data]
        self.prefix += ["setpriv", "--bounding-set", "-sys_resource"]
        berth.write(".config/containers/registries.conf",
                    f'[[registry]]\nlocation = "{REGISTRY}"\ninsecure = true\n')
        # So that a look-up of a name without a registry ends inside the lab, at a closed port.
        berth.environment.update(https_proxy="http://192.0.2.1:9", no_proxy="192.0.2.1")

    def close(self):
        try:
            if self.process and self.process.returncode is None:
                self.stop()
        finally:
            subprocess.run(["umount", "-q", self.data / "podman/storage/overlay"])
            self.scratch.cleanup()
