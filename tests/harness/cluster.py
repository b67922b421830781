"""A cluster file over a lab of bare engines."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

from harness.berth import Berth
from harness.lab import EngineError, Lab, eventually


class BareLab(Lab):
    """Engines in no swarm, which a test may stop and start."""

    def __init__(self, size=1, arches=()):
        super().__init__(size, arches, form=False)
        self.stopped = set()

    def stop(self, node, signal="TERM"):
        super().stop(node, signal)
        self.stopped.add(node)

    def start(self, node, dockerd_flags=""):
        self.environment["LAB_DOCKERD_FLAGS"] = dockerd_flags
        super().start(node)
        self.stopped.discard(node)

    def swarm(self, node):
        return self.api("GET", "/info", node=node)["Swarm"]

    def states(self):
        return [self.swarm(node)["LocalNodeState"] for node in range(1, self.size + 1)]

    def nodes(self, through=1):
        """The swarm's nodes by their number in the lab. Empty while there is no leader."""
        try:
            return {int(node["Description"]["Hostname"].removeprefix("node")): node
                    for node in self.api("GET", "/nodes", node=through)}
        except EngineError:
            return {}

    def roles(self, through=1):
        return {number: node.get("ManagerStatus", {}).get("Reachability", "worker")
                for number, node in self.nodes(through).items()}

    def await_loss(self, node, through):
        def lost():
            found = self.nodes(through).get(node)
            return found and found["Status"]["State"] != "ready" and (
                found.get("ManagerStatus", {}).get("Reachability") != "reachable")
        eventually(lost, f"the swarm to miss node {node}")

    def _reset(self, node):
        if node not in self.stopped:
            try:
                return self.api("POST", "/swarm/leave?force=1", node=node)
            except EngineError as error:
                if "not part of a swarm" in str(error):
                    return
                # A manager whose peers have just left can hang in leaving.
                assert "context deadline exceeded" in str(error)
            self.stop(node, "KILL")
        shutil.rmtree(self.directory / str(node) / "data" / "swarm", ignore_errors=True)
        self.start(node)

    def disband(self):
        with ThreadPoolExecutor(self.size) as pool:
            list(pool.map(self._reset, range(1, self.size + 1)))


class Cluster(Berth):
    """`file` is saved as cluster.yml before each command. Engine I is the node nI."""

    def __init__(self, directory, lab):
        super().__init__(directory)
        self.lab = lab
        self.file = {"nodes": {}}

    @property
    def nodes(self):
        return self.file["nodes"]

    def add(self, number, role="worker", **keys):
        self.nodes[f"n{number}"] = {"host": self.lab.host(number), "role": role,
                                    "advertise": f"192.0.2.1{number}", **keys}

    def command(self, verb, *arguments, **options):
        self.write("cluster.yml", self.file)
        result = self.run("cluster", verb, "-f", "cluster.yml", *arguments, **options)
        printed = result.stdout + result.stderr
        assert verb == "token" or not any(
            mark in printed for mark in ("SWMTKN", "SWMKEY", "PRIVATE KEY")), printed
        return result

    def json(self, verb, *arguments, **options):
        return json.loads(self.command(verb, "--json", *arguments, **options).stdout)

    def changes(self, *arguments, **options):
        return {change["name"]: change["action"]
                for change in self.json("plan", *arguments, **options)["changes"]}

    def errors(self, verb, *arguments, **options):
        """The errors of a command that must fail, by what they are about."""
        return {problem["name"]: problem["message"]
                for problem in self.json(verb, *arguments, status=1, **options)["problems"]
                if problem["severity"] == "error"}

    def apply(self, *arguments, **options):
        return self.command("apply", "--yes", *arguments, **options)

    def assert_settled(self, *arguments, **options):
        self.command("plan", "--detailed-exitcode", *arguments, **options)
