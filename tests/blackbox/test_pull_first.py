"""Images reach the nodes before any task stops."""

import json

import shop
from harness.images import push_copy
from harness.lab import REGISTRY, EngineError
from harness.project import service
from harness.proxy import Proxy, Reply


def new_image(lab, tag, source="multi"):
    """Returns its name, and a function that gives the nodes which have it."""
    with lab.entered():
        digest = push_copy(tag, source)

    def has_it(node):
        try:
            return lab.api("GET", f"/images/{REGISTRY}/box@{digest}/json", node=node)
        except EngineError:
            return False

    return f"{REGISTRY}/box:{tag}", lambda: [node for node in range(1, lab.size + 1)
                                             if has_it(node)]


def test_each_node_that_may_get_a_task_has_the_image_before_the_first_write(mixed):
    app = shop.add_service(mixed, stop_signal="SIGKILL")
    mixed.apply()
    app["image"], holders = new_image(mixed.lab, "pulled-first", "x86")
    flags = "--pull-first", "--cluster", mixed.cluster_file()
    assert "pulled first on node1, node3" in mixed.command("plan", *flags).stdout
    assert holders() == []

    seen = []
    with Proxy(mixed.lab.socket()) as proxy:
        def handle(request):
            if request.method != "GET" and "/images/" not in request.path:
                seen.append(holders())
            return proxy.forward(request)

        proxy.handle = handle
        applied = mixed.apply(*flags, env={"DOCKER_HOST": proxy.host})
    assert seen[0] == [1, 3]
    assert f"image {app['image']} on node3" in applied.stderr

    app["environment"] = {"AGAIN": "yes"}
    assert "pulled  image" not in mixed.apply(*flags).stderr


def test_a_node_that_is_out_of_reach_or_cannot_pull_changes_nothing(mixed):
    app = shop.add_service(mixed, stop_signal="SIGKILL")
    mixed.apply()
    app["image"], _ = new_image(mixed.lab, "never-pulled")
    before = mixed.versions(), mixed.task_ids()

    def errors(*flags):
        result = json.loads(mixed.apply("--pull-first", "--json", *flags, status=1).stdout)
        assert result["result"] == "refused" and (mixed.versions(), mixed.task_ids()) == before
        return {problem["name"]: problem["message"] for problem in result["problems"]}

    assert errors().keys() == {"node2", "node3"}
    with Proxy(mixed.lab.socket(2)) as proxy:
        proxy.handle = lambda request: (
            Reply(200, b'{"error": "no space left on device"}\n')
            if "/images/create" in request.path else proxy.forward(request))
        file = mixed.cluster_file()
        file.write_text(file.read_text().replace(mixed.lab.host(2), proxy.host))
        [(node, message)] = errors("--cluster", file).items()
    assert node == "node2" and "no space left on device" in message


def test_a_project_asks_for_it_and_a_saved_plan_keeps_it(project, swarm):
    app = project.add("shop", service(1, image=new_image(swarm, "by-project")[0]))
    project.file["pull_first"] = True
    assert "pulled  image" in project.apply().stderr

    del project.file["pull_first"]
    app["image"] = new_image(swarm, "by-saved-plan")[0]
    project.run("plan", "--pull-first", "--out", "saved")
    assert "pulled  image" in project.run("apply", "--plan", "saved").stderr
