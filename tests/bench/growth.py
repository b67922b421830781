"""Plans stacks of 100 and of 1,000 of each thing, offline. Instructions are counted by Valgrind."""

import json
import os
import re
import subprocess
import sys
import tempfile

from harness.berth import Berth
from harness.lab import STACK_LABEL
from harness.offline import IMAGE, Offline

SIZES = 100, 1000
ALLOWED_RATIO = 12


def subnet(number):
    return f"10.{1 + number // 250}.{number % 250}.0/24"


def stack(count, keys=lambda _: {}, first_subnet=0):
    """Each service has a network of its own, with a subnet."""
    return {"services": {f"a{i}": {"image": IMAGE, "networks": [f"n{i}"], **keys(i)}
                         for i in range(count)},
            "networks": {f"n{i}": {"ipam": {"config": [{"subnet": subnet(first_subnet + i)}]}}
                         for i in range(count)}}


def deploy(offline, count):
    """Puts the stack into the cluster, and returns the specs of its services."""
    for i in range(count):
        offline.add_network(f"n{i}", IPAM={"Config": [{"Subnet": subnet(i)}]})
    return [offline.add_service(f"a{i}", f"n{i}") for i in range(count)]


def new_networks(_, count):
    return stack(count)


def replaced_networks(offline, count):
    deploy(offline, count)
    return stack(count, first_subnet=count)


def chosen_ports(_, count):
    return stack(count, lambda _: {"ports": ["80"]})


def traded_ports(offline, count):
    for i, spec in enumerate(deploy(offline, count)):
        spec["EndpointSpec"] = {"Ports": [{"Protocol": "tcp", "PublishMode": "ingress",
                                           "TargetPort": 80, "PublishedPort": 1000 + i}]}
    return stack(count, lambda i: {"ports": [f"{1000 + (i + 1) % count}:80"]})


def new_configs(_, count):
    return {**stack(count, lambda i: {"configs": [f"c{i}"]}),
            "configs": {f"c{i}": {"content": str(i)} for i in range(count)}}


def pruned_secrets(offline, count):
    deploy(offline, count)
    offline.cluster["secrets"] = [
        {"ID": f"secret{i}", "Spec": {"Name": f"s_{i}", "Labels": {STACK_LABEL: "s"}}}
        for i in range(count)]
    return stack(count)


def measure(case, count):
    """Instructions, and the most memory in KiB."""
    with tempfile.TemporaryDirectory() as directory:
        berth = Berth(directory)
        offline = Offline(berth)
        [ingress] = (network["Spec"] for network in offline.cluster["networks"]
                     if network["Spec"]["Ingress"])
        ingress["IPAM"]["Config"] = [{"Subnet": "10.200.0.0/16"}]
        berth.write("stack.yml", case(offline, count))
        berth.write("cluster.json", json.dumps(offline.cluster))
        plan = ["plan", "--snapshot", "cluster.json", "--resolve-image", "never", "--prune", "s"]
        counted = berth.run(*plan, prefix=["valgrind", "--tool=cachegrind", "--cache-sim=no"])
        process = berth.start(*plan, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        return (int(re.search(r"refs: +([\d,]+)", counted.stderr)[1].replace(",", "")),
                os.wait4(process.pid, 0)[2].ru_maxrss)


def main():
    worst = 0
    for case in (new_networks, replaced_networks, chosen_ports, traded_ports, new_configs,
                 pruned_secrets):
        (few, little), (many, much) = (measure(case, count) for count in SIZES)
        print(f"{case.__name__:18} {few / 1e6:5.0f} M and {many / 1e6:5.0f} M instructions: "
              f"{many / few:4.1f} times, and {much / little:3.1f} times the memory", flush=True)
        worst = max(worst, many / few, much / little)
    return worst > ALLOWED_RATIO


if __name__ == "__main__":
    sys.exit(main())
