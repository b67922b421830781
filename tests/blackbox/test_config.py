"""Stack files as people write them. No engine is needed."""

import codecs
import textwrap

import pytest


def write(berth, name, text):
    return berth.write(name, textwrap.dedent(text).lstrip("\n"))


def test_short_forms_become_long_ones(berth):
    write(berth, "compose.yaml", """
        name: shop
        services:
          web:
            image: nginx
            command: echo "a b" $$HOME
            environment: [A=1, FROM_SHELL, UNSET]
            ports: ["80", "8000-8001:90-91/udp", {target: 3, published: "4"}]
            volumes: ["data:/data:ro", "./site:/site"]
            secrets: [key]
            depends_on: [db]
            stop_grace_period: 90s
            deploy: {resources: {limits: {cpus: "0.5", memory: 1g}}}
          db: {image: postgres, platform: aarch64}
        volumes: {data: }
        secrets: {key: {environment: KEY}}
    """)
    result = berth.run("config", env={"FROM_SHELL": "x", "KEY": "marked"})
    assert "marked" not in result.stdout and result.stderr == ""
    model = berth.config(env={"FROM_SHELL": "x", "KEY": "marked"})
    assert model["services"]["web"] == {
        "image": "nginx",
        "command": ["echo", "a b", "$$HOME"],
        "entrypoint": None,
        "environment": {"A": "1", "FROM_SHELL": "x", "UNSET": None},
        "ports": [{"mode": "ingress", "target": 80, "protocol": "tcp"},
                  {"mode": "ingress", "target": 90, "published": "8000", "protocol": "udp"},
                  {"mode": "ingress", "target": 91, "published": "8001", "protocol": "udp"},
                  {"mode": "ingress", "target": 3, "published": "4", "protocol": "tcp"}],
        "volumes": [{"type": "volume", "source": "data", "target": "/data", "read_only": True},
                    {"type": "bind", "source": f"{berth.directory}/site", "target": "/site"}],
        "secrets": [{"source": "key", "target": "/run/secrets/key"}],
        "depends_on": {"db": {"condition": "service_started", "required": True}},
        "networks": {"default": None},
        "stop_grace_period": "1m30s",
        "deploy": {"resources": {"limits": {"cpus": 0.5, "memory": "1073741824"}}},
    }
    assert model["services"]["db"]["platform"] == "linux/arm64"
    assert model["volumes"] == {"data": {"name": "shop_data"}}
    assert berth.config("-c", "-", stdin=result.stdout, env={"KEY": "marked"}) == model


def test_variables_come_from_the_shell_and_then_from_env_files(berth):
    berth.write("app/stack.yml", {"services": {"a": {
        "image": "a", "environment": {"ONE": "$ONE", "TWO": "${TWO:-none}",
                                      "STACK": "$COMPOSE_PROJECT_NAME"}}}})
    berth.write("app/.env", "ONE=file\nTWO=${ONE}-2\n")
    berth.write("other.env", "ONE=other\n")

    def environment(*arguments, **options):
        model = berth.config("-c", "app/stack.yml", *arguments, "shop", **options)
        return model["services"]["a"]["environment"]

    assert environment() == {"ONE": "file", "TWO": "file-2", "STACK": "shop"}
    assert environment(env={"ONE": "shell"})["TWO"] == "shell-2"
    assert environment("--env-file", "other.env") == {
        "ONE": "other", "TWO": "none", "STACK": "shop"}


def test_env_files_of_a_service(berth):
    berth.write("one.env", 'A="quoted"\nB=one\nC=one\n')
    berth.write("two.env", 'B="two $WORD"\n')
    berth.write("stack.yml", {"services": {"a": {
        "image": "a", "environment": ["C=own"],
        "env_file": ["one.env", {"path": "two.env"}, {"path": "none.env", "required": False}]}}})
    assert berth.config(env={"WORD": "w"})["services"]["a"]["environment"] == {
        "A": '"quoted"', "B": "two w", "C": "own"}


def test_later_files_merge_reset_and_override(berth):
    write(berth, "a.yml", """
        x-common: &common {image: base, user: me}
        services:
          web:
            <<: *common
            build: .
            command: [one, two]
            environment: {KEPT: "1", GONE: "1"}
            ports: ["80:80"]
            volumes: ["/a:/data", "/b:/kept"]
            dns: [1.1.1.1]
            secrets: [key]
          old: *common
        secrets: {key: {file: missing}}
    """)
    write(berth, "sub/b.yml", """
        services:
          web:
            build: !reset null
            command: three
            environment: {GONE: !reset null, NEW: "2"}
            ports: !override ["81:81"]
            volumes: ["./c:/data/"]
            dns: [2.2.2.2]
          old: !reset
        secrets: {key: {external: true}}
    """)
    assert berth.run("config", "-c", "a.yml", "-c", "sub/b.yml").stderr == ""
    model = berth.config("-c", "a.yml", "-c", "sub/b.yml")
    [web] = model["services"].values()
    assert (web["user"], web["command"], web["dns"]) == ("me", ["three"], ["1.1.1.1", "2.2.2.2"])
    assert web["environment"] == {"KEPT": "1", "NEW": "2"}
    assert [port["target"] for port in web["ports"]] == [81]
    assert {mount["target"]: mount["source"] for mount in web["volumes"]} == {
        "/kept": "/b", "/data/": f"{berth.directory}/c"}
    assert model["secrets"] == {"key": {"external": True, "name": "key"}}


def test_include_and_extends_keep_their_own_directories(berth):
    write(berth, "stack.yml", """
        include: [db/db.yml]
        services:
          web:
            extends: {file: lib/lib.yml, service: app}
            environment: {LEVEL: web}
          twin: {extends: web, user: twin, volumes: !reset []}
    """)
    write(berth, "lib/lib.yml", """
        services:
          root: {image: base, environment: {LEVEL: root, ROOT: "1"}}
          app: {extends: root, volumes: ["./files:/files"]}
          unused: {nonsense: true}
    """)
    write(berth, "db/db.yml", """
        services: {db: {image: "db:$TAG", configs: [tuning]}}
        configs: {tuning: {file: tuning.conf}}
    """)
    berth.write("db/.env", "TAG=16")
    berth.write("db/tuning.conf", "x")
    model = berth.config("shop")
    services = model["services"]
    assert services["db"]["image"] == "db:16"
    assert model["configs"]["tuning"]["file"] == f"{berth.directory}/db/tuning.conf"
    assert services["web"]["volumes"][0]["source"] == f"{berth.directory}/lib/files"
    assert services["twin"]["environment"] == {"LEVEL": "web", "ROOT": "1"}
    assert "volumes" not in services["twin"] and "user" not in services["web"]


def test_profiles(berth):
    berth.write("stack.yml", {"services": {
        "always": {"image": "a"}, "debug": {"image": "a", "profiles": ["debug"]},
        "batch": {"image": "a", "profiles": ["batch"]}}})
    assert set(berth.config()["services"]) == {"always"}
    assert set(berth.config("--profile", "debug")["services"]) == {"always", "debug"}
    assert len(berth.config(env={"COMPOSE_PROFILES": "debug,batch"})["services"]) == 3


def test_the_usual_names_are_found(berth):
    assert "no stack file here" in berth.run("config", status=1).stderr
    berth.write("docker-compose.yml", {"services": {"a": {"image": "base"}}})
    berth.write("docker-compose.override.yml", {"services": {"a": {"image": "override"}}})
    assert berth.config()["services"]["a"]["image"] == "override"
    berth.write("docker-stack.yml", {"services": {"a": {"image": "stack"}}})
    assert berth.config()["services"]["a"]["image"] == "stack"
    assert "using docker-stack.yml, not docker-compose.yml" in berth.run("config").stderr
    assert "the stack has no name" in berth.run("plan", status=1).stderr


@pytest.mark.parametrize("encode", [
    lambda text: text.replace("\n", "\r\n").encode(),
    lambda text: codecs.BOM_UTF8 + text.encode(),
    lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
], ids=["crlf", "bom", "utf-16", "utf-16-be"])
def test_how_a_file_was_saved_changes_nothing(berth, encode):
    files = {
        "stack.yml": "services:\n  a:\n    image: a:$TAG\n    env_file: a.env\n    configs: [c]\n"
                     "configs:\n  c:\n    content: |\n      één\n      twee\n",
        ".env": "TAG=1\n",
        "a.env": "WORD=süß\n",
    }
    for name, text in files.items():
        berth.write(name, text)
    clean = berth.config()
    for name, text in files.items():
        berth.write(name, encode(text))
    assert berth.config() == clean


def test_a_key_that_swarm_cannot_honour_gets_one_warning(berth):
    service = {"image": "a", "restart": "always", "privileged": False}
    berth.write("stack.yml", {"services": {
        "a": {**service, "build": ".", "links": ["b"], "container_name": "x"}, "b": dict(service)}})
    warnings = berth.run("config").stderr.splitlines()
    assert [line.split('"')[1] for line in warnings] == [
        "restart", "build", "links", "container_name"]
    assert warnings[0].startswith('stack.yml:4:5: warning: Swarm cannot honour "restart" '
                                  "(here and in 1 more place); use deploy.restart_policy")


FAULTY = """\
services:
  web:
    image: Nginx
    enviroment: {}
    replicas: 2
    ports: ["80:http", {published: 1}]
    networks: [frnt]
    volumes: ["data:/data"]
    stop_grace_period: 10
    user: ${USER_ID:?who runs it}
    environment: [A: b]
    deploy:
      mode: global
      replicas: 2
      restart_policy: {condition: always}
      resources: {limits: {memory: lots}}
      placement: {constraints: [node.role=manager]}
  db:
    platform: linux/amd46
    x-berth: {ignore: [replicas]}
networks: {front: }
configs:
  site: {file: missing.conf}
secret: {}
"""


def test_every_fault_is_reported_in_one_run(berth):
    berth.write("stack.yml", FAULTY)
    result = berth.run("apply", "--yes", "shop", status=1)
    assert result.stdout == ""
    assert result.stderr.replace("stack.yml:", "").replace(" error:", "").splitlines() == [
        '3:12: "Nginx" is not an image reference: its name must be in lower case',
        '4:5: unknown key "enviroment" in web; did you mean "environment"?',
        '5:5: unknown key "replicas" in web; did you mean "deploy.replicas"?',
        '6:13: "80:http" is not a port: write PUBLISHED:TARGET, with numbers up to 65535',
        '6:24: this entry of ports needs "target"',
        '7:16: "frnt" is not under the top-level networks; did you mean "front"?',
        '8:15: "data" is not under the top-level volumes; add it there',
        '9:24: stop_grace_period needs a unit; did you mean "10s"?',
        "10:11: USER_ID is required, but not set: who runs it",
        '11:19: environment takes text, not a mapping; text that holds ": " needs quotes',
        "14:17: a global service has one task on each node; remove replicas",
        '15:35: condition takes any, on-failure or none, not "always"; did you mean "any"?',
        '16:36: memory takes a size such as 512M or 2G, not "lots"',
        '17:33: the constraint "node.role=manager" needs "==" or "!="',
        "18:3: the service db needs an image",
        '19:15: "linux/amd46" is not a platform such as linux/amd64 or linux/arm/v7; '
        'did you mean "amd64"?',
        '20:24: a service has no field "replicas" to ignore; did you mean "deploy.replicas"?',
        "23:16: cannot read missing.conf: No such file or directory",
        '24:1: unknown key "secret" in the file; did you mean "secrets"?',
    ]


@pytest.mark.parametrize("text, message", [
    ("", "1:1: error: the file has no services"),
    ("- a", "1:1: error: the file takes a mapping, not a list"),
    ("services: [a]", "1:11: error: services takes a mapping, not a list"),
    ("include: [stack.yml]", "1:11: error: stack.yml includes itself"),
    ("services: {a: {extends: b}, b: {extends: a}}", "extends itself"),
    ("services: {a: {extends: nobody}}", '1:25: error: this file has no service "nobody"'),
    ("services: {a.b: {image: a}}", '1:12: error: the service name "s_a.b" may hold only'),
    ("services: {a: {image: a, ports: ['1:1', '1:2']}}", "1:41: error: port 1/tcp is already"),
    ("services: {a: {image: a, volumes: ['/a:/x', '/b:/x']}}", "1:45: error: /x is already"),
    ("services: {a: {image: a, command: 'say \"a'}}", "1:35: error: command has a quote"),
    ("configs: {c: {content: ''}}", "1:11: error: this config holds 0 bytes"),
    ("configs: {c: {content: a, environment: A}}", "needs exactly one of"),
    ("secrets: {s: {environment: NOPE}}", "1:28: error: NOPE is not set"),
], ids=lambda value: value[:24])
def test_bad_input_gets_a_clear_error(berth, text, message):
    berth.write("stack.yml", text)
    assert message in berth.run("config", "s", status=1).stderr


@pytest.mark.parametrize("arguments, message", [
    (["aply"], 'unknown verb "aply"; did you mean "apply"?'),
    (["plan", "--prun"], 'unknown option --prun; did you mean "--prune"?'),
    (["plan", "--resolve-image", "no"], "takes always, changed or never"),
    (["apply", "--timeout", "5"], "takes a duration"),
    (["destroy"], "takes one stack's name"),
    (["destroy", ""], "takes one stack's name"),
    (["plan", "-c", "none.yml", "shop"], "cannot read none.yml"),
])
def test_a_wrong_command_line_gets_a_clear_error(berth, arguments, message):
    assert message in berth.run(*arguments, status=1).stderr
