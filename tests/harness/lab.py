"""Real Docker engines in network namespaces, started by tests/lab/swarm-lab."""

import base64
import contextlib
import ctypes
import http.client
import itertools
import json
import os
import shutil
import socket
import subprocess
import threading
import time
import urllib.parse
from pathlib import Path

SCRIPT = Path(__file__).parents[1] / "lab" / "swarm-lab"
REGISTRY = "192.0.2.1:5000"
PRIVATE_REGISTRY = "192.0.2.1:5001"
IMAGE = f"{REGISTRY}/box:multi"
STACK_LABEL = "com.docker.stack.namespace"
SLICES = [f"slice{number}" for number in range(10)]

_numbers = itertools.count()
_thread = threading.local()


def why_no_lab():
    """The reason why a lab cannot start on this machine, or None."""
    if os.geteuid() != 0:
        return "a lab needs root"
    for tool in ("dockerd", "docker", "docker-registry", "busybox", "ip", "iptables"):
        if not shutil.which(tool):
            return f"a lab needs {tool}, which `make lab` provides"
    return None


def eventually(check, what, seconds=90):
    """Returns the first true result of `check`."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.2)
    return result


def is_inside(prefix):
    """Whether a command that starts with `prefix` runs on a lab's network."""
    return getattr(_thread, "is_inside", False) or any(
        str(word).startswith("--net=/run/netns/lab-") for word in prefix)


def _set_network(namespace):
    if ctypes.CDLL(None, use_errno=True).setns(namespace.fileno(), 0) != 0:
        raise OSError(ctypes.get_errno(), "setns")


class UnixConnection(http.client.HTTPConnection):
    def __init__(self, path):
        super().__init__("localhost", timeout=120)
        self.socket_path = str(path)

    def connect(self):
        self.sock = socket.socket(socket.AF_UNIX)
        self.sock.settimeout(self.timeout)
        self.sock.connect(self.socket_path)


class EngineError(Exception):
    pass


class Lab:
    """A context manager. `arches` has what each engine reports as its CPU."""

    def __init__(self, size=1, arches=(), form=True, dockerd_flags=""):
        self.name = f"t{os.getpid()}n{next(_numbers)}"
        self.directory = Path("/tmp") / f"lab-{self.name}"
        self.size = len(arches) or size
        self.form = form
        self.environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith("DOCKER_")},
            "DOCKER_CONFIG": str(self.directory / "client"),
            "LAB_ARCH": " ".join(arches),
            "LAB_DOCKERD_FLAGS": dockerd_flags,
        }

    def __enter__(self):
        try:
            self._script("up", str(self.size))
            if self.form:
                self._script("form")
                eventually(self._all_ready, "the nodes to be ready")
        except BaseException:
            self._script("down")
            raise
        return self

    def __exit__(self, *_):
        self._script("down")

    def _script(self, verb, *arguments):
        subprocess.run([SCRIPT, verb, self.name, *arguments], env=self.environment, check=True)

    def stop(self, node, signal="TERM"):
        self._script("stop", str(node), signal)

    def start(self, node):
        self._script("start", str(node))

    def _all_ready(self):
        states = [node["Status"]["State"] for node in self.api("GET", "/nodes")]
        return states == ["ready"] * self.size

    def socket(self, node=1):
        return self.directory / str(node) / "docker.sock"

    def host(self, node=1):
        return f"unix://{self.socket(node)}"

    @property
    def inside(self):
        """A command prefix that runs a command on the lab's network."""
        return [shutil.which("nsenter"), f"--net=/run/netns/lab-{self.name}"]

    @contextlib.contextmanager
    def entered(self):
        """Puts this thread, and the threads and commands that it starts, on the lab's network."""
        with open("/proc/thread-self/ns/net") as outside, \
                open(f"/run/netns/lab-{self.name}") as inside:
            _set_network(inside)
            _thread.is_inside = True
            try:
                yield
            finally:
                _thread.is_inside = False
                _set_network(outside)

    def api(self, method, path, body=None, node=1):
        connection = UnixConnection(self.socket(node))
        try:
            connection.request(method, path, None if body is None else json.dumps(body),
                               {"Content-Type": "application/json"})
            reply = connection.getresponse()
            text = reply.read()
        finally:
            connection.close()
        if reply.status >= 400:
            raise EngineError(f"{method} {path}: {reply.status} {text.decode()}")
        return json.loads(text) if text else None

    @property
    def api_version(self):
        """Of the first engine: (1, 41) for Docker 20.10, and (1, 51) for 28.5."""
        return tuple(map(int, self.api("GET", "/version")["ApiVersion"].split(".")))

    def list(self, collection, stack):
        """The services, tasks, networks, configs or secrets that carry a stack's label."""
        filters = urllib.parse.quote(json.dumps({"label": [f"{STACK_LABEL}={stack}"]}))
        return self.api("GET", f"/{collection}?filters={filters}")

    def spec(self, service):
        return self.api("GET", f"/services/{service}")["Spec"]

    def running(self, service):
        """The running tasks of a service, by ID."""
        filters = urllib.parse.quote(json.dumps({"service": [service]}))
        return {task["ID"]: task for task in self.api("GET", f"/tasks?filters={filters}")
                if task["Status"]["State"] == task["DesiredState"] == "running"}

    def await_running(self, service, count=1):
        return eventually(lambda: len(tasks := self.running(service)) == count and tasks,
                          f"{count} running tasks of {service}")

    def clear(self, stack):
        """Removes a stack without berth's help. It waits only for tasks on its networks."""
        self._remove([*self._paths(lambda collection: self.list(collection, stack)),
                      f"/configs/berth.{stack}.hold"])

    @contextlib.contextmanager
    def tidied(self):
        """Removes whatever is made meanwhile."""
        def everything():
            return self._paths(lambda collection: self.api("GET", f"/{collection}"))

        def remove_the_new():
            new = [path for path in everything() if path not in before]
            self._remove(new)
            return not new

        before = everything()
        try:
            yield
        finally:
            eventually(remove_the_new, "tasks to leave their networks")

    @staticmethod
    def _paths(listing):
        return [f"/{collection}/{item.get('ID') or item['Id']}"
                for collection in ("services", "configs", "secrets", "networks")
                for item in listing(collection) if item.get("Name") != "docker_gwbridge"]

    def _remove(self, paths):
        # One that fails is a network that is still in use, or has just gone.
        removed = [path for path in paths if self._succeeds("DELETE", path)]
        # Docker 28 gives a subnet out again at once, and a node that still has it rejects tasks.
        networks = [path for path in removed if path.startswith("/networks/")]
        eventually(lambda: not any(self._succeeds("GET", path, node) for path in networks
                                   for node in range(1, self.size + 1)),
                   "the nodes to drop the removed networks")

    def _succeeds(self, method, path, node=1):
        try:
            self.api(method, path, node=node)
        except (EngineError, ConnectionError, FileNotFoundError):
            return False
        return True

    def docker(self, *arguments, node=1, check=True, env=None, **options):
        result = subprocess.run(["docker", "-H", self.host(node), *map(str, arguments)],
                                env={**self.environment, **(env or {})},
                                capture_output=True, text=True, **options)
        assert not check or result.returncode == 0, result.stderr
        return result

    def secret_holds(self, secret_id, text):
        """The engine compares an update's data first, and then refuses its stale version."""
        spec = self.api("GET", f"/secrets/{secret_id}")["Spec"]
        data = text if isinstance(text, bytes) else text.encode()
        try:
            self.api("POST", f"/secrets/{secret_id}/update?version=0",
                     {**spec, "Data": base64.b64encode(data).decode()})
        except EngineError as refusal:
            return "out of sequence" in str(refusal)
        raise AssertionError("the engine took a stale update")

    def set_availability(self, hostname, availability):
        self.docker("node", "update", "--availability", availability, hostname)

    def retag(self, source, tag):
        """Points a tag of the registry's one repository at the image behind another."""
        url = f"http://{REGISTRY}/v2/box/manifests/"
        media = "application/vnd.oci.image.index.v1+json"
        curl = [*self.inside, "curl", "-fsS", "--noproxy", "*"]
        manifest = subprocess.check_output([*curl, "-H", f"Accept: {media}", url + source])
        subprocess.run([*curl, "-X", "PUT", "-H", f"Content-Type: {media}", "--data-binary", "@-",
                        url + tag], input=manifest, check=True)


class MixedLab(Lab):
    """node1 is x86_64, node2 aarch64 and node3 i686. Each has 2 "gpu" and 10 of each of SLICES."""

    def __init__(self):
        resources = ["gpu=2", *(f"{kind}=10" for kind in SLICES)]
        flags = " --node-generic-resource ".join(["--tls=false", *resources])
        super().__init__(arches=("x86_64", "aarch64", "i686"), dockerd_flags=flags)
