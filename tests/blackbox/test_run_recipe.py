"""The manual's recipe for an image of two CPUs, started by the manual's git hook."""

import re
import subprocess
from pathlib import Path

import pytest

from harness.kube import BOX, HOST, SCRIPT, git, pipeline, step
from harness.lab import PRIVATE_REGISTRY, REGISTRY
from harness.needs import need_tool

pytestmark = pytest.mark.xdist_group("kubernetes")

MANUAL = Path(__file__).parents[2] / "docs" / "pipelines.md"
DOCKERFILE = f"FROM {BOX}:multi\nCOPY version /\nRUN echo built >>/version\n"


def example(heading, replacements):
    """The first block of code after a heading of the manual."""
    text = re.search(rf"## {heading}\n.*?```\w+\n(.*?)```", MANUAL.read_text(), re.S)[1]
    for old, new in replacements.items():
        assert old in text
        text = text.replace(old, new)
    return text


def test_a_push_publishes_one_image_that_runs_on_both_cpus(ci):
    need_tool("podman")
    subprocess.run([SCRIPT, "podman", ci.lab.name], check=True)
    origin = ci.lab.directory / "git" / ci.namespace / "web.git"
    git(ci.directory, "init", "--bare", "-b", "main", origin)
    ci.write(origin / "hooks/post-receive", example("Starting a run", {
        "https://git.example.com/shop": f"git://{HOST}/{ci.namespace}",
        "berth run": f"{ci.program} run --clone-image {BOX}:git --start-timeout 4m "
                     "--request-timeout 4m"})).chmod(0o755)
    ci.write("secrets", "password=lab-password\n")

    git(ci.directory, "init", "-b", "main")
    git(ci.directory, "add", ci.write("Dockerfile", DOCKERFILE), ci.write("version", "1.0\n"),
        ci.write(".drone.yml", example("One image for several CPUs", {
            "quay.io/podman/stable": f"{BOX}:podman", "registry.example.com": PRIVATE_REGISTRY,
            "-u shop": "-u lab"})))
    git(ci.directory, "commit", "-m", "First")
    said = subprocess.run([*ci.lab.inside, "git", "push", origin, "main"], cwd=ci.directory,
                          env=ci.environment, capture_output=True, text=True, timeout=600).stderr
    assert re.findall(r"^remote: (\w+) +(node\d) +\S+ +success", said, re.M) == [
        ("amd64", "node1"), ("arm64", "node2"), ("index", "node1")], said
    assert "lab-password" not in said and "Sanitizer" not in said

    image = f"{REGISTRY}/shop/web:{git(origin, 'rev-parse', 'main')}"
    show = step("show", "cat /version", image=image)
    refusal = ci.pipelines(pipeline("a", show, platform={"arch": "s390x"}), status=1).stderr
    assert f"{image} has only linux/amd64, linux/arm64" in refusal
    report = ci.pipelines(pipeline("a", show), pipeline("b", show, platform={"arch": "arm64"}))
    assert report.output("a/show") == report.output("b/show") == ["1.0", "built"]
