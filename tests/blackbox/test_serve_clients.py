"""Docker's CLI and its Python SDK, which know nothing of berth, work against `berth serve`."""

import json

import docker
import pytest

from harness.lab import IMAGE, PRIVATE_REGISTRY, REGISTRY, eventually

pytestmark = pytest.mark.filterwarnings("ignore:distutils:DeprecationWarning")

QUICK = ("--update-monitor", "1s", "--rollback-monitor", "1s")


@pytest.fixture
def swarm(served):
    return served


def test_the_clis_service_commands(served):
    def service(*arguments):
        return served.docker("service", *arguments).stdout

    def words(count):
        """A task counts as running before its first line is in the log."""
        def lines():
            logged = service("logs", "talker").splitlines()
            return len(logged) >= count and logged

        return sorted(line.split("| ")[1] for line in eventually(lines, f"{count} lines"))

    assert "converged" in service("create", "--name", "talker", "-e", "WORD=one", *QUICK, IMAGE,
                                  "sh", "-c", "echo $WORD; sleep 9999")
    assert "converged" in service("scale", "talker=2")
    assert service("ls", "-f", "name=talk", "--format", "{{.Name}} {{.Replicas}}") == "talker 2/2\n"
    assert f"{IMAGE}@sha256:" in service("inspect", "--pretty", "talker")
    assert words(2) == ["one", "one"]

    assert "converged" in service("update", "--env-add", "WORD=two", "talker")
    assert "talker.2." in service("logs", "talker")
    assert "rolling back" in service("rollback", "talker")
    assert words(6) == ["one"] * 4 + ["two"] * 2
    listed = service("ps", "talker", "--format", "{{.Name}} {{.Node}} {{.DesiredState}}")
    assert listed.splitlines() == [f"talker.{slot} node1 {state}" for slot in (1, 2)
                                   for state in ("Running", "Shutdown", "Shutdown")]

    assert service("rm", "talker") == "talker\n"
    assert "no such service" in served.docker("service", "inspect", "talker", check=False).stderr
    eventually(lambda: not served.docker("ps", "-aqf", "name=talker", node=0).stdout,
               "its containers to be removed")


def test_the_clis_stack_commands(stack):
    stack.write("page", "hello\n")
    stack.file = {"services": {"web": {"image": IMAGE, "configs": ["page"], "secrets": ["page"]}},
                  "configs": {"page": {"file": "page"}}, "secrets": {"page": {"file": "page"}}}
    stack.docker_deploy()
    stack.await_running("web")
    assert stack.read_in_task("web", "/run/secrets/page") == "hello\n"
    run = stack.lab.docker
    assert f"{stack.name}_web.1 Running" in run("stack", "ps", stack.name, "--format",
                                                "{{.Name}} {{.CurrentState}}").stdout
    network = "berth-" + stack.lab.api("GET", f"/networks/{stack.full('default')}")["Id"]
    assert network in run("network", "ls", node=0).stdout

    run("stack", "rm", stack.name)
    assert stack.versions() == {} and stack.names("networks") == []
    eventually(lambda: network not in run("network", "ls", node=0).stdout, "its bridge to go")


@pytest.mark.parametrize("kind", ["secret", "config"])
def test_the_clis_secret_and_config_commands(served, kind):
    served.docker(kind, "create", "--label", "a=b", "motto", "-", input="festina lente")
    assert "already exists" in served.docker(kind, "create", "motto", "-", input="x",
                                             check=False).stderr
    assert served.docker(kind, "ls", "-f", "label=a=b", "--format", "{{.Name}}").stdout == "motto\n"
    shown = served.docker(kind, "inspect", "--pretty", "motto").stdout
    assert ("festina lente" in shown) == (kind == "config")
    served.docker(kind, "rm", "motto")
    again = served.docker(kind, "rm", "motto", check=False).stderr
    assert f"{kind} motto not found" in again or f"No such {kind}: motto" in again  # by CLI


def test_it_is_one_machine_and_says_so(served):
    listed = served.docker("node", "ls", "--format",
                           "{{.Self}} {{.Hostname}} {{.Status}} {{.ManagerStatus}}").stdout
    assert listed == "true node1 Ready Leader\n"
    assert "Swarm: active" in served.docker("info").stdout
    assert "berth serve" in served.docker("version").stdout
    for command in (["join", "--token", "SWMTKN-1-a-b", "192.0.2.12:2377"], ["unlock-key"]):
        assert '"berth cluster"' in served.docker("swarm", *command, check=False).stderr


def test_the_python_sdk(served):
    client = docker.DockerClient(served.host(), version="auto")
    assert client.ping() and client.swarm.attrs["ID"] == client.info()["Swarm"]["Cluster"]["ID"]
    [node] = client.nodes.list(filters={"role": "manager"})
    node.update({**node.attrs["Spec"], "Labels": {"sdk": "yes"}})

    secret = client.secrets.create(name="sdk", data=b"\x00\xffbinary")
    config = client.configs.create(name="sdk", data=b"text")
    network = client.networks.create("sdk", driver="overlay")
    script = "cat /run/secrets/sdk /sdk; echo; echo err >&2; sleep 9999"
    service = client.services.create(
        IMAGE, ["sh", "-c", script], name="sdk", networks=["sdk"],
        constraints=["node.labels.sdk==yes"],
        secrets=[docker.types.SecretReference(secret.id, "sdk")],
        configs=[docker.types.ConfigReference(config.id, "sdk")])
    assert next(service.logs(stdout=True, follow=True)) == b"\x00\xffbinarytext\n"
    assert eventually(lambda: list(service.logs(stderr=True)), "its complaint") == [b"err\n"]
    with pytest.raises(docker.errors.APIError, match="in use by"):
        secret.remove()

    service.reload()
    service.scale(0)
    with pytest.raises(docker.errors.APIError, match="update out of sequence"):
        service.scale(3)
    eventually(lambda: service.tasks() == [], "the task to go")
    assert client.services.list(filters={"name": "sdk"}) == [service]
    for thing in (service, secret, config, network):
        thing.remove()
    with pytest.raises(docker.errors.NotFound):
        client.services.get("sdk")
    client.close()


@pytest.mark.parametrize("tag", ["multi", "armv7"])
def test_an_image_is_described_as_docker_describes_it(served, lab, tag):
    def describe(swarm):
        found = swarm.api("GET", f"/distribution/{REGISTRY}/box:{tag}/json")
        return found["Descriptor"], {platform["architecture"] for platform in found["Platforms"]
                                     if platform["os"] == "linux"}

    ours, dockers = describe(served), describe(lab)
    assert ours[1] == dockers[1]
    assert all(ours[0][key] == dockers[0][key] for key in ("mediaType", "size"))
    pulled = served.docker("pull", f"{REGISTRY}/box@{ours[0]['digest']}", node=0)
    assert pulled.returncode == 0
    with pytest.raises(Exception, match="401.*needs credentials"):
        served.api("GET", f"/distribution/{PRIVATE_REGISTRY}/box:{tag}/json")


def test_refusals_have_the_engines_status_and_phrase(served, lab):
    spec = {"Name": "twice", "Mode": {"Replicated": {"Replicas": 0}},
            "TaskTemplate": {"ContainerSpec": {"Image": IMAGE}}}
    network = {"Name": "twice", "Driver": "overlay", "CheckDuplicate": True}
    requests = [
        ("GET", "/services/none", None, "404 .*service none not found"),
        ("GET", "/tasks/none", None, "404 .*task none not found"),
        ("GET", "/nodes/none", None, "404 .*node none not found"),
        ("GET", "/networks/absent", None, "404 .*network absent not found"),
        ("DELETE", "/secrets/none", None, "404 .*secret none not found"),
        ("GET", "/services/none/logs?stdout=1", None, "404 .*service none not found"),
        ("GET", "/tasks?filters=" + json.dumps({"service": ["none"]}).replace(" ", ""), None,
         "404 .*service none not found"),
        ("POST", "/services/create", spec, "409 .*name conflicts with an existing object"),
        ("POST", "/networks/create", network, "409 .*network with name twice already exists"),
        ("POST", "/services/twice/update?version=1", spec, "500 .*update out of sequence"),
        ("POST", "/services/twice/update", spec, "400 .*invalid"),
        ("POST", "/swarm/leave", None, "503 .*Use `--force`"),
        ("GET", "/v1.99/info", None, "400 .*client version 1.99 is too new"),
        ("GET", "/nothing", None, "404 .*page not found"),
    ]
    for swarm in (lab, served):
        swarm.api("POST", "/services/create", spec)
        swarm.api("POST", "/networks/create", network)
        for method, path, body, expected in requests:
            with pytest.raises(Exception, match=expected):
                swarm.api(method, path, body)
        swarm.api("DELETE", "/services/twice")
        swarm.api("DELETE", "/networks/twice")
