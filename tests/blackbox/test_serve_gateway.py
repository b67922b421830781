"""Containers, images, volumes and events on the same socket as the swarm."""

import contextlib
import hashlib
import io
import json
import os
import shutil
import socket
import tarfile
import time

import pytest

import everyday
import shop
from harness.lab import IMAGE, UnixConnection, eventually
from harness.needs import THOROUGH, need_tool
from harness.served import SOCKET_AND_CURL, fetch, listener_of, resident_bytes


@pytest.fixture
def swarm(served):
    return served


@pytest.fixture
def box(stack):
    """A running container that is not a task."""
    stack.lab.docker("run", "-d", "--name", stack.name, IMAGE)
    yield stack.name
    stack.lab.docker("rm", "-f", stack.name)


def test_everyday_commands(stack):
    everyday.check_commands(stack)


def test_compose_up(stack):
    everyday.check_compose_up(stack)


def test_a_container_joins_and_leaves_the_swarms_networks(stack, box):
    docker, api = stack.lab.docker, stack.lab.api

    def refusal(*arguments):
        return docker(*arguments, check=False).stderr

    def networks():
        return api("GET", f"/containers/{box}/json")["NetworkSettings"]["Networks"]

    with stack.lab.tidied():
        docker("network", "create", "-d", "overlay", "closed")
        docker("network", "create", "local")
        docker("network", "create", "-d", "overlay", "--attachable", "open")
        network = api("GET", "/networks/open")["Id"]
        assert "already exists" in refusal("network", "create", "-d", "overlay", "local")
        assert "already exists" in refusal("network", "create", "open")
        assert "not manually attachable" in refusal("create", "--network", "closed", IMAGE)
        assert "not manually attachable" in refusal("network", "connect", "closed", box)

        docker("network", "connect", network[:12], box)
        assert networks()["open"]["NetworkID"] == network
        [attached] = api("GET", "/networks/open")["Containers"].values()
        assert attached["Name"] == box
        assert "berth-" not in docker("network", "ls").stdout
        assert f"in use by the container {box}" in refusal("network", "rm", "open")
        docker("network", "disconnect", "open", box)
        assert "open" not in networks()

        # A stopped container does not hold the network, and must outlive it.
        docker("network", "connect", "open", box)
        docker("stop", box)
        docker("network", "rm", "open")
        eventually(lambda: network not in docker("network", "ls", node=0).stdout, "no bridge")
        assert len(networks()) == 1


def test_large_streams_pass_both_ways_in_bounded_memory(served, box):
    size, server = 64 << 20, listener_of(served.socket())
    data, archive = os.urandom(1 << 20) * (size >> 20), io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        member = tarfile.TarInfo("large")
        member.size = size
        tar.addfile(member, io.BytesIO(data))
    before = resident_bytes(server)

    with contextlib.closing(UnixConnection(served.socket())) as client:
        client.request("PUT", f"/containers/{box}/archive?path=/tmp", archive.getvalue())
        assert client.getresponse().status == 200
    with contextlib.closing(UnixConnection(served.socket())) as client:
        client.request("GET", f"/containers/{box}/archive?path=/tmp/large")
        with tarfile.open(fileobj=client.getresponse(), mode="r|") as tar:
            content = tar.extractfile(tar.next())
            start = content.read(1)
            assert served.api("GET", "/services") is not None
            assert resident_bytes(server) - before < size / 4
            assert hashlib.md5(start + content.read()).digest() == hashlib.md5(data).digest()


def test_a_connection_goes_on_from_the_swarm_to_the_runtime_and_never_back(served):
    def exchange(requests):
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(60)
            connection.connect(str(served.socket()))
            connection.sendall(requests)
            with connection.makefile("rb") as answers:
                return answers.read()

    create = (b"POST /configs/create HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"
              b'8;a=b\r\n{"Name":\r\n1A\r\n"chunked", "Data": "eA=="}\r\n0\r\n\r\n')
    remove = b"DELETE /configs/chunked HTTP/1.1\r\n\r\n"
    refused_upgrade = (b"POST /containers/none/attach?stdout=1 HTTP/1.1\r\nHost: a\r\n"
                       b"Connection: Upgrade\r\nUpgrade: tcp\r\n\r\n")
    first, *answers = exchange(create + remove + refused_upgrade).split(b"HTTP/1.1 ")
    assert not first and [int(answer[:3]) for answer in answers] == [201, 204, 404]
    assert [b"Connection: close" in answer for answer in answers] == [False, False, True]


def test_a_client_that_leaves_frees_its_stream(served, box):
    def sockets():
        folder = f"/proc/{listener_of(served.socket())}/fd"
        return len(os.listdir(folder))

    before = sockets()
    for method, path in [("GET", "/events"), ("GET", f"/containers/{box}/stats"),
                         ("POST", f"/containers/{box}/wait?condition=removed")]:
        clients = [UnixConnection(served.socket()) for _ in range(10)]
        replies = [client.request(method, path) or client.getresponse() for client in clients]
        assert {reply.status for reply in replies} == {200}
        for each in replies + clients:
            each.close()
    eventually(lambda: sockets() < before + 5, "the streams to be closed")


def test_events_tell_of_services_and_of_their_containers(stack):
    def summary(event):
        details = {key: value for key, value in event["Actor"]["Attributes"].items()
                   if key.startswith(("replicas.", "availability."))}
        return event["Type"], event["Action"], *(f"{key}={details[key]}" for key in sorted(details))

    began, name = time.time(), stack.full("app")
    with contextlib.closing(UnixConnection(stack.lab.socket())) as live:
        live.request("GET", '/events?filters={"event":{"start":true},"container":["%s"]}' % name)
        stream = live.getresponse()
        shop.add_service(stack)
        stack.docker_deploy()
        assert json.loads(stream.readline())["Actor"]["Attributes"]["name"].startswith(f"{name}.1.")
        stream.close()
    stack.lab.docker("service", "scale", "-d", f"{name}=0")
    for availability in ("pause", "active"):
        stack.lab.set_availability("node1", availability)
    for kind in ("secret", "config"):
        stack.lab.docker(kind, "create", name, "-", input="marked")
    for kind in ("secret", "config", "service"):
        stack.lab.docker(kind, "rm", name)

    seen = everyday.events(stack.lab, began, "scope=swarm")
    assert [summary(event) for event in seen] == [
        ("service", "create"), ("service", "update", "replicas.new=0", "replicas.old=1"),
        ("node", "update", "availability.new=pause", "availability.old=active"),
        ("node", "update", "availability.new=active", "availability.old=pause"),
        ("secret", "create"), ("config", "create"),
        ("secret", "remove"), ("config", "remove"), ("service", "remove")]
    assert {event["Actor"]["Attributes"]["name"] for event in seen} == {name, "node1"}


def test_info_counts_what_is_there_now(served, box):
    def counts(node):
        return {name: count for name, count in served.api("GET", "/info", node=node).items()
                if name.startswith(("Containers", "Images"))}

    served.docker("pause", box)
    # The containers of earlier tests may still be going.
    eventually(lambda: counts(1) == counts(0), "Podman's own counts")
    assert counts(1)["ContainersPaused"] == 1
    served.docker("unpause", box)


def test_traefik_finds_services_through_the_socket_and_routes_to_them(stack):
    need_tool("traefik")
    stack.services["proxy"] = {
        "image": IMAGE, "ports": ["8080:80"],
        "volumes": [*SOCKET_AND_CURL, f"{os.path.realpath(shutil.which('traefik'))}:/traefik:ro"],
        "command": ["/traefik", "--global.checknewversion=false", "--entrypoints.web.address=:80",
                    "--providers.swarm.exposedbydefault=false",
                    "--providers.swarm.refreshseconds=1"]}
    stack.services["web"] = {
        "image": IMAGE, "environment": {"SLOT": "{{.Task.Slot}}"},
        "command": "sh -c 'echo $$SLOT >/www/index.html; exec httpd -f -h /www'",
        "deploy": {"replicas": 2, "labels": {
            "traefik.enable": "true", "traefik.http.routers.web.rule": "PathPrefix(`/`)",
            "traefik.http.services.web.loadbalancer.server.port": "80"}}}
    stack.apply()

    def answers():
        with contextlib.suppress(ConnectionError):
            return {fetch(stack.lab, 8080) for _ in range(4)}

    eventually(lambda: answers() == {"1", "2"}, "answers from both replicas")


# Traefik takes longer to install than to test.
test_traefik_finds_services_through_the_socket_and_routes_to_them.__test__ = THOROUGH
