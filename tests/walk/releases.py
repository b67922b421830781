"""Steps in which berth changes the stack."""

import itertools
from dataclasses import replace

from harness.proxy import Proxy
from walk import checks, edits, history, model
from walk.checks import expect
from walk.states import has_fault
from walk.walk import APPLY, STACK


def _edit(walk, count, keys=tuple(edits.VALUES)):
    walk.file = edits.repaired(walk.file, walk.nodes)
    for _ in range(count):
        name = walk.random.choice(sorted(walk.file))
        walk.file[name] = edits.edited(walk.random, walk.file[name], walk.nodes,
                                       [walk.random.choice(keys)])


def _apply(walk):
    walk.apply(*walk.random.choice([(), (), (), ("--atomic",), ("--detach",)]))


def create(walk):
    walk.file = edits.new_stack(walk.random, walk.nodes, walk.random.sample(model.MODES, 3))
    walk.apply()


def edit(walk):
    _edit(walk, walk.random.randint(1, 3))
    _apply(walk)


def edit_key(walk, keys):
    _edit(walk, 1, keys)
    _apply(walk)


def add(walk):
    _edit(walk, 0)
    name = walk.random.choice([name for name in model.NAMES if name not in walk.file])
    walk.file[name] = edits.new_service(walk.random, walk.nodes,
                                        walk.random.choice(edits.VALUES["mode"]))
    _apply(walk)


def prune(walk):
    _edit(walk, 0)
    del walk.file[walk.random.choice(sorted(walk.file))]
    _apply(walk)


def is_applied(walk):
    return not walk.to_do and walk.file_fits()


def apply_again(walk):
    """Also after a bad release, which a second apply must not turn into a success."""
    with walk.no_writes() as environment:
        walk.apply(**environment)


def unplaceable(walk):
    _edit(walk, 1)
    good, name = dict(walk.file), walk.random.choice(sorted(walk.file))
    walk.file[name] = replace(good[name], constraint="node.labels.zone==none", replicas=1,
                              version=9)
    walk.save_files()
    with walk.no_writes() as environment:
        status, report = walk.run(*APPLY, "--yes", STACK, **environment)
    expect((status, report["result"]) == (1, "refused"), f"exit {status}, {report['result']}")
    walk.file = good
    walk.settle()


def victims(walk, jobs=True):
    """The services on which a bad release would show."""
    if model.broken(walk.deployed):
        return []
    return [name for name in walk.ready() if name in walk.file and
            walk.deployed[name].fits_as_it_is(walk.nodes) and walk.deployed[name].replicas and
            (jobs or not walk.deployed[name].is_job)]


def bad_release(walk, flags=(), action=None):
    random, found = walk.random, walk.deployed
    name = random.choice(victims(walk, jobs=not action))
    _edit(walk, random.randint(0, 1))
    faults = sorted(model.FAULTS.keys() - ({"crash"} if "--atomic" in flags else set()))
    walk.file[name] = replace(
        edits.edited(random, found[name], walk.nodes, ["secret", "config"]),
        fault=random.choice(faults),
        failure_action=action or random.choice(["continue", "pause", "rollback"])).normalized()
    if "--atomic" in flags:  # it can go back only to what fits the nodes
        flags = flags * all(service.fits_as_it_is(walk.nodes) for service in found.values())

    report = walk.apply(*flags)
    if "--detach" in flags and walk.file[name].failure_action != "continue":
        walk.history[-1].failed, walk.history[-1].given_up = True, name
    if "--atomic" in flags:
        expect(report["result"] == "rolled-back", f"the result is {report['result']}")
        back = history.restored(walk.deployed, found)
        walk.note_revision(back, report, cancels_from=walk.history[-1].number)
        walk.deployed, walk.file, walk.is_fresh = back, dict(back), False
    elif walk.file[name].failure_action == "rollback":
        expect(not has_fault(walk.view.services[name]["Spec"]["TaskTemplate"]),
               f"Swarm did not roll {name} back")
        walk.deployed[name], walk.is_fresh = found[name], False


def fix(walk):
    """Goes back to what ran before, or on to a new version."""
    _edit(walk, walk.random.randint(0, 1), ["version"])
    walk.apply(*walk.random.choice([(), ("--atomic",)]))


def _can_return_to(walk, target):
    left = history.restored(walk.deployed, target)
    return left and not model.broken(left) and all(
        service.fits_as_it_is(walk.nodes) for service in left.values())


def can_roll_back(walk):
    target, oldest = history.before_last_apply(walk.history)
    needed = {revision.number for revision in walk.history if revision.number >= oldest}
    return _can_return_to(walk, target) and needed <= set(walk.swarm.revisions(STACK))


def revisions_to_return_to(walk):
    kept = walk.swarm.revisions(STACK)
    return [revision for revision in walk.history[:-1]
            if revision.number in kept and _can_return_to(walk, revision.wanted)]


def _roll_back(walk, stack, number=0):
    wanted = history.restored(walk.deployed, stack)
    report = walk.write(("rollback", "--to", number) if number else ("rollback",), wanted)
    walk.note_revision(wanted, report, target=number,
                       cancels_from=history.cancels_from(walk.history, number))
    walk.deployed, walk.file = wanted, dict(wanted)


def rollback(walk):
    _roll_back(walk, history.before_last_apply(walk.history)[0])


def rollback_to(walk):
    revision = walk.random.choice(revisions_to_return_to(walk))
    _roll_back(walk, revision.wanted, revision.number)


def _apply_until_killed(walk, last_write, delivered):
    """Kills berth at one of its writes, which the engine gets or not."""
    writes = itertools.count(1)

    def handle(request):
        if request.method == "GET" or next(writes) < last_write:
            return proxy.forward(request)
        process.kill()
        if delivered:
            proxy.forward(request)

    walk.log.append(f"$ berth apply, killed at write {last_write}; delivered: {delivered}")
    with Proxy(walk.swarm.socket()) as proxy:
        proxy.handle = handle
        with walk.berth.start(*APPLY, "--yes", "--detach", STACK,
                              env={"DOCKER_HOST": proxy.host}) as process:
            walk.log.extend(process.communicate())
        proxy.await_idle()
    expect(process.returncode == -9, f"berth ended by itself, with {process.returncode}")


def kill_berth(walk):
    """Running the command again takes up the rest."""
    _edit(walk, 2)
    name = walk.random.choice(sorted(walk.file))
    walk.file[name] = replace(walk.file[name], version=10 + len(walk.taken))
    plan = walk.plan()
    # The first two writes take the lock and store the record.
    _apply_until_killed(walk, 2 + walk.random.randint(0, len(checks.service_changes(plan))),
                        walk.random.random() < 0.5)
    walk.berth.run("unlock", STACK)
    walk.settle()

    wanted, reached = walk.file_as_planned(), {}
    for name in walk.view.services:
        is_new = walk.view.is_written_since(walk.before, name)
        reached[name] = (wanted if is_new else walk.deployed)[name]
    walk.note_revision(wanted, plan, failed=reached != wanted, unfinished=True)
    walk.deployed = reached
    walk.check()
    walk.apply()
