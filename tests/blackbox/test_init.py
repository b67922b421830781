"""berth init."""

import json
import os

import pytest

STACK = "services: {app: {image: box}}\n"
ADDITION = "services: {app: {user: other}}\n"


def init(berth, *arguments, **options):
    return json.loads(berth.run("init", "--json", *arguments, **options).stdout)


def test_it_takes_the_stacks_and_says_why_it_passes_over_the_rest(berth):
    for path, text in {
        "My Site/proxy/stack.yml": STACK,
        "My Site/proxy/compose.yml": STACK,
        "My Site/shop/docker-compose.yml": STACK,
        "My Site/shop/docker-compose.override.yml": ADDITION,
        "My Site/shop/docker-compose.prod.yml": STACK,
        "My Site/shop/tuning.yml": ADDITION,
        "My Site/shop/.github/ci.yml": STACK,
        "My Site/shop/node_modules/x/stack.yml": STACK,
        "My Site/base/stack.yml": "secrets: {key: {file: stack.yml}}",
        "My Site/all/compose.yaml": "include: [parts/web.yml]",
        "My Site/all/parts/web.yml": "services: {web: {extends: {file: c.yml, service: app}}}",
        "My Site/all/parts/c.yml": STACK,
        "My Site/prometheus.yml": "scrape_configs: []",
        "My Site/cut.yml": "services: [\n",
        "My Site/z/proxy.yml": STACK,
    }.items():
        berth.write(path, text)
    root = berth.directory / "My Site"
    (root / "loop").symlink_to(".")
    os.mkfifo(root / "pipe.yml")

    report = init(berth, "My Site")
    assert report["stacks"] == {
        "all": ["all/compose.yaml"], "base": ["base/stack.yml"], "proxy": ["proxy/stack.yml"],
        "shop": ["shop/docker-compose.yml", "shop/docker-compose.override.yml"]}
    assert report["passed_over"].pop("cut.yml").startswith("line ")
    assert report["passed_over"] == {
        "all/parts/c.yml": "all/parts/web.yml includes or extends it",
        "all/parts/web.yml": "all/compose.yaml includes or extends it",
        "loop": "it is a link to a directory",
        "pipe.yml": "it is no regular file",
        "prometheus.yml": "it is no stack file",
        "proxy/compose.yml": "proxy/stack.yml comes first",
        "shop/docker-compose.prod.yml":
            "it seems to be an addition to shop/docker-compose.yml; list it under an environment",
        "shop/node_modules": "it holds other projects' files",
        "shop/tuning.yml": "it has no service, or one with no image",
        "z/proxy.yml": "it would be named proxy, as proxy/stack.yml is"}

    project = berth.config(cwd=root)
    assert (project["project"], list(project["stacks"])) == ("My-Site", list(report["stacks"]))
    assert project["stacks"]["shop"]["services"]["app"]["user"] == "other"


@pytest.mark.parametrize("path, heading, env, name", [
    ("web.yml", "", "", "web"),
    ("web-stack.yaml", "", "", "web"),
    ("docker-compose.web.yml", "", "", "web"),
    ("stackstorm.yml", "", "", "stackstorm"),
    ("a/stack.yml", "name: web\n", "", "web"),
    ("a/stack.yml", "name: ${NAME:-no}\n", "NAME=web", "web"),
    ("a/stack.yml", "name: other\n", "COMPOSE_PROJECT_NAME=web", "web"),
    ("_$HOME: #x/stack.yml", "", "", "HOME---x"),
    ("~/no.yml", "", "", "no"),
    ("010/stack.yml", "", "", "010"),
])
def test_a_stack_gets_a_name_and_a_path_that_read_back(berth, path, heading, env, name):
    (berth.write(path, heading + STACK).parent / ".env").write_text(env)
    assert f"+ {name} " in berth.run("init", "--name", "acme").stdout
    assert berth.config(name, env={"HOME": "/nowhere"})["services"]["app"]["image"] == "box"


def test_it_never_overwrites_and_writes_nothing_after_an_error(berth):
    berth.write("notes.yml", "a: b")
    result = berth.run("init", status=1)
    assert "notes.yml" in result.stdout and "there is no stack file" in result.stderr
    berth.write("web.yml", STACK)
    assert "a project's name takes" in berth.run("init", "--name", "a b", status=1).stderr
    assert "No such file" in berth.run("init", "gone", status=1).stderr
    assert not (berth.directory / "berth.yml").exists()

    (berth.directory / "berth.yml").symlink_to("elsewhere")
    assert "exists already" in berth.run("init", status=1).stderr
    assert not (berth.directory / "elsewhere").exists()
    berth.write("elsewhere", "mine")
    assert init(berth, status=1)["problems"][0]["message"].startswith("berth.yml exists already")
    assert (berth.directory / "berth.yml").read_text() == "mine"
