"""Short walks through the life of a stack and of a project. tests/walk has the steps."""

import pytest

from harness.needs import need_lab
from walk import project_steps, steps
from walk.project import ProjectWalk
from walk.swarm import Swarm
from walk.walk import Walk

SEED = 1


@pytest.mark.parametrize("kind, table", [(Walk, steps), (ProjectWalk, project_steps)],
                         ids=["stack", "project"])
def test_a_walk_with_each_kind_of_step_has_no_miss(tmp_path, kind, table):
    need_lab()
    with Swarm() as swarm:
        walk = kind(swarm, tmp_path, SEED)
        try:
            while left := [step for step in table.STEPS if step.name not in walk.taken]:
                assert len(walk.taken) < 2 * len(table.STEPS), f"never possible: {left}"
                # Where none of them is possible, another step opens the way.
                walk.take(steps.choose(walk, table.FIRST_STEPS, left) or
                          steps.choose(walk, table.FIRST_STEPS, steps.openers(left)) or
                          steps.choose(walk, table.FIRST_STEPS, table.STEPS))
        finally:
            print(*walk.log, sep="\n")
