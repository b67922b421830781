"""Has a real API server judge the manifests of every pipeline file in a folder, in a dry run."""

import sys
import tempfile
from pathlib import Path

import yaml

from harness.kube import KubeLab, Pipelines, why_no_kube_lab

FACTS = ["--trusted", "--remote", "https://git.example.com/shop/web.git", "--commit", "0" * 40,
         "--var", "DRONE_REPO_BRANCH=master"]
BUILDS = (["--branch", "master"], ["--branch", "main", "--ref", "refs/pull/1/head"],
          ["--tag", "v1.2.3"])
PINS = {"kubernetes.io/os", "kubernetes.io/arch"}


def check(ci, path):
    """The number of Jobs that were accepted, and a complaint or None."""
    accepted = 0
    for build in BUILDS:
        result = ci.run("run", "--dry-run", *FACTS, *build, path, status=None)
        if "error: no step would run" in result.stderr:
            continue
        if result.returncode:
            return accepted, next(line for line in result.stderr.splitlines() if "error: " in line)
        jobs = [item for item in yaml.safe_load_all(result.stdout) if item["kind"] == "Job"]
        if not all(PINS <= job["spec"]["template"]["spec"]["nodeSelector"].keys() for job in jobs):
            return accepted, "a pod is not pinned"
        if jobs:
            verdict = ci.lab.kubectl("create", "--dry-run=server", "--validate=strict", "-f", "-",
                                     "-n", ci.namespace, input=result.stdout, check=False)
            if verdict.returncode:
                return accepted, verdict.stderr.strip()
        accepted += len(jobs)
    return accepted, None


def main(folder):
    paths = sorted(path for path in folder.rglob("*") if path.suffix in (".yml", ".yaml"))
    total = failures = 0
    with tempfile.TemporaryDirectory() as directory, KubeLab() as lab:
        ci = Pipelines(directory, lab)
        for path in paths:
            accepted, complaint = check(ci, path)
            print(f"{path.relative_to(folder)}: {complaint or f'{accepted} Jobs'}", flush=True)
            total += accepted
            failures += complaint is not None
    print(f"{len(paths) - failures} of {len(paths)} files pass, with {total} Jobs accepted")
    return 1 if failures or not paths else None


if __name__ == "__main__":
    sys.exit(why_no_kube_lab() or main(Path(sys.argv[1]).resolve()))
