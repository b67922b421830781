"""Runs walks until enough steps are taken. Walk N has the seed SEED + N, and a new swarm."""

import argparse
import itertools
import sys
import tempfile
import threading
import time
import traceback
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness.lab import why_no_lab
from walk import project_steps, steps
from walk.project import ProjectWalk
from walk.swarm import Swarm
from walk.walk import Walk

KINDS = {"stack": (Walk, steps), "project": (ProjectWalk, project_steps)}
PROJECT_EVERY = 4  # seeds


class Runner:
    def __init__(self, options):
        self.options = options
        self.seeds = itertools.count(options.seed)
        self.left = options.steps
        self.counts, self.seconds, self.misses = Counter(), Counter(), []
        self.lock = threading.Lock()

    def claim_step(self):
        with self.lock:
            self.left -= 1
            return self.left >= 0

    def take(self, walk, table):
        """Returns whether the walk can go on."""
        step = steps.choose(walk, table.FIRST_STEPS, table.STEPS)
        began, miss = time.monotonic(), ""
        try:
            walk.take(step)
        except Exception as error:
            folder = Path(tempfile.mkdtemp(prefix=f"walk-{walk.seed}-{len(walk.taken)}-",
                                           dir=self.options.misses))
            walk.save_miss(folder, traceback.format_exc())
            miss = f"{folder}: {step.name}: {str(error)[:300]}"
        seconds = time.monotonic() - began
        with self.lock:
            self.counts[step.name] += 1
            self.seconds[step.name] += seconds
            self.misses += [miss] * bool(miss)
            print(f"{self.counts.total():5}  seed {walk.seed} step {len(walk.taken):<3} "
                  f"{step.name:26}{seconds:6.1f} s{miss and '  MISS ' + miss}", flush=True)
        return not miss

    def use_a_lab(self):
        with Swarm() as swarm:
            while self.left > 0:
                with tempfile.TemporaryDirectory() as directory:
                    seed = next(self.seeds)
                    kind, table = KINDS[self.options.kind or
                                        ("stack" if seed % PROJECT_EVERY else "project")]
                    walk = kind(swarm, directory, seed)
                    while (len(walk.taken) < self.options.length and self.claim_step() and
                           self.take(walk, table)):
                        pass

    def run(self):
        with ThreadPoolExecutor(self.options.jobs) as pool:
            try:
                for job in [pool.submit(self.use_a_lab) for _ in range(self.options.jobs)]:
                    job.result()
            finally:
                self.left = 0  # after Ctrl-C, each job ends its step and stops its lab

    def summarize(self):
        print(f"\n{'step':26}{'count':>6}{'mean':>8}")
        for step in (step for _, table in KINDS.values()
                     for step in (*table.FIRST_STEPS, *table.STEPS)):
            count = self.counts[step.name]
            print(f"{step.name:26}{count:6}{self.seconds[step.name] / max(count, 1):6.1f} s")
        print(f"\n{self.counts.total()} steps, {len(self.misses)} misses", *self.misses, sep="\n")


def main():
    parser = argparse.ArgumentParser(prog="python3 -m walk", description=__doc__)
    parser.add_argument("--steps", type=int, default=1000, help="in all")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--kind", choices=KINDS, help="without it, every fourth is a project's")
    parser.add_argument("--jobs", type=int, default=1, help="labs at once")
    parser.add_argument("--length", type=int, default=50, help="steps of one walk")
    parser.add_argument("--misses", metavar="DIRECTORY", help="where each miss gets a folder")
    runner = Runner(parser.parse_args())
    if reason := why_no_lab():
        sys.exit(reason)
    try:
        runner.run()
    finally:
        runner.summarize()
    sys.exit(bool(runner.misses))


main()
