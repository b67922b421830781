"""Sets up a case's cluster and state on a real swarm."""

import contextlib

from harness.berth import Stack
from harness.lab import eventually

LABELS = {"mixed": {"node1": "ssd", "node2": "hdd"}, "single": {}}


def update_node(lab, name, **members):
    node = lab.api("GET", f"/nodes/{name}")
    lab.api("POST", f"/nodes/{node['ID']}/update?version={node['Version']['Index']}",
            {**node["Spec"], **members})


@contextlib.contextmanager
def nodes_with(lab, member, values, usual):
    """Gives a member of some nodes' specs other values for a while."""
    try:
        for name, value in values.items():
            update_node(lab, name, **{member: value})
        yield
    finally:
        for name in values:
            update_node(lab, name, **{member: usual})


def availability(lab, values):
    return nodes_with(lab, "Availability", values, "active")


def labelled(lab, cluster):
    labels = {name: {"disk": disk} for name, disk in LABELS[cluster].items()}
    return nodes_with(lab, "Labels", labels, {})


def stack_of(given, directory, lab):
    """The stack of a step or a case, with its files written."""
    stack = Stack(directory, lab)
    stack.name, stack.file = given.stack, given.file
    given.write(stack)
    return stack


def deploy(step, directory, lab):
    stack = stack_of(step, directory, lab)
    with availability(lab, step.availability):
        if step.by == "docker":
            stack.docker_deploy(*step.options, cwd=directory, env=step.env)
        else:
            stack.apply(*step.options, env=step.env, prefix=lab.inside)


def clear(lab, name):
    """Tasks hold their ports and what they have reserved until they are gone."""
    def is_clear():
        lab.clear(name)
        return not lab.list("tasks", name) and not lab.list("networks", name)

    eventually(is_clear, f"the stack {name} to go")


@contextlib.contextmanager
def deployed(steps, directory, lab, *others):
    """Afterwards the steps' stacks are removed, and the `others`."""
    try:
        for number, step in enumerate(steps):
            deploy(step, directory / f"step{number}", lab)
        yield
    finally:
        for name in {*others, *(step.stack for step in steps)}:
            clear(lab, name)
