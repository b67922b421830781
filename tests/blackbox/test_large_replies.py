"""Replies that are larger than what berth keeps of them. A proxy enlarges the real engine's."""

import json
import sys

import shop
from harness.berth import STRICT
from harness.proxy import Reply


def peak_megabytes(stack, *arguments):
    """Of a command that must succeed. A child of this large process would start with its peak."""
    report = ("import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
              "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)")
    env = {"ASAN_OPTIONS": STRICT["ASAN_OPTIONS"] + ":quarantine_size_mb=1"}
    said = stack.run(*arguments, env=env, prefix=[sys.executable, "-c", report]).stdout
    return int(said.split()[-1])


def test_a_plan_keeps_only_the_content_of_the_configs_that_it_needs(stack, proxy):
    shared = stack.full("shared")
    shop.add_service(stack, configs=["own", "shared"], deploy={"replicas": 0})
    stack.file["configs"] = {"own": {"content": "a"}, "shared": {"name": shared, "content": "b"}}
    strangers = []

    def enlarge(request):
        reply = proxy.forward(request)
        if request.path == "/configs":
            reply.body = b"[" + b"".join(strangers) + reply.body[1:]
        return reply

    with stack.lab.tidied():
        stack.lab.api("POST", "/configs/create", {"Name": shared, "Data": "Yg=="})
        stack.apply("--detach")
        proxy.handle = enlarge
        plan = ["plan", "--detailed-exitcode", "-c", "stack.yml", "-H", proxy.host, stack.name]
        before = peak_megabytes(stack, *plan)
        strangers += (b'{"ID":"%d","Spec":{"Name":"c%d","Data":"%s"}},' % (n, n, b"eA==" * 250000)
                      for n in range(60))
        assert peak_megabytes(stack, *plan) < before + 30
        del strangers[1:]
        configs = json.loads(stack.run("snapshot", "-H", proxy.host).stdout)["configs"]
        assert all(config["Spec"]["Data"] for config in configs)


def test_long_logs_are_sorted_through_a_temporary_file(stack, proxy):
    shop.add_service(stack, deploy={"replicas": 0})
    stack.apply("--detach")
    times = [*range(1, 50, 2), *range(0, 50, 2)]
    lines = "".join(f"2024-01-01T00:00:{second:02}.000000000Z com.docker.swarm.task.id=t "
                    f"{second} {'x' * 100000}\n" for second in times).encode()
    proxy.handle = lambda request: (Reply(200, lines) if "/logs" in request.path
                                    else proxy.forward(request))
    spill = stack.directory / "spill"
    logs = ["logs", "-H", proxy.host]
    assert "set TMPDIR" in stack.verb(*logs, status=1, env={"TMPDIR": str(spill)}).stderr
    spill.mkdir()
    printed = stack.verb(*logs, env={"TMPDIR": str(spill)}).stdout.splitlines()
    assert [int(line.split()[2]) for line in printed] == sorted(times)
    assert not any(spill.iterdir())
