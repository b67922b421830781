"""Reading a snapshot file. test_plans.py plans from such files; test_rehearsal.py takes one."""

import json
from pathlib import Path

import pytest
import yaml

SAMPLE = Path(__file__).parents[1] / "frozen" / "snapshot-1.json"


@pytest.fixture
def file():
    return yaml.safe_load(SAMPLE.with_suffix(".yml").read_text())


@pytest.fixture
def plan(berth, file):
    def plan(*arguments, snapshot=SAMPLE, status=0):
        berth.write("stack.yml", file)
        result = berth.run("plan", "-c", "stack.yml", "--json", "--snapshot", snapshot, *arguments,
                           "shop", status=status, env={"PASSWORD": "any"})
        return json.loads(result.stdout)
    return plan


def messages(plan):
    return "\n".join(problem["message"] for problem in plan["problems"])


def test_the_frozen_sample_plans_empty_for_its_stack(plan):
    assert plan("--detailed-exitcode")["changes"] == []


def test_a_change_has_its_exit_status(plan, file):
    file["services"]["web"]["image"] = "192.0.2.1:5000/box:ociarm"
    [change] = plan("--detailed-exitcode", status=2)["changes"]
    assert (change["action"], change["restarts"]) == ("update", "yes")


def test_a_plan_from_a_snapshot_cannot_be_saved(berth):
    assert "--snapshot" in berth.run("plan", "--snapshot", SAMPLE, "--out", "a", status=1).stderr


def test_an_image_that_it_has_no_facts_about_is_a_warning(plan, file):
    file["services"]["web"]["image"] = "other:2"
    assert "it is not in the snapshot; add it with --image" in messages(plan())
    assert "--image" not in messages(plan("--resolve-image", "never"))


def test_a_snapshot_that_is_cut_short_anywhere_is_refused(berth, plan):
    text = SAMPLE.read_text().rstrip()
    for length in [*range(0, len(text), len(text) // 12), len(text) - 1]:
        [problem] = plan(snapshot=berth.write("cut.json", text[:length]).name, status=1)["problems"]
        assert "is cut short" in problem["message"]
        assert problem["position"].startswith(f"cut.json:{text.count(chr(10), 0, length) + 1}:")


@pytest.mark.parametrize("change, message", [
    ({"format": 2}, "upgrade berth"),
    ({"format": None}, "this is not a snapshot"),
    ({"api": "1.41"}, "this is not a snapshot"),
    ({"tasks": {}}, "has no list of tasks"),
    ({"nodes": [{"ID": "a"}]}, "nodes[0] of the snapshot has no Status.State"),
    ({"services": [7]}, "services[0] of the snapshot has no ID"),
    ({"images": {"a:1": {"Digest": "x", "Platforms": []}}}, "facts about a:1"),
])
def test_a_broken_snapshot_names_its_fault(berth, plan, change, message):
    broken = berth.write("broken.json", json.dumps({**json.loads(SAMPLE.read_text()), **change}))
    assert message in messages(plan(snapshot=broken, status=1))


def test_a_file_that_is_missing_or_not_json_is_named(berth, plan):
    assert "absent.json" in messages(plan(snapshot="absent.json", status=1))
    assert "is not JSON here" in messages(plan(snapshot="stack.yml", status=1))


def test_apply_takes_no_snapshot_and_snapshot_no_stack(berth):
    assert "unknown option --snapshot" in berth.run("apply", "--snapshot", SAMPLE, status=1).stderr
    assert "takes no operand" in berth.run("snapshot", "shop", status=1).stderr
