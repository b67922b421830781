"""The Kubernetes client, against a real API server: logging in, and getting over faults."""

import base64
import collections
import itertools
import json
import os
import re
import subprocess
import time
from pathlib import Path

import pytest
import yaml

from harness.kube import HOST, PORT, TOKEN, pipeline, plugin, step
from harness.kube_proxy import proxying

pytestmark = pytest.mark.xdist_group("kubernetes")

MANUAL = Path(__file__).parents[2] / "docs" / "pipelines.md"
EXEC_VERSION = "client.authentication.k8s.io/v1"
NODES = "    node1: linux/amd64\n    node2: linux/arm64\n"


def probe(ci, *flags, **options):
    """What berth says of a pipeline that has no node. It lists them only if it could log in."""
    nowhere = pipeline("probe", step("test", "true", pull="never"), platform={"arch": "s390x"})
    return ci.pipelines(nowhere, flags=flags, status=1, **options).stderr


def encoded(path):
    return base64.b64encode(path.read_bytes()).decode()


def status(code, reason):
    return json.dumps({"kind": "Status", "code": code, "reason": reason}).encode()


def exec_plugin(ci, script, **keys):
    ci.write(".kube/bin/login", "#!/bin/sh\n" + script).chmod(0o755)
    return {"exec": {"apiVersion": EXEC_VERSION, "command": "./bin/login", **keys}}


def credential(**members):
    return json.dumps({"apiVersion": EXEC_VERSION, "kind": "ExecCredential", "status": members})


def test_every_kind_of_credential_logs_in(ci):
    certificate, key = ci.directory / ".kube/me.crt", ci.directory / ".kube/me.key"
    request = subprocess.check_output(
        ["openssl", "req", "-new", "-newkey", "ed25519", "-nodes", "-keyout", key,
         "-subj", "/O=system:masters/CN=me"], stderr=subprocess.DEVNULL)
    subprocess.run(["openssl", "x509", "-req", "-CA", ci.lab.certificate, "-CAkey", ci.lab.key,
                    "-out", certificate], input=request, check=True, capture_output=True)
    ci.write(".kube/token", TOKEN + "\r\n")
    ci.write("token.json", credential(token=TOKEN))
    ci.write("certificate.json", credential(clientCertificateData=certificate.read_text(),
                                            clientKeyData=key.read_text()))
    script = 'printf %s "$KUBERNETES_EXEC_INFO" >info; cat "$1$SUFFIX"'
    suffix = [{"name": "SUFFIX", "value": ".json"}]
    for user in ({"token": TOKEN}, {"tokenFile": "token"},
                 {"client-certificate": "me.crt", "client-key": "me.key"},
                 {"client-certificate-data": encoded(certificate), "client-key-data": encoded(key)},
                 exec_plugin(ci, script, args=["token"], env=suffix),
                 exec_plugin(ci, script, args=["certificate"], env=suffix,
                             provideClusterInfo=True)):
        ci.configure(user)
        assert NODES in probe(ci), user
    info = json.loads((ci.directory / "info").read_text())
    assert info["spec"]["cluster"]["server"] == f"https://{HOST}:{PORT}"


@pytest.mark.parametrize("cluster, expected", [
    ({"certificate-authority": None}, "certificate"),
    ({"certificate-authority": None, "insecure-skip-tls-verify": True}, NODES),
    ({"tls-server-name": "kube-lab"}, NODES),
    ({"tls-server-name": "other"}, "certificate"),
    ({"server": f"https://{HOST}:{PORT}/"}, NODES),
    ({"server": f"https://{HOST}:1"}, f"cannot reach Kubernetes at https://{HOST}:1: Connection"),
    ({"proxy-url": f"http://{HOST}:1"}, "Connection refused"),
])
def test_the_server_is_reached_and_verified_as_configured(ci, cluster, expected):
    ci.configure(cluster=cluster)
    assert expected in probe(ci)


def test_kubeconfigs_merge_and_the_first_wins(ci):
    lab = ci.configure(cluster={"certificate-authority": None,
                                "certificate-authority-data": encoded(ci.lab.certificate)})
    lab = lab.rename(ci.directory / "lab.yml")
    ci.write("first.yml", {
        "current-context": "stranger", "users": [{"name": "stranger", "user": {"token": "w0rd"}}],
        "contexts": [{"name": "stranger", "context": {"cluster": "lab", "user": "stranger"}}]})
    both = {"KUBECONFIG": f"first.yml:absent.yml:{lab}"}
    refusal = probe(ci, env=both)
    assert "does not accept your credentials" in refusal and "w0rd" not in refusal
    assert NODES in probe(ci, "--context", "lab", env=both)
    assert NODES in probe(ci, "--kubeconfig", lab, env=both)


def test_impersonation_is_passed_on(ci):
    ci.configure({"token": TOKEN, "as": "nobody"})
    assert 'nothing was created: pods is forbidden: User "nobody"' in probe(ci)


def test_a_token_never_travels_without_tls(ci):
    with proxying(ci, tls=False) as requests:
        probe(ci)
    assert requests and not any(request.headers["Authorization"] for request in requests)


def test_a_namespace_that_is_not_there_is_named(ci):
    report = ci.pipelines(pipeline("test"), flags=["-n", "kb-absent"], status=1)
    assert 'cannot create its Job: namespaces "kb-absent" not found' in report.stderr


def test_in_a_pod_the_role_from_the_manual_is_enough(ci):
    role = yaml.safe_load(re.search(r"```yaml\n(apiVersion: rbac.*?)```", MANUAL.read_text(),
                                    re.S)[1])
    rbac = f"/apis/rbac.authorization.k8s.io/v1/namespaces/{ci.namespace}"
    ci.lab.api("POST", f"{rbac}/roles", role)
    ci.lab.api("POST", f"{rbac}/rolebindings", {
        "metadata": {"name": "berth"}, "subjects": [{"kind": "ServiceAccount", "name": "default"}],
        "roleRef": {"kind": "Role", "name": role["metadata"]["name"]}})
    grant = ci.lab.api("POST", f"{ci.core}/serviceaccounts/default/token", {"spec": {}})
    account = "run/secrets/kubernetes.io/serviceaccount"
    ci.write(f"{account}/token", grant["status"]["token"])
    ci.write(f"{account}/namespace", ci.namespace)
    ci.write(f"{account}/ca.crt", ci.lab.certificate.read_bytes())
    (ci.directory / ".kube/config").unlink()

    report = ci.pipelines(
        pipeline("inside", step("first", "true", environment={"A": {"from_secret": "a"}}),
                 plugin("second", "echo done")),
        prefix=["unshare", "--mount", "sh", "-c", 'mount -n --bind run /var/run && exec "$@"', "-"],
        env={"KUBERNETES_SERVICE_HOST": HOST, "KUBERNETES_SERVICE_PORT": str(PORT)})
    assert "warning: cannot tell whether there is a node" in report.stderr
    assert report.summary == {"inside": ("node1", "linux/amd64", "success")}
    assert report.output("inside/second") == ["done"]
    ci.await_empty()


def test_lists_are_read_page_by_page_and_again_if_the_pages_expire(ci):
    with proxying(ci, lambda exchange: exchange.forward(limit=1)) as requests:
        assert NODES in probe(ci)
    assert ["continue" in request.query for request in requests] == [False, True]

    def expire(exchange):
        if "continue" in exchange.query:
            return exchange.answer(410, [status(410, "Expired")])
        exchange.forward(limit=min(int(exchange.query["limit"]), 1))

    with proxying(ci, expire) as requests:
        assert NODES in probe(ci)
    assert len(requests) == 3


def test_a_throttled_request_waits_as_long_as_it_is_told(ci):
    times, refusals = [], [(429, 1), (503, 2)]

    def throttle(exchange):
        times.append(time.monotonic())
        if not refusals:
            return exchange.forward()
        code, seconds = refusals.pop(0)
        exchange.answer(code, [status(code, "Busy")], Retry_After=str(seconds))

    with proxying(ci, throttle):
        assert NODES in probe(ci)
    assert times[1] - times[0] >= 1 and times[2] - times[1] >= 2


def test_a_server_that_keeps_throttling_is_asked_ten_times_more(ci):
    delays = iter(["1"])

    def throttle(exchange):
        exchange.answer(429, [status(429, "Busy")], Retry_After=next(delays, "0"))

    with proxying(ci, throttle) as requests:
        assert "nothing was created: Busy" in probe(ci)
    assert collections.Counter(request.resource for request in requests) == {
        "/api/v1/nodes": 11, f"{ci.core}/pods": 11}


def test_a_read_that_keeps_breaking_is_sent_five_times(ci):
    with proxying(ci, lambda exchange: None) as requests:
        assert "cannot reach Kubernetes" in probe(ci)
    assert [request.resource for request in requests] == ["/api/v1/nodes"] * 5


def test_a_plugin_is_asked_again_only_when_its_token_expires_or_is_refused(ci):
    script = "echo >>calls; cat $(wc -l <calls).json"
    ci.write("1.json", credential(token="revoked"))
    ci.write("2.json", credential(token=TOKEN, expirationTimestamp="2001-01-01T00:00:00Z"))
    ci.write("3.json", credential(token=TOKEN, expirationTimestamp="2999-01-01T00:00:00Z"))

    def slowly(exchange):
        time.sleep(1.1 if exchange.headers["Authorization"] == f"Bearer {TOKEN}" and
                   exchange.resource.endswith("/nodes") else 0)
        exchange.forward()

    with proxying(ci, slowly, user=exec_plugin(ci, script)) as requests:
        ci.pipelines(pipeline("test"), flags=["-n", "kb-absent"], status=1)
    assert [request.command for request in requests].count("POST") == 1
    assert (ci.directory / "calls").read_text() == "\n" * 3


def test_what_a_plugin_says_is_shown_while_it_waits(ci):
    ci.write("token.json", credential(token=TOKEN))
    os.mkfifo(ci.directory / "entered")
    ci.configure(exec_plugin(ci, "printf 'Code: AB12' >&2; read _ <entered; cat token.json"))
    ci.save(pipeline("probe", step("test", "true", pull="never"), platform={"arch": "s390x"}))
    with ci.start("run", "--request-timeout=4m") as process:
        assert process.stderr.read(10) == "Code: AB12"
        (ci.directory / "entered").write_text("\n")
        assert NODES in process.stderr.read()


@pytest.mark.parametrize("script, keys, expected", [
    ("echo expired >&2; exit 1", {}, "expired\nberth: error: the exec plugin "),
    ("echo w0rd", {}, "gave no ExecCredential"),
    (f"printf %s '{credential(token='w0rd' + chr(10) + 'X: y')}'", {}, "control character"),
    ("", {"command": "no-such-plugin", "installHint": "Get it."}, "not in PATH\n    Get it."),
])
def test_a_broken_plugin_is_explained(ci, script, keys, expected):
    ci.configure(exec_plugin(ci, script, **keys))
    said = probe(ci)
    assert expected in said and "w0rd" not in said


class Storm:
    """Loses the first reply to each write, and breaks every stream after a little."""

    def __init__(self):
        self.seen = collections.Counter()
        self.bookmark = None

    def __call__(self, exchange):
        kind = "watch" if "watch" in exchange.query else (exchange.command, exchange.resource)
        self.seen[kind] += 1
        if kind == "watch":
            return self.watch(exchange, self.seen[kind])
        if exchange.command != "GET" and self.seen[kind] == 1:
            with exchange.upstream():
                return None
        if exchange.resource.endswith("/log") and self.seen[kind] == 2:
            return exchange.answer(503)
        if "follow" not in exchange.query:
            return exchange.forward()
        with exchange.upstream() as reply:
            lines = list(itertools.islice(reply, 40 * self.seen[kind]))
            exchange.answer(reply.status, [b"".join(lines)[:-5]], whole=False)

    def watch(self, exchange, number):
        if number == 1:
            self.bookmark = exchange.server.lab.api("GET", "/api/v1/nodes")["metadata"]
            event = {"type": "BOOKMARK", "object": {"kind": "Pod", "metadata": self.bookmark}}
            return exchange.answer(200, [json.dumps(event).encode() + b"\n"])
        if number == 3:
            return exchange.answer(200, [b'{"type":"ERROR","object":%s}\n' % status(410, "Gone")])
        if number == 5:
            return exchange.answer(410, [status(410, "Gone")])
        with exchange.upstream() as reply:
            exchange.answer(reply.status, [reply.readline(), b'{"type":"MODI'], whole=False)


def test_a_run_outlives_broken_connections_and_repeats_no_line(ci):
    storm = Storm()
    count = "for i in $(seq 30); do seq $i $((i + 4)); echo same; echo same; sleep 0.15; done"
    with proxying(ci, storm) as requests:
        report = ci.pipelines(pipeline(
            "storm", step("count", count, environment={"A": {"from_secret": "a"}}),
            plugin("both", "for i in $(busybox seq 200); do echo $i; echo $i >&2; done")))
    assert report.output("storm/count") == [
        text for i in range(1, 31) for text in [*map(str, range(i, i + 5)), "same", "same"]]
    assert sorted(map(int, report.output("storm/both"))) == sorted([*range(1, 201)] * 2)
    ci.await_empty()

    watches = [request for request in requests if "watch" in request.query]
    lists = [request for request in requests if request.resource.endswith("/pods")
             and request not in watches]
    assert watches[1].query["resourceVersion"] == storm.bookmark["resourceVersion"]
    assert len(watches) >= 5 and len(lists) == 3
    assert any("sinceTime" in request.query for request in requests)
