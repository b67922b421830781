"""Reaching an engine, and what happens when it misbehaves."""

import base64
import json
import os
import re
import shutil
import threading
import time

import pytest

import shop
from harness.berth import Stack
from harness.certificates import make_certificates, tls_flags
from harness.lab import IMAGE, PRIVATE_REGISTRY, Lab, eventually
from harness.needs import need_lab
from harness.proxy import Proxy, Reply
from harness.sshd import Sshd

PING = Reply(200, b"OK", [("Api-Version", "1.41")])


def test_tls_by_environment_and_by_context(tmp_path):
    need_lab()
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    make_certificates(ours)
    make_certificates(theirs)
    with Lab(dockerd_flags=tls_flags(ours), form=False) as lab:
        stack = Stack(tmp_path, lab)
        shop.fill_idle(stack)
        assert "is not a swarm manager; run" in stack.command("plan", status=1).stderr
        lab.docker("swarm", "init", "--advertise-addr", "192.0.2.11")

        def plan(status, **env):
            return stack.command("plan", status=status, prefix=lab.inside,
                                 env={"DOCKER_HOST": "tcp://192.0.2.11:2375", **env})

        assert "to create" in plan(0, DOCKER_TLS_VERIFY="1", DOCKER_CERT_PATH=str(ours)).stdout
        assert "needs TLS" in plan(1).stderr
        assert "certificate" in plan(1, DOCKER_TLS_VERIFY="1", DOCKER_CERT_PATH=str(theirs)).stderr

        client = {"DOCKER_CONFIG": str(tmp_path / ".docker")}
        lab.docker("context", "create", "remote", "--docker", "host=tcp://192.0.2.11:2375,"
                   f"ca={ours}/ca.pem,cert={ours}/cert.pem,key={ours}/key.pem", env=client)
        stack.apply("--context", "remote", prefix=lab.inside)
        assert stack.names("services") == ["db", "web", "worker"]
        assert plan(0, DOCKER_HOST=None, DOCKER_CONTEXT="remote").stdout == "No changes.\n"
        lab.docker("context", "use", "remote", env=client)
        assert plan(0, DOCKER_HOST=None).stdout == "No changes.\n"
        assert 'no Docker context "x"' in plan(1, DOCKER_HOST=None, DOCKER_CONTEXT="x").stderr


def test_ssh_uses_one_connection_and_checks_the_host_key(stack):
    shop.fill_idle(stack)
    for number in range(20):
        shop.add_service(stack, f"app{number}", deploy={"replicas": 0})
    with Sshd(stack.lab, stack.directory / "sshd") as sshd:
        options = {"prefix": stack.lab.inside, "env": {"PATH": sshd.path}}
        stack.apply("-H", sshd.url, **options)
        assert len(stack.names("services")) == 23
        assert sshd.log.count("Accepted publickey") == 1

        sshd.known_hosts.write_text("")
        errors = stack.apply("-H", sshd.url, status=1, **options).stderr
        assert "Host key verification failed" in errors


@pytest.mark.parametrize("host, message", [
    ("ssh://-oProxyCommand=x", "an SSH address is"),
    ("ssh://a;b", "an SSH address is"),
    ("ssh://me:marked@host", "cannot hold a password"),
    ("http://host", "is not an engine's address"),
    ("", "--host is empty"),
    ("unix:///nonexistent/docker.sock", "(No such file or directory); check that Docker runs"),
])
def test_a_bad_address_gets_a_sentence(berth, host, message):
    errors = berth.run("-H", host, "destroy", "shop", status=1).stderr
    assert message in errors and "marked" not in errors


@pytest.mark.parametrize("ping, lists, message", [
    (b"SSH-2.0-OpenSSH\r\n", None, "does not answer like a Docker engine"),
    (Reply(200, b"<html>"), None, "it names no API version"),
    (Reply(200, b"OK", [("Api-Version", "1.40")]), None, "upgrade it to Docker 20.10"),
    (PING, Reply(200, b"[{"), "its reply is not JSON"),
    (PING, Reply(200, b'[{"ID": 1}]'), "is not one"),
    (PING, Reply(200, b""), "is not one"),
    (PING, Reply(502, b"<html>"), "HTTP status 502"),
    (PING, Reply(500, b'{"message": "\\u001b[2Jdisk full"}'), r"its log: \x1b[2Jdisk full"),
    (PING, None, "cannot reach the Docker engine"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_nonsense_gets_a_sentence_and_still_one_json_object(berth, ping, lists, message):
    berth.write("stack.yml", {"services": {"a": {"image": "a"}}})
    with Proxy() as engine:
        engine.handle = lambda request: ping if request.path == "/_ping" else lists
        result = berth.run("plan", "--json", "-H", engine.host, "shop", status=1)
    assert message in result.stderr
    assert [problem["severity"] for problem in json.loads(result.stdout)["problems"]] == ["error"]


def test_a_request_has_a_deadline(berth):
    over = threading.Event()
    with Proxy() as engine:
        engine.handle = lambda request: PING if request.path == "/_ping" else over.wait() and None
        result = berth.run("destroy", "-H", engine.host, "--request-timeout", "2s", "a", status=1)
        over.set()
    assert "no answer in 2s" in result.stderr


def test_a_newer_engine_is_spoken_to_in_its_own_version(stack, proxy):
    """The stand-in has a field that berth does not know, which must survive an update."""
    def newer(request):
        if request.path == "/_ping":
            return Reply(200, b"OK", [("Api-Version", "1.77")])
        assert request.target.startswith("/v1.77/")
        request.target = request.path
        reply = proxy.forward(request)
        reply.body = reply.body.replace(b'"ContainerSpec":{', b'"ContainerSpec":{"Novel":7,')
        return reply

    app = shop.add_service(stack, deploy={"replicas": 0})
    stack.apply()
    proxy.handle = newer
    assert stack.changes("-H", proxy.host) == {}
    app["user"] = "nobody"
    stack.apply("-H", proxy.host)
    [update] = [request for request in proxy.writes if request.path.startswith("/services")]
    assert json.loads(update.body)["TaskTemplate"]["ContainerSpec"]["Novel"] == 7


def test_a_field_that_the_engine_would_drop_is_reported(stack):
    old = {"env": {"DOCKER_API_VERSION": "1.41"}}
    app = shop.add_service(stack, deploy={"replicas": 0}, oom_score_adj=5,
                           healthcheck={"test": "true", "start_interval": "1s"})
    warnings = stack.apply(**old).stderr
    assert re.search(r"stack.yml:\d+:\d+: warning: .* drop healthcheck.start_interval", warnings)
    assert "would drop oom_score_adj" in warnings
    assert stack.changes(**old) == {}

    stack.file["volumes"] = {"data": {}}
    app["volumes"] = [{"type": "volume", "source": "data", "target": "/d",
                       "volume": {"subpath": "a"}}]
    assert "would drop volume.subpath" in stack.apply(status=1, **old).stderr


def test_reads_do_not_grow_with_the_stack(stack, proxy):
    shop.fill_idle(stack)
    counts = []
    for size in (1, 40):
        for number in range(size):
            shop.add_service(stack, f"app{number}", deploy={"replicas": 0})
        stack.apply()
        proxy.requests.clear()
        stack.apply("-H", proxy.host)
        counts.append(len(proxy.requests))
        assert proxy.writes == []
    assert counts[0] == counts[1]


def test_the_engine_lists_its_services_while_a_large_file_loads(stack, proxy):
    def lists():
        return [request.path for request in proxy.requests].count("/services")

    app = shop.add_service(stack, deploy={"replicas": 0})
    stack.file["x-padding"] = "x" * 20000
    stack.apply()
    assert stack.changes("-H", proxy.host) == {} and lists() == 1

    os.mkfifo(stack.directory / "slow.env")
    with stack.start("plan", "--json", "-H", proxy.host, "--env-file", "slow.env", "-c",
                     "stack.yml", stack.name) as process:
        eventually(lambda: lists() == 2 and not proxy.unanswered, "the list of services")
        stack.lab.api("DELETE", f"/services/{stack.name}_app")
        time.sleep(5)
        (stack.directory / "slow.env").write_text("A=1\n")
        [change] = json.loads(process.communicate(timeout=60)[0])["changes"]
    assert change["action"] == "create" and lists() == 3, "an old list must not be used"

    app["imgae"] = "x"
    for host in (proxy.host, "unix:///nowhere"):
        errors = stack.command("plan", "-H", host, status=1).stderr
        assert "imgae" in errors and "engine" not in errors
    del app["imgae"]
    assert "cannot reach" in stack.command("plan", "-H", "unix:///nowhere", status=1).stderr


@pytest.mark.parametrize("arrives", [False, True], ids=["request lost", "reply lost"])
def test_a_write_in_doubt_is_checked_and_happens_once(stack, proxy, arrives):
    seen = set()

    def lose_each_write_once(request):
        key = (request.method, request.path, request.body)
        if request.method == "GET" or key in seen:
            return proxy.forward(request)
        seen.add(key)
        return proxy.forward(request) and b"HTTP/1.1 200" if arrives else Reply(500, b"")

    proxy.handle = lose_each_write_once
    shop.fill_idle(stack)
    job = shop.add_service(stack, "job", deploy={"mode": "replicated-job", "replicas": 0})
    stack.apply("-H", proxy.host)
    job["user"] = "nobody"
    stack.apply("-H", proxy.host)
    assert stack.service("job")["JobStatus"]["JobIteration"]["Index"] == 1
    assert stack.changes() == {}
    stack.run("destroy", "--yes", "-H", proxy.host, stack.name)
    assert stack.versions() == {}


def test_a_proxy_that_limits_requests_is_waited_for(stack, proxy):
    def creations():
        return [request.path for request in proxy.writes].count("/services/create")

    def limit_once(request):
        if request.path == "/services/create" and creations() == 1:
            return Reply(429, b"slow down", [("Retry-After", "1")])
        return proxy.forward(request)

    shop.add_service(stack, deploy={"replicas": 0})
    proxy.handle = limit_once
    stack.apply("-H", proxy.host)
    assert creations() == 2
    assert stack.changes() == {}
    for status, message in {429: "limits your requests", 308: "redirects"}.items():
        proxy.handle = lambda _: Reply(status, b"", [("Location", "/elsewhere")])
        assert message in stack.apply("-H", proxy.host, status=1).stderr


def test_a_change_by_someone_else_is_not_overwritten(stack, proxy):
    def meddle(request):
        if request.path.startswith("/services/") and "/update" in request.path:
            stack.lab.docker("service", "update", "-d", "--user", "them", stack.full("app"))
        return proxy.forward(request)

    app = shop.add_service(stack, deploy={"replicas": 0})
    stack.apply()
    app["hostname"] = "ours"
    proxy.handle = meddle
    errors = stack.apply("-H", proxy.host, status=1).stderr
    assert "someone else has changed it" in errors and "1 change was not made" in errors
    assert stack.container_spec("app")["User"] == "them"


def test_secrets_and_environment_values_are_not_shown(stack):
    shop.fill_idle(stack)
    stack.services["db"]["logging"] = {"driver": "splunk", "options": {"splunk-token": "marked"}}
    stack.file["volumes"]["data"] = {"driver_opts": {"o": "password=marked"}}
    for result in (stack.command("plan"), stack.command("plan", "--json"), stack.apply()):
        assert "marked" not in result.stdout + result.stderr
    stack.services["web"]["environment"][0] = "MODE=marked-two"
    stack.write("password", "marked-password-two")
    shown = stack.command("plan", "--show-env").stdout
    assert "MODE: marked-value -> marked-two" in shown and "marked-password" not in shown


def test_credentials_from_the_config_and_from_a_helper(stack):
    shop.add_service(stack, image=IMAGE.replace("192.0.2.1:5000", PRIVATE_REGISTRY))
    assert "cannot look up" in stack.command("plan").stderr

    auth = base64.b64encode(b"lab:lab-password").decode()
    stack.write(".docker/config.json",
                json.dumps({"auths": {f"https://{PRIVATE_REGISTRY}/v2/": {"auth": auth}}}))
    assert stack.plan("--with-registry-auth")["problems"] == []

    stack.write(".docker/config.json", json.dumps({"credHelpers": {PRIVATE_REGISTRY: "lab"}}))
    errors = stack.apply("--with-registry-auth", status=1).stderr
    assert "docker-credential-lab is not installed" in errors

    stack.write("bin/docker-credential-lab", f"""#!/bin/sh
        [ "$1 $({shutil.which('cat')})" = "get {PRIVATE_REGISTRY}" ] &&
        echo '{{"Username": "lab", "Secret": "lab-password"}}'""").chmod(0o755)
    result = stack.apply("--with-registry-auth", env={"PATH": str(stack.directory / "bin")})
    assert "lab-password" not in result.stdout + result.stderr
    assert len(stack.running("app")) == 1
    assert "@sha256:" in stack.container_spec("app")["Image"]
