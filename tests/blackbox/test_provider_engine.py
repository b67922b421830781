"""The provider on an engine that asks for TLS, and starts without a swarm."""

import pytest

from harness.certificates import make_certificates, tls_flags
from harness.lab import IMAGE, Lab, eventually
from harness.needs import need_lab
from harness.tofu import Tofu, block, resource, said

pytestmark = pytest.mark.xdist_group("provider-bare")


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    directory = tmp_path_factory.mktemp("tls") / "ours"
    make_certificates(directory)
    return directory


@pytest.fixture(scope="module")
def bare(ours):
    need_lab()
    with Lab(dockerd_flags=tls_flags(ours), form=False) as lab:
        yield lab


def test_tls_by_directory_by_material_and_by_context(tmp_path, bare, ours):
    theirs = tmp_path / "theirs"
    make_certificates(theirs)
    host = "tcp://192.0.2.11:2375"
    tofu = Tofu(tmp_path)

    def apply(status=0, **attributes):
        tofu.configure(block('provider "docker"', **attributes) +
                       resource("network", "n", name="n"))
        return said(tofu.apply(prefix=bare.inside, status=status))

    def materials(authority):
        return {f"{name}_material": (directory / f"{name}.pem").read_text()
                for name, directory in (("ca", authority), ("cert", ours), ("key", ours))}

    assert "1 added" in apply(host=host, cert_path=str(ours))
    assert "No changes" in apply(host=host, **materials(ours))
    assert "certificate" in apply(1, host=host, **materials(theirs))
    assert "needs TLS" in apply(1, host=host)

    client = {"DOCKER_CONFIG": str(tmp_path / ".docker")}
    bare.docker("context", "create", "remote", "--docker", f"host={host},ca={ours}/ca.pem,"
                f"cert={ours}/cert.pem,key={ours}/key.pem", env=client)
    assert "No changes" in apply(context="remote")


def test_networks_without_a_swarm_and_another_ingress_for_a_new_one(tmp_path, bare):
    tofu = Tofu(tmp_path, bare.host())
    plain = resource("network", "a", name="plain")
    tofu.configure(plain).apply()
    bare.docker("run", "-d", "--name", "guest", "--network", "plain", "--stop-timeout=0", IMAGE)
    found = block('data "docker_network" "a"', name="plain")
    tofu.configure(plain + found).apply()
    state = tofu.state()
    made, read = state["docker_network.a"], state["data.docker_network.a"]
    assert (made["driver"], made["scope"]) == ("bridge", "local")
    assert all(read[name] == made[name] for name in ("id", "driver", "scope", "ipam_config"))
    assert [container["name"] for container in read["containers"]] == ["guest"]

    tofu.configure(plain + resource("network", "door", name="door", driver="overlay", ingress=True))
    assert "was not checked against the swarm" in said(tofu.plan())
    bare.docker("swarm", "init", "--advertise-addr", "192.0.2.11")
    eventually(lambda: any(network["Ingress"] for network in bare.api("GET", "/networks")),
               "the ingress network")
    assert "ingress is the swarm's ingress network" in said(tofu.apply(status=1))
    bare.docker("network", "rm", "ingress", input="y\n")
    eventually(lambda: not any(network["Ingress"] for network in bare.api("GET", "/networks")),
               "the node to drop its ingress network")
    tofu.apply()
    assert bare.api("GET", "/networks/door")["Ingress"]
    tofu.assert_settled()
