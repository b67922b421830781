"""`berth run` on a real cluster: where pipelines land, what their steps do, and what is left."""

import base64
import http.client
import http.server
import json
import re
import signal
import socket
import subprocess
import time
from contextlib import closing, contextmanager

import pytest

from harness.kube import BOX, HOST, Pipelines, Report, git, pipeline, plugin, step
from harness.kube_proxy import serving
from harness.lab import PRIVATE_REGISTRY, eventually

pytestmark = pytest.mark.xdist_group("kubernetes")

SILENCE = re.compile(r"(\w+): error: cannot start: (Kubernetes|no scheduler|the node) has ")
STAMP = len("2026-01-02T03:04:05.123456789Z ")
ARM = {"arch": "aarch64"}
ON_FAILURE = {"status": ["failure"]}
ALWAYS = {"status": ["success", "failure"]}
PASSWORD, KEY = "hunter2-$(HOME)", "first line of a key\nsecond line of it"
NASTY = "a'b\"c $(touch x) `touch x` ;#\\ $HOME"
LOGIN = json.dumps({"auths": {PRIVATE_REGISTRY: {
    "auth": base64.b64encode(b"lab:lab-password").decode()}}})


def test_every_pipeline_lands_on_its_own_cpu(ci):
    where = step("where", "echo $DRONE_STAGE_MACHINE")
    report = ci.pipelines(*(pipeline(f"p{number}", where) for number in range(20)),
                          pipeline("arm", where, platform=ARM))
    assert report.summary == {**{f"p{number}": ("node1", "linux/amd64", "success")
                                 for number in range(20)},
                              "arm": ("node2", "linux/arm64", "success")}
    assert [report.output(f"p{number}/where") for number in range(20)] == [["node1"]] * 20
    assert report.output("arm/where") == ["node2"]
    ci.await_empty()


@pytest.fixture(scope="module")
def tour(tmp_path_factory, kube_lab):
    """One run of many pipelines, side by side. Each test below looks at one of them."""
    ci = Pipelines(tmp_path_factory.mktemp("tour"), kube_lab)
    password = {"environment": {"PASSWORD": {"from_secret": "password"},
                                "KEY": {"from_secret": "key"}}}
    report = ci.pipelines(
        pipeline("share", step("write", "pwd", "echo one >file", "echo two >/cache/file",
                               volumes=[{"name": "my cache", "path": "/cache"}]),
                 plugin("append", "echo $PLUGIN_LIST $DRONE_STAGE_STATUS >>file",
                        settings={"run": "echo $PLUGIN_LIST >>file", "list": ["a", "b"]}),
                 step("read", "id -u", "cat file /other/file", user=1000,
                      volumes=[{"name": "my cache", "path": "/other"}]),
                 workspace={"path": "/go/src/app"}, volumes=[{"name": "my cache", "temp": {}}]),
        pipeline("serve", step("late", "echo late >index.html", "httpd -f -p 81", detach=True),
                 step("dies", "exit 9", detach=True),
                 step("ask", "until wget -qO- http://web/ 2>&-; do sleep 0.2; done",
                      "until wget -qO- http://late:81/ 2>&-; do sleep 0.2; done"),
                 services=[step("web")], platform=ARM),
        pipeline("ports", step("ask", "until [ -e lost ]; do sleep 0.2; done", "wget -qO- new"),
                 plugin("last", "true"),
                 services=[step("old"), step("new", "until wget -q old 2>&-; do sleep 0.2; done",
                                             "trap 'touch lost' EXIT", "httpd -f")]),
        pipeline("socket", step("build", "true", volumes=[{"name": "v", "path": "/v"}]),
                 volumes=[{"name": "v", "host": {"path": "/run/docker.sock"}}], platform=ARM),
        pipeline("file", step("read", "true", volumes=[{"name": "v", "path": "/v"}]),
                 volumes=[{"name": "v", "host": {"path": "/var/log/absent.json"}}]),
        pipeline("secret", step("show", 'echo "<$PASSWORD>"', 'echo "$KEY"',
                                'printf %s "$PASSWORD" | base64',
                                r'printf "hun\033[1m%s\n" "$${PASSWORD#hun}"', **password),
                 step("other", 'echo "[$PASSWORD]"'),
                 step("long", f"head -c {2**20 - STAMP - 7} /dev/zero | tr '\\0' x; echo $PASSWORD",
                      **password)),
        pipeline("fail", step("soft", "exit 1", failure="ignore"),
                 step("early", "echo no", when=ON_FAILURE),
                 step("hard", "echo before", "(exit 7)", "echo after"), step("next", "echo no"),
                 plugin("publish", "echo no"),
                 step("rescue", "echo $DRONE_STAGE_STATUS $DRONE_FAILED_STEPS", when=ON_FAILURE),
                 plugin("notify", "echo $DRONE_BUILD_STATUS $DRONE_FAILED_STEPS", when=ALWAYS),
                 platform=ARM),
        pipeline("plugin", plugin("breaks", "exit 3"), step("next", "echo no"),
                 step("rescue", "echo $DRONE_FAILED_STEPS", when=ON_FAILURE)),
        pipeline("graph", step("last", "cat left right", depends_on=["absent", "right"]),
                 step("left", "touch l; until [ -e r ]; do sleep 0.1; done; sleep 1; echo L >left"),
                 step("right", "touch r; until [ -e l ]; do sleep 0.1; done; echo R >right"),
                 step("absent", "echo no", when={"event": "tag"}, depends_on=["left"])),
        pipeline("enough", step("stop", "exit 78"), step("next", "echo no", when=ALWAYS),
                 plugin("publish", "echo no"), platform=ARM),
        pipeline("fast", step("slow", "sleep 600", depends_on=["first"]), step("first", "true"),
                 step("quick", "exit 1", failure="fast", depends_on=["first"]), platform=ARM),
        pipeline("memory", step("hog", "tail /dev/zero", resources={"limits": {"memory": "32MiB"}}),
                 step("shell-less", "true", image=f"{BOX}:plugin", when=ON_FAILURE),
                 step("rescue", "echo $DRONE_FAILED_STEPS", when=ON_FAILURE), platform=ARM),
        pipeline("text", step(NASTY, 'echo "$name"', 'echo "${DRONE_COMMIT_MESSAGE}"',
                              "echo '${DRONE_COMMIT_MESSAGE}'", "ls", "false",
                              environment={"name": "$(CI) $$$$ " + NASTY}),
                 step("raw", when=ALWAYS,
                      command=["printf", r"%s\n\033]0;x\007\033[31mred\033[2J\377\0z", "$(CI)"]),
                 step("rescue", 'echo "$DRONE_FAILED_STEPS"', "/bin/ls", when=ALWAYS,
                      environment={"PATH": "/nowhere"})),
        pipeline("private", step("pull", "echo in", image=f"{PRIVATE_REGISTRY}/box:multi"),
                 image_pull_secrets=["login"], platform=ARM),
        pipeline("trusted", step("mount", "mount -t tmpfs x /www", "ls -d /host/pods",
                                 "test -S /socket", privileged=True,
                                 volumes=[{"name": "logs", "path": "/host"},
                                          {"name": "socket", "path": "/socket"}]),
                 volumes=[{"name": "logs", "host": {"path": "/var/log"}},
                          {"name": "socket", "host": {"path": "/run/containerd/containerd.sock"}},
                          {"name": "unused", "host": {"path": "/run/docker.sock"}}]),
        pipeline("deploy", depends_on=["plugin"]),
        pipeline("alarm", step("say", "echo $DRONE_BUILD_STATUS $DRONE_FAILED_STAGES"),
                 depends_on=["deploy"], trigger=ON_FAILURE),
        flags=["--trusted", "--secret", "password", "--secret", "key", "--secret", "login",
               "--var", f"DRONE_COMMIT_MESSAGE={NASTY}"],
        env={"password": PASSWORD, "key": KEY, "login": LOGIN}, status=1)
    ci.await_empty()
    return report


def test_steps_share_the_workspace_and_volumes(tour):
    assert tour.output("share/write") == ["/go/src/app"]
    assert tour.output("share/read") == ["1000", "one", "a,b", "two"]
    assert tour.result("share") == "success"


def test_services_answer_to_their_names_and_cannot_fail(tour):
    assert tour.output("serve/ask") == ["hello", "late"]
    assert tour.result("serve") == "success"


def test_a_service_that_ends_is_reported(tour):
    assert (tour.output("ports/ask"), tour.result("ports")) == (["hello"], "success")
    assert "ports/new: warning: ended early with exit code 1; if another service" in tour.stderr
    assert "ports/old" not in tour.stderr


def test_a_secret_reaches_only_its_step_and_is_masked(tour):
    assert tour.output("secret/show") == [
        "<******>", "******", "******", base64.b64encode(PASSWORD.encode()).decode(), "******"]
    assert tour.output("secret/other") == ["[]"]
    assert tour.output("secret/long")[0].lstrip("x") == "******"
    assert "secret/long: warning: a line was cut after 1 MiB" in tour.stderr
    assert "hunter2" not in tour.stdout + tour.stderr


def test_a_failure_skips_all_but_the_steps_that_ask_for_it(tour):
    assert tour.steps("fail") == ["soft", "hard", "rescue", "notify"]
    assert tour.output("fail/hard") == ["before"]
    assert tour.output("fail/rescue") == tour.output("fail/notify") == ["failure hard"]
    assert "fail/hard: error: failed with exit code 7" in tour.stderr
    assert "fail/next: skipped" in tour.stderr and "fail/publish: skipped" in tour.stderr
    assert tour.result("fail") == "failure"


def test_the_failure_of_a_plugin_reaches_the_steps_with_commands(tour):
    assert tour.steps("plugin") == ["rescue"]
    assert tour.output("plugin/rescue") == ["breaks"]


def test_steps_run_side_by_side_and_wait_through_one_that_is_left_out(tour):
    assert tour.output("graph/last") == ["L", "R"]
    assert "graph: leaves out the step absent: when.event does not match" in tour.stderr
    assert tour.result("graph") == "success"


def test_a_pipeline_can_end_early(tour):
    assert (tour.steps("enough"), tour.result("enough")) == (["stop"], "success")
    assert tour.result("fast") == "failure"


def test_a_step_that_is_killed_or_cannot_start_is_a_failure(tour):
    assert "memory/hog: error: failed with exit code 137" in tour.stderr
    assert re.search(r"memory/shell-less: error: cannot start: .*/bin/sh", tour.stderr)
    assert set(tour.output("memory/rescue")[0].split(",")) == {"hog", "shell-less"}


def test_names_and_values_stay_data(tour):
    assert tour.output(f"text/{NASTY}") == ["$(CI) $$ " + NASTY, NASTY, NASTY]
    assert tour.output("text/rescue") == [NASTY]


def test_a_log_cannot_reach_the_terminal(tour):
    assert tour.output("text/raw") == ["$(CI)", "\\x1b]0;x\\x07red\\x1b[2J\ufffd z"]


def test_a_private_image_is_pulled_with_a_secret(tour):
    assert tour.output("private/pull") == ["in"]
    assert "lab-password" not in tour.stdout + tour.stderr


def test_a_trusted_file_reaches_the_node(tour):
    assert tour.output("trusted/mount") == ["/host/pods"]
    assert tour.result("trusted") == "success"


def test_a_socket_or_file_that_the_node_lacks_is_not_made_a_directory(tour, kube_lab):
    assert "socket: error: cannot start: the node node2 has no Docker at /run/" in tour.stderr
    assert "file: error: cannot start: the node node1 has no file /var/log/absent" in tour.stderr
    assert not (kube_lab.directory / "1/log/absent.json").exists()


def test_pipelines_wait_for_each_other_and_go_by_the_status(tour):
    assert tour.summary["deploy"] == ("-", "-", "skipped")
    status, failed = tour.output("alarm/say")[0].split()
    assert status == "failure" and "plugin" in failed.split(",")


def test_a_blocked_pipeline_fails_the_run(ci):
    report = ci.pipelines(pipeline("linux"), pipeline("mac", type="exec"),
                          pipeline("release", depends_on=["linux", "mac"], trigger=ALWAYS),
                          status=1)
    assert [outcome for _, _, outcome in report.summary.values()] == [
        "success", "skipped", "blocked"]
    assert "release: error: blocked: mac has not run" in report.stderr
    assert not report.steps("release")


class PrivateFiles(http.server.SimpleHTTPRequestHandler):
    """Git's dumb protocol, for one user."""

    def __init__(self, request, address, server):
        super().__init__(request, address, server, directory=server.directory)

    def do_GET(self):
        if self.headers["Authorization"] == "Basic " + base64.b64encode(b"user:p w$d").decode():
            return super().do_GET()
        self.send_response(401)
        self.send_header("WWW-Authenticate", "Basic")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def checkout(ci):
    """Makes `ci` a checkout that is one commit behind its origin. Gives the origin's directory."""
    origin = ci.lab.directory / "git" / ci.namespace / "shop.git"
    git(ci.directory, "init", "--bare", origin)
    git(ci.directory, "init", "-b", "main")
    for number in "123":
        git(ci.directory, "add", ci.write("version", number + "\n"))
        git(ci.directory, "commit", "-m", f"Version {number}")
    git(ci.directory, "checkout", "-b", "change", "HEAD~2")
    git(ci.directory, "add", ci.write("extra", "extra\n"))
    git(ci.directory, "commit", "-m", "Add more")
    git(ci.directory, "push", origin, "main", "change:refs/pull/7/head")
    git(ci.directory, "checkout", "-B", "main", "main~1")
    git(ci.directory, "remote", "add", "origin", f"git://{HOST}/{ci.namespace}/shop.git")
    git(origin, "update-server-info")
    return origin


def test_the_checkouts_commit_is_cloned(ci, checkout):
    look = step("look", "cat version", "git branch --show-current", "git rev-list --count HEAD",
                "echo ${DRONE_REPO_NAME} ${DRONE_COMMIT_SHA:0:8}", image=f"{BOX}:git")
    report = ci.pipelines(
        pipeline("whole", look, clone={}), pipeline("shallow", look, clone={"depth": 1}),
        pipeline("served", step("ask", "until wget -qO- web/version 2>&-; do sleep 0.2; done"),
                 services=[step("web", command=["httpd", "-f", "-h", "/drone/src"])], clone={}),
        pipeline("then", depends_on=["whole"]), flags=["--clone-image", f"{BOX}:git"])
    commit = git(ci.directory, "rev-parse", "HEAD")
    assert report.output("whole/look") == ["2", "main", "2", f"shop {commit[:8]}"]
    assert report.output("shallow/look")[:3] == ["2", "main", "1"]
    assert report.output("served/ask") == ["2"]
    assert report.stdout.index("whole/look") < report.stdout.index("then/test")


def test_a_build_has_a_new_number_and_the_default_branch_of_the_remote(ci, checkout):
    git(checkout, "symbolic-ref", "HEAD", "refs/heads/main")
    start = int(time.time())
    report = ci.pipelines(pipeline("a", step("show", "env | grep ^DRONE_")))
    found = dict(line.split("=", 1) for line in report.output("a/show"))
    assert found["DRONE_REPO_BRANCH"] == "main"
    assert (start <= int(found["DRONE_BUILD_NUMBER"]) <= int(found["DRONE_STAGE_STARTED"])
            <= time.time())


def test_a_commit_that_was_not_pushed_fails_the_clone(ci, checkout):
    git(ci.directory, "commit", "--allow-empty", "-m", "Only here")
    report = ci.pipelines(pipeline("local", clone={}), flags=["--clone-image", f"{BOX}:git"],
                          status=1)
    assert report.steps("local") == ["clone"]
    assert report.output("local/clone")[-1].endswith("; push it first")


def test_a_private_pull_request_is_merged_into_its_target(ci, checkout):
    ci.write("secrets", "DRONE_NETRC_USERNAME=user\r\nDRONE_NETRC_PASSWORD='p w$d'\r\n")
    with serving(ci.lab, PrivateFiles) as server:
        server.directory = checkout.parent
        report = ci.pipelines(
            pipeline("merge", step("look", "cat version extra", "echo $DRONE_PULL_REQUEST",
                                   "! env | cat - .git/config | grep -F 'p w'"), clone={}),
            flags=["--clone-image", f"{BOX}:git", "--remote", f"{server.url}/shop.git",
                   "--ref", "refs/pull/7/head", "--branch", "main", "--commit", "change",
                   "--secret-file", "secrets"])
    assert report.output("merge/look") == ["3", "extra", "7"]


@contextmanager
def idle_node(lab, name, labels, ready="True", version="", **spec):
    """A Node without a kubelet: pods are placed on it, and never start."""
    lab.api("POST", "/api/v1/nodes", {
        "metadata": {"name": name, "labels": labels}, "spec": spec,
        "status": {"capacity": {"cpu": 4, "memory": "8Gi", "pods": 10},
                   "nodeInfo": {"kubeletVersion": version},
                   "conditions": [{"type": "Ready", "status": ready}]}})
    try:
        yield
    finally:
        lab.api("DELETE", f"/api/v1/nodes/{name}")


def test_what_could_not_run_is_refused_before_anything_is_made(ci):
    s390x = {"kubernetes.io/os": "linux", "kubernetes.io/arch": "s390x"}
    taint = {"key": "big", "effect": "NoSchedule"}
    with idle_node(ci.lab, "down", s390x, ready="False"), \
            idle_node(ci.lab, "closed", s390x, unschedulable=True), \
            idle_node(ci.lab, "tainted", s390x, taints=[taint]):
        report = ci.pipelines(
            pipeline("fine"), pipeline("mainframe", platform={"arch": "s390x"}),
            pipeline("tolerant", step("test", "true", pull="never"), platform={"arch": "s390x"},
                     tolerations=[{"key": "big", "operator": "Exists"}]),
            pipeline("disk", node={"disk": "ssd"}),
            pipeline("arm", step("old", "true", image=f"{BOX}:1"), platform=ARM), status=1)
    assert re.findall(r"^\.drone\.yml:\d+:\d+: error: (\w+)", report.stderr, re.M) == [
        "mainframe", "disk", "mainframe", "arm"]
    assert ("no ready node can run this linux/s390x pipeline; the cluster has:\n"
            "    closed: linux/s390x, but cordoned\n"
            "    down: linux/s390x, but not ready\n"
            "    node1: linux/amd64\n"
            "    node2: linux/arm64\n"
            "    tainted: linux/s390x, but with the taint big:NoSchedule\n") in report.stderr
    assert "node1: linux/amd64, but without the label disk=ssd" in report.stderr
    line = (ci.directory / ".drone.yml").read_text().splitlines().index("node:") + 1
    assert f".drone.yml:{line}:1: error: disk: no ready node" in report.stderr
    assert (f"the step old cannot run on linux/arm64: its image {BOX}:1 has only linux/amd64"
            in report.stderr)
    assert not ci.objects() and not ci.lab.api("GET", f"{ci.core}/events")["items"]


@contextmanager
def tainted(lab, node, key, value):
    def set_taints(*taints):
        lab.api("PATCH", f"/api/v1/nodes/{node}", {"spec": {"taints": taints}})
    set_taints({"key": key, "value": value, "effect": "NoSchedule"})
    try:
        yield
    finally:
        set_taints()


def test_a_pipeline_can_wait_for_a_node_that_has_the_taint_of_its_cpu(ci):
    def label(value):
        ci.lab.api("PATCH", "/api/v1/nodes/node2", {"metadata": {"labels": {"pool": value}}})

    with tainted(ci.lab, "node2", "kubernetes.io/arch", "arm64"):
        refused = ci.pipelines(pipeline("present", platform=ARM),
                               pipeline("late", platform=ARM, node={"pool": "late"}), status=1)
        assert re.findall(r"error: (\w+): no ready node", refused.stderr) == ["late"]
        assert "use --wait-for-node" in refused.stderr
        with ci.start("run", "--pipeline=late", "--wait-for-node=4m", "--start-timeout=4m",
                      "--request-timeout=4m") as process:
            try:
                assert any("late: warning: waiting: Unschedulable" in line
                           for line in process.stderr)
                label("late")
                assert end_of(process, 0).summary["late"] == ("node2", "linux/arm64", "success")
            finally:
                label(None)
                process.kill()


def test_the_wait_for_a_node_has_a_limit_of_its_own(ci):
    report = ci.pipelines(
        pipeline("never", step("test", "true", pull="never"), platform={"arch": "s390x"}),
        flags=["--wait-for-node", "1h", "--start-timeout", "1s", "--timeout", "3s"], status=1)
    assert "warning: never: no ready node can run this linux/s390x pipeline yet" in report.stderr
    # A busy cluster may take longer than the start timeout to make the pod.
    assert report.result("never") == "timeout" or "has made no pod" in report.stderr


def test_a_kubelet_that_would_start_a_plugin_out_of_turn_is_refused(ci):
    beta = {"beta.kubernetes.io/os": "linux", "beta.kubernetes.io/arch": "arm"}
    steps = step("test", "true", pull="never"), plugin("publish", "true", pull="never")
    with idle_node(ci.lab, "ancient", beta, version="v1.13.5"):
        report = ci.pipelines(pipeline("old", *steps, platform={"arch": "arm"}),
                              flags=["--wait-for-node", "1m"], status=1)
    assert not report.summary
    assert "ancient: linux/arm, but its kubelet v1.13.5 cannot make a plugin wait" in report.stderr


class RegistryFront(http.server.BaseHTTPRequestHandler):
    """Puts TLS in front of the lab's private registry."""

    def do_GET(self):
        with closing(http.client.HTTPConnection(PRIVATE_REGISTRY)) as connection:
            self.server.lab.on_network(connection.connect)
            connection.request("GET", self.path, headers=self.headers)
            reply = connection.getresponse()
            self.send_response_only(reply.status)
            for header in reply.getheaders():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(reply.read())


def test_a_private_image_is_checked_with_a_login_but_only_over_tls(ci):
    trusting = ["unshare", "--mount", "sh", "-c",
                'mount -n --bind "$0" /etc/ssl/certs/ca-certificates.crt && exec "$@"',
                ci.lab.certificate]
    with serving(ci.lab, RegistryFront, tls=True) as server:
        server.lab, secure = ci.lab, server.url.removeprefix("https://")
        login = LOGIN.replace(PRIVATE_REGISTRY, secure)
        old = step("old", "true", image=f"{secure}/box:1")
        by_secret = ci.pipelines(pipeline("a", old, platform=ARM, image_pull_secrets=["login"]),
                                 flags=["--secret", "login"], env={"login": login},
                                 prefix=trusting, status=1)
        ci.write(".docker/config.json",
                 json.dumps({"auths": json.loads(login)["auths"] | json.loads(LOGIN)["auths"]}))
        by_docker = ci.pipelines(
            pipeline("a", old, step("plain", "true", image=f"{PRIVATE_REGISTRY}/box:1"),
                     platform=ARM), prefix=trusting, status=1)
    for report in (by_secret, by_docker):
        assert f"{secure}/box:1 has only linux/amd64" in report.stderr
    assert f"{PRIVATE_REGISTRY}/box:1 has: berth logs in only over verified TLS" in by_docker.stderr


def test_a_registry_is_given_up_after_the_request_timeout(ci):
    with ci.lab.on_network(lambda: socket.create_server((HOST, 0))) as silent:
        image = f"{HOST}:{silent.getsockname()[1]}/box:1"
        report = ci.pipelines(pipeline("a", step("a", image=image), platform={"arch": "s390x"}),
                              flags=["--request-timeout", "300ms"], status=1)
    assert re.search(r"warning: cannot tell which platforms .* no answer in 300ms", report.stderr)


def test_an_image_that_cannot_be_pulled_fails_its_step(ci):
    report = ci.pipelines(
        pipeline("pull", step("first", "echo one"),
                 step("unneeded", "true", image=f"{BOX}:absent", when=ON_FAILURE),
                 step("missing", "true", image=f"{BOX}:absent"),
                 step("rescue", "echo $DRONE_FAILED_STEPS", when=ON_FAILURE)),
        pipeline("service", services=[step("db", image=f"{BOX}:unknown", pull="never")]),
        flags=["--start-timeout", "1h"], status=1)
    assert f"warning: cannot tell which platforms {BOX}:absent has" in report.stderr
    assert re.search(r"pull/missing: error: cannot start: \w*ImagePull\w*: .*not found",
                     report.stderr)
    assert report.output("pull/rescue") == ["missing"]
    assert "service/db: error: cannot start: ErrImageNeverPull" in report.stderr
    assert report.result("service") == "failure"


def test_a_pod_that_cannot_start_fails_with_the_reason(ci):
    ci.lab.api("PATCH", ci.core, {"metadata": {"labels": {
        "pod-security.kubernetes.io/enforce": "baseline"}}})
    beta = {"beta.kubernetes.io/os": "linux", "beta.kubernetes.io/arch": "arm"}
    doomed = [
        pipeline("huge", resources={"requests": {"cpu": 999000}}),
        pipeline("policy", step("root", "true", privileged=True)),
        pipeline("volume", step("read", "true", volumes=[{"name": "v", "path": "/v"}]),
                 volumes=[{"name": "v", "config_map": {"name": "absent"}}], platform=ARM),
        pipeline("beta", step("test", "true", pull="never"), platform={"arch": "armv7l"}),
        pipeline("rejected", node_name="node2", platform=ARM,
                 resources={"requests": {"cpu": 999000}}),
        pipeline("invalid", host_aliases=[{"ip": "nonsense", "hostnames": ["a"]}])]
    with idle_node(ci.lab, "ancient", beta):
        for limit in ("7s", "1m"):
            report = ci.pipelines(*doomed, flags=["--trusted", "--start-timeout", limit], status=1)
            # Any other silence means that a busy cluster had not yet given its reason.
            if SILENCE.findall(report.stderr) == [("beta", "the node")]:
                break
    for expected in (r"huge: error: cannot start: Unschedulable: .*Insufficient cpu",
                     r"policy: warning: would violate PodSecurity",
                     r"policy: error: cannot start: FailedCreate: .*violates PodSecurity",
                     r'volume: error: cannot start: FailedMount: .*"absent" not found',
                     r"beta: error: cannot start: the node has not taken up the pod",
                     r"rejected: error: its pod was ended: OutOfcpu",
                     r"invalid: error: cannot create its Job: .*nonsense"):
        assert re.search(expected, report.stderr), report.stderr
    assert report.summary["beta"] == ("ancient", "linux/arm", "failure")
    assert "Job" not in ci.objects()


@contextmanager
def sleeping(ci, *flags):
    """A run whose step has said "ready", and has a secret."""
    ci.save(pipeline("long", step("sleep", "echo ready", "sleep 600",
                                  environment={"A": {"from_secret": "a"}})),
            pipeline("after", depends_on=["long"], trigger=ALWAYS))
    with ci.start("run", "--secret", "a", *flags, env={"a": PASSWORD}) as process:
        try:
            assert any(line.endswith("| ready\n") for line in process.stdout)
            yield process
        finally:
            process.kill()


def end_of(process, status=1):
    out, err = process.communicate(timeout=120)
    assert process.returncode == status, err
    return Report(subprocess.CompletedProcess((), status, out, err))


def test_an_interrupt_removes_what_was_made(ci):
    with sleeping(ci) as process:
        process.send_signal(signal.SIGINT)
        report = end_of(process)
    assert (report.result("long"), report.result("after")) == ("cancelled", "cancelled")
    assert "Job" not in ci.objects()
    ci.await_empty()


def test_the_time_limit_removes_what_was_made(ci):
    report = ci.pipelines(pipeline("long", step("sleep", "sleep 600")), flags=["--timeout", "1s"],
                          status=1)
    assert report.result("long") == "timeout" and "not done after 1s" in report.stderr
    ci.await_empty()


def test_a_pod_that_is_deleted_fails_its_pipeline(ci):
    with sleeping(ci, "--pipeline", "long") as process:
        ci.lab.api("DELETE", f"{ci.core}/pods")
        assert "long: error: its pod was deleted" in end_of(process).stderr
    ci.await_empty()


def test_a_killed_berth_leaves_only_what_expires(ci):
    with sleeping(ci, "--timeout", "10m") as process:
        process.kill()
    left = ci.objects()
    (job,), (secret,) = left["Job"], left["Secret"]
    assert secret["metadata"]["ownerReferences"][0]["uid"] == job["metadata"]["uid"]
    assert "hunter2" not in json.dumps([job, left["Pod"]])
    limits = ("activeDeadlineSeconds", "ttlSecondsAfterFinished")
    assert [job["spec"][limit] for limit in limits] == [605, 300]

    # The same two limits, without the wait.
    ci.lab.api("PATCH", f"{ci.jobs}/{job['metadata']['name']}", {"spec": dict.fromkeys(limits, 1)})
    eventually(lambda: not ci.objects(), "the Job to expire")
