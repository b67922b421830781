"""The DRONE_* variables that a step gets, beside those that Drone and its plugins define."""

import re

import pytest

from harness.dry_run import STEP, dry_run, only_pod, pods, variables
from harness.kube import git, pipeline, step

# Drone's reference, without the prefix.
ALWAYS = """BRANCH BUILD_CREATED BUILD_EVENT BUILD_FINISHED BUILD_NUMBER BUILD_PARENT BUILD_STARTED
    BUILD_STATUS COMMIT COMMIT_AFTER COMMIT_AUTHOR COMMIT_AUTHOR_EMAIL COMMIT_AUTHOR_NAME
    COMMIT_BEFORE COMMIT_BRANCH COMMIT_LINK COMMIT_MESSAGE COMMIT_REF COMMIT_SHA DEPLOY_TO
    GIT_HTTP_URL GIT_SSH_URL REMOTE_URL REPO REPO_BRANCH REPO_LINK REPO_NAME REPO_NAMESPACE
    REPO_OWNER REPO_SCM SOURCE_BRANCH STAGE_ARCH STAGE_DEPENDS_ON STAGE_FINISHED STAGE_KIND
    STAGE_MACHINE STAGE_NAME STAGE_NUMBER STAGE_OS STAGE_STARTED STAGE_STATUS STAGE_TYPE
    STAGE_VARIANT STEP_NAME STEP_NUMBER TARGET_BRANCH WORKSPACE""".split()

# plugins/manifest stops at one of these that is set, and is not a number.
NUMBERS = """BUILD_NUMBER BUILD_PARENT BUILD_CREATED BUILD_STARTED BUILD_FINISHED PULL_REQUEST
    STAGE_NUMBER STAGE_STARTED STAGE_FINISHED STEP_NUMBER""".split()

AUTO_TAG = STEP + "  settings: {auto_tag: true}\n"


def drone(pod):
    return {name.removeprefix("DRONE_"): value
            for name, value in variables(pod["containers"][0]).items() if name.startswith("DRONE_")}


@pytest.fixture
def origin(berth, tmp_path_factory):
    """Makes `berth` a checkout of trunk that has not recorded its origin's HEAD, as in most CIs."""
    bare = tmp_path_factory.mktemp("origin")
    git(bare, "init", "--bare", "-b", "trunk")
    git(berth.directory, "init", "-b", "trunk")
    git(berth.directory, "remote", "add", "origin", bare)
    git(berth.directory, "commit", "--allow-empty", "-m", "First")
    git(berth.directory, "push", "origin", "trunk")
    return bare


def test_a_push_has_the_variables_of_the_reference(berth, origin):
    found = drone(pods(dry_run(berth, pipeline("a"), pipeline("b"),
                               AUTO_TAG + "depends_on: [a, b]"))["default"])
    assert sorted(found) == ALWAYS
    assert all(found.get(name, "0").isdigit() for name in NUMBERS)
    assert found["STAGE_DEPENDS_ON"] == "a,b"
    assert found["BUILD_NUMBER"] == git(origin, "log", "--format=%ct")
    assert drone(only_pod(berth, STEP, "--build-number", "7"))["BUILD_NUMBER"] == "7"


def test_a_pull_request_does_not_come_from_its_target(berth):
    found = drone(only_pod(berth, STEP, "--ref", "refs/pull/7/head", "--branch", "main"))
    assert [found[name] for name in ("PULL_REQUEST", "TARGET_BRANCH", "SOURCE_BRANCH")] == [
        "7", "main", ""]


@pytest.mark.parametrize("flags", [["--ref", "refs/heads/main", "--branch", ""],
                                   ["--branch", "main", "--tag", ""]])
def test_an_empty_variable_of_another_ci_is_no_branch_or_tag(berth, flags):
    assert drone(only_pod(berth, STEP, *flags)) == drone(only_pod(berth, STEP, "--branch", "main"))


@pytest.mark.parametrize("tag, semver, calver", [
    ("v1.2.3", "1.2.3", None), ("v18.1.0", "18.1.0", None), ("22.04", None, "22.04"),
    ("22.04-rc", None, None), ("2024.01.00-beta.1", "2024.1.0-beta.1", "2024.01.00-beta.1"),
    ("V1.2.3", None, None),
])
def test_a_tag_is_read_as_drone_reads_it(berth, tag, semver, calver):
    found = drone(only_pod(berth, STEP, "--tag", tag))
    assert (found.get("SEMVER"), found.get("CALVER")) == (semver, calver)
    assert ("SEMVER_ERROR" in found) == (semver is None)


def test_the_default_branch_is_the_head_of_the_remote(berth, origin):
    def default_branch(*flags, **options):
        result = berth.run("run", "--dry-run", "-", *flags, stdin=AUTO_TAG, **options)
        return drone(pods(result)["default"]).get("REPO_BRANCH")

    assert default_branch() == default_branch("--branch", "other") == "trunk"
    assert default_branch("--var", "DRONE_REPO_BRANCH=mine") == "mine"
    assert default_branch(cwd=origin) == "trunk"

    git(berth.directory, "remote", "set-head", "origin", "trunk")
    git(origin, "branch", "-m", "trunk", "release/1")
    assert default_branch() == "trunk"
    git(berth.directory, "fetch", "--prune")
    assert default_branch() == "release/1"
    assert default_branch("--remote", berth.directory / "absent") is None


def test_the_remote_is_asked_only_if_needed_and_may_not_prompt(berth, origin):
    berth.write("ssh", '#!/bin/sh\necho "$SSH_ASKPASS_REQUIRE" >asked; exit 1').chmod(0o755)
    git(berth.directory, "remote", "set-url", "origin", "git@git.invalid:shop/web")
    ssh = {"GIT_SSH": str(berth.directory / "ssh"), "GIT_SSH_VARIANT": "ssh"}
    dry_run(berth, STEP, env=ssh)
    assert not (berth.directory / "asked").exists()
    said = dry_run(berth, AUTO_TAG, flags=["--request-timeout=4m"], env=ssh).stderr
    assert "the default branch is not known" in said
    assert (berth.directory / "asked").read_text() == "force\n"


def test_auto_tag_is_refused_on_a_detached_head(berth, origin):
    git(berth.directory, "checkout", "--detach")
    said = dry_run(berth, STEP + "  settings: {default_tags: true}", status=1).stderr
    assert ".drone.yml:6:28: error: a: auto_tag needs a branch or a tag" in said
    assert not dry_run(berth, AUTO_TAG, flags=["--branch", "trunk"]).stderr


@pytest.mark.parametrize("keys, flags, expected", [
    ({"settings": {"auto_tag": True}}, ["--branch", "main"],
     "a: the default branch is not known, so auto_tag may publish nothing; "
     "give it with --var DRONE_REPO_BRANCH=VALUE"),
    ({"settings": {"auto_tag": True}}, ["--branch", "fix", "--var", "DRONE_REPO_BRANCH=main"],
     "a: auto_tag publishes only tags and the branch main, so nothing for refs/heads/fix"),
    ({"settings": {"auto_tag": True}}, ["--branch", "a", "--var", "DRONE_REPO_BRANCH=a"], None),
    ({"settings": {"auto_tag": True}}, ["--tag", "v1.0.0"], None),
    ({"settings": {"auto_tag": False}}, [], None),
    ({"commands": ["echo $DRONE_REPO_BRANCH"]}, [],
     "a: the default branch is not known, so DRONE_REPO_BRANCH is empty; "
     "give it with --var DRONE_REPO_BRANCH=VALUE"),
    ({"settings": {"link": "${DRONE_BUILD_LINK}"}}, [],
     "${DRONE_BUILD_LINK} is not known, so it is empty; give it with --var DRONE_BUILD_LINK=VALUE"),
])
def test_a_step_that_lacks_a_fact_is_warned_of(berth, keys, flags, expected):
    said = dry_run(berth, pipeline("p", step("a", **keys)), flags=flags).stderr
    assert re.findall(r"^\.drone\.yml:\d+:\d+: warning: (.*)", said, re.M) == (
        [expected] if expected else [])
