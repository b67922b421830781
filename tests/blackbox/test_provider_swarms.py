"""docker_swarm and docker_swarm_node on three real engines, which are bare after each test."""

import json
from pathlib import Path

import pytest

from harness.certificates import make_certificates, tls_flags
from harness.cluster import BareLab
from harness.lab import IMAGE, REGISTRY, eventually
from harness.needs import need_lab
from harness.proxy import Proxy
from harness.sshd import Sshd
from harness.tofu import Tofu, said

pytestmark = pytest.mark.xdist_group("swarms")

CLUSTER = (Path(__file__).parent / "configurations" / "cluster.tf").read_text()


@pytest.fixture(scope="module")
def engines():
    need_lab()
    with BareLab(arches=["x86_64", "x86_64", "aarch64"]) as started:
        yield started


class Swarm(Tofu):
    """`swarm` and `nodes` have the bodies of the resources. Engine 1 founds, and I is nI."""

    def __init__(self, directory, lab):
        super().__init__(directory)
        self.lab = lab
        self.swarm, self.nodes = {}, {}

    def save(self, **more):
        nodes = {f"n{number}": {"swarm_id": "${docker_swarm.s.id}", "host": self.lab.host(number),
                                "manager": {"host": "${docker_swarm.s.host}"}, **body}
                 for number, body in self.nodes.items()}
        resources = {"docker_swarm": {"s": {"host": self.lab.host(1), **self.swarm}}}
        return self.configure({**more, "resource": {
            **resources, **({"docker_swarm_node": nodes} if nodes else {})}})

    def assert_imports(self):
        host = self.lab.host
        imports = [{"to": "docker_swarm.s", "id": host(1)}] + [
            {"to": f"docker_swarm_node.n{number}", "id": f"{host(number)},{host(1)}"}
            for number in self.nodes]
        changes = self.save(**{"import": imports}).changes("-state=none")
        assert list(changes.values()) == ["import"] * len(imports), self.plan("-state=none").stdout


@pytest.fixture
def tofu(tmp_path, engines):
    yield Swarm(tmp_path, engines)
    engines.disband()


def test_one_apply_makes_bare_engines_a_swarm_that_runs_a_stack(tofu, engines):
    def watch(proxy):
        def handle(request):
            if request.path == "/swarm/join":
                managers_at_joins.append(sorted(engines.roles().values()))
            return proxy.forward(request)
        proxy.handle = handle
        return proxy.host

    managers_at_joins = []
    tofu.write("stack.yml", {"services": {"arm": {
        "image": f"{REGISTRY}/box:armonly", "deploy": {"update_config": {"monitor": "1ms"}}}}})
    with Proxy(engines.socket(2)) as second, Proxy(engines.socket(3)) as third:
        tofu.write("terraform.tfvars.json", json.dumps(
            {"hosts": {"1": engines.host(1), "2": watch(second), "3": watch(third)}}))
        output = tofu.configure(CLUSTER).apply().stdout
        assert managers_at_joins == [["reachable"], ["reachable"] * 2]
        assert engines.roles() == {1: "reachable", 2: "reachable", 3: "reachable"}
        task, = engines.list("tasks", "shop")
        assert (task["NodeID"], task["Status"]["State"]) == (engines.nodes()[3]["ID"], "running")

        state, swarm = tofu.state(), engines.api("GET", "/swarm")
        assert [state["docker_swarm.main"][name] for name in (
            "id", "worker_token", "manager_token", "join_address")] == [
                swarm["ID"], *swarm["JoinTokens"].values(), "192.0.2.11:2377"]
        assert state['docker_swarm_node.node["3"]']["platform"] == "linux/aarch64"
        tofu.assert_settled()
        assert "SWMTKN" not in output + tofu.destroy().stdout
    assert engines.states() == ["inactive"] * 3


def test_each_attribute_settles(tofu, engines):
    def settings():
        swarm = engines.api("GET", "/swarm")
        spec = swarm["Spec"]
        return (swarm["DefaultAddrPool"], swarm["SubnetSize"], swarm["DataPathPort"],
                spec["Orchestration"]["TaskHistoryRetentionLimit"],
                spec["CAConfig"]["NodeCertExpiry"] // 3600 // 10**9,
                spec["EncryptionConfig"]["AutoLockManagers"])

    def specs():
        return [(node["Spec"]["Role"], node["Spec"]["Availability"], node["Spec"]["Labels"])
                for _, node in sorted(engines.nodes().items())]

    fixed = {"address_pools": ["10.20.0.0/16"], "subnet_size": 25, "data_path_port": 4790,
             "advertise": "192.0.2.11:2400", "listen": "0.0.0.0", "data_path": "eth0"}
    addresses = {"advertise": "eth0", "listen": "192.0.2.12", "data_path": "192.0.2.12"}
    tofu.swarm = {**fixed, "task_history": 2, "certificate_expiry": "2880m", "autolock": False,
                  "availability": "pause", "labels": {"a": "1"}}
    tofu.nodes = {2: {**addresses, "role": "worker", "availability": "drain", "labels": {"b": ""}}}
    tofu.save().apply()
    assert settings() == (["10.20.0.0/16"], 25, 4790, 2, 48, False)
    assert specs() == [("manager", "pause", {"a": "1"}), ("worker", "drain", {"b": ""})]
    tofu.assert_settled()
    tofu.assert_imports()

    tofu.swarm = {**fixed, "task_history": 0, "certificate_expiry": "3h", "autolock": True,
                  "availability": "drain", "labels": {"c": "2"}, "timeout": "2m",
                  "force_destroy": False}
    tofu.nodes = {2: {**addresses, "role": "manager", "availability": "pause",
                      "labels": {"b": "2"}, "timeout": "0"}}
    output = tofu.save().apply().stdout
    assert "0 added, 2 changed" in output and "SWMKEY" not in output
    assert settings() == (["10.20.0.0/16"], 25, 4790, 0, 3, True)
    assert specs() == [("manager", "drain", {"c": "2"}), ("manager", "pause", {"b": "2"})]
    assert tofu.state()["docker_swarm.s"]["unlock_key"] == engines.api(
        "GET", "/swarm/unlockkey")["UnlockKey"]
    assert "use an odd number" in said(tofu.plan("-detailed-exitcode"))

    tofu.swarm, tofu.nodes = fixed, {2: addresses}
    tofu.save().apply()
    assert settings() == (["10.20.0.0/16"], 25, 4790, 5, 2160, False)
    assert specs() == [("manager", "active", {}), ("worker", "active", {})]
    tofu.assert_settled()

    # What is fixed changes with a new swarm, which its nodes follow.
    tofu.swarm, tofu.nodes = {"subnet_size": 26}, {2: {}}
    assert "2 added, 0 changed, 2 destroyed" in tofu.save().apply().stdout
    assert settings()[:3] == (["10.0.0.0/8"], 26, 4789) and len(specs()) == 2
    tofu.assert_settled()


def test_a_machine_may_move_leave_or_be_removed_by_hand(tofu, engines):
    certificates = tofu.directory / "certificates"
    make_certificates(certificates)
    engines.stop(1)
    engines.start(1, tls_flags(certificates))
    tls = {"host": "tcp://192.0.2.11:2375", "cert_path": str(certificates)}
    materials = {f"{name}_material": (certificates / f"{name}.pem").read_text()
                 for name in ("ca", "cert", "key")}
    tofu.swarm = tls
    tofu.nodes = {2: {"manager": tls}, 3: {"manager": {"host": tls["host"], **materials}}}
    tofu.save().apply(prefix=engines.inside)
    before = {number: node["ID"] for number, node in engines.nodes().items()}

    # New ways to the same machines change nothing in the swarm.
    with Sshd(engines, tofu.directory) as sshd:
        key = (tofu.directory / "host_key.pub").read_text().strip()
        way = {"host": sshd.url, "host_key": key,
               "ssh_opts": ["-i", str(tofu.directory / "user_key"), "-o", "BatchMode=yes"]}
        tofu.swarm = way
        tofu.nodes = {2: {"host": "tcp://192.0.2.12:2375", "manager": way}, 3: {"manager": way}}
        assert "0 added, 3 changed" in tofu.save().apply(prefix=engines.inside).stdout
        tofu.swarm, tofu.nodes = {}, {2: {}, 3: {}}
    assert "-refresh=false" in said(tofu.save().plan(status=1, prefix=engines.inside))
    assert "0 added, 3 changed" in tofu.apply("-refresh=false").stdout

    engines.docker("swarm", "leave", node=2)
    engines.docker("node", "rm", "--force", "node3")
    tofu.apply()
    after = {node["ID"] for node in engines.api("GET", "/nodes")}
    assert len(after) == 3 and after & set(before.values()) == {before[1]}

    tofu.swarm = {"host": engines.host(2)}
    assert "it is a worker" in said(tofu.save().apply(status=1))


def test_what_would_lose_a_service_the_quorum_or_the_swarm_is_refused(tofu, engines):
    tofu.nodes = {2: {"role": "manager"}, 3: {"role": "manager"}}
    tofu.save().apply()
    engines.docker("service", "create", "-d", "--name", "pinned", "--constraint",
                   "node.hostname==node3", IMAGE)
    eventually(lambda: [task for task in engines.api("GET", "/tasks")
                        if task["Status"]["State"] == "running"], "the task")
    engines.stop(2)
    eventually(lambda: engines.roles().get(2) == "unreachable", "the swarm to miss node 2")

    del tofu.nodes[3]
    output = said(tofu.save().apply(status=1))
    assert "pinned loses its last node" in output and "loses the quorum" in output
    assert "Unless this plan changes that first" in output
    tofu.nodes[3] = {"manager": {"host": engines.host(3)}}
    assert "its own only manager" in said(tofu.save().apply(status=1))

    tofu.nodes = {3: {"role": "manager"}}
    tofu.save().apply()
    assert engines.roles() == {1: "reachable", 3: "reachable"}

    tofu.run("state", "rm", "docker_swarm_node.n3")
    tofu.swarm, tofu.nodes = {"subnet_size": 25}, {}
    assert "still has 1 service" in said(tofu.save().plan())
    assert "still has the node" in (output := said(tofu.save().destroy(status=1)))
    assert "1 service" in output
    tofu.swarm = {"force_destroy": True}
    tofu.save().apply()
    tofu.destroy()
    assert engines.swarm(1)["LocalNodeState"] == "inactive"


def test_a_rebuilt_founder_makes_a_new_swarm_only_if_the_old_one_has_ended(tofu, engines):
    tofu.nodes = {2: {}}
    tofu.save().apply()
    engines.docker("swarm", "leave", "--force")
    tofu.nodes = {2: {"role": "manager"}, 3: {"role": "manager"}}
    assert "3 added, 0 changed, 1 destroyed" in tofu.save().apply().stdout

    engines.docker("swarm", "leave", "--force")
    eventually(lambda: engines.roles(2).get(1) == "unreachable", "the swarm to miss its founder")
    assert "which has others" in said(tofu.apply(status=1))
    tofu.run("state", "rm", "docker_swarm_node.n2")
    tofu.swarm, tofu.nodes = {"host": engines.host(2)}, {3: {"role": "manager"}}
    assert "0 added, 2 changed" in tofu.save().apply("-refresh=false").stdout
    tofu.assert_settled()


def test_the_rerun_of_a_killed_apply_takes_over_and_other_members_need_an_import(tofu, engines):
    with Proxy(engines.socket(2)) as proxy:
        tofu.nodes = {2: {"host": proxy.host, "labels": {"a": "1"}}}
        tofu.save().apply_until_killed(proxy, "/swarm/join", forwarded=True)
        output = said(tofu.apply())
        assert "took over the swarm" in output and "took over the node" in output
        assert engines.nodes()[2]["Spec"]["Labels"] == {"a": "1"}
        assert "joining" not in json.dumps(engines.api("GET", "/swarm")["Spec"]["Labels"])

    engines.disband()
    tofu.forget()
    engines.docker("swarm", "init")
    token = engines.api("GET", "/swarm")["JoinTokens"]["Worker"]
    engines.docker("swarm", "join", "--token", token, "192.0.2.11:2377", node=2)
    eventually(lambda: engines.docker("node", "ls").stdout.count("Ready") == 2, "the node")
    tofu.swarm, tofu.nodes = {"advertise": "192.0.2.11"}, {2: {"listen": "eth0"}}
    for line, name in ((f"docker_swarm.NAME {engines.host(1)}", "s"),
                       (f"docker_swarm_node.NAME {engines.host(2)},{engines.host(1)}", "n2")):
        assert f"tofu import {line}" in said(tofu.save().apply(status=1))
        tofu.run("import", *line.replace("NAME", name).split())
    tofu.assert_settled()
    tofu.nodes = {2: {"advertise": "192.0.2.99"}}
    assert tofu.save().changes() == {"docker_swarm_node.n2": "replace"}


def test_bad_values_name_their_attribute(offline_tofu):
    host = "unix:///nowhere"
    faults = {"host takes ssh://": {"host": ""},
              "advertise must be an address that": {"advertise": "0.0.0.0"},
              "data_path must be an IP address or an interface, without": {"data_path": "eth0:1"},
              "subnet_size must be from 1 to 29": {"subnet_size": 30},
              "certificate_expiry must be from 1h": {"certificate_expiry": "1m"},
              "address_pools must be IPv4 networks": {"address_pools": ["10.0.0.1/8"]},
              "too small for subnets of /24": {"address_pools": ["10.0.0.0/25"]}}
    output = said(offline_tofu.configure({"resource": {"docker_swarm": {
        f"s{number}": {"host": host, **body} for number, body in enumerate(faults.values())}}}
    ).run("validate", status=1))
    assert [phrase for phrase in faults if phrase not in output] == []
