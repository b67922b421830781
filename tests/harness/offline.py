"""A cluster that a test describes, and plans for the stack "s" against it. No engine runs."""

import json
from pathlib import Path

from harness.lab import STACK_LABEL

SAMPLE = Path(__file__).parents[1] / "frozen" / "snapshot-1.json"
IMAGE = "box:1"


class Offline:
    """Starts with the three nodes and the predefined networks of the frozen snapshot."""

    def __init__(self, berth):
        self.berth = berth
        sample = json.loads(SAMPLE.read_text())
        self.nodes = sample["nodes"]
        self.cluster = {
            **sample, "secrets": [], "configs": [], "services": [], "tasks": [], "images": {},
            "networks": [network for network in sample["networks"]
                         if STACK_LABEL not in (network["Spec"]["Labels"] or {})]}

    def add_network(self, key, stack="s", **members):
        name = f"{stack}_{key}"
        self.cluster["networks"].append({"ID": f"id{name}", "Spec": {
            "Name": name, "Scope": "swarm", "Driver": "overlay", "Labels": {STACK_LABEL: stack},
            **members}})

    def add_service(self, key, network, replicas=1, stack="s"):
        """Its tasks run on the first node. Returns its spec."""
        name, labels = f"{stack}_{key}", {STACK_LABEL: stack}
        spec = {"Name": name, "Labels": labels, "Mode": {"Replicated": {"Replicas": replicas}},
                "TaskTemplate": {"ContainerSpec": {"Image": IMAGE, "Labels": labels},
                                 "Networks": [{"Target": f"{stack}_{network}", "Aliases": [key]}]}}
        self.cluster["services"].append({"ID": f"id{name}", "Version": {"Index": 1}, "Spec": spec})
        self.cluster["tasks"] += [
            {"ID": f"id{name}{slot}", "ServiceID": f"id{name}", "Slot": slot + 1,
             "NodeID": self.nodes[0]["ID"], "Spec": spec["TaskTemplate"],
             "DesiredState": "running", "Status": {"State": "running"}} for slot in range(replicas)]
        return spec

    def plan(self, services, networks, *arguments, api=141, status=0):
        self.berth.write("stack.yml", {"services": services, "networks": networks})
        self.berth.write("cluster.json", json.dumps({**self.cluster, "api": api}))
        return json.loads(self.berth.run(
            "plan", "-c", "stack.yml", "--json", "--snapshot", "cluster.json", "--resolve-image",
            "never", *arguments, "s", status=status).stdout)

    def errors(self, *arguments, **options):
        """The errors of a plan that must have some, each with its place in the file."""
        problems = self.plan(*arguments, status=1, **options)["problems"]
        errors = [problem for problem in problems if problem["severity"] == "error"]
        assert all(error["position"].startswith("stack.yml:") for error in errors)
        return "\n".join(error["message"] for error in errors)
