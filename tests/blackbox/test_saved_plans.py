"""A saved plan does exactly what was reviewed, or is refused."""

import base64
import json
import shutil
from pathlib import Path

import pytest

import shop
from harness.lab import REGISTRY, eventually

FROZEN = Path(__file__).parents[1] / "frozen"


@pytest.fixture
def saved(stack):
    """A plan that changes `web`, and the secret of `worker` and `db`."""
    shop.fill_idle(stack)
    stack.apply()
    stack.services["web"]["user"] = "$WHO"
    stack.write("password", "marked-password-two\n")
    stack.write("plan", "an old file that all can read").chmod(0o644)
    stack.command("plan", "--out", "plan", env={"WHO": "reviewed"})
    return stack


def test_it_applies_from_anywhere_with_the_same_variables_and_only_once(saved):
    path = saved.directory / "plan"
    assert path.stat().st_mode & 0o777 == 0o600
    assert b"marked" not in path.read_bytes()
    assert base64.b64encode(b"marked-passw") not in path.read_bytes()

    saved.run("apply", "--plan", path, cwd="/", env={"WHO": "someone else"})
    assert saved.changes(env={"WHO": "reviewed"}) == {}
    assert "no longer needs" in saved.run("apply", "--plan", path, status=1).stderr


@pytest.mark.parametrize("meddle, message", [
    (lambda stack: stack.write("password", "three"), "something else about the secret"),
    (lambda stack: stack.write("site.conf", "other"), "would now change too"),
    (lambda stack: stack.lab.docker("service", "update", "-d", "--user", "x", stack.full("web")),
     "_web has changed in the swarm"),
    (lambda stack: stack.write("plan", (stack.directory / "plan").read_bytes()[:200]), "damaged"),
    (lambda stack: stack.write("plan", '{"kind": "berth plan", "format": 99}'), "a newer berth"),
], ids=["secret", "config", "spec", "cut", "newer"])
def test_it_is_refused_once_something_has_changed(saved, meddle, message):
    meddle(saved)
    before = saved.versions()
    assert message in saved.run("apply", "--plan", "plan", status=1).stderr
    assert saved.versions() == before


def test_it_keeps_its_digest_and_outlives_a_rollout(stack):
    stack.lab.retag("1", stack.name)
    app = shop.add_service(stack, image=f"{REGISTRY}/box:{stack.name}",
                           deploy={"update_config": {"monitor": "3s"}})
    stack.apply("--detach")
    stack.await_running("app")
    reviewed = stack.container_spec("app")["Image"]
    app["hostname"] = "second"
    stack.apply("--detach")
    app["deploy"]["labels"] = ["a=b"]
    stack.command("plan", "--out", "plan")

    stack.lab.retag("multi", stack.name)
    eventually(lambda: stack.service("app").get("UpdateStatus", {}).get("State") == "completed",
               "the rollout to end")
    stack.run("apply", "--plan", "plan")
    assert stack.container_spec("app")["Image"] == reviewed
    assert stack.service("app")["Spec"]["Labels"]["a"] == "b"


def test_a_plan_of_format_1_still_applies_and_a_secrets_variable_is_not_in_it(stack):
    """The sample was saved in a directory that does not exist here, on another swarm."""
    stack.name = "frozen"
    plan = json.loads((FROZEN / "plan-1.json").read_text())
    assert plan["input"]["withheld"] == ["PASSWORD"]
    shutil.copy(FROZEN / "stack.yml", stack.directory)
    secret = {"env": {"PASSWORD": "not-a-real-password"}}
    errors = stack.run("apply", "--plan", FROZEN / "plan-1.json", status=1, **secret).stderr
    assert "saved for another swarm" in errors

    plan["nodes"] = [node["ID"] for node in stack.lab.api("GET", "/nodes")]
    stack.run("apply", "--plan", stack.write("plan", json.dumps(plan)), **secret)
    assert stack.container_spec("app")["Env"] == ["GREETING=hello"]


def test_a_plan_with_identities_and_a_skip_still_applies(stack):
    stack.name = "frozen"
    for collection, specs in json.loads((FROZEN / "labels-1.json").read_text()).items():
        stack.lab.api("POST", f"/{collection}/create", specs[0])
    for name in ("stack.yml", "stack-job.yml"):
        shutil.copy(FROZEN / name, stack.directory)
    plan = json.loads((FROZEN / "plan-1-identities.json").read_text())
    plan["nodes"] = [node["ID"] for node in stack.lab.api("GET", "/nodes")]
    stack.run("apply", "--plan", stack.write("plan", json.dumps(plan)),
              env={"PASSWORD": "not-a-real-password"})
    assert stack.names("services") == ["app"]
