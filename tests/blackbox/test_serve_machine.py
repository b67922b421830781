"""`berth serve` as its manual starts it, with none of a lab's namespaces but the network's."""

import contextlib
import os
import subprocess
from pathlib import Path

import pytest

import shop
from harness.berth import Stack
from harness.lab import IMAGE, Lab, eventually
from harness.served import PlainServer, connect_in, need_podman, resident_bytes


@pytest.fixture(scope="module")
def network():
    need_podman()
    with Lab(size=0, form=False) as lab:
        yield lab


@pytest.fixture
def server(berth, network):
    with contextlib.closing(PlainServer(berth, network)) as server:
        yield server


def directory_in_memory(server):
    child = Path(f"/proc/{server.process.pid}/task/{server.process.pid}/children").read_text()
    arguments = Path(f"/proc/{child.strip()}/cmdline").read_text().split("\0")
    return Path(arguments[arguments.index("--runroot") + 1]).parent


def processes_naming(path):
    return subprocess.run(["pgrep", "-af", str(path)], capture_output=True, text=True).stdout


def test_tasks_run_without_the_right_to_raise_limits_and_a_stop_leaves_nothing(server, tmp_path):
    server.start()
    stack = Stack(tmp_path, server)
    shop.add_service(stack, healthcheck={"test": "true", "interval": "1s"})
    shop.add_service(stack, "limited", ulimits={"nofile": 321})
    stack.apply()
    assert "321" in stack.read_in_task("limited", "/proc/1/limits")
    server.docker("run", "-d", "--name", "own", IMAGE)

    memory = directory_in_memory(server)
    assert processes_naming(memory)
    server.stop()
    assert not memory.exists() and not processes_naming(memory)
    server.start()
    stack.await_running("app")
    assert stack.changes() == {}
    assert server.api("GET", "/containers/own/json")["State"]["Status"] == "exited"
    server.docker("start", "own")
    assert server.docker("exec", "own", "cat", "/www/index.html").stdout == "hello\n"


def test_each_build_of_a_local_image_rolls_out_and_can_be_taken_back(server, tmp_path):
    def build(word):
        stack.write("context/Dockerfile", f"FROM {IMAGE}\nRUN echo -n {word} >/word\n")
        server.docker("build", "-t", "mine:dev", tmp_path / "context", env={"DOCKER_BUILDKIT": "0"})

    server.start()
    stack = Stack(tmp_path, server)
    stack.services["app"] = {"image": "mine:dev", "deploy": {"update_config": {"monitor": "1ms"}}}
    build("one")
    assert "warning" not in stack.apply().stderr
    assert stack.changes() == {}
    build("two")
    assert stack.changes() == {"service app": ("update", "yes")}
    stack.apply()
    assert stack.read_in_task("app", "/word") == "two"
    stack.verb("rollback", "--yes")
    assert stack.read_in_task("app", "/word") == "one"


def test_ingress_clients_that_never_read_take_neither_memory_nor_the_api(server, network, tmp_path):
    descriptors, limit = 360, 60
    server.prefix += ["prlimit", f"--nofile={descriptors}"]
    server.start()
    stack = Stack(tmp_path, server)
    stack.services["flood"] = {
        "image": IMAGE, "ports": ["8080:80"], "command": "nc -ll -p 80 -e cat /dev/zero",
        "healthcheck": {"test": "netstat -ltn | grep :80", "interval": "1s"}}
    stack.apply()

    def connect():
        return connections.enter_context(connect_in(network, ("192.0.2.1", 8080)))

    with contextlib.ExitStack() as connections:
        served = []
        for _ in range(limit):
            served.append(connect())
            assert served[-1].recv(1) == b"\0"
            if len(served) == 1:
                before = resident_bytes(server.process.pid)
        waiting = [connect() for _ in range(descriptors)]
        assert f"its limit of {limit} TCP clients" in server.process.stderr.readline()
        assert resident_bytes(server.process.pid) - before < limit * 100_000
        assert len(os.listdir(f"/proc/{server.process.pid}/fd")) < descriptors / 2
        assert stack.changes() == {}
        served[0].close()
        assert waiting[0].recv(1) == b"\0"
        stack.destroy()
    eventually(lambda: len(os.listdir(f"/proc/{server.process.pid}/fd")) < limit,
               "the descriptors to be given back")
