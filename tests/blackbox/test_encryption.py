"""Files encrypted with the real age and sops."""

import base64

import pytest

import shop
from harness.encryption import new_recipient, with_age, with_armoured_age, with_sops
from harness.lab import REGISTRY


@pytest.fixture
def recipient(stack):
    return new_recipient(stack)


@pytest.mark.parametrize("encrypt", [with_age, with_armoured_age, with_sops])
def test_configs_secrets_and_env_files_are_decrypted_in_memory(stack, recipient, encrypt):
    files = {"password.enc": ("marked-password\n", "binary"),
             "site.enc": ("key: marked-config\n", "yaml"),
             "app.env.enc": ("TOKEN=marked-token\n", "dotenv"),
             ".env": ("FLAG=marked-flag\n", "dotenv")}

    def encrypt_all():
        for name, (text, kind) in files.items():
            stack.write(name, encrypt(text, recipient, kind))

    encrypt_all()
    stack.file.update(secrets={"password": {"file": "password.enc"}},
                      configs={"site": {"file": "site.enc"}})
    shop.add_service(stack, secrets=["password"], configs=["site"], env_file="app.env.enc",
                     command="run --flag=$FLAG", deploy={"replicas": 0})
    stack.environment["TMPDIR"] = str(stack.directory)
    for result in (stack.command("config"), stack.command("plan", "--show-env", "--out", "plan"),
                   stack.run("apply", "--plan", "plan")):
        assert "marked" not in result.stdout + result.stderr
    assert not [path for path in stack.directory.rglob("*")
                if path.is_file() and b"marked" in path.read_bytes()]

    spec = stack.container_spec("app")
    assert (spec["Env"], spec["Args"]) == (["TOKEN=marked-token"], ["run", "--flag=marked-flag"])
    assert stack.lab.secret_holds(spec["Secrets"][0]["SecretID"], "marked-password\n")
    config = stack.lab.api("GET", f"/configs/{stack.full('site')}")
    assert base64.b64decode(config["Spec"]["Data"]) == b"key: marked-config\n"

    encrypt_all()
    assert stack.changes() == {}
    stack.write(".config/sops/age/keys.txt", "")
    errors = stack.apply(status=1).stderr
    assert "password.enc is encrypted, and" in errors and "cannot decrypt it" in errors


def test_a_directory_and_a_template_are_decrypted_unless_told_otherwise(stack, recipient):
    cipher = with_age("for ${who}", recipient, "binary")
    stack.write("keys/one", cipher)
    stack.file["configs"] = {
        "keys": {"file": "keys"},
        "rendered": {"file": "keys/one", "x-berth": {"vars": {"who": "you"}}},
        "kept": {"file": "keys/one", "x-berth": {"decrypt": False}},
    }
    shop.add_service(stack, configs=list(stack.file["configs"]), deploy={"replicas": 0})
    stack.apply()
    stored = [stack.lab.api("GET", f"/configs/{use['ConfigID']}")["Spec"]["Data"]
              for use in stack.container_spec("app")["Configs"]]
    assert [base64.b64decode(data) for data in stored] == [b"for ${who}", b"for you", cipher]


def test_a_field_that_held_a_decrypted_value_is_never_shown(stack, recipient):
    shop.add_service(stack, command=["run", "$PASSWORD"], deploy={"replicas": 0})
    outputs = []
    for password in ('marked"one', "two marked\\\\words"):
        stack.write(".env", with_age(f"PASSWORD='{password}'", recipient, "dotenv"))
        outputs += [stack.command("config"), stack.apply()]
    outputs.append(stack.verb("rollback", "--yes"))
    assert "(secret) -> (secret)" in outputs[-1].stdout
    assert not [result for result in outputs if "marked" in result.stdout + result.stderr]


def test_no_plan_or_problem_quotes_a_decrypted_value(stack, recipient):
    stack.write(".env", with_age("VALUE=marked-value", recipient, "dotenv"))
    stack.write("cluster.json", stack.run("snapshot").stdout)
    for members in ({"deploy": {"replicas": "$VALUE"}},
                    {"deploy": {"placement": {"constraints": ["node.hostname==$VALUE"]}}},
                    {"image": f"{REGISTRY}/box:$VALUE"}):
        shop.add_service(stack, **members)
        for flags in ([], ["--json"], ["--snapshot", "cluster.json"]):
            result = stack.command("plan", *flags, status=None)
            assert "(secret)" in result.stderr and "marked" not in result.stdout + result.stderr
    shop.add_service(stack, dns_opt=["$VALUE"], extra_hosts=["$VALUE:192.0.2.9"])
    stack.command("plan", "--out", "plan")
    assert "marked" not in (stack.directory / "plan").read_text()
