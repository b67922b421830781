"""Times berth exec in a task on a worker, beside docker exec sent straight to that worker."""

import statistics
import subprocess
import sys
import tempfile

from bench import seconds
from harness.berth import Stack
from harness.lab import IMAGE, Lab, why_no_lab

GIB = 1 << 30
SLOWEST_RATIO = 1.2
MOST_GROWTH_KIB = 2048

# What is run in the container, how many bytes it is given and gives back, and how often.
CASES = {
    "true": (["true"], 0, 0, 41),
    "1 GiB out": (["dd", "if=/dev/zero", "bs=1M", "count=1024", "status=none"], 0, GIB, 11),
    "1 GiB in": (["dd", "of=/dev/null", "bs=1M", "status=none"], GIB, 0, 11),
}


def in_pipe(stack, command, given, wanted):
    """Runs it between two pipes."""
    script = f'set -o pipefail; head -c {given} /dev/zero | "$@" | wc -c'
    result = subprocess.run(["bash", "-c", script, "bash", *map(str, command)], text=True,
                            env=stack.environment, cwd=stack.directory, check=True,
                            stdout=subprocess.PIPE)
    assert int(result.stdout) == wanted


def peak_kib(stack, command, given, wanted):
    in_pipe(stack, ["/usr/bin/time", "-f%M", "-o", "peak", *command], given, wanted)
    return int((stack.directory / "peak").read_text())


def main():
    ratios, peaks = [], []
    with tempfile.TemporaryDirectory() as directory, Lab(2) as lab:
        stack = Stack(directory, lab)
        stack.environment.pop("G_SLICE")
        stack.services["app"] = {"image": IMAGE, "command": "sleep 9999",
                                 "deploy": {"placement": {"constraints": ["node.role==worker"]}}}
        stack.apply()
        [task] = stack.running("app").values()
        container = task["Status"]["ContainerStatus"]["ContainerID"]
        docker = ["docker", "-H", lab.host(2), "exec", "-i", container]
        berth = [stack.program, "exec", "--cluster", stack.cluster_file(), stack.name, "app", "--"]

        for name, (command, given, wanted, rounds) in CASES.items():
            times = [[seconds(lambda: in_pipe(stack, start + command, given, wanted))
                      for start in (docker, berth)] for _ in range(rounds)]
            theirs, ours = map(statistics.median, zip(*times))
            ratios.append(ours / theirs)
            peaks.append(peak_kib(stack, berth + command, given, wanted))
            print(f"{name:10} median of {rounds:2}: docker exec {theirs * 1000:5.0f} ms, "
                  f"berth {ours * 1000:5.0f} ms, {ratios[-1]:.2f} of its time, in "
                  f"{peaks[-1] / 1024:.1f} MiB", flush=True)
    if max(peaks) - min(peaks) > MOST_GROWTH_KIB:
        return "berth's memory must not grow with the size of a pipe"
    return None if max(ratios) <= SLOWEST_RATIO else (
        f"berth must take at most {SLOWEST_RATIO} times as long as docker exec")


if __name__ == "__main__":
    sys.exit(why_no_lab() or main())
