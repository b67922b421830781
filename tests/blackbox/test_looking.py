"""status, logs, restart, reauth and export."""

import base64
import json
import signal

import yaml

import shop
from harness.lab import IMAGE, PRIVATE_REGISTRY, REGISTRY, eventually

JOB = {"mode": "replicated-job", "restart_policy": {"condition": "none"}}
QUICK = {"update_config": {"monitor": "100ms"}}


def test_status_shows_tasks_their_cpus_and_why_one_is_pending(stack):
    assert "has no stack named" in stack.verb("status", status=1).stderr
    shop.add_service(stack, deploy={"replicas": 2, "placement": {"max_replicas_per_node": 1}})
    stack.docker_deploy()
    stack.await_running("app")

    def tasks():
        [service] = json.loads(stack.verb("status", "--json").stdout)["services"]
        assert (service["ready"], service["wanted"]) == (1, 2)
        return {task["state"]: task for task in service["tasks"]}

    eventually(lambda: tasks()["pending"]["error"], "the scheduler's verdict")
    assert "max replicas per node" in tasks()["pending"]["error"]
    assert (tasks()["running"]["node"], tasks()["running"]["platform"]) == ("node1", "linux/x86_64")
    text = stack.verb("status").stdout
    assert "1/2" in text and "pending: no suitable node" in text


def test_logs_of_all_services_in_order_and_then_as_they_come(stack):
    for key, tty in [("one", False), ("two", True)]:
        shop.add_service(stack, key, tty=tty, deploy={"update_config": {"monitor": "2s"}}, command=[
            "sh", "-c", rf"printf '\033[31m{key}\033[0m \033[2J\n'; "
            "until [ -e /tmp/go ]; do sleep 0.2; done; echo later >&2; sleep 9999"])
    stack.apply()
    lines = stack.verb("logs", "--timestamps").stdout.splitlines()
    assert lines == sorted(lines, key=lambda line: line.split()[0])
    assert sorted(line.split(" ", 1)[1] for line in lines) == [
        r"one.1 | one \x1b[2J", r"two.1 | two \x1b[2J"]
    assert "one" not in stack.verb("logs", "--only", "two").stdout

    with stack.start("logs", "-f", "--request-timeout", "2s", stack.name) as follower:
        follower.stdout.readline(), follower.stdout.readline()
        stack.verb("restart", "--yes", "--only", "two")  # outlasts the deadline of a request
        [task] = stack.running("one").values()
        container = task["Status"]["ContainerStatus"]["ContainerID"]
        stack.lab.docker("exec", container, "touch", "/tmp/go")
        assert any(line == "one.1 | later\n" for line in follower.stdout)
        follower.send_signal(signal.SIGINT)
        assert follower.wait() == 0
    assert stack.verb("logs", "--only", "one", "--tail", "1").stdout == "one.1 | later\n"


def test_logs_tell_runs_apart_and_choose_by_time_task_and_failure(stack):
    shop.add_service(stack, "fine", command="sh -c 'echo early; sleep 2; echo late; sleep 9999'")
    shop.add_service(stack, "crash", command="sh -c 'echo boom; exit 3'",
                     deploy={"restart_policy": {"delay": "100ms", "max_attempts": 1}})
    stack.apply("--detach")
    eventually(lambda: [task["Status"]["State"] for task in stack.tasks("crash")] == ["failed"] * 2,
               "both attempts")

    def logs(*options):
        lines = stack.verb("logs", *options).stdout.splitlines()
        return [" ".join(line.split()) for line in lines]

    eventually(lambda: len(logs("--task", "fine.1")) == 2, "the second line")
    first = min(stack.tasks("crash"), key=lambda task: task["CreatedAt"])["ID"]
    runs = [f"crash.1.{first[:6]} | boom", "crash.1 | boom"]
    assert sorted(logs("--failed")) == sorted(logs("--task", "crash.1")) == sorted(runs)
    assert logs("--task", f"crash.1.{first[:6]}") == logs("--task", first) == runs[:1]
    assert stack.verb("logs", "--failed").stderr.count("non-zero exit (3), on node1") == 2
    assert 'did you mean "fine.1"?' in stack.verb("logs", "--task", "fnie.1", status=1).stderr

    late = logs("--only", "fine", "--timestamps")[1].split()[0][:19] + "Z"
    assert logs("--only", "fine", "--since", late) == ["fine.1 | late"]
    assert logs("--only", "fine", "--since", "1h", "--until", late) == ["fine.1 | early"]
    assert logs("--until", "1h") == logs("--since", "2200-01-01") == []


def test_restart_replaces_tasks_but_reruns_a_job_only_by_name(stack):
    shop.add_service(stack, deploy=QUICK)
    shop.add_service(stack, "job", command="true", deploy=JOB)
    stack.apply()
    before = stack.task_ids()
    stack.verb("restart", "--yes")
    after = stack.task_ids()
    assert after["app"] > before["app"] and after["job"] == before["job"]

    stack.verb("restart", "--yes", "--only", "job")
    assert stack.task_ids()["job"] - before["job"]
    assert stack.changes() == {}
    assert len(json.loads(stack.verb("history", "--json").stdout)["revisions"]) == 1


def test_reauth_lets_a_task_pull_and_restarts_nothing(stack):
    # A node that already has the image would not need to pull it.
    shop.add_service(stack, "private", image=f"{PRIVATE_REGISTRY}/box:x86", deploy={"replicas": 0})
    shop.add_service(stack, "public", deploy=QUICK)
    stack.apply()
    assert "run docker login" in stack.verb("reauth", "--yes", status=1).stderr

    auth = {"auth": base64.b64encode(b"lab:lab-password").decode()}
    stack.write(".docker/config.json",
                json.dumps({"auths": {PRIVATE_REGISTRY: auth, REGISTRY: auth}}))
    before = stack.task_ids()
    stack.verb("reauth", "--yes")
    assert stack.task_ids() == before
    stack.services["private"]["deploy"]["replicas"] = 1
    stack.apply("--resolve-image", "never")
    assert len(stack.running("private")) == 1


def test_export_is_a_readable_file_that_plans_empty(stack):
    shop.fill_idle(stack)
    stack.services["db"].update(platform="linux/amd64", environment={"PRICE": "$$5"})
    stack.apply()
    stack.write("site.conf", "greeting=$goodbye\r\n")
    stack.write("password", "marked-password-two\n")
    stack.apply()

    text = stack.verb("export").stdout
    stack.run("plan", "--detailed-exitcode", "--prune", "-c", "-", stdin=text)
    exported = yaml.safe_load(text)
    assert exported["services"]["db"].pop("image").startswith(f"{IMAGE}@sha256:")
    assert exported["services"]["db"] == {
        "platform": "linux/amd64",
        "environment": {"PRICE": "$$5"},
        "networks": ["back"],
        "secrets": [{"source": "password.v2", "target": "password"}],
        "volumes": ["data:/data", "logs:/logs"],
        "deploy": {"endpoint_mode": "dnsrr", "replicas": 0,
                   "placement": {"constraints": ["node.role==manager"]},
                   "update_config": {"monitor": "1s", "parallelism": 0}},
    }
    assert exported["configs"] == {"site": {"content": "greeting=$$goodbye\r\n"}}
    assert exported["networks"] == {"back": {}, "front": {}}
