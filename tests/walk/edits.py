"""Random edits of a stack file."""

from dataclasses import replace

from walk.model import CONTENTS, IMAGE_CPUS, MODES, NAMES, Service

# A value that is listed twice is twice as likely.
VALUES = {
    "mode": ("replicated", "global", *MODES),
    "image": ("multi", *IMAGE_CPUS),
    "version": range(4),
    "replicas": (0, 1, 1, 2, 2, 3),
    "constraint": ("", "", "node.role==worker", "node.role==manager", "node.labels.zone==a",
                   "node.labels.zone==b", "node.hostname!=node2"),
    "per_node": (0, 0, 1, 2),
    "label": ("x", "y", "z"),
    "network": ("host",) * 6 + ("host port",) * 3 + ("overlay", "ingress port"),
    "port": (0, 1),
    "order": ("stop-first", "start-first"),
    "parallelism": (0, 0, 1, 2),
    "secret": ("", *CONTENTS, *CONTENTS),
    "config": ("", *CONTENTS, *CONTENTS),
}


def edited(random, service, nodes, keys):
    """With another value for one of the keys, if there is one with which it fits the nodes."""
    options = [replace(service, **{key: value}).normalized()
               for key in keys for value in VALUES[key]]
    options = [option for option in options if option != service and option.fits(nodes)]
    return random.choice(options) if options else service


def new_service(random, nodes, mode):
    service = Service(mode, secret=random.choice(CONTENTS)).normalized()
    for key in random.sample(sorted(VALUES.keys() - {"mode"}), 5):
        service = edited(random, service, nodes, [key])
    return service


def new_stack(random, nodes, modes):
    return {name: new_service(random, nodes, mode) for name, mode in zip(NAMES, modes)}


def fitted(service, nodes):
    """Gives up one demand after another, until the service fits the nodes."""
    for change in ({"per_node": 0}, {"network": "host"}, {"constraint": ""}, {"image": "multi"}):
        if not service.fits(nodes):
            service = replace(service, **change).normalized()
    return service


def repaired(stack, nodes):
    """A good release: no service has a fault, and each fits the nodes."""
    return {name: fitted(replace(service, fault=""), nodes) for name, service in stack.items()}
