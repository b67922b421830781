"""The planner's cases in tests/plans, on recorded snapshots and on real swarms."""

import json

import pytest

from harness.needs import THOROUGH
from plans import live, scheduler
from plans.table import CASES, SNAPSHOTS, STACK


def each(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda case: case.name)


def live_cases(cluster):
    return [case for case in CASES
            if case.cluster == cluster and (case.live or THOROUGH and case.can_be_live)]


@each(CASES)
def test_on_a_snapshot(berth, case):
    case.write(berth)
    case.check(berth, "--snapshot", berth.write("cluster.json", json.dumps(case.snapshot())))


def test_can_be_placed_agrees_with_the_recorded_scheduler(berth):
    snapshot = SNAPSHOTS / "generated.json"

    def foretell(services):
        berth.write("stack.yml", {"services": services, "networks": scheduler.NETWORKS})
        result = berth.run("plan", "--json", "--snapshot", snapshot, *scheduler.UNRESOLVED, STACK,
                           status=None)
        return scheduler.verdict(json.loads(result.stdout))

    trials = json.loads(snapshot.read_text())["trials"]
    counts = scheduler.check((trial["services"], foretell(trial["services"]), trial["placed"])
                             for trial in trials)
    assert min(counts["placed"], counts["refused"]) > len(trials) / 5 > counts["tight"]


def running_tasks(stack):
    return {stack.full(key): set(stack.running(key)) for key in stack.names("services")}


def check_tasks(plan, before, after):
    """The tasks that came and went are those that the plan has counted."""
    counts = {change["name"]: change["tasks"] for change in plan["changes"] if "tasks" in change}
    for name, new in after.items():
        old, count = before.get(name, set()), counts.get(name, {})
        start, stop, restart = (count.get(key, 0) for key in ("start", "stop", "restart"))
        assert (len(new - old), len(old - new)) == (start + restart, stop + restart), name


def check_on_a_swarm(case, directory, lab):
    """The plan is the same, and an apply does what it says."""
    steps = case.before.steps if case.before else []
    with live.labelled(lab, case.cluster), live.deployed(steps, directory, lab, case.stack), \
            live.availability(lab, case.availability):
        stack = live.stack_of(case, directory, lab)
        how = {"env": case.env, "prefix": lab.inside}
        plan = case.check(stack, prefix=lab.inside)
        versions, tasks = stack.versions(), running_tasks(stack)
        if case.status:
            stack.apply(*case.options, status=case.status, **how)
            assert (stack.versions(), running_tasks(stack)) == (versions, tasks)
            return
        if case.problems:  # it may have tasks that never run
            stack.apply(*case.options, "--detach", **how)
        else:
            stack.apply(*case.options, **how)
            check_tasks(plan, tasks, running_tasks(stack))
        assert stack.changes(*case.options, status=None, **how) == {}


@each(live_cases("single"))
def test_on_one_node(tmp_path, lab, case):
    check_on_a_swarm(case, tmp_path, lab)


@each(live_cases("mixed"))
def test_on_three_cpus(tmp_path, mixed_lab, case):
    check_on_a_swarm(case, tmp_path, mixed_lab)
