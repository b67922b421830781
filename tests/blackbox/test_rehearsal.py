"""What a plan foretells, against what a real swarm of three CPUs then does.

The cases that need no engine are in tests/plans.
"""

import base64
import copy
import json
import os

import pytest

from harness.lab import IMAGE, PRIVATE_REGISTRY, REGISTRY, STACK_LABEL, eventually
from harness.manager import Engine, Manager
from harness.needs import THOROUGH
from harness.proxy import Proxy
from harness.specs import C, SECOND, T, put
from harness.stall import STALLED_IMAGE, stalling_registry
from plans import live, scheduler
from plans.scheduler import UNRESOLVED, clear, gpus, is_placed, is_refused, new_stack, on, stalled

pytestmark = pytest.mark.xdist_group("mixed")

SEED = int(os.environ.get("BERTH_SEED", 1))
STACKS = int(os.environ.get("BERTH_STACKS", 50 if THOROUGH else 10))
IDLE = {"command": "sleep 9999", "networks": ["host"]}


@pytest.fixture(scope="module")
def lab(mixed_lab):
    with live.labelled(mixed_lab, "mixed"), stalling_registry(mixed_lab):
        yield mixed_lab


@pytest.fixture
def stack(tmp_path, lab):
    stack = new_stack(tmp_path, lab)
    yield stack
    clear(stack)


@pytest.fixture
def neighbour(tmp_path, lab):
    stack = new_stack(tmp_path / "neighbour", lab)
    yield stack
    clear(stack)


def deploy(stack, *arguments, **options):
    return stack.apply("--detach", *UNRESOLVED, *arguments, **options)


def wanted_tasks(stack, key):
    return [task for task in stack.tasks(key) if task["DesiredState"] != "shutdown"]


def await_placed(stack, key, count):
    eventually(lambda: sum(map(is_placed, wanted_tasks(stack, key))) == count, f"{key}'s tasks")


def homes(stack, key):
    names = {node["ID"]: node["Description"]["Hostname"] for node in stack.lab.api("GET", "/nodes")}
    return sorted(names.get(task.get("NodeID")) for task in wanted_tasks(stack, key))


def test_an_unplaceable_update_is_refused_with_each_nodes_reason_and_nothing_written(stack):
    stack.services["db"] = stalled()
    deploy(stack)
    before = stack.versions()
    stack.services["db"]["deploy"]["placement"] = on("node.labels.disk == nvme")
    lines = deploy(stack, status=1).stderr.splitlines()
    line = stack.save().read_text().splitlines().index("        - node.labels.disk == nvme") + 1
    assert lines[0].startswith(f"stack.yml:{line}:")
    assert lines[0].endswith(f"error: {stack.full('db')}: 0 of 1 task can be placed")
    assert lines[1:4] == ['    node1: node.labels.disk is "ssd", not "nvme"',
                          '    node2: node.labels.disk is "hdd", not "nvme"',
                          '    node3: node.labels.disk is not set, and must be "nvme"']
    assert "--force" in lines[4]
    assert stack.versions() == before

    assert "warning" in deploy(stack, "--force").stderr
    eventually(lambda: any(map(is_refused, stack.tasks("db"))), "the scheduler to agree")


def test_the_tasks_of_other_stacks_are_read_only_when_it_matters(stack, lab):
    def task_lists():
        with Proxy(lab.socket()) as proxy:
            stack.plan(*UNRESOLVED, env={"DOCKER_HOST": proxy.host})
            return sum(request.path.startswith("/tasks") for request in proxy.requests)

    stack.services["web"] = stalled(resources=gpus(1))
    reserving = task_lists()
    stack.services["web"] = stalled()
    assert task_lists() == reserving - 1
    stack.services["web"] = stalled(resources=gpus(1))
    deploy(stack)
    assert task_lists() == reserving - 1


def test_room_that_the_plan_itself_frees_is_counted(stack):
    stack.services["old"] = stalled(mode="global", resources=gpus(2))
    deploy(stack)
    await_placed(stack, "old", 3)
    stack.file["services"] = {"new": stalled(replicas=3, resources=gpus(2))}
    deploy(stack, "--prune")
    await_placed(stack, "new", 3)


def test_an_update_that_starts_first_needs_room_for_one_more(stack):
    service = stack.services["web"] = stalled(
        replicas=3, placement={"max_replicas_per_node": 1}, update_config={"order": "start-first"})
    deploy(stack)
    await_placed(stack, "web", 3)
    service["environment"] = {"A": "1"}
    assert "would hang" in deploy(stack, "--force").stderr
    eventually(lambda: any(map(is_refused, stack.tasks("web"))), "the update to hang")


def test_a_drained_node_is_waited_for_with_a_warning(stack, lab):
    stack.services["db"] = stalled(placement=on("node.labels.disk==hdd"))
    with live.availability(lab, {"node2": "drain"}):
        assert "node2: is drained" in deploy(stack).stderr
    await_placed(stack, "db", 1)


def test_a_subnet_that_another_network_has_is_found_before_the_old_network_goes(stack, neighbour):
    def on_subnet(owner, subnet, replicas):
        owner.file["networks"] = {"own": {"ipam": {"config": [{"subnet": subnet}]}}}
        owner.services["web"] = {**stalled(replicas=replicas), "networks": ["own"]}

    on_subnet(neighbour, "10.77.0.0/16", 0)
    on_subnet(stack, "10.78.0.0/24", 0)
    deploy(neighbour)
    deploy(stack)
    on_subnet(stack, "10.77.1.0/24", 1)
    assert f"overlaps 10.77.0.0/16 of {neighbour.full('own')}" in deploy(stack, status=1).stderr

    assert "overlaps" in deploy(stack, "--force", status=1).stderr
    stack.destroy()
    deploy(stack, "--force")
    stack.services["later"] = stalled()
    stack.file["networks"]["host"] = {"external": True}
    deploy(stack, "--only", "later")
    await_placed(stack, "later", 1)
    assert [task["Status"]["State"] for task in stack.tasks("web")] == ["new"]


def test_work_lands_on_a_cpu_that_can_run_it_and_stays_there(stack, lab):
    """test_images.py has the global services whose images say where they run."""
    inside = {"prefix": lab.inside}
    stack.services.update(
        bare={"image": f"{REGISTRY}/box:ociarm", "deploy": {"replicas": 2}},
        chosen={"image": IMAGE, "platform": "linux/386"},
        meant={"image": IMAGE, "deploy": {"placement": on("node.platform.arch == arm64")}},
        shunned={"image": IMAGE,
                 "deploy": {"mode": "global", "placement": on("node.platform.arch != amd64")}})
    for service in stack.services.values():
        service.update(IDLE)
    expected = {"bare": ["node2", "node2"], "chosen": ["node3"], "meant": ["node2"],
                "shunned": ["node2", "node3"]}
    shown = stack.apply("--detach", **inside).stdout
    assert "node.platform.arch == arm64 is node.platform.arch==aarch64" in shown
    for key, nodes in expected.items():
        stack.await_running(key, len(nodes))
        assert homes(stack, key) == nodes
    assert stack.changes(**inside) == {}

    before = stack.running("chosen")
    stack.services["chosen"]["environment"] = {"A": "1"}
    stack.apply("--detach", **inside)
    eventually(lambda: stack.running("chosen").keys() - before.keys(), "a new task")
    assert homes(stack, "chosen") == expected["chosen"]


def test_an_image_for_no_nodes_cpu_and_a_missing_tag_are_problems(stack):
    stack.services.update(arm={"image": f"{REGISTRY}/box:armv7"},
                          typo={"image": f"{REGISTRY}/box:none"})
    found = {problem["name"]: problem["message"]
             for problem in stack.plan(status=1, prefix=stack.lab.inside)["problems"]}
    assert "no node has a CPU that can run it: it is for linux/arm/v7" in found[stack.full("arm")]
    assert "has no image" in found[stack.full("typo")]

    del stack.services["typo"]
    stack.apply("--detach", "--force", prefix=stack.lab.inside)
    eventually(lambda: any(map(is_refused, stack.tasks("arm"))), "the scheduler to agree")


def test_a_task_that_docker_put_on_the_wrong_cpu_is_moved(stack):
    stack.services["bare"] = {"image": f"{REGISTRY}/box:ociarm", **IDLE,
                              "deploy": {"replicas": 3, "update_config": {"parallelism": 0}}}
    stack.docker_deploy()
    await_placed(stack, "bare", 3)
    if stack.service("bare")["Spec"]["TaskTemplate"]["Placement"].get("Platforms"):
        pytest.skip("this engine finds the platform of a bare OCI manifest by itself")
    shown = stack.apply("--detach", prefix=stack.lab.inside).stdout
    assert "forced, as 2 tasks are on a CPU" in shown
    eventually(lambda: all(map(is_placed, wanted_tasks(stack, "bare")))
               and homes(stack, "bare") == ["node2"] * 3, "the tasks to move")


def test_the_registry_is_asked_with_the_users_credentials_and_only_once(stack, lab):
    auth = base64.b64encode(b"lab:lab-password").decode()
    stack.write(".docker/config.json", json.dumps({"auths": {PRIVATE_REGISTRY: {"auth": auth}}}))
    stack.services["bare"] = {"image": f"{PRIVATE_REGISTRY}/box:ociarm"}
    log = lab.directory / "registry-5001.log"

    def platform():
        change = stack.plan(prefix=lab.inside)["changes"][-1]
        return [field["after"] for field in change["fields"] if field["field"] == "platform"]

    with Proxy(lab.socket()) as proxy:
        stack.environment["DOCKER_HOST"] = proxy.host
        assert platform() == ["linux/arm64"]
        eventually(lambda: "/blobs/" in log.read_text(), "the registry's log")
        proxy.requests.clear()
        assert platform() == ["linux/arm64"]
        assert not [request for request in proxy.requests if "/distribution/" in request.path]


def test_can_be_placed_agrees_with_the_scheduler_for_generated_stacks(tmp_path, neighbour, lab):
    scheduler.deploy_neighbour(neighbour)
    counts = scheduler.check(list(scheduler.trials(tmp_path, lab, SEED, STACKS)))
    print(f"\n{counts}")
    assert min(counts["placed"], counts["refused"]) > STACKS / 5 > counts["tight"]


HOST_PORT = {"TargetPort": 1, "PublishMode": "host"}

# A path, and its value before and after. None is absent.
UPDATES = [
    ("Labels", None, {"a": "1"}),
    ("UpdateConfig", None, {"Delay": SECOND}),
    (C + "Labels", None, {"a": "1"}),
    (C + "Labels", None, {}),
    (C + "Env", ["A=1", "B=2"], ["B=2", "A=1"]),
    (C + "Groups", None, []),
    (C + "Init", None, False),
    (C + "TTY", None, False),
    (C + "Isolation", None, "Default"),
    (C + "StopGracePeriod", None, 10 * SECOND),
    (C + "Healthcheck", None, {}),
    (C + "Healthcheck", {}, {"Interval": 0}),
    (C + "Mounts", [{"Type": "tmpfs", "Target": "/a"}], [{"Type": "TMPFS", "Target": "/a"}]),
    (C + "Mounts", [{"Source": "/", "Target": "/a"}],
     [{"Source": "/", "Target": "/a", "BindOptions": {}}]),
    (T + "Resources", {}, {"Limits": {}}),
    (T + "RestartPolicy", {}, {"Condition": "any", "MaxAttempts": 0}),
    (T + "RestartPolicy", {}, {"Delay": 0}),
    (T + "ForceUpdate", 1, 2),
    (T + "Placement.Constraints", ["node.hostname==node1"], ["node.role==manager"]),
    (T + "Placement.Constraints", ["node.hostname==node1"], ["node.role==worker"]),
    (T + "Placement.Platforms", [{"Architecture": "amd64"}], [{"Architecture": "arm64"}]),
    (T + "Placement.MaxReplicas", None, 1),
    ("EndpointSpec", None, {}),
    ("EndpointSpec", {}, {"Mode": "vip"}),
    ("EndpointSpec.Ports", [HOST_PORT], [{**HOST_PORT, "Protocol": "tcp"}]),
    ("EndpointSpec.Ports", [HOST_PORT], [{**HOST_PORT, "Name": "web"}]),
]


def replaced_by(side, stack, await_tasks):
    """The numbers of the UPDATES that give a service a new task."""
    def spec_of(number, value):
        spec = {"Name": stack.full(number), "Labels": {}, "TaskTemplate": {"ContainerSpec": {
            "Image": STALLED_IMAGE}}}
        put(spec, UPDATES[number][0], copy.deepcopy(value))
        spec["Labels"] = {**(spec["Labels"] or {}), STACK_LABEL: stack.name}
        return spec

    def update(number):
        name = stack.full(number)
        version = side.call("get", "services", reference=name).body["Version"]["Index"]
        return side.call("update", "services", reference=name, version=version,
                         spec=spec_of(number, UPDATES[number][2])).status == 200

    def tasks():
        listed = side.call("list", "tasks", filters={"label": [f"{STACK_LABEL}={stack.name}"]})
        return {task["ID"]: (ids.index(task["ServiceID"]), is_placed(task)) for task in listed.body}

    ids = [side.call("create", "services", spec=spec_of(number, before)).body
           for number, (_, before, _) in enumerate(UPDATES)]
    ids = [made["ID"] if isinstance(made, dict) else made for made in ids]
    await_tasks(ids, lambda: sum(placed for _, placed in tasks().values()) == len(UPDATES))
    first = tasks()
    # The update that surely replaces its task goes last, so that its task shows all were seen.
    last = [path for path, _, _ in UPDATES].index(T + "ForceUpdate")
    for number in sorted(range(len(UPDATES)), key=lambda number: number == last):
        eventually(lambda: update(number), "an update to be taken")

    def replaced():
        return {number for id, (number, _) in tasks().items() if id not in first}

    await_tasks(ids, lambda: last in replaced())
    return replaced


def test_the_manager_replaces_the_same_tasks_as_an_engine(stack, lab):
    engine = Engine(lab)
    with Manager(engine) as manager:
        def orchestrate(ids, _):
            for id in ids:
                manager.call("orchestrate", "services", reference=id)

        predicted = replaced_by(manager, stack, orchestrate)()
    replaced = replaced_by(engine, stack, lambda _, done: eventually(done, "the engine's tasks"))
    eventually(lambda: replaced() >= predicted, f"new tasks for the updates {predicted}")
    assert replaced() == predicted
    assert 8 < len(predicted) < len(UPDATES) - 8


def test_a_plan_from_a_snapshot_is_the_plan_from_the_cluster(stack, neighbour, lab):
    neighbour.services["one"] = {
        **stalled(placement=on("node.hostname==node2"), resources=gpus(1)), **IDLE, "image": IMAGE}
    deploy(neighbour)
    await_placed(neighbour, "one", 1)
    stack.write("password", "hunter2-hunter2")
    stack.write("site.conf", "one")
    stack.file.update(secrets={"password": {"file": "password"}},
                      configs={"site": {"file": "site.conf"}})
    stack.services["web"] = {"image": IMAGE, "secrets": ["password"], "configs": ["site"],
                             "deploy": {"replicas": 0}}
    stack.apply("--detach")
    bare = f"{REGISTRY}/box:ociarm"
    text = stack.run("snapshot", "--image", bare, prefix=lab.inside).stdout
    assert "scrypt" not in text and "hunter2" not in text
    assert base64.b64encode(b"hunter2-hunter2").decode() not in text
    stack.write("cluster.json", text)

    def offline(status):
        plan = stack.plan("--snapshot", "cluster.json", status=status,
                          env={"DOCKER_HOST": f"unix://{stack.directory}/no-engine.sock"})
        [caveat] = [item for item in plan["problems"] if item["name"] == stack.full("password")]
        assert "taken as unchanged" in caveat["message"]
        plan["problems"].remove(caveat)
        return plan

    assert offline(0)["changes"] == []
    stack.write("site.conf", "two")
    stack.services["bare"] = {"image": bare, "deploy": {"replicas": 2, "resources": gpus(1)}}
    plan = offline(1)
    assert plan == stack.plan(status=1, prefix=lab.inside)
    assert "1 of 2 tasks can be placed" in plan["problems"][0]["message"]
