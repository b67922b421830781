"""Times the forming of three nodes beside the same `docker swarm` commands, on real engines."""

import statistics
import sys
import tempfile

from bench import seconds
from harness.cluster import BareLab, Cluster
from harness.lab import why_no_lab

ROUNDS = 7
LAYOUTS = (("manager", "worker", "worker"), ("manager", "manager", "manager"))


def by_hand(lab, roles):
    lab.docker("swarm", "init", "--advertise-addr", "192.0.2.11")
    token = lab.docker("swarm", "join-token", "-q", roles[1]).stdout.strip()
    for node in (2, 3):
        lab.docker("swarm", "join", "--advertise-addr", f"192.0.2.1{node}", "--token", token,
                   "192.0.2.11:2377", node=node)


def measure(cluster, roles):
    lab = cluster.lab
    for number, role in enumerate(roles, 1):
        cluster.add(number, role)
    contenders = {"docker swarm": lambda: by_hand(lab, roles), "berth": cluster.apply}
    times = {name: [] for name in contenders}
    for _ in range(ROUNDS):
        for name, form in contenders.items():
            times[name].append(seconds(form))
            assert lab.states() == ["active"] * 3
            lab.disband()
    return [statistics.median(values) for values in times.values()]


def main():
    ratios = []
    with tempfile.TemporaryDirectory() as directory, BareLab(3) as lab:
        cluster = Cluster(directory, lab)
        cluster.environment.pop("G_SLICE")
        print(f"forming three nodes, median of {ROUNDS} runs:")
        for roles in LAYOUTS:
            docker, berth = measure(cluster, roles)
            ratios.append(docker / berth)
            print(f"  {', '.join(roles):28}docker swarm {docker * 1000:5.0f} ms, "
                  f"berth {berth * 1000:5.0f} ms{ratios[-1]:6.2f}x", flush=True)
    return None if min(ratios) >= 1 else "berth must be no slower than docker swarm"


if __name__ == "__main__":
    sys.exit(why_no_lab() or main())
