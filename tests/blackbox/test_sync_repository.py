"""How berth sync reaches a repository, and what that repository cannot reach."""

import json
import ssl
import subprocess

import pytest

from harness.certificates import make_certificates
from harness.encryption import new_recipient, with_sops
from harness.lab import IMAGE
from harness.project import HOST_NETWORK, service
from harness.server import serving
from harness.sshd import Sshd
from harness.sync import Synced, git


def test_https_with_a_login_in_the_url_and_a_submodule(synced):
    certificates = synced.outside / "certificates"
    make_certificates(certificates, "127.0.0.1")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificates / "server.pem", certificates / "server-key.pem")
    synced.environment["GIT_SSL_CAINFO"] = str(certificates / "ca.pem")
    synced.server.login = "ci:pa=ss"

    synced.write("common/.env", "WHO=7\n")
    common = synced.directory / "common"
    for words in (["init", "-qb", "main"], ["add", "."], ["commit", "-qm", "one"],
                  ["push", "-q", synced.server.create("common.git"), "main"]):
        git(common, *words)
    synced.git("submodule", "-q", "add", "../common.git", "common")
    synced.add("shop", service(user="$WHO"))
    synced.file["env_files"] = "common/.env"
    synced.push()

    with serving(synced.server, tls) as address:
        synced.url = f"https://ci:wrong=word@{address}/deploy.git"
        shown = synced.once(status=1)
        synced.url = f"https://ci:pa=ss@{address}/deploy.git"
        shown += synced.once()
    assert synced.user_of("shop") == "7"
    assert synced.report("status")["syncs"][0]["repository"] == f"https://{address}/deploy.git"
    shown += json.dumps([synced.inbox.events, synced.lab.api("GET", "/configs")])
    shown += "".join(path.read_text(errors="replace") for path in synced.data.rglob("*")
                     if path.is_file())
    assert "pa=ss" not in shown and "wrong=word" not in shown


def test_ssh_a_tag_and_signed_commits(synced):
    synced.add("shop", service(user="1"))
    with Sshd(synced.lab, synced.outside / "ssh") as sshd:
        key = sshd.directory / "user_key"
        (synced.outside / "signers").write_text("* " + key.with_suffix(".pub").read_text())
        (synced.outside / ".gitconfig").write_text(
            f'[gpg "ssh"]\nallowedSignersFile = {synced.outside}/signers\n')
        synced.git("config", "gpg.format", "ssh")
        synced.git("config", "user.signingKey", key)
        synced.commit("-S")
        synced.git("tag", "-am", "live", "live")
        synced.app("shop")["user"] = "2"
        synced.push()

        synced.url, synced.notify = f"{sshd.url}{synced.bare}", "http://127.0.0.1:1"
        options = {"prefix": synced.lab.inside, "env": {"PATH": sshd.path}}
        synced.once("--verify-commits", "--branch", "live", **options)
        assert "has no signature" in synced.once("--verify-commits", status=1, **options)
        assert "no branch or tag lve" in synced.once("--branch", "lve", status=1, **options)
    assert synced.user_of("shop") == "1"


def secret_from(path):
    return {"services": {"app": service(secrets=["s"])}, "secrets": {"s": {"file": path}}}


def built(**keys):
    return {"services": {"app": service(build={"context": "web", **keys})}}


def ways_out(outside):
    """By a stack's name, its file. `link` and `links` lead to `private` and to its folder."""
    private = f"{outside}/private/file"
    return {
        "absolute": secret_from(private),
        "relative": secret_from("../../private/file"),
        "home": secret_from("~/private/file"),
        "linked": secret_from("link"),
        "through": secret_from("links/file"),
        "folder": secret_from("links"),
        "process": secret_from("/proc/self/environ"),
        "envfile": {"services": {"app": service(env_file="link")}},
        "labelfile": {"services": {"app": service(label_file=private)}},
        "included": {"include": [private], "services": {}},
        "extended": {"services": {"app": {"extends": {"file": "link", "service": "app"}}}},
        "context": built(context="links", dockerfile_inline=f"FROM {IMAGE}"),
        "contexts": built(additional_contexts={"more": f"{outside}/private"}),
        "dockerfile": built(dockerfile=private),
        "ignored": built(context="ignoring"),
        "agent": built(ssh=["default"]),
        "cacheto": built(cache_to=[f"type=registry,type=local,dest={outside}/written"]),
        "cachefrom": built(cache_from=[f"src={outside}/private,TYPE=local"]),
        "argument": built(args={"LD_PRELOAD": "$HIDDEN"}),
    }


def test_no_file_outside_the_checkout_is_read(synced):
    private = synced.outside / "private" / "file"
    private.parent.mkdir()
    private.write_text("STOLEN=private-text\n")
    synced.write("hidden.env", with_sops("HIDDEN=./library.so\n", new_recipient(synced), "dotenv"))
    (synced.directory / ".config").rename(synced.outside / ".config")
    for folder in ("web", "ignoring"):
        synced.write(f"{folder}/Dockerfile", f"FROM {IMAGE}\n")
    synced.write("dotenv/stack.yml", {"services": {"app": {"image": IMAGE}}})
    for name in ("link", "ignoring/.dockerignore", "dotenv/.env"):
        (synced.directory / name).symlink_to(private)
    (synced.directory / "links").symlink_to(private.parent)

    synced.stacks = {key: {**stack, "networks": HOST_NETWORK}
                     for key, stack in ways_out(synced.outside).items()}
    synced.file.update(build=True, stacks={
        **{key: f"{key}.yml" for key in synced.stacks}, "stackfile": "link",
        "dotenv": "dotenv/stack.yml", "variables": {"files": "home.yml", "env_files": "link"},
        "argument": {"files": "argument.yml", "env_files": "hidden.env"}})
    synced.push()
    log = synced.once("--var", "HOME", status=1)
    codes = {event["stack"]: event["problems"][0]["code"] for event in synced.inbox.events}
    assert codes == dict.fromkeys(synced.file["stacks"], "outside-checkout")
    assert "private-text" not in log and synced.everything() == []


def test_only_the_variables_that_were_passed_are_known(synced):
    synced.add("shop", service(user="${GIVEN}-${SET}-${OTHER:-unset}", environment=["OTHER"]))
    synced.push()
    synced.once("--var", "GIVEN", "--var", "SET=b=c", env={"GIVEN": "a", "OTHER": "private"})
    assert synced.user_of("shop") == "a-b=c-unset"
    assert "private" not in json.dumps(synced.container_spec("shop"))


def test_a_submodule_cannot_be_a_repository_of_this_machine(synced):
    commit = synced.push()
    synced.write(".gitmodules", f'[submodule "x"]\npath = x\nurl = {synced.bare}\n')
    (synced.directory / "x").mkdir()
    synced.git("update-index", "--add", "--cacheinfo", f"160000,{commit},x")
    synced.push()
    (synced.outside / ".gitconfig").write_text('[protocol "file"]\nallow = always\n')
    assert "transport 'file' not allowed" in synced.once(status=1)


def test_the_cluster_file_cannot_set_options_of_ssh(tmp_path, mixed_lab):
    with mixed_lab.tidied(), Synced(tmp_path, mixed_lab) as synced:
        ran = tmp_path / "ran"
        synced.write("cluster.yml", {"nodes": {"node2": {
            "host": "ssh://192.0.2.12", "role": "manager",
            "ssh": {"options": {"ProxyCommand": f"touch {ran}"}}}}})
        synced.write("web/Dockerfile", "FROM scratch\n")
        del synced.add("shop", service(build="web"))["image"]
        synced.file.update(build=True, cluster="cluster.yml")
        synced.push()
        assert "cannot set options of ssh" in synced.once(status=1)
        assert not ran.exists()


@pytest.mark.parametrize("arguments, message", [
    (["--var", "NOT_SET"], 'a variable that is set, and not "NOT_SET"'),
    (["--interval", "0"], "--interval must be longer than 0"),
    (["--project", "/etc/berth.yml"], "a path from the top of the repository"),
    (["--notify", "hooks.example/token"], "is not an http:// or https:// URL"),
    (["--hook-secret-file", "missing"], "cannot read missing"),
    (["--data", "mine"], 'a "checkout" that berth did not make'),
    (["--listen", "0"], "do not go together"),
])
def test_bad_options(berth, arguments, message):
    kept = berth.write("mine/checkout/work", "mine")
    subprocess.run(["git", "init", "-q", berth.directory / "repository"], check=True)
    assert message in berth.run("sync", "--once", *arguments, "repository", status=1).stderr
    assert kept.exists()
