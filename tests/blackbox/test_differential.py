"""berth's manager against a real one. BERTH_SEED and BERTH_OPERATIONS choose another run."""

import contextlib
import os
import warnings

import pytest

from harness.differential import Differential
from harness.lab import Lab, eventually
from harness.manager import Engine, Manager
from harness.needs import need_lab

SEED = int(os.environ.get("BERTH_SEED", 1))
# Each batch gets a new engine, so that its seed alone repeats it.
BATCH = 2000
BATCHES = int(os.environ.get("BERTH_OPERATIONS", BATCH)) // BATCH
CONTAINER = {"ContainerSpec": {"Image": "a"}}


class KnownCrash(Exception):
    """An engine can panic, by chance, when a service is removed; see docs/engines.md."""


@contextlib.contextmanager
def new_pair(seed):
    need_lab()
    with Lab() as lab:
        lab.set_availability("node1", "drain")
        eventually(lambda: any(network["Name"] == "docker_gwbridge"
                               for network in lab.api("GET", "/networks")), "the gateway bridge")
        engine = Engine(lab)
        with Manager(engine) as manager:
            try:
                yield Differential(engine, manager, seed)
            except ConnectionError as error:
                panic = (lab.directory / "1" / "log").read_text().partition("panic: ")[2]
                assert "SetServiceTasksRemove" in panic, panic[:3000]
                raise KnownCrash from error


@pytest.fixture
def pair():
    with new_pair(SEED) as started:
        yield started


def run_batch(seed, attempts=3):
    try:
        with new_pair(seed) as pair:
            pair.run(BATCH)
            return pair
    except KnownCrash:
        assert attempts > 1, "the engine crashed each time"
        warnings.warn(f"the engine crashed in SetServiceTasksRemove; seed {seed} runs again")
        return run_batch(seed, attempts - 1)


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
    ingress = {"Name": "ingress", "Driver": "overlay", "Ingress": True}
    statuses = [pair.both(verb, collection, **arguments)[0].status
                for verb, collection, arguments in [
                    ("create", "services", {"spec": spec}),
                    ("remove", "networks", {"reference": "ingress"}),
                    ("remove", "services", {"reference": "published"}),
                    ("remove", "networks", {"reference": "ingress"}),
                    ("create", "services", {"spec": spec})]]
    eventually(lambda: pair.engine.call("create", "networks", spec=ingress).body, "a new ingress")
    assert not pair.disagreements
    assert statuses == [200, 400, 200, 200, 400]


@pytest.mark.parametrize("seed", range(SEED, SEED + BATCHES))
def test_generated_operations_end_alike(seed):
    pair = run_batch(seed)
    assert not pair.disagreements, pair.disagreements[0]

    statuses = {}
    for (_, _, status), count in pair.outcomes.items():
        statuses[status] = statuses.get(status, 0) + count
    assert sum(statuses.values()) >= BATCH
    assert set(statuses) >= {200, 400, 404, 409, 500, 501}
    assert statuses[200] > BATCH / 3
