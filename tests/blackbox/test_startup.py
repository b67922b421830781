"""Specs that a manager takes and no node can start are errors in the plan."""

import pytest

from harness.offline import IMAGE, Offline

NETWORKS = {"n": {}, "host": {"external": True, "name": "host"}}


def log(driver, **options):
    return {"logging": {"driver": driver,
                        "options": {key.replace("_", "-"): text for key, text in options.items()}}}


def mount(kind, **keys):
    return {"volumes": [{"type": kind, "target": "/data", **keys}]}


def limits(**keys):
    return {"deploy": {"resources": {"limits": keys}}}


def endpoint(**options):
    return {"networks": {"n": {"driver_opts": {
        f"com.docker.network.endpoint.{key}": text for key, text in options.items()}}}}


FAILING = [
    ({"cap_add": ["NET_ADMN"]}, 'no capability "NET_ADMN"; did you mean "NET_ADMIN"?'),
    ({"cap_drop": ["everything"]}, 'no capability "EVERYTHING"'),
    ({"stop_signal": "SIGTREM"}, 'no signal "TREM"'),
    ({"ulimits": {"nofiles": 100}}, 'no ulimit "nofiles"'),
    ({"ulimits": {"core": {"soft": -1, "hard": 100}}}, "above its hard limit"),
    ({"sysctls": {"vm.max_map_count": "262144"}}, "cannot set the sysctl vm.max_map_count"),
    ({"sysctls": {"net.core.somaxconn": "9"}, "networks": ["host"]}, "is the node's"),
    ({"dns": ["dns.example"]}, "must be an IP address"),
    ({"extra_hosts": ["db:other"]}, "the extra host db needs an IP address"),
    ({"hostname": "a" * 65}, "at most 64 bytes"),
    ({"working_dir": "app"}, "must start with /"),
    ({"user": "1:99999999999"}, "the ID 99999999999"),
    ({"environment": {"BIG": "x" * 131068}}, "the variable BIG is over 128 KiB"),
    ({"isolation": "hyperv"}, "is for Windows"),
    ({"credential_spec": {"file": "a"}}, "is for Windows"),
    (limits(memory="5M"), "at least 6M"),
    (limits(cpus="0.005"), "at least 0.01"),
    (limits(cpus="999"), "a CPU limit above the CPUs that it has"),
    (mount("tmpfs", target="data"), "its target must start with /"),
    (mount("tmpfs", target="/."), "cannot be the root directory"),
    ({"volumes": ["/data", "/data/"]}, "another has the same target"),
    (log("json-file", max_sise="1m"), 'no option "max-sise"; did you mean "max-size"?'),
    (log("json-file", max_size="big"), "max-size must be a size"),
    (log("local", max_file="1"), "cannot be compressed"),
    (log("syslog", mode="nonblocking"), "must be blocking or non-blocking"),
    (log("syslog", max_buffer_size="1m"), "needs the mode non-blocking"),
    ({"networks": ["host", "n"]}, "can be on no other"),
    (endpoint(sysctls="net.ipv4.conf.eth0.log_martians=1"), "must be like net.ipv4.conf.IFNAME"),
    (endpoint(ifname="a" * 16), "at most 15 bytes"),
]

STARTING = [
    {"cap_add": ["net_admin", "CAP_BPF"], "cap_drop": ["all"], "stop_signal": "sigrtmin+3"},
    {"ulimits": {"nofile": {"soft": 1, "hard": -1}}, "stop_signal": "9", "hostname": "a" * 64},
    {"sysctls": {"net.core.somaxconn": "9", "kernel.shmmax": "9", "fs.mqueue.msg_max": "9"}},
    {"dns": ["fe80::1%eth0"], "extra_hosts": ["a:host-gateway", "b=[::1]"], "user": "me:0"},
    {"environment": {"BIG": "x" * 131067}, **limits(memory="6M", cpus="0.01")},
    mount("tmpfs", target="/{{.Task.Slot}}"),
    log("json-file", max_size="10 MiB", max_file="3", compress="true", cache_disabled="true"),
    log("local", max_file="1", compress="false", mode="non-blocking", max_buffer_size="4m"),
    log("syslog", syslog_address="udp://logs"),
    endpoint(sysctls="net.ipv4.conf.IFNAME.log_martians=1", ifname="backend0"),
]


@pytest.fixture
def offline(berth):
    offline = Offline(berth)
    for node in offline.nodes:
        node["Description"]["Engine"]["EngineVersion"] = "28.5.2"
    return offline


def services_of(cases):
    return {f"a{number}": {"image": IMAGE, **keys} for number, keys in enumerate(cases)}


def test_each_fault_is_named_at_its_place(offline):
    services = services_of(keys for keys, _ in FAILING)
    problems = offline.plan(services, NETWORKS, status=1)["problems"]
    problems = [problem for problem in problems if problem["severity"] == "error"]
    assert len(problems) == len(FAILING)
    lines = (offline.berth.directory / "stack.yml").read_text().splitlines()
    for key, (_, cause), problem in zip(services, FAILING, problems):
        assert cause in problem["message"]
        below = int(problem["position"].split(":")[1]) - 1 - lines.index(f"  {key}:")
        assert below >= 2 or "credential_spec" in services[key]


def test_what_starts_passes(offline):
    assert offline.plan(services_of(STARTING), NETWORKS)["problems"] == []


def test_a_rule_holds_only_for_the_nodes_that_have_it(offline):
    offline.nodes[1]["Description"]["Engine"]["EngineVersion"] = "20.10.24"
    assert offline.plan(services_of([{"dns": ["dns.example"]}]), {})["problems"] == []
    offline.nodes[1]["Description"]["Platform"]["OS"] = "windows"
    assert offline.plan(services_of([{"working_dir": "C:\\app"}]), {})["problems"] == []


def test_only_what_the_plan_writes_is_judged(offline):
    offline.add_network("n")
    offline.add_service("a", "n")["TaskTemplate"]["ContainerSpec"]["CapabilityAdd"] = ["NEWER"]
    service = {"image": IMAGE, "networks": ["n"], "cap_add": ["NEWER", "NET_ADMIN"]}
    assert offline.plan({"a": service}, {"n": {}})["problems"] == []
    service["cap_add"].append("NEWEST")
    assert "NEWEST" in offline.errors({"a": service}, {"n": {}})
    assert offline.plan({"a": service}, {"n": {}}, "--force")["changes"]


def test_a_spec_must_fit_in_a_raft_message_with_the_one_before_it(offline):
    offline.berth.environment["BIG"] = "x" * 100_000

    def with_environment(count):
        return {"a": {"image": IMAGE, "networks": ["n"],
                      "environment": {f"A{number}": "$BIG" for number in range(count)}}}

    assert offline.plan(with_environment(15), {"n": {}})["problems"] == []
    assert "move some of its environment" in offline.errors(with_environment(16), {"n": {}})
    offline.add_network("n")
    offline.add_service("a", "n")["Labels"]["big"] = "x" * 800_000
    assert "the old one, which is kept" in offline.errors(with_environment(8), {"n": {}})
