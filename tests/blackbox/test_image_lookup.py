"""Look-ups cost no pulls. A gateway before the lab's registry records requests and adds faults."""

import base64
import contextlib
import json
import re
import shutil
import socket
import ssl
import subprocess
import urllib.parse
import zlib
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness.certificates import make_certificates
from harness.images import ask_registry, push_copy
from harness.lab import PRIVATE_REGISTRY, REGISTRY, STACK_LABEL, eventually
from harness.server import serving
from harness.tofu import block, service

FROZEN = Path(__file__).parents[1] / "frozen"
LAB_ADDRESS, PRIVATE_ADDRESS = "192.0.2.1", "10.99.0.1"
OF_A_REGISTRY = {"Docker-Distribution-Api-Version": "registry/2.0"}
LOGIN = base64.b64encode(b"lab:lab-password").decode()


@dataclass
class Seen:
    by_berth: bool
    method: str
    path: str


class Gateway:
    """Each repository has the images of "box". `fault` may answer a request in its place."""

    def __init__(self):
        self.host, self.seen = None, []
        self.fault = lambda request, by_berth: None

    def answer(self, request):
        by_berth = request.headers["User-Agent"].startswith("berth/")
        self.seen.append(Seen(by_berth, request.command, urllib.parse.unquote(request.path)))
        accept = {"Accept": ", ".join(request.headers.get_all("Accept", []))}
        path = re.sub(r"^/v2/.+/(manifests|blobs)/", r"/v2/box/\1/", request.path)
        return self.fault(request, by_berth) or ask_registry(request.command, path, None, accept)

    def ask_for_tokens(self, most_scopes):
        """A token grants the first few of the scopes that it was asked for."""
        def guard(request, _):
            url = urllib.parse.urlsplit(request.path)
            if url.path == "/token":
                scopes = urllib.parse.parse_qs(url.query).get("scope", [])[:most_scopes]
                return 200, {}, json.dumps({"token": "|".join(["t", *scopes])}).encode()
            scope = "repository:%s:pull" % re.sub(r"^/v2/|/(manifests|blobs)/.*", "", url.path)
            granted = request.headers.get("Authorization", "").split("|")
            if scope in granted:
                return None
            if len(granted) > 1:  # as a registry that does not tell which repositories it has
                return 404, OF_A_REGISTRY, b""
            challenge = f'Bearer realm="http://{self.host}/token",service="lab",scope="{scope}"'
            return 401, {"WWW-Authenticate": challenge}, b""
        self.fault = guard

    def count(self, method, part, by_berth=(True, False)):
        return sum(seen.method == method and part in seen.path and seen.by_berth in by_berth
                   for seen in self.seen)

    @property
    def pulls(self):
        return self.count("GET", "/manifests/")


@pytest.fixture
def gateway(lab):
    gateway = Gateway()
    with lab.entered(), serving(gateway.answer, address=LAB_ADDRESS) as gateway.host:
        yield gateway


@pytest.fixture
def inside(lab):
    """Puts the test on the lab's network, where it also has PRIVATE_ADDRESS."""
    address = [PRIVATE_ADDRESS + "/32", "dev", "lo"]
    with lab.entered():
        subprocess.run(["ip", "address", "add", *address], check=True)
        yield
        subprocess.run(["ip", "address", "delete", *address], check=True)


@contextlib.contextmanager
def one_silent_connection():
    """Gives the variables for a proxy that never answers. berth must connect to it just once."""
    with socket.create_server((LAB_ADDRESS, 0)) as silent:
        yield dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), "http://%s:%d" % silent.getsockname())
        silent.setblocking(False)
        silent.accept()[0].close()
        with pytest.raises(BlockingIOError):
            silent.accept()


def add_services(stack, host, count, repository="box"):
    """Each has an image of its own. Returns their digests."""
    for number in range(count):
        stack.services[f"s{number}"] = {
            "image": f"{host}/{repository.format(number)}:{stack.name}-{number}",
            "deploy": {"replicas": 0}}
    return [push_copy(f"{stack.name}-{number}") for number in range(count)]


def start_cold(stack, gateway):
    shutil.rmtree(stack.directory / ".cache", ignore_errors=True)
    gateway.seen.clear()


def asked_engine(proxy):
    """How many images the manager was asked about, since the last call."""
    count = sum("/distribution/" in request.path for request in proxy.requests)
    proxy.requests.clear()
    return count


def list_as_insecure(proxy, host, **more):
    """Has the engine seem to have this registry in its settings."""
    def handle(request):
        reply = proxy.forward(request)
        if request.path == "/info":
            info = json.loads(reply.body)
            info["RegistryConfig"]["IndexConfigs"][host] = {"Secure": False, **more}
            reply.body = json.dumps(info).encode()
        return reply
    proxy.handle = handle


def test_a_digest_is_pulled_once_and_then_known_to_the_cache_and_the_swarm(stack, gateway):
    digests = add_services(stack, gateway.host, 3)
    stack.services["s1"]["platform"] = "linux/amd64"
    stack.services["s2"]["image"] += "@" + digests[2]
    stack.plan()
    assert gateway.pulls == 3
    gateway.seen.clear()
    stack.apply("--detach")
    assert gateway.pulls == 0
    assert [stack.container_spec(key)["Image"].split("@")[1] for key in stack.services] == digests

    # A revision that looks nothing up passes on what the one before knew.
    stack.services["s0"]["user"] = "nobody"
    stack.apply("--detach", "--resolve-image", "never")
    start_cold(stack, gateway)
    before = stack.versions()
    stack.apply()
    assert stack.versions() == before
    assert [(seen.by_berth, seen.method) for seen in gateway.seen] == [(True, "HEAD")] * 3

    del stack.services["s1"]["platform"]
    [change] = stack.plan()["changes"]
    assert "armv7l" in json.dumps(change["fields"])
    assert "linux/arm/v7" in stack.run("snapshot").stdout
    assert "platform: linux/amd64" in stack.verb("export").stdout
    assert gateway.pulls == 0

    moved = push_copy(f"{stack.name}-0", source="1")
    stack.apply("--detach")
    task = stack.service("s0")["Spec"]["TaskTemplate"]
    assert task["ContainerSpec"]["Image"].endswith(moved)
    assert task["Placement"]["Platforms"] == [{"Architecture": "amd64", "OS": "linux"}]
    assert gateway.pulls == 1


def test_a_stack_that_a_project_takes_in_needs_no_pull_afterwards(stack, gateway):
    add_services(stack, gateway.host, 2)
    stack.docker_deploy()
    stack.write("berth.yml", {"name": stack.name, "stacks": {stack.name: "stack.yml"}})
    services = stack.versions()
    stack.run("apply", "--yes")
    assert stack.versions().items() > services.items()
    start_cold(stack, gateway)
    stack.run("plan", "--detailed-exitcode")
    assert (gateway.count("HEAD", "/manifests/"), gateway.pulls) == (2, 0)


@pytest.mark.parametrize("sample", ["record-1-images.jsonl", "project-config-1.json"])
def test_frozen_facts_about_images_are_still_read(stack, gateway, sample):
    text = (FROZEN / sample).read_text().replace(REGISTRY, gateway.host)
    [image] = json.loads(text.splitlines()[0])["images"]
    if sample.startswith("record"):
        stack.store_record(1, zlib.compress(text.encode()))
    else:
        stack.lab.api("POST", "/configs/create", {
            "Name": f"berth.{stack.name}.project", "Data": base64.b64encode(text.encode()).decode(),
            "Labels": {STACK_LABEL: stack.name, "berth.format": "1", "berth.project": "frozen"}})
    gateway.fault = lambda *_: (200, {"Docker-Content-Digest": image.split("@")[1]}, b"")
    tag = f"{gateway.host}/box:frozen"
    facts = json.loads(stack.run("snapshot", "--image", tag).stdout)["images"][tag]
    assert facts["Platforms"] == ["linux/amd64", "linux/arm64", "linux/386", "linux/arm/v7"]
    assert gateway.pulls == 0


def test_the_platforms_of_a_service_are_not_taken_for_those_of_its_image(stack, gateway):
    add_services(stack, gateway.host, 1)
    stack.docker_deploy()
    service = stack.service("s0")
    service["Spec"]["TaskTemplate"]["Placement"]["Platforms"] = [
        {"OS": "linux", "Architecture": "amd64"}]
    stack.lab.api("POST", f"/services/{service['ID']}/update?version={service['Version']['Index']}",
                  service["Spec"])
    assert list(stack.changes()) == ["service s0"]


@pytest.mark.parametrize("most_scopes, tokens", [(100, 1), (1, 4)])
def test_one_token_serves_many_repositories_if_it_can(stack, gateway, most_scopes, tokens):
    add_services(stack, gateway.host, 4, repository="app{}")
    stack.services["twin"] = {**stack.services["s3"], "image": f"{gateway.host}/app3:multi"}
    stack.apply("--detach")
    gateway.ask_for_tokens(most_scopes)
    start_cold(stack, gateway)
    plan = stack.plan()
    assert (plan["changes"], plan["problems"]) == ([], [])
    assert (gateway.count("GET", "/token"), gateway.pulls) == (tokens, 0)


def test_a_tag_is_missing_only_if_the_manager_would_say_so(stack, gateway, proxy):
    def plan(status):
        return json.dumps(stack.plan("-H", proxy.host, status=status)["problems"])

    stack.services["app"] = {"image": f"{gateway.host}/box:none", "deploy": {"replicas": 0}}
    assert "the registry has no image" in plan(1)
    assert [seen.method for seen in gateway.seen] == ["HEAD"] and asked_engine(proxy) == 0

    stack.services["app"]["image"] = f"{gateway.host}/box:1"
    for headers, mirrors in [({}, []), (OF_A_REGISTRY, [f"http://{REGISTRY}/"])]:
        gateway.fault = lambda _, by_berth: by_berth and (404, headers, b"")
        list_as_insecure(proxy, gateway.host, Mirrors=mirrors)
        assert plan(0) == "[]" and asked_engine(proxy) == 1


@pytest.mark.parametrize("fault", [
    (503, {}, b""), (429, {}, b""), (200, {}, b""), (401, {"WWW-Authenticate": "Basic"}, b""),
    (200, {"Docker-Content-Digest": "sha256:" + "0" * 64}, b"")],
    ids=["down", "limit", "no-digest", "refusal", "other-digest"])
def test_a_registry_that_fails_drops_no_digest(stack, gateway, fault):
    [digest] = add_services(stack, gateway.host, 1)
    gateway.fault = lambda _, by_berth: by_berth and fault
    assert "warning" not in stack.apply("--detach").stderr
    platforms = stack.service("s0")["Spec"]["TaskTemplate"]["Placement"]["Platforms"]

    gateway.fault = lambda _, by_berth: fault if by_berth else (403, {}, b"")
    stack.services["s0"]["user"] = "nobody"
    assert "it is left as it is" in stack.apply("--detach").stderr
    assert stack.container_spec("s0")["Image"].endswith(digest)
    assert stack.service("s0")["Spec"]["TaskTemplate"]["Placement"]["Platforms"] == platforms


def test_a_silent_registry_is_waited_for_once(stack, gateway):
    add_services(stack, gateway.host, 3)
    with one_silent_connection() as variables:
        stack.apply("--detach", env=variables)
    assert all("@sha256:" in stack.container_spec(key)["Image"] for key in stack.services)


def test_a_password_is_used_and_a_private_image_is_known_as_such(stack, gateway, proxy):
    stack.write(".docker/config.json", json.dumps(
        {"auths": {host: {"auth": LOGIN} for host in (PRIVATE_REGISTRY, gateway.host)}}))
    add_services(stack, PRIVATE_REGISTRY, 2)
    stack.services["public"] = {"image": f"{gateway.host}/box:1", "deploy": {"replicas": 0}}
    for asked in (3, 0):
        problems = stack.plan("-H", proxy.host)["problems"]
        assert {problem["name"] for problem in problems} == {stack.full("s0"), stack.full("s1")}
        assert asked_engine(proxy) == asked


@contextlib.contextmanager
def registry_on_manager(stack):
    """The lab's images at the manager's own 127.0.0.1:5000. Gives a prefix for that machine."""
    lab = stack.lab
    there = [shutil.which("nsenter"), f"--net=/run/netns/lab-{lab.name}-1"]
    file = stack.write("registry.yml", {
        "version": 0.1, "http": {"addr": "127.0.0.1:5000"},
        "storage": {"filesystem": {"rootdirectory": str(lab.directory / "registry")}}})
    with subprocess.Popen([*there, "docker-registry", "serve", file], stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL) as process:
        try:
            eventually(lambda: not subprocess.call(
                [*there, "curl", "-s", "--noproxy", "*", "-o", "/dev/null", "127.0.0.1:5000"]),
                "the registry")
            yield [*there, "unshare", "--uts", "sh", "-c", 'hostname node1 && exec "$@"', "-"]
        finally:
            process.terminate()


def test_localhost_is_asked_only_on_the_managers_machine(stack, gateway, proxy):
    with registry_on_manager(stack) as on_manager:
        add_services(stack, "127.0.0.1:5000", 1)
        stack.apply("--detach")
        assert stack.changes("-H", proxy.host) == {} and asked_engine(proxy) == 1
        assert stack.changes("-H", proxy.host, prefix=on_manager) == {} and asked_engine(proxy) == 0


@pytest.mark.parametrize("address", ["127.0.0.1", PRIVATE_ADDRESS])
def test_a_name_that_may_be_another_host_here_gets_no_plain_request(stack, inside, proxy, address):
    def plan(route):
        return stack.command("plan", "-H", proxy.host, env={"BERTH_IMAGE_LOOKUP": route}).stderr

    seen = []
    with serving(lambda request: seen.append(request.command) or (503, {}, b""),
                 address=address) as host:
        list_as_insecure(proxy, host)
        stack.services["app"] = {"image": f"{host}/box:1", "deploy": {"replicas": 0}}
        assert "it is not pinned" in plan(None)
        assert "must be auto, direct or engine" in plan("direkt")
        assert seen == []
        plan("direct")
        assert seen == ["HEAD"]


def test_a_private_name_is_checked_over_verified_tls(stack, inside, proxy):
    keys = stack.directory / "keys"
    make_certificates(keys, PRIVATE_ADDRESS)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(keys / "server.pem", keys / "server-key.pem")
    gateway = Gateway()
    with serving(gateway.answer, tls, PRIVATE_ADDRESS) as host:
        stack.services["app"] = {"image": f"{host}/box:none", "deploy": {"replicas": 0}}
        for trusted, heads in [(None, 0), (keys / "ca.pem", 1)]:
            stack.plan("-H", proxy.host, env={"SSL_CERT_FILE": trusted})
            assert gateway.count("HEAD", "/manifests/") == heads and asked_engine(proxy)


def test_the_provider_pulls_a_digest_once_and_shares_what_it_learns(tofu, lab, gateway):
    tags = [f"provided{number}" for number in range(3)]
    digests = [push_copy(tag) for tag in tags]
    services = "".join(service(tag, image=f"{gateway.host}/box:{tag}") for tag in tags)
    gateway.ask_for_tokens(1)
    tofu.configure(services + "".join(
        block(f'data "docker_registry_image" "{tag}"', name=f"{gateway.host}/box:{tag}",
              insecure_skip_verify=True) for tag in tags)).run("plan")
    gateway.seen.clear()
    tofu.run("plan", "-parallelism=1")
    assert (gateway.count("GET", "/token"), gateway.pulls) == (2, 0)  # one for each kind of block

    tofu.apply()
    state = tofu.state()
    assert [state[f"data.docker_registry_image.{tag}"]["sha256_digest"] for tag in tags] == digests
    assert [lab.spec(tag)["TaskTemplate"]["ContainerSpec"]["Image"].split("@")[1]
            for tag in tags] == digests
    assert gateway.pulls == 0

    with one_silent_connection() as variables:
        tofu.configure(services.replace('"provided', '"new'))
        tofu.run("plan", "-parallelism=1", env=variables)
