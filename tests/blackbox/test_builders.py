"""Builds on real engines, by BuildKit and by Podman; copies between engines; indexes."""

import base64
import glob
import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from harness.builds import BuildDriver
from harness.certificates import make_certificates, tls_flags
from harness.lab import IMAGE, PRIVATE_REGISTRY, REGISTRY, Lab, eventually
from harness.needs import need_lab, need_tool
from harness.sshd import Sshd

PRIVATE = f"{PRIVATE_REGISTRY}/box:multi"
on_both = pytest.mark.parametrize("swarm", ["lab", "served"], indirect=True)


class Builder(BuildDriver):
    """On a lab's network, with a login to its private registry."""

    def __init__(self, directory, lab):
        super().__init__(directory)
        self.lab = lab
        self.node = 0 if hasattr(lab, "home") else 1  # for `berth serve`, its Podman
        if self.node:
            need_tool("docker-buildx")
            if lab.api_version < (1, 43):
                pytest.skip("this engine's BuildKit cannot use a registry without TLS")
        login = {"auth": base64.b64encode(b"lab:lab-password").decode()}
        self.write(".docker/config.json", json.dumps({"auths": {PRIVATE_REGISTRY: login}}))
        self.scratch = self.directory / "tmp"
        self.scratch.mkdir()
        self.environment["TMPDIR"] = str(self.scratch)

    def start(self, *arguments, **options):
        return super().start(*arguments, prefix=self.lab.inside, **options)

    def order(self, *builds, **others):
        """An image is named after its service."""
        return {"builds": [{"host": self.lab.host(self.node), "names": [self.name(one["service"])],
                            **one} for one in builds], **others}

    def name(self, service):
        return f"berth.invalid/{self.directory.name.lower().strip('_')[-20:].strip('_')}:{service}"

    def images(self):
        listed = self.lab.api("GET", "/images/json", node=self.node)
        return {name for image in listed for name in image["RepoTags"] or []}

    def manifest(self, reference):
        """The digest and the document."""
        registry, path = reference.split("/", 1)
        accept = ("application/vnd.oci.image.index.v1+json",
                  "application/vnd.oci.image.manifest.v1+json",
                  "application/vnd.docker.distribution.manifest.list.v2+json",
                  "application/vnd.docker.distribution.manifest.v2+json")
        text = subprocess.check_output(
            [*self.lab.inside, "curl", "-fsS", "--noproxy", "*", "-u", "lab:lab-password", "-H",
             "Accept: " + ", ".join(accept), "-w", "\\0%header{docker-content-digest}",
             f"http://{registry}/v2/{path.replace(':', '/manifests/')}"], text=True)
        document, digest = text.rsplit("\\0", 1)
        return digest, json.loads(document)


@pytest.fixture
def builder(tmp_path, swarm):
    builder = Builder(tmp_path, swarm)
    yield builder
    assert not os.listdir(builder.scratch)
    assert not [name for name in builder.images() if "unfinished" in name]


def command_lines():
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            yield path.read_bytes().replace(b"\0", b" ").decode(errors="replace")
        except OSError:
            continue


@on_both
def test_a_build_gets_all_that_its_section_says(builder):
    long_name = "d" * 90 + "/" + "f" * 90
    builder.write("web/Dockerfile", f"""\
ARG TAG=missing
FROM \\
  {PRIVATE_REGISTRY}/box:$TAG AS wanted
ARG WORD
COPY . /app
COPY --from=extra x /app/
RUN --mount=type=secret,id=key cd /app && echo "got $WORD $(cat /run/secrets/key x link)" && \\
    ls /sys/class/net | xargs echo nets && \\
    stat -c "has %a %n" * .??* && ulimit -n
FROM {REGISTRY}/missing
""")
    builder.write("web/Dockerfile.dockerignore", "Dockerfile*\n")
    builder.write("web/.dockerignore", "private\n")
    builder.write("web/private", "").chmod(0o600)
    builder.write("web/run", "").chmod(0o700)
    builder.write("web/.git/HEAD", "")
    builder.write(f"web/{long_name}", "long")
    (builder.directory / "web/link").symlink_to(long_name)
    builder.write("extra/x", "+extra+")
    builder.write("token", "marked-token")
    builder.stack({
        "web": {"context": "web", "target": "wanted", "args": {"TAG": "moved", "WORD": "a 'b' $$c"},
                "labels": {"a": "b,c=d"}, "additional_contexts": {"extra": "extra"},
                "secrets": [{"source": "token", "target": "key"}], "network": "none",
                "ulimits": {"nofile": 999}},
        "app": {"context": "extra", "extra_hosts": ["here=192.0.2.99"],
                "dockerfile_inline": "FROM base\nCOPY --from=box /bin/sh /x\nRUN cat /etc/hosts\n",
                "additional_contexts": {"base": "service:web", "box": f"docker-image://{IMAGE}"}},
    }, secrets={"token": {"file": "token"}})

    # The registry has no such tag, so only its digest can have been used.
    pushed = f"{PRIVATE_REGISTRY}/{builder.name('app').split('/')[1]}"
    result = builder.ask("run", builder.order(
        {"service": "web"},
        {"service": "app", "needed": {"web": builder.name("web")}, "after": [0], "push": True,
         "names": [pushed]},
        digests={f"{PRIVATE_REGISTRY}/box:moved": builder.manifest(PRIVATE)[0]}))
    output = result["output"]
    assert "got a 'b' $c (secret)+extra+long" in output and "marked" not in output
    assert "192.0.2.99" in output and "nets lo\n" in output and " 999\n" in output
    assert {line.split("has ")[1] for line in output.splitlines() if "has " in line
            and "%a" not in line} == {"644 private", "755 run", "644 x", "777 link",
                                      "755 " + "d" * 90, "644 .dockerignore"}
    image = builder.lab.api("GET", f"/images/{pushed}/json", node=builder.node)
    assert image["Config"]["Labels"]["a"] == "b,c=d"
    assert "layers" in builder.manifest(pushed)[1]


@on_both
def test_a_failed_build_stops_only_those_that_need_it(builder):
    builder.write("bad/Dockerfile", f"FROM {IMAGE} AS a\nFROM \\\n {IMAGE}\n\n"
                                    "COPY --from=a /bin/sh /x\nRUN echo $((6 * 7)) && \\\n false\n")
    builder.write("good/Dockerfile", "FROM scratch\nCOPY . /\n")
    builder.stack({"bad": "bad", "later": "good", "good": "good"})
    result = builder.ask("run", builder.order(
        {"service": "bad"}, {"service": "later", "after": [0]}, {"service": "good"},
        digests={IMAGE: builder.manifest(IMAGE)[0]}), status=1)
    assert result["done"] == [False, False, True]
    [problem] = result["problems"]
    assert (problem["code"], problem["position"]) == ("build-failed", "bad/Dockerfile:6:1")
    assert problem["message"].startswith("cannot build bad: ") and " 42" in problem["message"]
    assert builder.images() & set(map(builder.name, ("bad", "later", "good"))) == {
        builder.name("good")}


@on_both
@pytest.mark.parametrize("moment", ["paused", "began"])
def test_a_context_that_changes_is_noticed(builder, moment):
    builder.write("web/Dockerfile", f"FROM {IMAGE}\nRUN echo beg''an && sleep 1\n")
    builder.stack({"web": "web"})
    order = builder.order({"service": "web", "no_cache": True}, pause=moment == "paused")
    with builder.start("run", json.dumps(order)) as process:
        next(line for line in process.stderr if moment in line)
        builder.write("web/new", "")
        [problem] = json.loads(process.communicate("\n")[0])["problems"]
    assert (problem["code"], problem["message"]) == (
        "stale-plan", "cannot build web: web has changed since the plan was made")
    assert builder.name("web") not in builder.images()


@on_both
def test_an_interrupt_stops_the_build_on_its_engine_and_no_argument_shows_a_secret(builder):
    need_tool("age")
    key = builder.write(".config/sops/age/keys.txt",
                        subprocess.check_output(["age-keygen"], stderr=subprocess.DEVNULL))
    builder.write(".env", subprocess.check_output(["age", "-e", "-i", key],
                                                  input=b"WORD=marked-word\n"))
    sleep = f"sleep {999 if builder.node else 5}.{os.getpid()}"
    builder.write("web/Dockerfile",
                  f"FROM {IMAGE}\nARG WORD\nRUN echo got''$WORD && exec {sleep}\n")
    builder.stack({"web": {"context": "web", "args": ["WORD"]}})
    with builder.start("run", json.dumps(builder.order({"service": "web"}))) as process:
        try:
            next(line for line in process.stderr if "got(secret)" in line)
            if builder.node:
                eventually(lambda: f"{sleep} " in command_lines(), "the step to run")
            assert not [line for line in command_lines() if "marked-word" in line]
        finally:
            process.send_signal(signal.SIGINT)
        [problem] = json.loads(process.communicate()[0])["problems"]
    assert problem["code"] == "interrupted"
    if builder.node:  # Podman lets the current step run to its end
        eventually(lambda: f"{sleep} " not in command_lines(), "the step to stop")


def test_the_context_is_what_buildkit_would_take(builder):
    names = ["a.log", "a.txt", "!x", "#x", "x1", "xa", "é", "sp ace", "doc/a.md", "doc/b.txt",
             "doc/deep/c.md", "doc/deep/d.log", "src/doc/e.md", "src/f.log", "vendor/keep/g",
             "vendor/keep/h.log", "vendor/other/i"]
    for name in names:
        builder.write(f"web/{name}", "")
    builder.write("Dockerfile", "FROM scratch\nCOPY . /\n")
    builder.stack({"web": {"context": "web", "dockerfile": "../Dockerfile"}})
    buildx = shutil.which("docker-buildx")
    for number, patterns in enumerate([
        "\ufeff*.log\r\n #x\n/doc/../x[!0-9]\n?\n\\!x\n./sp ace \nvendor/\n! vendor/keep\n**/h.*",
        "*\n!**/*.md\n!vendor/*/g\ndoc/deep/**\n!x\\d\n",
        "**log\ndoc\n!doc/*.md\nvendor/**\n!vendor/keep/h.log\nvendor\n!**/c.md\ndoc/deep\n",
    ]):
        builder.write("web/.dockerignore", patterns)
        out = builder.directory / f"out{number}"
        subprocess.run([buildx, "build", "-f", "Dockerfile", "-o", out, "web"], check=True,
                       cwd=builder.directory, capture_output=True,
                       env={"HOME": str(builder.directory), "DOCKER_HOST": builder.lab.host()})
        taken = {str(path.relative_to(out)) for path in out.rglob("*")}
        assert set(builder.ask("files")["files"]) == taken


def test_new_content_is_sent_even_with_the_same_size_and_time(builder):
    builder.write("web/Dockerfile", f"FROM {IMAGE}\nCOPY word /\nRUN cat /word\n")
    builder.stack({"web": "web"})
    for word in ("first", "other"):
        os.utime(builder.write("web/word", word), (1, 1))
        assert f" {word}\n" in builder.ask("run", builder.order({"service": "web"}))["output"]


def test_an_engine_is_reached_over_ssh_and_a_step_gets_a_key(builder):
    builder.write("web/Dockerfile",
                  f"FROM {IMAGE}\nRUN --mount=type=ssh,id=key,required test -S $SSH_AUTH_SOCK\n")
    builder.stack({"web": {"context": "web", "ssh": ["key=sshd/user_key"]}})
    with Sshd(builder.lab, builder.directory / "sshd") as sshd:
        builder.ask("run", builder.order({"service": "web", "host": sshd.url}),
                    env={"PATH": sshd.path})
        assert sshd.log.count("Accepted publickey") == 1
    assert builder.name("web") in builder.images()


def test_an_engine_is_reached_over_tls_and_an_image_is_copied_from_it(tmp_path, lab):
    need_lab()
    make_certificates(tmp_path / "tls")
    with Lab(dockerd_flags=tls_flags(tmp_path / "tls"), form=False) as remote:
        builder = Builder(tmp_path, remote)
        builder.environment.update(DOCKER_TLS_VERIFY="1", DOCKER_CERT_PATH=str(tmp_path / "tls"))
        builder.write("web/Dockerfile", "FROM scratch\nCOPY . /\n")
        builder.write("web/data", os.urandom(3 << 20))
        builder.stack({"web": "web"})
        host, name = "tcp://192.0.2.11:2375", builder.name("web")
        builder.ask("run", builder.order({"service": "web", "host": host}))
        builder.ask("copy", host, lab.host(), name)
        path = f"/images/{name}/json"
        assert lab.api("GET", path)["Id"] == remote.api("GET", path)["Id"]
        assert builder.problems("copy", host, lab.host(), "none:1") == [
            f": cannot copy none:1 to {lab.host()}: No such image: none:1"]


def test_an_index_joins_the_parts_in_any_repository(builder):
    builder.write("web/Dockerfile", "FROM scratch\nCOPY . /\n")
    builder.stack({"web": "web"})
    parts = {platform: f"{PRIVATE_REGISTRY}/joined:{platform.replace('/', '-')}"
             for platform in ("linux/arm/v7", "linux/amd64")}
    order = builder.order(*({"service": "web", "platform": platform, "names": [name], "push": True}
                            for platform, name in parts.items()))
    builder.ask("run", order)
    names = [f"{PRIVATE_REGISTRY}/joined:1", f"{PRIVATE_REGISTRY}/mounted:1", f"{REGISTRY}/sent:1"]
    builder.ask("publish", builder.lab.host(), {"parts": parts, "names": names})
    digest, index = builder.manifest(names[0])
    assert [entry["platform"] for entry in index["manifests"]] == [
        {"architecture": "amd64", "os": "linux"},
        {"architecture": "arm", "os": "linux", "variant": "v7"}]
    assert {builder.manifest(name)[0] for name in names} == {digest}
    builder.lab.docker("pull", names[2])

    wrong = {"parts": {"linux/arm64": parts["linux/amd64"]}, "names": names}
    assert builder.problems("publish", builder.lab.host(), wrong)[0].endswith(
        "as the image for linux/arm64: it is for linux/amd64")
    assert builder.manifest(names[0])[0] == digest

    shutil.rmtree(builder.directory / ".docker")
    assert all("docker login" in problem for problem in builder.problems("run", order))


def test_a_missing_buildx_is_named(builder):
    if glob.glob("/usr/lib*/docker/*/*buildx") + glob.glob("/usr/local/lib*/docker/*/*buildx"):
        pytest.skip("this machine has a buildx of its own")
    builder.write("web/Dockerfile", "FROM scratch\n")
    builder.stack({"web": "web"})
    [problem] = builder.problems("run", builder.order({"service": "web"}), env={"PATH": "/none"})
    assert "install the package docker-buildx-plugin" in problem
