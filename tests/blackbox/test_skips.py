"""Recording a job's spec without running it."""

import json

import pytest

import shop

ONCE = {"restart_policy": {"condition": "none"}}


@pytest.mark.parametrize("mode", ["replicated-job", "replicated"])
def test_a_reverted_migration_need_not_run_again(stack, mode):
    job = shop.add_service(stack, "migrate", command="true", deploy={**ONCE, "mode": mode})
    app = shop.add_service(stack, deploy={"replicas": 0},
                           depends_on={"migrate": {"condition": "service_completed_successfully"}})
    stack.apply("--detach")
    job["command"], app["user"] = "false", "new"
    assert "--skip-job" not in stack.apply("--atomic", status=1).stderr
    runs = stack.task_ids()["migrate"]

    job["command"], app["user"] = "true", "later"
    assert "add --skip-job migrate" in stack.command("plan").stderr
    assert "does not run" in stack.command("plan", "--skip-job", "migrate", "--out", "plan").stdout
    stack.run("apply", "--plan", "plan")
    assert stack.container_spec("app")["User"] == "later"
    for arguments in ([], ["--skip-job", "migrate"]):
        result = stack.apply(*arguments)
        assert (result.stdout, result.stderr) == ("No changes.\n", "")

    status = json.loads(stack.verb("status", "--json").stdout)["services"][1]
    assert (status["state"], status["skipped"]) == ("ready", True)

    app["user"] = "only"
    assert "migrate" not in stack.apply("--only", "app").stderr
    stack.verb("rollback", "--yes")
    stack.verb("restart", "--yes")
    stack.write("exported.yml", stack.verb("export").stdout)
    stack.run("plan", "--detailed-exitcode", "-c", "exported.yml", stack.name)
    assert stack.task_ids()["migrate"] == runs

    job["command"] = "false"
    assert stack.changes()["service migrate"] == ("update", "yes")
    stack.apply("--detach", status=1)
    assert stack.task_ids()["migrate"] - runs
    job["command"] = "true"
    assert "service migrate" in stack.changes()


def test_a_job_is_skipped_before_it_exists_and_no_other_service_is(stack):
    job = shop.add_service(stack, "seed", deploy={"mode": "replicated-job"})
    app = shop.add_service(stack, deploy={"replicas": 0})
    assert 'did you mean "seed"' in stack.apply("--skip-job", "sede", status=1).stderr
    assert "is for a job" in stack.apply("--skip-job", "app", status=1).stderr
    assert stack.changes("--skip-job", "seed")["service seed"] == ("skip", "no")
    stack.apply("--skip-job", "seed")
    app["user"] = "other"
    stack.apply("--prune")
    stack.verb("rollback", "--yes")
    assert stack.names("services") == ["app"]
    assert list(stack.changes()) == ["service app"]
    job["user"] = "other"
    assert stack.changes()["service seed"][0] == "create"
