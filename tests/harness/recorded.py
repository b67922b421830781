"""Plans against the recorded snapshots, with no engine."""

import copy
import json

from harness.berth import Berth
from plans.table import STATES, Case

IMAGE = "192.0.2.1:5000/box:multi"


class Recorded(Berth):
    """The stack "s", whose `file` is saved before each plan. `state` is one of tests/plans."""

    def __init__(self, directory, state=None, cluster="single"):
        super().__init__(directory)
        before = next((one for one in STATES if one.name == state), None)
        case = Case(cluster=cluster, before=before)
        case.inherit(Case(), before.steps if before else [])
        case.write(self)
        self.file, self.snapshot = copy.deepcopy(case.file), case.snapshot()
        self.file.setdefault("services", {})

    def command(self, *arguments, **options):
        """With `self.file` set to None, the directory must have a project."""
        self.write("cluster.json", json.dumps(self.snapshot))
        self.write("stack.yml", json.dumps(self.file, indent=1))  # faster to write than YAML
        source = ["-c", "stack.yml", "s"] if self.file else []
        return self.run("plan", "--snapshot", "cluster.json", *arguments, *source, **options)

    def plan(self, *arguments, **options):
        return json.loads(self.command("--json", *arguments, **options).stdout)


def idle(**members):
    return {"image": IMAGE, "deploy": {"replicas": 0}, **members}
