"""Builds as part of the plan, on a real swarm of mixed CPUs with real BuildKit."""

import json
import os
import shutil
import signal
import zlib
from pathlib import Path

import pytest

from harness.encryption import new_recipient, with_sops
from harness.lab import IMAGE, REGISTRY
from harness.proxy import Proxy, Reply
from harness.needs import need_lab, need_tool
from harness.source import DOCKERFILE, ORIGINS, BuildLab, Source

pytestmark = pytest.mark.xdist_group("builds")

FROZEN = Path(__file__).parents[1] / "frozen"
BOTH = ["linux/amd64", "linux/arm64"]


@pytest.fixture(scope="module")
def build_lab():
    need_lab()
    need_tool("docker-buildx")
    with BuildLab() as lab:
        if lab.api_version < (1, 43):
            pytest.skip("this engine's BuildKit cannot use a registry without TLS")
        yield lab


@pytest.fixture
def source(tmp_path, build_lab):
    source = Source(tmp_path / "checkout", build_lab)
    yield source
    build_lab.clear(source.name)
    for node in (3, 4):
        build_lab.leave(node)


@pytest.mark.parametrize("registry", [True, False], ids=["registry", "none"])
def test_from_a_checkout_to_every_cpu_and_back(source, registry, tmp_path):
    if registry:
        source.use_registry()
    assert source.images() == [("create", ["linux/amd64"]), ("create", BOTH)]
    assert source.config("--build")["services"]["web"]["build"]["dockerfile"] == "Dockerfile"
    assert "linux/arm64: on node2" in source.command("plan").stdout
    source.apply()
    assert source.origins("web") == {node: ORIGINS[node] for node in (1, 2)}
    tasks = source.task_ids()

    clone = shutil.copytree(source.directory, tmp_path / "clone", copy_function=shutil.copy,
                            ignore=shutil.ignore_patterns(".cache"))
    planned = source.command("plan", "--detailed-exitcode", cwd=clone, env={"HOME": str(clone)})
    assert (planned.stdout, planned.stderr) == ("No changes.\n", "")

    source.write("web/page", "two")
    plan = source.plan()["changes"]
    assert [(change["kind"], change["restarts"]) for change in plan] == [
        ("image", "no"), ("service", "yes")]
    assert plan[0]["notes"] == [f"for {source.full('web')}", "its context changed"]
    source.apply()
    assert source.pages() == {"two"}
    assert source.task_ids()["worker"] == tasks["worker"]

    tasks = source.lab.running(source.full("web"))
    source.lab.join(3)
    assert source.images() == [("create", ["linux/386"])]
    assert source.plan()["changes"][1]["tasks"] == {"start": 1, "stop": 0, "restart": 0}
    source.apply()
    assert source.origins("web") == ORIGINS
    assert tasks.keys() < source.lab.running(source.full("web")).keys()
    assert source.is_settled()
    source.lab.leave(3)
    assert source.is_settled()

    source.verb("rollback", "--yes", "--to", "1", *source.flags)
    assert source.pages() == {"one"}


def test_a_node_that_joins_gets_a_copy_of_each_image_that_it_may_run(source):
    del source.services["worker"]
    source.apply()
    source.write("web/page", "two")
    source.apply()
    source.lab.join(4)
    assert source.images() == [("update", [])]
    assert "node4: from node2" in source.command("plan").stdout
    source.apply()
    source.await_running("web", 3)
    assert source.origins("web")[4] == ORIGINS[2]
    assert source.is_settled()

    assert "node4: from node2" in source.verb("rollback", "--yes", *source.flags).stdout
    assert source.pages() == {"one"}
    assert len(source.copies(4)) == 2
    source.verb("destroy", "--yes", *source.flags)
    assert [source.copies(node) for node in (1, 2, 4)] == [set()] * 3


def test_a_copy_goes_with_the_last_revision_that_needs_it(source):
    del source.services["web"]
    source.services["worker"]["deploy"]["replicas"] = 0
    source.apply()
    [first] = source.copies()
    source.write("worker/page", "two")
    for release in range(10):
        source.services["worker"]["deploy"]["labels"] = {"release": str(release)}
        source.apply()
    assert first in source.copies()
    source.services["worker"]["deploy"]["labels"] = {}
    assert source.images() == [("remove", [])]
    source.apply()
    assert source.copies() == {source.container_spec("worker")["Image"]}
    assert source.is_settled()


def test_a_failed_build_changes_nothing_and_a_rerun_builds_only_what_is_missing(source):
    source.use_registry()
    source.write("web/Dockerfile", DOCKERFILE + "RUN echo the reason; grep amd64 /origin\n")
    failed = source.apply("--json", status=1)
    assert json.loads(failed.stdout)["result"] == "failed"
    assert "web/Dockerfile:5" in failed.stderr and "the reason" in failed.stderr
    assert source.versions() == {}
    latest = source.lab.docker("pull", f"{REGISTRY}/{source.name}/worker:latest", check=False)
    assert "not found" in latest.stderr
    assert source.images() == [("create", ["linux/arm64"]), ("update", [])]


def test_a_signal_stops_the_builds_before_any_write(source):
    source.write("web/Dockerfile", DOCKERFILE + "RUN echo asleep; sleep 1234\n")
    source.save()
    with source.start("apply", "--yes", "--build", *source.flags, source.name) as process:
        next(line for line in process.stderr if line.rstrip().endswith(" asleep"))
        process.send_signal(signal.SIGINT)
        process.communicate()
    assert process.returncode == 1
    assert source.versions() == {}


def test_build_does_only_the_building_and_a_saved_plan_pins_the_hash(source):
    source.use_registry()
    source.services["web"]["build"]["platforms"] = ["linux/amd64"]
    source.services["twin"] = {**source.services["web"], "image": f"{REGISTRY}/{source.name}/twin"}
    del source.services["worker"]
    source.command("plan", "--out", "plan.json")
    source.write("web/page", "two")
    stale = source.run("apply", "--plan", "plan.json", *source.flags[:2], status=1)
    assert "the saved plan is stale" in stale.stderr

    source.command("plan", "--out", "plan.json")
    assert source.command("build").stderr.count("built   ") == 1
    assert source.versions() == {}
    assert source.images() == []
    source.run("apply", "--plan", "plan.json", *source.flags[:2])
    assert source.origins("twin") == {1: ORIGINS[1]}

    source.services["twin"]["image"] += ":v2"
    assert [change["kind"] for change in source.plan()["changes"]] == ["image"]
    source.apply()
    source.lab.docker("pull", source.services["twin"]["image"])
    assert source.is_settled()


@pytest.mark.parametrize("registry", [True, False], ids=["registry", "none"])
def test_a_moved_base_and_a_forced_build_reach_what_is_built_on_them(source, registry):
    base = f"{REGISTRY}/box:{source.name}"
    source.lab.retag("multi", source.name)
    source.write("web/Dockerfile", DOCKERFILE.replace(IMAGE, base))
    source.services["web"]["deploy"] = {"replicas": 0}
    source.write("worker/Dockerfile", "FROM web\nRUN cp /www/index.html /inherited\n")
    source.services["worker"]["build"]["additional_contexts"] = {"web": "service:web"}
    if registry:
        source.use_registry()
    source.apply()
    assert source.on_nodes("worker", "/inherited") == {1: f"web of {source.name}, one"}

    before = source.container_spec("worker")["Image"]
    source.apply("--rebuild", "web")
    assert source.container_spec("web")["Image"].endswith("-2")
    assert source.container_spec("worker")["Image"] != before
    assert source.is_settled()

    source.lab.retag("1", source.name)
    assert source.images("--resolve-image", "changed") == []
    refused = source.command("plan", status=1)
    assert f"its base image {base} changed" in refused.stdout
    assert f"cannot be built for linux/arm64, as its base image {base} is only" in refused.stderr


def test_a_new_name_is_no_lost_image_and_a_tag_names_one_image(source):
    del source.services["web"]
    worker = source.services["worker"]
    worker["deploy"]["replicas"] = 0
    worker["build"]["tags"] = [f"{REGISTRY}/{source.name}/more:1"]
    assert worker["build"]["tags"][0] in source.apply().stdout
    source.use_registry()
    assert source.plan()["changes"][0]["notes"][1] == "not built under this name yet"

    source.add("other", **worker["deploy"])
    source.services["other"]["image"] = worker["image"]
    assert f"the tag {worker['image']} goes to the image of" in source.command("build").stderr
    assert json.loads(source.command("build", "--json").stdout)["changes"] == []
    left_out = source.command("plan", "--only", "other", "--rebuild", "worker", status=1)
    assert 'this plan builds no service "worker"' in left_out.stderr


def test_an_image_that_stays_is_not_reported_as_removed(source):
    del source.services["web"]
    source.services["worker"]["deploy"]["replicas"] = 0
    source.apply()
    with Proxy(source.lab.socket()) as proxy:
        proxy.handle = lambda request: (Reply(409, b'{"message": "in use"}')
                                        if request.method == "DELETE" and "/images/" in request.path
                                        else proxy.forward(request))
        said = source.verb("destroy", "--yes", "-H", proxy.host).stderr
    assert "this image stays on node1" in said and "removed image" not in said


def test_labels_choose_builders_and_emulation_must_be_asked_for(source):
    del source.services["worker"]
    source.use_registry()
    source.lab.join(4)
    source.lab.docker("node", "update", "--label-add", "berth.builder=true", "node4")
    assert "linux/arm64: on node4" in source.command("plan").stdout

    source.lab.leave(4)
    source.flags[:2] = []
    [problem] = source.plan(status=1)["problems"]
    assert problem["code"] == "no-builder" and "--emulate" in problem["message"]
    assert "linux/arm64: on node1, by emulation" in source.command("plan", "--emulate").stdout

    del source.services["web"]["image"]
    assert "cannot be copied to node2" in source.command("plan", status=1).stderr
    assert 'did you mean "web"' in source.command("plan", "--rebuild", "wbe", status=1).stderr


def test_a_missing_buildx_stops_an_apply_and_not_a_plan(source):
    path = [folder for folder in os.environ["PATH"].split(":")
            if not shutil.which("docker-buildx", path=folder)]
    without = {"PATH": ":".join(path)}
    assert "buildx" in source.command("plan", env=without).stderr
    assert "buildx" in source.apply(env=without, status=1).stderr
    assert source.versions() == {}


def test_a_project_builds_what_two_stacks_share_once(source):
    source.use_registry()
    source.services["worker"]["deploy"]["replicas"] = 0
    del source.services["web"]
    source.save()
    source.write("berth.yml", {"name": source.name, "build": True, "cluster": "cluster.yml",
                               "stacks": {source.name: "stack.yml", "other": "stack.yml"}})
    try:
        applied = source.run("apply", "--yes", "--json")
        kinds = [change["kind"] for change in json.loads(applied.stdout)["changes"]]
        assert kinds == ["image", "service", "service"]
        assert "the nodes do not get" in applied.stderr
        assert source.run("plan").stdout == "No changes.\n"
    finally:
        source.lab.clear("other")


def test_a_registry_that_fails_causes_no_build_and_one_that_denies_may_be_new(source):
    del source.services["web"]
    source.services["worker"]["deploy"]["replicas"] = 0
    source.use_registry()

    def plan_with(answer, **options):
        with Proxy(source.lab.socket()) as proxy:
            proxy.handle = lambda request: (Reply(answer, b'{"message": "no"}')
                                            if "berth-" in request.path else proxy.forward(request))
            return source.command("plan", "-H", proxy.host, env={"BERTH_IMAGE_LOOKUP": "engine"},
                                  **options)

    assert "cannot tell whether the registry has" in plan_with(429, status=1).stderr
    assert "not built yet" in plan_with(401).stdout
    source.apply()
    assert plan_with(429).stdout == "No changes.\n"


def test_a_snapshot_is_enough_to_plan_builds(source):
    source.services["web"]["deploy"] = {"replicas": 0}
    del source.services["worker"]
    source.apply()
    source.write("cluster.json", source.run("snapshot", "--image", IMAGE).stdout)
    assert source.command("plan", "--snapshot", "cluster.json").stdout == "No changes.\n"
    source.write("web/page", "two")
    assert source.images("--snapshot", "cluster.json") == [("create", BOTH)]


def test_an_image_whose_inputs_are_not_decrypted_is_no_change(source):
    source.write(".env", with_sops("WORD=marked-word\n", new_recipient(source), "dotenv"))
    del source.services["web"]
    source.services["worker"]["deploy"]["replicas"] = 0
    source.services["worker"]["build"]["args"] = ["WORD"]
    assert "marked" not in source.apply().stderr
    plan = source.plan("--no-decrypt")
    assert plan["changes"] == []
    assert [problem["code"] for problem in plan["problems"]] == ["not-compared"]


def test_the_frozen_record_of_a_build_still_opens(source):
    source.name = "frozen"
    del source.services["worker"]
    source.services["web"]["deploy"] = {"replicas": 0}
    source.write("web/page", "one")
    record = (FROZEN / "record-1-built.jsonl").read_bytes()
    source.store_record(1, zlib.compress(record))
    # It keeps the base's digest, which would differ with the lab's busybox.
    image = source.plan("--resolve-image", "changed")["changes"][0]
    assert [image["name"]] == json.loads(record.splitlines()[0])["local_images"]
    assert image["notes"][1] == "no node has it any more"


def test_podman_builds_under_berth_serve(tmp_path, served):
    source = Source(tmp_path, served)
    source.flags = []
    del source.services["worker"]
    del source.services["web"]["networks"]
    try:
        source.apply()
        assert source.read_in_task("web", "/www/index.html") == f"web of {source.name}, one"
        assert source.is_settled()
        source.write("web/page", "two")
        source.apply()
        assert source.read_in_task("web", "/www/index.html") == "two"
        source.verb("rollback", "--yes")
        assert source.read_in_task("web", "/www/index.html").endswith("one")
        assert "removed image" in source.destroy().stderr
    finally:
        served.clear(source.name)
