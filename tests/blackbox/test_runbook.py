"""docs/runbook.md, run as printed. Only the image is the lab's."""

import re
import subprocess
import tarfile
from pathlib import Path

from harness.lab import IMAGE, eventually

RUNBOOK = (Path(__file__).parents[2] / "docs" / "runbook.md").read_text()


def test_the_runbook_runs_as_printed(mixed):
    mixed.name, lab = "shop", mixed.lab
    mixed.cluster_file()
    for name, text in re.findall(r"```yaml\n# (\S+)\n(.*?)```", RUNBOOK, re.S):
        mixed.write(name, text.replace("image: busybox", f"image: {IMAGE}"))
    scripts = dict(re.findall(r"^## ([^\n]+).*?```sh\n(.*?)```", RUNBOOK, re.S | re.M))
    path = f"{Path(mixed.program).parent}:{mixed.environment['PATH']}"

    def run(heading):
        result = subprocess.run(
            ["sh", "-ec", scripts.pop(heading)], cwd=mixed.directory, text=True,
            env={**mixed.environment, "PATH": path, "BERTH_IMAGE_LOOKUP": "engine"},
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        assert result.returncode == 0, result.stdout
        return result.stdout

    def versions():
        return [task["Spec"]["ContainerSpec"]["Env"] for task in mixed.running("web").values()]

    run("Release")
    run("Migrate")
    assert "a canary waits at 1 of 3 tasks" in run("Try a release on one task")
    assert versions() == [["VERSION=2"]] * 3
    run("Roll back")
    assert versions() == [["VERSION=1"]] * 3
    assert "revisions 1, 2, 3 of shop can then not be restored" in run("Rotate a secret")
    assert mixed.names("secrets") == ["api_key.v2"]
    run("Back up")
    with tarfile.open(mixed.directory / "backup.tar") as backup:
        assert backup.extractfile("./schema").read() == b"2\n"

    nodes = {node["ID"]: node["Description"]["Hostname"] for node in lab.api("GET", "/nodes")}
    task = next(iter(mixed.running("web").values()))
    lab.docker("kill", task["Status"]["ContainerStatus"]["ContainerID"],
               node=int(nodes[task["NodeID"]].removeprefix("node")))
    eventually(lambda: len(mixed.running("web").keys() - {task["ID"]}) == 3, "its successor")
    assert "non-zero exit (137)" in run("Debug a crash")

    try:
        run("Service a node")
    finally:
        lab.set_availability("node2", "active")
    assert {task["NodeID"] for task in mixed.running("web").values()} == nodes.keys()
    mixed.run("plan", "--detailed-exitcode")
    assert not scripts
