"""Digests, and work landing on a CPU that can run it."""

import shop
from harness.lab import REGISTRY, eventually
from harness.proxy import Reply

QUICK = {"parallelism": 0, "monitor": "100ms"}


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


def test_an_image_that_cannot_run_is_refused_at_plan(stack):
    shop.add_service(stack, "missing", image=f"{REGISTRY}/box:nope")
    shop.add_service(stack, "arm", image=f"{REGISTRY}/box:armv7")
    shop.add_service(stack, "declared", image=f"{REGISTRY}/box:1", platform="linux/arm64")
    errors = stack.apply(status=1).stderr
    for key, message in [("missing", "the registry has no image"), ("arm", "linux/arm/v7"),
                         ("declared", "the image has only linux/amd64")]:
        assert any(f"error: {stack.full(key)}: " in line and message in line
                   for line in errors.splitlines())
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


def test_each_service_runs_where_its_image_can(mixed):
    everywhere = {"mode": "global", "update_config": QUICK}
    shop.add_service(mixed, "every", deploy=everywhere)
    shop.add_service(mixed, "some", deploy=everywhere, image=f"{REGISTRY}/box:1")
    shop.add_service(mixed, "declared", platform="linux/arm64",
                     deploy={"replicas": 2, "update_config": QUICK})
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
    app = shop.add_service(mixed, platform="linux/386", deploy={"update_config": QUICK})
    mixed.apply("--detach")
    eventually(lambda: cpus(mixed, "app") == ["i686"], "the task to be placed")
    app["platform"] = "linux/arm64"
    assert mixed.changes() == {"service app": ("update", "yes")}
    assert "forced, as 1 task is on a CPU that it is not for" in mixed.apply().stdout
    assert cpus(mixed, "app") == ["aarch64"]
    assert mixed.changes() == {}
