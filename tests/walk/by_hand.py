"""Steps in which Docker's own client changes the stack, or a container dies."""

import base64
from dataclasses import replace

from harness.lab import eventually
from walk import edits, model
from walk.walk import STACK


def _stored_content(walk, name, kind):
    """What the swarm has under the name that Docker would use, and that Docker cannot change."""
    for item in walk.swarm.list(f"{kind}s", STACK):
        if item["Spec"]["Name"] == f"{STACK}_{name}-{kind}":
            if kind == "config":
                return base64.b64decode(item["Spec"]["Data"]).decode()
            return next(text for text in model.CONTENTS
                        if walk.swarm.secret_holds(item["ID"], text))
    return None


def _for_docker(walk, name, service):
    contents = {kind: _stored_content(walk, name, kind) or getattr(service, kind)
                for kind in model.PATHS if getattr(service, kind)}
    # A global service's update hangs at a node of the wrong CPU, unless it is all at once.
    pace = {"parallelism": 0, "order": "stop-first"} if service.is_global else {}
    return replace(service, version=10 + len(walk.taken), planned_for=frozenset(), **contents,
                   **pace)


def _docker_deploys(walk, stack):
    """And berth takes over."""
    walk.file = {name: _for_docker(walk, name, service) for name, service in stack.items()}
    walk.save_files()
    walk.docker("stack", "deploy", "--prune", "-c", walk.berth.directory / "stack.yml", STACK)
    walk.deployed = dict(walk.file)
    walk.settle()
    walk.check()
    walk.apply()


def take_over_new(walk):
    modes = ["replicated", "global", walk.random.choice(model.MODES)]
    _docker_deploys(walk, edits.new_stack(walk.random, walk.nodes, modes))


def can_deploy_again(walk):
    stack = edits.repaired(walk.deployed, walk.nodes)
    return stack and all(replace(service, planned_for=frozenset()).fits_as_it_is(walk.nodes)
                         for service in stack.values())


def take_over_again(walk):
    _docker_deploys(walk, edits.repaired(walk.deployed, walk.nodes))


def editable(walk, modes=("replicated", "global")):
    """Those whose rolling update can end, by the platforms that the live spec has."""
    cpus = {node.cpu for node in walk.nodes.values()}
    return [name for name in walk.ready() if walk.deployed[name].mode in modes and
            walk.deployed[name].fits(walk.nodes) and cpus <= walk.deployed[name].planned_for]


def update(walk):
    name = walk.random.choice(editable(walk))
    old = walk.deployed[name]
    new = edits.edited(walk.random, old, walk.nodes, ["version", "label", "constraint"])
    flags = ["--env-add", f"VERSION={new.version}", "--label-add", f"label={new.label}"]
    if new.constraint != old.constraint:
        flags += ["--constraint-rm", old.constraint] * bool(old.constraint)
        flags += ["--constraint-add", new.constraint] * bool(new.constraint)
    flags += ["--force"] * (walk.random.random() < 0.2)
    walk.docker("service", "update", "--detach", *flags, f"{STACK}_{name}")
    walk.deployed[name] = new
    walk.settle()


def scale(walk):
    name = walk.random.choice(editable(walk, ["replicated"]))
    new = edits.edited(walk.random, walk.deployed[name], walk.nodes, ["replicas"])
    walk.docker("service", "scale", "--detach", f"{STACK}_{name}={new.replicas}")
    walk.deployed[name] = new
    walk.settle()


def remove(walk):
    name = walk.random.choice(sorted(walk.deployed))
    walk.docker("service", "rm", f"{STACK}_{name}")
    del walk.deployed[name]
    walk.settle()


def killable(walk):
    return [task for name in walk.ready() for task in walk.view.live(name)]


def kill_container(walk):
    """The youngest, since the next apply waits for its successor to live as long."""
    task = max(killable(walk), key=lambda task: task["CreatedAt"])
    container = task["Status"]["ContainerStatus"]["ContainerID"]
    walk.log.append(f"killing the container of task {task['ID']}")
    walk.swarm.api("POST", f"/containers/{container}/kill", node=walk.nodes[task["NodeID"]].number)
    eventually(lambda: walk.swarm.api("GET", f"/tasks/{task['ID']}")["Status"]["State"] == "failed",
               "Swarm to see the task fail")
    walk.settle()
