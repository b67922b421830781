"""Times `berth run` beside kubectl running the same Job, and the same commands in plain Jobs."""

import statistics
import subprocess
import sys
import tempfile

import yaml

from bench import seconds
from harness.kube import BOX, KubeLab, Pipelines, pipeline, plugin, step, why_no_kube_lab

ROUNDS = 9
ALLOWED_SECONDS = 1
COMMANDS = [f"sleep 0.5; echo {number}" for number in range(5)]


def by_kubectl(ci, job):
    """Until its containers have ended: no logs, no wait for the Job's status, and no removal."""
    expected = len(job["spec"]["template"]["spec"]["containers"])
    codes = "jsonpath={.status.containerStatuses[*].state.terminated.exitCode}{'\\n'}"
    kubectl = [*ci.lab.inside, "kubectl", "--kubeconfig", ci.directory / ".kube/config"]
    options = {"env": ci.environment, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*kubectl, "get", "pods", "--watch", "-o", codes], **options) as watch:
        subprocess.run([*kubectl, "create", "-f", "-"], input=yaml.safe_dump(job), check=True,
                       **options)
        ended = next(line.split() for line in watch.stdout if len(line.split()) == expected)
        watch.kill()
    assert ended == ["0"] * expected


def plain_job(commands):
    """Kubernetes' own way to run containers one after the other is as init containers."""
    *first, last = ({"name": f"c{number}", "image": f"{BOX}:multi", "command": ["sh", "-c", text]}
                    for number, text in enumerate(commands))
    pod = {"restartPolicy": "Never", "initContainers": first, "containers": [last],
           "nodeSelector": {"kubernetes.io/arch": "amd64"}}
    return {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "plain"},
            "spec": {"template": {"spec": pod}}}


def measure(ci):
    steps = [step(str(number), command) for number, command in enumerate(COMMANDS)]
    ci.write("plugin.yml", pipeline("bench", *steps[:2], plugin("2", f"busybox {COMMANDS[2]}"),
                                    *steps[3:]))
    ci.save(pipeline("bench", *steps))
    same_job = yaml.safe_load(ci.run("run", "--dry-run").stdout)
    contenders = {
        "kubectl, the same Job": lambda: by_kubectl(ci, same_job),
        "berth run": lambda: ci.run("run"),
        "kubectl, all in one container": lambda: by_kubectl(ci, plain_job([";".join(COMMANDS)])),
        "kubectl, the steps as init containers": lambda: by_kubectl(ci, plain_job(COMMANDS)),
        "berth run, the third step as a plugin": lambda: ci.run("run", "plugin.yml")}
    times = {name: [] for name in contenders}
    for _ in range(ROUNDS):
        for name, run in contenders.items():
            times[name].append(seconds(run))
            ci.lab.api("DELETE", f"{ci.jobs}?propagationPolicy=Background")
            ci.await_empty()
    return {name: statistics.median(values) for name, values in times.items()}


def main():
    with tempfile.TemporaryDirectory() as directory, KubeLab() as lab:
        ci = Pipelines(directory, lab)
        ci.environment.pop("G_SLICE")
        medians = measure(ci)
    peer = medians["kubectl, the same Job"]
    print(f"{len(COMMANDS)} steps of 0.5 s, median of {ROUNDS} runs:")
    for name, taken in medians.items():
        print(f"  {name:42}{taken:5.2f} s{taken - peer:+7.2f} s{taken / peer:6.2f}x")
    added = medians["berth run"] - peer
    return None if added < ALLOWED_SECONDS else f"berth must add less than {ALLOWED_SECONDS} s"


if __name__ == "__main__":
    sys.exit(why_no_kube_lab() or main())
