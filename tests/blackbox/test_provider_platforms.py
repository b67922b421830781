"""docker_service on a swarm of mixed CPUs."""

import pytest

from harness.lab import IMAGE, REGISTRY
from harness.tofu import Raw, Tofu, block, resource, said, service

QUICK = 'stop_grace_period = "0s"\n'
ON_ARM = block("placement", constraints=["node.hostname == node2"])


@pytest.fixture
def tofu(tmp_path, mixed_lab):
    with mixed_lab.tidied():
        yield Tofu(tmp_path, mixed_lab.host())


def platforms(*architectures):
    return block("placement", *(block("platforms", os="linux", architecture=architecture)
                                for architecture in architectures))


def listed(lab, name):
    placement = lab.spec(name)["TaskTemplate"]["Placement"]
    return {platform["Architecture"] for platform in placement["Platforms"]}


def hosts(lab, name, count=1):
    return sorted(lab.api("GET", f"/nodes/{task['NodeID']}")["Description"]["Hostname"]
                  for task in lab.await_running(name, count).values())


def test_every_platform_of_the_image_survives_an_update(tofu, mixed_lab):
    index = mixed_lab.api("GET", f"/distribution/{IMAGE}/json")["Descriptor"]
    digest = f"{REGISTRY}/box@{index['digest']}"
    mixed_lab.docker("pull", digest)
    use = block("configs", config_id=Raw("docker_config.c.id"),
                config_name=Raw("docker_config.c.name"), file_name="/etc/runner/config.toml")
    for revision in (1, 2):
        container = QUICK + f"env = {{ REV = {revision} }}\n"
        tofu.configure(
            resource("config", "c", name="c", data="eA==") +
            service("bare", None, digest, container, ON_ARM) +
            service("declared", None, digest, container + use, platforms("amd64", "arm64") +
                    block("restart_policy", condition="any", delay="5s", window="1m"))).apply()
        assert {"amd64", "arm64", "i686", "armv7l"} <= listed(mixed_lab, "bare")
        assert listed(mixed_lab, "declared") == {"amd64", "arm64"}
        tofu.assert_settled()
    assert hosts(mixed_lab, "bare") == ["node2"]


def test_tasks_follow_the_platforms_and_a_global_service_skips_other_cpus(tofu, mixed_lab):
    everywhere = service("everywhere", None, f"{REGISTRY}/box:armonly", QUICK,
                         body=block("mode", **{"global": True}))
    tofu.configure(everywhere + service("a", 1, container=QUICK, task=platforms("x86_64"))).apply()
    assert (hosts(mixed_lab, "a"), hosts(mixed_lab, "everywhere")) == (["node1"], ["node2"])
    constraints = mixed_lab.spec("everywhere")["TaskTemplate"]["Placement"]["Constraints"]
    assert sorted(constraints) == ["node.platform.arch!=i686", "node.platform.arch!=x86_64"]

    tofu.configure(everywhere + service("a", 1, container=QUICK, task=platforms("arm64"),
                                        body=block("converge_config")))
    assert "runs on a CPU that it is not for" in said(tofu.apply())
    assert hosts(mixed_lab, "a") == ["node2"]
    tofu.configure(everywhere + service("a", 1, container=QUICK)).apply()
    assert {"amd64", "arm64"} <= listed(mixed_lab, "a")
    tofu.assert_settled()


def test_an_image_for_no_node_is_a_warning_and_then_refused(tofu, mixed_lab):
    tofu.configure(service("a", 1, f"{REGISTRY}/box:armv7") +
                   service("b", 1, f"{REGISTRY}/box:1", task=platforms("arm64")))
    for result in (tofu.plan(), tofu.apply(status=1)):
        assert "no node has a CPU that can run it" in said(result)
        assert "but the image has only linux/amd64" in said(result)
    assert mixed_lab.api("GET", "/services") == []
