"""Digests, and work landing on a CPU that can run it."""

import json
from pathlib import Path

import pytest
import yaml

import shop
from harness.lab import IMAGE, REGISTRY, eventually
from harness.proxy import Reply


def cpus(stack, key):
    """Where a service's wanted tasks are, whether they run or not."""
    nodes = {node["ID"]: node["Description"]["Platform"]["Architecture"]
             for node in stack.lab.api("GET", "/nodes")}
    return sorted(nodes.get(task.get("NodeID"), "nowhere") for task in stack.tasks(key)
                  if task["DesiredState"] == "running")


def test_a_moved_tag_is_a_change_only_when_resolving_always(stack):
    stack.lab.retag("1", stack.name)
    app = shop.add_service(stack, image=f"{REGISTRY}/box:{stack.name}", deploy={"replicas": 0})
    stack.apply()
    first = stack.container_spec("app")["Image"]
    assert first.startswith(f"{app['image']}@sha256:")

    stack.lab.retag("multi", stack.name)
    for policy in ("changed", "never"):
        assert stack.changes("--resolve-image", policy) == {}
    app["user"] = "nobody"
    stack.apply("--resolve-image", "never")
    spec = stack.service("app")["Spec"]["TaskTemplate"]
    assert spec["ContainerSpec"]["Image"] == first
    assert spec["Placement"]["Platforms"] == [{"Architecture": "amd64", "OS": "linux"}]

    stack.apply()
    spec = stack.service("app")["Spec"]["TaskTemplate"]
    assert spec["ContainerSpec"]["Image"] != first
    assert {"amd64", "arm64", "i686", "armv7l"} < {
        platform["Architecture"] for platform in spec["Placement"]["Platforms"]}

    app["image"] = f"{REGISTRY}/box"
    stack.apply("--resolve-image", "changed")
    assert stack.container_spec("app")["Image"].startswith(f"{REGISTRY}/box:latest@sha256:")
    app["image"] += ":latest"
    assert stack.changes() == {}


@pytest.mark.parametrize("keys, message", [
    ({"image": f"{REGISTRY}/box:nope"}, "the registry has no image"),
    ({"image": f"{REGISTRY}/box:armv7"}, "linux/arm/v7"),
    ({"image": f"{REGISTRY}/box:1", "platform": "linux/arm64"}, "the image has only linux/amd64"),
])
def test_an_image_that_cannot_run_is_refused_at_plan(stack, keys, message):
    shop.add_service(stack, **keys)
    assert message in stack.apply(status=1).stderr
    assert stack.versions() == {}


def test_a_registry_that_cannot_be_reached_is_a_warning(stack):
    shop.add_service(stack, image="192.0.2.1:1/app:1", deploy={"replicas": 0})
    assert "it is not pinned" in stack.apply().stderr
    assert stack.changes() == {}


def test_a_throttled_new_image_loses_the_platforms_of_the_old(stack, proxy):
    app = shop.add_service(stack, image=f"{REGISTRY}/box:1", deploy={"replicas": 0})
    stack.apply("--detach")
    proxy.handle = lambda request: (Reply(429, b'{"message": "toomanyrequests"}')
                                    if "/distribution/" in request.path else proxy.forward(request))
    assert stack.changes("-H", proxy.host) == {}
    app["image"] = f"{REGISTRY}/box:x86"
    assert "toomanyrequests" in stack.apply("--detach", "-H", proxy.host).stderr
    assert not stack.service("app")["Spec"]["TaskTemplate"].get("Placement", {}).get("Platforms")


THROTTLED = {"Error": "toomanyrequests"}
UNREAD = {"Digest": "sha256:" + "1" * 64, "Platforms": [], "PlatformsError": "it limits requests"}
DROPPED = {"image", "platform", "deploy.placement.constraints"}


@pytest.mark.parametrize("tag, facts, flags, keys, severity, fields", [
    (":new", THROTTLED, [], {}, "error", DROPPED),
    (":multi", UNREAD, [], {}, "error", DROPPED),
    (":new", THROTTLED, ["--force"], {}, "warning", DROPPED),
    (":new", THROTTLED, ["--resolve-image", "never"], {}, "warning", DROPPED),
    (":new", THROTTLED, [], {"platform": "linux/amd64"}, "warning", {"image"}),
    (":new", THROTTLED, [], {"x-berth": {"ignore": ["image"]}}, "warning", set()),
    (":multi", THROTTLED, [], {}, "warning", set()),
])
def test_a_new_image_of_unknown_cpus_on_a_mixed_swarm(berth, tag, facts, flags, keys, severity,
                                                      fields):
    sample = Path(__file__).parents[1] / "frozen" / "snapshot-1.json"
    cluster = json.loads(sample.read_text())
    file = yaml.safe_load(sample.with_suffix(".yml").read_text())
    [live] = [service["Spec"] for service in cluster["services"]
              if service["Spec"]["Name"] == "shop_web"]
    live["Mode"] = {"Global": {}}
    live["TaskTemplate"]["Placement"] = {
        "Platforms": [{"OS": "linux", "Architecture": "amd64"}],
        "Constraints": ["node.platform.arch!=i686", "node.platform.arch!=aarch64"]}
    cluster["tasks"] = []
    cluster["images"][f"{REGISTRY}/box{tag}"] = facts
    web = file["services"]["web"]
    web.update(keys, image=f"{REGISTRY}/box{tag}")
    web["deploy"].pop("replicas", None)
    web["deploy"].pop("placement", None)
    web["deploy"]["mode"] = "global"

    plan = json.loads(berth.run(
        "plan", "-c", berth.write("stack.yml", file), "--json", "--only", "web", *flags,
        "--snapshot", berth.write("cluster.json", json.dumps(cluster)), "shop",
        status=int(severity == "error"), env={"PASSWORD": "any"}).stdout)
    assert [problem["severity"] for problem in plan["problems"]
            if f"box{tag}" in problem["message"]] == [severity]
    changed = [field for change in plan["changes"] for field in change["fields"]]
    assert {field["field"] for field in changed} == fields
    assert not any(field["after"] for field in changed if field["field"] != "image")


def test_each_service_runs_where_its_image_can(mixed):
    everywhere = {"mode": "global", "update_config": {"parallelism": 0, "monitor": "1s"}}
    shop.add_service(mixed, "every", deploy=everywhere)
    shop.add_service(mixed, "some", deploy=everywhere, image=f"{REGISTRY}/box:1")
    shop.add_service(mixed, "declared", platform="linux/arm64",
                     deploy={"replicas": 2, "update_config": {"parallelism": 0}})
    for version in (1, 2):
        for service in mixed.services.values():
            service["environment"] = {"VERSION": version}
        mixed.apply()
        assert cpus(mixed, "every") == ["aarch64", "i686", "x86_64"]
        assert cpus(mixed, "some") == ["x86_64"]
        assert cpus(mixed, "declared") == ["aarch64", "aarch64"]
        assert mixed.changes() == mixed.changes("--resolve-image", "never") == {}

    assert "is a worker" in mixed.command("plan", "-H", mixed.lab.host(2), status=1).stderr


def test_a_task_on_the_wrong_cpu_is_moved_by_a_visible_forced_update(mixed):
    app = shop.add_service(mixed, platform="linux/386")
    mixed.apply("--detach")
    eventually(lambda: cpus(mixed, "app") == ["i686"], "the task to be placed")
    app["platform"] = "linux/arm64"
    assert mixed.changes() == {"service app": ("update", "yes")}
    assert "forced, as 1 task is on a CPU that it is not for" in mixed.apply().stdout
    assert cpus(mixed, "app") == ["aarch64"]
    assert mixed.changes() == {}


def test_dockers_platforms_are_corrected_only_where_they_are_wrong(mixed):
    shop.add_service(mixed, "right", image=IMAGE, deploy={"replicas": 0})
    shop.add_service(mixed, "wrong", image=f"{REGISTRY}/box:x86", deploy={"replicas": 0})
    mixed.docker_deploy()
    [change] = mixed.plan()["changes"]
    assert (change["name"], change["restarts"]) == (mixed.full("wrong"), "no")
    assert [field["field"] for field in change["fields"]] == ["platform"]
