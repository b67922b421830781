"""Each limit in docs/limits.md, met under a cap on memory and on processor time."""

import os
import socket
import threading
import zlib
from contextlib import closing, suppress

import pytest

import shop
from harness.berth import STRICT
from harness.served import Server


def capped(megabytes=512):
    """A command prefix. The sanitizer keeps the cap on memory: its shadow would pass any other."""
    options = f"{STRICT['ASAN_OPTIONS']}:hard_rss_limit_mb={megabytes}:quarantine_size_mb=8"
    return ["prlimit", "--cpu=60", "env", f"ASAN_OPTIONS={options}"]


def refusal(berth, *arguments, megabytes=512, status=1):
    return berth.run(*arguments, status=status, prefix=capped(megabytes)).stderr


@pytest.mark.parametrize("text, limit", [
    ("secrets: {s: {file: /dev/zero}}", "larger than the limit of 16777216 bytes"),
    ("services: {a: {image: a, env_file: /dev/zero}}", "larger than the limit of 16777216 bytes"),
    ("x-a: " + "[" * 10000, "nested deeper than the limit of 100 levels"),
    ("x-0: &0 a\n" + "".join(f"x-{i + 1}: &{i + 1} [*{i}, *{i}]\n" for i in range(64)),
     "passes the limit of 2000000 values"),
    (f"x-a: &a {'x' * 100000}\nx-b: [{'*a, ' * 1000}]", "or 64 MiB"),
    ("x-a: " + "${A:-" * 10000 + "}" * 10000, "limit of 100"),
    ("services:\n" + "".join(f"  s{i}: {{extends: s{i + 1}}}\n" for i in range(200)),
     "extends goes deeper than the limit of 100"),
    ("services: {a: {image: a, ports: [1-2, " + "1-65535, " * 20 + "]}}",
     "1:39: error: with this range, the stack's ranges pass the limit of 65536 ports"),
    ("services: {a: {image: a, ports: ['1-2:1', " + "'1-65535:1', " * 20 + "]}}",
     "1:43: error: with this range"),
    ("services:\n  a: {dns: [" + "a," * 10000 + "]}\n" +
     "".join(f"  s{i}: {{extends: a}}\n" for i in range(1000)),
     "with include and extends written out, the stack passes the limit of 2000000 values"),
], ids=lambda value: value[:24])
def test_a_stack_file(berth, text, limit):
    berth.write("stack.yml", text)
    assert limit in refusal(berth, "config", "s")


def test_only_the_first_misspelt_names_get_a_hint(berth):
    count = 1000
    berth.write("stack.yml", "services: {a: {image: a, networks: [" +
                ",".join(f"netwrok-{i}" for i in range(count)) + "]}}\nnetworks: {" +
                ",".join(f"network-{i}: " for i in range(count)) + "}")
    messages = refusal(berth, "config", "s")
    assert messages.count("is not under the top-level networks") == count
    assert messages.count("did you mean") == 20


def test_includes(berth):
    for number in range(200):
        berth.write(f"{number}.yml", {"include": [f"{number + 1}.yml"] * 2})
    assert "includes go deeper than 100" in refusal(berth, "config", "-c", "0.yml", "s")


def test_variables_that_double(berth):
    berth.write("stack.yml", {"services": {"a": {"image": "a"}}})
    berth.write(".env", "A=xx\n" + "A=$A$A\n" * 26)
    assert "passes the limit of 16 MiB" in refusal(berth, "config")


HEAD = "kind: pipeline\nclone: {disable: true}\n"
STEP = HEAD + "steps:\n- name: a\n  image: alpine\n"


@pytest.mark.parametrize("text, limit", [
    (HEAD + "steps: [" + "{name: a, image: b}," * 201 + "]", "3:8: error: a pipeline takes up to"),
    (STEP + "volumes: [" + "{name: a}," * 201 + "]", "6:10: error: a pipeline takes up to 200 vol"),
    ((STEP + "---\n") * 1001, " error: a file takes up to 1000 pipelines"),
    (STEP + "  commands: ['" + "x" * 131073 + "${CI}']",
     "6:14: error: with \"${CI}\" put in, the value is longer than 128 KiB"),
], ids=["steps", "volumes", "pipelines", "value"])
def test_a_pipeline_file(berth, text, limit):
    berth.write(".drone.yml", text)
    assert f".drone.yml:{limit}" in refusal(berth, "run", "--dry-run")


def doubled(times, pair):
    """An expression whose value is twice as large at each level, though it is short itself."""
    return "[for x in [" * times + '"x"' + f"] : {pair}][0]" * times


@pytest.mark.parametrize("template, limit", [
    ("${" + "(" * 5000, "deeper than the limit of 200"),
    ("${" + "1 + " * 5000 + "1}", "deeper than the limit of 200"),
    ("${" + "!" * 5000, "deeper than the limit of 200"),
    ("${[]" + "[*]" * 5000, "deeper than the limit of 200"),
    ("%{ if true }" * 5000, "deeper than the limit of 200"),
    ('${jsondecode("' + "[" * 300 + "]" * 300 + '")}', "deeper than the limit of 200"),
    ("${try(length(" + doubled(40, "[x, x]") + "), 0)}", "larger than the limit of 64 MiB"),
    ("%{ for a in range(999) }" + "x" * 99999 + "%{ endfor }", "larger than the limit of 64 MiB"),
    ('${format("%999999999999d", 1)}', "larger than the limit of 64 MiB"),
    ("%{ for r in [range(999)] }" + "%{ for a in r }" * 3 + "%{ endfor }" * 4, "10000000 steps"),
    ('%{ for a in range(999) }${length([format("%9999999d", a)])}%{ endfor }', "512 MiB of memory"),
    ("${1e99999999}", "must lie between"),
    ('${regex("(a+)+$", "' + "a" * 60 + 'b")}', "takes too long"),
], ids=lambda value: value[:20])
def test_a_template(berth, template, limit):
    berth.write("src/t", template)
    messages = refusal(berth, "render", "src", "out", megabytes=1536)
    assert messages.startswith("src/t:1:") and limit in messages
    assert not (berth.directory / "out").exists()


@pytest.mark.parametrize("levels, size", [(17, 0), (5, 60 << 20)], ids=["entries", "bytes"])
def test_a_directory_whose_links_multiply(berth, levels, size):
    os.truncate(berth.write(f"src/{levels}/file", ""), size)
    for level in range(levels):
        (berth.directory / f"src/{level}").mkdir()
        for name in "ab":
            (berth.directory / f"src/{level}/{name}").symlink_to(f"../{level + 1}")
    assert "limit of 100000 files and directories, or 1024 MiB" in refusal(
        berth, "render", "src", "out", megabytes=2048)


@pytest.mark.parametrize("arguments, megabytes", [
    (["apply", "--plan"], 256), (["plan", "s", "--snapshot"], 1024)], ids=["plan", "snapshot"])
def test_a_stored_file(berth, arguments, megabytes):
    berth.write("stack.yml", {"services": {"a": {"image": "a"}}})
    assert f"larger than the limit of {megabytes << 20} bytes" in refusal(
        berth, *arguments, "/dev/zero", megabytes=3 * megabytes + 256)


def test_a_record_that_expands_and_expands(stack):
    shop.add_service(stack, deploy={"replicas": 0})
    stack.apply()
    stack.store_record(2, zlib.compress(bytes(300 << 20)))
    assert "revision 2 is damaged" in refusal(stack, "history", stack.name, status=0,
                                              megabytes=1024)


def test_a_reply_without_end(berth):
    def flood():
        with listener.accept()[0] as client, suppress(OSError):
            client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            while True:
                client.sendall(bytes(1 << 20))

    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(berth.environment["DOCKER_HOST"].removeprefix("unix://"))
        listener.listen()
        threading.Thread(target=flood, daemon=True).start()
        assert "larger than 512 MiB" in refusal(berth, "status", "--request-timeout=5m", "s",
                                                megabytes=2048)


@pytest.mark.parametrize("per_node, status", [(1, 1), (0, 0)])
def test_a_count_of_replicas_costs_a_plan_nothing(stack, per_node, status):
    shop.add_service(stack, deploy={"replicas": 2 ** 31 - 1,
                                    "placement": {"max_replicas_per_node": per_node}})
    stack.save()
    messages = refusal(stack, "plan", stack.name, status=status)
    assert ("1 of 2147483647 tasks can be placed" in messages) == bool(per_node)


@pytest.mark.parametrize("start, piece", [
    (b"X: ", b"x" * 65536),
    (b"Transfer-Encoding: chunked\r\n\r\n", b"10000\r\n" + b"x" * 65536 + b"\r\n"),
], ids=["header", "body"])
def test_a_request_without_end(berth, lab, start, piece):
    with closing(Server(berth, lab)) as server, socket.socket(socket.AF_UNIX) as client:
        server.prefix = [*server.prefix, *capped()]
        server.start()
        client.connect(server.socket())
        client.sendall(b"POST /configs/create HTTP/1.1\r\n" + start)
        with pytest.raises(ConnectionError):
            for _ in range(10000):
                client.sendall(piece)
        assert server.api("GET", "/configs") == []
