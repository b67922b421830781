"""--diff and public variables: what a plan shows for a review, and what it still hides."""

import base64
import json
import random
import subprocess
import zlib
from pathlib import Path

import pytest

import shop
from harness.encryption import new_recipient, with_age
from harness.recorded import Recorded, idle

FROZEN = Path(__file__).parents[1] / "frozen"
PRIVATE = "lines not shown: it holds a secret, or what was decrypted"
WAS_PRIVATE = "lines not shown: its live version holds a secret, or what was decrypted"


def diffs(plan):
    return {change["name"].partition("_")[2]: change["diff"]
            for change in plan["changes"] if "diff" in change}


def variables(plan):
    return {field["entry"]: (field["before"], field["after"]) for change in plan["changes"]
            for field in change["fields"] if field["field"] == "environment"}


def with_live_content(directory, content):
    """No record knows this content."""
    stack = Recorded(directory, "changes-shop")
    live, = (config for config in stack.snapshot["configs"] if config["Spec"]["Name"] == "s_site")
    live["Spec"]["Data"] = base64.b64encode(content).decode()
    return stack


def test_diffs_are_those_that_patch_takes_and_are_the_shortest(stack):
    chance = random.Random(1)

    def write_all():
        texts = {f"{number}": "".join(chance.choices(["a\n", "b\n", "\n", "c\n", "d\n", "e"], k=9))
                 + "same\n" * chance.randrange(12) + "".join(chance.choices(["x\n", "y\n"], k=5))
                 for number in range(25)}
        for name, text in texts.items():
            stack.write(f"site/{name}", text)
        return texts

    stack.file["configs"] = {"site": {"file": "site"}}
    shop.add_service(stack, configs=["site"], deploy={"replicas": 0})
    before = write_all()
    stack.apply()
    after = write_all()
    assert diffs(stack.plan()) == {}
    found = diffs(stack.plan("--diff"))
    assert len(found) == len(after)
    for name, diff in found.items():
        name = name.removeprefix("site.").partition("-")[0]
        old = stack.write("old", before[name])
        shortest = subprocess.run(["diff", "--minimal", old, stack.directory / "site" / name],
                                  capture_output=True, text=True).stdout.splitlines()
        assert (sum(line[0] in "+-" for line in diff["lines"]) ==
                sum(line[0] in "<>" for line in shortest))
        subprocess.run(["patch", "--quiet", "--fuzz=0", old], check=True, text=True,
                       input="\n".join(diff["lines"]) + "\n")
        assert old.read_text() == after[name]


def test_lines_of_a_version_that_no_record_describes_are_hidden(tmp_path):
    stack = with_live_content(tmp_path, b"kept\nmarked-old\n")
    stack.write("site.conf", "kept\nnew\x1b")
    assert ("    @@ -1,2 +1,2 @@\n     kept\n    -(hidden)\n    +new\\x1b\n    \\ no line end\n"
            "    (removed lines are hidden: ") in stack.command("--diff").stdout


def test_a_stored_record_says_which_version_is_plain(tmp_path):
    """The sample must never be edited."""
    stack = Recorded(tmp_path, "changes-shop")
    record, = (config["Spec"] for config in stack.snapshot["configs"]
               if config["Spec"]["Name"] == "berth.s.r1")
    sample = zlib.compress((FROZEN / "record-1-private.jsonl").read_bytes())
    record["Data"] = base64.b64encode(sample).decode()
    stack.write("site.conf", "greeting=goodbye")
    assert "-greeting=hello" in diffs(stack.plan("--diff"))["site"]["lines"]


def test_binary_content_is_only_measured(tmp_path):
    stack = with_live_content(tmp_path, b"a\0b")
    assert diffs(stack.plan("--diff")) == {
        "site": {"lines": [], "omitted": 0, "note": "binary content: 3 -> 14 bytes"}}


def test_a_large_diff_is_cut(tmp_path):
    stack = with_live_content(tmp_path, b"".join(b"%d\n" % n for n in range(70000)))
    stack.write("site.conf", "é" * 2000 + "".join(f"\n{n}" for n in reversed(range(70000))) + "\n")
    diff = diffs(stack.plan("--diff"))["site"]
    assert (len(diff["lines"]), diff["omitted"]) == (500, 1 + 70000 + 70001 - 500)
    stack = with_live_content(tmp_path, b"a\n")
    stack.write("site.conf", "a\nb" + "é" * 2000 + "\n")
    assert diffs(stack.plan("--diff"))["site"]["lines"][-1] == "+b" + "é" * 499 + "..."


def test_no_diff_has_a_secret_or_what_was_decrypted_now_or_before(stack):
    recipient = new_recipient(stack)
    stack.write(".env", with_age("WORD=marked-word\nPIN=739\n", recipient, "dotenv"))
    stack.write("whole", with_age("marked-whole", recipient, "binary"))
    stack.write("folder/one", with_age("marked-one", recipient, "binary"))
    stack.write("encoded.tpl", "${base64encode(word)}")
    stack.write("token", "marked-token\n")
    stack.write("copy", "token = marked-token")
    stack.file["secrets"] = {"token": {"file": "token"}}
    configs = stack.file["configs"] = {
        "whole": {"file": "whole"},
        "folder": {"file": "folder"},
        "rendered": {"file": "whole", "x-berth": {"vars": {"a": "b"}}},
        "encoded": {"file": "encoded.tpl", "x-berth": {"vars": {"word": "$WORD"}}},
        "inline": {"content": "pin = $PIN"},
        "variable": {"environment": "WORD"},
        "copy": {"file": "copy"},
    }
    shop.add_service(stack, configs=list(configs), deploy={"replicas": 0})
    hidden = {"lines": [], "omitted": 0}
    assert list(diffs(stack.plan("--diff")).values()) == [{**hidden, "note": PRIVATE}] * 7
    assert "marked" not in stack.apply("--diff").stdout

    stack.write(".env", "")
    stack.write("token", "another")
    stack.write("folder/one", "plain")
    configs.update({key: {"content": "plain"} for key in configs if key != "folder"})
    assert list(diffs(stack.plan("--diff")).values()) == [{**hidden, "note": WAS_PRIVATE}] * 7
    for form in ("text", "markdown"):
        assert "marked" not in stack.command("plan", "--diff", "--format", form).stdout

    stack.apply()
    configs["whole"]["content"] = "plain\nmore\n"
    assert diffs(stack.plan("--diff"))["whole"]["lines"] == [
        "@@ -1,1 +1,2 @@", "-plain", "\\ no line end", "+plain", "+more"]


@pytest.mark.parametrize("place", ["project", "file", "service"])
def test_public_variables_are_shown(tmp_path, place):
    stack = Recorded(tmp_path)
    public = {"public_variables": ["LOG_*", "MODE"]}
    service = idle(environment={"LOG_LEVEL": "debug", "MODE": "a", "MODEL": "b"},
                   logging={"driver": "json-file", "options": {"MODE": "marked"}})
    stack.file["services"]["app"] = service
    if place == "project":
        stack.write("berth.yml", {"name": "acme", "stacks": {"s": "s.yml"}, **public})
        stack.write("s.yml", stack.file)
        stack.file = None
    else:
        (stack.file if place == "file" else service)["x-berth"] = public
    plan = stack.plan(status=None)
    assert variables(plan) == {"LOG_LEVEL": (None, "debug"), "MODE": (None, "a"),
                               "MODEL": (None, "(hidden)")}
    assert "marked" not in json.dumps(plan["changes"])


def test_a_public_variable_that_is_or_was_private_stays_hidden(stack):
    stack.write(".env", with_age("WORD=marked-word\nPIN=739\n", new_recipient(stack), "dotenv"))
    stack.file.update({"x-berth": {"public_variables": "*"},
                       "secrets": {"token": {"environment": "TOKEN"}}})
    private = {"WORD": "$WORD", "PIN": "pin=$PIN", "TOKEN": "$TOKEN"}
    shop.add_service(stack, environment={**private, "LEVEL": "one"}, deploy={"replicas": 0})
    printed = stack.apply(env={"TOKEN": "marked-token"}).stdout
    assert "LEVEL: one" in printed and "marked" not in printed and "739" not in printed

    stack.write(".env", "")
    stack.services["app"]["environment"] = {"WORD": "a", "PIN": "b", "LEVEL": "two"}
    assert variables(stack.plan(env={"TOKEN": "another"})) == {
        "LEVEL": ("one", "two"), "WORD": ("(secret)", "(secret)"), "PIN": ("(hidden)", "(hidden)"),
        "TOKEN": ("(hidden)", None)}


def test_the_secret_of_a_stack_that_is_not_planned_stays_hidden(tmp_path):
    project = Recorded(tmp_path)
    project.file = None
    project.write("berth.yml", {"name": "acme", "public_variables": ["*"],
                                "stacks": {"shop": "shop.yml", "db": "db.yml"}})
    project.write("db.yml", {"services": {"db": idle(secrets=["key"])},
                             "secrets": {"key": {"environment": "KEY"}}})
    project.write("shop.yml", {"services": {"web": idle(environment=["KEY"])},
                               "configs": {"site": {"content": "key = $KEY"}}})
    plan = project.plan("--diff", "shop", env={"KEY": "marked"})
    assert variables(plan) == {"KEY": (None, "(hidden)")} and diffs(plan)["site"]["note"] == PRIVATE


def test_a_constraint_that_berth_adds_says_why(tmp_path):
    stack = Recorded(tmp_path, cluster="mixed")
    stack.file["services"] = {
        "agent": idle(platform="linux/amd64",
                      deploy={"mode": "global", "placement": {"constraints": ["node.id!=x"]}}),
        "web": idle(deploy={"placement": {"constraints": ["node.platform.arch==arm64"]}})}
    reasons = {field["entry"]: field.get("reason") for change in stack.plan()["changes"]
               for field in change["fields"] if field["field"].endswith("constraints")}
    assert reasons.pop("node.id!=x") is None
    assert "in the nodes' words" in reasons.pop("node.platform.arch==aarch64")
    assert reasons.keys() == {"node.platform.arch!=aarch64", "node.platform.arch!=i686"}
    assert "!=i686  added by berth: it cannot run on i686, and" in stack.command().stdout
