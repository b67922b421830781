"""What must hold after a step. Each check compares berth's word or the model with the engine."""

from collections import Counter
from pathlib import Path

from walk.model import IMAGE_CPUS, PATHS, broken, differences, published_port
from walk.states import State, has_fault, state_of, state_of_tasks

PLACEMENT_FIELDS = {"platform", "deploy.placement.constraints"}


class Miss(AssertionError):
    pass


def expect(holds, message):
    if not holds:
        raise Miss(message)


def _key(name):
    return name.partition("_")[2]


def service_changes(plan):
    return {_key(change["name"]): change for change in plan["changes"]
            if change["kind"] == "service"}


def planned_tasks(plan):
    """By service, how many tasks a plan of a stack starts, stops and restarts."""
    changes = service_changes(plan)
    expect(all("tasks" in change for change in changes.values()), "the plan counts no tasks")
    return {name: Counter(change["tasks"]) for name, change in changes.items()}


def planned_moves(plan):
    """The same for a plan of a cluster."""
    counts = {}
    for change in plan["changes"]:
        for entry in change.get("services", []):
            counts.setdefault(_key(entry["name"]), Counter()).update(
                start=entry["start"], stop=entry["stop"],
                restart=entry["move"] + entry["restart"])
    return counts


def _has_container(task):
    return bool(task["Status"].get("ContainerStatus", {}).get("ContainerID"))


def _tag(template):
    return template["ContainerSpec"]["Image"].partition("@")[0].rpartition(":")[2]


def tasks_went_as_planned(planned, before, after, excepted):
    old = {task["ID"] for task in before.tasks if _has_container(task)}
    for name in sorted({*planned, *before.services, *after.services} - excepted):
        gone = {task["ID"] for task in before.live(name)} - {
            task["ID"] for task in after.live(name)}
        new = {task["ID"] for task in after.tasks_of(name) if _has_container(task) and
               task["Status"]["State"] in ("running", "complete", "shutdown")} - old
        said = planned.get(name, Counter())
        expect((len(gone), len(new)) == (said["stop"] + said["restart"],
                                         said["start"] + said["restart"]),
               f"{name}: the plan said {dict(said) or 'nothing'}, but {len(gone)} tasks went "
               f"{sorted(gone)} and {len(new)} came {sorted(new)}")


def plan_has_the_differences(plan, wanted, deployed, nodes):
    """No more and no less, but for fitting a placement to CPUs that berth has not yet seen."""
    changes, differing = service_changes(plan), differences(wanted, deployed)
    expect(differing <= changes.keys(), f"the plan leaves out {sorted(differing - {*changes})}")
    cpus = {node.cpu for node in nodes.values()}
    for name in sorted(changes.keys() - differing):
        fields = {field["field"] for field in changes[name]["fields"]}
        expect(not cpus <= deployed[name].planned_for and fields <= PLACEMENT_FIELDS,
               f"{name} is as it should be, but the plan changes it: {changes[name]}")


def success_was_not_early(view, before, names):
    """`view` is from just after an exit with 0."""
    for name in sorted(names):
        expect(name in view.services, f"berth exited with 0, but {name} does not exist")
        state = state_of_tasks(view, name, before)
        expect(state in (State.READY, State.DEBATABLE),
               f"berth exited with 0, but {name} was {state.value}")


def status_agrees(status, view, before):
    said = {_key(service["name"]): service for service in status["services"]}
    expect(said.keys() == view.services.keys(), f"status lists {sorted(said)}")
    for name, service in said.items():
        state = state_of(view, name, before)
        expect(state is State.DEBATABLE or (service["state"] == "ready") == (state is State.READY),
               f"{name} is {state.value}, but status says {service['state']}: {service['summary']}")


def tasks_are_on_their_cpus(view):
    for task in view.tasks:
        node = view.nodes.get(task.get("NodeID"))
        if node and _has_container(task):
            expect(node.cpu in IMAGE_CPUS[_tag(task["Spec"])],
                   f"task {task['ID']} of the image {_tag(task['Spec'])} is on {node.cpu}")


def _spec_values(spec):
    template = spec["TaskTemplate"]
    placement = template.get("Placement", {})
    (mode, counts), = spec["Mode"].items()
    return {
        "mode": mode.lower().replace("job", "-job"),
        "replicas": counts.get("Replicas", counts.get("TotalCompletions", 1)),
        "image": _tag(template),
        "label": spec["Labels"]["label"],
        "per_node": placement.get("MaxReplicas", 0),
        "constraint": " ".join(text for text in placement.get("Constraints", [])
                               if not text.startswith("node.platform.")),
        "order": spec.get("UpdateConfig", {}).get("Order", "stop-first"),
        "version": int(template["ContainerSpec"]["Env"][0].removeprefix("VERSION=")),
    }


def specs_match(view, deployed):
    expect(view.services.keys() == deployed.keys(),
           f"the swarm has the services {sorted(view.services)}, not {sorted(deployed)}")
    for name, service in deployed.items():
        spec = view.services[name]["Spec"]
        for key, value in _spec_values(spec).items():
            expect(value == getattr(service, key),
                   f"{name}: {key} is {value!r}, not {getattr(service, key)!r}")
        ports = [port["PublishedPort"] for port in spec.get("EndpointSpec", {}).get("Ports", [])]
        expect(ports == [published_port(name, service)] * service.network.endswith("port"),
               f"{name} publishes {ports}")
        expect(has_fault(spec["TaskTemplate"]) == bool(service.fault),
               f"{name} runs {spec['TaskTemplate']['ContainerSpec']['Args']}")


def containers_hold_their_content(view, deployed):
    """What still runs of a bad release is from an earlier one, and was checked then."""
    for name in sorted(deployed.keys() - broken(deployed)):
        for task in view.live(name):
            root = Path(f"/proc/{task['Status']['ContainerStatus']['PID']}/root")
            expect((root / "bin/busybox").exists(), f"task {task['ID']} of {name} has no process")
            for kind, path in PATHS.items():
                file = root / path.lstrip("/")
                found, wanted = file.read_text() if file.exists() else "", getattr(
                    deployed[name], kind)
                expect(found == wanted,
                       f"task {task['ID']} of {name} has the {kind} {found!r}, not {wanted!r}")
