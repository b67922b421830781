"""Records the files in snapshots/ from real engines. It needs root.

    record.py            everything
    record.py NAME...    only these states, such as placement-db, or "generated"
"""

import json
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from harness.berth import Berth  # noqa: E402
from harness.lab import IMAGE, REGISTRY, STACK_LABEL, Lab, MixedLab  # noqa: E402
from harness.stall import stalling_registry  # noqa: E402
from plans import live, scheduler  # noqa: E402
from plans.table import KINDS, SNAPSHOTS, STATES  # noqa: E402

LABS = {"single": Lab, "mixed": MixedLab}
TAGS = ["multi", "1", "x86", "armv7", "ociarm", "none"]
GENERATED_STACKS = 50

# Left out to keep the files small. No plan reads them.
UNREAD = {"TLSInfo", "ContainerStatus", "PortStatus"}


def trimmed(value):
    if isinstance(value, list):
        return [trimmed(item) for item in value]
    if isinstance(value, dict):
        return {key: trimmed(item) for key, item in value.items() if key not in UNREAD}
    return value


def take_snapshot(directory, lab, *options):
    """A node's ID is replaced by its name, so that a state fits a cluster from another run."""
    text = Berth(directory, lab.host()).run("snapshot", *options, prefix=lab.inside).stdout
    for node in json.loads(text)["nodes"]:
        text = text.replace(node["ID"], node["Description"]["Hostname"])
    snapshot = trimmed(json.loads(text))
    snapshot["nodes"].sort(key=lambda node: node["ID"])
    return snapshot


def objects_of_stacks(snapshot):
    def belongs(item):
        return "ServiceID" in item or STACK_LABEL in (item["Spec"].get("Labels") or {})

    return {kind: list(filter(belongs, snapshot[kind])) for kind in KINDS}


def save(name, members):
    """With one object on each line."""
    def compact(value):
        return json.dumps(value, separators=(",", ":"))

    def spell(value):
        if value and isinstance(value, list):
            return "[\n" + ",\n".join(map(compact, value)) + "\n]"
        return compact(value)

    lines = ",\n".join(f'"{key}": {spell(value)}' for key, value in members.items())
    (SNAPSHOTS / f"{name}.json").write_text(f"{{\n{lines}\n}}\n")
    print("recorded", name, flush=True)


def record_cluster(name, directory, lab):
    images = [f"--image={REGISTRY}/box:{tag}" for tag in TAGS]
    save(name, take_snapshot(directory, lab, *images))


def record_state(state, directory, lab):
    """It keeps the facts about its images, as each lab builds images with other digests."""
    with live.deployed(state.steps, directory, lab):
        snapshot = take_snapshot(directory, lab)
    save(state.name, {"steps": state.digest, **objects_of_stacks(snapshot),
                      "images": snapshot["images"]})


def record_generated(directory, lab):
    """It has its own nodes, as the stacks reserve parts of their memory."""
    neighbour = scheduler.new_stack(directory, lab)
    neighbour.name = "t"
    scheduler.deploy_neighbour(neighbour, image=IMAGE, command="sleep 9999")
    neighbour.await_running("one")
    snapshot = take_snapshot(directory, lab)
    with stalling_registry(lab):
        trials = [{"placed": placed, "services": services} for services, _, placed
                  in scheduler.trials(directory, lab, 1, GENERATED_STACKS)]
    save("generated", {**snapshot, "trials": trials})


def record(cluster, names, directory):
    states = [state for state in STATES if state.cluster == cluster and state.name in names]
    generates = cluster == "mixed" and "generated" in names
    if not (states or generates or cluster in names):
        return
    with LABS[cluster]() as lab, live.labelled(lab, cluster):
        if cluster in names:
            record_cluster(cluster, directory, lab)
        for state in states:
            record_state(state, directory / state.name, lab)
        if generates:
            record_generated(directory, lab)


def main(names):
    known = {*LABS, "generated", *(state.name for state in STATES)}
    if names - known:
        sys.exit(f"record.py: there is no state named {min(names - known)}")
    with tempfile.TemporaryDirectory() as directory:
        for cluster in LABS:
            record(cluster, names or known, Path(directory))


if __name__ == "__main__":
    main(set(sys.argv[1:]))
