"""Sends the same generated operations to berth's manager and to an engine, and compares."""

import time
from collections import Counter

from harness.specs import MODES, Specs

NETWORK_MEMBERS = ("Name", "Attachable", "Internal", "Labels")

# An engine gives out ports and ends tasks after it has answered. For that long, it may say these.
PASSING = ("out of sequence", "in use by task", "is already in use by service")
PATIENCE = 10


def essence(collection, found):
    """What both must agree on. Times and versions are each one's own."""
    if collection == "networks":
        return {name: found.get("Spec", found).get(name) or None for name in NETWORK_MEMBERS}
    return {"Spec": found["Spec"], "PreviousSpec": found.get("PreviousSpec"),
            "JobIteration": found.get("JobStatus", {}).get("JobIteration")}


def fixed_ports(endpoint):
    return {(port["PublishedPort"], port["Protocol"], port["PublishMode"])
            for port in endpoint.get("Ports", []) if 0 < port.get("PublishedPort", 0) < 30000}


class Differential:
    """The engine's one node must be drained, so that no task starts."""

    def __init__(self, engine, manager, seed):
        self.engine, self.manager, self.specs = engine, manager, Specs(seed)
        self.known = {name: {} for name in ("services", "secrets", "configs", "networks")}
        self.outcomes = Counter()
        self.disagreements = []
        self.joined, self.left = {}, {}  # the IDs of networks, by service name

    def disagree(self, what, theirs, ours):
        self.disagreements.append(f"{str(what)[:3000]}\n  engine: {theirs}\n  berth:  {ours}")

    def send(self, side, verb, collection, stale=False, **arguments):
        if verb == "update":
            found = side.call("get", collection, reference=arguments["reference"]).body
            arguments["version"] = found["Version"]["Index"] if found and not stale else 0
        return side.call(verb, collection, **arguments)

    def both(self, verb, collection, **arguments):
        theirs = self.send(self.engine, verb, collection, **arguments)
        made = verb == "create" and theirs.body and (theirs.body.get("ID") or theirs.body["Id"])
        ours = self.send(self.manager, verb, collection, id=made or "", **arguments)
        deadline = time.monotonic() + PATIENCE
        while (theirs.status != ours.status and time.monotonic() < deadline and verb != "create"
               and any(phrase in theirs.message for phrase in PASSING)):
            time.sleep(0.02)
            theirs = self.send(self.engine, verb, collection, **arguments)

        self.outcomes[verb, collection, theirs.status] += 1
        if theirs.status != ours.status:
            self.disagree((verb, collection, arguments), theirs, ours)
        return theirs, ours

    def compare(self, collection, reference, cause, defaults=False):
        theirs, ours = (side.call("get", collection, reference=reference, defaults=defaults).body
                        for side in (self.engine, self.manager))
        if collection == "services" and theirs:
            self.note_networks(theirs["Spec"])
        theirs, ours = (found and essence(collection, found) for found in (theirs, ours))
        if theirs != ours:
            self.disagree(cause, theirs, ours)

    def note_networks(self, spec):
        name = spec["Name"]
        now = {entry["Target"] for entry in spec["TaskTemplate"].get("Networks", [])}
        self.left[name] = (self.left.get(name, set()) | self.joined.get(name, set())) - now
        self.joined[name] = now

    def await_ports(self, reference):
        """Until the engine has caught up with a service's ports, its old ones are in the way."""
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            service = self.engine.call("get", "services", reference).body
            if fixed_ports(service["Spec"].get("EndpointSpec", {})) == fixed_ports(
                    service["Endpoint"]):
                return True
            time.sleep(0.02)
        return False

    def reference(self, collection):
        """The name of an object, and one of the ways to refer to it."""
        known = self.known[collection]
        if not known or self.specs.random() < 0.05:
            return "absent", "absent"
        name = self.specs.choice(list(known))
        return name, self.specs.choice([name, known[name], known[name][:12]])

    def create(self, collection):
        spec = (self.specs.service(self.known) if collection == "services"
                else self.specs.network() if collection == "networks"
                else self.specs.file(collection))
        theirs, _ = self.both("create", collection, spec=spec)
        if theirs.body:
            self.known[collection][spec["Name"]] = id = theirs.body.get("ID") or theirs.body["Id"]
            self.compare(collection, id, spec)
            if collection == "services":
                self.await_ports(id)

    def update(self, collection):
        specs = self.specs
        name, reference = self.reference(collection)
        found = self.manager.call("get", collection, reference=reference).body
        if collection != "services":
            spec = {"Name": name, "Labels": specs.choice([{}, {"b": "2"}]),
                    **specs.choice([{}, {}, {"Data": specs.data()}])}
        elif found and specs.random() < 0.8:
            spec = specs.change(found["Spec"], self.known)
        else:
            spec = {**specs.service(self.known), "Name": name}
        spec.update(specs.pick([{}], [{"Name": "renamed"}, {"Mode": specs.pick(*MODES)}]))
        theirs, _ = self.both("update", collection, reference=reference, spec=spec,
                              stale=specs.random() < 0.05, rollback=specs.random() < 0.12)
        self.compare(collection, reference, spec)
        if collection == "services" and theirs.status == 200 and not self.await_ports(reference):
            # The engine is stuck: out of virtual IPs, or rolled back to a port that is taken.
            self.discard(collection, name, reference)

    def remove(self, collection):
        name, reference = self.reference(collection)
        # An update that hangs has replaced some tasks, and an engine picks those by chance. So
        # whether one is still on a network that its service has left is open: that service goes.
        for service, networks in self.left.items() if collection == "networks" else ():
            if self.known["networks"].get(name) in networks:
                collection, name, reference = "services", service, service
                break
        self.discard(collection, name, reference)

    def discard(self, collection, name, reference):
        if self.both("remove", collection, reference=reference)[0].status == 200:
            del self.known[collection][name]
            if collection == "services":
                del self.joined[name], self.left[name]

    def get(self, collection):
        name, reference = self.reference(collection)
        reference = self.specs.pick([reference], [name.upper()], 0.2)
        self.both("get", collection, reference=reference)
        self.compare(collection, reference, ("get", reference), defaults=True)

    def list(self, collection):
        name, reference = self.reference(collection)
        choices = [{}, {"name": [name[:2]]}, {"name": [name, "s1"]}, {"name": [name.upper()]},
                   {"id": [reference]}, {"label": ["a"]}, {"label": ["a=2", "b"]}, {"other": ["a"]},
                   {"name": [name], "label": ["a="]}]
        if collection == "services":
            choices += [{"mode": ["global", "replicated-job"]}, {"mode": ["replicated"]},
                        {"runtime": ["plugin"]}, {"name": [name], "id": [reference]}]
        filters = self.specs.choice(choices)
        theirs, ours = (sorted(item["ID"] for item in reply.body or [])
                        for reply in self.both("list", collection, filters=filters))
        if theirs != ours:
            self.disagree((collection, filters), theirs, ours)

    def change_node(self, collection):
        spec = {"Role": self.specs.pick(["manager", "Manager"], ["worker", "", "boss"], 0.3),
                "Availability": self.specs.pick(["drain"], ["", "off"]),
                "Labels": self.specs.choice([{}, {"a": "b"}])}
        reference = self.specs.pick(["node1"], ["absent"])
        if self.specs.random() < 0.2:
            self.both("remove", collection, reference=reference)
        else:
            self.both("update", collection, reference=reference, spec=spec,
                      stale=self.specs.random() < 0.1)
        self.compare(collection, "node1", spec)

    def run(self, count):
        """Stops at the first disagreement, after which the two no longer hold the same."""
        weights = {(self.create, "services"): 30, (self.update, "services"): 30,
                   (self.remove, "services"): 12, (self.get, "services"): 4,
                   (self.list, "services"): 4, (self.create, "networks"): 3,
                   (self.remove, "networks"): 2, (self.change_node, "nodes"): 1,
                   **{(operation, collection): weight for collection in ("secrets", "configs")
                      for operation, weight in [(self.create, 2.5), (self.update, 1.5),
                                                (self.remove, 1.5), (self.get, 0.5),
                                                (self.list, 1)]}}
        for operation, collection in self.specs.choices(list(weights), weights.values(), k=count):
            operation(collection)
            if self.disagreements:
                return
