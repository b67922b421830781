"""The kinds of step."""

from dataclasses import dataclass
from functools import partial
from typing import Callable

from walk import by_hand, maintenance, model, nodes, releases


@dataclass(frozen=True)
class Step:
    name: str
    weight: float
    take: Callable
    is_possible: Callable = lambda walk: True


def _on_node(name, weight, take, candidates):
    return Step(name, weight, lambda walk: take(walk, walk.random.choice(candidates(walk))),
                candidates)


def _edit(name, weight, *keys):
    return Step(name, weight, partial(releases.edit_key, keys=keys))


def _bad(name, weight, *flags, action=None):
    return Step(name, weight, partial(releases.bad_release, flags=flags, action=action),
                partial(releases.victims, jobs=not action))


FIRST_STEPS = (
    Step("create", 1, releases.create),
    Step("take over a new stack", 1, by_hand.take_over_new),
)

# A step that mends something is heavy, so that the walk spends most of its time on a whole swarm.
STEPS = (
    Step("edit", 14, releases.edit),
    _edit("edit content", 7, "secret", "config"),
    _edit("edit placement", 7, "image", "constraint", "replicas", "per_node"),
    _edit("edit mode", 2, "mode"),
    Step("add a service", 4, releases.add, lambda walk: len(walk.file) < len(model.NAMES)),
    Step("prune a service", 3, releases.prune, lambda walk: len(walk.file) > 2),
    Step("apply again", 4, releases.apply_again, releases.is_applied),
    Step("unplaceable release", 1, releases.unplaceable),
    _bad("bad release", 1, action="continue"),
    _bad("bad release, paused", 1.5, action="pause"),
    _bad("bad release, rolled back", 1.5, action="rollback"),
    _bad("bad release, atomic", 2.5, "--atomic"),
    _bad("bad release, detached", 1.5, "--detach"),
    Step("fix", 40, releases.fix, lambda walk: model.broken(walk.deployed)),
    Step("rollback", 6, releases.rollback, releases.can_roll_back),
    Step("rollback --to", 5, releases.rollback_to, releases.revisions_to_return_to),
    Step("canary, promoted", 2.5, maintenance.promote),
    Step("canary, rolled back", 2.5, maintenance.roll_back),
    Step("scale", 3, maintenance.scale, maintenance.scalable),
    Step("rebalance", 3, maintenance.rebalance, maintenance.scalable),
    Step("kill berth", 3, releases.kill_berth, lambda walk: not model.broken(walk.deployed)),
    Step("take over again", 2, by_hand.take_over_again, by_hand.can_deploy_again),
    Step("update by hand", 4, by_hand.update, by_hand.editable),
    Step("scale by hand", 3, by_hand.scale, partial(by_hand.editable, modes=["replicated"])),
    Step("remove a service by hand", 1.5, by_hand.remove, lambda walk: walk.deployed),
    Step("kill a container", 2, by_hand.kill_container, by_hand.killable),
    _on_node("join", 5, nodes.join, nodes.outside),
    _on_node("join by hand", 5, nodes.join_by_hand, nodes.outside),
    _on_node("remove a node", 1, nodes.remove, nodes.spare_workers),
    _on_node("remove a node by hand", 0.7, nodes.remove_by_hand, nodes.spare_workers),
    _on_node("relabel", 3, nodes.relabel, nodes.up),
    _on_node("relabel by hand", 2, nodes.relabel_by_hand, nodes.up),
    _on_node("drain", 2.5, nodes.drain, nodes.spare_active),
    _on_node("drain by hand", 1.5, nodes.drain_by_hand, nodes.spare_active),
    _on_node("activate", 9, nodes.activate, nodes.drained),
    _on_node("activate by hand", 6, nodes.activate_by_hand, nodes.drained),
    _on_node("drain by verb", 2, partial(maintenance.set_availability, verb="drain"),
             nodes.spare_active),
    _on_node("activate by verb", 8, partial(maintenance.set_availability, verb="activate"),
             nodes.drained),
    _on_node("kill an engine", 1, nodes.kill_engine, nodes.spare_workers),
    _on_node("start an engine", 15, nodes.start_engine, nodes.stopped),
)


# By the first word of some steps, a step after which they are possible.
OPENERS = {"activate": "drain by hand", "join": "remove a node by hand"}


def openers(wanted):
    names = {OPENERS.get(step.name.split()[0]) for step in wanted}
    return [step for step in STEPS if step.name in names]


def choose(walk, first, among):
    """One of the steps that are possible now, or None."""
    possible = [step for step in among if step.is_possible(walk)] if walk.taken else first
    if not possible:
        return None
    return walk.random.choices(possible, [step.weight for step in possible])[0]
