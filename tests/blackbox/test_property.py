"""For generated stacks: apply and then plan is empty, in every spelling of the same stack."""

import os

import pytest

from generate import Generator
from harness.needs import THOROUGH

FIRST_SEED = int(os.environ.get("BERTH_SEED", "1"))
STACKS = int(os.environ.get("BERTH_STACKS", 30 if THOROUGH else 10))
IN_A_ROW = 5
SPELLINGS = 3


@pytest.fixture
def drained(stack):
    stack.lab.set_availability("node1", "drain")
    yield stack
    stack.lab.clear(stack.name)
    stack.lab.set_availability("node1", "active")


@pytest.mark.parametrize("first", range(FIRST_SEED, FIRST_SEED + STACKS, IN_A_ROW))
def test_apply_then_plan_is_empty_however_the_stack_is_spelled(drained, first):
    """Each stack is applied over the one before, so most of this is about updates."""
    for seed in range(first, first + IN_A_ROW):
        drained.environment["KEY"] = f"key {seed // 2}"
        drained.file = Generator(seed, 0).stack()
        assert drained.changes("--prune"), f"seed {seed}"
        drained.apply("--prune", "--detach")
        for spelling in range(SPELLINGS + 1):
            drained.file = Generator(seed, spelling).stack()
            assert drained.plan("--prune")["changes"] == [], f"seed {seed}, spelling {spelling}"
        exported = drained.verb("export").stdout
        plan = drained.run("plan", "-c", "-", "--detailed-exitcode", stdin=exported, status=None)
        assert plan.returncode == 0, f"seed {seed}, exported:\n{plan.stdout}{plan.stderr}"
