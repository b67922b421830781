"""Times `berth serve` beside dockerd: the same requests in turn, each on one open connection.

Also times requests that it passes to its Podman, beside the same sent to that Podman directly.
"""

import json
import statistics
import sys
import time

from harness.lab import IMAGE, Lab, UnixConnection, why_no_lab
from harness.served import ServedLab, listener_of, resident_bytes

SERVICES = 1000
BATCH = 50
LISTINGS = 31
REQUIRED = {"create": 1, "list": 3}
MEMORY_LIMIT = 20  # MB
PASSES = 501
ADDED_LIMIT = 0.001  # seconds


def spec(number):
    return json.dumps({
        "Name": f"service{number}", "Labels": {"com.docker.stack.namespace": "bench"},
        "Mode": {"Replicated": {"Replicas": 0}},
        "TaskTemplate": {"ContainerSpec": {
            "Image": IMAGE, "Env": [f"VARIABLE_{i}=value {i}" for i in range(10)]}}})


def timed(connection, method, path, body=None):
    """The seconds until the last byte, and the answer. Parsing it is the client's own time."""
    start = time.perf_counter()
    connection.request(method, path, body, {"Content-Type": "application/json"})
    reply = connection.getresponse()
    answer = reply.read()
    seconds = time.perf_counter() - start
    assert reply.status < 300, answer
    return seconds, answer


def megabytes(socket):
    return resident_bytes(listener_of(socket)) / 1e6


def race(connections):
    """By case, the seconds of each contender."""
    created = [0] * len(connections)
    for first in range(0, SERVICES, BATCH):
        for who, connection in enumerate(connections):
            created[who] += sum(timed(connection, "POST", "/services/create", spec(number))[0]
                                for number in range(first, first + BATCH))
    results = {"create": created}
    for case, path in [("list", "/services"), ("list with status", "/services?status=1")]:
        times = [[] for _ in connections]
        for _ in range(LISTINGS):
            for who, connection in enumerate(connections):
                seconds, answer = timed(connection, "GET", path)
                assert len(json.loads(answer)) == SERVICES
                times[who].append(seconds)
        results[case] = [statistics.median(own) for own in times]
    return results


def pass_through(served):
    """By case, the median seconds directly and through berth serve, which reconnects as it must."""
    served.docker("network", "create", "-d", "overlay", "--attachable", "bench")
    served.docker("run", "-d", "--name", "bench", "--network", "bench", IMAGE)
    connections = [UnixConnection(served.socket(0)), UnixConnection(served.socket())]
    results = {}
    for case, path in [("list volumes", "/volumes"), ("list containers", "/containers/json"),
                       ("inspect a container", "/containers/bench/json")]:
        times = [[timed(each, "GET", path)[0] for each in connections] for _ in range(PASSES)]
        results[case] = [statistics.median(own) for own in zip(*times)]
    return results


def main():
    with Lab() as docker, ServedLab() as served:
        sockets = {"dockerd": docker.socket(), "berth serve": served.socket(),
                   "its Podman": served.socket(0)}
        empty = {name: megabytes(socket) for name, socket in sockets.items()}
        results = race([UnixConnection(docker.socket()), UnixConnection(served.socket())])
        full = {name: megabytes(socket) for name, socket in sockets.items()}
        passed = pass_through(served)

    print(f"{f'{SERVICES} services':20}{'dockerd':>12}{'berth serve':>14}{'ratio':>8}")
    for case, (theirs, ours) in results.items():
        print(f"{case:20}{theirs * 1000:9.1f} ms{ours * 1000:11.1f} ms{theirs / ours:8.1f}")
    for name in sockets:
        print(f"{name:20}{empty[name]:6.1f} MB when empty, and {full[name]:.1f} MB after")
    print(f"{'passed through':20}{'Podman':>12}{'berth serve':>14}{'added':>11}")
    for case, (direct, ours) in passed.items():
        print(f"{case:20}{direct * 1000:9.2f} ms{ours * 1000:11.2f} ms"
              f"{(ours - direct) * 1000:8.2f} ms")
    faults = [f"{case} must be {least} times as fast" for case, least in REQUIRED.items()
              if results[case][0] / results[case][1] < least]
    faults += [f"{case} must add under {ADDED_LIMIT * 1000:g} ms"
               for case, (direct, ours) in passed.items() if ours - direct >= ADDED_LIMIT]
    if empty["berth serve"] >= MEMORY_LIMIT:
        faults.append(f"it must idle under {MEMORY_LIMIT} MB")
    return "; ".join(faults) or None


if __name__ == "__main__":
    sys.exit(why_no_lab() or main())
