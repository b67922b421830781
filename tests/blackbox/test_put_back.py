"""An apply that fails leaves no service missing, and says what takes it further."""

import re

import pytest

from harness.lab import IMAGE
from harness.proxy import Reply


def idle(*networks, **keys):
    return {"image": IMAGE, "networks": list(networks), "deploy": {"replicas": 0}, **keys}


def subnet(text):
    return {"ipam": {"config": [{"subnet": text}]}}


def refuse(proxy, text):
    """Refuses each creation of a network or a service that has `text` in its spec."""
    def handle(request):
        if request.path in ("/networks/create", "/services/create") and text in request.body:
            return Reply(400, b'{"message": "refused by the test"}')
        return proxy.forward(request)
    proxy.handle = handle


def subnets(stack):
    return {network["Name"].removeprefix(stack.name + "_"): network["IPAM"]["Config"][0]["Subnet"]
            for network in stack.lab.list("networks", stack.name)}


def put_back(result):
    return sorted(re.findall(r"_(\w+): this \w+ was removed to make room, and is put back",
                             result.stderr))


def test_networks_and_their_services_come_back_but_no_job_runs_again(stack, proxy):
    job = {**idle("a", command="true"), "deploy": {"mode": "replicated-job"}}
    web = {**idle("a", "b", command="sleep 999", stop_signal="SIGKILL"), "deploy": {}}
    stack.file = {"services": {"web": web, "job": job, "dropped": idle("b")},
                  "networks": {"a": subnet("10.61.0.0/24"), "b": subnet("10.62.0.0/24")}}
    stack.apply()
    before = subnets(stack)

    del stack.services["dropped"]
    stack.file["networks"] = {"a": subnet("10.62.0.0/24"), "b": subnet("10.63.0.0/24")}
    refuse(proxy, b"10.63.")
    failed = stack.apply("--prune", "-H", proxy.host, status=1)
    assert put_back(failed) == ["a", "b", "dropped", "web"]
    assert "is not put back, as that would run it again" in failed.stderr
    assert stack.names("services") == ["dropped", "web"]
    stack.await_running("web")
    assert subnets(stack) == before

    stack.apply("--prune", "--detach")
    assert subnets(stack) == {"a": "10.62.0.0/24", "b": "10.63.0.0/24"}
    assert stack.changes() == {}


@pytest.mark.parametrize("options", [(), ("--atomic",)])
def test_what_went_for_a_mode_or_a_port_comes_back(stack, proxy, options):
    stack.services.update(web=idle(), old=idle(ports=["8061:80"]), unwanted=idle(ports=["8062:80"]))
    stack.apply()
    before = {key: stack.service(key)["Spec"] for key in ("web", "old")}

    marked = {"labels": {"refuse": "marked"}}
    stack.file["services"] = {
        "web": {**idle(**marked), "deploy": {"mode": "replicated-job", "replicas": 0}},
        "new": idle(ports=["8061:80"], **marked), "other": idle(ports=["8062:80"])}
    refuse(proxy, b"marked")
    failed = stack.apply("--prune", "-H", proxy.host, *options, status=1)
    assert put_back(failed) == ["old", "web"]
    assert {key: stack.service(key)["Spec"] for key in before} == before
    assert stack.names("services") == (["old", "unwanted", "web"] if options
                                       else ["old", "other", "web"])

    stack.apply("--prune", "--detach")
    assert stack.names("services") == ["new", "other", "web"]


def test_a_successor_that_is_never_allocated_is_a_failure_too(stack, proxy):
    stack.file = {"services": {"web": idle("a")}, "networks": {"a": subnet("10.64.0.0/24")}}
    stack.apply()

    def spoil(request):
        if request.path == "/networks/create" and b"10.65." in request.body:
            request.body = request.body.replace(b"10.65.0.1", b"10.65.0.0")
        return proxy.forward(request)

    proxy.handle = spoil
    stack.file["networks"]["a"] = {"ipam": {"config": [
        {"subnet": "10.65.0.0/24", "gateway": "10.65.0.1"}]}}
    failed = stack.apply("-H", proxy.host, status=1)
    assert "has not allocated it" in failed.stderr and put_back(failed) == ["a", "web"]
    assert subnets(stack) == {"a": "10.64.0.0/24"}


@pytest.mark.parametrize("mode", ["replicated-job", "replicated"])
def test_the_advice_after_a_failed_migration_runs_it_again(stack, mode):
    """It fails only the first time, as the volume then has its mark."""
    stack.file = {"volumes": {"marks": {}}, "services": {
        "migrate": {"image": IMAGE, "volumes": ["marks:/marks"],
                    "command": ["sh", "-c", "test -e /marks/one || ! touch /marks/one"],
                    "deploy": {"mode": mode, "restart_policy": {"condition": "none"}}},
        "web": idle(depends_on={"migrate": {"condition": "service_completed_successfully"}})}}
    said = stack.apply(status=1).stderr
    assert "takes up the rest" not in said
    [advice] = re.findall(r'use "berth (restart [^"]*)", and then apply again', said)
    stack.run(*advice.split(), "--yes")
    stack.apply()
    assert stack.names("services") == ["migrate", "web"]
