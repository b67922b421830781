"""The registry credentials that the engine stores with a service, and never shows."""

import base64
import json
import subprocess

import shop
from harness.lab import PRIVATE_REGISTRY, REGISTRY, eventually

FLAG = "--with-registry-auth"


def log_in(stack, password="lab-password", file=".docker/config.json", scopes=None):
    auth = {"auth": base64.b64encode(f"lab:{password}".encode()).decode()}
    stack.write(file, json.dumps({"auths": dict.fromkeys(scopes or [PRIVATE_REGISTRY, REGISTRY],
                                                         auth)}))


def unpulled_image(stack):
    """A private image with a digest of its own, so that no node has it from another test."""
    url, media = f"http://{REGISTRY}/v2/box/manifests/", "application/vnd.oci.image.index.v1+json"
    curl = [*stack.lab.inside, "curl", "-fsS", "--noproxy", "*"]
    index = json.loads(subprocess.check_output([*curl, "-H", f"Accept: {media}", url + "1"]))
    subprocess.run([*curl, "-X", "PUT", "-H", f"Content-Type: {media}", url + stack.name, "-d",
                    json.dumps({**index, "annotations": {"for": stack.name}})], check=True)
    return f"{PRIVATE_REGISTRY}/box:{stack.name}"


def warned(plan):
    return {problem["name"].split("_")[1] for problem in plan["problems"]
            if FLAG in problem["message"]}


def test_services_that_cannot_pull_get_credentials_once(stack):
    image = unpulled_image(stack)
    once = {"restart_policy": {"condition": "none"}}
    shop.add_service(stack, "every", image=image, deploy={"mode": "global", "restart_policy": {}})
    shop.add_service(stack, "job", image=image, command="true",
                     deploy={"mode": "replicated-job", **once})
    paused = shop.add_service(stack, "paused",
                              deploy={"update_config": {"order": "start-first"}, **once})
    failing = {"every", "job", "paused"}

    stack.apply("--detach", "--only", "paused")
    stack.await_running("paused")
    paused["image"] = image
    log_in(stack)
    assert warned(stack.plan()) == failing
    stack.apply("--detach")
    for key in failing:
        eventually(lambda: any(task["Status"]["State"] == "rejected" for task in stack.tasks(key)),
                   f"a pull of {key} to fail")
    eventually(lambda: stack.service("paused").get("UpdateStatus", {}).get("State") == "paused",
               "the rollout to pause")
    assert warned(stack.plan(status=1)) == failing

    # Without its records, as after a takeover, the failed pulls alone must tell.
    for config in stack.lab.list("configs", stack.name):
        stack.lab.api("DELETE", f"/configs/{config['ID']}")
    assert stack.changes(FLAG) == {f"service {key}": ("update", "yes") for key in failing}
    stack.apply(FLAG, "--timeout", "2m")
    assert [len(stack.running(key)) for key in ("every", "paused")] == [1, 1]
    assert "complete" in [task["Status"]["State"] for task in stack.tasks("job")]

    assert stack.changes(FLAG) == {} and warned(stack.plan()) == set()
    log_in(stack, "rotated")
    assert stack.changes(FLAG, "--resolve-image", "never") == {}


def test_a_service_that_was_deployed_without_credentials_gets_them_once(stack, proxy):
    def sent(*flags):
        proxy.requests.clear()
        errors = stack.apply("--detach", "-H", proxy.host, *flags).stderr
        return FLAG in errors, [(json.loads(request.body)["Name"].split("_")[1],
                                 "X-Registry-Auth" in request.headers)
                                for request in proxy.writes if "/services/" in request.path]

    log_in(stack, file=".config/containers/auth.json", scopes=[f"{PRIVATE_REGISTRY}/box", REGISTRY])
    public = shop.add_service(stack, "public", deploy={"replicas": 0})
    assert sent() == (False, [("public", False)])
    app = shop.add_service(stack, image=f"{PRIVATE_REGISTRY}/box:1", deploy={"replicas": 0})
    assert sent() == (True, [("app", False)])
    public["user"] = "nobody"
    assert sent() == (False, [("public", False)])

    assert sent(FLAG) == (False, [("app", True)])
    assert sent(FLAG) == (False, []) and not proxy.writes
    assert sum("/distribution/" in request.path for request in proxy.requests) == 2

    app["image"] = f"{PRIVATE_REGISTRY}/box:multi"  # the engine keeps what it has stored
    assert sent() == (False, [("app", False)])
    app["deploy"] = {"mode": "replicated-job", "replicas": 0}
    assert warned(stack.plan()) == {"app"}
