"""What a plan knows of networks and their addresses. Most of it is tried on snapshots."""

import json
import re

import pytest

from harness import lab
from harness.offline import IMAGE, Offline

MTU = "com.docker.network.driver.mtu"
VXLAN = "com.docker.network.driver.overlay.vxlanid_list"
DOCKER_20, DOCKER_28, DOCKER_29 = 141, 151, 152


@pytest.fixture
def offline(berth):
    return Offline(berth)


def pools(*texts):
    """Each text is "SUBNET [RANGE [GATEWAY]]", with "-" for no range."""
    return {"ipam": {"config": [
        {key: value for key, value in zip(("subnet", "ip_range", "gateway"), text.split())
         if value != "-"} for text in texts]}}


def listed(*texts, **members):
    names = {"subnet": "Subnet", "ip_range": "IPRange", "gateway": "Gateway"}
    config = [{names[key]: value for key, value in pool.items()}
              for pool in pools(*texts)["ipam"]["config"]]
    return {"IPAM": {"Driver": "default", "Config": config}, **members}


def on(network, **deploy):
    return {"image": IMAGE, "networks": [network], "deploy": deploy}


UNALLOCATED = {"Driver": "", "Options": None, "IPAM": {"Driver": "", "Config": None}}


RESPELT = [
    (pools("10.86.0.1/24"), listed("10.86.0.0/24 - 10.86.0.1")),
    (pools("10.86.0.0/024 10.86.0.130/25"), listed("10.86.0.0/24 10.86.0.128/25 10.86.0.128")),
    (pools("FD00:0:0:1::5/64 - FD00:0:0:1::0009", "10.86.0.0/24"),
     listed("fd00:0:0:1::/64 - fd00:0:0:1::9", "10.86.0.0/24 - 10.86.0.1")),
    (pools("0.0.0.0/26"), listed("10.0.7.0/26 - 10.0.7.1")),
    ({"driver_opts": {VXLAN: "05001,5002"}}, {"Options": {VXLAN: "5001"}}),
    ({"ipam": {"options": {"a": "b"}}},
     {"IPAM": {"Driver": "default",
               "Options": {"a": "b", "com.docker.network.ipam.serial": "true"}}}),
    ({}, {"Options": {VXLAN: "4200", "com.docker.network.enable_ipv6": "false"}}),
    ({"driver": "macvlan", "driver_opts": {"parent": "eth0"}, **pools("10.86.0.0/24")},
     {**UNALLOCATED, "Driver": "macvlan"}),
]


def plan_each(offline, networks, *arguments, **options):
    """Plans the networks n0, n1 and so on, each with a service and with 10.86 for its own."""
    files = {f"n{number}": own_subnets(network, number) for number, network in enumerate(networks)}
    return offline.plan({f"on{key}": on(key) for key in files}, files, *arguments, **options)


def own_subnets(value, number):
    return json.loads(json.dumps(value).replace("10.86.", f"10.{100 + number}."))


def test_a_network_in_the_engines_spelling_is_no_change(offline):
    for number, (_, given_back) in enumerate(RESPELT):
        offline.add_network(f"n{number}", **own_subnets(given_back, number))
        offline.add_service(f"onn{number}", f"n{number}")
    plan = plan_each(offline, [written for written, _ in RESPELT], api=DOCKER_29)
    assert plan["changes"] == plan["problems"] == []


def test_another_meaning_is_a_replacement(offline):
    others = [pools("10.86.0.0/25"), pools("10.86.0.0/24 - 10.86.0.2"), pools("0.0.0.0/26"),
              pools("10.86.0.0/24 10.86.0.0/25"), {"driver_opts": {VXLAN: "5002"}}]
    for number in range(len(others)):
        offline.add_network(f"n{number}", **own_subnets(
            listed("10.86.0.0/24 - 10.86.0.1", Options={VXLAN: "5001"}), number))
    changes = plan_each(offline, others, api=DOCKER_29)["changes"]
    assert [change["action"] for change in changes].count("replace") == len(others)


def test_a_service_in_the_engines_spelling_is_no_change(offline):
    offline.add_network("n")
    spec = offline.add_service("a", "n")["TaskTemplate"]
    spec["ContainerSpec"].update(DNSConfig={"Nameservers": ["2001:db8::53", "", "10.0.0.1"]},
                                 Hosts=["fd00::1 db"])
    spec["Resources"] = {"Reservations": {"GenericResources": [
        {"DiscreteResourceSpec": {"Kind": "card"}}]}}
    service = on("n", resources={"reservations": {"generic_resources": [
        {"discrete_resource_spec": {"kind": "card", "value": 0}}]}})
    service.update(dns=["2001:0DB8:0:0:0:0:0:53", "dns.example", "10.0.0.1"],
                   extra_hosts=["db=FD00:0::1"])
    assert offline.plan({"a": service}, {"n": {}}, api=DOCKER_29)["changes"] == []

    service["dns"].reverse()
    assert "the name server \"dns.example\" must be an IP address" in offline.errors(
        {"a": service}, {"n": {}}, api=DOCKER_29)


def test_a_reservation_of_0_needs_a_node_of_the_kind(offline):
    services = {"a": on("n", resources={"reservations": {"generic_resources": [
        {"discrete_resource_spec": {"kind": "card", "value": 0}}]}})}
    assert 'has no generic resource "card"' in offline.errors(services, {"n": {}})
    offline.nodes[0]["Description"]["Resources"]["GenericResources"] = [
        {"NamedResourceSpec": {"Kind": "card", "Value": "one"}}]
    assert offline.plan(services, {"n": {}})["problems"] == []


UNWORKABLE = [
    (pools("10.86.0.1/24"), DOCKER_28, "must be written as 10.86.0.0/24"),
    (pools("10.86.0.0/024"), DOCKER_28, "must be written as 10.86.0.0/24"),
    (pools("10.86.0.0/24 10.86.0.130/25"), DOCKER_28, "must be written as 10.86.0.128/25"),
    (pools("10.86.0.0/24 10.86.0.0/16"), DOCKER_28, "must be a subnet within"),
    (pools("10.86.0.0/24", "fd00::/64"), DOCKER_28, "cannot allocate an IPv6 subnet"),
    ({"driver_opts": {"com.docker.network.enable_ipv4": "false"}}, DOCKER_28, "needs IPv4"),
    ({"driver_opts": {"com.docker.network.advertise_addr_ms": "9"}}, DOCKER_28, "100 to 2000"),
    (pools("10.86.0.0/24 - 10.87.0.1"), DOCKER_20, "must be an address within"),
    (pools("10.86.0.0/24 - 10.86.0.255"), DOCKER_20, "network or broadcast address"),
    (pools("10.86.0.0/31"), DOCKER_20, "no room for a gateway"),
    (pools("10.86.0.0/16", "10.86.1.0/24"), DOCKER_20, "overlaps 10.86.0.0/16 of s_n"),
    (pools("10.91.0.0/16"), DOCKER_20, "overlaps 10.91.1.0/24 of s_other"),
    (pools("10.90.1.0/24 10.90.1.0/25"), DOCKER_20, "overlaps 10.90.1.0/24 of s_other"),
    ({"driver_opts": {VXLAN: "5000"}}, DOCKER_20, "VXLAN ID 5000 is that of s_other"),
    ({"driver_opts": {VXLAN: "16777216"}}, DOCKER_20, "numbers up to 16777215"),
    ({"driver_opts": {MTU: "14oo"}}, DOCKER_20, "a number from 118 to 65585"),
    ({"driver_opts": {MTU: "117"}}, DOCKER_20, "a number from 118 to 65585"),
    ({"driver": "overlai"}, DOCKER_20, 'no manager has a network driver "overlai"'),
    ({"ipam": {"driver": "mine"}}, DOCKER_20, 'no manager has an IPAM driver "mine"'),
    ({"ipam": {"driver": "Default"}}, DOCKER_20, "must be written as default"),
]


@pytest.mark.parametrize("api", [DOCKER_20, DOCKER_28])
def test_no_network_goes_for_one_that_cannot_work(offline, api):
    offline.add_network("other", **listed("10.90.1.0/24 10.90.1.0/25", "10.91.1.0/24",
                                          Options={VXLAN: "5000"}))
    for number in range(len(UNWORKABLE)):
        offline.add_network(f"n{number}")
    networks = [{**written, "ipam": {**pools("10.86.0.0/24")["ipam"], **written.get("ipam", {})}}
                for written, _, _ in UNWORKABLE]
    problems = plan_each(offline, networks, "--force", api=api, status=1)["problems"]
    assert all(problem["severity"] == "error" and problem["position"] for problem in problems)
    said = {problem["name"]: problem["message"] for problem in problems}
    for number, (_, since, cause) in enumerate(UNWORKABLE):
        if api >= since:
            assert own_subnets(cause, number) in said.pop(f"s_n{number}")
    assert said == {}


def test_replaced_networks_can_trade_subnets_but_a_pruned_one_keeps_its_own(offline):
    offline.add_network("m", **listed("10.1.0.0/24"))
    offline.add_network("n", **listed("10.2.0.0/24"))
    services = {"a": on("m"), "b": on("n")}
    traded = offline.plan(services, {"m": pools("10.2.0.0/24"), "n": pools("10.1.0.0/24")})
    assert traded["problems"] == []
    assert "goes only after the rollout" in offline.errors(
        {"a": on("new")}, {"new": pools("10.1.0.0/24")}, "--prune")


def test_a_network_that_was_never_allocated_is_replaced_only_by_one_that_will_be(offline):
    offline.add_network("n", **UNALLOCATED)
    offline.add_service("a", "n")
    plan = offline.plan({"a": on("n")}, {"n": pools("fd00::/64")}, api=DOCKER_28)
    assert plan["changes"] == []
    assert any("never allocated it" in problem["message"] for problem in plan["problems"])
    assert "was never allocated" in offline.errors(
        {"a": on("n"), "b": on("n")}, {"n": pools("fd00::/64")}, api=DOCKER_28)
    mended = offline.plan({"a": on("n")}, {"n": pools("10.86.0.0/24")}, api=DOCKER_28)
    assert [change["action"] for change in mended["changes"]] == ["replace", "replace"]


def test_addresses_are_counted(offline):
    del offline.nodes[1:]
    cases = [(pools("10.86.0.0/29"), "vip", 3),
             (pools("10.86.0.0/29"), "dnsrr", 4),
             (pools("10.86.0.0/30"), "dnsrr", 0),
             (pools("10.86.0.0/24 10.86.0.8/29"), "vip", 5),
             (pools("10.86.0.0/24 10.86.0.8/29 10.86.0.1"), "vip", 6),
             (pools("10.86.0.0/29", "10.86.1.0/29"), "vip", 8),
             ({}, "vip", 251)]
    networks = {f"n{number}": own_subnets(case[0], number) for number, case in enumerate(cases)}

    def services(more):
        return {key: on(key, replicas=fitting + more, endpoint_mode=mode)
                for key, (_, mode, fitting) in zip(networks, cases)}

    assert offline.plan(services(0), networks)["problems"] == []
    counted = re.findall(r"(\d+) for tasks", offline.errors(services(1), networks))
    assert counted == [str(fitting + 1) for _, _, fitting in cases]


def test_nodes_virtual_ips_and_other_stacks_take_addresses(offline):
    assert "3 for tasks, 1 for services' virtual IPs, 3 for nodes" in offline.errors(
        {"a": on("n", mode="global")}, {"n": pools("10.77.0.0/29")})
    assert "0 for tasks, 261 for services' virtual IPs" in offline.errors(
        {f"a{number}": on("n", replicas=0) for number in range(261)}, {"n": {}})

    offline.add_network("shared", stack="t", **listed("10.77.0.0/28"))
    offline.add_service("theirs", "shared", replicas=10, stack="t")
    assert "the network t_shared has 13 addresses" in offline.errors(
        {"a": on("n")}, {"n": {"external": True, "name": "t_shared"}})
    assert "the network ingress has 253 addresses" in offline.errors(
        {"a": {**on("n", replicas=250), "ports": ["80:80"]}}, {"n": pools("10.78.0.0/16")})


def test_a_full_network_stops_only_what_needs_more_of_it(offline):
    del offline.nodes[1:]
    offline.add_network("n", **listed("10.77.0.0/29"))
    offline.add_service("a", "n", replicas=3)
    network = {"n": pools("10.77.0.0/29")}
    changed = {**on("n", replicas=3), "command": "other"}
    assert offline.plan({"a": changed}, network)["problems"] == []
    job = on("n", mode="replicated-job", endpoint_mode="dnsrr")
    assert "1 while jobs or updates run" in offline.errors({"a": changed, "job": job}, network)
    changed["deploy"]["update_config"] = {"order": "start-first"}
    assert "1 while a start-first update runs" in offline.errors({"a": changed}, network)

    changed["deploy"].update(replicas=2, update_config={"order": "start-first", "parallelism": 2})
    [tight] = offline.plan({"a": changed}, network)["problems"]
    assert tight["severity"] == "warning" and "may need 6" in tight["message"]

    offline.add_service("b", "n", replicas=9)
    assert offline.plan({"a": on("n", replicas=3), "b": on("n", replicas=8)},
                        network)["problems"] == []


def test_a_real_engine_gives_back_what_the_plan_expects(stack):
    options = {"driver_opts": {VXLAN: "7001"}, **pools("10.67.0.0/24", "10.68.0.0/24")}
    options["ipam"]["options"] = {"a": "b"}
    stack.file = {"services": {"a": {**on("n", replicas=0, resources={"reservations": {
        "generic_resources": [{"discrete_resource_spec": {"kind": "card", "value": 0}}]}}),
        "image": lab.IMAGE, "networks": ["n", "wide"]}},
        "networks": {"n": options, "wide": pools("10.69.0.0/24 - 10.69.0.255")}}
    assert "never allocate it" in stack.apply(status=1).stderr
    stack.apply("--force", "--detach")
    plan = stack.plan()
    assert plan["changes"] == []
    assert "never allocated it" in plan["problems"][0]["message"]
    assert "value: 0" in stack.verb("export").stdout

    stack.file["networks"]["wide"] = pools("10.69.0.0/24 - 10.69.0.254")
    stack.apply()
    assert stack.changes() == {}
