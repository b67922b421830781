"""berth exec, and the ways to a node's engine."""

import contextlib
import json
import random
import signal

import pytest

import shop
from harness.berth import Stack
from harness.certificates import make_certificates, tls_flags
from harness.cluster import Cluster
from harness.lab import Lab, eventually
from harness.needs import need_lab
from harness.proxy import Proxy
from harness.sshd import Sshd
from harness.terminal import Terminal

# More than all the buffers on the way.
BYTES = random.Random(0).randbytes(8 << 20)
WHERE = ["sh", "-c", "echo $NODE"]


def deploy_on_each_node(stack):
    shop.add_service(stack, environment={"NODE": "{{.Node.Hostname}}"}, stop_signal="SIGKILL",
                     deploy={"replicas": stack.lab.size, "placement": {"max_replicas_per_node": 1}})
    stack.apply("--detach")
    stack.await_running("app", stack.lab.size)


def run_in(stack, node, command, *options, **more):
    return stack.run("exec", stack.name, "app", "--node", node, *options, "--", *command, **more)


def assert_pipe_is_exact(stack, node, *options, **more):
    result = run_in(stack, node, ["sh", "-c", "cat; echo $NODE >&2; exit 7"], *options,
                    stdin=BYTES, encoding=None, status=7, **more)
    assert result.stderr == f"{node}\n".encode()
    assert len(result.stdout) == len(BYTES) and hash(result.stdout) == hash(BYTES)


@contextlib.contextmanager
def note_about(lab, hostname, **note):
    def write(labels):
        swarm = lab.api("GET", "/swarm")
        lab.api("POST", f"/swarm/update?version={swarm['Version']['Index']}",
                {**swarm["Spec"], "Labels": labels})

    [node] = [node["ID"] for node in lab.api("GET", "/nodes")
              if node["Description"]["Hostname"] == hostname]
    write({f"berth.node.{node}": json.dumps({"format": 1, **note})})
    try:
        yield
    finally:
        write({})


@pytest.mark.parametrize("arguments, complaint", [
    (["exec", "shop", "web"], 'and a command after "--"'),
    (["exec", "shop", "web", "sh"], 'and a command after "--"'),
    (["exec", "shop", "--", "sh"], "takes a stack, a service"),
    (["exec", "shop", "web", "--", ""], 'and a command after "--"'),
    (["exec", "shop", "web", "--", "cat", "\udcff"], "word 2 of the command is not UTF-8"),
    (["exec", "shop", "web", "--slot", "0", "--", "sh"], "--slot counts from 1"),
    (["exec", "shop", "web", "--user", "", "--", "sh"], "--user takes USER"),
    (["exec", "shop", "web", "--all", "--slot", "1", "--", "sh"], "do not go together"),
    (["task", "shop", "web", "--tty", "--", "sh"], "--tty needs a terminal"),
    (["logs", "--since", "yesterday", "shop"], "--since takes a duration such as 10m, or a time"),
])
def test_a_bad_command_line_is_refused_before_any_request(berth, arguments, complaint):
    assert complaint in berth.run(*arguments, status=1).stderr


def test_exec_on_any_node_by_a_cluster_file(mixed):
    shop.add_service(mixed, "idle", deploy={"replicas": 0})
    deploy_on_each_node(mixed)
    assert run_in(mixed, "node1", WHERE).stdout == "node1\n"
    tried = run_in(mixed, "node2", WHERE, status=1).stderr
    assert "node2" in tried and "there is none" in tried and "--cluster FILE" in tried
    assert "cannot read typo.yml" in run_in(mixed, "node2", WHERE, "--cluster", "typo.yml",
                                            status=1).stderr

    # A file whose names mislead still works, since the engines are asked who they are.
    mixed.write("swapped.yml", {"nodes": {"node2": {"host": mixed.lab.host(3), "role": "manager"},
                                          "other": {"host": mixed.lab.host(2)}}})
    assert run_in(mixed, "node2", WHERE, "--cluster", "swapped.yml").stdout == "node2\n"

    def everywhere(script, status):
        return mixed.run("exec", "--all", mixed.name, "app", "--", "sh", "-c", script,
                         status=status)

    partly = everywhere("echo $NODE", 1)
    assert partly.stdout.endswith(" | node1\n") and partly.stderr.count("cannot reach") == 2

    mixed.write("berth.yml", {"name": "acme", "cluster": mixed.cluster_file().name,
                              "stacks": {mixed.name: "stack.yml"}})
    assert_pipe_is_exact(mixed, "node3")
    result = everywhere(r"printf '%s\033[2J' $NODE; exit ${NODE#node}", 3)
    lines = dict(line.split(" | ") for line in result.stdout.splitlines())
    assert sorted(lines.values()) == [rf"node{node}\x1b[2J" for node in (1, 2, 3)]
    assert result.stderr.count("exited with status") == 3
    second = mixed.run("exec", mixed.name, "app", "--slot", "2", "--", *WHERE).stdout
    assert lines["app.2"].startswith(second.strip())

    words = ["", "a b", "$HOME", "`id`", "*", "--help", "--", "ü\n"]
    printed = run_in(mixed, "node2", ["printf", "<%s>", *words]).stdout
    assert printed == "".join(f"<{word}>" for word in words)
    assert run_in(mixed, "node2", ["id", "-u"], "--user", "12:34").stdout == "12\n"
    assert run_in(mixed, "node2", ["head", "-c", "3"], stdin="y" * (8 << 20)).stdout == "yyy"
    assert run_in(mixed, "node2", ["cat"], prefix=["sh", "-c", '"$@" <&-', "sh"]).stdout == ""

    def refusal(service, *options):
        return mixed.run("exec", mixed.name, service, *options, "--", "ls", status=1).stderr

    assert 'did you mean "app"?' in refusal("apq")
    assert "has no running task: it has 0 replicas" in refusal("idle")
    assert "no such task running; it has app.1 on node" in refusal("app", "--slot", "4")

    def offered(*words):
        return mixed.run("--complete", *words).stdout.split()

    assert offered("apply", "") == offered("logs", mixed.name)[:1] == [mixed.name]
    assert offered("exec", mixed.name, "") == ["app", "idle"]
    assert offered("exec", "--node", "") == ["node1", "node2", "node3"]
    assert offered("scale", mixed.name, "app=2", "") == ["app", "idle"]
    assert offered("cluster", "drain", "") == ["node1", "node2", "node3"]
    assert offered("logs", mixed.name, "--task", "") == ["app.1", "app.2", "app.3"]


def test_exec_that_is_cut_short_never_passes_for_success(stack, proxy):
    deploy_on_each_node(stack)
    with stack.start("exec", stack.name, "app", "--", "yes") as process:
        process.stdout.close()
        assert process.wait() == 128 + signal.SIGPIPE and not process.stderr.read()
    with stack.start("exec", stack.name, "app", "--", "sh", "-c", "echo; cat") as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130 and "may still run" in process.stderr.read()
    with open("/dev/full", "w") as full:
        assert "No space left" in run_in(stack, "node1", WHERE, stdout=full, status=1).stderr

    half_a_frame = b"HTTP/1.1 101 UPGRADED\r\n\r\n\1\0\0\0\0\0\0\x09half"
    refused = b'HTTP/1.1 409 No\r\nContent-Length: 23\r\n\r\n{"message":"is paused"}'
    for reply, complaint in [(half_a_frame, "ended early"), (refused, "error: is paused"),
                             (b"hello\r\n\r\n", "does not answer like"), (None, "was closed")]:
        proxy.handle = lambda asked: reply if "/start" in asked.path else proxy.forward(asked)
        assert complaint in run_in(stack, "node1", WHERE, "-H", proxy.host, status=1).stderr


def test_a_terminal_through_sshd_and_what_the_swarm_is_trusted_with(mixed):
    lab = mixed.lab
    deploy_on_each_node(mixed)
    with Sshd(lab, mixed.directory / "sshd") as sshd:
        manager, second = sshd.add_node(1), sshd.add_node(2)
        sshd.add_node(3, "AllowUsers root@192.0.2.11")  # only by way of the manager
        there = {"prefix": lab.inside, "env": {"PATH": sshd.path, "DOCKER_HOST": manager}}
        assert_pipe_is_exact(mixed, "node3", **there)

        with Terminal(mixed, "exec", mixed.name, "app", "--node", "node2", "--", "sh",
                      **there) as terminal:
            terminal.expect("# ")
            terminal.type("echo $NODE $(stty size)\r")
            terminal.expect("node2 24 80")
            terminal.resize(50, 132)
            eventually(lambda: terminal.type("stty size\r") or terminal.shows("50 132"), "the size")
            terminal.type("sh -c 'echo as$((0))leep; exec sleep 999'\r")
            terminal.expect("as0leep")
            terminal.type("\x03")  # reaches the container, and not berth
            eventually(lambda: terminal.type("echo was $?\r") or terminal.shows("was 130"), "^C")
            terminal.type("exit 5\r")
            assert terminal.process.wait() == 5
            assert terminal.mode == terminal.initial_mode

        def by_note(manager, status=0, **note):
            with note_about(lab, "node2", **note):
                result = run_in(mixed, "node2", WHERE, "-H", manager, status=status, **there)
            return result.stderr or result.stdout

        sshd.known_hosts.write_text("")
        mark = mixed.directory / "mark"
        ssh = {"host_key": sshd.host_key, "options": {"ProxyCommand": f"touch {mark}"}}
        by_tcp = "tcp://192.0.2.11:2375"
        assert by_note(by_tcp, host=second, ssh=ssh) == "node2\n" and not mark.exists()
        assert by_note(lab.host(), host=lab.host(2)) == "node2\n"
        assert "is not this node's" in by_note(by_tcp, 1, host="tcp://192.0.2.13:2375")
        with Proxy(lab.socket(2)) as local:
            assert "it names a socket" in by_note(by_tcp, 1, host=local.host)
        assert not local.requests


def test_tls_by_the_note_of_cluster_apply_and_then_a_node_that_is_down(tmp_path):
    need_lab()
    make_certificates(tmp_path / "tls")
    with Lab(2, dockerd_flags=tls_flags(tmp_path / "tls"), form=False) as lab:
        cluster = Cluster(tmp_path, lab)
        for node, role in [(1, "manager"), (2, "worker")]:
            cluster.add(node, role, host=f"tcp://192.0.2.1{node}:2375", tls="tls")
        cluster.apply(prefix=lab.inside)
        stack = Stack(tmp_path, lab)
        shop.add_service(stack, "talks", command="sh -c 'echo hello; exec sleep 9999'",
                         stop_signal="SIGKILL", deploy={"mode": "global"})
        deploy_on_each_node(stack)
        stack.await_running("talks", 2)

        # The note's folder is not used: on another operator's machine it is somewhere else.
        (tmp_path / "tls").rename(tmp_path / "mine")
        assert_pipe_is_exact(stack, "node2", prefix=lab.inside, env={
            "DOCKER_HOST": "tcp://192.0.2.11:2375", "DOCKER_TLS_VERIFY": "1",
            "DOCKER_CERT_PATH": str(tmp_path / "mine")})

        lab.stop(2)
        result = stack.verb("logs", status=1)
        assert result.stdout == "talks.node1 | hello\n"
        assert result.stderr.startswith("berth: warning: node2: this node is down")
        assert result.stderr.count("\n") == 1
        assert stack.verb("logs", "--task", "talks.node1").stdout == result.stdout
