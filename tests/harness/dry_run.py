"""`berth run --dry-run`, and reading its manifests."""

import yaml

HEAD = "kind: pipeline\nclone: {disable: true}\n"
STEP = HEAD + "steps:\n- name: a\n  image: alpine\n"


def dry_run(berth, *documents, flags=(), **options):
    """Each document is text, or what YAML makes text of."""
    berth.write(".drone.yml", "---\n".join(
        document if isinstance(document, str) else yaml.safe_dump(document, sort_keys=False)
        for document in documents))
    return berth.run("run", "--dry-run", *flags, **options)


def pods(result):
    return {job["metadata"]["annotations"]["berth/pipeline-name"]: job["spec"]["template"]["spec"]
            for job in yaml.safe_load_all(result.stdout) if job["kind"] == "Job"}


def only_pod(berth, document, *flags):
    (pod,) = pods(dry_run(berth, document, flags=flags)).values()
    return pod


def variables(container):
    return {entry["name"]: entry.get("value", entry.get("valueFrom")) for entry in container["env"]}
