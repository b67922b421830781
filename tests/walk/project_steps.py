"""The kinds of step in the walk of a project."""

import itertools
import signal
from dataclasses import replace

from harness.proxy import Proxy
from walk import model
from walk.checks import expect
from walk.project import BASE, KEYS, SERVICE, SUFFIXES, Release
from walk.steps import Step


def _environment(walk):
    return walk.random.choice(sorted(SUFFIXES))


def _running(walk):
    """The environments in which all stacks of the file run, and no others."""
    return [name for name in sorted(SUFFIXES) if walk.deployed[name].keys() == walk.file.keys()]


def _add(walk, key):
    shares = key == BASE or walk.random.random() < 0.6
    token = walk.file[BASE].token if key != BASE else model.CONTENTS[0]
    image = walk.random.choice(sorted(model.IMAGE_CPUS))
    walk.file[key] = Release(model.Service(image=image), token if shares else "")
    walk.after[key] = {other for other in KEYS[1:KEYS.index(key)] if walk.random.random() < 0.5}


def _edit_some(walk):
    for key in walk.random.sample(sorted(walk.file), 2):
        walk.edit(key, version=len(walk.taken),
                  image=walk.random.choice(sorted(model.IMAGE_CPUS)))


def _new_token(walk):
    token = walk.random.choice([each for each in model.CONTENTS if each != walk.file[BASE].token])
    walk.file = {key: replace(release, token=release.token and token)
                 for key, release in walk.file.items()}


def create(walk):
    for key in KEYS[:3]:
        _add(walk, key)
    walk.apply(_environment(walk))


def edit(walk):
    _edit_some(walk)
    walk.apply(_environment(walk))


def rotate(walk):
    _new_token(walk)
    walk.apply(_environment(walk))


def add(walk):
    _add(walk, walk.random.choice([key for key in KEYS if key not in walk.file]))
    walk.apply(_environment(walk))


def prune(walk):
    del walk.file[walk.random.choice(sorted(walk.file.keys() - {BASE}))]
    walk.apply(_environment(walk))


def apply_one(walk):
    """It gets the secret that `base` runs with, whatever the files say of that."""
    environment, key = walk.random.choice(_running(walk)), walk.random.choice(sorted(walk.file))
    _new_token(walk)
    walk.edit(key, version=len(walk.taken))
    deployed, release = walk.deployed[environment], walk.file[key]
    if release.token and key != BASE:
        release = replace(release, token=deployed[BASE].token)
    walk.write(environment, ["apply", key], {**deployed, key: release})


def bad_release(walk):
    environment, bad = walk.random.choice(_running(walk)), walk.random.choice(sorted(walk.file))
    for key in walk.file:
        walk.edit(key, version=len(walk.taken))
    walk.edit(bad, fault="missing")
    expected = {key: "rolled-back" if key == bad else
                "held-back" if bad in walk.earlier(key) else "applied" for key in walk.file}
    applied = {key: walk.file[key] for key in walk.file if expected[key] == "applied"}
    ended = walk.write(environment, ["apply", "--atomic"],
                       {**walk.deployed[environment], **applied}, status=1,
                       unsure=walk.file.keys() - applied)
    expect(ended == expected, f"the stacks ended as {ended}, not {expected}")
    walk.edit(bad, fault="")


def rollback(walk):
    environment = walk.random.choice(sorted(walk.before_last_run))
    walk.write(environment, ["rollback"], walk.before_last_run[environment])


def update_by_hand(walk):
    environment, key = walk.random.choice(_running(walk)), walk.random.choice(sorted(walk.file))
    walk.swarm.docker("service", "update", "--detach", "--no-resolve-image", "--label-add",
                      "label=by-hand", f"{key}{SUFFIXES[environment]}_{SERVICE}")
    walk.settle()
    release = walk.deployed[environment][key]
    walk.deployed[environment][key] = replace(
        release, service=replace(release.service, label="by-hand"))
    walk.before_last_run.pop(environment, None)


def kill_berth(walk):
    """Running the command again takes up the rest."""
    environment, last, writes = _environment(walk), walk.random.randint(0, 12), itertools.count()
    _edit_some(walk)
    _new_token(walk)
    walk.save_files()
    with Proxy(walk.swarm.socket()) as proxy:
        def forward_and_kill(request):
            reply = proxy.forward(request)
            if request.method != "GET" and next(writes) == last:
                process.kill()
            return reply

        proxy.handle = forward_and_kill
        with walk.berth.start("apply", "--yes", "--prune", "--env", environment, "-H",
                              proxy.host) as process:
            walk.log.append(f"$ berth apply, killed at write {last}\n{process.communicate()[1]}")
        proxy.await_idle()
    expect(process.returncode in (0, -signal.SIGKILL), f"exit {process.returncode}")
    for key in KEYS:
        walk.berth.run("unlock", key + SUFFIXES[environment])
    walk.settle()
    walk.write(environment, ["apply", "--prune"], dict(walk.file))


def destroy(walk):
    environment = walk.random.choice([name for name in sorted(SUFFIXES) if walk.deployed[name]])
    walk.write(environment, ["destroy"], {})


FIRST_STEPS = (Step("create a project", 1, create),)

STEPS = (
    Step("edit stacks", 6, edit),
    Step("rotate a shared secret", 4, rotate),
    Step("add a stack", 3, add, lambda walk: len(walk.file) < len(KEYS)),
    Step("prune a stack", 3, prune, lambda walk: len(walk.file) > 2),
    Step("apply one stack", 4, apply_one, _running),
    Step("bad release of one stack", 2, bad_release, _running),
    Step("rollback of a run", 8, rollback, lambda walk: walk.before_last_run),
    Step("label a stack by hand", 2, update_by_hand, _running),
    Step("kill berth in a project", 3, kill_berth),
    Step("destroy an environment", 1, destroy, lambda walk: any(walk.deployed.values())),
)
