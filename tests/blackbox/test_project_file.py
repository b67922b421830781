"""berth.yml, and plans of a project against a snapshot. No engine runs."""

import json
import shutil
import subprocess

import pytest

from harness.needs import need_tool
from harness.offline import Offline
from harness.project import Project, service

STACK = "services: {app: {image: box}}"
ONE = "name: acme\nstacks: {db: s.yml}\n"


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path)
    project.offline = Offline(project)
    return project


def plan(project, *arguments, **options):
    project.write("cluster.json", json.dumps(project.offline.cluster))
    return project.report("plan", "--snapshot", "cluster.json", "--resolve-image", "never",
                          *arguments, **options)


def order(project, *arguments):
    return [(stack["name"], stack["after"]) for stack in plan(project, *arguments)["stacks"]]


def errors(project, *arguments):
    return [problem for problem in plan(project, *arguments, status=1)["problems"]
            if problem["severity"] == "error"]


@pytest.mark.parametrize("text, arguments, expected", [
    ("", [], "1:1: error: the file is empty"),
    ("- a", [], "1:1: error: the file takes a mapping with name and stacks, not a list"),
    ("name: a b", [], "1:7: error: name takes up to 63 letters"),
    (ONE + "---\nname: b", [], "4:1: error: a project file holds one YAML document"),
    (ONE + "enviroments: {}", [], '3:1: error: unknown key "enviroments" in the file; did you'),
    ("name: a\nstacks: [s.yml]", [], "2:9: error: stacks takes a mapping of stacks by name"),
    ("name: a\nstacks: {a: .}", [], "is a directory; name a file in it"),
    ("name: a\nstacks: {a: '-'}", [], "2:13: error: a takes a file's path"),
    ("name: a\nstacks: {a: {files: s.yml, after: a}}", [],
     "2:35: error: the stacks form a circle: a comes after a"),
    (ONE, ["dbb"], '2:1: error: the project has no stack "dbb"; did you mean "db"?'),
    (ONE, ["--env", "x"], 'the project has no environment "x"'),
    (ONE, ["--env-file", "s.yml"], "--env-file does not go with a project"),
    (ONE, ["--only", "app"], "--only is about one stack; give its name"),
    (ONE + "environments: {staging: , live: }", [], "choose live or staging with --env"),
    (ONE + "environments: {staging: }", ["--env", "stagin"], 'did you mean "staging"?'),
    (ONE + "environments: {a: , b: {stacks: {dbb: s.yml}}}", ["--env", "a"],
     '3:34: error: the project has no stack "dbb"; did you mean "db"?'),
    (ONE + "environments: {a: {stacks: {db: {enabled: false}}}}", ["--env", "a", "db"],
     'no stack "db" that is enabled'),
    (ONE + "environments: {a: {suffix: .a}}", ["--env", "a"], "3:28: error: suffix takes letters"),
    (ONE + "environments: {a: {host: }}", ["--env", "a"], "error: host is empty"),
    (ONE + "environments: {a: {host: '${H:-}'}}", ["--env", "a"], "3:26: error: host takes an"),
    (ONE + "environments: {a: {context: default}}", ["--env", "a"], "so it fixes no engine"),
    (ONE + "environments: {a: {context: c}}", ["--env", "a"],
     '3:29: error: there is no Docker context "c"'),
    (ONE + "environments: {a: {host: 'unix://${HOME}/a', context: c}}", ["--env", "a"], "keep one"),
    (ONE + "environments: {a: {context: c}}", ["--env", "a", "--context", "d"],
     "the environment a has its own engine, c; leave out --context"),
])
def test_a_fault_is_one_error_with_its_place(berth, text, arguments, expected):
    berth.write("s.yml", STACK)
    berth.write("berth.yml", text)
    [line] = berth.run("plan", *arguments, status=1).stderr.splitlines()
    assert expected in line


def test_every_fault_of_every_stack_comes_in_one_run(berth):
    berth.write("typo.yml", "services: {app: {imag: box}}")
    berth.write("cut.yml", "services: {app: [")
    berth.write("s.yml", STACK)
    berth.write("berth.yml", """\
stacks:
  a: typo.yml
  b: cut.yml
  c: gone.yml
  d:
  e: {after: []}
  f: {file: s.yml}
  g h: s.yml
  shop: {files: s.yml, after: shops, env_files: gone.env}
  twin: typo.yml
""")
    problems = json.loads(berth.run("apply", "--json", status=1).stdout)["problems"]
    assert sorted({problem["position"].rpartition(":")[0] for problem in problems}) == [
        *(f"berth.yml:{line}" for line in (1, 4, 5, 6, 7, 8, 9)), "cut.yml:2", "typo.yml:1"]
    assert sum(problem["position"].startswith("berth.yml:9:") for problem in problems) == 2
    assert sum("imag" in problem["message"].split('"') for problem in problems) == 1
    assert {problem.get("stack") for problem in problems} == {None, "a", "b", "c", "shop"}


def test_a_fault_in_a_stack_that_is_not_chosen_stops_nothing(project):
    project.add("db")
    project.add("shop", service(imag="box"))
    assert order(project, "db") == [("db", [])]


def test_a_circle_is_named_where_it_closes(project):
    project.add_sharing("shop")
    project.add("cache", after=["shop"])
    project.file["stacks"]["db"]["after"] = ["cache"]
    [error] = {error["message"] for error in errors(project)}
    assert error == ("the stacks form a circle: shop comes after db, which comes after cache, "
                     "which comes after shop")
    assert errors(project)[0]["position"].startswith("shop.yml:")


def test_order_is_declared_and_inferred_and_a_first_deploy_plans_whole(project):
    project.add("report", after=["shop"])
    project.add_sharing("shop", "blog")
    project.add("alone")
    assert order(project) == [("db", []), ("shop", ["db"]), ("report", ["shop"]),
                              ("blog", ["db"]), ("alone", [])]
    assert order(project, "report", "db") == [("db", []), ("report", ["db"])]
    assert {change["stack"] for change in plan(project)["changes"]} == set(project.stacks)


def test_a_stack_without_its_maker_says_which_to_apply(project):
    project.add_sharing("shop")
    assert {error["message"] for error in errors(project, "shop")} == {
        f"this {kind} does not exist yet; apply the stack db too, which makes it"
        for kind in ("network", "secret")}


def test_a_network_that_only_other_stacks_use_is_made(project):
    project.add("shop", service(networks=["base_net"]), networks={"base_net": {"external": True}})
    project.add("base", networks={"net": {}, "spare": {}})
    del project.stacks["base"]["services"]
    assert [change["name"] for change in plan(project, "base")["changes"]] == ["base_net"]


def test_a_suffix_renames_what_stacks_share_but_no_fixed_name(project):
    project.add_sharing("shop")
    project.stacks["db"]["volumes"] = {"files": {}, "all": {"name": "all"}}
    project.stacks["shop"]["volumes"] = {"db_files": {"external": True}, "all": {"external": True}}
    project.app("db")["volumes"] = ["files:/a", "all:/b"]
    project.app("shop")["volumes"] = ["db_files:/a", "all:/b"]
    project.file["environments"] = {"staging": {"suffix": "-s"}}
    shop = project.config("--env", "staging", "shop")
    assert shop == project.config("--env", "staging", "shop-s")
    assert {definition["name"] for section in ("networks", "secrets", "volumes")
            for definition in shop[section].values()} == {
                "db-s_data", "db-s_password", "db-s_files", "all"}
    assert "same name in every environment" in project.run("config", "--env", "staging").stderr


def test_env_files_add_up_and_only_the_chosen_environment_needs_its_variables(project):
    project.add("db", service(user="$A $B $C $D $E ${F:-} $BERTH_PROJECT $BERTH_ENV $BERTH_SUFFIX"))
    for name, variables in {"live": "ABCDE", "stack": "BCD", "env": "CD", "both": "D",
                            "": "F", "stray": "F"}.items():
        project.write(f"{name}.env", "".join(f"{variable}={name}.\n" for variable in variables))
    project.file["stacks"]["db"]["env_files"] = "stack.env"
    project.file.update(env_files="${BERTH_ENV}.env", environments={
        "live": {"suffix": "-l", "env_files": "env.env",
                 "stacks": {"db": {"env_files": "both.env"}}},
        "other": {"host": "${UNSET:?}"}})
    file = project.config("--env", "live", "db", env={"E": "shell"})
    assert file["services"]["app"]["user"] == "live. stack. env. both. shell  acme live -l"


def test_the_shell_cannot_name_env_files_for_a_project(project):
    project.add("db", service(user="${WHO:-nobody}"))
    project.write("stray.env", "WHO=stray")
    file = project.config("db", env={"COMPOSE_ENV_FILES": "stray.env"})
    assert file["services"]["app"]["user"] == "nobody"


def test_paths_start_at_the_project_file_and_other_command_lines_ignore_it(project):
    project.add("db")
    project.write("other.yml", "name: other\n" + STACK)
    assert list(project.config("--project", project.directory / "berth.yml", cwd="/")["stacks"]) \
        == ["db"]
    assert project.config("-c", "other.yml")["name"] == "other"
    assert project.config(env={"COMPOSE_FILE": "other.yml"})["name"] == "other"


@pytest.mark.parametrize("mode", ["ingress", "host"])
def test_two_stacks_cannot_have_one_port(project, mode):
    port = {"target": 80, "published": 8080, "mode": mode}
    for key in "ab":
        project.add(key, service(2, networks=["default"], ports=[port]))
    [error] = errors(project)
    assert error["stack"] == "b" and error["position"].startswith("b.yml:")
    assert "8080" in error["message"] and "a_app" in error["message"]
    assert order(project, "a") == [("a", [])]


def test_stacks_cannot_have_more_memory_together_than_there_is(project):
    memory = project.offline.nodes[0]["Description"]["Resources"]["MemoryBytes"]
    reservation = {"resources": {"reservations": {"memory": str(memory * 2 // 3)}}}
    for key in "ab":
        project.add(key, service(2, reservation))
    [error] = errors(project)
    assert (error["stack"], error["code"]) == ("b", "unplaceable")
    assert "memory" in error["message"]
    assert order(project, "b") == [("b", [])]


def test_a_port_that_moves_is_released_first(project):
    project.offline.add_network("default", stack="old")
    live = project.offline.add_service("app", "default", stack="old")
    live["EndpointSpec"] = {"Ports": [{"Protocol": "tcp", "TargetPort": 80, "PublishedPort": 8080,
                                       "PublishMode": "ingress"}]}
    project.add("new", service(networks=["default"], ports=["8080:80"]))
    project.add("old", service(networks=["default"]))
    assert order(project) == [("old", []), ("new", ["old"])]
    assert "old_app" in errors(project, "new")[0]["message"]


def test_stacks_whose_services_have_one_name_are_refused(project):
    project.add("a")
    project.stacks["a"]["services"] = {"b_app": service()}
    project.add("a_b")
    [error] = errors(project)
    assert (error["stack"], error["name"]) == ("a_b", "a_b_app")


def test_a_shared_env_file_is_decrypted_once_and_stays_hidden(project):
    need_tool("age")
    key = project.write(".config/sops/age/keys.txt",
                        subprocess.check_output(["age-keygen"], stderr=subprocess.DEVNULL))
    project.write("all.env", subprocess.check_output(["age", "-e", "-i", key],
                                                     input=b"WHO=marked-user\n"))
    project.write("bin/age", f'#!/bin/sh\necho >>calls\nexec {shutil.which("age")} "$@"') \
        .chmod(0o755)
    project.environment["PATH"] = f"{project.directory}/bin:{project.environment['PATH']}"
    project.file["env_files"] = "all.env"
    for name in "abcde":
        project.add(name, service(user="${WHO:?}"))
    assert "marked" not in json.dumps(plan(project, "--show-env"))
    assert (project.directory / "calls").read_text() == "\n"

    key.write_text("")
    [problem] = errors(project)
    assert problem["position"].startswith("berth.yml:") and "cannot decrypt" in problem["message"]
    assert (project.directory / "calls").read_text() == "\n\n"
