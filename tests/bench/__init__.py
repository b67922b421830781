"""The benchmarks of docs/speed.md. Each runs berth beside a peer, and fails on a missed target."""

import time


def seconds(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start
