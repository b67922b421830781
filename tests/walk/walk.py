"""One walk: a stack on a new swarm, the model of it, and what the steps have in common."""

import contextlib
import json
import shutil
import time
from dataclasses import asdict, replace
from random import Random

from harness.berth import Berth
from harness.proxy import Proxy
from walk import checks, model, states
from walk.checks import expect
from walk.history import Revision
from walk.swarm import WORKERS

STACK = "walk"
PATIENCE = 150  # seconds; Swarm itself waits a minute for a task that does not stop
APPLY = ("apply", "-c", "stack.yml", "--prune")


class BaseWalk:
    """A subclass has `view`, look(), check() and describe_model()."""

    def __init__(self, swarm, directory, seed):
        self.swarm, self.seed = swarm, seed
        self.berth = Berth(directory, swarm.host())
        self.random = Random(seed)
        self.taken, self.log = [], []

    def take(self, step):
        """Each step has a generator of its own, so that Swarm's choices change few of ours."""
        self.random = Random(f"{self.seed} {len(self.taken)}")
        self.taken.append(step.name)
        self.log.append(f"\n=== step {len(self.taken)}: {step.name}")
        self.start = self.view
        step.take(self)
        self.check()

    def run(self, *arguments, **environment):
        """Returns berth's exit status and its JSON."""
        self.log.append(f"$ berth {' '.join(map(str, arguments))} --json")
        result = self.berth.run(*arguments, "--json", status=None, env=environment)
        self.log.append(f"{result.stderr}{json.dumps(json.loads(result.stdout or 'null'))}\n"
                        f"exit {result.returncode}")
        expect(result.stdout, f"berth {arguments[0]} printed no JSON: {result.stderr}")
        return result.returncode, json.loads(result.stdout)

    @contextlib.contextmanager
    def no_writes(self):
        """Gives the environment for a command that must only read."""
        with Proxy(self.swarm.socket()) as proxy:
            yield {"DOCKER_HOST": proxy.host}
        expect(not proxy.writes, f"berth sent {[request.path for request in proxy.writes]}")

    def save_miss(self, folder, error):
        """`before` is from the start of the step, and `after` from now."""
        shutil.copytree(self.berth.directory, folder / "files")
        (folder / "miss.txt").write_text(
            f"seed {self.seed}, step {len(self.taken)}: {self.taken[-1]}\n\n{error}\n")
        (folder / "log.txt").write_text("\n".join(self.log) + "\n")
        (folder / "model.txt").write_text(self.describe_model())
        for name, view in ("before", self.start), ("after", self.look()):
            (folder / f"{name}.json").write_text(json.dumps(view, indent=1, default=asdict))


class Walk(BaseWalk):
    def __init__(self, swarm, directory, seed):
        super().__init__(swarm, directory, seed)
        self.file, self.deployed, self.history = {}, {}, []
        self.to_do = []  # the changes of the plan after the last step
        self.left_undone = []  # the clean-up of the last apply, if that failed
        self.is_fresh = False  # the last thing that happened was an apply of the whole file

        swarm.form_anew(self.random.choice([WORKERS, WORKERS, WORKERS[:1], WORKERS[1:]]))
        self.view = self.before = self.start = swarm.look(STACK)

    @property
    def nodes(self):
        return self.view.nodes

    def state(self, name):
        return states.state_of(self.view, name, self.before)

    def ready(self):
        return [name for name in sorted(self.deployed) if self.state(name) is states.State.READY]

    def file_fits(self):
        return all(service.fits(self.nodes) for service in self.file.values())

    def is_paused(self):
        """A file that leaves a paused rollout as it is gets refused."""
        return any(self.file.get(name) == self.deployed[name] and
                   self.deployed[name].failure_action == "pause"
                   for name in model.broken(self.deployed))

    def take(self, step):
        self.is_fresh = False
        super().take(step)

    def look(self):
        return self.swarm.look(STACK)

    def check(self):
        checks.specs_match(self.view, self.deployed)
        checks.tasks_are_on_their_cpus(self.view)
        checks.containers_hold_their_content(self.view, self.deployed)
        if self.deployed:
            checks.status_agrees(self.run("status", STACK)[1], self.view, self.before)
        self.to_do = self.plan()["changes"]
        left = [change for change in self.to_do if change not in self.left_undone]
        expect(not (self.is_fresh and left), f"a second plan has {left}")

    def settle(self):
        """Waits until Swarm has nothing more to do."""
        self.before, deadline = self.view, time.monotonic() + PATIENCE
        while True:
            self.view = self.swarm.look(STACK)
            if not (left := states.changing(self.view, self.before)):
                return
            expect(time.monotonic() < deadline, f"{left} did not come to rest")
            time.sleep(0.15)

    def save_files(self):
        for name, content in model.files(self.file).items():
            self.berth.write(name, content)

    def docker(self, *arguments, **options):
        self.log.append(f"$ docker {' '.join(map(str, arguments))}")
        self.swarm.docker(*arguments, **options)
        # Until the next record, only the service shows that Swarm gave up. A write clears that.
        if self.history and (name := self.history[-1].given_up):
            if self.swarm.look(STACK).is_written_since(self.view, name):
                self.history[-1].failed = False

    def plan(self):
        self.save_files()
        with self.no_writes() as environment:
            status, plan = self.run("plan", *APPLY[1:], STACK, **environment)
        if status == 0 or self.file_fits() and not self.is_paused():
            expect(status == 0, f"the plan is refused: {plan['problems']}")
            checks.plan_has_the_differences(plan, self.file, self.deployed, self.nodes)
        return plan

    def write(self, arguments, wanted, **environment):
        """
        Runs an apply or a rollback that should lead to `wanted`, and lets Swarm finish.
        Checks the exit status and the tasks, and returns berth's JSON.
        """
        bad, waits = model.broken(wanted), "--detach" not in arguments
        # A task that crashes is first seen running, so only a long watch is sure to see it end.
        crashes = any(service.fault == "crash" for service in wanted.values())
        status, report = self.run(*arguments, "--yes", "--timeout", f"{PATIENCE}s", STACK,
                                  BERTH_STABILITY_WATCH="60s" if crashes else "200ms",
                                  **environment)
        expect(status == int(bool(bad) and waits) and
               (report["result"] != "refused" or self.is_paused()),
               f"exit {status}, {report['result']}, with faults in {sorted(bad) or 'no service'}: "
               f"{[problem['message'] for problem in report['problems']]}")
        if status == 0 and waits:
            checks.success_was_not_early(self.swarm.look(STACK), self.view, wanted)
        self.settle()

        planned = checks.planned_tasks(report)
        taken_back = planned.keys() if status and "--atomic" in arguments else ()
        checks.tasks_went_as_planned(planned, self.before, self.view,
                                     {*bad, *model.broken(self.deployed), *taken_back})
        return report

    def apply(self, *flags, **environment):
        """Plans and applies the file. The model then has it as deployed."""
        plan = self.plan()
        report = self.write((*APPLY, *flags), self.file, **environment)
        other = model.differences(checks.planned_tasks(plan), checks.planned_tasks(report))
        expect(other <= model.broken(self.deployed), f"plan and apply differ on {sorted(other)}")
        wanted = self.file_as_planned()
        self.note_revision(wanted, report, failed=bool(model.broken(wanted)) and
                           "--detach" not in flags)
        self.deployed, self.is_fresh = wanted, True
        self.left_undone = [change for change in report["changes"] if report["result"] == "failed"
                            and change["action"] == "remove" and change["kind"] != "service"]
        return report

    def file_as_planned(self):
        cpus = frozenset(node.cpu for node in self.nodes.values())
        return {name: replace(service, planned_for=cpus) for name, service in self.file.items()}

    def note_revision(self, wanted, plan, **facts):
        """Gives the first record that is new in the swarm its place in the model."""
        last = self.history[-1].number if self.history else 0
        new = [number for number in self.swarm.revisions(STACK) if number > last]
        if new:
            self.history.append(Revision(new[0], dict(self.deployed), dict(wanted),
                                         set(checks.service_changes(plan)), **facts))

    def describe_model(self):
        return "".join(f"{title} {name}: {service}\n" for title in ("file", "deployed")
                       for name, service in sorted(getattr(self, title).items()))
