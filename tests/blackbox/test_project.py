"""Projects on a real swarm: owners, environments, order, and what leaves."""

import json
import shutil
from pathlib import Path

import pytest

from harness.project import service

FROZEN = Path(__file__).parents[1] / "frozen"
MISSING = ["/missing"]


def service_writes(proxy):
    return [write.path for write in proxy.writes if write.path.startswith("/services")]


def test_running_stacks_are_taken_in_with_no_write_to_a_service(project, proxy):
    project.add_sharing("shop", "blog")
    project.save()
    for key in ("db", "shop"):
        project.lab.docker("stack", "deploy", "-c", project.directory / f"{key}.yml", key)
    project.apply("-c", "blog.yml", "blog")

    assert project.changes() == {}
    assert sorted(project.apply("-H", proxy.host).stdout.splitlines()) == [
        "No changes.", *(f"{key} now belongs to the project." for key in sorted(project.stacks))]
    assert service_writes(proxy) == []
    assert {f"berth.{key}.project" for key in project.stacks} < set(project.names("configs"))

    proxy.requests.clear()
    assert project.apply("-H", proxy.host).stdout == "No changes.\n"
    assert proxy.writes == []
    requests = len(proxy.requests)
    proxy.requests.clear()
    project.apply("-H", proxy.host, "db")
    assert len(proxy.requests) == requests, "one read serves all stacks"


def test_two_environments_share_a_swarm_and_nothing_else(project):
    project.add_sharing("shop")
    host = project.environment["DOCKER_HOST"]
    project.file["environments"] = {"live": {"host": host}, "test": {"host": host, "suffix": "-t"}}
    project.environment["DOCKER_HOST"] = f"unix://{project.directory}/stray.sock"
    for name in project.file["environments"]:
        project.apply("--env", name)
    assert (project.secret_of("shop"), project.secret_of("shop-t")) == \
        ("db_password", "db-t_password")
    assert project.changes("--env", "live", "--prune") == {}
    assert project.changes("--env", "test", "--prune") == {}
    project.run("restart", "--yes", "--env", "test", "shop")

    # Without a database of its own, the names would be those of the other environment's.
    project.file["environments"]["test"]["stacks"] = {"db": {"enabled": False}}
    errors = project.apply("--env", "test", "--prune", status=1).stderr
    assert "makes this secret; it belongs to the project acme, environment live" in errors
    project.apply("--env", "test", "--force")
    assert project.secret_of("shop-t") == "db_password"
    assert project.changes("--env", "test") == {}

    project.run("destroy", "--yes", "--env", "test")
    assert [name for name in project.everything() if "-t" in name] == []
    assert project.changes("--env", "live") == {}


def test_a_stack_stays_with_its_owner_until_it_is_moved(project, proxy):
    app = project.add("db")
    project.file["environments"] = {"live": {}, "test": {}}
    project.apply("--env", "live")
    app["user"] = "two"
    project.apply("--env", "live")
    app["user"] = "three"
    for verb in ("apply", "rollback", "destroy", "restart"):
        errors = project.run(verb, "--yes", "--env", "test", "-H", proxy.host, "db",
                             status=1).stderr
        assert "belongs to the project acme, environment live, and not to" in errors
    assert proxy.writes == []
    assert "whose next apply undoes" in project.apply("-c", "db.yml", "db").stderr

    project.apply("--env", "test", "--move", "-H", proxy.host)
    assert service_writes(proxy) == []
    assert project.changes("--env", "test") == {}
    assert "use --move" in project.run("plan", "--env", "live", status=1).stderr


def test_an_owner_of_format_1_is_still_known_and_written(project):
    spec = json.loads((FROZEN / "owner-1.json").read_text())
    project.lab.api("POST", "/configs/create", spec)
    project.add("frozen")
    assert "the project acme, environment live," in project.run("plan", status=1).stderr

    project.lab.clear("frozen")
    project.file["environments"] = {"live": {}}
    project.apply("--env", "live")
    written = project.lab.api("GET", "/configs/berth.frozen.project")["Spec"]
    assert written["Labels"] == spec["Labels"]


def test_a_failure_holds_back_only_the_stacks_after_it(project):
    project.add("db", service(1, command=MISSING))
    project.add("shop", after=["db"])
    project.add("report", after=["shop"])
    project.add("alone")
    result = project.apply("--json", status=1)
    assert result.stderr.endswith(
        "3 of 4 stacks did not succeed: db (failed), shop (held-back), report (held-back).\n")
    report = json.loads(result.stdout)
    assert report["result"] == "failed"
    assert {stack["name"]: stack["result"] for stack in report["stacks"]} == {
        "db": "failed", "shop": "held-back", "report": "held-back", "alone": "applied"}
    assert {problem["stack"]: problem["message"] for problem in report["problems"]
            if problem["code"] == "held-back"} == dict.fromkeys(
                ["shop", "report"], "this stack was held back, as db failed")
    assert project.names("services") == ["alone_app", "db_app"]

    project.app("db")["command"] = "sleep 9999"
    assert project.results("apply", "--lock-timeout", "0") == {
        "db": "applied", "shop": "applied", "report": "applied", "alone": "unchanged"}


def test_atomic_takes_back_only_the_stack_that_failed(project):
    project.add_sharing("shop", "blog")
    project.add("report", after=["shop"])
    project.apply()
    project.write("password", "two")
    project.app("shop").update(service(1, command=MISSING, secrets=["db_password"]))
    project.app("report")["user"] = "new"
    assert project.results("apply", "--atomic", status=1) == {
        "db": "applied", "shop": "rolled-back", "blog": "applied", "report": "held-back"}
    assert [project.secret_of(key) for key in ("db", "blog", "shop")] == \
        ["db_password.v2", "db_password.v2", "db_password"]
    assert project.container_spec("shop")["Args"] == ["sleep", "9999"]


def test_a_shared_secret_is_rotated_in_each_stack_that_uses_it(project):
    project.add_sharing("shop", "blog")
    project.apply()
    project.write("password", "two")
    assert project.changes() == {"secret db_password": "create",
                                 **{f"service {key}_app": "update" for key in project.stacks}}
    assert project.changes("shop") == {}
    project.apply("db")
    project.apply("shop")
    assert project.changes() == {"service blog_app": "update"}
    project.apply()
    [use] = project.container_spec("blog")["Secrets"]
    assert project.lab.secret_holds(use["SecretID"], "two")
    assert project.changes() == {}


def test_a_stack_of_secrets_alone_can_go_back_to_earlier_content(project):
    project.add_sharing("shop")
    del project.stacks["db"]["services"]
    for password, name in [("one", "db_password"), ("two", "db_password.v2"),
                           ("one", "db_password")]:
        project.write("password", password)
        project.apply()
        assert project.secret_of("shop") == name
        assert project.changes() == project.changes("shop") == {}

    project.write("password", "three")
    project.apply()
    assert "warning" not in project.run("rollback", "--yes").stderr
    assert project.secret_of("shop") == "db_password"


def test_rollback_takes_back_the_stacks_of_the_last_run(project):
    project.add_sharing("shop")
    project.add("alone")
    project.apply()
    project.app("alone")["user"] = "stays"
    project.apply()
    project.write("password", "two")
    project.add("new")
    project.apply()

    result = project.run("rollback", "--yes")
    assert "new: it stays" in result.stderr
    assert result.stdout.index("shop is rolled back") < result.stdout.index("db is rolled back")
    assert [project.secret_of(key) for key in ("db", "shop")] == ["db_password"] * 2
    assert project.container_spec("alone")["User"] == "stays"

    assert project.results("rollback", "--to", "1", "alone") == {"alone": "applied"}
    assert "User" not in project.container_spec("alone")


def test_prune_removes_what_the_project_owns_but_never_all(project):
    project.add_sharing("shop")
    project.add("old", service(networks=["default"], ports=["8080:80"]))
    project.apply()
    project.apply("-c", "shop.yml", "stranger")
    project.add("new", project.app("old"))
    del project.file["stacks"]["old"]
    assert "old: the project no longer lists" in project.run("plan", status=1).stderr
    assert project.changes("--prune", "shop") == {}
    project.apply("--prune")
    assert [name for name in project.everything() if "old" in name] == []

    before = project.everything()
    project.file["stacks"] = {}
    assert "to remove every stack, use berth destroy" in project.apply("--prune").stderr
    assert project.everything() == before
    project.lab.docker("service", "rm", "stranger_app")
    project.run("destroy", "--yes")
    assert [name for name in project.everything() if "stranger" not in name] == []


def test_what_a_pruned_stack_must_leave_goes_once_it_is_free(project, proxy):
    project.add_sharing("shop")
    project.apply()
    del project.file["stacks"]["db"]
    assert "this network stays, as shop_app uses it" in project.apply("--prune").stderr
    project.apply("--prune", "-H", proxy.host)
    assert proxy.writes == []

    project.add("shop")
    project.apply("--prune")
    assert [name for name in project.everything() if "db" in name] == []


def test_destroy_goes_in_reverse_and_needs_no_stack_file(project):
    project.add_sharing("shop")
    project.app("shop")["deploy"]["replicas"] = 1
    project.add("report", after=["shop"])
    project.apply()
    for key in list(project.stacks):
        del project.stacks[key]
        (project.directory / f"{key}.yml").unlink()
    lines = project.run("destroy", "--yes").stdout.splitlines()
    assert lines[-3:] == ["report is removed.", "shop is removed.", "db is removed."]
    assert project.everything() == []
    assert "Nothing to remove" in project.run("destroy", "--yes").stdout


@pytest.fixture
def saved(project):
    project.add_sharing("shop")
    project.add("old")
    project.file["environments"] = {"live": {}, "test": {}}
    project.apply("--env", "live")
    del project.file["stacks"]["old"]
    project.write("password", "marked-two")
    for key in ("db", "shop"):
        project.app(key)["user"] = "${WHO:-nobody}"
    project.run("plan", "--env", "live", "--prune", "--out", "plan", env={"WHO": "reviewed"})
    return project


def test_a_saved_plan_applies_from_anywhere_and_only_once(saved):
    path = saved.directory / "plan"
    assert b"marked" not in path.read_bytes()
    assert "for the environment live" in saved.apply("--plan", path, "--env", "test",
                                                     status=1).stderr
    saved.run("apply", "--plan", path, cwd="/", env={"WHO": "someone else"})
    assert saved.changes("--env", "live", "--prune", env={"WHO": "reviewed"}) == {}
    assert "is stale" in saved.run("apply", "--plan", path, status=1).stderr

    # The stack that is not chosen uses the variable too.
    saved.run("plan", "--env", "live", "--out", "plan", "shop", env={"WHO": "alone"})
    saved.run("apply", "--plan", path)
    assert [saved.container_spec(key)["User"] for key in ("db", "shop")] == ["reviewed", "alone"]


def test_a_stale_plan_writes_nothing(saved, proxy):
    def refusal():
        errors = saved.run("apply", "--plan", "plan", "-H", proxy.host, status=1).stderr
        assert proxy.writes == []
        return errors

    saved.add("new")
    assert "the stack new is not in it" in refusal()
    del saved.file["stacks"]["new"]
    saved.write("password", "three")
    assert "something else about the secret db_password" in refusal()
    saved.write("password", "marked-two")
    saved.lab.docker("service", "update", "--detach", "--label-add", "a=b", "shop_app")
    assert "the service shop_app has changed in the swarm" in refusal()


def test_a_plan_of_format_2_still_applies(project):
    """The sample was saved in a directory that does not exist here, on another swarm."""
    shutil.copy(FROZEN / "stack.yml", project.directory)
    shutil.copy(FROZEN / "project.yml", project.directory)
    plan = json.loads((FROZEN / "plan-2.json").read_text())
    plan["nodes"] = [node["ID"] for node in project.lab.api("GET", "/nodes")]
    project.run("apply", "--plan", project.write("plan", json.dumps(plan)),
                env={"PASSWORD": "not-a-real-password"})
    for stack in ("first-live", "second-live"):
        assert project.container_spec(stack)["Env"] == ["GREETING=hello"]


def test_a_rollback_of_a_run_takes_a_stack_that_has_left_the_file_since(project):
    for user in "12":
        for key in "ab":
            project.add(key, service(user=user))
        project.apply()
    del project.file["stacks"]["b"]
    assert project.results("rollback") == {"a": "applied", "b": "applied"}
    assert [project.container_spec(key)["User"] for key in "ab"] == ["1", "1"]
