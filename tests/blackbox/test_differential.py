"""berth's manager against a real one. BERTH_SEED and BERTH_OPERATIONS choose another run."""

import os

import pytest

from harness.differential import Differential
from harness.lab import Lab, eventually
from harness.manager import Engine, Manager
from harness.needs import need_lab

SEED = int(os.environ.get("BERTH_SEED", 1))
# Under this churn an engine leaks virtual IPs, so each batch gets a new one, with many of them.
BATCH = 2000
BATCHES = int(os.environ.get("BERTH_OPERATIONS", BATCH)) // BATCH
INGRESS = {"Name": "ingress", "Driver": "overlay", "Ingress": True,
           "IPAM": {"Config": [{"Subnet": "10.255.0.0/16"}]}}
CONTAINER = {"ContainerSpec": {"Image": "a"}}


@pytest.fixture
def pair(request):
    need_lab()
    with Lab() as lab:
        lab.set_availability("node1", "drain")
        eventually(lambda: any(network["Name"] == "docker_gwbridge"
                               for network in lab.api("GET", "/networks")), "the gateway bridge")
        engine = Engine(lab)
        engine.call("remove", "networks", "ingress")
        eventually(lambda: engine.call("create", "networks", spec=INGRESS).body, "a new ingress")
        with Manager(engine) as manager:
            yield Differential(engine, manager, getattr(request, "param", SEED))


def test_a_generic_resource_by_name_is_refused_by_berth_alone(pair):
    named = {"GenericResources": [{"NamedResourceSpec": {"Kind": "gpu", "Value": "first"}}]}
    spec = {"Name": "named", "TaskTemplate": {**CONTAINER, "Resources": {"Reservations": named}}}
    theirs, ours = pair.both("create", "services", spec=spec)
    pair.engine.call("remove", "services", "named")
    assert (theirs.status, ours.status) == (200, 400)
    assert 'generic resource "gpu" by name' in ours.message


def test_both_keep_the_ingress_network_for_its_users_and_miss_it_alike(pair):
    ports = {"Ports": [{"TargetPort": 80}]}
    spec = {"Name": "published", "TaskTemplate": CONTAINER, "EndpointSpec": ports,
            "Mode": {"Replicated": {"Replicas": 0}}}
    statuses = [pair.both(verb, collection, **arguments)[0].status
                for verb, collection, arguments in [
                    ("create", "services", {"spec": spec}),
                    ("remove", "networks", {"reference": "ingress"}),
                    ("remove", "services", {"reference": "published"}),
                    ("remove", "networks", {"reference": "ingress"}),
                    ("create", "services", {"spec": spec})]]
    assert not pair.disagreements
    assert statuses == [200, 400, 200, 200, 400]


@pytest.mark.parametrize("pair", range(SEED, SEED + BATCHES), indirect=True)
def test_generated_operations_end_alike(pair):
    pair.run(BATCH)
    assert not pair.disagreements, pair.disagreements[0]

    statuses = {}
    for (_, _, status), count in pair.outcomes.items():
        statuses[status] = statuses.get(status, 0) + count
    assert sum(statuses.values()) >= BATCH
    assert set(statuses) >= {200, 400, 404, 409, 500, 501}
    assert statuses[200] > BATCH / 3
