"""A stack that is built from source, and a swarm of mixed CPUs for it."""

import base64
import json

from harness.berth import Stack
from harness.lab import IMAGE, PRIVATE_REGISTRY, REGISTRY, Lab, eventually

# The address tells which node built it.
DOCKERFILE = f"""\
FROM {IMAGE}
ARG TARGETPLATFORM
RUN echo $TARGETPLATFORM $(ip -o -4 addr show eth0 | grep -o '192.0.2.1.') >/origin
COPY page /www/index.html
"""
ORIGINS = {1: "linux/amd64 192.0.2.11", 2: "linux/arm64 192.0.2.12", 3: "linux/386 192.0.2.13"}


class BuildLab(Lab):
    """node1 is x86_64 and node2 aarch64. node3 is i686 and node4 aarch64, and they join later."""

    def __init__(self):
        super().__init__(arches=("x86_64", "aarch64", "i686", "aarch64"), form=False)

    def __enter__(self):
        super().__enter__()
        self.docker("swarm", "init", "--advertise-addr", "192.0.2.11")
        self.join(2)
        return self

    def state_of(self, node):
        return [listed["Status"]["State"] for listed in self.api("GET", "/nodes")
                if listed["Description"].get("Hostname") == f"node{node}"]

    def join(self, node):
        token = self.api("GET", "/swarm")["JoinTokens"]["Worker"]
        self.docker("swarm", "join", "--token", token, "192.0.2.11", node=node)
        eventually(lambda: self.state_of(node) == ["ready"], "the node to be ready")

    def leave(self, node):
        if self.state_of(node):
            self.docker("swarm", "leave", node=node)
            self.docker("node", "rm", "--force", f"node{node}")


class Source(Stack):
    """`web` runs on every node, and `worker` on one. Each has a folder of source."""

    def __init__(self, directory, lab):
        super().__init__(directory, lab)
        self.flags = ["--cluster", self.cluster_file()]
        login = {"auth": base64.b64encode(b"lab:lab-password").decode()}
        self.write(".docker/config.json", json.dumps({"auths": {PRIVATE_REGISTRY: login}}))
        self.add("web", mode="global")
        self.add("worker", placement={"constraints": ["node.platform.arch == amd64"]})

    def add(self, key, **deploy):
        self.write(f"{key}/Dockerfile", DOCKERFILE)
        self.write(f"{key}/page", f"{key} of {self.name}, one")
        self.services[key] = {"build": {"context": key, "network": "host"}, "deploy": deploy,
                              "networks": ["host"], "command": ["sleep", "1000"]}
        self.file["networks"] = {"host": {"external": True}}

    def use_registry(self):
        for key, service in self.services.items():
            service["image"] = f"{PRIVATE_REGISTRY}/{self.name}/{key}:latest"
        self.flags.append("--with-registry-auth")

    def start(self, *arguments, **options):
        return super().start(*arguments, prefix=self.lab.inside, **options)

    def command(self, verb, *arguments, **options):
        flags = self.flags[:2] if verb == "build" else ["--build", *self.flags]
        return super().command(verb, *flags, *arguments, **options)

    def images(self, *arguments):
        """The plan's changes to images, as (action, platforms)."""
        return sorted((change["action"], change["platforms"])
                      for change in self.plan(*arguments)["changes"] if change["kind"] == "image")

    def is_settled(self):
        return self.command("plan", "--detailed-exitcode").stdout == "No changes.\n"

    def on_nodes(self, key, path):
        """By node, a file in the service's running container."""
        found = {}
        for task in self.lab.running(self.full(key)).values():
            name = self.lab.api("GET", f"/nodes/{task['NodeID']}")["Description"]["Hostname"]
            container, node = task["Status"]["ContainerStatus"]["ContainerID"], int(name[-1])
            found[node] = self.lab.docker("exec", container, "cat", path, node=node).stdout.strip()
        return found

    def origins(self, key):
        """By node that runs the service, where the image for its CPU was built."""
        found, image = self.on_nodes(key, "/origin"), self.container_spec(key)["Image"]
        if "invalid/" in image:
            return found
        # Every engine of the lab is an x86_64 program, and would choose that part of an index.
        return {node: self.lab.docker(
            "run", "--rm", "--network=host", "--platform", ORIGINS[node].split()[0],
            image.replace(PRIVATE_REGISTRY, REGISTRY), "cat", "/origin").stdout.strip()
            for node in found}

    def pages(self, key="web"):
        return {page.split()[-1] for page in self.on_nodes(key, "/www/index.html").values()}

    def copies(self, node=1):
        return {name for image in self.lab.api("GET", "/images/json", node=node)
                for name in image["RepoTags"] or [] if f"invalid/{self.name}:" in name}
