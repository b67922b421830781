"""Installing the provider, and how it reaches an engine."""

import os
import shutil
import subprocess

from harness.berth import Berth
from harness.certificates import make_certificates
from harness.sshd import Sshd
from harness.tofu import PLATFORM, Raw, Tofu, block, resource, said, service

CONFIG = resource("config", "c", name="c", data_raw="c")


def provider(*inner, **attributes):
    return block('provider "docker"', *inner, **attributes)


def test_terraform_runs_the_installed_provider(tmp_path, lab):
    terraform = Tofu(tmp_path, lab.host(), cli="terraform", as_shipped=True)
    shutil.rmtree(terraform.mirror)
    berth = Berth(tmp_path)
    assert "berth.local/berth/template is now in" in berth.run(
        "provider", "install", "--dir", terraform.mirror).stdout
    assert "is already in" in berth.run("provider", "install", "--dir", terraform.mirror).stdout

    use = block("secrets", secret_id=Raw("docker_secret.s.id"), file_name="s")
    with lab.tidied():
        terraform.configure(resource("secret", "s", name="s", data_wo="x", data_wo_version=1) +
                            service("a", container=use), providers=("docker", "template"))
        terraform.plan("-out=saved")
        terraform.run("apply", "saved")
        terraform.assert_settled()
        assert lab.spec("a")["TaskTemplate"]["ContainerSpec"]["Secrets"][0]["SecretName"] == "s"
        terraform.destroy()
        assert lab.api("GET", "/services") == []


def test_installing_at_home_and_over_another_build(berth):
    berth.run("provider", "install")
    program, = berth.directory.glob(f".terraform.d/plugins/berth.local/berth/docker/*/{PLATFORM}/*")
    by_hand = subprocess.run([program], capture_output=True, text=True, env=berth.environment)
    assert by_hand.returncode == 1 and "is a plugin that Terraform" in by_hand.stderr
    program.write_text("an earlier build")
    assert ".terraform.lock.hcl" in berth.run("provider", "install").stderr
    assert program.stat().st_size > 1000 and os.access(program, os.X_OK)
    assert "cannot write" in berth.run("provider", "install", "--dir", program, status=1).stderr


def test_only_the_program_that_started_it_gets_a_connection(berth):
    ours, theirs = berth.directory / "ours", berth.directory / "theirs"
    for directory in (ours, theirs):
        make_certificates(directory)
    link = berth.directory / "terraform-provider-docker"
    link.symlink_to(berth.program)
    berth.program = link
    plugin = {
        "TF_PLUGIN_MAGIC_COOKIE":
            "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
        "PLUGIN_PROTOCOL_VERSIONS": "5,6", "PLUGIN_CLIENT_CERT": (ours / "ca.pem").read_text()}

    def answer(keys):
        identity = ["-cert", keys / "cert.pem", "-key", keys / "key.pem"] if keys else []
        return subprocess.run(["openssl", "s_client", "-quiet", "-alpn", "h2", "-unix", socket,
                               *identity], input=b"this is not the preface of HTTP/2",
                              capture_output=True, timeout=60).stderr.decode()

    with berth.start(env=plugin) as process:
        socket = process.stdout.readline().split("|")[3]
        assert "certificate required" in answer(None)
        assert "unknown ca" in answer(theirs)
        assert "alert" not in answer(ours)
        assert process.wait(timeout=60) == 0
    assert not os.path.exists(os.path.dirname(socket))


def test_a_host_that_is_known_only_after_apply(tofu, lab):
    tofu.environment["DOCKER_HOST"] = f"unix://{tofu.directory}/no-engine.sock"
    machine = block('resource "terraform_data" "machine"', input=lab.host())
    tofu.configure(machine + provider(host=Raw("terraform_data.machine.output")) + CONFIG +
                   service("a"))
    assert "Warning" not in said(tofu.apply())
    assert lab.api("GET", "/configs/c") and lab.spec("a")
    tofu.assert_settled()


def test_large_messages_go_both_ways_over_tls(tmp_path):
    tofu = Tofu(tmp_path, as_shipped=True)
    content = "0123456789" * 40000
    tofu.configure(resource("config", "c", name="c", data_raw=content, count=4))
    assert tofu.plan().stdout.count(content) == 4


def test_values_that_are_unknown_at_any_depth(tofu, lab):
    late = block('resource "terraform_data" "x"', input={"port": 8099, "names": ["a", "b"]})
    labels = block('dynamic "labels"', block("content", label=Raw("labels.value"), value="1"),
                   for_each=Raw("terraform_data.x.output.names"))
    port = block("endpoint_spec.ports", target_port=Raw("terraform_data.x.output.port"))
    tofu.configure(late + service("a", container='env = { ID = "x-${terraform_data.x.id}" }\n'
                                  'args = ["a", terraform_data.x.id]\n' + labels,
                                  body=labels + port)).apply()
    assert lab.spec("a")["TaskTemplate"]["ContainerSpec"]["Labels"] == {"a": "1", "b": "1"}
    tofu.assert_settled()


def test_no_engine_is_needed_to_plan_what_is_new(offline_tofu):
    offline_tofu.configure(CONFIG)
    assert "was not checked against the swarm" in said(offline_tofu.plan())
    assert 'choose another engine with "host"' in said(offline_tofu.apply(status=1))


def test_what_can_never_work_fails_without_an_engine(offline_tofu):
    offline_tofu.configure(provider(host="/run/engine.sock") + CONFIG)
    assert "is not an engine's address" in said(offline_tofu.plan(status=1))
    offline_tofu.configure(resource("network", "n", name="") +
                           resource("stack", "s", name="s", files=None))
    output = said(offline_tofu.run("validate", status=1))
    assert "name is empty" in output and "files is required, and cannot be null" in output


def test_ssh_with_the_users_arguments(tofu, lab):
    with Sshd(lab, tofu.directory / "sshd") as sshd:
        options = {"prefix": lab.inside, "env": {"PATH": sshd.path}}
        known = sshd.known_hosts.rename(tofu.directory / "known")
        tofu.configure(provider(host=sshd.url) + CONFIG)
        assert "Host key verification failed" in said(tofu.apply(status=1, **options))
        tofu.configure(provider(host=sshd.url, ssh_opts=["-o", f"UserKnownHostsFile={known}"]) +
                       CONFIG).apply(**options)
    assert lab.api("GET", "/configs/c")
