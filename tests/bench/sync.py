"""
Times berth sync on the project of 20 stacks, and watches its memory. Arguments pick the cases whose
names contain one of them.
"""

import json
import re
import socket
import statistics
import subprocess
import sys
import time
from pathlib import Path

from bench import seconds
from bench.project import LISTS, project_of
from harness.lab import eventually, why_no_lab
from harness.proxy import Proxy
from harness.sync import HOOK_SECRET, Daemon, git

FLOOR_LIMIT = 2
HOOK_LIMIT = 1  # second
MEMORY_LIMIT, GROWTH_LIMIT = 40, 1  # MB
PASSES, WARM_UP = 5000, 500
URL = "git://127.0.0.1/deploy.git"


def push(project):
    git(project.berth.directory, "add", "berth.yml", *project.stacks)
    git(project.berth.directory, "commit", "-qm", "a change")
    git(project.berth.directory, "push", "-q", "deploy.git", "main")


def floor(project):
    """git ls-remote, and then the lists, all at once."""
    lists = ["curl", "-f", "--no-progress-meter", "--parallel", "--parallel-immediate",
             "--unix-socket", project.lab.socket(), *(f"http://engine/{name}" for name in LISTS)]
    return seconds(lambda: [subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
                            for command in (["git", "ls-remote", URL, "HEAD"], lists)])


def resident(sync):
    status = Path(f"/proc/{sync.process.pid}/status").read_text()
    return [int(re.search(rf"{name}:\s+(\d+)", status)[1]) / 1024 for name in ("VmRSS", "VmHWM")]


def started(project, interval, host=None):
    directory = project.berth.directory
    log = directory / f"sync-{interval}.log"
    with log.open("w") as file:
        process = project.berth.start(
            "sync", "-H", host or project.host, "--data", "data", "--interval", interval,
            "--tag-interval", "24h", "--listen", "0", "--hook-secret-file",
            project.berth.write("secret", HOOK_SECRET), URL, stderr=file)
    return Daemon(process, log)


def stop(sync):
    sync.process.terminate()
    sync.process.communicate()


def count_quiet_requests(project):
    with Proxy(project.lab.socket()) as proxy:
        sync = started(project, "100ms", proxy.host)
        sync.await_passes()
        proxy.requests.clear()
        pulls = project.count(sync.await_passes)
        writes = len(proxy.writes)
        stop(sync)
    print(f"quiet passes: {writes} writes, {pulls} manifest GETs")
    if writes or pulls:
        yield "a quiet pass must send no write and no manifest GET"


def time_quiet_passes(project):
    def one_round():
        time.sleep(2.1)  # the listener keeps an answer for 2 s
        [own] = json.loads(sync.request("/status.json").text)["syncs"]
        return own["last_pass_seconds"], floor(project)

    sync = started(project, "1s")
    sync.await_passes()
    berth, least = map(statistics.median, zip(*(one_round() for _ in range(15))))
    stop(sync)
    print(f"a quiet pass: {berth * 1000:.0f} ms; the floor: {least * 1000:.0f} ms; "
          f"{berth / least:.2f} times")
    if berth >= FLOOR_LIMIT * least:
        yield f"a quiet pass must take under {FLOOR_LIMIT} times the floor"


def time_pushes(project):
    def one_push(number):
        project.berth.write("app0/app.conf", f"version {number}\n")
        push(project)
        passes, start = sync.passes, time.monotonic()
        sync.hook()
        while sync.log.count("app0: applying") <= number:
            time.sleep(0.005)
        taken = time.monotonic() - start
        eventually(lambda: sync.passes > passes, "the pass to end")
        return taken

    sync = started(project, "1h")
    eventually(lambda: sync.passes, "the first pass")
    taken = statistics.median(map(one_push, range(7)))
    print(f"from a hook to the apply: {taken * 1000:.0f} ms; "
          "memory then {:.0f} MB, at most {:.0f} MB".format(*resident(sync)))
    stop(sync)
    if taken >= HOOK_LIMIT:
        yield f"a push must be applied within {HOOK_LIMIT} s of its hook"


def watch_memory(project):
    def after(passes):
        while sync.passes < passes:
            time.sleep(2)
        return min(time.sleep(0.05) or resident(sync)[0] for _ in range(20))

    sync = started(project, "1ms")
    early, late = after(WARM_UP), after(WARM_UP + PASSES)
    print(f"memory: {early:.1f} MB, and {late:.1f} MB after {PASSES} more passes; "
          f"at most {resident(sync)[1]:.0f} MB")
    stop(sync)
    if late >= MEMORY_LIMIT or late - early > GROWTH_LIMIT:
        yield f"memory must stay flat, and under {MEMORY_LIMIT} MB"


CASES = count_quiet_requests, time_quiet_passes, time_pushes, watch_memory


def measure(words):
    with project_of(20) as project:
        directory = project.berth.directory
        git(directory, "init", "-qb", "main")
        git(directory, "init", "-qb", "main", "--bare", "deploy.git")
        push(project)
        project.apply()
        project.await_addresses()
        with subprocess.Popen([f"{git(directory, '--exec-path')}/git-daemon", "--export-all",
                               "--listen=127.0.0.1", f"--base-path={directory}"]) as server:
            try:
                eventually(lambda: socket.socket().connect_ex(("127.0.0.1", 9418)) == 0, "git")
                for case in CASES:
                    if not words or any(word in case.__name__ for word in words):
                        yield from case(project)
            finally:
                server.terminate()


if __name__ == "__main__":
    sys.exit(why_no_lab() or "\n".join(measure(sys.argv[1:])) or None)
