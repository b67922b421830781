"""Plans without the keys."""

import copy

import pytest

from harness.encryption import new_recipient, with_age, with_sops
from harness.recorded import IMAGE, Recorded, idle

VARIABLES = {"TAG": "multi", "COUNT": "0", "PORT": "8123", "WORD": "marked-word", "SIZE": "64M",
             "HOST": "db:192.0.2.9", "NET": "marked-net", "DATA": "/tmp", "ROLE": "manager",
             "SUBNET": "10.77.0.0/24", "MODE": "replicated", "ON": "true"}

FILE = {
    "services": {
        "typed": {
            "image": IMAGE.replace("multi", "${TAG}"), "ports": ["${PORT}:80"], "init": "$ON",
            "mem_limit": "$SIZE", "extra_hosts": ["$HOST"], "volumes": ["${DATA}:/data"],
            "deploy": {"replicas": "$COUNT", "placement": {"constraints": ["node.role==$ROLE"]}}},
        "texts": idle(command="run ${WORD:+--word} $WORD", env_file="app.env",
                      environment={"WORD": None, "URL": "a:${WORD}@db", "PLAIN": "one"},
                      labels=["rule.${WORD}=a", "fixed=$WORD"]),
        "users": idle(configs=["whole", "folder", "rendered", "inline", "named"],
                      secrets=["password", "variable"], networks=["named", "ranged"],
                      volumes=["share:/share"]),
        "logged": idle(logging={"driver": "json-file", "options": {"max-size": "$SIZE"}}),
        "chosen": idle(profiles=["$WORD"]),
        "moded": idle(deploy={"mode": "$MODE", "replicas": 0}),
    },
    "networks": {"named": {"name": "$NET"},
                 "ranged": {"ipam": {"config": [{"subnet": "$SUBNET"}]}}},
    "volumes": {"share": {"driver_opts": {"o": "password=$WORD"}}},
    "configs": {"whole": {"file": "cipher"}, "folder": {"file": "folder"},
                "rendered": {"file": "template", "x-berth": {"vars": {"word": "$WORD"}}},
                "inline": {"content": "word=$WORD", "labels": {"word": "$WORD"}},
                "named": {"name": "site-$WORD", "content": "plain"}},
    "secrets": {"password": {"file": "cipher"}, "variable": {"environment": "WORD"}},
}


def write_files(berth, encrypt):
    recipient = new_recipient(berth)
    assignments = "".join(f"{name}={value}\n" for name, value in VARIABLES.items())
    berth.write(".env", encrypt(assignments, recipient, "dotenv"))
    berth.write("app.env", encrypt("TOKEN=marked-token\n", recipient, "dotenv"))
    for name in ("cipher", "folder/one"):
        berth.write(name, with_age("marked-content", recipient, "binary"))
    berth.write("template", "${upper(word)}")
    berth.file = copy.deepcopy(FILE)
    return recipient


def without_keys(berth, *arguments, **options):
    """Stand-ins for sops and age tell if they are run."""
    for name in ("sops", "age"):
        berth.write(f"bin/{name}", f"#!/bin/sh\n: >{berth.directory}/ran\n").chmod(0o755)
    plan = berth.plan("--no-decrypt", "--show-env", "--diff", *arguments,
                      env={"PATH": str(berth.directory / "bin")}, **options)
    assert not (berth.directory / "ran").exists()
    assert "marked" not in str(plan["changes"]) and "not-decrypted" not in str(plan)
    return plan


def not_compared(plan):
    return {problem["name"].rpartition("_")[2]: problem["message"].rpartition(": ")[2]
            for problem in plan["problems"] if problem["code"] == "not-compared"}


def fields(plan):
    return {(change["name"].partition("_")[2], field["field"], field.get("entry")): field["after"]
            for change in plan["changes"] for field in change["fields"]}


@pytest.mark.parametrize("encrypt", [with_sops, with_age])
def test_what_was_not_read_is_no_change_and_the_rest_is(stack, encrypt):
    write_files(stack, encrypt)
    stack.apply()
    stack.write("cipher", with_age("marked-second", new_recipient(stack), "binary"))
    plan = without_keys(stack, "--prune", "--detailed-exitcode")
    assert plan["changes"] == [] and plan["partial"]
    assert {problem["code"] for problem in plan["problems"]} == {"not-compared"}
    listed = not_compared(plan)
    assert listed["password"] == listed["rendered"] == listed["variable"] == "content"
    assert listed["typed"] == ("deploy.placement.constraints, deploy.replicas, "
                               "deploy.resources.limits.memory, extra_hosts, image, init, ports, "
                               "volumes")
    assert "its profile" in listed["chosen"]
    from_file = "TOKEN" if encrypt is with_sops else "*"
    assert listed["texts"] == (f"command, environment.{from_file}, environment.URL, "
                               "environment.WORD, labels.*, labels.fixed")
    assert "No changes in what was compared." in stack.command("plan", "--no-decrypt").stdout

    stack.services["typed"]["user"] = "app"
    stack.services["texts"]["environment"].update(PLAIN="two", NEW="$WORD")
    assert fields(without_keys(stack)) == {("typed", "user", None): "app",
                                           ("texts", "environment", "PLAIN"): "two",
                                           ("texts", "environment", "NEW"): "(not decrypted)"}


def test_names_that_sops_leaves_readable_are_compared(stack):
    recipient = new_recipient(stack)
    stack.services["app"] = idle(env_file="app.env")
    before, after = "OLD=marked\nSAME=marked\nA_unencrypted=1", "NEW=x\nSAME=y\nA_unencrypted=2"
    stack.write("app.env", with_sops(before, recipient, "dotenv"))
    stack.apply()
    stack.write("app.env", with_sops(after, recipient, "dotenv"))
    found = fields(without_keys(stack))
    assert {entry: after for (_, _, entry), after in found.items()} == {
        "OLD": None, "NEW": "(not decrypted)", "A_unencrypted": "2"}


@pytest.mark.parametrize("encrypt", [with_sops, with_age])
def test_a_new_stack_is_planned_without_what_was_not_read(tmp_path, encrypt):
    stack = Recorded(tmp_path)
    write_files(stack, encrypt)
    plan = without_keys(stack)
    assert {problem["code"] for problem in plan["problems"]} == {"not-compared"}
    created = {change["name"] for change in plan["changes"]}
    assert created >= {"s_typed", "s_texts", "s_users", "s_password", "s_whole", "s_ranged"}
    assert {key for name, key, _ in fields(plan) if name == "typed"} == {"networks"}
    assert [change["notes"] for change in plan["changes"] if change["name"] == "s_typed"] == [
        ["how many tasks it starts is encrypted"]]
    assert not any(change["diff"]["lines"] for change in plan["changes"] if "diff" in change)


def test_a_file_with_hidden_names_may_replace_earlier_values_but_not_later_ones(tmp_path):
    stack = Recorded(tmp_path)
    stack.write("hidden.env", with_age("A=marked", new_recipient(stack), "dotenv"))
    stack.write("first.env", "FIRST=1")
    stack.write("last.env", "LAST=3")
    stack.file["services"]["app"] = idle(environment={"A": "$FIRST", "B": "${UNSET:-2}",
                                                      "C": "$LAST", "D": "$G_SLICE"})
    files = [f"--env-file={name}.env" for name in ("first", "hidden", "last")]
    found = fields(without_keys(stack, *files))
    assert [found["app", "environment", name] for name in "ABCD"] == [
        "(not decrypted)", "(not decrypted)", "3", "always-malloc"]


def test_a_changed_service_may_restart_for_its_secret(tmp_path):
    stack = Recorded(tmp_path, "changes-eight")
    stack.write(".env", with_age("A=marked", new_recipient(stack), "dotenv"))
    stack.file["services"]["label"].update(user="$A", deploy={"labels": ["a=b"]})
    change, = without_keys(stack)["changes"]
    assert change["restarts"] == "maybe"


def test_a_project_shares_a_secret_that_was_not_read(tmp_path):
    project = Recorded(tmp_path)
    project.file = None
    project.write("cipher", with_age("marked", new_recipient(project), "binary"))
    project.write("berth.yml", {"name": "acme", "stacks": {"shop": "shop.yml", "db": "db.yml"}})
    for name, secret in ("db", {"file": "cipher"}), ("shop", {"external": True, "name": "db_key"}):
        project.write(f"{name}.yml", {"services": {"app": idle(secrets=["key"])},
                                      "secrets": {"key": secret}})
    plan = without_keys(project)
    assert [stack["name"] for stack in plan["stacks"]] == ["db", "shop"]
    assert not_compared(plan) == {"key": "content"} and plan["partial"]


def test_what_cannot_be_done_without_the_keys_is_refused(tmp_path):
    stack = Recorded(tmp_path, "changes-shop")
    assert "partial" not in stack.plan("--no-decrypt")
    refused = stack.run("plan", "--no-decrypt", "--out", "plan", "s", status=1)
    assert "--out and --no-decrypt do not go together" in refused.stderr
    assert "unknown option" in stack.run("apply", "--no-decrypt", "s", status=1).stderr

    stack.write(".env", with_age("MORE=more.yml", new_recipient(stack), "dotenv"))
    stack.file["include"] = ["$MORE"]
    assert "so a plan needs the keys" in stack.command("--no-decrypt", status=1).stderr
