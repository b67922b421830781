"""Times an unchanged apply beside `docker stack deploy`, in turn, on one real engine."""

import statistics
import subprocess
import sys
import tempfile
import time

from harness.berth import Stack
from harness.lab import IMAGE, Lab, why_no_lab

SERVICES = 100
ROUNDS = 11
REQUIRED_RATIO = 15


def fill(stack):
    stack.write("app.conf", "setting=1\n")
    stack.write("password", "not-a-real-password\n")
    stack.file["configs"] = {"app": {"file": "app.conf"}}
    stack.file["secrets"] = {"password": {"file": "password"}}
    for number in range(SERVICES):
        stack.services[f"service{number}"] = {
            "image": IMAGE,
            "environment": {f"VARIABLE_{i}": f"value {i}" for i in range(10)},
            "configs": ["app"],
            "secrets": ["password"],
            "deploy": {"replicas": 0},
        }
    return stack.save()


def seconds(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def floor(lab):
    """The lists that berth reads, fetched together by curl."""
    urls = [f"http://engine/{name}"
            for name in ("services", "tasks", "networks", "configs", "secrets", "nodes")]
    subprocess.run(["curl", "-fs", "--parallel", "--parallel-immediate", "--unix-socket",
                    lab.socket(), *urls], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                   check=True)


def main():
    with tempfile.TemporaryDirectory() as directory, Lab() as lab:
        stack = Stack(directory, lab)
        stack.environment.pop("G_SLICE")
        path = fill(stack)
        contenders = {
            "docker stack deploy": lambda: lab.docker("stack", "deploy", "-c", path, stack.name),
            "berth apply": lambda: stack.run("apply", "--yes", "-c", path, stack.name),
            "the reads alone": lambda: floor(lab),
        }
        contenders["docker stack deploy"]()
        times = {name: [] for name in contenders}
        for _ in range(ROUNDS):
            times["docker stack deploy"].append(seconds(contenders["docker stack deploy"]))
            contenders["berth apply"]()  # Docker has wiped the secret's fingerprint
            before = stack.versions()
            for name in ("berth apply", "the reads alone"):
                times[name].append(seconds(contenders[name]))
            assert stack.versions() == before, "an unchanged apply wrote something"

    medians = {name: statistics.median(values) for name, values in times.items()}
    print(f"{SERVICES} unchanged services, median of {ROUNDS} runs:")
    for name, median in medians.items():
        print(f"  {name:20}{median * 1000:7.0f} ms{medians['docker stack deploy'] / median:7.1f}x")
    ratio = medians["docker stack deploy"] / medians["berth apply"]
    return None if ratio >= REQUIRED_RATIO else f"berth must be {REQUIRED_RATIO} times faster"


if __name__ == "__main__":
    sys.exit(why_no_lab() or main())
