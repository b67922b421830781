"""examples/sync: berth sync as a service of the swarm that it manages."""

from pathlib import Path

import yaml

from harness.berth import PROGRAM
from harness.lab import IMAGE, eventually
from harness.project import HOST_NETWORK

EXAMPLE = Path(__file__).parents[2] / "examples" / "sync" / "stack.yml"


def test_it_deploys_a_push_and_upgrades_itself(synced):
    """No image with git can be pulled, so busybox gets this machine's programs as mounts."""
    synced.stacks["sync"] = yaml.safe_load(EXAMPLE.read_text())
    mounts = {"/usr": "/usr", "/lib": "/lib", "/lib64": "/lib64", PROGRAM: "/bin/berth",
              synced.bare: "/deploy.git", synced.lab.socket(): "/var/run/docker.sock"}
    here = {"volumes": [f"{source}:{target}:ro" for source, target in mounts.items()
                        if Path(source).exists()],
            "networks": ["host"],
            "environment": {"BERTH_STABILITY_WATCH": "500ms", "PATH": "/bin:/usr/bin"},
            "healthcheck": {"interval": "500ms", "start_period": "1m"}}
    synced.stacks["lab"] = {"services": {"sync": here}, "networks": HOST_NETWORK}
    synced.file["stacks"]["sync"] = ["sync.yml", "lab.yml"]
    synced.stacks["sync"]["services"]["sync"]["command"].insert(1, "--interval=500ms")
    for name in ("sync_git_credentials", "sync_hook_secret"):
        synced.lab.docker("secret", "create", name, "-", input="a secret")
    synced.push()
    synced.apply(env={"SYNC_IMAGE": IMAGE, "SYNC_REPOSITORY": "/deploy.git"})
    [first] = synced.lab.running("sync_sync")

    synced.add("shop")
    here["environment"]["UPGRADED"] = "yes"
    commit = synced.push()
    try:
        eventually(lambda: [sync["commit_applied"] for sync in synced.report("status")["syncs"]] ==
                   [commit], "the new sync to finish what the old one started")
    finally:
        print(synced.run("logs", "sync", status=None).stdout)
    assert synced.states() == {"shop": "synced", "sync": "synced"}
    assert list(synced.lab.running("sync_sync")) not in ([], [first])
