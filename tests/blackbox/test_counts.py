"""What a plan says of tasks, against the tasks that a swarm of three CPUs then has."""

import json

from harness.lab import IMAGE, REGISTRY

MANAGERS, ANY = ["node.role == manager"], ["node.platform.os == linux"]

# Each step: what is merged into "deploy", or into the service; the note; start, stop and restart.
GLOBAL = [
    ({"mode": "global", "placement": {"constraints": ANY}}, {}, "starts 3 tasks", (3, 0, 0)),
    ({"placement": {"constraints": MANAGERS}}, {}, "no restart; stops 2 tasks", (0, 2, 0)),
    ({"placement": {"constraints": ANY}}, {}, "no restart; starts 2 tasks", (2, 0, 0)),
    ({}, {"image": f"{REGISTRY}/box:x86"}, "restarts 2 tasks at once; stops 1 task", (0, 1, 2)),
]
REPLICATED = [
    ({"replicas": 3}, {}, "starts 3 tasks", (3, 0, 0)),
    ({"replicas": 4, "placement": {"constraints": MANAGERS}}, {},
     "restarts 2 tasks at once; starts 1 task", (1, 0, 2)),
    ({"replicas": 1}, {"hostname": "new"}, "restarts 1 task; stops 3 tasks", (0, 3, 1)),
]


def test_the_counts_are_those_of_the_real_tasks(mixed):
    """The two services take their steps side by side."""
    mixed.file["networks"] = {"default": {"name": "host", "external": True}}
    tables = {"everywhere": GLOBAL, "some": REPLICATED}
    before = {key: set() for key in tables}
    for key in tables:
        mixed.services[key] = {"image": IMAGE, "command": "sleep 9999",
                               "deploy": {"update_config": {"parallelism": 0, "monitor": "100ms"}}}
    for number in range(len(GLOBAL)):
        steps = {key: table[number] for key, table in tables.items() if number < len(table)}
        for key, (deploy, keys, _, _) in steps.items():
            mixed.services[key]["deploy"].update(deploy)
            mixed.services[key].update(keys)
        changes = json.loads(mixed.apply("--json").stdout)["changes"]
        assert [change["name"] for change in changes] == list(map(mixed.full, steps))
        for change, (key, (_, _, note, (start, stop, restart))) in zip(changes, steps.items()):
            assert "; ".join(change["notes"]) == note
            assert change["tasks"] == {"start": start, "stop": stop, "restart": restart}
            old, new = before[key], set(mixed.running(key))
            assert (len(new - old), len(old - new)) == (start + restart, stop + restart)
            before[key] = new


def test_a_global_service_that_docker_left_pending_is_taken_over(mixed):
    mixed.services["agent"] = {
        "image": f"{REGISTRY}/box:1", "deploy": {"mode": "global", "endpoint_mode": "dnsrr"}}
    mixed.docker_deploy()
    mixed.await_running("agent")
    running = set(mixed.running("agent"))
    [change] = json.loads(mixed.apply("--json", "--timeout", "30s").stdout)["changes"]
    assert change["tasks"] == {"start": 0, "stop": 0, "restart": 0}
    assert set(mixed.running("agent")) == running

    # What Docker wrote would leave a task pending on each of the other CPUs again.
    assert mixed.verb("rollback", "--yes", "--timeout", "30s").stdout.startswith("No changes.")
    mixed.destroy()


def test_a_task_that_is_pending_for_dockers_spelling_of_its_cpu_is_replaced(mixed):
    """Docker writes 386 where the node says i686, and a task keeps the list it was made with."""
    mixed.services["agent"] = {
        "image": f"{REGISTRY}/box:x86",
        "deploy": {"mode": "global", "endpoint_mode": "dnsrr",
                   "update_config": {"monitor": "100ms"}}}
    mixed.docker_deploy()
    running = mixed.lab.await_running(mixed.full("agent"))
    [change] = json.loads(mixed.apply("--json").stdout)["changes"]
    assert change["tasks"] == {"start": 1, "stop": 0, "restart": 0}
    assert len(mixed.running("agent")) == 2
    assert running.keys() < mixed.lab.running(mixed.full("agent")).keys()
    assert mixed.changes() == {}


def test_a_paused_node_keeps_its_tasks(mixed):
    mixed.file["networks"] = {"default": {"name": "host", "external": True}}
    quick = {"parallelism": 0, "monitor": "100ms"}
    agent = mixed.services["agent"] = {"image": IMAGE, "command": "sleep 9999",
                                       "deploy": {"mode": "global", "update_config": quick}}
    pinned = mixed.services["pinned"] = {
        **agent, "deploy": {"placement": {"constraints": ["node.hostname == node3"]}}}
    mixed.apply()
    mixed.lab.set_availability("node3", "pause")
    try:
        agent["command"] = "sleep 9998"
        result = mixed.apply()
        assert "restarts 2 tasks" in result.stdout
        assert "keeps its old task until it is active again: node3" in result.stderr
        assert "2 of 2 tasks running, and 1 not updated on a paused node" in result.stderr

        pinned["command"] = "sleep 9998"
        assert "stops 1 task; 1 task finds no node" in mixed.apply(status=1).stdout
        assert len(mixed.running("pinned")) == 1
    finally:
        mixed.lab.set_availability("node3", "active")
