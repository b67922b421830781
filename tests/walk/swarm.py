"""A swarm of three CPUs, and what its manager says at one moment."""

from dataclasses import dataclass

from harness.cluster import BareLab
from harness.lab import eventually

CPUS = ("x86_64", "aarch64", "i686")
MANAGER, WORKERS = 1, (2, 3)
HEARTBEAT_SECONDS = 2  # a node is down after three missed ones


@dataclass(frozen=True)
class Node:
    id: str
    number: int
    cpu: str
    role: str
    zone: str
    availability: str
    is_up: bool

    @classmethod
    def of(cls, node):
        spec, description = node["Spec"], node["Description"]
        return cls(node["ID"], int(description["Hostname"].removeprefix("node")),
                   description["Platform"]["Architecture"], spec["Role"],
                   spec["Labels"].get("zone", ""), spec["Availability"],
                   node["Status"]["State"] == "ready")

    @property
    def usable(self):
        return self.is_up and self.availability == "active"

    def meets(self, constraint):
        if not constraint:
            return True
        operator = "==" if "==" in constraint else "!="
        key, value = (part.strip() for part in constraint.split(operator))
        own = {"node.role": self.role, "node.hostname": f"node{self.number}",
               "node.labels.zone": self.zone, "node.platform.os": "linux",
               "node.platform.arch": self.cpu}[key]
        return (own == value) == (operator == "==")


@dataclass
class View:
    nodes: dict  # by ID
    services: dict  # by their name in the file
    tasks: list

    def tasks_of(self, name):
        service = self.services.get(name, {})
        return [task for task in self.tasks if task["ServiceID"] == service.get("ID")]

    def live(self, name):
        return [task for task in self.tasks_of(name)
                if task["Status"]["State"] == task["DesiredState"] == "running"]

    def is_written_since(self, earlier, name):
        """Swarm raises a service's version by itself, so that does not tell."""
        def written(view):
            service = view.services.get(name, {})
            return [service.get("ID"), service.get("Spec"),
                    service.get("JobStatus", {}).get("JobIteration")]
        return written(self) != written(earlier)


class Swarm(BareLab):
    def __init__(self):
        super().__init__(arches=CPUS)

    def form_anew(self, workers):
        self.disband()
        self.api("POST", "/swarm/init", {
            "ListenAddr": "0.0.0.0:2377", "AdvertiseAddr": f"192.0.2.1{MANAGER}",
            "Spec": {"Dispatcher": {"HeartbeatPeriod": HEARTBEAT_SECONDS * 10**9}}})
        self.await_up(MANAGER)
        for number in workers:
            self.join(number)

    def join(self, number):
        self.api("POST", "/swarm/join", {
            "ListenAddr": "0.0.0.0:2377", "AdvertiseAddr": f"192.0.2.1{number}",
            "RemoteAddrs": [f"192.0.2.1{MANAGER}:2377"],
            "JoinToken": self.api("GET", "/swarm")["JoinTokens"]["Worker"]}, node=number)
        self.await_up(number)

    def await_up(self, number):
        eventually(lambda: any(node.number == number and node.is_up for node in self.members()),
                   f"node {number} to be ready")

    def members(self):
        return [Node.of(node) for node in self.api("GET", "/nodes")
                if node["Description"].get("Hostname")]

    def look(self, stack):
        """Reads again if a service changed while the tasks were read."""
        services = self.list("services", stack)
        while True:
            nodes, tasks = self.members(), self.list("tasks", stack)
            earlier, services = services, self.list("services", stack)
            if _versions(earlier) == _versions(services):
                return View({node.id: node for node in nodes},
                            {service["Spec"]["Name"].removeprefix(f"{stack}_"): service
                             for service in services}, tasks)

    def revisions(self, stack):
        """The numbers of the records that the swarm holds."""
        labels = (config["Spec"]["Labels"] for config in self.list("configs", stack))
        return sorted({int(each["berth.revision"]) for each in labels if "berth.revision" in each})


def _versions(services):
    return {service["ID"]: service["Version"]["Index"] for service in services}
