"""docker_service on a swarm of mixed CPUs."""

import pytest

from harness.lab import REGISTRY, Lab
from harness.needs import need_lab
from harness.tofu import Raw, Tofu, block, resource, said, service

pytestmark = pytest.mark.xdist_group("provider-mixed")

QUICK = 'stop_grace_period = "0s"\n'
ON_ARM = block("placement", constraints=["node.hostname == node2"])


@pytest.fixture(scope="module")
def mixed():
    need_lab()
    with Lab(arches=("x86_64", "aarch64")) as lab:
        yield lab


@pytest.fixture
def tofu(tmp_path, mixed):
    with mixed.tidied():
        yield Tofu(tmp_path, mixed.host())


def platforms(*architectures):
    return block("placement", *(block("platforms", os="linux", architecture=architecture)
                                for architecture in architectures))


def listed(lab, name):
    placement = lab.spec(name)["TaskTemplate"]["Placement"]
    return {platform["Architecture"] for platform in placement["Platforms"]}


def hosts(lab, name, count=1):
    return sorted(lab.api("GET", f"/nodes/{task['NodeID']}")["Description"]["Hostname"]
                  for task in lab.await_running(name, count).values())


def test_every_platform_of_the_image_survives_an_update(tofu, mixed):
    mixed.docker("pull", f"{REGISTRY}/box:multi")
    digest, = mixed.api("GET", f"/images/{REGISTRY}/box:multi/json")["RepoDigests"]
    use = block("configs", config_id=Raw("docker_config.c.id"),
                config_name=Raw("docker_config.c.name"), file_name="/etc/runner/config.toml")
    for revision in (1, 2):
        container = QUICK + f"env = {{ REV = {revision} }}\n"
        tofu.configure(
            resource("config", "c", name="c", data="eA==") +
            service("bare", None, digest, container, ON_ARM) +
            service("declared", None, digest, container + use, platforms("amd64", "arm64") +
                    block("restart_policy", condition="any", delay="5s", window="1m"))).apply()
        assert {"amd64", "arm64", "i686", "armv7l"} <= listed(mixed, "bare")
        assert listed(mixed, "declared") == {"amd64", "arm64"}
        tofu.assert_settled()
    assert hosts(mixed, "bare") == ["node2"]


def test_tasks_follow_the_platforms_and_a_global_service_skips_other_cpus(tofu, mixed):
    everywhere = service("everywhere", None, f"{REGISTRY}/box:armonly", QUICK,
                         body=block("mode", **{"global": True}))
    tofu.configure(everywhere + service("a", 1, container=QUICK, task=platforms("x86_64"))).apply()
    assert (hosts(mixed, "a"), hosts(mixed, "everywhere")) == (["node1"], ["node2"])
    constraints = mixed.spec("everywhere")["TaskTemplate"]["Placement"]["Constraints"]
    assert constraints == ["node.platform.arch!=x86_64"]

    tofu.configure(everywhere + service("a", 1, container=QUICK, task=platforms("arm64"),
                                        body=block("converge_config")))
    assert "runs on a CPU that it is not for" in said(tofu.apply())
    assert hosts(mixed, "a") == ["node2"]
    tofu.configure(everywhere + service("a", 1, container=QUICK)).apply()
    assert {"amd64", "arm64"} <= listed(mixed, "a")
    tofu.assert_settled()


def test_an_image_for_no_node_is_a_warning_and_then_refused(tofu, mixed):
    tofu.configure(service("a", 1, f"{REGISTRY}/box:armv7") +
                   service("b", 1, f"{REGISTRY}/box:1", task=platforms("arm64")))
    for result in (tofu.plan(), tofu.apply(status=1)):
        assert "no node has a CPU that can run it" in said(result)
        assert "but the image has only linux/amd64" in said(result)
    assert mixed.api("GET", "/services") == []
