"""Several files as one: merge tags, include and extends, and what nothing uses. No engine."""

import textwrap

import pytest


def write(berth, name, text):
    return berth.write(name, textwrap.dedent(text).lstrip("\n"))


def ports(service):
    return [port["target"] for port in service.get("ports", [])]


CHAIN = """
    services:
      dev: {image: a, ports: ["1:1"], environment: {DEBUG: "1"}, labels: {a: a, b: b},
            profiles: [dev]}
      prod:
        extends: dev
        ports: !reset []
        environment: !override {MODE: prod}
        labels: {a: !reset null}
        profiles: !reset []
"""


@pytest.mark.parametrize("start", [
    textwrap.dedent(CHAIN) + "  worker: {extends: prod}",
    "services: {worker: {extends: {file: chain.yml, service: prod}}}",
    "{include: [chain.yml], services: {worker: {extends: prod}}}",
], ids=["same file", "other file", "included"])
def test_tags_hold_through_a_chain_of_extends(berth, start):
    write(berth, "chain.yml", CHAIN)
    berth.write("stack.yml", start)
    worker = berth.config()["services"]["worker"]
    assert (ports(worker), worker["environment"], worker["labels"]) == (
        [], {"MODE": "prod"}, {"b": "b"})


def test_a_tag_acts_on_the_parent_the_include_and_the_earlier_file(berth):
    berth.write("first.yml", {"services": {"web": {"ports": [1]}, "kid": {"ports": [1]}}})
    berth.write("part.yml", {"services": {
        "web": {"image": "a", "ports": [2], "env_file": "missing.env"}, "old": {"image": "a"}}})
    write(berth, "second.yml", """
        include: [part.yml]
        services:
          base: {image: a, ports: [3]}
          web: {extends: base, ports: !override [4], env_file: !reset []}
          kid: {extends: web}
          old: !reset
    """)
    services = berth.config("-c", "first.yml", "-c", "second.yml")["services"]
    assert {key: ports(service) for key, service in services.items()} == {
        "base": [3], "web": [4], "kid": [1, 4]}


def test_a_file_is_laid_over_its_includes_and_an_earlier_include_over_a_later(berth):
    berth.write("a/a.yml", {"services": {"web": {"image": "a", "environment": ["WORD"]}}})
    berth.write("a/.env", "WORD=a")
    berth.write("b.yml", {"services": {"web": {"image": "b", "user": "b", "hostname": "b"}}})
    berth.write("stack.yml", {"include": ["a/a.yml", "b.yml"],
                              "services": {"web": {"hostname": "own"}}})
    web = berth.config()["services"]["web"]
    assert (web["image"], web["user"], web["hostname"], web["environment"]) == (
        "a", "b", "own", {"WORD": "a"})


def test_a_target_that_is_written_out_is_the_usual_one(berth):
    berth.write("a.yml", {
        "services": {"a": {"image": "a", "configs": ["old"],
                           "secrets": [{"source": "old", "target": "/run/secrets/new"}]}},
        **{kind: {"old": {"external": True}, "new": {"external": True}}
           for kind in ("configs", "secrets")}})
    berth.write("b.yml", {"services": {"a": {"configs": [{"source": "new", "target": "/old"}],
                                             "secrets": ["new"]}}})
    service = berth.config("-c", "a.yml", "-c", "b.yml")["services"]["a"]
    assert [use["source"] for use in service["configs"] + service["secrets"]] == ["new", "new"]


def test_of_two_merge_keys_the_last_wins(berth):
    write(berth, "stack.yml", """
        x-a: &a {hostname: first, user: me}
        x-b: &b {hostname: second}
        services:
          web:
            <<: *a
            <<: *b
            image: a
    """)
    web = berth.config()["services"]["web"]
    assert (web["hostname"], web["user"]) == ("second", "me")
    assert berth.run("config").stderr.startswith(
        'stack.yml:6:5: warning: "<<" is given twice, and this one wins for "hostname"')


def test_an_extension_is_strict_yaml_only_under_an_anchor(berth):
    berth.write("stack.yml", "x-a: {a: !Ref b, a: c}\nservices: {a: {image: a}}")
    assert list(berth.config()["services"]) == ["a"]
    berth.write("stack.yml", "x-a: [&a {image: a, image: b}]\nservices: {a: *a}")
    assert 'error: "image" is given twice' in berth.run("config", status=1).stderr


def test_composes_variables_choose_the_files(berth):
    berth.write("sub/a.yml", {"services": {"a": {"image": "a", "user": "${A:-}/${B:-}"}}})
    berth.write("b.yml", {"services": {"a": {"image": "b"}}})
    berth.write(".env", "COMPOSE_FILE=sub/a.yml;b.yml\nCOMPOSE_PATH_SEPARATOR=;\nA=here")
    berth.write("sub/.env", "A=sub\nB=sub")
    berth.write("1.env", "A=1\nB=1")
    berth.write("2.env", "B=2")

    def user(*arguments, **variables):
        return berth.config("-c", "sub/a.yml", *arguments, env=variables)["services"]["a"]["user"]

    found = berth.config()["services"]["a"]
    assert (found["image"], found["user"]) == ("b", "here/sub")
    assert user() == "sub/sub"
    assert user(COMPOSE_ENV_FILES="1.env,2.env") == "1/2"
    assert user("--env-file", "2.env", COMPOSE_ENV_FILES="1.env") == "/2"
    assert user(COMPOSE_DISABLE_ENV_FILE="true") == "/"
    assert "takes true or false" in berth.run(
        "config", env={"COMPOSE_DISABLE_ENV_FILE": "maybe"}, status=1).stderr


def test_values_that_nothing_uses_are_not_judged(berth):
    write(berth, "stack.yml", """
        x-notes: $UNSET
        services:
          web: {image: "${UNSET}", secrets: [theirs], x-note: $UNSET}
          debug: {image: "${TAG:?}", env_file: missing, secrets: [key], profiles: [debug]}
        networks: {spare: {driver: bridge, ipam: {config: [{subnet: $UNSET}]}}}
        volumes: {spare: {driver_opts: {o: $UNSET}}}
        secrets:
          key: {file: $UNSET}
          theirs: {external: true, file: $UNSET}
        ---
        services: {web: {image: a}}
    """)
    assert berth.run("config").stderr == ""
    messages = berth.run("config", "--profile", "debug", status=1).stderr
    assert "4:18: error: TAG is required" in messages and "8:15: error: file takes" in messages


@pytest.mark.parametrize("text, message", [
    ("x-guard: ${A:?}\nservices: {a: {image: a}}", "A is required"),
    ("services: {a: {image: a, profiles: [p], imgae: a}, b: {image: b}}", "unknown key"),
    ("services: {a: {image: a, profiles: [p, '${A:?}']}, b: {image: b}}", "A is required"),
    ("services: {a: {image: a, profiles: [p], tty: 7}, b: {extends: a, profiles: !reset []}}",
     "tty takes true or false"),
    ("services: {a: {image: a, user: '${A:?}'}, b: {extends: a}}\n---\nservices: {a: {user: u}}",
     "A is required"),
    ("services: {a: {image: a, volumes: ['v:/v']}}\nvolumes: {v: {name: '${A:?}'}}",
     "A is required"),
], ids=["guard", "key", "profile", "parent", "replaced parent", "name"])
def test_a_fault_that_can_matter_is_still_reported(berth, text, message):
    berth.write("stack.yml", text)
    assert message in berth.run("config", status=1).stderr
