"""The registry client, against real registries on this machine's loopback address.

A token service is the one part that the registry does not bring. Stand-ins inject the faults.
"""

import base64
import contextlib
import hashlib
import json
import os
import shutil
import socket
import ssl
import subprocess
import time
import urllib.parse
import urllib.request

import pytest

from harness.berth import STRICT
from harness.certificates import make_certificates
from harness.lab import eventually
from harness.manager import DRIVERS
from harness.needs import need
from harness.server import serving

pytestmark = pytest.mark.xdist_group("registry")

OCI = {"manifest": "application/vnd.oci.image.manifest.v1+json",
       "index": "application/vnd.oci.image.index.v1+json",
       "config": "application/vnd.oci.image.config.v1+json"}
DOCKER = {"manifest": "application/vnd.docker.distribution.manifest.v2+json",
          "index": "application/vnd.docker.distribution.manifest.list.v2+json",
          "config": "application/vnd.docker.container.image.v1+json"}
ARM = {"os": "linux", "architecture": "arm", "variant": "v7"}
LOGIN = base64.b64encode(b"user:hunter2").decode()
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def digest_of(data):
    return "sha256:" + hashlib.sha256(data).hexdigest()


@contextlib.contextmanager
def registry(home, tls=False, **settings):
    keys = {"tls": {"certificate": str(home / "ca.crt"), "key": str(home / "key")}} if tls else {}
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = probe.getsockname()
    host = "%s:%d" % address
    file = home / f"{address[1]}.yml"
    file.write_text(json.dumps({"version": "0.1", "http": {"addr": host, **keys}, **settings,
                                "storage": {"filesystem": {"rootdirectory": str(home / "data")}}}))

    def listens():
        with socket.socket() as client:
            return client.connect_ex(address) == 0

    with subprocess.Popen(["docker-registry", "serve", file], stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL) as process:
        try:
            eventually(listens, "the registry")
            yield host
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    need(None if shutil.which("docker-registry") else "`make lab` provides docker-registry")
    home = tmp_path_factory.mktemp("registry")
    subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test",
                    "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", home / "key",
                    "-out", home / "ca.crt"], check=True, capture_output=True)
    return home


@pytest.fixture(scope="module")
def plain(home):
    with registry(home) as host:
        yield host


def send(method, url, data=b"", media="application/octet-stream"):
    request = urllib.request.Request(url, data, {"Content-Type": media}, method=method)
    with DIRECT.open(request) as reply:
        return reply.headers


def push(host, media, document):
    data = json.dumps(document).encode()
    if "config" in media or "container.image" in media:
        upload = send("POST", f"http://{host}/v2/a/b/blobs/uploads/")["Location"]
        send("PUT", f"{upload}&digest={digest_of(data)}", data)
    else:
        send("PUT", f"http://{host}/v2/a/b/manifests/{digest_of(data)}", data, media)
    return {"mediaType": media, "digest": digest_of(data), "size": len(data)}


def push_image(host, types, platform):
    return push(host, types["manifest"], {"schemaVersion": 2, "mediaType": types["manifest"],
                                          "config": push(host, types["config"], platform),
                                          "layers": []})


@pytest.fixture(scope="module")
def image(plain):
    return push_image(plain, OCI, ARM)["digest"]


@pytest.fixture
def ask(berth):
    def ask(host, digest, *arguments, status=0, config=None, **env):
        berth.write(".docker/config.json", json.dumps(config or {}))
        result = subprocess.run(
            [DRIVERS / "registry", f"{host}/a/b@{digest}", *(arguments or ["insecure"])],
            env={**STRICT, "HOME": berth.directory, "PATH": f"{berth.directory}:{os.defpath}",
                 "XDG_RUNTIME_DIR": berth.directory / "run", **env},
            capture_output=True, text=True)
        assert result.returncode == status, result.stdout + result.stderr
        assert "hunter2" not in result.stdout and LOGIN not in result.stdout
        return result.stdout.strip()
    return ask


@pytest.mark.parametrize("types", [OCI, DOCKER], ids=["oci", "docker"])
def test_manifests_and_indexes_give_their_platforms(plain, ask, types):
    arm = push_image(plain, types, ARM)
    amd = push_image(plain, types, {"os": "linux", "architecture": "amd64"})
    entries = [{**arm, "platform": ARM}, amd,
               {**amd, "platform": {"os": "unknown", "architecture": "unknown"}}]
    index = push(plain, types["index"],
                 {"schemaVersion": 2, "mediaType": types["index"], "manifests": entries})
    assert ask(plain, arm["digest"]) == "linux/arm/v7"
    assert ask(plain, index["digest"]) == "linux/arm/v7 linux/amd64"
    assert "HTTP status 404" in ask(plain, digest_of(b""), status=1)


def test_only_an_insecure_registry_goes_without_verified_tls(home, plain, image, ask, tmp_path):
    assert "cannot reach the registry" in ask(plain, image, "secure", status=1)
    with registry(home, tls=True) as host:
        assert "certificate" in ask(host, image, "secure", status=1)
        assert ask(host, image, "insecure") == "linux/arm/v7"
        (tmp_path / host).mkdir()
        shutil.copy(home / "ca.crt", tmp_path / host)
        assert ask(host, image, "secure", tmp_path) == "linux/arm/v7"


def sign_token(home, scope):
    def encode(data):
        return base64.urlsafe_b64encode(data).rstrip(b"=")

    kind, name, actions = scope.split(":")
    certificate = "".join((home / "ca.crt").read_text().splitlines()[1:-1])
    parts = [{"typ": "JWT", "alg": "RS256", "x5c": [certificate]},
             {"iss": "test", "aud": "a service", "exp": int(time.time()) + 3600,
              "access": [{"type": kind, "name": name, "actions": [actions]}]}]
    signed = b".".join(encode(json.dumps(part).encode()) for part in parts)
    signature = subprocess.check_output(["openssl", "dgst", "-sha256", "-sign", home / "key"],
                                        input=signed)
    return (signed + b"." + encode(signature)).decode()


def test_a_token_is_got_with_a_password_a_helper_or_an_identity_token(home, image, ask, berth):
    def grant(request):
        form = request.rfile.read(int(request.headers.get("Content-Length", 0))).decode()
        query = dict(urllib.parse.parse_qsl(form or urllib.parse.urlsplit(request.path).query))
        known = (request.headers["Authorization"] == f"Basic {LOGIN}"
                 or query.get("refresh_token") == "hunter2&more")
        if not known or query["service"] != "a service":
            return 401, {}, b"hunter2"
        name = "access_token" if form else "token"
        return 200, {}, json.dumps({name: sign_token(home, query["scope"])}).encode()

    berth.write("docker-credential-test",
                '#!/bin/sh\necho \'{"Username": "user", "Secret": "hunter2"}\'\n').chmod(0o755)
    with serving(grant) as issuer:
        token = {"realm": f"http://{issuer}/token", "service": "a service", "issuer": "test",
                 "rootcertbundle": str(home / "ca.crt")}
        with registry(home, tls=True, auth={"token": token}) as host:
            for config in ({"auths": {host: {"auth": LOGIN}}}, {"credHelpers": {host: "test"}},
                           {"auths": {host: {"identitytoken": "hunter2&more"}}}):
                assert ask(host, image, config=config) == "linux/arm/v7"
            assert f"needs credentials; run: docker login {host}" in ask(host, image, status=1)

            (berth.directory / host).mkdir()
            shutil.copy(home / "ca.crt", berth.directory / host)
            assert "not HTTPS" in ask(host, image, "secure", berth.directory, status=1,
                                      config={"auths": {host: {"auth": LOGIN}}})


def relay(plain, request):
    passed = urllib.request.Request(f"http://{plain}{request.path}",
                                    headers={"Accept": request.headers["Accept"]})
    with DIRECT.open(passed) as reply:
        return 200, {}, reply.read()


def test_certs_d_adds_to_the_system_and_covers_the_token_service(home, plain, image, ask, tmp_path):
    def context(clients=None):
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(home / "ca.crt", home / "key")
        if clients:
            tls.verify_mode = ssl.CERT_REQUIRED
            tls.load_verify_locations(clients / "ca.pem")
        return tls

    def guarded(request):
        if request.headers["Authorization"] != "Bearer t":
            return 401, {"WWW-Authenticate": f'Bearer realm="https://{issuer}/token"'}, b""
        return relay(plain, request)

    known, other = tmp_path / "known", tmp_path / "other"
    make_certificates(known)
    make_certificates(other)
    with (serving(lambda _: (200, {}, b'{"token": "t"}'), context(known)) as issuer,
          serving(guarded, context()) as host):
        folder = tmp_path / host
        folder.mkdir()
        (folder / "0.crt").write_bytes(b"\x30\x00 not PEM")
        for name, source in {"a.crt": other / "ca.pem", "a.cert": other / "cert.pem",
                             "a.key": other / "key.pem", "b.cert": known / "cert.pem"}.items():
            shutil.copy(source, folder / name)
        assert "b.cert needs b.key" in ask(host, image, "secure", tmp_path, status=1)
        shutil.copy(known / "key.pem", folder / "b.key")
        assert "certificate" in ask(host, image, "secure", tmp_path, status=1)
        assert ask(host, image, "secure", tmp_path, SSL_CERT_FILE=home / "ca.crt") == "linux/arm/v7"
        shutil.copy(home / "ca.crt", folder / "company.crt")
        assert ask(host, image, "secure", tmp_path) == "linux/arm/v7"


@pytest.mark.parametrize("challenges, accepted", [
    (['Bearer realm="http://HOST/token"', 'Basic realm="r"', "Negotiate"], "Bearer t"),
    (['Negotiate, Basic realm="r", Bearer realm="http://HOST/token"'], "Bearer t"),
    (['Basic realm="r"', 'Bearer realm="http://HOST/token"'], f"Basic {LOGIN}"),
    (['Basic realm="r"', "Bearer"], f"Basic {LOGIN}"),
])
def test_every_challenge_counts(plain, image, ask, challenges, accepted):
    def answer(request):
        if request.path.startswith("/token"):
            return 200, {}, b'{"token": "t"}'
        if request.headers["Authorization"] == accepted:
            return relay(plain, request)
        return 401, {"WWW-Authenticate": [text.replace("HOST", host) for text in challenges]}, b""

    with serving(answer) as host:
        assert ask(host, image, config={"auths": {host: {"auth": LOGIN}}}) == "linux/arm/v7"


def test_podmans_files_are_read_in_order_and_by_namespace(plain, image, ask, berth):
    def guarded(request):
        if request.headers["Authorization"] == f"Basic {LOGIN}":
            return relay(plain, request)
        return 401, {"WWW-Authenticate": "Basic"}, b""

    def write(name, **auths):
        return berth.write(name, json.dumps({"auths": {
            host + key.replace("_", "/").rstrip("/"): auth for key, auth in auths.items()}}))

    right, wrong = {"auth": LOGIN}, {"auth": base64.b64encode(b"user:other").decode()}
    with serving(guarded) as host:
        write(".config/containers/auth.json", _a_bc=right, _x=right)
        assert "needs credentials" in ask(host, image, status=1)
        write(".config/containers/auth.json", _=wrong, _a=right)
        ask(host, image)
        write("run/containers/auth.json", _=wrong)
        assert "refuses your credentials" in ask(host, image, status=1)
        ask(host, image, config={"auths": {host: right}})
        ask(host, image, config={"auths": {host: wrong}},
            REGISTRY_AUTH_FILE=write("chosen.json", _a_b=right))
        assert "chosen.json:1:" in ask(host, image, status=1,
                                       REGISTRY_AUTH_FILE=berth.write("chosen.json", "hunter2"))


def test_credentials_do_not_follow_a_redirect_to_another_host(plain, image, ask):
    seen = []

    def elsewhere(request):
        seen.append(request.headers["Authorization"])
        return 307, {"Location": f"http://{plain}{request.path}"}, b""

    def guarded(request):
        if request.headers["Authorization"] != f"Basic {LOGIN}":
            return 401, {"WWW-Authenticate": 'Basic realm="test"'}, b""
        return 307, {"Location": f"http://{other}{request.path}"}, b""

    with serving(elsewhere) as other, serving(guarded) as host:
        assert ask(host, image, config={"auths": {host: {"auth": LOGIN}}}) == "linux/arm/v7"
    assert seen == [None, None]


def test_another_host_cannot_ask_for_the_credentials(image, ask):
    seen = []

    def elsewhere(request):
        seen.append(request.headers["Authorization"])
        return 401, {"WWW-Authenticate": f'Bearer realm="http://{other}/token"'}, b""

    with serving(elsewhere) as other, serving(
            lambda request: (307, {"Location": f"http://{other}{request.path}"}, b"")) as host:
        ask(host, image, status=1, config={"auths": {host: {"auth": LOGIN}}})
    assert seen == [None]


def test_the_token_is_for_the_scope_that_was_named_and_a_429_is_waited_out(plain, image, ask):
    asked = []

    def answer(request):
        if request.path.startswith("/token"):
            asked.append(urllib.parse.unquote(request.path))
            return (200, {}, b'{"token": "t"}') if asked[1:] else (429, {"Retry-After": 1}, b"")
        if request.headers["Authorization"] == "Bearer t":
            return 307, {"Location": f"http://{plain}{request.path}"}, b""
        return 401, {"WWW-Authenticate": f'Bearer realm="http://{host}/token",scope="mirror"'}, b""

    with serving(answer) as host:
        assert ask(host, image) == "linux/arm/v7"
    assert asked == ["/token?scope=mirror"] * 2


@pytest.mark.parametrize("promised, reply, message", [
    (b'{"a": 1}', (200, {}, b'{"a"'), "damaged or cut short"),
    (b'{"a": 1}', (200, {"Content-Length": 8}, b'{"a"'), "cannot reach the registry"),
    (b"<html>", (200, {}, b"<html>"), "not a JSON object"),
    (b"{}", (200, {}, b"{}"), "names no digest for the image's config"),
    (b'{"manifests": 1}', (200, {}, b'{"manifests": 1}'), "names no platform"),
    (b"", (200, {}, b""), "not a JSON object"),
    (b"", (503, {}, b""), "HTTP status 503"),
    (b"", (429, {}, b""), "limits your requests"),
    (b"", (429, {"Retry-After": 21600}, b""), "limits your requests"),
    (b"", (307, {"Location": "/again"}, b""), "HTTP status 307"),
    (b"", (307, {"Location": "ftp://127.0.0.1/"}, b""), "not HTTPS"),
    (b"", (401, {"WWW-Authenticate": "Bearer realm="}, b""), "token service"),
])
def test_a_broken_reply_is_a_clear_error(ask, promised, reply, message):
    with serving(lambda _: reply) as host:
        assert message in ask(host, digest_of(promised), status=1)
