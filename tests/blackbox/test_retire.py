"""Retiring a secret that has leaked."""

import json

import shop


def test_old_versions_go_and_the_revisions_that_need_them_are_named(stack):
    shop.add_service(stack, secrets=["password", "token"], deploy={"replicas": 0})
    stack.file["secrets"] = {key: {"file": key} for key in ("password", "token")}

    def release(password, token):
        stack.write("password", password)
        stack.write("token", token)
        stack.apply()

    def retire(secret="password", **options):
        return stack.run("retire", "--yes", stack.name, secret, **options)

    release("leaked", "one")
    assert "apply new content first" in retire().stderr
    assert 'did you mean "password"' in retire("pasword", status=1).stderr
    release("leaked", "two")
    release("fresh", "two")

    services = stack.service("app")["Version"]
    retired = retire()
    assert f"revisions 1, 2 of {stack.name} can then not be restored" in retired.stderr
    assert stack.names("secrets") == ["password.v2", "token", "token.v2"]
    assert stack.service("app")["Version"] == services and stack.changes() == {}
    assert "is gone" in stack.verb("rollback", "--yes", status=1).stderr
    assert len(json.loads(stack.verb("history", "--json").stdout)["revisions"]) == 3

    release("fresh again", "two")
    stack.verb("rollback", "--yes")
    assert "still uses this old version" in retire(status=1).stderr


def test_the_stacks_that_share_a_secret_count(project):
    project.add_sharing("shop")
    project.apply()
    project.write("password", "two")
    project.apply("db")
    assert "shop_app still uses" in project.run("retire", "--yes", "db", "password",
                                                status=1).stderr
    project.apply()
    warnings = project.run("retire", "--yes", "db", "password").stderr
    assert "revision 1 of db can" in warnings and "revision 1 of shop can" in warnings
    assert project.names("secrets") == ["db_password.v2"] and project.changes() == {}
