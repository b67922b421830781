"""docker_stack."""

import pytest

from harness.lab import IMAGE, REGISTRY, PRIVATE_REGISTRY
from harness.tofu import Tofu, said

QUICK = {"update_config": {"monitor": "1ms"}}


@pytest.fixture
def shop(stack):
    stack.write("site.conf", "first")
    stack.write("password", "the-first-secret")
    stack.file = {
        "services": {"web": {"image": IMAGE, "configs": ["site"], "secrets": ["password"],
                             "environment": {"MODE": "${MODE:-plain-mode}"},
                             "deploy": {"replicas": 1, **QUICK}}},
        "configs": {"site": {"file": "site.conf"}},
        "secrets": {"password": {"file": "password"}}}
    return stack


def body(stack, **attributes):
    stack.save()
    return {"name": stack.name, "files": ["stack.yml"], **attributes}


def configure(tofu, stack, more=None, **attributes):
    return tofu.configure({"resource": {"docker_stack": {"s": body(stack, **attributes)},
                                        **(more or {})}})


def test_the_plan_shows_changes_and_drift_but_no_secret(tofu, shop, lab):
    output = configure(tofu, shop).apply().stdout
    assert f"+ service {shop.full('web')}" in output and len(shop.running("web")) == 1
    state = tofu.state()["docker_stack.s"]
    assert (state["revision"], state["images"]) == (1, {"web": shop.container_spec("web")["Image"]})
    tofu.assert_settled()
    assert shop.changes() == {}

    lab.docker("service", "scale", "-d", f"{shop.full('web')}=2")
    shop.write("password", "the-second-secret")
    shop.services["web"]["labels"] = {"token": "${TOKEN}"}
    hidden = {"variables": {"MODE": "hidden-mode"}}
    configure(tofu, shop, **hidden, variables_wo={"TOKEN": "hidden-token"})
    output = tofu.plan("-out=saved").stdout
    lines = [" ".join(line.split()) for line in output.splitlines()]
    assert "replicas 2 -> 1 changed outside berth" in lines
    assert "environment ~ MODE: (hidden) -> (hidden)" in lines
    assert "labels + token: (secret)" in lines

    # Neither a file nor the cluster that changes after the plan makes that inconsistent.
    shop.write("site.conf", "second")
    lab.docker("service", "scale", "-d", f"{shop.full('web')}=1")
    output += tofu.run("apply", "saved").stdout
    for value in ("plain-mode", "hidden-mode", "hidden-token", "first-secret", "second-secret"):
        assert value not in output
    assert "hidden-token" not in tofu.state_text() and "-secret" not in tofu.state_text()
    assert shop.read_in_task("web", "/site") == "second"
    assert shop.container_spec("web")["Labels"]["token"] == "hidden-token"
    tofu.assert_settled()

    tofu.destroy()
    assert not any(lab.list(kind, shop.name) for kind in ("services", "configs", "secrets"))


def test_each_attribute_settles(tofu, lab):
    """Each has a stack of its own, whose one service shows what it does, and has no tasks."""
    service = {"image": f"{REGISTRY}/box:1", "network_mode": "host",
               "environment": {"A": "${A:-unset}"}, "deploy": {"replicas": 0}}
    tofu.write("stack.yml", {"services": {"a": service, "b": {**service, "profiles": ["b"]}}})
    for value in "12":
        tofu.write(f"{value}.env", f"A={value}")
        tofu.write(f"{value}.yml", {"services": {"a": {"environment": {"A": value}}}})
    rows = {"name": ("row-first", "row-second"),
            "files": (["stack.yml", "1.yml"], ["stack.yml", "2.yml"]),
            "env_files": (["1.env"], ["2.env"]),
            "variables": ({"A": "1"}, {"A": "2"}),
            "variables_wo": ({"A": "1"}, {"A": "2"}),
            "profiles": (["b"], ["b", "c"]),
            "triggers": ({"a": "1"}, {"a": "2"}),
            "resolve_image": ("never", "changed"),
            "timeout": ("90s", "0"),
            **{flag: (False, True) for flag in (
                "prune", "with_registry_auth", "atomic", "detach", "force", "resume")}}

    def container(name):
        return lab.api("GET", f"/services/row-{name}_a")["Spec"]["TaskTemplate"]["ContainerSpec"]

    for stage, value in ((0, "1"), (1, "2"), (None, "unset")):
        configuration = {"resource": {"docker_stack": {
            name: {"name": f"row-{name}", "files": ["stack.yml"],
                   **({} if stage is None else {name: row[stage]})} for name, row in rows.items()}}}
        tofu.configure(configuration).apply(env={"A": "not for the stack"})
        for name in ("files", "env_files", "variables", "variables_wo"):
            assert container(name)["Env"] == [f"A={value}"]
        assert len(lab.list("services", "row-profiles")) >= 1 + (stage is not None)
        assert bool(lab.list("services", "row-first")) == (stage == 0)
        assert stage == 1 or ("@" in container("resolve_image")["Image"]) == (stage is None)
        tofu.assert_settled()
        if stage == 1:
            imports = [{"to": address, "id": values["id"]}
                       for address, values in tofu.state().items()]
            changes = tofu.configure({**configuration, "import": imports}).changes("-state=none")
            assert list(changes.values()) == ["import"] * len(rows)


def test_what_this_run_may_cure_only_warns_at_plan(tofu, shop, lab):
    web = shop.services["web"]
    web["deploy"]["placement"] = {"constraints": ["node.hostname==${NODE}"]}
    result = configure(tofu, shop, variables_wo={"NODE": "hidden-node"}).apply(status=1)
    assert 'not "(secret)"' in said(result) and "hidden-node" not in said(result)
    assert "Unless this plan changes that first" in said(result)
    assert "can be placed" in result.stderr and "--force" not in said(result)
    assert shop.names("services") == [] and not tofu.state()

    web["deploy"] = {"replicas": 0, "endpoint_mode": "dnsrr"}
    web["ports"] = ["8080:80"]
    assert "stack.yml:" in said(configure(tofu, shop).plan(status=1))

    # A file and an external config that the same run makes.
    del web["ports"]
    web["configs"].append("outer")
    shop.file["configs"] = {"site": {"file": "out/site.conf"}, "outer": {"external": True}}
    shop.write("src/site.conf", "${1 + 1}")
    tofu.ready = False
    tofu.configure({"resource": {
        "docker_stack": {"s": body(shop, triggers={"site": "${template_dir.t.id}"},
                                   depends_on=["docker_config.c"])},
        "docker_config": {"c": {"name": "outer", "data_raw": "x"}},
        "template_dir": {"t": {"source_dir": "src", "destination_dir": "out"}}}},
        providers=["docker", "template"]).apply()
    assert shop.names("services") == ["web"]
    tofu.assert_settled()


def test_a_failed_rollout_fails_the_apply_and_atomic_takes_it_back(tofu, shop):
    web = shop.services["web"]
    web["image"] = f"{PRIVATE_REGISTRY}/box:multi"
    web["deploy"] = {"restart_policy": {"condition": "none"}, "update_config": {"monitor": "2s"},
                     "replicas": 1}
    login = {"address": PRIVATE_REGISTRY, "username": "lab", "password": "lab-password"}

    def apply(atomic=True, **options):
        return tofu.configure({"provider": {"docker": {"registry_auth": login}}, "resource": {
            "docker_stack": {"s": body(shop, atomic=atomic, with_registry_auth=True)}}}).apply(
                **options)

    apply()
    web["command"] = ["sh", "-c", "echo last words; exit 3"]
    output = said(apply(status=1))
    assert "non-zero exit (3)" in output and "was taken back" in output
    assert "Args" not in shop.container_spec("web")
    assert tofu.changes() == {"docker_stack.s": "update"}

    # A service that is written, but fails, keeps the plan from being empty.
    shop.services["new"] = {**web, "command": web.pop("command")}
    apply(atomic=False, status=1)
    assert shop.changes() == {}
    assert "it is as the file says, but" in said(apply(status=1))


def test_the_rerun_of_a_killed_apply_finishes_it_and_other_stacks_need_an_import(
        tmp_path, shop, lab, proxy):
    shop.services["web"]["deploy"]["replicas"] = 0
    tofu = configure(Tofu(tmp_path, proxy.host), shop)
    tofu.apply_until_killed(proxy, "/services/create", forwarded=False)
    shop.verb("unlock")  # or the test would wait out the lease
    assert f"took over the stack {shop.name}" in said(tofu.apply())
    assert shop.names("services") == ["web"]

    tofu.forget()
    shop.services["web"]["hostname"] = "other"
    line = f"tofu import docker_stack.NAME {shop.name}"
    output = said(configure(tofu, shop).apply(status=1))
    assert "differs from this one" in output and line in output
    shop.apply()
    assert "something else made it" in said(tofu.apply(status=1))
    tofu.run(*line.replace("NAME", "s").split()[1:])
    tofu.assert_settled()

    # After an import too, a change that somebody else makes first does not upset the apply.
    shop.services["web"]["hostname"] = "third"
    configure(tofu, shop).plan("-out=saved")
    shop.apply()
    tofu.run("apply", "saved")
    shop.services["web"]["hostname"] = "fourth"
    configure(tofu, shop).apply()
    assert tofu.state()["docker_stack.s"]["files"] == ["stack.yml"]
    assert shop.container_spec("web")["Hostname"] == "fourth"


def test_a_message_in_the_users_file_is_passed_on_unchanged(offline_tofu, tmp_path):
    path = tmp_path / "stack.yml"
    path.write_text("services:\n  web:\n    image: box:${TAG:?to redeploy by hand use --force}\n")
    stack = {"name": "s", "files": [str(path)]}
    offline_tofu.configure({"resource": {"docker_stack": {"s": stack}}})
    assert "to redeploy by hand use --force" in said(offline_tofu.plan(status=1))
