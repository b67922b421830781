"""Docker's everyday commands, which must work on `berth serve` with any runtime and any user."""

import json
import time

from harness.lab import IMAGE

# The lab's images have no history, and Podman builds no more than one step on such a base.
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
