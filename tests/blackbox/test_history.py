"""History, rollback, and the order that depends_on asks for."""

import base64
import json
import zlib
from pathlib import Path

import pytest

import shop
from harness.proxy import Reply

FROZEN = Path(__file__).parents[1] / "frozen"
JOB = {"mode": "replicated-job", "restart_policy": {"condition": "none"}}


@pytest.fixture
def idle(stack):
    shop.fill_idle(stack)
    stack.apply()
    return stack


def history(stack):
    revisions = json.loads(stack.verb("history", "--json").stdout)["revisions"]
    return [(revision["revision"], revision["cause"], revision["outcome"])
            for revision in revisions]


def records(stack):
    return [zlib.decompress(base64.b64decode(config["Spec"]["Data"]))
            for config in stack.lab.list("configs", stack.name)
            if "berth.revision" in config["Spec"]["Labels"]]


def make(stack, collection, name, content, **spec):
    stack.lab.api("POST", f"/{collection}/create",
                  {"Name": name, "Data": base64.b64encode(content.encode()).decode(), **spec})


def test_rollback_restores_updated_created_and_pruned_services(idle):
    idle.write("site.conf", "greeting=goodbye\n")
    idle.write("password", "marked-password-two\n")
    del idle.services["worker"], idle.file["secrets"]["token"]
    idle.services["db"]["networks"] = ["extra"]
    idle.file["networks"].update(extra={}, front={"internal": True})
    shop.add_service(idle, "new", deploy={"replicas": 0})
    second = json.loads(json.dumps(idle.file))
    idle.apply("--prune")
    assert idle.apply().stdout == "No changes.\n"

    assert "add --yes" in idle.verb("rollback", status=1).stderr
    idle.verb("rollback", "--yes")
    shop.fill_idle(idle)
    assert idle.changes("--prune") == {}
    assert "subnet" not in idle.verb("export").stdout, "Swarm chose it, and should choose again"

    idle.verb("rollback", "--yes", "--to", "2")
    idle.file = second
    idle.write("site.conf", "greeting=goodbye\n")
    idle.write("password", "marked-password-two\n")
    assert idle.changes("--prune") == {}
    assert history(idle) == [(1, "apply", "applied"), (2, "apply", "applied"),
                             (3, "rollback to before revision 2", "applied"),
                             (4, "rollback to revision 2", "applied")]
    assert "+new" in idle.verb("history").stdout
    assert "no revision 9" in idle.verb("rollback", "--yes", "--to", "9", status=1).stderr


def test_rollback_goes_back_to_what_docker_deployed_but_not_to_nothing(stack):
    app = shop.add_service(stack, deploy={"replicas": 0}, user="docker")
    stack.docker_deploy()
    assert "has no history" in stack.verb("rollback", "--yes", status=1).stderr
    app["user"] = "berth"
    stack.apply()
    stack.verb("rollback", "--yes")
    assert stack.container_spec("app")["User"] == "docker"

    stack.destroy()
    stack.apply()
    assert "use berth destroy" in stack.verb("rollback", "--yes", status=1).stderr


def test_rollback_skips_failed_applies_and_reruns_no_job(stack):
    job = shop.add_service(stack, "job", command="true", deploy=JOB)
    app = shop.add_service(stack, deploy={"replicas": 0}, user="older")
    stack.apply()
    app["user"] = "good"
    stack.apply()
    job["command"] = "false"
    for attempt in ("bad", "worse"):
        app["user"] = job["hostname"] = attempt
        stack.apply(status=1)
    runs = stack.task_ids()["job"]
    assert "this job is not restored" in stack.verb("rollback", "--yes").stderr
    assert stack.container_spec("app")["User"] == "good"
    assert stack.task_ids()["job"] == runs
    assert [outcome for *_, outcome in history(stack)[2:]] == ["failed", "failed", "applied"]
    stack.verb("rollback", "--yes")
    assert stack.container_spec("app")["User"] == "older"


def test_atomic_takes_a_failed_apply_back(stack):
    stack.file["configs"] = {"site": {"content": "one"}}
    app = shop.add_service(stack, configs=["site"], deploy={"update_config": {"monitor": "2s"}})
    stack.apply()
    stack.file["configs"]["site"]["content"] = "two"
    shop.add_service(stack, "broken", command="false")
    result = json.loads(stack.apply("--atomic", "--json", status=1).stdout)
    assert result["result"] == "rolled-back"
    assert stack.names("services") == ["app"]
    assert stack.read_in_task("app", "/site") == "one"

    del stack.services["broken"]
    app["command"] = "false"
    assert "was taken back" in stack.apply("--atomic", status=1).stderr
    assert stack.read_in_task("app", "/site") == "one"


def test_a_secrets_name_is_not_taken_for_its_content(stack):
    stack.file["secrets"] = {"key": {"environment": "KEY"}}
    shop.add_service(stack, secrets=["key"], deploy={"replicas": 0})

    def apply(*contents):
        for content in contents:
            stack.apply(env={"KEY": content})

    def refusal(*arguments):
        return stack.verb("rollback", "--yes", "--to", "2", *arguments, status=1).stderr

    apply("first", "second", "first")
    lost = stack.lab.api("GET", f"/secrets/{stack.full('key.v2')}")
    stack.lab.api("DELETE", f"/secrets/{lost['ID']}")
    apply("third", "first")
    assert stack.names("secrets") == ["key", "key.v3"]
    assert "key.v2 of revision 2 is gone\n" in refusal()

    third = stack.lab.api("GET", f"/secrets/{stack.full('key.v3')}")["Spec"]
    make(stack, "secrets", lost["Spec"]["Name"], "third", Labels=third["Labels"])
    assert "now holds something else" in refusal("--force")
    stack.lab.api("DELETE", f"/secrets/{stack.full('key.v2')}")
    apply("second", "first")
    stack.verb("rollback", "--yes", "--to", "2")
    assert stack.changes(env={"KEY": "second"}) == {}

    _, salt, hashed = lost["Spec"]["Labels"]["berth.fingerprint"].split(":")
    assert not any(part.encode() in record for record in records(stack) for part in (salt, hashed))


def test_a_secret_is_still_known_after_docker_took_its_fingerprint_off(stack):
    stack.file["secrets"] = {"key": {"file": "key"}}
    shop.add_service(stack, secrets=["key"], deploy={"replicas": 0})
    for content in ("first", "second"):
        stack.write("key", content)
        stack.apply()
    stack.write("key", "first")
    stack.docker_deploy()
    for revision, name in (("2", "key.v2"), ("1", "key")):
        stack.verb("rollback", "--yes", "--to", revision)
        assert stack.container_spec("app")["Secrets"][0]["SecretName"] == stack.full(name)


def test_external_files_that_were_made_again_are_noticed(stack):
    app = shop.add_service(stack, deploy={"replicas": 0})
    labels = {"com.docker.stack.namespace": stack.name}  # so that the fixture removes them
    for kind in ("configs", "secrets"):
        stack.file[kind] = {"file": {"external": True, "name": stack.full(kind)}}
        make(stack, kind, stack.full(kind), "one", Labels=labels)
        app[kind] = ["file"]
    stack.apply()
    stack.write("with.yml", stack.file)
    app["configs"] = app["secrets"] = []
    stack.apply()
    stack.run("plan", "-c", "with.yml", "--out", "plan", stack.name)

    def make_again(kind, content):
        stack.lab.api("DELETE", f"/{kind}/{stack.full(kind)}")
        make(stack, kind, stack.full(kind), content, Labels=labels)

    make_again("configs", "two")
    assert "holds something else" in stack.verb("rollback", "--yes", status=1).stderr
    assert "was removed and made again" in stack.run("apply", "--plan", "plan", status=1).stderr
    make_again("configs", "one")
    make_again("secrets", "one")
    errors = stack.verb("rollback", "--yes", status=1).stderr
    assert "cannot tell" in errors and stack.full("configs") not in errors
    stack.verb("rollback", "--yes", "--force")
    assert stack.container_spec("app")["Secrets"]


def test_atomic_does_not_go_back_to_a_config_that_was_replaced_meanwhile(stack, proxy):
    stack.file["configs"] = {"site": {"content": "one"}}
    shop.add_service(stack, configs=["site"], deploy={"replicas": 0})
    stack.apply()
    stack.file["configs"]["site"]["content"] = "two"
    shop.add_service(stack, "late", depends_on=["app"], deploy={"replicas": 0})

    def replace_and_refuse(request):
        if request.path != "/services/create":
            return proxy.forward(request)
        old = stack.lab.api("GET", f"/configs/{stack.full('site')}")
        stack.lab.api("DELETE", f"/configs/{old['ID']}")
        make(stack, "configs", stack.full("site"), "other", Labels=old["Spec"]["Labels"])
        return Reply(400, b'{"message": "refused"}')

    proxy.handle = replace_and_refuse
    errors = stack.apply("--atomic", "-H", proxy.host, status=1).stderr
    assert "now holds something else" in errors and "could not be taken back" in errors
    assert stack.container_spec("app")["Configs"][0]["ConfigName"] == stack.full("site.v2")


def test_a_damaged_record_is_reported_and_blocks_nothing(idle):
    idle.store_record(2, b"not a record")
    idle.services["db"]["user"] = "nobody"
    assert "the record of revision 2 is damaged" in idle.apply().stderr
    assert history(idle)[1] == (2, "", "damaged")
    assert "cannot be read" in idle.verb("rollback", "--yes", "--to", "2", status=1).stderr
    idle.verb("rollback", "--yes", "--to", "1")


def make_frozen_objects(stack):
    for collection, specs in json.loads((FROZEN / "labels-1.json").read_text()).items():
        for spec in specs:
            stack.lab.api("POST", f"/{collection}/create", spec)


def test_stored_data_of_format_1_still_opens(stack):
    """The samples are of a stack named "frozen", and must never be edited."""
    stack.name = "frozen"
    make_frozen_objects(stack)
    stack.store_record(1, zlib.compress((FROZEN / "record-1.jsonl").read_bytes()))
    stack.verb("rollback", "--yes", "--to", "1", "--lock-timeout", "0")
    stack.run("plan", "--detailed-exitcode", "-c", FROZEN / "stack.yml", "--resolve-image", "never",
              env={"PASSWORD": "not-a-real-password", "GREETING": "hello"})


def test_only_a_record_with_identities_knows_objects_that_were_made_again(stack):
    stack.name = "frozen"
    for number, name in enumerate(["record-1.jsonl", "record-1-identities.jsonl"], 1):
        stack.store_record(number, zlib.compress((FROZEN / name).read_bytes()))
    stack.store_record(3, b"not a record")
    make_frozen_objects(stack)
    errors = stack.verb("rollback", "--yes", "--to", "1", status=1).stderr
    assert "frozen_password of revision 1 is gone" in errors and "frozen_site" in errors
    stack.verb("rollback", "--yes", "--to", "2")
    stack.run("plan", "--detailed-exitcode", "-c", FROZEN / "stack.yml",
              "-c", FROZEN / "stack-job.yml", "--resolve-image", "changed",
              env={"PASSWORD": "not-a-real-password", "GREETING": "hello"})


def test_a_record_holds_no_secret_data(idle):
    [text] = records(idle)
    assert b"_password" in text
    assert b"marked-password" not in text and base64.b64encode(b"marked-passw") not in text


def test_a_migration_finishes_before_its_dependants_change(stack):
    stack.file["volumes"] = {"data": {}}
    migrate = shop.add_service(stack, "migrate", volumes=["data:/data"], deploy=JOB,
                               command="sh -c 'sleep 2; echo one >/data/schema'")
    app = shop.add_service(stack, volumes=["data:/data"], environment=["VERSION=1"],
                           command="sh -c 'cp /data/schema /tmp/seen; sleep 9999'",
                           depends_on={"migrate": {"condition": "service_completed_successfully"}})
    assert f"after {stack.full('migrate')}" in stack.apply("--detach").stdout
    stack.await_running("app")
    assert stack.read_in_task("app", "/tmp/seen") == "one\n"

    migrate["command"] = "false"
    app["environment"] = ["VERSION=2"]
    for arguments in ([], [], ["--only", "app"]):
        errors = stack.apply(*arguments, status=1).stderr
        assert f"1 change was not made ({stack.full('app')})" in errors
        assert stack.container_spec("app")["Env"] == ["VERSION=1"]


def test_a_service_starts_after_those_that_it_depends_on_are_healthy(stack):
    shop.add_service(stack, "web", depends_on=["cache"], deploy={"replicas": 0})
    shop.add_service(stack, "cache", depends_on={"db": {"condition": "service_healthy"}},
                     deploy={"replicas": 0})
    shop.add_service(stack, "db", healthcheck={"test": "true", "interval": "2s"})
    events = [line.replace(stack.full(""), "").split(":")[0].split()
              for line in stack.apply().stderr.splitlines()]
    order = [(event[0], event[-1]) for event in events if event[0] in ("created", "ready")]
    assert order[:4] == [("created", "db"), ("ready", "db"), ("created", "cache"),
                         ("ready", "cache")]

    stack.services["db"].update(depends_on=["web"], user="nobody")
    assert "goes round in a circle" in stack.command("plan").stderr


def test_a_dependant_hands_its_port_to_its_dependency(stack):
    first = shop.add_service(stack, "first", deploy={"replicas": 0}, networks=["default"])
    second = shop.add_service(stack, "second", deploy={"replicas": 0}, networks=["default"],
                              depends_on=["first"], ports=["8080:80"])
    stack.apply()
    first["ports"] = second.pop("ports")
    stack.apply()
    second["deploy"] = {"mode": "replicated-job", "replicas": 0}
    first["user"] = "nobody"
    stack.apply()
    assert stack.changes() == {}


def test_only_leaves_the_other_services_alone(idle):
    idle.write("password", "marked-password-two\n")
    idle.write("site.conf", "greeting=goodbye\n")
    assert set(idle.changes("--only", "db")) == {"secret password", "service db"}
    idle.lab.docker("service", "update", "-d", "--user", "outsider", idle.full("web"))
    idle.apply("--only", "db")
    assert "changed outside berth" in idle.command("plan").stdout
    assert set(idle.changes()) == {"config site", "service web", "service worker"}
    assert 'did you mean "web"' in idle.apply("--only", "wbe", status=1).stderr


def test_a_secret_that_docker_has_gone_back_to_is_compared_before_it_is_replaced(stack):
    """Docker takes berth's labels off the first version, while a later one is still there."""
    shop.add_service(stack, secrets=["key"], deploy={"replicas": 0})
    stack.file["secrets"] = {"key": {"file": "key"}}
    for content in ("first", "second"):
        stack.write("key", content)
        stack.apply()
    stack.write("key", "first")
    stack.docker_deploy()
    assert stack.changes() == {}

    stack.write("key", "third")
    stack.apply()
    [used] = stack.container_spec("app")["Secrets"]
    assert stack.lab.secret_holds(used["SecretID"], "third")

    # Docker makes the first version anew, with what the third holds.
    stack.lab.docker("secret", "rm", stack.full("key"))
    stack.docker_deploy()
    assert stack.changes() == {}
    assert stack.apply().stdout.startswith("No changes.")
