"""berth cluster on five real engines, which are bare again after each test."""

import json
import signal
import subprocess

import pytest

from harness.berth import Stack
from harness.cluster import BareLab, Cluster
from harness.lab import IMAGE, REGISTRY, eventually
from harness.needs import need_lab
from harness.proxy import Proxy, Reply
from harness.sshd import Sshd

pytestmark = pytest.mark.xdist_group("cluster")


@pytest.fixture(scope="module")
def engines():
    need_lab()
    with BareLab(arches=["x86_64"] * 4 + ["aarch64"]) as started:
        yield started


@pytest.fixture
def cluster(tmp_path, engines):
    yield Cluster(tmp_path, engines)
    engines.disband()


def join_by_hand(lab, node, role="worker"):
    token = lab.docker("swarm", "join-token", "-q", role).stdout.strip()
    lab.docker("swarm", "join", "--token", token, "192.0.2.11:2377", node=node)
    eventually(lambda: lab.docker("node", "ls").stdout.count("Ready") == lab.swarm(1)["Nodes"],
               "the node to be ready")


def test_five_bare_nodes_become_a_cluster_that_changes_and_runs_a_stack(cluster, engines, tmp_path):
    cluster.file["swarm"] = {"address_pools": ["10.20.0.0/16"], "subnet_size": 25,
                             "data_path_port": 4790, "task_history": 2,
                             "certificate_expiry": "48h"}
    for number in (1, 2, 3):
        cluster.add(number, "manager")
    cluster.add(4, labels={"disk": "ssd"}, availability="pause")
    cluster.add(5)
    plan = cluster.command("plan", "--detailed-exitcode", status=2).stdout
    assert plan.count("linux/x86_64") == 4 and plan.count("linux/aarch64") == 1
    assert "cannot change later: address_pools" in plan
    assert "add --yes" in cluster.command("apply", status=1).stderr
    assert engines.states() == ["inactive"] * 5

    cluster.apply()
    assert engines.roles() == {1: "reachable", 2: "reachable", 3: "reachable", 4: "worker",
                               5: "worker"}
    assert engines.nodes()[4]["Spec"] == {"Labels": {"disk": "ssd"}, "Role": "worker",
                                          "Availability": "pause"}
    swarm = engines.api("GET", "/swarm")
    assert (swarm["DefaultAddrPool"], swarm["SubnetSize"], swarm["DataPathPort"]) == (
        ["10.20.0.0/16"], 25, 4790)
    assert swarm["Spec"]["Orchestration"]["TaskHistoryRetentionLimit"] == 2
    assert swarm["Spec"]["CAConfig"]["NodeCertExpiry"] == 48 * 3600 * 10**9
    cluster.assert_settled()

    # The leader is demoted.
    cluster.add(1, "worker", labels={"zone": "a"})
    cluster.add(4, "manager", labels={"gpu": "yes"}, availability="active")
    cluster.file["swarm"]["task_history"] = 0
    assert cluster.changes() == {"swarm": "update", "n1": "update", "n4": "update"}
    cluster.apply()
    assert engines.roles(2) == {1: "worker", 2: "reachable", 3: "reachable", 4: "reachable",
                                5: "worker"}
    assert engines.nodes(2)[4]["Spec"]["Labels"] == {"gpu": "yes"}
    cluster.assert_settled()

    stack = Stack(tmp_path / "stack", engines)
    stack.services["web"] = {"image": IMAGE, "deploy": {"mode": "global"}}
    stack.apply(env={"DOCKER_HOST": engines.host(2)})
    # The leader was demoted, and a node may have yet to find the new one.
    eventually(lambda: len({task["NodeID"] for task in engines.api("GET", "/tasks", node=2)
                            if task["Status"]["State"] == "running"}) == 5, "a task on each node")

    del cluster.nodes["n3"]
    assert "--prune removes it" in cluster.apply().stderr
    assert len(engines.nodes(2)) == 5
    pruned = cluster.apply("--prune")
    assert "drain, wait for its tasks, demote, leave, remove; stops 1 task" in pruned.stdout
    assert "use an odd number" in pruned.stderr
    assert sorted(engines.nodes(2)) == [1, 2, 4, 5] and engines.states()[2] == "inactive"

    cluster.add(3, "manager")
    assert cluster.changes() == {"n3": "create"}
    cluster.apply()
    assert engines.roles(2)[3] == "reachable"
    cluster.assert_settled("--prune")


def test_a_swarm_made_by_hand_is_taken_over_without_a_write(cluster, engines):
    engines.docker("swarm", "init", "--advertise-addr", "192.0.2.11")
    join_by_hand(engines, 2)
    engines.docker("node", "update", "--label-add", "a=b", "--availability", "drain", "node2")
    with Proxy(engines.socket(1)) as first, Proxy(engines.socket(2)) as second:
        cluster.file["swarm"] = {"address_pools": ["10.0.0.0/8"], "task_history": 5,
                                 "certificate_expiry": "2160h", "autolock": False}
        cluster.add(1, "manager", host=first.host, listen="0.0.0.0")
        cluster.add(2, host=second.host)
        assert cluster.json("apply", "--prune")["result"] == "unchanged"

        cluster.file["swarm"]["address_pools"] = ["10.9.0.0/16"]
        cluster.nodes["n2"]["advertise"] = "192.0.2.99"
        errors = cluster.errors("apply", "--yes")
        assert "is 10.0.0.0/8, and cannot change after" in errors["swarm"]
        assert "advertise is 192.0.2.12, and cannot change" in errors["n2"]
        assert first.writes == second.writes == []

    del cluster.file["swarm"], cluster.nodes["n2"]
    cluster.add(1, "manager")
    assert "cannot be told to leave" in cluster.command("plan", "--prune").stderr
    cluster.add(2, "absent")
    cluster.apply("--prune")
    assert list(engines.nodes()) == [1] and engines.states()[1] == "inactive"
    cluster.assert_settled("--prune")


def test_addresses_are_used_and_then_fixed(cluster, engines):
    cluster.add(1, "manager", advertise="192.0.2.11:2400", listen="192.0.2.11", data_path="eth0")
    cluster.add(2, advertise="eth0")
    cluster.apply()
    assert engines.nodes()[1]["ManagerStatus"]["Addr"] == "192.0.2.11:2400"
    state = json.loads((engines.directory / "1/data/swarm/docker-state.json").read_text())
    assert (state["ListenAddr"], state["DataPathAddr"]) == ("192.0.2.11:2400", "192.0.2.11")
    cluster.assert_settled()
    cluster.nodes["n1"]["data_path"] = "eth1"
    assert "data_path is eth0, and cannot change" in cluster.errors("plan")["n1"]


def test_tasks_move_before_their_node_goes_and_only_to_a_cpu_that_runs_them(cluster, engines):
    cluster.add(1, "manager", availability="pause")
    cluster.add(2)
    cluster.add(5, availability="pause")
    cluster.apply()
    stack = Stack(cluster.directory / "stack", engines)
    stack.services["web"] = {"image": f"{REGISTRY}/box:1"}
    stack.apply("--detach")
    stack.await_running("web")

    del cluster.nodes["n2"]
    cluster.add(5, availability="active")
    assert "node5: is linux/aarch64, but" in cluster.errors("apply", "--yes", "--prune")["n2"]
    cluster.add(1, "manager", availability="active")
    assert "moves 1 task" in cluster.apply("--prune").stdout
    assert [task["NodeID"] for task in stack.running("web").values()] == [engines.nodes()[1]["ID"]]
    assert engines.states()[1] == "inactive"


def test_a_join_and_a_drain_name_the_services_that_they_touch(cluster, engines):
    cluster.add(1, "manager")
    cluster.apply()
    stack = Stack(cluster.directory / "stack", engines)
    small = f"{REGISTRY}/box:1"
    stack.file.update(volumes={"data": {}},
                      networks={"default": {"name": "host", "external": True}})
    stack.services.update({
        "agent": {"image": small, "deploy": {"mode": "global"}},
        "cache": {"image": IMAGE, "volumes": ["data:/data"]},
        "logs": {"image": IMAGE, "deploy": {"mode": "global"}},
        "proxy": {"image": IMAGE, "deploy": {
            "mode": "global", "placement": {"constraints": ["node.hostname == node1"]}}}})
    for service in stack.services.values():
        service["command"] = "sleep 9999"
    stack.apply()

    def forecast(plan):
        [change] = plan["changes"]
        return {entry["name"].removeprefix(stack.name + "_"):
                (entry["start"], entry["stop"], entry["move"]) for entry in change["services"]}

    cluster.add(5)
    join = cluster.json("apply", "--yes")
    assert forecast(join) == {"logs": (1, 0, 0)}
    assert join["changes"][0]["lacking_cpu"] == [stack.full("agent")]
    [warning] = join["problems"]
    assert f"global service {stack.full('agent')} is not for linux/aarch64" in warning["message"]

    # The task that Swarm has made for the new node never runs, and never ends.
    eventually(lambda: len(stack.tasks("agent")) == 2, "a task for the new node")
    stack.await_running("logs", 2)
    before = stack.task_ids()
    assert stack.changes() == {"service agent": ("update", "no")}
    stack.apply("--timeout", "30s")
    assert stack.task_ids() == before
    assert stack.apply().stdout.startswith("No changes.")

    cluster.add(1, "manager", availability="drain")
    refused = cluster.json("apply", "--yes", status=1)
    assert forecast(refused) == {"agent": (0, 1, 0), "cache": (0, 0, 1), "logs": (0, 1, 0),
                                 "proxy": (0, 1, 0)}
    assert [(problem["severity"], problem["message"].split(",")[0])
            for problem in refused["problems"]] == [
        ("error", f"{stack.full('agent')} loses its last node"),
        ("warning",
         f"{stack.full('cache')} leaves its local volume {stack.full('data')} behind here"),
        ("error", f"{stack.full('proxy')} loses its last node")]
    assert f"{stack.full('cache')}: moves 1 task" in cluster.apply("--force").stdout
    eventually(lambda: [task["NodeID"] for task in stack.running("cache").values()] ==
               [engines.nodes()[5]["ID"]], "the cache to move")
    states = {service["name"]: (service["state"], service["summary"])
              for service in json.loads(stack.verb("status", "--json").stdout)["services"]}
    assert states[stack.full("proxy")] == (
        "failed",
        'it has no node to run on (node1: is drained; node5: node.hostname is not "node1")')

    del cluster.nodes["n1"]["availability"]
    assert "manager, ready, drained" in cluster.command("plan").stdout


def test_all_hosts_that_fail_are_named_and_nothing_is_changed(cluster, engines):
    cluster.add(1, "manager")
    cluster.add(2, host=f"unix://{cluster.directory}/two.sock")
    cluster.add(3, host=f"unix://{cluster.directory}/three.sock")
    cluster.add(4, host=engines.host(1).replace("/1/", "/1/./"))
    errors = cluster.errors("apply", "--yes")
    assert "two.sock" in errors["n2"] and "three.sock" in errors["n3"]
    assert "the same engine as n1" in errors["n4"]
    assert engines.states() == ["inactive"] * 5


def test_a_node_of_another_swarm_stays_in_it(cluster, engines):
    engines.docker("swarm", "init", "--advertise-addr", "192.0.2.12", node=2)
    theirs = engines.swarm(2)["NodeID"]
    cluster.add(1, "manager")
    cluster.add(2)
    assert "no second swarm is founded" in cluster.errors("apply", "--yes", "--prune")["n2"]
    engines.docker("swarm", "init", "--advertise-addr", "192.0.2.11")
    assert "another swarm" in cluster.errors("apply", "--yes", "--prune")["n2"]
    cluster.add(2, "absent")
    assert cluster.json("apply", "--yes", "--prune")["result"] == "unchanged"
    assert engines.swarm(2)["NodeID"] == theirs


def test_with_the_founder_down_another_manager_serves_and_the_quorum_is_kept(cluster, engines):
    for number in (1, 2, 3):
        cluster.add(number, "manager")
    cluster.apply()
    swarm = engines.swarm(1)["Cluster"]["ID"]
    engines.stop(1)
    engines.await_loss(1, through=2)

    cluster.add(4)
    assert "the swarm is reached through n2" in cluster.apply().stderr
    assert engines.swarm(2)["Cluster"]["ID"] == swarm and 4 in engines.nodes(2)
    cluster.add(3, "worker")
    assert "loses the quorum" in cluster.errors("apply", "--yes")["n3"]

    cluster.add(3, "manager")
    del cluster.nodes["n1"]
    assert "it is down: demote, remove" in cluster.apply("--prune").stdout
    assert engines.roles(2) == {2: "reachable", 3: "reachable", 4: "worker"}


def test_a_locked_swarm_says_so_and_is_not_founded_again(cluster, engines):
    cluster.add(1, "manager")
    cluster.apply()
    assert "autolock is off" in cluster.errors("token", "unlock")[""]
    cluster.file["swarm"] = {"autolock": True}
    assert "berth cluster token unlock" in cluster.apply().stderr
    old = cluster.command("token", "unlock").stdout
    assert old == engines.docker("swarm", "unlock-key", "-q").stdout

    engines.stop(1)
    cluster.file["nodes"] = {"n2": {"host": engines.host(2), "role": "manager"}, **cluster.nodes}
    assert "cannot reach" in cluster.errors("apply", "--yes")["n1"]
    engines.start(1)
    assert "the swarm is locked" in cluster.errors("apply", "--yes")["n1"]
    assert engines.states()[1] == "inactive"
    engines.docker("swarm", "unlock", input=old)
    eventually(lambda: engines.roles() == {1: "reachable"}, "the manager to be back")
    assert cluster.changes() == {"n2": "create"}


def test_a_machine_joins_by_itself_with_a_token_and_may_stay_unlisted(cluster, engines):
    cluster.add(1, "manager")
    assert "no swarm yet" in cluster.errors("token", "worker")[""]
    cluster.apply()
    old = cluster.json("token", "worker")["token"]
    token, command = cluster.command("token", "worker", "--rotate").stdout.splitlines()
    tokens = engines.api("GET", "/swarm")["JoinTokens"]
    assert old != token == tokens["Worker"]
    assert cluster.json("token", "manager")["token"] == tokens["Manager"]

    engines.docker(*command.split()[1:], node=2)
    eventually(lambda: engines.docker("node", "ls").stdout.count("Ready") == 2, "the join")
    assert cluster.changes("--prune") == {"node2": "remove"}
    for policy in ("keep", "prune-down"):
        cluster.file["swarm"] = {"unlisted": policy}
        assert cluster.json("plan", "--prune")["problems"] == []
        cluster.assert_settled("--prune")


@pytest.mark.parametrize("fatal", ["/swarm/init", "/nodes/", "/swarm/update"])
def test_a_killed_apply_is_finished_by_a_rerun(cluster, engines, fatal):
    with Proxy(engines.socket(1)) as proxy:
        cluster.add(1, "manager", host=proxy.host, labels={"a": "1"})
        cluster.add(2, labels={"b": "2"})
        cluster.write("cluster.yml", cluster.file)

        def kill_after_write(request):
            reply = proxy.forward(request)
            if request.method == "POST" and request.path.startswith(fatal):
                process.kill()
            return reply

        proxy.handle = kill_after_write
        with cluster.start("cluster", "apply", "--yes") as process:
            assert process.wait() == -signal.SIGKILL
        proxy.handle = proxy.forward
        swarm = engines.swarm(1)["Cluster"]["ID"]
        cluster.apply()
        cluster.assert_settled()
    assert engines.swarm(1)["Cluster"]["ID"] == swarm
    assert engines.nodes()[2]["Spec"]["Labels"] == {"b": "2"}


def test_a_refused_join_does_not_show_the_token(cluster, engines):
    with Proxy(engines.socket(2)) as proxy:
        proxy.handle = lambda request: proxy.forward(request) if request.method == "GET" else Reply(
            500, json.dumps({"message": f"refused {request.body.decode()}"}).encode())
        cluster.add(1, "manager")
        cluster.add(2, host=proxy.host)
        cluster.add(3)
        assert "(hidden)" in cluster.errors("apply", "--yes")["n2"]
        assert cluster.changes() == {"n2": "create"}


def test_over_ssh_with_host_keys_checked(cluster, engines):
    with Sshd(engines, cluster.directory / "sshd") as sshd:
        there = {"prefix": engines.inside, "env": {"PATH": sshd.path}}
        key = (sshd.directory / "host_key.pub").read_text()
        wrong = (sshd.directory / "user_key.pub").read_text()
        cluster.add(1, "manager", host=sshd.url, ssh={"host_key": wrong})
        cluster.add(2, host=f"{sshd.url}{engines.socket(2)}",
                    ssh={"options": {"UserKnownHostsFile": "/dev/null"}})
        errors = cluster.errors("apply", "--yes", **there)
        assert all("Host key verification failed" in errors[name] for name in ("n1", "n2"))

        sshd.known_hosts.write_text("")
        cluster.nodes["n1"]["ssh"] = cluster.nodes["n2"]["ssh"] = {"host_key": key}
        cluster.apply(**there)
        assert engines.roles() == {1: "reachable", 2: "worker"}
        del cluster.nodes["n2"]
        cluster.apply("--prune", **there)
        assert engines.states()[1] == "inactive"


def test_certificates_are_installed_over_ssh_and_secure_a_daemon(cluster, engines):
    folder = cluster.directory / "it's $(here)"
    cluster.file["certificates"] = {"install_to": str(folder).replace("$", "$$")}
    with Sshd(engines, cluster.directory / "sshd") as sshd:
        there = {"prefix": engines.inside, "env": {"PATH": sshd.path}}
        cluster.add(1, "manager", host=sshd.url)
        cluster.add(2, host="ssh://root@192.0.2.1:2223")
        assert "refused" in cluster.errors("certs", "--install", **there)["n2"]
        assert not folder.exists()
        del cluster.nodes["n2"]
        result = cluster.json("certs", "--install", **there)
        assert result["nodes"] == [{"name": "n1", "action": "installed"}]
        assert cluster.json("certs", "--install", **there)["nodes"][0]["action"] == "current"
    assert (folder / "key.pem").stat().st_mode & 0o777 == 0o600

    plain = cluster.directory / "plain"
    plain.symlink_to(folder)
    flags = " ".join(f"--{name}={result['daemon'][name]}".replace(str(folder), str(plain))
                     for name in ("tlsverify", "tlscacert", "tlscert", "tlskey"))
    engines.stop(1)
    engines.start(1, flags)
    try:
        def ping(*arguments):
            return subprocess.run([*engines.inside, "curl", "-fs", "--noproxy", "*", "--cacert",
                                   folder / "ca.pem", *arguments, "https://192.0.2.11:2375/_ping"],
                                  capture_output=True).stdout

        bundle = cluster.directory / "certs/client"
        assert ping("--cert", bundle / "cert.pem", "--key", bundle / "key.pem") == b"OK"
        assert ping() == ping("--cert", plain / "cert.pem", "--key", plain / "key.pem") == b""

        cluster.add(1, "manager", host="tcp://192.0.2.11:2375", tls="certs/client")
        cluster.apply(prefix=engines.inside)
        listed = subprocess.check_output([*engines.inside, "docker", "node", "ls"], text=True, env={
            **cluster.environment, "DOCKER_HOST": "tcp://192.0.2.11:2375", "DOCKER_TLS_VERIFY": "1",
            "DOCKER_CERT_PATH": str(bundle)})
        assert "Leader" in listed
    finally:
        engines.disband()
        engines.stop(1)
