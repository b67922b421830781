"""apply --canary, promote, and the way back."""

import json
from collections import Counter
from pathlib import Path

import shop
from harness.berth import Stack
from harness.lab import Lab, eventually
from harness.needs import THOROUGH, need_lab
from harness.project import service

FROZEN = Path(__file__).parents[1] / "frozen" / "canary-1.json"


def add(stack, key="app", deploy=(), **policy):
    size = {} if "mode" in deploy else {"replicas": 3}
    return shop.add_service(
        stack, key, stop_signal="SIGKILL", environment={"V": "1"},
        deploy={**size, "update_config": {"monitor": "100ms", **policy}, **dict(deploy)})


def release(stack, version):
    for entry in stack.services.values():
        entry["environment"]["V"] = str(version)


def versions(stack, key="app"):
    return Counter(int(task["Spec"]["ContainerSpec"]["Env"][0][2:])
                   for task in stack.running(key).values())


def restarts(result):
    return [change["tasks"]["restart"] for change in json.loads(result.stdout)["changes"]]


def revisions(stack):
    return len(json.loads(stack.verb("history", "--json").stdout)["revisions"])


def test_a_canary_waits_is_widened_and_is_promoted(stack):
    add(stack)
    stack.apply()
    policy = stack.service("app")["Spec"]["UpdateConfig"]
    release(stack, 2)
    assert "go on with berth promote" in stack.apply("--canary", 1).stdout
    assert versions(stack) == {1: 2, 2: 1}
    assert "a canary waits at 1 of 3 tasks" in stack.verb("status").stdout
    assert "SERVICE TO PROMOTE" in stack.run("status").stdout
    stack.verb("status", "--check")
    assert "promotes the canary that waits at 1 of 3" in stack.command("plan").stdout
    assert "canary" not in stack.verb("export").stdout

    written = stack.versions()
    stack.apply("--canary", 1)
    for refused in ("scale", stack.name, "app=4"), ("restart", stack.name):
        assert "a canary is waiting" in stack.run(*refused, "--yes", status=1).stderr
    release(stack, 3)
    assert "a canary is waiting" in stack.apply("--canary", 1, status=1).stderr
    assert stack.versions() == written

    release(stack, 2)
    assert restarts(stack.apply("--canary", 2, "--json")) == [1]
    assert versions(stack) == {1: 1, 2: 2}
    before = stack.running("app").keys()
    assert restarts(stack.verb("promote", "--yes", "--json")) == [1]
    assert versions(stack) == {2: 3} and len(before & stack.running("app").keys()) == 2
    assert stack.changes() == {} and stack.service("app")["Spec"]["UpdateConfig"] == policy
    assert restarts(stack.verb("promote", "--yes", "--json")) == []
    assert revisions(stack) == 2


def test_a_rollback_keeps_the_old_tasks_on_a_mixed_swarm(mixed):
    add(mixed, order="start-first", failure_action="rollback")
    add(mixed, "agent", {"mode": "global"})
    add(mixed, "one", {"replicas": 1})
    mixed.apply()
    specs = {key: mixed.service(key)["Spec"] for key in mixed.services}
    release(mixed, 2)
    mixed.command("plan", "--canary", 1, "--out", "saved")
    assert restarts(mixed.run("apply", "--plan", "saved", "--json")) == [1, 1, 1]
    assert versions(mixed) == versions(mixed, "agent") == {1: 2, 2: 1}
    assert versions(mixed, "one") == {2: 1}

    before = {key: mixed.running(key).keys() for key in ("app", "agent")}
    assert restarts(mixed.verb("rollback", "--yes", "--json")) == [1, 1, 1]
    for key, tasks in before.items():
        assert versions(mixed, key) == {1: 3} and len(tasks & mixed.running(key).keys()) == 2
    assert {key: mixed.service(key)["Spec"] for key in specs} == specs


def test_a_canary_that_fails_is_not_promoted(stack):
    app = add(stack, monitor="60s")
    stack.apply()
    before = stack.running("app").keys()
    app["command"] = ["/missing"]
    stack.apply("--canary", 1, status=1)
    assert "its canary has failed" in stack.verb("promote", "--yes", status=1).stderr
    assert len(before & stack.running("app").keys()) == 2
    assert "--canary takes 1 or more" in stack.apply("--canary", 0, status=1).stderr
    app["deploy"]["update_config"]["monitor"] = "100ms"
    app["command"] = "sleep 8888"
    stack.apply()
    assert len(stack.running("app")) == 3 and stack.changes() == {}


def add_one_that_cannot_be_promoted(stack, **policy):
    # Whichever replica gets the second version first, no other one does.
    lock = stack.directory / "locks"
    lock.mkdir()
    app = add(stack, **policy)
    app["volumes"] = [f"{lock}:/locks"]
    stack.apply()
    app["deploy"]["update_config"]["monitor"] = "60s"
    app["command"] = ["sh", "-c", "mkdir /locks/taken && exec sleep 999"]
    app["healthcheck"] = {"test": "pidof sleep", "interval": "200ms"}
    release(stack, 2)
    stack.apply("--canary", 1)


def test_a_promotion_that_fails_pauses_where_swarm_would_roll_back_to_the_canary(stack):
    add_one_that_cannot_be_promoted(stack, failure_action="rollback")
    assert "paused" in stack.verb("promote", "--yes", status=1).stderr
    assert versions(stack) == {1: 1, 2: 1}
    stack.verb("rollback", "--yes")
    assert versions(stack) == {1: 3}
    assert stack.service("app")["Spec"]["UpdateConfig"]["FailureAction"] == "rollback"


def test_an_atomic_apply_takes_back_a_promotion_that_fails(stack):
    add_one_that_cannot_be_promoted(stack)
    assert json.loads(stack.apply("--atomic", "--json", status=1).stdout)["result"] == "rolled-back"
    assert versions(stack) == {1: 3}


def test_an_atomic_promotion_undoes_no_later_revision_and_a_rerun_fails_too(stack):
    add_one_that_cannot_be_promoted(stack)
    add(stack, "later", {"replicas": 0})
    stack.apply("--only", "later")
    assert "not of the last revision" in stack.apply("--atomic", status=1).stderr
    assert "later" in stack.names("services")
    assert "paused" in stack.verb("promote", "--yes", status=1).stderr


def test_the_ended_tasks_of_a_replica_that_was_removed_are_not_kept_for_a_promotion(stack):
    add(stack, parallelism=0)
    for version in 1, 2:
        release(stack, version)
        stack.apply()
    stack.run("scale", "--yes", stack.name, "app=0")
    release(stack, 3)
    assert "canary" not in stack.apply("--canary", 1).stdout
    assert versions(stack) == {3: 3} and stack.changes() == {}


def test_promote_waits_for_a_promotion_that_is_under_way(stack):
    add(stack, delay="1s")
    stack.apply()
    release(stack, 2)
    stack.apply("--canary", 1)
    stack.verb("promote", "--yes", "--detach")
    stack.verb("promote", "--yes")
    assert versions(stack) == {2: 3}


def test_apply_promotes_a_canary_of_the_first_format_with_no_new_revision(stack):
    add(stack)
    stack.apply()
    live, frozen = stack.service("app"), json.loads(FROZEN.read_text())
    spec = {key: {**value, **frozen[key]} if key in frozen else value
            for key, value in live["Spec"].items()}
    spec["TaskTemplate"]["ContainerSpec"]["Env"] = ["V=2"]
    stack.lab.api("POST", f"/services/{live['ID']}/update?version={live['Version']['Index']}",
                  spec)
    release(stack, 2)
    stack.apply("--canary", 1)
    assert versions(stack) == {1: 2, 2: 1}
    assert restarts(stack.apply("--json")) == [2]
    assert versions(stack) == {2: 3} and stack.changes() == {} and revisions(stack) == 1


def test_a_project_is_promoted_whole_although_a_stack_has_no_canary(project):
    app = project.add("shop", service(2))
    project.add("db")
    project.apply()
    app["environment"] = {"V": "2"}
    assert project.results("apply", "--canary", 1) == {"shop": "applied", "db": "unchanged"}
    assert project.results("rebalance") == {"shop": "unchanged", "db": "unchanged"}
    assert project.results("promote") == {"shop": "applied", "db": "unchanged"}
    assert project.changes() == {}


def test_a_new_leader_updates_as_many_again_as_the_manual_says(tmp_path):
    need_lab()
    with Lab(2) as lab:
        stack = Stack(tmp_path, lab)
        add(stack, deploy={"replicas": 4})
        stack.apply()
        release(stack, 2)
        stack.apply("--canary", 1)
        lab.docker("node", "promote", "node2")
        eventually(lambda: lab.docker("node", "ls", node=2, check=False).returncode == 0,
                   "a second manager")
        eventually(lambda: lab.docker("node", "demote", "node1", check=False).returncode == 0,
                   "the leader to step down")
        stack.environment["DOCKER_HOST"] = lab.host(2)
        eventually(lambda: "waits at 2 of 4" in stack.verb("status", status=None).stdout,
                   "the new leader to update one more task")
        assert restarts(stack.verb("promote", "--yes", "--json")) == [2]
        assert stack.changes() == {}


test_a_new_leader_updates_as_many_again_as_the_manual_says.__test__ = THOROUGH
