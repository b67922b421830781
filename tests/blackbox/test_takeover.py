"""berth and the real `docker stack deploy` agree on what a file means."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import shop
from harness.needs import need_lab

STACKS = Path(__file__).parent / "stacks"


def docker_deploys_jobs():
    """Debian 12's own client does not."""
    return not subprocess.check_output(["docker", "--version"]).startswith(b"Docker version 20.")


def test_the_corpus_check_passes_on_files_that_use_every_key(tmp_path):
    need_lab()
    file = shutil.copytree(STACKS, tmp_path / "stacks") / "every-key.yml"
    if not docker_deploys_jobs():
        file.write_text(re.sub("(replicated|global)-job", r"\1", file.read_text()))
    result = subprocess.run([sys.executable, "-B", STACKS.parents[1] / "corpus.py", file.parent],
                            capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "0 do not, and 0 cannot be deployed" in result.stdout


def test_a_stack_that_docker_deployed_is_taken_over_as_it_is(stack, proxy):
    shop.fill(stack)
    stack.services["web"]["deploy"]["replicas"] = 1
    if not docker_deploys_jobs():
        del stack.services["migrate"]
    stack.docker_deploy()
    stack.await_running("web")
    plan = stack.plan("-H", proxy.host)
    assert (plan["changes"], proxy.writes) == ([], [])
    assert "another tool made this secret" in plan["problems"][-1]["message"]
    stack.services["db"]["deploy"]["labels"] = ["a=b"]
    assert stack.changes() == {"service db": ("update", "maybe")}
    del stack.services["db"]["deploy"]["labels"]

    stack.apply("-H", proxy.host)
    assert {request.path.split("/")[1] for request in proxy.writes} == {"secrets"}
    assert stack.plan()["problems"] == []
    proxy.requests.clear()
    stack.apply("-H", proxy.host)
    assert proxy.writes == []


def test_apply_finds_new_content_in_a_secret_that_docker_made(stack):
    shop.fill_idle(stack)
    stack.docker_deploy()
    stack.write("token", "marked-token-two\n")
    stack.apply()
    assert stack.names("secrets") == ["password", "token", "token.v2"]
    assert stack.changes() == {}


def test_dockers_own_commands_work_on_a_stack_of_berths(stack):
    shop.fill_idle(stack)
    stack.apply()
    assert f"{stack.name} 3" in stack.lab.docker(
        "stack", "ls", "--format", "{{.Name}} {{.Services}}").stdout.splitlines()
    assert stack.service("web")["Spec"]["Labels"]["com.docker.stack.image"] == shop.IMAGE
    stack.lab.docker("stack", "rm", stack.name)
    assert stack.versions() == {}


def test_a_dollar_that_docker_drops_is_left_until_it_is_doubled(stack):
    app = shop.add_service(stack, command=["sh", "-c", "echo $? ${WORD:-x}"],
                           deploy={"replicas": 0})
    stack.docker_deploy()
    assert 'docker stack deploy dropped a "$" from command' in stack.apply().stderr
    assert stack.container_spec("app")["Args"][2] == "echo ? x"
    app["command"][2] = "echo $$? ${WORD:-x}"
    stack.apply()
    assert stack.container_spec("app")["Args"][2] == "echo $? x"
    app["command"][2] = "echo $? ${WORD:-x}"
    assert stack.changes() == {}


def test_a_takeover_says_why_it_changes_what_docker_read_otherwise(stack):
    stack.write("token", "marked")
    stack.file["configs"] = {"token": {"file": "token"}}
    shop.add_service(stack, deploy={"replicas": 0}, user="${WHO:-root}", hostname="$HOST-db",
                     environment=["WHO", "OTHER=1"], read_only=True, working_dir="/",
                     configs=[{"source": "token", "mode": "${MODE:-0440}"}])
    override = stack.write("override.yml", {"version": "3.9",
                                            "services": {"app": {"read_only": False}}})
    stack.docker_deploy("-c", override)
    stack.write(".env", "WHO=me")
    stack.services["app"]["working_dir"] = "/edited"

    def reasons():
        problems = stack.plan("-c", "override.yml", env={"HOST": "a"})["problems"]
        return {match[2]: match[1] for problem in problems if (match := re.fullmatch(
            "docker stack deploy (.*); that may be why (.*) changes", problem["message"]))}

    expected = {"user": ".env", "environment": ".env", "hostname": "$A-b", "configs": "decimal",
                "read_only": "an earlier file's value"}
    found = reasons()
    assert set(found) == set(expected)
    assert all(words in found[key] for key, words in expected.items())
    stack.apply()
    assert reasons() == {}


def test_the_output_of_config_plans_as_its_source_after_a_rotation(stack):
    shop.add_service(stack, deploy={"replicas": 0}, configs=["site", "pages"], secrets=["key"])
    stack.file.update(configs={"site": {"file": "pages/a"}, "pages": {"file": "pages"}},
                      secrets={"key": {"file": "pages/a"}})
    for content in ("one", "two"):
        stack.write("pages/a", content)
        stack.apply()
    stack.write("whole.yml", stack.command("config").stdout)
    assert "No changes." in stack.run("plan", "-c", "whole.yml").stdout
