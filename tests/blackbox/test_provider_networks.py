"""docker_network, and its data source."""

from harness.tofu import Raw, block, resource, said, service


def overlay(label, subnet, **attributes):
    return resource("network", label, block("ipam_config", subnet=subnet),
                    **{"name": label, "driver": "overlay", **attributes})


def test_what_the_engine_chose_can_be_used_and_pinned(tofu, lab):
    outputs = block('output "gateway"', value=Raw("one(docker_network.a.ipam_config).gateway"))
    tofu.configure(overlay("a", "10.81.0.0/24") + outputs).apply()
    assert tofu.run("output", "-raw", "gateway").stdout == "10.81.0.1"
    tofu.assert_settled()
    pinned = block("ipam_config", subnet="10.81.0.0/24", gateway="10.81.0.1")
    assert tofu.configure(resource("network", "a", pinned, name="a", driver="overlay")
                          + outputs).changes() == {}


def test_what_the_manager_would_refuse_or_never_use_is_found(tofu):
    tofu.configure(overlay("a", "10.82.0.0/24")).apply()
    tofu.configure(overlay("a", "10.82.0.0/24") + overlay("b", "10.82.0.0"))
    assert '"10.82.0.0" is not a subnet' in said(tofu.plan(status=1))

    tofu.configure(overlay("a", "10.82.0.0/24") + overlay("b", "10.82.0.0/16"))
    assert "Warning: network b: its subnet 10.82.0.0/16 overlaps" in said(tofu.plan())
    assert "Error: network b: its subnet 10.82.0.0/16 overlaps" in said(tofu.apply(status=1))


def test_a_network_goes_with_its_tasks_and_can_be_made_again_at_once(tofu, lab):
    user = service("user", 1, task=block("networks_advanced", name=Raw("docker_network.a.name")),
                   container='stop_grace_period = "1s"')
    tofu.configure(overlay("a", "10.83.0.0/24") + user).apply()
    lab.await_running("user")
    tofu.configure(overlay("a", "10.83.0.0/24", internal=True) + user)
    assert "the network a is to be replaced, but is in use by user" in said(tofu.plan())
    tofu.destroy()
    tofu.apply()
    lab.await_running("user")
    assert lab.api("GET", "/networks/a")["Internal"]
