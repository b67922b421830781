"""status of a whole swarm and of a project, --check and --watch."""

import fcntl
import json
import os
import pty
import re
import signal
import struct
import termios

import pytest

import shop
from harness.lab import IMAGE, eventually
from harness.proxy import Reply

IDLE = {"replicas": 0}
NOWHERE = {"placement": {"constraints": ["node.labels.none==such"]}}


def status(stack, *arguments, **options):
    return json.loads(stack.run("status", "--json", *arguments, **options).stdout)


def by(key, items):
    return {item[key]: item for item in items}


@pytest.fixture
def other(stack):
    """The name of a second stack, and of a service of no stack."""
    with stack.lab.tidied():
        yield f"{stack.name}b"


def test_every_stack_and_service_is_shown_from_one_read(stack, other, proxy):
    shop.add_service(stack, deploy=IDLE)
    stack.apply("--message", "first")
    stack.run("status", "-H", proxy.host)
    requests = len(proxy.requests)

    shop.add_service(stack, deploy=NOWHERE)
    stack.lab.docker("stack", "deploy", "-c", stack.save(), other)
    stack.lab.api("POST", "/services/create", {
        "Name": other, "Mode": {"Replicated": {"Replicas": 0}},
        "TaskTemplate": {"ContainerSpec": {"Image": IMAGE}}})
    eventually(lambda: status(stack, other)["state"] == "failed", "the scheduler's verdict")

    found = status(stack, "-H", proxy.host)
    assert len(proxy.requests) == 2 * requests and not proxy.writes
    ours, theirs = (by("stack", found["stacks"])[name] for name in (stack.name, other))
    assert (ours["state"], ours["healthy"], ours["locked_by"]) == ("ready", True, None)
    assert [ours["revision"][key] for key in ("revision", "outcome", "message")] == [
        1, "applied", "first"]
    assert 0 <= ours["updated_seconds_ago"] <= ours["created_seconds_ago"] < 300
    assert [theirs[key] for key in ("healthy", "ready", "wanted", "revision")] == [
        False, 0, 1, None]
    assert by("name", found["services"])[other]["state"] == "ready"
    assert not found["healthy"] and found["nodes"][0]["healthy"]

    text = stack.run("status").stdout
    assert re.search(rf"^{stack.name} +ready +1 +0/0 +0 .* 1 applied \d+. ago", text, re.MULTILINE)
    assert re.search(rf"^{other}_app .* failed: a task cannot be placed$", text, re.MULTILINE)
    assert re.search(rf"^SERVICE OF NO STACK(.*\n)+{other} ", text, re.MULTILINE)

    assert f"stack {other} (failed)" in stack.run("status", "--check", status=2).stdout
    assert stack.verb("status", "--check").stdout == "Healthy.\n"
    both = status(stack, "--check", other, stack.name, status=2)
    assert [each["stack"] for each in both["stacks"]] == [stack.name, other]
    assert both["services"] == []


def test_check_tells_a_missing_stack_from_an_engine_that_does_not_answer(stack):
    assert stack.verb("status", "--check", status=2).stdout == (
        f"Not healthy: stack {stack.name} (missing).\n")
    assert "has no stack named" in stack.run("status", stack.name, "another", status=1).stderr
    nowhere = f"unix://{stack.directory}/none.sock"
    assert stack.run("status", "--check", "-H", nowhere, status=1).stdout == ""
    assert "do not go together" in stack.run("status", "--check", "--watch", status=1).stderr


@pytest.mark.parametrize("state, availability, reachability, trouble", [
    ("down", "active", None, "down"),
    ("down", "drain", None, None),
    ("ready", "pause", "reachable", None),
    ("ready", "drain", "unreachable", "unreachable"),
])
def test_a_node_counts_only_when_no_stack_is_named(stack, proxy, state, availability,
                                                   reachability, trouble):
    def with_a_node(request):
        if request.path == "/services":
            return Reply(200, b"[]")
        if request.path != "/nodes":
            return proxy.forward(request)
        return Reply(200, json.dumps([*stack.lab.api("GET", "/nodes"), {
            "ID": "extra", "Spec": {"Availability": availability}, "Status": {"State": state},
            "ManagerStatus": {"Reachability": reachability}}]).encode())

    proxy.handle = with_a_node
    stack.store_record(1, b"only a record")
    verdict = stack.run("status", "--check", "-H", proxy.host, status=2 if trouble else 0).stdout
    assert verdict == (f"Not healthy: node extra ({trouble}).\n" if trouble else "Healthy.\n")
    assert by("stack", status(stack)["stacks"])[stack.name]["state"] == "empty"
    stack.lab.api("POST", "/configs/create", {
        "Name": stack.full("site"), "Data": "Cg==",
        "Labels": {"com.docker.stack.namespace": stack.name}})
    stack.verb("status", "--check", "-H", proxy.host)


def test_restarts_are_the_crashes_with_the_present_spec(stack):
    shop.add_service(stack, deploy={"update_config": {"monitor": "100ms"}})
    stack.apply()
    assert status(stack, stack.name)["last_restart"] is None
    [(killed, task)] = stack.running("app").items()
    stack.lab.docker("kill", task["Status"]["ContainerStatus"]["ContainerID"])
    eventually(lambda: stack.running("app").keys() - {killed}, "another task")

    found = status(stack, stack.name)
    [service] = found["services"]
    [task] = (task for task in service["tasks"] if task["state"] == "running")
    assert found["restarts"] == service["restarts"] == task["restarts"] == 1
    assert task["since_seconds_ago"] <= found["last_restart_seconds_ago"] < 300
    assert re.search(r"1/1 +1 \(\d+. ago\)", stack.verb("status").stdout)
    stack.verb("restart", "--yes")
    assert status(stack, stack.name)["restarts"] == 0


def test_a_project_fixes_the_engine_and_shows_what_is_missing(stack, other):
    shop.add_service(stack, deploy=IDLE)
    stack.save()
    stack.write("berth.yml", {
        "name": "acme", "stacks": {stack.name: "stack.yml", other: "stack.yml"},
        "environments": {"live": {"host": stack.lab.host(), "suffix": "-l"}}})
    stack.environment["DOCKER_HOST"] = f"unix://{stack.directory}/none.sock"
    live = "--env", "live"
    stack.run("apply", "--yes", *live, stack.name)

    stacks = by("stack", status(stack, *live)["stacks"])
    assert [stacks[f"{stack.name}-l"][key] for key in ("state", "project", "environment")] == [
        "ready", "acme", "live"]
    assert stacks[f"{other}-l"]["state"] == "missing"
    assert f"{other}-l (missing)" in stack.run("status", "--check", *live, status=2).stdout
    assert f"{other}-l (missing)" in stack.run("status", *live, other).stdout
    assert status(stack, "--check", *live, stack.name)["stack"] == f"{stack.name}-l"

    stack.run("apply", "--yes", *live)
    stack.run("status", "--check", *live, stack.name, other)
    stack.services["app"]["command"] = "sleep 1"
    stack.save()
    stack.run("apply", "--yes", *live, stack.name)
    revisions = json.loads(stack.run("history", "--json", *live).stdout)["revisions"]
    assert [(each["stack"], each["revision"]) for each in revisions] == [
        (f"{stack.name}-l", 2), (f"{other}-l", 1), (f"{stack.name}-l", 1)]
    assert re.search(rf"^{other}-l +1 .* apply: \+app$", stack.run("history", *live).stdout,
                     re.MULTILINE)
    assert "give its name" in stack.run("history", "--show", "1", *live, status=1).stderr
    assert "-> [\"sleep\", \"1\"]" in stack.run("history", "--show", "2", *live, stack.name).stdout


def test_watch_prints_only_changes_and_outlasts_an_outage(stack, proxy):
    def looks():
        return sum(request.path == "/nodes" for request in proxy.requests)

    shop.add_service(stack, deploy=IDLE)
    stack.docker_deploy()
    # The manager may yet write to the new service.
    services = Reply(200, json.dumps(stack.lab.list("services", stack.name)).encode())
    proxy.handle = lambda request: (
        services if request.path == "/services" else proxy.forward(request))
    with stack.start("status", "--watch", "--json", "-H", proxy.host, stack.name) as watcher:
        try:
            assert json.loads(watcher.stdout.readline())["state"] == "ready"
            eventually(lambda: looks() >= 2, "a look at which only the ages differ")
            proxy.await_idle()
            proxy.handle = lambda _: Reply(503, b'{"message": "no leader"}')
            assert "no leader" in json.loads(watcher.stdout.readline())["error"]
            stack.lab.clear(stack.name)
            proxy.handle = proxy.forward
            assert json.loads(watcher.stdout.readline())["state"] == "missing"
        finally:
            watcher.send_signal(signal.SIGINT)
        assert (watcher.stdout.read(), watcher.wait()) == ("", 0)


def test_watch_ends_when_nobody_reads(stack):
    with stack.start("status", "--watch", stack.name) as watcher:
        try:
            assert watcher.stdout.readline().endswith(" UTC\n")
            assert "(missing)" in watcher.stdout.readline()
            watcher.stdout.close()
            assert watcher.wait(60) == 0
        finally:
            watcher.kill()


def test_watch_redraws_within_the_terminal(stack):
    for key in "abcd":
        shop.add_service(stack, key, deploy=IDLE)
    stack.docker_deploy()
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 5, 80, 0, 0))
    with stack.start("status", "--watch", stack.name, stdout=theirs) as watcher:
        os.close(theirs)
        try:
            screen = b""
            while screen.count(b"\033[?7h") < 2:
                screen += os.read(ours, 4096)
        finally:
            watcher.send_signal(signal.SIGINT)
        assert watcher.wait() == 0
    os.close(ours)
    first, second, *_ = screen.split(b"\033[?7h")
    assert first.count(b"\n") == 4 and b"(5 more lines)" in first
    assert second.startswith(b"\r\033[4A\033[J")
