"""docker_config and docker_secret."""

import base64

from harness.tofu import Raw, block, resource, said, service

REPLACE_FIRST = block("lifecycle", create_before_destroy=True)


def user_of(kind):
    use = block(f"{kind}s", **{f"{kind}_id": Raw(f"docker_{kind}.x.id")}, file_name="f")
    return service("user", container=use)


def test_bad_names_and_content_are_refused_with_the_fix(offline_tofu):
    cases = {
        "wrap it in base64encode(), read a file with filebase64()": {"name": "a", "data": "a: 1"},
        'the name "a/app.conf" may hold only letters': {"name": "a/app.conf", "data_raw": "x"},
        "has 68 characters, and Swarm allows 64": {"name_prefix": "a" * 60, "data_raw": "x"},
        "name and name_prefix do not go": {"name": "a", "name_prefix": "a", "data": "eA=="},
        "needs data, data_raw or data_wo": {"name": "a"},
        "the content has 0 bytes": {"name": "a", "data_raw": ""},
        "the content has 1024000 bytes": {"name": "a", "data_raw": "x" * 1024000},
        "data_wo and data_wo_version go together": {"name": "a", "data_wo": "x"},
        "data looks like a plain word": {"name": "a", "data": "site"},
    }
    offline_tofu.configure("".join(resource("config", f"r{number}", **attributes)
                                   for number, attributes in enumerate(cases.values())))
    output = said(offline_tofu.run("validate", status=1))
    assert [message for message in cases if message not in output] == []
    assert '3: data = "a: 1"' in output


def test_new_content_under_a_name_in_use_is_explained_and_a_prefix_solves_it(tofu, lab):
    tofu.configure(resource("config", "x", name="site", data_raw="1") + user_of("config")).apply()
    tofu.configure(resource("config", "x", name="site", data_raw="2") + user_of("config"))
    output = said(tofu.plan())
    assert "the name site is in use by user" in output and 'name_prefix = "site-"' in output

    for content in ("2", "3"):
        tofu.configure(resource("config", "x", REPLACE_FIRST, name_prefix="site-", data_raw=content)
                       + user_of("config")).apply()
        config, = (found for found in lab.api("GET", "/configs")
                   if found["Spec"]["Name"].startswith("site"))
        assert base64.b64decode(config["Spec"]["Data"]).decode() == content
        use, = lab.spec("user")["TaskTemplate"]["ContainerSpec"]["Configs"]
        assert (use["ConfigID"], use["ConfigName"]) == (config["ID"], config["Spec"]["Name"])
    tofu.assert_settled()


def test_another_spelling_of_the_same_content_is_no_change(tofu):
    tofu.configure(resource("secret", "x", name="x", data="aGk=")).apply()
    assert tofu.configure(resource("secret", "x", name="x", data_raw="hi")).changes() == {}


def test_write_only_content_is_in_no_plan_or_state(tofu, lab):
    def configure(content, version):
        return tofu.configure("".join(
            resource(kind, "x", name="x", data_wo=content, data_wo_version=version)
            for kind in ("config", "secret")))

    tofu.configure(resource("secret", "x", name="x", data_raw="hunter2")).apply()
    before = tofu.state()["docker_secret.x"]["id"]
    output = said(configure("hunter2", 1).apply())
    assert tofu.state()["docker_secret.x"]["id"] == before
    assert "hunter2" not in output + tofu.state_text()
    assert base64.b64decode(lab.api("GET", "/configs/x")["Spec"]["Data"]) == b"hunter2"

    assert configure("swordfish", 1).changes() == {}
    configure("swordfish", 2).apply()
    assert lab.secret_holds(tofu.state()["docker_secret.x"]["id"], "swordfish")
    assert "swordfish" not in tofu.state_text()
    tofu.assert_settled()

    tofu.run("state", "rm", "docker_secret.x")
    tofu.run("import", "docker_secret.x", "x")
    assert tofu.changes() == {}
    assert configure("other", 2).changes() == {"docker_secret.x": "replace"}
