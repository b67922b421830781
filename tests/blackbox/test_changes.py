"""Apply a stack, make one change, and see that the plan is true and only that change happens.

The cases that need no engine are in tests/plans.
"""

import pytest

import shop
from harness.lab import eventually


@pytest.fixture
def running(stack):
    """One task each of web and worker. A container is what costs most in these tests."""
    shop.fill_idle(stack)
    del stack.services["web"]["healthcheck"]
    for key in ("web", "worker"):
        stack.services[key]["deploy"]["replicas"] = 1
    stack.apply()
    return stack


@pytest.fixture
def idle(stack):
    shop.fill_idle(stack)
    stack.apply()
    return stack


def restarted_by_apply(stack, *arguments):
    """Applies, checks that the plan said which services get new tasks, and names them."""
    planned = {name.split()[1] for name, (_, restarts) in stack.changes(*arguments).items()
               if restarts == "yes"}
    before = stack.task_ids()
    stack.apply(*arguments)
    restarted = {key for key, tasks in stack.task_ids().items() if tasks - before[key]}
    assert restarted == planned
    assert stack.changes(*arguments) == {}
    return restarted


def published(stack, key):
    return sorted(port["PublishedPort"] for port in stack.service(key)["Endpoint"].get("Ports", []))


def test_nothing_happens_until_new_content_rolls_only_its_users(stack, proxy):
    shop.fill(stack)
    stack.services["web"]["deploy"]["replicas"] = 1
    stack.services["web"]["healthcheck"]["interval"] = "2s"
    stack.apply()
    stack.services["web"]["deploy"]["labels"] = {"release": "2"}
    assert restarted_by_apply(stack) == set()
    rollback_target = stack.service("web")["PreviousSpec"]
    tasks = stack.task_ids()

    stack.services["db"]["volumes"].reverse()
    stack.services["worker"]["extra_hosts"].reverse()
    stack.services["web"]["deploy"]["resources"]["limits"]["memory"] = "65536kb"
    (stack.directory / "site.conf").touch()
    stack.command("plan", "--detailed-exitcode", "-H", proxy.host)
    assert stack.apply("-H", proxy.host).stdout == "No changes.\n"
    assert proxy.writes == []
    assert stack.task_ids() == tasks
    assert stack.service("web")["PreviousSpec"] == rollback_target

    stack.write("site.conf", "greeting=goodbye\n")
    assert stack.changes() == {"config site": ("create", "no"), "service web": ("update", "yes")}
    assert restarted_by_apply(stack) == {"web"}
    assert stack.read_in_task("web", "/etc/site.conf") == "greeting=goodbye\n"

    stack.write("password", "marked-password-two\n")
    assert restarted_by_apply(stack) == {"worker", "db"}
    assert stack.read_in_task("db", "/run/secrets/password") == "marked-password-two\n"
    assert stack.names("secrets") == ["password", "password.v2", "token"]


def test_a_forced_update_from_outside_is_no_change(idle):
    idle.lab.docker("service", "update", "--force", "--detach", idle.full("worker"))
    assert idle.changes() == {}


def test_a_port_is_released_and_then_claimed(idle):
    for giver, taker in [("web", "worker"), ("worker", "web")] * 3:
        idle.services[giver]["ports"].remove("8081:81")
        idle.services[taker].setdefault("ports", []).append("8081:81")
        idle.apply()
        eventually(lambda: 8081 in published(idle, taker), "the port to move")
        assert idle.changes() == {}


def test_running_services_trade_ports(running):
    running.services["web"]["ports"] = ["8080:80"]
    running.services["worker"]["ports"] = ["8081:81"]
    assert restarted_by_apply(running) == {"web", "worker"}
    running.services["web"]["ports"] = ["8081:80"]
    running.services["worker"]["ports"] = ["8080:81"]
    assert restarted_by_apply(running) == {"web", "worker"}
    assert (published(running, "web"), published(running, "worker")) == ([8081], [8080])


def test_a_mode_and_a_network_are_replaced(running):
    del running.services["worker"]["deploy"]["replicas"]
    running.services["worker"]["deploy"]["mode"] = "global"
    assert running.changes() == {"service worker": ("replace", "yes")}
    assert "downtime: stops 1 task" in running.command("plan").stdout
    assert restarted_by_apply(running) == {"worker"}
    assert "Global" in running.service("worker")["Spec"]["Mode"]

    running.file["networks"]["front"] = {"internal": True}
    assert running.changes() == {"network front": ("replace", "no"),
                                 "service web": ("replace", "yes")}
    assert restarted_by_apply(running) == {"web"}
    assert running.lab.api("GET", f"/networks/{running.full('front')}")["Internal"]
    assert len(running.running("web")) == 1


def test_a_network_that_a_stranger_uses_is_not_replaced(idle):
    stranger = idle.full("stranger")
    idle.lab.docker("service", "create", "-d", "--replicas=0", "--name", stranger,
                    "--network", idle.full("front"), shop.IMAGE)
    idle.file["networks"]["front"] = {"internal": True}
    before = idle.versions()
    assert f"{stranger} is on it" in idle.apply(status=1).stderr
    assert idle.versions() == before

    assert f"this network stays, as {stranger} uses it" in idle.destroy().stderr
    assert idle.names("networks") == ["front"]
    idle.lab.docker("service", "rm", stranger)


def test_other_volume_options_warn_and_keep_the_data(stack):
    shop.add_service(stack, command="sh -c 'echo start >>/data/log; sleep 9999'",
                     volumes=["data:/data"], deploy={"update_config": {"monitor": "100ms"}})
    stack.file["volumes"] = {"data": {}}
    stack.apply()
    stack.file["volumes"]["data"] = {"driver_opts": {"type": "tmpfs", "device": "tmpfs"}}
    assert f"nodes that have the volume {stack.full('data')} keep it" in stack.apply().stderr
    assert stack.read_in_task("app", "/data/log") == "start\nstart\n"

    stack.destroy()
    assert stack.lab.api("GET", f"/volumes/{stack.full('data')}")["Driver"] == "local"


def test_prune_removes_a_service_and_later_what_only_it_used(idle):
    del idle.services["worker"], idle.file["secrets"]["token"]
    assert "--prune removes it" in idle.apply().stderr
    assert "worker" in idle.names("services")

    assert idle.changes("--prune") == {"service worker": ("remove", "no")}
    idle.apply("--prune")
    assert idle.names("services") == ["db", "web"]

    for revision in range(10):
        assert "token" in idle.names("secrets"), "a record still needs it"
        idle.services["db"]["deploy"]["labels"] = {"revision": str(revision)}
        idle.apply("--prune")
        assert idle.changes("--prune") == {}
    assert idle.names("secrets") == ["password"]
    assert len(idle.lab.list("configs", idle.name)) == 1 + 10 + 1  # the records and the lock


def test_prune_removes_a_network_once_its_tasks_have_left(stack):
    shop.add_service(stack, networks=["old"])
    stack.file["networks"]["old"] = {}
    stack.apply()
    stack.services["app"]["networks"] = ["host"]
    stack.apply("--prune", "--detach")
    assert stack.names("networks") == []


def test_old_versions_are_reused_and_then_collected(idle):
    idle.write("password", "marked-password-two\n")
    idle.apply()
    idle.write("password", "marked-password-one\n")
    assert set(idle.changes()) == {"service worker", "service db"}

    for revision in range(13):
        idle.write("site.conf", f"revision={revision}\n")
        idle.apply()
    assert len(idle.names("configs")) == 11
    assert idle.changes() == {}


def test_a_scale_from_outside_is_shown_and_can_be_left_alone(idle):
    for hostname in ("first", "second"):
        idle.lab.docker("service", "scale", "-d", f"{idle.full('worker')}=1")
        idle.services["worker"]["hostname"] = hostname
        [change] = idle.plan()["changes"]
        assert {field["field"]: field["changed_outside"] for field in change["fields"]} == {
            "deploy.replicas": True, "hostname": False}
        assert "changed outside berth" in idle.apply("--detach").stdout

    idle.lab.docker("service", "scale", "-d", f"{idle.full('worker')}=1")
    idle.services["worker"]["x-berth"] = {"ignore": ["deploy.replicas"]}
    assert idle.changes() == {}
    idle.services["worker"]["hostname"] = "another"
    idle.apply("--detach")
    assert idle.service("worker")["Spec"]["Mode"]["Replicated"]["Replicas"] == 1


def test_destroy_and_apply_at_once(stack):
    shop.fill_idle(stack)
    del stack.services["web"]["healthcheck"]
    stack.services["web"]["deploy"]["replicas"] = 1
    stack.apply()
    stack.destroy()
    for collection in ("services", "networks", "configs", "secrets"):
        assert stack.lab.list(collection, stack.name) == []
    stack.apply()
    assert len(stack.running("web")) == 1

    stack.lab.docker("stack", "rm", stack.name)
    stack.apply()
    assert len(stack.running("web")) == 1


def test_what_belongs_to_others_is_never_touched(stack):
    shop.fill_idle(stack)
    stack.lab.docker("network", "create", "-d", "overlay", stack.full("front"))
    stack.file["secrets"]["token"] = {"external": True, "name": stack.full("theirs")}
    errors = stack.apply(status=1).stderr
    assert "a network of this name exists, and belongs to no stack" in errors
    assert "this external secret does not exist" in errors

    stack.file["networks"]["front"] = {"external": True, "name": stack.full("front")}
    stack.lab.docker("secret", "create", stack.full("theirs"), "-", input="x")
    stack.apply()
    stack.destroy()
    stack.lab.docker("network", "rm", stack.full("front"))
    stack.lab.docker("secret", "rm", stack.full("theirs"))
