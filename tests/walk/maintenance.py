"""Steps with the verbs of an ordinary day: canaries, scale, rebalance, drain and activate."""

from collections import Counter
from dataclasses import replace

from walk import by_hand, checks, edits, model, releases
from walk.checks import expect
from walk.walk import PATIENCE, STACK

WRITE = ("--yes", "--timeout", f"{PATIENCE}s")


def _write(walk, *arguments):
    status, report = walk.run(*arguments, *WRITE)
    expect(status == 0, f"exit {status}: {report['problems']}")
    return report


def _check_tasks(walk, planned):
    walk.settle()
    checks.tasks_went_as_planned(planned, walk.before, walk.view, model.broken(walk.deployed))


def _start_canary(walk):
    """Of a service that is given enough tasks for one. It must be at rest when berth exits."""
    walk.file = edits.repaired(walk.file, walk.nodes)
    name = walk.random.choice(sorted(walk.file))
    if name not in walk.deployed or len(walk.view.live(name)) < 2 or walk.file != walk.deployed:
        walk.file[name] = edits.fitted(
            replace(walk.file[name], mode="replicated", replicas=2).normalized(), walk.nodes)
    walk.apply()

    walk.file[name] = replace(walk.file[name], version=10 + len(walk.taken))
    walk.save_files()
    report = _write(walk, "apply", "-c", "stack.yml", "--canary", 1, STACK)
    planned = checks.planned_tasks(report)
    expect(planned.keys() == {name} and planned[name]["restart"] == 1, f"the plan has {planned}")
    walk.before, walk.view = walk.view, walk.look()
    checks.tasks_went_as_planned(planned, walk.before, walk.view, set())
    waiting = [service["name"] for service in walk.run("status", STACK)[1]["services"]
               if service["canary"] and service["state"] == "ready"]
    expect(waiting == [f"{STACK}_{name}"], f"status has the canaries {waiting}")
    wanted = walk.file_as_planned()
    walk.note_revision(wanted, report)
    walk.deployed, walk.is_fresh = wanted, False


def promote(walk):
    _start_canary(walk)
    walk.write(("promote",), walk.deployed)


def roll_back(walk):
    _start_canary(walk)
    # A rollback also undoes failures just before, and what those found may no longer fit.
    if releases.can_roll_back(walk):
        releases.rollback(walk)
    else:
        walk.write(("promote",), walk.deployed)


def scalable(walk):
    """A write would hide that Swarm gave up on a service's last update."""
    given_up = walk.history[-1].given_up if walk.history else ""
    return [name for name in by_hand.editable(walk, ["replicated"]) if name != given_up]


def scale(walk):
    name = walk.random.choice(scalable(walk))
    new = edits.edited(walk.random, walk.deployed[name], walk.nodes, ["replicas"])
    report = _write(walk, "scale", STACK, f"{name}={new.replicas}")
    walk.deployed[name] = new
    _check_tasks(walk, checks.planned_tasks(report))


def rebalance(walk):
    name = walk.random.choice(scalable(walk))
    _check_tasks(walk, checks.planned_tasks(_write(walk, "rebalance", "--only", name, STACK)))
    counts = Counter(task["NodeID"] for task in walk.view.live(name))
    service = walk.deployed[name]
    shares = [counts[node.id] for node in walk.nodes.values()
              if replace(service, replicas=1).fits({node.id: node})]
    expect(not shares or max(shares) - min(shares) < 2, f"{name} is spread as {shares}")


def set_availability(walk, number, verb):
    node = next(node for node in walk.nodes.values() if node.number == number)
    report = _write(walk, "cluster", verb, "-H", walk.swarm.host(), "--force", node.id)
    _check_tasks(walk, checks.planned_moves(report))
    expect(walk.nodes[node.id].usable == (verb == "activate"), f"it is {walk.nodes[node.id]}")
