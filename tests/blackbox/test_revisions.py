"""What history tells of a revision: images, commit, message, and --show."""

import json
import os
import re
import shutil
import subprocess
import zlib
from pathlib import Path

import shop
from harness.lab import IMAGE, REGISTRY
from harness.needs import need_tool

FROZEN = Path(__file__).parents[1] / "frozen"
IDLE = {"replicas": 0}


def revisions(stack):
    return json.loads(stack.verb("history", "--json").stdout)["revisions"]


def show(stack, number, *arguments):
    return json.loads(stack.verb("history", "--json", "--show", number, *arguments).stdout)


def git(stack, *arguments):
    identity = "-c", "user.name=test", "-c", "user.email=test@example.com"
    return subprocess.check_output(["git", *identity, *arguments], cwd=stack.directory, text=True,
                                   env={"PATH": os.environ["PATH"]}).strip()


def test_a_revision_has_the_commit_of_the_checkout_with_the_stack_file(stack):
    need_tool("git")
    app = shop.add_service(stack, deploy=IDLE)

    def apply(*arguments, file="stack.yml", **options):
        stack.run("apply", "--yes", "-c", file, *arguments, stack.name, **options)
        return tuple(revisions(stack)[-1][key] for key in ("commit", "dirty"))

    def edit(user):
        app["user"] = user
        return stack.save()

    git(stack, "init", "-q")
    edit("before any commit")
    assert apply() == (None, False)
    path = edit("committed")
    git(stack, "add", "stack.yml")
    git(stack, "commit", "-qm", "Add a stack")
    commit = git(stack, "rev-parse", "HEAD")
    stack.write("unrelated", "")
    assert apply(file=path, cwd="/", env={"GIT_DIR": "/none"}) == (commit, False)
    stack.write("more.yml", {"services": {"app": {"user": "untracked"}}})
    assert apply("-c", "more.yml") == (commit, True)
    edit("edited")
    assert apply() == (commit, True)
    assert f"{commit[:10]}-dirty" in stack.verb("history").stdout
    assert apply(file="-", stdin=edit("piped").read_text()) == (None, False)
    edit("without git")
    assert apply(env={"PATH": "/none"}) == (None, False)

    calls = stack.directory / "calls"
    stack.write("bin/git", f'#!/bin/sh\necho >>{calls}; exec {shutil.which("git")} "$@"'
                ).chmod(0o755)
    stack.environment["PATH"] = str(stack.directory / "bin")
    apply()
    edit("given")
    assert apply("--commit", "r1234") == ("r1234", False)
    edit("planned")
    stack.run("plan", "--out", "saved", "-c", "stack.yml", stack.name)
    assert not calls.exists()

    git(stack, "commit", "-qam", "Move on")
    stack.run("apply", "--plan", stack.directory / "saved", cwd="/")
    assert revisions(stack)[-1]["commit"] == git(stack, "rev-parse", "HEAD") and calls.exists()


def test_images_and_messages_are_listed(stack):
    app = shop.add_service(stack, deploy=IDLE)
    shop.add_service(stack, "other", deploy=IDLE)
    stack.apply()
    assert "MESSAGE" not in stack.verb("history").stdout
    app["image"] = f"{REGISTRY}/box:x86"
    message = "Größer \x1b[2J\n\nand more"
    stack.apply("--message", message)
    stack.apply("--message", "nothing changes")
    stack.verb("rollback", "--yes", "-m", "too large\udcff")

    first, second, third = revisions(stack)
    assert [each["message"] for each in (first, second, third)] == [
        None, message, "too large\ufffd"]
    assert second["images"].keys() == third["images"].keys() == {stack.full("app")}
    assert third["images"][stack.full("app")].startswith(f"{IMAGE}@sha256:")
    lines = stack.verb("history").stdout.splitlines()
    assert len(lines) == 4 and re.search(r"box:x86 +apply: ~app +Größer \\x1b\[2J\.\.\.$", lines[2])
    shown = stack.verb("history", "--show", "2").stdout
    assert "\n          and more\n" in shown and "\x1b" not in shown
    assert "revision 4 of" in stack.verb("history", "--show", "4", status=1).stderr


def test_taking_an_apply_back_claims_neither_its_commit_nor_its_message(stack):
    shop.add_service(stack, command="false", deploy={"restart_policy": {"condition": "none"}})
    stack.apply("--atomic", "--commit", "abc", "--message", "try", status=1)
    assert [(each["outcome"], each["commit"], each["message"]) for each in revisions(stack)] == [
        ("failed", "abc", "try"), ("applied", None, None)]


def test_show_has_the_changes_of_the_plan(stack):
    def fields(result):
        return [(change["kind"], change["name"], change["action"],
                 [{key: value for key, value in field.items() if key != "changed_outside"}
                  for field in change["fields"]]) for change in result["changes"]]

    def compare(number):
        plans = stack.plan("--prune"), stack.plan("--prune", "--show-env")
        stack.apply("--prune")
        assert fields(show(stack, number)) == fields(plans[0])
        assert fields(show(stack, number, "--show-env")) == fields(plans[1])

    shop.fill_idle(stack)
    compare(1)
    stack.write("password", "marked-password-two\n")
    stack.services["web"]["environment"] = ["MODE=marked-other"]
    stack.file["networks"]["front"]["labels"] = {"tier": "front"}
    del stack.services["worker"]
    compare(2)
    text = stack.verb("history", "--show", "2").stdout
    assert "~ MODE: (hidden) -> (hidden)" in text and "marked" not in text


def test_show_never_has_what_came_from_an_encrypted_file_or_a_secret(stack):
    need_tool("age")
    key = stack.write(".config/sops/age/keys.txt", subprocess.check_output(["age-keygen"]))
    stack.write("sealed.env", subprocess.check_output(
        ["age", "-e", "-i", key], input=b"WORD=marked-sealed\nTAG=marked-tag\n"))
    stack.file["secrets"] = {"token": {"file": str(stack.write("token", "marked-token"))}}
    app = shop.add_service(stack, deploy=IDLE, secrets=["token"], command="run marked-token",
                           image=f"{REGISTRY}/box:$TAG", environment={"WORD": "$WORD"},
                           extra_hosts=["$WORD:10.9.0.1"], user="plain")
    stack.apply("--env-file", "sealed.env", "--resolve-image", "never")
    app.update(image=IMAGE, command="run", environment={}, extra_hosts=[])
    stack.apply()
    for form in ([], ["--json"]):
        for arguments in ([], ["--show", "1", "--show-env"], ["--show", "2", "--show-env"]):
            text = stack.verb("history", *form, *arguments).stdout
            assert "(secret)" in text and "marked" not in text
    assert "plain" in stack.verb("history", "--show", "1").stdout


def test_frozen_records_are_shown(stack):
    stack.name = "frozen"
    names = ["record-1.jsonl", "record-1-identities.jsonl", "record-1-origin.jsonl"]
    for number, name in enumerate(names, 1):
        stack.store_record(number, zlib.compress((FROZEN / name).read_bytes()))
    stack.store_record(4, b"not a record")

    first, _, third, fourth = revisions(stack)
    assert first["images"]["frozen_app"].startswith(f"{IMAGE}@sha256:0600")
    assert (first["commit"], first["dirty"], first["message"]) == (None, False, None)
    assert (len(third["commit"]), third["dirty"], third["message"]) == (40, True, "Say hello")
    assert fourth["outcome"] == "damaged"
    assert "GREETING: hello" in stack.verb("history", "--show", "1", "--show-env").stdout
    assert "= service frozen_migrate" in stack.verb("history", "--show", "2").stdout
    assert re.search(r"command +\(secret\)", stack.verb("history", "--show", "3").stdout)
    assert "is damaged" in stack.verb("history", "--show", "4", status=1).stderr
