"""Reads the planner's cases, and compares a plan with what a case expects. See README.md."""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path

import yaml

FOLDER = Path(__file__).parent
SNAPSHOTS = FOLDER / "snapshots"
STACK = "s"
KINDS = ("networks", "secrets", "configs", "services", "tasks")

# A plan from a snapshot says this of each secret, and a plan from an engine does not.
SECRET_CAVEAT = "taken as unchanged"


def merged(base, patch):
    """A JSON merge patch: mappings are merged, None removes a key, and all else replaces."""
    if not isinstance(patch, dict):
        return patch
    result = dict(base) if isinstance(base, dict) else {}
    for key, value in patch.items():
        result[key] = merged(result.get(key), value)
    return {key: value for key, value in result.items() if value is not None}


@dataclass
class Input:
    """What a user gives to one command."""

    file: dict = field(default_factory=dict)
    files: dict = field(default_factory=dict)
    options: list = field(default_factory=list)
    env: dict = field(default_factory=dict)
    availability: dict = field(default_factory=dict)
    stack: str = STACK

    def inherit(self, base, steps):
        """Its files are patches on those of the stack's last step, or else on the subject's."""
        last = [base, *(step for step in steps if step.stack == self.stack)][-1]
        self.file, self.files = merged(last.file, self.file), merged(last.files, self.files)

    def write(self, berth):
        berth.write("stack.yml", {"version": "3.9", **self.file})
        for name, content in self.files.items():
            berth.write(name, content)


@dataclass
class Step(Input):
    """One deploy on the way to a state."""

    by: str = "berth"


@dataclass
class State:
    """What ran before a case."""

    name: str
    cluster: str
    steps: list

    @property
    def path(self):
        return SNAPSHOTS / f"{self.name}.json"

    @property
    def digest(self):
        text = json.dumps([self.cluster, *map(vars, self.steps)], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    def read(self):
        recorded = json.loads(self.path.read_text()) if self.path.exists() else {}
        assert recorded.get("steps") == self.digest, f"run: make snapshots ONLY={self.name}"
        return recorded


@dataclass
class Case(Input):
    name: str = ""
    cluster: str = ""
    before: State = None
    nodes: dict = field(default_factory=dict)
    images: dict = field(default_factory=dict)
    live: bool = False

    status: int = 0
    changes: dict = None
    problems: list = field(default_factory=list)
    prints: list = field(default_factory=list)
    never_prints: list = field(default_factory=list)

    @property
    def can_be_live(self):
        return not self.nodes and not self.images

    def snapshot(self):
        snapshot = read_cluster(self.cluster)
        if self.before:
            recorded = self.before.read()
            for kind in KINDS:
                snapshot[kind] += recorded[kind]
            snapshot["images"].update(recorded["images"])
        for node in snapshot["nodes"]:
            name = node["Description"]["Hostname"]
            node["Spec"]["Availability"] = self.availability.get(name, "active")
            node.update(merged(node, self.nodes.get(name, {})))
        snapshot["images"].update(self.images)
        return snapshot

    def check(self, berth, *options, **how):
        """Plans in a directory that has the case's files, and returns the plan."""
        def plan(*more):
            return berth.run("plan", "-c", "stack.yml", *self.options, *options, *more, self.stack,
                             status=self.status, env=self.env, **how)

        results = [plan("--json")]
        found = json.loads(results[0].stdout)
        if self.changes is not None:
            check_changes(found["changes"], self.changes, self.stack)
        check_problems(found["problems"], self.problems, berth.directory)
        if self.prints or self.never_prints:
            results.append(plan())
        for phrase in self.prints:
            assert phrase in results[-1].stdout + results[-1].stderr
        for phrase in self.never_prints:
            assert not any(phrase in result.stdout + result.stderr for result in results)
        return found


def check_changes(changes, expected, stack):
    found = {f"{change['kind']} {change['name'].removeprefix(stack + '_')}": change
             for change in changes}
    assert found.keys() == expected.keys()
    for name, members in expected.items():
        change = {**found[name],
                  "fields": sorted({item["field"] for item in found[name]["fields"]}),
                  "removed": sorted({item["field"] for item in found[name]["fields"]
                                     if not item["after"]})}
        change["restarts"] = {"yes": True, "no": False}.get(change["restarts"], "maybe")
        assert {key: change[key] for key in members} == members, name


def check_problems(problems, expected, directory):
    problems = [problem for problem in problems if SECRET_CAVEAT not in problem["message"]]
    assert len(problems) == len(expected), problems
    for problem, members in zip(problems, expected):
        assert members.keys() - {"name", "at"} == {problem["severity"]}, problem
        phrases = members[problem["severity"]]
        for phrase in [phrases] if isinstance(phrases, str) else phrases:
            assert phrase in problem["message"]
        assert problem["name"] == members.get("name", problem["name"])
        if "at" in members:
            name, line, _ = problem["position"].split(":")
            assert members["at"] in (directory / name).read_text().splitlines()[int(line) - 1]


def read_cluster(name):
    return json.loads((SNAPSHOTS / f"{name}.json").read_text())


def read_subject(path):
    """Returns its states and its cases."""
    subject = yaml.load(path.read_text(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    base = Input(**subject.get("base", {}))
    states = {}
    for name, rows in subject.get("states", {}).items():
        steps = []
        for row in rows:
            step = Step(**row)
            step.inherit(base, steps)
            steps.append(step)
        states[name] = State(f"{path.stem}-{name}", subject["cluster"], steps)

    cases = []
    for row in subject["cases"]:
        before = states[row["before"]] if "before" in row else None
        case = Case(**{**row, "name": f"{path.stem}: {row['name']}", "before": before},
                    cluster=subject["cluster"])
        case.inherit(base, before.steps if before else [])
        cases.append(case)
    return list(states.values()), cases


SUBJECTS = [read_subject(path) for path in sorted(FOLDER.glob("*.yml"))]
STATES = [state for states, _ in SUBJECTS for state in states]
CASES = [case for _, cases in SUBJECTS for case in cases]
