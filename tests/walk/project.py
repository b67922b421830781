"""
A walk with a project in two environments on one swarm. Each stack has one service. The stack
`base` makes a secret, which some others use.
"""

import itertools
import time
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from harness.lab import STACK_LABEL
from walk import checks, model, states
from walk.checks import expect
from walk.swarm import WORKERS
from walk.walk import PATIENCE, BaseWalk

BASE = "base"
KEYS = (BASE, "p", "q", "r", "s")  # a stack comes only after those to its left
SUFFIXES = {"live": "", "test": "-t"}
SERVICE = "a"


@dataclass(frozen=True)
class Release:
    service: model.Service
    token: str  # the content of the shared secret, if it uses that


def _time(text):
    return datetime.strptime(f"{text[:-1]}{'' if '.' in text else '.0'}"[:26],
                             "%Y-%m-%dT%H:%M:%S.%f")


class ProjectWalk(BaseWalk):
    def __init__(self, swarm, directory, seed):
        super().__init__(swarm, directory, seed)
        self.file, self.after = {}, {}  # by key
        self.deployed = {environment: {} for environment in SUFFIXES}
        self.before_last_run = {}  # by environment, what a rollback brings back, if that is known
        swarm.form_anew(WORKERS)
        self.view = self.before = self.start = self.look()

    def look(self):
        return {key + suffix: self.swarm.look(key + suffix)
                for key, suffix in itertools.product(KEYS, SUFFIXES.values())}

    def settle(self):
        self.before, deadline = self.view, time.monotonic() + PATIENCE
        while True:
            self.view = self.look()
            left = [name for name, view in self.view.items()
                    if states.changing(view, self.before[name])]
            if not left:
                return
            expect(time.monotonic() < deadline, f"{left} did not come to rest")
            time.sleep(0.15)

    def earlier(self, key):
        """All stacks that `key` comes after."""
        direct = self.after.get(key, set()) & self.file.keys()
        if self.file[key].token and key != BASE:
            direct.add(BASE)
        return direct.union(*map(self.earlier, direct))

    def save_files(self):
        listed = self.random.sample(sorted(self.file), len(self.file))
        self.berth.write("berth.yml", {
            "name": "walk",
            "stacks": {key: {"files": f"{key}.yml",
                             "after": sorted(self.after.get(key, set()) & self.file.keys())}
                       for key in listed},
            "environments": {name: {"suffix": suffix} for name, suffix in SUFFIXES.items()}})
        for key, release in self.file.items():
            file = model.files({SERVICE: release.service})["stack.yml"]
            if release.token:
                file["services"][SERVICE]["secrets"] = ["token"]
                file["secrets"]["token"] = ({"file": "token"} if key == BASE else
                                            {"external": True, "name": f"{BASE}_token"})
            self.berth.write(f"{key}.yml", file)
        self.berth.write("token", self.file[BASE].token)

    def write(self, environment, arguments, outcome, status=0, unsure=()):
        """
        Runs a verb that should leave `outcome` deployed, and returns how each stack ended.
        The tasks of the `unsure` stacks need not go as planned.
        """
        self.save_files()
        exited, report = self.run(*arguments, "--env", environment, "--yes", "--timeout",
                                  f"{PATIENCE}s", BERTH_STABILITY_WATCH="200ms")
        expect(exited == status, f"exit {exited}: {report['problems']}")
        self.settle()
        for name, view in self.view.items():
            own = {"changes": [change for change in report["changes"] if change["stack"] == name]}
            if name not in (key + SUFFIXES[environment] for key in unsure):
                checks.tasks_went_as_planned(checks.planned_tasks(own), self.before[name], view,
                                             set())
        self.deployed[environment] = outcome
        self.before_last_run.pop(environment, None)
        return {stack["name"].removesuffix(SUFFIXES[environment]): stack["result"]
                for stack in report["stacks"]}

    def apply(self, environment):
        before = self.deployed[environment]
        self.write(environment, ["apply", "--prune"], dict(self.file))
        self.check_order(environment)
        if before.keys() == self.file.keys() and before != self.file:
            self.before_last_run[environment] = before

    def check_order(self, environment):
        """No new task was made before the new tasks of each earlier stack ran."""
        def new_tasks(key):
            name = key + SUFFIXES[environment]
            old = {task["ID"] for task in self.before[name].tasks}
            return [task for task in self.view[name].live(SERVICE) if task["ID"] not in old]

        for key in self.file:
            for other in self.earlier(key):
                for later, first in itertools.product(new_tasks(key), new_tasks(other)):
                    expect(_time(later["CreatedAt"]) > _time(first["Status"]["Timestamp"]),
                           f"{key} did not wait for {other}")

    def check(self):
        for environment, deployed in self.deployed.items():
            for key in KEYS:
                self.check_stack(self.view[key + SUFFIXES[environment]], deployed.get(key))
            self.check_plan(environment)
        owners = {(labels[STACK_LABEL], labels["berth.environment"])
                  for config in self.swarm.api("GET", "/configs")
                  if "berth.project" in (labels := config["Spec"]["Labels"])}
        expect(owners == {(key + SUFFIXES[environment], environment)
                          for environment, deployed in self.deployed.items() for key in deployed},
               f"the project owns {sorted(owners)}")

    @staticmethod
    def check_stack(view, release):
        checks.specs_match(view, {SERVICE: release.service} if release else {})
        checks.tasks_are_on_their_cpus(view)
        for task in view.live(SERVICE):
            file = Path(f"/proc/{task['Status']['ContainerStatus']['PID']}/root/run/secrets/token")
            found = file.read_text() if file.exists() else ""
            expect(found == release.token, f"task {task['ID']} has {found!r}, not {release}")

    def check_plan(self, environment):
        self.save_files()
        with self.no_writes() as variables:
            status, plan = self.run("plan", "--prune", "--env", environment, **variables)
        expect(status == 0, f"the plan is refused: {plan['problems']}")
        changed = {change["stack"].removesuffix(SUFFIXES[environment])
                   for change in plan["changes"]}
        differing = model.differences(self.file, self.deployed[environment])
        expect(changed == differing,
               f"the plan of {environment} changes {sorted(changed)}, not {sorted(differing)}")

    def edit(self, key, **changes):
        release = self.file[key]
        self.file[key] = replace(release, service=replace(release.service, **changes))

    def describe_model(self):
        return "".join(f"{title} {key}: {release}\n"
                       for title, stacks in {"file": self.file, **self.deployed}.items()
                       for key, release in sorted(stacks.items()))
