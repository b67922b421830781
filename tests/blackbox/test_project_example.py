"""examples/project on the swarm of three CPUs, by the commands of its README."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from harness.berth import Berth
from harness.lab import IMAGE
from harness.project import Project
from harness.proxy import Proxy

EXAMPLE = Path(__file__).parents[2] / "examples" / "project"


@pytest.fixture
def example(tmp_path, mixed_lab):
    shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True)
    berth = Berth(tmp_path)
    berth.environment.update(
        STAGING_HOST=mixed_lab.host(), PRODUCTION_HOST=mixed_lab.host(), MANAGER="192.0.2.11",
        IMAGE=IMAGE, PATH=f"{Path(berth.program).parent}:{berth.environment['PATH']}")
    with mixed_lab.tidied():
        yield berth


def test_each_command_prints_what_the_readme_says(example, mixed_lab):
    sessions = "".join(re.findall(r"```console\n(.*?)```", (EXAMPLE / "README.md").read_text(),
                                  re.DOTALL))
    commands = re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", sessions, re.MULTILINE)
    assert len(commands) == sessions.count("$ ") > 0
    swarm = Project(example.directory, mixed_lab)
    before = swarm.everything()
    for command, expected in commands:
        result = subprocess.run([*mixed_lab.inside, "sh", "-c", command], cwd=example.directory,
                                env=example.environment, capture_output=True, text=True)
        assert result.returncode == 0 and expected in result.stdout, result
        assert result.stderr.count("warning") == 0, result.stderr
    assert swarm.everything() == before


def test_a_port_or_memory_that_two_stacks_want_fails_before_any_write(example, mixed_lab):
    memory = mixed_lab.api("GET", "/nodes")[0]["Description"]["Resources"]["MemoryBytes"]
    clashes = {"8099": "    ports: ['8099:80']\n    deploy:\n",
               "memory": "    deploy:\n      replicas: 2\n"
                         f"      resources: {{reservations: {{memory: '{memory * 2 // 3}'}}}}\n"}
    for word, keys in clashes.items():
        for name in ("shop/stack.yml", "blog/stack.yml"):
            text = (EXAMPLE / name).read_text()
            example.write(name, text.replace("    deploy:\n      endpoint_mode: dnsrr\n", keys)
                          .replace("    deploy:\n\n", "\n"))
        with Proxy(mixed_lab.socket()) as proxy:
            result = example.run("apply", "--env", "staging", "--yes", status=1,
                                 env={"STAGING_HOST": proxy.host})
        assert result.stderr.startswith("blog/stack.yml:") and word in result.stderr
        assert "1 problem: nothing will be applied" in result.stdout and proxy.writes == []
