"""Each request of an apply fails in turn, and a rerun must finish the work."""

import itertools
import signal
import threading

import pytest

import shop
from harness.berth import Stack
from harness.lab import IMAGE, Lab, eventually
from harness.needs import THOROUGH, need_lab
from harness.proxy import Proxy, Reply


def revise(stack, number):
    """Each revision creates, updates, replaces and removes something of every kind."""
    parity = number % 2
    idle = {"image": IMAGE, "deploy": {"replicas": 0}}
    stack.write("password", f"password {number}")
    stack.file = {
        "services": {
            "kept": {**idle, "secrets": ["password"], "configs": ["site"]},
            f"fresh{parity}": {**idle, "networks": [f"net{parity}"], "ports": ["8080:80"]},
        },
        "networks": {f"net{parity}": {}},
        "secrets": {"password": {"file": "password"}},
        "configs": {"site": {"content": f"revision {number}"}},
    }


def assert_is_whole(stack, number):
    assert stack.changes("--prune") == {}
    assert stack.names("services") == [f"fresh{number % 2}", "kept"]
    assert stack.names("networks") == ["default", f"net{number % 2}"]

    [use] = stack.container_spec("kept")["Secrets"]
    assert stack.lab.secret_holds(use["SecretID"], f"password {number}")
    for collection in ("secrets", "configs"):
        assert len(stack.names(collection)) <= 12, "old versions must not pile up"


class Saboteur:
    """Applies `fault` to the request that arrives as number `victim`."""

    def __init__(self, proxy, fault, victim):
        self.proxy, self.fault, self.victim = proxy, fault, victim
        self.arrivals = itertools.count()
        self.struck = False
        self.started, self.over = threading.Event(), threading.Event()
        proxy.handle = self

    def __call__(self, request):
        if next(self.arrivals) != self.victim:
            return self.proxy.forward(request)
        self.struck = True
        return self.fault(self, request)

    def cut_before(self, _):
        return None

    def cut_after(self, request):
        self.proxy.forward(request)

    def error_500(self, _):
        return Reply(500, b'{"message": "injected"}')

    def garbage(self, request):
        self.proxy.forward(request)
        return Reply(200, b'{"\x00\xff')

    def stall(self, _):
        self.over.wait()

    def kill(self, request):
        self.proxy.forward(request)
        self.started.wait()
        self.process.kill()


FAULTS = ["cut_before", "cut_after", "error_500", "garbage", "stall", "kill"]

# In the short run the faults take turns, so that each request meets one of them.
STRIDE = 1 if THOROUGH else len(FAULTS)


# To a server, the other faults look like this one or like none.
@pytest.mark.parametrize("swarm, fault", [*(("lab", fault) for fault in FAULTS),
                                          ("served", "cut_after")], indirect=["swarm"])
def test_a_rerun_finishes_whichever_request_fails(stack, proxy, fault):
    revise(stack, 0)
    stack.apply()
    victims = itertools.count(FAULTS.index(fault) % STRIDE, STRIDE)
    for revision, victim in enumerate(victims, 1):
        revise(stack, revision)
        stack.save()
        saboteur = Saboteur(proxy, getattr(Saboteur, fault), victim)
        with stack.start("apply", "--yes", "--prune", "-H", proxy.host, "--request-timeout",
                         "700ms" if fault == "stall" else "1m", stack.name) as saboteur.process:
            saboteur.started.set()
            errors = saboteur.process.communicate()[1]
        saboteur.over.set()
        proxy.await_idle()
        assert saboteur.process.returncode in (0, 1, -signal.SIGKILL), errors
        assert saboteur.process.returncode != 1 or "error: " in errors

        if saboteur.process.returncode != 0 or fault == "stall":
            stack.verb("unlock")  # the lease would do, in ten seconds each time
            stack.apply("--prune")
        assert_is_whole(stack, revision)
        if not saboteur.struck:
            break
    assert victim > 30


def test_a_rollouts_own_version_bump_is_no_conflict(stack, proxy):
    app = shop.add_service(stack, deploy={"update_config": {"monitor": "4s"}})
    stack.apply()
    app["hostname"] = "second"
    stack.apply("--detach")

    def until_the_rollout_ends(request):
        if "/services/" in request.path and "/update" in request.path:
            eventually(lambda: stack.service("app").get("UpdateStatus", {}).get("State")
                       == "completed", "the rollout to end")
        return proxy.forward(request)

    proxy.handle = until_the_rollout_ends
    app["deploy"]["labels"] = ["a=b"]
    stack.apply("-H", proxy.host, "--detach", "--request-timeout", "2m")
    assert stack.changes() == {}


def test_losing_the_leader_during_an_apply(tmp_path):
    need_lab()
    with Lab(size=3) as lab, Proxy(lab.socket(2)) as proxy:
        lab.docker("node", "promote", "node2", "node3")

        def has_three_managers(node):
            listed = lab.docker("node", "ls", "--format", "{{.ManagerStatus}}", node=node,
                                check=False)
            return sorted(listed.stdout.split()) == ["Leader", "Reachable", "Reachable"]

        eventually(lambda: has_three_managers(2) and has_three_managers(3), "three managers")
        writes = itertools.count()

        def kill_the_leader(request):
            if request.path == "/services/create" and next(writes) == 3:
                lab.stop(1, "KILL")
            return proxy.forward(request)

        proxy.handle = kill_the_leader
        stack = Stack(tmp_path, lab)
        stack.environment["DOCKER_HOST"] = lab.host(2)
        for number in range(30):
            shop.add_service(stack, f"app{number}", deploy={"replicas": 0})
        first = stack.apply("-H", proxy.host, status=None)
        assert first.returncode == 0 or "error: " in first.stderr
        assert next(writes) > 3, first.stderr

        eventually(lambda: stack.command("plan", status=None).returncode == 0, "a new leader")
        stack.apply()
        assert stack.changes() == {}
        assert len(lab.api("GET", "/services", node=2)) == 30
