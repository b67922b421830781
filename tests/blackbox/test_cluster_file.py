"""The cluster file and its certificates, which need no engine."""

import json
import subprocess

import pytest

MANAGER = "nodes:\n  a: {host: 'unix:///nowhere/a.sock', role: manager}\n"


def node(keys, host="ssh://b.invalid"):
    return f"{MANAGER}  b: {{host: '{host}', {keys}}}\n"


@pytest.mark.parametrize("text, expected", [
    ("", "1:1: error: a swarm needs a manager"),
    ("nodes:\n  a: {host: 'unix:///a'}\n", "a swarm needs a manager"),
    (MANAGER + "  b:\n", '3:3: error: b: a node needs "host"'),
    (MANAGER + "  ../b: {host: 'unix:///b'}\n", "a node's name is"),
    (MANAGER + "---\n" + MANAGER, "one YAML document"),
    (MANAGER + "autolock: true\n", 'did you mean "swarm.autolock"'),
    (node("lables: {}"), '3:32: error: unknown key "lables" in b; did you mean "labels"'),
    (node("role: master"), 'did you mean "manager"'),
    (node("role: '${UNSET}'"), "role takes manager, worker or absent"),
    (node("role: "), "role takes manager, worker or absent, not nothing"),
    (node("advertise: b.example"), "advertise takes an IP address or an interface"),
    (node("advertise: 0.0.0.0"), "advertise takes"),
    (node("data_path: '10.0.0.1:80'"), "without a port"),
    (node("", "unix:///nowhere/a.sock"), "host is the same as that of a"),
    (node("", "b.example"), "host takes ssh://USER@HOST"),
    (node("", "ssh://-oProxyCommand=x"), "an SSH address is"),
    (node("", "ssh://a;b"), "an SSH address is"),
    (node("", "ssh://`id`@b"), "an SSH address is"),
    (node("", "ssh://root:hunter2@b"), "cannot hold a password"),
    (node("tls: certs"), "tls is for a host that starts with tcp://"),
    (node("ssh: {options: {stricthostkeychecking: no}}"), "host keys are always checked"),
    (node("ssh: {options: {'StrictHostKeyChecking no': x}}"), "a keyword of ssh_config"),
    (node("ssh: {host_key: hunter2}"), "host_key takes a public key"),
    (MANAGER + "swarm: {address_pools: [10.0.0.1/8]}", "an IPv4 network"),
    (MANAGER + "swarm: {address_pools: [10.0.0.0/25]}", "too small for subnets of /24"),
    (MANAGER + "swarm: {subnet_size: 25}", "subnet_size needs address_pools"),
    (MANAGER + "swarm: {certificate_expiry: 10m}", "a duration from 1h"),
])
def test_a_fault_is_named_with_its_place(berth, text, expected):
    berth.write("cluster.yml", text)
    result = berth.run("cluster", "certs", status=1)
    assert "cluster.yml:" in result.stderr and expected in result.stderr
    assert "hunter2" not in result.stderr
    assert not (berth.directory / "certs").exists()


@pytest.mark.parametrize("arguments, expected", [
    (["cluster"], "cluster certs"),
    (["cluster", "aply"], 'did you mean "cluster apply"'),
    (["cluster", "plan", "shop"], "takes no operand"),
    (["cluster", "token"], "worker|manager|unlock"),
    (["cluster", "token", "boss"], "worker, manager or unlock"),
    (["-H", "unix:///nowhere", "cluster", "plan"], "leave out -H"),
    (["cluster", "plan", "-f", "other.yml"], "cannot read other.yml"),
])
def test_a_wrong_command_line_says_what_is_right(berth, arguments, expected):
    berth.write("cluster.yml", MANAGER)
    assert expected in berth.run(*arguments, status=1).stderr


def test_a_plan_that_fails_still_prints_its_object(berth):
    plan = json.loads(berth.run("cluster", "plan", "--json", "-f", "-", stdin=MANAGER,
                                status=1).stdout)
    assert (plan["format"], plan["changes"]) == (1, [])
    assert [(problem["severity"], problem["name"]) for problem in plan["problems"]] == [
        ("error", "a")]


def openssl(berth, *arguments):
    return subprocess.check_output(["openssl", *arguments], cwd=berth.directory / "certs",
                                   text=True)


def certs(berth):
    made = json.loads(berth.run("cluster", "certs", "--json").stdout)["certificates"]
    return {item["name"]: item.get("reason", item["action"]) for item in made
            if item["action"] != "kept"}


def stamps(berth):
    return {path: path.stat().st_mtime_ns for path in berth.directory.glob("certs/**/*.pem")}


def test_certificates_have_their_names_and_are_renewed_only_for_a_reason(berth):
    berth.write("cluster.yml", node("advertise: '[2001:db8::0:1]:2377', names: [lb.example]"))
    assert set(certs(berth).values()) == {"created"}
    names = openssl(berth, "x509", "-in", "nodes/b/cert.pem", "-noout", "-ext", "subjectAltName")
    assert "IP Address:2001:DB8:0:0:0:0:0:1, DNS:b, DNS:b.invalid, DNS:lb.example" in names
    for purpose, folder in (("sslserver", "nodes/b"), ("sslclient", "client")):
        openssl(berth, "verify", "-x509_strict", "-purpose", purpose, "-CAfile",
                f"{folder}/ca.pem", f"{folder}/cert.pem")
    keys = list(berth.directory.glob("certs/**/*key.pem"))
    assert [key.stat().st_mode & 0o777 for key in keys] == [0o600] * 4

    before = stamps(berth)
    keys[0].chmod(0o644)
    assert certs(berth) == {} and stamps(berth) == before
    assert keys[0].stat().st_mode & 0o777 == 0o600

    berth.write("cluster.yml", node("advertise: 192.0.2.7"))
    openssl(berth, "req", "-x509", "-key", "client/key.pem", "-subj", "/CN=old", "-days", "30",
            "-CA", "ca.pem", "-CAkey", "ca-key.pem", "-out", "client/cert.pem")
    assert certs(berth) == {"b": "its names changed", "berth client": "it neared expiry"}


def test_a_renewed_authority_still_vouches_for_what_it_signed(berth):
    berth.write("cluster.yml", MANAGER)
    certs(berth)
    short = openssl(berth, "x509", "-in", "ca.pem", "-key", "ca-key.pem", "-days", "30")
    berth.write("certs/ca.pem", short)
    assert certs(berth) == {"berth authority": "it neared expiry"}
    openssl(berth, "verify", "-CAfile", "client/ca.pem", "nodes/a/cert.pem")


def test_an_authority_that_lost_its_key_is_not_replaced(berth):
    berth.write("cluster.yml", MANAGER)
    certs(berth)
    (berth.directory / "certs/ca-key.pem").unlink()
    before = stamps(berth)
    assert "restore them" in berth.run("cluster", "certs", status=1).stderr
    assert stamps(berth) == before
