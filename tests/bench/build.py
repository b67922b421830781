"""Times berth's builds beside their peers. Arguments choose among the cases."""

import itertools
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from bench import seconds
from harness.builds import BuildDriver
from harness.lab import REGISTRY
from harness.source import BuildLab, Source

FILES = 50000
ROUNDS = 7
ALLOWED_RATIO = 1.5
ALLOWED_MEGABYTES = 64

PATTERNS = "**/node_modules\n**/*.log\n**/__pycache__\n*.md\n.env*\ndist\ntmp/**\n!README.md\n"


def peak_megabytes(pid):
    """The last reading. Its rusage would count the Python that it was forked from."""
    peak = 0
    while "VmHWM:" in (status := Path(f"/proc/{pid}/status").read_text()):
        peak = int(status.split("VmHWM:")[1].split()[0])
    return peak * 1024 / 1e6


def hashing(directory):
    driver = BuildDriver(directory)
    driver.environment.pop("G_SLICE")
    driver.stack({"web": "web"})
    driver.write("web/Dockerfile", "FROM scratch\n")
    driver.write("web/.dockerignore", PATTERNS)
    names = [f"web/{number // 2500}/{number // 50}/{number}.c" for number in range(FILES)]
    for number, name in enumerate(names):
        driver.write(name, os.urandom(number % 4096))

    # The peer is handed its list of files, which berth has to find for itself.
    def peer():
        subprocess.run(["sha256sum", *names], cwd=directory, check=True, stdout=subprocess.DEVNULL)

    ours, theirs = map(statistics.median,
                       zip(*((seconds(driver.recipes), seconds(peer)) for _ in range(ROUNDS))))
    with driver.start("recipes") as process:
        megabytes = peak_megabytes(process.pid)
    print(f"Hashing {FILES} files of up to 4 KiB, median of {ROUNDS} runs:")
    print(f"  sha256sum {theirs * 1000:7.0f} ms")
    print(f"  berth     {ours * 1000:7.0f} ms{ours / theirs:7.2f}x{megabytes:7.0f} MB")
    if ours > ALLOWED_RATIO * theirs or megabytes >= ALLOWED_MEGABYTES:
        yield f"the limits for hashing are {ALLOWED_RATIO}x and {ALLOWED_MEGABYTES} MB"


def by_docker(source, at_once):
    """A build and a push on a node of each CPU, and the deploy. It writes no index."""
    lab, image = source.lab, f"{REGISTRY}/peer"

    def start(node, *command):
        return subprocess.Popen([*lab.inside, *command], cwd=source.directory,
                                env={**lab.environment, "DOCKER_HOST": lab.host(node)},
                                stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    starting = (start(node, "docker-buildx", "build", "--push", "--network=host", "--platform",
                      f"linux/{cpu}", "--tag", f"{image}:{cpu}", "web")
                for node, cpu in ((1, "amd64"), (2, "arm64")))
    assert [build.wait() for build in (list(starting) if at_once else starting)] == [0, 0]
    assert start(1, "docker", "stack", "deploy", "--detach", "-c", "peer.yml", "peer").wait() == 0


def deploying(directory):
    with BuildLab() as lab:
        source = Source(directory, lab)
        source.environment.pop("G_SLICE")
        del source.services["worker"]
        source.services["web"].update(image=f"{REGISTRY}/ours", deploy={"replicas": 0})
        source.write("peer.yml", {"version": "3.9", "services": {
            "web": {"image": f"{REGISTRY}/peer:amd64", "deploy": {"replicas": 0}}}})
        pages = itertools.count()

        def timed(contender, changed):
            if changed:
                source.write("web/page", str(next(pages)))
            return seconds(contender)

        contenders = [lambda: by_docker(source, at_once=False),
                      lambda: by_docker(source, at_once=True), lambda: source.apply("--detach")]
        for changed, required in ((True, 1), (False, 10)):
            for contender in contenders:
                contender()
            theirs, at_once, ours = map(statistics.median, zip(*(
                [timed(contender, changed) for contender in contenders] for _ in range(ROUNDS))))
            case = "changed" if changed else "unchanged"
            print(f"An apply --build for two CPUs, {case}, median of {ROUNDS} runs:")
            print(f"  berth                  {ours * 1000:7.0f} ms")
            for how, taken in (("in turn", theirs), ("both at once", at_once)):
                print(f"  docker, {how:15}{taken * 1000:7.0f} ms{taken / ours:7.2f}x")
            if theirs < required * ours:
                yield f"{case}: berth must be {required} times as fast"


# Each yields the targets that it missed.
CASES = {"hashing": hashing, "deploying": deploying}


def main():
    misses = []
    for name in sys.argv[1:] or CASES:
        with tempfile.TemporaryDirectory() as directory:
            misses += CASES[name](directory)
    return "\n".join(misses) or None


if __name__ == "__main__":
    sys.exit(main())
