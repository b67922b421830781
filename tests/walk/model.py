"""What a stack should be. A stack is a dict of Service by name, as a file or as deployed."""

from dataclasses import dataclass, field, replace

from harness.lab import REGISTRY

NAMES = ("a", "b", "c", "d")
MODES = ("replicated", "global", "replicated-job", "global-job")
IMAGE_CPUS = {"multi": {"x86_64", "aarch64", "i686"}, "x86": {"x86_64", "i686"},
              "1": {"x86_64"}, "armonly": {"aarch64"}}
CONTENTS = ("first", "second", "third")
PATHS = {"secret": "/run/secrets/key", "config": "/settings"}

# Only a task with the fault "crash" is ever reported as running.
FAULTS = {
    "missing": {"command": ["/missing"]},
    "unhealthy": {"command": ["false"], "healthcheck": {"test": ["CMD", "false"]}},
    "crash": {"command": ["false"]},
}


@dataclass(frozen=True)
class Service:
    mode: str = "replicated"
    image: str = "multi"
    version: int = 0  # in the environment
    replicas: int = 1
    constraint: str = ""
    per_node: int = 0
    label: str = "x"
    network: str = "host"  # or "overlay", "host port" or "ingress port"
    port: int = 0  # added to the service's first port
    order: str = "stop-first"
    parallelism: int = 0
    secret: str = ""  # the content, if it has one
    config: str = ""
    fault: str = ""
    failure_action: str = "continue"
    # The swarm's CPUs when berth last planned it. With any other, its placement may change.
    planned_for: frozenset = field(default=frozenset(), compare=False)

    @property
    def is_job(self):
        return self.mode.endswith("job")

    @property
    def is_global(self):
        return self.mode.startswith("global")

    def normalized(self):
        """Without the values that mean nothing in its mode, so that == compares meaning."""
        changes = {}
        if self.is_job:
            changes.update(network="host", order="stop-first", parallelism=0,
                           failure_action="continue", replicas=max(self.replicas, 1))
        if self.is_global:
            changes.update(replicas=1, per_node=0)
        if self.is_job or not self.network.endswith("port"):
            changes.update(port=0)
        return replace(self, **changes)

    def fits(self, nodes):
        """Whether all of its tasks can run on these nodes, and be updated there."""
        count = sum(node.usable and node.cpu in IMAGE_CPUS[self.image] and
                    node.meets(self.constraint) for node in nodes.values())
        limit = 1 if self.network == "host port" else self.per_node
        if not count or (limit and self.order == "start-first"):
            return False
        return self.mode != "replicated" or not limit or self.replicas <= count * limit

    def fits_as_it_is(self, nodes):
        """The same with no help from berth: Docker's name for i686 matches no node."""
        return self.fits({key: node for key, node in nodes.items()
                          if node.cpu != "i686" or node.cpu in self.planned_for})


def differences(one, other):
    return {name for name in {*one, *other} if one.get(name) != other.get(name)}


def broken(stack):
    return {name for name, service in stack.items() if service.fault}


def published_port(name, service):
    return 8000 + 10 * NAMES.index(name) + service.port


def _deploy(service):
    deploy = {
        "mode": service.mode,
        "labels": {"label": service.label},
        "endpoint_mode": "vip" if service.network == "ingress port" else "dnsrr",
        "placement": {"constraints": [service.constraint] if service.constraint else []},
        "restart_policy": {"condition": "on-failure" if service.is_job else "any",
                           "delay": "700ms" if service.fault else "50ms"},
    }
    if not service.is_global:
        deploy["replicas"] = service.replicas
    if service.per_node:
        deploy["placement"]["max_replicas_per_node"] = service.per_node
    if not service.is_job:
        # Swarm must see a bad release fail, however slow the machine is.
        monitor = "60s" if service.fault and service.failure_action != "continue" else "50ms"
        deploy["update_config"] = {"order": service.order, "parallelism": service.parallelism,
                                   "failure_action": service.failure_action, "monitor": monitor}
        deploy["rollback_config"] = {"parallelism": 0, "monitor": "50ms"}
    return deploy


def _service(name, service):
    entry = {
        "image": f"{REGISTRY}/box:{service.image}",
        "command": ["true"] if service.is_job else ["sleep", "86400"],
        "stop_signal": "SIGKILL",
        "environment": {"VERSION": str(service.version)},
        "networks": ["host" if service.network.startswith("host") else "overlay"],
        "deploy": _deploy(service),
        **FAULTS.get(service.fault, {}),
    }
    if service.network.endswith("port"):
        entry["ports"] = [{"target": 80, "published": published_port(name, service),
                           "mode": service.network.split()[0]}]
    for kind, path in PATHS.items():
        if getattr(service, kind):
            entry[f"{kind}s"] = [{"source": f"{name}-{kind}", "target": path}]
    return entry


def files(stack):
    """The stack file and the files that it refers to, by name."""
    top = {"version": "3.9", "services": {}, "secrets": {}, "configs": {},
           "networks": {"host": {"external": True, "name": "host"}, "overlay": {}}}
    found = {"stack.yml": top}
    for name, service in sorted(stack.items()):
        top["services"][name] = _service(name, service)
        for kind in PATHS:
            if content := getattr(service, kind):
                top[f"{kind}s"][f"{name}-{kind}"] = {"file": f"{name}-{kind}"}
                found[f"{name}-{kind}"] = content
    return found
