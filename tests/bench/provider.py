"""Times an empty plan of 100 services with berth's provider and with kreuzwerker/docker 4.2.0."""

import os
import statistics
import sys
import tempfile
from pathlib import Path

from bench import seconds
from harness.lab import IMAGE, Lab, why_no_lab
from harness.proxy import Proxy
from harness.tofu import Raw, Tofu, block, resource, service

SERVICES, ROUNDS = 100, 3
REQUIRED = 8  # times faster
MEMORY_LIMIT = 25  # MB


def configuration(name, image):
    variables = ", ".join(f'VARIABLE_{i} = "value {i}"' for i in range(10))
    uses = "".join(block(f"{kind}s", file_name=f"/{kind}", **{
        f"{kind}_{part}": Raw(f"docker_{kind}.x.{part}") for part in ("id", "name")})
        for kind in ("config", "secret"))
    many = service("x", image=image, container=f"env = {{ {variables} }}\n{uses}",
                   body=f"count = {SERVICES}")
    return (many.replace('name = "x"', f'name = "{name}${{count.index}}"') +
            "".join(resource(kind, "x", name=name, data="eA==") for kind in ("config", "secret")))


def prepare(directory, lab, peer):
    tofu = Tofu(directory, lab.host(), peer, as_shipped=True)
    tofu.environment.pop("G_SLICE")
    # Each provider is started by a script, in which `time` can take its measure.
    for script in tofu.mirror.glob("**/terraform-provider-docker_*"):
        start = script.read_text().splitlines()[1]
        script.write_text(
            f"#!/bin/bash\nexec time -a -o {directory}/peaks -f %M bash -c '{start}'\n")
    # With a tag, the peer's second plan is not empty.
    digest = lab.api("GET", f"/distribution/{IMAGE}/json")["Descriptor"]["digest"]
    tofu.configure(configuration(peer or "berth", f"{IMAGE}@{digest}")).apply("-parallelism=50")
    return tofu


def measure(tofu, lab):
    """The median time, the mean CPU time, the requests, and the provider's peak memory in MB."""
    peaks = tofu.directory / "peaks"
    peaks.write_text("")
    before = os.times()
    taken = statistics.median(seconds(tofu.assert_settled) for _ in range(ROUNDS))
    cpu = (sum(os.times()[2:4]) - sum(before[2:4])) / ROUNDS
    memory = max(int(line) for line in peaks.read_text().split() if line.isdigit()) / 1000
    with Proxy(lab.socket()) as proxy:
        tofu.assert_settled(env={"DOCKER_HOST": proxy.host})
    return taken, cpu, len(proxy.requests), memory


def main():
    results = {}
    with tempfile.TemporaryDirectory() as directory, Lab() as lab:
        for name, peer in (("kreuzwerker/docker 4.2.0", "docker-4"), ("berth", None)):
            with lab.tidied():
                results[name] = measure(prepare(Path(directory, peer or name), lab, peer), lab)
            print("{:26}{:7.2f} s{:7.2f} s of CPU{:6} requests{:6.0f} MB"
                  .format(name, *results[name]), flush=True)
    (theirs, *_), (ours, _, requests, memory) = results.values()
    print(f"berth is {theirs / ours:.1f} times faster, at a load of {os.getloadavg()[0]:.1f}")
    if theirs / ours < REQUIRED or requests > SERVICES or memory >= MEMORY_LIMIT:
        return (f"berth must be {REQUIRED} times faster, with at most a request for each service, "
                f"and stay under {MEMORY_LIMIT} MB")
    return None


if __name__ == "__main__":
    sys.exit(why_no_lab() or main())
