"""Docker's everyday commands, which must work on `berth serve` with any runtime and any user."""

import json
import subprocess
import time

from harness.lab import IMAGE
from harness.needs import need_tool

RECIPE = f"FROM scratch\nCOPY --from={IMAGE} / /\nRUN [\"/bin/touch\", \"/built\"]\n"
CLASSIC_BUILDER = {"DOCKER_BUILDKIT": "0"}


def events(lab, since, *filters):
    """From `since` until now."""
    lines = lab.docker("events", "--since", since, "--until", time.time(), "--format", "json",
                       *(f"--filter={each}" for each in filters)).stdout
    return [json.loads(line) for line in lines.splitlines()]


def check_commands(stack):
    docker, name, began = stack.lab.docker, f"{stack.name}-own", time.time()
    docker("build", "--rm", "-t", name, stack.write("context/Dockerfile", RECIPE).parent,
           env=CLASSIC_BUILDER)
    run = docker("run", "--rm", "-i", name, "/bin/sh", "-c", "cat; ls /built >&2; exit 3",
                 input="in", check=False)
    assert (run.returncode, run.stdout, run.stderr) == (3, "in", "/built\n")

    network = docker("network", "create", "-d", "overlay", "--attachable", name).stdout.strip()
    docker("run", "-d", "--name", name, "--network", name, "-l", f'text="berth-{network}":{{',
           IMAGE)
    listed = docker("ps", "-f", f"network={name}", "--format", "{{.Names}} {{.Networks}}")
    assert listed.stdout == f"{name} {name}\n"
    shown = stack.lab.api("GET", f"/containers/{name}/json")
    assert shown["NetworkSettings"]["Networks"][name]["NetworkID"] == network
    assert shown["HostConfig"]["NetworkMode"] in (name, "bridge")  # by runtime
    assert shown["Config"]["Labels"]["text"] == f'"berth-{network}":{{'
    docker("cp", stack.write("note", "there"), f"{name}:/tmp/")
    assert docker("exec", "-i", name, "sh", "-c", "cat - /tmp/note | tee /tmp/both",
                  input="went ").stdout == "went there"
    docker("cp", f"{name}:/tmp/both", stack.directory)
    assert (stack.directory / "both").read_text() == "went there"
    docker("rm", "-f", name)
    docker("network", "rm", name)

    seen = [(event["Type"], event["Action"])
            for event in events(stack.lab, began, "type=container", "type=network",
                                "event=create", "event=die", "event=remove")
            if event["Actor"]["Attributes"]["name"] == name]
    assert sorted(seen) == [("container", "create"), ("container", "die"),
                            ("network", "create"), ("network", "remove")]


def check_compose_up(stack):
    need_tool("docker-compose")
    stack.file["networks"] = {"default": {"attachable": True}}
    stack.services["web"] = {"image": IMAGE}
    stack.apply("--detach")
    stack.write("Dockerfile", RECIPE)
    stack.write("compose.yml", {
        "services": {
            "near": {"image": IMAGE, "healthcheck": {"test": "true", "interval": "200ms"}},
            "job": {"build": ".", "networks": ["default", "stack"], "volumes": ["data:/data"],
                    "command": "/bin/sh -c 'wget -qO- near; wget -qO- web; exit 4'",
                    "depends_on": {"near": {"condition": "service_healthy"}}}},
        "networks": {"stack": {"external": True, "name": stack.full("default")}},
        "volumes": {"data": {}}})

    def compose(*arguments):
        return subprocess.run(["docker-compose", "-p", "own", *arguments], cwd=stack.directory,
                              env={**stack.environment, **CLASSIC_BUILDER},
                              capture_output=True, text=True, timeout=200)

    def local_networks():
        return stack.lab.docker("network", "ls", "-f", "scope=local", "-f", "type=custom",
                                "--format", "{{.Name}}").stdout.split()

    stack.await_running("web")
    up = compose("up", "--exit-code-from", "job")
    assert (up.returncode, up.stdout.count("| hello")) == (4, 2), up.stdout + up.stderr
    assert local_networks() == ["own_default"] and stack.changes() == {}
    assert compose("down", "--volumes").returncode == 0
    assert local_networks() == []
