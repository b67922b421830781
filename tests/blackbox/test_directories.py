"""Configs and secrets that are directories, or are rendered."""

import hashlib
import os

import pytest

from harness.lab import IMAGE


def stack_with(berth, section, definition, *uses):
    berth.write("stack.yml", {"services": {"web": {"image": "web", section: ["conf", *uses]}},
                              section: {"conf": definition, "other": {"external": True}}})


def test_each_file_is_an_object_with_versions_of_its_own(stack):
    stack.write("conf/app.conf", "port ${port}\n")
    stack.write("conf/sub dir/run.sh", "echo ${HOME}\n").chmod(0o755)
    stack.write("conf/.gitkeep", "")
    stack.write("keys/tls/key.pem", "${taken as it is}")
    stack.write("login.tpl", "password=${password}")
    stack.file["configs"] = {
        "conf": {"file": "conf", "x-berth": {"vars": {"port": 80}, "copy": "*.sh"}}}
    stack.file["secrets"] = {
        "keys": {"file": "keys"},
        "login": {"file": "login.tpl", "x-berth": {"vars": {"password": "${PASSWORD}"}}}}
    stack.services["web"] = {"image": IMAGE, "secrets": ["keys", "login"],
                             "configs": [{"source": "conf", "target": "/etc/app/", "mode": 0o440}]}
    stack.environment["PASSWORD"] = "hunter2"

    applied = stack.apply()
    assert ".gitkeep is left out" in applied.stderr
    assert "hunter2" not in applied.stdout + applied.stderr
    assert stack.read_in_task("web", "/etc/app/app.conf") == "port 80\n"
    assert stack.read_in_task("web", "/etc/app/sub dir/run.sh") == "echo ${HOME}\n"
    assert stack.read_in_task("web", "/run/secrets/keys/tls/key.pem") == "${taken as it is}"
    assert stack.read_in_task("web", "/run/secrets/login") == "password=hunter2"
    assert [use["File"]["Mode"] for use in stack.container_spec("web")["Configs"]] == [0o440, 0o550]

    # Deployed stacks have these names, so the recipe cannot change.
    def name(path, readable):
        return f"{readable}-{hashlib.sha256(stack.full(path).encode()).hexdigest()[:8]}"
    app = name("conf/app.conf", "conf.app.conf")
    assert stack.names("configs") == [app, name("conf/sub dir/run.sh", "conf.sub_dir.run.sh")]

    versions = stack.versions()
    for path in stack.directory.rglob("*"):
        os.utime(path, (1, 1))
    (stack.directory / "conf").rename(stack.directory / "moved")
    stack.file["configs"]["conf"]["file"] = "moved"
    stack.apply()
    assert stack.changes() == {} and stack.versions() == versions

    stack.write("moved/app.conf", "port ${port + 1}\n")
    assert {what: change[0] for what, change in stack.changes().items()} == {
        f"config {app}": "create", "service web": "update"}
    stack.apply()
    assert len(stack.names("configs")) == 3 and f"{app}.v2" in stack.names("configs")
    assert stack.read_in_task("web", "/etc/app/app.conf") == "port 81\n"

    stack.write("keys/tls/key.pem", "rotated")
    assert set(stack.changes()) == {
        "secret " + name("keys/tls/key.pem", "keys.tls.key.pem"), "service web"}


def test_paths_that_look_alike_or_are_long_get_names_of_their_own(berth):
    for path in ("a/b", "a.b", "a b", "a_b", "é", "x" * 90 + "1", "x" * 90 + "2"):
        berth.write(f"conf/{path}", path)
    stack_with(berth, "configs", {"file": "conf"})
    assert berth.run("config").stderr == ""


def test_a_later_file_replaces_a_variable_whole(berth):
    berth.write("conf/t", "${a[0]}${b}")
    stack_with(berth, "configs", {"file": "conf", "x-berth": {"vars": {"a": [1], "b": 2}}})
    berth.write("more.yml", "configs: {conf: {x-berth: {vars: {a: [3, 3], c: null}}}}")
    merged = berth.config("-c", "stack.yml", "-c", "more.yml")
    assert merged["configs"]["conf"]["x-berth"]["vars"] == {"a": [3, 3], "b": 2, "c": None}
    assert merged["services"]["web"]["configs"] == [{"source": "conf"}]


@pytest.mark.parametrize("content, definition, uses, message", [
    ("\n${prot}", {"x-berth": {"vars": {"port": 1}}}, [],
     'conf/t:2:3: error: unknown variable "prot"; did you mean "port"?'),
    ("", {}, [], "has no file that Swarm can store"),
    ("x" * 1024000, {}, [], "t holds 1024000 bytes, and a config takes at most 1023999"),
    ("x", {}, [{"source": "other", "target": "conf/t"}], "conf/t is already the target on line 5"),
    ("x", {"x-berth": {"vars": ["a=1"]}}, [], "vars takes a mapping"),
    ("x", {"x-berth": {"var": {}}}, [], 'did you mean "vars"?'),
    ("x", {"file": None, "content": "x", "x-berth": {"vars": {}}}, [], "this config has no file"),
    ("x", {"file": "gone", "x-berth": {"vars": {}}}, [], "cannot read gone"),
], ids=range(8))
def test_each_fault_gives_one_error(berth, content, definition, uses, message):
    berth.write("conf/t", content)
    stack_with(berth, "configs", {"file": "conf", **definition}, *uses)
    errors = berth.run("config", status=1).stderr
    assert message in errors and errors.count("error:") == 1


@pytest.mark.parametrize("template, password, status", [
    ("${password}", "hunter2", 0), ("${password}", "a$hunter2", 0), ("x", "a${hunter2", 1),
    ("a${hunter2}", "x", 1), ("${hunter2()}", "x", 1), ("${{a = 1}.hunter2}", "x", 1),
    ("${password + 1}", "hunter2", 1), ("${password hunter2}", "x", 1),
])
def test_a_secrets_template_and_variables_are_never_printed(berth, template, password, status):
    berth.write("conf/t", template)
    stack_with(berth, "secrets", {"file": "conf", "x-berth": {"vars": {"password": password}}})
    result = berth.run("config", status=status)
    assert "hunter2" not in result.stdout + result.stderr


def test_a_dropped_file_is_unmounted_and_an_explicit_name_fixes_content(stack):
    stack.write("conf/a", "a")
    dropped = stack.write("conf/b", "b")
    stack.file["configs"] = {"conf": {"file": "conf", "name": stack.full("fixed")}}
    stack.services["web"] = {"image": IMAGE, "configs": ["conf"], "deploy": {"replicas": 0}}
    stack.apply()
    dropped.unlink()
    stack.apply()
    assert [use["File"]["Name"] for use in stack.container_spec("web")["Configs"]] == ["conf/a"]
    assert [name[:7] for name in stack.names("configs")] == ["fixed.a", "fixed.b"]
    stack.write("conf/a", "other")
    assert "has other content" in stack.plan(status=1)["problems"][0]["message"]
