"""A short walk through the life of a stack and its swarm. tests/walk has the steps and checks."""

from harness.needs import need_lab
from walk.steps import STEPS, choose
from walk.swarm import Swarm
from walk.walk import Walk

SEED = 1


def test_a_walk_with_each_kind_of_step_has_no_miss(tmp_path):
    need_lab()
    with Swarm() as swarm:
        walk = Walk(swarm, tmp_path, SEED)
        try:
            while left := [step for step in STEPS if step.name not in walk.taken]:
                assert len(walk.taken) < 2 * len(STEPS), f"never possible: {left}"
                # Where none of them is possible, another step opens the way.
                walk.take(choose(walk, left) or choose(walk))
        finally:
            print(*walk.log, sep="\n")
