"""berth task: one-off commands and jobs."""

import email.utils
import json
import signal
import time
from pathlib import Path

import pytest

import shop
from harness.lab import IMAGE
from harness.proxy import Reply
from harness.served import ServedLab
from harness.terminal import Terminal

FROZEN = Path(__file__).parents[1] / "frozen" / "one-off-1.json"
IDLE = {"replicas": 0}
WAITS = ["sh", "-c", "echo started; exec sleep 999"]

on_docker = pytest.mark.parametrize("swarm", ["lab"], indirect=True)


def one_offs(stack):
    return [service for service in stack.lab.api("GET", "/services")
            if service["Spec"]["Labels"].get("berth.task-of") == stack.name]


def task(stack, *command, service="app", options=(), **more):
    return stack.run("task", stack.name, service, *options, *(["--", *command] if command else []),
                     **more)


def start_waiting(stack):
    process = stack.start("task", stack.name, "app", "--", *WAITS)
    assert process.stdout.readline() == "started\n"
    return process


def test_a_task_has_the_services_settings_but_serves_nothing(stack):
    stack.write("password", "marked-password")
    stack.write("site", "greeting")
    stack.file = {
        "services": {"app": {
            "image": IMAGE, "environment": {"OF": "{{.Service.Name}}"}, "secrets": ["password"],
            "configs": ["site"], "volumes": ["data:/data"], "networks": ["back"], "tty": True,
            "ports": ["8080:80"], "healthcheck": {"test": "false", "interval": "1s", "retries": 1},
            "stop_signal": "SIGKILL", "labels": {"a": "b"}, "deploy": IDLE}},
        "networks": {"back": {}}, "volumes": {"data": {}},
        "secrets": {"password": {"file": "password"}}, "configs": {"site": {"file": "site"}}}
    stack.apply()
    pause = 3 * isinstance(stack.lab, ServedLab)  # see docs/serve.md on a burst just before the end
    script = ('echo $OF "$@" $(cat /site /run/secrets/password); echo kept >/data/note; '
              f"seq 3000; sleep 1; echo trouble >&2; seq 3000; sleep {pause}; printf end; exit 42")
    result = task(stack, "sh", "-c", script, "sh", "$HOME", "*", status=42)
    numbers = "".join(f"{number}\n" for number in range(1, 3001))
    assert result.stdout == f"{stack.name}_app $HOME * greetingmarked-password\n{numbers * 2}end"
    assert result.stderr == "trouble\n" and not one_offs(stack)

    with stack.start("task", stack.name, "app", "--", "sh", "-c",
                     "cat /data/note; exec sleep 999") as process:
        assert process.stdout.readline() == "kept\n"
        [spec] = [service["Spec"] for service in one_offs(stack)]
        [network] = stack.lab.list("networks", stack.name)
        assert spec["TaskTemplate"]["Networks"] == [{"Target": network["Id"]}]
        assert "Ports" not in spec["EndpointSpec"]
        assert stack.changes("--prune") == {}
        process.kill()

    # What a killed berth has left is no drift, and goes with the stack.
    assert stack.changes("--prune") == {} and one_offs(stack)
    stack.destroy()
    assert not one_offs(stack) and stack.names("networks") == stack.names("secrets") == []


def test_a_task_that_is_stopped_leaves_nothing(stack):
    shop.add_service(stack, stop_signal="SIGKILL", deploy=IDLE)
    stack.apply()
    with start_waiting(stack) as process:
        [service] = one_offs(stack)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    assert not one_offs(stack)
    assert not any(task["ServiceID"] == service["ID"] and task["Status"]["State"] == "running"
                   for task in stack.lab.api("GET", "/tasks"))

    assert "did not end in 1s" in task(stack, *WAITS, options=["--timeout", "1s"], status=1).stderr
    assert not one_offs(stack)
    with start_waiting(stack) as process:
        stack.lab.api("DELETE", f"/services/{one_offs(stack)[0]['ID']}")
        assert process.wait(60) == 1 and "someone else has removed" in process.stderr.read()


@on_docker
def test_a_job_runs_by_name_and_a_task_can_have_a_terminal(stack):
    shop.add_service(stack, deploy=IDLE)
    shop.add_service(stack, "job", command="echo done", deploy={"mode": "replicated-job"})
    stack.apply()
    before = stack.versions()
    result = task(stack, service="job")
    assert result.stdout == "done\n" and stack.versions() == before
    with stack.write("dump", "rows").open() as dump:
        with stack.start("task", stack.name, "app", "--", "no-such-program", stdin=dump) as process:
            said = process.stderr.read()
    assert process.returncode == 1
    assert "does not get berth's stdin" in said and "executable file not found" in said
    assert "is not a job" in task(stack, status=1).stderr
    assert 'did you mean "job"?' in task(stack, service="jbo", status=1).stderr

    with Terminal(stack, "task", "--tty", stack.name, "app", "--", "sh", "-c",
                  "echo ready; read word; echo got $word; exit 6") as terminal:
        terminal.expect("ready")
        terminal.type("it\r")
        terminal.expect("got it")
        assert terminal.process.wait() == 6
    assert not one_offs(stack)


@on_docker
def test_a_task_outlasts_broken_requests_and_a_later_one_clears_what_was_left(stack, proxy):
    shop.add_service(stack, stop_signal="SIGKILL", deploy=IDLE)
    stack.apply()
    ahead, polls, may_remove = 0, 0, False

    def handle(request):
        nonlocal polls
        polls += "service" in request.path and request.path.startswith("/tasks")
        if polls in (2, 3) or (request.method == "DELETE" and not may_remove):
            return Reply(503, b'{"message": "no leader"}')
        # So each stream of the log breaks as soon as it has caught up.
        request.target = request.target.replace("follow=1", "follow=0")
        reply = proxy.forward(request)
        date = email.utils.formatdate(time.time() + ahead, usegmt=True)
        return Reply(reply.status, reply.body,
                     [(name, date if name == "Date" else value) for name, value in reply.headers])

    proxy.handle = handle
    through = ["-H", proxy.host]
    result = task(stack, "sh", "-c", "for i in 1 2 3; do echo $i; echo $i; sleep 1; done",
                  options=through)
    assert result.stdout.split() == list("112233") and "may be left" in result.stderr
    [ended] = one_offs(stack)
    with start_waiting(stack) as process:
        process.kill()
    [running] = [service for service in one_offs(stack) if service["ID"] != ended["ID"]]

    earlier = json.loads(FROZEN.read_text().replace("shop", stack.name))
    earlier["TaskTemplate"]["Placement"] = {"Constraints": ["node.labels.no==such"]}
    stack.lab.api("POST", "/services/create", earlier)

    ahead, may_remove = 120, True
    task(stack, "true", options=through)
    assert [service["ID"] for service in one_offs(stack)] == [running["ID"]]
    stack.destroy()


def test_a_task_lands_where_the_service_may_run(mixed):
    shop.add_service(mixed, platform="linux/arm64", environment={"NODE": "{{.Node.Hostname}}"},
                     deploy=IDLE)
    shop.add_service(mixed, "nowhere",
                     deploy={**IDLE, "placement": {"constraints": ["node.labels.no==such"]}})
    mixed.apply("--force")
    with mixed.start("task", mixed.name, "nowhere", "--", "true") as nowhere:
        assert task(mixed, "sh", "-c", "echo $NODE").stdout == "node2\n"
        assert nowhere.wait() == 1 and "no suitable node" in nowhere.stderr.read()
    assert not one_offs(mixed)
