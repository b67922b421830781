"""
corpus.py FOLDER: each stack file in the folder that Docker can deploy must plan empty, both after
`docker stack deploy` and after `berth apply`, and so must its export. The node is drained, so no
image is pulled.
"""

import json
import re
import shutil
import sys
import tempfile
from pathlib import Path

import yaml

from harness.berth import Berth
from harness.lab import EngineError, Lab, why_no_lab

NO_LOOKUP = ("--resolve-image", "never")
VARIABLE = re.compile(r"\$\$|\$(\w+)|\$\{(\w+)(?::?-([^}]*)|:?\?[^}]*)?\}")


def stand_in_variables(text):
    """A value for each variable that is used without a default."""
    names = {match[1] or match[2] for match in VARIABLE.finditer(text)
             if match[0] != "$$" and match[3] is None}
    return {name: f"/srv/{name}" if re.search("PATH|DIR|FOLDER|ROOT|PWD", name) else str(8000 + i)
            for i, name in enumerate(sorted(names - {"PATH", "HOME"}))}


class StandIns:
    """The files and external objects that a stack file refers to, and the folder lacks."""

    def __init__(self, lab, path, sandbox):
        self.lab, self.path, self.sandbox = lab, path, sandbox
        self.made = []
        text = path.read_text(errors="replace")
        self.variables = stand_in_variables(text)
        self.file = yaml.load(text, yaml.BaseLoader)

    def expand(self, text):
        return VARIABLE.sub(
            lambda match: self.variables.get(match[1] or match[2], match[3] or ""), text)

    def add_file(self, name, content):
        path = (self.path.parent / self.expand(name)).resolve()
        if path.is_relative_to(self.sandbox) and not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content)

    def add_external(self, collection, name):
        body = {"Driver": "overlay"} if collection == "networks" else {"Data": "eA=="}
        try:
            made = self.lab.api("POST", f"/{collection}/create", {"Name": name, **body})
            self.made.append(f"/{collection}/{made.get('ID') or made['Id']}")
        except EngineError:
            pass  # "host", or one that the file names twice

    def __enter__(self):
        for service in self.file["services"].values():
            files = service.get("env_file", [])
            for name in [files] if isinstance(files, str) else files:
                self.add_file(name, "STAND_IN=1\n")
        for collection in ("networks", "configs", "secrets"):
            for key, definition in (self.file.get(collection) or {}).items():
                definition = definition or {}
                external = definition.get("external", "false")
                if external != "false":
                    named = external if isinstance(external, dict) else definition
                    self.add_external(collection, self.expand(named.get("name", key)))
                elif "file" in definition:
                    self.add_file(definition["file"], f"stand-in for {key}\n")
        return self

    def __exit__(self, *_):
        for path in self.made:
            self.lab.api("DELETE", path)


def assert_empty_plan(berth, arguments, after):
    plan = json.loads(berth.run("plan", "--json", "--show-env", *arguments).stdout)
    assert not plan["changes"], f"after {after}: {json.dumps(plan['changes'], indent=1)}"


def assert_export_plans_empty(berth, name):
    exported = berth.write("exported", berth.run("export", name).stdout)
    assert_empty_plan(berth, ("-c", exported, "--prune", *NO_LOOKUP), "berth export")


def check(lab, path, sandbox, name):
    """Returns why Docker cannot deploy the file, or None if it can and berth agrees with it."""
    try:
        stand_ins = StandIns(lab, path, sandbox).__enter__()
    except (yaml.YAMLError, AttributeError, KeyError, TypeError):
        return "not a stack file"
    berth = Berth(path.parent, lab.host())
    berth.environment.update(stand_ins.variables)
    # Docker reads no .env, so berth must not either.
    arguments = ("-c", path, "--env-file", "/dev/null", *NO_LOOKUP, name)
    try:
        deployed = lab.docker("stack", "deploy", "-c", path, *NO_LOOKUP, name, check=False,
                              env={**stand_ins.variables, "HOME": str(path.parent)})
        if deployed.returncode:
            return deployed.stderr.strip().splitlines()[-1]
        assert_empty_plan(berth, arguments, "docker stack deploy")
        assert_export_plans_empty(berth, name)
        berth.run("destroy", "--yes", name)
        berth.run("apply", "--yes", "--detach", *arguments)
        assert_empty_plan(berth, arguments, "berth apply")
        assert_export_plans_empty(berth, name)
        return None
    finally:
        lab.clear(name)
        stand_ins.__exit__()


def main(folder):
    counts = {"empty": 0, "skipped": 0, "FAILED": 0}
    with tempfile.TemporaryDirectory() as sandbox, Lab() as lab:
        lab.set_availability("node1", "drain")
        copy = Path(shutil.copytree(folder, Path(sandbox) / "a" / "b" / "corpus"))
        for number, path in enumerate(sorted(copy.rglob("*.y*ml"))):
            try:
                detail = check(lab, path, Path(sandbox).resolve(), f"c{number}")
                verdict = "skipped" if detail else "empty"
            except AssertionError as failure:
                verdict, detail = "FAILED", str(failure)
            counts[verdict] += 1
            print(f"{verdict:8}{path.relative_to(copy)}{': ' + detail if detail else ''}",
                  flush=True)
    print(f"{counts['empty']} plan empty, {counts['FAILED']} do not, "
          f"and {counts['skipped']} cannot be deployed by Docker")
    return 1 if counts["FAILED"] or not counts["empty"] else 0


if __name__ == "__main__":
    sys.exit(why_no_lab() or main(sys.argv[1]))
