"""A real Kubernetes cluster, started by tests/lab/kube-lab, and `berth run` in one namespace."""

import concurrent.futures
import ctypes
import http.client
import itertools
import json
import os
import shutil
import ssl
import subprocess
from pathlib import Path

import yaml

from harness.berth import Berth
from harness.lab import REGISTRY, eventually

SCRIPT = Path(__file__).parents[1] / "lab" / "kube-lab"
HOST, PORT, TOKEN = "192.0.2.1", 6443, "lab-token"
BOX = f"{REGISTRY}/box"
CLONE_NEWNET = 0x40000000

# A busy machine can miss berth's own defaults. A test that is about one of these gives it.
DEADLINES = "--start-timeout", "--request-timeout"

_numbers = itertools.count()


def why_no_kube_lab():
    """The reason why a lab cannot start on this machine, or None."""
    if os.geteuid() != 0:
        return "a lab needs root"
    for tool in ("kube-apiserver", "kubelet", "kubectl", "etcd", "containerd", "docker-registry",
                 "git", "/usr/lib/cni/bridge"):
        if not shutil.which(tool):
            return f"a Kubernetes lab needs {tool}, which `make kube-lab` provides with micromamba"
    return None


def step(name, *commands, **keys):
    return {"name": name, "image": f"{BOX}:multi",
            **({"commands": list(commands)} if commands else {}), **keys}


def plugin(name, script, **keys):
    """A step whose image has no /bin/sh."""
    return {"name": name, "image": f"{BOX}:plugin", "settings": {"run": script}, **keys}


def pipeline(name, *steps, **keys):
    return {"kind": "pipeline", "name": name, "clone": {"disable": True},
            "steps": list(steps) or [step("test", "true")], **keys}


def git(directory, *arguments):
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    return subprocess.run(["git", "-c", "user.name=User", "-c", "user.email=user@example.com",
                           "-C", directory, *map(str, arguments)], env=environment, check=True,
                          capture_output=True, text=True).stdout.strip()


class KubeLab:
    """A context manager. node1 is amd64, and node2 is arm64."""

    def __init__(self):
        self.name = f"kb{os.getpid()}n{next(_numbers)}"
        self.directory = Path("/tmp") / f"kube-lab-{self.name}"
        self.network = f"/run/netns/{self.name}-kube"
        self.inside = [shutil.which("nsenter"), f"--net={self.network}"]
        self.kubeconfig = self.directory / "kubeconfig"
        self.certificate, self.key = self.directory / "cert.pem", self.directory / "key.pem"

    def __enter__(self):
        try:
            subprocess.run([SCRIPT, "up", self.name], check=True)
        except BaseException:
            self.__exit__()
            raise
        self.tls = ssl.create_default_context(cafile=self.certificate)
        return self

    def __exit__(self, *_):
        subprocess.run([SCRIPT, "down", self.name], check=True)

    def on_network(self, function):
        """Calls `function` so that the sockets which it makes are on the lab's network."""
        def enter_and_call():
            with open(self.network) as network:
                assert ctypes.CDLL(None).setns(network.fileno(), CLONE_NEWNET) == 0
            return function()
        with concurrent.futures.ThreadPoolExecutor(1) as thread:
            return thread.submit(enter_and_call).result()

    def connect(self):
        connection = http.client.HTTPSConnection(HOST, PORT, timeout=120, context=self.tls)
        self.on_network(connection.connect)
        return connection

    def api(self, method, path, body=None):
        connection = self.connect()
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        try:
            connection.request(method, path, body and json.dumps(body),
                               {"Authorization": f"Bearer {TOKEN}", "Content-Type": kind})
            reply = connection.getresponse()
            answer = json.loads(reply.read())
        finally:
            connection.close()
        assert reply.status < 300, answer["message"]
        return answer

    def kubectl(self, *arguments, check=True, **options):
        result = subprocess.run([SCRIPT, "run", self.name, "kubectl", *map(str, arguments)],
                                capture_output=True, text=True, timeout=300, **options)
        assert not check or result.returncode == 0, result.stderr
        return result


class Report:
    """What `berth run` printed."""

    def __init__(self, result):
        self.stdout, self.stderr = result.stdout, result.stderr
        output, _, table = ("\n" + self.stdout).rpartition("\n\n")
        self.lines = [(title.rstrip(), text) for line in output.split("\n")[1:]
                      for title, _, text in [line.partition(" | ")]]
        rows = [line.rsplit(maxsplit=4) for line in table.splitlines()[1:]]
        self.summary = {name: (node, cpu, outcome) for name, node, cpu, outcome, _ in rows}

    def result(self, name):
        return self.summary[name][2]

    def output(self, title):
        """A step's lines, without the echo of its commands."""
        return [text for own, text in self.lines if own == title and not text.startswith("+ ")]

    def steps(self, name):
        """The steps of a pipeline that printed anything, in order."""
        return list(dict.fromkeys(title.removeprefix(name + "/") for title, _ in self.lines
                                  if title.startswith(name + "/")))


class Pipelines(Berth):
    """`berth run`, with a namespace of its own on a lab, and no way to any other cluster."""

    def __init__(self, directory, lab):
        super().__init__(directory)
        self.lab = lab
        self.namespace = f"kb{next(_numbers)}"
        self.core = f"/api/v1/namespaces/{self.namespace}"
        self.jobs = f"/apis/batch/v1/namespaces/{self.namespace}/jobs"
        lab.api("POST", "/api/v1/namespaces", {"metadata": {"name": self.namespace}})
        eventually(lambda: lab.api("GET", f"{self.core}/serviceaccounts")["items"], "an account")
        self.configure()

    def configure(self, user=None, cluster=None):
        """Writes ~/.kube/config. A value of None leaves a key of the cluster out."""
        cluster = {"server": f"https://{HOST}:{PORT}",
                   "certificate-authority": str(self.lab.certificate), **(cluster or {})}
        return self.write(".kube/config", {
            "current-context": "lab",
            "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "me",
                                                     "namespace": self.namespace}}],
            "clusters": [{"name": "lab", "cluster": {key: value for key, value in cluster.items()
                                                     if value is not None}}],
            "users": [{"name": "me", "user": user or {"token": TOKEN}}]})

    def start(self, *arguments, prefix=(), **options):
        return super().start(*arguments, prefix=[*self.lab.inside, *prefix], **options)

    def save(self, *documents):
        return self.write(".drone.yml", yaml.safe_dump_all(documents, sort_keys=False))

    def pipelines(self, *documents, flags=(), **options):
        self.save(*documents)
        patience = [f"{flag}=4m" for flag in DEADLINES if flag not in flags]
        return Report(self.run("run", *patience, *flags, **options))

    def objects(self):
        """The Jobs, pods and Secrets in the namespace, by kind."""
        paths = {"Job": self.jobs, "Pod": f"{self.core}/pods", "Secret": f"{self.core}/secrets"}
        return {kind: items for kind, path in paths.items()
                if (items := self.lab.api("GET", path)["items"])}

    def await_empty(self):
        eventually(lambda: not self.objects(), "the namespace to be empty")
