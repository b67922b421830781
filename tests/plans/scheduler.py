"""Generated stacks, and whether a real scheduler places all of their tasks."""

import random

from harness.berth import Stack
from harness.lab import SLICES, STACK_LABEL, eventually
from harness.stall import STALLED_IMAGE

UNRESOLVED = ("--resolve-image", "never")
NETWORKS = {"host": {"external": True}}


def stalled(ports=(), **deploy):
    """On the host's network, since an overlay takes each node a second to set up and take down."""
    return {"image": STALLED_IMAGE, "deploy": deploy, "networks": ["host"],
            "ports": [{"target": 80, "published": port, "mode": "host"} for port in ports]}


def on(*constraints, **placement):
    return {"constraints": list(constraints), **placement}


def gpus(count, kind="gpu"):
    resource = {"discrete_resource_spec": {"kind": kind, "value": count}}
    return {"reservations": {"generic_resources": [resource]}}


def new_stack(directory, lab):
    stack = Stack(directory, lab)
    stack.file["networks"] = dict(NETWORKS)
    return stack


def clear(stack):
    """Tasks hold what they have reserved until they are gone."""
    stack.lab.clear(stack.name)
    eventually(lambda: not any(task["Spec"].get("Resources", {}).get("Reservations")
                               for task in stack.lab.list("tasks", stack.name)), "the tasks to go")


def is_placed(task):
    return task["Status"]["State"] not in ("new", "pending")


def is_refused(task):
    """A task of a global service has its node from the start, and is told only the reason."""
    return task["Status"]["State"] == "pending" and "Err" in task["Status"]


def generate_service(chance, number, memory):
    """An engine takes two seconds to let a task go, so stacks in a row claim different things."""
    deploy = chance.choice([{"mode": "global"}, *({"replicas": n} for n in (1, 1, 2, 2, 3, 4))])
    constraints = chance.choice([[]] * 9 + [
        ["node.role==worker"], ["node.labels.disk==ssd"], ["node.labels.disk!=ssd"],
        ["node.platform.arch==arm64"], ["node.platform.arch!=386", "node.role!=manager"],
        ["node.ip==192.0.2.12/31"], ["engine.labels.a==b"]])
    deploy["placement"] = on(*constraints, **chance.choice(
        [{}, {}, {"max_replicas_per_node": 2}, {"preferences": [{"spread": "node.labels.disk"}]}]))
    turn, tenths = number % len(SLICES), chance.choice([2, 3, 4, 6, 7])
    deploy["resources"] = [{"reservations": {"memory": str(memory * tenths // 10)}},
                           gpus(1 + tenths // 5), gpus(tenths, SLICES[turn])][min(turn, 2)]
    ports = chance.choice([[]] * 5 + [[7100 + number], [7001 + turn]])
    return {**stalled(ports=ports, **deploy),
            **chance.choice([{}] * 8 + [{"platform": "linux/386"}, {"platform": "linux/amd64"}])}


def is_placed_by_swarm(stack):
    """Waits until the scheduler has judged every task, and then for a last service after those."""
    def judged():
        tasks = {key: stack.tasks(key) for key in stack.services}
        counted = all(len(tasks[key]) == service["deploy"].get("replicas", len(tasks[key]))
                      for key, service in stack.services.items())
        final = all(is_placed(task) or is_refused(task) for own in tasks.values() for task in own)
        return counted and final and tasks

    stack.lab.api("POST", "/services/create", {
        "Name": stack.full("last"), "Labels": {STACK_LABEL: stack.name},
        "Mode": {"Global": {}}, "TaskTemplate": {"ContainerSpec": {"Image": STALLED_IMAGE},
                                                 "Placement": {"Platforms": [{"OS": "none"}]}}})
    eventually(lambda: sum(map(is_refused, stack.tasks("last"))) == 3, "the last service")
    return all(own and all(map(is_placed, own)) for own in eventually(judged, "a verdict").values())


def node_memory(lab):
    return lab.api("GET", "/nodes")[0]["Description"]["Resources"]["MemoryBytes"]


def deploy_neighbour(stack, **keys):
    """It holds a port and half the memory of node2."""
    memory = {"reservations": {"memory": str(node_memory(stack.lab) // 2)}}
    stack.services["one"] = {
        **stalled(ports=[7001], placement=on("node.hostname==node2"), resources=memory), **keys}
    stack.apply("--detach", *UNRESOLVED)
    eventually(lambda: any(map(is_placed, stack.tasks("one"))), "the neighbour's task")


def verdict(plan):
    severities = {problem["severity"] for problem in plan["problems"]}
    return "refused" if "error" in severities else "tight" if severities else "placed"


def trials(directory, lab, seed, count):
    """Yields each stack's services, the plan's verdict, and whether the scheduler placed them."""
    chance, memory = random.Random(seed), node_memory(lab)
    stacks = [new_stack(directory, lab) for _ in range(count)]
    try:
        for number, stack in enumerate(stacks):
            if number >= len(SLICES):
                clear(stacks[number - len(SLICES)])
            stack.file["services"] = {key: generate_service(chance, number, memory)
                                      for key in "abc"[:chance.randint(1, 3)]}
            foretold = verdict(stack.plan(*UNRESOLVED, status=None))
            stack.apply("--detach", "--force", *UNRESOLVED)
            placed = is_placed_by_swarm(stack)
            lab.clear(stack.name)
            yield stack.services, foretold, placed
    finally:
        for stack in stacks:
            clear(stack)


def check(results):
    """Returns how often each verdict was given."""
    counts = {"placed": 0, "refused": 0, "tight": 0}
    for services, foretold, placed in results:
        assert foretold in ("tight", "placed" if placed else "refused"), services
        counts[foretold] += 1
    return counts
