"""What a plan foretells, against what a real swarm of three CPUs then does."""

import base64
import copy
import json
import os
import random

import pytest

from harness.berth import Stack
from harness.lab import IMAGE, PRIVATE_REGISTRY, REGISTRY, SLICES, STACK_LABEL, eventually
from harness.manager import Engine, Manager
from harness.proxy import Proxy
from harness.specs import C, SECOND, T, put
from harness.stall import STALLED_IMAGE, stalling_registry

pytestmark = pytest.mark.xdist_group("mixed")

SEED = int(os.environ.get("BERTH_SEED", 1))
STACKS = int(os.environ.get("BERTH_STACKS", 50))
IDLE = {"command": "sleep 9999", "networks": ["host"]}
UNRESOLVED = ("--resolve-image", "never")


@pytest.fixture(scope="module")
def lab(mixed_lab):
    mixed_lab.docker("node", "update", "--label-add", "disk=ssd", "node1")
    mixed_lab.docker("node", "update", "--label-add", "disk=hdd", "node2")
    with stalling_registry(mixed_lab):
        yield mixed_lab
    for node in ("node1", "node2"):
        mixed_lab.docker("node", "update", "--label-rm", "disk", node)


def new_stack(directory, lab):
    stack = Stack(directory, lab)
    stack.file["networks"] = {"host": {"external": True}}
    return stack


def clear(stack):
    """Tasks hold what they have reserved until they are gone."""
    stack.lab.clear(stack.name)
    eventually(lambda: not any(task["Spec"].get("Resources", {}).get("Reservations")
                               for task in stack.lab.list("tasks", stack.name)), "the tasks to go")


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


def stalled(ports=(), **deploy):
    """On the host's network, since an overlay takes each node a second to set up and take down."""
    return {"image": STALLED_IMAGE, "deploy": deploy, "networks": ["host"],
            "ports": [{"target": 80, "published": port, "mode": "host"} for port in ports]}


def on(*constraints, **placement):
    return {"constraints": list(constraints), **placement}


def gpus(count, kind="gpu"):
    resource = {"discrete_resource_spec": {"kind": kind, "value": count}}
    return {"reservations": {"generic_resources": [resource]}}


def deploy(stack, *arguments, **options):
    return stack.apply("--detach", *UNRESOLVED, *arguments, **options)


def problems(stack, *arguments):
    found = stack.plan(*UNRESOLVED, *arguments, status=None)["problems"]
    return [(problem["severity"], problem["message"]) for problem in found]


def wanted_tasks(stack, key):
    return [task for task in stack.tasks(key) if task["DesiredState"] != "shutdown"]


def is_placed(task):
    return task["Status"]["State"] not in ("new", "pending")


def is_refused(task):
    """A task of a global service has its node from the start, and is told only the reason."""
    return task["Status"]["State"] == "pending" and "Err" in task["Status"]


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


@pytest.mark.parametrize("change, message", [
    ({"hostname": "{{.Task.Slott}}"}, 'there is no field "Slott"; did you mean "Slot"?'),
    ({"environment": {"KEY": "{{hunter2}}"}}, "reads the variable KEY as a template"),
    ({"logging": {"driver": "nothing"}}, 'node1, node2, node3: has no log driver "nothing"'),
    ({"volumes": ["data:/data"]}, 'node1, node2, node3: has no volume driver "absent"'),
])
def test_a_replacement_that_would_fail_leaves_the_old_service(stack, change, message):
    stack.services["web"] = stalled(replicas=0)
    stack.file["volumes"] = {"data": {"driver": "absent"}}
    deploy(stack)
    before = stack.versions()
    stack.services["web"] = {**stalled(mode="global"), **change}
    result = deploy(stack, status=1)
    assert message in result.stderr and result.stderr.startswith("stack.yml:")
    assert "hunter2" not in result.stdout + result.stderr
    assert stack.versions() == before


def test_force_does_not_override_a_refusal(stack):
    stack.services["web"] = {**stalled(), "hostname": "{{"}
    assert "the engine would refuse to create" in deploy(stack, "--force", status=1).stderr
    assert not stack.versions()


def test_what_other_stacks_hold_is_counted_and_read_only_when_it_matters(stack, neighbour, lab):
    neighbour.services["all"] = stalled(ports=[7000], mode="global", resources=gpus(1))
    deploy(neighbour)
    await_placed(neighbour, "all", 3)

    def task_lists(status):
        with Proxy(lab.socket()) as proxy:
            stack.plan(*UNRESOLVED, status=status, env={"DOCKER_HOST": proxy.host})
            return sum(request.path.startswith("/tasks") for request in proxy.requests)

    stack.services["web"] = stalled(ports=[7000])
    assert "node1, node2, node3: has a task on host port 7000/tcp" in problems(stack)[0][1]
    stack.services["web"] = stalled(replicas=4, resources=gpus(1))
    assert problems(stack)[0][1].startswith(
        "3 of 4 tasks can be placed\nnode1, node2, node3: has 0 gpu left, and a task reserves 1")
    reserving = task_lists(1)
    stack.services["web"] = stalled()
    assert task_lists(0) == reserving - 1
    stack.services["web"] = stalled(resources=gpus(1))
    deploy(stack)
    assert task_lists(0) == reserving - 1


def test_room_that_the_plan_itself_frees_is_counted(stack):
    stack.services["old"] = stalled(mode="global", resources=gpus(2))
    deploy(stack)
    await_placed(stack, "old", 3)
    stack.file["services"] = {"new": stalled(replicas=3, resources=gpus(2))}
    assert "error" in dict(problems(stack))
    assert problems(stack, "--prune") == []
    deploy(stack, "--prune")
    await_placed(stack, "new", 3)


def test_an_update_that_starts_first_needs_room_for_one_more(stack):
    service = stack.services["web"] = stalled(
        replicas=3, placement={"max_replicas_per_node": 1}, update_config={"order": "start-first"})
    deploy(stack)
    await_placed(stack, "web", 3)
    service["environment"] = {"A": "1"}
    [(severity, message)] = problems(stack)
    assert severity == "error" and "would hang" in message and "stop-first" in message

    service["deploy"]["update_config"]["order"] = "stop-first"
    assert problems(stack) == []
    service["deploy"]["update_config"]["order"] = "start-first"
    deploy(stack, "--force")
    eventually(lambda: any(map(is_refused, stack.tasks("web"))), "the update to hang")


def test_packing_that_hangs_on_the_order_is_a_warning_and_none_at_all_an_error(stack):
    stack.services["big"] = stalled(resources=gpus(2))
    stack.services["small"] = stalled(replicas=3, resources=gpus(1))
    [(severity, message)] = problems(stack)
    assert severity == "warning" and f"room is tight next to {stack.full('small')}" in message
    stack.services["small"]["deploy"]["replicas"] = 5
    assert [severity for severity, _ in problems(stack)] == ["error"]


def test_drained_nodes_are_waited_for_with_a_warning(stack, lab):
    stack.services["db"] = stalled(placement=on("node.labels.disk==hdd"))
    try:
        lab.set_availability("node2", "drain")
        assert "node2: is drained" in deploy(stack).stderr
        stack.services["lost"] = stalled(placement=on("node.labels.disk==tape"))
        assert "error" in dict(problems(stack))
        for node in ("node1", "node3"):
            lab.set_availability(node, "drain")
        assert set(dict(problems(stack))) == {"warning"}
    finally:
        for node in ("node1", "node2", "node3"):
            lab.set_availability(node, "active")
    await_placed(stack, "db", 1)


def test_a_task_that_may_leave_its_local_volume_is_warned_of(stack):
    service = stack.services["db"] = {**stalled(), "volumes": ["data:/data"]}
    stack.file["volumes"] = {"data": {}}
    deploy(stack)
    await_placed(stack, "db", 1)
    [home] = homes(stack, "db")
    service["environment"] = {"A": "1"}
    [(severity, message)] = problems(stack)
    assert severity == "warning" and f"may move from {home}" in message
    service["deploy"]["placement"] = on(f"node.hostname!={home}")
    assert f"will move from {home}" in problems(stack)[0][1]
    service["deploy"]["placement"] = on(f"node.hostname=={home}")
    assert problems(stack) == []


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


def test_a_constraint_key_that_no_node_has_is_named(stack):
    stack.services["web"] = stalled(placement=on("node.label.disk==ssd"))
    found = dict(problems(stack))
    assert 'did you mean "node.labels.disk"' in found["warning"]
    assert "node.label.disk is no key that a node has" in found["error"]


def test_work_lands_on_a_cpu_that_can_run_it_and_stays_there(stack, lab):
    inside = {"prefix": lab.inside}
    stack.services.update(
        all={"image": IMAGE, "deploy": {"mode": "global"}},
        amd={"image": f"{REGISTRY}/box:1", "deploy": {"mode": "global"}},
        bare={"image": f"{REGISTRY}/box:ociarm", "deploy": {"replicas": 2}},
        chosen={"image": IMAGE, "platform": "linux/386"},
        meant={"image": IMAGE, "deploy": {"placement": on("node.platform.arch == arm64")}},
        shunned={"image": IMAGE,
                 "deploy": {"mode": "global", "placement": on("node.platform.arch != amd64")}})
    for service in stack.services.values():
        service.update(IDLE)
    expected = {"all": ["node1", "node2", "node3"], "amd": ["node1"], "bare": ["node2", "node2"],
                "chosen": ["node3"], "meant": ["node2"], "shunned": ["node2", "node3"]}
    shown = stack.apply("--detach", **inside).stdout
    assert "node.platform.arch == arm64 is node.platform.arch==aarch64" in shown
    for key, nodes in expected.items():
        stack.await_running(key, len(nodes))
        assert homes(stack, key) == nodes
    assert stack.changes(**inside) == {}

    for key in ("amd", "chosen"):
        before = stack.running(key)
        stack.services[key]["environment"] = {"A": "1"}
        stack.apply("--detach", **inside)
        eventually(lambda: stack.running(key).keys() - before.keys(), f"a new task of {key}")
        assert homes(stack, key) == expected[key]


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

    assert platform() == ["linux/arm64"]
    eventually(lambda: "/blobs/" in log.read_text(), "the registry's log")
    with Proxy(lab.socket()) as proxy:
        stack.environment["DOCKER_HOST"] = proxy.host
        assert platform() == ["linux/arm64"]
        assert "/info" not in [request.path for request in proxy.requests]


def generate_service(chance, number, memory):
    """An engine takes two seconds to let a task go, so stacks in a row claim different things."""
    deploy = chance.choice([{"mode": "global"}, *({"replicas": n} for n in (1, 1, 2, 2, 3, 4))])
    constraints = chance.choice([[]] * 9 + [
        ["node.role==worker"], ["node.labels.disk==ssd"], ["node.labels.disk!=ssd"],
        ["node.platform.arch==arm64"], ["node.platform.arch!=386", "node.role!=manager"],
        ["node.ip==192.0.2.12/31"], ["engine.labels.a==b"]])
    deploy["placement"] = on(*constraints, **chance.choice(
        [{}, {}, {"max_replicas_per_node": 2}, {"preferences": [{"spread": "node.labels.disk"}]}]))
    turn, tenths = number % len(SLICES), chance.choice([2, 3, 4, 6, 7])
    deploy["resources"] = [{"reservations": {"memory": str(memory * tenths // 10)}},
                           gpus(1 + tenths // 5), gpus(tenths, SLICES[turn])][min(turn, 2)]
    ports = chance.choice([[]] * 5 + [[7100 + number], [7001 + turn]])
    return {**stalled(ports=ports, **deploy),
            **chance.choice([{}] * 8 + [{"platform": "linux/386"}, {"platform": "linux/amd64"}])}


def is_placed_by_swarm(stack):
    """Waits until the scheduler has judged every task, and then for a last service after those."""
    def judged():
        tasks = {key: stack.tasks(key) for key in stack.services}
        counted = all(len(tasks[key]) == service["deploy"].get("replicas", len(tasks[key]))
                      for key, service in stack.services.items())
        final = all(is_placed(task) or is_refused(task) for own in tasks.values() for task in own)
        return counted and final and tasks

    stack.lab.api("POST", "/services/create", {
        "Name": stack.full("last"), "Labels": {STACK_LABEL: stack.name},
        "Mode": {"Global": {}}, "TaskTemplate": {"ContainerSpec": {"Image": STALLED_IMAGE},
                                                 "Placement": {"Platforms": [{"OS": "none"}]}}})
    eventually(lambda: sum(map(is_refused, stack.tasks("last"))) == 3, "the last service")
    return all(own and all(map(is_placed, own)) for own in eventually(judged, "a verdict").values())


def test_can_be_placed_agrees_with_the_scheduler_for_generated_stacks(tmp_path, neighbour, lab):
    memory = lab.api("GET", "/nodes")[0]["Description"]["Resources"]["MemoryBytes"]
    neighbour.services["one"] = stalled(ports=[7001], placement=on("node.hostname==node2"),
                                        resources={"reservations": {"memory": str(memory // 2)}})
    deploy(neighbour)
    await_placed(neighbour, "one", 1)

    chance = random.Random(SEED)
    verdicts = {"placed": 0, "refused": 0, "tight": 0}
    stacks = [new_stack(tmp_path, lab) for _ in range(STACKS)]
    for number, stack in enumerate(stacks):
        if number >= len(SLICES):
            clear(stacks[number - len(SLICES)])
        stack.file["services"] = {key: generate_service(chance, number, memory)
                                  for key in "abc"[:chance.randint(1, 3)]}
        found = problems(stack)
        verdict = "refused" if "error" in dict(found) else "tight" if found else "placed"
        verdicts[verdict] += 1
        deploy(stack, "--force")
        placed = is_placed_by_swarm(stack)
        lab.clear(stack.name)
        assert verdict in ("tight", "placed" if placed else "refused"), (found, stack.file)
    for stack in stacks[-len(SLICES):]:
        clear(stack)
    print(f"\n{verdicts}")
    assert min(verdicts["placed"], verdicts["refused"]) > STACKS / 5 > verdicts["tight"]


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
    neighbour.services["all"] = {**stalled(mode="global", resources=gpus(1)), **IDLE,
                                 "image": IMAGE}
    deploy(neighbour)
    await_placed(neighbour, "all", 3)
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
