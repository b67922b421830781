"""An engine is upgraded under a running stack: from BERTH_UPGRADE_FROM to the one on PATH."""

import os
import subprocess

import shop
from harness.berth import Stack
from harness.lab import Lab, eventually
from harness.needs import need, need_lab
from harness.proxy import Proxy

LASTING = ("agent", "cache", "web")


def fill(stack):
    """What engines store or report in different spellings, and a service of each mode."""
    stack.write("site.conf", "greeting=hello\n")
    stack.write("password", "marked-password\n")
    stack.file.update(
        configs={"site": {"file": "site.conf"}}, secrets={"password": {"file": "password"}},
        networks={"plain": {"ipam": {"config": [{"subnet": "10.85.0.0/24"}]}},
                  "hostbits": {"ipam": {"config": [{"subnet": "10.86.0.1/24"}]}}})
    shop.add_service(
        stack, "web", networks=["plain", "hostbits"], configs=["site"], secrets=["password"],
        dns=["10.9.0.53", "2001:0DB8:0:0:0:0:0:53"], dns_search=["example.test"],
        extra_hosts=["a:10.9.0.1"], cap_add=["NET_ADMIN"], ulimits={"nofile": 1024})
    shop.add_service(stack, "agent", deploy={"mode": "global"},
                     healthcheck={"test": ["CMD", "true"], "interval": "1s"})
    shop.add_service(stack, "cache",
                     volumes=[{"type": "tmpfs", "target": "/scratch", "tmpfs": {"size": 65536}}])
    shop.add_service(stack, "migrate", command=["true"],
                     deploy={"mode": "replicated-job", "restart_policy": {"condition": "none"}})


def containers(stack):
    """Tasks are no proof here: those of the old engine are still listed as running for a moment."""
    return sorted(container["Labels"]["com.docker.swarm.service.name"]
                  for container in stack.lab.api("GET", "/containers/json"))


def test_an_upgraded_engine_plans_empty(tmp_path):
    need_lab()
    old = os.environ.get("BERTH_UPGRADE_FROM")
    need(None if old else "BERTH_UPGRADE_FROM names no folder with an older dockerd")
    lab = Lab()
    lab.environment["PATH"] = f"{old}:{os.environ['PATH']}"
    with lab, Proxy(lab.socket()) as proxy:
        stack = Stack(tmp_path, lab)
        fill(stack)
        old_api = lab.api_version
        if old_api > (1, 41):  # a newer distribution's engine may refuse host bits from the start
            stack.file["networks"]["hostbits"]["ipam"]["config"][0]["subnet"] = "10.86.0.0/24"
        stack.apply()

        lab.stop(1)
        lab.environment["PATH"] = os.environ["PATH"]
        lab.start(1)
        assert lab.api("GET", "/version")["Version"] in subprocess.getoutput("dockerd --version")
        eventually(lambda: containers(stack) == [*map(stack.full, LASTING)],
                   "the new engine to start the tasks")
        eventually(lambda: stack.verb("status", status=None).returncode == 0, "a ready stack")

        versions, tasks = stack.versions(), stack.task_ids()
        assert stack.changes("-H", proxy.host) == {}
        assert "No changes" in stack.apply("-H", proxy.host).stdout
        assert proxy.writes == []
        assert (stack.versions(), stack.task_ids()) == (versions, tasks)
        assert len(tasks["migrate"]) == 1
        assert stack.read_in_task("web", "/run/secrets/password") == "marked-password\n"
        assert stack.read_in_task("web", "/site") == "greeting=hello\n"

        # An engine adds hidden members to these two at their first write; see docs/engines.md.
        rewritten = {key for key, since in [("agent", (1, 44)), ("cache", (1, 46))]
                     if old_api < since <= lab.api_version}
        for key in LASTING:
            stack.services[key]["deploy"]["labels"] = {"release": "2"}
        assert stack.changes() == {
            f"service {key}": ("update", "maybe" if key in rewritten else "no") for key in LASTING}
        stack.apply()
        eventually(lambda: {key for key, now in stack.task_ids().items()
                            if now != tasks[key]} == rewritten, f"new tasks of {rewritten} alone")
