"""
Whether Swarm has more to do for a service, and how it has left it. This follows from the specs
and the nodes, never from how long nothing has happened, so it holds on a slow machine.
"""

from collections import Counter
from enum import Enum

from walk.model import FAULTS

ENDED = {"complete", "shutdown", "failed", "rejected", "orphaned"}
CRASH_LOOP = 3


class State(Enum):
    CHANGING = "changing"
    READY = "ready"
    NOT_READY = "not ready"
    DEBATABLE = "debatable"  # at rest, and berth may call it ready or not


def has_fault(template):
    return any(template["ContainerSpec"]["Args"] == fault["command"] for fault in FAULTS.values())


def _state(task):
    return task["Status"]["State"]


def _is_wanted(task):
    return task["DesiredState"] in ("ready", "running", "complete")


def _placement(service):
    return service["Spec"]["TaskTemplate"].get("Placement", {})


def _meets(service, node):
    return node.usable and all(map(node.meets, _placement(service).get("Constraints", [])))


def _has_platform(service, node):
    spellings = (None, node.cpu, {"x86_64": "amd64", "aarch64": "arm64"}.get(node.cpu))
    platforms = _placement(service).get("Platforms", [{}])
    return any(platform.get("Architecture") in spellings for platform in platforms)


def _is_current(service, task):
    if "JobStatus" in service:
        return task.get("JobIteration") == service["JobStatus"]["JobIteration"]
    ignored = {"Placement": None, "Runtime": None}
    return task["Spec"] | ignored == service["Spec"]["TaskTemplate"] | ignored


def _is_stopping(view, task):
    node = view.nodes.get(task.get("NodeID"))
    return node and node.is_up and _state(task) not in {*ENDED, "new", "pending"}


def _failures(service, tasks):
    """The most that one slot has had under the present spec."""
    counts = Counter(task.get("Slot") or task.get("NodeID") for task in tasks
                     if _state(task) in ("failed", "rejected") and _is_current(service, task))
    return max(counts.values(), default=0)


def _update_state(service):
    return service.get("UpdateStatus", {}).get("State", "")


def _faulty(service, tasks, written):
    if _update_state(service) == "paused":
        return State.NOT_READY
    if _failures(service, tasks) >= CRASH_LOOP and _update_state(service) != "updating":
        return State.NOT_READY
    return State.CHANGING if written else State.DEBATABLE


def _job(view, service, tasks, written):
    tasks = [task for task in tasks if _is_current(service, task)]
    done = [task for task in tasks if _state(task) == "complete"]
    open_tasks = [task for task in tasks if _is_wanted(task) and _state(task) != "complete"]
    able = {node.id for node in view.nodes.values()
            if _meets(service, node) and _has_platform(service, node)}
    if job := service["Spec"]["Mode"].get("ReplicatedJob"):
        if len(done) >= job["TotalCompletions"]:
            return State.READY
        return State.CHANGING if able and (written or open_tasks) else State.DEBATABLE
    if any(task["NodeID"] in able for task in open_tasks) or (
            written and able - {task["NodeID"] for task in done}):
        return State.CHANGING
    return State.READY if done and not open_tasks else State.DEBATABLE


def _global(view, service, running, pending):
    nodes = [node for node in view.nodes.values() if _meets(service, node)]
    able = sorted(node.id for node in nodes if _has_platform(service, node))
    if sorted(task["NodeID"] for task in running) != able or len(running + pending) != len(nodes):
        return State.CHANGING
    return State.NOT_READY if not running else State.DEBATABLE if pending else State.READY


def _replicated(view, service, running, pending):
    if len(running + pending) != service["Spec"]["Mode"]["Replicated"]["Replicas"]:
        return State.CHANGING
    ports = service["Spec"].get("EndpointSpec", {}).get("Ports", [])
    limit = (1 if any(port["PublishMode"] == "host" for port in ports)
             else _placement(service).get("MaxReplicas"))
    counts = Counter(task["NodeID"] for task in running)
    has_room = any(_meets(service, node) and _has_platform(service, node) and
                   (not limit or counts[node.id] < limit) for node in view.nodes.values())
    return State.READY if not pending else State.CHANGING if has_room else State.NOT_READY


def state_of_tasks(view, name, before):
    """By the tasks that Swarm wants. `before` is the last view in which it was at rest."""
    service, tasks = view.services[name], view.tasks_of(name)
    written = view.is_written_since(before, name)
    if has_fault(service["Spec"]["TaskTemplate"]):
        return _faulty(service, tasks, written)
    if "JobStatus" in service:
        return _job(view, service, tasks, written)

    wanted = [task for task in tasks if _is_wanted(task)]
    running = view.live(name)
    pending = [task for task in wanted if _state(task) == "pending" and task["Status"].get("Err")]
    if len(running + pending) != len(wanted) or not all(
            _is_current(service, task) and task["NodeID"] in view.nodes and
            _meets(service, view.nodes[task["NodeID"]]) for task in running):
        return State.CHANGING
    judge = _global if "Global" in service["Spec"]["Mode"] else _replicated
    state = judge(view, service, running, pending)
    if state is State.READY and _failures(service, tasks) > 1:
        return State.DEBATABLE  # until its task has outlived those that the walk has killed
    if state is State.READY and any(_state(task) == "rejected" and _is_current(service, task)
                                    for task in tasks):
        return State.DEBATABLE  # likewise: a node may reject a sound task that meets an update
    return state


def state_of(view, name, before):
    """Also waits for old tasks to stop, and for the end of an update that can end."""
    service, tasks = view.services[name], view.tasks_of(name)
    state = state_of_tasks(view, name, before)
    if has_fault(service["Spec"]["TaskTemplate"]):
        return state
    stopping = any(not _is_wanted(task) and _is_stopping(view, task) for task in tasks)
    hangs = any(_is_wanted(task) and _state(task) == "pending" for task in tasks)
    updating = _update_state(service) in ("updating", "rollback_started") and not hangs
    return State.CHANGING if stopping or updating else state


def changing(view, before):
    """The services that are not at rest, and the tasks that have outlived their service."""
    known = {service["ID"] for service in view.services.values()}
    return [*(name for name in view.services if state_of(view, name, before) is State.CHANGING),
            *(task["ID"] for task in view.tasks
              if task["ServiceID"] not in known and _is_stopping(view, task))]
