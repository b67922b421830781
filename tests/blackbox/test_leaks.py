"""What must never leave berth: secrets, and other people's control sequences."""

import base64
import json
import re
import subprocess

import shop
from harness.berth import STRICT
from harness.lab import IMAGE, PRIVATE_REGISTRY, REGISTRY
from harness.needs import need_tool
from harness.proxy import Reply
from harness.tofu import block, resource, said, service

CONTROLS = "\x1b]0;title\x07\x1b[2J\x9b2J\x85\r\x08"


def spellings(secret):
    """The text, and what base64 makes of it wherever in a longer text it stands."""
    yield secret
    for skipped in range(3):
        part = secret.encode()[skipped:]
        yield base64.b64encode(part[:len(part) // 3 * 3]).decode()


def every_verb(stack):
    name = stack.name
    for form in ([], ["--json"]):
        yield "config", *form, name
        yield "plan", *form, "--show-env", "--with-registry-auth", "--out", "saved", name
        yield "apply", *form, "--plan", "saved"
        for verb in ("status", "history", "export"):
            yield verb, *form, name
    yield "snapshot",
    yield "restart", "--yes", "--detach", name
    yield "destroy", "--yes", name


def test_no_secret_reaches_output_arguments_or_files(stack):
    need_tool("strace")
    need_tool("age")
    key = stack.write(".config/sops/age/keys.txt", subprocess.check_output(["age-keygen"]))
    sealed = subprocess.check_output(["age", "-e", "-i", key], input=b"marked-and-sealed")
    stack.file["secrets"] = {"file": {"file": str(stack.write("plain", "marked-in-a-file"))},
                             "sealed": {"file": str(stack.write("sealed", sealed))},
                             "variable": {"environment": "PASSWORD"}}
    shop.add_service(stack, image=IMAGE.replace(REGISTRY, PRIVATE_REGISTRY),
                     secrets=list(stack.file["secrets"]), deploy={"replicas": 0})
    stack.save()
    login = base64.b64encode(b"lab:lab-password").decode()
    stack.write(".docker/config.json", json.dumps({"auths": {PRIVATE_REGISTRY: {"auth": login}}}))
    secrets = ["marked-and-sealed", "marked-in-a-file", "marked-in-a-variable", "lab-password",
               key.read_text().split()[-1]]

    trace = stack.directory / "trace"
    tracer = ["strace", "-Afy", "-s1000000", "-etrace=execve,/write", "-o", trace]
    # LeakSanitizer cannot work under a tracer.
    environment = {"PASSWORD": secrets[2], "G_MESSAGES_DEBUG": "all",
                   "ASAN_OPTIONS": STRICT["ASAN_OPTIONS"] + ":detect_leaks=0"}
    printed = ""
    for arguments in every_verb(stack):
        result = stack.run(*arguments, prefix=tracer, env=environment)
        printed += result.stdout + result.stderr

    kept = [line for line in trace.read_text().splitlines() if re.search(r"execve\(|\(\d+</", line)]
    assert any('["age", ' in line for line in kept) and any("/saved" in line for line in kept)
    assert [secret for secret in secrets for spelling in spellings(secret)
            if spelling in printed + "".join(kept)] == []


def test_no_secret_reaches_the_debug_log_of_opentofu(tofu):
    login = block("registry_auth", address=PRIVATE_REGISTRY, username="lab",
                  password="lab-password")
    tofu.configure(block('provider "docker"', login) +
                   service("app", image=IMAGE.replace(REGISTRY, PRIVATE_REGISTRY)) +
                   resource("secret", "raw", name="raw", data_raw="marked-and-raw") +
                   resource("secret", "wo", name="wo", data_wo="marked-unseen", data_wo_version=1))
    printed = "".join(said(tofu.run(verb, "-auto-approve", env={"TF_LOG": "trace"}))
                      for verb in ("apply", "destroy"))
    assert "[TRACE]" in printed
    assert [secret for secret in ("lab-password", "marked-and-raw", "marked-unseen")
            for spelling in spellings(secret) if spelling in printed] == []


def assert_harmless(process):
    """Reads bytes, since Python would turn a carriage return into a line end."""
    with process:
        printed = b"".join(process.communicate()).decode()
    assert process.returncode in (0, 1) and not set(printed) & set(CONTROLS) - set("]0;title[2J")
    return printed


def test_text_from_files_and_tasks_sends_no_control_sequence(stack):
    text = f"before{CONTROLS}after"
    app = shop.add_service(stack, environment={"A": text, "B": text + "\n"}, labels={text: text},
                           command=["sh", "-c", f"echo '{text}'; exit 1"], stop_signal="KILL",
                           deploy={"restart_policy": {"condition": "none"}})
    stack.save()
    *looks, destroy = every_verb(stack)
    printed = {arguments[0]: assert_harmless(stack.start(*arguments, encoding=None))
               for arguments in [*looks[:-1], ("logs", stack.name), destroy]}
    assert all("before" in printed[verb] for verb in ("config", "apply", "export", "logs"))

    app[text] = text
    stack.save()
    assert "before" in assert_harmless(stack.start("config", encoding=None))
    assert "before" in assert_harmless(stack.start("config", "-c", text, encoding=None))


def test_text_from_an_engine_sends_no_control_sequence(stack, proxy):
    def rename_nodes(request):
        reply = proxy.forward(request)
        reply.body = reply.body.replace(b'"node1"', json.dumps(f"node{CONTROLS}").encode())
        return reply

    def refuse(request):
        message = json.dumps({"message": f"node{CONTROLS}"}).encode()
        return Reply(500, message) if request.path == "/services" else proxy.forward(request)

    shop.add_service(stack, deploy={"replicas": 0})
    stack.apply()
    for proxy.handle in (rename_nodes, refuse):
        status = stack.start("status", "-H", proxy.host, stack.name, encoding=None)
        assert "node\\x1b" in assert_harmless(status)
