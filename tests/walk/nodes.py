"""Steps that change the swarm's nodes, by `berth cluster apply` or by hand."""

from harness.lab import eventually
from walk import checks, model
from walk.checks import expect
from walk.swarm import MANAGER, WORKERS
from walk.walk import PATIENCE

# The nodes that a step can choose from, by number.


def up(walk):
    return sorted(node.number for node in walk.nodes.values() if node.is_up)


def outside(walk):
    return sorted(set(WORKERS) - {node.number for node in walk.nodes.values()})


def stopped(walk):
    return sorted(walk.swarm.stopped)


def drained(walk):
    return [number for number in up(walk) if not _node(walk, number).usable]


def spare(walk):
    """Those without which some node still takes tasks."""
    usable = {node.number for node in walk.nodes.values() if node.usable}
    return [number for number in up(walk) if usable - {number}]


def spare_active(walk):
    return [number for number in spare(walk) if _node(walk, number).usable]


def spare_workers(walk):
    return [number for number in spare(walk) if number != MANAGER]


def _node(walk, number):
    return next(node for node in walk.nodes.values() if node.number == number)


def _other_zone(walk, number):
    return walk.random.choice([zone for zone in "ab" if zone != _node(walk, number).zone])


def _cluster_apply(walk, number, **keys):
    """Applies a file that has the nodes as they are, but for these keys of one of them."""
    roles = {number: "worker", **{node.number: node.role for node in walk.nodes.values()}}
    nodes = {f"n{each}": {"host": walk.swarm.host(each), "role": role,
                          "advertise": f"192.0.2.1{each}", **(keys if each == number else {})}
             for each, role in sorted(roles.items())}
    walk.berth.write("cluster.yml", {"nodes": nodes})
    walk.log.append(f"n{number} gets {keys}")

    refused, plan = walk.run("cluster", "plan", "--prune")
    flags = ["--prune", *["--force"] * refused]
    status, report = walk.run("cluster", "apply", "--yes", "--timeout", f"{PATIENCE}s", *flags)
    expect((status, report["result"]) == (0, "applied"), f"exit {status}: {report['problems']}")
    walk.settle()

    bad = model.broken(walk.deployed)
    lost = [name for name in sorted(walk.deployed.keys() - bad)
            if walk.before.live(name) and not walk.view.live(name)]
    expect(refused or not lost, f"{lost} lost every task, and the plan needed no --force")
    # A removal is also refused for one replica that finds no other node.
    short = keys.get("role") == "absent" and any(
        service.mode == "replicated" and len(walk.view.live(name)) < len(walk.before.live(name))
        for name, service in walk.deployed.items())
    expect(not refused or lost or short or bad, f"no service was lost, but: {plan['problems']}")
    checks.tasks_went_as_planned(checks.planned_moves(report if refused else plan), walk.before,
                                 walk.view, bad)
    status, plan = walk.run("cluster", "plan", "--prune")
    expect(status == 0 and not plan["changes"], f"a second plan of the cluster has {plan}")


def _update_by_hand(walk, number, *flags):
    walk.docker("node", "update", *flags, _node(walk, number).id)
    walk.settle()


def join(walk, number):
    _cluster_apply(walk, number, labels={"zone": walk.random.choice("ab")})


def join_by_hand(walk, number):
    walk.log.append(f"node {number} joins")
    walk.swarm.join(number)
    walk.settle()


def remove(walk, number):
    _cluster_apply(walk, number, role="absent")


def remove_by_hand(walk, number):
    walk.docker("swarm", "leave", node=number)
    walk.docker("node", "rm", "--force", _node(walk, number).id)
    walk.settle()


def relabel(walk, number):
    _cluster_apply(walk, number, labels={"zone": _other_zone(walk, number)})


def relabel_by_hand(walk, number):
    _update_by_hand(walk, number, "--label-add", f"zone={_other_zone(walk, number)}")


def drain(walk, number):
    _cluster_apply(walk, number, availability="drain")


def drain_by_hand(walk, number):
    _update_by_hand(walk, number, "--availability", "drain")


def activate(walk, number):
    _cluster_apply(walk, number, availability="active")


def activate_by_hand(walk, number):
    _update_by_hand(walk, number, "--availability", "active")


def kill_engine(walk, number):
    walk.log.append(f"killing engine {number}")
    walk.swarm.stop(number, "KILL")
    eventually(lambda: walk.swarm.nodes()[number]["Status"]["State"] == "down",
               f"the swarm to miss node {number}")
    walk.settle()


def start_engine(walk, number):
    walk.log.append(f"starting engine {number}")
    walk.swarm.start(number)
    walk.swarm.await_up(number)
    walk.settle()
